use std::hint::black_box;
use std::thread::{available_parallelism, sleep};
use std::time::{Duration, Instant};

use offload_tests::{eventually, executor};
use offload_tokio::{Bottleneck, Executor, ThreadPool};

fn run_all(executor: &Executor, tasks: usize, body: fn()) {
    let handles: Vec<_> = (0..tasks).map(|_| executor.spawn(body)).collect();
    for handle in handles {
        handle.blocking_wait().unwrap();
    }
}

#[test]
fn there_is_no_advice_before_there_are_samples() {
    let executor = executor(ThreadPool::new(1));
    assert!(executor.advice().is_none());
    run_all(&executor, 1, || ());
    assert!(executor.advice().is_none());
}

#[test]
fn sleeping_work_is_advised_the_threads_that_its_calls_would_keep_busy() {
    const SLEEP: Duration = Duration::from_millis(40);
    let executor = executor(ThreadPool::new(2));
    let start = Instant::now();
    // Far more calls than two threads can serve. Most are still queued when the advice is read.
    let backlog: Vec<_> = (0..1000).map(|_| executor.spawn(|| sleep(SLEEP))).collect();
    eventually(|| executor.stats().tasks.completed() >= 12);

    let advice = executor.advice().unwrap();
    let span = start.elapsed().as_secs_f64().max(1.0);
    backlog.iter().for_each(|handle| handle.cancel());

    let longest = executor.stats().tasks.run_time.max();
    assert!(
        (SLEEP * 3 / 4..=longest * 5 / 4).contains(&advice.wait),
        "{advice:?}"
    );
    assert!(advice.compute < advice.wait / 10, "{advice:?}");
    assert!(
        (1000.0 / span..=1000.0).contains(&advice.arrival_rate),
        "{advice:?}"
    );
    let busy = advice.arrival_rate * (advice.wait + advice.compute).as_secs_f64();
    assert!(
        (busy..=busy * 1.25 + 1.0).contains(&(advice.threads as f64)),
        "{advice:?}"
    );
    assert_eq!(advice.bottleneck, Bottleneck::Threads);

    let (text, verdict) = (
        advice.to_string(),
        format!("; {} threads would carry", advice.threads),
    );
    assert!(
        text.starts_with("`test` waits ") && text.contains(&verdict),
        "{text}"
    );
}

#[test]
fn time_in_line_for_a_cpu_is_not_taken_for_waiting() {
    let cpus = available_parallelism().unwrap().get();
    let executor = executor(ThreadPool::new(8 * cpus));
    run_all(&executor, 32 * cpus, || {
        // A fixed amount of work, of several time slices, however long it takes to get them.
        (0..1_000_000_u64).for_each(|number| _ = black_box(number));
    });

    let advice = executor.advice().unwrap();
    assert!(advice.wait < advice.compute / 2, "{advice:?}");
    assert!(advice.threads <= cpus, "{advice}");
    assert!(advice.to_string().contains("is CPU-bound"), "{advice}");
}
