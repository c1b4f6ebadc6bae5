//! The pointer to a task's cell.
//!
//! It is an `Arc` that is born with two owners, has no weak count, and is freed by a sole owner
//! without a write. So the caller's thread makes none of the three atomic writes that an `Arc` would
//! cost it for each task.

#![expect(unsafe_code, reason = "a measured gain; see above")]

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use super::{Job, Slot};

/// One of the `owners` of a leaked box.
pub(crate) struct Shared<T: ?Sized>(NonNull<Counted<T>>, PhantomData<Counted<T>>);

#[repr(C)]
struct Counted<T: ?Sized> {
    /// Only this crate clones a `Shared`, and it leaks none, so this cannot overflow.
    owners: AtomicUsize,
    value: T,
}

// SAFETY: as for `Arc`, any owner's thread may use the value by reference, or drop it.
unsafe impl<T: ?Sized + Send + Sync> Send for Shared<T> {}
// SAFETY: a reference can be cloned into an owner, so the same holds.
unsafe impl<T: ?Sized + Send + Sync> Sync for Shared<T> {}

impl<T> Shared<T> {
    /// The value is made after the allocation, so that it can be made in place.
    #[inline]
    pub(crate) fn pair(make: impl FnOnce() -> T) -> [Self; 2] {
        let counted = Box::write(
            Box::new_uninit(),
            Counted {
                owners: AtomicUsize::new(2),
                value: make(),
            },
        );
        let pointer = NonNull::from(Box::leak(counted));
        [Self(pointer, PhantomData), Self(pointer, PhantomData)]
    }

    #[inline]
    pub(crate) fn into_job(self) -> Shared<dyn Job>
    where
        T: Job + 'static,
    {
        Shared(ManuallyDrop::new(self).0, PhantomData)
    }

    #[inline]
    pub(crate) fn into_slot<O, R>(self) -> Shared<dyn Slot<O, R>>
    where
        T: Slot<O, R> + 'static,
    {
        Shared(ManuallyDrop::new(self).0, PhantomData)
    }
}

impl<O, R> Shared<dyn Slot<O, R>> {
    pub(crate) fn to_job(&self) -> Shared<dyn Job> {
        Shared(ManuallyDrop::new(self.clone()).0, PhantomData)
    }
}

impl<T: ?Sized> Shared<T> {
    /// Starts to bring the value, or as much as a small task takes, into this CPU's cache.
    #[inline]
    pub(crate) fn prefetch(&self) {
        #[cfg(target_arch = "x86_64")]
        for offset in [0, 64, 128] {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            let line = self.0.as_ptr().cast::<i8>().wrapping_add(offset);
            // SAFETY: every x86-64 CPU has SSE, and a prefetch never faults, whatever the address.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(line) }
        }
    }

    #[inline]
    fn counted(&self) -> &Counted<T> {
        // SAFETY: the box lives while it has an owner, and `self` is one.
        unsafe { self.0.as_ref() }
    }
}

impl<T: ?Sized> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.counted().value
    }
}

impl<T: ?Sized> Clone for Shared<T> {
    #[inline]
    fn clone(&self) -> Self {
        self.counted().owners.fetch_add(1, Relaxed);
        Self(self.0, PhantomData)
    }
}

impl<T: ?Sized> Drop for Shared<T> {
    #[inline]
    fn drop(&mut self) {
        let owners = &self.counted().owners;
        if owners.load(Acquire) == 1 || owners.fetch_sub(1, AcqRel) == 1 {
            // SAFETY: this is the last owner, and only an owner can make another. The others let go
            // with `Release`, so all that they did with the value comes before this.
            drop(unsafe { Box::from_raw(self.0.as_ptr()) });
        }
    }
}

impl<T: ?Sized> Unpin for Shared<T> {}

#[cfg(all(test, not(offload_loom)))]
mod tests {
    use std::sync::{Arc, Barrier};
    use std::thread;

    use super::*;

    #[test]
    fn the_last_owner_drops_the_value() {
        let value = Arc::new(());
        let [first, second] = Shared::pair(|| value.clone());
        let third = first.clone();
        drop((first, second));
        assert_eq!(Arc::strong_count(&third), 2);
        drop(third);
        assert_eq!(Arc::strong_count(&value), 1);
    }

    #[test]
    fn owners_that_let_go_together_drop_the_value_once() {
        let (value, start) = (Arc::new(()), Barrier::new(2));
        let pairs = (0..10_000).map(|_| Shared::pair(|| value.clone()).into());
        let (ours, theirs): (Vec<_>, Vec<_>) = pairs.unzip();
        thread::scope(|scope| {
            for owners in [ours, theirs] {
                scope.spawn(|| {
                    start.wait();
                    drop(owners);
                });
            }
        });
        assert_eq!(Arc::strong_count(&value), 1);
    }
}
