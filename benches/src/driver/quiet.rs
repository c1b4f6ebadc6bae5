//! The CPU time of a pool that has little or nothing to do.

use std::thread;
use std::time::{Duration, Instant};

use cpu_time::{ProcessTime, ThreadTime};
use tokio::time::{self, MissedTickBehavior};

use super::{Bench, Pool, nanoseconds};
use crate::sample::{Metric, Sample};
use crate::work::{Checker, Task, Word, Work};

const PERIOD: Duration = Duration::from_millis(1);

/// How long workers have to fall asleep before they count as idle.
const SETTLING: Duration = Duration::from_millis(20);

pub(super) fn trickle(bench: &Bench<'_>, pool: impl Pool) -> Sample {
    bench.time_per_task(&|duration| trickle_for(bench, pool, duration))
}

pub(super) fn idle(bench: &Bench<'_>, pool: impl Pool) -> Sample {
    trickle_for(bench, pool, bench.warm_up());
    thread::sleep(SETTLING);

    // This thread's readings enclose the process's, so what it spends on sleeping and on reading
    // the clocks is all subtracted.
    let window = bench.window / 2;
    let own = ThreadTime::now();
    let process = ProcessTime::now();
    thread::sleep(window);
    let others = process.elapsed().saturating_sub(own.elapsed());
    Sample::from([(Metric::IdleCpu, nanoseconds(others) / window.as_secs_f64())])
}

fn trickle_for(bench: &Bench<'_>, pool: impl Pool, duration: Duration) -> u64 {
    let checker = Checker::new(Work::Tiny);
    bench.run_caller(Box::pin(async move {
        let end = Instant::now() + duration;
        let mut ticks = time::interval(PERIOD);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
        let mut done = 0;
        while done == 0 || Instant::now() < end {
            ticks.tick().await;
            let handle = pool.submit(Word::new(Work::Tiny, done)).await;
            checker.check(done, handle.await);
            done += 1;
        }
        done.into()
    }))
}
