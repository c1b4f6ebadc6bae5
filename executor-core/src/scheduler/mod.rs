#![doc = include_str!("README.md")]

mod crew;
mod deadline;
mod drain;
mod effect;
mod inbox;
mod ledger;
mod lend;
mod outbox;
mod pace;
mod relay;
mod running;
mod snapshot;
mod spread;
mod submit;
mod summon;
mod watchdog;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use crew::{Idle, Next, Shift};
pub(crate) use drain::Countdown;
pub(crate) use effect::{Effect, Effects};
pub(crate) use inbox::Inbox;
pub(crate) use lend::Loan;
pub(crate) use pace::{NAP, Pulse};
pub(crate) use relay::Relay;
pub(crate) use running::{Assignment, Ended, Seat};
pub(crate) use submit::{Admitted, Caller, Receipt};

use crate::admission::{self, Load};
use crate::backlog::{Backlog, Entry};
use crate::clock::Tick;
use crate::error::{Cause, ErrorKind};
use crate::function::{Function, Source};
use crate::settings::Settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    Open,
    /// No `Executor` is left. Calls still work, but idle workers stop.
    Orphaned,
    /// Shutting down: only the children of running tasks are accepted.
    Draining,
    Stopped,
}

pub(crate) struct Scheduler {
    settings: Settings,
    phase: Phase,
    next_id: u64,
    backlog: Backlog,
    crew: crew::Crew,
    running: running::Table,
    pace: pace::Pace,
    spread: spread::Spread,
    ledger: ledger::Ledger,

    inbox: Arc<Inbox>,
    inbox_allowed: bool,
    inbox_open: bool,
    /// The inbox's second buffer.
    batch: Vec<Entry>,
    outbox: outbox::Outbox,

    deadlines: BTreeMap<(Tick, u64), deadline::Whereabouts>,
    /// When the timer will next call.
    alarm_at: Tick,
    /// No worker starts before this, because the last one failed to.
    retry_at: Option<Tick>,
    watchdog: watchdog::Watchdog,
    drains: Vec<Arc<Countdown>>,
    /// The count that a simulated clock last heard, if there is such a clock.
    activity: Option<usize>,
}

impl Scheduler {
    pub(crate) fn new(name: Arc<str>, settings: Settings, cpus: usize, has_activity: bool) -> Self {
        let mut scheduler = Self {
            settings: settings.clone(),
            phase: Phase::Open,
            next_id: 1,
            backlog: Backlog::default(),
            crew: crew::Crew::default(),
            running: running::Table::default(),
            pace: pace::Pace::new(cpus),
            spread: spread::Spread::default(),
            ledger: ledger::Ledger::new(name),
            inbox: Arc::default(),
            inbox_allowed: false,
            inbox_open: false,
            batch: Vec::new(),
            outbox: outbox::Outbox::default(),
            deadlines: BTreeMap::new(),
            alarm_at: Tick::NEVER,
            retry_at: None,
            watchdog: watchdog::Watchdog::default(),
            drains: Vec::new(),
            activity: has_activity.then_some(0),
        };
        scheduler.adopt(settings);
        scheduler
    }

    pub(crate) fn inbox(&self) -> &Arc<Inbox> {
        &self.inbox
    }

    pub(crate) fn pulse(&self) -> &Arc<Pulse> {
        &self.pace.pulse
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn phase(&self) -> Phase {
        self.phase
    }

    pub(crate) fn has_tasks(&self) -> bool {
        self.running.len() + self.backlog.len() > 0
    }

    pub(crate) fn function(&mut self, source: Source) -> Arc<Function> {
        let (function, is_new) = self.ledger.function(source);
        if let Some(limit) = source.max_concurrency.filter(|_| is_new) {
            self.backlog.limit(function.index, limit);
        }
        function
    }

    fn adopt(&mut self, settings: Settings) {
        self.inbox_allowed = inbox::suits(&settings) && self.activity.is_none();
        self.settings = settings;
    }

    pub(crate) fn reconfigure(&mut self, settings: Settings, now: Tick, effects: &mut Effects) {
        self.adopt(settings);
        self.crew.wake_all(effects);
        self.expire(now, effects);
        if self.is_blocked() {
            effects.push(Effect::ReviewWaits);
        }
    }

    /// Moves on to a later phase. Idle workers wake to find that they should stop.
    pub(crate) fn advance(&mut self, phase: Phase, effects: &mut Effects) {
        self.phase = self.phase.max(phase);
        self.crew.wake_all(effects);
        self.release_if_deserted(effects);
    }

    /// Workers that may take a task now.
    #[inline]
    fn free(&self) -> usize {
        self.crew.idle().min(
            self.settings
                .max_threads
                .saturating_sub(self.running.places()),
        )
    }

    #[inline]
    fn load(&self) -> Load {
        let (threads, max) = (self.crew.threads, self.settings.max_threads);
        let backing_off = self.retry_at.is_some() && threads > 0;
        Load {
            threads,
            may_grow: threads < max && self.running.places() < max && !backing_off,
            free: self.free(),
            ready: self.backlog.ready(),
            backlog: self.backlog.len(),
            waiting: self.backlog.waiting(),
        }
    }

    /// Counts the outcome of a task that is in neither the backlog nor the running table, and has
    /// it failed.
    fn fail(&mut self, entry: Entry, kind: ErrorKind, cause: Option<Cause>, effects: &mut Effects) {
        self.ledger.record_outcome(entry.ticket, kind.into());
        self.forget_deadline(&entry);
        entry.task.state().set_refused();
        let epoch = entry.task.origin().epoch;
        effects.push(Effect::Fail(Box::new(entry), kind, cause));
        self.count_down(|| epoch, effects);
    }

    fn fail_backlog(&mut self, kind: ErrorKind, cause: Option<&Cause>, effects: &mut Effects) {
        let tickets: Vec<_> = self.backlog.iter().map(|entry| entry.ticket).collect();
        for ticket in tickets {
            self.withdraw(ticket, kind, cause.cloned(), effects);
        }
    }

    /// Ends a locked section: starts, wakes and accepts whatever the new state calls for.
    #[inline]
    pub(crate) fn settle(&mut self, now: Tick, effects: &mut Effects) {
        loop {
            if self.backlog.len() > 0 {
                self.serve_backlog(now, effects);
            }
            match (self.inbox_open, self.inbox_may_be_open()) {
                (true, false) if self.close_inbox(now, effects) => continue,
                (false, true) => self.open_inbox(now, effects),
                _ => {}
            }
            break;
        }
        self.wake_accepted(effects);
        self.tend_outbox(now, effects);
        if let Some(heard) = self.activity {
            let active = self.running.len() + self.load().handed_over();
            self.activity = Some(active);
            effects.push(Effect::Activity(active as isize - heard as isize));
        }
    }

    #[inline]
    fn wake_accepted(&mut self, effects: &mut Effects) {
        if !self.backlog.to_wake.is_empty() {
            effects.extend(self.backlog.to_wake.drain(..).map(Effect::Wake));
        }
    }

    #[inline]
    fn serve_backlog(&mut self, now: Tick, effects: &mut Effects) {
        self.backlog.accept_up_to(self.settings.capacity());
        while self.retry_at.is_none()
            && admission::backlog_needs_worker(self.load(), &self.settings)
            && let Some(entry) = self.backlog.pop()
        {
            self.start_worker(Some(entry), now, effects);
            self.backlog.accept_up_to(self.settings.capacity());
        }
        self.summon(now, effects);
        if self.backlog.len() > self.load().handed_over() {
            self.start_patrol(now, effects);
        }
    }
}
