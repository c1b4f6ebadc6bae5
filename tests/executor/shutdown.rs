//! Shutting down a whole registry, and dropping its guard.

use std::thread;
use std::time::Duration;

use offload_tests::{
    Failures, Gate, Gauge, HANG, eventually, kind, mute_log, occupy, on_each_runtime, wait, watched,
};
use offload_tokio::ErrorKind::ShutDown;
use offload_tokio::{Executor, Outcome, Registry, ThreadPool, registry};

fn registry_of(names: &[&str]) -> Registry {
    let add = |builder: offload_tokio::RegistryBuilder, name: &&str| {
        builder.executor(*name, ThreadPool::new(1))
    };
    names.iter().fold(registry(), add).build().unwrap()
}

#[test]
fn five_stuck_executors_share_one_deadline_and_are_all_named() {
    mute_log();
    let (names, gate) = (["a", "b", "c", "d", "e"], Gate::default());
    let registry = registry_of(&names);
    let pools = names.map(|name| registry.get(name).unwrap());
    for (pool, name) in pools.iter().zip(names) {
        drop(pool.task().name(name).spawn(gate.body()));
    }
    gate.wait_for(5);
    let deadline = Duration::from_millis(100);
    let shutdown = registry.shutdown(deadline);
    // Deadlines fire in order, so this one marks a time by which the shutdown's has.
    let clock = offload_tests::executor(ThreadPool::new(1));
    assert!(wait(clock.task().timeout(deadline).spawn(gate.body())).is_err());

    let report = futures::FutureExt::now_or_never(shutdown).unwrap();
    let stuck = report.still_running.iter();
    let stuck = stuck.map(|group| (&*group.executor, group.function, group.count));
    assert_eq!(Vec::from_iter(stuck), names.map(|name| (name, name, 1)));
    assert!(report.to_string().contains("1 × e on \"e\""), "{report}");
    gate.open();
}

#[test]
fn each_call_that_races_with_a_shutdown_runs_or_says_why_not() {
    mute_log();
    for round in 0..300 {
        let (pool, _) = watched(ThreadPool::new(2).queue_capacity(8));
        let (ran, start) = (Gauge::default(), Gate::default());
        let results = thread::scope(|scope| {
            let callers = [(); 2].map(|()| {
                scope.spawn(|| {
                    start.meet(3);
                    Vec::from_iter((0..30).map(|_| pool.spawn(ran.body())))
                })
            });
            start.meet(3);
            (0..round % 5).for_each(|_| thread::yield_now());
            wait(pool.shutdown([HANG, Duration::ZERO][round % 2]));
            let handles = callers
                .into_iter()
                .flat_map(|caller| caller.join().unwrap());
            Vec::from_iter(handles.map(|handle| kind(wait(handle))))
        });
        let count = |result| results.iter().filter(|&&other| other == result).count();
        assert_eq!(count(Ok(())), ran.total());
        assert_eq!(count(Err(ShutDown)), 60 - ran.total());
    }
}

#[test]
fn work_that_passes_between_executors_is_followed_to_its_end() {
    fn relay(here: Executor, next: Executor, hops: u32) {
        if hops > 0 {
            drop(next.clone().spawn(move || relay(next, here, hops - 1)));
        }
    }
    let registry = registry_of(&["a", "b"]);
    let [a, b] = ["a", "b"].map(|name| registry.get(name).unwrap());
    let gate = occupy(&b, 1);
    relay(a, b, 200);
    let shutdown = registry.shutdown(HANG);
    gate.open();
    let report = wait(shutdown);
    let finished = report.finished.iter().map(|group| group.count);
    assert_eq!(finished.sum::<usize>(), 1 + 200, "{report}");
}

#[test]
fn two_workers_may_wait_for_the_shutdown_at_once() {
    let (registry, both) = (registry_of(&["a", "b"]), Gate::default());
    let closers = ["a", "b"].map(|name| {
        let (own, both) = (registry.clone(), both.clone());
        registry.get(name).unwrap().spawn(move || {
            both.meet(2);
            own.shutdown(HANG).blocking_wait()
        })
    });
    for closer in closers {
        assert!(wait(closer).unwrap().cancelled.is_empty());
    }
}

#[test]
fn shutting_one_executor_down_leaves_the_others_open() {
    let registry = registry_of(&["a", "b"]);
    let [a, b] = ["a", "b"].map(|name| registry.get(name).unwrap());
    assert!(wait(a.shutdown(Duration::MAX)).is_clean());
    let from_b = b.spawn(move || kind(a.spawn(|| ()).blocking_wait()));
    assert_eq!(kind(wait(from_b)), Ok(Err(ShutDown)));
}

#[test]
fn dropping_the_guard_waits_for_the_calls_made_and_closes_nothing() {
    on_each_runtime(async || {
        let guard = registry().executor("one", ThreadPool::new(1)).enter();
        let (pool, ran) = (offload_tokio::executor("one").unwrap(), Gauge::default());
        for _ in 0..10 {
            let (own, child) = (pool.clone(), ran.body());
            drop(pool.spawn(move || {
                thread::sleep(Duration::from_millis(1));
                drop(own.spawn(child));
            }));
        }
        drop(guard);
        assert_eq!(ran.total(), 10);
        pool.spawn(|| ()).await.unwrap();
    });
}

#[test]
fn dropping_the_guard_does_not_wait_for_later_calls() {
    let guard = registry().drain_timeout(Duration::MAX).enter().unwrap();
    let (io, later) = (guard.get("io").unwrap(), Gate::default());
    let (earlier, dropped) = (occupy(&io, 1), Gate::default());
    let (seen, endless) = (dropped.clone(), later.clone());
    // Some call is running at every moment, and each ends once the next has been made.
    let caller = thread::spawn(move || {
        let mut previous = earlier;
        while seen.arrivals() == 0 {
            std::mem::replace(&mut previous, occupy(&io, 1)).open();
        }
        endless.open();
        previous.open();
    });
    thread::spawn(move || {
        drop(guard);
        dropped.meet(1);
    });
    later.pass();
    caller.join().unwrap();
}

#[test]
fn dropping_the_guard_reports_what_outlasts_the_drain_timeout() {
    let failures = Failures::default();
    let builder = registry().executor("one", ThreadPool::new(1));
    let builder = builder.drain_timeout(Duration::from_millis(1));
    let guard = builder.on_failure(failures.hook()).enter().unwrap();
    let (pool, gate) = (guard.get("one").unwrap(), Gate::default());
    (0..3).for_each(|_| drop(pool.spawn(gate.body())));
    drop(guard);
    assert_eq!(failures.kinds(), [ShutDown]);
    assert_eq!(failures.mentions("3 unfinished"), 1);
    gate.open();
    eventually(|| pool.stats().tasks.count(Outcome::Succeeded) == 3);
}

#[test]
fn a_guard_that_is_dropped_on_a_worker_does_not_wait_for_that_worker() {
    let builder = registry().executor("one", ThreadPool::new(1));
    let guard = builder.drain_timeout(Duration::MAX).enter().unwrap();
    let (pool, ran) = (guard.get("one").unwrap(), Gauge::default());
    let (gate, seen) = (occupy(&pool, 1), ran.clone());
    let dropper = pool.spawn(move || {
        drop(guard);
        seen.total()
    });
    drop(pool.spawn(ran.body()));
    gate.open();
    assert_eq!(kind(wait(dropper)), Ok(1));
    wait(pool.spawn(|| ())).unwrap();
}
