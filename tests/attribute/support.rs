use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use offload_tokio::{Executor, ThreadPool, WhenFull};

/// The current thread's name without its number: for a worker, its executor's name.
pub fn executor_name() -> String {
    let thread = thread::current();
    let name = thread.name().unwrap_or_default();
    name.rsplit_once('-')
        .map_or(name, |(prefix, _)| prefix)
        .to_owned()
}

/// For a body: fails the call unless it runs on a worker of `executor`.
#[track_caller]
pub fn assert_on(executor: &str) {
    assert_eq!(
        executor_name(),
        executor,
        "the body ran on the wrong thread"
    );
}

/// A pool that refuses a task while its one worker is busy.
pub fn refusing_pool() -> ThreadPool {
    ThreadPool::new(1)
        .queue_capacity(0)
        .when_full(WhenFull::Reject)
}

/// Keeps one worker busy until it is dropped.
pub struct Occupied(#[expect(dead_code, reason = "dropping it opens the gate")] mpsc::Sender<()>);

pub async fn occupy(executor: &str) -> Occupied {
    let executor: Executor = offload_tokio::executor(executor).unwrap();
    let (open, gate) = mpsc::channel();
    let (started, running) = tokio::sync::oneshot::channel();
    drop(executor.spawn(move || {
        started.send(()).unwrap();
        gate.recv().unwrap_err();
    }));
    running.await.unwrap();
    Occupied(open)
}

/// What happened, in order, from any thread.
#[derive(Clone, Debug, Default, offload_tokio::Shareable)]
pub struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    pub fn push(&self, entry: impl Into<String>) {
        self.0.lock().unwrap().push(entry.into());
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    pub fn guard(&self, name: &'static str) -> Guard {
        Guard {
            name,
            log: self.clone(),
        }
    }
}

/// Logs where it is dropped.
pub struct Guard {
    pub name: &'static str,
    log: Log,
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.log
            .push(format!("{} on {}", self.name, executor_name()));
    }
}
