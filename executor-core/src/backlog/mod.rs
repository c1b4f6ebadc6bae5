//! The tasks that have not started.
//!
//! Two questions are kept apart. *What starts next* depends on priority and on each function's
//! `max_concurrency`. *Which tasks are accepted* is first come, first served: the waiting line is
//! only a list of the backlog's tasks that the queue has no room for yet.

mod lanes;
mod line;
mod ticket;

use std::collections::BTreeMap;
use std::task::Waker;

use lanes::Lanes;
use line::Line;
pub(crate) use ticket::Ticket;

use crate::clock::Tick;
use crate::settings::Priority;
use crate::task::Task;

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) task: Task,
    pub(crate) ticket: Ticket,
    pub(crate) called: Tick,
    pub(crate) deadline: Tick,
}

/// A place in the waiting line.
#[derive(Default)]
pub(crate) struct Waiter {
    /// From `detach().await`.
    pub(crate) on_acceptance: Option<Waker>,
    unattended: bool,
}

/// One function's `max_concurrency`.
struct Gate {
    limit: usize,
    running: usize,
    /// Its tasks that are running or ready. None is held while this is under the limit.
    admitted: usize,
    held: Lanes,
}

#[derive(Default)]
pub(crate) struct Backlog {
    len: usize,
    ready: Lanes,
    waiting: Line<Waiter>,
    unattended: usize,
    gates: BTreeMap<usize, Gate>,
    /// Wakers of tasks that have left the waiting line, to be woken after unlocking.
    pub(crate) to_wake: Vec<Waker>,
}

impl Backlog {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn ready(&self) -> usize {
        self.ready.len()
    }

    #[inline]
    pub(crate) fn waiting(&self) -> usize {
        self.waiting.len()
    }

    pub(crate) fn unattended(&self) -> usize {
        self.unattended
    }

    /// Whether a new task of normal priority could not be the next to start.
    #[inline]
    pub(crate) fn has_normal_ready(&self) -> bool {
        self.ready.line(Priority::Normal).len() > 0
    }

    pub(crate) fn is_ready(&self, ticket: Ticket) -> bool {
        self.ready.line(ticket.priority()).contains(ticket.id)
    }

    pub(crate) fn contains(&self, ticket: Ticket) -> bool {
        self.is_ready(ticket)
            || self
                .gate(ticket)
                .is_some_and(|gate| gate.held.line(ticket.priority()).contains(ticket.id))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.lines().flat_map(Line::iter)
    }

    /// The task that was called first.
    pub(crate) fn oldest(&self) -> Option<&Entry> {
        self.lines()
            .filter_map(Line::front)
            .min_by_key(|entry| entry.ticket.id)
    }

    fn lines(&self) -> impl Iterator<Item = &Line<Entry>> {
        let held = self.gates.values().flat_map(|gate| gate.held.lines());
        self.ready.lines().iter().chain(held)
    }

    pub(crate) fn limit(&mut self, function: usize, limit: usize) {
        self.gates.insert(
            function,
            Gate {
                limit,
                running: 0,
                admitted: 0,
                held: Lanes::default(),
            },
        );
    }

    #[inline]
    fn gate(&self, ticket: Ticket) -> Option<&Gate> {
        ticket.is_limited().then(|| &self.gates[&ticket.function()])
    }

    #[inline]
    fn gate_mut(&mut self, ticket: Ticket) -> Option<&mut Gate> {
        if ticket.is_limited() {
            self.gates.get_mut(&ticket.function())
        } else {
            None
        }
    }

    /// Whether a new task with this ticket would be ready rather than held.
    #[inline]
    pub(crate) fn is_under_limit(&self, ticket: Ticket) -> bool {
        self.gate(ticket)
            .is_none_or(|gate| gate.admitted < gate.limit)
    }

    /// Whether as many of this task's function are running as may.
    #[inline]
    pub(crate) fn is_running_at_limit(&self, ticket: Ticket) -> bool {
        self.gate(ticket)
            .is_some_and(|gate| gate.running >= gate.limit)
    }

    #[inline]
    pub(crate) fn insert(&mut self, entry: Entry) {
        self.len += 1;
        match self.gate_mut(entry.ticket) {
            Some(gate) if gate.admitted >= gate.limit => return gate.held.insert(entry),
            Some(gate) => gate.admitted += 1,
            None => {}
        }
        self.ready.insert(entry);
    }

    pub(crate) fn insert_waiting(&mut self, entry: Entry) {
        self.waiting.insert(entry.ticket.id, Waiter::default());
        self.insert(entry);
    }

