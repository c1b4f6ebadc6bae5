//! The one shape that every source is read into: flat entries that know where they were written.

use std::collections::BTreeMap;
use std::fmt;

use config::{Map, Value, ValueKind};

use super::spelling::fold;
use crate::error::ConfigError;

/// Environment variables, by name.
pub(super) type Variables = BTreeMap<String, String>;

/// Where a value was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Place {
    /// A file's path, or words for another source.
    pub(super) origin: String,
    /// The whole key, as it was spelt.
    pub(super) key: String,
}

impl Place {
    pub(super) fn variable(name: &str) -> Self {
        Self {
            origin: "the environment".into(),
            key: name.into(),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: `{}`", self.origin, self.key.escape_debug())
    }
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    /// Any single value. Its key decides what the text means, so `8` and `"8"` are the same.
    Text(String),
    /// The items, with commas between them.
    List(String),
    /// A null, or a section with nothing in it.
    Empty,
}

impl Content {
    pub(super) fn text(&self) -> &str {
        match self {
            Self::Text(text) | Self::List(text) => text,
            Self::Empty => "",
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) place: Place,
    /// The keys that lead to it. Each may hold dots.
    pub(super) path: Vec<String>,
    pub(super) content: Content,
}

impl Entry {
    /// The parts of its key, whether they were nested or dotted.
    pub(super) fn parts(&self) -> Vec<&str> {
        self.place.key.split('.').collect()
    }

    /// What follows the dotted key `section` in its own key, if it lies there.
    pub(super) fn within(&self, section: &str) -> Option<String> {
        let mut parts = self.place.key.split('.');
        section
            .split('.')
            .all(|wanted| parts.next().is_some_and(|part| fold(part) == fold(wanted)))
            .then(|| parts.collect::<Vec<_>>().join("."))
    }

    pub(super) fn is(&self, key: &str) -> bool {
        self.within(key).is_some_and(|rest| rest.is_empty())
    }
}

/// Who else a file belongs to, which decides what its top-level keys mean.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Owner {
    /// It is a Spring application's, so most of its sections are not ours.
    pub(super) spring: bool,
    /// It has an `offload` section, so all our own keys are in there.
    pub(super) sectioned: bool,
}

/// A file, or one of a YAML file's `---` parts.
#[derive(Clone, Debug)]
pub(super) struct Document {
    /// In the order of their keys.
    pub(super) entries: Vec<Entry>,
    pub(super) owner: Owner,
}

impl Document {
    pub(super) fn new(origin: &str, table: Map<String, Value>) -> Self {
        let mut entries = Vec::new();
        flatten(origin, &[], table, &mut entries);
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        let has = |section| entries.iter().any(|entry| entry.within(section).is_some());
        let owner = Owner {
            spring: has("spring"),
            sectioned: has("offload"),
        };
        Self { entries, owner }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.is(key))
    }
}

fn flatten(origin: &str, parent: &[String], table: Map<String, Value>, entries: &mut Vec<Entry>) {
    for (key, value) in table {
        let path = [parent, &[key]].concat();
        let content = match value.kind {
            ValueKind::Table(table) if !table.is_empty() => {
                flatten(origin, &path, table, entries);
                continue;
            }
            ValueKind::Table(_) | ValueKind::Nil => Content::Empty,
            ValueKind::Array(items) => {
                let items: Vec<_> = items.iter().map(Value::to_string).collect();
                Content::List(items.join(","))
            }
            single => Content::Text(single.to_string()),
        };
        let place = Place {
            origin: origin.into(),
            key: path.join("."),
        };
        entries.push(Entry {
            place,
            path,
            content,
        });
    }
}

/// Everything found wrong so far.
#[derive(Debug, Default)]
pub(super) struct Problems(Vec<String>);

impl Problems {
    pub(super) fn add(&mut self, sentence: String) {
        if !self.0.contains(&sentence) {
            self.0.push(sentence);
        }
    }

    /// `predicate` goes on from the key, as in "is not a key".
    pub(super) fn at(&mut self, place: &Place, predicate: impl fmt::Display) {
        self.add(format!("{place} {predicate}"));
    }

    /// Takes the value, or notes the predicate.
    pub(super) fn check<T>(&mut self, place: &Place, result: Result<T, String>) -> Option<T> {
        result.map_err(|predicate| self.at(place, predicate)).ok()
    }

    pub(super) fn into_result(self) -> Result<(), ConfigError> {
        ConfigError::check(self.0)
    }
}
