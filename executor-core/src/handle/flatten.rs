use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::{TaskHandle, blocking};
use crate::error::Error;

/// The future of [`TaskHandle::flatten`].
#[must_use = "await this for the result"]
pub struct Flatten<T, E>(TaskHandle<Result<T, E>>);

impl<T, E: From<Error>> Flatten<T, E> {
    pub(super) fn new(handle: TaskHandle<Result<T, E>>) -> Self {
        Self(handle)
    }

    /// As [`TaskHandle::blocking_wait`].
    ///
    /// # Errors
    ///
    /// The function's own error, or the executor's converted to it.
    #[track_caller]
    pub fn blocking_wait(self) -> Result<T, E> {
        blocking::blocking_wait(self.0.host(), self)
    }
}

impl<T, E: From<Error>> Future for Flatten<T, E> {
    type Output = Result<T, E>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(cx).map(|result| result?)
    }
}

impl<T, E> fmt::Debug for Flatten<T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Flatten").field(&self.0).finish()
    }
}
