//! The kind of executor whose workers are tokio tasks.

use std::any::Any;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use offload_core::{ExecutorConfig, Growth, Kind, Settings, Worker};
use tokio::runtime::Handle;

use crate::host::{OwnedRuntime, handle_of};

/// The configuration of an executor that limits how many tasks run at once, and has no threads of
/// its own for them.
///
/// A `nonblocking` async body runs as a tokio task, so a hundred thousand can wait at once. Any other
/// body goes through `spawn_blocking`. The backlog, policies, statistics and shutdown are those of a
/// [`ThreadPool`](crate::ThreadPool), with the limit in the role of `max_threads`.
///
/// ```
/// use offload_tokio::{TokioTasks, WhenFull};
///
/// let webhooks = TokioTasks::new(50).queue_capacity(10_000).when_full(WhenFull::Reject);
/// ```
#[derive(Clone, Debug)]
#[must_use = "a configuration does nothing until it is registered"]
pub struct TokioTasks {
    settings: Settings,
    dedicated: Option<usize>,
}

impl TokioTasks {
    /// At most `max_concurrency` tasks at once, each on the runtime that it was called from. A call
    /// from a plain thread uses the runtime that the executor was registered in.
    pub fn new(max_concurrency: usize) -> Self {
        let mut settings = Settings::new(max_concurrency);
        // A worker costs no more than a tokio task, so none is kept.
        settings.core_threads = Some(0);
        settings.keep_alive = Duration::ZERO;
        settings.growth = Growth::ThreadsFirst;
        Self {
            settings,
            dedicated: None,
        }
    }

    /// Runs the tasks on a runtime of the executor's own, with this many threads. It starts with
    /// the first task, and is safe to drop anywhere.
    pub fn dedicated(mut self, threads: usize) -> Self {
        self.dedicated = Some(threads);
        self
    }

    offload_core::backlog_methods!();
}

impl From<TokioTasks> for ExecutorConfig {
    fn from(
        TokioTasks {
            settings,
            dedicated,
        }: TokioTasks,
    ) -> Self {
        Self::new(
            settings,
            Tasks {
                dedicated,
                own: Mutex::default(),
                home: Handle::try_current().ok(),
            },
        )
    }
}

#[cfg(feature = "config")]
impl offload_core::integration::TaskKind for crate::host::Tokio {
    fn config(&self, max_concurrency: usize, dedicated: Option<usize>) -> ExecutorConfig {
        let tasks = TokioTasks::new(max_concurrency);
        TokioTasks { dedicated, ..tasks }.into()
    }

    fn dedicated(&self, kind: &dyn Kind) -> Option<Option<usize>> {
        let tasks = (kind as &dyn Any).downcast_ref::<Tasks>()?;
        Some(tasks.dedicated)
    }
}

#[derive(Debug)]
struct Tasks {
    dedicated: Option<usize>,
    own: Mutex<Option<OwnedRuntime>>,
    home: Option<Handle>,
}

impl Tasks {
    fn own(&self) -> MutexGuard<'_, Option<OwnedRuntime>> {
        self.own.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn placement(&self, executor: &str) -> io::Result<Placement> {
        let Some(threads) = self.dedicated else {
            return Ok(Placement::Callers(self.home.clone()));
        };
        let mut own = self.own();
        let runtime = own
            .take()
            .map_or_else(|| OwnedRuntime::new(executor, threads), Ok)?;
        Ok(Placement::Dedicated(own.insert(runtime).handle.clone()))
    }
}

impl Kind for Tasks {
    fn start(&self, worker: Worker) {
        match self.placement(worker.executor()) {
            Ok(placement) => placement.send(worker),
            Err(error) => worker.fail(error),
        }
    }

    fn problems(&self, _: &Settings) -> Vec<String> {
        let none = self.dedicated == Some(0);
        none.then(|| {
            "a dedicated runtime with 0 threads could run nothing; give it 1 or more".into()
        })
        .into_iter()
        .collect()
    }

    fn succeed(self: Arc<Self>, next: Arc<dyn Kind>) -> Result<Arc<dyn Kind>, String> {
        match (&*next as &dyn Any).downcast_ref::<Self>() {
            Some(next) if next.dedicated == self.dedicated => Ok(self),
            _ => Err(
                "the dedicated runtime cannot change while it runs; repeat its setting, or restart"
                    .into(),
            ),
        }
    }

    fn release(&self) {
        let _runtime = self.own().take();
    }
}

/// Which runtime a worker's task belongs on.
enum Placement {
    Dedicated(Handle),
    /// The caller's, or else this one.
    Callers(Option<Handle>),
}

impl Placement {
    fn runtime_for(&self, worker: &Worker) -> Option<Handle> {
        match self {
            Self::Dedicated(runtime) => Some(runtime.clone()),
            Self::Callers(home) => worker
                .runtime()
                .as_deref()
                .and_then(handle_of)
                .or(home.as_ref())
                .cloned(),
        }
    }

    /// Runs the worker where its task belongs. It stays there for as long as its next tasks do too.
    fn send(self, worker: Worker) {
        let Some(runtime) = self.runtime_for(&worker) else {
            return worker.refuse(
                "the call came from outside any tokio runtime; use `TokioTasks::dedicated`",
            );
        };
        let (id, nonblocking) = (runtime.id(), worker.is_nonblocking());
        let mut placement = Some(self);
        let mut keep = move |next: Option<Worker>| {
            let (worker, here) = (next?, placement.as_ref()?);
            if worker.is_nonblocking() == nonblocking
                && here
                    .runtime_for(&worker)
                    .is_some_and(|runtime| runtime.id() == id)
            {
                return Some(worker);
            }
            placement.take()?.send(worker);
            None
        };
        let mut next = Some(worker);
        if nonblocking {
            runtime.spawn(async move {
                while let Some(worker) = next {
                    next = keep(worker.run_one_async().await);
                    tokio::task::coop::consume_budget().await;
                }
            });
        } else {
            runtime.spawn_blocking(move || {
                while let Some(worker) = next {
                    next = keep(worker.run_one());
                }
            });
        }
    }
}
