//! How many workers are worth waking.
//!
//! Waking a thread costs as much as many brief tasks. While *sprinters*, the workers that are awake
//! and running such tasks, do as well as more workers would, the others stay asleep behind one lookout.

use std::sync::Arc;

use crossbeam_utils::CachePadded;

use crate::clock::{AtomicTick, Nanos, Tick};
use crate::function::Length;

/// The lookout's first nap, and how long sprinters may go without starting a task.
pub(crate) const NAP: Nanos = Nanos::micros(50);
/// The most sprinters for each CPU. They stop short of this once each CPU is seen to have one. Until then
/// one each is too few: the OS may line a woken thread up behind a busy one while another CPU idles.
const AWAKE_PER_CPU: usize = 4;

/// How far the pulse may lag.
const GRAIN: Nanos = Nanos(NAP.0 / 16);

/// A moving mean of one function's run time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate(Nanos);

impl Estimate {
    /// Longer times count as this, so that a function is soon seen to have become brief.
    const CEILING: Nanos = Nanos(4 * Length::BRIEF.0);

    pub(super) fn new() -> Self {
        Self(Self::CEILING)
    }

    #[inline]
    pub(super) fn update(&mut self, run_time: Nanos) {
        // One pre-empted task must not make a tiny function look longer.
        let believed = run_time
            .min(Nanos(4 * self.0.0 + Length::TINY.0))
            .min(Self::CEILING);
        self.0.0 = (7 * self.0.0 + believed.0) / 8;
    }

    #[inline]
    pub(super) fn length(self) -> Length {
        Length::of(self.0)
    }
}

/// When a brief task last started. The lookout reads it without the lock, which the sprinter that it
/// has just pre-empted may well hold.
#[derive(Debug, Default)]
pub(crate) struct Pulse(CachePadded<AtomicTick>);

impl Pulse {
    #[inline]
    pub(super) fn beat(&self, now: Tick) {
        // Most beats write nothing, so the workers' caches can share this.
        if now - self.0.get() >= GRAIN {
            self.0.set(now);
        }
    }

    /// Whether that was within the last nap.
    #[inline]
    pub(crate) fn is_recent(&self, now: Tick) -> bool {
        let last = self.0.get();
        now - last < NAP && last != Tick::default()
    }
}

/// Marks a running task that is expected to be brief.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Sprint {
    round: u32,
}

#[derive(Debug)]
pub(super) struct Pace {
    pub(super) cpus: usize,
    /// Workers that are running a brief task of this round.
    sprinters: usize,
    /// Ends when the sprinters turn out to be stuck.
    round: u32,
    pub(super) pulse: Arc<Pulse>,
    /// Estimates have just proved wrong, and are ignored until the backlog empties.
    doubted: bool,
}

impl Pace {
    pub(super) fn new(cpus: usize) -> Self {
        Self {
            cpus,
            sprinters: 0,
            round: 0,
            pulse: Arc::default(),
            doubted: false,
        }
    }

    #[inline]
    pub(super) fn started(&mut self, length: Length, now: Tick) -> Option<Sprint> {
        (length <= Length::Brief && !self.doubted).then(|| {
            self.sprinters += 1;
            self.pulse.beat(now);
            Sprint { round: self.round }
        })
    }

    #[inline]
    pub(super) fn ended(&mut self, sprint: Option<Sprint>) {
        self.sprinters -= usize::from(sprint == Some(Sprint { round: self.round }));
    }

    #[inline]
    pub(super) fn may_go_on(&self, sprint: Option<Sprint>, next: Length) -> bool {
        sprint == Some(Sprint { round: self.round }) && self.sprinters <= self.worth_waking(next)
    }

    #[inline]
    pub(super) fn backlog_emptied(&mut self) {
        self.doubted = false;
    }

    /// Whether some worker is expected back at any moment.
    #[inline]
    pub(super) fn is_brisk(&self) -> bool {
        self.sprinters > 0
    }

    #[inline]
    pub(super) fn has_several_sprinters(&self) -> bool {
        self.sprinters > 1
    }

    /// Stops counting on the sprinters if none has started a task for a whole nap.
    #[inline]
    pub(super) fn check_progress(&mut self, now: Tick) {
        if self.is_brisk() && !self.pulse.is_recent(now) {
            (self.sprinters, self.doubted) = (0, true);
            self.round = self.round.wrapping_add(1);
        }
    }

    /// Whether tasks like the `next` have a use for a worker besides the sprinters and `searchers`.
    #[inline]
    pub(super) fn wants_help(&self, searchers: usize, next: Length) -> bool {
        match next {
            Length::Tiny | Length::Brief => self.sprinters + searchers < self.worth_waking(next),
            Length::Long => searchers == 0,
        }
    }

    /// The most sprinters that tasks of this length have a use for.
    #[inline]
    pub(super) fn worth_waking(&self, length: Length) -> usize {
        match length {
            Length::Tiny => 1,
            Length::Brief => AWAKE_PER_CPU * self.cpus,
            Length::Long => 0,
        }
    }
}
