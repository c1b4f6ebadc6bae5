//! A way to submit without the scheduler's lock, while the outcome of admission is certain.
//!
//! With tiny tasks, the cost of a call is the cache lines that move between the caller's core and
//! the worker's. Tasks left here cross over in batches, and the scheduler's own data stays with the
//! workers. Collecting puts each task through ordinary admission, so the inbox decides nothing.

use std::mem;
use std::time::Duration;

use crossbeam_utils::CachePadded;

use super::{Effects, Phase, Receipt, Scheduler};
use crate::backlog::Entry;
use crate::clock::Tick;
use crate::cpu::Cpu;
use crate::settings::{Growth, Priority, Settings, WhenFull};
use crate::sync::Mutex;
use crate::sync::atomic::{AtomicBool, Ordering};

/// The most tasks in one batch, which bounds the time that collecting holds the lock.
const BATCH: u16 = 1024;
/// The timer collects an open inbox once in each `queue_timeout`, so a shorter one keeps it closed.
const SHORTEST_QUEUE_TIMEOUT: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(crate) struct Inbox {
    tray: CachePadded<Mutex<Tray>>,
    /// What a spinning worker watches. Only a hint: the worker looks anyway when its spin ends.
    pub(crate) bell: Flag,
    /// A task in the tray has a priority, so it may be due before those in the backlog. Changed only
    /// under the tray's lock.
    out_of_turn: Flag,
}

/// With its lock, it fills one cache line.
#[derive(Default)]
struct Tray {
    entries: Vec<Entry>,
    next_id: u64,
    terms: Terms,
    /// Where the first entry's caller was.
    caller: Option<Cpu>,
}

/// What the scheduler promises for the tasks in the tray. The default is closed.
#[derive(Clone, Copy, Default)]
struct Terms {
    /// This many will be accepted, even if a `max_concurrency` keeps them from the free workers.
    queued: u16,
    /// This many will be accepted.
    accepted: u16,
    /// This many will be accepted or will wait.
    taken: u16,
    /// The timer collects them by then, even if every worker is stuck.
    seen_by: Tick,
}

impl Terms {
    #[inline]
    fn cover(&self, entry: &Entry, position: usize) -> bool {
        let room = if entry.ticket.is_limited() {
            self.queued
        } else {
            self.taken
        };
        // Once the timer is overdue, callers take the lock, in case they have to cover for it.
        position < room.into() && (entry.called..=entry.deadline).contains(&self.seen_by)
    }
}

impl Inbox {
    /// Leaves a task for the scheduler, or gives it back.
    #[inline]
    pub(crate) fn push(&self, mut entry: Entry) -> Result<Receipt, Entry> {
        let mut tray = self.tray.lock();
        let position = tray.entries.len();
        if !tray.terms.cover(&entry, position) {
            return Err(entry);
        }
        entry.ticket.id = tray.next_id;
        let receipt = Receipt {
            id: tray.next_id,
            may_wait: position >= tray.terms.accepted.into(),
        };
        tray.next_id += 1;
        if position == 0 {
            tray.caller = Cpu::current();
        }
        if entry.ticket.priority() != Priority::Normal {
            self.out_of_turn.raise();
        }
        tray.entries.push(entry);
        drop(tray);
        if position == 0 {
            self.bell.raise();
        }
        Ok(receipt)
    }
}

/// A bit that has a cache line to itself, and orders no other memory.
#[derive(Default)]
pub(crate) struct Flag(CachePadded<AtomicBool>);

impl Flag {
    #[inline]
    pub(super) fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    #[inline]
    fn lower(&self) {
        if self.is_raised() {
            self.0.store(false, Ordering::Relaxed);
        }
    }

