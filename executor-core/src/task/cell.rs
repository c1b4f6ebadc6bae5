//! The allocation behind a task, and the running of its body.

use std::sync::Arc;
use std::task::{self, Poll};

use try_lock::{Locked, TryLock};

use super::state::{Leftover, Recipient};
use super::{Body, Claim, Form, Inspect, Job, Origin, Slot, State, body::Step};
use crate::context::{Context, Values};
use crate::error::{Error, ErrorKind};
use crate::stats::Outcome;
use crate::unwind::{self, Payload};

pub(crate) struct Cell<B: Body, R> {
    state: State,
    claim: Claim,
    route: Arc<R>,
    inspect: Inspect<B::Output>,
    /// [`State`] gives it one user at a time. The lock only checks that, and never waits.
    stage: TryLock<Stage<B>>,
}

/// Its tag is a word of its own: one tucked into the body makes for slow, misaligned copies.
#[repr(usize)]
enum Stage<B: Body> {
    Pending(Option<Context>, Option<B>),
    Ended(Option<Result<B::Output, Error>>),
}

impl<B: Body> Stage<B> {
    /// The body stays where it is. The context is taken, since it has to outlast the stage.
    #[inline]
    fn open(&mut self) -> (&mut Option<B>, Context) {
        let opened = match self {
            Self::Pending(context, body) => context.take().map(|context| (body, context)),
            Self::Ended(_) => None,
        };
        opened.expect("a task is run or failed once")
    }
}

impl<B: Body, R: AsRef<Origin> + Send + Sync> Cell<B, R> {
    #[inline]
    pub(crate) fn new(route: Arc<R>, claim: Claim, body: B, inspect: Inspect<B::Output>) -> Self {
        let context = Context::capture(&(*route).as_ref().hooks.propagators);
        Self {
            state: State::new(),
            claim,
            route,
            inspect,
            stage: TryLock::new(Stage::Pending(Some(context), Some(body))),
        }
    }

    #[inline]
    fn stage(&self) -> Locked<'_, Stage<B>> {
        self.stage
            .try_lock()
            .expect("a task has one user at a time")
    }

    /// Gives back the body of a task that was never submitted.
    pub(crate) fn take_body(&self) -> B {
        let body = self.stage().open().0.take();
        body.expect("the task has not run")
    }

    #[inline]
    fn take_result(&self) -> Result<B::Output, Error> {
        let result = match &mut *self.stage() {
            Stage::Ended(result) => result.take(),
            Stage::Pending(..) => None,
        };
        result.expect("a result is taken once, after it is stored")
    }

    fn error(&self, kind: ErrorKind) -> Error {
        self.origin()
            .function
            .error(kind)
            .with_started(self.state.is_started())
    }

    fn guard(&self, user_code: impl FnOnce()) {
        let Origin {
            hooks, function, ..
        } = self.origin();
        hooks.guard(function, user_code);
    }

    /// Takes one step of the body, inside the propagators' wrappers. Only a pending body stays in `slot`.
    #[inline]
    fn step(
        &self,
        slot: &mut Option<B>,
        values: &mut Values,
        cx: &mut task::Context<'_>,
    ) -> Result<Step<B::Output>, Payload> {
        let mut step = None;
        let wrapped = unwind::catch(|| {
            values.wrap(&mut || {
                step.get_or_insert_with(|| {
                    if self.state.is_started() || self.state.try_start() {
                        return unwind::catch(|| B::step(slot, &self.state, self.origin(), cx));
                    }
                    self.guard(|| drop(slot.take()));
                    Ok(Poll::Ready(None))
                });
            });
        });
        match (step, wrapped) {
            (Some(step), Ok(())) => step,
            (Some(step), Err(payload)) => {
                self.origin()
                    .hooks
                    .report(self.error(ErrorKind::Panicked).with_payload(payload));
                step
            }
            (None, wrapped) => {
                self.guard(|| drop(slot.take()));
                Err(wrapped
                    .err()
                    .unwrap_or(Box::new("a propagator did not call the task's body")))
            }
        }
    }

    /// Stores the result, or disposes of it if the handle will not.
    #[inline]
    fn end(&self, mut stage: Locked<'_, Stage<B>>, result: Result<B::Output, Error>) -> Outcome {
        let outcome = match &result {
            Ok(value) if (self.inspect)(value).is_some() => Outcome::Failed,
            Ok(_) => Outcome::Succeeded,
            Err(error) => error.kind().into(),
        };
        *stage = Stage::Ended(Some(result));
        drop(stage);
        match self.state.end() {
            Recipient::Handle => return outcome,
            Recipient::Nobody => {
                self.dispose(self.take_result());
                return outcome;
            }
            Recipient::TooLate => match self.take_result() {
                Err(error) if error.kind() != ErrorKind::Panicked => {}
                result => self.dispose(result),
            },
        }
        Outcome::TimedOut
    }

    /// Drops a result that no one received, and reports it if it is a failure.
    fn dispose(&self, result: Result<B::Output, Error>) {
        let hooks = &self.origin().hooks;
        match result {
            Ok(value) => {
                self.guard(|| {
                    if let Some(failure) = (self.inspect)(&value) {
                        hooks.report(self.error(ErrorKind::Failed).with_note(failure.describe()));
                    }
                });
                self.guard(|| drop(value));
            }
            // The user chose these losses.
            Err(error) if matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Discarded) => {}
            Err(error) => hooks.report(error),
        }
    }
}

