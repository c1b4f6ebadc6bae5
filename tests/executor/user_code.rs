//! Bodies, destructors, wakers and hooks may panic, and may call their executor again.

use std::sync::{Arc, OnceLock, mpsc};
use std::task::{Context, Wake, Waker};
use std::time::Duration;
use std::{fmt, panic, thread};

use futures::FutureExt;
use offload_tests::{
    Failures, Gate, Gauge, HANG, OnDrop, eventually, executor, executor_in, kind, mute_log, occupy,
    panic_quietly, wait, watched,
};
use offload_tokio::ErrorKind::{Cancelled, NoThread, Panicked, Rejected, TimedOut};
use offload_tokio::{Executor, Outcome, ThreadPool, WhenFull, registry};

fn bomb(message: &'static str) -> impl Send {
    OnDrop(move || panic_quietly(message))
}

/// Has `provoke` cause one panic on a one-thread pool, which must report it and keep its thread.
#[track_caller]
fn costs_no_worker(message: &str, provoke: impl FnOnce(&Executor)) {
    let (pool, failures) = watched(ThreadPool::new(1));
    let worker = || wait(pool.spawn(|| thread::current().id())).unwrap();
    let (before, gate) = (worker(), occupy(&pool, 1));
    provoke(&pool);
    gate.open();
    assert_eq!(worker(), before);
    assert_eq!(failures.mentions(message), 1);
    assert!(failures.kinds().iter().all(|&kind| kind == Panicked));
}

#[test]
fn a_panic_in_a_body_is_reported_and_costs_no_worker() {
    costs_no_worker("body", |pool| drop(pool.spawn(|| panic_quietly("body"))));
}

#[test]
fn a_panic_in_an_arguments_destructor_is_reported_and_costs_no_worker() {
    costs_no_worker("ran", |pool| {
        let argument = bomb("ran");
        drop(pool.spawn(move || drop(argument)));
    });
    costs_no_worker("never ran", |pool| {
        let argument = bomb("never ran");
        let handle = pool.spawn(move || drop(argument));
        handle.cancel();
        assert_eq!(kind(wait(handle)), Err(Cancelled));
    });
}

#[test]
fn a_panic_in_a_results_destructor_is_reported_wherever_it_is_dropped() {
    costs_no_worker("result", |pool| drop(pool.spawn(|| bomb("result"))));

    let (pool, failures) = watched(ThreadPool::new(1));
    let handle = pool.spawn(|| bomb("result"));
    eventually(|| handle.is_finished());
    drop(handle);
    assert_eq!(failures.mentions("result"), 1);
}

#[test]
fn a_panic_in_a_payloads_destructor_is_reported_and_costs_no_worker() {
    fn endless() {
        panic::resume_unwind(Box::new(OnDrop(endless)));
    }
    costs_no_worker("payload", |pool| drop(pool.spawn(endless)));
}

#[test]
fn a_panic_in_a_waker_costs_no_worker() {
    struct Panics;
    impl Wake for Panics {
        fn wake(self: Arc<Self>) {
            panic_quietly("waker");
        }
    }
    let pool = executor(ThreadPool::new(1));
    let gate = occupy(&pool, 1);
    let mut handle = pool.spawn(|| thread::current().id());
    let waker = Waker::from(Arc::new(Panics));
    let polled = handle.poll_unpin(&mut Context::from_waker(&waker));
    assert!(polled.is_pending());
    gate.open();
    let next = wait(pool.spawn(|| thread::current().id()));
    assert_eq!(kind(next), kind(wait(handle)));
}

#[test]
fn a_panic_in_any_hook_is_reported_and_the_task_still_runs() {
    mute_log();
    let failures = Failures::default();
    let builder = registry()
        .on_failure(|_| panic_quietly("on_failure"))
        .on_failure(failures.hook())
        .on_finish(|_| panic_quietly("on_finish"));
    let pool = ThreadPool::new(1)
        .on_thread_start(|| panic_quietly("on_thread_start"))
        .on_thread_stop(|| panic_quietly("on_thread_stop"));
    let pool = executor_in(builder, pool);
    let worker = || wait(pool.spawn(|| thread::current().id())).unwrap();
    assert_eq!(worker(), worker());
    wait(pool.shutdown(HANG));
    let hooks = ["on_thread_start", "on_finish", "on_thread_stop"];
    assert_eq!(hooks.map(|hook| failures.mentions(hook)), [1, 2, 1]);
}

