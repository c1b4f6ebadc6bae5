//! Reading the scheduler out as plain data.

use super::{Scheduler, Shift};
use crate::clock::{Nanos, Tick};
use crate::function::Source;
use crate::stats::{Dump, RunningTask, Stats, TaskStats};

impl Scheduler {
    /// Leaves `tasks` empty, for the caller to sum after unlocking.
    pub(crate) fn stats(&self, now: Tick) -> Stats {
        let load = self.load();
        let active = self.running.len() + load.handed_over();
        let (running, backlog) = self.census();
        let functions = self.ledger.functions(now, &running, &backlog);
        let oldest = self.backlog.oldest();
        Stats {
            threads: load.threads,
            active,
            queued: load.queued(),
            waiting: load.backlog - load.handed_over() - load.queued(),
            unattended: self.backlog.unattended(),
            backlog_age: oldest.map_or(Nanos(0), |entry| now - entry.called).into(),
            core_threads: self.settings.core(),
            max_threads: self.settings.max_threads,
            queue_capacity: self.settings.queue_bound(),
            health: self.health(now),
            arrival_rate: functions.iter().fold(0.0, |sum, f| sum + f.arrival_rate),
            tasks: TaskStats::default(),
            functions,
        }
    }

    /// The running tasks and the backlog, as counts by function index. The backlog is worked out
    /// from the counters, because walking a long one would hold up every caller and worker.
    fn census(&self) -> (Vec<usize>, Vec<usize>) {
        let mut backlog: Vec<_> = self.ledger.unended().collect();
        let mut running = vec![0; backlog.len()];
        for (_, task) in self.running.iter() {
            let function = task.entry.ticket.function();
            running[function] += 1;
            // A task that overran its timeout has its outcome already.
            let unended = usize::from(!task.entry.task.state().is_timed_out());
            backlog[function] = backlog[function].saturating_sub(unended);
        }
        (running, backlog)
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
            backlog: self.ledger.name_counts(self.census().1),
        }
    }
}
