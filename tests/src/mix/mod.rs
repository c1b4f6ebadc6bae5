//! A random mix of everything that can happen to a task, for the property test and the soak.
//!
//! The seed fixes what each caller does. How the threads interleave is up to the machine.

mod caller;
mod config;
mod job;
mod tally;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use futures::future::try_join_all;
use offload_tokio::{Executor, Outcome, RegistryGuard, TaskStats};
use tokio::runtime::Runtime;

use crate::{Gate, Gauge, HANG, mute_log, runtimes, wait};
use caller::Caller;
use config::{Kind, MAX_THREADS};
use job::{Job, SCARCE, Work};
use tally::Tally;

const EXECUTORS: [&str; 2] = ["io", "cpu"];

/// Two executors of random kinds, and all that has been seen of them. Any broken promise panics.
pub struct Mix {
    world: Arc<World>,
    rng: Rng,
    registry: RegistryGuard,
    runtime: Runtime,
}

/// What callers and tasks share.
struct World {
    targets: [Target; 2],
    calls: AtomicU64,
    /// The bodies that panicked on purpose.
    panics: AtomicU64,
    arguments: Gauge,
    /// The running calls of the function that has a `max_concurrency`.
    scarce: Gauge,
    /// The bad outcomes that a handle gave or `on_failure` received.
    heard: Arc<Tally>,
    /// What `on_finish` saw, in the mixes that have that hook.
    finished: Option<Arc<Tally>>,
}

struct Target {
    executor: Executor,
    kind: Kind,
    /// The bodies that hold one of its places and wait for no child.
    working: Gauge,
}

impl Mix {
    /// Builds the executors.
    pub fn new(seed: u64) -> Self {
        mute_log();
        let (mut rng, [_, runtime]) = (Rng::with_seed(seed), runtimes());
        let kinds = EXECUTORS.map(|_| Kind::random(&mut rng));
        let (heard, finished) = (
            Arc::<Tally>::default(),
            rng.bool().then(Arc::<Tally>::default),
        );

        let tally = heard.clone();
        let mut builder =
            offload_tokio::registry().on_failure(move |error| tally.add(error.kind()));
        if let Some(tally) = finished.clone() {
            builder = builder.on_finish(move |task| tally.add(task.outcome));
        }
        for (name, kind) in EXECUTORS.into_iter().zip(kinds) {
            builder = builder.executor(name, kind.random_config(&mut rng));
        }
        let registry = runtime.block_on(async { builder.enter() }).unwrap();
        let targets = [0, 1].map(|index| Target {
            executor: registry.get(EXECUTORS[index]).unwrap(),
            kind: kinds[index],
            working: Gauge::default(),
        });
        let (calls, panics, arguments, scarce) = Default::default();
        let world = Arc::new(World {
            targets,
            calls,
            panics,
            arguments,
            scarce,
            heard,
            finished,
        });
        Self {
            world,
            rng,
            registry,
            runtime,
        }
    }

    /// Makes at least this many calls from `threads` threads, lets them end, and checks the books.
    pub fn burst(&mut self, threads: usize, calls: u64) {
        self.call_from(threads, calls, |_| ());
        self.audit();
        self.turn_from_tiny_to_blocking();
    }

    /// Shuts down in the middle of a last burst, checks the books, and returns the totals.
    pub fn finish(mut self, threads: usize, calls: u64) -> TaskStats {
        let moment = self.calls() + self.rng.u64(..calls);
        let deadline = [Duration::ZERO, Duration::from_millis(1), HANG][self.rng.usize(..3)];
        self.call_from(threads, calls, |mix| {
            crate::eventually(|| mix.calls() >= moment);
            let report = wait(mix.registry.shutdown(deadline));
            assert!(deadline < HANG || report.is_clean(), "{report}");
        });
        self.audit();
        let mut executors = self.world.targets.iter().map(|target| &target.executor);
        assert!(executors.all(|executor| wait(executor.shutdown(HANG)).is_clean()));
        self.totals()
    }

