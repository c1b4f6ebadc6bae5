//! What follows a task from its caller to its worker.

use std::sync::Arc;
use std::{panic, ptr};

use tracing::dispatcher::{self, DefaultGuard, Dispatch};
use tracing::span;

use crate::unwind::{self, Payload};

/// Carries one value, such as a request id, from each caller to its task.
///
/// [`RegistryBuilder::propagate`](crate::RegistryBuilder::propagate) makes one from two closures.
pub trait Propagator: Send + Sync + 'static {
    /// What is carried. It is cloned for each poll of a `nonblocking` body, and once for any other.
    type Value: Clone + Send + 'static;

    /// Reads the value, on the caller.
    fn capture(&self) -> Self::Value;

    /// Calls `body` once with the value in place, then restores what was there. `body` does not
    /// unwind, even if the task panics.
    fn run_within(&self, value: Self::Value, body: &mut dyn FnMut());
}

/// A [`Propagator`] with its types erased.
pub(crate) trait Capture: Send + Sync {
    fn capture(self: Arc<Self>, inner: Option<Box<dyn Layer>>) -> Box<dyn Layer>;
}

/// One captured value, around those of the propagators that were registered after it.
pub(crate) trait Layer: Send {
    fn wrap(&mut self, body: &mut dyn FnMut());
}

struct Captured<P: Propagator> {
    propagator: Arc<P>,
    /// A panic while capturing fails the task, not the caller.
    value: Result<P::Value, Payload>,
    inner: Option<Box<dyn Layer>>,
}

impl<P: Propagator> Capture for P {
    fn capture(self: Arc<Self>, inner: Option<Box<dyn Layer>>) -> Box<dyn Layer> {
        let value = unwind::catch(|| Propagator::capture(&*self));
        Box::new(Captured {
            propagator: self,
            value,
            inner,
        })
    }
}

impl<P: Propagator> Layer for Captured<P> {
    fn wrap(&mut self, body: &mut dyn FnMut()) {
        let value = match &mut self.value {
            Ok(value) => value.clone(),
            Err(payload) => panic::resume_unwind(std::mem::replace(payload, Box::new(()))),
        };
        self.propagator
            .run_within(value, &mut || match &mut self.inner {
                Some(inner) => inner.wrap(body),
                None => body(),
            });
    }
}

/// The caller's tracing span and subscriber, and its propagated values.
pub(crate) struct Context {
    pub(crate) trace: Trace,
    pub(crate) values: Values,
}

impl Context {
    #[inline]
    pub(crate) fn capture(propagators: &[Arc<dyn Capture>]) -> Self {
        let layers = propagators.iter().rev();
        let values = layers.fold(None, |inner, next| Some(next.clone().capture(inner)));
        Self {
            trace: Trace::capture(),
            values: Values(values),
        }
    }
}

pub(crate) struct Values(Option<Box<dyn Layer>>);

impl Values {
    #[inline]
    pub(crate) fn wrap(&mut self, body: &mut dyn FnMut()) {
        match &mut self.0 {
            Some(layer) => layer.wrap(body),
            None => body(),
        }
    }
}

pub(crate) struct Trace {
    dispatch: Dispatch,
    /// Where `tracing` keeps the caller's dispatcher. Two threads see the same address only for the
    /// global one, which spares the worker a `set_default`: that would slow every thread's events.
    address: usize,
    span: Option<span::Id>,
}

impl Trace {
    #[inline]
    fn capture() -> Self {
        dispatcher::get_default(|dispatch| Self {
            span: dispatch
                .current_span()
                .id()
                .map(|id| dispatch.clone_span(id)),
            address: ptr::from_ref(dispatch).addr(),
            dispatch: dispatch.clone(),
        })
    }

    #[inline]
    fn subscribe(&self) -> Option<DefaultGuard> {
        let current = dispatcher::get_default(|dispatch| ptr::from_ref(dispatch).addr());
        (current != self.address).then(|| dispatcher::set_default(&self.dispatch))
    }

    #[inline]
    pub(crate) fn enter(&self) -> Entered<'_> {
        let subscriber = self.subscribe();
        self.span.iter().for_each(|span| self.dispatch.enter(span));
        Entered {
            trace: self,
            _subscriber: subscriber,
        }
    }
}

impl Drop for Trace {
    #[inline]
    fn drop(&mut self) {
        if let Some(span) = self.span.take() {
            // Closing a span releases its parent through the thread's default subscriber.
            let _subscriber = self.subscribe();
            self.dispatch.try_close(span);
        }
    }
}

pub(crate) struct Entered<'a> {
    trace: &'a Trace,
    _subscriber: Option<DefaultGuard>,
}

impl Drop for Entered<'_> {
    #[inline]
    fn drop(&mut self) {
        self.trace
            .span
            .iter()
            .for_each(|span| self.trace.dispatch.exit(span));
    }
}
