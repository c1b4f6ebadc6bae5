//! Putting a thread to sleep until it is signalled, or until a future is ready.

use std::cell::Cell;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Wake, Waker};

use crate::clock::Tick;
use crate::runtime::Activity;
use crate::sync::atomic::{AtomicU8, Ordering};
use crate::sync::{per_thread, thread};

const AWAKE: u8 = 0;
const ASLEEP: u8 = 1;
const SIGNALLED: u8 = 2;

/// Wakes the thread that made it. Unlike a bare `unpark`, a signal cannot be used up by user code
/// that parks the same thread.
#[derive(Debug)]
pub(crate) struct Signal {
    state: AtomicU8,
    thread: thread::Thread,
    /// Told while the thread sleeps, if it sleeps in a body that a simulated clock waits for.
    activity: OnceLock<Arc<dyn Activity>>,
}

impl Signal {
    pub(crate) fn new() -> Arc<Self> {
        let (state, thread) = (AtomicU8::new(AWAKE), thread::current());
        Arc::new(Self {
            state,
            thread,
            activity: OnceLock::new(),
        })
    }

    pub(crate) fn notify(&self) {
        if self.state.swap(SIGNALLED, Ordering::AcqRel) == ASLEEP {
            // The waker counts the sleeper as active again, before its own activity ends.
            self.activity.get().inspect(|activity| activity.add(1));
            self.thread.unpark();
        }
    }

    /// Sleeps until notified or until `deadline`. An earlier notification counts. Returns whether
    /// there was one.
    pub(crate) fn wait_until(&self, deadline: Tick) -> bool {
        if self
            .state
            .compare_exchange(AWAKE, ASLEEP, Ordering::AcqRel, Ordering::Acquire)
            .is_ok()
        {
            self.activity.get().inspect(|activity| activity.add(-1));
            while self.state.load(Ordering::Acquire) == ASLEEP && park_until(deadline) {}
        }
        self.state.swap(AWAKE, Ordering::AcqRel) == SIGNALLED
    }
}

/// Parks the thread, and returns whether the deadline is still ahead.
fn park_until(deadline: Tick) -> bool {
    if deadline == Tick::NEVER {
        thread::park();
        return true;
    }
    #[cfg(not(offload_loom))]
    thread::park_timeout((deadline - Tick::now()).into());
    #[cfg(offload_loom)]
    crate::models::sleep_until(deadline);
    Tick::now() < deadline
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.notify();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.notify();
    }
}

per_thread! {
    /// Saves `block_on` an allocation. A nested call finds it taken and makes its own.
    static SPARE: Cell<Option<(Arc<Signal>, Waker)>> = Cell::new(None);
}

/// Runs a future on this thread, sleeping whenever it is pending.
pub(crate) fn block_on<F: Future>(future: F, activity: Option<&Arc<dyn Activity>>) -> F::Output {
    let spare = SPARE
        .try_with(Cell::take)
        .ok()
        .flatten()
        .filter(|_| activity.is_none());
    let (signal, waker) = spare.unwrap_or_else(|| {
        let signal = Signal::new();
        activity.inspect(|&activity| _ = signal.activity.set(activity.clone()));
        (signal.clone(), Waker::from(signal))
    });
    let mut future = pin!(future);
    let output = loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => break output,
            Poll::Pending => _ = signal.wait_until(Tick::NEVER),
        }
    };
    if activity.is_none() {
        let _ = SPARE.try_with(|spare| spare.set(Some((signal, waker))));
    }
    output
}
