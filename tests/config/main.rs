//! Configuration files, profiles, variables and reloading.

mod bad_input;
mod files;
mod layers;
mod reload;
mod spring;

use std::fs;
use std::path::PathBuf;

use offload_tokio::{ConfigError, Registry, RegistryBuilder, Settings};
use tempfile::TempDir;

/// A main file in a folder of its own.
struct Project {
    folder: TempDir,
    main: PathBuf,
}

impl Project {
    fn new(name: &str, text: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let main = folder.path().join(name);
        Self { folder, main }.with(name, text)
    }

    fn toml(text: &str) -> Self {
        Self::new("app.toml", text)
    }

    fn with(self, name: &str, text: &str) -> Self {
        fs::write(self.folder.path().join(name), text).unwrap();
        self
    }

    fn rewrite(&self, text: &str) {
        fs::write(&self.main, text).unwrap();
    }

    /// Reads these variables, and none of the process's.
    fn builder(&self, variables: &[(&str, &str)]) -> RegistryBuilder {
        let builder = offload_tokio::registry().config_file(&self.main);
        builder.variables(variables.iter().copied())
    }

    #[track_caller]
    fn build(&self) -> Registry {
        self.builder(&[]).build().unwrap()
    }

    #[track_caller]
    fn error(&self) -> ConfigError {
        self.builder(&[]).build().unwrap_err()
    }
}

#[track_caller]
fn settings(registry: &Registry, executor: &str) -> Settings {
    registry.get(executor).unwrap().settings()
}

/// The name of a thread that runs the executor's task.
fn thread_name(registry: &Registry, executor: &str) -> String {
    let name = || std::thread::current().name().unwrap().to_owned();
    let handle = registry.get(executor).unwrap().spawn(name);
    handle.blocking_wait().unwrap()
}

/// Asserts that there is one problem for each list of phrases, which has them all.
#[track_caller]
fn assert_problems(error: &ConfigError, expected: &[&[&str]]) {
    for phrases in expected {
        let has_all = |problem: &str| phrases.iter().all(|phrase| problem.contains(phrase));
        assert!(error.problems().any(has_all), "no {phrases:?} in {error}");
    }
    assert_eq!(error.problems().len(), expected.len(), "{error}");
}
