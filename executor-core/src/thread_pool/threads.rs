//! Starting an OS thread for a worker.

use std::any::Any;
use std::sync::{Arc, Mutex};
use std::{fmt, thread};

use super::state;
use crate::settings::{Settings, WhenFull};
use crate::sync::lock;
use crate::worker::{Kind, StateType, Worker};

/// What Linux keeps of a thread's name.
const OS_NAME_BYTES: usize = 15;

type Hook = Arc<dyn Fn() + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Threads {
    pub(crate) name_prefix: Option<String>,
    pub(crate) stack_size: Option<usize>,
    pub(super) on_start: Option<Hook>,
    pub(super) on_stop: Option<Hook>,
    pub(super) state: Option<state::Factory>,
    /// What `sized_for` was given, if it was no ratio.
    pub(super) bad_ratio: Option<f64>,
}

impl Threads {
    /// Whether its threads run code that another kind of executor would skip.
    #[cfg(feature = "config")]
    pub(crate) fn has_hooks(&self) -> bool {
        self.on_start.is_some() || self.on_stop.is_some() || self.state.is_some()
    }

    fn name(&self, worker: &Worker) -> String {
        let (stem, dash) = match self.name_prefix.as_deref() {
            Some(prefix) => prefix
                .strip_suffix('-')
                .map_or((prefix, ""), |stem| (stem, "-")),
            None => (worker.executor(), "-"),
        };
        let suffix = format!("{dash}{}", worker.number());
        let mut name = stem.replace('\0', "");
        while name.len() + suffix.len() > OS_NAME_BYTES && name.pop().is_some() {}
        name + &suffix
    }

    fn work(&self, mut worker: Worker) {
        self.on_start.iter().for_each(|hook| worker.guard(&**hook));
        worker.run_prepared(&mut || self.state.as_ref().map_or(Ok(()), state::Factory::ensure));
        worker.guard(state::discard);
        self.on_stop.iter().for_each(|hook| worker.guard(&**hook));
    }
}

impl Kind for Threads {
    fn start(&self, worker: Worker) {
        let mut builder = thread::Builder::new().name(self.name(&worker));
        if let Some(bytes) = self.stack_size {
            builder = builder.stack_size(bytes);
        }
        // A failed `spawn` drops its closure, so the worker travels where it can be taken back.
        let slot = Arc::new(Mutex::new(Some(worker)));
        let claim = move || lock(&slot).take();
        let (threads, claim_on_thread) = (self.clone(), claim.clone());
        let spawned = builder.spawn(move || claim_on_thread().map(|worker| threads.work(worker)));
        if let Err(error) = spawned {
            claim()
                .into_iter()
                .zip([error])
                .for_each(|(worker, error)| worker.fail(error));
        }
    }

    fn problems(&self, settings: &Settings) -> Vec<String> {
        let ratio = self.bad_ratio.map(|ratio| {
            format!(
                "{ratio} is no ratio of wait to compute; give `sized_for` a finite number from 0"
            )
        });
        let caller_runs = (self.state.is_some() && settings.when_full == WhenFull::CallerRuns)
            .then(|| {
                "a caller has no worker_state, so CallerRuns cannot run its tasks; use Wait".into()
            });
        ratio.into_iter().chain(caller_runs).collect()
    }

    fn succeed(self: Arc<Self>, next: Arc<dyn Kind>) -> Result<Arc<dyn Kind>, String> {
        let Some(next) = (&*next as &dyn Any).downcast_ref::<Self>().cloned() else {
            return Ok(next);
        };
        if next.state.is_some() && next.state_type() != self.state_type() {
            return Err(
                "the type of worker_state cannot change while it runs; restart to change it".into(),
            );
        }
        let present = Arc::unwrap_or_clone(self);
        Ok(Arc::new(Self {
            name_prefix: next.name_prefix.or(present.name_prefix),
            stack_size: next.stack_size.or(present.stack_size),
            on_start: next.on_start.or(present.on_start),
            on_stop: next.on_stop.or(present.on_stop),
            state: next.state.or(present.state),
            bad_ratio: next.bad_ratio,
        }))
    }

    fn state_type(&self) -> Option<StateType> {
        self.state.as_ref().map(|factory| factory.state_type)
    }
}

impl fmt::Debug for Threads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Threads")
            .field("name_prefix", &self.name_prefix)
            .field("stack_size", &self.stack_size)
            .field("state", &self.state_type().map(|state| state.name))
            .finish_non_exhaustive()
    }
}
