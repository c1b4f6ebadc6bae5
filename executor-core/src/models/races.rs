use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Waker};
use std::time::Duration;

use loom::sync::Notify;
use loom::thread;

use super::NOW;
use crate::clock::{Nanos, Tick};
use crate::hooks::Hooks;
use crate::runtime::NoRuntime;
use crate::{
    ErrorKind, Executor, ExecutorConfig, Kind, Outcome, Settings, TaskHandle, WhenFull, Worker,
};

/// Loom's default stacks are too small for a panic.
fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> thread::JoinHandle<T> {
    thread::Builder::new()
        .stack_size(1 << 16)
        .spawn(work)
        .unwrap()
}

#[derive(Debug)]
struct LoomThreads;

impl Kind for LoomThreads {
    fn start(&self, worker: Worker) {
        spawn(|| worker.run());
    }
}

struct Model {
    pool: Executor,
    failures: Arc<AtomicUsize>,
}

impl Model {
    /// One function for every call, so that a warm-up teaches the scheduler about it.
    fn call(&self, body: impl FnOnce() + Send + 'static) -> TaskHandle<()> {
        self.pool.task().name("call").spawn(body)
    }

    /// Makes the function known as brief, which brings in the lookout and the caller's spin.
    fn warm_up(&self) {
        loom::stop_exploring();
        (0..16).for_each(|_| self.call(|| ()).blocking_wait().unwrap());
        loom::explore();
    }
}

/// Runs `scenario` under every schedule with up to `preemptions`, and checks that the counters add
/// up and that every worker stops.
fn check(
    preemptions: usize,
    settings: Settings,
    scenario: impl Fn(&Model) + Send + Sync + 'static,
) {
    // The routes' epoch is the process's, so a second model would change this one's path.
    static ALONE: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = crate::sync::lock(&ALONE);
    let mut loom = loom::model::Builder::new();
    loom.preemption_bound = loom.preemption_bound.or(Some(preemptions));
    loom.max_branches = 20_000;
    let scenario = Arc::new(scenario);
    loom.check(move || {
        let (settings, scenario) = (
            Settings {
                timings: false,
                ..settings.clone()
            },
            scenario.clone(),
        );
        let run = move || {
            NOW.set(Tick::default() + Nanos(1));
            let (mut hooks, failures) = (Hooks::new(&NoRuntime), Arc::new(AtomicUsize::new(0)));
            let counter = failures.clone();
            hooks
                .on_failure
                .push(Box::new(move |_| _ = counter.fetch_add(1, Relaxed)));
            let pool = Executor::new(
                "model",
                ExecutorConfig::new(settings, LoomThreads),
                Arc::new(hooks),
            );
            let model = Model { pool, failures };
            scenario(&model);
            assert!(
                model
                    .pool
                    .shutdown(Duration::MAX)
                    .blocking_wait()
                    .is_clean()
            );
            let stats = model.pool.stats();
            assert_eq!(
                (stats.tasks.ended(), stats.threads),
                (stats.tasks.submitted, 0)
            );
        };
        spawn(run);
    });
}

/// Makes sure that a model reaches both ends of the race that it is about.
#[derive(Default)]
struct Endings([AtomicUsize; 2]);

impl Endings {
    fn saw(&self, ran: bool) {
        self.0[usize::from(ran)].fetch_add(1, Relaxed);
    }

    fn assert_both(&self) {
        assert!(
            self.0.iter().all(|count| count.load(Relaxed) > 0),
            "{:?}",
            self.0
        );
    }
}

fn counter() -> (Arc<AtomicUsize>, impl FnOnce() + Send + 'static) {
    let runs = Arc::new(AtomicUsize::new(0));
    (runs.clone(), move || _ = runs.fetch_add(1, Relaxed))
}

#[test]
fn a_call_is_not_missed_by_a_worker_that_is_going_to_park() {
    check(3, Settings::new(1), |model| {
        for _ in 0..3 {
            model.call(|| ()).blocking_wait().unwrap();
        }
    });
}

#[test]
fn a_call_is_not_missed_by_a_worker_that_is_exiting() {
    for keep_alive in [Duration::ZERO, Duration::from_secs(1)] {
        check(
            2,
            Settings {
                core_timeout: true,
                keep_alive,
                ..Settings::new(1)
            },
            |model| {
                for _ in 0..2 {
                    model.call(|| ()).blocking_wait().unwrap();
                }
            },
        );
    }
}

