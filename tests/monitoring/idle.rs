//! This counts the wake-ups of every thread, so it has a process to itself.
#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use offload_tests::{Gate, eventually, executor};
use offload_tokio::{Health, ThreadPool};

/// Over twice the longest time between two patrols.
const QUIET: Duration = Duration::from_millis(1200);

/// How often each of the library's threads has gone to sleep, by name.
fn sleeps() -> BTreeMap<String, u64> {
    let threads = fs::read_dir("/proc/self/task").unwrap().map(|thread| {
        let status = fs::read_to_string(thread.unwrap().path().join("status")).unwrap();
        let field = |key| status.lines().find_map(|line| line.strip_prefix(key));
        let name = field("Name:").unwrap().trim().to_owned();
        (
            name,
            field("voluntary_ctxt_switches:")
                .unwrap()
                .trim()
                .parse()
                .unwrap(),
        )
    });
    threads
        .filter(|(name, _)| name.starts_with("offload"))
        .collect()
}

#[test]
fn no_thread_wakes_once_all_is_idle() {
    let pool = ThreadPool::new(2)
        .queue_capacity(1)
        .thread_name_prefix("offload-w");
    let (executor, gate) = (
        executor(pool.stall_after(Duration::from_millis(10))),
        Gate::default(),
    );
    let mut handles: Vec<_> = (0..5).map(|_| executor.spawn(gate.body())).collect();
    eventually(|| executor.stats().health == Health::Stalled);
    gate.open();
    handles.extend((0..10_000).map(|_| executor.spawn(|| ())));
    handles
        .into_iter()
        .for_each(|handle| handle.blocking_wait().unwrap());

    eventually(|| {
        let before = sleeps();
        assert_eq!(before.len(), 3, "two workers and the timer: {before:?}");
        // Looking must not set the patrol going again.
        assert_eq!(executor.stats().active, 0);
        std::thread::sleep(QUIET);
        sleeps() == before
    });
}
