//! A `QueueFirst` pool does, step for step, what the JDK's `ThreadPoolExecutor` was recorded doing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use offload_tests::{Gate, HANG, eventually, executor};
use offload_tokio::{ErrorKind, Executor, TaskHandle, ThreadPool, WhenFull};
use serde::Deserialize;

#[derive(Deserialize)]
struct Script {
    seed: u32,
    core: usize,
    max: usize,
    queue: usize,
    when_full: String,
    prestart: bool,
    steps: Vec<Step>,
}

/// An action, and the pool's state once it has settled.
#[derive(Debug, Deserialize)]
struct Step {
    #[serde(flatten)]
    action: Action,
    threads: usize,
    running: BTreeSet<u32>,
    queued: BTreeSet<u32>,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "op", rename_all = "kebab-case")]
enum Action {
    /// A task holds its thread until it is finished, unless it runs on its caller.
    Submit {
        task: u32,
        outcome: Admission,
        evicted: Option<u32>,
    },
    Finish {
        task: u32,
    },
    Resize {
        core: usize,
        max: usize,
    },
    Shutdown,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Admission {
    Accepted,
    Rejected,
    Discarded,
    CallerRan,
    ShutDown,
}

impl Script {
    fn pool(&self, core: usize, max: usize) -> ThreadPool {
        let policy = match self.when_full.as_str() {
            "reject" => WhenFull::Reject,
            "caller-runs" => WhenFull::CallerRuns,
            "discard-newest" => WhenFull::DiscardNewest,
            "discard-oldest" => WhenFull::DiscardOldest,
            other => panic!("unknown policy {other}"),
        };
        let pool = ThreadPool::new(max)
            .core_threads(core)
            .queue_capacity(self.queue);
        pool.when_full(policy)
            .prestart(self.prestart)
            .keep_alive(Duration::from_secs(3600))
    }
}

struct Replay {
    pool: Executor,
    running: Arc<Mutex<BTreeSet<u32>>>,
    /// Accepted tasks that have not ended.
    live: BTreeMap<u32, (Gate, TaskHandle<()>)>,
}

impl Replay {
    fn submit(&mut self, task: u32) -> Admission {
        let (gate, running, caller) = (
            Gate::default(),
            self.running.clone(),
            thread::current().id(),
        );
        let hold = gate.body();
        let handle = self.pool.spawn(move || {
            if thread::current().id() != caller {
                running.lock().unwrap().insert(task);
                hold();
                running.lock().unwrap().remove(&task);
            }
        });
        if !handle.is_finished() {
            self.live.insert(task, (gate, handle));
            return Admission::Accepted;
        }
        match handle.blocking_wait().map_err(|error| error.kind()) {
            Ok(()) => Admission::CallerRan,
            Err(ErrorKind::Rejected) => Admission::Rejected,
            Err(ErrorKind::Discarded) => Admission::Discarded,
            Err(ErrorKind::ShutDown) => Admission::ShutDown,
            Err(other) => panic!("task {task}: {other:?}"),
        }
    }

    fn end(&mut self, task: u32) -> Result<(), ErrorKind> {
        let (gate, handle) = self.live.remove(&task).unwrap();
        gate.open();
        handle.blocking_wait().map_err(|error| error.kind())
    }

    fn step(&mut self, script: &Script, step: &Step) {
        let at = format!("seed {}: {step:?}", script.seed);
        match step.action {
            Action::Submit {
                task,
                ref outcome,
                evicted,
            } => {
                assert_eq!(&self.submit(task), outcome, "{at}");
                if let Some(evicted) = evicted {
                    assert!(self.live[&evicted].1.is_finished(), "{at}");
                    assert_eq!(self.end(evicted), Err(ErrorKind::Discarded), "{at}");
                }
            }
            Action::Finish { task } => assert_eq!(self.end(task), Ok(()), "{at}"),
            Action::Resize { core, max } => self.pool.reconfigure(script.pool(core, max)).unwrap(),
            Action::Shutdown => drop(self.pool.shutdown(HANG)),
        }
        let stats = self.pool.stats();
        assert_eq!(
            (stats.active, stats.queued),
            (step.running.len(), step.queued.len()),
            "{at}"
        );
        println!("{at}");
        eventually(|| {
            self.pool.stats().threads == step.threads
                && *self.running.lock().unwrap() == step.running
        });
        assert!(
            self.live.keys().eq(step.running.union(&step.queued)),
            "{at}"
        );
    }
}

#[test]
fn every_recorded_step_replays_exactly() {
    let mut steps = 0;
    for line in include_str!("../data/jdk-traces.jsonl").lines() {
        let script: Script = serde_json::from_str(line).unwrap();
        let pool = executor(script.pool(script.core, script.max));
        let mut replay = Replay {
            pool,
            running: Arc::default(),
            live: BTreeMap::new(),
        };
        script
            .steps
            .iter()
            .for_each(|step| replay.step(&script, step));
        replay.live.values().for_each(|(gate, _)| gate.open());
        steps += script.steps.len();
    }
    assert_eq!(steps, 4800);
}
