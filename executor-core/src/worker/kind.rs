//! The part of an executor that differs between kinds: where its workers come from.

use std::any::{Any, TypeId, type_name};
use std::fmt::Debug;
use std::sync::Arc;

use super::Worker;
use crate::settings::Settings;

/// A kind of executor. It only supplies workers: admission, the backlog, deadlines, context,
/// statistics and shutdown are the same for every kind.
///
/// ```
/// use offload_core::runtime::NoRuntime;
/// use offload_core::{ExecutorConfig, Kind, RegistryBuilder, Settings, Worker};
///
/// #[derive(Debug)]
/// struct PlainThreads;
///
/// impl Kind for PlainThreads {
///     fn start(&self, worker: Worker) {
///         std::thread::spawn(|| worker.run());
///     }
/// }
///
/// let config = ExecutorConfig::new(Settings::new(4), PlainThreads);
/// let registry = RegistryBuilder::new(&NoRuntime).executor("plain", config).build()?;
/// assert_eq!(registry.get("plain").unwrap().spawn(|| 6 * 7).blocking_wait()?, 42);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Kind: Any + Debug + Send + Sync {
    /// Sets `worker` going somewhere other than the calling thread, and returns without blocking.
    fn start(&self, worker: Worker);

    /// The ways in which this kind cannot honour its configuration, each with its fix.
    fn problems(&self, settings: &Settings) -> Vec<String> {
        let _ = settings;
        Vec::new()
    }

    /// What starts workers after a `reconfigure` to `next`, which is of the same type.
    ///
    /// # Errors
    ///
    /// Names a change that needs a restart.
    fn succeed(self: Arc<Self>, next: Arc<dyn Kind>) -> Result<Arc<dyn Kind>, String> {
        Ok(next)
    }

    /// The executor is closed and has no worker left, so shared resources can go. If it was only
    /// dropped, a late call may still start another worker.
    fn release(&self) {}

    /// The type that each worker keeps for `#[state]` parameters.
    #[doc(hidden)]
    fn state_type(&self) -> Option<StateType> {
        None
    }
}

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StateType {
    id: TypeId,
    pub(crate) name: &'static str,
}

impl StateType {
    pub(crate) fn of<T: 'static>() -> Self {
        Self {
            id: TypeId::of::<T>(),
            name: type_name::<T>(),
        }
    }
}

/// An executor's settings together with its kind. [`ThreadPool`](crate::ThreadPool) converts into
/// this.
#[derive(Clone, Debug)]
pub struct ExecutorConfig {
    pub(crate) settings: Settings,
    pub(crate) kind: Arc<dyn Kind>,
}

impl ExecutorConfig {
    /// Describes an executor of any kind.
    pub fn new(settings: Settings, kind: impl Kind) -> Self {
        Self {
            settings,
            kind: Arc::new(kind),
        }
    }

    pub(crate) fn problems(&self, executor: &str) -> impl Iterator<Item = String> {
        let problems = [self.settings.problems(), self.kind.problems(&self.settings)];
        problems
            .into_iter()
            .flatten()
            .map(move |problem| format!("executor {executor:?}: {problem}"))
    }
}
