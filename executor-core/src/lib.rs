//! Named, bounded executors for blocking work. This crate knows no async runtime; an application
//! adds `offload-tokio`, which re-exports it together with the `#[offload]` attribute.
//!
//! ```
//! use offload_core::runtime::NoRuntime;
//! use offload_core::{RegistryBuilder, ThreadPool};
//!
//! let registry = RegistryBuilder::new(&NoRuntime).executor("sums", ThreadPool::new(2)).build()?;
//! let handle = registry.get("sums").unwrap().spawn(|| (1..=100).sum::<u32>());
//! assert_eq!(handle.blocking_wait()?, 5050);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Each group of modules imports only from the groups above it.

mod clock;
mod sync;
mod unwind;

mod error;
mod log;
pub mod runtime;
mod settings;
mod spin;

mod context;
mod cpu;
mod function;
mod park;
mod stats;
mod timer;

mod admission;
mod hooks;

mod task;

mod backlog;

mod scheduler;

mod worker;

mod route;
mod thread_pool;

#[cfg(feature = "config")]
mod config;
mod handle;

mod executor;

mod registry;

mod shareable;

#[doc(hidden)]
pub mod call_site;

#[cfg(offload_loom)]
mod models;

#[cfg(feature = "config")]
pub use config::{Change, RegistryConfig, ReloadReport};
pub use context::Propagator;
pub use error::{ConfigError, Error, ErrorKind};
pub use executor::{AsyncBody, Executor, Shutdown, TaskBuilder, TrySpawnError};
pub use handle::{Detach, Flatten, TaskHandle};
pub use registry::{Registry, RegistryBuilder, RegistryGuard};
pub use settings::{Growth, Priority, Settings, WhenFull};
pub use shareable::Shareable;
pub use stats::{
    Advice, AwaitedTask, Bottleneck, Dump, FunctionStats, Health, Histogram, Outcome, RunningTask,
    ShutdownReport, Stats, TaskGroup, TaskReport, TaskStats,
};
pub use thread_pool::ThreadPool;
pub use worker::current::is_cancelled;
pub use worker::{ExecutorConfig, Kind, Worker};

/// What a crate such as `offload-tokio` builds its own functions on.
pub mod integration {
    #[cfg(feature = "config")]
    pub use crate::config::TaskKind;
    pub use crate::registry::scope::find_executor;
    pub use crate::task::CancelListener;
    #[doc(hidden)]
    pub use crate::worker::StateType;
    pub use crate::worker::current::cancel_listener;
}
