//! Each of offload's interfaces, written as an application would write it.

use std::future::ready;
use std::hint::black_box;
use std::mem::ManuallyDrop;
use std::time::Duration;
use std::{io, thread};

use anyhow::{Result, bail};
use async_trait::async_trait;
use futures::FutureExt;
use offload_tokio::meters::Collector;
use offload_tokio::{Executor, Registry, ThreadPool, TokioTasks, offload};
use prometheus_client::encoding::text;
use tokio::sync::oneshot;

use super::{Contender, drive_throughput, leak, run_nonblocking};
use crate::driver::{Bench, Handle, Pool};
use crate::row::Row;
use crate::sample::Sample;
use crate::work::{Task, Word};

const SCRAPE_PERIOD: Duration = Duration::from_secs(1);

pub(super) fn measure(contender: Contender, bench: &Bench<'_>) -> Result<Sample> {
    let registry = install(contender, bench.row)?;
    match contender {
        Contender::Offload | Contender::NoTimings => Ok(bench.drive(Attribute, || Bulk)),
        Contender::Tracing => {
            tracing_subscriber::fmt().with_writer(io::sink).init();
            drive_throughput(bench, Attribute)
        }
        Contender::Scraped => {
            scrape(&registry, bench.window);
            drive_throughput(bench, Attribute)
        }
        Contender::Spawn => drive_throughput(bench, leak(offload_tokio::executor("main")?)),
        Contender::AsyncFn => drive_throughput(bench, AsyncFn),
        Contender::AsyncTrait => drive_throughput(bench, black_box::<&dyn Service>(&Offloaded)),
        Contender::Detach => drive_throughput(bench, Detach),
        Contender::BlockingWait => drive_throughput(bench, BlockingWait),
        Contender::Priorities => drive_throughput(bench, Priorities),
        Contender::MaxConcurrency => drive_throughput(bench, MaxConcurrency),
        Contender::Timeout => drive_throughput(bench, Timeout),
        Contender::TokioTasks => drive_throughput(bench, Nonblocking),
        other => bail!("{other} is a peer"),
    }
}

/// Installs the registry for the rest of the process.
fn install(contender: Contender, row: &Row) -> Result<Registry> {
    let mut pool = ThreadPool::new(row.main_threads());
    if let Some(capacity) = row.queue {
        pool = pool.queue_capacity(capacity);
    }

    let registry = offload_tokio::registry();
    let registry = match contender {
        Contender::TokioTasks => registry.executor("main", TokioTasks::new(row.threads)),
        Contender::NoTimings => registry.executor("main", pool.timings(false)),
        _ => registry.executor("main", pool),
    };
    let registry = match row.bulk_threads() {
        0 => registry.allow_missing("bulk"),
        threads => registry.executor("bulk", ThreadPool::new(threads)),
    };
    let guard = ManuallyDrop::new(registry.install()?);
    Ok(Registry::clone(&guard))
}

/// The first reading falls inside the measurement, even one shorter than the period.
fn scrape(registry: &Registry, window: Duration) {
    let mut prometheus = prometheus_client::registry::Registry::default();
    prometheus.register_collector(Box::new(Collector::new(registry)));
    thread::spawn(move || {
        thread::sleep(SCRAPE_PERIOD.min(window / 2));
        loop {
            let mut page = String::new();
            text::encode(&mut page, &prometheus).expect("a string takes any text");
            black_box(page);
            thread::sleep(SCRAPE_PERIOD);
        }
    });
}

#[offload(executor = "main")]
fn run<T: Task>(task: T) -> u64 {
    task.run()
}

#[derive(Clone, Copy)]
struct Attribute;

impl<T: Task> Pool<T> for Attribute {
    fn submit(self, task: T) -> impl Future<Output = impl Handle> + Send {
        ready(run(task).map(Result::unwrap))
    }
}

#[derive(Clone, Copy)]
struct Bulk;

