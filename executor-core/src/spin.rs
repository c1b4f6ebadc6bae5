//! Spinning for something that is about to happen, for as long as that pays.
//!
//! A spinner never yields to the OS. A busy thread that got the CPU that way would keep it for a
//! whole time slice, which is far longer than the sleep that the spin was to save.

use std::hint;

use crate::clock::{Nanos, Tick};

/// Once spinning has failed repeatedly, it is tried only once in this many chances.
const RAREST: u16 = 256;

/// Whether spinning has paid lately. Each failure in a row doubles the chances that are passed up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Backoff {
    skip: u16,
    penalty: u16,
}

impl Backoff {
    pub(crate) const fn new() -> Self {
        Self {
            skip: 0,
            penalty: 0,
        }
    }

    /// Whether to spin this time.
    #[inline]
    pub(crate) fn take_chance(&mut self) -> bool {
        let skip = self.skip;
        self.skip = skip.saturating_sub(1);
        skip == 0
    }

    #[inline]
    pub(crate) fn record(&mut self, paid: bool) {
        if paid {
            self.penalty /= 2;
        } else {
            self.skip = self.penalty;
            self.penalty = (2 * self.penalty + 1).min(RAREST);
        }
    }
}

/// Spins from `start` until `done`, for at most `limit`. Returns whether it came to pass, and when.
#[inline]
pub(crate) fn until(start: Tick, limit: Nanos, done: impl Fn() -> bool) -> (bool, Tick) {
    let mut now = start;
    while !done() {
        // A model's clock stands still, and one look covers both ways that a spin can end.
        if now - start >= limit || cfg!(offload_loom) {
            return (false, now);
        }
        hint::spin_loop();
        now = Tick::now();
    }
    (true, now)
}
