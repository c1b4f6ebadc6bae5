//! What one measurement yields.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// One process's figures for one contender on one row.
pub(crate) type Sample = BTreeMap<Metric, f64>;

/// A quantity of which less is better. Times are in nanoseconds.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub(crate) enum Metric {
    /// Elapsed time per task.
    Wall,
    /// The whole process's CPU time per task.
    Cpu,
    /// CPU time per second with nothing to do.
    IdleCpu,
    /// The 99th percentile of a quick call's round trip.
    QuickP99,
    /// The 99th percentile of how late a timer fires.
    TimerP99,
    /// Heap bytes per queued task.
    Bytes,
    /// Allocations per queued task.
    Allocations,
}

impl Metric {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Wall => "wall",
            Self::Cpu => "CPU",
            Self::IdleCpu => "CPU per second",
            Self::QuickP99 => "p99 of a call",
            Self::TimerP99 => "p99 timer delay",
            Self::Bytes => "bytes",
            Self::Allocations => "allocations",
        }
    }

    /// The value with its unit.
    pub(crate) fn format(self, value: f64) -> String {
        match self {
            Self::Bytes => format!("{value:.0} B"),
            Self::Allocations => format!("{value:.1}"),
            _ if value < 1e3 => format!("{value:.0} ns"),
            _ if value < 1e4 => format!("{:.2} µs", value / 1e3),
            _ if value < 1e6 => format!("{:.1} µs", value / 1e3),
            _ => format!("{:.2} ms", value / 1e6),
        }
    }
}
