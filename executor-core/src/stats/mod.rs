//! What an executor can tell about itself. Everything here is plain data.

mod advice;
mod arrivals;
pub(crate) mod cpu;
mod dump;
mod histogram;
mod outcome;

use std::panic::Location;
use std::time::Duration;

pub(crate) use advice::threads_to_fill;
pub use advice::{Advice, Bottleneck};
pub(crate) use arrivals::Arrivals;
pub use dump::{AwaitedTask, Dump, RunningTask, ShutdownReport, TaskGroup};
pub use histogram::Histogram;
pub use outcome::{Outcome, TaskReport};

/// An executor at one instant, with its totals since it was built.
///
/// The figures are taken together, so they add up: `tasks.submitted` equals `tasks.ended()` plus
/// `active`, `queued` and `waiting`. The exception is a task that overruns its timeout, which has
/// its outcome but stays active until its body returns.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stats {
    /// Workers, busy or idle.
    pub threads: usize,
    /// Tasks that are running, or that a free worker is about to take. This exceeds `max_threads`
    /// only by tasks that wait for a child or run on their caller.
    pub active: usize,
    /// Tasks that were accepted and have no worker yet.
    pub queued: usize,
    /// Tasks in the waiting line, not yet accepted.
    pub waiting: usize,
    /// The waiting tasks whose handle was dropped.
    pub unattended: usize,
    /// How long ago the oldest task in the backlog was called. Zero if there is none.
    pub backlog_age: Duration,
    /// Workers kept while idle.
    pub core_threads: usize,
    /// The most workers.
    pub max_threads: usize,
    /// The most tasks that can be queued, unless the queue is unbounded.
    pub queue_capacity: Option<usize>,
    /// Whether the executor is keeping up.
    pub health: Health,
    /// Calls a second, over the last five to ten seconds, or longer if those hold few calls.
    pub arrival_rate: f64,
    /// The totals of all functions.
    pub tasks: TaskStats,
    /// Each function's totals, in order of first call.
    pub functions: Vec<FunctionStats>,
}

/// Whether an executor is keeping up. The variants are ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Health {
    /// It has room.
    Healthy,
    /// Its queue is over 80% full, callers are waiting, or it was full within the last second.
    Saturated,
    /// It has a backlog and has started no task for its `stall_after`.
    Stalled,
    /// It was shut down and takes no new calls.
    ShutDown,
}

impl Health {
    /// The name in snake case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Healthy => "healthy",
            Self::Saturated => "saturated",
            Self::Stalled => "stalled",
            Self::ShutDown => "shut_down",
        }
    }
}

/// The totals of one function on one executor.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionStats {
    /// The function's path, or the name that its tasks were given. Two functions can share one.
    pub name: &'static str,
    /// Where it is annotated, or where its tasks are spawned.
    pub location: &'static Location<'static>,
    /// Its tasks that are running.
    pub running: usize,
    /// Its tasks that have not started: queued, waiting, or about to be taken by a free worker.
    pub backlog: usize,
    /// Its share of [`Stats::arrival_rate`].
    pub arrival_rate: f64,
    /// Its totals.
    pub tasks: TaskStats,
    pub(crate) cpu: cpu::Usage,
}

/// Counters and timings for a set of tasks.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TaskStats {
    /// Calls made, whether or not they were accepted.
    pub submitted: u64,
    outcomes: [u64; Outcome::ALL.len()],
    ran: u64,
    /// From the call to the start, for each task that ran.
    pub queue_wait: Histogram,
    /// From the start to the end, for each task that ran.
    pub run_time: Histogram,
}

impl TaskStats {
    /// Tasks that ended with this outcome.
    pub fn count(&self, outcome: Outcome) -> u64 {
        self.outcomes[outcome as usize]
    }

    /// Tasks that have an outcome of any sort.
    pub fn ended(&self) -> u64 {
        self.outcomes.iter().sum()
    }

    /// Tasks that a worker or a caller took and is done with, whatever their outcome.
    pub fn completed(&self) -> u64 {
        self.ran
    }

    /// Adds another set's totals to these.
    pub fn merge(&mut self, other: &Self) {
        self.submitted += other.submitted;
        self.ran += other.ran;
        self.outcomes
            .iter_mut()
            .zip(other.outcomes)
            .for_each(|(sum, count)| *sum += count);
        self.queue_wait.merge(&other.queue_wait);
        self.run_time.merge(&other.run_time);
    }

    #[inline]
    pub(crate) fn record_outcome(&mut self, outcome: Outcome) {
        self.outcomes[outcome as usize] += 1;
    }

    #[inline]
    pub(crate) fn record_completion(&mut self) {
        self.ran += 1;
    }
}
