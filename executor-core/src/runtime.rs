//! What the core needs to know about an async runtime. `offload-tokio` implements these for tokio.

use std::any::Any;
use std::fmt::Debug;
use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::Waker;

use rustc_hash::FxBuildHasher;

use crate::sync::lock;

/// Tells one runtime from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RuntimeId(u64);

impl RuntimeId {
    /// Wraps a runtime's own opaque identifier. Identifiers that consist of one integer stay
    /// distinct.
    #[inline]
    pub fn of(id: impl Hash) -> Self {
        Self(FxBuildHasher.hash_one(id))
    }
}

/// A family of runtimes, such as tokio.
pub trait Host: Debug + Send + Sync {
    /// Identifies the runtime that the calling thread is in. Called for every task.
    fn current_id(&self) -> Option<RuntimeId>;

    /// The runtime that the calling thread is in.
    fn current(&self) -> Option<Arc<dyn Runtime>>;

    /// Whether the calling thread drives async tasks, and so must not block.
    fn is_async_thread(&self) -> bool;

    /// Wakes `waker` once the calling thread has polled the tasks that are ready, if it drives any.
    /// That wakes other callers in turn, so a waker that polls its future on the spot would do so
    /// from inside the runtime's own loop.
    fn defer(&self, waker: &Waker) {
        waker.wake_by_ref();
    }
}

/// One runtime, carried from a caller to its task.
pub trait Runtime: Any + Debug + Send + Sync {
    /// Identifies this runtime.
    fn id(&self) -> RuntimeId;

    /// Calls `work` once, with this as the thread's current runtime.
    fn enter(&self, work: &mut dyn FnMut());

    /// Calls `work` when the runtime is dropped, and has that drop wait for it.
    fn on_drop(&self, work: Box<dyn FnOnce() + Send>);

    /// Whether blocking the calling thread would stop this runtime's timers and I/O.
    fn is_driven_by_this_thread(&self) -> bool;

    /// Starts a runtime that drives itself, for tasks whose own runtime has stopped.
    fn substitute(&self) -> Option<Arc<dyn Runtime>>;
}

/// Hears how many bodies are executing, so that a simulated clock can stand still meanwhile.
pub trait Activity: Debug + Send + Sync {
    /// Changes the number of bodies that are executing or about to. Calls from different threads
    /// may overtake each other, so the sum can briefly be negative.
    fn add(&self, bodies: isize);
}

/// The host of a program that has no async runtime.
#[derive(Debug)]
pub struct NoRuntime;

impl Host for NoRuntime {
    fn current_id(&self) -> Option<RuntimeId> {
        None
    }

    fn current(&self) -> Option<Arc<dyn Runtime>> {
        None
    }

    fn is_async_thread(&self) -> bool {
        false
    }
}

/// Runtimes that stand in, during a drain, for ones that can no longer fire their timers.
#[derive(Debug, Default)]
pub(crate) struct Substitutes {
    any: AtomicBool,
    by_original: Mutex<Vec<(RuntimeId, Arc<dyn Runtime>)>>,
}

impl Substitutes {
    #[inline]
    pub(crate) fn get(&self, original: RuntimeId) -> Option<Arc<dyn Runtime>> {
        if !self.any.load(Ordering::Acquire) {
            return None;
        }
        let substitutes = lock(&self.by_original);
        substitutes
            .iter()
            .find(|(id, _)| *id == original)
            .map(|(_, runtime)| runtime.clone())
    }

    /// Has tasks of `original` that start during `work` run in a substitute.
    pub(crate) fn during<T>(&self, original: &dyn Runtime, work: impl FnOnce() -> T) -> T {
        let Some(substitute) = original.substitute() else {
            return work();
        };
        let mut substitutes = lock(&self.by_original);
        substitutes.push((original.id(), substitute.clone()));
        self.any.store(true, Ordering::Release);
        drop(substitutes);

        let output = work();

        let mut substitutes = lock(&self.by_original);
        substitutes.retain(|(_, other)| !Arc::ptr_eq(other, &substitute));
        self.any.store(!substitutes.is_empty(), Ordering::Release);
        output
    }
}
