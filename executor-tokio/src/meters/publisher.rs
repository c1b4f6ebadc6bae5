use std::time::Duration;

use metrics::{counter, describe_counter, describe_gauge, gauge};
use offload_core::Registry;

use super::catalog::{self, Labels, Meter, Series, Timer};
use super::reading::Reader;

/// Copies a registry's meters to the `metrics` facade's recorder.
///
/// The facade's histograms take one call for each value. So that the cost does not grow with the
/// load, a timer is published as its parts: the counters `_count` and `_bucket`, and the gauge
/// `_sum`. To Prometheus these are the series of a histogram.
///
/// ```
/// use std::time::Duration;
///
/// use offload_tokio::meters::Publisher;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), offload_tokio::ConfigError> {
/// let registry = offload_tokio::registry().install()?;
/// tokio::spawn(Publisher::new(&registry).publish_every(Duration::from_secs(5)));
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Publisher(Reader);

impl Publisher {
    /// A publisher for every executor of `registry`.
    pub fn new(registry: &Registry) -> Self {
        Self(Reader::new(registry))
    }

    /// Publishes the present values once.
    pub fn publish(&self) {
        for Meter { name, help, series } in catalog::meters(&self.0.read()) {
            match series {
                Series::Counters(series) => counters(format!("{name}_total"), help, series),
                Series::Gauges(series) => gauges(name.into(), help, series),
                Series::Timers(series) => timers(name, help, &series),
            }
        }
    }

    /// Publishes now, and again after each `period`, until the future is dropped.
    pub async fn publish_every(self, period: Duration) {
        loop {
            self.publish();
            tokio::time::sleep(period).await;
        }
    }
}

fn counters(name: String, help: &'static str, series: impl IntoIterator<Item = (Labels, u64)>) {
    describe_counter!(name.clone(), help);
    for (labels, count) in series {
        counter!(name.clone(), &labels).absolute(count);
    }
}

fn gauges(name: String, help: &'static str, series: impl IntoIterator<Item = (Labels, f64)>) {
    describe_gauge!(name.clone(), help);
    for (labels, value) in series {
        gauge!(name.clone(), &labels).set(value);
    }
}

fn timers(name: &str, help: &'static str, series: &[(Labels, Timer)]) {
    let sums = series.iter().map(|(labels, t)| (labels.clone(), t.sum));
    let counts = series.iter().map(|(labels, t)| (labels.clone(), t.count));
    let buckets = series.iter().flat_map(|(labels, timer)| {
        timer.cumulative.iter().map(|&(bound, count)| {
            let bound = match bound {
                f64::INFINITY => "+Inf".into(),
                bound => bound.to_string(),
            };
            ([labels, &[("le", bound)][..]].concat(), count)
        })
    });
    gauges(format!("{name}_sum"), help, sums);
    counters(format!("{name}_count"), help, counts);
    counters(format!("{name}_bucket"), help, buckets);
}
