//! When a pool's threads start, wake and stop.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use futures::future::try_join_all;
use offload_tests::{
    Gate, Gauge, HANG, eventually, executor, kind, mute_log, occupy, wait, watched,
};
use offload_tokio::ErrorKind::NoThread;
use offload_tokio::{Executor, Growth, TaskHandle, ThreadPool};

/// No OS gives a thread this much stack.
const IMPOSSIBLE_STACK: usize = usize::MAX / 4;

/// Runs `body` on each of this many threads at once.
fn on_threads<T: Ord + Send + 'static>(pool: &Executor, n: usize, body: fn() -> T) -> BTreeSet<T> {
    let handles = std::iter::repeat_n(Gate::default(), n).map(|gate| {
        pool.spawn(move || {
            gate.meet(n);
            body()
        })
    });
    BTreeSet::from_iter(wait(try_join_all(handles)).unwrap())
}

fn thread_name() -> String {
    thread::current().name().unwrap().to_owned()
}

fn pools_of_four() -> [Executor; 3] {
    let elastic = ThreadPool::new(4).core_threads(0);
    [
        executor(ThreadPool::new(4)),
        executor(elastic.clone().growth(Growth::ThreadsFirst)),
        executor(elastic.queue_capacity(0)),
    ]
}

#[test]
fn tasks_that_meet_at_a_barrier_all_start_every_time() {
    for pool in pools_of_four() {
        for round in 0..1_000 {
            on_threads(&pool, 1 + round % 4, || ());
        }
    }
}

#[test]
fn a_function_that_turns_from_tiny_to_blocking_still_gets_every_thread() {
    fn call(pool: &Executor, barrier: Option<Gate>) -> TaskHandle<()> {
        pool.spawn(move || barrier.iter().for_each(|gate| gate.meet(4)))
    }
    mute_log();
    for pool in pools_of_four() {
        for round in 0..150 {
            let mut handles = Vec::from_iter((0..100).map(|_| call(&pool, None)));
            if round % 2 == 0 {
                wait(try_join_all(handles.drain(..))).unwrap();
            }
            let barrier = Gate::default();
            handles.extend((0..4).map(|_| call(&pool, Some(barrier.clone()))));
            wait(try_join_all(handles)).unwrap();
        }
    }
}

#[test]
fn threads_start_on_demand_unless_they_are_prestarted() {
    let pool = ThreadPool::new(4).core_threads(3);
    assert_eq!(executor(pool.clone()).stats().threads, 0);

    let started = Gate::default();
    let hook = started.clone();
    let pool = executor(pool.prestart(true).on_thread_start(move || hook.meet(1)));
    started.wait_for(3);
    assert_eq!(pool.stats().threads, 3);
}

#[test]
fn a_prestarted_thread_that_is_slow_to_set_up_holds_up_no_task() {
    let (slow, first) = (Gate::default(), AtomicBool::new(true));
    let hook = slow.clone();
    let pool = ThreadPool::new(2).prestart(true).on_thread_start(move || {
        if first.swap(false, SeqCst) {
            wait(hook.async_body());
        }
    });
    let (pool, failures) = watched(pool);
    slow.wait_for(1);
    for _ in 0..100 {
        wait(
            pool.task()
                .priority(offload_tokio::Priority::High)
                .spawn(|| ()),
        )
        .unwrap();
        thread::sleep(Duration::from_micros(100));
        wait(pool.spawn(|| ())).unwrap();
    }
    slow.open();
    assert_eq!(failures.kinds(), []);
}

#[test]
fn idle_threads_stop_down_to_the_core_or_with_core_timeout_to_none() {
    for (core_timeout, left) in [(false, 2), (true, 0)] {
        let pool = ThreadPool::new(4).core_threads(2).queue_capacity(0);
        let pool = pool.keep_alive(Duration::from_millis(1));
        let pool = executor(pool.core_timeout(core_timeout));
        on_threads(&pool, 4, || ());
        eventually(|| pool.stats().threads <= left);
        thread::sleep(Duration::from_millis(10));
        assert_eq!(pool.stats().threads, left);
        on_threads(&pool, 4, || ());
    }
}

#[test]
fn a_task_that_arrives_as_the_last_worker_stops_still_runs() {
    for growth in [Growth::QueueFirst, Growth::ThreadsFirst] {
        let pool = ThreadPool::new(1).core_threads(0).growth(growth);
        let pool = executor(pool.keep_alive(Duration::from_micros(100)));
        for round in 0..1_000 {
            assert_eq!(kind(wait(pool.spawn(move || round))), Ok(round));
            thread::sleep(Duration::from_micros(round % 200));
        }
    }
}

