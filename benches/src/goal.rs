//! What a row aims for.

use std::fmt;

use crate::contender::Contender;
use crate::sample::Metric;

/// A bound on one of the subject's metrics.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Goal {
    pub(crate) metric: Metric,
    pub(crate) bound: Bound,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Bound {
    /// At least this many times better than the rival.
    Times(f64, Rival),
    /// At most this many per cent worse than the rival.
    Within(f64, Rival),
    /// No more than this, whatever the others do.
    AtMost(f64),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Rival {
    BestPeer,
    Named(Contender),
}

impl Bound {
    pub(crate) fn on(self, metric: Metric) -> Goal {
        Goal {
            metric,
            bound: self,
        }
    }

    /// The highest value that meets the bound, or `None` if the rival was not measured.
    pub(crate) fn limit(self, value_of: impl Fn(Rival) -> Option<f64>) -> Option<f64> {
        Some(match self {
            Self::Times(factor, rival) => value_of(rival)? / factor,
            Self::Within(percent, rival) => value_of(rival)? * (1.0 + percent / 100.0),
            Self::AtMost(limit) => limit,
        })
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Times(factor, rival) => write!(f, "{factor}× {rival}"),
            Self::Within(percent, rival) => write!(f, "within {percent}% of {rival}"),
            Self::AtMost(limit) => write!(f, "at most {limit}"),
        }
    }
}

impl fmt::Display for Rival {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BestPeer => f.write_str("best peer"),
            Self::Named(contender) => contender.fmt(f),
        }
    }
}
