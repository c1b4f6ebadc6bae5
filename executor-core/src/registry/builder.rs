use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

#[cfg(feature = "config")]
use super::configure::Reloader;
use super::{Inner, Registry, RegistryGuard, check, scope, suggest};
#[cfg(feature = "config")]
use crate::config::{Plan, Sources};
use crate::context::Propagator;
use crate::error::{ConfigError, Error};
use crate::executor::Executor;
use crate::hooks::Hooks;
use crate::runtime::{Activity, Host};
use crate::stats::TaskReport;
use crate::thread_pool::ThreadPool;
use crate::worker::ExecutorConfig;

/// Describes a [`Registry`]. `offload_tokio::registry()` starts one.
#[must_use = "a builder does nothing until `install()`, `enter()` or `build()`"]
pub struct RegistryBuilder {
    executors: Vec<(String, ExecutorConfig)>,
    fallback: Option<ExecutorConfig>,
    default_executor: String,
    may_be_missing: Vec<String>,
    drain_timeout: Duration,
    hooks: Hooks,
    #[cfg(feature = "config")]
    pub(super) sources: Sources,
}

impl RegistryBuilder {
    /// Starts with the `io` and `cpu` presets, for tasks called from `host`'s runtimes.
    pub fn new(host: &'static dyn Host) -> Self {
        Self {
            executors: Vec::new(),
            fallback: None,
            default_executor: "io".into(),
            may_be_missing: Vec::new(),
            drain_timeout: Duration::from_secs(30),
            hooks: Hooks::new(host),
            #[cfg(feature = "config")]
            sources: Sources::default(),
        }
    }

    /// Registers an executor. Naming it `io` or `cpu` replaces that preset.
    pub fn executor(mut self, name: impl Into<String>, config: impl Into<ExecutorConfig>) -> Self {
        self.executors.push((name.into(), config.into()));
        self
    }

    /// Sets the executor for `#[offload]` without a name. The default is `io`.
    pub fn default_executor(mut self, name: impl Into<String>) -> Self {
        self.default_executor = name.into();
        self
    }

    /// Lets [`install`](Self::install) pass although annotated functions name this executor, as
    /// those of a library may that this program never calls. A call to one fails as
    /// [`UnknownExecutor`](crate::ErrorKind::UnknownExecutor).
    pub fn allow_missing(mut self, name: impl Into<String>) -> Self {
        self.may_be_missing.push(name.into());
        self
    }

    /// Sets how long dropping the guard waits for the calls already made. The default is 30 seconds.
    pub fn drain_timeout(mut self, limit: Duration) -> Self {
        self.drain_timeout = limit;
        self
    }

