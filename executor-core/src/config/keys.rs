//! The keys of an executor: how each is spelt, read and shown.

use super::blueprint::{Blueprint, KINDS, KindName};
use super::report::Change;
use super::spelling::{find_key, fold};
use super::value::{
    Words, count, duration, flag, optional, ratio, show_duration, show_word, stack_size, word,
};
use crate::settings::{Growth, Settings, WhenFull};
use crate::thread_pool::ThreadPool;

pub(super) struct Key {
    pub(super) name: &'static str,
    /// The only kind that it means anything for.
    pub(super) kind: Option<KindName>,
    pub(super) set: fn(&mut Blueprint, &str) -> Result<(), String>,
    /// `None` for a key that only sets others.
    show: Option<fn(&Blueprint) -> String>,
}

const GROWTH: Words<Growth> = &[
    ("queue-first", Growth::QueueFirst),
    ("threads-first", Growth::ThreadsFirst),
];

const WHEN_FULL: Words<WhenFull> = &[
    ("wait", WhenFull::Wait),
    ("reject", WhenFull::Reject),
    ("caller-runs", WhenFull::CallerRuns),
    ("discard-newest", WhenFull::DiscardNewest),
    ("discard-oldest", WhenFull::DiscardOldest),
    ("abort", WhenFull::Reject),
    ("discard", WhenFull::DiscardNewest),
];

/// Other names for a key: `TokioTasks`', and Spring's.
const ALIASES: &[(&str, &str)] = &[
    ("max-concurrency", "max-threads"),
    ("max-size", "max-threads"),
    ("max-pool-size", "max-threads"),
    ("core-size", "core-threads"),
    ("core-pool-size", "core-threads"),
    ("allow-core-thread-timeout", "core-timeout"),
];

const UNBOUNDED_QUEUE: &str = "unbounded-queue";

const ANY: Option<KindName> = None;
const POOL: Option<KindName> = Some(KindName::ThreadPool);
const TASKS: Option<KindName> = Some(KindName::TokioTasks);

/// A key that reads its text into one field of a [`Blueprint`].
macro_rules! key {
    ($name:literal, $kind:expr, $($field:ident).+, $read:expr, $show:expr) => {
        Key {
            name: $name,
            kind: $kind,
            set: |blueprint, text| $read(text).map(|value| blueprint.$($field).+ = value),
            show: Some(|blueprint| $show(blueprint.$($field).+.clone()).to_string()),
        }
    };
}

/// In the order in which they are applied.
#[rustfmt::skip]
pub(super) const KEYS: &[Key] = &[
    Key {
        name: "kind",
        kind: ANY,
        set: |blueprint, text| blueprint.switch_to(word(text, KINDS)?),
        show: Some(|blueprint| blueprint.kind.to_string()),
    },
    Key { name: "sized-for", kind: ANY, set: size_for, show: None },
    key!("max-threads", ANY, settings.max_threads, count, plain),
    Key {
        name: "core-threads",
        kind: POOL,
        set: |blueprint, text| count(text).map(|core| blueprint.settings.core_threads = Some(core)),
        show: Some(|blueprint| blueprint.settings.core().to_string()),
    },
    key!("keep-alive", POOL, settings.keep_alive, duration, show_duration),
    key!("core-timeout", POOL, settings.core_timeout, flag, plain),
    key!("prestart", POOL, settings.prestart, flag, plain),
    key!("growth", POOL, settings.growth, |text| word(text, GROWTH), |it| show_word(it, GROWTH)),
    key!("thread-name-prefix", POOL, name_prefix, |text: &str| Ok(Some(text.into())), or("default")),
    key!("stack-size", POOL, stack_size, |text| optional(text, "default", stack_size), or("default")),
    key!("dedicated", TASKS, dedicated, |text| optional(text, "none", count), or("none")),
    key!("queue-capacity", ANY, settings.queue_capacity, bound, or("unbounded")),
    key!("when-full", ANY, settings.when_full, |text| word(text, WHEN_FULL), |it| show_word(it, WHEN_FULL)),
    key!("max-waiting", ANY, settings.max_waiting, bound, or("unbounded")),
    key!("max-unattended", ANY, settings.max_unattended, count, plain),
    Key {
        name: "queue-timeout",
        kind: ANY,
        set: |blueprint, text| optional(text, "none", duration).map(|it| blueprint.settings.queue_timeout = it),
        show: Some(|blueprint| or("none")(blueprint.settings.queue_timeout.map(show_duration))),
    },
    key!("stall-after", ANY, settings.stall_after, duration, show_duration),
    key!("timings", ANY, settings.timings, flag, plain),
];

fn plain(value: impl ToString) -> String {
    value.to_string()
}

fn or<T: ToString>(off: &str) -> impl Fn(Option<T>) -> String {
    move |value| value.map_or_else(|| off.into(), plain)
}

fn bound(text: &str) -> Result<Option<usize>, String> {
    optional(text, "unbounded", count)
}

fn size_for(blueprint: &mut Blueprint, text: &str) -> Result<(), String> {
    let sized = ThreadPool::sized_for(ratio(text)?, None).settings;
    blueprint.settings = Settings {
        max_threads: sized.max_threads,
        core_threads: sized.core_threads,
        growth: sized.growth,
        ..blueprint.settings.clone()
    };
    Ok(())
}

/// `unbounded-queue` is a second way to write a `queue-capacity`. Other keys stay as they are.
pub(super) fn desugar<'a>(
    key: &'static str,
    text: &'a str,
) -> Result<(&'static str, &'a str), String> {
    match key {
        UNBOUNDED_QUEUE if flag(text)? => Ok(("queue-capacity", "unbounded")),
        UNBOUNDED_QUEUE => Err("cannot be false; set `queue-capacity` instead".into()),
        _ => Ok((key, text)),
    }
}

/// The name of the key that `written` spells.
pub(super) fn name_of(written: &str) -> Result<&'static str, String> {
    let aliases = ALIASES
        .iter()
        .map(|(alias, _)| *alias)
        .chain([UNBOUNDED_QUEUE]);
    let spelling = find_key(written, KEYS.iter().map(|key| key.name).chain(aliases))?;
    let alias = ALIASES.iter().find(|(alias, _)| *alias == spelling);
    Ok(alias.map_or(spelling, |(_, name)| name))
}

/// Whether `written` is a size as only our own files spell it.
pub(super) fn is_our_own(written: &str) -> bool {
    let own = ["max-threads", "core-threads", "max-concurrency"];
    own.map(fold).contains(&fold(written))
}

/// The keys that have another value in `after`.
pub(crate) fn differences(executor: &str, before: &Blueprint, after: &Blueprint) -> Vec<Change> {
    let keys = KEYS.iter();
    keys.filter(|key| key.kind.is_none_or(|kind| kind == after.kind))
        .filter_map(|key| {
            let show = key.show?;
            let name = match (key.name, after.kind) {
                ("max-threads", KindName::TokioTasks) => "max-concurrency",
                (name, _) => name,
            };
            Change::between(Some(executor), name, show(before), show(after))
        })
        .collect()
}