impl<B: Body, R: AsRef<Origin> + Send + Sync> Job for Cell<B, R> {
    #[inline]
    fn state(&self) -> &State {
        &self.state
    }

    #[inline]
    fn origin(&self) -> &Origin {
        (*self.route).as_ref()
    }

    fn form(&self) -> Form {
        B::FORM
    }

    fn poll(&self, cx: &mut task::Context<'_>) -> Poll<Outcome> {
        let mut stage = self.stage();
        let (slot, mut context) = stage.open();
        let mut entered = None;
        self.guard(|| entered = Some(context.trace.enter()));
        let result = match self.step(slot, &mut context.values, cx) {
            Ok(Poll::Ready(Some(value))) => Ok(value),
            Ok(Poll::Ready(None)) => {
                Err(self.error(self.state.stop_reason().unwrap_or(ErrorKind::Cancelled)))
            }
            Err(payload) => Err(self.error(ErrorKind::Panicked).with_payload(payload)),
            Ok(Poll::Pending) => {
                self.guard(|| drop(entered));
                *stage = Stage::Pending(Some(context), slot.take());
                return Poll::Pending;
            }
        };
        let outcome = self.end(stage, result);
        self.guard(|| drop(entered));
        self.guard(|| drop(context));
        Poll::Ready(outcome)
    }

    fn fail(&self, error: Error) -> Outcome {
        let mut stage = self.stage();
        let (slot, context) = stage.open();
        let mut entered = None;
        self.guard(|| entered = Some(context.trace.enter()));
        self.guard(|| drop(slot.take()));
        let outcome = self.end(stage, Err(error.with_started(self.state.is_started())));
        self.guard(|| drop(entered));
        self.guard(|| drop(context));
        outcome
    }
}

impl<B: Body, R: AsRef<Origin> + Send + Sync> Slot<B::Output, R> for Cell<B, R> {
    #[inline]
    fn route(&self) -> &R {
        &self.route
    }

    #[inline]
    fn claim(&self) -> &Claim {
        &self.claim
    }

    fn take(&self) -> Result<B::Output, Error> {
        if self.state.is_timed_out() {
            return Err(self.error(ErrorKind::TimedOut));
        }
        self.take_result()
    }

    fn abandon(&self) {
        match self.state.abandon() {
            Leftover::Nothing => {}
            Leftover::Result => self.dispose(self.take_result()),
            Leftover::Timeout => self.dispose(Err(self.error(ErrorKind::TimedOut))),
        }
    }
}
