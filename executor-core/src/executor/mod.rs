//! A named executor: spawn on it, watch it, change it, shut it down.

mod builder;
pub(crate) mod shutdown;
pub(crate) mod submit;

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use builder::{AsyncBody, TaskBuilder, TrySpawnError};
use futures_task::{FutureObj, Spawn, SpawnError};
pub use shutdown::Shutdown;

use crate::error::ConfigError;
use crate::handle::TaskHandle;
use crate::hooks::Hooks;
use crate::route;
use crate::scheduler::Phase;
use crate::settings::Settings;
use crate::stats::{Advice, Dump, Stats};
use crate::worker::{Engine, ExecutorConfig, waits};

/// Runs tasks within a set of limits. Clones are cheap and share the executor.
///
/// Dropping the last clone never blocks: the tasks that it has still run, and then its workers stop.
#[derive(Clone)]
pub struct Executor(Arc<Owner>);

/// Counts users apart from workers and tasks, which hold the engine itself.
struct Owner(Arc<Engine>);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0
            .update(|scheduler, _, effects| scheduler.advance(Phase::Orphaned, effects));
        route::new_epoch();
    }
}

impl Executor {
    pub(crate) fn new(name: &str, config: ExecutorConfig, hooks: Arc<Hooks>) -> Self {
        Self(Arc::new(Owner(Engine::new(name, config, hooks))))
    }

    #[inline]
    pub(crate) fn engine(&self) -> &Arc<Engine> {
        &self.0.0
    }

    /// The name that it was registered under.
    pub fn name(&self) -> &str {
        &self.engine().name
    }

    /// Submits a closure, which may block, and returns its handle at once.
    #[track_caller]
    #[inline]
    pub fn spawn<F, T>(&self, body: F) -> TaskHandle<T>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        self.task().spawn(body)
    }

    /// Submits a future, or a closure that makes one. It keeps one thread from start to end, so it
    /// may block as well as `.await`.
    #[track_caller]
    pub fn spawn_async<B: AsyncBody<Marker>, Marker>(&self, body: B) -> TaskHandle<B::Output> {
        self.task().spawn_async(body)
    }

    /// Submits a closure only if it can be accepted now, whatever the executor's
    /// [`WhenFull`](crate::WhenFull) says. A refusal counts as a rejection.
    ///
    /// # Errors
    ///
    /// Gives the closure back if the executor is full or shut down.
    #[track_caller]
    pub fn try_spawn<F, T>(&self, body: F) -> Result<TaskHandle<T>, TrySpawnError<F>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        self.task().try_spawn(body)
    }

    /// Starts describing a task that has a name, a priority or a timeout.
    #[inline]
    pub fn task(&self) -> TaskBuilder<'_> {
        TaskBuilder::new(self)
    }

    /// Its present counts and its totals.
    pub fn stats(&self) -> Stats {
        let mut stats = self
            .engine()
            .update(|scheduler, now, _| scheduler.stats(now));
        stats
            .functions
            .iter()
            .for_each(|function| stats.tasks.merge(&function.tasks));
        stats
    }

    /// What each worker is running, and what is in the backlog.
    pub fn dump(&self) -> Dump {
        let mut dump = self
            .engine()
            .update(|scheduler, now, _| scheduler.dump(now));
        dump.running
            .sort_by_key(|task| std::cmp::Reverse(task.running_for));
        for task in &mut dump.running {
            task.waits_for = waits::awaited_by(self.engine(), task.id);
        }
        dump
    }

    /// How many threads its recent load needs. `None` until a few tasks have been sampled, and
    /// `nonblocking` bodies on `TokioTasks` never are.
    pub fn advice(&self) -> Option<Advice> {
        Advice::new(self.name(), &self.stats(), self.engine().cpus)
    }

    /// The limits and policies in force.
    pub fn settings(&self) -> Settings {
        self.engine()
            .update(|scheduler, _, _| scheduler.settings().clone())
    }

    /// Replaces all its limits and policies at once. No task is lost: a raised limit starts workers
    /// for the backlog, and a lowered one takes hold as tasks end.
    ///
    /// Thread names, stack size and hooks apply to workers that start later, and stay as they are
    /// if `config` does not set them. `prestart` applies only when an executor is built.
    ///
    /// # Errors
    ///
    /// Changes nothing if `config` is invalid, or is for another kind of executor.
    pub fn reconfigure(&self, config: impl Into<ExecutorConfig>) -> Result<(), ConfigError> {
        let follow_up = self.engine().reconfigure(self.check(config.into())?);
        follow_up();
        Ok(())
    }

    /// Checks a change, and returns it with the kind that is to carry on.
    fn check(&self, config: ExecutorConfig) -> Result<ExecutorConfig, ConfigError> {
        let present = self.engine().kind();
        let type_of = |kind: &dyn Any| kind.type_id();
        let kind = if type_of(&*present) == type_of(&*config.kind) {
            present.succeed(config.kind)
        } else {
            Err("the kind of executor cannot change while it runs; restart to change it".into())
        };
        let kind = kind.map_err(|problem| {
            ConfigError::new(format!("executor {:?}: {problem}", self.name()))
        })?;
        let config = ExecutorConfig { kind, ..config };
        ConfigError::check(config.problems(self.name()).collect())?;
        Ok(config)
    }

    /// Refuses new calls from now on, other than those of its own running tasks, and finishes the
    /// calls already made. After `deadline` it cancels the rest.
    pub fn shutdown(&self, deadline: Duration) -> Shutdown {
        Shutdown::begin(
            vec![self.engine().clone()],
            self.engine().hooks.host,
            deadline,
        )
    }

    pub(crate) fn is_shut_down(&self) -> bool {
        self.engine()
            .update(|scheduler, _, _| scheduler.phase() >= Phase::Draining)
    }
}

/// Runs each future as [`spawn_async`](Executor::spawn_async) does, detached. `SpawnError` can only
/// mean a shutdown, so any other refusal goes to `on_failure`.
impl Spawn for Executor {
    fn spawn_obj(&self, future: FutureObj<'static, ()>) -> Result<(), SpawnError> {
        let handle = self.task().name("futures::task::Spawn").spawn_async(future);
        if handle.is_refused() {
            self.status()
        } else {
            Ok(())
        }
    }

    fn status(&self) -> Result<(), SpawnError> {
        if self.is_shut_down() {
            Err(SpawnError::shutdown())
        } else {
            Ok(())
        }
    }
}

impl fmt::Debug for Executor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Executor")
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}
