//! A way to submit without the scheduler's lock, while the outcome of admission is certain.
//!
//! With tiny tasks, the cost of a call is the cache lines that move between the caller's core and
//! the worker's. Tasks left here cross over in batches, and the scheduler's own data stays with the
//! workers. Collecting puts each task through ordinary admission, so the inbox decides nothing.

use std::mem;

use crossbeam_utils::CachePadded;

use super::{Effects, Phase, Receipt, Scheduler, watchdog};
use crate::backlog::Entry;
use crate::clock::Tick;
use crate::cpu::Cpu;
use crate::settings::{Growth, Priority, WhenFull};
use crate::sync::Mutex;
use crate::sync::atomic::{AtomicBool, Ordering};

/// The most tasks in one batch, which bounds the time that collecting holds the lock.
const BATCH: usize = 1024;

#[derive(Default)]
pub(crate) struct Inbox {
    tray: CachePadded<Mutex<Tray>>,
    /// What a spinning worker watches. Only a hint: the worker looks anyway when its spin ends.
    bell: CachePadded<AtomicBool>,
}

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
    /// This many will be accepted.
    accepted: usize,
    /// This many will be accepted or will wait.
    taken: usize,
}

impl Inbox {
    /// Leaves a task for the scheduler, or gives it back.
    #[inline]
    pub(crate) fn push(&self, mut entry: Entry) -> Result<Receipt, Entry> {
        let ticket = entry.ticket;
        // A patrol collects the inbox even if every worker is stuck, so a later deadline is safe.
        let urgent = entry.deadline - entry.called <= watchdog::LONGEST_UNSEEN;
        if urgent || ticket.is_limited() || ticket.priority() != Priority::Normal {
            return Err(entry);
        }
        let mut tray = self.tray.lock();
        let position = tray.entries.len();
        if position >= tray.terms.taken {
            return Err(entry);
        }
        entry.ticket.id = tray.next_id;
        let receipt = Receipt {
            id: tray.next_id,
            may_wait: position >= tray.terms.accepted,
        };
        tray.next_id += 1;
        if position == 0 {
            tray.caller = Cpu::current();
        }
        tray.entries.push(entry);
        drop(tray);
        if position == 0 {
            self.ring();
        }
        Ok(receipt)
    }

    #[inline]
    pub(super) fn ring(&self) {
        self.bell.store(true, Ordering::Relaxed);
    }

    #[inline]
    fn hush(&self) {
        if self.is_ringing() {
            self.bell.store(false, Ordering::Relaxed);
        }
    }

    #[inline]
    pub(crate) fn is_ringing(&self) -> bool {
        self.bell.load(Ordering::Relaxed)
    }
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
        let accepted = load.spare_workers().saturating_add(capacity).min(BATCH);
        let waits = settings.when_full == WhenFull::Wait && settings.max_waiting.is_none();
        Terms {
            accepted,
            taken: if waits && !may_grow { BATCH } else { accepted },
        }
    }

    pub(super) fn open_inbox(&mut self, now: Tick, effects: &mut Effects) {
        let terms = self.terms();
        if terms.taken > 0 {
            self.inbox_open = true;
            self.start_patrol(now, effects);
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
        self.inbox.hush();
        if self.inbox_open {
            self.empty_inbox(self.terms(), now, effects);
        }
    }

    /// `terms` are for the tasks in the tray and those to come together.
    fn empty_inbox(&mut self, mut terms: Terms, now: Tick, effects: &mut Effects) -> bool {
        let mut batch = mem::take(&mut self.batch);
        let mut tray = self.inbox.tray.lock();
        mem::swap(&mut tray.entries, &mut batch);
        let accepted = tray.terms.accepted;
        let bounded = terms.taken == terms.accepted;
        terms.accepted = terms.accepted.saturating_sub(batch.len());
        tray.terms = Terms {
            taken: if bounded { terms.accepted } else { terms.taken },
            ..terms
        };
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
