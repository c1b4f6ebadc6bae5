//! Loom's models of the scheduler and the task cell, and the clock that they run on.
//!
//! ```text
//! RUSTFLAGS="--cfg offload_loom" cargo test --release -p offload-core --lib models
//! ```
//!
//! There is no timer in a model, so nothing rescues a lost wake-up: loom reports a deadlock.

#[cfg(test)]
mod races;

use std::cell::Cell;

use crate::clock::{Nanos, Tick};

thread_local! {
    /// Loom runs all the threads of a model on one OS thread, so they share this.
    static NOW: Cell<Tick> = Cell::new(Tick::default() + Nanos(1));
}

/// Time stands still, except in [`sleep_until`].
pub(crate) fn now() -> Tick {
    NOW.get()
}

/// A timed sleep lets the other threads run, and then times out.
pub(crate) fn sleep_until(deadline: Tick) {
    loom::thread::yield_now();
    NOW.set(NOW.get().max(deadline));
}
