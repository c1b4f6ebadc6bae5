//! Who is measured, and how each is set up.

mod ours;
mod peers;

use std::fmt;

use anyhow::{Result, bail};
use clap::ValueEnum;

use crate::driver::{Bench, Pool, throughput};
use crate::row::Shape;
use crate::sample::Sample;
use crate::work::Task;

/// A peer, or one of offload's interfaces.
#[derive(Clone, Copy, Debug, Eq, PartialEq, ValueEnum)]
pub(crate) enum Contender {
    /// `#[offload]` on a `fn`, with every default
    Offload,

    /// `tokio::task::spawn_blocking`
    #[value(name = "spawn_blocking")]
    SpawnBlocking,
    /// `spawn_blocking` with tokio's sharded queue
    Sharded,
    /// `spawn_blocking` behind a `Semaphore`
    Semaphore,
    /// `rayon` and a oneshot channel
    Rayon,
    /// `threadpool` and a oneshot channel
    Threadpool,
    /// `affinitypool`
    Affinitypool,
    /// `blocking::unblock`
    Blocking,

    /// `Executor::spawn`
    Spawn,
    /// `#[offload]` on an `async fn`
    AsyncFn,
    /// `#[offload]` under `#[async_trait]`, called through `dyn`
    AsyncTrait,
    /// `detach().await`, with the result sent through a oneshot channel
    Detach,
    /// `blocking_wait()` on plain threads
    BlockingWait,
    /// Low, normal and high priority in turn
    Priorities,
    /// A `max_concurrency` above the thread count
    MaxConcurrency,
    /// A `timeout` that never expires
    Timeout,
    /// A tracing subscriber, and a span around each caller
    Tracing,
    /// `ThreadPool::timings(false)`
    NoTimings,
    /// A thread that renders the Prometheus metrics once a second
    Scraped,

    /// A `nonblocking` function on `TokioTasks`
    TokioTasks,
    /// `tokio::spawn` behind a `Semaphore`
    TokioSpawn,
}

impl Contender {
    /// The other thread pools.
    pub(crate) const POOLS: &[Self] = &[
        Self::SpawnBlocking,
        Self::Sharded,
        Self::Semaphore,
        Self::Rayon,
        Self::Threadpool,
        Self::Affinitypool,
        Self::Blocking,
    ];

    /// The other ways to use our thread pool.
    pub(crate) const INTERFACES: &[Self] = &[
        Self::Spawn,
        Self::AsyncFn,
        Self::AsyncTrait,
        Self::Detach,
        Self::BlockingWait,
        Self::Priorities,
        Self::MaxConcurrency,
        Self::Timeout,
        Self::Tracing,
        Self::NoTimings,
        Self::Scraped,
    ];

    pub(crate) fn is_peer(self) -> bool {
        Self::POOLS.contains(&self) || self == Self::TokioSpawn
    }

    /// Starts the contender and runs the row on it.
    pub(crate) fn measure(self, bench: &Bench<'_>) -> Result<Sample> {
        if self.is_peer() {
            peers::measure(self, bench)
        } else {
            ours::measure(self, bench)
        }
    }
}

impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

/// Runs a contender that is built only for throughput rows with the smallest argument.
fn drive_throughput(bench: &Bench<'_>, pool: impl Pool) -> Result<Sample> {
    let Shape::Throughput(load) = bench.row.shape else {
        bail!("{} is not a throughput row", bench.row.name());
    };
    Ok(throughput::run(bench, pool, load))
}

/// Callers share a pool as they would a `static`, with no reference count to contend for.
fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// The body of every contender whose tasks are tokio tasks. It yields, so that tasks overlap.
async fn run_nonblocking(task: impl Task) -> u64 {
    tokio::task::yield_now().await;
    task.run()
}
