//! The shape of each executor's entry in the JSON answers.

use offload_tokio::{
    Advice, AwaitedTask, Executor, FunctionStats, Histogram, Outcome, RunningTask, TaskGroup,
    TaskStats,
};
use serde_json::{Value, json};

pub(crate) fn stats(executor: &Executor) -> Value {
    let stats = executor.stats();
    json!({
        "name": executor.name(),
        "health": stats.health.as_str(),
        "threads": stats.threads,
        "active": stats.active,
        "queued": stats.queued,
        "waiting": stats.waiting,
        "unattended": stats.unattended,
        "backlog_age_seconds": stats.backlog_age.as_secs_f64(),
        "core_threads": stats.core_threads,
        "max_threads": stats.max_threads,
        "queue_capacity": stats.queue_capacity,
        "arrival_rate": stats.arrival_rate,
        "tasks": tasks(&stats.tasks),
        "functions": Value::from_iter(stats.functions.iter().map(function)),
    })
}

fn function(function: &FunctionStats) -> Value {
    json!({
        "name": function.name,
        "location": function.location.to_string(),
        "running": function.running,
        "backlog": function.backlog,
        "arrival_rate": function.arrival_rate,
        "tasks": tasks(&function.tasks),
    })
}

fn tasks(tasks: &TaskStats) -> Value {
    let count = |&outcome: &Outcome| (outcome.as_str(), tasks.count(outcome));
    json!({
        "submitted": tasks.submitted,
        "completed": tasks.completed(),
        "outcomes": Value::from_iter(Outcome::ALL.iter().map(count)),
        "queue_wait": histogram(&tasks.queue_wait),
        "run_time": histogram(&tasks.run_time),
    })
}

/// `buckets` lists those that are not empty, as `[bound, count]`. Two answers' difference gives the
/// quantiles of the time between them.
fn histogram(histogram: &Histogram) -> Value {
    let bounds = histogram.cumulative();
    let bounds = bounds.chain([(histogram.max(), histogram.count())]);
    let mut below = 0;
    let buckets = bounds.filter_map(|(bound, total)| {
        let count = total - std::mem::replace(&mut below, total);
        (count > 0).then(|| json!([bound.as_secs_f64(), count]))
    });
    json!({
        "count": histogram.count(),
        "sum_seconds": histogram.sum().as_secs_f64(),
        "p50_seconds": histogram.quantile(0.5).as_secs_f64(),
        "p99_seconds": histogram.quantile(0.99).as_secs_f64(),
        "max_seconds": histogram.max().as_secs_f64(),
        "buckets": Value::from_iter(buckets),
    })
}

pub(crate) fn dump(executor: &Executor) -> Value {
    let dump = executor.dump();
    let group = |group: &TaskGroup| {
        json!({
            "function": group.function,
            "location": group.location.to_string(),
            "count": group.count,
        })
    };
    json!({
        "name": dump.executor,
        "running": Value::from_iter(dump.running.iter().map(running)),
        "backlog": Value::from_iter(dump.backlog.iter().map(group)),
    })
}

fn running(task: &RunningTask) -> Value {
    let awaited = |task: &AwaitedTask| {
        json!({
            "executor": task.executor,
            "id": task.id,
            "function": task.function,
        })
    };
    json!({
        "id": task.id,
        "worker": task.worker,
        "function": task.function,
        "location": task.location.to_string(),
        "running_seconds": task.running_for.as_secs_f64(),
        "waits_for": Value::from_iter(task.waits_for.iter().map(awaited)),
    })
}

pub(crate) fn advice(executor: &Executor) -> Value {
    let describe = |advice: Advice| {
        json!({
            "summary": advice.to_string(),
            "threads": advice.threads,
            "max_threads": advice.max_threads,
            "bottleneck": advice.bottleneck.as_str(),
            "arrival_rate": advice.arrival_rate,
            "wait_seconds": advice.wait.as_secs_f64(),
            "compute_seconds": advice.compute.as_secs_f64(),
        })
    };
    json!({ "name": executor.name(), "advice": executor.advice().map(describe) })
}
