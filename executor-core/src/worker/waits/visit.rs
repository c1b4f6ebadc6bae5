//! Lending places to awaited tasks and breaking knots, under the graph's lock.

use std::collections::BTreeSet;
use std::iter;
use std::sync::Arc;

use super::{Child, GRAPH, Graph, TaskId};
use crate::clock::{Nanos, Tick};
use crate::error::ErrorKind;
use crate::scheduler::{Assignment, Effect, Effects, Loan, Scheduler, Seat, Shift};
use crate::sync::lock;
use crate::worker::Engine;

/// A parent that has not taken a child's result this long after it came is not waiting for it.
const IGNORED_AFTER: Nanos = Nanos::millis(400);

/// One visit to the graph, and what must be done after it.
pub(super) struct Visit<'a> {
    pub(super) graph: &'a mut Graph,
    /// A stand-in that is free to run the next child, and the child that it got.
    stand_in: Option<&'a Shift>,
    pub(super) reassigned: Option<Assignment>,
    /// Also keeps engines alive until the lock is released, since their hooks are user values.
    effects: Vec<(Arc<Engine>, Effects)>,
}

impl Visit<'_> {
    pub(super) fn run<T>(stand_in: Option<&Shift>, work: impl FnOnce(&mut Visit<'_>) -> T) -> T {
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
    pub(super) fn remove(&mut self, id: TaskId) -> Option<TaskId> {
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
    pub(super) fn forget_ignored(&mut self, now: Tick) {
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
    pub(super) fn help(&mut self, id: TaskId) -> bool {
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
    pub(super) fn untangle(&mut self, id: TaskId) {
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
