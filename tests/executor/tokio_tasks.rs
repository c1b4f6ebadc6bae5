//! What is particular to `TokioTasks`. `every_kind` has the rest.

use std::collections::HashSet;
use std::future::pending;
use std::thread;
use std::time::Duration;

use futures::future::try_join_all;
use offload_tests::{
    Gate, Gauge, HANG, OnDrop, eventually, executor, kind, mute_log, on_each_runtime, runtimes,
    until, wait, watched,
};
use offload_tokio::ErrorKind::{NoThread, ShutDown};
use offload_tokio::{Executor, ThreadPool, TokioTasks};
use tokio::runtime::Handle;
use tokio::time::{Instant, sleep};

#[tokio::test(start_paused = true)]
async fn a_hundred_thousand_nonblocking_calls_sleep_at_once_with_no_thread_each() {
    const HOUR: Duration = Duration::from_secs(3600);
    let tasks = executor(TokioTasks::new(100_000));
    let (asleep, start) = (Gauge::default(), Instant::now());
    let handles = std::iter::repeat_n(asleep.clone(), 100_000).map(|asleep| {
        tasks.task().spawn_nonblocking(async move {
            let _asleep = asleep.hold();
            sleep(HOUR).await;
            thread::current().id()
        })
    });
    let mut threads = HashSet::new();
    for handle in Vec::from_iter(handles) {
        threads.insert(handle.await.unwrap());
    }
    assert_eq!((asleep.peak(), start.elapsed()), (100_000, HOUR));
    assert_eq!(threads, HashSet::from([thread::current().id()]));
}

#[test]
fn a_limit_of_fifty_is_reached_and_never_exceeded() {
    mute_log();
    on_each_runtime(async || {
        for config in [TokioTasks::new(50), TokioTasks::new(50).dedicated(2)] {
            let (tasks, gate, running) = (executor(config), Gate::default(), Gauge::default());
            let handles = try_join_all((0..2_000).map(|_| {
                let (running, held) = (running.clone(), gate.async_body());
                tasks.task().spawn_nonblocking(async move {
                    let _running = running.hold();
                    held.await;
                    sleep(Duration::from_micros(1)).await;
                })
            }));
            until(|| gate.arrivals() >= 50).await;
            gate.open();
            handles.await.unwrap();
            assert_eq!((running.peak(), running.total()), (50, 2_000));
        }
    });
}

#[test]
fn a_blocking_body_between_nonblocking_ones_does_not_block_the_runtime() {
    on_each_runtime(async || {
        let (tasks, gate) = (executor(TokioTasks::new(1)), Gate::default());
        let handles = [
            tasks.task().spawn_nonblocking(async {}),
            tasks.spawn(gate.body()),
            tasks
                .task()
                .spawn_nonblocking(sleep(Duration::from_millis(1))),
        ];
        until(|| gate.arrivals() == 1).await;
        gate.open();
        try_join_all(handles).await.unwrap();
    });
}

#[test]
fn a_task_runs_on_its_callers_runtime_or_else_where_the_executor_was_registered() {
    let [caller, home] = runtimes();
    let tasks = home.block_on(async { executor(TokioTasks::new(1)) });
    let runtime_of_a_task = || {
        tasks
            .task()
            .spawn_nonblocking(async { Handle::current().id() })
    };
    let from_runtime = caller.block_on(async { runtime_of_a_task().await });
    assert_eq!(kind(from_runtime), Ok(caller.handle().id()));
    assert_eq!(kind(wait(runtime_of_a_task())), Ok(home.handle().id()));
}

#[test]
fn with_no_runtime_anywhere_a_call_fails_and_names_the_fix() {
    let error = wait(executor(TokioTasks::new(1)).spawn(|| ())).unwrap_err();
    assert_eq!(error.kind(), NoThread);
    let cause = std::error::Error::source(&error).unwrap().to_string();
    assert!(cause.contains("dedicated"), "{cause}");
}

#[test]
fn dropping_the_callers_runtime_resolves_every_handle_and_spares_the_executor() {
    mute_log();
    let (tasks, _) = watched(TokioTasks::new(2));
    for runtime in runtimes() {
        let handles = runtime.block_on(async {
            let gate = Gate::default();
            let stuck = (0..2).map(|_| tasks.task().spawn_nonblocking(gate.async_body()));
            let backlog = (0..500).map(|n| match n % 2 {
                0 => tasks.task().spawn_nonblocking(pending()),
                _ => tasks.spawn(|| ()),
            });
            let handles = Vec::from_iter(stuck.chain(backlog));
            until(|| gate.arrivals() == 2).await;
            handles
        });
        drop(runtime);
        for (n, handle) in handles.into_iter().enumerate() {
            let result = kind(wait(handle));
            assert!(result == Err(ShutDown) || n % 2 == 1 && result.is_ok());
        }
        eventually(|| tasks.stats().threads == 0);
    }
}

/// An executor with a runtime of its own, and a gate that is reached when that runtime is gone.
fn dedicated() -> (Executor, Gate) {
    let (tasks, gone) = (executor(TokioTasks::new(1).dedicated(1)), Gate::default());
    let signal = gone.clone();
    let witness = OnDrop(move || signal.meet(1));
    let started = tasks.task().spawn_nonblocking(async {
        tokio::spawn(async move {
            let _witness = witness;
            pending::<()>().await;
        });
        thread::current().name().map(str::to_owned)
    });
    assert_eq!(wait(started).unwrap().as_deref(), Some("test"));
    (tasks, gone)
}

#[test]
fn a_dedicated_runtime_may_be_dropped_anywhere_and_then_stops() {
    let places: [fn(Executor); 5] = [
        drop,
        |last| runtimes()[0].block_on(async { drop(last) }),
        |last| drop(executor(ThreadPool::new(1)).spawn(|| drop(last))),
        |last| drop(last.clone().spawn(|| drop(last))),
        |last| drop(last.clone().task().spawn_nonblocking(async { drop(last) })),
    ];
    for place in places {
        let (tasks, gone) = dedicated();
        place(tasks);
        gone.wait_for(1);
    }
}

#[test]
fn a_dedicated_runtime_stops_at_shutdown() {
    let (tasks, gone) = dedicated();
    wait(tasks.shutdown(HANG));
    gone.wait_for(1);
}
