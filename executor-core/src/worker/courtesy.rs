//! Giving way to the runtime between long tasks.
//!
//! While workers compute on every CPU, a thread that wakes for a timer or a result may wait until the
//! OS ends a worker's time slice, which takes milliseconds. So such a worker offers its CPU between
//! tasks. A busy thread would take up every offer for a whole slice, so one that does ends them for a
//! while.

use crate::clock::{Nanos, Tick};
use crate::sync::thread;

/// The least time between two offers, and the longest that one may take without counting as costly.
const TURN: Nanos = Nanos::micros(500);
/// Costly offers take one part in this many of the worker's time, at most.
const SHARE: u64 = 128;

#[derive(Debug, Default)]
pub(super) struct Courtesy {
    next_offer: Tick,
}

impl Courtesy {
    /// Yields the CPU if that is due, and returns whether it was.
    pub(super) fn give_way(&mut self, now: Tick) -> bool {
        let is_due = now >= self.next_offer;
        if is_due {
            let start = Tick::now();
            thread::yield_now();
            self.offered(start, Tick::now());
        }
        is_due
    }

    fn offered(&mut self, start: Tick, end: Tick) {
        let took = end - start;
        self.next_offer = start
            + if took > TURN {
                Nanos(took.0.saturating_mul(SHARE))
            } else {
                TURN
            };
    }
}

#[cfg(all(test, not(offload_loom)))]
mod tests {
    use super::*;

    #[test]
    fn an_offer_that_a_busy_thread_takes_up_ends_them_for_long() {
        let (mut courtesy, start) = (Courtesy::default(), Tick::default());
        courtesy.offered(start, start + Nanos::micros(20));
        assert!(!courtesy.give_way(start + Nanos::micros(499)));
        assert!(courtesy.give_way(start + Nanos::micros(500)));

        courtesy.offered(start, start + Nanos::millis(3));
        assert!(!courtesy.give_way(start + Nanos::millis(383)));
        assert!(courtesy.give_way(start + Nanos::millis(384)));
    }
}
