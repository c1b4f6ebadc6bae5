//! How many workers are worth waking.
//!
//! Waking a thread costs as much as many tiny tasks. While the workers that are awake will clear
//! the backlog before another could help, the others stay asleep behind one lookout.

use crate::clock::{Nanos, Tick};

/// A task that takes less than this is cheaper than the wake-up and sleep of a thread.
pub(crate) const BRIEF: Nanos = Nanos::micros(20);
/// Tasks shorter than this spend as long on the scheduler's lock as on their own work, so that a
/// second worker only gets in the first one's way.
pub(super) const TINY: Nanos = Nanos(500);
/// How long the lookout sleeps between looks.
pub(super) const NAP: Nanos = Nanos::micros(50);

/// A moving mean of one function's run time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate(Nanos);

impl Estimate {
    /// Longer times count as this, so that one pre-empted task is soon forgotten.
    const CEILING: Nanos = Nanos(4 * BRIEF.0);

    pub(super) fn new() -> Self {
        Self(Self::CEILING)
    }

    #[inline]
    pub(super) fn update(&mut self, run_time: Nanos) {
        self.0.0 = (7 * self.0.0 + run_time.min(Self::CEILING).0) / 8;
    }

    #[inline]
    pub(super) fn is_brief(self) -> bool {
        self.0 < BRIEF
    }
}

/// Marks a running task that is expected to be brief.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Sprint {
    round: u32,
}

#[derive(Debug)]
pub(super) struct Pace {
    cpus: usize,
    /// Workers that are running a brief task of this round.
    sprinters: usize,
    /// Ends when the sprinters turn out to be stuck.
    round: u32,
    last_start: Tick,
    /// Estimates have just proved wrong, and are ignored until the backlog empties.
    doubted: bool,
}

impl Pace {
    pub(super) fn new(cpus: usize) -> Self {
        Self {
            cpus,
            sprinters: 0,
            round: 0,
            last_start: Tick::default(),
            doubted: false,
        }
    }

    #[inline]
    pub(super) fn started(&mut self, estimate: Estimate, now: Tick) -> Option<Sprint> {
        (estimate.is_brief() && !self.doubted).then(|| {
            self.sprinters += 1;
            self.last_start = now;
            Sprint { round: self.round }
        })
    }

    #[inline]
    pub(super) fn ended(&mut self, sprint: Option<Sprint>) {
        self.sprinters -= usize::from(sprint == Some(Sprint { round: self.round }));
    }

    /// Whether the only sprinter may go straight from one tiny task to another.
    #[inline]
    pub(super) fn may_relay(&self, sprint: Option<Sprint>, next: Estimate) -> bool {
        let is_only_sprinter = self.sprinters == 1 && sprint == Some(Sprint { round: self.round });
        is_only_sprinter && next.0 < TINY
    }

    #[inline]
    pub(super) fn relayed(&mut self, now: Tick) {
        self.last_start = now;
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

    /// Whether a brief task started within the last nap.
    #[inline]
    pub(super) fn is_recent(&self, now: Tick) -> bool {
        now - self.last_start < NAP && self.last_start != Tick::default()
    }

    /// Stops counting on the sprinters if none has started a task for a whole nap.
    #[inline]
    pub(super) fn check_progress(&mut self, now: Tick) {
        if self.is_brisk() && !self.is_recent(now) {
            *self = Self {
                sprinters: 0,
                round: self.round.wrapping_add(1),
                doubted: true,
                ..*self
            };
        }
    }

    /// Whether the sprinters need no help with `ready` tasks like the `next`: they will be through
    /// them within a nap, or they already fill the CPUs.
    #[inline]
    pub(super) fn suffices(&self, ready: usize, next: Estimate) -> bool {
        self.is_brisk()
            && next.is_brief()
            && (next.0 < TINY
                || self.sprinters >= self.cpus
                || ready as u64 * next.0.0 <= self.sprinters as u64 * NAP.0)
    }
}
