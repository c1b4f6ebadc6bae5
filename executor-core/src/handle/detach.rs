use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use super::{TaskHandle, blocking};
use crate::error::Error;
use crate::runtime::Host;
use crate::task::Mark;

/// The future of [`TaskHandle::detach`]. It resolves when the task is accepted, or with the reason
/// that it never will be. The task does not depend on it being polled.
pub struct Detach<T> {
    /// Kept only while acceptance is open, or a refusal has yet to be received.
    handle: Option<TaskHandle<T>>,
    host: &'static dyn Host,
}

impl<T> Detach<T> {
    pub(super) fn new(handle: TaskHandle<T>) -> Self {
        let (host, state) = (handle.host(), handle.task.state());
        let open = !state.is_started() && (handle.has(Mark::MayWait) || state.is_refused());
        Self {
            handle: (open && !handle.has(Mark::Taken)).then_some(handle),
            host,
        }
    }

    /// Waits for acceptance from synchronous code.
    ///
    /// # Errors
    ///
    /// Says why the task was refused.
    ///
    /// # Panics
    ///
    /// On a thread that drives async tasks. Use `.await` there.
    #[track_caller]
    pub fn blocking_wait(self) -> Result<(), Error> {
        blocking::blocking_wait(self.host, self)
    }
}

impl<T> TaskHandle<T> {
    fn poll_accepted(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Error>> {
        let state = self.task.state();
        if let Some(engine) = self
            .engine()
            .filter(|_| !state.is_started() && !state.is_published())
        {
            let mut waker = Some(cx.waker().clone());
            let ticket = self.ticket();
            if engine
                .update(|scheduler, _, _| scheduler.poll_accepted(ticket, &mut waker))
                .is_pending()
            {
                self.link();
                return Poll::Pending;
            }
        }
        // A refusal is decided under the lock but stored after it. And a task that runs in the place
        // of the one that detached it must end before that one goes on, or both would run.
        if self.is_refused() || self.task.state().is_lent() {
            ready!(self.poll_finished(cx));
        }
        // An accepted task may be evicted at any moment, and its error is not there until it is finished.
        Poll::Ready(if self.is_finished() && self.is_refused() {
            self.take().map(drop)
        } else {
            Ok(())
        })
    }
}

impl<T> Future for Detach<T> {
    type Output = Result<(), Error>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let accepted = ready!(
            self.handle
                .as_mut()
                .map_or(Poll::Ready(Ok(())), |handle| handle.poll_accepted(cx))
        );
        self.handle = None;
        Poll::Ready(accepted)
    }
}

impl<T> fmt::Debug for Detach<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Detach").field(&self.handle).finish()
    }
}
