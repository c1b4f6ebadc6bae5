//! One driver for each [`Shape`]. All are generic, so each contender is called directly.

mod isolation;
mod memory;
mod quiet;
pub(crate) mod throughput;

use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use futures::future::BoxFuture;
use tokio::runtime::Runtime;

use crate::row::{Argument, Row, Shape};
use crate::sample::{Metric, Sample};
use crate::work::{Array, Buffer, Task, Word};

/// A way to have a task run elsewhere.
pub(crate) trait Pool<T: Task = Word>: Copy + Send + Sync + 'static {
    /// Whether a task is submitted only at its handle's first poll.
    const LAZY: bool = false;

    /// Whether handles block instead of yielding, so that callers must be plain threads.
    const BLOCKS: bool = false;

    /// Resolves to the task's handle: at once, unless the pool makes callers wait for room first.
    fn submit(self, task: T) -> impl Future<Output = impl Handle> + Send;
}

/// The result of a submitted task.
pub(crate) trait Handle: Future<Output = u64> + Send {}

impl<F: Future<Output = u64> + Send> Handle for F {}

/// What a measurement runs on.
#[derive(Debug)]
pub(crate) struct Bench<'a> {
    pub(crate) row: &'a Row,
    pub(crate) runtime: &'a Runtime,
    /// How long the measurement lasts.
    pub(crate) window: Duration,
}

impl Bench<'_> {
    /// Runs a row of any shape. Only the isolation row asks for the `bulk` pool.
    pub(crate) fn drive<P, B>(&self, pool: P, bulk: impl FnOnce() -> B) -> Sample
    where
        P: Pool<Word> + Pool<Array> + Pool<Buffer>,
        B: Pool,
    {
        match self.row.shape {
            Shape::Throughput(load) => match load.argument {
                Argument::Word => throughput::run::<Word, P>(self, pool, load),
                Argument::Array => throughput::run::<Array, P>(self, pool, load),
                Argument::Buffer => throughput::run::<Buffer, P>(self, pool, load),
            },
            Shape::Trickle => quiet::trickle(self, pool),
            Shape::Idle => quiet::idle(self, pool),
            Shape::Isolation => isolation::run(self, pool, bulk()),
            Shape::Memory => memory::run(self, pool),
        }
    }

    /// How long the workload runs before it is measured.
    fn warm_up(&self) -> Duration {
        self.window / 5
    }

    /// Runs a caller as a spawned task, to its end.
    fn run_caller<T: Send + 'static>(&self, caller: BoxFuture<'static, T>) -> T {
        self.runtime
            .block_on(self.runtime.spawn(caller))
            .expect("the caller finishes")
    }

    /// Warms up, then times `run`, which works for about the time given and counts its tasks.
    fn time_per_task(&self, run: &dyn Fn(Duration) -> u64) -> Sample {
        run(self.warm_up());
        let (wall, cpu) = (Instant::now(), ProcessTime::now());
        let tasks = run(self.window) as f64;
        Sample::from([
            (Metric::Wall, nanoseconds(wall.elapsed()) / tasks),
            (Metric::Cpu, nanoseconds(cpu.elapsed()) / tasks),
        ])
    }
}

fn nanoseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e9
}
