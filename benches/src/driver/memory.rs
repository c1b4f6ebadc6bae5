//! The heap that a queued task holds.

use super::{Bench, Pool};
use crate::allocations;
use crate::sample::{Metric, Sample};
use crate::work::{Checker, Task, Word, Work, gate};

const WARM_UP_TASKS: u32 = 100;

/// Fits the default queue, so that no task is merely waiting.
const QUEUED_TASKS: u32 = 1_000;

pub(super) fn run(bench: &Bench<'_>, pool: impl Pool) -> Sample {
    let threads = bench.row.threads;
    let checker = Checker::new(Work::Tiny);
    let usage = bench.run_caller(Box::pin(async move {
        // One at a time, so that the queue's own growth is left to be counted.
        for id in 0..WARM_UP_TASKS {
            checker.check(id, pool.submit(Word::new(Work::Tiny, id)).await.await);
        }

        let mut blockers = Vec::new();
        for _ in 0..threads {
            blockers.push(pool.submit(Word::new(Work::Gate, 0)).await);
            gate::arrival().await;
        }

        let mut handles = Vec::with_capacity(QUEUED_TASKS as usize);
        let usage = allocations::count(async {
            for id in 0..QUEUED_TASKS {
                handles.push(pool.submit(Word::new(Work::Tiny, id)).await);
            }
        })
        .await;

        gate::open();
        for blocker in blockers {
            blocker.await;
        }
        for (id, handle) in (0..).zip(handles) {
            checker.check(id, handle.await);
        }
        usage
    }));

    let tasks = f64::from(QUEUED_TASKS);
    // To a tenth, which the few reallocations of a growing queue do not reach.
    let allocations = (10.0 * usage.allocations as f64 / tasks).round() / 10.0;
    Sample::from([
        (Metric::Bytes, usage.bytes as f64 / tasks),
        (Metric::Allocations, allocations),
    ])
}
