//! The description of a workload.

use std::num::NonZeroUsize;
use std::thread;

use crate::contender::Contender;
use crate::goal::Goal;
use crate::sample::Metric;
use crate::work::Work;

/// One workload, who runs it, and what we aim for.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) group: &'static str,
    pub(crate) label: &'static str,
    pub(crate) shape: Shape,
    /// Every contender's thread count or, where tasks are tokio tasks, how many may run at once.
    pub(crate) threads: usize,
    /// The queue capacity of the contenders that have one, where it is not the default.
    pub(crate) queue: Option<usize>,
    pub(crate) host: Host,
    /// The contender that the goals are about.
    pub(crate) subject: Contender,
    /// All who run the row, the subject among them.
    pub(crate) contenders: Vec<Contender>,
    pub(crate) goals: Vec<Goal>,
    /// Whether the row counts towards the geometric mean against `spawn_blocking`.
    pub(crate) headline: bool,
}

/// How tasks arrive and what is measured.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    /// Callers submit as fast as their results return.
    Throughput(Load),
    /// One tiny task a millisecond.
    Trickle,
    /// No tasks, after some.
    Idle,
    /// Quick calls and a timer, beside a flood of computation.
    Isolation,
    /// Tasks queued behind blocked workers.
    Memory,
}

/// The callers of a throughput row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Load {
    pub(crate) callers: usize,
    /// How many tasks a caller submits before it awaits any.
    pub(crate) batch: u32,
    pub(crate) work: Work,
    pub(crate) argument: Argument,
}

/// What a task carries to its worker.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Argument {
    /// Eight bytes.
    Word,
    /// A 4 KiB array, by value.
    Array,
    /// A 1 MB vector that the caller fills and the worker frees.
    Buffer,
}

/// Where the callers run.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Host {
    MultiThread,
    CurrentThread,
    /// The multi-thread runtime, in a process pinned to one CPU.
    OneCpu,
}

impl Row {
    pub(crate) fn name(&self) -> String {
        format!("{}/{}", self.group, self.label)
    }

    /// The threads that a contender which can split its pool sets aside for bulk work.
    pub(crate) fn bulk_threads(&self) -> usize {
        match self.shape {
            Shape::Isolation => cpus().min(self.threads / 2),
            _ => 0,
        }
    }

    /// The threads that are left for all other work.
    pub(crate) fn main_threads(&self) -> usize {
        self.threads - self.bulk_threads()
    }
}

impl Shape {
    /// The metrics by which contenders are ranked.
    pub(crate) fn metrics(self) -> &'static [Metric] {
        match self {
            Self::Throughput(_) => &[Metric::Wall],
            Self::Trickle => &[Metric::Cpu],
            Self::Idle => &[Metric::IdleCpu],
            Self::Isolation => &[Metric::QuickP99, Metric::TimerP99],
            Self::Memory => &[Metric::Bytes, Metric::Allocations],
        }
    }
}

/// The CPUs that this process may use.
pub(crate) fn cpus() -> usize {
    thread::available_parallelism().map_or(1, NonZeroUsize::get)
}
