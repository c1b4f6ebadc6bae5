//! Spreading the workers of brief tasks over the CPUs.
//!
//! On a busy machine the OS does not look for an idle CPU: it wakes a thread where that last ran, or
//! beside its waker. So the scheduler notes which CPUs are *covered* by a worker, wakes workers that
//! last ran on the others, and wakes no more once all are covered.
//!
//! A note lasts for three naps at most. So a worker that has blocked, or that woke somewhere else, soon
//! stops counting.

use super::pace::NAP;
use crate::clock::{Nanos, Tick};
use crate::cpu::{Cpu, CpuSet};

#[derive(Debug, Default)]
pub(super) struct Spread {
    /// When the current notes began.
    since: Tick,
    current: CpuSet,
    previous: CpuSet,
    /// Where a caller was last seen.
    pub(super) caller: Option<Cpu>,
}

impl Spread {
    #[inline]
    pub(super) fn covered(&self, now: Tick) -> CpuSet {
        match now - self.since {
            age if age < NAP => self.current.with(self.previous),
            age if age < Nanos(2 * NAP.0) => self.current,
            _ => CpuSet::default(),
        }
    }

    /// The first of these parked workers to have slept on a CPU that is not covered, and if possible
    /// is not the waker's either.
    pub(super) fn best_placed(
        &self,
        parked: impl Iterator<Item = (usize, Option<Cpu>)>,
        waker: Option<Cpu>,
        now: Tick,
    ) -> Option<(usize, Option<Cpu>)> {
        let (covered, waker) = (self.covered(now), CpuSet::of(waker));
        parked.min_by_key(|&(_, cpu)| (covered.contains(cpu), waker.contains(cpu)))
    }

    #[inline]
    pub(super) fn caller_is_here(&self) -> bool {
        CpuSet::of(self.caller).contains(Cpu::current())
    }

    /// Notes that a worker has started a brief task there, or has been woken to.
    #[inline]
    pub(super) fn cover(&mut self, cpu: Option<Cpu>, now: Tick) {
        if now - self.since >= NAP {
            (self.previous, self.current) = (self.covered(now), CpuSet::default());
            self.since = now;
        }
        // Most calls write nothing, so the workers' caches can share this.
        if !self.current.contains(cpu) {
            self.current = self.current.with(CpuSet::of(cpu));
        }
    }

    /// Notes that a worker is going to sleep there.
    pub(super) fn leave(&mut self, cpu: Option<Cpu>) {
        self.current = self.current.without(CpuSet::of(cpu));
        self.previous = self.previous.without(CpuSet::of(cpu));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cpu(number: u32) -> Option<Cpu> {
        Some(Cpu::numbered(number))
    }

    fn after(tenths_of_a_nap: u64) -> Tick {
        Tick::default() + Nanos(tenths_of_a_nap * NAP.0 / 10)
    }

    #[test]
    fn a_cpu_whose_worker_starts_no_more_tasks_stops_counting() {
        for other_is_busy in [false, true] {
            let mut spread = Spread::default();
            spread.cover(cpu(0), after(0));
            let covered = (0..30).take_while(|&time| {
                spread.cover(cpu(1).filter(|_| other_is_busy), after(time));
                spread.covered(after(time)).contains(cpu(0))
            });
            assert_eq!(covered.count(), 20);
        }
    }

    #[test]
    fn a_worker_that_parks_uncovers_its_cpu_at_once() {
        let mut spread = Spread::default();
        for time in [0, 15] {
            spread.cover(cpu(0), after(time));
            spread.cover(cpu(1), after(time));
        }
        spread.leave(cpu(0));
        assert_eq!(spread.covered(after(15)), CpuSet::of(cpu(1)));
    }

    #[test]
    fn the_worker_to_wake_is_the_latest_of_the_best_placed() {
        let mut spread = Spread::default();
        spread.cover(cpu(0), after(0));
        let choice = |slept_on: &[Option<Cpu>]| {
            let best = spread.best_placed(slept_on.iter().copied().enumerate(), cpu(1), after(0));
            best.map(|(worker, _)| worker)
        };
        assert_eq!(choice(&[cpu(0), cpu(1), cpu(2), cpu(3)]), Some(2));
        assert_eq!(choice(&[cpu(0), cpu(1), cpu(1)]), Some(1));
        assert_eq!(choice(&[cpu(0), cpu(0)]), Some(0));
        assert_eq!(choice(&[None, None]), Some(0));
    }
}
