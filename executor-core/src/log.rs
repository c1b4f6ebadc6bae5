//! Messages for operators: through `tracing`, or on standard error when nobody subscribes.

use std::io::{self, Write};

use tracing::subscriber::NoSubscriber;

use crate::unwind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Info,
    Warn,
    Error,
}

/// Writes one line. Names and panic messages come from users, so control characters are escaped.
pub(crate) fn write(level: Level, message: &str) {
    let mut line = String::with_capacity(message.len());
    for character in message.chars() {
        if character.is_control() {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    unwind::contain(|| {
        if tracing::dispatcher::get_default(|dispatch| dispatch.is::<NoSubscriber>()) {
            // A closed standard error leaves no other place to complain.
            let _ = writeln!(io::stderr(), "offload: {line}");
            return;
        }
        match level {
            Level::Info => tracing::info!(target: "offload", "{line}"),
            Level::Warn => tracing::warn!(target: "offload", "{line}"),
            Level::Error => tracing::error!(target: "offload", "{line}"),
        }
    });
}
