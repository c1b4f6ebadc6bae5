//! Holds workers, so that tasks stay queued.

use std::sync::OnceLock;

use tokio::sync::Notify;

static ARRIVED: Notify = Notify::const_new();
static OPEN: OnceLock<()> = OnceLock::new();

/// Blocks until the gate is open.
pub(super) fn pass() {
    ARRIVED.notify_one();
    OPEN.wait();
}

/// Resolves when one more worker has reached the gate.
pub(crate) async fn arrival() {
    ARRIVED.notified().await;
}

pub(crate) fn open() {
    OPEN.get_or_init(|| ());
}
