//! Arrival rates, from the count of calls now and at a few earlier times.

use std::collections::VecDeque;
use std::time::Duration;

use crate::clock::{Nanos, Tick};

/// The least time between two marks, and the shortest span that a rate prefers.
const STRIDE: Nanos = Nanos::millis(5_000);
const MARKS: usize = 12;
/// Fewer calls than this say little about a rate, so the span reaches further back.
const ENOUGH_CALLS: u64 = 30;
/// Keeps an executor's first few calls from reading as a flood.
const SHORTEST_SPAN: Duration = Duration::from_secs(1);

/// Each function's count of calls at one time. Functions that came later had none.
#[derive(Debug)]
struct Mark {
    at: Tick,
    calls: Vec<u64>,
}

/// Only calls make marks, so the marks of a quiet executor reach back a long way.
#[derive(Debug, Default)]
pub(crate) struct Arrivals {
    next_mark: Tick,
    /// Newest first.
    marks: VecDeque<Mark>,
}

impl Arrivals {
    #[inline]
    pub(crate) fn wants_mark(&self, now: Tick) -> bool {
        now >= self.next_mark
    }

    #[cold]
    pub(crate) fn mark(&mut self, at: Tick, calls: Vec<u64>) {
        self.next_mark = at + STRIDE;
        self.marks.truncate(MARKS - 1);
        self.marks.push_front(Mark { at, calls });
    }

    /// Each function's calls a second, given its count now.
    pub(crate) fn rates(&self, now: Tick, calls: &[u64]) -> Vec<f64> {
        let total: u64 = calls.iter().sum();
        let is_telling = |mark: &&Mark| {
            now - mark.at >= STRIDE && total - mark.calls.iter().sum::<u64>() >= ENOUGH_CALLS
        };
        let Some(mark) = self.marks.iter().find(is_telling).or(self.marks.back()) else {
            return vec![0.0; calls.len()];
        };
        let span = Duration::from(now - mark.at).max(SHORTEST_SPAN);
        let before = mark.calls.iter().chain(std::iter::repeat(&0));
        let recent = calls.iter().zip(before).map(|(now, before)| now - before);
        recent
            .map(|calls| calls as f64 / span.as_secs_f64())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays phases of `(function, calls, milliseconds apart)`, and returns the rates at the end.
    fn rates_after(phases: &[(usize, u64, u64)]) -> Vec<f64> {
        let (mut arrivals, mut now, mut calls) = (Arrivals::default(), Tick::default(), [0; 2]);
        for &(function, count, gap) in phases {
            for _ in 0..count {
                now = now + Nanos::millis(gap);
                if arrivals.wants_mark(now) {
                    arrivals.mark(now, calls.to_vec());
                }
                calls[function] += 1;
            }
        }
        arrivals.rates(now, &calls)
    }

    #[test]
    fn a_spike_shows_in_full_within_ten_seconds_and_earlier_work_is_forgotten() {
        let rates = rates_after(&[(0, 6_000, 100), (1, 1_000, 10)]);
        assert_eq!((rates[0], rates[1].round()), (0.0, 100.0));
    }

    #[test]
    fn a_rare_call_is_not_taken_for_a_flood() {
        let per_hour = rates_after(&[(0, 50, 3_600_000)])[0] * 3600.0;
        assert!((1.0..1.1).contains(&per_hour), "{per_hour}");
        assert_eq!(rates_after(&[(0, 1, 1)]), [1.0, 0.0]);
        assert_eq!(rates_after(&[]), [0.0, 0.0]);
    }
}
