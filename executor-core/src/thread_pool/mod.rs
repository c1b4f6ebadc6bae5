//! The kind of executor that runs each task on one of its own OS threads.

pub(crate) mod state;
mod threads;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use threads::Threads;

use crate::settings::{Growth, Settings};
use crate::stats::threads_to_fill;
use crate::sync::available_cpus;
use crate::worker::ExecutorConfig;

/// The configuration of an executor that runs each task on one of its own OS threads.
///
/// ```
/// use offload_core::{Growth, ThreadPool, WhenFull};
///
/// let mail = ThreadPool::new(100)
///     .core_threads(20)
///     .growth(Growth::ThreadsFirst)
///     .queue_capacity(500)
///     .when_full(WhenFull::Reject);
/// ```
#[derive(Clone, Debug)]
#[must_use = "a configuration does nothing until it is registered"]
pub struct ThreadPool {
    pub(crate) settings: Settings,
    pub(crate) threads: Threads,
}

impl ThreadPool {
    /// A pool of up to `max_threads`, started on demand and then kept. Its queue holds 1,024 tasks,
    /// and further callers wait.
    pub fn new(max_threads: usize) -> Self {
        Self {
            settings: Settings::new(max_threads),
            threads: Threads::default(),
        }
    }

    /// One thread for each CPU that the process may use, after its affinity mask and its quota.
    pub fn cpu() -> Self {
        Self::new(available_cpus())
    }

    /// For work that mostly waits: [`sized_for`](Self::sized_for) 30 times as much waiting as
    /// compute, up to 512 threads.
    pub fn io() -> Self {
        Self::sized_for(30.0, Some(512))
    }

    /// A pool that grows from no threads to CPUs × (1 + `wait_per_compute`), which is what keeps
    /// the CPUs busy. `cap` is for a limit downstream, such as a database's connections.
    ///
    /// A ratio that is negative or not finite is an error when the executor is built.
    pub fn sized_for(wait_per_compute: f64, cap: Option<usize>) -> Self {
        let valid = wait_per_compute.is_finite() && wait_per_compute >= 0.0;
        let threads = threads_to_fill(available_cpus(), if valid { wait_per_compute } else { 0.0 });
        let mut pool = Self::new(threads.min(cap.unwrap_or(usize::MAX)));
        pool.threads.bad_ratio = (!valid).then_some(wait_per_compute);
        pool.core_threads(0).growth(Growth::ThreadsFirst)
    }

    /// Sets how many threads are kept while idle. The default is all of them.
    pub fn core_threads(mut self, threads: usize) -> Self {
        self.settings.core_threads = Some(threads);
        self
    }

    /// Sets how long a thread past the core stays idle before it stops. The default is 60 seconds.
    pub fn keep_alive(mut self, idle: Duration) -> Self {
        self.settings.keep_alive = idle;
        self
    }

    /// Sets whether [`keep_alive`](Self::keep_alive) applies to core threads too.
    pub fn core_timeout(mut self, applies: bool) -> Self {
        self.settings.core_timeout = applies;
        self
    }

    /// Sets whether the core threads start with the executor rather than on demand.
    pub fn prestart(mut self, at_once: bool) -> Self {
        self.settings.prestart = at_once;
        self
    }

    /// Sets when the pool grows past its core.
    pub fn growth(mut self, order: Growth) -> Self {
        self.settings.growth = order;
        self
    }

    crate::backlog_methods!();

    /// Sets what comes before the number in a thread's name. The default is the executor's name and
    /// a dash, as in `io-3`. It is shortened so that the number fits in the 15 bytes that Linux keeps.
    pub fn thread_name_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.threads.name_prefix = Some(prefix.into());
        self
    }

    /// Sets each thread's stack size. The default is that of [`std::thread`].
    pub fn stack_size(mut self, bytes: usize) -> Self {
        self.threads.stack_size = Some(bytes);
        self
    }

    /// Runs `hook` on each new thread, before its first task. A panic in it goes to `on_failure`.
    pub fn on_thread_start(mut self, hook: impl Fn() + Send + Sync + 'static) -> Self {
        self.threads.on_start = Some(Arc::new(hook));
        self
    }

    /// Runs `hook` on each thread as it stops. A panic in it goes to `on_failure`.
    pub fn on_thread_stop(mut self, hook: impl Fn() + Send + Sync + 'static) -> Self {
        self.threads.on_stop = Some(Arc::new(hook));
        self
    }

    /// Gives each thread a value of its own, such as a database connection, which annotated
    /// functions take as a `#[state]` parameter. It need not be `Send`.
    ///
    /// The value is built again after a panic while it was in use. A thread whose `init` fails
    /// leaves its task to the others, and if there are none the task fails as
    /// [`NoThread`](crate::ErrorKind::NoThread), with that failure as its source.
    pub fn worker_state<S, E>(
        mut self,
        init: impl Fn() -> Result<S, E> + Send + Sync + 'static,
    ) -> Self
    where
        S: 'static,
        E: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        self.threads.state = Some(state::Factory::new(init));
        self
    }
}

impl From<ThreadPool> for ExecutorConfig {
    fn from(pool: ThreadPool) -> Self {
        Self::new(pool.settings, pool.threads)
    }
}
