//! Executors, through the public API.

mod brief_tasks;
mod context;
mod every_kind;
mod handles;
mod jdk_traces;
mod nested_waits;
mod overload;
mod random_mix;
mod registries;
mod scarce_resources;
mod shutdown;
mod threads;
mod tokio_tasks;
mod user_code;
