//! Everything that happens because time has passed.

use super::{Effect, Effects, Scheduler, Seat};
use crate::backlog::{Entry, Ticket};
use crate::clock::Tick;
use crate::error::ErrorKind;
use crate::stats::Outcome;
use crate::task::Recipient;
use crate::timer;

/// Where a task with a deadline is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Whereabouts {
    ticket: Ticket,
    /// `None` while it is in the backlog.
    seat: Option<Seat>,
}

impl Scheduler {
    #[inline]
    pub(super) fn set_alarm(&mut self, time: Tick, effects: &mut Effects) {
        if time < self.alarm_at {
            self.alarm_at = time;
            effects.push(Effect::SetAlarm(time));
        }
    }

    /// Called by the timer.
    pub(crate) fn alarm(&mut self, now: Tick, effects: &mut Effects) {
        self.alarm_at = Tick::NEVER;
        self.retry_at.take_if(|retry_at| *retry_at <= now);
        self.retry_at
            .into_iter()
            .for_each(|retry_at| self.set_alarm(retry_at, effects));
        self.expire(now, effects);
        self.patrol(now, effects);
    }

    /// Rings an overdue alarm if the timer has no thread. Setting the next one tries for a thread again.
    #[inline]
    pub(crate) fn cover_for_timer(&mut self, now: Tick, effects: &mut Effects) {
        if self.alarm_at <= now && timer::has_failed() {
            self.alarm(now, effects);
        }
    }

    #[inline]
    pub(super) fn watch_deadline(&mut self, entry: &Entry, effects: &mut Effects) {
        self.move_deadline(entry, None);
        self.set_alarm(entry.deadline, effects);
    }

    #[inline]
    pub(super) fn move_deadline(&mut self, entry: &Entry, seat: Option<Seat>) {
        if entry.deadline != Tick::NEVER {
            let ticket = entry.ticket;
            self.deadlines
                .insert((entry.deadline, ticket.id), Whereabouts { ticket, seat });
        }
    }

    #[inline]
    pub(super) fn forget_deadline(&mut self, entry: &Entry) {
        if entry.deadline != Tick::NEVER {
            self.deadlines.remove(&(entry.deadline, entry.ticket.id));
        }
    }

    /// Times out whatever is due, and sets the alarm for the rest.
    pub(super) fn expire(&mut self, now: Tick, effects: &mut Effects) {
        while let Some(timeout) = self.settings.queue_timeout
            && let Some(&Entry { ticket, called, .. }) = self.backlog.oldest()
        {
            if called + timeout > now {
                self.set_alarm(called + timeout, effects);
                break;
            }
            self.withdraw(ticket, ErrorKind::QueueTimedOut, None, effects);
        }
        while let Some(first) = self.deadlines.first_entry() {
            let (deadline, _) = *first.key();
            if deadline > now {
                return self.set_alarm(deadline, effects);
            }
            let Whereabouts { ticket, seat } = first.remove();
            match seat {
                Some(seat) => self.overrun(seat, effects),
                None => self.withdraw(ticket, ErrorKind::TimedOut, None, effects),
            }
        }
    }

    /// Gives a running task its outcome. It keeps its place until its body returns.
    fn overrun(&mut self, seat: Seat, effects: &mut Effects) {
        if let Some(running) = self.running.get(seat)
            && let Some(recipient) = running.entry.task.state().try_time_out()
        {
            let (task, report) = (running.entry.task.clone(), recipient == Recipient::Nobody);
            self.ledger
                .record_outcome(running.entry.ticket, Outcome::TimedOut);
            effects.push(Effect::TimeOut { task, report });
        }
    }

    /// Like `fail`, for an overrun task that lost its worker. Its outcome is already counted.
    pub(super) fn drop_timed_out(&mut self, entry: Entry, effects: &mut Effects) {
        let epoch = entry.task.origin().epoch;
        effects.push(Effect::Fail(Box::new(entry), ErrorKind::TimedOut, None));
        self.count_down(|| epoch, effects);
    }
}
