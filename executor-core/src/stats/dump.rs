//! Lists of tasks by name: the task dump and the shutdown report. Neither holds argument values.

use std::fmt;
use std::panic::Location;
use std::time::Duration;

/// What an executor is doing at one instant. `Display` prints it like a thread dump.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dump {
    /// The executor's name.
    pub executor: String,
    /// The running tasks, longest first.
    pub running: Vec<RunningTask>,
    /// The queued and waiting tasks by function, largest group first.
    pub backlog: Vec<TaskGroup>,
}

/// A task that has a worker.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunningTask {
    /// The task's number, unique within its executor.
    pub id: u64,
    /// The number that ends its worker's thread name. `None` if it runs on its caller.
    pub worker: Option<usize>,
    /// The function's path, or the name that the task was given.
    pub function: &'static str,
    /// Where the function is annotated, or where the task was spawned.
    pub location: &'static Location<'static>,
    /// How long it has run.
    pub running_for: Duration,
    /// The tasks whose handles it is waiting on.
    pub waits_for: Vec<AwaitedTask>,
}

/// A task that another task is waiting for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AwaitedTask {
    /// Its executor's name.
    pub executor: String,
    /// Its number within that executor.
    pub id: u64,
    /// Its function.
    pub function: &'static str,
}

/// Some tasks of one function on one executor.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaskGroup {
    /// The executor's name.
    pub executor: String,
    /// The function's path, or the name that the tasks were given.
    pub function: &'static str,
    /// Where the function is annotated, or where the tasks were spawned.
    pub location: &'static Location<'static>,
    /// How many tasks.
    pub count: usize,
}

/// What became of the calls that had been made when a shutdown began.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ShutdownReport {
    /// Tasks that ran to their end before the deadline.
    pub finished: Vec<TaskGroup>,
    /// Tasks that had not started by the deadline, and never will.
    pub cancelled: Vec<TaskGroup>,
    /// Tasks that were running at the deadline. They have been asked to stop: an async body does so
    /// at its next `.await`, and a blocking one sees `is_cancelled()`.
    pub still_running: Vec<TaskGroup>,
}

impl ShutdownReport {
    /// Whether every task finished in time.
    pub fn is_clean(&self) -> bool {
        self.cancelled.is_empty() && self.still_running.is_empty()
    }
}

impl fmt::Display for TaskGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            executor,
            function,
            location,
            count,
        } = self;
        write!(
            f,
            "{count} × {} on {executor:?} ({location})",
            function.escape_debug()
        )
    }
}

impl fmt::Display for ShutdownReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            ("finished", &self.finished),
            ("; cancelled", &self.cancelled),
            ("; still running", &self.still_running),
        ];
        for (title, groups) in parts {
            let groups: Vec<_> = groups.iter().map(ToString::to_string).collect();
            let list = if groups.is_empty() {
                "none".into()
            } else {
                groups.join(", ")
            };
            write!(f, "{title}: {list}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Dump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "executor {:?}", self.executor)?;
        for RunningTask {
            id,
            worker,
            function,
            location,
            running_for,
            waits_for,
        } in &self.running
        {
            let place = worker.map_or("caller".into(), |number| format!("worker {number}"));
            let function = function.escape_debug();
            writeln!(
                f,
                "  {place}: task {id}, {function} ({location}), for {running_for:.1?}"
            )?;
            for AwaitedTask {
                executor,
                id,
                function,
            } in waits_for
            {
                let function = function.escape_debug();
                writeln!(f, "    waits for task {id}, {function} on {executor:?}")?;
            }
        }
        self.backlog
            .iter()
            .try_for_each(|group| writeln!(f, "  backlog: {group}"))
    }
}
