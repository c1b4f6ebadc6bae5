//! Other people's pools, each called in the cheapest way that it offers.

use std::future::ready;

use anyhow::{Result, bail};
use futures::FutureExt;
use tokio::sync::{Semaphore, oneshot};
use tokio::task::spawn_blocking;

use super::{Contender, drive_throughput, leak, run_nonblocking};
use crate::driver::{Bench, Handle, Pool};
use crate::sample::Sample;
use crate::work::Task;

/// The queue capacity of `ThreadPool::new`, which the semaphore matches.
const DEFAULT_QUEUE: usize = 1024;

pub(super) fn measure(peer: Contender, bench: &Bench<'_>) -> Result<Sample> {
    let row = bench.row;
    let (main, bulk) = (row.main_threads(), row.bulk_threads());
    Ok(match peer {
        // The runtime was built with the row's thread count.
        Contender::SpawnBlocking | Contender::Sharded => {
            bench.drive(SpawnBlocking, || SpawnBlocking)
        }
        Contender::Semaphore => {
            let bounded = |permits| Bounded(leak(Semaphore::new(permits)));
            let queue = row.queue.unwrap_or(DEFAULT_QUEUE);
            bench.drive(bounded(main + queue), || bounded(bulk))
        }
        Contender::Rayon => {
            let pool = |threads| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
                leak(pool.expect("rayon starts its threads"))
            };
            bench.drive(pool(main), || pool(bulk))
        }
        Contender::Threadpool => {
            let pool = |threads| leak(threadpool::ThreadPool::new(threads));
            bench.drive(pool(main), || pool(bulk))
        }
        Contender::Affinitypool => {
            let pool = |threads| leak(affinitypool::Threadpool::new(threads));
            bench.drive(pool(main), || pool(bulk))
        }
        Contender::Blocking => {
            blocking::set_max_blocking_threads(row.threads.try_into()?);
            bench.drive(Unblock, || Unblock)
        }
        Contender::TokioSpawn => drive_throughput(bench, TokioSpawn(leak(Semaphore::new(main))))?,
        other => bail!("{other} is not a peer"),
    })
}

#[derive(Clone, Copy)]
struct SpawnBlocking;

impl<T: Task> Pool<T> for SpawnBlocking {
    fn submit(self, task: T) -> impl Future<Output = impl Handle> + Send {
        ready(spawn_blocking(move || task.run()).map(Result::unwrap))
    }
}

/// The task holds the permit, so the bound survives a caller that gives up, as ours does.
#[derive(Clone, Copy)]
struct Bounded(&'static Semaphore);

impl<T: Task> Pool<T> for Bounded {
    fn submit(self, task: T) -> impl Future<Output = impl Handle> + Send {
        self.0.acquire().map(|permit| {
            let permit = permit.expect("the semaphore stays open");
            spawn_blocking(move || {
                let _permit = permit;
                task.run()
            })
            .map(Result::unwrap)
        })
    }
}

impl<T: Task> Pool<T> for &'static rayon::ThreadPool {
    fn submit(self, task: T) -> impl Future<Output = impl Handle> + Send {
        let (sender, receiver) = oneshot::channel();
        self.spawn(move || _ = sender.send(task.run()));
        ready(receiver.map(Result::unwrap))
    }
}

impl<T: Task> Pool<T> for &'static threadpool::ThreadPool {
    fn submit(self, task: T) -> impl Future<Output = impl Handle> + Send {
        let (sender, receiver) = oneshot::channel();
        self.execute(move || _ = sender.send(task.run()));
        ready(receiver.map(Result::unwrap))
    }
}

impl<T: Task> Pool<T> for &'static affinitypool::Threadpool {
    fn submit(self, task: T) -> impl Future<Output = impl Handle> + Send {
        ready(self.spawn(move || task.run()))
    }
}

#[derive(Clone, Copy)]
struct Unblock;

impl<T: Task> Pool<T> for Unblock {
    fn submit(self, task: T) -> impl Future<Output = impl Handle> + Send {
        ready(blocking::unblock(move || task.run()))
    }
}

#[derive(Clone, Copy)]
struct TokioSpawn(&'static Semaphore);

impl<T: Task> Pool<T> for TokioSpawn {
    fn submit(self, task: T) -> impl Future<Output = impl Handle> + Send {
        self.0.acquire().map(|permit| {
            let permit = permit.expect("the semaphore stays open");
            tokio::spawn(async move {
                let _permit = permit;
                run_nonblocking(task).await
            })
            .map(Result::unwrap)
        })
    }
}
