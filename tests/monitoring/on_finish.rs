//! Each test makes some tasks end in one way, and expects one report for each, and the same count
//! in the statistics.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use offload_tests::{Gate, HANG, eventually};
use offload_tokio::{Executor, Outcome, RegistryGuard, ThreadPool, WhenFull, offload};

use crate::Blockers;

/// A task's function, its outcome, and whether it ran.
type Report = (&'static str, Outcome, bool);

struct Recorder {
    registry: RegistryGuard,
    executor: Executor,
    reports: Arc<Mutex<Vec<Report>>>,
}

impl Recorder {
    fn new(pool: ThreadPool) -> Self {
        let reports = Arc::<Mutex<Vec<_>>>::default();
        let sink = reports.clone();
        let registry = offload_tokio::registry()
            .executor("io", pool)
            .allow_missing("nowhere")
            .on_failure(|_| {})
            .on_finish(move |task| {
                let report = (task.function, task.outcome, task.run_time.is_some());
                sink.lock().unwrap().push(report);
            });
        let registry = registry.enter().unwrap();
        let executor = registry.get("io").unwrap();
        Self {
            registry,
            executor,
            reports,
        }
    }

    fn hold(&self) -> Blockers {
        Blockers::default().add(&self.executor, "holder", 1, 1)
    }

    /// Shuts down, checks the reports against the statistics, and returns those of all but holders.
    #[track_caller]
    fn finish(self) -> Vec<(Outcome, bool)> {
        self.registry.shutdown(HANG).blocking_wait();
        eventually(|| self.executor.stats().active == 0);
        let (tasks, reports) = (self.executor.stats().tasks, self.reports.lock().unwrap());
        assert_eq!(tasks.submitted, tasks.ended());
        for &outcome in Outcome::ALL {
            let reported = reports.iter().filter(|report| report.1 == outcome).count();
            if outcome != Outcome::UnknownExecutor {
                assert_eq!(tasks.count(outcome), reported as u64, "{outcome:?}");
            }
        }
        let others = reports.iter().filter(|report| report.0 != "holder");
        others.map(|&(_, outcome, ran)| (outcome, ran)).collect()
    }
}

#[test]
fn a_value_an_error_and_a_panic_are_each_reported_once() {
    #[offload(executor = "io")]
    fn check(number: u8) -> Result<(), String> {
        assert_ne!(number, 2);
        if number == 0 {
            Ok(())
        } else {
            Err("odd".into())
        }
    }

    let recorder = Recorder::new(ThreadPool::new(1));
    (0..3).for_each(|number| drop(check(number)));
    let outcomes = [Outcome::Succeeded, Outcome::Failed, Outcome::Panicked];
    assert_eq!(recorder.finish(), outcomes.map(|outcome| (outcome, true)));
}

#[test]
fn a_cancellation_is_reported_once_before_or_after_the_start() {
    let (recorder, gate) = (Recorder::new(ThreadPool::new(1)), Gate::default());
    let arrive = gate.body();
    gate.open();
    let running = recorder.executor.spawn_async(async {
        arrive();
        std::future::pending::<()>().await;
    });
    gate.wait_for(1);
    for handle in [recorder.executor.spawn(|| ()), running] {
        handle.cancel();
        handle.cancel();
        handle.blocking_wait().unwrap_err();
    }
    assert_eq!(
        recorder.finish(),
        [(Outcome::Cancelled, false), (Outcome::Cancelled, true)]
    );
}

#[test]
fn a_timeout_is_reported_once_before_or_after_the_start() {
    let (recorder, gate) = (Recorder::new(ThreadPool::new(1)), Gate::default());
    let task = recorder.executor.task().timeout(Duration::from_millis(20));
    // The first call overruns while it holds the only worker, so the second times out in the queue.
    for _ in 0..2 {
        task.spawn(gate.body()).blocking_wait().unwrap_err();
    }
    gate.open();
    let outcomes: Vec<_> = recorder.finish().iter().map(|report| report.0).collect();
    assert_eq!(outcomes, [Outcome::TimedOut; 2]);
}

#[test]
fn what_a_full_executor_does_with_a_call_is_reported_once() {
    let pool = || ThreadPool::new(1).queue_capacity(1);
    for (policy, expected) in [
        (WhenFull::Reject, (Outcome::Rejected, false)),
        (WhenFull::DiscardNewest, (Outcome::Discarded, false)),
        (WhenFull::DiscardOldest, (Outcome::Discarded, false)),
        (WhenFull::CallerRuns, (Outcome::Succeeded, true)),
    ] {
        let recorder = Recorder::new(pool().when_full(policy));
        let held = recorder.hold();
        (0..2).for_each(|_| drop(recorder.executor.spawn(|| ())));
        held.release();
        assert_eq!(
            recorder.finish(),
            [expected, (Outcome::Succeeded, true)],
            "{policy:?}"
        );
    }
}

#[test]
fn a_refused_try_spawn_is_reported_once() {
    let recorder = Recorder::new(ThreadPool::new(1).queue_capacity(0));
    let held = recorder.hold();
    recorder.executor.try_spawn(|| ()).unwrap_err();
    held.release();
    assert_eq!(recorder.finish(), [(Outcome::Rejected, false)]);
}

#[test]
fn a_queue_timeout_is_reported_once() {
    let recorder = Recorder::new(ThreadPool::new(1).queue_timeout(Duration::from_millis(10)));
    let held = recorder.hold();
    recorder.executor.spawn(|| ()).blocking_wait().unwrap_err();
    held.release();
    assert_eq!(recorder.finish(), [(Outcome::QueueTimedOut, false)]);
}

#[test]
fn a_call_that_shutdown_cuts_off_or_refuses_is_reported_once() {
    let recorder = Recorder::new(ThreadPool::new(1));
    let held = recorder.hold();
    let queued = recorder.executor.spawn(|| ());
    recorder.executor.shutdown(Duration::ZERO).blocking_wait();
    queued.blocking_wait().unwrap_err();
    recorder.executor.spawn(|| ()).blocking_wait().unwrap_err();
    held.gate.open();
    assert_eq!(recorder.finish(), [(Outcome::ShutDown, false); 2]);
}

#[test]
fn a_call_to_an_unknown_executor_is_reported_once() {
    #[offload(executor = "nowhere")]
    fn lost() {}

    let recorder = Recorder::new(ThreadPool::new(1));
    lost().blocking_wait().unwrap_err();
    assert_eq!(recorder.finish(), [(Outcome::UnknownExecutor, false)]);
}

#[test]
fn a_call_that_finds_no_thread_is_reported_once() {
    let recorder = Recorder::new(ThreadPool::new(1).worker_state(|| Err::<(), _>("no database")));
    recorder.executor.spawn(|| ()).blocking_wait().unwrap_err();
    assert_eq!(recorder.finish(), [(Outcome::NoThread, false)]);
}

#[test]
fn a_child_that_could_never_start_is_reported_once() {
    let recorder = Recorder::new(ThreadPool::new(1).worker_state(|| Ok::<_, String>(())));
    let executor = recorder.executor.clone();
    let parent = recorder
        .executor
        .spawn(move || executor.spawn(|| ()).blocking_wait());
    parent.blocking_wait().unwrap().unwrap_err();
    assert_eq!(
        recorder.finish(),
        [(Outcome::Deadlock, false), (Outcome::Succeeded, true)]
    );
}
