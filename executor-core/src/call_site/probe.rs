//! Finds out whether a returned value is an `Err`, from its type and not from the type's name.
//!
//! Each probe has a `failure` method for some types, and derefs to the next probe. Method lookup
//! stops at the first that fits, so `probe(value).failure()` picks the best that the type allows.

use std::fmt::{Debug, Display};
use std::ops::Deref;

use super::Failure;

/// Probes an async body's result.
#[inline]
pub fn probe<T>(value: &T) -> IfDisplay<'_, T> {
    IfDisplay(IfDebug(IfResult(Otherwise(value))))
}

/// Probes a plain function's result, and does not compile if that is a future.
#[inline]
pub fn probe_plain<T>(value: &T) -> IfFuture<'_, T> {
    IfFuture(probe(value))
}

macro_rules! probes {
    ($($(#[$doc:meta])* $probe:ident => $next:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $probe<'a, T>($next<'a, T>);

        impl<'a, T> Deref for $probe<'a, T> {
            type Target = $next<'a, T>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }
    )*};
}

probes! {
    /// Fits a future.
    IfFuture => IfDisplay;
    /// Fits a `Result` whose error is `Display`.
    IfDisplay => IfDebug;
    /// Fits a `Result` whose error is `Debug`.
    IfDebug => IfResult;
    /// Fits any `Result`.
    IfResult => Otherwise;
}

/// Fits any value.
#[derive(Debug)]
pub struct Otherwise<'a, T>(&'a T);

impl<'a, T> Otherwise<'a, T> {
    fn value(&self) -> &'a T {
        self.0
    }

    /// Only a `Result` can be a failure.
    pub fn failure(&self) -> Option<Failure<'a>> {
        None
    }
}

impl<'a, T, E> IfResult<'a, Result<T, E>> {
    /// An error that cannot be shown.
    pub fn failure(&self) -> Option<Failure<'a>> {
        self.value().is_err().then_some(Failure::Opaque)
    }
}

impl<'a, T, E: Debug> IfDebug<'a, Result<T, E>> {
    /// An error that is shown by `Debug`.
    pub fn failure(&self) -> Option<Failure<'a>> {
        self.value()
            .as_ref()
            .err()
            .map(|error| Failure::Debug(error))
    }
}

impl<'a, T, E: Display> IfDisplay<'a, Result<T, E>> {
    /// An error that is shown by `Display`.
    pub fn failure(&self) -> Option<Failure<'a>> {
        self.value()
            .as_ref()
            .err()
            .map(|error| Failure::Display(error))
    }
}

impl<'a, T: Future> IfFuture<'a, T> {
    /// Is chosen for a future, and then cannot be called.
    pub fn failure(&self) -> Option<Failure<'a>>
    where
        T: NotAFuture,
    {
        None
    }
}

/// Nothing implements this: it carries the message.
#[diagnostic::on_unimplemented(
    message = "this function only makes a future, so its work would still run on the caller",
    label = "this is a future",
    note = "write it as an `async fn` that awaits the future, or return the value itself"
)]
pub trait NotAFuture {}
