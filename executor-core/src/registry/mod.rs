//! Named executors, and which set of them a call uses.

mod builder;
pub(crate) mod check;
#[cfg(feature = "config")]
mod configure;
pub(crate) mod scope;

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use builder::RegistryBuilder;
pub use scope::RegistryGuard;

use crate::error::nearest;
use crate::executor::{Executor, Shutdown, shutdown};
use crate::hooks::Hooks;
use crate::runtime::Runtime;
use crate::scheduler::Phase;
use crate::sync::lock;
use crate::worker::{Engine, ExecutorConfig};

/// A set of named executors that share their hooks and their shutdown. Clones are cheap.
#[derive(Clone)]
pub struct Registry(Arc<Inner>);

struct Inner {
    /// Grows only if there is a `fallback`.
    executors: Mutex<Vec<Executor>>,
    fallback: Option<ExecutorConfig>,
    default_executor: String,
    drain_timeout: Duration,
    hooks: Arc<Hooks>,
    #[cfg(feature = "config")]
    reloader: Option<configure::Reloader>,
}

impl Registry {
    /// The executor with exactly this name.
    pub fn get(&self, name: &str) -> Option<Executor> {
        let mut executors = lock(&self.0.executors);
        executors
            .iter()
            .find(|executor| executor.name() == name)
            .cloned()
            .or_else(|| {
                let mut config = self.0.fallback.clone()?;
                // Starting a worker runs the kind's code, which must not happen under this lock.
                config.settings.prestart = false;
                executors.push(Executor::new(name, config, self.0.hooks.clone()));
                executors.last().cloned()
            })
    }

    /// Every executor: those that were registered, in order, then `io` and `cpu` unless they were.
    pub fn executors(&self) -> Vec<Executor> {
        lock(&self.0.executors).clone()
    }

    /// The name of the executor for `#[offload]` without a name.
    pub fn default_executor(&self) -> &str {
        &self.0.default_executor
    }

    /// Shuts every executor down, under one deadline.
    ///
    /// From this call on, only the children of running tasks are accepted. The calls already made
    /// are finished; after `deadline`, the rest are cancelled and named in the report.
    pub fn shutdown(&self, deadline: Duration) -> Shutdown {
        Shutdown::begin(self.engines(), self.0.hooks.host, deadline)
    }

    pub(crate) fn hooks(&self) -> &Arc<Hooks> {
        &self.0.hooks
    }

    /// A hint for someone who asked for an executor that is not here.
    pub(crate) fn suggest(&self, name: &str) -> String {
        suggest(name, self.executors().iter().map(Executor::name))
    }

    fn engines(&self) -> Vec<Arc<Engine>> {
        self.executors()
            .iter()
            .map(|executor| executor.engine().clone())
            .collect()
    }

    fn is_shut_down(&self) -> bool {
        self.executors().iter().all(Executor::is_shut_down)
    }

    /// Waits for the calls made so far. `stopped` is a runtime whose timers cannot fire meanwhile.
    fn drain(&self, stopped: Option<&dyn Runtime>) {
        // After a shutdown, what still runs has had its deadline and has been reported.
        let mut engines = self.engines();
        engines
            .retain(|engine| engine.update(|scheduler, _, _| scheduler.phase() != Phase::Stopped));
        let has_work = engines
            .iter()
            .any(|engine| engine.update(|scheduler, _, _| scheduler.has_tasks()));
        let wait = || shutdown::drain(engines, self.0.drain_timeout);
        match stopped.filter(|_| has_work) {
            Some(runtime) => self.0.hooks.substitutes.during(runtime, wait),
            None => wait(),
        }
    }
}

fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, known)
        .map(|nearest| format!("the nearest name is {nearest:?}"))
        .unwrap_or_default()
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry")
            .field("executors", &self.executors())
            .field("default_executor", &self.default_executor())
            .finish_non_exhaustive()
    }
}
