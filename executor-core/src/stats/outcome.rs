use std::panic::Location;
use std::time::Duration;

use crate::error::ErrorKind;

/// How a task ended. Each task has exactly one outcome; [`ErrorKind`] describes the bad ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// The body returned a value.
    Succeeded,
    /// An annotated function returned `Err`, whether or not someone received it.
    Failed,
    /// The body panicked.
    Panicked,
    /// It was cancelled before it started, or at an `.await`.
    Cancelled,
    /// It passed its `timeout`.
    TimedOut,
    /// It passed the executor's `queue_timeout`.
    QueueTimedOut,
    /// The executor was full.
    Rejected,
    /// A discard policy dropped it.
    Discarded,
    /// The executor was shut down.
    ShutDown,
    /// Its executor does not exist.
    UnknownExecutor,
    /// No worker could be started.
    NoThread,
    /// It could never have started.
    Deadlock,
}

impl Outcome {
    /// Every outcome.
    pub const ALL: &[Self] = &[
        Self::Succeeded,
        Self::Failed,
        Self::Panicked,
        Self::Cancelled,
        Self::TimedOut,
        Self::QueueTimedOut,
        Self::Rejected,
        Self::Discarded,
        Self::ShutDown,
        Self::UnknownExecutor,
        Self::NoThread,
        Self::Deadlock,
    ];

    /// The name in snake case, as used in metric labels.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Panicked => "panicked",
            Self::Cancelled => "cancelled",
            Self::TimedOut => "timed_out",
            Self::QueueTimedOut => "queue_timed_out",
            Self::Rejected => "rejected",
            Self::Discarded => "discarded",
            Self::ShutDown => "shut_down",
            Self::UnknownExecutor => "unknown_executor",
            Self::NoThread => "no_thread",
            Self::Deadlock => "deadlock",
        }
    }
}

impl From<ErrorKind> for Outcome {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Rejected => Self::Rejected,
            ErrorKind::Discarded => Self::Discarded,
            ErrorKind::Cancelled => Self::Cancelled,
            ErrorKind::QueueTimedOut => Self::QueueTimedOut,
            ErrorKind::TimedOut => Self::TimedOut,
            ErrorKind::Panicked => Self::Panicked,
            ErrorKind::Failed => Self::Failed,
            ErrorKind::ShutDown => Self::ShutDown,
            ErrorKind::UnknownExecutor => Self::UnknownExecutor,
            ErrorKind::NoThread => Self::NoThread,
            ErrorKind::Deadlock => Self::Deadlock,
        }
    }
}

/// One ended task, as `on_finish` sees it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TaskReport<'a> {
    /// The executor's name.
    pub executor: &'a str,
    /// The function's path, or the name that the task was given.
    pub function: &'static str,
    /// Where the function is annotated, or where the task was spawned.
    pub location: &'static Location<'static>,
    /// How it ended.
    pub outcome: Outcome,
    /// From the call until it started, or until it was given up.
    pub queue_wait: Duration,
    /// How long it held a worker, if it got one.
    pub run_time: Option<Duration>,
}
