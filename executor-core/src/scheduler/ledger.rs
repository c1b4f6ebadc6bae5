//! The counters and timings of each function. They are updated under the lock that is held anyway.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Ended;
use super::pace::Estimate;
use crate::backlog::Ticket;
use crate::clock::{Nanos, Tick};
use crate::function::{Function, Source};
use crate::stats::{FunctionStats, Outcome, TaskGroup, TaskStats, cpu};

/// Sampling CPU time takes several system calls, so an executor does it only this often...
const SAMPLE_INTERVAL: Nanos = Nanos::millis(50);
/// ...unless the function's tasks are long enough to dwarf them, and it has few samples yet.
const CHEAP_TO_SAMPLE: Nanos = Nanos::millis(1);
const FEW_SAMPLES: u32 = 32;
/// The arrival rate covers between one and two of these.
const RATE_WINDOW: Nanos = Nanos::millis(30_000);

struct Account {
    function: Arc<Function>,
    estimate: Estimate,
    last_run: Nanos,
    warned_of_unattended: bool,
    cpu: cpu::Usage,
    tasks: TaskStats,
}

pub(super) struct Ledger {
    pub(super) executor: Arc<str>,
    accounts: Vec<Account>,
    indexes: FxHashMap<Source, u32>,
    next_sample: Tick,
    /// When the previous and the current window began, and the calls in each.
    windows: [(Tick, u64); 2],
    window_ends: Tick,
}

impl Ledger {
    pub(super) fn new(executor: Arc<str>) -> Self {
        let (accounts, indexes, next_sample, windows, window_ends) = Default::default();
        Self {
            executor,
            accounts,
            indexes,
            next_sample,
            windows,
            window_ends,
        }
    }

    /// The function for `source`, and whether it is new.
    pub(super) fn function(&mut self, source: Source) -> (Arc<Function>, bool) {
        let next = self.accounts.len() as u32;
        let index = *self.indexes.entry(source).or_insert(next);
        if index == next {
            self.accounts.push(Account {
                function: Arc::new(Function::new(source, self.executor.clone(), index)),
                estimate: Estimate::new(),
                last_run: Nanos(0),
                warned_of_unattended: false,
                cpu: cpu::Usage::default(),
                tasks: TaskStats::default(),
            });
        }
        (
            self.accounts[index as usize].function.clone(),
            index == next,
        )
    }

    #[inline]
    fn account(&mut self, ticket: Ticket) -> &mut Account {
        &mut self.accounts[ticket.function as usize]
    }

    pub(super) fn source(&self, ticket: Ticket) -> Source {
        self.accounts[ticket.function as usize].function.source
    }

    #[inline]
    pub(super) fn estimate(&self, ticket: Ticket) -> Estimate {
        self.accounts[ticket.function as usize].estimate
    }

    /// True once for each function.
    pub(super) fn is_first_unattended(&mut self, ticket: Ticket) -> bool {
        !std::mem::replace(&mut self.account(ticket).warned_of_unattended, true)
    }

    #[inline]
    pub(super) fn record_call(&mut self, ticket: Ticket, now: Tick) {
        self.account(ticket).tasks.submitted += 1;
        if now >= self.window_ends {
            let follows_on = self.windows[1].1 > 0 && now < self.window_ends + RATE_WINDOW;
            self.windows = [
                if follows_on {
                    self.windows[1]
                } else {
                    (now, 0)
                },
                (now, 0),
            ];
            self.window_ends = now + RATE_WINDOW;
        }
        self.windows[1].1 += 1;
    }

    #[inline]
    pub(super) fn record_outcome(&mut self, ticket: Ticket, outcome: Outcome) {
        self.account(ticket).tasks.record_outcome(outcome);
    }

    #[inline]
    pub(super) fn record_run(&mut self, ticket: Ticket, ended: &Ended, timings: bool) {
        let account = self.account(ticket);
        account.tasks.record_completion();
        account.last_run = ended.run_time;
        let was_brief = account.estimate.is_brief();
        account.estimate.update(ended.run_time);
        if account.estimate.is_brief() != was_brief {
            account.function.set_brief(!was_brief);
        }
        if timings {
            account.tasks.queue_wait.record(ended.queue_wait);
            account.tasks.run_time.record(ended.run_time);
            ended
                .cpu
                .as_deref()
                .into_iter()
                .for_each(|&sample| account.cpu.add(sample));
        }
    }

    /// Whether to sample the CPU time of this task.
    #[inline]
    pub(super) fn claim_sample(&mut self, ticket: Ticket, now: Tick) -> bool {
        if now >= self.next_sample {
            self.next_sample = now + SAMPLE_INTERVAL;
            return true;
        }
        let account = self.account(ticket);
        account.last_run >= CHEAP_TO_SAMPLE && account.cpu.tasks < FEW_SAMPLES
    }

    pub(super) fn arrival_rate(&self, now: Tick) -> f64 {
        let [(since, earlier), (_, current)] = self.windows;
        if now >= self.window_ends + RATE_WINDOW {
            return 0.0;
        }
        // A floor, so that the first few calls do not read as a flood.
        let elapsed = Duration::from(now - since).max(Duration::from_millis(100));
        (earlier + current) as f64 / elapsed.as_secs_f64()
    }

    pub(super) fn functions(&self) -> Vec<FunctionStats> {
        let stats = self.accounts.iter().map(
            |Account {
                 function,
                 tasks,
                 cpu,
                 ..
             }| {
                let Source { name, location, .. } = function.source;
                FunctionStats {
                    name,
                    location,
                    tasks: tasks.clone(),
                    cpu: *cpu,
                }
            },
        );
        stats.collect()
    }

    /// How many tasks of each function have run to their end, by index.
    pub(super) fn completions(&self) -> impl Iterator<Item = u64> {
        self.accounts
            .iter()
            .map(|account| account.tasks.completed())
    }

    /// Groups tasks by function, largest group first.
    pub(super) fn group(&self, tickets: impl Iterator<Item = Ticket>) -> Vec<TaskGroup> {
        let mut counts = vec![0; self.accounts.len()];
        tickets.for_each(|ticket| counts[ticket.function as usize] += 1);
        self.name_counts(counts)
    }

    /// Turns counts by function index into groups, largest first.
    pub(super) fn name_counts(&self, counts: impl IntoIterator<Item = usize>) -> Vec<TaskGroup> {
        let counted = self
            .accounts
            .iter()
            .zip(counts)
            .filter(|&(_, count)| count > 0);
        let mut groups: Vec<_> = counted
            .map(|(account, count)| {
                let Source {
                    name: function,
                    location,
                    ..
                } = account.function.source;
                TaskGroup {
                    executor: self.executor.to_string(),
                    function,
                    location,
                    count,
                }
            })
            .collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.count));
        groups
    }
}