    /// Carries a value from each caller to its task: `capture` reads it on the caller, and
    /// `run_within` calls the body with it in place. The first one registered is outermost.
    ///
    /// ```
    /// # use offload_core::{RegistryBuilder, runtime::NoRuntime};
    /// # use std::cell::Cell;
    /// thread_local!(static TENANT: Cell<u32> = const { Cell::new(0) });
    ///
    /// # let builder = RegistryBuilder::new(&NoRuntime);
    /// let registry = builder
    ///     .propagate(
    ///         || TENANT.get(),
    ///         |tenant, body| {
    ///             let before = TENANT.replace(tenant);
    ///             body(); // Returns even if the task panics.
    ///             TENANT.set(before);
    ///         },
    ///     )
    ///     .build()?;
    ///
    /// TENANT.set(7);
    /// assert_eq!(registry.get("io").unwrap().spawn(|| TENANT.get()).blocking_wait()?, 7);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn propagate<V: Clone + Send + 'static>(
        self,
        capture: impl Fn() -> V + Send + Sync + 'static,
        run_within: impl Fn(V, &mut dyn FnMut()) + Send + Sync + 'static,
    ) -> Self {
        self.propagate_with(Closures(capture, run_within))
    }

    /// As [`propagate`](Self::propagate), for a ready-made one such as `offload_tokio::task_local`.
    pub fn propagate_with(mut self, propagator: impl Propagator) -> Self {
        self.hooks.propagators.push(Arc::new(propagator));
        self
    }

    /// Receives each failure that no one else is left to: a panic, a refusal, a timeout or an
    /// annotated function's `Err`. Without such a hook they are logged.
    ///
    /// It runs on whichever thread finds the failure, which may be a runtime thread or the timer's,
    /// so it should not block. Calling this again adds another hook.
    pub fn on_failure(mut self, hook: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        self.hooks.on_failure.push(Box::new(hook));
        self
    }

    /// Receives one report for each task as it ends, whatever its outcome. It should be quick,
    /// because the handle resolves after it. Calling this again adds another hook.
    pub fn on_finish(mut self, hook: impl Fn(&TaskReport<'_>) + Send + Sync + 'static) -> Self {
        self.hooks.on_finish.push(Box::new(hook));
        self
    }

    /// What `offload_tokio::test::registry()` adds: an executor for any name, and a clock to hold.
    #[doc(hidden)]
    pub fn for_tests(mut self, clock: Arc<dyn Activity>) -> Self {
        self.fallback = Some(ThreadPool::io().into());
        self.hooks.activity = Some(clock);
        self
    }

    /// Builds the executors, for use through [`Registry::get`]. Annotated functions do not see them.
    ///
    /// # Errors
    ///
    /// Lists every setting that cannot do what it says.
    pub fn build(self) -> Result<Registry, ConfigError> {
        self.build_checked(false)
    }

    /// Builds the executors and makes them the process's.
    ///
    /// # Errors
    ///
    /// Lists every bad setting, and every annotated function in the program whose executor is
    /// missing or lacks its `#[state]`. Also fails if another registry is installed and has not
    /// been shut down.
    pub fn install(self) -> Result<RegistryGuard, ConfigError> {
        scope::install(self.build_checked(true)?)
    }

    /// Builds the executors and has the current runtime use them until the guard is dropped, or
    /// outside a runtime the current thread. That covers the tasks spawned on the runtime and the
    /// children of offloaded tasks, so each of many parallel tests can have its own.
    ///
    /// # Errors
    ///
    /// Lists every setting that cannot do what it says.
    pub fn enter(self) -> Result<RegistryGuard, ConfigError> {
        self.build().map(scope::enter)
    }

    fn build_checked(mut self, installing: bool) -> Result<Registry, ConfigError> {
        #[cfg(feature = "config")]
        let registered = self.executors.len();
        for (name, preset) in [("io", ThreadPool::io()), ("cpu", ThreadPool::cpu())] {
            if !self
                .executors
                .iter()
                .any(|(registered, _)| registered == name)
            {
                self = self.executor(name, preset);
            }
        }
        #[cfg(feature = "config")]
        let reloader = self.configure(registered, installing)?;
        let mut problems = self.problems();
        if installing && self.fallback.is_none() {
            problems.extend(check::call_sites(
                &self.executors,
                &self.default_executor,
                &self.may_be_missing,
            ));
        }
        ConfigError::check(problems)?;

        let Self {
            executors,
            fallback,
            default_executor,
            drain_timeout,
            hooks,
            ..
        } = self;
        let hooks = Arc::new(hooks);
        let executors = executors
            .into_iter()
            .map(|(name, config)| Executor::new(&name, config, hooks.clone()));
        let executors = Mutex::new(executors.collect());
        Ok(Registry(Arc::new(Inner {
            executors,
            fallback,
            default_executor,
            drain_timeout,
            hooks,
            #[cfg(feature = "config")]
            reloader,
        })))
    }

    /// Lays the files and variables over what code gave. The executors past the first `registered`
    /// are presets.
    #[cfg(feature = "config")]
    fn configure(
        &mut self,
        registered: usize,
        installing: bool,
    ) -> Result<Option<Reloader>, ConfigError> {
        if self.sources.is_empty() && !installing {
            return Ok(None);
        }
        let code = Plan {
            executors: self.executors.clone(),
            registered,
            configured: Vec::new(),
            default_executor: self.default_executor.clone(),
            may_be_missing: self.may_be_missing.clone(),
            drain_timeout: self.drain_timeout,
        };
        let plan = self.sources.plan(&code)?;
        self.executors = plan.executors;
        self.default_executor = plan.default_executor;
        self.may_be_missing = plan.may_be_missing;
        self.drain_timeout = plan.drain_timeout;
        let sources = std::mem::take(&mut self.sources);
        Ok(Some(Reloader::new(sources, code, plan.configured)))
    }

    fn problems(&self) -> Vec<String> {
        let names = || self.executors.iter().map(|(name, _)| name.as_str());
        let mut problems = Vec::new();
        for (index, (name, config)) in self.executors.iter().enumerate() {
            if name.is_empty() {
                problems.push("an executor has an empty name; give it one".into());
            }
            if names().take(index).any(|earlier| earlier == name) {
                problems.push(format!(
                    "executor {name:?} is registered twice; remove or rename one"
                ));
            }
            problems.extend(config.problems(name));
        }
        let default = &self.default_executor;
        if self.fallback.is_none() && !names().any(|name| name == default) {
            let hint = suggest(default, names());
            problems.push(format!("the default executor {default:?} is not registered; add it, or correct the name: {hint}"));
        }
        problems
    }
}

impl fmt::Debug for RegistryBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RegistryBuilder")
            .field("executors", &self.executors)
            .field("default_executor", &self.default_executor)
            .finish_non_exhaustive()
    }
}

struct Closures<C, R>(C, R);

impl<V, C, R> Propagator for Closures<C, R>
where
    V: Clone + Send + 'static,
    C: Fn() -> V + Send + Sync + 'static,
    R: Fn(V, &mut dyn FnMut()) + Send + Sync + 'static,
{
    type Value = V;

    fn capture(&self) -> V {
        (self.0)()
    }

    fn run_within(&self, value: V, body: &mut dyn FnMut()) {
        (self.1)(value, body);
    }
}
