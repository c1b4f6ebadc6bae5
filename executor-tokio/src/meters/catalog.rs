//! The one definition of every meter.

use offload_core::{Health, Histogram, Outcome, TaskStats};

use super::reading::{Function, Reading};

/// What a Java queue with no bound gives as its capacity. It keeps a ratio of fullness near zero.
const UNBOUNDED: usize = i32::MAX as usize;

/// The exported bounds are these powers of two, in nanoseconds: from 1 ms to 4.6 minutes.
const BOUNDS: [u32; 10] = [20, 22, 24, 26, 28, 30, 32, 34, 36, 38];

pub(super) type Labels = Vec<(&'static str, String)>;

pub(super) struct Meter {
    /// Without a counter's `_total`.
    pub(super) name: &'static str,
    pub(super) help: &'static str,
    pub(super) series: Series,
}

pub(super) enum Series {
    Counters(Vec<(Labels, u64)>),
    Gauges(Vec<(Labels, f64)>),
    Timers(Vec<(Labels, Timer)>),
}

/// A histogram in seconds, with few buckets.
pub(super) struct Timer {
    pub(super) sum: f64,
    pub(super) count: u64,
    /// Each upper bound, with the count up to and including it. The last bound is infinite.
    pub(super) cumulative: Vec<(f64, u64)>,
}

impl From<&Histogram> for Timer {
    fn from(histogram: &Histogram) -> Self {
        let count = histogram.count();
        let cumulative = histogram
            .cumulative()
            .filter(|(bound, _)| BOUNDS.iter().any(|&bits| bound.as_nanos() == 1 << bits))
            .map(|(bound, count)| (bound.as_nanos() as f64 / 1e9, count));
        Self {
            sum: histogram.sum().as_secs_f64(),
            count,
            cumulative: cumulative.chain([(f64::INFINITY, count)]).collect(),
        }
    }
}

pub(super) fn meters(readings: &[Reading]) -> impl Iterator<Item = Meter> {
    let name = |reading: &Reading| ("name", reading.name.clone());
    let executors = Rows(readings.iter().map(|r| (vec![name(r)], r)).collect());
    let functions = readings.iter().flat_map(|reading| {
        let functions = reading.functions.iter();
        functions.map(|(&function, row)| (vec![name(reading), ("function", function.into())], row))
    });
    let mut meters = micrometer(&executors);
    meters.extend(additions(&executors));
    meters.extend(per_function(&Rows(functions.collect())));
    meters.into_iter()
}

fn micrometer(executors: &Rows<'_, Reading>) -> Vec<Meter> {
    vec![
        executors.gauge("executor_active_threads", "Tasks that are running.", |e| {
            e.stats.active as f64
        }),
        executors.gauge(
            "executor_queued_tasks",
            "Tasks that were accepted and have no worker yet.",
            |e| e.stats.queued as f64,
        ),
        executors.gauge(
            "executor_queue_remaining_tasks",
            "Room left in the queue. An unbounded one counts down from 2147483647.",
            |e| {
                let capacity = e.stats.queue_capacity.unwrap_or(UNBOUNDED);
                capacity.saturating_sub(e.stats.queued) as f64
            },
        ),
        executors.gauge(
            "executor_pool_size_threads",
            "Workers, busy or idle.",
            |e| e.stats.threads as f64,
        ),
        executors.gauge(
            "executor_pool_core_threads",
            "Workers kept while idle.",
            |e| e.stats.core_threads as f64,
        ),
        executors.gauge("executor_pool_max_threads", "The most workers.", |e| {
            e.stats.max_threads as f64
        }),
        executors.counter(
            "executor_completed_tasks",
            "Tasks that ran, whatever their outcome.",
            |e| e.stats.tasks.completed(),
        ),
        executors.timer("executor_seconds", "Run time of tasks.", |e| {
            &e.stats.tasks.run_time
        }),
        executors.gauge(
            "executor_seconds_max",
            "The longest run time of the last minute or two.",
            |e| e.recent_max_run_time.as_secs_f64(),
        ),
        executors.timer(
            "executor_idle_seconds",
            "Queue wait of tasks, from call to start.",
            |e| &e.stats.tasks.queue_wait,
        ),
        executors.gauge(
            "executor_idle_seconds_max",
            "The longest queue wait of the last minute or two.",
            |e| e.recent_max_queue_wait.as_secs_f64(),
        ),
    ]
}

fn additions(executors: &Rows<'_, Reading>) -> Vec<Meter> {
    vec![
        executors.counter(
            "executor_submitted_tasks",
            "Calls made, accepted or not.",
            |e| e.stats.tasks.submitted,
        ),
        executors.outcomes("executor_ended_tasks", "Tasks by how they ended.", |e| {
            &e.stats.tasks
        }),
        executors.gauge(
            "executor_waiting_tasks",
            "Calls that wait for room in the queue.",
            |e| e.stats.waiting as f64,
        ),
        executors.gauge(
            "executor_backlog_age_seconds",
            "Time since the call of the oldest task that has not started.",
            |e| e.stats.backlog_age.as_secs_f64(),
        ),
        executors.gauge(
            "executor_stalled",
            "1 if there is a backlog and no task has started for stall_after.",
            |e| f64::from(e.stats.health == Health::Stalled),
        ),
    ]
}

fn per_function(functions: &Rows<'_, Function>) -> Vec<Meter> {
    vec![
        functions.gauge(
            "executor_function_running_tasks",
            "A function's tasks that are running.",
            |f| f.running as f64,
        ),
        functions.gauge(
            "executor_function_backlog_tasks",
            "A function's tasks that have not started.",
            |f| f.backlog as f64,
        ),
        functions.counter(
            "executor_function_submitted_tasks",
            "Calls of a function, accepted or not.",
            |f| f.tasks.submitted,
        ),
        functions
            .outcomes(
                "executor_function_ended_tasks",
                "A function's tasks by how they ended.",
                |f| &f.tasks,
            )
            .without_zeros(),
        functions.timer(
            "executor_function_seconds",
            "Run time of a function's tasks.",
            |f| &f.tasks.run_time,
        ),
        functions.timer(
            "executor_function_idle_seconds",
            "Queue wait of a function's tasks, from call to start.",
            |f| &f.tasks.queue_wait,
        ),
    ]
}

impl Meter {
    fn without_zeros(mut self) -> Self {
        if let Series::Counters(counters) = &mut self.series {
            counters.retain(|&(_, count)| count > 0);
        }
        self
    }
}

/// The things that a meter has one series for, each with its labels.
struct Rows<'a, T>(Vec<(Labels, &'a T)>);

