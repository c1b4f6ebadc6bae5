//! How arguments cross to the worker.
//!
//! Each function returns a type that is `Send` by declaration. So an argument that cannot cross
//! gives one error, on its parameter, and none on the closure that carries it.

use std::borrow::Borrow;
use std::ops::Deref;

use crate::Shareable;

/// An argument that can move to a worker.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot move to a worker thread, because it is not `Send`",
    label = "this argument moves to the worker",
    note = "use `Arc` for `Rc` and `Mutex` for `RefCell`, also in fields, or make the value inside \
            the function",
    note = "a generic, `impl` or `dyn` type needs `+ Send + 'static`"
)]
pub trait Movable: Send {}

#[diagnostic::do_not_recommend]
impl<T: Send> Movable for T {}

/// What a borrowed argument may point at.
#[diagnostic::on_unimplemented(
    message = "`&{Self}` cannot be offloaded, because `{Self}` is not `Shareable`",
    label = "the task would get a copy of this, and writes to a copy can be lost",
    note = "share it: take `&Arc<{Self}>`, or `self: &Arc<Self>` for a receiver",
    note = "or add `#[derive(Clone, Shareable)]` to the type, which checks its fields",
    note = "or, if a clone is as good as the original, write `#[offload(clone(argument))]` or `clone(self)`"
)]
pub trait Copyable: ToOwned<Owned: Send> + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Shareable + ?Sized> Copyable for T {}

/// What a borrowed argument that is named in `clone(..)` may point at.
#[diagnostic::on_unimplemented(
    message = "`clone(..)` needs `{Self}` to be `Clone` and `Send`",
    label = "this cannot be cloned for the worker",
    note = "take `&Arc<{Self}>`, or take the argument by value"
)]
pub trait Cloneable: ToOwned<Owned: Send> + 'static {}

#[diagnostic::do_not_recommend]
impl<T: ToOwned<Owned: Send> + ?Sized + 'static> Cloneable for T {}

/// Wraps an owned argument on the caller.
#[inline]
pub fn pack<T: Movable + 'static>(argument: T) -> impl FnOnce() -> T + Send + 'static {
    move || argument
}

/// Unwraps an owned argument on the worker.
#[inline]
pub fn unpack<T>(packed: impl FnOnce() -> T) -> T {
    packed()
}

/// Copies a borrowed argument whose type is [`Shareable`].
#[inline]
pub fn copy<T: Copyable + ?Sized>(argument: &T) -> impl Deref<Target = T> + Send + use<T> {
    clone(argument)
}

/// Copies a borrowed argument that the user vouches for.
#[inline]
pub fn clone<T: Cloneable + ?Sized>(argument: &T) -> impl Deref<Target = T> + Send + use<T> {
    Owned(argument.to_owned())
}

/// Compiles only if a field's type is [`Shareable`].
pub fn shareable_field<T: Shareable + ?Sized>() {}

/// A copy that lends itself as the type that was borrowed: a `String` as a `str`.
struct Owned<T: ToOwned + ?Sized>(T::Owned);

impl<T: ToOwned + ?Sized> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.borrow()
    }
}
