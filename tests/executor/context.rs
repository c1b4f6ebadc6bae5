//! What follows a task to its worker, and leaves with it.

use std::cell::Cell;
use std::time::Duration;

use offload_tests::{
    Failures, Logs, executor, executor_in, kind, occupy, on_each_runtime, panic_quietly, runtimes,
    wait,
};
use offload_tokio::ErrorKind::Panicked;
use offload_tokio::{RegistryBuilder, ThreadPool, TokioTasks, WhenFull, registry, task_local};
use tokio::runtime::Handle;
use tracing::{Span, info, info_span};

thread_local!(static TENANT: Cell<u32> = const { Cell::new(0) });
tokio::task_local!(static REQUEST: u32);

fn with_tenant() -> RegistryBuilder {
    registry().propagate(
        || TENANT.get(),
        |tenant, body| {
            let before = TENANT.replace(tenant);
            body();
            TENANT.set(before);
        },
    )
}

#[test]
fn a_scoped_subscriber_and_a_span_reach_the_worker_but_not_its_next_task() {
    let (pool, logs) = (executor(ThreadPool::new(1)), Logs::default());
    let first = tracing::subscriber::with_default(logs.subscriber(), || {
        info_span!("request", id = 7).in_scope(|| {
            pool.spawn(|| {
                info!("first task");
                panic_quietly("even after a panic");
            })
        })
    });
    let second = pool.spawn(|| {
        info!("second task");
        Span::current().is_none()
    });
    assert_eq!(kind(wait(first)), Err(Panicked));
    assert_eq!(kind(wait(second)), Ok(true));
    let lines = logs.lines_with("task");
    assert!(
        lines.len() == 1 && lines[0].contains("request{id=7}"),
        "{lines:?}"
    );
}

#[test]
fn an_unreceived_failure_is_logged_in_its_callers_span_as_one_line() {
    let (pool, logs) = (executor(ThreadPool::new(1)), Logs::default());
    let gate = occupy(&pool, 1);
    tracing::subscriber::with_default(logs.subscriber(), || {
        let _request = info_span!("request", id = 7).entered();
        drop(pool.spawn(|| panic_quietly("one\ntwo")));
    });
    gate.open();
    wait(pool.spawn(|| ())).unwrap();
    let lines = logs.lines_with(r"caught a panic: one\ntwo");
    assert!(
        lines.len() == 1 && lines[0].contains("ERROR request{id=7}"),
        "{lines:?}"
    );
}

#[test]
fn a_nonblocking_body_is_in_its_span_only_while_it_is_polled() {
    let [runtime, _] = runtimes();
    let logs = Logs::default();
    let _subscriber = tracing::subscriber::set_default(logs.subscriber());
    runtime.block_on(async {
        let tasks = executor(TokioTasks::new(2));
        let handles = [1, 2].map(|id| {
            let _request = info_span!("request", id).entered();
            tasks.task().spawn_nonblocking(async move {
                tokio::task::yield_now().await;
                info!("task {id}");
            })
        });
        futures::future::try_join_all(handles).await.unwrap();
        assert!(Span::current().is_none());
    });
    for id in [1, 2] {
        let line = logs.lines_with(&format!("task {id}")).remove(0);
        assert!(
            line.contains(&format!("INFO request{{id={id}}}: ")),
            "{line}"
        );
    }
}

#[test]
fn a_propagated_value_reaches_children_and_is_gone_from_the_worker_after_a_panic() {
    let (send, left_behind) = std::sync::mpsc::channel();
    let pool = ThreadPool::new(1).on_thread_stop(move || _ = send.send(TENANT.get()));
    let pool = executor_in(with_tenant(), pool);
    TENANT.set(7);
    let own = pool.clone();
    let from_child = pool.spawn(move || own.spawn(|| TENANT.get()).blocking_wait().unwrap());
    assert_eq!(kind(wait(from_child)), Ok(7));
    assert!(wait(pool.spawn(|| panic_quietly("body"))).is_err());
    wait(pool.shutdown(offload_tests::HANG));
    assert_eq!(Vec::from_iter(left_behind.try_iter()), [0, 0]);
}

