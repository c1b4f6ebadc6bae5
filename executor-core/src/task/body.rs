//! The three forms that a task's work can take.

use std::fmt::{Debug, Display};
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};

use super::{Origin, State};
use crate::park;

/// Says whether a returned value is an `Err`, and how to describe it.
pub type Inspect<T> = for<'a> fn(&'a T) -> Option<Failure<'a>>;

/// The `Err` that a function returned, in the best form that its type offers.
#[expect(
    missing_debug_implementations,
    reason = "`Display` is all that one variant has"
)]
pub enum Failure<'a> {
    /// An error with a message.
    Display(&'a dyn Display),
    /// An error that only implements `Debug`.
    Debug(&'a dyn Debug),
    /// An error that implements neither.
    Opaque,
}

impl Failure<'_> {
    pub(super) fn describe(&self) -> Option<String> {
        match self {
            Self::Display(error) => Some(format!("{error:#}")),
            Self::Debug(error) => Some(format!("{error:?}")),
            Self::Opaque => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Blocking,
    /// A future that may also block, and so keeps its thread from start to end.
    Async,
    /// A future that promises not to block, and so can share a thread.
    Nonblocking,
}

pub(crate) enum Step<B: Body> {
    Returned(B::Output),
    /// It was asked to stop, and did so at an `.await`.
    Stopped,
    Pending(B),
}

pub(crate) trait Body: Send + Sized + 'static {
    type Output: Send + 'static;
    const FORM: Form;

    fn step(self, state: &State, origin: &Origin, cx: &mut Context<'_>) -> Step<Self>;
}

pub(crate) struct Blocking<F>(pub(crate) F);

impl<F: FnOnce() -> T + Send + 'static, T: Send + 'static> Body for Blocking<F> {
    type Output = T;
    const FORM: Form = Form::Blocking;

    #[inline]
    fn step(self, _: &State, _: &Origin, _: &mut Context<'_>) -> Step<Self> {
        Step::Returned((self.0)())
    }
}

/// Makes its future on the worker, so that the future need not be `Send`.
pub(crate) struct Async<F>(pub(crate) F);

impl<F, Fut> Body for Async<F>
where
    F: FnOnce() -> Fut + Send + 'static,
    Fut: Future<Output: Send + 'static>,
{
    type Output = Fut::Output;
    const FORM: Form = Form::Async;

    fn step(self, state: &State, origin: &Origin, _: &mut Context<'_>) -> Step<Self> {
        let mut future = pin!((self.0)());
        let until_stopped = poll_fn(|cx| poll_unless_stopped(future.as_mut(), state, cx));
        park::block_on(until_stopped, origin.hooks.activity.as_ref())
            .map_or(Step::Stopped, Step::Returned)
    }
}

pub(crate) struct Nonblocking<Fut>(pub(crate) Pin<Box<Fut>>);

impl<Fut: Future<Output: Send + 'static> + Send + 'static> Body for Nonblocking<Fut> {
    type Output = Fut::Output;
    const FORM: Form = Form::Nonblocking;

    fn step(mut self, state: &State, _: &Origin, cx: &mut Context<'_>) -> Step<Self> {
        match poll_unless_stopped(self.0.as_mut(), state, cx) {
            Poll::Ready(output) => output.map_or(Step::Stopped, Step::Returned),
            Poll::Pending => Step::Pending(self),
        }
    }
}

/// A stopped body is not polled again, like a dropped future. One that asked for its cancellation
/// token gets a last poll in which to see it fire and wind up.
fn poll_unless_stopped<Fut: Future>(
    future: Pin<&mut Fut>,
    state: &State,
    cx: &mut Context<'_>,
) -> Poll<Option<Fut::Output>> {
    let stopped = state.stop_reason().is_some();
    if stopped {
        if !state.is_listening() {
            return Poll::Ready(None);
        }
        state.notify_stop();
    }
    match future.poll(cx) {
        Poll::Ready(output) => Poll::Ready(Some(output)),
        Poll::Pending if stopped => Poll::Ready(None),
        Poll::Pending => {
            state.wake_on_stop(cx.waker());
            Poll::Pending
        }
    }
}
