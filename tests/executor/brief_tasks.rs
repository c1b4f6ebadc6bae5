//! The short cuts for functions that have been brief must hold nothing up when one of them blocks.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Wake, Waker};
use std::thread;

use futures::FutureExt;
use offload_tests::{
    Gate, OnDrop, eventually, executor, occupy, on_each_runtime, rerun_without_a_timer, wait,
};
use offload_tokio::{Executor, TaskHandle, ThreadPool};

/// Every body counts as the same function.
fn call(pool: &Executor, body: impl FnOnce() + Send + 'static) -> TaskHandle<()> {
    pool.task().name("brief").spawn(body)
}

/// Runs a pile of empty calls, so that the function is known to be brief.
fn warm_up(pool: &Executor) {
    let handles: Vec<_> = (0..500).map(|_| call(pool, || ())).collect();
    handles.into_iter().for_each(|handle| wait(handle).unwrap());
}

#[test]
fn a_task_does_not_stay_behind_a_brief_one_that_blocks() {
    let pool = executor(ThreadPool::new(3));
    for _ in 0..50 {
        warm_up(&pool);
        let gate = Gate::default();
        let meet = || {
            let gate = gate.clone();
            call(&pool, move || gate.meet(3))
        };
        let handles = [meet(), call(&pool, || ()), meet(), meet()];
        handles.into_iter().for_each(|handle| wait(handle).unwrap());
    }
}

#[test]
fn a_caller_gets_its_result_though_the_only_worker_blocks_right_after() {
    let pool = executor(ThreadPool::new(1).stack_size(1 << 20));
    for _ in 0..50 {
        warm_up(&pool);
        let (start, stuck) = (occupy(&pool, 1), Gate::default());
        let finished = call(&pool, || ());
        let rest = [call(&pool, stuck.body()), call(&pool, || ())];
        wait(async { futures::join!(finished, async { start.open() }).0 }).unwrap();
        stuck.open();
        rest.into_iter().for_each(|handle| wait(handle).unwrap());
    }
}

#[test]
fn a_caller_gets_its_result_though_the_timer_has_no_thread() {
    rerun_without_a_timer(
        "brief_tasks::a_caller_gets_its_result_though_the_only_worker_blocks_right_after",
    );
}

#[test]
fn a_caller_does_not_depend_on_handles_that_were_polled_and_put_aside() {
    let pool = executor(ThreadPool::new(1));
    for _ in 0..50 {
        warm_up(&pool);
        let start = occupy(&pool, 1);
        let mut aside: Vec<_> = (0..20).map(|_| call(&pool, || ())).collect();
        for handle in &mut aside {
            // Often enough for it to give up on yielding, and sleep.
            (0..100).for_each(|_| assert!(handle.now_or_never().is_none()));
        }
        let last = call(&pool, || ());
        wait(async { futures::join!(last, async { start.open() }).0 }).unwrap();
    }
}

#[test]
fn a_result_does_not_wait_for_the_destructor_of_another_call() {
    let pool = executor(ThreadPool::new(1));
    for _ in 0..50 {
        warm_up(&pool);
        let (start, stuck, received) = (occupy(&pool, 1), Gate::default(), Gate::default());
        let finished = call(&pool, || ());
        let blocked = call(&pool, stuck.body());
        let gate = received.clone();
        let argument = OnDrop(move || gate.pass());
        let queued = call(&pool, move || drop(argument));
        thread::scope(|scope| {
            scope.spawn(|| {
                eventually(|| stuck.arrivals() == 1);
                queued.cancel();
            });
            wait(async { futures::join!(finished, async { start.open() }).0 }).unwrap();
            received.open();
        });
        stuck.open();
        wait(blocked).unwrap();
    }
}

/// Waits for a task, and says whether it took the timer's thread to wake the caller.
fn is_left_to_the_timer(mut handle: TaskHandle<()>) -> bool {
    struct Witness(Waker, Arc<AtomicBool>);
    impl Wake for Witness {
        fn wake(self: Arc<Self>) {
            let is_timer = thread::current().name() == Some("offload-timer");
            self.1.fetch_or(is_timer, SeqCst);
            self.0.wake_by_ref();
        }
    }
    let by_timer = Arc::new(AtomicBool::new(false));
    let watched = poll_fn(|cx| {
        let waker = Waker::from(Arc::new(Witness(cx.waker().clone(), by_timer.clone())));
        handle.poll_unpin(&mut Context::from_waker(&waker))
    });
    wait(watched).unwrap();
    by_timer.load(SeqCst)
}

#[test]
fn the_results_of_children_are_not_held_for_the_parent_that_waits_for_them() {
    let pool = executor(ThreadPool::new(1));
    for _ in 0..10 {
        warm_up(&pool);
        let (start, inner) = (occupy(&pool, 1), pool.clone());
        let parent = call(&pool, move || {
            let children = (0..20).map(|_| is_left_to_the_timer(call(&inner, || ())));
            let late = children.filter(|&late| late).count();
            // The first may end before the parent can be known to be stuck.
            assert!(late <= 1, "{late}");
        });
        let behind = call(&pool, || ());
        start.open();
        wait(parent).unwrap();
        wait(behind).unwrap();
    }
}

#[test]
fn callers_that_always_have_a_result_leave_the_runtime_time_for_others() {
    on_each_runtime(async || {
        let pool = executor(ThreadPool::new(2));
        for count in [1, 16] {
            let endless = |pool: Executor| async move {
                loop {
                    call(&pool, || ()).await.unwrap();
                }
            };
            let callers: Vec<_> = (0..count)
                .map(|_| tokio::spawn(endless(pool.clone())))
                .collect();
            let before = pool.stats().tasks.completed();
            offload_tests::until(|| pool.stats().tasks.completed() > before + 5_000).await;
            for caller in callers {
                caller.abort();
                assert!(caller.await.unwrap_err().is_cancelled());
            }
        }
    });
}
