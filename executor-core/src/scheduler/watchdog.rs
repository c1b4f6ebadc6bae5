//! Judges an executor's health, and logs when it changes.
//!
//! The patrol starts when there is something to watch and stops when there is not, so an idle
//! executor causes no wake-ups.

use super::{Effect, Effects, Phase, Scheduler};
use crate::clock::{Nanos, Tick};
use crate::log::Level;
use crate::stats::Health;

/// The longest time between two patrols.
const PERIOD: Nanos = Nanos::millis(500);
/// An executor counts as saturated for this long after a call found it full.
const AFTERMATH: Nanos = Nanos(2 * PERIOD.0);
/// Each sort of warning is logged at most this often.
const QUIET_TIME: Nanos = Nanos::millis(60_000);
/// A warning names this many of the functions that hold the executor.
const NAMED: usize = 5;

#[derive(Debug, Default)]
pub(super) struct Watchdog {
    next_patrol: Option<Tick>,
    /// When a worker last took a task, or the backlog last formed.
    last_progress: Tick,
    last_overflow: Option<Tick>,
    /// The trouble that was last logged, until its end is.
    logged: Option<Health>,
    saturated: Muzzle,
    stalled: Muzzle,
    failed_start: Muzzle,
}

#[derive(Debug, Default)]
struct Muzzle {
    until: Tick,
}

impl Muzzle {
    fn allows(&mut self, now: Tick) -> bool {
        let allowed = now >= self.until;
        if allowed {
            self.until = now + QUIET_TIME;
        }
        allowed
    }
}

impl Watchdog {
    #[inline]
    pub(super) fn progressed(&mut self, now: Tick) {
        self.last_progress = now;
    }

    pub(super) fn may_warn_of_start(&mut self, now: Tick) -> bool {
        self.failed_start.allows(now)
    }
}

impl Scheduler {
    #[inline]
    pub(super) fn start_patrol(&mut self, now: Tick, effects: &mut Effects) {
        if self.watchdog.next_patrol.is_none() {
            let time = now + PERIOD.min((self.settings.stall_after / 2).into());
            self.watchdog.next_patrol = Some(time);
            self.set_alarm(time, effects);
        }
    }

    /// Notes that a call found the executor full.
    #[inline]
    pub(super) fn overflowed(&mut self, now: Tick, effects: &mut Effects) {
        self.watchdog.last_overflow = Some(now);
        self.start_patrol(now, effects);
    }

    pub(super) fn health(&self, now: Tick) -> Health {
        let load = self.load();
        let nearly_full = self
            .settings
            .queue_bound()
            .is_some_and(|bound| load.queued() as u64 * 5 > bound as u64 * 4);
        if self.phase >= Phase::Draining {
            Health::ShutDown
        } else if load.backlog > load.handed_over()
            && now >= self.watchdog.last_progress + self.settings.stall_after
        {
            Health::Stalled
        } else if nearly_full
            || load.waiting > 0
            || self
                .watchdog
                .last_overflow
                .is_some_and(|at| now < at + AFTERMATH)
        {
            Health::Saturated
        } else {
            Health::Healthy
        }
    }

    pub(super) fn patrol(&mut self, now: Tick, effects: &mut Effects) {
        match self.watchdog.next_patrol {
            Some(time) if time <= now => self.watchdog.next_patrol = None,
            Some(time) => return self.set_alarm(time, effects),
            None => return,
        }
        let health = self.health(now);
        let watchdog = &mut self.watchdog;
        let speaks = match health {
            Health::Saturated => watchdog.logged.is_none() && watchdog.saturated.allows(now),
            Health::Stalled => watchdog.stalled.allows(now),
            Health::Healthy => watchdog.logged.is_some(),
            Health::ShutDown => false,
        };
        let in_trouble = matches!(health, Health::Saturated | Health::Stalled);
        if speaks {
            watchdog.logged = in_trouble.then_some(health);
            let level = if in_trouble { Level::Warn } else { Level::Info };
            effects.push(Effect::Log(level, self.describe(health, now).into()));
        }
        if self.backlog.len() > 0 {
            effects.push(Effect::ReviewWaits);
        }
        if in_trouble {
            self.start_patrol(now, effects);
        }
    }

    fn describe(&self, health: Health, now: Tick) -> String {
        let (name, load) = (&self.ledger.executor, self.load());
        let state = match health {
            Health::Saturated if self.running.len() == 0 => {
                return format!("executor {name:?} was saturated by a burst that has passed");
            }
            Health::Saturated => "is saturated".into(),
            Health::Stalled => {
                let time = std::time::Duration::from(now - self.watchdog.last_progress);
                format!("has stalled, and started no task for {time:.1?}")
            }
            Health::Healthy | Health::ShutDown => {
                return format!("executor {name:?} has recovered");
            }
        };
        let holders = self
            .ledger
            .group(self.running.iter().map(|(_, task)| task.entry.ticket));
        let holders = holders
            .iter()
            .take(NAMED)
            .map(|g| format!("{} × {} ({})", g.count, g.function, g.location));
        let holders = holders.collect::<Vec<_>>().join(", ");
        format!(
            "executor {name:?} {state}: {} queued, {} waiting, {} of {} threads held by [{holders}]",
            load.queued(),
            load.waiting,
            self.running.places(),
            self.settings.max_threads,
        )
    }
}
