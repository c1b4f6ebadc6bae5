//! The short cut for a worker in a run of brief tasks: the next one takes over the seat of the last.
//! No count of workers or places changes, so there is little to settle. Where it declines, `finish`
//! and `next` reach the same state.

use std::mem;

use super::running::Place;
use super::{Assignment, Effects, Ended, Scheduler};
use crate::clock::Tick;
use crate::cpu::Cpu;
use crate::function::Length;
use crate::task::Task;

pub(crate) enum Relay {
    Declined,
    /// The task that ended is here, unless the outbox has it, for the worker to publish.
    Made(Option<Task>),
}

impl Scheduler {
    /// Replaces an `assignment` that has `ended` with the next.
    #[inline]
    pub(crate) fn relay(
        &mut self,
        assignment: &mut Assignment,
        ended: &Ended,
        now: Tick,
        effects: &mut Effects,
    ) -> Relay {
        let index = assignment.seat.index;
        if !self.may_relay(index) {
            return Relay::Declined;
        }
        let Some(entry) = self.backlog.pop() else {
            return Relay::Declined;
        };
        // With no other sprinter, the task after this one will be this worker's too.
        if !self.pace.has_several_sprinters() {
            self.backlog.peek().inspect(|next| next.task.prefetch());
        }
        let done = mem::replace(assignment, self.assign(&entry, index, now)).task;
        let running = &mut self.running.tasks[index];
        running.since = now;
        let last = mem::replace(&mut running.entry, entry);
        self.record_end(&last, ended);
        self.watchdog.progressed(now);
        self.pace.pulse.beat(now);

        self.backlog.accept_up_to(self.settings.capacity());
        self.wake_accepted(effects);
        let done = self.hold(done, last.ticket, now);
        if self.ledger.length(assignment.ticket) == Length::Brief {
            self.spread.cover(Cpu::current(), now);
            self.summon(now, effects);
            self.refill_early(now, effects);
        }
        self.tend_outbox(now, effects);
        Relay::Made(done)
    }

    #[inline]
    fn may_relay(&self, index: usize) -> bool {
        let last = &self.running.tasks[index];
        self.backlog.peek().is_some_and(|next| {
            self.pace
                .may_go_on(last.sprint, self.ledger.length(next.ticket))
                && (last.place, last.borrower) == (Place::Own, None)
                && !(last.entry.ticket.is_limited() || next.ticket.is_limited())
                && self.crew.threads.max(self.running.places()) <= self.settings.max_threads
                && !self.inbox_may_be_due()
                && self.drains.is_empty()
                && self.activity.is_none()
        })
    }
}