    /// How many calls have been made.
    pub fn calls(&self) -> u64 {
        self.world.calls.load(SeqCst)
    }

    fn call_from(&mut self, threads: usize, calls: u64, meanwhile: impl FnOnce(&Self)) {
        let callers = (0..threads).map(|_| Caller::new(self.world.clone(), self.rng.fork()));
        let (callers, runtime) = (Vec::from_iter(callers), self.runtime.handle());
        thread::scope(|scope| {
            for caller in callers {
                scope.spawn(move || {
                    let _runtime = runtime.enter();
                    caller.run(calls.div_ceil(threads as u64));
                });
            }
            meanwhile(self);
        });
    }

    /// An executor that has learned to expect brief tasks must still start as many as it may.
    fn turn_from_tiny_to_blocking(&mut self) {
        let _runtime = self.runtime.enter();
        for (index, target) in self.world.targets.iter().enumerate() {
            target.executor.reconfigure(target.kind.roomy()).unwrap();
            let barrier = std::iter::repeat_n(Work::Meet(Gate::default()), MAX_THREADS);
            let work = std::iter::repeat_n(Work::Nothing, 50).chain(barrier);
            let calls = work.map(|work| Job::new(&self.world, index, work).spawn_tiny().result());
            wait(try_join_all(calls)).unwrap();
            let config = target.kind.random_config(&mut self.rng);
            target.executor.reconfigure(config).unwrap();
        }
    }

    fn totals(&self) -> TaskStats {
        let mut totals = TaskStats::default();
        for target in &self.world.targets {
            totals.merge(&target.executor.stats().tasks);
        }
        totals
    }

    /// Waits for the tasks whose handles were dropped, until the books balance.
    fn audit(&self) {
        let start = Instant::now();
        while let Some(discrepancy) = self.discrepancy() {
            assert!(
                start.elapsed() < HANG,
                "{discrepancy}\n{}",
                self.world.dump()
            );
            thread::sleep(Duration::from_micros(200));
        }
        for Target { working, .. } in &self.world.targets {
            assert!(
                working.peak() <= MAX_THREADS,
                "an executor ran over its limit"
            );
        }
        assert!(
            self.world.scarce.peak() <= SCARCE,
            "a function ran over its limit"
        );
    }

    fn discrepancy(&self) -> Option<String> {
        let (world, totals) = (&self.world, self.totals());
        let stats = world.targets.iter().map(|target| target.executor.stats());
        let unfinished = stats.map(|stats| stats.active + stats.queued + stats.waiting);
        let panics = world.panics.load(SeqCst);
        let mut books = vec![
            (
                "unfinished tasks".into(),
                unfinished.sum::<usize>() as u64,
                0,
            ),
            (
                "undropped arguments".into(),
                world.arguments.now() as u64,
                0,
            ),
            ("tasks submitted".into(), totals.submitted, self.calls()),
            ("tasks ended".into(), totals.ended(), self.calls()),
            ("panics".into(), totals.count(Outcome::Panicked), panics),
            ("deadlocks".into(), totals.count(Outcome::Deadlock), 0),
        ];
        for &outcome in Outcome::ALL {
            let count = totals.count(outcome);
            if !matches!(
                outcome,
                Outcome::Succeeded | Outcome::Cancelled | Outcome::Discarded
            ) {
                books.push((
                    format!("{outcome:?} heard of"),
                    world.heard.get(outcome),
                    count,
                ));
            }
            if let Some(finished) = &world.finished {
                books.push((
                    format!("{outcome:?} in on_finish"),
                    finished.get(outcome),
                    count,
                ));
            }
        }
        let wrong = books
            .into_iter()
            .find(|(_, found, expected)| found != expected);
        wrong.map(|(what, found, expected): (String, _, _)| {
            format!("{what}: {found}, not {expected}")
        })
    }
}

impl World {
    fn dump(&self) -> String {
        let dumps = self.targets.iter().map(|Target { executor, kind, .. }| {
            format!("{kind:?}, {:?}\n{}", executor.settings(), executor.dump())
        });
        dumps.collect()
    }
}
