//! How a caller waits for a brief task.
//!
//! Going to sleep and being woken by a worker costs far more than such a task. A caller that has its
//! thread to itself spins instead. One among many lets the others go first, and then looks again.
//! Each stops when it does not pay.

use std::cell::Cell;
use std::ptr;

use crate::clock::{Nanos, Tick};
use crate::function::Length;
use crate::spin::{self, Backoff};
use crate::sync::per_thread;
use crate::task::{Claim, Mark};

/// After spinning this long in all, the thread waits properly once. A caller that is never pending
/// would keep its runtime from timers, I/O and other tasks.
const BUDGET: Nanos = Nanos::micros(250);
/// How long a caller goes on yielding once it has come back to no result. It has to outlast the waking
/// of a worker, or the two would never be awake together.
const YIELDING: Nanos = Nanos::micros(50);
/// The worker's head start grows by this for each later call, which is less than any task takes it.
const LEAD_PER_TASK: Nanos = Nanos(Length::TINY.0 / 8);
const LONGEST_HEAD_START: Nanos = Nanos(Length::BRIEF.0 / 4);
/// How many waits in a row must pass with no other caller, before a thread counts as its own.
const QUIET_WAITS: u8 = 16;

/// What to do about a result that is not there yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wait {
    /// Nothing: it has come.
    Over,
    /// Have the runtime poll again once it has polled the rest.
    Yield,
    Sleep,
}

/// What the handles that one thread polls have learnt.
#[derive(Clone, Copy)]
struct Habit {
    backoff: Backoff,
    spent: Nanos,
    /// The address of the claim whose handle was last pending.
    last_pending: usize,
    /// Counts down to 0 while no other caller is seen.
    crowd: u8,
}

per_thread! {
    static HABIT: Cell<Habit> = Cell::new(Habit { backoff: Backoff::new(), spent: Nanos(0), last_pending: 0, crowd: 0 });
}

per_thread! {
    /// The id of the last task that this thread called.
    static LATEST: Cell<u64> = Cell::new(0);
}

#[inline]
fn with_habit<T>(change: impl FnOnce(&mut Habit) -> T) -> T {
    HABIT.with(|cell| {
        let mut habit = cell.get();
        let output = change(&mut habit);
        cell.set(habit);
        output
    })
}

/// Notes that this thread has made a call.
#[inline]
pub(super) fn begin(id: u64) {
    LATEST.with(|latest| latest.set(id));
}

/// Notes that a handle has its result.
#[inline]
pub(super) fn finish(claim: &Claim) {
    if claim.has(Mark::WasPending) {
        with_habit(|habit| {
            let alone = habit.last_pending == ptr::from_ref(claim).addr();
            habit.crowd = if alone {
                habit.crowd.saturating_sub(1)
            } else {
                QUIET_WAITS
            };
            if claim.has(Mark::Yielding) {
                habit.backoff.record(true);
            }
        });
    }
}

/// Decides how a handle waits, and spins for `done` if that is the way.
#[inline]
pub(super) fn wait(claim: &Claim, length: Length, done: impl Fn() -> bool) -> Wait {
    with_habit(|habit| {
        let wait = match (claim.has(Mark::WasPending), habit.crowd, length) {
            (true, ..) if claim.has(Mark::Yielding) => habit.take_another_turn(claim, Tick::now()),
            (false, 1.., Length::Tiny) if habit.backoff.take_chance() => Wait::Yield,
            (false, 0, Length::Tiny | Length::Brief) => habit.spin(head_start(claim), done),
            _ => Wait::Sleep,
        };
        if wait != Wait::Over {
            claim.set(Mark::WasPending, true);
            claim.set(Mark::Yielding, wait == Wait::Yield);
            (habit.spent, habit.last_pending) = (Nanos(0), ptr::from_ref(claim).addr());
        }
        wait
    })
}

/// How long a spinner waits before it looks. Each look takes the task's cache line from the worker, so
/// a caller that follows close behind through a burst would slow every task of it.
#[inline]
fn head_start(claim: &Claim) -> Nanos {
    let later_calls = LATEST.with(Cell::get).saturating_sub(claim.id());
    let lead = later_calls.saturating_mul(LEAD_PER_TASK.0);
    Nanos(lead.saturating_add(Length::TINY.0)).min(LONGEST_HEAD_START)
}

