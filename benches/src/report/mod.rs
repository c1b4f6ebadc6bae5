//! Turns samples into verdicts, tables and a chart.

mod chart;
mod markdown;
mod outcome;

pub(crate) use chart::chart;
pub(crate) use markdown::{listing, markdown};
pub(crate) use outcome::Outcome;

fn times(ratio: f64) -> String {
    let decimals = if ratio < 10.0 { 2 } else { 1 };
    format!("{ratio:.decimals$}×")
}
