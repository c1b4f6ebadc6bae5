//! Executors, through the public API.

mod every_kind;
mod jdk_traces;
