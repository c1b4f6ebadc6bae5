//! Waiting, under one deadline, for the calls that some executors have already taken.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use crate::clock::Tick;
use crate::error::{Error, ErrorKind};
use crate::handle::blocking;
use crate::log::{self, Level};
use crate::runtime::Host;
use crate::scheduler::{Countdown, Phase};
use crate::stats::{ShutdownReport, TaskGroup};
use crate::sync::Mutex;
use crate::timer::{self, Alarm};
use crate::worker::{Engine, current};
use crate::{route, unwind};

/// The future of a `shutdown` call. The shutdown, and its deadline, go ahead whether or not this is
/// polled.
pub struct Shutdown {
    drain: Arc<Drain>,
    host: &'static dyn Host,
}

impl Shutdown {
    pub(crate) fn begin(
        engines: Vec<Arc<Engine>>,
        host: &'static dyn Host,
        deadline: Duration,
    ) -> Self {
        // Every executor's children must be recognised before any executor refuses a call.
        engines
            .iter()
            .for_each(|engine| engine.draining.store(true, Ordering::Release));
        Self {
            drain: Drain::begin(engines, Goal::Stop, deadline),
            host,
        }
    }

    /// Waits for the report from synchronous code.
    ///
    /// # Panics
    ///
    /// On a thread that drives async tasks. Use `.await` there.
    #[track_caller]
    pub fn blocking_wait(self) -> ShutdownReport {
        blocking::blocking_wait(self.host, self)
    }
}

impl Future for Shutdown {
    type Output = ShutdownReport;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<ShutdownReport> {
        self.drain.poll(cx)
    }
}

impl fmt::Debug for Shutdown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shutdown").finish_non_exhaustive()
    }
}

/// Blocks until the calls made so far and their children have ended, and reports those that outlast
/// `limit`. It closes nothing.
pub(crate) fn drain(engines: Vec<Arc<Engine>>, limit: Duration) {
    let drain = Drain::begin(engines, Goal::Wait, limit);
    blocking::block_on(std::future::poll_fn(|cx| drain.poll(cx)));
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    /// Refuse new calls, and cancel what is left at the deadline.
    Stop,
    /// Only wait.
    Wait,
}

struct Drain {
    goal: Goal,
    engines: Vec<Arc<Engine>>,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    /// Its waker is this drain, which keeps the drain alive until it concludes.
    countdown: Option<Arc<Countdown>>,
    /// Each executor's completions at the start.
    marks: Vec<Vec<u64>>,
    waker: Option<Waker>,
    report: Option<ShutdownReport>,
}

impl Drain {
    fn begin(engines: Vec<Arc<Engine>>, goal: Goal, limit: Duration) -> Arc<Self> {
        let deadline = Tick::now() + limit;
        let drain = Arc::new(Self {
            goal,
            engines,
            progress: Mutex::default(),
        });
        let countdown = Countdown::new(
            (goal == Goal::Wait).then(route::new_epoch),
            drain.clone().into(),
        );
        let join = |engine: &Arc<Engine>| {
            engine.update(|scheduler, _, effects| {
                scheduler.join_countdown(&countdown);
                if goal == Goal::Stop {
                    scheduler.advance(Phase::Draining, effects);
                }
                scheduler.completions()
            })
        };
        let marks = drain.engines.iter().map(join).collect();
        *drain.progress.lock() = Progress {
            countdown: Some(countdown.clone()),
            marks,
            ..Progress::default()
        };
        countdown.start();
        if !countdown.is_zero() {
            timer::set(Arc::<Self>::downgrade(&drain), deadline);
        }
        drain
    }

    fn poll(&self, cx: &mut Context<'_>) -> Poll<ShutdownReport> {
        let waker = cx.waker().clone();
        let mut progress = self.progress.lock();
        if let Some(report) = &progress.report {
            return Poll::Ready(report.clone());
        }
        let previous = progress.waker.replace(waker);
        drop((progress, previous));
        current::with_occupant(|task| {
            if self
                .engines
                .iter()
                .any(|engine| engine.id == task.engine.id)
            {
                task.engine
                    .update(|scheduler, _, effects| scheduler.excuse(task.seat, effects));
            }
        });
        Poll::Pending
    }

    /// Runs when the count reaches zero or the deadline passes, whichever is first.
    fn conclude(&self) {
        let mut progress = self.progress.lock();
        let Some(countdown) = progress.countdown.take() else {
            return;
        };
        let marks = std::mem::take(&mut progress.marks);
        drop(progress);

        let mut report = ShutdownReport::default();
        for (engine, mark) in self.engines.iter().zip(marks) {
            let unfinished = engine.update(|scheduler, _, effects| {
                scheduler.leave_countdown(&countdown);
                if self.goal == Goal::Stop {
                    scheduler.stop(&mark, &mut report, effects);
                }
                scheduler.unfinished(&countdown)
            });
            if self.goal == Goal::Wait {
                unfinished
                    .iter()
                    .for_each(|group| report_unfinished(engine, group));
            }
        }
        if !report.is_clean() {
            log::write(
                Level::Warn,
                &format!("the shutdown deadline passed; {report}"),
            );
        }

        let mut progress = self.progress.lock();
        progress.report = Some(report);
        let waker = progress.waker.take();
        drop(progress);
        unwind::contain(|| waker.into_iter().for_each(Waker::wake));
    }
}

fn report_unfinished(engine: &Engine, group: &TaskGroup) {
    let error = Error::new(
        ErrorKind::ShutDown,
        engine.name.clone(),
        Some(group.function),
        group.location,
    );
    let note = format!(
        "{} unfinished at the end of `drain_timeout`, and lost if the process exits",
        group.count
    );
    engine.hooks.report(error.with_note(Some(note)));
}

impl Wake for Drain {
    fn wake(self: Arc<Self>) {
        self.conclude();
    }
}

impl Alarm for Drain {
    fn ring(self: Arc<Self>) {
        self.conclude();
    }
}
