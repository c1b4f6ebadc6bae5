//! How a caller waits for a brief task.
//!
//! Going to sleep and being woken by a worker costs far more than such a task. A caller that has its
//! thread to itself spins instead. One among many lets the others go first, and then looks again.
//! Each stops when it does not pay.

use std::cell::Cell;

use crate::clock::{Nanos, Tick};
use crate::function::Length;
use crate::spin::{self, Backoff};
use crate::sync::per_thread;

/// After spinning this long in all, the thread waits properly once. A caller that is never pending
/// would keep its runtime from timers, I/O and other tasks.
const BUDGET: Nanos = Nanos::micros(250);
/// Callers stop taking turns when none has had a result for this long. It has to outlast the waking
/// of a worker, or the two sides would never be awake together.
const LONGEST_DROUGHT: Nanos = Nanos::micros(50);
/// How often one handle lets the others go first, however well they fare.
const TURNS: u8 = 200;
/// How many waits in a row must pass with no other caller, before a thread counts as its own.
const QUIET_WAITS: u8 = 4;

/// What to do about a result that is not there yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wait {
    /// Nothing: it has come.
    Over,
    /// Have the runtime poll again once it has polled the rest.
    Yield,
    Sleep,
}

/// One handle's part.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Patience {
    was_pending: bool,
    turns: u8,
}

/// What the handles that one thread polls have learnt.
#[derive(Clone, Copy)]
struct Habit {
    backoff: Backoff,
    spent: Nanos,
    /// The address of the task whose handle was last pending.
    last_pending: usize,
    /// Counts down to 0 while no other caller is seen.
    crowd: u8,
    /// When a caller first came back to no result, if no caller has had one since.
    starved_since: Option<Tick>,
}

per_thread! {
    static HABIT: Cell<Habit> = Cell::new(Habit { backoff: Backoff::new(), spent: Nanos(0), last_pending: 0, crowd: 0, starved_since: None });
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

impl Patience {
    /// Notes that the handle of the task at `address` has its result.
    #[inline]
    pub(super) fn finish(self, address: usize) {
        if self.was_pending {
            with_habit(|habit| {
                habit.starved_since = None;
                let alone = habit.last_pending == address;
                habit.crowd = if alone {
                    habit.crowd.saturating_sub(1)
                } else {
                    QUIET_WAITS
                };
                if (1..=TURNS).contains(&self.turns) {
                    habit.backoff.record(true);
                }
            });
        }
    }

    /// Decides how to wait for the task at `address`, and spins for `done` if that is the way.
    #[inline]
    pub(super) fn wait(&mut self, address: usize, length: Length, done: impl Fn() -> bool) -> Wait {
        with_habit(|habit| {
            let wait = match (habit.crowd, length) {
                (1.., Length::Tiny) => self.take_turn(habit, Tick::now),
                (0, Length::Tiny | Length::Brief) if !self.was_pending => habit.spin(done),
                _ => Wait::Sleep,
            };
            if wait != Wait::Over {
                (self.was_pending, habit.spent, habit.last_pending) = (true, Nanos(0), address);
            }
            wait
        })
    }

    #[inline]
    fn take_turn(&mut self, habit: &mut Habit, now: impl FnOnce() -> Tick) -> Wait {
        let yields = match self.turns {
            0 => habit.backoff.take_chance(),
            1..TURNS => !habit.is_starved(now()),
            _ => false,
        };
        if !yields && (1..=TURNS).contains(&self.turns) {
            habit.backoff.record(false);
        }
        self.turns = if yields { self.turns + 1 } else { u8::MAX };
        if yields { Wait::Yield } else { Wait::Sleep }
    }
}

impl Habit {
    #[inline]
    fn is_starved(&mut self, now: Tick) -> bool {
        now - *self.starved_since.get_or_insert(now) >= LONGEST_DROUGHT
    }

    #[inline]
    fn spin(&mut self, done: impl Fn() -> bool) -> Wait {
        if self.spent >= BUDGET || !self.backoff.take_chance() {
            return Wait::Sleep;
        }
        let start = Tick::now();
        let (paid, end) = spin::until(start, Length::BRIEF, |_| done());
        self.backoff.record(paid);
        self.spent.0 += (end - start).0;
        if paid { Wait::Over } else { Wait::Sleep }
    }
}

#[cfg(all(test, not(offload_loom)))]
mod tests {
    use super::*;

    /// A wait for a result that never comes, and whether it spun.
    fn wait(patience: &mut Patience, address: usize, length: Length) -> (Wait, bool) {
        let spun = Cell::new(false);
        let look = || {
            spun.set(true);
            false
        };
        (patience.wait(address, length, look), spun.get())
    }

    /// Has the handle at `first` be pending, and the one at `second` after it, and resumes the first.
    fn interleave(first: usize, second: usize) {
        let mut handle = Patience::default();
        wait(&mut handle, first, Length::Long);
        wait(&mut Patience::default(), second, Length::Long);
        handle.finish(first);
    }

    fn first_wait(length: Length) -> (Wait, bool) {
        wait(&mut Patience::default(), 1, length)
    }

    #[test]
    fn only_a_caller_that_is_alone_spins_and_only_for_a_brief_task() {
        assert_eq!(first_wait(Length::Long), (Wait::Sleep, false));
        assert_eq!(first_wait(Length::Brief), (Wait::Sleep, true));
        interleave(1, 2);
        assert_eq!(first_wait(Length::Brief), (Wait::Sleep, false));
        (0..QUIET_WAITS).for_each(|_| interleave(1, 1));
        assert_eq!(first_wait(Length::Brief), (Wait::Sleep, true));
    }

    #[test]
    fn spins_that_fail_become_rare() {
        let spins = (0..2000).filter(|_| first_wait(Length::Brief).1).count();
        assert!(spins < 20, "{spins}");
    }

    /// How often a caller yields for a result that never comes, if each turn takes this long.
    fn yields(turn: Nanos) -> usize {
        let (mut handle, mut now) = (Patience::default(), Tick::default());
        let turns = (0..300).map(|_| {
            now = now + turn;
            with_habit(|habit| handle.take_turn(habit, || now))
        });
        let count = turns.filter(|&wait| wait == Wait::Yield).count();
        with_habit(|habit| habit.starved_since = None);
        count
    }

    #[test]
    fn in_a_crowd_a_caller_yields_a_bounded_number_of_times_and_less_when_that_fails() {
        interleave(1, 2);
        assert_eq!(first_wait(Length::Tiny), (Wait::Yield, false));
        assert_eq!(yields(Nanos(0)), usize::from(TURNS));
        let hopeful = (0..2000).filter(|_| yields(Nanos(0)) > 0).count();
        assert!(hopeful < 20, "{hopeful}");
    }

    #[test]
    fn callers_stop_yielding_in_a_drought_and_a_result_ends_it() {
        // The clock starts when the caller first comes back.
        assert_eq!(yields(Nanos(LONGEST_DROUGHT.0 / 5)), 1 + 5);

        with_habit(|habit| habit.is_starved(Tick::default()));
        interleave(1, 2);
        assert!(!with_habit(
            |habit| habit.is_starved(Tick::default() + LONGEST_DROUGHT)
        ));
    }
}
