//! How many threads a measured load needs.

use std::fmt;
use std::time::Duration;

use super::Stats;

/// Spare capacity over the mean load. A pool sized to the mean exactly has an ever-growing queue.
const HEADROOM: f64 = 1.25;
/// Below this much waiting for each unit of compute, extra threads have too little to overlap.
const CPU_BOUND_RATIO: f64 = 0.5;
const MIN_SAMPLES: u32 = 3;

/// The threads that keep `cpus` busy with tasks that wait this much for each unit of compute.
pub(crate) fn threads_to_fill(cpus: usize, wait_per_compute: f64) -> usize {
    (cpus as f64 * (1.0 + wait_per_compute)).round() as usize
}

/// A thread count for an executor, from its sampled tasks and its arrival rate. `Display` says it
/// in a sentence.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Advice {
    /// The executor's name.
    pub executor: String,
    /// The mean time that a task is blocked. Time in line for a CPU is left out.
    pub wait: Duration,
    /// The mean CPU time of a task.
    pub compute: Duration,
    /// Calls a second.
    pub arrival_rate: f64,
    /// The executor's present `max_threads`.
    pub max_threads: usize,
    /// The advised `max_threads`.
    pub threads: usize,
    /// What limits the executor under this load.
    pub bottleneck: Bottleneck,
}

/// What limits an executor's throughput.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Bottleneck {
    /// Nothing: it has the threads that the load needs.
    None,
    /// Its threads: more would carry the load.
    Threads,
    /// The CPUs: threads past the advised number cannot help.
    Cpu,
}

impl Bottleneck {
    /// The name in snake case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Threads => "threads",
            Self::Cpu => "cpu",
        }
    }
}

impl Advice {
    /// `None` until enough tasks of the recently called functions have been sampled.
    pub(crate) fn new(executor: &str, stats: &Stats, cpus: usize) -> Option<Self> {
        // Each function's mean is weighted by its recent calls, not by how often it was sampled.
        let (mut samples, mut calls, mut wait, mut compute) = (0, 0.0, 0.0, 0.0);
        let functions = stats.functions.iter();
        for function in functions.filter(|f| f.cpu.tasks > 0 && f.arrival_rate > 0.0) {
            let weight = function.arrival_rate / f64::from(function.cpu.tasks);
            samples += function.cpu.tasks;
            calls += function.arrival_rate;
            wait += weight * function.cpu.wait.as_secs_f64();
            compute += weight * function.cpu.compute.as_secs_f64();
        }
        if samples < MIN_SAMPLES {
            return None;
        }
        let (wait, compute) = (wait / calls, (compute / calls).max(1e-9));
        let (threads, bottleneck) =
            size(stats.arrival_rate, wait, compute, stats.max_threads, cpus);
        Some(Self {
            executor: executor.into(),
            wait: Duration::from_secs_f64(wait),
            compute: Duration::from_secs_f64(compute),
            arrival_rate: stats.arrival_rate,
            max_threads: stats.max_threads,
            threads,
            bottleneck,
        })
    }
}

/// Little's law gives the threads that the load keeps busy, and the CPUs cap what is of use.
fn size(rate: f64, wait: f64, compute: f64, present: usize, cpus: usize) -> (usize, Bottleneck) {
    let needed = ((rate * (wait + compute) * HEADROOM).ceil() as usize).max(1);
    let ratio = wait / compute;
    let useful = if ratio < CPU_BOUND_RATIO {
        cpus
    } else {
        threads_to_fill(cpus, ratio)
    };
    if needed > useful {
        (useful, Bottleneck::Cpu)
    } else if needed > present {
        (needed, Bottleneck::Threads)
    } else {
        (needed, Bottleneck::None)
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            executor,
            max_threads,
            threads,
            arrival_rate,
            ..
        } = self;
        let ratio = self.wait.as_secs_f64() / self.compute.as_secs_f64();
        write!(f, "`{}` ", executor.escape_debug())?;
        if ratio < CPU_BOUND_RATIO {
            write!(f, "is CPU-bound, at {:.1?} a task", self.compute)?;
        } else {
            write!(f, "waits {} ms for each 1 ms of compute", rounded(ratio))?;
        }
        let threads = format!("{threads} thread{}", if *threads == 1 { "" } else { "s" });
        match self.bottleneck {
            Bottleneck::Cpu => write!(f, "; the CPUs are the limit, and {threads} would fill them"),
            _ => write!(f, "; {threads} would carry this load"),
        }?;
        write!(
            f,
            " ({} calls a second, max_threads {max_threads})",
            rounded(*arrival_rate)
        )
    }
}

/// A whole number from 10 up, and about two significant digits below.
fn rounded(number: f64) -> String {
    let decimals = (1.0 - number.log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{number:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waiting_work_is_sized_by_its_arrival_rate() {
        assert_eq!(size(1600.0, 0.024, 0.001, 10, 8), (50, Bottleneck::Threads));
        assert_eq!(size(1600.0, 0.024, 0.001, 64, 8), (50, Bottleneck::None));
    }

    #[test]
    fn small_figures_do_not_round_to_zero() {
        assert_eq!([24.4, 2.44, 0.5].map(rounded), ["24", "2.4", "0.50"]);
    }

    #[test]
    fn no_load_is_advised_more_threads_than_fill_the_cpus() {
        assert_eq!(size(1e6, 0.024, 0.001, 10, 2), (50, Bottleneck::Cpu));
        assert_eq!(size(1e6, 0.0004, 0.001, 64, 8), (8, Bottleneck::Cpu));
    }
}
