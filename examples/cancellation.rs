//! Stopping work that no one wants any more: by `cancel`, by a timeout, and by dropping a future.
//!
//! ```text
//! cargo run -p offload-examples --example cancellation
//! ```
//!
//! A thread cannot be killed, so a long blocking body checks `is_cancelled()` as it goes. The pool
//! here has one thread: if any task failed to stop, the next could never start.

use std::time::Duration;
use std::{future, io};

use offload_tokio::{ThreadPool, is_cancelled, offload};
use tokio::sync::oneshot;

/// Counts until it is told to stop.
fn count_primes() -> usize {
    let is_prime = |n: &u64| (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
    (2..)
        .take_while(|_| !is_cancelled())
        .filter(is_prime)
        .count()
}

#[offload]
fn search(started: oneshot::Sender<()>) -> usize {
    let _ = started.send(());
    count_primes()
}

#[offload(timeout = "50ms")]
fn search_briefly() -> usize {
    count_primes()
}

#[offload]
async fn wait_for_ever() -> io::Result<()> {
    future::pending().await
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let registry = offload_tokio::registry()
        .executor("search", ThreadPool::new(1))
        .default_executor("search")
        .install()?;

    let (started, has_started) = oneshot::channel();
    let running = search(started);
    has_started.await?;

    // A task that has not started never will.
    let queued = search(oneshot::channel().0);
    queued.cancel();
    println!(
        "cancelled in the queue: {:?}",
        queued.await.map_err(|error| error.kind())
    );

    // A running one decides for itself when to stop, and its handle gives what it returns.
    tokio::time::sleep(Duration::from_millis(50)).await;
    running.cancel();
    println!("cancelled while running: {} primes so far", running.await?);

    // A timeout answers the caller on time, and cancels the task.
    let late = search_briefly().await;
    println!("past its timeout: {:?}", late.map_err(|error| error.kind()));

    // An `async fn` stops at its next `.await` when it is dropped, as it would without the attribute.
    let dropped = tokio::time::timeout(Duration::from_millis(50), wait_for_ever()).await;
    println!("dropped by its caller: {dropped:?}");

    let report = registry.shutdown(Duration::from_secs(30)).await;
    println!("every task stopped: {}", report.is_clean());
    Ok(())
}
