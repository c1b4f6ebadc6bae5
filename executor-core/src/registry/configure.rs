//! Building a registry from files and variables, and reading them again while it runs.

use std::path::{self, Path};
use std::sync::Mutex;

use super::{Registry, RegistryBuilder};
use crate::config::{
    Blueprint, Change, Plan, RegistryConfig, ReloadReport, Source, Sources, TaskKind, differences,
    show_duration,
};
use crate::error::ConfigError;
use crate::executor::Executor;
use crate::sync::lock;
use crate::worker::ExecutorConfig;

impl RegistryBuilder {
    /// Lays a TOML, YAML or JSON file over what code registers, or a Spring `application.yml`. The
    /// file sets single keys, and may add executors. Its profiles' files override it, a later call's
    /// file overrides those, and variables such as `OFFLOAD_EXECUTORS__IO__MAX_THREADS` come last.
    ///
    /// ```toml
    /// [executors.io]
    /// max-threads = 100
    /// keep-alive = "60s"
    /// ```
    ///
    /// The file is read when the registry is built, and on each [`Registry::reload`].
    pub fn config_file(mut self, path: impl AsRef<Path>) -> Self {
        // A reload must find the same file after the working directory changes.
        let path = path::absolute(&path).unwrap_or_else(|_| path.as_ref().into());
        self.sources.layers.push(Source::File(path));
        self
    }

    /// As [`config_file`](Self::config_file), for keys that the application has read as a part of
    /// its own configuration.
    pub fn config(mut self, config: RegistryConfig) -> Self {
        self.sources.layers.push(Source::Embedded(config));
        self
    }

    /// Activates a profile: with `prod`, `app-prod.toml` overrides `app.toml`. Calling this again
    /// adds another. The variable `OFFLOAD_PROFILE` replaces them all.
    pub fn profile(mut self, name: impl Into<String>) -> Self {
        self.sources.profiles.push(name.into());
        self
    }

    /// Reads these variables in place of the process's environment. With none, a test depends on
    /// its files alone.
    pub fn variables(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        let variables = variables.into_iter();
        let variables = variables.map(|(name, value)| (name.into(), value.into()));
        self.sources
            .variables
            .get_or_insert_default()
            .extend(variables);
        self
    }

    /// How `offload_tokio::registry()` lets a file choose `tokio-tasks`.
    #[doc(hidden)]
    pub fn task_kind(mut self, kind: &'static dyn TaskKind) -> Self {
        self.sources.task_kind = Some(kind);
        self
    }
}

pub(super) struct Reloader {
    sources: Sources,
    code: Plan,
    /// The executors that the sources name, or that still run as they once said. Its lock also
    /// makes reloads take turns.
    configured: Mutex<Vec<String>>,
}

impl Reloader {
    pub(super) fn new(sources: Sources, code: Plan, configured: Vec<String>) -> Self {
        Self {
            sources,
            code,
            configured: Mutex::new(configured),
        }
    }

    /// The part of `wanted` that `executor` can take while it runs, if any.
    fn prepare(
        &self,
        executor: &Executor,
        wanted: &ExecutorConfig,
        report: &mut ReloadReport,
    ) -> Option<ExecutorConfig> {
        let (name, running) = (executor.name(), self.running(executor));
        let wanted = self.blueprint(wanted.clone());
        let mut next = running.clone();
        if wanted.kind == running.kind {
            next.settings = wanted.settings.clone();
            next.settings.prestart = running.settings.prestart;
            next.name_prefix.clone_from(&wanted.name_prefix);
            next.stack_size = wanted.stack_size;
        }
        report
            .needs_restart
            .extend(differences(name, &next, &wanted));
        let applied = differences(name, &running, &next);
        let is_changed = !applied.is_empty() || next.settings != running.settings;
        report.applied.extend(applied);
        is_changed.then(|| next.into_config())
    }

    fn running(&self, executor: &Executor) -> Blueprint {
        self.blueprint(ExecutorConfig {
            settings: executor.settings(),
            kind: executor.engine().kind(),
        })
    }

    fn blueprint(&self, config: ExecutorConfig) -> Blueprint {
        Blueprint::of(config, self.sources.task_kind)
    }
}

impl Registry {
    /// Reads the files and variables again, and applies what differs to the running executors. No
    /// task is lost. A key that was removed goes back to the code's value.
    ///
    /// It blocks while it reads the files, and while another reload is under way.
    ///
    /// # Errors
    ///
    /// Lists every problem in the configuration, and then changes nothing. Also fails if the
    /// registry was built from code alone.
    pub fn reload(&self) -> Result<ReloadReport, ConfigError> {
        let reloader = self.0.reloader.as_ref().ok_or_else(|| {
            ConfigError::new("there is nothing to reload; build the registry with `config_file`")
        })?;
        let mut configured = lock(&reloader.configured);
        let plan = reloader.sources.plan(&reloader.code)?;
        let executors = self.executors();
        let mut report = ReloadReport::default();
        report.needs_restart.extend(self.differences(&plan));

        let mut names = plan.configured.clone();
        names.extend(
            configured
                .iter()
                .filter(|name| !plan.configured.contains(name))
                .cloned(),
        );
        let (mut changes, mut problems) = (Vec::new(), Vec::new());
        let absent = || "absent".to_owned();
        for name in &names {
            let running = executors.iter().find(|executor| executor.name() == name);
            let (from, to) = match (running, plan.get(name)) {
                (Some(executor), Some(wanted)) => {
                    if let Some(next) = reloader.prepare(executor, wanted, &mut report) {
                        problems.extend(next.problems(name));
                        changes.push((executor, next));
                    }
                    continue;
                }
                (Some(executor), None) => (reloader.running(executor).kind.to_string(), absent()),
                (None, Some(wanted)) => (
                    absent(),
                    reloader.blueprint(wanted.clone()).kind.to_string(),
                ),
                (None, None) => continue,
            };
            report
                .needs_restart
                .extend(Change::between(Some(name), "kind", from, to));
        }
        ConfigError::check(problems)?;

        let follow_ups: Vec<_> = changes
            .into_iter()
            .map(|(executor, next)| executor.engine().reconfigure(next))
            .collect();
        names.retain(|name| {
            let is_pending = |change: &Change| change.executor.as_ref() == Some(name);
            plan.configured.contains(name) || report.needs_restart.iter().any(is_pending)
        });
        *configured = names;
        drop(configured);
        follow_ups.into_iter().for_each(|follow_up| follow_up());
        Ok(report)
    }

    /// The registry's own keys that have another value in `plan`.
    fn differences(&self, plan: &Plan) -> impl Iterator<Item = Change> {
        let defaults = [&self.0.default_executor, &plan.default_executor].map(String::clone);
        let timeouts = [self.0.drain_timeout, plan.drain_timeout].map(show_duration);
        [("default-executor", defaults), ("drain-timeout", timeouts)]
            .into_iter()
            .filter_map(|(key, [from, to])| Change::between(None, key, from, to))
    }
}
