//! Lending a waiting task's place to a child. `worker::waits` decides when.

use super::running::Place;
use super::{Assignment, Scheduler, Seat, Shift};
use crate::backlog::Ticket;
use crate::clock::Tick;

/// The longest chain of loans. Each link is a thread.
const MAX_DEPTH: usize = 256;

pub(crate) enum Loan {
    /// The child has a seat, for this stand-in to run it in.
    Made(Shift, Assignment),
    /// The child has left the backlog, or a free worker is about to take it.
    Unneeded,
    /// The lender's place is with another child.
    Later,
    Impossible,
}

impl Scheduler {
    fn will_start_unaided(&self, child: Ticket) -> bool {
        !self.backlog.contains(child)
            || self.backlog.ready() <= self.free() && self.backlog.is_ready(child)
    }

    /// Whether there is a backlog that no worker is free to take.
    pub(crate) fn is_blocked(&self) -> bool {
        self.backlog.len() > 0 && self.free() == 0
    }

    /// `stand_in` is a guest who is free to run the child. Without one, a new guest is added.
    pub(crate) fn lend(
        &mut self,
        lender: Seat,
        child: Ticket,
        stand_in: Option<&Shift>,
        now: Tick,
    ) -> Loan {
        if self.will_start_unaided(child) {
            return Loan::Unneeded;
        }
        let at_limit = self.backlog.is_running_at_limit(child);
        match self.running.get(lender) {
            Some(task) if task.borrower.is_some() => return Loan::Later,
            Some(task) if task.place != Place::None && task.depth < MAX_DEPTH && !at_limit => {}
            _ => return Loan::Impossible,
        }
        let Some(entry) = self.backlog.remove(child) else {
            return Loan::Unneeded;
        };
        entry.task.state().set_lent();
        let shift = stand_in.map_or_else(|| self.hire(now), |shift| Shift(shift.0));
        let assignment = self.seat(entry, Place::Borrowed(lender.index), Some(shift.0), now);
        Loan::Made(shift, assignment)
    }

    /// The running tasks, one of which must end before `child` can start. `None` if it need not
    /// wait for them, or if any of them is making progress.
    pub(crate) fn blockers(
        &self,
        child: Ticket,
        is_waiting: impl Fn(u64) -> bool,
    ) -> Option<Vec<Seat>> {
        let at_limit = self.backlog.is_running_at_limit(child);
        if !self.backlog.contains(child) || !at_limit && self.free() > 0 {
            return None;
        }
        let in_the_way = self.running.iter().filter(|(_, task)| match at_limit {
            true => task.entry.ticket.function() == child.function(),
            false => task.place != Place::None,
        });
        let seats = in_the_way.map(|(seat, _)| is_waiting(seat.id).then_some(seat));
        seats
            .collect::<Option<Vec<_>>>()
            .filter(|seats| !seats.is_empty())
    }
}
