//! Fire and forget, without flooding the executor or losing a failure.
//!
//! ```text
//! cargo run -p offload-examples --example backpressure
//! ```
//!
//! `detach().await` resolves when the task is accepted, not when it ends. So a fast producer slows
//! to the pool's pace, and the backlog never outgrows the queue. The executor logs that it is
//! saturated, which here is as intended.

use std::thread;
use std::time::Duration;

use anyhow::ensure;
use offload_tokio::{Outcome, ThreadPool, offload};

#[offload(executor = "mail")]
fn send_newsletter(subscriber: u32) -> anyhow::Result<()> {
    thread::sleep(Duration::from_millis(5)); // Stands in for a mail server.
    ensure!(subscriber != 404, "subscriber {subscriber} has no mailbox");
    Ok(())
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let registry = offload_tokio::registry()
        .executor("mail", ThreadPool::new(4).queue_capacity(16))
        // No one awaits a detached task, so its failure comes here.
        .on_failure(|error| println!("on_failure: {error}"))
        .install()?;
    let mail = offload_tokio::executor("mail")?;

    let mut longest_backlog = 0;
    for subscriber in 0..500 {
        send_newsletter(subscriber).detach().await?;
        let stats = mail.stats();
        longest_backlog = longest_backlog.max(stats.queued + stats.waiting);
    }

    // The last few are still queued, and a shutdown finishes them.
    registry.shutdown(Duration::from_secs(30)).await;

    let tasks = mail.stats().tasks;
    println!("sent: {}", tasks.count(Outcome::Succeeded));
    println!("failed: {}", tasks.count(Outcome::Failed));
    println!("longest backlog: {longest_backlog}");
    Ok(())
}
