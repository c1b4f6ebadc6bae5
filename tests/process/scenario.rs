//! A program for the `process` tests to run. Its arguments are words that pick what it does.

use std::time::Duration;
use std::{env, io, thread};

use anyhow::bail;
use offload_tests::{Gate, eventually, panic_quietly, runtimes, until};
use offload_tokio::{ThreadPool, executor, offload, registry};
use peak_alloc::PeakAlloc;
use tokio::runtime::Handle;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

fn asked(word: &str) -> bool {
    env::args().skip(1).any(|argument| argument == word)
}

/// What `#[tokio::main]` expands to, with a choice of flavour.
fn main() -> anyhow::Result<()> {
    let [current_thread, multi_thread] = runtimes();
    let runtime = if asked("current-thread") {
        current_thread
    } else {
        multi_thread
    };
    runtime.block_on(async {
        let mut builder = registry();
        if asked("impatient") {
            builder = builder.drain_timeout(Duration::from_millis(1));
        }
        let _registry = asked("install").then(|| builder.install()).transpose()?;
        match env::args().nth(1).as_deref() {
            Some("leave-queued") => leave_queued().await?,
            Some("leave-sleeping") => leave_sleeping().await?,
            Some("fail-unheard") => fail_unheard(),
            Some("huge-queue") => huge_queue().await?,
            other => bail!("no scenario is called {other:?}"),
        }
        if asked("fail") {
            bail!("main failed");
        }
        Ok(())
    })
}

#[offload("cpu")]
fn blocking_task() {
    thread::sleep(Duration::from_millis(1));
    println!("finished");
}

async fn async_task(nap: Duration) {
    tokio::time::sleep(nap).await;
    println!("finished");
}

/// Leaves five tasks in a queue whose workers are all busy.
async fn leave_queued() -> anyhow::Result<()> {
    let (cpu, io) = (executor("cpu")?, executor("io")?);
    let (busy, original) = (Gate::default(), Handle::current().id());
    let runtime_stops = asked("current-thread") || !asked("install");
    let threads = cpu.stats().max_threads;
    for (io, busy) in std::iter::repeat_n((io, busy.clone()), threads) {
        drop(cpu.spawn(move || {
            busy.meet(1);
            // New tasks getting another runtime is the sign that `main` has returned.
            let runtime = || io.spawn(|| Handle::current().id()).blocking_wait().unwrap();
            eventually(|| !runtime_stops || runtime() != original);
        }));
    }
    busy.wait_for(threads);
    for _ in 0..5 {
        if asked("async") {
            cpu.spawn_async(async_task(Duration::from_millis(1)))
                .detach()
                .await?;
        } else {
            blocking_task().detach().await?;
        }
    }
    Ok(())
}

/// Leaves an async body that is already asleep on this runtime's timer.
async fn leave_sleeping() -> anyhow::Result<()> {
    let nap = Duration::from_millis(if asked("long") { 3_600_000 } else { 20 });
    let started = Gate::default();
    let signal = started.clone();
    drop(executor("io")?.spawn_async(async move {
        tokio::join!(async_task(nap), async { signal.meet(1) });
    }));
    until(|| started.arrivals() == 1).await;
    Ok(())
}

fn fail_unheard() {
    #[offload]
    fn panics() {
        panic_quietly("first line\nsecond line");
    }
    #[offload]
    fn errs() -> io::Result<()> {
        Err(io::Error::other("disk full"))
    }
    if asked("subscriber") {
        tracing_subscriber::fmt().with_ansi(false).init();
    }
    drop((panics(), errs()));
}

async fn huge_queue() -> anyhow::Result<()> {
    let before = HEAP.peak_usage();
    let pool = offload_tests::executor(ThreadPool::new(1).queue_capacity(2_000_000_000));
    futures::future::try_join_all([(); 3].map(|()| pool.spawn(|| ()))).await?;
    println!("{}", HEAP.peak_usage() - before);
    Ok(())
}
