use crate::function::Function;
use crate::settings::Priority;

/// All that is needed to find a task in the backlog.
///
/// It is two plain words. With narrower fields, each move of a task's entry is a chain of misaligned
/// copies, which stall the processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ticket {
    /// Rises with each call to the executor.
    pub(crate) id: u64,
    /// From the top: the function's index, one bit for `is_limited`, two for the priority.
    class: usize,
}

impl Ticket {
    /// A ticket that has no id yet.
    #[inline]
    pub(crate) fn new(function: &Function, priority: Priority) -> Self {
        let limited = usize::from(function.source.max_concurrency.is_some());
        Self {
            id: 0,
            class: function.index << 3 | limited << 2 | priority as usize,
        }
    }

    /// The index of its function.
    #[inline]
    pub(crate) fn function(self) -> usize {
        self.class >> 3
    }

    /// Whether its function has a `max_concurrency`.
    #[inline]
    pub(crate) fn is_limited(self) -> bool {
        self.class & 0b100 != 0
    }

    #[inline]
    pub(crate) fn priority(self) -> Priority {
        match self.class & 0b11 {
            0 => Priority::Low,
            1 => Priority::Normal,
            _ => Priority::High,
        }
    }
}
