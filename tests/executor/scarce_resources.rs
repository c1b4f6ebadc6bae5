//! `max_concurrency` on a function, and `worker_state` on a pool.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{io, thread};

use futures::future::try_join_all;
use offload_tests::{
    Gate, Gauge, HANG, Held, kind, mute_log, occupy, on_each_runtime, panic_quietly, until, wait,
};
use offload_tokio::ErrorKind::{self, Deadlock, NoThread, Panicked, Rejected};
use offload_tokio::{
    Executor, ExecutorConfig, RegistryGuard, ThreadPool, TokioTasks, WhenFull, offload,
};

fn enter(config: impl Into<ExecutorConfig>) -> (RegistryGuard, Executor) {
    mute_log();
    let guard = offload_tokio::registry().executor("db", config).enter();
    (guard.unwrap(), offload_tokio::executor("db").unwrap())
}

#[offload("db", max_concurrency = 2)]
fn two_at_once(running: Gauge, gate: Gate) {
    let _running = running.hold();
    gate.pass();
    thread::yield_now();
}

#[test]
fn calls_over_a_functions_limit_hold_no_thread_and_delay_no_other_function() {
    on_each_runtime(async || {
        for config in [
            ExecutorConfig::from(ThreadPool::new(3)),
            TokioTasks::new(3).into(),
        ] {
            let (_guard, db) = enter(config);
            let (running, gate) = (Gauge::default(), Gate::default());
            let calls = try_join_all((0..200).map(|_| two_at_once(running.clone(), gate.clone())));
            until(|| gate.arrivals() == 2).await;
            let stats = db.stats();
            assert_eq!((stats.threads, stats.active, stats.queued), (2, 2, 198));
            db.spawn(|| ()).await.unwrap();
            gate.open();
            calls.await.unwrap();
            assert_eq!(running.peak(), 2);
        }
    });
}

#[test]
fn calls_over_a_functions_limit_count_toward_the_executors_bounds() {
    let pool = ThreadPool::new(4).queue_capacity(1);
    let (_guard, db) = enter(pool.when_full(WhenFull::Reject));
    let gate = Gate::default();
    let call = || two_at_once(Gauge::default(), gate.clone());
    let [first, second, held] = [call(), call(), call()];
    assert_eq!(kind(wait(call())), Err(Rejected));
    held.cancel();
    let accepted = call();
    assert_eq!(db.stats().queued, 1);
    gate.open();
    wait(try_join_all([first, second, accepted])).unwrap();
}

#[test]
fn a_free_worker_makes_no_room_for_a_call_over_its_functions_limit() {
    let pool = ThreadPool::new(3).queue_capacity(1);
    let (_guard, db) = enter(pool.when_full(WhenFull::Reject));
    let gate = Gate::default();
    let call = || two_at_once(Gauge::default(), gate.clone());
    let accepted = try_join_all([call(), call(), call()]);
    // Each brief task leaves its worker awake for a moment.
    for _ in 0..500 {
        wait(db.spawn(|| ())).unwrap();
        assert_eq!(kind(wait(call())), Err(Rejected));
    }
    gate.open();
    wait(accepted).unwrap();
}

#[test]
fn neither_a_caller_nor_a_stand_in_runs_a_call_over_its_functions_limit() {
    let pool = ThreadPool::new(4).queue_capacity(0);
    let (_guard, db) = enter(pool.when_full(WhenFull::CallerRuns));
    let (running, gate) = (Gauge::default(), Gate::default());
    let call = {
        let (running, gate) = (running.clone(), gate.clone());
        move || two_at_once(running.clone(), gate.clone())
    };
    let direct = try_join_all([call(), call(), call()]);
    let nested = [call.clone(), call].map(|call| db.spawn(move || call().blocking_wait().unwrap()));
    offload_tests::eventually(|| db.stats().waiting == 3);
    gate.open();
    wait(direct).unwrap();
    wait(try_join_all(nested)).unwrap();
    assert!(running.peak() <= 2 && running.total() == 5);
}