#[test]
fn a_task_that_runs_on_its_caller_leaves_the_callers_value_intact() {
    let pool = ThreadPool::new(1).queue_capacity(0);
    let pool = executor_in(with_tenant(), pool.when_full(WhenFull::CallerRuns));
    let gate = occupy(&pool, 1);
    TENANT.set(7);
    assert_eq!(kind(wait(pool.spawn(|| TENANT.replace(8)))), Ok(7));
    assert_eq!(TENANT.get(), 7);
    let panicked = pool.spawn(|| {
        TENANT.set(9);
        panic_quietly("body");
    });
    assert_eq!((kind(wait(panicked)), TENANT.get()), (Err(Panicked), 7));
    gate.open();
}

#[test]
fn a_task_local_follows_a_body_across_its_awaits() {
    on_each_runtime(async || {
        let carrier = || registry().propagate_with(task_local(&REQUEST));
        for executor in [
            executor_in(carrier(), ThreadPool::new(1)),
            executor_in(carrier(), TokioTasks::new(1)),
        ] {
            let call = || {
                executor.task().spawn_nonblocking(async {
                    tokio::time::sleep(Duration::from_millis(1)).await;
                    REQUEST.try_with(|&id| id).ok()
                })
            };
            let (inside, outside) = (REQUEST.sync_scope(7, call), call());
            assert_eq!(
                [kind(inside.await), kind(outside.await)],
                [Ok(Some(7)), Ok(None)]
            );
        }
    });
}

#[test]
fn the_first_propagator_is_outermost() {
    let builder = with_tenant().propagate(
        || (),
        |(), body| {
            TENANT.set(TENANT.get() + 1);
            body();
        },
    );
    let pool = executor_in(builder, ThreadPool::new(1));
    TENANT.set(7);
    assert_eq!(kind(wait(pool.spawn(|| TENANT.get()))), Ok(8));
}

#[test]
fn a_faulty_propagator_fails_only_a_task_that_it_kept_from_running() {
    let run = |capture: fn(), run_within: fn((), &mut dyn FnMut())| {
        let failures = Failures::default();
        let builder = registry().on_failure(failures.hook());
        let pool = executor_in(builder.propagate(capture, run_within), ThreadPool::new(1));
        (kind(wait(pool.spawn(|| 1))), failures.kinds())
    };
    let failed = (Err(Panicked), vec![]);
    assert_eq!(run(|| panic_quietly("capture"), |(), body| body()), failed);
    assert_eq!(run(|| (), |(), _| panic_quietly("before")), failed);
    assert_eq!(run(|| (), |(), _| ()), failed);
    assert_eq!(
        run(|| (), |(), body| (0..2).for_each(|_| body())),
        (Ok(1), vec![])
    );
    let panics_after = |(), body: &mut dyn FnMut()| {
        body();
        panic_quietly("after");
    };
    assert_eq!(run(|| (), panics_after), (Ok(1), vec![Panicked]));
}

#[test]
fn each_task_sees_its_own_callers_runtime() {
    let current = || Handle::try_current().ok().map(|runtime| runtime.id());
    let pool = executor(ThreadPool::new(1));
    let (gate, runtimes) = (occupy(&pool, 1), runtimes());
    let callers = [Some(0), Some(1), None, Some(0), Some(0), None];
    let calls = callers.map(|runtime: Option<usize>| {
        let _entered = runtime.map(|index| runtimes[index].enter());
        (current(), pool.spawn(current))
    });
    gate.open();
    for (callers, tasks) in calls {
        assert_eq!(wait(tasks).unwrap(), callers);
    }
}

#[test]
fn an_executor_outlives_the_runtimes_that_use_it_in_turn() {
    let pool = executor(ThreadPool::new(1));
    on_each_runtime(async || {
        let spawned = pool.spawn(|| tokio::spawn(tokio::time::sleep(Duration::from_millis(1))));
        spawned.await.unwrap().await.unwrap();
    });
}
