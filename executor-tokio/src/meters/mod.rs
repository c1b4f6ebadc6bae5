//! Every executor's statistics as metrics, under Micrometer's names.
//!
//! The feature `prometheus` adds `Collector`, for `prometheus-client`. The feature `metrics` adds
//! `Publisher`, for the `metrics` facade. Both give the same series, and both only read what the
//! executors count anyway, so neither adds to the cost of a task.

mod catalog;
#[cfg(feature = "prometheus")]
mod collector;
#[cfg(feature = "metrics")]
mod publisher;
mod reading;

#[cfg(feature = "prometheus")]
pub use collector::Collector;
#[cfg(feature = "metrics")]
pub use publisher::Publisher;
