//! A full executor slows its callers, keeps its bounds, and leaves others alone.

use std::thread;

use futures::FutureExt;
use futures::future::try_join_all;
use offload_tests::{
    Gate, Gauge, HANG, Logs, eventually, executor, kind, mute_log, occupy, on_each_runtime, until,
    wait, watched,
};
use offload_tokio::ErrorKind::{Rejected, ShutDown};
use offload_tokio::{Health, Outcome, Priority, ThreadPool, WhenFull};

/// A task body with a 50 KB argument, which counts in `arguments` for as long as it exists.
fn heavy(arguments: &Gauge) -> impl FnOnce() + Send + use<> {
    let argument = (arguments.hold(), Vec::<u8>::with_capacity(50_000));
    move || drop(argument)
}

#[test]
fn a_loop_that_awaits_detach_keeps_memory_flat_and_runs_every_call() {
    mute_log();
    on_each_runtime(async || {
        let (pool, failures) = watched(ThreadPool::new(2).queue_capacity(100));
        let arguments = Gauge::default();
        let (gate, observer) = (occupy(&pool, 2), pool.clone());
        thread::spawn(move || {
            eventually(|| observer.stats().waiting == 1);
            gate.open();
        });
        for _ in 0..100_000 {
            pool.spawn(heavy(&arguments)).detach().await.unwrap();
        }
        assert!(pool.shutdown(HANG).await.is_clean());
        assert!(arguments.peak() <= 2 + 100 + 1, "{}", arguments.peak());
        assert_eq!(pool.stats().tasks.count(Outcome::Succeeded), 2 + 100_000);
        assert_eq!(failures.kinds(), []);
    });
}

#[test]
fn a_loop_that_drops_its_handles_stops_at_the_bound_and_reports_the_rest() {
    mute_log();
    let (pool, failures) = watched(ThreadPool::new(1));
    let (gate, arguments) = (occupy(&pool, 1), Gauge::default());
    (0..100_000).for_each(|_| drop(pool.spawn(heavy(&arguments))));
    let bound = 1_024 + 10_000;
    assert_eq!((arguments.now(), arguments.peak()), (bound, bound + 1));
    gate.open();
    assert!(wait(pool.shutdown(HANG)).is_clean());
    assert_eq!(pool.stats().tasks.completed(), 1 + bound as u64);
    assert!(failures.kinds() == vec![Rejected; 100_000 - bound]);
}

#[test]
fn the_first_unattended_call_of_each_call_site_warns_and_names_the_fix() {
    let logs = Logs::default();
    let _subscriber = tracing::subscriber::set_default(logs.subscriber());
    let pool = executor(ThreadPool::new(1).queue_capacity(1));
    let gate = occupy(&pool, 1);
    drop(pool.task().name("queued").spawn(|| ()));
    for _ in 0..3 {
        drop(pool.task().name("first").spawn(|| ()));
        drop(pool.task().name("second").spawn(|| ()).detach());
        drop(pool.task().name("cancelled").spawn(|| ()).cancel_on_drop());
    }
    gate.open();
    let warnings = logs.lines_with("detach().await");
    assert_eq!(warnings.len(), 2, "{warnings:?}");
    assert!(warnings[0].contains("WARN") && warnings[0].contains("call to first"));
    assert!(warnings[1].contains("call to second"));
}

#[test]
fn dropping_ten_thousand_handles_of_a_full_executor_does_not_wait_for_it() {
    mute_log();
    on_each_runtime(async || {
        let pool = executor(ThreadPool::new(1).queue_capacity(10));
        let gate = occupy(&pool, 1);
        drop(Vec::from_iter((0..10_000).map(|_| pool.spawn(|| ()))));
        assert_eq!(pool.stats().unattended, 9_990);
        gate.open();
        until(|| pool.stats().tasks.count(Outcome::Succeeded) == 10_001).await;
    });
}

#[test]
fn the_turn_of_a_waiting_caller_that_is_cancelled_passes_to_the_next() {
    mute_log();
    for capacity in [0, 1] {
        let pool = executor(ThreadPool::new(1).queue_capacity(capacity));
        for round in 0..500 {
            let gate = occupy(&pool, 1);
            let _queued = Vec::from_iter((0..capacity).map(|_| pool.spawn(|| ())));
            let (first, next) = (pool.spawn(|| ()), pool.spawn(move || round));
            gate.open();
            (0..round % 4).for_each(|_| thread::yield_now());
            first.cancel();
            assert_eq!(kind(wait(next)), Ok(round));
        }
    }
}

#[test]
fn bursts_that_fit_the_threads_and_the_queue_are_never_refused() {
    let pool = ThreadPool::new(5).core_threads(1).queue_capacity(1);
    let pool = executor(pool.when_full(WhenFull::Reject));
    for _ in 0..2_000 {
        wait(try_join_all((0..4).map(|_| pool.spawn(|| ())))).unwrap();
    }
}

#[test]
fn a_worker_is_free_before_its_result_is_seen() {
    on_each_runtime(async || {
        let pool = ThreadPool::new(1).queue_capacity(0);
        let pool = executor(pool.when_full(WhenFull::Reject));
        for n in 0..10_000 {
            assert_eq!(kind(pool.spawn(move || n).await), Ok(n));
        }
    });
}

