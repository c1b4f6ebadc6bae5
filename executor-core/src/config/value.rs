//! Reading a value's text. Each error goes on from the key, and says what to write.

use std::num::IntErrorKind;
use std::time::Duration;

use bytesize::ByteSize;
use jiff::{SignedDuration, Span, SpanRelativeTo};

use super::spelling::fold;

/// The words for an enum's values. The first word for a value is the one that reports show.
pub(super) type Words<T> = &'static [(&'static str, T)];

const FLAGS: Words<bool> = &[
    ("true", true),
    ("false", false),
    ("yes", true),
    ("no", false),
    ("on", true),
    ("off", false),
    ("1", true),
    ("0", false),
];

/// The smallest stack that threads are given, so anything under it lacks a unit.
const MIN_STACK: ByteSize = ByteSize::kib(16);

pub(super) fn count(text: &str) -> Result<usize, String> {
    let number = text.replace('_', "").parse::<usize>();
    number.map_err(|error| match error.kind() {
        IntErrorKind::PosOverflow => format!("is {text:?}, which is too large; lower it"),
        _ if text.starts_with('-') => {
            format!("is {text:?}, which is negative; write a whole number from 0")
        }
        _ => format!("is {text:?}; write a whole number in plain digits, such as 8"),
    })
}

pub(super) fn ratio(text: &str) -> Result<f64, String> {
    let ratio = text.parse::<f64>().ok();
    ratio
        .filter(|ratio| ratio.is_finite() && *ratio >= 0.0)
        .ok_or_else(|| format!("is {text:?}; write a ratio of wait to compute from 0, such as 9.5"))
}

pub(super) fn duration(text: &str) -> Result<Duration, String> {
    match text.parse::<f64>() {
        Ok(0.0) => return Ok(Duration::ZERO),
        Ok(number) if number.is_finite() && number > 0.0 => {
            return Err(format!(
                "is {text}, which has no unit; write \"{text}s\" for seconds or \"{text}ms\" for milliseconds"
            ));
        }
        _ => {}
    }
    // `1,500s` would be read as a second and a half.
    if text.contains(',') {
        return Err(format!(
            "is {text:?}; write it without commas, such as \"1500s\" or \"1.5s\""
        ));
    }
    let span = text.to_lowercase().parse::<Span>();
    let signed = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    signed.and_then(Duration::try_from).map_err(|_| {
        format!("is {text:?}; write a duration from 0, such as \"500ms\", \"60s\" or \"PT1M\"")
    })
}

pub(crate) fn show_duration(duration: Duration) -> String {
    let signed = SignedDuration::try_from(duration).unwrap_or(SignedDuration::MAX);
    format!("{signed:#}")
}

pub(super) fn stack_size(text: &str) -> Result<usize, String> {
    let size = text.parse::<ByteSize>().ok();
    size.filter(|size| *size >= MIN_STACK)
        .and_then(|size| size.as_u64().try_into().ok())
        .ok_or_else(|| format!("is {text:?}; write a size from {MIN_STACK}, such as \"2MiB\""))
}

pub(super) fn flag(text: &str) -> Result<bool, String> {
    word(text, FLAGS).map_err(|_| format!("is {text:?}; write true or false"))
}

pub(super) fn word<T: Copy + PartialEq>(text: &str, words: Words<T>) -> Result<T, String> {
    let is_word = text.starts_with(char::is_alphanumeric);
    let found = words.iter().find(|(word, _)| fold(word) == fold(text));
    found
        .filter(|_| is_word)
        .map(|&(_, value)| value)
        .ok_or_else(|| {
            let main = words
                .iter()
                .filter(|(word, value)| show_word(*value, words) == *word);
            let main: Vec<_> = main.map(|(word, _)| *word).collect();
            format!("is {text:?}; write one of: {}", main.join(", "))
        })
}

pub(super) fn show_word<T: PartialEq>(value: T, words: Words<T>) -> &'static str {
    let found = words.iter().find(|(_, other)| *other == value);
    found.map_or("other", |(word, _)| word)
}

/// A value that `none` or `unbounded` turns off. `off` is the one of these to suggest.
pub(super) fn optional<T>(
    text: &str,
    off: &str,
    read: fn(&str) -> Result<T, String>,
) -> Result<Option<T>, String> {
    if ["none", off].contains(&text.to_lowercase().as_str()) {
        return Ok(None);
    }
    read(text)
        .map(Some)
        .map_err(|problem| format!("{problem}, or \"{off}\""))
}

/// The items of a list with commas.
pub(super) fn list(text: &str) -> impl Iterator<Item = String> {
    let items = text.split(',').map(str::trim);
    items.filter(|item| !item.is_empty()).map(String::from)
}
