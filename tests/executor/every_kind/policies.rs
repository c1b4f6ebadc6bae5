use std::sync::mpsc;
use std::thread;

use futures::FutureExt;
use futures::future::{join_all, try_join_all};
use offload_tests::{Gate, Gauge, kind, panic_quietly, until};
use offload_tokio::ErrorKind::{Discarded, Panicked, Rejected};
use offload_tokio::{Outcome, Priority, WhenFull};

use super::{Form, Limits, SMALL, on_every_kind};

const fn when_full(when_full: WhenFull) -> Limits {
    Limits { when_full, ..SMALL }
}

#[test]
fn the_limit_is_never_exceeded() {
    on_every_kind(Limits { max: 3, ..SMALL }, async |rig| {
        let running = Gauge::default();
        let handles = (0..100).map(|_| {
            let running = running.clone();
            rig.spawn(async move {
                let _running = running.hold();
                thread::yield_now();
                tokio::task::yield_now().await;
            })
        });
        try_join_all(handles).await.unwrap();
        assert_eq!(running.total(), 100);
        assert!(running.peak() <= 3, "{} ran at once", running.peak());
    });
}

#[test]
fn waiting_tasks_run_in_order_of_call() {
    on_every_kind(SMALL, async |rig| {
        let (gate, _holder) = rig.hold().await;
        let (started, order) = mpsc::channel();
        let handles: Vec<_> = std::iter::repeat_n(started, 5)
            .zip(0..)
            .map(|(started, n)| rig.spawn(async move { started.send(n).unwrap() }))
            .collect();
        assert_eq!(rig.load(), [1, 1, 4]);
        gate.open();
        try_join_all(handles).await.unwrap();
        assert_eq!(Vec::from_iter(order), [0, 1, 2, 3, 4]);
    });
}

#[test]
fn higher_priorities_start_first_and_each_level_is_first_come() {
    use Priority::{High, Low, Normal};
    on_every_kind(Limits { queue: 9, ..SMALL }, async |rig| {
        let (gate, _holder) = rig.hold().await;
        let (started, order) = mpsc::channel();
        let handles = [Low, Normal, High, Low, High, Normal].into_iter().zip(0..);
        let handles = handles.map(|(priority, n)| {
            let (task, started) = (rig.executor.task().priority(priority), started.clone());
            rig.spawn_as(task, async move { started.send(n).unwrap() })
        });
        let all = try_join_all(handles);
        gate.open();
        all.await.unwrap();
        assert_eq!(Vec::from_iter(order.try_iter()), [2, 4, 1, 5, 0, 3]);
    });
}

#[test]
fn detach_resolves_on_acceptance_and_not_before() {
    on_every_kind(SMALL, async |rig| {
        let (first, _holder) = rig.hold().await;
        let second = Gate::default();
        let queued = rig.spawn(second.async_body()).detach();
        assert!(queued.now_or_never().unwrap().is_ok());
        let mut waiting = rig.spawn(async {}).detach();
        assert!((&mut waiting).now_or_never().is_none());

        first.open();
        waiting.await.unwrap();
        assert_eq!(rig.load(), [1, 1, 0]);
        second.open();
        rig.settle().await;
        assert_eq!(rig.executor.stats().tasks.count(Outcome::Succeeded), 3);
    });
}

#[test]
fn reject_refuses_at_once_and_says_so() {
    on_every_kind(when_full(WhenFull::Reject), async |rig| {
        let (gate, _holder) = rig.hold().await;
        let queued = rig.spawn(async { 1 });
        let error = rig.spawn(async {}).now_or_never().unwrap().unwrap_err();
        assert_eq!((error.kind(), error.executor()), (Rejected, "test"));
        assert!(error.is_overloaded() && !error.started());
        assert_eq!(kind(rig.spawn(async {}).detach().await), Err(Rejected));
        assert_eq!(rig.failures.kinds(), []);

        drop(rig.spawn(async {}));
        assert_eq!(rig.failures.kinds(), [Rejected]);
        gate.open();
        assert_eq!(kind(queued.await), Ok(1));
        rig.settle().await;
    });
}

#[test]
fn a_hand_off_executor_never_refuses_a_caller_that_awaits_each_task() {
    let hand_off = Limits {
        queue: 0,
        ..when_full(WhenFull::Reject)
    };
    on_every_kind(hand_off, async |rig| {
        for n in 0..200 {
            assert_eq!(kind(rig.spawn(async move { n }).await), Ok(n));
        }
    });
}

