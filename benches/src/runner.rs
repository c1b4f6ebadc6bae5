//! Gives each measurement a process of its own.

use std::process::{self, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use tokio::runtime::{Builder, Runtime};

use crate::contender::Contender;
use crate::driver::Bench;
use crate::report::Outcome;
use crate::row::{Host, Row, Shape};
use crate::sample::Sample;

/// Makes tokio shard the queue of `spawn_blocking`.
const SHARDED_QUEUE: &str = "TOKIO_UNSTABLE_SHARDED_BLOCKING_QUEUE";

/// How far a measurement may overrun before it counts as hung.
const GRACE: Duration = Duration::from_secs(30);

/// Measures all the row's contenders in turn, `rounds` times.
pub(crate) fn compare(row: Row, rounds: usize, window: Duration) -> Result<Outcome> {
    eprintln!("{}", row.name());
    let mut order = row.contenders.clone();
    let mut samples = Vec::new();
    for _ in 0..rounds {
        for &contender in &order {
            let sample = measure_in_child(&row, contender, window)
                .with_context(|| format!("{contender} failed on {}", row.name()))?;
            samples.push((contender, sample));
        }
        order.rotate_left(1);
    }
    Ok(Outcome::new(row, samples))
}

fn measure_in_child(row: &Row, contender: Contender, window: Duration) -> Result<Sample> {
    let sharded = contender == Contender::Sharded;
    let output = Command::new(env::current_exe()?)
        .args(["one", &row.name(), &contender.to_string()])
        .args(["--seconds", &window.as_secs_f64().to_string()])
        .env(SHARDED_QUEUE, if sharded { "1" } else { "0" })
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "{}", output.status);
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// Takes one measurement. It sets up process-wide state, so a process can call it only once.
pub(crate) fn measure_here(row: &Row, contender: Contender, window: Duration) -> Result<Sample> {
    ensure!(
        row.contenders.contains(&contender),
        "{contender} does not run on {}; `list` shows which run where",
        row.name()
    );
    ensure!(
        contender != Contender::Sharded || env::var(SHARDED_QUEUE).is_ok_and(|value| value == "1"),
        "set {SHARDED_QUEUE}=1 to run {contender} in this process"
    );
    exit_after(window * 4 + GRACE);

    let _data = match row.shape {
        Shape::Throughput(load) => load.work.prepare()?,
        _ => None,
    };
    // Never dropped: how a contender shuts down is no part of a measurement.
    let runtime = Box::leak(Box::new(runtime(row)?));
    let _context = runtime.enter();
    contender.measure(&Bench {
        row,
        runtime,
        window,
    })
}

fn runtime(row: &Row) -> Result<Runtime> {
    if row.host == Host::OneCpu {
        let cpu = core_affinity::get_core_ids().and_then(|mut cpus| cpus.pop());
        ensure!(
            cpu.is_some_and(core_affinity::set_for_current),
            "cannot pin the process to one CPU"
        );
    }
    let mut builder = match row.host {
        Host::MultiThread | Host::OneCpu => Builder::new_multi_thread(),
        Host::CurrentThread => Builder::new_current_thread(),
    };
    Ok(builder
        .max_blocking_threads(row.threads)
        .enable_all()
        .build()?)
}

/// Turns a lost task or wake-up into a failure.
fn exit_after(limit: Duration) {
    thread::spawn(move || {
        thread::sleep(limit);
        eprintln!("error: the measurement is still running after {limit:.0?}");
        process::exit(1);
    });
}
