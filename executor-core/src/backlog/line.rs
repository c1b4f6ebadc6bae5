//! A first-come line from which any member can leave cheaply.

use std::collections::VecDeque;

/// A line keeps this much room when it empties, and frees what a spike added.
const RESTING_CAPACITY: usize = 4096;

/// Items in order of task id. One that leaves from the middle leaves a gap, and the gaps are closed
/// once they outnumber the items, so every removal costs a binary search and amortised constant time.
#[derive(Debug)]
pub(super) struct Line<T> {
    /// The front is never a gap.
    slots: VecDeque<(u64, Option<T>)>,
    len: usize,
}

impl<T> Default for Line<T> {
    fn default() -> Self {
        Self {
            slots: VecDeque::new(),
            len: 0,
        }
    }
}

impl<T> Line<T> {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn front(&self) -> Option<&T> {
        self.slots.front()?.1.as_ref()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &T> {
        self.slots.iter().filter_map(|(_, item)| item.as_ref())
    }

    #[inline]
    pub(super) fn insert(&mut self, id: u64, item: T) {
        self.len += 1;
        if self.slots.back().is_none_or(|&(last, _)| last < id) {
            return self.slots.push_back((id, Some(item)));
        }
        match self.position(id) {
            Ok(gap) => self.slots[gap].1 = Some(item),
            Err(index) => self.slots.insert(index, (id, Some(item))),
        }
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<T> {
        let (_, item) = self.slots.pop_front()?;
        self.removed_one();
        item
    }

    pub(super) fn contains(&self, id: u64) -> bool {
        self.position(id)
            .is_ok_and(|index| self.slots[index].1.is_some())
    }

    pub(super) fn get_mut(&mut self, id: u64) -> Option<&mut T> {
        let index = self.position(id).ok()?;
        self.slots[index].1.as_mut()
    }

    #[inline]
    pub(super) fn remove(&mut self, id: u64) -> Option<T> {
        if id < self.slots.front()?.0 {
            return None;
        }
        let index = self.position(id).ok()?;
        let item = self.slots[index].1.take()?;
        self.removed_one();
        Some(item)
    }

    fn position(&self, id: u64) -> Result<usize, usize> {
        self.slots.binary_search_by_key(&id, |&(id, _)| id)
    }

    #[inline]
    fn removed_one(&mut self) {
        self.len -= 1;
        if self.slots.len() > self.len {
            self.close_gaps();
        }
        if self.len == 0 {
            self.slots.shrink_to(RESTING_CAPACITY);
        }
    }

    fn close_gaps(&mut self) {
        while self.slots.front().is_some_and(|(_, item)| item.is_none()) {
            self.slots.pop_front();
        }
        if self.slots.len() > 2 * self.len {
            self.slots.retain(|(_, item)| item.is_some());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_leave_and_return_without_changing_the_order() {
        let mut line = Line::default();
        (0..6).for_each(|id| line.insert(id, id));
        assert_eq!(
            [line.remove(3), line.remove(3), line.remove(0)],
            [Some(3), None, Some(0)]
        );
        line.insert(3, 3);
        line.insert(0, 0);
        assert_eq!(
            std::iter::from_fn(|| line.pop()).collect::<Vec<_>>(),
            [0, 1, 2, 3, 4, 5]
        );
    }

    #[test]
    fn churn_behind_a_stuck_front_leaves_no_gaps_to_grow() {
        let mut line = Line::default();
        line.insert(0, ());
        for id in 1..1000 {
            line.insert(id, ());
            line.remove(id);
            assert!(line.slots.len() <= 2);
        }
    }
}
