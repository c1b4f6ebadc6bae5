//! The caller's end of a task: await it, wait for it, cancel it or detach it.

pub(crate) mod blocking;
mod detach;
mod flatten;
mod patience;

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

pub use detach::Detach;
pub use flatten::Flatten;
use patience::Wait;

use crate::backlog::Ticket;
use crate::error::{Error, ErrorKind};
use crate::function::Length;
use crate::route::Route;
use crate::runtime::Host;
use crate::scheduler::Receipt;
use crate::task::{Mark, Shared, Slot, Stop};
use crate::worker::{Engine, current, waits};

/// The result of a task, as a future. It resolves once, with the value or a typed [`Error`].
///
/// The task runs whether or not the handle is polled. Dropping the handle never blocks: the task
/// carries on, and a failure goes to the registry's `on_failure`. To let go of a task on purpose,
/// and to be slowed while the executor is full, use [`detach`](Self::detach).
#[must_use = "await the handle for the result, or call `.detach()` to let the task run on its own"]
pub struct TaskHandle<T> {
    task: Shared<dyn Slot<T, Route>>,
}

impl<T> TaskHandle<T> {
    #[inline]
    pub(crate) fn new(task: Shared<dyn Slot<T, Route>>, receipt: Receipt) -> Self {
        patience::begin(receipt.id);
        task.claim().set_id(receipt.id);
        task.claim().set(Mark::MayWait, receipt.may_wait);
        Self { task }
    }

    /// Waits for the result from synchronous code, such as a plain thread or another task's body.
    ///
    /// # Errors
    ///
    /// Says why the task gave no value.
    ///
    /// # Panics
    ///
    /// On a thread that drives async tasks. Use `.await` there.
    #[track_caller]
    pub fn blocking_wait(self) -> Result<T, Error> {
        blocking::blocking_wait(self.host(), self)
    }

    /// Lets the task run on its own. The returned future resolves when the executor has accepted
    /// the task, so awaiting it is fire-and-forget with backpressure.
    pub fn detach(self) -> Detach<T> {
        self.task.claim().set(Mark::CancelOnDrop, false);
        Detach::new(self)
    }

    /// Asks the task to stop.
    ///
    /// A task that has not started never will: its arguments are dropped now and the handle
    /// resolves as [`Cancelled`](ErrorKind::Cancelled). An async body stops at its next `.await`,
    /// with the same error. A blocking body sees [`is_cancelled`](crate::is_cancelled), and the
    /// handle gives whatever it returns.
    pub fn cancel(&self) {
        let state = self.task.state();
        if state.is_published() {
            return;
        }
        state.stop(Stop::Cancelled);
        if let Some(engine) = self.engine().filter(|_| !state.is_started()) {
            engine.update(|scheduler, _, effects| {
                scheduler.withdraw(self.ticket(), ErrorKind::Cancelled, None, effects);
            });
        }
    }

    /// Makes dropping the handle [`cancel`](Self::cancel) the task.
    pub fn cancel_on_drop(self) -> Self {
        self.task.claim().set(Mark::CancelOnDrop, true);
        self
    }

    /// Whether awaiting the handle would resolve at once.
    pub fn is_finished(&self) -> bool {
        self.task.state().is_published()
    }

    pub(crate) fn is_refused(&self) -> bool {
        self.task.state().is_refused()
    }

    #[inline]
    fn engine(&self) -> Option<&Arc<Engine>> {
        self.task.route().engine.as_ref().ok()
    }

    #[inline]
    fn has(&self, mark: Mark) -> bool {
        self.task.claim().has(mark)
    }

    fn ticket(&self) -> Ticket {
        let claim = self.task.claim();
        let mut ticket = Ticket::new(&self.task.origin().function, claim.priority);
        ticket.id = claim.id();
        ticket
    }

    fn host(&self) -> &'static dyn Host {
        self.task.origin().hooks.host
    }

    /// Ready once the result can be taken.
    #[inline]
    fn poll_finished(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let (state, claim) = (self.task.state(), self.task.claim());
        if !state.is_published() {
            match patience::wait(claim, self.length(), || state.is_published()) {
                Wait::Yield => {
                    cx.waker().wake_by_ref();
                    return Poll::Pending;
                }
                Wait::Sleep if state.poll_published(cx.waker()).is_pending() => {
                    self.link();
                    return Poll::Pending;
                }
                Wait::Sleep | Wait::Over => {}
            }
        }
        if state.is_courier() {
            self.engine()
                .inspect(|engine| self.host().defer(&Arc::clone(engine).into()));
        }
        patience::finish(claim);
        // Checked here too, where the claim is at hand, to spare most calls a dynamic call.
        if claim.has(Mark::Linked) {
            self.unlink();
        }
        Poll::Ready(())
    }

    /// How long the wait is likely to be. On one CPU, no task can end until its caller sleeps.
    #[inline]
    fn length(&self) -> Length {
        match self.engine() {
            Some(engine) if engine.cpus > 1 => self.task.origin().function.length(),
            _ => Length::Long,
        }
    }

    /// Records the wait, if it ties up a worker.
    fn link(&mut self) {
        let Some(engine) = self.engine() else { return };
        let (ticket, task) = (self.ticket(), &self.task);
        match current::with_occupant(|parent| waits::link(parent, engine, ticket, task.to_job())) {
            Some(()) => self.task.claim().set(Mark::Linked, true),
            None => self.unlink(),
        }
    }

    fn unlink(&mut self) {
        if self.has(Mark::Linked) {
            self.task.claim().set(Mark::Linked, false);
            self.engine()
                .inspect(|engine| waits::unlink(engine, self.ticket()));
        }
    }

    #[inline]
    fn take(&mut self) -> Result<T, Error> {
        let claim = self.task.claim();
        assert!(
            !claim.has(Mark::Taken),
            "a `TaskHandle` was polled again after it resolved"
        );
        claim.set(Mark::Taken, true);
        self.task.take()
    }

    fn abandon(&mut self) {
        if self.has(Mark::CancelOnDrop) {
            self.cancel();
        }
        self.unlink();
        self.task.abandon();
        let state = self.task.state();
        if self.has(Mark::MayWait) && !state.is_started() && !state.is_published() {
            self.engine().inspect(|engine| {
                engine.update(|scheduler, _, effects| scheduler.abandon(self.ticket(), effects));
            });
        }
    }
}

impl<T, E: From<Error>> TaskHandle<Result<T, E>> {
    /// Merges the executor's error into the function's own, so that one `?` serves for both.
    pub fn flatten(self) -> Flatten<T, E> {
        Flatten::new(self)
    }
}

impl<T> Future for TaskHandle<T> {
    type Output = Result<T, Error>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        ready!(self.poll_finished(cx));
        Poll::Ready(self.take())
    }
}

impl<T> Drop for TaskHandle<T> {
    #[inline]
    fn drop(&mut self) {
        if !self.has(Mark::Taken) {
            self.abandon();
        }
    }
}

impl<T> fmt::Debug for TaskHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let function = &self.task.origin().function;
        f.debug_struct("TaskHandle")
            .field("executor", &function.executor)
            .field("function", &function.source.name)
            .field("is_finished", &self.is_finished())
            .finish()
    }
}
