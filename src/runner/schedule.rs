//! The order in which trials start.

use std::sync::atomic::{AtomicUsize, Ordering};

/// The slots to run.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    /// A mark for each slot of the plan. They run in rounds of repetitions, so that an interrupted
    /// sweep has about as many of each series.
    Marked(&'a [bool]),
    /// A few different slots of a plan that may be large. They run in this order.
    Listed(&'a [usize]),
}

impl Wanted<'_> {
    pub fn count(self) -> usize {
        match self {
            Self::Marked(marks) => marks.iter().filter(|&&is_wanted| is_wanted).count(),
            Self::Listed(slots) => slots.len(),
        }
    }
}

pub struct Schedule<'a> {
    wanted: Wanted<'a>,
    repetitions: usize,
    /// The repetitions before each round, and all of them at the end. Rounds grow, which keeps a
    /// series together in the journal.
    bounds: Vec<usize>,
    next_turn: AtomicUsize,
}

impl<'a> Schedule<'a> {
    pub fn new(wanted: Wanted<'a>, repetitions: usize) -> Self {
        let grow =
            |&done: &usize| (done < repetitions).then(|| (done + 1 + done / 16).min(repetitions));
        let bounds = std::iter::successors(Some(0), grow).collect();
        Self { wanted, repetitions, bounds, next_turn: AtomicUsize::new(0) }
    }

    /// The next wanted slot that no thread has taken.
    pub fn take(&self) -> Option<usize> {
        loop {
            let turn = self.next_turn.fetch_add(1, Ordering::Relaxed);
            match self.wanted {
                Wanted::Listed(slots) => return slots.get(turn).copied(),
                Wanted::Marked(marks) => {
                    let slot = self.slot_in_rounds(turn, marks.len() / self.repetitions)?;
                    if marks[slot] {
                        return Some(slot);
                    }
                }
            }
        }
    }

    fn slot_in_rounds(&self, turn: usize, series: usize) -> Option<usize> {
        let round = self.bounds.partition_point(|done| done * series <= turn);
        let (first, end) = (self.bounds[round - 1], *self.bounds.get(round)?);
        let within = turn - first * series;
        Some(within / (end - first) * self.repetitions + first + within % (end - first))
    }
}

#[cfg(test)]
mod tests {
    use super::{Schedule, Wanted};

    #[test]
    fn every_slot_comes_once_and_first_repetitions_come_first() {
        let schedule = Schedule::new(Wanted::Marked(&[true; 300]), 100);
        let mut slots: Vec<usize> = std::iter::from_fn(|| schedule.take()).collect();
        assert_eq!(slots[..6], [0, 100, 200, 1, 101, 201]);
        slots.sort_unstable();
        assert_eq!(slots, (0..300).collect::<Vec<_>>());
    }
}
