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

/// `None` if the body was asked to stop, and did so at an `.await`.
pub(crate) type Step<T> = Poll<Option<T>>;

pub(crate) trait Body: Send + Sized + 'static {
    type Output: Send + 'static;
    const FORM: Form;

    /// Runs the body, and leaves it in `slot` only if it is pending. The slot is in the task's cell,
    /// so that large arguments are moved once.
    fn step(
        slot: &mut Option<Self>,
        state: &State,
        origin: &Origin,
        cx: &mut Context<'_>,
    ) -> Step<Self::Output>;
}

pub(crate) struct Blocking<F>(pub(crate) F);

impl<F: FnOnce() -> T + Send + 'static, T: Send + 'static> Body for Blocking<F> {
    type Output = T;
    const FORM: Form = Form::Blocking;

    #[inline]
    fn step(slot: &mut Option<Self>, _: &State, _: &Origin, _: &mut Context<'_>) -> Step<T> {
        Poll::Ready(slot.take().map(|Self(body)| body()))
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

    fn step(
        slot: &mut Option<Self>,
        state: &State,
        origin: &Origin,
        _: &mut Context<'_>,
    ) -> Step<Fut::Output> {
        Poll::Ready(slot.take().and_then(|Self(make)| {
            let mut future = pin!(make());
            let until_stopped = poll_fn(|cx| poll_unless_stopped(future.as_mut(), state, cx));
            park::block_on(until_stopped, origin.hooks.activity.as_ref())
        }))
    }
}

pub(crate) struct Nonblocking<Fut>(pub(crate) Pin<Box<Fut>>);

impl<Fut: Future<Output: Send + 'static> + Send + 'static> Body for Nonblocking<Fut> {
    type Output = Fut::Output;
    const FORM: Form = Form::Nonblocking;

    fn step(
        slot: &mut Option<Self>,
        state: &State,
        _: &Origin,
        cx: &mut Context<'_>,
    ) -> Step<Fut::Output> {
        let Some(mut body) = slot.take() else {
            return Poll::Ready(None);
        };
        let step = poll_unless_stopped(body.0.as_mut(), state, cx);
        *slot = step.is_pending().then_some(body);
        step
    }
}

/// A stopped body is not polled again, like a dropped future. One that asked for its cancellation
/// token gets a last poll in which to see it fire and wind up.
fn poll_unless_stopped<Fut: Future>(
    future: Pin<&mut Fut>,
    state: &State,
    cx: &mut Context<'_>,
) -> Step<Fut::Output> {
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
