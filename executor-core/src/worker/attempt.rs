//! Running one task and timing it, on a worker or on its caller.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use super::current::{self, Frame};
use super::{Engine, waits};
use crate::clock::Tick;
use crate::park;
use crate::scheduler::{Assignment, Ended};
use crate::stats::Outcome;
use crate::stats::cpu::Stopwatch;
use crate::task::Form;

pub(super) struct Attempt<'a> {
    pub(super) engine: &'a Arc<Engine>,
    pub(super) assignment: &'a Assignment,
    pub(super) on_caller: bool,
}

impl Attempt<'_> {
    /// Runs the task on this thread. `now` saves a clock read; so does the time that comes back.
    #[inline]
    pub(super) fn run(&self, now: Tick) -> (Ended, Tick) {
        let stopwatch = self.assignment.sampled.then(Stopwatch::start).flatten();
        let started = if stopwatch.is_some() {
            Tick::now()
        } else {
            now
        };
        let outcome = if self.assignment.task.form() == Form::Nonblocking {
            park::block_on(
                poll_fn(|cx| self.poll(cx)),
                self.engine.hooks.activity.as_ref(),
            )
        } else {
            match self.poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(outcome) => outcome,
                Poll::Pending => unreachable!("only a nonblocking body is ever pending"),
            }
        };
        let (mut ended, now) = self.end(outcome, started);
        ended.cpu = stopwatch
            .and_then(|stopwatch| stopwatch.stop(self.engine.cpus))
            .map(Box::new);
        (ended, now)
    }

    /// Runs the task as part of an async task, which a simulated clock sees for itself.
    pub(super) async fn run_async(&self) -> (Ended, Tick) {
        struct Unseen<'a>(&'a Engine);
        impl Drop for Unseen<'_> {
            fn drop(&mut self) {
                self.0
                    .hooks
                    .activity
                    .iter()
                    .for_each(|activity| activity.add(1));
            }
        }
        self.engine
            .hooks
            .activity
            .iter()
            .for_each(|activity| activity.add(-1));
        let _unseen = Unseen(self.engine);
        let started = Tick::now();
        self.end(poll_fn(|cx| self.poll(cx)).await, started)
    }

    #[inline]
    fn poll(&self, cx: &mut Context<'_>) -> Poll<Outcome> {
        let Assignment { task, seat, .. } = self.assignment;
        let frame = Frame {
            engine: self.engine,
            task,
            seat: *seat,
            on_caller: self.on_caller,
        };
        current::within(frame, || task.poll(cx))
    }

    #[inline]
    fn end(&self, outcome: Outcome, started: Tick) -> (Ended, Tick) {
        let now = Tick::now();
        let (queue_wait, run_time) = (started - self.assignment.called, now - started);
        let hooks = &self.engine.hooks;
        if !hooks.on_finish.is_empty() {
            hooks.finished(
                &self.assignment.task.origin().function,
                outcome,
                queue_wait,
                Some(run_time),
            );
        }
        (
            Ended {
                outcome,
                queue_wait,
                run_time,
                cpu: None,
            },
            now,
        )
    }
}

/// `WhenFull::CallerRuns`.
pub(crate) fn run_on_caller(engine: &Arc<Engine>, assignment: &Assignment) {
    let (ended, now) = Attempt {
        engine,
        assignment,
        on_caller: true,
    }
    .run(Tick::now());
    engine.update_at(now, |scheduler, _, effects| {
        scheduler.finish(assignment.seat, &ended, effects)
    });
    assignment.task.state().publish();
    if assignment.ticket.is_limited() {
        waits::review(engine);
    }
}
