use std::thread::sleep;
use std::time::{Duration, Instant};

use offload_tests::{Gate, eventually, executor};
use offload_tokio::{FunctionStats, Health, Outcome, Stats, ThreadPool, offload};

use crate::Blockers;

fn function<'a>(stats: &'a Stats, name: &str) -> &'a FunctionStats {
    let mut functions = stats.functions.iter();
    functions.find(|f| f.name.ends_with(name)).unwrap()
}

#[test]
fn each_task_is_counted_where_it_is_and_under_its_function() {
    let executor = executor(ThreadPool::new(2).queue_capacity(3));
    let held = Blockers::default()
        .add(&executor, "first", 3, 2)
        .add(&executor, "second", 6, 2);

    let stats = executor.stats();
    assert_eq!(
        (stats.threads, stats.active, stats.queued, stats.waiting),
        (2, 2, 3, 4)
    );
    let places = |f: &FunctionStats| (f.name, f.tasks.submitted, f.running, f.backlog);
    let places: Vec<_> = stats.functions.iter().map(places).collect();
    assert_eq!(places, [("first", 3, 2, 1), ("second", 6, 0, 6)]);

    held.release();
    let stats = executor.stats();
    assert_eq!((stats.active, stats.queued, stats.waiting), (0, 0, 0));
    assert_eq!(stats.tasks.count(Outcome::Succeeded), 9);
    assert_eq!(function(&stats, "second").tasks.completed(), 6);
    assert!(stats.functions.iter().all(|f| f.running + f.backlog == 0));
}

#[test]
fn an_annotated_function_is_counted_by_name_and_outcome() {
    #[offload(executor = "io")]
    fn parse(text: String) -> Result<u8, std::num::ParseIntError> {
        text.parse()
    }

    let registry = offload_tokio::registry().enter().unwrap();
    for text in ["1", "x", "3"] {
        let _ = parse(text.into()).blocking_wait().unwrap();
    }
    let stats = registry.get("io").unwrap().stats();
    let parse = function(&stats, "::parse");
    assert_eq!(parse.location.file(), file!());
    assert_eq!(parse.tasks.count(Outcome::Succeeded), 2);
    assert_eq!(parse.tasks.count(Outcome::Failed), 1);
}

#[test]
fn queue_wait_and_run_time_are_kept_apart() {
    const HOLD: Duration = Duration::from_millis(30);
    let executor = executor(ThreadPool::new(1));
    let start = Instant::now();
    let held = Blockers::default()
        .add(&executor, "holder", 1, 1)
        .add(&executor, "follower", 1, 1);
    sleep(HOLD);
    assert!(executor.stats().backlog_age >= HOLD);
    held.release();

    let (stats, elapsed) = (executor.stats(), start.elapsed());
    assert_eq!(stats.backlog_age, Duration::ZERO);
    let (holder, follower) = (function(&stats, "holder"), function(&stats, "follower"));
    assert!(holder.tasks.run_time.sum() >= HOLD);
    assert!(follower.tasks.queue_wait.sum() >= HOLD);
    for FunctionStats { tasks, .. } in [holder, follower] {
        assert!(tasks.queue_wait.sum() + tasks.run_time.sum() <= elapsed);
    }
    assert_eq!(
        (stats.tasks.queue_wait.count(), stats.tasks.run_time.count()),
        (2, 2)
    );
}

#[test]
fn without_timings_outcomes_are_still_counted() {
    let executor = executor(ThreadPool::new(1).timings(false));
    Blockers::default().add(&executor, "task", 5, 1).release();
    let tasks = executor.stats().tasks;
    assert_eq!((tasks.count(Outcome::Succeeded), tasks.completed()), (5, 5));
    assert_eq!((tasks.queue_wait.count(), tasks.run_time.count()), (0, 0));
    assert!(executor.advice().is_none());
}

#[test]
fn a_task_that_overruns_its_timeout_is_running_and_hides_no_backlog() {
    let (executor, gate) = (executor(ThreadPool::new(1)), Gate::default());
    let call = |timeout| executor.task().timeout(timeout).spawn(gate.body());
    // On a loaded machine a call can time out before it starts.
    while !call(Duration::from_millis(50))
        .blocking_wait()
        .unwrap_err()
        .started()
    {}
    let follower = call(Duration::MAX);

    let stats = executor.stats();
    assert_eq!(
        (stats.functions[0].running, stats.functions[0].backlog),
        (1, 1)
    );
    gate.open();
    follower.blocking_wait().unwrap();
}

#[test]
fn every_snapshot_under_load_adds_up() {
    let executor = executor(ThreadPool::new(3).queue_capacity(8));
    std::thread::scope(|scope| {
        let load = scope.spawn(|| {
            for _ in 0..200 {
                let handles: Vec<_> = (0..30).map(|_| executor.spawn(|| ())).collect();
                handles.iter().step_by(3).for_each(|handle| handle.cancel());
                handles.into_iter().for_each(|h| drop(h.blocking_wait()));
            }
        });
        eventually(|| {
            let stats = executor.stats();
            let unended = stats.active + stats.queued + stats.waiting;
            assert_eq!(stats.tasks.submitted, stats.tasks.ended() + unended as u64);
            let by_function = stats.functions.iter().map(|f| f.running + f.backlog);
            assert_eq!(by_function.sum::<usize>(), unended);
            load.is_finished()
        });
    });
    assert_eq!(executor.stats().tasks.ended(), 6000);
}

#[test]
fn a_queue_of_any_size_is_saturated_once_it_is_over_four_fifths_full() {
    for (capacity, most_while_healthy) in [(1, 0), (4, 3), (9, 7), (10, 8)] {
        let pool = ThreadPool::new(1).queue_capacity(capacity);
        let executor = executor(pool.stall_after(Duration::MAX));
        let held = Blockers::default().add(&executor, "task", 1 + most_while_healthy, 1);
        assert_eq!(executor.stats().health, Health::Healthy, "{capacity}");
        let held = held.add(&executor, "task", 1, 1);
        assert_eq!(executor.stats().health, Health::Saturated, "{capacity}");
        held.release();
    }
}
