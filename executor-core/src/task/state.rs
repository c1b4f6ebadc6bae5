//! Every state transition of a task.
//!
//! Flags are only ever set, each by one atomic operation that also reads the others. Of two racing
//! transitions, the second therefore sees the first, and does whatever needs both.

use std::any::Any;
use std::sync::Arc;
use std::task::{Poll, Waker};

use crate::error::ErrorKind;
use crate::sync::Mutex;
use crate::sync::atomic::AtomicU16;
use crate::sync::atomic::Ordering::{AcqRel, Acquire};
use crate::unwind;

/// The body has begun.
const STARTED: u16 = 1 << 0;
/// The result is stored.
const ENDED: u16 = 1 << 1;
/// The handle may take the result. This comes after the worker is free, so that a caller who sees
/// a result and calls again is never refused on account of the finished task.
const PUBLISHED: u16 = 1 << 2;
/// The handle has left a waker.
const AWAITED: u16 = 1 << 3;
/// The handle is gone.
const ABANDONED: u16 = 1 << 4;
const CANCELLED: u16 = 1 << 5;
const SHUT_DOWN: u16 = 1 << 6;
/// The deadline came before `ENDED`. The handle gets an error, whatever the body goes on to return.
const TIMED_OUT: u16 = 1 << 7;
/// It runs on a stand-in, in the place of a task that waits for it.
const LENT: u16 = 1 << 8;
/// The body has asked to hear of a stop.
const LISTENING: u16 = 1 << 9;
/// The scheduler has given it up. Set under that lock, ahead of the error being stored.
const REFUSED: u16 = 1 << 10;
/// Its handle is to publish the results in the outbox.
const COURIER: u16 = 1 << 11;

/// Why a task is asked to stop.
#[derive(Clone, Copy, Debug)]
#[repr(u16)]
pub(crate) enum Stop {
    Cancelled = CANCELLED,
    ShutDown = SHUT_DOWN,
}

/// Who deals with a result that has just been stored.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Recipient {
    Handle,
    /// The handle is gone, so the worker disposes of it.
    Nobody,
    /// The handle already has its `TimedOut`, so the worker disposes of it.
    TooLate,
}

/// What a dropped handle must deal with.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Leftover {
    Nothing,
    Result,
    Timeout,
}

/// Hears when the running task is asked to stop. `offload-tokio` makes a cancellation token of it.
pub trait CancelListener: Any + Send + Sync {
    /// Called at least once after the task is cancelled, times out or is cut off by a shutdown.
    fn cancelled(&self);
}

pub(crate) struct State {
    flags: AtomicU16,
    wakers: Mutex<Wakers>,
}

#[derive(Default)]
struct Wakers {
    handle: Option<Waker>,
    on_stop: Option<Box<OnStop>>,
}

#[derive(Default)]
struct OnStop {
    body: Option<Waker>,
    listener: Option<Arc<dyn CancelListener>>,
}

impl State {
    #[inline]
    pub(crate) fn new() -> Self {
        Self {
            flags: AtomicU16::new(0),
            wakers: Mutex::new(Wakers::default()),
        }
    }

    #[inline]
    fn has(&self, flags: u16) -> bool {
        self.flags.load(Acquire) & flags != 0
    }

    /// Sets `flag` unless one of `unless` is set. Either way, returns the flags as they were.
    #[inline]
    fn set_unless(&self, flag: u16, unless: u16) -> Result<u16, u16> {
        self.flags.fetch_update(AcqRel, Acquire, |old| {
            (old & unless == 0).then_some(old | flag)
        })
    }

    #[inline]
    pub(crate) fn is_started(&self) -> bool {
        self.has(STARTED)
    }

    #[inline]
    pub(crate) fn is_published(&self) -> bool {
        self.has(PUBLISHED)
    }

    /// Whether a handle is asleep on it.
    #[inline]
    pub(crate) fn is_awaited(&self) -> bool {
        self.flags.load(Acquire) & (AWAITED | ABANDONED) == AWAITED
    }

    #[inline]
    pub(crate) fn is_courier(&self) -> bool {
        self.has(COURIER)
    }

    pub(crate) fn set_courier(&self) {
        self.flags.fetch_or(COURIER, AcqRel);
    }

    #[inline]
    pub(crate) fn is_timed_out(&self) -> bool {
        self.has(TIMED_OUT)
    }

    pub(crate) fn is_lent(&self) -> bool {
        self.has(LENT)
    }

    pub(crate) fn is_listening(&self) -> bool {
        self.has(LISTENING)
    }

    pub(crate) fn is_refused(&self) -> bool {
        self.has(REFUSED)
    }

    pub(crate) fn set_refused(&self) {
        self.flags.fetch_or(REFUSED, AcqRel);
    }

