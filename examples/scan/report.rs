//! What the scan prints: progress on standard error, and then a report on standard output.

use std::cell::Cell;
use std::convert::Infallible;
use std::fmt::{self, Display};
use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::Duration;

use offload_tokio::{Executor, Outcome};

use crate::digest::Digest;

/// Running counts. Only the runtime's one thread touches them.
#[derive(Default)]
pub(crate) struct Progress {
    files: Cell<u64>,
    bytes: Cell<u64>,
    skipped: Cell<u64>,
}

impl Progress {
    pub(crate) fn read(&self, bytes: usize) {
        self.bytes.update(|sum| sum + bytes as u64);
    }

    pub(crate) fn finish_file(&self) {
        self.files.update(|files| files + 1);
    }

    pub(crate) fn skip(&self, path: &Path, reason: impl Display) {
        self.skipped.update(|skipped| skipped + 1);
        eprintln!("{}skipped {path:?}: {reason}", erase_line());
    }

    /// Keeps one line up to date on a terminal, and adds a line now and then to a log.
    pub(crate) async fn show(&self) -> Infallible {
        let (period, end) = if io::stderr().is_terminal() {
            (Duration::from_millis(100), "")
        } else {
            (Duration::from_secs(1), "\n")
        };
        loop {
            tokio::time::sleep(period).await;
            self.print(end);
        }
    }

    /// Prints the last line of progress, and returns how many entries were skipped.
    pub(crate) fn finish(self) -> u64 {
        self.print("\n");
        self.skipped.get()
    }

    fn print(&self, end: &str) {
        let (files, megabytes) = (self.files.get(), self.bytes.get() as f64 / 1e6);
        eprint!("{}read {files} files, {megabytes:.1} MB{end}", erase_line());
    }
}

fn erase_line() -> &'static str {
    if io::stderr().is_terminal() {
        "\r\x1b[K"
    } else {
        ""
    }
}

pub(crate) struct Report<'a> {
    pub(crate) root: &'a Path,
    pub(crate) total: Digest,
    pub(crate) skipped: u64,
    pub(crate) elapsed: Duration,
    pub(crate) executors: Vec<Executor>,
    pub(crate) worst_delay: Duration,
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "\nScanned {:?} in {:.1?}\n", self.root, self.elapsed)?;
        writeln!(f, "files        {}", self.total.files)?;
        writeln!(f, "skipped      {}", self.skipped)?;
        writeln!(f, "read         {} bytes", self.total.bytes)?;
        writeln!(f, "compressed   {} bytes", self.total.compressed_bytes)?;
        writeln!(f, "fingerprint  {}", hex::encode(self.total.fingerprint))?;

        writeln!(
            f,
            "\nexecutor  threads     tasks  failed   mean wait    p99 wait    mean run     p99 run"
        )?;
        for executor in &self.executors {
            let stats = executor.stats();
            let tasks = &stats.tasks;
            let failed = tasks.ended() - tasks.count(Outcome::Succeeded);
            write!(
                f,
                "{:8}{:9}{:10}{failed:8}",
                executor.name(),
                stats.threads,
                tasks.submitted
            )?;
            for times in [&tasks.queue_wait, &tasks.run_time] {
                write!(f, "{:>12.1?}{:>12.1?}", times.mean(), times.quantile(0.99))?;
            }
            writeln!(f)?;
        }

        writeln!(
            f,
            "\nWorst delay of a 1 ms timer on the runtime: {:.1?}",
            self.worst_delay
        )
    }
}
