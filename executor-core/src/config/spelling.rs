//! When two spellings are the same key, and what a wrong one was meant to be.

use heck::ToKebabCase;

use crate::error::nearest;

/// What is left of a word without its letter case and separators. `max-threads`, `maxThreads` and
/// `MAX_THREADS` all fold to the same.
pub(super) fn fold(word: &str) -> String {
    let letters = word.chars().filter(|letter| letter.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

/// Whether `written` is at most two slips of the hand from `key`.
pub(super) fn resembles(written: &str, key: &str) -> bool {
    strsim::osa_distance(&fold(written), &fold(key)) <= 2
}

/// The one of `keys` that `written` spells. The error names the nearest.
pub(super) fn find_key(
    written: &str,
    keys: impl Iterator<Item = &'static str> + Clone,
) -> Result<&'static str, String> {
    let found = keys.clone().find(|key| fold(key) == fold(written));
    found.ok_or_else(|| {
        let nearest = nearest(&written.to_kebab_case(), keys).unwrap_or_default();
        format!("is not a key; the nearest is `{nearest}`")
    })
}

/// Whether one slip of the hand turns `name` into `written`. Numbered names, such as `db1` and `db2`,
/// differ on purpose.
pub(super) fn is_slip_of(written: &str, name: &str) -> bool {
    let letters = |word| fold(word).replace(char::is_numeric, "");
    strsim::osa_distance(&letters(written), &letters(name)) == 1
}
