//! Values for known keys, in the order in which they override each other.

use super::entry::{Place, Problems};

#[derive(Clone, Debug)]
pub(super) struct Assignment {
    /// The key's own name, however it was spelt.
    pub(super) key: &'static str,
    pub(super) text: String,
    pub(super) place: Place,
    /// Counts documents, and then the environment. A higher layer overrides a lower.
    pub(super) layer: usize,
}

impl Assignment {
    pub(super) fn read<T>(
        &self,
        read: impl FnOnce(&str) -> Result<T, String>,
        problems: &mut Problems,
    ) -> Option<T> {
        let value = match self.text.as_str() {
            "" => Err("has no value; give it one, or remove it".into()),
            text => read(text),
        };
        problems.check(&self.place, value)
    }
}

/// Lowest layer first.
#[derive(Clone, Debug, Default)]
pub(super) struct Assignments(Vec<Assignment>);

impl Assignments {
    /// One layer may set a key only once, since nothing says which of two spellings is meant.
    pub(super) fn add(&mut self, new: Assignment, problems: &mut Problems) {
        if let Some(twin) = self.of(new.key).find(|old| old.layer == new.layer) {
            let twin = twin.place.key.escape_debug();
            problems.at(
                &new.place,
                format!("sets the same as `{twin}`; keep one of the two"),
            );
        }
        let index = self.0.partition_point(|old| old.layer <= new.layer);
        self.0.insert(index, new);
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Assignment> {
        self.0.iter()
    }

    pub(super) fn of(&self, key: &str) -> impl Iterator<Item = &Assignment> {
        self.iter().filter(move |assignment| assignment.key == key)
    }

    /// The one that is in force for `key`.
    pub(super) fn last(&self, key: &str) -> Option<&Assignment> {
        self.of(key).last()
    }

    /// The value in force for `key`. Those that it overrides are checked too.
    pub(super) fn read<T>(
        &self,
        key: &str,
        read: impl Fn(&str) -> Result<T, String>,
        problems: &mut Problems,
    ) -> Option<T> {
        let values = self
            .of(key)
            .map(|assignment| assignment.read(&read, problems));
        values.fold(None, |_, later| later)
    }
}
