//! One suite for policies, cancellation and shutdown. Each test runs on every kind of executor, with
//! every form of body, called from both flavours of runtime.

mod cancellation;
mod policies;
mod shutdown;

use std::time::Duration;

use offload_tests::{Failures, Gate, mute_log, on_each_runtime, until, wait, watched};
use offload_tokio::{
    Executor, ExecutorConfig, TaskBuilder, TaskHandle, ThreadPool, TokioTasks, WhenFull,
};

#[derive(Clone, Copy, Debug)]
enum Kind {
    ThreadPool,
    ApplicationRuntime,
    DedicatedRuntime,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Blocking,
    Async,
    Nonblocking,
}

/// The settings that the kinds have in common.
#[derive(Clone, Copy)]
struct Limits {
    max: usize,
    queue: usize,
    when_full: WhenFull,
    max_waiting: Option<usize>,
    max_unattended: usize,
    queue_timeout: Option<Duration>,
}

/// Room for one running task and one queued.
const SMALL: Limits = Limits {
    max: 1,
    queue: 1,
    when_full: WhenFull::Wait,
    max_waiting: None,
    max_unattended: usize::MAX,
    queue_timeout: None,
};

impl Kind {
    fn config(self, limits: Limits) -> ExecutorConfig {
        macro_rules! limited {
            ($config:expr) => {{
                let mut config = $config
                    .queue_capacity(limits.queue)
                    .when_full(limits.when_full)
                    .max_unattended(limits.max_unattended);
                if let Some(tasks) = limits.max_waiting {
                    config = config.max_waiting(tasks);
                }
                if let Some(timeout) = limits.queue_timeout {
                    config = config.queue_timeout(timeout);
                }
                config.into()
            }};
        }
        match self {
            Self::ThreadPool => limited!(ThreadPool::new(limits.max)),
            Self::ApplicationRuntime => limited!(TokioTasks::new(limits.max)),
            Self::DedicatedRuntime => limited!(TokioTasks::new(limits.max).dedicated(2)),
        }
    }
}

/// An executor under test, and the form that its tasks take.
#[derive(Clone)]
struct Rig {
    executor: Executor,
    failures: Failures,
    kind: Kind,
    form: Form,
}

fn on_every_kind(limits: Limits, test: impl AsyncFn(Rig)) {
    use Kind::{ApplicationRuntime, DedicatedRuntime, ThreadPool};
    mute_log();
    on_each_runtime(async || {
        for kind in [ThreadPool, ApplicationRuntime, DedicatedRuntime] {
            for form in [Form::Blocking, Form::Async, Form::Nonblocking] {
                println!("  {form:?} bodies on {kind:?}");
                let (executor, failures) = watched(kind.config(limits));
                let rig = Rig {
                    executor,
                    failures,
                    kind,
                    form,
                };
                test(rig).await;
            }
        }
    });
}

trait Body: Future<Output: Send + 'static> + Send + 'static {}

impl<F: Future<Output: Send + 'static> + Send + 'static> Body for F {}

impl Rig {
    fn spawn<B: Body>(&self, body: B) -> TaskHandle<B::Output> {
        self.spawn_as(self.executor.task(), body)
    }

    fn spawn_as<B: Body>(&self, task: TaskBuilder<'_>, body: B) -> TaskHandle<B::Output> {
        match self.form {
            Form::Blocking => task.spawn(|| wait(body)),
            Form::Async => task.spawn_async(body),
            Form::Nonblocking => task.spawn_nonblocking(body),
        }
    }

    /// Starts a task that holds its place until the gate is opened.
    async fn hold(&self) -> (Gate, TaskHandle<()>) {
        let gate = Gate::default();
        let handle = self.spawn_as(self.executor.task().name("holder"), gate.async_body());
        until(|| gate.arrivals() == 1).await;
        (gate, handle)
    }

    /// How many tasks are active, queued and waiting.
    fn load(&self) -> [usize; 3] {
        let stats = self.executor.stats();
        [stats.active, stats.queued, stats.waiting]
    }

    /// Waits until the executor is empty, and checks that the counters add up.
    async fn settle(&self) {
        until(|| self.load() == [0; 3]).await;
        let tasks = self.executor.stats().tasks;
        assert_eq!(tasks.submitted, tasks.ended());
    }
}
