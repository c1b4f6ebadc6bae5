//! Workers, and the engine that they pull tasks from.

mod attempt;
mod courtesy;
pub(crate) mod current;
mod engine;
mod kind;
mod thread;
pub(crate) mod waits;

use std::sync::Arc;
use std::{fmt, mem};

use attempt::Attempt;
pub(crate) use attempt::run_on_caller;
pub(crate) use engine::{Engine, fail};
pub use kind::{ExecutorConfig, Kind, StateType};

use crate::backlog::Ticket;
use crate::clock::Tick;
use crate::error::{Cause, ErrorKind};
use crate::log::{self, Level};
use crate::runtime::Runtime;
use crate::scheduler::{Assignment, Effects, Ended, Idle, Next, Scheduler, Shift};
use crate::task::Form;
use crate::unwind;

/// A licence to run an executor's tasks, one at a time. A [`Kind`] decides where.
///
/// A worker usually comes with its first task. Dropping it fails that task as
/// [`ShutDown`](ErrorKind::ShutDown), so no handle is left hanging.
pub struct Worker {
    engine: Arc<Engine>,
    shift: Shift,
    next: Next,
}

impl Worker {
    fn new(engine: Arc<Engine>, shift: Shift, first: Option<Assignment>) -> Self {
        Self {
            engine,
            shift,
            next: first.map_or(Next::Park(Tick::default()), Next::Run),
        }
    }

    /// The executor's name.
    pub fn executor(&self) -> &str {
        &self.engine.name
    }

    /// A small number, from 1, that no other living worker of the executor has.
    pub fn number(&self) -> usize {
        self.shift.number()
    }

    #[inline]
    fn assignment(&self) -> Option<&Assignment> {
        match &self.next {
            Next::Run(assignment) => Some(assignment),
            _ => None,
        }
    }

    /// Whether its task promises not to block, and so may go to
    /// [`run_one_async`](Self::run_one_async).
    pub fn is_nonblocking(&self) -> bool {
        self.assignment()
            .is_some_and(|assignment| assignment.task.form() == Form::Nonblocking)
    }

    /// The runtime that its task was called from.
    pub fn runtime(&self) -> Option<Arc<dyn Runtime>> {
        let (id, runtime) = self.assignment()?.task.origin().runtime.as_ref()?;
        Some(
            self.engine
                .hooks
                .substitutes
                .get(*id)
                .unwrap_or_else(|| runtime.clone()),
        )
    }

    /// Runs its task on this thread, in whatever runtime the thread is in. Returns the worker if
    /// there is another task for it.
    pub fn run_one(self) -> Option<Self> {
        let ended = self.attempt().map(|attempt| attempt.run(Tick::now()));
        self.carry_on(ended)
    }

    /// Like [`run_one`](Self::run_one), but pending while a `nonblocking` body is.
    pub async fn run_one_async(self) -> Option<Self> {
        let ended = match self.attempt() {
            Some(attempt) => Some(attempt.run_async().await),
            None => None,
        };
        self.carry_on(ended)
    }

    /// Fails its task as [`NoThread`](ErrorKind::NoThread), because there is nowhere to run it.
    pub fn refuse(mut self, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) {
        self.give_up(ErrorKind::NoThread, Some(cause.into().into()));
    }

    /// Reports that this worker could not be set up. Its task goes to another worker, and fails as
    /// [`NoThread`](ErrorKind::NoThread) only if there is none.
    pub fn fail(mut self, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) {
        self.withdraw(&cause.into().into());
    }

    fn withdraw(&mut self, cause: &Cause) {
        let next = mem::replace(&mut self.next, Next::Exit);
        let task = if let Next::Run(assignment) = &next {
            Some(assignment)
        } else {
            None
        };
        let warns = self.engine.update(|scheduler, now, effects| {
            scheduler.worker_failed(&self.shift, task, cause, now, effects)
        });
        if warns {
            unwind::contain(|| {
                let name = self.executor();
                let message = format!("executor {name:?} could not start a worker: {cause}");
                log::write(Level::Warn, &message);
            });
        }
    }

    fn give_up(&mut self, kind: ErrorKind, cause: Option<Cause>) {
        if let Next::Run(task) = mem::replace(&mut self.next, Next::Exit) {
            self.engine.update(|scheduler, now, effects| {
                scheduler.give_up(&task, kind, cause, now, effects)
            });
        }
    }

    #[inline]
    fn attempt(&self) -> Option<Attempt<'_>> {
        Some(Attempt {
            engine: &self.engine,
            assignment: self.assignment()?,
            on_caller: false,
        })
    }

    fn carry_on(mut self, ended: Option<(Ended, Tick)>) -> Option<Self> {
        let (ended, now) = ended.unzip();
        self.check_in(ended.as_ref(), now.unwrap_or_else(Tick::now), |_| {
            Idle::Exit
        });
        self.assignment().is_some().then_some(self)
    }

    /// Reports the task that ended, if any, and learns what to do next, in one locked section.
    #[inline]
    fn check_in<'a>(
        &mut self,
        ended: Option<&Ended>,
        now: Tick,
        idle: impl FnOnce(&Scheduler) -> Idle<'a>,
    ) {
        let finished = match (mem::replace(&mut self.next, Next::Exit), ended) {
            (Next::Run(assignment), Some(ended)) => Some((assignment, ended)),
            _ => None,
        };
        let ticket = finished.as_ref().map(|(assignment, _)| assignment.ticket);
        let (mut effects, mut lender, mut blocked) = (Effects::new(), None, false);
        let to_publish = self
            .engine
            .section(now, &mut effects, |scheduler, effects| {
                lender = finished
                    .as_ref()
                    .and_then(|(done, ended)| scheduler.finish(done.seat, ended, effects));
                let idle = idle(scheduler);
                self.next = scheduler.next(&self.shift, idle, now, effects);
                blocked = !matches!(self.next, Next::Run(_)) && scheduler.is_blocked();
                finished.and_then(|(done, _)| match idle {
                    // Without a thread of its own, a worker cannot promise to be back soon.
                    Idle::Exit => Some(done.task),
                    Idle::Spin | Idle::Park(_) => scheduler.hold(done.task, done.ticket, now),
                })
            });
        to_publish.inspect(|task| _ = task.state().publish());
        self.engine.carry_out(effects);
        if let Some(lender) = lender {
            self.next = waits::place_returned(&self.engine, lender, &self.shift)
                .map_or(Next::Exit, Next::Run);
            // The function's limit may have been all that kept another child from its stand-in.
            if ticket.is_some_and(Ticket::is_limited) {
                waits::review(&self.engine);
            }
        }
        if blocked
            && self.assignment().is_none()
            && let Some(ticket) = ticket
        {
            waits::place_not_refilled(&self.engine, ticket.id);
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.give_up(ErrorKind::ShutDown, None);
        self.engine
            .update(|scheduler, _, effects| scheduler.dismiss(&self.shift, effects));
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Worker")
            .field("executor", &self.executor())
            .field("number", &self.number())
            .finish()
    }
}
