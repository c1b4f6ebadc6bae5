//! The identity that a function's tasks share.

use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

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

/// A [`Source`] as one executor knows it.
#[derive(Debug)]
pub(crate) struct Function {
    pub(crate) source: Source,
    pub(crate) executor: Arc<str>,
    /// Its position in the executor's tables.
    pub(crate) index: u32,
    /// Only a hint for waiting callers, so it takes no part in any ordering.
    brief: AtomicBool,
}

impl Function {
    pub(crate) fn new(source: Source, executor: Arc<str>, index: u32) -> Self {
        Self {
            source,
            executor,
            index,
            brief: AtomicBool::new(false),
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

    /// Whether its recent tasks took less time than waking a thread does.
    #[inline]
    pub(crate) fn is_brief(&self) -> bool {
        self.brief.load(Ordering::Relaxed)
    }

    pub(crate) fn set_brief(&self, brief: bool) {
        self.brief.store(brief, Ordering::Relaxed);
    }
}
