//! Which task waits for which, so that nested waits finish.
//!
//! A handle that is pending inside a task is an edge from that task to its child. A child that has
//! no worker gets a stand-in, which runs it in the place of a waiting task, in two cases:
//!
//! - A task of the child's own executor waits for it, directly or through other tasks. That task
//!   cannot go on before the child ends, so the executor stays within its limit.
//! - Every task in the child's way is waiting, and so is every task in the way of those: a knot.
//!   Any of them may lend. If none can, the child fails with `Deadlock`.
//!
//! The graph's lock is taken before a scheduler's, and effects wait until both are released.

mod visit;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::iter;
use std::sync::{Arc, Mutex};

use visit::Visit;

use super::Engine;
use super::current::Frame;
use crate::backlog::Ticket;
use crate::clock::Tick;
use crate::scheduler::{Assignment, Seat, Shift};
use crate::stats::AwaitedTask;
use crate::sync::lock;
use crate::task::Task;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct TaskId {
    engine: u64,
    task: u64,
}

impl Engine {
    fn task_id(&self, task: u64) -> TaskId {
        TaskId {
            engine: self.id,
            task,
        }
    }

    fn task_ids(&self) -> std::ops::RangeInclusive<TaskId> {
        self.task_id(0)..=self.task_id(u64::MAX)
    }
}

struct Waiter {
    engine: Arc<Engine>,
    seat: Seat,
    children: BTreeSet<TaskId>,
    /// Children that want its place when it comes back.
    in_line: VecDeque<TaskId>,
}

struct Child {
    engine: Arc<Engine>,
    ticket: Ticket,
    /// Never the last reference, since the handle unlinks before it goes.
    task: Task,
    parent: TaskId,
    in_line: bool,
    /// When a review first found it finished.
    seen_finished: Option<Tick>,
}

struct Graph {
    waiters: BTreeMap<TaskId, Waiter>,
    children: BTreeMap<TaskId, Child>,
}

static GRAPH: Mutex<Graph> = Mutex::new(Graph {
    waiters: BTreeMap::new(),
    children: BTreeMap::new(),
});

/// Notes that `parent` waits for a task, and finds that task a stand-in if it needs one.
pub(crate) fn link(parent: Frame<'_>, engine: &Arc<Engine>, ticket: Ticket, task: Task) {
    let (id, parent_id) = (
        engine.task_id(ticket.id),
        parent.engine.task_id(parent.seat.id),
    );
    Visit::run(None, |visit| {
        if visit
            .graph
            .children
            .get(&id)
            .is_some_and(|child| child.parent == parent_id)
        {
            return;
        }
        visit.remove(id);
        let child = Child {
            engine: engine.clone(),
            ticket,
            task,
            parent: parent_id,
            in_line: false,
            seen_finished: None,
        };
        visit.graph.children.insert(id, child);
        let waiter = visit.graph.waiters.entry(parent_id).or_insert_with(|| {
            let (children, in_line) = Default::default();
            Waiter {
                engine: parent.engine.clone(),
                seat: parent.seat,
                children,
                in_line,
            }
        });
        waiter.children.insert(id);
        // The child's own children have just gained ancestors.
        for descendant in visit.graph.subtree(id) {
            visit.help(descendant);
        }
    });
}

/// Notes that no task waits for this one any longer.
pub(crate) fn unlink(engine: &Engine, ticket: Ticket) {
    Visit::run(None, |visit| {
        // This child may have been the parent's only hope of progress.
        let parent = visit.remove(engine.task_id(ticket.id));
        let waiter = parent.and_then(|parent| visit.graph.waiters.get(&parent));
        if let Some(&sibling) = waiter.and_then(|waiter| waiter.children.first()) {
            visit.help(sibling);
        }
    });
}

/// A stand-in has finished a child of `lender`. Returns the next one for it to run.
pub(super) fn place_returned(engine: &Engine, lender: u64, stand_in: &Shift) -> Option<Assignment> {
    Visit::run(Some(stand_in), |visit| {
        let lender = engine.task_id(lender);
        let in_line = visit
            .graph
            .waiters
            .get(&lender)
            .map_or(0, |waiter| waiter.in_line.len());
        for _ in 0..in_line {
            let id = visit.graph.waiters.get_mut(&lender)?.in_line.pop_front()?;
            visit
                .graph
                .children
                .get_mut(&id)
                .into_iter()
                .for_each(|child| child.in_line = false);
            if visit.help(id) {
                break;
            }
        }
        visit.reassigned.take()
    })
}

/// A task has ended and none could start after it. It may have been the only one in the way of the
/// backlog that was making progress.
pub(super) fn place_not_refilled(engine: &Engine, ended: u64) {
    Visit::run(None, |visit| {
        let graph = &visit.graph;
        let resumes = graph
            .ancestors(engine.task_id(ended))
            .any(|ancestor| ancestor.engine == engine.id);
        // A knot that ties up the executor's places includes every one of its waiters.
        if !resumes && let Some((&waiter, _)) = graph.waiters.range(engine.task_ids()).next() {
            visit.untangle(waiter);
        }
    });
}

/// Looks again at every awaited task of an executor. This catches what no edge announces: a lowered
/// limit, an urgent task that took the free worker, a stand-in that failed to start.
pub(super) fn review(engine: &Engine) {
    Visit::run(None, |visit| {
        if visit.graph.has_waiters_on(engine) {
            visit.forget_ignored(Tick::now());
            let children = visit.graph.children.range(engine.task_ids());
            for id in children.map(|(&id, _)| id).collect::<Vec<_>>() {
                visit.help(id);
            }
        }
    });
}

/// The tasks that a running task waits for.
pub(crate) fn awaited_by(engine: &Engine, task: u64) -> Vec<AwaitedTask> {
    let graph = lock(&GRAPH);
    let ids = graph
        .waiters
        .get(&engine.task_id(task))
        .into_iter()
        .flat_map(|waiter| &waiter.children);
    ids.map(|id| {
        let Child { engine, task, .. } = &graph.children[id];
        AwaitedTask {
            executor: engine.name.to_string(),
            id: id.task,
            function: task.origin().function.source.name,
        }
    })
    .collect()
}

impl Graph {
    fn has_waiters_on(&self, engine: &Engine) -> bool {
        self.waiters.range(engine.task_ids()).next().is_some()
    }

    /// The tasks that wait for `id`, nearest first. Handles can be passed round, so it may be a ring.
    fn ancestors(&self, id: TaskId) -> impl Iterator<Item = TaskId> {
        let parent = |id: &TaskId| self.children.get(id).map(|child| child.parent);
        iter::successors(parent(&id), parent).take(self.waiters.len())
    }

    /// `root`, and the tasks that it waits for, near or far.
    fn subtree(&self, root: TaskId) -> Vec<TaskId> {
        let mut found = vec![root];
        let mut next = 0;
        while let Some(id) = found.get(next) {
            let children = self
                .waiters
                .get(id)
                .into_iter()
                .flat_map(|waiter| &waiter.children);
            found.extend(children.filter(|&&child| child != root));
            next += 1;
        }
        found
    }
}
