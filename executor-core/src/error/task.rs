use std::any::Any;
use std::panic::Location;
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, io};

use crate::unwind::{self, Payload};

/// An underlying error, shared by all the tasks that it failed.
pub(crate) type Cause = Arc<dyn std::error::Error + Send + Sync>;

/// Why a task gave no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The executor was full: under [`WhenFull::Reject`](crate::WhenFull::Reject), or past
    /// `max_waiting` or `max_unattended`.
    Rejected,
    /// A discard policy dropped the task.
    Discarded,
    /// The task was cancelled through its handle.
    Cancelled,
    /// The task did not start within the executor's `queue_timeout`.
    QueueTimedOut,
    /// The task did not finish within its `timeout`.
    TimedOut,
    /// The body, a destructor or a hook panicked.
    Panicked,
    /// An annotated function returned `Err` and no one was left to receive it. Only `on_failure`
    /// sees this kind.
    Failed,
    /// The executor, or the runtime that it ran the task on, was shut down.
    ShutDown,
    /// No executor has the name that the call asked for.
    UnknownExecutor,
    /// The executor had no worker and could not start one.
    NoThread,
    /// The task could never have started, because the tasks in its way were waiting for it.
    Deadlock,
}

/// The reason that a task gave no value.
///
/// `Display` names the executor and the remedy, and a service may send it to its clients. The rest is
/// for the log: [`location`](Self::location) has the source path, and `source()` has a panic's message.
/// An error that goes to `on_failure` meets no client, so its `Display` has that message too.
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    executor: Arc<str>,
    function: Option<&'static str>,
    location: &'static Location<'static>,
    started: bool,
    note: Option<String>,
    cause: Option<Cause>,
    /// Never locked: the mutex only makes a `Send` payload `Sync`.
    payload: Option<Mutex<Payload>>,
}

impl Error {
    pub(crate) fn new(
        kind: ErrorKind,
        executor: Arc<str>,
        function: Option<&'static str>,
        location: &'static Location<'static>,
    ) -> Self {
        let (started, note, cause, payload) = (false, None, None, None);
        Self(Box::new(Details {
            kind,
            executor,
            function,
            location,
            started,
            note,
            cause,
            payload,
        }))
    }

    pub(crate) fn with_started(mut self, started: bool) -> Self {
        self.0.started = started;
        self
    }

    pub(crate) fn with_note(mut self, note: Option<String>) -> Self {
        self.0.note = note;
        self
    }

    pub(crate) fn with_cause(mut self, cause: Option<Cause>) -> Self {
        self.0.cause = cause;
        self
    }

    pub(crate) fn with_payload(mut self, payload: Payload) -> Self {
        let message =
            unwind::message(&payload).map(Box::<dyn std::error::Error + Send + Sync>::from);
        self.0.cause = message.map(Cause::from);
        self.0.payload = Some(Mutex::new(payload));
        self
    }

    /// Moves a panic's message into `Display`.
    pub(crate) fn for_the_log(mut self) -> Self {
        if self.0.payload.is_some() {
            self.0.note = self.0.cause.take().map(|message| message.to_string());
        }
        self
    }

    /// What happened.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Whether the executor had too much work, so that a later retry may succeed. A web service
    /// answers these with 503.
    pub fn is_overloaded(&self) -> bool {
        use ErrorKind::{Discarded, QueueTimedOut, Rejected};
        matches!(self.kind(), Rejected | Discarded | QueueTimedOut)
    }

    /// Whether the body began to run. If not, it had no effects and is safe to retry.
    pub fn started(&self) -> bool {
        self.0.started
    }

    /// The name of the executor.
    pub fn executor(&self) -> &str {
        &self.0.executor
    }

    /// The name of the task's function, unless the error concerns no task.
    pub fn function(&self) -> Option<&'static str> {
        self.0.function
    }

    /// Where the function is annotated, or where the task was spawned.
    pub fn location(&self) -> &'static Location<'static> {
        self.0.location
    }

    /// The panic's payload, for [`std::panic::resume_unwind`].
    ///
    /// # Errors
    ///
    /// Gives the error back if it is not a panic.
    pub fn try_into_panic(mut self) -> Result<Box<dyn Any + Send>, Self> {
        match self.0.payload.take() {
            Some(payload) => Ok(payload.into_inner().unwrap_or_else(PoisonError::into_inner)),
            None => Err(self),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind() {
            ErrorKind::Rejected => {
                "is full and rejected the task; retry later, or raise its limits"
            }
            ErrorKind::Discarded => {
                "is full and discarded the task; raise its limits, or use `WhenFull::Wait`"
            }
            ErrorKind::Cancelled => "stopped the task because it was cancelled",
            ErrorKind::QueueTimedOut => {
                "did not start the task within `queue_timeout`; retry later, or give it more threads"
            }
            ErrorKind::TimedOut => {
                "did not finish the task within its `timeout`; retry later, or allow more time"
            }
            ErrorKind::Panicked => "caught a panic",
            ErrorKind::Failed => "ran a task whose error no one received",
            ErrorKind::ShutDown => {
                "is shut down, and refused or cut off the task; stop calls before a shutdown, and give it time"
            }
            ErrorKind::UnknownExecutor => {
                "is not registered; add it with `registry().executor(..)`, or correct the name"
            }
            ErrorKind::NoThread => {
                "could not start a worker; check the process's limits and the worker's set-up"
            }
            ErrorKind::Deadlock => {
                "cannot start the task while its own tasks wait for it; use another executor for it"
            }
        };
        write!(f, "executor {:?} {what}", self.executor())?;
        self.0
            .note
            .iter()
            .try_for_each(|note| write!(f, ": {note}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error")
            .field("kind", &self.kind())
            .field("message", &format_args!("{self}"))
            .field("function", &self.function())
            .field("location", &format_args!("{}", self.location()))
            .field("started", &self.started())
            .field("source", &self.0.cause)
            .finish()
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.as_deref().map(|cause| cause as _)
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::TimedOut | ErrorKind::QueueTimedOut => io::ErrorKind::TimedOut,
            ErrorKind::Rejected | ErrorKind::Discarded => io::ErrorKind::ResourceBusy,
            ErrorKind::Deadlock => io::ErrorKind::Deadlock,
            _ => io::ErrorKind::Other,
        };
        Self::new(kind, error)
    }
}