#[test]
fn a_flood_of_tiny_tasks_is_accepted_exactly_up_to_the_capacity() {
    mute_log();
    let pool = ThreadPool::new(1).queue_capacity(1_500);
    let pool = executor(pool.when_full(WhenFull::Reject));
    let gate = occupy(&pool, 1);
    let handles = Vec::from_iter((0..2_000).map(|_| pool.spawn(|| ())));
    let first_refused = handles.iter().position(|handle| handle.is_finished());
    assert_eq!(first_refused, Some(1_500));
    gate.open();
}

#[test]
fn a_saturated_executor_shows_it_and_leaves_the_others_alone() {
    mute_log();
    let registry = offload_tokio::registry()
        .executor("a", ThreadPool::new(2).queue_capacity(2))
        .executor("b", ThreadPool::new(2));
    let registry = registry.build().unwrap();
    let [a, b] = ["a", "b"].map(|name| registry.get(name).unwrap());
    let gate = occupy(&a, 2);
    let _backlog = Vec::from_iter((0..5).map(|_| a.spawn(gate.body())));

    assert_eq!(kind(wait(b.spawn(|| 1))), Ok(1));
    let stats = a.stats();
    assert_eq!((stats.active, stats.queued, stats.waiting), (2, 2, 3));
    assert_eq!(stats.health, Health::Saturated);
    assert_eq!(b.stats().health, Health::Healthy);
    gate.open();
}

#[test]
fn try_spawn_gives_the_closure_back_whatever_the_policy() {
    use WhenFull::{CallerRuns, DiscardNewest, DiscardOldest, Reject, Wait};
    mute_log();
    for policy in [Wait, Reject, CallerRuns, DiscardNewest, DiscardOldest] {
        let (pool, failures) = watched(ThreadPool::new(1).queue_capacity(1).when_full(policy));
        let gate = occupy(&pool, 1);
        let queued = pool.try_spawn(|| 1).unwrap();
        let refused = pool.try_spawn(|| 2).unwrap_err();
        assert_eq!(refused.error().kind(), Rejected);
        assert_eq!(refused.into_inner()(), 2);
        gate.open();
        assert_eq!(kind(wait(queued)), Ok(1));

        wait(pool.shutdown(HANG));
        assert_eq!(pool.try_spawn(|| 3).unwrap_err().error().kind(), ShutDown);
        let tasks = pool.stats().tasks;
        assert_eq!((tasks.submitted, tasks.ended()), (4, 4));
        assert_eq!(failures.kinds(), []);
    }
}

#[test]
fn discard_oldest_gives_up_the_lowest_priority_and_never_a_higher_one() {
    let pool = ThreadPool::new(1).queue_capacity(2);
    let pool = executor(pool.when_full(WhenFull::DiscardOldest));
    let gate = occupy(&pool, 1);
    let handles = [
        Priority::High,
        Priority::Low,
        Priority::Normal,
        Priority::Low,
    ]
    .map(|priority| pool.task().priority(priority).spawn(|| ()));
    let discarded = handles.map(|handle| handle.now_or_never().is_some());
    assert_eq!(discarded, [false, true, false, true]);
    gate.open();
}

#[test]
fn a_low_priority_task_is_not_starved_by_a_stream_of_high_ones() {
    let pool = executor(ThreadPool::new(1));
    let (gate, urgent) = (occupy(&pool, 1), Gauge::default());
    let passed_by = |priority| {
        let urgent = urgent.clone();
        pool.task().priority(priority).spawn(move || urgent.total())
    };
    let (low, normal) = (passed_by(Priority::Low), passed_by(Priority::Normal));
    for _ in 0..100 {
        drop(pool.task().priority(Priority::High).spawn(urgent.body()));
    }
    gate.open();
    assert_eq!([kind(wait(low)), kind(wait(normal))], [Ok(8), Ok(8)]);
}

#[test]
fn an_urgent_task_passes_a_flood_of_tiny_ones() {
    let pool = executor(ThreadPool::new(1));
    let tiny = Gauge::default();
    let flood = || try_join_all((0..500).map(|_| pool.spawn(tiny.body())));
    wait(flood()).unwrap();
    let (gate, seen) = (Gate::default(), tiny.clone());
    drop(pool.spawn(gate.body()));
    gate.wait_for(1);
    let backlog = flood();
    let urgent = pool.task().priority(Priority::High);
    let urgent = urgent.spawn(move || seen.total());
    gate.open();
    assert_eq!(kind(wait(urgent)), Ok(500));
    wait(backlog).unwrap();
}

#[test]
fn a_task_with_a_priority_is_weighed_against_those_already_queued() {
    for (priority, turn) in [(Priority::High, 0), (Priority::Low, 8)] {
        let pool = executor(ThreadPool::new(1));
        let (gate, normal) = (occupy(&pool, 1), Gauge::default());
        (0..100).for_each(|_| drop(pool.spawn(normal.body())));
        assert_eq!(pool.stats().queued, 100);
        let late = pool.task().priority(priority).spawn(move || normal.total());
        gate.open();
        assert_eq!(kind(wait(late)), Ok(turn));
    }
}
