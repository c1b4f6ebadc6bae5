use std::time::Duration;

use futures::FutureExt;
use futures::future::try_join_all;
use offload_tests::{Gate, HANG, kind, until};
use offload_tokio::ErrorKind::ShutDown;
use offload_tokio::{TaskGroup, WhenFull, cancellation_token};

use super::{Form, Limits, SMALL, on_every_kind};

fn names(groups: &[TaskGroup]) -> Vec<(&str, usize)> {
    Vec::from_iter(groups.iter().map(|group| (group.function, group.count)))
}

#[test]
fn shutdown_finishes_the_calls_already_made_and_refuses_new_ones() {
    on_every_kind(SMALL, async |rig| {
        let (gate, _holder) = rig.hold().await;
        let task = rig.executor.task().name("backlog");
        let backlog = try_join_all((0..3).map(|_| rig.spawn_as(task, async {})));
        let mut shutdown = rig.executor.shutdown(HANG);
        let late = rig.spawn(async {}).now_or_never().unwrap();
        assert_eq!(kind(late), Err(ShutDown));
        assert!((&mut shutdown).now_or_never().is_none());

        gate.open();
        let report = shutdown.await;
        assert!(report.is_clean(), "{report}");
        assert_eq!(names(&report.finished), [("backlog", 3), ("holder", 1)]);
        assert_eq!(rig.executor.stats().threads, 0);
        backlog.await.unwrap();
    });
}

#[test]
fn the_deadline_cancels_the_backlog_and_names_what_is_left() {
    on_every_kind(SMALL, async |rig| {
        let (gate, holder) = rig.hold().await;
        let task = rig.executor.task().name("backlog");
        let kept = rig.spawn_as(task, async {});
        drop(rig.spawn_as(task, async {}));

        let report = rig.executor.shutdown(Duration::from_millis(1)).await;
        assert_eq!(names(&report.finished), []);
        assert_eq!(names(&report.cancelled), [("backlog", 2)]);
        assert_eq!(names(&report.still_running), [("holder", 1)]);
        assert_eq!(kind(kept.now_or_never().unwrap()), Err(ShutDown));
        assert_eq!(rig.failures.kinds(), [ShutDown]);
        if rig.form == Form::Blocking {
            gate.open();
            assert_eq!(kind(holder.await), Ok(()));
        } else {
            assert_eq!(kind(holder.await), Err(ShutDown));
        }
        rig.settle().await;
    });
}

#[test]
fn the_deadline_fires_the_tokens_even_if_no_one_awaits_the_shutdown() {
    on_every_kind(SMALL, async |rig| {
        let (started, has_started) = tokio::sync::oneshot::channel();
        let handle = rig.spawn(async {
            let token = cancellation_token();
            started.send(()).unwrap();
            token.cancelled().await;
        });
        has_started.await.unwrap();
        drop(rig.executor.shutdown(Duration::ZERO));
        handle.await.unwrap();
    });
}

#[test]
fn the_children_of_running_tasks_are_still_accepted_and_waited_for() {
    on_every_kind(SMALL, async |rig| {
        let (gate, inner) = (Gate::default(), rig.clone());
        let held = gate.async_body();
        let parent = rig.spawn(async move {
            held.await;
            let awaited = inner.spawn(async { 1 }).await;
            (awaited, inner.spawn(async { 2 }))
        });
        until(|| gate.arrivals() == 1).await;
        let shutdown = rig.executor.shutdown(HANG);
        gate.open();
        assert!(shutdown.await.is_clean());
        let (awaited, left_behind) = parent.await.unwrap();
        assert_eq!([kind(awaited), kind(left_behind.await)], [Ok(1), Ok(2)]);
    });
}

#[test]
fn a_task_that_awaits_the_shutdown_waits_for_the_backlog_but_not_for_itself() {
    on_every_kind(SMALL, async |rig| {
        let (gate, executor) = (Gate::default(), rig.executor.clone());
        let held = gate.async_body();
        let closer = rig.spawn(async move {
            held.await;
            executor.shutdown(HANG).await
        });
        let queued = rig.spawn_as(rig.executor.task().name("queued"), async {});
        gate.open();
        let report = closer.await.unwrap();
        assert!(report.is_clean(), "{report}");
        assert_eq!(names(&report.finished), [("queued", 1)]);
        queued.await.unwrap();
        rig.settle().await;
    });
}

#[test]
fn caller_runs_does_not_lose_a_call_after_shutdown() {
    let limits = Limits {
        when_full: WhenFull::CallerRuns,
        ..SMALL
    };
    on_every_kind(limits, async |rig| {
        assert!(rig.executor.shutdown(HANG).await.is_clean());
        assert_eq!(kind(rig.spawn(async {}).await), Err(ShutDown));
        assert!(rig.executor.shutdown(HANG).await.is_clean());
    });
}

#[test]
fn dropping_the_last_executor_neither_blocks_nor_loses_its_tasks() {
    on_every_kind(SMALL, async |rig| {
        let (gate, holder) = rig.hold().await;
        let handles = [holder, rig.spawn(async {}), rig.spawn(async {})];
        drop(rig);
        gate.open();
        try_join_all(handles).await.unwrap();
    });
}

#[test]
fn the_last_executor_can_be_dropped_on_its_own_worker() {
    on_every_kind(SMALL, async |rig| {
        let (gate, _holder) = rig.hold().await;
        let last = rig.executor.clone();
        let handles = [rig.spawn(async { drop(last) }), rig.spawn(async {})];
        drop(rig);
        gate.open();
        try_join_all(handles).await.unwrap();
    });
}
