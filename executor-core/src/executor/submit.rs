//! From a route and a body to a handle: the path that every call takes.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::backlog::{Entry, Ticket};
use crate::clock::{Nanos, Tick};
use crate::error::{Error, ErrorKind};
use crate::handle::TaskHandle;
use crate::route::Route;
use crate::scheduler::{Admitted, Caller, Receipt};
use crate::settings::Priority;
use crate::task::{
    Blocking, Body, Cell, Claim, Form, Inspect, Job, Mark, Origin, Shared, Slot, Task,
};
use crate::worker::{self, Engine, current};

/// What can differ between two calls on one route.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub(crate) priority: Priority,
    pub(crate) timeout: Option<std::time::Duration>,
    pub(crate) cancel_on_drop: bool,
}

impl Options {
    pub(crate) const DEFAULT: Self = Self {
        priority: Priority::Normal,
        timeout: None,
        cancel_on_drop: false,
    };

    #[inline]
    fn claim(&self) -> Claim {
        let claim = Claim::new(self.priority);
        claim.set(Mark::CancelOnDrop, self.cancel_on_drop);
        claim
    }
}

#[inline]
pub(crate) fn submit<B: Body>(
    route: Arc<Route>,
    options: &Options,
    body: B,
    inspect: Inspect<B::Output>,
) -> TaskHandle<B::Output> {
    let [cell, task] = Shared::pair(|| Cell::new(route, options.claim(), body, inspect));
    let receipt = dispatch(cell.route(), task.into_job(), options);
    TaskHandle::new(cell.into_slot(), receipt)
}

/// The part of [`submit`] that is not generic, and so is compiled once.
fn dispatch(route: &Route, task: Task, options: &Options) -> Receipt {
    let entry = entry(&route.origin, task, options);
    let engine = match &route.engine {
        Ok(engine) => engine,
        Err(note) => return refuse_unknown(&entry, note),
    };
    engine.inbox.push(entry).unwrap_or_else(|entry| {
        let caller = caller(&route.origin, &entry);
        let admitted = engine.update_at(entry.called, |scheduler, _, effects| {
            scheduler.submit(entry, caller, effects)
        });
        conclude(engine, admitted)
    })
}

/// Submits a closure only if it is accepted now, whatever the executor does when full.
pub(super) fn try_submit<F, T>(
    engine: &Arc<Engine>,
    route: Arc<Route>,
    options: &Options,
    body: F,
) -> Result<TaskHandle<T>, (F, Error)>
where
    F: FnOnce() -> T + Send + 'static,
    T: Send + 'static,
{
    let [cell, task] = Shared::pair(|| Cell::new(route, options.claim(), Blocking(body), |_| None));
    let origin = cell.origin();
    let entry = entry(origin, task.into_job(), options);
    let caller = caller(origin, &entry);
    let admitted = engine.update_at(entry.called, |scheduler, _, effects| {
        match scheduler.refuse_if_full(&entry, caller, effects) {
            Some(refusal) => Err(refusal),
            None => Ok(scheduler.submit(entry, caller, effects)),
        }
    });
    match admitted {
        Ok(admitted) => Ok(TaskHandle::new(
            cell.into_slot(),
            conclude(engine, admitted),
        )),
        Err(refusal) => {
            origin
                .hooks
                .finished(&origin.function, refusal.into(), Nanos(0), None);
            Err((cell.take_body().0, origin.function.error(refusal)))
        }
    }
}

#[inline]
fn entry(origin: &Origin, task: Task, options: &Options) -> Entry {
    let (ticket, called) = (Ticket::new(&origin.function, options.priority), Tick::now());
    Entry {
        task,
        ticket,
        called,
        deadline: options
            .timeout
            .map_or(Tick::NEVER, |timeout| called + timeout),
    }
}

#[inline]
fn caller(origin: &Origin, entry: &Entry) -> Caller {
    Caller {
        is_draining: current::with(|parent| parent.engine.draining.load(Ordering::Acquire))
            == Some(true),
        may_run_body: origin.runtime.is_none() || entry.task.form() == Form::Blocking,
    }
}

#[inline]
fn conclude(engine: &Arc<Engine>, admitted: Admitted) -> Receipt {
    match admitted {
        Admitted::Settled(receipt) => receipt,
        Admitted::OnCaller(assignment) => {
            worker::run_on_caller(engine, &assignment);
            Receipt {
                id: assignment.ticket.id,
                may_wait: false,
            }
        }
    }
}

#[cold]
fn refuse_unknown(entry: &Entry, note: &str) -> Receipt {
    entry.task.state().set_refused();
    let error = entry
        .task
        .origin()
        .function
        .error(ErrorKind::UnknownExecutor);
    worker::fail(entry, error.with_note(Some(note.into())));
    Receipt {
        id: entry.ticket.id,
        may_wait: false,
    }
}