impl Habit {
    #[inline]
    fn take_another_turn(&mut self, claim: &Claim, now: Tick) -> Wait {
        match claim.missed_since.get() {
            // A model's clock stands still.
            _ if cfg!(offload_loom) => return Wait::Sleep,
            since if since == Tick::default() => claim.missed_since.set(now),
            since if now - since < YIELDING => {}
            _ => {
                self.backoff.record(false);
                return Wait::Sleep;
            }
        }
        Wait::Yield
    }

    #[inline]
    fn spin(&mut self, head_start: Nanos, done: impl Fn() -> bool) -> Wait {
        if self.spent >= BUDGET || !self.backoff.take_chance() {
            return Wait::Sleep;
        }
        let start = Tick::now();
        spin::until(start, head_start, || false);
        let (paid, end) = spin::until(start, Length::BRIEF, done);
        self.backoff.record(paid);
        self.spent.0 += (end - start).0;
        if paid { Wait::Over } else { Wait::Sleep }
    }
}

#[cfg(all(test, not(offload_loom)))]
mod tests {
    use super::*;
    use crate::settings::Priority;

    fn claim() -> Claim {
        Claim::new(Priority::Normal)
    }

    /// A first wait for a result that never comes, and whether it spun.
    fn first_wait(length: Length) -> (Wait, bool) {
        let spun = Cell::new(false);
        let look = || {
            spun.set(true);
            false
        };
        (wait(&claim(), length, look), spun.get())
    }

    /// Has a handle be pending and then resume, perhaps with another one pending in between.
    fn resume(after_another: bool) {
        let (handle, other) = (claim(), claim());
        wait(&handle, Length::Long, || false);
        if after_another {
            wait(&other, Length::Long, || false);
        }
        finish(&handle);
    }

    #[test]
    fn only_a_caller_that_is_alone_spins_and_only_for_a_brief_task() {
        assert_eq!(first_wait(Length::Long), (Wait::Sleep, false));
        assert_eq!(first_wait(Length::Brief), (Wait::Sleep, true));
        resume(true);
        assert_eq!(first_wait(Length::Brief), (Wait::Sleep, false));
        (0..QUIET_WAITS).for_each(|_| resume(false));
        assert_eq!(first_wait(Length::Brief), (Wait::Sleep, true));
    }

    #[test]
    fn the_head_start_grows_with_the_calls_made_since_and_is_bounded() {
        let handle = claim();
        handle.set_id(100);
        let starts = [7, 100, 110, u64::MAX].map(|latest| {
            begin(latest);
            head_start(&handle).0
        });
        assert_eq!(starts, [500, 500, 1_120, 5_000]);
    }

    #[test]
    fn spins_that_fail_become_rare() {
        let spins = (0..2000).filter(|_| first_wait(Length::Brief).1).count();
        assert!(spins < 20, "{spins}");
    }

    /// How often a caller yields for a result that never comes, if each turn takes a tenth of the limit.
    fn yields() -> usize {
        let (handle, mut now) = (claim(), Tick::default());
        if wait(&handle, Length::Tiny, || false) != Wait::Yield {
            return 0;
        }
        let turns = (0..300).take_while(|_| {
            now = now + Nanos(YIELDING.0 / 10);
            with_habit(|habit| habit.take_another_turn(&handle, now)) == Wait::Yield
        });
        1 + turns.count()
    }

    #[test]
    fn in_a_crowd_a_caller_yields_for_a_bounded_time_and_less_when_that_fails() {
        resume(true);
        // The clock starts when the caller first comes back.
        assert_eq!(yields(), 1 + 10);
        let hopeful = (0..2000).filter(|_| yields() > 0).count();
        assert!(hopeful < 20, "{hopeful}");
    }

    #[test]
    fn a_caller_that_has_slept_sleeps_again() {
        resume(true);
        let handle = claim();
        assert_eq!(wait(&handle, Length::Long, || false), Wait::Sleep);
        assert_eq!(wait(&handle, Length::Tiny, || false), Wait::Sleep);
    }
}
