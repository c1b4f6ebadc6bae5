//! A task: one allocation that holds the body, then the result.
//!
//! The scheduler sees it as a [`Job`] and the handle as a [`Slot`]. Whoever takes a task out of the
//! backlog owns its ending: it either polls the job to its end or fails it, and then publishes.

mod body;
mod cell;
mod claim;
mod shared;
mod state;

use std::sync::Arc;
use std::task::{Context, Poll};

pub(crate) use body::{Async, Blocking, Body, Form, Nonblocking};
pub use body::{Failure, Inspect};
pub(crate) use cell::Cell;
pub(crate) use claim::{Claim, Mark};
pub(crate) use shared::Shared;
pub use state::CancelListener;
pub(crate) use state::{Recipient, State, Stop};

use crate::error::Error;
use crate::function::Function;
use crate::hooks::Hooks;
use crate::runtime::{Runtime, RuntimeId};
use crate::stats::Outcome;

pub(crate) type Task = Shared<dyn Job>;

/// What one thread's calls of one function have in common.
pub(crate) struct Origin {
    pub(crate) function: Arc<Function>,
    pub(crate) hooks: Arc<Hooks>,
    pub(crate) runtime: Option<(RuntimeId, Arc<dyn Runtime>)>,
    /// Orders calls against drains. A child has its parent's, so a drain waits for it too.
    pub(crate) epoch: u64,
}

impl Origin {
    #[inline]
    pub(crate) fn runtime_id(&self) -> Option<RuntimeId> {
        self.runtime.as_ref().map(|&(id, _)| id)
    }
}

/// The executor's side of a task. No method unwinds.
pub(crate) trait Job: Send + Sync {
    fn state(&self) -> &State;

    fn origin(&self) -> &Origin;

    fn form(&self) -> Form;

    /// Runs the body in its caller's context, and stores the result unpublished. Only a
    /// [`Form::Nonblocking`] body is ever pending.
    fn poll(&self, cx: &mut Context<'_>) -> Poll<Outcome>;

    /// Drops the body and stores `error` as the result, unpublished.
    fn fail(&self, error: Error) -> Outcome;
}

/// The handle's side of a task. `R` is its route back to the executor.
pub(crate) trait Slot<T, R>: Job {
    fn route(&self) -> &R;

    fn claim(&self) -> &Claim;

    /// Takes the published result.
    fn take(&self) -> Result<T, Error>;

    /// Says that no one will take the result, so that a failure is reported instead.
    fn abandon(&self);
}
