use std::fmt;
use std::time::Duration;

use crate::clock::Nanos;

/// The finest bucket is `1 << UNIT_BITS` nanoseconds wide.
const UNIT_BITS: u32 = 6;
/// Each doubling of time is split into `1 << STEP_BITS` buckets.
const STEP_BITS: u32 = 2;
const STEPS: usize = 1 << STEP_BITS;
/// Enough to reach past two hours. The last bucket takes everything longer.
const BUCKETS: usize = 36 * STEPS;

/// A distribution of durations, in buckets whose bounds, from 256 ns up, are at most a quarter
/// apart.
#[derive(Clone)]
pub struct Histogram {
    sum: u128,
    max: Nanos,
    buckets: [u64; BUCKETS],
}

impl Histogram {
    #[inline]
    pub(crate) fn record(&mut self, time: Nanos) {
        self.sum += u128::from(time.0);
        self.max = self.max.max(time);
        self.buckets[bucket_of(time)] += 1;
    }

    /// Adds another distribution to this one.
    pub fn merge(&mut self, other: &Self) {
        self.sum += other.sum;
        self.max = self.max.max(other.max);
        self.buckets
            .iter_mut()
            .zip(&other.buckets)
            .for_each(|(sum, count)| *sum += count);
    }

    /// What has been added since `earlier`, an older copy of this histogram. Its
    /// [`max`](Self::max) may be rounded up to a bucket's bound.
    pub fn since(&self, earlier: &Self) -> Self {
        let buckets: [u64; BUCKETS] =
            std::array::from_fn(|i| self.buckets[i].saturating_sub(earlier.buckets[i]));
        let max = match buckets.iter().rposition(|&count| count > 0) {
            None => Nanos(0),
            Some(top) if top == bucket_of(self.max) => self.max,
            Some(top) => upper_bound(top),
        };
        let sum = self.sum.saturating_sub(earlier.sum);
        Self { sum, max, buckets }
    }

    /// The number of durations.
    pub fn count(&self) -> u64 {
        self.buckets.iter().sum()
    }

    /// Their exact total.
    pub fn sum(&self) -> Duration {
        const SECOND: u128 = 1_000_000_000;
        Duration::new((self.sum / SECOND) as u64, (self.sum % SECOND) as u32)
    }

    /// Their exact mean, or zero if there are none.
    pub fn mean(&self) -> Duration {
        Duration::from_nanos(self.sum.checked_div(self.count().into()).unwrap_or(0) as u64)
    }

    /// The longest.
    pub fn max(&self) -> Duration {
        self.max.into()
    }

    /// The duration that the share `q` (from 0 to 1) did not exceed, rounded up to its bucket's
    /// bound. Zero if there are none.
    pub fn quantile(&self, q: f64) -> Duration {
        let rank = ((q * self.count() as f64).ceil() as u64).max(1);
        let bucket = self.cumulative().find(|&(_, count)| count >= rank);
        bucket.map_or(self.max(), |(bound, _)| bound.min(self.max()))
    }

    /// Each bucket's upper bound, with the number of durations up to and including it. The bounds
    /// are the same in every histogram, and include every power of two from 64 ns to 2⁴² ns.
    pub fn cumulative(&self) -> impl Iterator<Item = (Duration, u64)> {
        self.buckets[..BUCKETS - 1]
            .iter()
            .enumerate()
            .scan(0, |total, (bucket, count)| {
                *total += count;
                Some((upper_bound(bucket).into(), *total))
            })
    }
}

/// The bucket is the time as a tiny float: its exponent, then the top bits of its mantissa.
#[inline]
fn bucket_of(time: Nanos) -> usize {
    let units = time.0.saturating_sub(1) >> UNIT_BITS;
    let exponent = (units | STEPS as u64).ilog2() - STEP_BITS;
    (exponent as usize * STEPS + (units >> exponent) as usize).min(BUCKETS - 1)
}

fn upper_bound(bucket: usize) -> Nanos {
    let exponent = (bucket / STEPS).saturating_sub(1);
    let mantissa = (bucket - exponent * STEPS) as u64;
    Nanos((mantissa + 1) << exponent << UNIT_BITS)
}

impl Default for Histogram {
    fn default() -> Self {
        Self {
            sum: 0,
            max: Nanos(0),
            buckets: [0; BUCKETS],
        }
    }
}

impl fmt::Debug for Histogram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Histogram")
            .field("count", &self.count())
            .field("mean", &self.mean())
            .field("p99", &self.quantile(0.99))
            .field("max", &self.max())
            .finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_bound_is_the_last_time_in_its_bucket() {
        for bucket in 0..BUCKETS - 1 {
            let bound = upper_bound(bucket);
            assert_eq!(bucket_of(bound), bucket);
            assert_eq!(bucket_of(Nanos(bound.0 + 1)), bucket + 1);
        }
        assert_eq!(bucket_of(Nanos(0)), 0);
        assert_eq!(bucket_of(Nanos(u64::MAX)), BUCKETS - 1);
    }

    #[test]
    fn a_difference_forgets_an_earlier_maximum() {
        let mut histogram = Histogram::default();
        histogram.record(Nanos::millis(900));
        let earlier = histogram.clone();
        assert_eq!(histogram.since(&earlier).max(), Duration::ZERO);

        histogram.record(Nanos::millis(4));
        let recent = histogram.since(&earlier);
        assert_eq!((recent.count(), recent.sum().as_millis()), (1, 4));
        assert_eq!(recent.max(), Duration::from_nanos(1 << 22));

        histogram.record(Nanos::millis(901));
        assert_eq!(histogram.since(&earlier).max().as_millis(), 901);
    }

    #[test]
    fn quantiles_are_at_most_a_quarter_high() {
        let mut histogram = Histogram::default();
        assert_eq!(histogram.quantile(0.5), Duration::ZERO);
        (1..=1000).for_each(|micros| histogram.record(Nanos::micros(micros)));
        for (q, exact) in [(0.0, 1), (0.5, 500), (0.99, 990), (1.0, 1000)] {
            let exact = Duration::from_micros(exact);
            assert!(
                (exact..=exact * 5 / 4).contains(&histogram.quantile(q)),
                "{q}"
            );
        }
        assert_eq!(histogram.mean(), Duration::from_nanos(500_500));
    }
}