impl<T> Rows<'_, T> {
    fn each<V>(&self, value: impl Fn(&T) -> V) -> Vec<(Labels, V)> {
        let rows = self.0.iter();
        rows.map(|(labels, row)| (labels.clone(), value(row)))
            .collect()
    }

    fn gauge(&self, name: &'static str, help: &'static str, value: fn(&T) -> f64) -> Meter {
        let series = Series::Gauges(self.each(value));
        Meter { name, help, series }
    }

    fn counter(&self, name: &'static str, help: &'static str, value: fn(&T) -> u64) -> Meter {
        let series = Series::Counters(self.each(value));
        Meter { name, help, series }
    }

    fn timer(&self, name: &'static str, help: &'static str, of: fn(&T) -> &Histogram) -> Meter {
        let series = Series::Timers(self.each(|row| of(row).into()));
        Meter { name, help, series }
    }

    fn outcomes(&self, name: &'static str, help: &'static str, of: fn(&T) -> &TaskStats) -> Meter {
        let counters = self.0.iter().flat_map(|(labels, row)| {
            Outcome::ALL.iter().map(move |&outcome| {
                let mut labels = labels.clone();
                labels.push(("outcome", outcome.as_str().into()));
                (labels, of(row).count(outcome))
            })
        });
        let series = Series::Counters(counters.collect());
        Meter { name, help, series }
    }
}
