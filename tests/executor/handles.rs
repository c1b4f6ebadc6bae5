//! Awaiting, waiting for and giving up on a task.

use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::time::{Duration, Instant};
use std::{io, thread};

use futures::stream::{self, FuturesUnordered};
use futures::task::{Spawn, SpawnExt};
use futures::{StreamExt, TryFutureExt, TryStreamExt};
use offload_tests::{
    Gate, Gauge, HANG, eventually, executor, kind, mute_log, occupy, on_each_runtime,
    panic_quietly, rerun_without_a_timer, wait, watched,
};
use offload_tokio::ErrorKind::{Panicked, TimedOut};
use offload_tokio::{Error, Executor, Outcome, TaskHandle, ThreadPool, WhenFull};
use offload_tokio::{cancellation_token, is_cancelled};

const _: () = {
    const fn is_shareable<T: Send + Sync + Unpin>() {}
    is_shareable::<TaskHandle<std::cell::Cell<u8>>>();
    is_shareable::<Executor>();
    is_shareable::<Error>();
};

#[test]
fn handles_compose_with_combinators_and_streams() {
    on_each_runtime(async || {
        let pool = executor(ThreadPool::new(2).queue_capacity(2));
        let squares = stream::iter(0..50).map(|n| pool.spawn(move || n * n));
        let squares: Vec<u32> = squares.buffered(8).try_collect().await.unwrap();
        assert_eq!(squares, Vec::from_iter((0..50).map(|n| n * n)));

        let all: FuturesUnordered<_> = (1..=50).map(|n| pool.spawn(move || n)).collect();
        let sum = all.try_fold(0, async |sum, n| Ok(sum + n)).await;
        assert_eq!(kind(sum), Ok(1275));

        let chained = pool.spawn(|| 6).and_then(|n| pool.spawn(move || n * 7));
        assert_eq!(kind(chained.await), Ok(42));
    });
}

#[test]
fn an_executor_is_a_futures_spawner_until_it_is_shut_down() {
    mute_log();
    let pool = executor(ThreadPool::new(1));
    let name = pool.spawn_with_handle(async { thread::current().name().map(str::to_owned) });
    assert_eq!(wait(name.unwrap()).as_deref(), Some("test-1"));
    assert!(pool.status().is_ok());
    wait(pool.shutdown(HANG));
    assert!(SpawnExt::spawn(&pool, async {}).unwrap_err().is_shutdown());
}

#[test]
fn an_async_body_may_block_await_timers_and_hold_what_is_not_send() {
    on_each_runtime(async || {
        let handle = executor(ThreadPool::new(1)).spawn_async(|| async {
            let local = Rc::new(7);
            thread::sleep(Duration::from_millis(1));
            tokio::time::sleep(Duration::from_millis(1)).await;
            *local
        });
        assert_eq!(kind(handle.await), Ok(7));
    });
}

#[test]
fn a_handle_wakes_whoever_polled_it_last() {
    let pool = executor(ThreadPool::new(1));
    let gate = occupy(&pool, 1);
    let mut handle = pool.spawn(|| 1);
    assert!(futures::FutureExt::now_or_never(&mut handle).is_none());
    let waiter = thread::spawn(|| wait(handle));
    gate.open();
    assert_eq!(kind(waiter.join().unwrap()), Ok(1));
}

#[test]
fn flatten_merges_the_executors_error_into_the_functions() {
    let pool = ThreadPool::new(1).queue_capacity(0);
    let pool = executor(pool.when_full(WhenFull::Reject));
    let read = || {
        let missing = || Err::<(), _>(io::Error::from(io::ErrorKind::NotFound));
        let result = pool.spawn(missing).flatten().blocking_wait();
        result.unwrap_err().kind()
    };
    assert_eq!(read(), io::ErrorKind::NotFound);
    let gate = occupy(&pool, 1);
    assert_eq!(read(), io::ErrorKind::ResourceBusy);
    gate.open();
}

#[test]
fn an_error_names_the_executor_but_keeps_what_is_private_out_of_its_message() {
    let pool = executor(ThreadPool::new(1));
    let error = wait(pool.task().name("parse").spawn(|| panic_quietly("bad row"))).unwrap_err();
    assert_eq!(error.to_string(), "executor \"test\" caught a panic");
    let source = std::error::Error::source(&error).unwrap();
    assert_eq!(source.to_string(), "bad row");
    assert_eq!(error.function(), Some("parse"));
    assert_eq!(error.location().file(), file!());
}

#[test]
fn blocking_wait_on_a_runtime_thread_panics_and_names_the_fix() {
    fn complaint<T>(wait: impl FnOnce() -> T) -> &'static str {
        let payload = panic::catch_unwind(AssertUnwindSafe(wait)).err().unwrap();
        *payload.downcast().unwrap()
    }
    on_each_runtime(async || {
        let pool = executor(ThreadPool::new(1));
        let handle = pool.spawn(|| ());
        let in_a_task = tokio::spawn(async { complaint(|| handle.blocking_wait()) });
        assert!(in_a_task.await.unwrap().contains("`.await`"));
        assert!(complaint(|| pool.spawn(|| ()).detach().blocking_wait()).contains("`.await`"));
        assert!(complaint(|| pool.shutdown(HANG).blocking_wait()).contains("`.await`"));
    });
}

