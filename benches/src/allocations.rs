//! The system allocator, with counters that are off except in the memory row.
//!
//! While they are off, an allocation costs one extra load of a flag that nothing writes.

#![expect(unsafe_code, reason = "`GlobalAlloc` is an unsafe trait")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize};

#[global_allocator]
static ALLOCATOR: Counting = Counting {
    on: AtomicBool::new(false),
    allocations: AtomicUsize::new(0),
    bytes: AtomicIsize::new(0),
};

/// What all threads took from the heap.
#[derive(Debug)]
pub(crate) struct Usage {
    /// Allocations and reallocations.
    pub(crate) allocations: usize,
    /// Bytes requested less bytes freed.
    pub(crate) bytes: isize,
}

/// Counts what the whole process allocates until `future` resolves.
pub(crate) async fn count(future: impl Future<Output = ()>) -> Usage {
    ALLOCATOR.on.store(true, SeqCst);
    future.await;
    ALLOCATOR.on.store(false, SeqCst);
    Usage {
        allocations: ALLOCATOR.allocations.swap(0, SeqCst),
        bytes: ALLOCATOR.bytes.swap(0, SeqCst),
    }
}

/// Aligned so that no busy static shares the flag's cache line.
#[repr(align(128))]
struct Counting {
    on: AtomicBool,
    allocations: AtomicUsize,
    bytes: AtomicIsize,
}

impl Counting {
    #[inline]
    fn record(&self, freed: usize, taken: usize) {
        if self.on.load(Relaxed) {
            self.allocations.fetch_add(usize::from(taken > 0), Relaxed);
            self.bytes
                .fetch_add(taken.wrapping_sub(freed).cast_signed(), Relaxed);
        }
    }
}

// SAFETY: each method passes its arguments unchanged to the same method of `System` and returns
// its result, so what the caller promises us is what `System` requires, and what `System`
// guarantees is what we must. `record` neither allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.record(0, layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        self.record(0, layout.size());
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        self.record(layout.size(), new_size);
        unsafe { System.realloc(block, layout, new_size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.record(layout.size(), 0);
        unsafe { System.dealloc(block, layout) }
    }
}