    #[inline]
    pub(crate) fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Whether these settings allow for an inbox at all.
pub(super) fn suits(settings: &Settings) -> bool {
    let hurried = settings
        .queue_timeout
        .is_some_and(|timeout| timeout < SHORTEST_QUEUE_TIMEOUT);
    !hurried && !settings.keep_alive.is_zero()
}

impl Scheduler {
    /// Whether a task in the inbox would be seen in time, and its admission cannot change before.
    #[inline]
    pub(super) fn inbox_may_be_open(&self) -> bool {
        self.inbox_allowed
            && self.phase == Phase::Open
            && self.drains.is_empty()
            && self.retry_at.is_none()
            && (self.crew.searching > 0
                || self.crew.lookout.is_some() && self.pace.is_brisk()
                || self.free() == 0 && self.crew.threads == self.settings.max_threads)
            && (self.crew.threads >= self.settings.core()
                || self.settings.growth == Growth::ThreadsFirst)
            && (1..=self.settings.max_threads).contains(&self.crew.threads)
    }

    /// Whether a task in the inbox could be the next to start.
    #[inline]
    pub(super) fn inbox_may_be_due(&self) -> bool {
        !self.backlog.has_normal_ready() || self.inbox.out_of_turn.is_raised()
    }

    /// Terms stay good while the inbox is open: workers only ever make room, and any other change
    /// closes the inbox first.
    fn terms(&self) -> Terms {
        let (load, settings) = (self.load(), &self.settings);
        let may_grow = load.threads < settings.max_threads;
        let queues = !may_grow || settings.growth == Growth::QueueFirst;
        let capacity = if queues {
            load.spare_capacity(settings)
        } else {
            0
        };
        let accepted = within_batch(load.spare_workers().saturating_add(capacity));
        let waits = settings.when_full == WhenFull::Wait && settings.max_waiting.is_none();
        Terms {
            queued: within_batch(capacity),
            accepted,
            taken: if waits && !may_grow { BATCH } else { accepted },
            seen_by: self.alarm_at,
        }
    }

    pub(super) fn open_inbox(&mut self, now: Tick, effects: &mut Effects) {
        let mut terms = self.terms();
        if terms.taken > 0 {
            self.inbox_open = true;
            self.start_patrol(now, effects);
            if let Some(timeout) = self.settings.queue_timeout {
                self.set_alarm(now + timeout, effects);
            }
            terms.seen_by = self.alarm_at;
            let mut tray = self.inbox.tray.lock();
            (tray.next_id, tray.terms) = (self.next_id, terms);
        }
    }

    /// Makes the scheduler's view complete. Returns whether there were tasks.
    #[inline]
    pub(crate) fn close_inbox(&mut self, now: Tick, effects: &mut Effects) -> bool {
        mem::take(&mut self.inbox_open) && self.empty_inbox(Terms::default(), now, effects)
    }

    /// Takes the tasks and leaves the inbox open.
    #[inline]
    pub(super) fn collect_inbox(&mut self, now: Tick, effects: &mut Effects) {
        self.inbox.bell.lower();
        if self.inbox_open {
            self.empty_inbox(self.terms(), now, effects);
        }
    }

    /// `terms` are for the tasks in the tray and those to come together.
    fn empty_inbox(&mut self, mut terms: Terms, now: Tick, effects: &mut Effects) -> bool {
        let mut batch = mem::take(&mut self.batch);
        let mut tray = self.inbox.tray.lock();
        mem::swap(&mut tray.entries, &mut batch);
        let (accepted, count) = (tray.terms.accepted.into(), within_batch(batch.len()));
        let bounded = terms.taken == terms.accepted;
        terms.accepted = terms.accepted.saturating_sub(count);
        tray.terms = Terms {
            queued: terms.queued.saturating_sub(count),
            taken: if bounded { terms.accepted } else { terms.taken },
            ..terms
        };
        self.inbox.out_of_turn.lower();
        self.next_id = tray.next_id;
        self.spread.caller = tray.caller.take().or(self.spread.caller);
        drop(tray);

        let any = !batch.is_empty();
        for (position, entry) in batch.drain(..).enumerate() {
            self.admit_promised(entry, position >= accepted, now, effects);
        }
        self.batch = batch;
        any
    }
}

#[inline]
fn within_batch(count: usize) -> u16 {
    count.min(BATCH.into()) as u16
}