    #[inline]
    pub(crate) fn peek(&self) -> Option<&Entry> {
        self.ready.peek()
    }

    /// Takes out the next task to start. The caller must report it [`started`](Self::started).
    #[inline(always)]
    pub(crate) fn pop(&mut self) -> Option<Entry> {
        let entry = self.ready.pop()?;
        self.gate_mut(entry.ticket)
            .into_iter()
            .for_each(|gate| gate.admitted -= 1);
        self.left(entry.ticket);
        Some(entry)
    }

    /// Takes a task out, wherever it stands.
    pub(crate) fn remove(&mut self, ticket: Ticket) -> Option<Entry> {
        let entry = match self.ready.remove(ticket) {
            Some(entry) => {
                self.gate_mut(ticket)
                    .into_iter()
                    .for_each(|gate| gate.admitted -= 1);
                entry
            }
            None => self.gate_mut(ticket)?.held.remove(ticket)?,
        };
        self.left(ticket);
        self.balance(ticket);
        Some(entry)
    }

    #[inline]
    pub(crate) fn started(&mut self, ticket: Ticket) {
        if let Some(gate) = self.gate_mut(ticket) {
            gate.running += 1;
            gate.admitted += 1;
            self.balance(ticket);
        }
    }

    #[inline]
    pub(crate) fn ended(&mut self, ticket: Ticket) {
        if let Some(gate) = self.gate_mut(ticket) {
            gate.running -= 1;
            gate.admitted -= 1;
            self.balance(ticket);
        }
    }

    /// Brings a function's running and ready tasks back to its limit: up after one has left, and
    /// down after a stand-in has started one out of turn.
    fn balance(&mut self, ticket: Ticket) {
        let Some(gate) = self.gates.get_mut(&ticket.function()) else {
            return;
        };
        if gate.admitted < gate.limit {
            if let Some(entry) = gate.held.pop() {
                gate.admitted += 1;
                self.ready.insert(entry);
            }
        } else if gate.admitted > gate.limit {
            let ready = self
                .ready
                .lines()
                .iter()
                .flat_map(Line::iter)
                .map(|entry| entry.ticket);
            let last = ready
                .filter(|other| other.function() == ticket.function())
                .last();
            if let Some(entry) = last.and_then(|last| self.ready.remove(last)) {
                gate.admitted -= 1;
                gate.held.insert(entry);
            }
        }
    }

    /// The task that `DiscardOldest` gives up for a newcomer of this priority: the oldest in the
    /// lowest lane, other than the first `handed_over`, which free workers are about to take.
    pub(crate) fn victim(&self, newcomer: Priority, handed_over: usize) -> Option<Ticket> {
        let mut above = self.ready.len();
        let lanes = [Priority::Low, Priority::Normal, Priority::High].into_iter();
        lanes
            .filter(|&priority| priority <= newcomer)
            .find_map(|priority| {
                let line = self.ready.line(priority);
                above -= line.len();
                let ready = line.iter().nth(handed_over.saturating_sub(above));
                let held = self
                    .gates
                    .values()
                    .filter_map(|gate| gate.held.line(priority).front());
                held.chain(ready)
                    .map(|entry| entry.ticket)
                    .min_by_key(|ticket| ticket.id)
            })
    }

    pub(crate) fn waiter(&mut self, ticket: Ticket) -> Option<&mut Waiter> {
        self.waiting.get_mut(ticket.id)
    }

    pub(crate) fn set_unattended(&mut self, ticket: Ticket) {
        if let Some(waiter) = self.waiting.get_mut(ticket.id) {
            waiter.unattended = true;
            self.unattended += 1;
            self.to_wake.extend(waiter.on_acceptance.take());
        }
    }

    /// Accepts waiting tasks, in order, while the queue has room.
    #[inline]
    pub(crate) fn accept_up_to(&mut self, capacity: usize) {
        while self.len - self.waiting.len() < capacity
            && let Some(waiter) = self.waiting.pop()
        {
            self.stop_waiting(waiter);
        }
    }

    #[inline]
    fn left(&mut self, ticket: Ticket) {
        self.len -= 1;
        if let Some(waiter) = self.waiting.remove(ticket.id) {
            self.stop_waiting(waiter);
        }
    }

    fn stop_waiting(&mut self, waiter: Waiter) {
        self.unattended -= usize::from(waiter.unattended);
        self.to_wake.extend(waiter.on_acceptance);
    }
}
