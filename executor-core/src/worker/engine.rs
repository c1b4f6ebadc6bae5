//! The scheduler's lock, and the carrying out of its effects once the lock is released.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::task::Wake;

use crossbeam_utils::CachePadded;

use super::{ExecutorConfig, Kind, Worker, waits};
use crate::backlog::Entry;
use crate::clock::Tick;
use crate::error::{Error, ErrorKind};
use crate::function::Length;
use crate::hooks::Hooks;
use crate::scheduler::{Assignment, Effect, Effects, Ended, Inbox, Pulse, Relay, Scheduler};
use crate::sync::{Mutex, available_cpus};
use crate::task::{Origin, Stop};
use crate::timer::{self, Alarm};
use crate::{log, unwind};

/// What an executor's callers and workers share.
pub(crate) struct Engine {
    pub(crate) id: u64,
    pub(crate) name: Arc<str>,
    pub(crate) hooks: Arc<Hooks>,
    pub(crate) inbox: Arc<Inbox>,
    pub(super) pulse: Arc<Pulse>,
    pub(crate) cpus: usize,
    /// Its workers own something that a stand-in would lack.
    pub(crate) has_state: bool,
    /// A shutdown is waiting for its tasks, so their children are still accepted.
    pub(crate) draining: AtomicBool,
    pub(crate) kind: Mutex<Arc<dyn Kind>>,
    scheduler: CachePadded<Mutex<Scheduler>>,
}

