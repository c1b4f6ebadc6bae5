//! Executors from files and environment variables, laid over what code registered.
//!
//! Every source becomes flat entries. Those of the active profiles are sorted into overrides, and
//! the overrides turn the code's [`Plan`] into the one to run. Each step adds to one list of
//! problems and carries on, so that a user sees them all at once.

// Each group of modules imports only from the groups above it.

mod entry;
mod report;
mod spelling;

mod file;
mod placeholder;
mod value;

mod assignment;
mod blueprint;
mod profile;

mod keys;

mod spring;

mod overrides;

mod plan;

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;

pub(crate) use blueprint::Blueprint;
pub use blueprint::TaskKind;
pub(crate) use keys::differences;
pub(crate) use plan::Plan;
pub use report::{Change, ReloadReport};
use serde::Deserialize;
pub(crate) use value::show_duration;

use crate::error::ConfigError;
use entry::{Document, Problems, Variables};
use overrides::Overrides;
use placeholder::Placeholders;
use profile::Profiles;

/// What a configuration file holds, as a field for an application's own configuration. Pass it to
/// [`RegistryBuilder::config`](crate::RegistryBuilder::config).
///
/// It deserializes from any self-describing format. Its keys and values are checked when the
/// registry is built, which lists every problem at once.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct RegistryConfig(config::Map<String, config::Value>);

#[derive(Debug)]
pub(crate) enum Source {
    File(PathBuf),
    Embedded(RegistryConfig),
}

/// Where a registry's configuration comes from.
#[derive(Debug, Default)]
pub(crate) struct Sources {
    /// Later ones override earlier ones.
    pub(crate) layers: Vec<Source>,
    pub(crate) profiles: Vec<String>,
    /// Stands in for the process's environment.
    pub(crate) variables: Option<BTreeMap<String, String>>,
    pub(crate) task_kind: Option<&'static dyn TaskKind>,
}

impl Sources {
    pub(crate) fn is_empty(&self) -> bool {
        self.layers.is_empty() && self.profiles.is_empty() && self.variables.is_none()
    }

    /// Reads every source as it is now, and lays it over `code`.
    pub(crate) fn plan(&self, code: &Plan) -> Result<Plan, ConfigError> {
        let variables = self.variables.clone().unwrap_or_else(environment);
        let mut problems = Problems::default();
        let documents = self.documents(&variables, &mut problems);
        let placeholders = Placeholders::new(&variables, &documents);
        let mut overrides = Overrides::new(code.names().chain([code.default_executor.as_str()]));
        for document in &documents {
            overrides.read_document(document, &placeholders, &mut problems);
        }
        let is_springs = documents.iter().any(|document| document.owner.spring);
        overrides.read_variables(&variables, is_springs, &mut problems);
        let plan = code.with(overrides, self.task_kind, &mut problems);
        problems.into_result().map(|()| plan)
    }

    /// The documents in force, each overriding those before it.
    fn documents(&self, variables: &Variables, problems: &mut Problems) -> Vec<Document> {
        let mut profiles = Profiles::new(&self.profiles, variables);
        let mut documents = Vec::new();
        for source in &self.layers {
            match source {
                Source::File(path) => documents.extend(profiles.documents(path, problems)),
                Source::Embedded(RegistryConfig(table)) => {
                    documents.push(Document::new("the embedded configuration", table.clone()));
                }
            }
        }
        profiles.finish(problems);
        documents
    }
}

fn environment() -> Variables {
    let text = |os: std::ffi::OsString| os.to_string_lossy().into_owned();
    env::vars_os()
        .map(|(name, value)| (text(name), text(value)))
        .collect()
}
