//! The tasks that have a worker, and the places that they hold.
//!
//! An executor has `max_threads` places. A task holds one from its start until its body really
//! ends, and may lend it to one child at a time.

use std::mem;

use slab::Slab;

use super::pace::Sprint;
use super::{Effects, Scheduler};
use crate::backlog::{Entry, Ticket};
use crate::clock::{Nanos, Tick};
use crate::cpu::Cpu;
use crate::stats::{Outcome, cpu};
use crate::task::Task;

/// Finds a running task. The id guards against the index being reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Seat {
    pub(super) index: usize,
    pub(crate) id: u64,
}

/// A task as its worker holds it.
pub(crate) struct Assignment {
    pub(crate) task: Task,
    pub(crate) ticket: Ticket,
    pub(crate) seat: Seat,
    pub(crate) called: Tick,
    /// The worker should measure its CPU time.
    pub(crate) sampled: bool,
}

/// What a worker knows of a task that it has run.
pub(crate) struct Ended {
    pub(crate) outcome: Outcome,
    pub(crate) queue_wait: Nanos,
    pub(crate) run_time: Nanos,
    pub(crate) cpu: Option<Box<cpu::Usage>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Own,
    /// From the task at this index.
    Borrowed(usize),
    /// It runs on its caller, or has stepped aside to wait for a shutdown.
    None,
}

pub(super) struct Running {
    pub(super) entry: Entry,
    pub(super) since: Tick,
    pub(super) worker: Option<usize>,
    pub(super) place: Place,
    pub(super) borrower: Option<usize>,
    /// How many loans deep it started.
    pub(super) depth: usize,
    /// Drains do not wait for it, because it waits for one of them.
    pub(super) excused: bool,
    pub(super) sprint: Option<Sprint>,
}

#[derive(Default)]
pub(super) struct Table {
    pub(super) tasks: Slab<Running>,
    places: usize,
}

impl Table {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.tasks.len()
    }

    #[inline]
    pub(super) fn places(&self) -> usize {
        self.places
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Seat, &Running)> {
        self.tasks.iter().map(|(index, task)| {
            (
                Seat {
                    index,
                    id: task.entry.ticket.id,
                },
                task,
            )
        })
    }

    pub(super) fn get(&mut self, seat: Seat) -> Option<&mut Running> {
        self.tasks
            .get_mut(seat.index)
            .filter(|task| task.entry.ticket.id == seat.id)
    }

    /// Takes a task's place from it. If a child still runs there, the child inherits it: a parent
    /// that stops waiting cannot push the executor over its limit. Returns the lender, if the place
    /// goes back to one.
    #[inline]
    pub(super) fn vacate(&mut self, index: usize) -> Option<u64> {
        let task = &mut self.tasks[index];
        let (place, heir) = (
            mem::replace(&mut task.place, Place::None),
            task.borrower.take(),
        );
        match heir {
            Some(heir) => self.tasks[heir].place = place,
            None => self.places -= usize::from(place == Place::Own),
        }
        let Place::Borrowed(lender) = place else {
            return None;
        };
        self.tasks[lender].borrower = heir;
        heir.is_none().then(|| self.tasks[lender].entry.ticket.id)
    }
}

impl Scheduler {
    /// Enters a task, which has left the backlog or was never in it, as running.
    #[inline]
    pub(super) fn seat(
        &mut self,
        entry: Entry,
        place: Place,
        worker: Option<usize>,
        now: Tick,
    ) -> Assignment {
        let (ticket, index) = (entry.ticket, self.running.tasks.vacant_key());
        let mut depth = 0;
        match place {
            Place::Own => self.running.places += 1,
            Place::Borrowed(lender) => {
                self.running.tasks[lender].borrower = Some(index);
                depth = self.running.tasks[lender].depth + 1;
            }
            Place::None => {}
        }
        self.backlog.started(ticket);
        if worker.is_some() {
            self.watchdog.progressed(now);
        }
        let assignment = self.assign(&entry, index, now);
        let (borrower, excused, sprint) = (None, false, None);
        self.running.tasks.insert(Running {
            entry,
            since: now,
            worker,
            place,
            borrower,
            depth,
            excused,
            sprint,
        });
        assignment
    }

    #[inline(always)]
    pub(super) fn assign(&mut self, entry: &Entry, index: usize, now: Tick) -> Assignment {
        let Entry { ticket, called, .. } = *entry;
        let seat = Seat {
            index,
            id: ticket.id,
        };
        self.move_deadline(entry, Some(seat));
        let sampled = self.settings.timings && self.ledger.claim_sample(ticket, now);
        Assignment {
            task: entry.task.clone(),
            ticket,
            seat,
            called,
            sampled,
        }
    }

    /// Notes that a worker which is already awake has taken this task.
    #[inline]
    pub(super) fn set_off(&mut self, assignment: &Assignment, now: Tick) {
        let sprint = self
            .pace
            .started(self.ledger.length(assignment.ticket), now);
        if sprint.is_some() {
            self.spread.cover(Cpu::current(), now);
        }
        self.running.tasks[assignment.seat.index].sprint = sprint;
    }

    /// Takes a task out of the running table. Also returns the lender that has its place back.
    #[inline]
    pub(super) fn unseat(&mut self, seat: Seat) -> (Running, Option<u64>) {
        let lender = self.running.vacate(seat.index);
        let task = self.running.tasks.remove(seat.index);
        self.backlog.ended(task.entry.ticket);
        self.pace.ended(task.sprint);
        (task, lender)
    }

    /// Records the end of a task. The caller still holds the task, so it is not freed here.
    #[inline]
    pub(crate) fn finish(
        &mut self,
        seat: Seat,
        ended: &Ended,
        effects: &mut Effects,
    ) -> Option<u64> {
        let (Running { entry, excused, .. }, lender) = self.unseat(seat);
        self.record_end(&entry, ended);
        if !excused {
            self.count_down(|| entry.task.origin().epoch, effects);
        }
        lender
    }

    #[inline]
    pub(super) fn record_end(&mut self, entry: &Entry, ended: &Ended) {
        self.ledger
            .record_run(entry.ticket, ended, self.settings.timings);
        // A timeout was counted when it fired.
        if ended.outcome != Outcome::TimedOut {
            self.ledger.record_outcome(entry.ticket, ended.outcome);
        }
        self.forget_deadline(entry);
    }
}
