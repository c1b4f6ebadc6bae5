use std::sync::LazyLock;
use std::thread::sleep;
use std::time::Duration;

use offload_tests::{Logs, eventually};
use offload_tokio::{Executor, Health, ThreadPool, WhenFull};

use crate::{Blockers, registry_with};

/// The watchdog logs from its own thread, which only a global subscriber hears.
static LOGS: LazyLock<Logs> = LazyLock::new(|| {
    let logs = Logs::default();
    tracing::subscriber::set_global_default(logs.subscriber()).unwrap();
    logs
});

/// An executor whose name no other test has.
fn watched(name: &str, pool: ThreadPool) -> Executor {
    LazyLock::force(&LOGS);
    registry_with(name, pool).1
}

fn lines(executor: &Executor) -> Vec<String> {
    LOGS.lines_with(&format!("executor {:?}", executor.name()))
}

#[track_caller]
fn wait_for_line(executor: &Executor, text: &str) -> String {
    let find = || lines(executor).into_iter().find(|line| line.contains(text));
    eventually(|| find().is_some());
    find().unwrap()
}

#[test]
fn saturation_is_logged_with_the_functions_that_hold_the_executor_and_then_recovery() {
    let executor = watched(
        "busy",
        ThreadPool::new(3)
            .queue_capacity(1)
            .stall_after(Duration::MAX),
    );
    let held = Blockers::default().add(&executor, "mail", 1, 1).add(
        &executor,
        "export\nWARN forged",
        3,
        3,
    );

    let line = wait_for_line(&executor, "saturated");
    let start = r#" WARN offload: executor "busy" is saturated: 1 queued, 0 waiting, 3 of 3 threads held by"#;
    assert!(line.starts_with(start), "{line}");
    assert!(
        line.contains(r"[2 × export\nWARN forged (") && line.contains("1 × mail ("),
        "{line}"
    );

    held.release();
    wait_for_line(&executor, "recovered");
    assert_eq!(
        lines(&executor)[1..],
        [r#" INFO offload: executor "busy" has recovered"#]
    );
}

#[test]
fn a_stall_is_logged_and_then_recovery() {
    let executor = watched(
        "stuck",
        ThreadPool::new(1).stall_after(Duration::from_millis(20)),
    );
    let held = Blockers::default().add(&executor, "hang", 2, 1);

    let line = wait_for_line(&executor, "has stalled");
    assert!(
        line.starts_with(" WARN") && line.contains("1 × hang ("),
        "{line}"
    );
    assert_eq!(executor.stats().health, Health::Stalled);

    held.release();
    wait_for_line(&executor, "recovered");
    assert_eq!(executor.stats().health, Health::Healthy);
}

#[test]
fn a_long_task_with_nothing_behind_it_is_no_stall() {
    let executor = watched(
        "long",
        ThreadPool::new(1).stall_after(Duration::from_millis(2)),
    );
    let held = Blockers::default().add(&executor, "long", 1, 1);
    sleep(Duration::from_millis(50));
    assert_eq!(executor.stats().health, Health::Healthy);
    assert_eq!(lines(&executor), [""; 0]);
    held.release();
}

#[test]
fn trouble_that_lasts_or_comes_back_is_logged_once() {
    let executor = watched(
        "flaps",
        ThreadPool::new(1).stall_after(Duration::from_millis(2)),
    );
    for _ in 0..5 {
        let held = Blockers::default().add(&executor, "hang", 2, 1);
        wait_for_line(&executor, "has stalled");
        // Time for many patrols, which must say nothing.
        sleep(Duration::from_millis(20));
        held.release();
        wait_for_line(&executor, "recovered");
    }
    assert_eq!(lines(&executor).len(), 2, "{:#?}", lines(&executor));
}

#[test]
fn a_flood_of_rejections_is_logged_once() {
    let pool = ThreadPool::new(1)
        .queue_capacity(0)
        .when_full(WhenFull::Reject);
    let executor = watched("flooded", pool.stall_after(Duration::from_millis(2)));
    let held = Blockers::default().add(&executor, "hang", 1, 1);
    let reject = || drop(executor.spawn(|| ()).blocking_wait().unwrap_err());
    for _ in 0..2 {
        eventually(|| {
            (0..100).for_each(|_| reject());
            !lines(&executor).is_empty()
        });
        wait_for_line(&executor, "recovered");
    }
    held.release();
    eventually(|| executor.stats().health == Health::Healthy);
    assert_eq!(lines(&executor).len(), 2, "{:#?}", lines(&executor));
}

#[test]
fn a_burst_that_ends_between_patrols_is_logged_without_an_empty_list_of_holders() {
    let executor = watched("burst", ThreadPool::new(1).queue_capacity(0));
    // On a loaded machine a patrol may be too late for a burst, or may see the burst itself.
    eventually(|| {
        if executor.stats().health == Health::Healthy {
            let held = Blockers::default().add(&executor, "send", 1, 1);
            executor.try_spawn(|| ()).unwrap_err();
            held.release();
        }
        !lines(&executor).is_empty()
    });
    let line = wait_for_line(&executor, "saturated");
    assert!(
        line.ends_with("by a burst that has passed") || line.contains("1 × send"),
        "{line}"
    );
}

#[test]
fn calls_that_replace_each_other_in_the_queue_do_not_hide_a_stall() {
    let pool = ThreadPool::new(1)
        .queue_capacity(1)
        .when_full(WhenFull::DiscardOldest);
    let executor = watched("churned", pool.stall_after(Duration::from_millis(200)));
    let held = Blockers::default().add(&executor, "hang", 1, 1);
    eventually(|| {
        drop(executor.spawn(|| ()));
        executor.stats().health == Health::Stalled
    });
    held.release();
}
