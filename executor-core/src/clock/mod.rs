//! Monotonic time as one word.

#[cfg(all(target_arch = "x86_64", not(any(miri, offload_loom))))]
mod cycles;

use std::ops::{Add, Sub};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

#[cfg(all(target_arch = "x86_64", not(any(miri, offload_loom))))]
use cycles::now;
#[cfg(all(any(not(target_arch = "x86_64"), miri), not(offload_loom)))]
use os_time as now;

#[cfg(offload_loom)]
use crate::models::now;

/// Nanoseconds since the process first read this clock. Arithmetic saturates, so a caller may pass
/// `Duration::MAX` for "never".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tick(u64);

impl Tick {
    pub(crate) const NEVER: Self = Self(u64::MAX);

    #[inline]
    pub(crate) fn now() -> Self {
        now()
    }
}

#[cfg(not(offload_loom))]
#[inline]
fn os_time() -> Tick {
    use std::{sync::LazyLock, time::Instant};
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    Tick(Nanos::from(EPOCH.elapsed()).0)
}

/// A time that threads share as a hint. It takes no part in any ordering.
#[derive(Debug, Default)]
pub(crate) struct AtomicTick(AtomicU64);

impl AtomicTick {
    #[inline]
    pub(crate) fn get(&self) -> Tick {
        Tick(self.0.load(Ordering::Relaxed))
    }

    #[inline]
    pub(crate) fn set(&self, time: Tick) {
        self.0.store(time.0, Ordering::Relaxed);
    }
}

/// A length of time in whole nanoseconds: cheaper to compare and divide than a [`Duration`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Nanos(pub(crate) u64);

impl Nanos {
    pub(crate) const fn micros(micros: u64) -> Self {
        Self(micros * 1_000)
    }

    pub(crate) const fn millis(millis: u64) -> Self {
        Self(millis * 1_000_000)
    }
}

impl From<Duration> for Nanos {
    #[inline]
    fn from(duration: Duration) -> Self {
        Self(u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX))
    }
}

impl From<Nanos> for Duration {
    #[inline]
    fn from(nanos: Nanos) -> Self {
        Self::from_nanos(nanos.0)
    }
}

impl<D: Into<Nanos>> Add<D> for Tick {
    type Output = Self;

    #[inline]
    fn add(self, length: D) -> Self {
        Self(self.0.saturating_add(length.into().0))
    }
}

impl Sub for Tick {
    type Output = Nanos;

    #[inline]
    fn sub(self, earlier: Self) -> Nanos {
        Nanos(self.0.saturating_sub(earlier.0))
    }
}
