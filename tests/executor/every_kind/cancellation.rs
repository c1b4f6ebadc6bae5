use std::future::pending;
use std::sync::mpsc;
use std::time::Duration;

use futures::FutureExt;
use offload_tests::{Gate, Gauge, HANG, kind, until};
use offload_tokio::ErrorKind::{Cancelled, QueueTimedOut, TimedOut};
use offload_tokio::{Outcome, cancellation_token, is_cancelled};

use super::{Form, Limits, SMALL, on_every_kind};

const SOON: Duration = Duration::from_millis(2);

#[test]
fn cancelling_a_task_that_has_not_started_frees_its_place_and_its_arguments_at_once() {
    on_every_kind(SMALL, async |rig| {
        let (gate, _holder) = rig.hold().await;
        let arguments = Gauge::default();
        let [queued, waiting] = [arguments.hold(), arguments.hold()]
            .map(|argument| rig.spawn(async move { drop(argument) }));
        queued.cancel();
        assert_eq!((rig.load(), arguments.now()), ([1, 1, 0], 1));
        let error = queued.now_or_never().unwrap().unwrap_err();
        assert!(error.kind() == Cancelled && !error.started());

        drop(waiting.cancel_on_drop());
        assert_eq!((rig.load(), arguments.now()), ([1, 0, 0], 0));
        gate.open();
        rig.settle().await;
        assert_eq!(rig.executor.stats().tasks.count(Outcome::Cancelled), 2);
        assert_eq!(rig.failures.kinds(), []);
    });
}

#[test]
fn a_cancelled_async_body_stops_at_its_await_and_a_blocking_one_is_told() {
    on_every_kind(SMALL, async |rig| {
        let gate = Gate::default();
        let held = gate.async_body();
        let handle = rig.spawn(async {
            assert!(!is_cancelled());
            held.await;
            is_cancelled()
        });
        until(|| gate.arrivals() == 1).await;
        handle.cancel();
        if rig.form == Form::Blocking {
            assert!(!handle.is_finished());
            gate.open();
            assert_eq!(kind(handle.await), Ok(true));
        } else {
            let error = handle.await.unwrap_err();
            assert!(error.kind() == Cancelled && error.started());
        }
        rig.settle().await;
    });
}

#[test]
fn a_body_that_awaits_its_token_gets_to_wind_up() {
    on_every_kind(SMALL, async |rig| {
        for _ in 0..50 {
            let (started, has_started) = tokio::sync::oneshot::channel();
            let handle = rig.spawn(async {
                let token = cancellation_token();
                started.send(()).unwrap();
                token.cancelled().await;
                "wound up"
            });
            has_started.await.unwrap();
            handle.cancel();
            assert_eq!(kind(handle.await), Ok("wound up"));
        }
    });
}

#[test]
fn cancelling_a_finished_task_changes_nothing() {
    on_every_kind(SMALL, async |rig| {
        let handle = rig.spawn(async { cancellation_token() });
        until(|| handle.is_finished()).await;
        handle.cancel();
        assert!(!handle.await.unwrap().is_cancelled());
    });
}

#[test]
fn a_task_whose_handle_is_dropped_runs_at_any_load() {
    on_every_kind(SMALL, async |rig| {
        let (gate, running) = rig.hold().await;
        drop([running, rig.spawn(async {}), rig.spawn(async {})]);
        assert_eq!(rig.load(), [1, 1, 1]);
        gate.open();
        rig.settle().await;
        assert_eq!(rig.executor.stats().tasks.count(Outcome::Succeeded), 3);
    });
}

#[test]
fn queue_timeout_fires_while_every_worker_is_stuck() {
    // Calls take another way in when the timeout is very short.
    [SOON, 10 * SOON]
        .into_iter()
        .for_each(time_out_in_the_queue);
}

fn time_out_in_the_queue(timeout: Duration) {
    let limits = Limits {
        queue_timeout: Some(timeout),
        ..SMALL
    };
    on_every_kind(limits, async |rig| {
        let (gate, holder) = rig.hold().await;
        let (queued, waiting) = (rig.spawn(async {}), rig.spawn(async {}));
        for error in [queued.await.unwrap_err(), waiting.await.unwrap_err()] {
            assert!(error.kind() == QueueTimedOut && error.is_overloaded() && !error.started());
        }
        drop(rig.spawn(async {}));
        until(|| rig.failures.kinds() == [QueueTimedOut]).await;
        gate.open();
        holder.await.unwrap();
        rig.settle().await;
    });
}

#[test]
fn a_timeout_fires_in_the_backlog_while_every_worker_is_stuck() {
    on_every_kind(SMALL, async |rig| {
        let (gate, _holder) = rig.hold().await;
        let patient = rig.spawn_as(rig.executor.task().timeout(HANG), async {});
        let hasty = rig.spawn_as(rig.executor.task().timeout(SOON), async {});
        let error = hasty.await.unwrap_err();
        assert!(error.kind() == TimedOut && !error.started());
        assert_eq!(rig.load(), [1, 1, 0]);
        gate.open();
        patient.await.unwrap();
    });
}

#[test]
fn a_timeout_stops_a_running_body_and_fires_its_token() {
    on_every_kind(SMALL, async |rig| {
        // On a slow machine the deadline can come before the start.
        loop {
            let (send, token) = mpsc::channel();
            let form = rig.form;
            let handle = rig.spawn_as(rig.executor.task().timeout(SOON), async move {
                send.send(cancellation_token()).unwrap();
                match form {
                    Form::Blocking => cancellation_token().cancelled().await,
                    _ => pending().await,
                }
            });
            let error = handle.await.unwrap_err();
            assert_eq!(error.kind(), TimedOut);
            rig.settle().await;
            if error.started() {
                break token.recv().unwrap().cancelled().await;
            }
        }
        assert_eq!(rig.failures.kinds(), []);
    });
}
