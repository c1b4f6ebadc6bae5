use std::thread::sleep;
use std::time::Duration;

use offload_tests::{Gate, eventually, executor};
use offload_tokio::{ThreadPool, WhenFull};

use crate::{Blockers, HOSTILE, registry_with};

#[test]
fn the_dump_lists_running_tasks_longest_first_and_the_backlog_largest_first() {
    const HEAD_START: Duration = Duration::from_millis(5);
    let executor = executor(ThreadPool::new(2).queue_capacity(2));
    let held = Blockers::default().add(&executor, "old", 1, 1);
    sleep(HEAD_START);
    let held = held
        .add(&executor, "new", 2, 2)
        .add(&executor, "bulk", 4, 2);

    let dump = executor.dump();
    let running: Vec<_> = dump
        .running
        .iter()
        .map(|t| (t.function, t.worker))
        .collect();
    assert_eq!(running, [("old", Some(1)), ("new", Some(2))]);
    assert!(dump.running[0].running_for >= HEAD_START);
    assert!(dump.running[0].location.file().ends_with("main.rs"));
    let backlog: Vec<_> = dump.backlog.iter().map(|g| (g.function, g.count)).collect();
    assert_eq!(backlog, [("bulk", 4), ("new", 1)]);

    held.release();
    assert_eq!(executor.dump().to_string(), "executor \"test\"\n");
}

#[test]
fn the_dump_says_who_waits_for_whom() {
    let (registry, parents) = registry_with("parents", ThreadPool::new(1));
    let (io, gate) = (registry.get("io").unwrap(), Gate::default());
    let child = io.task().name("child").spawn(gate.body());
    let parent = parents
        .task()
        .name("parent")
        .spawn(|| child.blocking_wait());
    gate.wait_for(1);
    eventually(|| !parents.dump().running[0].waits_for.is_empty());

    let (dump, child) = (parents.dump(), &io.dump().running[0]);
    let [awaited] = &dump.running[0].waits_for[..] else {
        panic!("{dump}");
    };
    assert_eq!(
        (&*awaited.executor, awaited.id, awaited.function),
        ("io", child.id, "child")
    );
    assert!(child.waits_for.is_empty());
    assert!(
        dump.to_string()
            .contains("waits for task 1, child on \"io\""),
        "{dump}"
    );
    gate.open();
    parent.blocking_wait().unwrap().unwrap();
}

#[test]
fn a_task_that_runs_on_its_caller_has_no_worker() {
    let executor = executor(
        ThreadPool::new(1)
            .queue_capacity(0)
            .when_full(WhenFull::CallerRuns),
    );
    let (held, inner) = (
        Blockers::default().add(&executor, "holder", 1, 1),
        executor.clone(),
    );
    let dump = executor
        .spawn(move || inner.dump())
        .blocking_wait()
        .unwrap();
    assert_eq!(
        dump.running.iter().filter(|t| t.worker.is_none()).count(),
        1
    );
    assert!(dump.to_string().contains("  caller: task 2"), "{dump}");
    held.release();
}

#[test]
fn a_name_cannot_add_a_line_to_the_printed_dump() {
    let (_registry, executor) = registry_with(HOSTILE, ThreadPool::new(1));
    let held = Blockers::default().add(&executor, HOSTILE, 2, 1);
    assert_eq!(executor.dump().to_string().lines().count(), 3);
    held.release();
}