#[test]
fn a_discarded_task_resolves_at_once_and_is_counted_but_not_reported() {
    for (policy, loser) in [(WhenFull::DiscardOldest, 0), (WhenFull::DiscardNewest, 1)] {
        on_every_kind(when_full(policy), async |rig| {
            let (gate, _holder) = rig.hold().await;
            let mut handles = vec![rig.spawn(async {}), rig.spawn(async {})];
            let loser = handles.remove(loser).now_or_never().unwrap();
            assert_eq!(kind(loser), Err(Discarded));
            gate.open();
            try_join_all(handles).await.unwrap();

            let (gate, _holder) = rig.hold().await;
            drop([rig.spawn(async {}), rig.spawn(async {})]);
            gate.open();
            rig.settle().await;
            assert_eq!(rig.executor.stats().tasks.count(Outcome::Discarded), 2);
            assert_eq!(rig.failures.kinds(), []);
        });
    }
}

#[test]
fn caller_runs_runs_a_blocking_body_here_and_has_an_async_one_wait() {
    on_every_kind(when_full(WhenFull::CallerRuns), async |rig| {
        let (gate, _holder) = rig.hold().await;
        let _queued = rig.spawn(async {});
        let extra = rig.spawn(async { thread::current().id() });
        if rig.form == Form::Blocking {
            let ran_on = extra.now_or_never().unwrap().unwrap();
            assert_eq!(ran_on, thread::current().id());
            gate.open();
        } else {
            assert_eq!(rig.load(), [1, 1, 1]);
            gate.open();
            extra.await.unwrap();
        }
        rig.settle().await;
    });
}

#[test]
fn max_waiting_rejects_the_calls_past_it() {
    let limits = Limits {
        max_waiting: Some(2),
        ..SMALL
    };
    on_every_kind(limits, async |rig| {
        let (gate, _holder) = rig.hold().await;
        let results = join_all((0..5).map(|n| rig.spawn(async move { n }).map(kind)));
        gate.open();
        let expected = [Ok(0), Ok(1), Ok(2), Err(Rejected), Err(Rejected)];
        assert_eq!(results.await, expected);
    });
}

#[test]
fn max_unattended_bounds_only_the_waiting_tasks_whose_handle_is_gone() {
    let limits = Limits {
        max_unattended: 2,
        ..SMALL
    };
    on_every_kind(limits, async |rig| {
        let (gate, _holder) = rig.hold().await;
        (0..6).for_each(|_| drop(rig.spawn(async {})));
        let attended = try_join_all((0..3).map(|_| rig.spawn(async {})));
        assert_eq!(rig.load(), [1, 1, 5]);
        assert_eq!(rig.executor.stats().unattended, 2);
        assert_eq!(rig.failures.kinds(), [Rejected; 3]);
        gate.open();
        attended.await.unwrap();
        rig.settle().await;
        assert_eq!(rig.executor.stats().tasks.count(Outcome::Succeeded), 7);
    });
}

#[test]
fn a_panic_reaches_the_handle_or_else_on_failure() {
    on_every_kind(SMALL, async |rig| {
        let error = rig.spawn(async { panic_quietly("one") }).await.unwrap_err();
        assert!(error.kind() == Panicked && error.started());
        assert_eq!(error.try_into_panic().unwrap().downcast_ref(), Some(&"one"));

        drop(rig.spawn(async { panic_quietly("two") }));
        assert_eq!(kind(rig.spawn(async { 3 }).await), Ok(3));
        assert_eq!(rig.failures.kinds(), [Panicked]);
        assert_eq!(rig.failures.mentions("two"), 1);
    });
}

#[test]
fn a_raised_limit_starts_the_backlog_and_a_lowered_one_holds_as_tasks_end() {
    on_every_kind(SMALL, async |rig| {
        let gate = Gate::default();
        let held = try_join_all((0..3).map(|_| rig.spawn(gate.async_body())));
        let raised = rig.kind.config(Limits { max: 3, ..SMALL });
        rig.executor.reconfigure(raised).unwrap();
        until(|| gate.arrivals() == 3).await;

        rig.executor.reconfigure(rig.kind.config(SMALL)).unwrap();
        let running = Gauge::default();
        let later = try_join_all((0..20).map(|_| {
            let body = running.body();
            rig.spawn(async { body() })
        }));
        gate.open();
        held.await.unwrap();
        later.await.unwrap();
        assert_eq!(running.peak(), 1);
    });
}

#[test]
fn a_parent_that_fills_the_executor_gets_its_childrens_results() {
    on_every_kind(SMALL, async |rig| {
        let inner = rig.clone();
        let parent =
            rig.spawn(
                async move { try_join_all((0..4).map(|n| inner.spawn(async move { n }))).await },
            );
        assert_eq!(parent.await.unwrap().unwrap(), [0, 1, 2, 3]);
        rig.settle().await;
    });
}