#[test]
fn a_worker_is_free_before_its_result_is_visible() {
    let hand_off = Settings {
        queue_capacity: Some(0),
        when_full: WhenFull::Reject,
        ..Settings::new(1)
    };
    check(3, hand_off, |model| {
        for _ in 0..2 {
            model.call(|| ()).blocking_wait().unwrap();
        }
    });
}

#[test]
fn a_task_never_stays_behind_a_blocked_one_while_a_worker_is_free() {
    for brief in [false, true] {
        check(
            2,
            Settings {
                prestart: true,
                ..Settings::new(2)
            },
            move |model| {
                if brief {
                    model.warm_up();
                }
                let (done, awaited) = {
                    let done = Arc::new(Notify::new());
                    (done.clone(), done)
                };
                let blocked = model.call(move || awaited.wait());
                model.call(move || done.notify()).blocking_wait().unwrap();
                blocked.blocking_wait().unwrap();
            },
        );
    }
}

#[test]
fn a_cancelled_task_runs_once_or_says_that_it_did_not() {
    let endings = Arc::new(Endings::default());
    let seen = endings.clone();
    check(
        3,
        Settings {
            prestart: true,
            ..Settings::new(1)
        },
        move |model| {
            let (runs, body) = counter();
            let handle = Arc::new(model.call(body));
            let canceller = handle.clone();
            spawn(move || canceller.cancel()).join().unwrap();
            match Arc::into_inner(handle).unwrap().blocking_wait() {
                Ok(()) => assert_eq!(runs.load(Relaxed), 1),
                Err(error) => {
                    assert_eq!(
                        (error.kind(), error.started()),
                        (ErrorKind::Cancelled, false)
                    );
                    assert_eq!((runs.load(Relaxed), Arc::strong_count(&runs)), (0, 1));
                }
            }
            seen.saw(runs.load(Relaxed) == 1);
        },
    );
    endings.assert_both();
}

#[test]
fn a_cancel_wakes_an_async_body_that_is_pending() {
    check(3, Settings::new(1), |model| {
        let handle = model.pool.spawn_async(std::future::pending::<()>());
        handle.cancel();
        assert_eq!(
            handle.blocking_wait().unwrap_err().kind(),
            ErrorKind::Cancelled
        );
    });
}

#[test]
fn a_call_that_races_a_shutdown_runs_or_says_why_not() {
    let endings = Arc::new(Endings::default());
    let seen = endings.clone();
    check(
        2,
        Settings {
            prestart: true,
            ..Settings::new(1)
        },
        move |model| {
            let pool = model.pool.clone();
            let shutdown = spawn(move || pool.shutdown(Duration::MAX).blocking_wait());
            let (runs, body) = counter();
            let handle = model.call(body);
            assert!(shutdown.join().unwrap().is_clean());
            let ran = runs.load(Relaxed) == 1;
            let expected = if ran {
                Ok(())
            } else {
                Err(ErrorKind::ShutDown)
            };
            assert_eq!(
                handle.blocking_wait().map_err(|error| error.kind()),
                expected
            );
            seen.saw(ran);
        },
    );
    endings.assert_both();
}

#[test]
fn a_panic_that_races_the_drop_of_its_handle_is_reported_once() {
    check(3, Settings::new(1), |model| {
        drop(model.call(|| std::panic::resume_unwind(Box::new("in the body"))));
        model.pool.shutdown(Duration::MAX).blocking_wait();
        assert_eq!(model.failures.load(Relaxed), 1);
    });
}

#[test]
fn a_waiting_call_learns_of_its_acceptance() {
    check(
        2,
        Settings {
            queue_capacity: Some(0),
            ..Settings::new(1)
        },
        |model| {
            for _ in 0..3 {
                model.call(|| ()).detach().blocking_wait().unwrap();
            }
            model.pool.shutdown(Duration::MAX).blocking_wait();
            assert_eq!(model.pool.stats().tasks.count(Outcome::Succeeded), 3);
        },
    );
}

#[test]
fn a_result_in_the_outbox_does_not_depend_on_its_courier() {
    check(2, Settings::new(1), |model| {
        model.warm_up();
        let mut put_aside = model.call(|| ());
        let (wanted, _behind) = (model.call(|| ()), model.call(|| ()));
        let _ = Pin::new(&mut put_aside).poll(&mut Context::from_waker(Waker::noop()));
        wanted.blocking_wait().unwrap();
    });
}