#[test]
fn recursion_past_a_functions_limit_fails_rather_than_hangs() {
    #[offload("db", max_concurrency = 2)]
    fn descend(depth: u32) -> Result<(), ErrorKind> {
        match depth {
            1 => Ok(()),
            _ => kind(descend(depth - 1).blocking_wait())?,
        }
    }
    for threads in [1, 8] {
        let _entered = enter(ThreadPool::new(threads));
        assert_eq!(kind(wait(descend(2))), Ok(Ok(())));
        assert_eq!(kind(wait(descend(3))), Ok(Err(Deadlock)));
    }
}

struct Connection {
    number: usize,
    _open: Held,
}

/// A pool whose workers connect if `succeeds` says so of the attempt, which counts from 1.
fn database(threads: usize, succeeds: fn(usize) -> bool) -> (ThreadPool, Gauge) {
    let (open, attempts) = (Gauge::default(), AtomicUsize::new(0));
    let connections = open.clone();
    let pool = ThreadPool::new(threads).worker_state(move || {
        let number = attempts.fetch_add(1, SeqCst) + 1;
        let connection = succeeds(number).then(|| Connection {
            number,
            _open: open.hold(),
        });
        connection.ok_or_else(|| io::Error::other("connection refused"))
    });
    (pool, connections)
}

#[offload("db")]
fn query(#[state] connection: &Connection, during: impl FnOnce() + Send + 'static) -> usize {
    during();
    connection.number
}

#[test]
fn each_worker_builds_its_state_once_and_drops_it_by_the_end_of_a_shutdown() {
    let (pool, connections) = database(3, |_| true);
    let (_guard, db) = enter(pool);
    for _ in 0..5 {
        let party = std::iter::repeat_n(Gate::default(), 3);
        let queries = party.map(|gate| query(move || gate.meet(3)));
        let mut numbers = wait(try_join_all(queries)).unwrap();
        numbers.sort_unstable();
        assert_eq!(numbers, [1, 2, 3]);
    }
    wait(db.shutdown(HANG));
    assert_eq!((connections.now(), connections.total()), (0, 3));
}

#[test]
fn state_is_rebuilt_after_a_panic_while_it_was_in_use() {
    let (pool, connections) = database(1, |_| true);
    let (_guard, db) = enter(pool);
    assert!(wait(db.spawn(|| panic_quietly("without the state"))).is_err());
    assert_eq!(kind(wait(query(|| ()))), Ok(1));
    assert_eq!(
        kind(wait(query(|| panic_quietly("with it")))),
        Err(Panicked)
    );
    assert_eq!(kind(wait(query(|| ()))), Ok(2));
    assert_eq!(connections.peak(), 1);
}

#[test]
fn state_that_fails_to_initialise_fails_the_call_with_that_cause_and_is_tried_again() {
    let _entered = enter(database(1, |attempt| attempt % 2 == 0).0);
    for number in [2, 4] {
        let error = wait(query(|| ())).unwrap_err();
        assert!(error.kind() == NoThread && !error.started());
        let cause = std::error::Error::source(&error).unwrap();
        assert_eq!(cause.to_string(), "connection refused");
        assert_eq!(kind(wait(query(|| ()))), Ok(number));
        assert!(wait(query(|| panic_quietly("spoils the state"))).is_err());
    }
}

#[test]
fn an_initialiser_that_panics_counts_as_one_that_fails() {
    let panics = |_| std::panic::resume_unwind(Box::new("no driver"));
    let _entered = enter(database(2, panics).0);
    for handle in [(); 5].map(|()| query(|| ())) {
        let error = wait(handle).unwrap_err();
        let cause = std::error::Error::source(&error).unwrap();
        assert!(cause.to_string().contains("no driver"), "{cause}");
    }
}

#[test]
fn a_worker_that_fails_to_initialise_is_replaced_while_the_others_are_stuck() {
    let (_guard, db) = enter(database(2, |attempt| attempt != 2).0);
    let gate = occupy(&db, 1);
    assert_eq!(kind(wait(query(|| ()))), Ok(3));
    gate.open();
}

#[test]
fn a_call_on_a_pool_without_its_state_panics_and_names_the_fix() {
    let _entered = enter(ThreadPool::new(1));
    let error = wait(query(|| ())).unwrap_err();
    let message = std::error::Error::source(&error).unwrap().to_string();
    assert!(
        message.contains("Connection") && message.contains("worker_state"),
        "{message}"
    );
}
