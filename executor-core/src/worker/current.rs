//! The task that this thread is running.
//!
//! The thread-local points at a frame on the worker's stack. Owning the frame instead would take
//! two reference counts up and down for every task, which is a tenth of the cost of a tiny one.

#![expect(unsafe_code, reason = "a measured gain; see above")]

use std::cell::Cell;
use std::iter;
use std::ptr::NonNull;
use std::sync::Arc;

use super::Engine;
use crate::scheduler::Seat;
use crate::sync::per_thread;
use crate::task::{CancelListener, Task};

#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    pub(crate) engine: &'a Arc<Engine>,
    pub(crate) task: &'a Task,
    pub(crate) seat: Seat,
    pub(crate) on_caller: bool,
}

/// Makes a frame current for as long as it lives. Frames nest under `CallerRuns`.
struct Link<'a> {
    frame: Frame<'a>,
    outer: Option<NonNull<Link<'static>>>,
}

impl Drop for Link<'_> {
    #[inline]
    fn drop(&mut self) {
        INNERMOST.with(|innermost| innermost.set(self.outer));
    }
}

per_thread! {
    /// Each link in this list is a local of a call to `within` that is under way on this thread.
    static INNERMOST: Cell<Option<NonNull<Link<'static>>>> = Cell::new(None);
}

/// Makes `frame` current while `work` runs.
#[inline]
pub(super) fn within<T>(frame: Frame<'_>, work: impl FnOnce() -> T) -> T {
    let link = Link {
        frame,
        outer: INNERMOST.with(Cell::get),
    };
    INNERMOST.with(|innermost| innermost.set(Some(NonNull::from(&link).cast())));
    work()
}

/// Reads the innermost frame that `wanted` accepts.
#[inline]
fn find<T>(wanted: impl Fn(&Frame<'_>) -> bool, read: impl FnOnce(Frame<'_>) -> T) -> Option<T> {
    // SAFETY: `within` neither moves nor changes a link while it is in the list, and unlinks it
    // on return or unwind. Those calls are further up this thread's stack, so the links and what
    // they borrow outlive this one. Both closures must work for any lifetime, and `T` is chosen
    // outside it, so no reference escapes with the false `'static`.
    let follow = |link: Option<NonNull<Link<'static>>>| link.map(|link| unsafe { link.as_ref() });
    let innermost = follow(INNERMOST.try_with(Cell::get).ok()?);
    let links = iter::successors(innermost, |link| follow(link.outer));
    links.map(|link| link.frame).find(wanted).map(read)
}

/// Reads the innermost task.
#[inline]
pub(crate) fn with<T>(read: impl FnOnce(Frame<'_>) -> T) -> Option<T> {
    find(|_| true, read)
}

/// Reads the task whose worker this thread is, and whose place a wait here ties up.
#[inline]
pub(crate) fn with_occupant<T>(read: impl FnOnce(Frame<'_>) -> T) -> Option<T> {
    find(|frame| !frame.on_caller, read)
}

/// Whether the running task has been cancelled, has timed out, or is being cut off by a shutdown.
///
/// A blocking body cannot be stopped from outside, so a long one should check this now and then.
/// Outside a task it is `false`.
pub fn is_cancelled() -> bool {
    with(|frame| frame.task.state().stop_reason().is_some()).unwrap_or(false)
}

/// The listener of the running task, which is `fresh` if it had none. `None` outside a task.
pub fn cancel_listener(fresh: &Arc<dyn CancelListener>) -> Option<Arc<dyn CancelListener>> {
    with(|frame| frame.task.state().listener(fresh))
}
