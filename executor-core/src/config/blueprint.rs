//! An executor's configuration as plain data, which keys can read and set whatever its kind.

use std::any::Any;
use std::fmt::{self, Debug};
use std::sync::Arc;

use super::value::{Words, show_word};
use crate::settings::Settings;
use crate::thread_pool::Threads;
use crate::worker::{ExecutorConfig, Kind};

/// The kind that a file calls `tokio-tasks`, which only the runtime's own crate can make.
pub trait TaskKind: Debug + Send + Sync {
    /// An executor of this kind with its default settings. `dedicated` is the number of threads in
    /// a runtime of its own.
    fn config(&self, max_concurrency: usize, dedicated: Option<usize>) -> ExecutorConfig;

    /// The `dedicated` that `kind` was made with, if it is of this kind.
    fn dedicated(&self, kind: &dyn Kind) -> Option<Option<usize>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KindName {
    ThreadPool,
    TokioTasks,
    /// An application's own, which a file cannot choose.
    Other,
}

pub(super) const KINDS: Words<KindName> = &[
    ("thread-pool", KindName::ThreadPool),
    ("tokio-tasks", KindName::TokioTasks),
];

impl fmt::Display for KindName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(show_word(*self, KINDS))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Blueprint {
    pub(crate) kind: KindName,
    pub(crate) settings: Settings,
    pub(crate) name_prefix: Option<String>,
    pub(crate) stack_size: Option<usize>,
    pub(crate) dedicated: Option<usize>,
    /// Holds what is not data: hooks, `worker_state`, a runtime.
    supplier: Arc<dyn Kind>,
    task_kind: Option<&'static dyn TaskKind>,
}

impl Blueprint {
    pub(crate) fn of(config: ExecutorConfig, task_kind: Option<&'static dyn TaskKind>) -> Self {
        let threads = threads(&*config.kind);
        let dedicated = task_kind.and_then(|tasks| tasks.dedicated(&*config.kind));
        Self {
            kind: match (threads, dedicated) {
                (Some(_), _) => KindName::ThreadPool,
                (_, Some(_)) => KindName::TokioTasks,
                _ => KindName::Other,
            },
            name_prefix: threads.and_then(|threads| threads.name_prefix.clone()),
            stack_size: threads.and_then(|threads| threads.stack_size),
            dedicated: dedicated.flatten(),
            settings: config.settings,
            supplier: config.kind,
            task_kind,
        }
    }

    /// Keeps the limit and the backlog's settings, and takes the rest from `kind`'s defaults.
    pub(super) fn switch_to(&mut self, kind: KindName) -> Result<(), String> {
        if kind == self.kind {
            return Ok(());
        }
        if threads(&*self.supplier).is_some_and(Threads::has_hooks) {
            return Err(
                "would lose the worker_state or thread hooks that code gives this \
                 executor; leave it a thread pool"
                    .into(),
            );
        }
        let limit = self.settings.max_threads;
        let mut fresh = match (kind, self.task_kind) {
            (KindName::TokioTasks, Some(tasks)) => tasks.config(limit, None),
            (KindName::TokioTasks, None) => {
                return Err(
                    "asks for tokio-tasks, which this registry lacks; start it with \
                     `offload_tokio::registry()`, with that crate's `config` feature"
                        .into(),
                );
            }
            _ => ExecutorConfig::new(Settings::new(limit), Threads::default()),
        };
        fresh.settings = Settings {
            core_threads: fresh.settings.core_threads,
            keep_alive: fresh.settings.keep_alive,
            core_timeout: fresh.settings.core_timeout,
            prestart: fresh.settings.prestart,
            growth: fresh.settings.growth,
            ..self.settings.clone()
        };
        *self = Self::of(fresh, self.task_kind);
        Ok(())
    }

    pub(crate) fn into_config(self) -> ExecutorConfig {
        let kind = match (threads(&*self.supplier), self.task_kind) {
            (Some(threads), _) => {
                let mut threads = threads.clone();
                threads.name_prefix = self.name_prefix;
                threads.stack_size = self.stack_size;
                Arc::new(threads)
            }
            (_, Some(tasks))
                if tasks
                    .dedicated(&*self.supplier)
                    .is_some_and(|before| before != self.dedicated) =>
            {
                tasks.config(self.settings.max_threads, self.dedicated).kind
            }
            _ => self.supplier,
        };
        let settings = self.settings;
        ExecutorConfig { settings, kind }
    }
}

fn threads(kind: &dyn Kind) -> Option<&Threads> {
    (kind as &dyn Any).downcast_ref()
}
