//! What can go wrong with a task, and with a configuration.

mod config;
mod task;

pub use config::ConfigError;
pub(crate) use config::nearest;
pub(crate) use task::Cause;
pub use task::{Error, ErrorKind};
