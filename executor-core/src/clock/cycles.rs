//! Carrying the OS's clock forward with the CPU's cycle counter.
//!
//! A task costs two readings of the clock, which from the OS are a fifth of a tiny task's cost. So a
//! thread asks the OS only when its last answer is [`REACH`] cycles old. A counter that jumps or
//! drifts therefore moves no deadline: it is never trusted for longer than that.

#![expect(unsafe_code, reason = "a measured gain; see above")]

use std::arch::x86_64::{__cpuid, _rdtsc};
use std::cell::Cell;
use std::sync::LazyLock;

use super::{Nanos, Tick, os_time};

/// Some tens of microseconds.
const REACH: u64 = 1 << 17;
/// Asking the OS takes fewer cycles than this, unless the thread is interrupted.
const LONGEST_READING: u64 = 1 << 10;
/// Rates are nanoseconds a cycle, with this many bits after the point.
const POINT: u32 = 24;

/// One moment by both clocks.
#[derive(Clone, Copy, Debug)]
struct Fix {
    cycles: u64,
    time: Tick,
    /// Since the fix before.
    rate: u64,
    /// [`REACH`], or 0 if the counter is not to be trusted.
    reach: u64,
}

impl Fix {
    const NONE: Self = Self {
        cycles: 0,
        time: Tick(0),
        rate: 0,
        reach: 0,
    };

    #[inline]
    fn time_at(self, cycles: u64) -> Option<Tick> {
        let elapsed = cycles.wrapping_sub(self.cycles);
        (elapsed < self.reach).then(|| self.time + Nanos((elapsed * self.rate) >> POINT))
    }

    /// The fix to use once the OS has said `time`, between two readings of the counter.
    fn renew(self, before: u64, time: Tick, cycles: u64) -> Self {
        let elapsed = cycles.wrapping_sub(self.cycles);
        if elapsed < REACH || cycles.wrapping_sub(before) > LONGEST_READING {
            return self;
        }
        let rate = (time - self.time).0.saturating_mul(1 << POINT) / elapsed;
        let is_steady = rate.abs_diff(self.rate) < rate / 256;
        Self {
            cycles,
            time,
            rate,
            reach: if is_steady { REACH } else { 0 },
        }
    }
}

thread_local!(static FIX: Cell<Fix> = const { Cell::new(Fix::NONE) });

#[inline]
pub(super) fn now() -> Tick {
    let cycles = read();
    FIX.get()
        .time_at(cycles)
        .unwrap_or_else(|| ask_the_os(cycles))
}

#[cold]
fn ask_the_os(before: u64) -> Tick {
    static COUNTS_WHILE_ASLEEP: LazyLock<bool> = LazyLock::new(is_invariant);
    let time = os_time();
    if *COUNTS_WHILE_ASLEEP {
        FIX.set(FIX.get().renew(before, time, read()));
    }
    time
}

#[inline]
fn read() -> u64 {
    // SAFETY: every x86-64 CPU has this instruction, and it touches no memory.
    unsafe { _rdtsc() }
}

/// Whether the counter keeps one rate in every power state.
#[allow(unused_unsafe, reason = "`__cpuid` is safe in later compilers")]
fn is_invariant() -> bool {
    const POWER_MANAGEMENT: u32 = 0x8000_0007;
    // SAFETY: as for `read`.
    let (last_leaf, power) = unsafe { (__cpuid(0x8000_0000).eax, __cpuid(POWER_MANAGEMENT).edx) };
    last_leaf >= POWER_MANAGEMENT && power & 1 << 8 != 0
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A fix that has seen four cycles to the nanosecond for long enough to trust it.
    fn steady() -> Fix {
        (1..=3).fold(Fix::NONE, |fix, n| renew(fix, n * REACH, n * REACH / 4))
    }

    fn renew(fix: Fix, cycles: u64, nanos: u64) -> Fix {
        fix.renew(cycles - 100, Tick(nanos), cycles)
    }

    #[test]
    fn a_steady_counter_is_trusted_only_within_its_reach() {
        let fix = steady();
        assert_eq!(
            fix.time_at(fix.cycles + 4_000),
            Some(fix.time + Nanos(1_000))
        );
        assert_eq!(fix.time_at(fix.cycles + REACH), None);
        assert_eq!(fix.time_at(fix.cycles - 1), None);
        assert_eq!(renew(Fix::NONE, REACH, REACH / 4).time_at(REACH), None);
    }

    #[test]
    fn a_counter_that_stalled_or_jumped_is_not_trusted() {
        let (fix, next) = (steady(), 4 * REACH);
        for (cycles, nanos) in [
            (next, next),
            (1 << 50, next / 4),
            (1_000, next / 4),
            (next, u64::MAX),
        ] {
            assert_eq!(renew(fix, cycles, nanos).time_at(cycles), None);
        }
    }

    #[test]
    fn a_reading_that_was_interrupted_is_not_kept() {
        let (fix, cycles) = (steady(), 1 << 40);
        let renewed = fix.renew(cycles - REACH, Tick(cycles / 4), cycles);
        assert_eq!(renewed.time_at(cycles), None);
    }

    #[test]
    fn it_keeps_step_with_the_os() {
        const ERROR: Nanos = Nanos::micros(2);
        for _ in 0..200_000 {
            let (before, time, after) = (os_time(), now(), os_time());
            assert!(
                before <= time + ERROR && time <= after + ERROR,
                "{before:?} {time:?} {after:?}"
            );
        }
    }
}
