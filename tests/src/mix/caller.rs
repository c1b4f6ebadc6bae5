//! One thread's random sequence of calls, and of things done to their handles.

use std::sync::Arc;
use std::thread;

use fastrand::Rng;
use futures::FutureExt;

use super::job::{Call, Job, Work, random_call};
use super::{Target, World};
use crate::wait;

/// How many generations of children a call may have.
const DEPTH: u8 = 4;

pub(super) struct Caller {
    world: Arc<World>,
    rng: Rng,
    open: Vec<Call>,
}

impl Caller {
    pub(super) fn new(world: Arc<World>, rng: Rng) -> Self {
        let open = Vec::new();
        Self { world, rng, open }
    }

    pub(super) fn run(mut self, calls: u64) {
        let mut made = 0;
        while made < calls {
            match self.rng.u16(..1_000) {
                0..3 => made += self.flood(calls - made),
                3..10 => self.reconfigure(),
                10..15 => self.check_counters(),
                15..500 => self.deal_with_a_handle(),
                _ => {
                    self.open
                        .extend(random_call(&self.world, DEPTH, &mut self.rng));
                    made += 1;
                }
            }
        }
        for call in self.open {
            drop(wait(call.result()));
        }
    }

    /// Makes many tiny calls, together or one by one. Returns how many.
    fn flood(&mut self, at_most: u64) -> u64 {
        let (target, count) = (self.rng.usize(..2), self.rng.u64(1..2_000).min(at_most));
        let calls = (0..count).map(|_| Job::new(&self.world, target, Work::Nothing).spawn_tiny());
        let receive = |call: Call| drop(wait(call.result()));
        match self.rng.u8(..6) {
            0 => calls.for_each(drop),
            1 => calls.for_each(|call| wait(call.detach())),
            2 => calls.for_each(receive),
            _ => Vec::from_iter(calls).into_iter().for_each(receive),
        }
        count
    }

    fn deal_with_a_handle(&mut self) {
        if self.open.is_empty() {
            return thread::yield_now();
        }
        let call = self.open.swap_remove(self.rng.usize(..self.open.len()));
        match self.rng.u8(..10) {
            0 => drop(call),
            1 => drop(call.handle.cancel_on_drop()),
            2 => drop(call.result().now_or_never()),
            3 => drop(call.detach().now_or_never()),
            4 => wait(call.detach()),
            5 => {
                call.handle.cancel();
                self.open.push(call);
            }
            _ => drop(wait(call.result())),
        }
    }

    fn reconfigure(&mut self) {
        let Target { executor, kind, .. } = &self.world.targets[self.rng.usize(..2)];
        executor
            .reconfigure(kind.random_config(&mut self.rng))
            .unwrap();
    }

    /// A task that overruns its timeout has both an outcome and a place, so the sum is a range.
    fn check_counters(&mut self) {
        let stats = self.world.targets[self.rng.usize(..2)].executor.stats();
        let least = stats.tasks.ended() + (stats.queued + stats.waiting) as u64;
        let range = least..=least + stats.active as u64;
        assert!(range.contains(&stats.tasks.submitted), "{stats:?}");
    }
}
