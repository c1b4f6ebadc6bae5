//! The one place that names locks, atomics and threads, so that loom checks the code that ships.

use std::sync::PoisonError;

#[cfg(offload_loom)]
pub(crate) use loom::{
    sync::{self as imp, MutexGuard, atomic},
    thread,
};
#[cfg(not(offload_loom))]
pub(crate) use std::{
    sync::{self as imp, MutexGuard, atomic},
    thread,
};

/// A mutex without poisoning: no user code runs under our locks, so no panic of theirs can leave
/// one half-updated.
#[derive(Debug, Default)]
pub(crate) struct Mutex<T>(imp::Mutex<T>);

impl<T> Mutex<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(imp::Mutex::new(value))
    }

    #[inline]
    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Locks one of the process-wide tables, which loom does not model.
pub(crate) fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Declares a thread-local with a constant initial value.
macro_rules! per_thread {
    ($(#[$doc:meta])* static $name:ident: $type:ty = $value:expr;) => {
        #[cfg(offload_loom)]
        loom::thread_local!(static $name: $type = $value);
        #[cfg(not(offload_loom))]
        std::thread_local!($(#[$doc])* static $name: $type = const { $value });
    };
}
pub(crate) use per_thread;

/// The CPUs that this process may use, after its affinity mask and its quota.
pub(crate) fn available_cpus() -> usize {
    if cfg!(offload_loom) {
        return 2;
    }
    std::thread::available_parallelism().map_or(1, usize::from)
}
