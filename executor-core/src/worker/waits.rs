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

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::iter;
use std::sync::{Arc, Mutex};

use super::Engine;
use super::current::Frame;
use crate::backlog::Ticket;
use crate::clock::{Nanos, Tick};
use crate::error::ErrorKind;
use crate::scheduler::{Assignment, Effect, Effects, Loan, Scheduler, Seat, Shift};
use crate::stats::AwaitedTask;
use crate::sync::lock;
use crate::task::Task;

/// A parent that has not taken a child's result this long after it came is not waiting for it.
const IGNORED_AFTER: Nanos = Nanos::millis(400);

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
pub(crate) fn link(parent: Frame, engine: &Arc<Engine>, ticket: Ticket, task: Task) {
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

/// One visit to the graph, and what must be done after it.
struct Visit<'a> {
    graph: &'a mut Graph,
    /// A stand-in that is free to run the next child, and the child that it got.
    stand_in: Option<&'a Shift>,
    reassigned: Option<Assignment>,
    /// Also keeps engines alive until the lock is released, since their hooks are user values.
    effects: Vec<(Arc<Engine>, Effects)>,
}

impl Visit<'_> {
    fn run<T>(stand_in: Option<&Shift>, work: impl FnOnce(&mut Visit<'_>) -> T) -> T {
        let mut graph = lock(&GRAPH);
        let mut visit = Visit {
            graph: &mut graph,
            stand_in,
            reassigned: None,
            effects: Vec::new(),
        };
        let output = work(&mut visit);
        let effects = visit.effects;
        drop(graph);
        effects
            .into_iter()
            .for_each(|(engine, effects)| engine.carry_out(effects));
        output
    }

    /// Removes the edge to `id`, and returns its parent.
    fn remove(&mut self, id: TaskId) -> Option<TaskId> {
        let parent = self.graph.children.remove(&id)?.parent;
        let waiter = self.graph.waiters.get_mut(&parent)?;
        waiter.children.remove(&id);
        if waiter.children.is_empty() {
            self.effects
                .push((self.graph.waiters.remove(&parent)?.engine, Effects::new()));
        }
        Some(parent)
    }

    /// Removes the edges of handles that were polled and then put aside. A finished child reads as
    /// progress for its parent, so such an edge would hide a knot for good.
    fn forget_ignored(&mut self, now: Tick) {
        let finished = self
            .graph
            .children
            .iter_mut()
            .filter(|(_, child)| child.task.state().is_published());
        let ignored = finished.filter_map(|(&id, child)| {
            (now - *child.seen_finished.get_or_insert(now) >= IGNORED_AFTER).then_some(id)
        });
        for id in ignored.collect::<Vec<_>>() {
            self.remove(id);
        }
    }

    /// Does whatever an awaited task needs to get going. Returns whether it had a use for a place.
    fn help(&mut self, id: TaskId) -> bool {
        let Some(child) = self.graph.children.get(&id) else {
            return false;
        };
        if !self.graph.has_waiters_on(&child.engine) {
            return false;
        }
        let lender = self
            .graph
            .ancestors(id)
            .find(|ancestor| ancestor.engine == id.engine);
        let lends = lender.and_then(|lender| Some((lender, self.graph.waiters.get(&lender)?.seat)));
        if let Some((lender, seat)) = lends {
            match self.lend(seat, id) {
                Lent::Now => return true,
                Lent::Later => {
                    self.stand_in_line(lender, id);
                    // The child that has the place may be waiting, by way of others, for this one.
                    self.untangle(id);
                    return true;
                }
                Lent::Unneeded | Lent::No => {}
            }
        }
        self.untangle(id);
        self.reassigned.is_some()
    }

    fn stand_in_line(&mut self, lender: TaskId, id: TaskId) {
        if let Some(child) = self
            .graph
            .children
            .get_mut(&id)
            .filter(|child| !child.in_line)
            && let Some(waiter) = self.graph.waiters.get_mut(&lender)
        {
            child.in_line = true;
            waiter.in_line.push_back(id);
        }
    }

    fn lend(&mut self, lender: Seat, id: TaskId) -> Lent {
        let Child { engine, ticket, .. } = &self.graph.children[&id];
        if engine.has_state {
            return Lent::No;
        }
        let (stand_in, reassigned) = (self.stand_in.take(), &mut self.reassigned);
        let lent = ask(engine, &mut self.effects, |scheduler, now, effects| {
            match scheduler.lend(lender, *ticket, stand_in, now) {
                Loan::Made(_, assignment) if stand_in.is_some() => *reassigned = Some(assignment),
                Loan::Made(shift, assignment) => {
                    effects.push(Effect::Start(Box::new((shift, Some(assignment)))))
                }
                Loan::Later => return Lent::Later,
                Loan::Unneeded => return Lent::Unneeded,
                Loan::Impossible => return Lent::No,
            }
            Lent::Now
        });
        self.stand_in = stand_in.filter(|_| self.reassigned.is_none());
        lent
    }

    /// Breaks the knot that `id` is part of, if it is in one.
    fn untangle(&mut self, id: TaskId) {
        let Some(knot) = self.knot(id) else { return };
        // The knot may span executors, and a stand-in serves only its own.
        let stand_in = self.stand_in.take();
        let mut loans = knot
            .iter()
            .flat_map(|(child, lenders)| lenders.iter().map(move |&lender| (lender, *child)));
        // A raised limit or a cancellation may have loosened the knot since it was found.
        if !loans
            .any(|(lender, child)| matches!(self.lend(lender, child), Lent::Now | Lent::Unneeded))
            && let Some((child, _)) = knot.first()
        {
            let Child { engine, ticket, .. } = &self.graph.children[child];
            ask(engine, &mut self.effects, |scheduler, _, effects| {
                scheduler.withdraw(*ticket, ErrorKind::Deadlock, None, effects);
            });
        }
        self.stand_in = stand_in;
    }

    /// Follows everything that `start` depends on. If none of it can make progress, returns the
    /// children that have no worker, each with the tasks in its way.
    fn knot(&mut self, start: TaskId) -> Option<Vec<(TaskId, Vec<Seat>)>> {
        let Graph { waiters, children } = &*self.graph;
        let (mut seen, mut knot) = (BTreeSet::new(), Vec::new());
        // Lazy, so that the usual answer, progress, comes at the first task that is making it.
        let mut trail: Vec<Box<dyn Iterator<Item = TaskId>>> = vec![Box::new(iter::once(start))];
        while let Some(dependencies) = trail.last_mut() {
            let Some(id) = dependencies.find(|&id| seen.insert(id)) else {
                trail.pop();
                continue;
            };
            if let Some(waiter) = waiters.get(&id) {
                trail.push(Box::new(waiter.children.iter().copied()));
                continue;
            }
            let Child { engine, ticket, .. } = children.get(&id)?;
            let blockers = ask(engine, &mut self.effects, |scheduler, _, _| {
                scheduler.blockers(*ticket, |task| waiters.contains_key(&engine.task_id(task)))
            })?;
            trail.push(Box::new(
                blockers
                    .clone()
                    .into_iter()
                    .map(|seat| engine.task_id(seat.id)),
            ));
            knot.push((id, blockers));
        }
        Some(knot)
    }
}

enum Lent {
    Now,
    Later,
    Unneeded,
    No,
}

/// Like `Engine::update`, but leaves the effects for later.
fn ask<T>(
    engine: &Arc<Engine>,
    later: &mut Vec<(Arc<Engine>, Effects)>,
    change: impl FnOnce(&mut Scheduler, Tick, &mut Effects) -> T,
) -> T {
    let mut effects = Effects::new();
    let output = engine.full_section(Tick::now(), &mut effects, change);
    later.extend((!effects.is_empty()).then(|| (engine.clone(), effects)));
    output
}
