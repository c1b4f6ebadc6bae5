//! How an `async fn`, which keeps its signature, reports the executor's failure.

use std::panic;

use crate::Error;

/// A `Result` under any name.
#[diagnostic::on_unimplemented(
    message = "an offloaded `async fn` that returns `{Self}` cannot report that the executor failed",
    label = "not a `Result`",
    note = "return a `Result` whose error is `From<offload_tokio::Error>`, such as `io::Result<{Self}>`",
    note = "or remove `async`: callers then await a handle, which gives a `Result`",
    note = "or write `#[offload(or_panic)]` to panic instead"
)]
pub trait Fallible {
    /// The `E` of `Result<T, E>`.
    type Error;

    /// `Err(error)`.
    fn failed(error: Self::Error) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T, E> Fallible for Result<T, E> {
    type Error = E;

    fn failed(error: E) -> Self {
        Err(error)
    }
}

/// An error type that can hold the executor's error.
#[diagnostic::on_unimplemented(
    message = "the error type `{Self}` cannot report that the executor failed",
    label = "`{Self}` is not `From<offload_tokio::Error>`",
    note = "implement that, or use an error that has it, such as `io::Error` or `anyhow::Error`",
    note = "or convert with `#[offload(map_err = function)]`",
    note = "or write `#[offload(or_panic)]` to panic instead"
)]
pub trait FromError: From<Error> {}

#[diagnostic::do_not_recommend]
impl<E: From<Error>> FromError for E {}

/// Reports a failure through `From`.
#[inline]
pub fn or_err<R: Fallible<Error: FromError>>(outcome: Result<R, Error>) -> R {
    map_err(outcome, R::Error::from)
}

/// Reports a failure through the user's function.
#[inline]
pub fn map_err<R: Fallible>(outcome: Result<R, Error>, map: impl FnOnce(Error) -> R::Error) -> R {
    outcome.unwrap_or_else(|error| R::failed(map(error)))
}

/// Resumes the body's own panic, and panics with the message of any other failure.
#[track_caller]
pub fn or_panic<T>(outcome: Result<T, Error>) -> T {
    match outcome.map_err(Error::try_into_panic) {
        Ok(value) => value,
        Err(Ok(payload)) => panic::resume_unwind(payload),
        Err(Err(error)) => panic!("{error}"),
    }
}
