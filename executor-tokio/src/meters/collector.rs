use std::fmt;

use offload_core::Registry;
use prometheus_client::encoding::{DescriptorEncoder, MetricEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType;

use super::catalog::{self, Labels, Meter, Series, Timer};
use super::reading::Reader;

/// A `prometheus-client` collector that reads a registry's executors at each scrape.
///
/// ```
/// use offload_tokio::meters::Collector;
///
/// let registry = offload_tokio::registry().build()?;
/// let mut prometheus = prometheus_client::registry::Registry::default();
/// prometheus.register_collector(Box::new(Collector::new(&registry)));
///
/// let mut scrape = String::new();
/// prometheus_client::encoding::text::encode(&mut scrape, &prometheus)?;
/// assert!(scrape.contains(r#"executor_queued_tasks{name="io"} 0"#));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Collector(Reader);

impl Collector {
    /// A collector for every executor of `registry`.
    pub fn new(registry: &Registry) -> Self {
        Self(Reader::new(registry))
    }
}

impl prometheus_client::collector::Collector for Collector {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        for Meter { name, help, series } in catalog::meters(&self.0.read()) {
            match series {
                Series::Counters(series) => encode_series(
                    encoder.encode_descriptor(name, help, None, MetricType::Counter)?,
                    &series,
                    |encoder, count| encoder.encode_counter::<NoLabelSet, _, u64>(count, None),
                ),
                Series::Gauges(series) => encode_series(
                    encoder.encode_descriptor(name, help, None, MetricType::Gauge)?,
                    &series,
                    |encoder, value| encoder.encode_gauge(value),
                ),
                Series::Timers(series) => encode_series(
                    encoder.encode_descriptor(name, help, None, MetricType::Histogram)?,
                    &series,
                    encode_timer,
                ),
            }?;
        }
        Ok(())
    }
}

/// `prometheus-client` escapes the label values.
fn encode_series<V>(
    mut meter: MetricEncoder<'_>,
    series: &[(Labels, V)],
    encode: fn(&mut MetricEncoder<'_>, &V) -> fmt::Result,
) -> fmt::Result {
    series
        .iter()
        .try_for_each(|(labels, value)| encode(&mut meter.encode_family(labels)?, value))
}

fn encode_timer(encoder: &mut MetricEncoder<'_>, timer: &Timer) -> fmt::Result {
    let buckets = timer.cumulative.iter().scan(0, |below, &(bound, count)| {
        Some((bound, count - std::mem::replace(below, count)))
    });
    let buckets: Vec<_> = buckets.collect();
    encoder.encode_histogram::<NoLabelSet>(timer.sum, timer.count, &buckets, None)
}
