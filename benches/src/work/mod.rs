//! What tasks do.
//!
//! Every task returns its id plus a constant of its kind of work, so a caller can check each
//! result with one addition.

pub(crate) mod gate;
mod storage;

use std::hint::black_box;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

/// About 100 µs at 3 GHz. A count of steps, since a task that watched the clock would be credited
/// for time spent pre-empted.
const COMPUTE_STEPS: u32 = 60_000;

/// The body of a task.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Work {
    /// Nothing.
    Tiny,
    /// A point read, on a connection that the worker keeps.
    Sqlite,
    /// Reads a small file from the page cache.
    File,
    /// Hashes 4 KiB.
    Sha256,
    /// Sleeps for 1 ms.
    Sleep,
    /// About 100 µs of arithmetic.
    Compute,
    /// About 1 ms of arithmetic.
    Bulk,
    /// Holds the worker until the [gate] opens.
    Gate,
}

impl Work {
    /// Writes the files that the work reads, which last as long as the result.
    pub(crate) fn prepare(self) -> Result<Option<TempDir>> {
        match self {
            Self::Sqlite => storage::create_database().map(Some),
            Self::File => storage::create_files().map(Some),
            _ => Ok(None),
        }
    }

    /// Not inlined, so that every contender runs the same machine code.
    #[inline(never)]
    fn run(self, id: u32) -> u64 {
        let constant = match self {
            Self::Tiny => 1,
            Self::Sqlite => storage::read_record(id),
            Self::File => storage::read_file(id),
            Self::Sha256 => Sha256::digest(black_box(&[0x5a; 4096]))[0].into(),
            Self::Sleep => {
                thread::sleep(Duration::from_millis(1));
                1
            }
            Self::Compute => compute(COMPUTE_STEPS),
            Self::Bulk => compute(10 * COMPUTE_STEPS),
            Self::Gate => {
                gate::pass();
                1
            }
        };
        u64::from(id) + u64::from(constant)
    }
}

/// A chain in which each step needs the one before.
fn compute(steps: u32) -> u32 {
    (0..steps).fold(black_box(1), |x: u32, _| {
        (x ^ (x >> 15)).wrapping_mul(0x9e37_79b1)
    })
}

/// Checks the results of one kind of work.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Checker {
    constant: u64,
}

impl Checker {
    /// Runs the work once, on this thread, to learn the right answer.
    pub(crate) fn new(work: Work) -> Self {
        Self {
            constant: work.run(0),
        }
    }

    pub(crate) fn check(self, id: u32, result: u64) {
        assert_eq!(result, u64::from(id) + self.constant, "a wrong result");
    }
}

/// Work together with the argument that travels to the worker.
pub(crate) trait Task: Send + 'static {
    fn new(work: Work, id: u32) -> Self;

    fn run(self) -> u64;
}

/// A task of eight bytes.
#[derive(Debug)]
pub(crate) struct Word {
    work: Work,
    pub(crate) id: u32,
}

impl Task for Word {
    fn new(work: Work, id: u32) -> Self {
        Self { work, id }
    }

    fn run(self) -> u64 {
        self.work.run(self.id)
    }
}

/// A task that holds 4 KiB by value.
#[derive(Debug)]
pub(crate) struct Array(Word, [u8; 4096]);

impl Task for Array {
    fn new(work: Work, id: u32) -> Self {
        Self(Word::new(work, id), black_box([1; 4096]))
    }

    fn run(self) -> u64 {
        black_box(&self.1);
        self.0.run()
    }
}

/// A task that owns 1 MB on the heap.
#[derive(Debug)]
pub(crate) struct Buffer(Word, Vec<u8>);

impl Task for Buffer {
    fn new(work: Work, id: u32) -> Self {
        Self(Word::new(work, id), vec![1; 1_000_000])
    }

    fn run(self) -> u64 {
        black_box(&self.1);
        self.0.run()
    }
}
