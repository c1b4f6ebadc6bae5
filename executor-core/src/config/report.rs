//! What a reload did.

use std::fmt;

/// What [`Registry::reload`](crate::Registry::reload) found different. Its `Display` is a line for
/// each change.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReloadReport {
    /// The changes that are now in force.
    pub applied: Vec<Change>,
    /// The changes that take a restart. Every reload lists them until then.
    pub needs_restart: Vec<Change>,
}

/// One key whose configured value differs from the running one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The executor's name. `None` for a key of the registry, such as `default-executor`.
    pub executor: Option<String>,
    /// The key, in kebab case. An executor that was added or removed has its `kind` change from or
    /// to `absent`.
    pub key: &'static str,
    /// The value that was running.
    pub from: String,
    /// The value that is configured.
    pub to: String,
}

impl Change {
    /// `None` if the two values are the same.
    pub(crate) fn between(
        executor: Option<&str>,
        key: &'static str,
        from: String,
        to: String,
    ) -> Option<Self> {
        (from != to).then(|| Self {
            executor: executor.map(String::from),
            key,
            from,
            to,
        })
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(executor) = &self.executor {
            write!(f, "executor {executor:?}: ")?;
        }
        let (from, to) = (self.from.escape_debug(), self.to.escape_debug());
        write!(f, "{} {from} -> {to}", self.key)
    }
}

impl fmt::Display for ReloadReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let applied = self.applied.iter().map(Change::to_string);
        let pending = self.needs_restart.iter();
        let pending = pending.map(|change| format!("{change} (needs a restart)"));
        let lines: Vec<_> = applied.chain(pending).collect();
        if lines.is_empty() {
            f.write_str("nothing changed")
        } else {
            f.write_str(&lines.join("\n"))
        }
    }
}
