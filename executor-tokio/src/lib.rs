//! Run blocking functions on named, bounded thread pools, and never on the async runtime.
//!
//! ```
//! use std::time::Duration;
//!
//! use offload_tokio::{ThreadPool, offload};
//!
//! #[offload(executor = "cpu")]
//! fn count_words(text: &str) -> usize {
//!     text.split_whitespace().count()
//! }
//!
//! #[tokio::main]
//! async fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let registry = offload_tokio::registry().executor("cpu", ThreadPool::new(4)).install()?;
//!     assert_eq!(count_words("one two three").await?, 3);
//!     registry.shutdown(Duration::from_secs(30)).await;
//!     Ok(())
//! }
//! ```
//!
//! | To | See |
//! |---|---|
//! | Mark a function | [`offload`] |
//! | Name and size executors | [`registry`], [`ThreadPool`], [`TokioTasks`] |
//! | Choose what happens under overload | [`WhenFull`], [`Priority`] |
//! | Await, cancel or detach a call | [`TaskHandle`], [`Error`] |
//! | Spawn a closure, or watch an executor | [`executor`], [`Executor`], [`Stats`] |
//! | Test code that offloads | [`mod@test`] |
//!
//! # Features
//!
//! None is on by default.
//!
//! - `config`: executors from TOML, YAML or JSON files and from environment variables.
//! - `prometheus`: `meters::Collector`, for `prometheus-client`.
//! - `metrics`: `meters::Publisher`, for the `metrics` facade.

mod cancel;
mod host;
#[cfg(any(feature = "metrics", feature = "prometheus"))]
pub mod meters;
mod task_local;
pub mod test;
mod tokio_tasks;

pub use cancel::cancellation_token;
pub use offload_core::{
    Advice, AsyncBody, AwaitedTask, Bottleneck, ConfigError, Detach, Dump, Error, ErrorKind,
    Executor, ExecutorConfig, Flatten, FunctionStats, Growth, Health, Histogram, Kind, Outcome,
    Priority, Propagator, Registry, RegistryBuilder, RegistryGuard, RunningTask, Settings,
    Shareable, Shutdown, ShutdownReport, Stats, TaskBuilder, TaskGroup, TaskHandle, TaskReport,
    TaskStats, ThreadPool, TrySpawnError, WhenFull, Worker, is_cancelled,
};
#[cfg(feature = "config")]
pub use offload_core::{Change, RegistryConfig, ReloadReport};
pub use offload_macros::{Shareable, offload};
pub use task_local::task_local;
pub use tokio_tasks::TokioTasks;

/// Starts describing the application's executors. `io` and `cpu` exist unless it replaces them.
pub fn registry() -> RegistryBuilder {
    let builder = RegistryBuilder::new(&host::Tokio);
    #[cfg(feature = "config")]
    let builder = builder.task_kind(&host::Tokio);
    builder
}

/// The executor with this name, from the registry that an annotated function would use here.
///
/// # Errors
///
/// [`ErrorKind::UnknownExecutor`], with the nearest name.
#[track_caller]
pub fn executor(name: &str) -> Result<Executor, Error> {
    offload_core::integration::find_executor(&host::Tokio, name)
}

/// What the attribute's expansion calls. None of this is public API.
#[doc(hidden)]
pub mod __private {
    pub use offload_core::call_site::*;

    #[track_caller]
    pub const fn call_site(function: &'static str) -> CallSite {
        CallSite::new(&crate::host::Tokio, function)
    }
}
