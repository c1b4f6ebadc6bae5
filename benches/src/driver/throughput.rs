//! Callers that submit as fast as their results return.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use tracing::Instrument;

use super::{Bench, Pool};
use crate::row::Load;
use crate::sample::Sample;
use crate::work::{Checker, Task, Work};

/// A caller's whole loop, which counts its tasks. Boxed once, not for each task.
type Caller = BoxFuture<'static, u64>;

/// Tells callers to finish. A flag, so that they need not read the clock.
#[derive(Debug, Default)]
#[repr(align(128))]
pub(super) struct Stop(AtomicBool);

impl Stop {
    pub(super) fn set(&self) {
        self.0.store(true, Relaxed);
    }

    fn is_set(&self) -> bool {
        self.0.load(Relaxed)
    }
}

pub(crate) fn run<T: Task, P: Pool<T>>(bench: &Bench<'_>, pool: P, load: Load) -> Sample {
    let checker = Checker::new(load.work);
    let caller = |stop| match load.batch {
        1 => one_at_a_time(pool, load.work, checker, stop),
        _ => in_bursts(pool, load, checker, stop),
    };
    bench.time_per_task(&|duration| run_callers(bench, load.callers, P::BLOCKS, duration, &caller))
}

/// Counts the tasks of all callers, each of which finishes the call or burst that it has begun.
fn run_callers(
    bench: &Bench<'_>,
    count: usize,
    on_threads: bool,
    duration: Duration,
    caller: &dyn Fn(Arc<Stop>) -> Caller,
) -> u64 {
    let stop = Arc::new(Stop::default());
    let callers = (0..count).map(|_| in_span(caller(stop.clone())));
    thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(duration);
            stop.set();
        });
        let tasks: Option<u64> = if on_threads {
            let threads: Vec<_> = callers
                .map(|it| scope.spawn(|| it.now_or_never()))
                .collect();
            threads.into_iter().map(|it| it.join().ok()?).sum()
        } else {
            let tasks = join_all(callers.map(|it| bench.runtime.spawn(it)));
            let counts = bench.runtime.block_on(tasks);
            counts.into_iter().map(Result::ok).sum()
        };
        tasks.expect("every caller finishes")
    })
}

/// Gives the caller a span of its own, if a subscriber is installed.
fn in_span(caller: Caller) -> Caller {
    let span = tracing::info_span!("request");
    if span.is_disabled() {
        caller
    } else {
        caller.instrument(span).boxed()
    }
}

pub(super) fn one_at_a_time<T: Task>(
    pool: impl Pool<T>,
    work: Work,
    checker: Checker,
    stop: Arc<Stop>,
) -> Caller {
    Box::pin(async move {
        let mut done = 0;
        loop {
            let id = done as u32;
            let handle = pool.submit(T::new(work, id)).await;
            checker.check(id, handle.await);
            done += 1;
            if stop.is_set() {
                return done;
            }
        }
    })
}

fn in_bursts<T: Task, P: Pool<T>>(
    pool: P,
    load: Load,
    checker: Checker,
    stop: Arc<Stop>,
) -> Caller {
    Box::pin(async move {
        let mut handles = Vec::with_capacity(load.batch as usize);
        let mut done = 0;
        loop {
            for id in 0..load.batch {
                handles.push(pool.submit(T::new(load.work, id)).await);
            }
            if P::LAZY {
                // Awaited in turn, these would run one at a time.
                for (id, result) in (0..).zip(join_all(handles.drain(..)).await) {
                    checker.check(id, result);
                }
            } else {
                for (id, handle) in (0..).zip(handles.drain(..)) {
                    checker.check(id, handle.await);
                }
            }
            done += u64::from(load.batch);
            if stop.is_set() {
                return done;
            }
        }
    })
}
