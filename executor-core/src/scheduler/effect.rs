//! What the scheduler leaves for its caller to do after unlocking, since it may run user code.

use std::sync::Arc;
use std::task::Waker;

use smallvec::SmallVec;

use super::outbox::Results;
use super::{Assignment, Shift};
use crate::backlog::Entry;
use crate::clock::Tick;
use crate::error::{Cause, ErrorKind};
use crate::log::Level;
use crate::park::Signal;
use crate::task::Task;

pub(crate) type Effects = SmallVec<[Effect; 1]>;

pub(crate) enum Effect {
    /// Wake a parked worker.
    Signal(Arc<Signal>),
    /// Have the kind of executor start a worker.
    Start(Box<(Shift, Option<Assignment>)>),
    /// End a task that no worker has, or will finish. Its outcome is already counted.
    Fail(Box<Entry>, ErrorKind, Option<Cause>),
    /// Resolve the handle of a running task that passed its deadline.
    TimeOut {
        task: Task,
        report: bool,
    },
    /// Ask a running task to stop for a shutdown.
    Interrupt(Task),
    Publish(Results),
    /// Publish this task, whose handle is then to empty the outbox.
    Courier(Task),
    Wake(Waker),
    /// Call `Scheduler::alarm` at this time.
    SetAlarm(Tick),
    Log(Level, Box<str>),
    /// Tell the simulated clock.
    Activity(isize),
    /// Look again at the tasks that wait for this executor's backlog.
    ReviewWaits,
    /// The executor is closed and its last worker has gone.
    Release,
}

impl Effect {
    /// Lower ranks are carried out first, so that no worker, alarm or result waits for another task's
    /// destructor or hook.
    pub(crate) fn rank(&self) -> u8 {
        match self {
            Self::Signal(_) | Self::SetAlarm(_) => 0,
            Self::Publish(_) | Self::Courier(_) => 1,
            Self::Start(_) => 2,
            _ => 3,
        }
    }
}
