//! One thread for every deadline, since deadlines must fire when all workers are stuck.
//!
//! It starts with the first deadline and sleeps for good when none is left.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::thread;

use crate::clock::Tick;
use crate::log::{self, Level};
use crate::sync::lock;
use crate::unwind;

/// Something with a deadline.
pub(crate) trait Alarm: Send + Sync {
    fn ring(self: Arc<Self>);
}

struct Timer {
    /// At most one entry an alarm, so this is about as long as the list of executors.
    alarms: Vec<(Tick, Weak<dyn Alarm>)>,
    running: bool,
}

static TIMER: Mutex<Timer> = Mutex::new(Timer {
    alarms: Vec::new(),
    running: false,
});
static CHANGED: Condvar = Condvar::new();
static FAILED: AtomicBool = AtomicBool::new(false);

/// Whether the last attempt to start the thread failed, so that no alarm rings for now.
#[inline]
pub(crate) fn has_failed() -> bool {
    FAILED.load(Ordering::Relaxed)
}

/// Rings `alarm` once, at `time` or at the time it is already set for, whichever is earlier.
pub(crate) fn set(alarm: Weak<dyn Alarm>, time: Tick) {
    if cfg!(offload_loom) {
        // The models have no deadlines, and must hold without the watchdog's second look.
        return;
    }
    let mut timer = lock(&TIMER);
    timer.alarms.retain(|(_, alarm)| alarm.strong_count() > 0);
    match timer
        .alarms
        .iter_mut()
        .find(|(_, other)| other.ptr_eq(&alarm))
    {
        Some((set_for, _)) => *set_for = time.min(*set_for),
        None => timer.alarms.push((time, alarm)),
    }
    if timer.running {
        return CHANGED.notify_one();
    }
    let spawned = thread::Builder::new()
        .name("offload-timer".into())
        .spawn(run);
    timer.running = spawned.is_ok();
    let failed_before = FAILED.swap(spawned.is_err(), Ordering::Relaxed);
    drop(timer);
    if !failed_before && let Err(error) = spawned {
        log::write(
            Level::Error,
            &format!("no timer thread, so deadlines will be late: {error}"),
        );
    }
}

fn run() {
    let mut timer = lock(&TIMER);
    loop {
        let now = Tick::now();
        let earliest = timer.alarms.iter().map(|&(time, _)| time).zip(0..).min();
        timer = match earliest {
            Some((time, index)) if time <= now => {
                let (_, alarm) = timer.alarms.swap_remove(index);
                drop(timer);
                unwind::contain(|| alarm.upgrade().into_iter().for_each(Alarm::ring));
                lock(&TIMER)
            }
            Some((time, _)) => {
                let woken = CHANGED.wait_timeout(timer, (time - now).into());
                woken.unwrap_or_else(PoisonError::into_inner).0
            }
            None => CHANGED.wait(timer).unwrap_or_else(PoisonError::into_inner),
        };
    }
}
