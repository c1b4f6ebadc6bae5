//! Every row of the benchmark.

use crate::contender::Contender;
use crate::goal::Bound::{self, AtMost, Times, Within};
use crate::goal::Rival::{self, BestPeer, Named};
use crate::row::{Argument, Host, Load, Row, Shape, cpus};
use crate::sample::Metric;
use crate::work::Work;

const SPAWN_BLOCKING: Rival = Named(Contender::SpawnBlocking);

const SOLO: Load = Load {
    callers: 1,
    batch: 1,
    work: Work::Tiny,
    argument: Argument::Word,
};
const BURST: Load = SOLO.batch(1_000);
const CROWD: Load = SOLO.callers(64);

pub(crate) fn rows() -> Vec<Row> {
    [goals(), interfaces(), shapes()].concat()
}

fn goals() -> Vec<Row> {
    let row = |label, threads, shape| Row::new("goals", label, threads, shape);
    let timed = |label, threads, load| row(label, threads, Shape::Throughput(load));
    let headline = |label, threads, load, factor| Row {
        headline: true,
        ..timed(label, threads, load).wall(Times(factor, BestPeer))
    };
    let real = |label, load| {
        timed(label, 8, load)
            .wall(Times(1.0, BestPeer))
            .wall(Times(2.0, SPAWN_BLOCKING))
    };
    let work_bound = |label, threads, load| timed(label, threads, load).wall(Within(5.0, BestPeer));

    vec![
        headline("solo", 2, SOLO, 5.0),
        headline("burst-2-threads", 2, BURST, 2.0),
        headline("burst-64-threads", 64, BURST, 2.0),
        headline("crowd-2-threads", 2, CROWD, 2.0),
        headline("crowd-64-threads", 64, CROWD, 2.0),
        Row {
            queue: Some(16),
            ..timed("saturated", 2, SOLO.callers(1_000))
                .between(Contender::Offload, &[Contender::Semaphore])
                .wall(Times(2.0, Named(Contender::Semaphore)))
        },
        real("real-sqlite-1-caller", SOLO.work(Work::Sqlite)),
        real("real-sqlite-64-callers", CROWD.work(Work::Sqlite)),
        real("real-file-1-caller", SOLO.work(Work::File)),
        real("real-file-64-callers", CROWD.work(Work::File)),
        real("real-sha256-1-caller", SOLO.work(Work::Sha256)),
        real("real-sha256-64-callers", CROWD.work(Work::Sha256)),
        work_bound("work-bound-sleep", 256, SOLO.callers(256).work(Work::Sleep)),
        work_bound("work-bound-compute", cpus(), CROWD.work(Work::Compute)),
        row("trickle", 8, Shape::Trickle).goal(Metric::Cpu, Within(15.0, SPAWN_BLOCKING)),
        row("idle", 8, Shape::Idle).goal(Metric::IdleCpu, AtMost(0.0)),
        row("isolation", 64, Shape::Isolation)
            .goal(Metric::QuickP99, Times(10.0, SPAWN_BLOCKING))
            .goal(Metric::TimerP99, Times(10.0, SPAWN_BLOCKING)),
        row("memory", 2, Shape::Memory)
            .goal(Metric::Bytes, Times(1.0, SPAWN_BLOCKING))
            .goal(Metric::Allocations, AtMost(1.0)),
    ]
}

fn interfaces() -> Vec<Row> {
    let row =
        |label, threads, load| Row::new("interfaces", label, threads, Shape::Throughput(load));
    let forms = |label, load| {
        row(label, 2, load)
            .between(Contender::Offload, Contender::INTERFACES)
            .wall(Within(5.0, Named(Contender::Spawn)))
    };
    let tokio_tasks = |label, limit| {
        row(label, limit, SOLO.callers(256))
            .between(Contender::TokioTasks, &[Contender::TokioSpawn])
            .wall(Times(1.0, BestPeer))
    };

    vec![
        forms("solo", SOLO),
        forms("burst", BURST).wall(Within(10.0, Named(Contender::NoTimings))),
        forms("crowd", CROWD),
        tokio_tasks("nonblocking-tight-limit", 8),
        tokio_tasks("nonblocking-loose-limit", 10_000),
    ]
}

fn shapes() -> Vec<Row> {
    let on = |host, label, threads, load| Row {
        host,
        ..Row::new("shapes", label, threads, Shape::Throughput(load)).wall(Times(1.0, BestPeer))
    };
    let row = |label, threads, load| on(Host::MultiThread, label, threads, load);

    let mut rows = vec![
        row("burst-1-thread", 1, BURST),
        row("burst-10000-tasks", 2, BURST.batch(10_000)),
        row("solo-512-threads", 512, SOLO),
        row("crowd-512-threads", 512, SOLO.callers(512)),
        row("crowd-4-callers", 4, SOLO.callers(4)),
        row("crowd-10000-callers", 8, SOLO.callers(10_000)),
        row("argument-4-kib", 2, CROWD.argument(Argument::Array)),
        row(
            "argument-1-mb",
            2,
            SOLO.callers(8).argument(Argument::Buffer),
        ),
        on(Host::CurrentThread, "current-thread-solo", 2, SOLO),
        on(Host::CurrentThread, "current-thread-crowd", 2, CROWD),
    ];
    // Elsewhere a new thread does not inherit its parent's affinity.
    if cfg!(target_os = "linux") {
        rows.push(on(Host::OneCpu, "one-cpu-solo", 2, SOLO));
        rows.push(on(Host::OneCpu, "one-cpu-burst", 2, BURST));
    }
    rows
}

impl Row {
    /// A row on which the attribute meets every other thread pool.
    fn new(group: &'static str, label: &'static str, threads: usize, shape: Shape) -> Self {
        Self {
            group,
            label,
            shape,
            threads,
            queue: None,
            host: Host::MultiThread,
            subject: Contender::Offload,
            contenders: [&[Contender::Offload], Contender::POOLS].concat(),
            goals: Vec::new(),
            headline: false,
        }
    }

    fn between(self, subject: Contender, others: &[Contender]) -> Self {
        Self {
            subject,
            contenders: [&[subject], others].concat(),
            ..self
        }
    }

    fn goal(mut self, metric: Metric, bound: Bound) -> Self {
        self.goals.push(bound.on(metric));
        self
    }

    fn wall(self, bound: Bound) -> Self {
        self.goal(Metric::Wall, bound)
    }
}

impl Load {
    const fn callers(self, callers: usize) -> Self {
        Self { callers, ..self }
    }

    const fn batch(self, batch: u32) -> Self {
        Self { batch, ..self }
    }

    const fn work(self, work: Work) -> Self {
        Self { work, ..self }
    }

    const fn argument(self, argument: Argument) -> Self {
        Self { argument, ..self }
    }
}
