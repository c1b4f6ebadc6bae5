//! The awaiting side's short wait for a brief task.
//!
//! Most of a lone call's round trip is the calling thread going to sleep and being woken. For a
//! function that is known to be brief, looking for the result a little longer is both quicker and
//! less work.

use std::cell::Cell;

use crate::clock::{Nanos, Tick};
use crate::scheduler::BRIEF;
use crate::spin::{self, Backoff};
use crate::sync::per_thread;

/// After spinning this long in all, the thread waits properly once. A caller that is never pending
/// would keep its runtime from timers, I/O and other tasks.
const BUDGET: Nanos = Nanos::micros(250);

#[derive(Clone, Copy)]
struct Patience {
    backoff: Backoff,
    spent: Nanos,
}

per_thread! {
    static PATIENCE: Cell<Patience> = Cell::new(Patience { backoff: Backoff::new(), spent: Nanos(0) });
}

/// Spins for `done` if that has paid lately, and returns whether it came to pass.
#[inline]
pub(super) fn wait_briefly(done: impl Fn() -> bool) -> bool {
    PATIENCE.with(|cell| {
        let Patience {
            mut backoff,
            mut spent,
        } = cell.get();
        let mut paid = false;
        if spent < BUDGET && backoff.take_chance() {
            let (start, end);
            start = Tick::now();
            (paid, end) = spin::until(start, BRIEF, done);
            backoff.record(paid);
            spent.0 += (end - start).0;
        }
        cell.set(Patience {
            backoff,
            spent: if paid { spent } else { Nanos(0) },
        });
        paid
    })
}
