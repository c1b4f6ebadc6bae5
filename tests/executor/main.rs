//! Executors, through the public API.

mod jdk_traces;
