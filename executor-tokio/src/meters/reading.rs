//! The figures of each executor at one scrape.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use offload_core::{Executor, Registry, Stats, TaskStats};

/// A maximum covers between one and two of these.
const WINDOW: Duration = Duration::from_secs(60);

pub(super) struct Reading {
    pub(super) name: String,
    pub(super) stats: Stats,
    /// Functions that share a name are one entry, because they would have the same labels.
    pub(super) functions: BTreeMap<&'static str, Function>,
    pub(super) recent_max_run_time: Duration,
    pub(super) recent_max_queue_wait: Duration,
}

#[derive(Default)]
pub(super) struct Function {
    pub(super) running: usize,
    pub(super) backlog: usize,
    pub(super) tasks: TaskStats,
}

#[derive(Debug)]
pub(super) struct Reader {
    registry: Registry,
    baselines: Mutex<HashMap<String, Baselines>>,
}

impl Reader {
    pub(super) fn new(registry: &Registry) -> Self {
        Self {
            registry: registry.clone(),
            baselines: Mutex::default(),
        }
    }

    pub(super) fn read(&self) -> Vec<Reading> {
        let executors = self.registry.executors();
        executors.iter().map(|e| self.read_one(e)).collect()
    }

    fn read_one(&self, executor: &Executor) -> Reading {
        let (name, stats, now) = (executor.name(), executor.stats(), Instant::now());
        let mut functions = BTreeMap::<_, Function>::new();
        for function in &stats.functions {
            let sum = functions.entry(function.name).or_default();
            sum.running += function.running;
            sum.backlog += function.backlog;
            sum.tasks.merge(&function.tasks);
        }
        let mut baselines = self
            .baselines
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let baselines = baselines.entry(name.into());
        let baselines = baselines.or_insert_with(|| Baselines::new(now));
        let earlier = baselines.advance(now, &stats.tasks);
        Reading {
            name: name.into(),
            functions,
            recent_max_run_time: stats.tasks.run_time.since(&earlier.run_time).max(),
            recent_max_queue_wait: stats.tasks.queue_wait.since(&earlier.queue_wait).max(),
            stats,
        }
    }
}

/// An executor's totals at two earlier scrapes. Micrometer's maximum forgets old tasks, and
/// subtracting these does the same with no work for the tasks themselves.
#[derive(Debug)]
struct Baselines {
    older: TaskStats,
    newer: TaskStats,
    turned: Instant,
}

impl Baselines {
    fn new(now: Instant) -> Self {
        Self {
            older: TaskStats::default(),
            newer: TaskStats::default(),
            turned: now,
        }
    }

    /// Returns the totals to subtract from `present`.
    fn advance(&mut self, now: Instant, present: &TaskStats) -> &TaskStats {
        if now.duration_since(self.turned) >= WINDOW {
            self.older = std::mem::replace(&mut self.newer, present.clone());
            self.turned = now;
        }
        &self.older
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_baseline_trails_by_one_to_two_windows() {
        let start = Instant::now();
        let mut baselines = Baselines::new(start);
        let seen = [15, 60, 105, 120, 165, 180].map(|second| {
            let mut present = TaskStats::default();
            present.submitted = second;
            let now = start + Duration::from_secs(second);
            baselines.advance(now, &present).submitted
        });
        assert_eq!(seen, [0, 0, 0, 60, 60, 120]);
    }
}
