//! Sorting entries and variables by what they set.

use std::collections::BTreeMap;

use heck::ToShoutySnakeCase;

use super::assignment::{Assignment, Assignments};
use super::entry::{Content, Document, Entry, Owner, Place, Problems, Variables};
use super::placeholder::Placeholders;
use super::spelling::{find_key, fold, resembles};
use super::{keys, profile, spring};
use crate::error::nearest;
use crate::log::{self, Level};

pub(super) const DEFAULT_EXECUTOR: &str = "default-executor";
pub(super) const DRAIN_TIMEOUT: &str = "drain-timeout";
pub(super) const ALLOW_MISSING: &str = "allow-missing";
const EXECUTORS: &str = "executors";
const TOP_LEVEL: [&str; 4] = [EXECUTORS, DEFAULT_EXECUTOR, DRAIN_TIMEOUT, ALLOW_MISSING];

/// What a key belongs to, and its own name.
enum Target {
    Registry(&'static str),
    Executor(String, &'static str),
    Spring(&'static str),
}

/// The keys of one executor.
pub(super) struct Section {
    /// The source that first names it.
    pub(super) origin: String,
    pub(super) keys: Assignments,
    /// It has a key that we could not read, so it is not all here.
    pub(super) is_partial: bool,
}

/// All that the sources set.
#[derive(Default)]
pub(super) struct Overrides {
    pub(super) registry: Assignments,
    pub(super) executors: BTreeMap<String, Section>,
    pub(super) spring: Assignments,
    /// The executors that code gave.
    known: Vec<String>,
    layer: usize,
}

impl Overrides {
    pub(super) fn new<'a>(known: impl Iterator<Item = &'a str>) -> Self {
        Self {
            known: known.map(String::from).collect(),
            ..Self::default()
        }
    }

    pub(super) fn read_document(
        &mut self,
        document: &Document,
        placeholders: &Placeholders<'_>,
        problems: &mut Problems,
    ) {
        self.layer += 1;
        for entry in &document.entries {
            let target = self.target(entry, document.owner);
            let Some(target) = problems.check(&entry.place, target).flatten() else {
                continue;
            };
            let text = match (&entry.content, &target) {
                (Content::List(text), Target::Registry(ALLOW_MISSING)) => Ok(text.clone()),
                (Content::List(_), _) => Err("is a list; write a single value".into()),
                (single, _) => placeholders.expand(single.text()),
            };
            match (problems.check(&entry.place, text), target) {
                (Some(text), target) => self.assign(target, &text, &entry.place, problems),
                (None, Target::Executor(name, _)) => {
                    self.section(&name, &entry.place.origin).is_partial = true;
                }
                (None, _) => {}
            }
        }
    }

    /// `None` for an entry that sets nothing of ours.
    fn target(&mut self, entry: &Entry, owner: Owner) -> Result<Option<Target>, String> {
        let is_empty = matches!(entry.content, Content::Empty);
        if let Some(property) = entry.within(spring::SECTION) {
            let name = (!is_empty)
                .then(|| spring::name_of(&property))
                .transpose()?;
            return Ok(name.map(Target::Spring));
        }
        if entry.is(spring::VIRTUAL_THREADS) {
            return Ok(Some(Target::Spring(spring::VIRTUAL_THREADS)));
        }
        let parts = entry.parts();
        if owner.sectioned {
            return match entry.within("offload") {
                Some(_) if parts.len() > 1 => self.own_target(entry, &parts[1..]),
                Some(_) if !is_empty => Err("is a single value; make it a section".into()),
                None if is_meant_for_us(&parts) && keys::is_our_own(parts[parts.len() - 1]) => {
                    let place = &entry.place;
                    let warning =
                        format!("{place} is outside the `offload` section, so it is not read");
                    log::write(Level::Warn, &warning);
                    Ok(None)
                }
                _ => Ok(None),
            };
        }
        if owner.spring && !is_meant_for_us(&parts) {
            return Ok(None);
        }
        self.own_target(entry, &parts).map_err(|problem| {
            if owner.spring || !is_meant_for_us(&parts) {
                format!("{problem} (if it is the application's own, add an `offload` section, and only that is read)")
            } else {
                problem
            }
        })
    }

    /// `parts` is the entry's key from our top level down.
    fn own_target(&mut self, entry: &Entry, parts: &[&str]) -> Result<Option<Target>, String> {
        const SHAPE: &str = "write `executors.NAME.KEY`, such as `executors.io.max-threads`";
        let is_empty = matches!(entry.content, Content::Empty);
        let top =
            find_key(parts[0], TOP_LEVEL.into_iter()).map_err(|problem| {
                match keys::name_of(parts[0]) {
                    Ok(_) => format!("belongs to an executor; {SHAPE}"),
                    Err(_) if parts.len() > 1 => {
                        format!("starts with {:?}, which {problem}", parts[0])
                    }
                    Err(_) => problem,
                }
            })?;
        // A name with dots must be one key, or else a misplaced section would pass for an executor.
        let is_name = |name: &String| {
            !name.contains('.') || entry.path.contains(name) || self.known.contains(name)
        };
        let whole = parts[1..].join(".");
        match (top, &parts[1..]) {
            (EXECUTORS, []) if is_empty => Ok(None),
            (EXECUTORS, [_, ..]) if is_empty && is_name(&whole) => {
                self.section(&whole, &entry.place.origin);
                Ok(None)
            }
            (EXECUTORS, [] | [_]) => Err(format!("is not a section of keys; {SHAPE}")),
            (EXECUTORS, [name @ .., key]) => {
                let name = Some(name.join(".")).filter(is_name).ok_or_else(|| {
                    format!("is nested too deep; {SHAPE}, with quotes around a name that has dots")
                })?;
                let key = keys::name_of(key);
                self.section(&name, &entry.place.origin).is_partial |= key.is_err();
                Ok(Some(Target::Executor(name, key?)))
            }
            (key, []) => Ok(Some(Target::Registry(key))),
            (key, _) => Err(format!("is not a key; `{key}` takes a value")),
        }
    }

    /// Spring's variables count only for a Spring application's files.
    pub(super) fn read_variables(
        &mut self,
        variables: &Variables,
        is_springs: bool,
        problems: &mut Problems,
    ) {
        self.layer += 1;
        for (name, text) in variables {
            let target = match name.to_uppercase().strip_prefix("OFFLOAD_") {
                Some(_) => self.variable_target(name),
                None if is_springs => {
                    spring::name_of_variable(name).map(|name| name.map(Target::Spring))
                }
                None => None,
            };
            let place = Place::variable(name);
            if let Some(target) = target.and_then(|target| problems.check(&place, target)) {
                self.assign(target, text, &place, problems);
            }
        }
    }

    /// `None` for a variable that only shares our prefix, as those of a Kubernetes service may.
    fn variable_target(&self, variable: &str) -> Option<Result<Target, String>> {
        let rest = variable.split_once('_')?.1.trim_start_matches('_');
        let first = rest.split('_').next()?;
        if resembles(first, EXECUTORS) {
            let path = rest.split_once("__");
            let path = path.filter(|(top, _)| fold(top) == EXECUTORS);
            let Some((name, key)) = path.and_then(|(_, path)| path.rsplit_once("__")) else {
                return Some(Err("is not of the form OFFLOAD_EXECUTORS__NAME__KEY, \
                     with two underscores on each side of the name"
                    .into()));
            };
            let name = self.executor_for(name);
            return Some(name.and_then(|name| Ok(Target::Executor(name, keys::name_of(key)?))));
        }
        if variable != profile::VARIABLE && resembles(variable, profile::VARIABLE) {
            return Some(Err(format!("is not read; write {}", profile::VARIABLE)));
        }
        let is_ours = TOP_LEVEL.iter().any(|key| resembles(rest, key));
        is_ours.then(|| find_key(rest, TOP_LEVEL[1..].iter().copied()).map(Target::Registry))
    }

    /// The executor that a part of a variable's name stands for.
    fn executor_for(&self, written: &str) -> Result<String, String> {
        let default = self.registry.last(DEFAULT_EXECUTOR).map(|it| &it.text);
        let mut names: Vec<&String> = self.known.iter().chain(self.executors.keys()).collect();
        names.extend(default);
        names.sort();
        names.dedup();
        let mut alike = names.clone();
        alike.retain(|name| fold(name) == fold(written));
        match alike.as_slice() {
            [name] => Ok((*name).clone()),
            [] => {
                let nearest = nearest(written, names.iter().map(|name| name.as_str()));
                let nearest = nearest.unwrap_or_default();
                Err(format!(
                    "is for no executor, and only code or a file can add one; \
                     the nearest is {nearest:?}, written {}",
                    nearest.to_shouty_snake_case()
                ))
            }
            _ if alike.iter().any(|name| *name == written) => Ok(written.into()),
            _ => Err(format!(
                "could be for any of {alike:?}, since a variable's name has no letter case, \
                 dashes or dots; spell the name exactly, rename one, or set the key in a file"
            )),
        }
    }

    fn assign(&mut self, target: Target, text: &str, place: &Place, problems: &mut Problems) {
        let (mut text, layer) = (text.trim(), self.layer);
        let (assignments, key) = match target {
            // To Spring a property without a value is not set.
            Target::Spring(_) | Target::Registry(ALLOW_MISSING) if text.is_empty() => return,
            Target::Spring(spring::AWAIT_PERIOD) => (&mut self.registry, DRAIN_TIMEOUT),
            Target::Spring(key) => (&mut self.spring, key),
            Target::Registry(key) => (&mut self.registry, key),
            Target::Executor(name, key) => {
                let Some(plain) = problems.check(place, keys::desugar(key, text)) else {
                    return;
                };
                text = plain.1;
                (&mut self.section(&name, &place.origin).keys, plain.0)
            }
        };
        let assignment = Assignment {
            key,
            text: text.into(),
            place: place.clone(),
            layer,
        };
        assignments.add(assignment, problems);
    }

    pub(super) fn section(&mut self, executor: &str, origin: &str) -> &mut Section {
        self.executors
            .entry(executor.into())
            .or_insert_with(|| Section {
                origin: origin.into(),
                keys: Assignments::default(),
                is_partial: false,
            })
    }
}

/// Whether a key is one of our top-level ones, or a slip for one. Many applications have an
/// `executor` section of their own, so that counts only if it is written in our words.
fn is_meant_for_us(parts: &[&str]) -> bool {
    let (top, last) = (parts[0], parts[parts.len() - 1]);
    let has_our_words = keys::is_our_own(last);
    fold(top) == EXECUTORS
        || (has_our_words && (resembles(top, EXECUTORS) || resembles(top, "offload")))
        || TOP_LEVEL[1..].iter().any(|key| resembles(top, key))
}
