//! The panic policy: user code may panic anywhere, and it never costs a worker.

use std::any::Any;
use std::mem;
use std::panic::{self, AssertUnwindSafe};

pub(crate) type Payload = Box<dyn Any + Send>;

/// Runs user code. Whatever it touched is discarded or handed back to its owner after a panic,
/// as with `std::thread::spawn`, which is why no `UnwindSafe` bound is needed.
#[inline]
pub(crate) fn catch<T>(user_code: impl FnOnce() -> T) -> Result<T, Payload> {
    panic::catch_unwind(AssertUnwindSafe(user_code))
}

/// Runs user code whose panic has nowhere left to go. The payload of a payload's own panic is
/// leaked, since that chain need not end.
pub(crate) fn contain(user_code: impl FnOnce()) {
    if let Err(payload) = catch(user_code) {
        mem::forget(catch(|| drop(payload)));
    }
}

/// The text that `panic!` was given, if the payload is text.
pub(crate) fn message(payload: &Payload) -> Option<&str> {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| payload.downcast_ref::<&str>().copied())
}
