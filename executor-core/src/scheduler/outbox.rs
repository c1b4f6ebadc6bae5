//! Waking the callers of brief tasks in batches.
//!
//! Waking a caller from a worker costs more than a brief task does, and a runtime thread that is
//! woken for each result goes back to sleep before the next. So results gather here, and the worker
//! wakes one caller, the *courier*. That one wakes the rest from the runtime's own thread.
//!
//! A courier is only a short cut. If it is late, the scheduler publishes the results itself.

use std::collections::VecDeque;
use std::mem;

use crossbeam_utils::CachePadded;

use super::pace::NAP;
use super::{Effect, Effects, Scheduler};
use crate::backlog::Ticket;
use crate::clock::{Nanos, Tick};
use crate::function::Length;
use crate::sync::Mutex;
use crate::task::Task;
use crate::timer;

/// Results gather for a nap at most, and a courier has as long again to come.
const LONGEST_HOLD: Nanos = Nanos(2 * NAP.0);
/// When the timer publishes results that no worker has come back for.
const BACKSTOP: Nanos = Nanos::millis(2);

#[derive(Default)]
pub(crate) struct Outbox(CachePadded<Mutex<Tray>>);

#[derive(Default)]
struct Tray {
    results: Results,
    courier_is_coming: bool,
}

/// Tasks that have ended and are not published yet.
#[derive(Default)]
#[must_use]
pub(crate) struct Results(VecDeque<Task>);

impl Results {
    pub(crate) fn publish(self) {
        self.0
            .into_iter()
            .for_each(|task| _ = task.state().publish());
    }
}

/// What the scheduler last saw in the tray. A courier may have emptied it since.
#[derive(Clone, Copy)]
pub(super) struct Held {
    since: Tick,
    courier_is_coming: bool,
}

impl Outbox {
    pub(crate) fn empty(&self) -> Results {
        mem::take(&mut *self.0.lock()).results
    }
}

impl Scheduler {
    /// Takes over the publishing of a task that has just ended, if that pays, or gives it back.
    #[inline]
    pub(crate) fn hold(&mut self, task: Task, ticket: Ticket, now: Tick) -> Option<Task> {
        let pays = task.state().is_awaited() && self.ledger.length(ticket) <= Length::Brief;
        if !(pays && self.may_hold()) {
            return Some(task);
        }
        let Tray {
            results,
            courier_is_coming,
        } = &mut *self.outbox.0.lock();
        let earlier = self.held.filter(|_| !results.0.is_empty());
        results.0.push_back(task);
        self.held = Some(Held {
            since: earlier.map_or(now, |held| held.since),
            courier_is_coming: *courier_is_coming,
        });
        None
    }

    /// Whether a worker is expected to take the lock again at any moment, with the timer to fall back on.
    #[inline]
    fn may_hold(&self) -> bool {
        (self.pace.is_brisk() || self.crew.searching > 0)
            && self.drains.is_empty()
            && self.activity.is_none()
            && !timer::has_failed()
    }

    /// Sends for a courier, or gives up on one, if it is time to.
    #[inline]
    pub(super) fn tend_outbox(&mut self, now: Tick, effects: &mut Effects) {
        let Some(held) = self.held else { return };
        let age = now - held.since;
        if age >= LONGEST_HOLD || !self.may_hold() {
            self.held = None;
            return effects.push(Effect::Publish(self.outbox.empty()));
        }
        let more_will_come = self.pace.is_brisk() && self.backlog.ready() > 0 && age < NAP;
        if !held.courier_is_coming && !more_will_come {
            self.send_for_courier(held.since, effects);
        }
        if self.held.is_some() {
            self.set_alarm(held.since + BACKSTOP, effects);
        }
    }

    fn send_for_courier(&mut self, since: Tick, effects: &mut Effects) {
        let mut tray = self.outbox.0.lock();
        let courier = tray.results.0.pop_front();
        tray.courier_is_coming = courier.is_some();
        self.held = (!tray.results.0.is_empty()).then_some(Held {
            since,
            courier_is_coming: true,
        });
        effects.extend(courier.map(Effect::Courier));
    }
}
