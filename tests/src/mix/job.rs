//! The tasks of the mix, and the check of each result.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::thread::{self, ThreadId};
use std::time::Duration;

use fastrand::Rng;
use futures::future::join_all;
use offload_tokio::{Error, Outcome, Priority, TaskBuilder, TaskHandle, offload};

use super::World;
use super::config::{MAX_THREADS, one_of};
use crate::{Gate, Held, panic_quietly, wait};

/// The `max_concurrency` of [`scarce`].
pub(super) const SCARCE: usize = 2;

/// The call's number, as a value or as an error.
type Output = Result<u64, u64>;

#[derive(Clone)]
pub(super) enum Work {
    Nothing,
    Yield,
    Sleep,
    Panic,
    /// Blocks until the executor is full of such tasks.
    Meet(Gate),
    /// Calls children, which may have children up to this depth.
    Nest {
        depth: u8,
        rng: Rng,
    },
}

impl Work {
    fn random(depth: u8, rng: &mut Rng) -> Self {
        match rng.u8(..32) {
            0..12 if depth > 0 => Self::Nest {
                depth: depth - 1,
                rng: rng.fork(),
            },
            12 => Self::Sleep,
            13..15 => Self::Panic,
            15..20 => Self::Yield,
            _ => Self::Nothing,
        }
    }
}

/// A task's argument.
pub(super) struct Job {
    record: Record,
    target: usize,
    work: Work,
    caller: ThreadId,
    _argument: Held,
}

/// What both ends know of a call.
#[derive(Clone)]
struct Record {
    world: Arc<World>,
    number: u64,
    runs: Arc<AtomicU8>,
}

/// A task's handle, with the means to check its result.
pub(super) struct Call {
    pub(super) handle: TaskHandle<Output>,
    record: Record,
}

#[offload("io", max_concurrency = SCARCE)]
fn scarce(job: Job, fails: bool) -> Result<u64, u64> {
    let _running = job.record.world.scarce.hold();
    wait(job.run()).and_then(if fails { Err } else { Ok })
}

/// Makes a call of any sort, unless `try_spawn` refuses it.
pub(super) fn random_call(world: &Arc<World>, depth: u8, rng: &mut Rng) -> Option<Call> {
    if rng.u8(..8) == 0 {
        let job = Job::new(world, 0, Work::random(0, rng));
        return Some(job.submit(|job| scarce(job, rng.bool())));
    }
    let (target, form) = (rng.usize(..2), rng.u8(..8));
    // Under `CallerRuns` a nonblocking body runs its child itself, so that child must not wait.
    let depth = if form < 2 { depth.min(1) } else { depth };
    let job = Job::new(world, target, Work::random(depth, rng));
    let task = job.random_options(world.targets[target].executor.task(), rng);
    Some(match form {
        0..2 => job.submit(|job| task.spawn_nonblocking(job.run())),
        2..4 => job.submit(|job| task.spawn_async(job.run())),
        4..7 => job.submit(|job| task.spawn(|| wait(job.run()))),
        _ => {
            let record = job.record.clone();
            let accepted = task.try_spawn(|| wait(job.run()));
            let handle = accepted
                .map_err(|refused| record.failed(refused.error()))
                .ok()?;
            Call { handle, record }
        }
    })
}

impl Job {
    pub(super) fn new(world: &Arc<World>, target: usize, work: Work) -> Self {
        let record = Record {
            world: world.clone(),
            number: world.calls.fetch_add(1, SeqCst),
            runs: Arc::default(),
        };
        let (caller, _argument) = (thread::current().id(), world.arguments.hold());
        Self {
            record,
            target,
            work,
            caller,
            _argument,
        }
    }

    /// Calls a function that the executor learns is brief, which opens its fast paths.
    pub(super) fn spawn_tiny(self) -> Call {
        let executor = self.record.world.targets[self.target].executor.clone();
        self.submit(|job| executor.spawn(|| wait(job.run())))
    }

    fn submit(self, spawn: impl FnOnce(Self) -> TaskHandle<Output>) -> Call {
        Call {
            record: self.record.clone(),
            handle: spawn(self),
        }
    }

    fn random_options<'a>(&self, task: TaskBuilder<'a>, rng: &mut Rng) -> TaskBuilder<'a> {
        match rng.u8(..8) {
            0 => task.priority(one_of(rng, [Priority::Low, Priority::High])),
            // A panic after a timeout is reported as well, which would unbalance the books.
            1 if !matches!(self.work, Work::Panic) => task.timeout(Duration::from_micros(one_of(
                rng,
                [0, 200, 2_000, 2_000_000],
            ))),
            _ => task,
        }
    }

    async fn run(self) -> Output {
        let Record {
            world,
            number,
            runs,
        } = &self.record;
        assert_eq!(runs.fetch_add(1, SeqCst), 0, "a task ran twice");
        let needs_place = !matches!(self.work, Work::Nest { .. });
        let has_place = needs_place && self.caller != thread::current().id();
        let _working = has_place.then(|| world.targets[self.target].working.hold());
        match self.work.clone() {
            Work::Nothing => {}
            Work::Yield => yield_once().await,
            Work::Sleep => thread::sleep(Duration::from_micros(50)),
            Work::Meet(gate) => gate.meet(MAX_THREADS),
            Work::Nest { depth, mut rng } => nest(world, depth, &mut rng).await,
            Work::Panic => {
                world.panics.fetch_add(1, SeqCst);
                panic_quietly("on purpose");
            }
        }
        Ok(*number)
    }
}

async fn nest(world: &Arc<World>, depth: u8, rng: &mut Rng) {
    let children = (0..rng.u8(1..=3)).filter_map(|_| random_call(world, depth, rng));
    let children = Vec::from_iter(children).into_iter();
    match rng.u8(..8) {
        0 => drop(children),
        1 => drop(join_all(children.map(Call::detach)).await),
        2 => drop(futures::FutureExt::now_or_never(join_all(
            children.map(Call::result),
        ))),
        3..5 => {
            for child in children {
                drop(child.result().await);
            }
        }
        _ => drop(join_all(children.map(Call::result)).await),
    }
}

impl Call {
    pub(super) async fn result(self) -> Result<(), Error> {
        let Self { handle, record } = self;
        let output = handle.await.inspect_err(|error| record.failed(error))?;
        let number = output.inspect_err(|_| record.world.heard.add(Outcome::Failed));
        let (Ok(number) | Err(number)) = number;
        assert_eq!((number, record.runs.load(SeqCst)), (record.number, 1));
        Ok(())
    }

    pub(super) async fn detach(self) {
        let Self { handle, record } = self;
        drop(
            handle
                .detach()
                .await
                .inspect_err(|error| record.failed(error)),
        );
    }
}

impl Record {
    fn failed(&self, error: &Error) {
        self.world.heard.add(error.kind());
        let ran = self.runs.load(SeqCst) > 0;
        assert!(error.started() || !ran, "a task ran, though {error:?}");
    }
}

/// Tokio's own `yield_now` would wait for its runtime, which a body that runs on its caller blocks.
async fn yield_once() {
    std::future::poll_fn(|cx| {
        cx.waker().wake_by_ref();
        std::task::Poll::Ready(())
    })
    .await;
    futures::pending!();
}
