//! Applying overrides to what code registered.

use std::time::Duration;

use super::assignment::Assignment;
use super::blueprint::{Blueprint, KindName, TaskKind};
use super::entry::Problems;
use super::keys::{KEYS, Key};
use super::overrides::{ALLOW_MISSING, DEFAULT_EXECUTOR, DRAIN_TIMEOUT, Overrides, Section};
use super::spelling::{fold, is_slip_of};
use super::spring;
use super::value::{duration, list};
use crate::error::nearest;
use crate::thread_pool::ThreadPool;
use crate::worker::ExecutorConfig;

/// All of a registry that configuration can set.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    /// Those that code registered, then the presets, then those that only files name.
    pub(crate) executors: Vec<(String, ExecutorConfig)>,
    /// How many of `executors` code registered.
    pub(crate) registered: usize,
    /// The executors that a file or a variable names.
    pub(crate) configured: Vec<String>,
    pub(crate) default_executor: String,
    pub(crate) may_be_missing: Vec<String>,
    pub(crate) drain_timeout: Duration,
}

impl Plan {
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.executors.iter().map(|(name, _)| name.as_str())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&ExecutorConfig> {
        Some(&self.executors[self.position(name)?].1)
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.names().position(|other| other == name)
    }

    /// The result is sound only if it adds no problem.
    pub(super) fn with(
        &self,
        mut overrides: Overrides,
        task_kind: Option<&'static dyn TaskKind>,
        problems: &mut Problems,
    ) -> Self {
        let mut plan = self.clone();
        let registry = std::mem::take(&mut overrides.registry);
        if let Some(name) = registry.read(DEFAULT_EXECUTOR, |name| Ok(name.into()), problems) {
            plan.default_executor = name;
        }
        if let Some(limit) = registry.read(DRAIN_TIMEOUT, duration, problems) {
            plan.drain_timeout = limit;
        }
        if let Some(names) = registry.last(ALLOW_MISSING) {
            plan.may_be_missing.extend(list(&names.text));
        }

        let from_spring = spring::translate(&overrides.spring, problems);
        let springs = from_spring.is_some().then(|| plan.default_executor.clone());
        if let Some(keys) = from_spring {
            let section = overrides.section(&plan.default_executor, spring::SECTION);
            keys.into_iter()
                .for_each(|key| section.keys.add(key, problems));
        }

        for (name, mut section) in overrides.executors {
            let is_springs = springs.as_ref() == Some(&name);
            let base = self.base(&name, &mut section, is_springs, problems);
            let blueprint = Blueprint::of(base, task_kind);
            let config = apply(&name, &section, blueprint, is_springs, problems);
            match self.position(&name) {
                Some(index) => plan.executors[index].1 = config,
                None => plan.executors.push((name.clone(), config)),
            }
            plan.configured.push(name);
        }

        let default = &plan.default_executor;
        if let (Some(key), None) = (registry.last(DEFAULT_EXECUTOR), plan.get(default)) {
            let nearest = nearest(default, plan.names()).unwrap_or_default();
            let problem =
                format!("is {default:?}, which is no executor; the nearest is {nearest:?}");
            problems.at(&key.place, problem);
        }
        plan
    }

    /// What a section's keys are laid over. Spring's defaults replace a preset, but not code.
    fn base(
        &self,
        name: &str,
        section: &mut Section,
        is_springs: bool,
        problems: &mut Problems,
    ) -> ExecutorConfig {
        match self.position(name) {
            Some(index) if index < self.registered || !is_springs => {
                self.executors[index].1.clone()
            }
            _ if is_springs => spring::defaults().into(),
            _ => {
                if let Some(problem) = self.objection_to_new(name, section) {
                    problems.add(format!("{}: executor {name:?} {problem}", section.origin));
                    section.is_partial = true;
                }
                ThreadPool::new(1).into()
            }
        }
    }

    /// Why a section cannot stand for an executor that code does not have.
    fn objection_to_new(&self, name: &str, section: &Section) -> Option<String> {
        if let Some(twin) = self.names().find(|known| fold(known) == fold(name)) {
            return Some(format!(
                "is not {twin:?}, because names are matched exactly; \
                 write {twin:?}, or choose a name less like it"
            ));
        }
        let keys = &section.keys;
        let Some(size) = keys.last("max-threads").or(keys.last("sized-for")) else {
            let nearest = nearest(name, self.names()).unwrap_or_default();
            return (!section.is_partial).then(|| {
                format!(
                    "is not registered in code, so it needs a size; set its `max-threads`, \
                     or correct the name: the nearest is {nearest:?}"
                )
            });
        };
        let meant = self
            .names()
            .take(self.registered)
            .find(|known| is_slip_of(name, known));
        if let (Some(meant), None) = (meant, keys.last("kind")) {
            return Some(format!(
                "is not registered in code, and looks like a slip for {meant:?}; \
                 write that, or set `kind` to \"thread-pool\" to add an executor"
            ));
        }
        let is_for_tasks = fold(&size.place.key).ends_with(&fold("max-concurrency"));
        (is_for_tasks && keys.last("kind").is_none()).then(|| {
            "has `max-concurrency` but no `kind`; set that to \"tokio-tasks\" or \"thread-pool\"".into()
        })
    }
}

fn apply(
    name: &str,
    section: &Section,
    mut blueprint: Blueprint,
    is_springs: bool,
    problems: &mut Problems,
) -> ExecutorConfig {
    let keys = &section.keys;
    let mut is_whole = !section.is_partial;
    for key in KEYS {
        let before = blueprint.clone();
        for assignment in keys.of(key.name) {
            // Each value replaces the last one, and so starts from the same state.
            let mut next = before.clone();
            let fits = fits(key, assignment, before.kind, keys.last("kind"));
            let set = |text: &str| fits.clone().and_then(|_| (key.set)(&mut next, text));
            is_whole &= assignment.read(set, problems).is_some();
            if fits == Ok(true) {
                blueprint = next;
            }
        }
        // Beside `sized-for`, the maximum is a cap.
        if key.name == "max-threads" && keys.last("sized-for").is_some() {
            let max = &mut blueprint.settings.max_threads;
            *max = before.settings.max_threads.min(*max);
        }
    }
    if is_springs {
        spring::ignore_unreachable_max(&mut blueprint, keys.last("max-threads"));
    }

    let config = blueprint.into_config();
    if is_whole {
        let mut origins: Vec<_> = keys.iter().map(|key| key.place.origin.as_str()).collect();
        origins.dedup();
        let origins = Some(origins.join(" and ")).filter(|origins| !origins.is_empty());
        let origins = origins.as_ref().unwrap_or(&section.origin);
        for problem in config.problems(name) {
            problems.add(format!("{origins}: {problem}"));
        }
    }
    config
}

/// Whether a key applies to an executor of `kind`. One that does not is an error, unless a later
/// layer has `switched` the kind away from the one that the key was written for.
fn fits(
    key: &Key,
    assignment: &Assignment,
    kind: KindName,
    switched: Option<&Assignment>,
) -> Result<bool, String> {
    match key.kind.filter(|wanted| *wanted != kind) {
        None => Ok(true),
        Some(_) if switched.is_some_and(|kind| kind.layer > assignment.layer) => Ok(false),
        Some(wanted) => Err(format!(
            "is only for the kind {wanted}; remove it, or set `kind` to \"{wanted}\""
        )),
    }
}
