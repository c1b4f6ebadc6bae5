//! The latency of quick calls and of a timer while bulk computation floods the process.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::try_join_all;
use tokio::time;

use super::throughput::{Stop, one_at_a_time};
use super::{Bench, Pool, nanoseconds};
use crate::sample::{Metric, Sample};
use crate::work::{Checker, Task, Word, Work};

const TIMER: Duration = Duration::from_millis(1);

pub(super) fn run(bench: &Bench<'_>, quick: impl Pool, bulk: impl Pool) -> Sample {
    let checker = Checker::new(Work::Bulk);
    let stop = Arc::new(Stop::default());
    let flood: Vec<_> = (0..2 * bench.row.threads)
        .map(|_| one_at_a_time(bulk, Work::Bulk, checker, stop.clone()))
        .map(|caller| bench.runtime.spawn(caller))
        .collect();

    // Long enough for a pool that starts a thread for each call to have started them all.
    let warm_up = bench.warm_up().max(4 * bench.row.threads as u32 * TIMER);
    bench.run_caller(Box::pin(probe(quick, warm_up)));
    // A percentile needs more samples than a mean.
    let sample = bench.run_caller(Box::pin(probe(quick, 2 * bench.window)));

    stop.set();
    let flood = bench.runtime.block_on(try_join_all(flood));
    flood.expect("every bulk caller finishes");
    sample
}

/// Starts a call at each tick without waiting for the last, so a stall is not under-sampled.
async fn probe(pool: impl Pool, duration: Duration) -> Sample {
    let checker = Checker::new(Work::Tiny);
    let end = Instant::now() + duration;
    let (mut delays, mut calls) = (Vec::new(), Vec::new());
    for id in 0.. {
        let set = Instant::now();
        time::sleep(TIMER).await;
        delays.push(set.elapsed().saturating_sub(TIMER));
        calls.push(tokio::spawn(async move {
            let called = Instant::now();
            let handle = pool.submit(Word::new(Work::Tiny, id)).await;
            checker.check(id, handle.await);
            called.elapsed()
        }));
        if Instant::now() >= end {
            break;
        }
    }
    let calls = try_join_all(calls).await.expect("every call finishes");
    Sample::from([
        (Metric::QuickP99, p99(calls)),
        (Metric::TimerP99, p99(delays)),
    ])
}

/// By nearest rank.
fn p99(mut times: Vec<Duration>) -> f64 {
    times.sort_unstable();
    nanoseconds(times[(times.len() * 99).div_ceil(100) - 1])
}
