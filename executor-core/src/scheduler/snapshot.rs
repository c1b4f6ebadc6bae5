//! Reading the scheduler out as plain data.

use super::{Scheduler, Shift};
use crate::clock::Tick;
use crate::function::Source;
use crate::stats::{Dump, RunningTask, Stats, TaskStats};

impl Scheduler {
    /// Leaves `tasks` empty, for the caller to sum after unlocking.
    pub(crate) fn stats(&self, now: Tick) -> Stats {
        let load = self.load();
        let active = self.running.len() + load.handed_over();
        Stats {
            threads: load.threads,
            active,
            queued: load.queued(),
            waiting: load.backlog - load.handed_over() - load.queued(),
            unattended: self.backlog.unattended(),
            core_threads: self.settings.core(),
            max_threads: self.settings.max_threads,
            queue_capacity: self.settings.queue_bound(),
            health: self.health(now),
            arrival_rate: self.ledger.arrival_rate(now),
            tasks: TaskStats::default(),
            functions: self.ledger.functions(),
        }
    }

    /// Leaves each `waits_for` empty, since the scheduler does not know of waits.
    pub(crate) fn dump(&self, now: Tick) -> Dump {
        let running = self.running.iter().map(|(seat, task)| {
            let Source {
                name: function,
                location,
                ..
            } = self.ledger.source(task.entry.ticket);
            RunningTask {
                id: seat.id,
                worker: task.worker.map(|worker| Shift(worker).number()),
                function,
                location,
                running_for: (now - task.since).into(),
                waits_for: Vec::new(),
            }
        });
        Dump {
            executor: self.ledger.executor.to_string(),
            running: running.collect(),
            backlog: self
                .ledger
                .group(self.backlog.iter().map(|entry| entry.ticket)),
        }
    }
}
