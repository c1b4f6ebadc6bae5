//! Waking the callers of brief tasks in batches.
//!
//! Waking a caller from a worker costs more than a brief task does, and a runtime thread that is
//! woken for each result goes back to sleep before the next. So results gather here, and the worker
//! wakes one caller, the *courier*. That one wakes the rest from the runtime's own thread.
//!
//! A courier is only a short cut. If it is late, the scheduler publishes the results itself.

use std::collections::VecDeque;
use std::mem;

use super::{Effect, Effects, Scheduler};
use crate::backlog::Ticket;
use crate::clock::{Nanos, Tick};
use crate::function::Length;
use crate::settings::Priority;
use crate::task::Task;
use crate::timer;

/// How long results gather while more are to come.
const GATHERING: Nanos = Nanos::micros(200);
/// A courier has as long again to come.
const LONGEST_HOLD: Nanos = Nanos(2 * GATHERING.0);
/// Sprinters send for a courier early once this many results are held for each task that is left.
const RESULTS_PER_TASK_LEFT: usize = 8;
/// When the timer publishes results that no worker has come back for.
const BACKSTOP: Nanos = Nanos::millis(2);

#[derive(Default)]
pub(super) struct Outbox {
    tasks: VecDeque<Task>,
    /// When the first of them ended.
    since: Tick,
    courier_is_coming: bool,
}

/// Tasks that have ended and are not published yet.
#[must_use]
pub(crate) struct Results(VecDeque<Task>);

impl Results {
    pub(crate) fn publish(self) {
        self.0
            .into_iter()
            .for_each(|task| _ = task.state().publish());
    }
}

impl Scheduler {
    /// Takes over the publishing of a task that has just ended, if that pays, or gives it back.
    #[inline]
    pub(crate) fn hold(&mut self, task: Task, ticket: Ticket, now: Tick) -> Option<Task> {
        let pays = task.state().is_awaited()
            && self.ledger.length(ticket) <= Length::Brief
            && ticket.priority() != Priority::High;
        if !(pays && self.may_hold()) {
            return Some(task);
        }
        if self.outbox.tasks.is_empty() {
            self.outbox.since = now;
        }
        self.outbox.tasks.push_back(task);
        None
    }

    pub(crate) fn empty_outbox(&mut self) -> Results {
        let fresh = VecDeque::with_capacity(self.outbox.tasks.len());
        self.outbox.courier_is_coming = false;
        Results(mem::replace(&mut self.outbox.tasks, fresh))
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
        if self.outbox.tasks.is_empty() {
            return;
        }
        let age = now - self.outbox.since;
        if age >= LONGEST_HOLD || !self.may_hold() {
            return effects.push(Effect::Publish(self.empty_outbox()));
        }
        let has_work = self.backlog.ready() > 0 || self.inbox.bell.is_raised();
        if !(self.pace.is_brisk() && has_work && age < GATHERING) {
            self.send_for_courier(effects);
        }
        if !self.outbox.tasks.is_empty() {
            self.set_alarm(self.outbox.since + BACKSTOP, effects);
        }
    }

    /// Has the callers make their next calls while the other sprinters still have tasks. If a
    /// sprinter is on the callers' CPU, this is left to it: waking a thread from afar costs more.
    #[inline]
    pub(super) fn refill_early(&mut self, now: Tick, effects: &mut Effects) {
        let spread = &self.spread;
        if self.outbox.tasks.len() >= RESULTS_PER_TASK_LEFT * self.backlog.ready().max(1)
            && !self.inbox.bell.is_raised()
            && self.pace.has_several_sprinters()
            && (spread.caller_is_here() || !spread.covered(now).contains(spread.caller))
        {
            self.send_for_courier(effects);
        }
    }

    fn send_for_courier(&mut self, effects: &mut Effects) {
        if !mem::replace(&mut self.outbox.courier_is_coming, true) {
            effects.extend(self.outbox.tasks.pop_front().map(Effect::Courier));
        }
    }
}
