//! One line for each priority, with ageing.

use super::line::Line;
use super::{Entry, Ticket};
use crate::settings::Priority;

/// A lane that has been passed over this often goes next. Counting turns rather than time keeps
/// urgent tasks quick however long the backlog is.
const PATIENCE: u8 = 8;

#[derive(Default)]
pub(super) struct Lanes {
    len: usize,
    passed_over: [u8; 3],
    /// Indexed by [`Priority`], lowest first.
    lines: [Line<Entry>; 3],
}

impl Lanes {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn line(&self, priority: Priority) -> &Line<Entry> {
        &self.lines[priority as usize]
    }

    pub(super) fn lines(&self) -> &[Line<Entry>] {
        &self.lines
    }

    #[inline]
    pub(super) fn insert(&mut self, entry: Entry) {
        self.len += 1;
        self.lines[entry.ticket.priority() as usize].insert(entry.ticket.id, entry);
    }

    pub(super) fn remove(&mut self, ticket: Ticket) -> Option<Entry> {
        self.lines[ticket.priority() as usize]
            .remove(ticket.id)
            .inspect(|_| self.len -= 1)
    }

    /// The lane whose turn it is.
    #[inline]
    fn next(&self) -> Option<usize> {
        if self.len == self.line(Priority::Normal).len() {
            return Some(Priority::Normal as usize);
        }
        let mut occupied = (0..self.lines.len()).filter(|&lane| self.lines[lane].len() > 0);
        let aged = occupied
            .clone()
            .find(|&lane| self.passed_over[lane] >= PATIENCE);
        aged.or(occupied.next_back())
    }

    #[inline]
    pub(super) fn peek(&self) -> Option<&Entry> {
        self.lines[self.next()?].front()
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) -> Option<Entry> {
        let lane = self.next()?;
        let entry = self.lines[lane].pop()?;
        self.len -= 1;
        self.passed_over[lane] = 0;
        for (line, turns) in self.lines[..lane].iter().zip(&mut self.passed_over) {
            *turns = if line.len() > 0 {
                turns.saturating_add(1)
            } else {
                0
            };
        }
        Some(entry)
    }
}