#[test]
fn a_panic_on_the_timers_thread_stops_no_later_deadline() {
    let (pool, failures) = watched(ThreadPool::new(1));
    let gate = occupy(&pool, 1);
    for _ in 0..2 {
        let (task, argument) = (pool.task().timeout(Duration::ZERO), bomb("argument"));
        assert_eq!(kind(wait(task.spawn(|| drop(argument)))), Err(TimedOut));
    }
    assert_eq!(failures.mentions("argument"), 2);
    gate.open();
}

#[test]
fn the_argument_of_a_task_that_never_runs_may_submit_again_from_its_destructor() {
    use WhenFull::{DiscardNewest, DiscardOldest, Reject, Wait};
    mute_log();
    for policy in [Reject, DiscardNewest, DiscardOldest, Wait] {
        let pool = executor(ThreadPool::new(1).queue_capacity(1).when_full(policy));
        let gate = occupy(&pool, 1);
        for _ in 0..3 {
            let again = pool.clone();
            let argument = OnDrop(move || drop(again.spawn(|| ())));
            drop(pool.spawn(|| drop(argument)));
        }
        wait(pool.shutdown(Duration::ZERO));
        assert_eq!(pool.stats().tasks.submitted, 1 + 3 + 3);
        gate.open();
    }
}

#[test]
fn hooks_and_wakers_may_call_their_executor() {
    struct Looks(Arc<OnceLock<Executor>>, mpsc::Sender<&'static str>);
    impl Looks {
        fn look(&self, who: &'static str) {
            self.0.get().unwrap().dump();
            self.1.send(who).unwrap();
        }
    }
    impl Wake for Looks {
        fn wake(self: Arc<Self>) {
            self.look("waker");
        }
    }
    let (send, looked) = mpsc::channel();
    let looks = Arc::new(Looks(Arc::default(), send));
    let (on_failure, on_finish) = (looks.clone(), looks.clone());
    let builder = registry()
        .on_failure(move |_| on_failure.look("on_failure"))
        .on_finish(move |_| on_finish.look("on_finish"));
    let pool = ThreadPool::new(1).queue_capacity(0).max_waiting(1);
    let pool = looks.0.get_or_init(|| executor_in(builder, pool));

    let gate = occupy(pool, 1);
    let (mut waiting, waker) = (pool.spawn(|| ()).detach(), Waker::from(looks.clone()));
    let polled = waiting.poll_unpin(&mut Context::from_waker(&waker));
    assert!(polled.is_pending());
    drop(pool.spawn(|| ()));
    gate.open();
    wait(pool.shutdown(HANG));
    let mut looked = Vec::from_iter(looked.try_iter());
    looked.sort_unstable();
    looked.dedup();
    assert_eq!(looked, ["on_failure", "on_finish", "waker"]);
}

#[test]
fn the_error_of_a_worker_that_failed_to_start_may_call_its_executor_when_shown() {
    #[derive(Debug)]
    struct Nosy(Arc<OnceLock<Executor>>, Gate);
    impl fmt::Display for Nosy {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            let threads = self.0.get().unwrap().stats().threads;
            self.1.meet(1);
            write!(f, "no connection for thread {threads}")
        }
    }
    impl std::error::Error for Nosy {}

    mute_log();
    let (slot, shown, attempts) = (Arc::new(OnceLock::new()), Gate::default(), Gauge::default());
    let (own, hook) = (slot.clone(), shown.clone());
    let pool = ThreadPool::new(2).worker_state(move || {
        let _attempt = attempts.hold();
        match attempts.total() {
            1 => Ok(()),
            _ => Err(Nosy(own.clone(), hook.clone())),
        }
    });
    let pool = slot.get_or_init(|| executor(pool));
    let gate = occupy(pool, 1);
    let handle = pool.spawn(|| ());
    shown.wait_for(1);
    gate.open();
    assert_ne!(kind(wait(handle)), Err(NoThread));
}

#[test]
fn on_finish_hears_of_each_task_once_with_its_outcome() {
    let (send, reports) = mpsc::channel();
    let builder = registry().on_finish(move |task| {
        let report = (task.outcome, task.run_time.is_some());
        send.send(report).unwrap();
    });
    let pool = ThreadPool::new(1).queue_capacity(1);
    let pool = executor_in(builder, pool.when_full(WhenFull::Reject));
    let gate = occupy(&pool, 1);
    drop(pool.spawn(|| ()).cancel_on_drop());
    let panics = pool.spawn(|| panic_quietly("body"));
    assert_eq!(kind(wait(pool.spawn(|| ()))), Err(Rejected));
    gate.open();
    assert_eq!(kind(wait(panics)), Err(Panicked));
    let expected = [
        (Outcome::Cancelled, false),
        (Outcome::Rejected, false),
        (Outcome::Succeeded, true),
        (Outcome::Panicked, true),
    ];
    assert_eq!(Vec::from_iter(reports.try_iter()), expected);
}
