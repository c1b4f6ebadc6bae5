//! What to do with a new task: a pure function of the executor's counts and its settings.

use crate::settings::{Growth, Settings, WhenFull};

/// An executor's counts at one instant.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Load {
    pub(crate) threads: usize,
    /// Whether another worker may be started now.
    pub(crate) may_grow: bool,
    /// Workers that may take a task: asleep, waking or spinning.
    pub(crate) free: usize,
    /// Tasks in the backlog that any free worker may take.
    pub(crate) ready: usize,
    /// All tasks in the backlog.
    pub(crate) backlog: usize,
    /// Tasks in the backlog that are not yet accepted.
    pub(crate) waiting: usize,
}

impl Load {
    /// Tasks that a free worker is about to take. They use none of the queue's capacity.
    #[inline]
    pub(crate) fn handed_over(&self) -> usize {
        self.ready.min(self.free)
    }

    #[inline]
    pub(crate) fn queued(&self) -> usize {
        (self.backlog - self.waiting).saturating_sub(self.handed_over())
    }

    /// Free workers that no task has claimed.
    #[inline]
    pub(crate) fn spare_workers(&self) -> usize {
        self.free - self.handed_over()
    }

    /// Room in the queue for a newcomer, who may not pass those who wait.
    #[inline]
    pub(crate) fn spare_capacity(&self, settings: &Settings) -> usize {
        if self.waiting > 0 {
            0
        } else {
            settings.capacity().saturating_sub(self.queued())
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    /// Start a worker for this task, ahead of the queue.
    StartWorker,
    /// Put it in the backlog, for a free worker or as queued.
    Accept,
    /// Put it in the backlog, in the waiting line.
    Wait,
    Reject,
    RunOnCaller,
    DiscardNewest,
    DiscardOldest,
}

/// What the task itself allows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    /// It is under its function's `max_concurrency`.
    pub(crate) may_start: bool,
    pub(crate) may_run_on_caller: bool,
}

#[inline]
pub(crate) fn decide(load: Load, settings: &Settings, task: Candidate) -> Decision {
    let may_grow = task.may_start && load.may_grow;
    if may_grow && settings.growth == Growth::QueueFirst && load.threads < settings.core().max(1) {
        Decision::StartWorker
    } else if task.may_start && load.spare_workers() > 0 {
        Decision::Accept
    } else if may_grow && settings.growth == Growth::ThreadsFirst {
        Decision::StartWorker
    } else if load.spare_capacity(settings) > 0 {
        Decision::Accept
    } else if may_grow {
        Decision::StartWorker
    } else {
        when_full(load, settings, task)
    }
}

fn when_full(load: Load, settings: &Settings, task: Candidate) -> Decision {
    match settings.when_full {
        WhenFull::CallerRuns if task.may_start && task.may_run_on_caller => Decision::RunOnCaller,
        WhenFull::Wait | WhenFull::CallerRuns => match settings.max_waiting {
            Some(max) if load.waiting >= max => Decision::Reject,
            _ => Decision::Wait,
        },
        WhenFull::Reject => Decision::Reject,
        WhenFull::DiscardNewest => Decision::DiscardNewest,
        WhenFull::DiscardOldest => Decision::DiscardOldest,
    }
}

/// Whether tasks that are already in the backlog call for another worker, as they may after a
/// change of settings or the loss of a worker.
#[inline]
pub(crate) fn backlog_needs_worker(load: Load, settings: &Settings) -> bool {
    load.may_grow
        && load.ready > load.free
        && (load.threads < settings.core().max(1)
            || settings.growth == Growth::ThreadsFirst
            || load.waiting > 0)
}

#[cfg(test)]
mod tests {
    use super::Decision::*;
    use super::*;

    const TASK: Candidate = Candidate {
        may_start: true,
        may_run_on_caller: true,
    };

    /// Core 1, max 2, queue 1.
    fn decide_at(
        growth: Growth,
        threads: usize,
        free: usize,
        backlog: usize,
        task: Candidate,
    ) -> Decision {
        let settings = Settings {
            core_threads: Some(1),
            queue_capacity: Some(1),
            growth,
            ..Settings::new(2)
        };
        let load = Load {
            threads,
            may_grow: threads < 2,
            free,
            ready: backlog,
            backlog,
            waiting: 0,
        };
        decide(load, &settings, task)
    }

    #[test]
    fn queue_first_grows_only_when_the_queue_is_full() {
        let at =
            |threads, free, backlog| decide_at(Growth::QueueFirst, threads, free, backlog, TASK);
        assert_eq!(
            [at(0, 0, 0), at(1, 0, 0), at(1, 0, 1), at(2, 0, 1)],
            [StartWorker, Accept, StartWorker, Wait]
        );
    }

    #[test]
    fn threads_first_queues_only_at_the_maximum() {
        let at =
            |threads, free, backlog| decide_at(Growth::ThreadsFirst, threads, free, backlog, TASK);
        assert_eq!(
            [at(1, 1, 0), at(1, 0, 0), at(2, 0, 0), at(2, 0, 1)],
            [Accept, StartWorker, Accept, Wait]
        );
    }

    #[test]
    fn a_task_that_a_free_worker_will_take_uses_no_capacity() {
        assert_eq!(decide_at(Growth::QueueFirst, 2, 2, 2, TASK), Accept);
        assert_eq!(decide_at(Growth::QueueFirst, 2, 2, 3, TASK), Wait);
    }

    #[test]
    fn a_task_over_its_limit_starts_no_worker() {
        let held = Candidate {
            may_start: false,
            ..TASK
        };
        assert_eq!(decide_at(Growth::ThreadsFirst, 1, 0, 0, held), Accept);
        assert_eq!(decide_at(Growth::ThreadsFirst, 1, 0, 1, held), Wait);
    }
}
