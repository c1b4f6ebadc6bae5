//! The start-up check of every annotated function in the program.

use std::panic::Location;

use super::suggest;
use crate::worker::{ExecutorConfig, StateType};

/// What an annotated function needs from the registry.
#[derive(Debug)]
pub(crate) struct Needs {
    pub(crate) function: &'static str,
    pub(crate) location: &'static Location<'static>,
    pub(crate) executor: Option<&'static str>,
    pub(crate) state: Option<fn() -> StateType>,
}

/// An annotated function, as the linker collects it.
#[derive(Debug)]
pub struct Registered(pub &'static (dyn Annotation + Sync));

/// Keeps the check from depending on how a call site submits its tasks.
#[expect(private_interfaces, reason = "only this crate implements or calls it")]
pub trait Annotation: std::fmt::Debug {
    fn needs(&self) -> &Needs;
}

inventory::collect!(Registered);

pub(super) fn call_sites(
    executors: &[(String, ExecutorConfig)],
    default: &str,
    may_be_missing: &[String],
) -> Vec<String> {
    let mut sites: Vec<_> = inventory::iter::<Registered>()
        .map(|site| site.0.needs())
        .collect();
    sites.sort_by_key(|site| (site.location, site.function));
    let problem = |site: &Needs| {
        let name = site.executor.unwrap_or(default);
        let what = match executors.iter().find(|(registered, _)| registered == name) {
            Some((_, config)) => state_problem(site.state?(), config.kind.state_type())?,
            None if may_be_missing.iter().any(|allowed| allowed == name) => return None,
            None => {
                let hint = suggest(name, executors.iter().map(|(name, _)| name.as_str()));
                format!(
                    "is not registered; add it with `.executor({name:?}, ..)`, or correct the name: {hint}"
                )
            }
        };
        let (function, file, line) = (site.function, site.location.file(), site.location.line());
        Some(format!(
            "{function} ({file}:{line}) runs on executor {name:?}, which {what}"
        ))
    };
    sites.into_iter().filter_map(problem).collect()
}

fn state_problem(wanted: StateType, provided: Option<StateType>) -> Option<String> {
    let has = provided.map_or("no worker_state".into(), |state| {
        format!("a worker_state of `{}`", state.name)
    });
    (provided != Some(wanted)).then(|| {
        format!(
            "has {has}; give it a worker_state that returns `{}`",
            wanted.name
        )
    })
}
