//! One annotated function, and the submitting of its calls.

use std::panic::Location;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

pub use inventory;

use crate::executor::submit::{Options, submit};
use crate::function::Source;
use crate::handle::TaskHandle;
pub use crate::registry::check::Registered;
use crate::registry::check::{Annotation, Needs};
use crate::registry::scope;
use crate::route::{self, Route, Target};
use crate::runtime::Host;
use crate::settings::Priority;
use crate::task::{Async, Blocking, Nonblocking};
pub use crate::task::{Failure, Inspect};
pub use crate::thread_pool::state::{StateGuard, worker_state};
use crate::worker::StateType;

/// An annotated function's options. The expansion keeps one in a `static`.
#[derive(Debug)]
pub struct CallSite {
    host: &'static dyn Host,
    needs: Needs,
    max_concurrency: Option<usize>,
    options: Options,
}

impl CallSite {
    /// A function with no options, on the default executor.
    #[track_caller]
    pub const fn new(host: &'static dyn Host, function: &'static str) -> Self {
        let needs = Needs {
            function,
            location: Location::caller(),
            executor: None,
            state: None,
        };
        Self {
            host,
            needs,
            max_concurrency: None,
            options: Options::DEFAULT,
        }
    }

    /// `executor = ..`
    pub const fn executor(mut self, name: &'static str) -> Self {
        self.needs.executor = Some(name);
        self
    }

    /// `priority = ..`
    pub const fn priority(mut self, priority: Priority) -> Self {
        self.options.priority = priority;
        self
    }

    /// `timeout = ..`
    pub const fn timeout(mut self, timeout: Duration) -> Self {
        self.options.timeout = Some(timeout);
        self
    }

    /// `max_concurrency = ..`
    pub const fn max_concurrency(mut self, limit: usize) -> Self {
        assert!(
            limit > 0,
            "with `max_concurrency = 0` no call could run; use 1 or more"
        );
        self.max_concurrency = Some(limit);
        self
    }

    /// `on_drop = "cancel"`
    pub const fn cancel_on_drop(mut self) -> Self {
        self.options.cancel_on_drop = true;
        self
    }

    /// A `#[state]` parameter.
    pub const fn state<T: 'static>(mut self) -> Self {
        self.needs.state = Some(StateType::of::<T>);
        self
    }

    /// Submits a call of a `fn`.
    #[inline]
    pub fn spawn<F, T>(&'static self, body: F, inspect: Inspect<T>) -> TaskHandle<T>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        submit(self.route(), &self.options, Blocking(body), inspect)
    }

    /// Submits a call of an `async fn`.
    #[inline]
    pub fn spawn_async<F, Fut>(
        &'static self,
        body: F,
        inspect: Inspect<Fut::Output>,
    ) -> TaskHandle<Fut::Output>
    where
        F: FnOnce() -> Fut + Send + 'static,
        Fut: Future<Output: Send + 'static>,
    {
        submit(self.route(), &self.options, Async(body), inspect)
    }

    /// Submits a call of a `nonblocking` `async fn`.
    #[inline]
    pub fn spawn_nonblocking<Fut>(
        &'static self,
        body: Fut,
        inspect: Inspect<Fut::Output>,
    ) -> TaskHandle<Fut::Output>
    where
        Fut: Future<Output: Send + 'static> + Send + 'static,
    {
        submit(
            self.route(),
            &self.options,
            Nonblocking(Box::pin(body)),
            inspect,
        )
    }

    fn route(&'static self) -> Arc<Route> {
        let address = ptr::from_ref(self).addr();
        route::find([0, address as u64, 0, 0], self.host, || {
            let Needs {
                function: name,
                location,
                executor,
                ..
            } = self.needs;
            let source = Source {
                name,
                location,
                max_concurrency: self.max_concurrency,
                address,
            };
            let registry = scope::current(self.host);
            let name = executor.unwrap_or(registry.default_executor());
            let target = match registry.get(name) {
                Some(executor) => Target::Executor(executor.engine().clone()),
                None => Target::Unknown {
                    name: name.into(),
                    hooks: registry.hooks().clone(),
                    note: registry.suggest(name),
                },
            };
            (source, target)
        })
    }
}

impl Annotation for CallSite {
    #[expect(private_interfaces, reason = "only this crate implements or calls it")]
    fn needs(&self) -> &Needs {
        &self.needs
    }
}
