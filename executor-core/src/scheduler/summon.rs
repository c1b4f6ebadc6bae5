//! Whether to wake a worker for the backlog, and which one.

use super::{Effects, Scheduler};
use crate::clock::Tick;
use crate::cpu::Cpu;
use crate::function::Length;

impl Scheduler {
    /// Makes sure that a free worker will look at the ready tasks.
    #[inline]
    pub(super) fn summon(&mut self, now: Tick, effects: &mut Effects) {
        let (ready, searching) = (self.backlog.ready(), self.crew.searching);
        if ready == 0 || self.free() == 0 {
            return;
        }
        if searching > 0 {
            self.inbox.bell.raise();
        }
        let unwatched = searching == 0 && self.crew.lookout.is_none();
        if unwatched || searching < ready && self.is_short_handed(now) {
            self.wake_one(now, effects);
        }
    }

    #[inline]
    fn is_short_handed(&self, now: Tick) -> bool {
        let next = self.next_length();
        let fills_every_cpu = next == Length::Brief
            && self.pace.is_brisk()
            && self.spread.covered(now).len() >= self.pace.cpus;
        !fills_every_cpu && self.pace.wants_help(self.crew.searching, next)
    }

    /// Wakes the worker that parked last, unless in a run of brief tasks another is better placed.
    /// A tiny task is not worth the time that an idle CPU takes to wake.
    fn wake_one(&mut self, now: Tick, effects: &mut Effects) {
        let Some((last, _)) = self.crew.parked().next() else {
            return;
        };
        if self.next_length() != Length::Brief || !self.pace.pulse.is_recent(now) {
            return self.crew.wake(last, effects);
        }
        let candidates = self
            .crew
            .parked()
            .take(self.pace.worth_waking(Length::Brief));
        let best = self.spread.best_placed(candidates, Cpu::current(), now);
        let (worker, cpu) = best.unwrap_or((last, None));
        self.spread.cover(cpu, now);
        self.crew.wake(worker, effects);
    }

    /// How long the next task to start is expected to take.
    #[inline]
    pub(super) fn next_length(&self) -> Length {
        let next = self.backlog.peek();
        next.map_or(Length::Tiny, |next| self.ledger.length(next.ticket))
    }

    /// Whether a worker that has run out of tasks, the last of them of this length, should spin for
    /// more. On the caller's CPU it would only keep the caller from making the next call.
    #[inline]
    pub(crate) fn wants_spinner(&self, last: Length) -> bool {
        self.crew.searching == 0
            && (last != Length::Tiny || !self.pace.is_brisk())
            && !self.spread.caller_is_here()
    }

    /// Whether each running task could have a CPU to itself, with one to spare for the worker that asks.
    #[inline]
    pub(crate) fn has_a_cpu_for_each(&self) -> bool {
        self.running.len() < self.pace.cpus
    }
}