#[test]
fn the_hooks_run_on_each_thread_around_its_tasks_and_before_shutdown_ends() {
    let (send, events) = mpsc::channel();
    let note = |event: &'static str| {
        let send = send.clone();
        move || send.send((thread_name(), event)).unwrap()
    };
    let pool = ThreadPool::new(2).on_thread_start(note("start"));
    let pool = executor(pool.on_thread_stop(note("stop")));
    let _tasks = [pool.spawn(note("task")), pool.spawn(note("task"))];
    wait(pool.shutdown(HANG));
    let events = Vec::from_iter(events.try_iter());
    for name in ["test-1", "test-2"] {
        let own = events.iter().filter(|(thread, _)| thread == name);
        let own = Vec::from_iter(own.map(|&(_, event)| event));
        assert_eq!(own, ["start", "task", "stop"]);
    }
}

#[test]
fn the_threads_stop_when_the_last_executor_is_dropped() {
    let stopped = Gate::default();
    let hook = stopped.clone();
    let pool = executor(ThreadPool::new(3).on_thread_stop(move || hook.meet(1)));
    on_threads(&pool, 3, || ());
    drop(pool);
    stopped.wait_for(3);
}

#[test]
fn threads_are_named_for_their_executor_or_by_a_prefix() {
    let names = |pool| Vec::from_iter(on_threads(&executor(pool), 2, thread_name));
    assert_eq!(names(ThreadPool::new(2)), ["test-1", "test-2"]);
    let prefixed = |prefix| ThreadPool::new(2).thread_name_prefix(prefix);
    assert_eq!(names(prefixed("mail\0#")), ["mail#1", "mail#2"]);
    assert_eq!(names(prefixed("ééééééééé-")), ["éééééé-1", "éééééé-2"]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_os_shows_the_index_of_a_thread_with_a_long_name() {
    let name = "quarterly-report-renderer";
    let registry = offload_tokio::registry().executor(name, ThreadPool::new(12));
    let pool = registry.build().unwrap().get(name).unwrap();
    let names = on_threads(&pool, 12, || {
        std::fs::read_to_string("/proc/thread-self/comm").unwrap()
    });
    assert_eq!(names.len(), 12);
    assert!(names.contains("quarterly-rep-1\n") && names.contains("quarterly-re-12\n"));
}

#[test]
fn stack_size_makes_room_for_a_large_frame() {
    let pool = executor(ThreadPool::new(1).stack_size(64 << 20));
    let handle = pool.spawn(|| std::hint::black_box(&[1u8; 1].map(|n| [n; 4 << 20]))[0][7]);
    assert_eq!(kind(wait(handle)), Ok(1));
}

#[test]
fn a_refused_thread_is_a_typed_error_when_there_is_no_worker() {
    mute_log();
    let pool = executor(ThreadPool::new(2).stack_size(IMPOSSIBLE_STACK));
    let error = wait(pool.spawn(|| ())).unwrap_err();
    assert!(error.kind() == NoThread && !error.started());
    assert!(std::error::Error::source(&error).is_some());
    let stats = pool.stats();
    assert_eq!((stats.threads, stats.active, stats.queued), (0, 0, 0));

    pool.reconfigure(ThreadPool::new(2).stack_size(1 << 20))
        .unwrap();
    on_threads(&pool, 2, || ());
}

#[test]
fn a_refused_thread_only_slows_a_pool_that_has_a_worker() {
    mute_log();
    let pool = executor(ThreadPool::new(4));
    let gate = occupy(&pool, 1);
    pool.reconfigure(ThreadPool::new(4).stack_size(IMPOSSIBLE_STACK))
        .unwrap();
    let running = Gauge::default();
    let handles = try_join_all((0..20).map(|_| pool.spawn(running.body())));
    gate.open();
    wait(handles).unwrap();
    assert_eq!(running.peak(), 1);
}

#[test]
fn a_resize_applies_all_its_values_together() {
    let pool = executor(ThreadPool::new(2).core_threads(1));
    pool.reconfigure(ThreadPool::new(8).core_threads(6))
        .unwrap();
    let stats = pool.stats();
    assert_eq!((stats.core_threads, stats.max_threads), (6, 8));
    on_threads(&pool, 6, || ());

    pool.reconfigure(ThreadPool::new(1)).unwrap();
    eventually(|| pool.stats().threads == 1);
}

#[test]
fn sized_for_follows_the_formula_up_to_the_cap() {
    let cpus = thread::available_parallelism().unwrap().get();
    let max = |pool| executor(pool).stats().max_threads;
    assert_eq!(max(ThreadPool::sized_for(0.0, None)), cpus);
    assert_eq!(max(ThreadPool::sized_for(9.0, None)), cpus * 10);
    assert_eq!(max(ThreadPool::sized_for(9.0, Some(7))), 7);
    assert_eq!(max(ThreadPool::cpu()), cpus);
    assert_eq!(max(ThreadPool::io()), (cpus * 31).min(512));
    on_threads(&executor(ThreadPool::sized_for(9.0, Some(7))), 7, || ());
}
