//! The workers: starting them, giving them tasks, parking, waking and retiring them.

use std::sync::Arc;

use slab::Slab;

use super::pace::NAP;
use super::running::Place;
use super::{Assignment, Effect, Effects, Phase, Scheduler};
use crate::backlog::Entry;
use crate::clock::{Nanos, Tick};
use crate::cpu::Cpu;
use crate::error::{Cause, ErrorKind};
use crate::park::Signal;

/// The pause after a worker fails to start.
const RETRY_DELAY: Nanos = Nanos::millis(100);

/// A worker's key to its entry in the crew.
#[derive(Debug)]
pub(crate) struct Shift(pub(super) usize);

impl Shift {
    /// The lowest number is 1, and numbers are reused.
    pub(crate) fn number(&self) -> usize {
        self.0 + 1
    }
}

/// What a worker is prepared to do if there is no task for it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Idle<'a> {
    Spin,
    Park(&'a Arc<Signal>),
    Exit,
}

pub(crate) enum Next {
    Run(Assignment),
    /// Watch the inbox's bell for a moment, then ask again.
    Spin,
    /// Wait for the signal until this time, then ask again.
    Park(Tick),
    /// Nap until signalled or until the pulse stops, then ask again.
    Watch,
    Exit,
}

#[derive(Debug)]
enum Status {
    Busy,
    /// Prestarted, and still in its hooks. It is free, but no task can count on it coming soon.
    Starting,
    Searching,
    Parked(Arc<Signal>),
    /// Not one of the executor's threads: a stand-in, or a worker on its way out.
    Guest,
}

#[derive(Debug)]
struct Member {
    status: Status,
    idle_since: Tick,
    slept_on: Option<Cpu>,
    /// A shutdown does not wait for it.
    excused: bool,
}

#[derive(Debug, Default)]
pub(super) struct Crew {
    /// All but the guests.
    pub(super) threads: usize,
    starting: usize,
    pub(super) searching: usize,
    pub(super) lookout: Option<usize>,
    /// The most recently parked is last, and is woken first: its caches are warm, and the others
    /// get to reach their keep-alive.
    parked: Vec<usize>,
    members: Slab<Member>,
}

impl Crew {
    #[inline]
    pub(super) fn idle(&self) -> usize {
        self.starting + self.searching + self.parked.len()
    }

    /// The workers, guests included, that a shutdown waits for.
    pub(super) fn unexcused(&self) -> usize {
        self.members
            .iter()
            .filter(|(_, member)| !member.excused)
            .count()
    }

    /// Lets a busy worker go on as a guest, for whom no shutdown waits.
    pub(super) fn excuse(&mut self, worker: usize) {
        self.set(worker, Status::Guest);
        self.members[worker].excused = true;
    }

    /// The one place where a status changes, which keeps the counts in step with it.
    #[inline]
    fn set(&mut self, worker: usize, status: Status) -> Status {
        let old = std::mem::replace(&mut self.members[worker].status, status);
        match old {
            Status::Busy => {}
            Status::Starting => self.starting -= 1,
            Status::Searching => self.searching -= 1,
            Status::Parked(_) => {
                let position = self.parked.iter().rposition(|&parked| parked == worker);
                position
                    .into_iter()
                    .for_each(|position| _ = self.parked.remove(position));
                self.lookout.take_if(|lookout| *lookout == worker);
            }
            Status::Guest => self.threads += 1,
        }
        match self.members[worker].status {
            Status::Busy => {}
            Status::Starting => self.starting += 1,
            Status::Searching => self.searching += 1,
            Status::Parked(_) => self.parked.push(worker),
            Status::Guest => self.threads -= 1,
        }
        old
    }

    /// The parked workers and the CPUs that they slept on, the most recently parked first.
    pub(super) fn parked(&self) -> impl Iterator<Item = (usize, Option<Cpu>)> {
        let parked = self.parked.iter().rev();
        parked.map(|&worker| (worker, self.members[worker].slept_on))
    }

    pub(super) fn wake(&mut self, parked: usize, effects: &mut Effects) {
        if let Status::Parked(signal) = self.set(parked, Status::Searching) {
            effects.push(Effect::Signal(signal));
        }
    }

    pub(super) fn wake_all(&mut self, effects: &mut Effects) {
        while let Some(&worker) = self.parked.last() {
            self.wake(worker, effects);
        }
    }
}

impl Scheduler {
    pub(crate) fn prestart(&mut self, now: Tick, effects: &mut Effects) {
        while self.settings.prestart && self.crew.threads < self.settings.core() {
            self.start_worker(None, now, effects);
        }
    }

    /// Adds a guest.
    pub(super) fn hire(&mut self, now: Tick) -> Shift {
        self.count_worker(true, &mut Effects::new());
        Shift(self.crew.members.insert(Member {
            status: Status::Guest,
            idle_since: now,
            slept_on: None,
            excused: false,
        }))
    }

    pub(super) fn start_worker(&mut self, first: Option<Entry>, now: Tick, effects: &mut Effects) {
        let shift = self.hire(now);
        self.crew.set(
            shift.0,
            if first.is_some() {
                Status::Busy
            } else {
                Status::Starting
            },
        );
        let first = first.map(|entry| self.seat(entry, Place::Own, Some(shift.0), now));
        effects.push(Effect::Start(Box::new((shift, first))));
    }

