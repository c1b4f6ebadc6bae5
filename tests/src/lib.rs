//! What the test binaries share. This package also compiles the manual's examples.

mod gate;
mod manual;
mod mix;
mod probes;
mod waiting;

use std::env;
use std::process::Command;

pub use gate::Gate;
pub use mix::Mix;
use offload_tokio::{Error, ErrorKind, Executor, ExecutorConfig, RegistryBuilder};
pub use probes::{Failures, Gauge, Held, Logs, OnDrop};
pub use waiting::{HANG, eventually, on_each_runtime, runtimes, until, wait};

/// An executor named `test`, in a registry of its own.
pub fn executor(config: impl Into<ExecutorConfig>) -> Executor {
    executor_in(offload_tokio::registry(), config)
}

/// Like [`executor`], with the failures that it reports.
pub fn watched(config: impl Into<ExecutorConfig>) -> (Executor, Failures) {
    let failures = Failures::default();
    let builder = offload_tokio::registry().on_failure(failures.hook());
    (executor_in(builder, config), failures)
}

/// An executor named `test`, in the registry that `builder` describes.
pub fn executor_in(builder: RegistryBuilder, config: impl Into<ExecutorConfig>) -> Executor {
    let registry = builder.executor("test", config).build();
    registry.unwrap().get("test").unwrap()
}

/// Holds this many of an executor's workers until the returned gate is opened.
pub fn occupy(executor: &Executor, workers: usize) -> Gate {
    let gate = Gate::default();
    (0..workers).for_each(|_| drop(executor.spawn(gate.body())));
    gate.wait_for(workers);
    gate
}

/// Runs a test of this binary in a process where only a thread with a stack size of its own can start.
pub fn rerun_without_a_timer(test: &str) {
    let run = Command::new(env::current_exe().unwrap())
        .args(["--exact", test, "--test-threads=1"])
        .env("RUST_MIN_STACK", (usize::MAX / 4).to_string())
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&run.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
}

/// Reduces a task's error to its kind, so that results can be compared.
pub fn kind<T>(result: Result<T, Error>) -> Result<T, ErrorKind> {
    result.map_err(|error| error.kind())
}

/// Panics without the panic hook's message and backtrace.
pub fn panic_quietly(message: &'static str) {
    std::panic::resume_unwind(Box::new(message));
}

/// Discards the process's log, for tests that overload executors on purpose.
pub fn mute_log() {
    let _already_set = tracing::subscriber::set_global_default(tracing_subscriber::registry());
}
