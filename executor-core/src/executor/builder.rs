use std::any::type_name;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, ptr};

use super::Executor;
use super::submit::{Options, submit, try_submit};
use crate::error::Error;
use crate::function::Source;
use crate::handle::TaskHandle;
use crate::route::{self, Route, Target};
use crate::settings::Priority;
use crate::task::{Async, Blocking, Nonblocking};

/// Options for one task, from [`Executor::task`].
#[derive(Clone, Copy, Debug)]
#[must_use = "this does nothing until one of its `spawn` methods is called"]
pub struct TaskBuilder<'a> {
    executor: &'a Executor,
    name: Option<&'static str>,
    options: Options,
}

impl<'a> TaskBuilder<'a> {
    #[inline]
    pub(super) fn new(executor: &'a Executor) -> Self {
        Self {
            executor,
            name: None,
            options: Options::DEFAULT,
        }
    }

    /// Names the task in statistics, dumps and errors. The default is the path of the function in
    /// which its body is written. Each name has its own statistics, so keep them few.
    pub fn name(mut self, name: &'static str) -> Self {
        self.name = Some(name);
        self
    }

    /// Sets which tasks in the backlog it goes before.
    pub fn priority(mut self, priority: Priority) -> Self {
        self.options.priority = priority;
        self
    }

    /// Resolves the handle as [`TimedOut`](crate::ErrorKind::TimedOut) if the task has not ended
    /// this long after the call, and cancels the task.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.options.timeout = Some(timeout);
        self
    }

    /// As [`Executor::spawn`].
    #[track_caller]
    #[inline]
    pub fn spawn<F, T>(self, body: F) -> TaskHandle<T>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        submit(
            self.route(type_name::<F>()),
            &self.options,
            Blocking(body),
            |_| None,
        )
    }

    /// As [`Executor::spawn_async`].
    #[track_caller]
    pub fn spawn_async<B: AsyncBody<Marker>, Marker>(self, body: B) -> TaskHandle<B::Output> {
        submit(
            self.route(type_name::<B>()),
            &self.options,
            Async(move || body.into_future()),
            |_| None,
        )
    }

    /// Runs a future that never blocks. On `TokioTasks` it needs no thread of its own; on a thread
    /// pool this is the same as [`spawn_async`](Self::spawn_async).
    #[track_caller]
    pub fn spawn_nonblocking<Fut>(self, body: Fut) -> TaskHandle<Fut::Output>
    where
        Fut: Future<Output: Send + 'static> + Send + 'static,
    {
        submit(
            self.route(type_name::<Fut>()),
            &self.options,
            Nonblocking(Box::pin(body)),
            |_| None,
        )
    }

    /// As [`Executor::try_spawn`].
    ///
    /// # Errors
    ///
    /// Gives the closure back if the executor is full or shut down.
    #[track_caller]
    pub fn try_spawn<F, T>(self, body: F) -> Result<TaskHandle<T>, TrySpawnError<F>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        try_submit(
            self.executor.engine(),
            self.route(type_name::<F>()),
            &self.options,
            body,
        )
        .map_err(|(body, error)| TrySpawnError { body, error })
    }

    #[track_caller]
    #[inline]
    fn route(&self, body_type: &'static str) -> Arc<Route> {
        let (engine, location) = (self.executor.engine(), Location::caller());
        let name = self.name.unwrap_or(body_type);
        let key = [
            engine.id,
            ptr::from_ref(location).addr() as u64,
            name.as_ptr().addr() as u64,
            name.len() as u64,
        ];
        route::find(key, engine.hooks.host, || {
            let name = self
                .name
                .unwrap_or_else(|| body_type.trim_end_matches("::{{closure}}"));
            (
                Source {
                    name,
                    location,
                    max_concurrency: None,
                    address: 0,
                },
                Target::Executor(engine.clone()),
            )
        })
    }
}

/// What [`Executor::spawn_async`] takes: a `Send` future, or a `Send` closure that makes a future
/// on the worker. That future need not be `Send`.
///
/// `Marker` only keeps the two implementations apart, and is always inferred.
pub trait AsyncBody<Marker>: Send + 'static {
    /// The value that the future gives.
    type Output: Send + 'static;

    /// Makes the future, on the worker.
    fn into_future(self) -> impl Future<Output = Self::Output>;
}

impl<Fut: Future<Output: Send + 'static> + Send + 'static> AsyncBody<()> for Fut {
    type Output = Fut::Output;

    fn into_future(self) -> impl Future<Output = Self::Output> {
        self
    }
}

impl<F, Fut> AsyncBody<fn()> for F
where
    F: FnOnce() -> Fut + Send + 'static,
    Fut: Future<Output: Send + 'static>,
{
    type Output = Fut::Output;

    fn into_future(self) -> impl Future<Output = Self::Output> {
        self()
    }
}

/// A closure that [`Executor::try_spawn`] could not submit, and why.
pub struct TrySpawnError<F> {
    body: F,
    error: Error,
}

impl<F> TrySpawnError<F> {
    /// The reason: `Rejected` or `ShutDown`.
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// The closure, which has not run.
    pub fn into_inner(self) -> F {
        self.body
    }
}

impl<F> From<TrySpawnError<F>> for Error {
    fn from(refused: TrySpawnError<F>) -> Self {
        refused.error
    }
}

impl<F> fmt::Debug for TrySpawnError<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TrySpawnError")
            .field("error", &self.error)
            .finish_non_exhaustive()
    }
}

impl<F> fmt::Display for TrySpawnError<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<F> std::error::Error for TrySpawnError<F> {}
