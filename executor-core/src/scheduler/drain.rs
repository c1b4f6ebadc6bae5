//! Counting what a shutdown, or a dropped guard, still has to wait for.

use std::sync::Arc;
use std::task::Waker;

use super::{Effect, Effects, Phase, Scheduler, Seat};
use crate::error::ErrorKind;
use crate::stats::{ShutdownReport, TaskGroup};
use crate::sync::atomic::{AtomicUsize, Ordering};

/// One count across several executors. A child is added before its parent is taken off, so the
/// count cannot touch zero while work passes from one executor to another.
pub(crate) struct Countdown {
    remaining: AtomicUsize,
    /// Only tasks of earlier epochs count.
    before: u64,
    /// Whether workers count too, so that their stop hooks have run by zero.
    workers: bool,
    at_zero: Waker,
}

impl Countdown {
    /// Starts at one, so that it cannot reach zero before every executor has joined in. Call
    /// [`start`](Self::start) once they have.
    pub(crate) fn new(before: Option<u64>, at_zero: Waker) -> Arc<Self> {
        let (remaining, workers) = (AtomicUsize::new(1), before.is_none());
        Arc::new(Self {
            remaining,
            before: before.unwrap_or(u64::MAX),
            workers,
            at_zero,
        })
    }

    pub(crate) fn start(&self) {
        self.take_one().into_iter().for_each(Waker::wake);
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.remaining.load(Ordering::Acquire) == 0
    }

    fn add(&self, count: usize) {
        self.remaining.fetch_add(count, Ordering::AcqRel);
    }

    fn take_one(&self) -> Option<Waker> {
        (self.remaining.fetch_sub(1, Ordering::AcqRel) == 1).then(|| self.at_zero.clone())
    }
}

impl Scheduler {
    /// Adds this executor's share to a countdown, and keeps it up to date.
    pub(crate) fn join_countdown(&mut self, countdown: &Arc<Countdown>) {
        let tasks = self
            .unfinished(countdown)
            .into_iter()
            .map(|group| group.count)
            .sum::<usize>();
        countdown.add(
            tasks
                + if countdown.workers {
                    self.crew.unexcused()
                } else {
                    0
                },
        );
        self.drains.push(countdown.clone());
    }

    pub(crate) fn leave_countdown(&mut self, countdown: &Arc<Countdown>) {
        self.drains.retain(|other| !Arc::ptr_eq(other, countdown));
    }

    /// The tasks that a countdown is waiting for.
    pub(crate) fn unfinished(&self, countdown: &Countdown) -> Vec<TaskGroup> {
        let running = self.running.iter().filter(|(_, task)| !task.excused);
        let entries = running
            .map(|(_, task)| &task.entry)
            .chain(self.backlog.iter());
        let counted = entries.filter(|entry| entry.task.origin().epoch < countdown.before);
        self.ledger.group(counted.map(|entry| entry.ticket))
    }

    #[inline]
    pub(super) fn count_up(&self, epoch: impl Fn() -> u64) {
        self.drains
            .iter()
            .filter(|drain| epoch() < drain.before)
            .for_each(|drain| drain.add(1));
    }

    #[inline]
    pub(super) fn count_down(&self, epoch: impl Fn() -> u64, effects: &mut Effects) {
        for drain in self.drains.iter().filter(|drain| epoch() < drain.before) {
            effects.extend(drain.take_one().map(Effect::Wake));
        }
    }

    pub(super) fn count_worker(&self, joins: bool, effects: &mut Effects) {
        for drain in self.drains.iter().filter(|drain| drain.workers) {
            if joins {
                drain.add(1);
            } else {
                effects.extend(drain.take_one().map(Effect::Wake));
            }
        }
    }

    /// Takes a task that waits for a drain out of every count, so that it does not wait for itself.
    /// Another worker takes over its place, so that the backlog does not wait for it either.
    pub(crate) fn excuse(&mut self, seat: Seat, effects: &mut Effects) {
        let Some(task) = self.running.get(seat).filter(|task| !task.excused) else {
            return;
        };
        task.excused = true;
        let (epoch, worker) = (task.entry.task.origin().epoch, task.worker);
        self.running.vacate(seat.index);
        self.count_down(|| epoch, effects);
        if let Some(worker) = worker {
            self.crew.excuse(worker);
            self.count_worker(false, effects);
        }
    }

    /// A mark from which [`stop`](Self::stop) counts what finished.
    pub(crate) fn completions(&self) -> Vec<u64> {
        self.ledger.completions().collect()
    }

    /// Refuses all further calls, cancels the backlog and asks running tasks to stop.
    pub(crate) fn stop(
        &mut self,
        mark: &[u64],
        report: &mut ShutdownReport,
        effects: &mut Effects,
    ) {
        let mark = mark.iter().chain(std::iter::repeat(&0));
        let finished = self
            .ledger
            .completions()
            .zip(mark)
            .map(|(now, then)| (now - then) as usize);
        report.finished.extend(self.ledger.name_counts(finished));
        report.cancelled.extend(
            self.ledger
                .group(self.backlog.iter().map(|entry| entry.ticket)),
        );
        let running = || {
            self.running
                .iter()
                .filter(|(_, task)| !task.excused)
                .map(|(_, task)| &task.entry)
        };
        report
            .still_running
            .extend(self.ledger.group(running().map(|entry| entry.ticket)));
        effects.extend(running().map(|entry| Effect::Interrupt(entry.task.clone())));
        self.fail_backlog(ErrorKind::ShutDown, None, effects);
        self.advance(Phase::Stopped, effects);
    }
}