impl Pool for Bulk {
    fn submit(self, task: Word) -> impl Future<Output = impl Handle> + Send {
        #[offload(executor = "bulk")]
        fn run_bulk(task: Word) -> u64 {
            task.run()
        }
        ready(run_bulk(task).map(Result::unwrap))
    }
}

impl Pool for &'static Executor {
    fn submit(self, task: Word) -> impl Future<Output = impl Handle> + Send {
        ready(self.spawn(move || task.run()).map(Result::unwrap))
    }
}

#[derive(Clone, Copy)]
struct AsyncFn;

impl Pool for AsyncFn {
    const LAZY: bool = true;

    fn submit(self, task: Word) -> impl Future<Output = impl Handle> + Send {
        #[offload(executor = "main", or_panic)]
        async fn run_async(task: Word) -> u64 {
            task.run()
        }
        ready(run_async(task))
    }
}

#[async_trait]
trait Service: Sync {
    async fn serve(&self, task: Word) -> u64;
}

#[derive(Clone, offload_tokio::Shareable)]
struct Offloaded;

#[async_trait]
impl Service for Offloaded {
    #[offload(executor = "main", or_panic)]
    async fn serve(&self, task: Word) -> u64 {
        task.run()
    }
}

impl Pool for &'static dyn Service {
    const LAZY: bool = true;

    fn submit(self, task: Word) -> impl Future<Output = impl Handle> + Send {
        ready(self.serve(task))
    }
}

#[derive(Clone, Copy)]
struct Detach;

impl Pool for Detach {
    fn submit(self, task: Word) -> impl Future<Output = impl Handle> + Send {
        #[offload(executor = "main")]
        fn run_and_send(task: Word, result: oneshot::Sender<u64>) {
            _ = result.send(task.run());
        }
        let (sender, receiver) = oneshot::channel();
        run_and_send(task, sender).detach().map(|accepted| {
            accepted.expect("the task is accepted");
            receiver.map(Result::unwrap)
        })
    }
}

#[derive(Clone, Copy)]
struct BlockingWait;

impl Pool for BlockingWait {
    const BLOCKS: bool = true;

    fn submit(self, task: Word) -> impl Future<Output = impl Handle> + Send {
        let handle = run(task);
        ready(async { handle.blocking_wait().unwrap() })
    }
}

#[derive(Clone, Copy)]
struct Priorities;

impl Pool for Priorities {
    fn submit(self, task: Word) -> impl Future<Output = impl Handle> + Send {
        #[offload(executor = "main", priority = "low")]
        fn run_low(task: Word) -> u64 {
            task.run()
        }
        #[offload(executor = "main", priority = "high")]
        fn run_high(task: Word) -> u64 {
            task.run()
        }
        let handle = match task.id % 3 {
            0 => run_low(task),
            1 => run(task),
            _ => run_high(task),
        };
        ready(handle.map(Result::unwrap))
    }
}

#[derive(Clone, Copy)]
struct MaxConcurrency;

impl Pool for MaxConcurrency {
    fn submit(self, task: Word) -> impl Future<Output = impl Handle> + Send {
        #[offload(executor = "main", max_concurrency = 8)]
        fn run_limited(task: Word) -> u64 {
            task.run()
        }
        ready(run_limited(task).map(Result::unwrap))
    }
}

#[derive(Clone, Copy)]
struct Timeout;

impl Pool for Timeout {
    fn submit(self, task: Word) -> impl Future<Output = impl Handle> + Send {
        #[offload(executor = "main", timeout = "10s")]
        fn run_timed(task: Word) -> u64 {
            task.run()
        }
        ready(run_timed(task).map(Result::unwrap))
    }
}

#[derive(Clone, Copy)]
struct Nonblocking;

impl Pool for Nonblocking {
    const LAZY: bool = true;

    fn submit(self, task: Word) -> impl Future<Output = impl Handle> + Send {
        #[offload(executor = "main", nonblocking, or_panic)]
        async fn run_as_tokio_task(task: Word) -> u64 {
            run_nonblocking(task).await
        }
        ready(run_as_tokio_task(task))
    }
}
