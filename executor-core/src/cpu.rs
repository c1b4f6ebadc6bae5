//! Which CPU a thread is on. It is only a hint, since the OS may move the thread at any moment.

/// A CPU's number, wrapped to fit a [`CpuSet`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cpu(u32);

impl Cpu {
    #[cfg(all(target_os = "linux", not(any(miri, offload_loom))))]
    #[expect(unsafe_code, reason = "an OS call")]
    #[inline]
    pub(crate) fn current() -> Option<Self> {
        // SAFETY: the call takes no arguments and has no preconditions.
        let number = unsafe { libc::sched_getcpu() };
        u32::try_from(number).ok().map(Self::numbered)
    }

    #[cfg(not(all(target_os = "linux", not(any(miri, offload_loom)))))]
    #[inline]
    pub(crate) fn current() -> Option<Self> {
        None
    }

    #[cfg(any(test, all(target_os = "linux", not(any(miri, offload_loom)))))]
    #[inline]
    pub(crate) fn numbered(number: u32) -> Self {
        Self(number % u64::BITS)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct CpuSet(u64);

impl CpuSet {
    #[inline]
    pub(crate) fn of(cpu: Option<Cpu>) -> Self {
        Self(cpu.map_or(0, |Cpu(number)| 1 << number))
    }

    #[inline]
    pub(crate) fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    #[inline]
    pub(crate) fn contains(self, cpu: Option<Cpu>) -> bool {
        self.0 & Self::of(cpu).0 != 0
    }

    #[inline]
    pub(crate) fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub(crate) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
