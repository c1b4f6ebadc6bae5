//! Finds the regular files under a folder, and says why anything else is left out.

use std::path::{Path, PathBuf};

use offload_tokio::offload;
use tokio::sync::mpsc;
use walkdir::{DirEntry, WalkDir};

/// Something under the root, by its path from the root.
pub(crate) enum Found {
    File(PathBuf),
    Skipped { path: PathBuf, reason: String },
}

/// The channel is bounded, so the walk never runs far ahead of the scan.
#[offload(executor = "io")]
pub(crate) fn walk(root: &Path, sender: mpsc::Sender<Found>) {
    let relative = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
    let mut entries = WalkDir::new(root).min_depth(1).into_iter();
    while let Some(entry) = entries.next() {
        let found = match entry {
            Ok(entry) if entry.file_type().is_file() => Found::File(relative(entry.path())),
            Ok(entry) => {
                let Some(reason) = reason_to_skip(&entry) else {
                    continue;
                };
                if entry.file_type().is_dir() {
                    entries.skip_current_dir();
                }
                Found::Skipped {
                    path: relative(entry.path()),
                    reason: reason.into(),
                }
            }
            Err(error) => Found::Skipped {
                path: relative(error.path().unwrap_or(root)),
                reason: error
                    .io_error()
                    .map_or(error.to_string(), ToString::to_string),
            },
        };
        if sender.blocking_send(found).is_err() {
            return;
        }
    }
}

/// For anything but a regular file. A link may lead in a circle, and a pipe may never end.
fn reason_to_skip(entry: &DirEntry) -> Option<&'static str> {
    match entry.file_name().to_str() {
        _ if entry.file_type().is_symlink() => Some("a symbolic link"),
        _ if !entry.file_type().is_dir() => Some("not a regular file"),
        Some("target") => Some("build output"),
        Some(".git") => Some("version history"),
        _ => None,
    }
}
