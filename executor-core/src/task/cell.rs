//! The allocation behind a task, and the running of its body.

use std::mem;
use std::sync::Arc;
use std::task::{self, Poll};

use super::state::{Leftover, Recipient};
use super::{Body, Form, Inspect, Job, Origin, Slot, State, body::Step};
use crate::context::{Context, Values};
use crate::error::{Error, ErrorKind};
use crate::stats::Outcome;
use crate::sync::Mutex;
use crate::unwind::{self, Payload};

pub(crate) struct Cell<B: Body, R> {
    state: State,
    route: Arc<R>,
    inspect: Inspect<B::Output>,
    /// Never contended, since [`State`] gives it one user at a time. The lock is what makes that
    /// safe Rust, and is held only to move a value in or out.
    stage: Mutex<Stage<B>>,
}

enum Stage<B: Body> {
    Pending(B, Context),
    Ended(Result<B::Output, Error>),
    Empty,
}

impl<B: Body, R: AsRef<Origin> + Send + Sync> Cell<B, R> {
    #[inline]
    pub(crate) fn new(route: Arc<R>, body: B, inspect: Inspect<B::Output>) -> Self {
        let context = Context::capture(&(*route).as_ref().hooks.propagators);
        Self {
            state: State::new(),
            route,
            inspect,
            stage: Mutex::new(Stage::Pending(body, context)),
        }
    }

    #[inline]
    fn replace(&self, stage: Stage<B>) -> Stage<B> {
        mem::replace(&mut *self.stage.lock(), stage)
    }

    /// For the one owner of the task's ending.
    #[inline]
    pub(crate) fn take_body(&self) -> (B, Context) {
        match self.replace(Stage::Empty) {
            Stage::Pending(body, context) => (body, context),
            _ => unreachable!("a task is run or failed once"),
        }
    }

    #[inline]
    fn take_result(&self) -> Result<B::Output, Error> {
        match self.replace(Stage::Empty) {
            Stage::Ended(result) => result,
            _ => unreachable!("a result is taken once, after it is stored"),
        }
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

    /// Takes one step of the body, inside the propagators' wrappers.
    #[inline]
    fn step(
        &self,
        body: B,
        values: &mut Values,
        cx: &mut task::Context<'_>,
    ) -> Result<Step<B>, Payload> {
        let (mut body, mut step) = (Some(body), None);
        let wrapped = unwind::catch(|| {
            values.wrap(&mut || {
                let Some(body) = body.take() else { return };
                if self.state.is_started() || self.state.try_start() {
                    step = Some(unwind::catch(|| body.step(&self.state, self.origin(), cx)));
                } else {
                    self.guard(|| drop(body));
                    step = Some(Ok(Step::Stopped));
                }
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
                self.guard(|| drop(body));
                Err(wrapped
                    .err()
                    .unwrap_or(Box::new("a propagator did not call the task's body")))
            }
        }
    }

    /// Stores the result, or disposes of it if the handle will not.
    #[inline]
    fn end(&self, result: Result<B::Output, Error>) -> Outcome {
        let outcome = match &result {
            Ok(value) if (self.inspect)(value).is_some() => Outcome::Failed,
            Ok(_) => Outcome::Succeeded,
            Err(error) => error.kind().into(),
        };
        self.replace(Stage::Ended(result));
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
        let (body, mut context) = self.take_body();
        let mut entered = None;
        self.guard(|| entered = Some(context.trace.enter()));
        let ended = match self.step(body, &mut context.values, cx) {
            Ok(Step::Pending(body)) => Err(body),
            Ok(Step::Returned(value)) => Ok(Ok(value)),
            Ok(Step::Stopped) => Ok(Err(
                self.error(self.state.stop_reason().unwrap_or(ErrorKind::Cancelled))
            )),
            Err(payload) => Ok(Err(self.error(ErrorKind::Panicked).with_payload(payload))),
        };
        let ended = ended.map(|result| self.end(result));
        self.guard(|| drop(entered));
        match ended {
            Ok(outcome) => {
                self.guard(|| drop(context));
                Poll::Ready(outcome)
            }
            Err(body) => {
                self.replace(Stage::Pending(body, context));
                Poll::Pending
            }
        }
    }

    fn fail(&self, error: Error) -> Outcome {
        let (body, context) = self.take_body();
        let mut entered = None;
        self.guard(|| entered = Some(context.trace.enter()));
        self.guard(|| drop(body));
        let outcome = self.end(Err(error.with_started(self.state.is_started())));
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
