//! The loop of a worker that has a thread to itself: run, spin a little, park.

use std::sync::Arc;

use super::Worker;
use super::courtesy::Courtesy;
use crate::clock::{Nanos, Tick};
use crate::error::{Cause, Error, ErrorKind};
use crate::function::Length;
use crate::park::Signal;
use crate::runtime::RuntimeId;
use crate::scheduler::{Ended, Idle, NAP, Next};
use crate::spin::{self, Backoff};
use crate::unwind;

/// The longest spin for a next task. It has to outlast the waking of a caller that went to sleep
/// on the last one.
const SPIN_LIMIT: Nanos = Nanos::micros(50);
/// With the timer's slack, this bounds a task's wait behind a sprinter that has got stuck.
const LONGEST_NAP: Nanos = Nanos::micros(400);

/// Readies the thread before each task. An error ends the worker.
pub(crate) type Prepare<'a> = &'a mut dyn FnMut() -> Result<(), Cause>;

struct Thread<'a> {
    worker: &'a mut Worker,
    prepare: Prepare<'a>,
    signal: Arc<Signal>,
    backoff: Backoff,
    courtesy: Courtesy,
    now: Tick,
}

impl Worker {
    /// Runs tasks on this thread, each in its caller's runtime, and sleeps between them. Returns
    /// when the executor retires the worker.
    pub fn run(mut self) {
        self.run_prepared(&mut || Ok(()));
    }

    pub(crate) fn run_prepared(&mut self, prepare: Prepare<'_>) {
        let (signal, backoff) = (Signal::new(), Backoff::new());
        Thread {
            worker: self,
            prepare,
            signal,
            backoff,
            courtesy: Courtesy::default(),
            now: Tick::now(),
        }
        .run();
    }

    /// Runs a thread's start or stop hook, and reports a panic in it.
    #[track_caller]
    pub(crate) fn guard(&self, hook: impl FnOnce()) {
        if let Err(payload) = unwind::catch(hook) {
            let error = Error::new(
                ErrorKind::Panicked,
                self.engine.name.clone(),
                None,
                std::panic::Location::caller(),
            );
            self.engine.hooks.report(error.with_payload(payload));
        }
    }

    /// Goes straight on to the next task after a brief one, as `Engine::relay` does.
    #[inline]
    fn relay(&mut self, ended: &Ended, now: Tick) -> Option<Tick> {
        match (&mut self.next, Length::of(ended.run_time)) {
            (Next::Run(assignment), Length::Tiny | Length::Brief) => {
                self.engine.relay(assignment, ended, now)
            }
            _ => None,
        }
    }

    /// The id of what [`runtime`](Self::runtime) returns, without touching a reference count.
    #[inline]
    fn runtime_id(&self) -> Option<RuntimeId> {
        let id = self.assignment()?.task.origin().runtime_id()?;
        Some(
            self.engine
                .hooks
                .substitutes
                .get(id)
                .map_or(id, |substitute| substitute.id()),
        )
    }
}

impl Thread<'_> {
    fn run(&mut self) {
        if !self.prepare() {
            return;
        }
        self.now = Tick::now();
        loop {
            match self.worker.next {
                // The runtime is entered once for a whole run of tasks, and left before sleeping.
                Next::Run(_) => match self.worker.runtime() {
                    Some(runtime) => runtime.enter(&mut || self.work_within(Some(runtime.id()))),
                    None => self.work_within(None),
                },
                Next::Spin => self.spin(),
                Next::Park(until) => {
                    self.signal.wait_until(until);
                    self.now = Tick::now();
                    self.check_in(None);
                }
                Next::Watch => self.watch(),
                Next::Exit => return,
            }
        }
    }

    fn work_within(&mut self, runtime: Option<RuntimeId>) {
        loop {
            match self.worker.next {
                Next::Run(_) if self.worker.runtime_id() == runtime => self.run_task(),
                Next::Spin => self.spin(),
                _ => return,
            }
        }
    }

    #[inline]
    fn prepare(&mut self) -> bool {
        (self.prepare)()
            .inspect_err(|cause| self.worker.withdraw(cause))
            .is_ok()
    }

    #[inline]
    fn run_task(&mut self) {
        if self.worker.engine.has_state {
            if !self.prepare() {
                return;
            }
            self.now = Tick::now();
        }
        let Some(attempt) = self.worker.attempt() else {
            return;
        };
        let ended;
        (ended, self.now) = attempt.run(self.now);
        match self.worker.relay(&ended, self.now) {
            Some(now) => self.now = now,
            None => self.check_in(Some(&ended)),
        }
    }

    /// Naps grow while the sprinters keep going, since each one interrupts a CPU.
    fn watch(&mut self) {
        let mut nap = NAP;
        loop {
            let signalled = self.signal.wait_until(self.now + nap);
            self.now = Tick::now();
            if signalled || !self.worker.engine.pulse.is_recent(self.now) {
                break;
            }
            nap = Nanos(2 * nap.0).min(LONGEST_NAP);
        }
        self.check_in(None);
    }

    fn spin(&mut self) {
        let bell = &self.worker.engine.inbox.bell;
        let rang;
        (rang, self.now) = spin::until(self.now, SPIN_LIMIT, || bell.is_raised());
        self.backoff.record(rang);
        self.check_in(None);
    }

    #[inline]
    fn check_in(&mut self, ended: Option<&Ended>) {
        let mut backoff = self.backoff;
        // After a long task, a wake-up is too small a share of the cost to spin for.
        let last = ended.map_or(SPIN_LIMIT, |ended| ended.run_time);
        let may_spin = last < SPIN_LIMIT && self.worker.engine.cpus > 1 && backoff.take_chance();
        // With more tasks than CPUs, they either block or take turns, and both let other threads in.
        let mut may_hog = Length::of(last) == Length::Long && ended.is_some();
        self.worker.check_in(ended, self.now, |scheduler| {
            may_hog &= scheduler.has_a_cpu_for_each();
            if may_spin && scheduler.wants_spinner(Length::of(last)) {
                Idle::Spin
            } else {
                Idle::Park(&self.signal)
            }
        });
        if !matches!(self.worker.next, Next::Run(_)) {
            self.backoff = backoff;
        } else if may_hog {
            self.courtesy.give_way(self.now);
        }
        // Otherwise the scheduler's time would count as the next task's, and make a tiny one look longer.
        self.now = Tick::now();
    }
}
