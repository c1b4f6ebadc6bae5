//! Submits a body. The result's type comes first, so that it drives inference in the body and
//! takes the blame when it cannot leave the worker.

use super::{CallSite, Inspect};
use crate::TaskHandle;

/// A result that can move back from a worker.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be returned from a worker thread, because it is not `Send`",
    label = "this result moves back to the caller",
    note = "use `Arc` for `Rc` and `Mutex` for `RefCell`, also in fields, or return plain data and \
            build the value on the caller",
    note = "a generic or `dyn` type needs `+ Send + 'static`, as in `Box<dyn Error + Send + Sync>`"
)]
pub trait Returnable: Send {}

#[diagnostic::do_not_recommend]
impl<T: Send> Returnable for T {}

/// Submits a plain function's body.
#[inline]
pub fn spawn<T: Returnable + 'static>(
    site: &'static CallSite,
    body: impl FnOnce() -> T + Send + 'static,
    inspect: Inspect<T>,
) -> TaskHandle<T> {
    site.spawn(body, inspect)
}

/// Submits an async body, which is made and polled on one worker.
#[inline]
pub fn spawn_async<T: Returnable + 'static, Fut: Future<Output = T>>(
    site: &'static CallSite,
    body: impl FnOnce() -> Fut + Send + 'static,
    inspect: Inspect<T>,
) -> TaskHandle<T> {
    site.spawn_async(body, inspect)
}

/// Submits an async body that never blocks, and so may move between threads.
#[inline]
pub fn spawn_nonblocking<T: Returnable + 'static, Fut: Future<Output = T> + Send + 'static>(
    site: &'static CallSite,
    body: impl FnOnce() -> Fut,
    inspect: Inspect<T>,
) -> TaskHandle<T> {
    site.spawn_nonblocking(body(), inspect)
}

/// Gives a refused function the type that its callers expect.
pub fn refused<T>(_body: impl FnOnce() -> T) -> TaskHandle<T> {
    unreachable!("`#[offload]` writes this call only beside a compile error")
}
