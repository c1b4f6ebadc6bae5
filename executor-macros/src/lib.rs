//! The `#[offload]` attribute and the `Shareable` derive. Use them through `offload-tokio`.
//!
//! A function passes through three steps, a module each: `parse` reads the options and the item,
//! `check` decides how each argument and the result cross threads, and `expand` writes the code.

mod check;
mod expand;
mod parse;
mod shareable;
mod types;

use parse::{Attribute, Function, Item};
use proc_macro2::TokenStream;

/// Runs a function, or the functions of an `impl` block, on a named executor.
///
/// | Written | Callers see | Submitted | The executor's failure arrives as |
/// |---|---|---|---|
/// | `fn f(..) -> T` | `fn f(..) -> TaskHandle<T>` | at the call | the handle's `Err` |
/// | `async fn f(..) -> Result<T, E>` | the same signature | at the first poll | `E::from(error)` |
///
/// Arguments move to the worker. A borrowed argument, `&self` included, is copied on the caller and
/// borrowed again on the worker, so its type must be `Shareable`. A parameter marked `#[state]`
/// borrows the worker's own state, and callers do not pass it.
///
/// On an `impl` block it leaves constructors alone: plain functions without `self` whose result
/// names the type.
///
/// | Option | Meaning |
/// |---|---|
/// | `executor = "io"`, or just `"io"` | The executor's name: a literal or a `const` |
/// | `on_drop = "cancel"` or `"finish"` | What dropping the handle or the future does to the task |
/// | `timeout = "250ms"` | The call fails with `TimedOut` after this long |
/// | `priority = "low"`, `"normal"` or `"high"` | The task's place in the queue |
/// | `max_concurrency = 4` | At most this many calls of the function run at once |
/// | `nonblocking` | The `async` body never blocks, so it may run as a tokio task |
/// | `map_err = path` | Turns the executor's error into an `async fn`'s own |
/// | `or_panic` | An `async fn` panics when the executor fails |
/// | `clone(arg, ..)` | Copies these borrowed arguments with `Clone`, though they are not `Shareable` |
/// | `crate = path` | Where to find `offload_tokio`, if it is renamed |
/// | `skip` | Leaves out one function of an annotated `impl` block |
#[proc_macro_attribute]
pub fn offload(
    options: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let attribute = Attribute::read(options.into());
    let item = TokenStream::from(item);
    match syn::parse2(item.clone()) {
        Ok(Item::Function(function)) => offload_function(&attribute, &function),
        Ok(Item::Impl(block)) => expand::impl_block(&attribute, *block),
        Err(error) => expand::with_error(&error, item),
    }
    .into()
}

fn offload_function(attribute: &Attribute, function: &Function) -> TokenStream {
    if let Some(deferred) = expand::after_instrument(attribute, function) {
        return deferred;
    }
    match check::plan(attribute, function) {
        Ok(plan) => expand::function(&plan),
        Err(error) => expand::with_error(&error, expand::stand_in(attribute, function)),
    }
}

/// Implements `Shareable` for a `Clone` type, after checking that every field is `Shareable`.
///
/// Put `#[shareable(clone)]` on a field of a foreign type whose clones share their state, such as
/// a connection pool. Put `#[shareable(crate = path)]` on the type if `offload_tokio` is renamed.
#[proc_macro_derive(Shareable, attributes(shareable))]
pub fn derive_shareable(item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(item)
        .and_then(shareable::derive)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
