//! Which registry a call uses: the one that a test entered, else the installed one, else a built-in
//! one that belongs to the current runtime.

use std::ops::Deref;
use std::panic::Location;
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use super::{Registry, RegistryBuilder};
use crate::error::{ConfigError, Error, ErrorKind};
use crate::executor::Executor;
use crate::route;
use crate::runtime::{Host, Runtime, RuntimeId};
use crate::sync::lock;
use crate::worker::current;

/// In order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Entered,
    Installed,
    BuiltIn,
}

/// The calls that a registry serves, besides the children of its own tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reach {
    Process,
    /// With `None`, calls from outside any runtime.
    Runtime(Option<RuntimeId>),
    Thread(ThreadId),
}

struct Scope {
    rank: Rank,
    reach: Reach,
    registry: Registry,
}

/// Oldest first. Calls come here only when their thread has no route yet.
static SCOPES: Mutex<Vec<Scope>> = Mutex::new(Vec::new());

/// Keeps a registry in use, and gives access to it.
///
/// Dropping it waits for the calls already made, for the registry's `drain_timeout` at most, so that
/// returning from `main` loses no work. That closes nothing: an installed registry stays installed,
/// and an entered one only stops being the one that calls find.
#[derive(Debug)]
#[must_use = "keep the guard until the end of `main` or of the test: dropping it waits for the tasks"]
pub struct RegistryGuard {
    registry: Registry,
    rank: Rank,
}

impl Deref for RegistryGuard {
    type Target = Registry;

    fn deref(&self) -> &Registry {
        &self.registry
    }
}

impl Drop for RegistryGuard {
    fn drop(&mut self) {
        let runtime = self
            .hooks()
            .host
            .current()
            .filter(|runtime| runtime.is_driven_by_this_thread());
        self.drain(runtime.as_deref());
        if self.rank == Rank::Entered {
            remove(&self.registry);
        }
    }
}

pub(super) fn install(registry: Registry) -> Result<RegistryGuard, ConfigError> {
    if let Some(previous) = installed().filter(Registry::is_shut_down) {
        remove(&previous);
    }
    let mut scopes = lock(&SCOPES);
    if scopes.iter().any(|scope| scope.rank == Rank::Installed) {
        drop(scopes);
        return Err(ConfigError::new(
            "a registry is already installed; install one for the whole process, \
             and in tests use `enter()`",
        ));
    }
    scopes.push(Scope {
        rank: Rank::Installed,
        reach: Reach::Process,
        registry: registry.clone(),
    });
    drop(scopes);
    route::new_epoch();
    Ok(RegistryGuard {
        registry,
        rank: Rank::Installed,
    })
}

fn installed() -> Option<Registry> {
    let scopes = lock(&SCOPES);
    scopes
        .iter()
        .find(|scope| scope.rank == Rank::Installed)
        .map(|scope| scope.registry.clone())
}

pub(super) fn enter(registry: Registry) -> RegistryGuard {
    let reach = match registry.hooks().host.current_id() {
        Some(runtime) => Reach::Runtime(Some(runtime)),
        None => Reach::Thread(thread::current().id()),
    };
    lock(&SCOPES).push(Scope {
        rank: Rank::Entered,
        reach,
        registry: registry.clone(),
    });
    route::new_epoch();
    RegistryGuard {
        registry,
        rank: Rank::Entered,
    }
}

/// The caller's reference keeps the registry from being dropped under the lock.
fn remove(registry: &Registry) {
    lock(&SCOPES).retain(|scope| !Arc::ptr_eq(&scope.registry.0, &registry.0));
    route::new_epoch();
}

/// The registry that a call from here uses.
pub(crate) fn current(host: &'static dyn Host) -> Registry {
    let runtime = host.current();
    let reach = Reach::Runtime(runtime.as_ref().map(|runtime| runtime.id()));
    let here = [Reach::Process, reach, Reach::Thread(thread::current().id())];
    let parent = current::with(|parent| parent.engine.hooks.clone());
    let is_parents = |scope: &Scope| {
        parent
            .as_ref()
            .is_some_and(|hooks| Arc::ptr_eq(hooks, scope.registry.hooks()))
    };

    let mut scopes = lock(&SCOPES);
    let candidates = scopes
        .iter()
        .rev()
        .filter(|scope| here.contains(&scope.reach) || is_parents(scope));
    if let Some(scope) = candidates.min_by_key(|scope| (scope.rank, !is_parents(scope))) {
        return scope.registry.clone();
    }
    let registry = RegistryBuilder::new(host)
        .build()
        .expect("the presets are valid");
    scopes.push(Scope {
        rank: Rank::BuiltIn,
        reach,
        registry: registry.clone(),
    });
    drop(scopes);
    runtime
        .into_iter()
        .for_each(|runtime| end_with(runtime, registry.clone()));
    registry
}

fn end_with(runtime: Arc<dyn Runtime>, registry: Registry) {
    runtime.clone().on_drop(Box::new(move || {
        registry.drain(Some(&*runtime));
        remove(&registry);
    }));
}

/// The executor with this name, in the registry that a call from here uses.
///
/// # Errors
///
/// [`UnknownExecutor`](ErrorKind::UnknownExecutor), with the nearest name.
#[track_caller]
pub fn find_executor(host: &'static dyn Host, name: &str) -> Result<Executor, Error> {
    let (registry, location) = (current(host), Location::caller());
    registry.get(name).ok_or_else(|| {
        Error::new(ErrorKind::UnknownExecutor, name.into(), None, location)
            .with_note(Some(registry.suggest(name)))
    })
}
