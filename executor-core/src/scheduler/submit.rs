//! A task's way in, and its handle's ways of taking it out again.

use std::task::{Poll, Waker};

use super::running::Place;
use super::{Assignment, Effect, Effects, Phase, Scheduler};
use crate::admission::{self, Candidate, Decision};
use crate::backlog::{Entry, Ticket};
use crate::clock::Tick;
use crate::cpu::Cpu;
use crate::error::{Cause, ErrorKind};
use crate::function::Source;
use crate::log::Level;

/// What the handle keeps from admission.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Receipt {
    /// For the task's ticket.
    pub(crate) id: u64,
    /// The task may be in the waiting line.
    pub(crate) may_wait: bool,
}

/// What admission needs to know about the calling thread.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Caller {
    /// It is a task that a shutdown is waiting for.
    pub(crate) is_draining: bool,
    pub(crate) may_run_body: bool,
}

pub(crate) enum Admitted {
    /// The task is in the backlog, has a new worker, or is being failed.
    Settled(Receipt),
    OnCaller(Assignment),
}

impl Scheduler {
    pub(crate) fn submit(
        &mut self,
        mut entry: Entry,
        caller: Caller,
        effects: &mut Effects,
    ) -> Admitted {
        let now = entry.called;
        entry.ticket.id = self.next_id;
        self.next_id += 1;
        self.spread.caller = Cpu::current();
        let ticket = entry.ticket;
        self.register(&entry, effects);
        if self.is_closed_to(caller) {
            self.fail(entry, ErrorKind::ShutDown, None, effects);
            return Admitted::Settled(Receipt {
                id: ticket.id,
                may_wait: false,
            });
        }
        let decision = self.decide(ticket, caller.may_run_body);
        if !matches!(decision, Decision::StartWorker | Decision::Accept) {
            self.overflowed(now, effects);
        }
        match decision {
            Decision::StartWorker => self.start_worker(Some(entry), now, effects),
            Decision::Accept => self.enqueue(entry, false, effects),
            Decision::Wait => self.enqueue(entry, true, effects),
            Decision::Reject => self.fail(entry, ErrorKind::Rejected, None, effects),
            Decision::DiscardNewest => self.fail(entry, ErrorKind::Discarded, None, effects),
            Decision::DiscardOldest => {
                match self
                    .backlog
                    .victim(ticket.priority(), self.load().handed_over())
                {
                    Some(victim) => {
                        // In this order the backlog never empties, which would read as progress.
                        self.enqueue(entry, false, effects);
                        self.withdraw(victim, ErrorKind::Discarded, None, effects);
                    }
                    None => self.fail(entry, ErrorKind::Discarded, None, effects),
                }
            }
            Decision::RunOnCaller => {
                return Admitted::OnCaller(self.seat(entry, Place::None, None, now));
            }
        }
        Admitted::Settled(Receipt {
            id: ticket.id,
            may_wait: decision == Decision::Wait,
        })
    }

    /// Says why the task cannot be accepted right now, if it cannot, and counts it as refused.
    pub(crate) fn refuse_if_full(
        &mut self,
        entry: &Entry,
        caller: Caller,
        effects: &mut Effects,
    ) -> Option<ErrorKind> {
        let refusal = match self.decide(entry.ticket, false) {
            _ if self.is_closed_to(caller) => ErrorKind::ShutDown,
            Decision::StartWorker | Decision::Accept => return None,
            _ => ErrorKind::Rejected,
        };
        self.overflowed(entry.called, effects);
        self.ledger.record_call(entry.ticket, entry.called);
        self.ledger.record_outcome(entry.ticket, refusal.into());
        Some(refusal)
    }

    /// Admits a task from the inbox, whose terms rule out everything but the backlog.
    #[inline]
    pub(super) fn admit_promised(
        &mut self,
        entry: Entry,
        may_wait: bool,
        now: Tick,
        effects: &mut Effects,
    ) {
        self.register(&entry, effects);
        let waits = may_wait && self.decide(entry.ticket, false) == Decision::Wait;
        if waits {
            self.overflowed(now, effects);
        }
        self.enqueue(entry, waits, effects);
    }

    fn is_closed_to(&self, caller: Caller) -> bool {
        self.phase == Phase::Stopped || self.phase == Phase::Draining && !caller.is_draining
    }

    #[inline]
    fn decide(&self, ticket: Ticket, may_run_on_caller: bool) -> Decision {
        let task = Candidate {
            may_start: self.backlog.is_under_limit(ticket),
            may_run_on_caller,
        };
        admission::decide(self.load(), &self.settings, task)
    }

    #[inline]
    fn register(&mut self, entry: &Entry, effects: &mut Effects) {
        self.ledger.record_call(entry.ticket, entry.called);
        self.watch_deadline(entry, effects);
        self.count_up(|| entry.task.origin().epoch);
    }

    #[inline]
    pub(super) fn enqueue(&mut self, entry: Entry, waits: bool, effects: &mut Effects) {
        if let Some(timeout) = self.settings.queue_timeout {
            self.set_alarm(entry.called + timeout, effects);
        }
        if self.backlog.len() == 0 {
            self.watchdog.progressed(entry.called);
        }
        if waits {
            self.backlog.insert_waiting(entry)
        } else {
            self.backlog.insert(entry)
        }
    }

    /// Fails a task if it is still in the backlog.
    pub(crate) fn withdraw(
        &mut self,
        ticket: Ticket,
        kind: ErrorKind,
        cause: Option<Cause>,
        effects: &mut Effects,
    ) {
        if let Some(entry) = self.backlog.remove(ticket) {
            self.fail(entry, kind, cause, effects);
        }
    }

    /// Ready once the task has left the waiting line. Until then it swaps `waker` for the one that
    /// it had, for the caller to drop after unlocking.
    pub(crate) fn poll_accepted(&mut self, ticket: Ticket, waker: &mut Option<Waker>) -> Poll<()> {
        let Some(waiter) = self.backlog.waiter(ticket) else {
            return Poll::Ready(());
        };
        std::mem::swap(&mut waiter.on_acceptance, waker);
        Poll::Pending
    }

    /// A waiting task whose handle is gone slows no caller, so such tasks have their own bound.
    pub(crate) fn abandon(&mut self, ticket: Ticket, effects: &mut Effects) {
        if self.backlog.waiter(ticket).is_none() {
            return;
        }
        let max = self.settings.max_unattended;
        if self.ledger.is_first_unattended(ticket) {
            let Source { name, location, .. } = self.ledger.source(ticket);
            let message = format!(
                "executor {:?} is full, and the handle of a waiting call to {name} ({location}) was \
                 dropped, so nothing slows its caller; past max_unattended ({max}) such calls are \
                 rejected. Write `handle.detach().await` to wait for room",
                self.ledger.executor,
            );
            effects.push(Effect::Log(Level::Warn, message.into()));
        }
        if self.backlog.unattended() < max {
            self.backlog.set_unattended(ticket);
        } else {
            self.withdraw(ticket, ErrorKind::Rejected, None, effects);
        }
    }
}
