//! The task that this thread is running.

use std::cell::RefCell;
use std::sync::Arc;

use super::Engine;
use crate::scheduler::Seat;
use crate::sync::per_thread;
use crate::task::{CancelListener, Task};

#[derive(Clone)]
pub(crate) struct Frame {
    pub(crate) engine: Arc<Engine>,
    pub(crate) task: Task,
    pub(crate) seat: Seat,
    pub(crate) on_caller: bool,
}

per_thread! {
    /// More than one deep only under `CallerRuns`.
    static STACK: RefCell<Vec<Frame>> = RefCell::new(Vec::new());
}

/// Makes `frame` current while `work`, which must not unwind, runs.
#[inline]
pub(super) fn within<T>(frame: Frame, work: impl FnOnce() -> T) -> T {
    let _ = STACK.try_with(|stack| stack.borrow_mut().push(frame));
    let output = work();
    let _frame = STACK.try_with(|stack| stack.borrow_mut().pop());
    output
}

/// Reads the innermost task. `read` must not run user code.
#[inline]
pub(crate) fn with<T>(read: impl FnOnce(&Frame) -> T) -> Option<T> {
    STACK
        .try_with(|stack| stack.borrow().last().map(read))
        .ok()?
}

/// The task whose worker this thread is, and whose place a wait here ties up.
#[inline]
pub(crate) fn occupant() -> Option<Frame> {
    STACK
        .try_with(|stack| {
            stack
                .borrow()
                .iter()
                .rfind(|frame| !frame.on_caller)
                .cloned()
        })
        .ok()?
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
    with(|frame| frame.task.clone()).map(|task| task.state().listener(fresh))
}