    pub(crate) fn set_lent(&self) {
        self.flags.fetch_or(LENT, AcqRel);
    }

    /// Why the task should stop, if it should.
    #[inline]
    pub(crate) fn stop_reason(&self) -> Option<ErrorKind> {
        match self.flags.load(Acquire) {
            flags if flags & TIMED_OUT != 0 => Some(ErrorKind::TimedOut),
            flags if flags & CANCELLED != 0 => Some(ErrorKind::Cancelled),
            flags if flags & SHUT_DOWN != 0 => Some(ErrorKind::ShutDown),
            _ => None,
        }
    }

    /// Marks the body as begun, unless the task was asked to stop.
    #[inline]
    pub(crate) fn try_start(&self) -> bool {
        self.set_unless(STARTED, CANCELLED | SHUT_DOWN | TIMED_OUT)
            .is_ok()
    }

    /// Marks the result as stored.
    #[inline]
    pub(crate) fn end(&self) -> Recipient {
        match self.flags.fetch_or(ENDED, AcqRel) {
            old if old & TIMED_OUT != 0 => Recipient::TooLate,
            old if old & ABANDONED != 0 => Recipient::Nobody,
            _ => Recipient::Handle,
        }
    }

    /// Lets the handle see the result, and returns whether that woke it.
    #[inline]
    pub(crate) fn publish(&self) -> bool {
        let awaited = self.flags.fetch_or(PUBLISHED, AcqRel) & AWAITED != 0;
        if awaited {
            let waker = self.wakers.lock().handle.take();
            unwind::contain(|| waker.into_iter().for_each(Waker::wake));
        }
        awaited
    }

    /// Ready once the result is published. Until then, `waker` is the one that is woken.
    pub(crate) fn poll_published(&self, waker: &Waker) -> Poll<()> {
        let waker = waker.clone();
        let _previous = self.wakers.lock().handle.replace(waker);
        if self.flags.fetch_or(AWAITED, AcqRel) & PUBLISHED == 0 {
            return Poll::Pending;
        }
        // Left here, it might be dropped by a worker.
        let _unused = self.wakers.lock().handle.take();
        Poll::Ready(())
    }

    /// Marks the handle as gone.
    pub(crate) fn abandon(&self) -> Leftover {
        let old = self.flags.fetch_or(ABANDONED, AcqRel);
        if old & AWAITED != 0 {
            let _waker = self.wakers.lock().handle.take();
        }
        match old {
            old if old & TIMED_OUT != 0 => Leftover::Timeout,
            old if old & ENDED != 0 => Leftover::Result,
            _ => Leftover::Nothing,
        }
    }

    /// Makes a timeout the outcome, unless the task has ended, and says who is left to receive it.
    /// The caller must then [`notify_stop`](Self::notify_stop) and publish.
    pub(crate) fn try_time_out(&self) -> Option<Recipient> {
        let old = self.set_unless(TIMED_OUT, ENDED).ok()?;
        Some(if old & ABANDONED == 0 {
            Recipient::Handle
        } else {
            Recipient::Nobody
        })
    }

    /// Asks the task to stop.
    pub(crate) fn stop(&self, reason: Stop) {
        if self.flags.fetch_or(reason as u16, AcqRel) & STARTED != 0 {
            self.notify_stop();
        }
    }

    /// The listener stays, so that it has been told when any call returns, even one that overtakes
    /// the first.
    pub(crate) fn notify_stop(&self) {
        let to_tell = |on_stop: &mut OnStop| (on_stop.body.take(), on_stop.listener.clone());
        let told = self.wakers.lock().on_stop.as_deref_mut().map(to_tell);
        if let Some((body, listener)) = told {
            unwind::contain(|| {
                listener
                    .into_iter()
                    .for_each(|listener| listener.cancelled())
            });
            unwind::contain(|| body.into_iter().for_each(Waker::wake));
        }
    }

    /// Has `waker` woken when the task is asked to stop, or now if it has been.
    pub(crate) fn wake_on_stop(&self, waker: &Waker) {
        let waker = waker.clone();
        let _previous = self
            .wakers
            .lock()
            .on_stop
            .get_or_insert_default()
            .body
            .replace(waker);
        if self.stop_reason().is_some() {
            self.notify_stop();
        }
    }

    /// The task's listener, which is `fresh` if it had none.
    pub(crate) fn listener(&self, fresh: &Arc<dyn CancelListener>) -> Arc<dyn CancelListener> {
        self.flags.fetch_or(LISTENING, AcqRel);
        let mut wakers = self.wakers.lock();
        let slot = &mut wakers.on_stop.get_or_insert_default().listener;
        let listener = slot.get_or_insert_with(|| fresh.clone()).clone();
        drop(wakers);
        if self.stop_reason().is_some() {
            listener.cancelled();
        }
        listener
    }
}
