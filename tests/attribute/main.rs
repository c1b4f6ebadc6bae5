//! `#[offload]` on every shape of function, through the public API.

mod async_form;
mod borrows;
mod generics;
mod impl_blocks;
mod instrument;
mod macro_made;
mod options;
mod patterns;
mod plain_form;
mod receivers;
mod self_in_body;
mod shareable;
mod state;
mod support;
mod traits;
mod web;
