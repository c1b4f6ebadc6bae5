//! The marker for values that an offloaded function may take by reference.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::ffi::{CStr, CString, OsStr, OsString};
use std::marker::PhantomData;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use std::num::NonZero;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak, mpsc};
use std::time::{Duration, Instant, SystemTime};

use crate::{Executor, Registry};

/// A type whose copy is as good as the original: nothing written through a `&` to the copy is lost.
///
/// A task may outlive its call, so `#[offload]` copies a borrowed argument on the caller and
/// borrows the copy on the worker. `Clone` is not enough for that: the clone of a `Cell` or a
/// `OnceLock` takes writes that the caller never sees. A type is `Shareable` when it cannot be
/// written through a `&`, like `str`, or when its copies share what can, like `Arc<Mutex<T>>`.
///
/// Derive it to have every field checked, or implement it by hand to vouch for the type:
///
/// ```
/// # use std::sync::{Arc, Mutex};
/// # use offload_core::Shareable;
/// #[derive(Clone)]
/// struct Cache(Arc<Mutex<Vec<String>>>);
///
/// impl Shareable for Cache {}
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `Shareable`, so writes to a copy of it could be lost",
    label = "an offloaded function would work on a copy of this",
    note = "put it in an `Arc`, or add `#[derive(Clone, Shareable)]` to a type of your own",
    note = "if its clones share their state, say so with `#[shareable(clone)]` on the field"
)]
pub trait Shareable: ToOwned<Owned: Send> + 'static {
    /// Where the derive puts its checks. Never called.
    #[doc(hidden)]
    fn __check_fields() {}
}

macro_rules! shareable {
    ($($ty:ty),* $(,)?) => { $(impl Shareable for $ty {})* };
}

macro_rules! integers {
    ($($ty:ty),*) => { shareable!($($ty, NonZero<$ty>),*); };
}

integers!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize
);
shareable!((), bool, char, f32, f64);
shareable!(str, String, Path, PathBuf, OsStr, OsString, CStr, CString);
shareable!(Duration, Instant, SystemTime);
shareable!(
    IpAddr,
    Ipv4Addr,
    Ipv6Addr,
    SocketAddr,
    SocketAddrV4,
    SocketAddrV6
);

// Copies of these point at one value.
shareable!(Executor, Registry);
impl<T: ?Sized + Send + Sync + 'static> Shareable for Arc<T> {}
impl<T: ?Sized + Send + Sync + 'static> Shareable for Weak<T> {}
impl<T: ?Sized + Sync> Shareable for &'static T {}
impl<T: Send + 'static> Shareable for mpsc::Sender<T> {}
impl<T: Send + 'static> Shareable for mpsc::SyncSender<T> {}
impl<T: ?Sized + Send + 'static> Shareable for PhantomData<T> {}

macro_rules! containers {
    ($(<$($item:ident),*> $ty:ty;)*) => {
        $(impl<$($item: Shareable + Clone + Send),*> Shareable for $ty {})*
    };
}

containers! {
    <T> [T];
    <T> Vec<T>;
    <T> VecDeque<T>;
    <T> LinkedList<T>;
    <T> BinaryHeap<T>;
    <T> BTreeSet<T>;
    <K, V> BTreeMap<K, V>;
    <T> Option<T>;
    <T, E> Result<T, E>;
    <T> Range<T>;
    <T> RangeInclusive<T>;
    <A> (A,);
    <A, B> (A, B);
    <A, B, C> (A, B, C);
    <A, B, C, D> (A, B, C, D);
    <A, B, C, D, E> (A, B, C, D, E);
    <A, B, C, D, E, F> (A, B, C, D, E, F);
}

impl<T: Shareable + Clone + Send, const N: usize> Shareable for [T; N] {}
impl<T: Shareable + ?Sized> Shareable for Box<T> where Self: Clone + Send {}
impl<T: Shareable + ?Sized + Sync> Shareable for Cow<'static, T> {}
impl<T: Shareable, S: 'static> Shareable for HashSet<T, S> where Self: Clone + Send {}
impl<K: Shareable, V: Shareable, S: 'static> Shareable for HashMap<K, V, S> where Self: Clone + Send {}
