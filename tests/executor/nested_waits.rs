//! A task that waits for another finishes, and the executor stays within its limit.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::try_join_all;
use offload_tests::{
    Gate, Gauge, HANG, eventually, executor, kind, mute_log, on_each_runtime, wait, watched,
};
use offload_tokio::ErrorKind::{self, Deadlock};
use offload_tokio::{Executor, Outcome, Priority, TaskHandle, ThreadPool, TokioTasks};

fn pools<const N: usize>(threads: usize) -> [Executor; N] {
    [(); N].map(|()| executor(ThreadPool::new(threads)))
}

/// Waits for a task on each of `route` in turn, and returns how many there were.
fn visit(mut route: impl Iterator<Item = Executor> + Send + 'static) -> Result<usize, ErrorKind> {
    let Some(pool) = route.next() else {
        return Ok(0);
    };
    Ok(kind(wait(pool.spawn(|| visit(route))))?? + 1)
}

#[test]
fn ten_parents_on_ten_threads_get_their_children_however_they_wait() {
    let ways: [fn(TaskHandle<()>) -> _; 3] = [
        TaskHandle::blocking_wait,
        futures::executor::block_on,
        |child| tokio::runtime::Handle::current().block_on(child),
    ];
    on_each_runtime(async || {
        for way in ways {
            let [pool] = pools(10);
            let parents = std::iter::repeat_n(Gate::default(), 10).map(|full| {
                let own = pool.clone();
                pool.spawn(move || {
                    full.meet(10);
                    way(own.spawn(|| ())).unwrap();
                })
            });
            try_join_all(parents).await.unwrap();
        }
    });
}

#[test]
fn recursion_finishes_without_more_bodies_at_work_than_the_limit() {
    fn leaves(pool: &Executor, depth: u32, working: Gauge) -> TaskHandle<u32> {
        let own = pool.clone();
        pool.spawn_async(async move {
            working.body()();
            if depth == 0 {
                return 1;
            }
            let halves = [(); 2].map(|()| leaves(&own, depth - 1, working.clone()));
            let sum = try_join_all(halves).await.unwrap().iter().sum();
            working.body()();
            sum
        })
    }
    mute_log();
    for (threads, queue) in [(1, 0), (2, 4), (3, 1024)] {
        let pool = executor(ThreadPool::new(threads).queue_capacity(queue));
        let working = Gauge::default();
        assert_eq!(kind(wait(leaves(&pool, 8, working.clone()))), Ok(256));
        assert!(working.peak() <= threads, "{} at once", working.peak());
        assert_eq!(pool.stats().active, 0);
    }
}

#[test]
fn a_wait_around_a_cycle_of_executors_finishes() {
    assert_eq!(visit(pools::<2>(1).into_iter().cycle().take(3)), Ok(3));
    assert_eq!(visit(pools::<3>(1).into_iter().cycle().take(30)), Ok(30));

    let tasks = executor(TokioTasks::new(1).dedicated(1));
    let mixed = [executor(ThreadPool::new(1)), tasks];
    assert_eq!(visit(mixed.into_iter().cycle().take(10)), Ok(10));
}

#[test]
fn executors_whose_tasks_all_wait_for_each_others_finish() {
    for (threads, hops) in [(1, 1), (3, 1), (2, 4)] {
        for _ in 0..30 {
            let (ring, full) = (pools::<3>(threads), Gate::default());
            let parents = (0..3 * threads).map(|n| {
                let route = ring.clone().into_iter().cycle().skip(n + 1).take(hops);
                let full = full.clone();
                ring[n % 3].spawn(move || {
                    full.meet(3 * threads);
                    visit(route)
                })
            });
            let visited = wait(try_join_all(parents)).unwrap();
            assert_eq!(visited, vec![Ok(hops); 3 * threads]);
        }
    }
}

#[test]
fn a_stand_in_runs_only_the_awaited_child() {
    let [pool] = pools(1);
    let (lock, gate) = (Arc::new(Mutex::new(Vec::new())), Gate::default());
    let (own, held, queued) = (pool.clone(), lock.clone(), gate.clone());
    let parent = pool.spawn(move || {
        let mut order = held.lock().unwrap();
        queued.pass();
        order.push(own.spawn(|| "child").blocking_wait().unwrap());
    });
    gate.wait_for(1);
    let rival = pool.task().priority(Priority::High);
    let rival = rival.spawn(move || lock.lock().unwrap().clone());
    gate.open();
    assert_eq!(wait(rival).unwrap(), ["child"]);
    wait(parent).unwrap();
}

#[test]
fn workers_may_feed_their_own_full_queue() {
    fn crawl(pool: &Executor, depth: u32) -> TaskHandle<()> {
        let own = pool.clone();
        pool.spawn_async(async move {
            for _ in 0..3 * depth.min(1) {
                crawl(&own, depth - 1).detach().await.unwrap();
            }
        })
    }
    mute_log();
    for (threads, queue) in [(1, 0), (1, 1), (3, 2)] {
        let (pool, failures) = watched(ThreadPool::new(threads).queue_capacity(queue));
        drop(crawl(&pool, 5));
        assert!(wait(pool.shutdown(HANG)).is_clean());
        assert_eq!(pool.stats().tasks.count(Outcome::Succeeded), 364);
        assert_eq!(failures.kinds(), []);
    }
}

