//! The callbacks that a registry's executors share.

use std::error::Error as _;
use std::sync::Arc;

use crate::clock::Nanos;
use crate::context::Capture;
use crate::error::{Error, ErrorKind};
use crate::function::Function;
use crate::log::{self, Level};
use crate::runtime::{Activity, Host, Substitutes};
use crate::stats::{Outcome, TaskReport};
use crate::unwind;

type FailureHook = Box<dyn Fn(&Error) + Send + Sync>;
type FinishHook = Box<dyn Fn(&TaskReport<'_>) + Send + Sync>;

pub(crate) struct Hooks {
    pub(crate) host: &'static dyn Host,
    pub(crate) on_failure: Vec<FailureHook>,
    pub(crate) on_finish: Vec<FinishHook>,
    pub(crate) propagators: Vec<Arc<dyn Capture>>,
    pub(crate) activity: Option<Arc<dyn Activity>>,
    pub(crate) substitutes: Substitutes,
}

impl Hooks {
    pub(crate) fn new(host: &'static dyn Host) -> Self {
        let (on_failure, on_finish, propagators, substitutes) = Default::default();
        Self {
            host,
            on_failure,
            on_finish,
            propagators,
            activity: None,
            substitutes,
        }
    }

    /// Reports a failure that no one is left to receive.
    #[cold]
    pub(crate) fn report(&self, error: Error) {
        let error = error.for_the_log();
        if self.on_failure.is_empty() {
            log_failure("", &error);
        }
        for hook in &self.on_failure {
            if let Err(payload) = unwind::catch(|| hook(&error)) {
                log_failure("`on_failure` panicked on this: ", &error);
                unwind::contain(|| drop(payload));
            }
        }
        let (executor, function, location) =
            (error.executor().into(), error.function(), error.location());
        if let Err(payload) = unwind::catch(|| drop(error)) {
            let error = Error::new(ErrorKind::Panicked, executor, function, location);
            let error = error.with_note(Some("in the destructor of a panic's payload".into()));
            unwind::contain(|| drop(payload));
            self.report(error);
        }
    }

    /// Runs user code on behalf of a task, other than its body, and reports a panic in it.
    #[inline]
    pub(crate) fn guard(&self, function: &Function, user_code: impl FnOnce()) {
        if let Err(payload) = unwind::catch(user_code) {
            self.report(function.error(ErrorKind::Panicked).with_payload(payload));
        }
    }

    #[inline]
    pub(crate) fn finished(
        &self,
        function: &Function,
        outcome: Outcome,
        queue_wait: Nanos,
        run_time: Option<Nanos>,
    ) {
        for hook in &self.on_finish {
            let report = TaskReport {
                executor: &function.executor,
                function: function.source.name,
                location: function.source.location,
                outcome,
                queue_wait: queue_wait.into(),
                run_time: run_time.map(Into::into),
            };
            self.guard(function, || hook(&report));
        }
    }
}

fn log_failure(prefix: &str, error: &Error) {
    unwind::contain(|| {
        let function = error.function().unwrap_or("a worker");
        let cause = error
            .source()
            .map(|cause| format!(": {cause}"))
            .unwrap_or_default();
        let location = error.location();
        log::write(
            Level::Error,
            &format!("{prefix}{function} ({location}): {error}{cause}"),
        );
    });
}