#[test]
fn blocking_wait_works_on_a_runtimes_blocking_threads() {
    on_each_runtime(async || {
        let handle = executor(ThreadPool::new(1)).spawn(|| 1);
        let waited = tokio::task::spawn_blocking(|| handle.blocking_wait());
        assert_eq!(kind(waited.await.unwrap()), Ok(1));
    });
}

#[test]
fn callers_that_time_out_cannot_push_an_executor_over_its_limit() {
    on_each_runtime(async || {
        let pool = executor(ThreadPool::new(2));
        let (gate, running) = (Gate::default(), Gauge::default());
        let callers = (0..100).map(|_| {
            let (gate, running) = (gate.clone(), running.clone());
            let handle = pool.spawn(move || {
                let _running = running.hold();
                gate.pass();
            });
            tokio::time::timeout(Duration::from_millis(1), handle)
        });
        let results = futures::future::join_all(callers).await;
        assert!(results.iter().all(Result::is_err));
        gate.wait_for(2);
        gate.open();
        pool.shutdown(HANG).await;
        assert_eq!((running.peak(), running.total()), (2, 100));
    });
}

#[test]
fn a_task_that_overruns_keeps_its_place_and_its_late_panic_is_reported() {
    let (pool, failures) = watched(ThreadPool::new(1));
    let gate = Gate::default();
    // On a slow machine the deadline can come before the start.
    let timed_out = std::iter::repeat_with(|| {
        let (task, gate) = (pool.task().timeout(Duration::from_millis(5)), gate.clone());
        wait(task.spawn(move || {
            gate.pass();
            panic_quietly(if is_cancelled() { "told" } else { "unaware" });
        }))
    });
    let error = timed_out.filter_map(Result::err).find(Error::started);
    assert_eq!(error.unwrap().kind(), TimedOut);

    let next = pool.spawn(|| ());
    let stats = pool.stats();
    assert_eq!((stats.active, stats.queued), (1, 1));
    gate.open();
    wait(next).unwrap();
    assert_eq!(failures.kinds(), [Panicked]);
    assert_eq!(failures.mentions("told"), 1);
    assert_eq!(pool.stats().tasks.count(Outcome::Panicked), 0);
}

#[test]
fn a_timeout_that_no_one_receives_is_reported_once_whenever_the_handle_goes() {
    for drop_first in [true, false] {
        let (pool, failures) = watched(ThreadPool::new(1));
        let gate = Gate::default();
        let task = pool.task().timeout(Duration::from_millis(5));
        let handle = task.spawn(gate.body());
        eventually(|| drop_first || handle.is_finished());
        drop(handle);
        eventually(|| !failures.kinds().is_empty());
        gate.open();
        wait(pool.shutdown(HANG));
        assert_eq!(failures.kinds(), [TimedOut]);
    }
}

#[test]
fn a_long_deadline_fires_for_a_call_that_no_one_looks_at_again() {
    mute_log();
    let long = Duration::from_millis(1_100);
    let pools = [ThreadPool::new(1), ThreadPool::new(1).queue_timeout(long)].map(executor);
    let gates = pools.each_ref().map(|pool| occupy(pool, 1));
    let handles = [
        pools[0].task().timeout(long).spawn(|| ()),
        pools[1].spawn(|| ()),
    ];
    let kinds = handles.map(|handle| wait(handle).unwrap_err().kind());
    assert_eq!(kinds, [TimedOut, offload_tokio::ErrorKind::QueueTimedOut]);
    gates.iter().for_each(Gate::open);
}

#[test]
fn cancellation_is_not_seen_outside_its_task() {
    let pool = executor(ThreadPool::new(1));
    let gate = Gate::default();
    let cancelled = pool.spawn(gate.body());
    gate.wait_for(1);
    cancelled.cancel();
    let look = || is_cancelled() || cancellation_token().is_cancelled();
    let next = pool.spawn(look);
    gate.open();
    assert_eq!((look(), kind(wait(next))), (false, Ok(false)));
}

#[test]
fn a_task_has_timed_out_by_the_next_call_after_its_deadline() {
    let pool = executor(ThreadPool::new(1).stack_size(1 << 20));
    let (gate, timeout) = (occupy(&pool, 1), Duration::from_millis(5));
    // Both calls come from one place, since a place's first call always reaches the scheduler.
    let call = |timeout| pool.task().timeout(timeout).spawn(|| ());
    let late = call(timeout);
    let called = Instant::now();
    eventually(|| called.elapsed() > 2 * timeout);
    let next = call(HANG);
    assert_eq!(kind(wait(late)), Err(TimedOut));
    gate.open();
    wait(next).unwrap();
}

#[test]
fn later_calls_time_a_task_out_if_the_timer_has_no_thread() {
    rerun_without_a_timer("handles::a_task_has_timed_out_by_the_next_call_after_its_deadline");
}
