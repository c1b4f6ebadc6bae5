//! Each scheduling option reaches the executor.

use std::io;
use std::sync::mpsc;

use futures::future::try_join_all;
use futures::poll;
use offload_tokio::{ErrorKind, ThreadPool, offload};
use tokio::sync::oneshot;

use crate::support::{Log, occupy};

#[offload("one")]
fn note(log: &Log, entry: &str) {
    log.push(entry);
}

#[tokio::test]
async fn a_dropped_handle_finishes_and_a_dropped_future_cancels_unless_on_drop_says_otherwise() {
    #[offload("one", on_drop = "cancel")]
    fn cancelled_handle(log: &Log) {
        log.push("cancelled handle");
    }
    #[offload("one", or_panic)]
    async fn future(log: &Log) {
        log.push("future");
    }
    #[offload("one", or_panic, on_drop = "finish")]
    async fn finished_future(log: &Log) {
        log.push("finished future");
    }

    let _registry = offload_tokio::registry()
        .executor("one", ThreadPool::new(1))
        .enter()
        .unwrap();
    let log = Log::default();
    let occupied = occupy("one").await;
    drop(note(&log, "handle"));
    drop(cancelled_handle(&log));
    assert!(poll!(Box::pin(future(&log))).is_pending());
    assert!(poll!(Box::pin(finished_future(&log))).is_pending());
    drop(occupied);

    note(&log, "last").await.unwrap();
    assert_eq!(log.take(), ["handle", "finished future", "last"]);
}

#[tokio::test]
async fn timeout_fails_a_call_that_does_not_finish() {
    #[offload(timeout = "20ms")]
    fn stuck(gate: mpsc::Receiver<()>) {
        gate.recv().unwrap_err();
    }

    let (_open, gate) = mpsc::channel();
    assert_eq!(stuck(gate).await.unwrap_err().kind(), ErrorKind::TimedOut);
}

#[tokio::test]
async fn priority_orders_the_queue() {
    #[offload("one", priority = "low")]
    fn low(log: &Log) {
        log.push("low");
    }
    #[offload("one", priority = "normal")]
    fn normal(log: &Log) {
        log.push("normal");
    }
    #[offload("one", priority = "high")]
    fn high(log: &Log) {
        log.push("high");
    }

    let _registry = offload_tokio::registry()
        .executor("one", ThreadPool::new(1))
        .enter()
        .unwrap();
    let log = Log::default();
    let occupied = occupy("one").await;
    let handles = [low(&log), normal(&log), high(&log)];
    drop(occupied);
    try_join_all(handles).await.unwrap();
    assert_eq!(log.take(), ["high", "normal", "low"]);
}

#[tokio::test]
async fn max_concurrency_holds_calls_back_without_holding_a_thread() {
    const LIMIT: usize = 1;

    #[offload("one", max_concurrency = LIMIT)]
    fn scarce(log: &Log, entry: &str, gate: mpsc::Receiver<()>) {
        gate.recv().unwrap_err();
        log.push(entry);
    }

    let _registry = offload_tokio::registry()
        .executor("one", ThreadPool::new(2))
        .enter()
        .unwrap();
    let log = Log::default();
    let (open, gate) = mpsc::channel();
    let handles = [
        scarce(&log, "first", gate),
        scarce(&log, "second", mpsc::channel().1),
    ];
    note(&log, "other").await.unwrap();
    drop(open);
    try_join_all(handles).await.unwrap();
    assert_eq!(log.take(), ["other", "first", "second"]);
}

#[offload("one", nonblocking)]
async fn relay(prefix: &str, value: oneshot::Receiver<u8>) -> io::Result<String> {
    let value = value.await.map_err(io::Error::other)?;
    Ok(format!(
        "{prefix}{value} on {}",
        crate::support::executor_name()
    ))
}

#[tokio::test]
async fn a_nonblocking_body_also_runs_on_a_thread_pool() {
    let _registry = offload_tokio::registry()
        .executor("one", ThreadPool::new(1))
        .enter()
        .unwrap();
    let (sender, value) = oneshot::channel();
    sender.send(1).unwrap();
    assert_eq!(relay("#", value).await.unwrap(), "#1 on one");
}