#[test]
fn past_the_depth_limit_the_child_fails_and_the_pool_recovers() {
    let [pool] = pools(1);
    let chain = |length| visit(std::iter::repeat_n(pool.clone(), length));
    assert_eq!(chain(1 + 256 + 1), Err(Deadlock));
    assert_eq!(chain(1 + 256), Ok(257));
    let stats = pool.stats();
    assert_eq!((stats.threads, stats.active), (1, 0));
}

#[test]
fn parents_that_time_out_on_their_children_start_nothing_over_the_limit() {
    on_each_runtime(async || {
        let [pool] = pools(2);
        let (gate, children) = (Gate::default(), Gauge::default());
        let parents = (0..10).map(|_| {
            let (own, gate, children) = (pool.clone(), gate.clone(), children.clone());
            pool.spawn_async(async move {
                for _ in 0..3 {
                    let (gate, children) = (gate.clone(), children.clone());
                    let child = own.spawn(move || {
                        let _running = children.hold();
                        gate.pass();
                    });
                    drop(tokio::time::timeout(Duration::from_millis(1), child).await);
                }
            })
        });
        let parents = try_join_all(parents);
        // Children that were left behind come to hold both places.
        let inherited = || gate.arrivals() == 2 && pool.stats().active == 2;
        offload_tests::until(inherited).await;
        assert!(pool.stats().tasks.completed() <= 2);
        gate.open();
        parents.await.unwrap();
        pool.shutdown(HANG).await;
        assert_eq!((children.peak(), children.total()), (2, 30));
    });
}

#[test]
fn a_task_may_wait_for_a_handle_that_it_was_given() {
    let [pool] = pools(1);
    let (send, handles) = std::sync::mpsc::channel::<TaskHandle<u8>>();
    let waiter = pool.spawn(move || kind(handles.recv().unwrap().blocking_wait()));
    send.send(pool.spawn(|| 7)).unwrap();
    assert_eq!(kind(wait(waiter)), Ok(Ok(7)));
}

#[test]
fn a_lowered_limit_strands_no_awaited_child() {
    let [a, b] = pools(2);
    let held = offload_tests::occupy(&a, 1);
    let (full, b_to_a, a_to_b) = (Gate::default(), a.clone(), b.clone());
    b.reconfigure(ThreadPool::new(1)).unwrap();
    let parents = [(&a, a_to_b), (&b, b_to_a)].map(|(pool, other)| {
        let full = full.clone();
        pool.spawn(move || {
            full.meet(2);
            visit(std::iter::once(other))
        })
    });
    let waits = |pool: &Executor| {
        let running = pool.dump().running;
        running.iter().any(|task| !task.waits_for.is_empty())
    };
    eventually(|| waits(&a) && waits(&b));
    // The worker that both were counting on now retires instead of taking a task.
    a.reconfigure(ThreadPool::new(1)).unwrap();
    held.open();
    assert_eq!(wait(try_join_all(parents)).unwrap(), [Ok(1), Ok(1)]);
}

#[test]
fn on_a_pool_with_worker_state_a_child_that_could_never_start_fails() {
    let pool = ThreadPool::new(2).worker_state(|| Ok::<_, std::io::Error>(()));
    let pool = executor(pool);
    assert_eq!(visit(std::iter::repeat_n(pool.clone(), 2)), Ok(2));
    assert_eq!(visit(std::iter::repeat_n(pool, 3)), Err(Deadlock));
}

#[test]
fn two_children_in_lent_places_may_each_need_the_others_executor() {
    let [a, b] = pools(1);
    let both = Gate::default();
    let cross = |here: &Executor, there: &Executor| {
        let (both, there) = (both.clone(), there.clone());
        let here = here.clone();
        move || {
            here.spawn(move || {
                both.meet(2);
                visit(std::iter::once(there))
            })
        }
    };
    let (on_a, on_b) = (cross(&a, &b), cross(&b, &a));
    let root = a.spawn(move || wait(b.spawn(|| wait(try_join_all([on_a(), on_b()])))));
    assert_eq!(wait(root).unwrap().unwrap().unwrap(), [Ok(1), Ok(1)]);
}

#[test]
fn a_handle_that_was_polled_and_put_aside_does_not_hide_a_cycle() {
    let ([a, b, elsewhere], full) = (pools(1), Gate::default());
    let parents = [(&a, b.clone()), (&b, a.clone())].map(|(pool, other)| {
        let (full, elsewhere) = (full.clone(), elsewhere.clone());
        pool.spawn(move || {
            let gate = Gate::default();
            let mut aside = elsewhere.spawn(gate.body());
            assert!(futures::FutureExt::now_or_never(&mut aside).is_none());
            gate.open();
            full.meet(2);
            visit(std::iter::once(other))
        })
    });
    assert_eq!(wait(try_join_all(parents)).unwrap(), [Ok(1), Ok(1)]);
}