impl Engine {
    pub(crate) fn new(name: &str, config: ExecutorConfig, hooks: Arc<Hooks>) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let (name, cpus) = (Arc::<str>::from(name), available_cpus());
        let scheduler = Scheduler::new(
            name.clone(),
            config.settings,
            cpus,
            hooks.activity.is_some(),
        );
        let engine = Arc::new(Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            name,
            hooks,
            inbox: scheduler.inbox().clone(),
            pulse: scheduler.pulse().clone(),
            cpus,
            has_state: config.kind.state_type().is_some(),
            draining: AtomicBool::new(false),
            kind: Mutex::new(config.kind),
            scheduler: CachePadded::new(Mutex::new(scheduler)),
        });
        engine.update(Scheduler::prestart);
        engine
    }

    /// Reads or changes the scheduler, with every call made so far in view.
    pub(crate) fn update<T>(
        self: &Arc<Self>,
        change: impl FnOnce(&mut Scheduler, Tick, &mut Effects) -> T,
    ) -> T {
        self.update_at(Tick::now(), change)
    }

    #[inline]
    pub(crate) fn update_at<T>(
        self: &Arc<Self>,
        now: Tick,
        change: impl FnOnce(&mut Scheduler, Tick, &mut Effects) -> T,
    ) -> T {
        let mut effects = Effects::new();
        let output = self.full_section(now, &mut effects, change);
        self.carry_out(effects);
        output
    }

    /// A [`section`](Self::section) that begins by closing the inbox, as all but a worker's must.
    #[inline]
    pub(super) fn full_section<T>(
        &self,
        now: Tick,
        effects: &mut Effects,
        change: impl FnOnce(&mut Scheduler, Tick, &mut Effects) -> T,
    ) -> T {
        self.section(now, effects, |scheduler, effects| {
            scheduler.close_inbox(now, effects);
            scheduler.cover_for_timer(now, effects);
            change(scheduler, now, effects)
        })
    }

    /// One locked section. The caller must [`carry_out`](Self::carry_out) the effects.
    #[inline]
    pub(super) fn section<T>(
        &self,
        now: Tick,
        effects: &mut Effects,
        change: impl FnOnce(&mut Scheduler, &mut Effects) -> T,
    ) -> T {
        let mut scheduler = self.scheduler.lock();
        let output = change(&mut scheduler, effects);
        scheduler.settle(now, effects);
        output
    }

    /// Moves a worker on from one brief task to the next, if `Scheduler::relay` allows. Returns when
    /// the next one starts.
    #[inline]
    pub(super) fn relay(
        self: &Arc<Self>,
        assignment: &mut Assignment,
        ended: &Ended,
        now: Tick,
    ) -> Option<Tick> {
        let mut effects = Effects::new();
        let relay = self
            .scheduler
            .lock()
            .relay(assignment, ended, now, &mut effects);
        let Relay::Made(done) = relay else {
            return None;
        };
        let woke = done.is_some_and(|task| task.state().publish());
        // One reading of the clock ends a tiny task and starts the next, if little came between.
        let is_quick = ended.run_time < Length::TINY
            && !woke
            && effects.is_empty()
            && ended.cpu.is_none()
            && self.hooks.on_finish.is_empty();
        self.carry_out(effects);
        Some(if is_quick { now } else { Tick::now() })
    }

    #[inline]
    pub(super) fn carry_out(self: &Arc<Self>, effects: Effects) {
        if !effects.is_empty() {
            self.carry_out_all(effects);
        }
    }

    fn carry_out_all(self: &Arc<Self>, mut effects: Effects) {
        effects.sort_by_key(Effect::rank);
        // A simulated clock stops before anything is set going, and moves on only after all is.
        let activity = |effect: &Effect| {
            if let Effect::Activity(change) = *effect {
                change
            } else {
                0
            }
        };
        let change: isize = effects.iter().map(activity).sum();
        let clock = self.hooks.activity.as_ref();
        clock
            .filter(|_| change > 0)
            .inspect(|clock| clock.add(change));
        for effect in effects {
            match effect {
                Effect::Signal(signal) => signal.notify(),
                Effect::Start(start) => {
                    let (worker, kind) = (Worker::new(self.clone(), start.0, start.1), self.kind());
                    unwind::contain(|| kind.start(worker));
                }
                Effect::Fail(entry, kind, cause) => fail(
                    &entry,
                    entry.task.origin().function.error(kind).with_cause(cause),
                ),
                Effect::TimeOut { task, report } => {
                    task.state().notify_stop();
                    task.state().publish();
                    if report {
                        let error = task.origin().function.error(ErrorKind::TimedOut);
                        self.hooks
                            .report(error.with_started(task.state().is_started()));
                    }
                }
                Effect::Interrupt(task) => task.state().stop(Stop::ShutDown),
                Effect::Publish(results) => results.publish(),
                Effect::Courier(task) => {
                    task.state().set_courier();
                    task.state().publish();
                }
                Effect::Wake(waker) => unwind::contain(|| waker.wake()),
                Effect::SetAlarm(time) => {
                    timer::set(Arc::<Self>::downgrade(self), time);
                    // A result that enters the outbox after this is followed by a `tend_outbox`
                    // that sees the failure.
                    if timer::has_failed() {
                        self.empty_outbox();
                    }
                }
                Effect::Log(level, message) => log::write(level, &message),
                Effect::Activity(_) => {}
                Effect::ReviewWaits => waits::review(self),
                Effect::Release => unwind::contain(|| self.kind().release()),
            }
        }
        clock
            .filter(|_| change < 0)
            .inspect(|clock| clock.add(change));
    }

    /// Applies a checked configuration. What follows from that may run user code, so it comes back as
    /// a closure, which must be called once the caller holds no lock.
    pub(crate) fn reconfigure(
        self: &Arc<Self>,
        ExecutorConfig { settings, kind }: ExecutorConfig,
    ) -> impl FnOnce() {
        let previous = mem::replace(&mut *self.kind.lock(), kind);
        let mut effects = Effects::new();
        self.full_section(Tick::now(), &mut effects, |scheduler, now, effects| {
            scheduler.reconfigure(settings, now, effects)
        });
        move || {
            self.carry_out(effects);
            drop(previous);
        }
    }

    /// Publishes the results in the outbox.
    pub(crate) fn empty_outbox(&self) {
        let results = self.scheduler.lock().empty_outbox();
        results.publish();
    }

    pub(crate) fn kind(&self) -> Arc<dyn Kind> {
        self.kind.lock().clone()
    }
}

/// Ends a task that no worker will.
pub(crate) fn fail(Entry { task, called, .. }: &Entry, error: Error) {
    let Origin {
        function, hooks, ..
    } = task.origin();
    let outcome = task.fail(error);
    hooks.finished(function, outcome, Tick::now() - *called, None);
    task.state().publish();
}

impl Alarm for Engine {
    fn ring(self: Arc<Self>) {
        self.update(Scheduler::alarm);
    }
}

/// What a courier leaves with its runtime.
impl Wake for Engine {
    fn wake(self: Arc<Self>) {
        self.empty_outbox();
    }
}
