//! The identity that a function's tasks share.

use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use crate::clock::Nanos;
use crate::error::{Error, ErrorKind};

/// An annotated function, or a place that spawns tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    pub(crate) name: &'static str,
    pub(crate) location: &'static Location<'static>,
    pub(crate) max_concurrency: Option<usize>,
    /// Tells apart functions that one macro call generates under one name.
    pub(crate) address: usize,
}

/// How long a function's recent tasks took, beside the cost of handing them over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Length {
    /// No longer than the scheduler's own work for it, so that a second worker only gets in the
    /// first one's way.
    Tiny,
    /// Less than the sleep and wake-up of a thread.
    Brief,
    Long,
}

impl Length {
    pub(crate) const TINY: Nanos = Nanos(500);
    pub(crate) const BRIEF: Nanos = Nanos::micros(20);

    #[inline]
    pub(crate) fn of(run_time: Nanos) -> Self {
        match run_time {
            time if time < Self::TINY => Self::Tiny,
            time if time < Self::BRIEF => Self::Brief,
            _ => Self::Long,
        }
    }
}

/// A [`Source`] as one executor knows it.
///
/// Every call reads it, so it shares no cache line with data that is written.
#[derive(Debug)]
#[repr(align(64))]
pub(crate) struct Function {
    pub(crate) source: Source,
    pub(crate) executor: Arc<str>,
    /// Its position in the executor's tables.
    pub(crate) index: usize,
    /// Only a hint for waiting callers, so it takes no part in any ordering.
    length: AtomicU8,
}

impl Function {
    pub(crate) fn new(source: Source, executor: Arc<str>, index: usize) -> Self {
        Self {
            source,
            executor,
            index,
            length: AtomicU8::new(Length::Long as u8),
        }
    }

    pub(crate) fn error(&self, kind: ErrorKind) -> Error {
        Error::new(
            kind,
            self.executor.clone(),
            Some(self.source.name),
            self.source.location,
        )
    }

    #[inline]
    pub(crate) fn length(&self) -> Length {
        [Length::Tiny, Length::Brief, Length::Long]
            [usize::from(self.length.load(Ordering::Relaxed))]
    }

    pub(crate) fn set_length(&self, length: Length) {
        self.length.store(length as u8, Ordering::Relaxed);
    }
}
