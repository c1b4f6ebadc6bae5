use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use offload_tokio::Outcome;

/// A count for each outcome.
#[derive(Default)]
pub(super) struct Tally([AtomicU64; Outcome::ALL.len()]);

impl Tally {
    pub(super) fn add(&self, outcome: impl Into<Outcome>) {
        self.0[outcome.into() as usize].fetch_add(1, SeqCst);
    }

    pub(super) fn get(&self, outcome: Outcome) -> u64 {
        self.0[outcome as usize].load(SeqCst)
    }
}
