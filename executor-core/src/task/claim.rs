//! What a handle knows of its task.
//!
//! It is kept in the task's cell, so that a handle is two words and moves in registers. A larger one
//! costs a tenth of a tiny call, in copies that stall the processor. Only the handle uses these
//! fields, so they are atomic only because the cell is shared, and need no ordering.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};

use crate::clock::AtomicTick;
use crate::settings::Priority;

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub(crate) enum Mark {
    /// The task may be in the waiting line.
    MayWait = 1 << 0,
    CancelOnDrop = 1 << 1,
    /// A task is recorded as waiting for this one.
    Linked = 1 << 2,
    WasPending = 1 << 3,
    /// The caller is letting others go first, and has no waker in the cell.
    Yielding = 1 << 4,
    Taken = 1 << 5,
}

#[derive(Debug)]
pub(crate) struct Claim {
    id: AtomicU64,
    /// When the caller first came back from a yield to no result.
    pub(crate) missed_since: AtomicTick,
    pub(crate) priority: Priority,
    marks: AtomicU8,
}

impl Claim {
    #[inline]
    pub(crate) fn new(priority: Priority) -> Self {
        let (id, missed_since, marks) = Default::default();
        Self {
            id,
            missed_since,
            priority,
            marks,
        }
    }

    /// The id of the task's ticket.
    pub(crate) fn id(&self) -> u64 {
        self.id.load(Relaxed)
    }

    #[inline]
    pub(crate) fn set_id(&self, id: u64) {
        self.id.store(id, Relaxed);
    }

    #[inline]
    pub(crate) fn has(&self, mark: Mark) -> bool {
        self.marks.load(Relaxed) & mark as u8 != 0
    }

    /// Needs the handle to oneself, since this is no atomic update.
    #[inline]
    pub(crate) fn set(&self, mark: Mark, on: bool) {
        if self.has(mark) != on {
            self.marks
                .store(self.marks.load(Relaxed) ^ mark as u8, Relaxed);
        }
    }
}
