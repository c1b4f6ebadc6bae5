//! Hashes and compresses every file in a folder, while the async runtime stays responsive.
//!
//! ```text
//! cargo run --release -p offload-examples [-- FOLDER]
//! ```
//!
//! Files are read on `io` and digested on `cpu`. The runtime has a single thread, so any blocking
//! work that landed on it would show in the delay of the 1 ms timer that runs beside the scan.
//! Nothing is written: the compressed bytes are only counted.

mod digest;
mod report;
mod walk;

use std::cell::RefCell;
use std::convert::Infallible;
use std::env;
use std::fs::{self, File};
use std::io::{self, Read, Take, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use futures::{StreamExt, stream};
use offload_tokio::{ThreadPool, offload};
use tokio::sync::mpsc;

use digest::{Digest, Digester};
use report::{Progress, Report};
use walk::Found;

/// Each open file holds one chunk at a time, so these two bound the memory that a scan needs.
const OPEN_FILES: usize = 32;
const CHUNK_BYTES: u64 = 256 * 1024;

/// Stops at the file's present length, so that a growing log cannot keep the scan going.
#[offload(executor = "io")]
fn open(path: PathBuf) -> io::Result<Take<File>> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    Ok(file.take(length))
}

#[offload(executor = "io")]
fn read_chunk(mut file: Take<File>) -> io::Result<(Take<File>, Vec<u8>)> {
    let mut chunk = Vec::with_capacity(file.limit().min(CHUNK_BYTES) as usize);
    file.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)?;
    Ok((file, chunk))
}

async fn digest_file(root: &Path, path: &Path, progress: &Progress) -> io::Result<Digest> {
    let mut file = open(root.join(path)).await??;
    let mut digester = Digester::new(path).await?;
    loop {
        let (rest, chunk) = read_chunk(file).await??;
        if chunk.is_empty() {
            return digester.finish().await?;
        }
        progress.read(chunk.len());
        digester = digester.absorb(chunk).await??;
        file = rest;
    }
}

/// Digests the files as the walk finds them, and returns their total.
async fn scan(root: &Path, progress: &Progress) -> anyhow::Result<Digest> {
    let (sender, mut receiver) = mpsc::channel(OPEN_FILES);
    let walk = walk::walk(root, sender);
    let total = RefCell::new(Digest::default());
    stream::poll_fn(|cx| receiver.poll_recv(cx))
        .for_each_concurrent(OPEN_FILES, async |found| match found {
            Found::File(path) => match digest_file(root, &path, progress).await {
                Ok(digest) => {
                    *total.borrow_mut() += digest;
                    progress.finish_file();
                }
                Err(error) => progress.skip(&path, error),
            },
            Found::Skipped { path, reason } => progress.skip(&path, reason),
        })
        .await;
    walk.await?;
    Ok(total.into_inner())
}

/// Sleeps for 1 ms again and again, and keeps the most that it overslept.
async fn watch_timer(worst: &mut Duration) -> Infallible {
    const PERIOD: Duration = Duration::from_millis(1);
    loop {
        let due = Instant::now() + PERIOD;
        tokio::time::sleep_until(due.into()).await;
        *worst = due.elapsed().max(*worst);
    }
}

fn folder_from_arguments() -> anyhow::Result<PathBuf> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let folder = match &env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => checkout,
        [folder] if folder != "--help" => folder.into(),
        _ => bail!("usage: scan [FOLDER]"),
    };
    fs::read_dir(&folder)
        .and_then(|_| folder.canonicalize())
        .with_context(|| format!("cannot scan {folder:?}; name a folder that you may read"))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let root = folder_from_arguments()?;
    let registry = offload_tokio::registry()
        .executor("io", ThreadPool::new(8))
        .executor("cpu", ThreadPool::cpu())
        .install()?;

    let (start, progress) = (Instant::now(), Progress::default());
    let mut worst_delay = Duration::ZERO;
    let total = tokio::select! {
        biased;
        never = watch_timer(&mut worst_delay) => match never {},
        never = progress.show() => match never {},
        total = scan(&root, &progress) => total?,
    };

    let report = Report {
        root: &root,
        total,
        skipped: progress.finish(),
        elapsed: start.elapsed(),
        executors: registry.executors(),
        worst_delay,
    };
    write!(io::stdout(), "{report}")?;

    registry.shutdown(Duration::from_secs(30)).await;
    Ok(())
}
