//! A limit on async work that needs no threads: `TokioTasks` and `nonblocking`.
//!
//! ```text
//! cargo run -p offload-examples --example nonblocking
//! ```
//!
//! Ten thousand webhooks go out, at most a thousand at a time, all on the runtime's one thread. They
//! have the same queue, statistics and shutdown as the tasks of a thread pool.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::time::Duration;

use futures::future::try_join_all;
use offload_tokio::{Error, TokioTasks, offload};

static IN_FLIGHT: AtomicUsize = AtomicUsize::new(0);
static MOST_IN_FLIGHT: AtomicUsize = AtomicUsize::new(0);

/// `nonblocking` is a promise that the body only ever waits by `.await`.
#[offload(executor = "webhooks", nonblocking)]
async fn deliver_webhook() -> Result<ThreadId, Error> {
    MOST_IN_FLIGHT.fetch_max(IN_FLIGHT.fetch_add(1, Relaxed) + 1, Relaxed);
    tokio::time::sleep(Duration::from_millis(100)).await; // Stands in for an HTTP call.
    IN_FLIGHT.fetch_sub(1, Relaxed);
    Ok(thread::current().id())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let registry = offload_tokio::registry()
        .executor("webhooks", TokioTasks::new(1_000))
        .install()?;

    let threads = try_join_all((0..10_000).map(|_| deliver_webhook())).await?;

    println!("delivered: {}", threads.len());
    println!("most at once: {}", MOST_IN_FLIGHT.load(Relaxed));
    println!("threads used: {}", HashSet::<_>::from_iter(threads).len());

    registry.shutdown(Duration::from_secs(30)).await;
    Ok(())
}
