//! Spring Boot's `spring.task.execution`, as keys of the default executor.

use super::assignment::{Assignment, Assignments};
use super::blueprint::Blueprint;
use super::entry::Problems;
use super::spelling::{find_key, fold};
use super::value::{count, flag, word};
use crate::log::{self, Level};
use crate::settings::Growth;
use crate::thread_pool::ThreadPool;

pub(super) const SECTION: &str = "spring.task.execution";
pub(super) const VIRTUAL_THREADS: &str = "spring.threads.virtual.enabled";
pub(super) const AWAIT_PERIOD: &str = "shutdown.await-termination-period";

const LIMIT: &str = "simple.concurrency-limit";
const REJECT: &str = "simple.reject-tasks-when-limit-reached";
const MODE: &str = "mode";

/// Java's `Integer.MAX_VALUE`.
const NO_LIMIT: usize = i32::MAX as usize;

/// The properties of a pool of platform threads, each with our key.
const POOL: [(&str, &str); 6] = [
    ("pool.core-size", "core-threads"),
    ("pool.max-size", "max-threads"),
    ("pool.queue-capacity", "queue-capacity"),
    ("pool.keep-alive", "keep-alive"),
    ("pool.allow-core-thread-timeout", "core-timeout"),
    ("thread-name-prefix", "thread-name-prefix"),
];

/// Switches for what is fixed here: context always follows a task, and shutdown has one order.
const FIXED: [&str; 4] = [
    "propagate-context",
    "shutdown.await-termination",
    "pool.shutdown.accept-tasks-after-context-close",
    "simple.cancel-remaining-tasks-on-close",
];

/// The property that `written` spells, within [`SECTION`].
pub(super) fn name_of(written: &str) -> Result<&'static str, String> {
    let pool = POOL.into_iter().map(|(property, _)| property);
    find_key(
        written,
        pool.chain(FIXED).chain([LIMIT, REJECT, MODE, AWAIT_PERIOD]),
    )
}

/// The property that an environment variable is named for, if it is one of ours.
pub(super) fn name_of_variable(variable: &str) -> Option<Result<&'static str, String>> {
    if fold(variable) == fold(VIRTUAL_THREADS) {
        return Some(Ok(VIRTUAL_THREADS));
    }
    variable.strip_prefix("SPRING_TASK_EXECUTION_").map(name_of)
}

/// The executor that Spring Boot makes when no property is set.
pub(super) fn defaults() -> ThreadPool {
    ThreadPool::new(NO_LIMIT)
        .core_threads(8)
        .core_timeout(true)
        .unbounded_queue()
        .thread_name_prefix("task-")
}

/// The executor's keys that `properties` come to. `None` if they say nothing about an executor.
pub(super) fn translate(
    properties: &Assignments,
    problems: &mut Problems,
) -> Option<Vec<Assignment>> {
    for property in FIXED {
        properties.read(property, flag, problems);
    }
    properties.read(
        MODE,
        |text| word(text, &[("auto", 0), ("force", 1)]),
        problems,
    );
    let reject = properties.read(REJECT, flag, problems) == Some(true);
    let limit = properties.read(LIMIT, concurrency_limit, problems);
    let set = |key, text: &str, from: &Assignment| Assignment {
        key,
        text: text.into(),
        ..from.clone()
    };

    if properties.read(VIRTUAL_THREADS, flag, problems) != Some(true) {
        let pool = POOL.into_iter().flat_map(|(property, key)| {
            properties
                .of(property)
                .map(move |from| set(key, &from.text, from))
        });
        let has_section = properties.iter().any(|it| it.key != VIRTUAL_THREADS);
        return has_section.then(|| pool.collect());
    }
    let mut keys = vec![set(
        "kind",
        "tokio-tasks",
        properties.last(VIRTUAL_THREADS)?,
    )];
    if let Some((limit, from)) = limit.zip(properties.last(LIMIT)) {
        // Spring has no queue here: at the limit a caller waits, or is rejected.
        keys.push(set("max-threads", &limit.to_string(), from));
        keys.push(set("queue-capacity", "0", from));
    }
    if let Some(from) = properties.last(REJECT).filter(|_| reject) {
        keys.push(set("when-full", "reject", from));
    }
    Some(keys)
}

fn concurrency_limit(text: &str) -> Result<usize, String> {
    if text == "-1" {
        Ok(NO_LIMIT)
    } else {
        count(text)
    }
}

/// Behind an unbounded queue Spring ignores the maximum, where we would refuse it. `max` is the
/// key that set it, and one of our own keeps our rule.
pub(super) fn ignore_unreachable_max(blueprint: &mut Blueprint, max: Option<&Assignment>) {
    let settings = &mut blueprint.settings;
    let reached = settings.core().max(1);
    if settings.growth == Growth::QueueFirst
        && settings.queue_bound().is_none()
        && settings.max_threads > reached
        && max.is_none_or(|max| fold(&max.place.key).starts_with(&fold(SECTION)))
    {
        if let Some(max) = max.filter(|_| settings.max_threads < NO_LIMIT) {
            let place = &max.place;
            let warning = format!(
                "{place} has no effect, as in Spring, because the queue is unbounded: \
                 the pool stays at {reached}; set `pool.queue-capacity` to let it grow"
            );
            log::write(Level::Warn, &warning);
        }
        settings.max_threads = reached;
    }
}
