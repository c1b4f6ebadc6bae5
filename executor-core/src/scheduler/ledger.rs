//! The counters and timings of each function. They are updated under the lock that is held anyway.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Ended;
use super::pace::Estimate;
use crate::backlog::Ticket;
use crate::clock::{Nanos, Tick};
use crate::function::{Function, Length, Source};
use crate::stats::{Arrivals, FunctionStats, Outcome, TaskGroup, TaskStats, cpu};

/// Sampling CPU time takes several system calls, so an executor does it only this often...
const SAMPLE_INTERVAL: Nanos = Nanos::millis(50);
/// ...unless the function's tasks are long enough to dwarf them, and it has few samples yet.
const CHEAP_TO_SAMPLE: Nanos = Nanos::millis(1);
const FEW_SAMPLES: u32 = 32;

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
    indexes: FxHashMap<Source, usize>,
    next_sample: Tick,
    arrivals: Arrivals,
}

impl Ledger {
    pub(super) fn new(executor: Arc<str>) -> Self {
        let (accounts, indexes, next_sample, arrivals) = Default::default();
        Self {
            executor,
            accounts,
            indexes,
            next_sample,
            arrivals,
        }
    }

    /// The function for `source`, and whether it is new.
    pub(super) fn function(&mut self, source: Source) -> (Arc<Function>, bool) {
        let next = self.accounts.len();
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
        (self.accounts[index].function.clone(), index == next)
    }

    #[inline]
    fn account(&mut self, ticket: Ticket) -> &mut Account {
        &mut self.accounts[ticket.function()]
    }

    pub(super) fn source(&self, ticket: Ticket) -> Source {
        self.accounts[ticket.function()].function.source
    }

    #[inline]
    pub(super) fn length(&self, ticket: Ticket) -> Length {
        self.accounts[ticket.function()].estimate.length()
    }

    /// True once for each function.
    pub(super) fn is_first_unattended(&mut self, ticket: Ticket) -> bool {
        !std::mem::replace(&mut self.account(ticket).warned_of_unattended, true)
    }

    #[inline]
    pub(super) fn record_call(&mut self, ticket: Ticket, now: Tick) {
        if self.arrivals.wants_mark(now) {
            self.arrivals.mark(now, self.calls());
        }
        self.account(ticket).tasks.submitted += 1;
    }

    #[cold]
    fn calls(&self) -> Vec<u64> {
        let accounts = self.accounts.iter();
        accounts.map(|account| account.tasks.submitted).collect()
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
        let before = account.estimate.length();
        account.estimate.update(ended.run_time);
        if account.estimate.length() != before {
            account.function.set_length(account.estimate.length());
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

    /// Each function's tasks that have no outcome yet, by index.
    pub(super) fn unended(&self) -> impl Iterator<Item = usize> {
        self.accounts
            .iter()
            .map(|Account { tasks, .. }| tasks.submitted.saturating_sub(tasks.ended()) as usize)
    }

    /// `running` and `backlog` are counts by function index.
    pub(super) fn functions(
        &self,
        now: Tick,
        running: &[usize],
        backlog: &[usize],
    ) -> Vec<FunctionStats> {
        let rates = self.arrivals.rates(now, &self.calls());
        let stats = |(index, account): (usize, &Account)| FunctionStats {
            name: account.function.source.name,
            location: account.function.source.location,
            running: running[index],
            backlog: backlog[index],
            arrival_rate: rates[index],
            tasks: account.tasks.clone(),
            cpu: account.cpu,
        };
        self.accounts.iter().enumerate().map(stats).collect()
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
        tickets.for_each(|ticket| counts[ticket.function()] += 1);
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
