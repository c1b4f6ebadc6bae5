//! The limits and policies that every kind of executor shares.

use std::time::Duration;

/// When an executor grows past its core threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Growth {
    /// Only once the queue is full, as in the JDK.
    #[default]
    QueueFirst,
    /// Whenever no worker is free. Tasks queue only once the maximum is reached.
    ThreadsFirst,
}

/// What an executor does with a call when every thread is busy and the queue is full.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WhenFull {
    /// The task joins a first-come waiting line. The call still returns its handle at once, and
    /// awaiting the handle slows the caller without blocking its thread.
    #[default]
    Wait,
    /// The handle resolves as [`Rejected`](crate::ErrorKind::Rejected).
    Reject,
    /// The calling thread runs the body, even if it is a runtime thread. Two sorts of task wait
    /// instead: one over its function's `max_concurrency`, and an async body called inside a
    /// runtime, which could wait for a timer that its own thread must fire.
    CallerRuns,
    /// The new task's handle resolves as [`Discarded`](crate::ErrorKind::Discarded).
    DiscardNewest,
    /// The oldest queued task of the lowest priority is discarded to make room.
    DiscardOldest,
}

/// Which task in the backlog starts first. Within a level it is first come, first served.
///
/// A level that has been passed over eight times goes next, so no task starves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Priority {
    /// After the others.
    Low,
    /// The default.
    #[default]
    Normal,
    /// Before the others.
    High,
}

/// An executor's limits and policies. The methods of [`ThreadPool`](crate::ThreadPool) describe
/// them; this type is for reading them back and for writing a [`Kind`](crate::Kind).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// Workers kept while idle. `None` means as many as `max_threads`.
    pub core_threads: Option<usize>,
    /// The most tasks that run at once.
    pub max_threads: usize,
    /// The most tasks that are accepted and have no worker. `None` means no limit.
    pub queue_capacity: Option<usize>,
    /// How long a spare worker stays idle before it stops.
    pub keep_alive: Duration,
    /// Whether `keep_alive` applies to core workers too.
    pub core_timeout: bool,
    /// Whether the core workers start with the executor.
    pub prestart: bool,
    /// When the executor grows past its core.
    pub growth: Growth,
    /// What happens to a call when the executor is full.
    pub when_full: WhenFull,
    /// The most tasks in the waiting line. `None` means no limit.
    pub max_waiting: Option<usize>,
    /// The most tasks in the waiting line whose handle was dropped.
    pub max_unattended: usize,
    /// How long a task may take to start.
    pub queue_timeout: Option<Duration>,
    /// How long a backlog may stand still before the executor counts as stalled.
    pub stall_after: Duration,
    /// Whether queue wait, run time and CPU time are recorded.
    pub timings: bool,
}

/// Java's `Integer.MAX_VALUE`, which Spring configurations use to mean "no limit".
const JAVA_UNBOUNDED: usize = i32::MAX as usize;

impl Settings {
    /// The defaults, for at most `max_threads` tasks at once.
    pub fn new(max_threads: usize) -> Self {
        Self {
            core_threads: None,
            max_threads,
            queue_capacity: Some(1024),
            keep_alive: Duration::from_secs(60),
            core_timeout: false,
            prestart: false,
            growth: Growth::default(),
            when_full: WhenFull::default(),
            max_waiting: None,
            max_unattended: 10_000,
            queue_timeout: None,
            stall_after: Duration::from_secs(10),
            timings: true,
        }
    }

    #[inline]
    pub(crate) fn core(&self) -> usize {
        self.core_threads.unwrap_or(self.max_threads)
    }

    /// The queue's capacity, if it has one in practice.
    #[inline]
    pub(crate) fn queue_bound(&self) -> Option<usize> {
        self.queue_capacity
            .filter(|&capacity| capacity < JAVA_UNBOUNDED)
    }

    #[inline]
    pub(crate) fn capacity(&self) -> usize {
        self.queue_bound().unwrap_or(usize::MAX)
    }

    /// The ways in which these settings cannot do what they say, each with its fix.
    pub(crate) fn problems(&self) -> Vec<String> {
        let (core, max) = (self.core(), self.max_threads);
        let mut problems = Vec::new();
        if max == 0 {
            problems.push("max_threads is 0, so no task could run; set it to 1 or more".into());
        } else if core > max {
            problems.push(format!(
                "core_threads ({core}) is above max_threads ({max}); \
                 lower core_threads or raise max_threads"
            ));
        }
        if self.growth == Growth::QueueFirst && self.queue_bound().is_none() && max > core.max(1) {
            problems.push(format!(
                "max_threads ({max}) is never reached, because threads past core_threads ({core}) \
                 start only when the queue is full and the queue is unbounded; \
                 set a queue_capacity, use ThreadsFirst growth, or make the two equal"
            ));
        }
        if self.when_full == WhenFull::DiscardOldest && self.capacity() == 0 {
            problems.push(
                "DiscardOldest has nothing to discard when queue_capacity is 0; \
                 give it a queue, or use DiscardNewest"
                    .into(),
            );
        }
        if self.queue_timeout == Some(Duration::ZERO) {
            problems.push(
                "a queue_timeout of 0 would fail tasks at random; \
                 to refuse what cannot start at once, use queue_capacity 0 with Reject"
                    .into(),
            );
        }
        if self.stall_after < Duration::from_millis(1) {
            problems.push("stall_after is under 1 ms, which any backlog exceeds; raise it".into());
        }
        problems
    }
}

/// Writes the builder methods for the backlog, which every kind of executor has, into an `impl`
/// of a type with a `settings: Settings` field.
#[doc(hidden)]
#[macro_export]
macro_rules! backlog_methods {
    () => {
        /// Sets how many tasks may be accepted while no worker is free. The default is 1,024, and
        /// 0 means direct hand-off. Memory is used only as the queue fills.
        pub fn queue_capacity(mut self, tasks: usize) -> Self {
            self.settings.queue_capacity = Some(tasks);
            self
        }

        /// Accepts every call, so that only memory limits the backlog.
        pub fn unbounded_queue(mut self) -> Self {
            self.settings.queue_capacity = None;
            self
        }

        /// Sets what happens to a call when the executor is full. The default is to wait.
        pub fn when_full(mut self, policy: $crate::WhenFull) -> Self {
            self.settings.when_full = policy;
            self
        }

        /// Rejects a call when this many are already waiting. By default there is no limit, since
        /// each waiting task holds up its own caller.
        pub fn max_waiting(mut self, tasks: usize) -> Self {
            self.settings.max_waiting = Some(tasks);
            self
        }

        /// Sets how many waiting tasks may have had their handle dropped. These hold up no caller,
        /// so past this bound they are rejected and reported. The default is 10,000.
        pub fn max_unattended(mut self, tasks: usize) -> Self {
            self.settings.max_unattended = tasks;
            self
        }

        /// Fails a task that has not started this long after its call, even if every worker is
        /// stuck.
        pub fn queue_timeout(mut self, timeout: ::std::time::Duration) -> Self {
            self.settings.queue_timeout = Some(timeout);
            self
        }

        /// Sets how long a backlog may stand still before the executor is reported as stalled.
        /// The default is 10 seconds; raise it for an executor whose tasks take longer.
        pub fn stall_after(mut self, time: ::std::time::Duration) -> Self {
            self.settings.stall_after = time;
            self
        }

        /// Sets whether queue wait, run time and CPU time are recorded, as they are by default.
        /// Outcomes are always counted.
        pub fn timings(mut self, record: bool) -> Self {
            self.settings.timings = record;
            self
        }
    };
}
