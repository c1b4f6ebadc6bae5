//! Seeded random sequences of calls, cancels, drops, panics, timeouts, nested waits,
//! reconfigurations and shutdown.

use std::thread;

use futures::future::try_join_all;
use offload_tests::{Gate, Gauge, Mix, executor, mute_log, wait};
use offload_tokio::{ExecutorConfig, Growth, Outcome, TaskStats, ThreadPool, TokioTasks};

#[test]
fn each_task_runs_at_most_once_and_is_accounted_for_whatever_happens() {
    let mut totals = TaskStats::default();
    for seed in 0..40 {
        println!("seed {seed}");
        let mut mix = Mix::new(seed);
        mix.burst(1, 300);
        mix.burst(3, 1_000);
        totals.merge(&mix.finish(3, 300));
    }
    use Outcome::{Deadlock, NoThread, QueueTimedOut, UnknownExecutor};
    // The last is up to the machine's speed, and the mix has no cause for the others.
    let optional = [Deadlock, NoThread, UnknownExecutor, QueueTimedOut];
    for outcome in Outcome::ALL
        .iter()
        .filter(|outcome| !optional.contains(outcome))
    {
        assert!(totals.count(*outcome) > 0, "no task ended as {outcome:?}");
    }
}

#[test]
fn reconfiguring_at_random_under_load_loses_nothing() {
    let kinds: [fn(&mut fastrand::Rng) -> ExecutorConfig; 2] = [
        |rng| {
            let max = rng.usize(1..8);
            let pool = ThreadPool::new(max).core_threads(rng.usize(..=max));
            let pool = pool.growth([Growth::QueueFirst, Growth::ThreadsFirst][rng.usize(..2)]);
            pool.queue_capacity(rng.usize(..100)).into()
        },
        |rng| {
            let tasks = TokioTasks::new(rng.usize(1..8)).dedicated(1);
            tasks.queue_capacity(rng.usize(..100)).into()
        },
    ];
    mute_log();
    for random_config in kinds {
        let mut rng = fastrand::Rng::with_seed(1);
        let executor = executor(random_config(&mut rng));
        let (ran, start) = (Gauge::default(), Gate::default());
        thread::scope(|scope| {
            let callers = [(); 2].map(|()| {
                scope.spawn(|| {
                    start.meet(3);
                    for _ in 0..20 {
                        wait(try_join_all((0..100).map(|_| executor.spawn(ran.body())))).unwrap();
                    }
                })
            });
            start.meet(3);
            while !callers.iter().all(|caller| caller.is_finished()) {
                executor.reconfigure(random_config(&mut rng)).unwrap();
                thread::sleep(std::time::Duration::from_micros(100));
            }
        });
        assert!(ran.total() == 4_000 && ran.peak() < 8);
    }
}