    /// What a worker that has no task should do.
    #[inline]
    pub(crate) fn next(
        &mut self,
        shift: &Shift,
        idle: Idle<'_>,
        now: Tick,
        effects: &mut Effects,
    ) -> Next {
        // A stand-in checks too: its lender may be the sprinter, with no other worker to notice.
        self.pace.check_progress(now);
        let worker = shift.0;
        let was_lookout = self.crew.lookout == Some(worker);
        match self.crew.members[worker].status {
            Status::Guest => return Next::Exit,
            Status::Busy => self.crew.members[worker].idle_since = now,
            Status::Starting | Status::Searching | Status::Parked(_) => {}
        }
        let was_busy = matches!(self.crew.set(worker, Status::Searching), Status::Busy);
        if self.crew.threads > self.settings.max_threads {
            return self.retire(worker);
        }
        // Between tasks the inbox is left to fill, until the backlog or a spin is over. Taking each
        // task as it comes would keep the tray's lock from the callers.
        let spins = matches!(idle, Idle::Spin) && self.backlog.ready() == 0;
        if !was_busy || !spins && self.inbox_may_be_due() {
            self.collect_inbox(now, effects);
        }
        let needed = matches!(idle, Idle::Exit) || self.pace.wants_help(0, self.next_length());
        if needed && let Some(assignment) = self.pull(worker, now) {
            return Next::Run(assignment);
        }
        if self.backlog.ready() == 0 {
            self.pace.backlog_emptied();
        }

        let expires = self.expiry(worker);
        let signal = match idle {
            Idle::Park(signal) if !needed || now < expires => signal,
            Idle::Spin if !needed || now < expires => {
                return Next::Spin;
            }
            _ => {
                // The inbox's terms counted on this worker.
                self.close_inbox(now, effects);
                return self
                    .pull(worker, now)
                    .map_or_else(|| self.retire(worker), Next::Run);
            }
        };
        let cpu = Cpu::current();
        self.crew.members[worker].slept_on = cpu;
        self.crew.set(worker, Status::Parked(signal.clone()));
        if !was_lookout {
            self.spread.leave(cpu);
        }
        let keeps_watch = !needed || was_lookout && self.pace.pulse.is_recent(now);
        if keeps_watch && self.crew.lookout.is_none() {
            self.crew.lookout = Some(worker);
            return Next::Watch;
        }
        Next::Park(expires.max(now + NAP))
    }

    #[inline]
    fn pull(&mut self, worker: usize, now: Tick) -> Option<Assignment> {
        if self.running.places() >= self.settings.max_threads {
            return None;
        }
        let entry = self.backlog.pop()?;
        self.crew.set(worker, Status::Busy);
        let assignment = self.seat(entry, Place::Own, Some(worker), now);
        self.set_off(&assignment, now);
        Some(assignment)
    }

    /// When an idle worker should stop.
    fn expiry(&self, worker: usize) -> Tick {
        if self.phase != Phase::Open {
            Tick::default()
        } else if self.settings.core_timeout || self.crew.threads > self.settings.core() {
            self.crew.members[worker].idle_since + self.settings.keep_alive
        } else {
            Tick::NEVER
        }
    }

    fn retire(&mut self, worker: usize) -> Next {
        self.crew.set(worker, Status::Guest);
        Next::Exit
    }

    /// Forgets a worker whose hooks have run and whose thread is about to end.
    pub(crate) fn dismiss(&mut self, shift: &Shift, effects: &mut Effects) {
        self.crew.set(shift.0, Status::Guest);
        if !self.crew.members.remove(shift.0).excused {
            self.count_worker(false, effects);
        }
        self.release_if_deserted(effects);
    }

    pub(super) fn release_if_deserted(&mut self, effects: &mut Effects) {
        if matches!(self.phase, Phase::Orphaned | Phase::Stopped) && self.crew.members.is_empty() {
            effects.push(Effect::Release);
        }
    }

    /// A worker could not be set up. Its task goes back to the others, or if there are none, the
    /// whole backlog fails. Returns whether to warn, which is for after unlocking: showing the cause
    /// runs user code.
    pub(crate) fn worker_failed(
        &mut self,
        shift: &Shift,
        task: Option<&Assignment>,
        cause: &Cause,
        now: Tick,
        effects: &mut Effects,
    ) -> bool {
        self.crew.set(shift.0, Status::Guest);
        if let Some(assignment) = task {
            let entry = self.unseat(assignment.seat).0.entry;
            if entry.task.state().is_timed_out() {
                self.drop_timed_out(entry, effects);
            } else if let Some(reason) = entry.task.state().stop_reason() {
                self.fail(entry, reason, None, effects);
            } else {
                self.move_deadline(&entry, None);
                self.enqueue(entry, false, effects);
            }
        }
        if self.crew.threads > 0 {
            self.retry_after(now + RETRY_DELAY, effects);
        } else if self.backlog.len() > 0 {
            self.fail_backlog(ErrorKind::NoThread, Some(cause), effects);
            return false;
        }
        self.watchdog.may_warn_of_start(now)
    }

    /// A worker will never finish its task, say because its runtime is gone.
    pub(crate) fn give_up(
        &mut self,
        task: &Assignment,
        kind: ErrorKind,
        cause: Option<Cause>,
        now: Tick,
        effects: &mut Effects,
    ) {
        let (running, _) = self.unseat(task.seat);
        if running.excused {
            self.count_up(|| running.entry.task.origin().epoch);
        }
        if running.entry.task.state().is_timed_out() {
            self.drop_timed_out(running.entry, effects);
        } else {
            self.fail(running.entry, kind, cause, effects);
        }
        // The next worker may be dropped as soon as it is started. Leaving that to the timer keeps
        // a long backlog from becoming a deep recursion.
        self.retry_after(now, effects);
    }

    fn retry_after(&mut self, time: Tick, effects: &mut Effects) {
        self.retry_at = Some(time);
        self.set_alarm(time, effects);
    }
}
