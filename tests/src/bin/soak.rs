//! Runs the property test's mix for a long time, and fails on a hang, a loss or growing memory.
//!
//! `cargo run --release -p offload-tests --bin soak -- [TASKS]`

use std::time::Instant;
use std::{env, panic, process};

use anyhow::{Context, ensure};
use offload_tests::Mix;
use offload_tokio::{Outcome, TaskStats};
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const THREADS: usize = 8;
/// Each round has new executors, of other kinds, and ends in a shutdown.
const MAX_ROUNDS: u64 = 50;
/// The executors go idle after this many calls, and then the heap is measured.
const BURST: u64 = 20_000;
/// How far the idle heap may rise above its first reading. Queues keep some of their room.
const SLACK_MB: f32 = 4.0;

fn main() -> anyhow::Result<()> {
    let tasks = env::args()
        .nth(1)
        .map_or(Ok(100_000_000), |tasks| tasks.parse::<u64>());
    let tasks = tasks.context("usage: soak [TASKS], where TASKS is a whole number")?;
    exit_on_any_panic();

    let (start, mut totals) = (Instant::now(), TaskStats::default());
    let (mut first_idle_mb, mut most_idle_mb) = (None, 0.0_f32);
    let rounds = (tasks / (5 * BURST)).clamp(1, MAX_ROUNDS);
    for round in 1..=rounds {
        let mut mix = Mix::new(round);
        while totals.submitted + mix.calls() < tasks / rounds * round {
            mix.burst(THREADS, BURST);
            let idle_mb = HEAP.current_usage_as_mb();
            let first_mb = *first_idle_mb.get_or_insert(idle_mb);
            ensure!(
                idle_mb <= first_mb + SLACK_MB,
                "in round {round} the idle heap had grown from {first_mb:.1} MB to {idle_mb:.1} MB"
            );
            most_idle_mb = most_idle_mb.max(idle_mb);
        }
        totals.merge(&mix.finish(THREADS, BURST / 10));
        let (submitted, elapsed) = (totals.submitted, start.elapsed());
        println!("round {round:2} of {rounds}: {submitted} tasks in {elapsed:.1?}");
    }

    for &outcome in Outcome::ALL {
        println!("{:>16} {}", outcome.as_str(), totals.count(outcome));
    }
    println!(
        "{} tasks submitted, {} ended",
        totals.submitted,
        totals.ended()
    );
    let peak_mb = HEAP.peak_usage_as_mb();
    println!("heap: {peak_mb:.1} MB at its peak, and at most {most_idle_mb:.1} MB between bursts");
    Ok(())
}

/// The mix's own panics skip the hook, so one that reaches it is a failed check, even in a task.
fn exit_on_any_panic() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        print(panic);
        process::exit(1);
    }));
}
