//! The order in which trials start: in rounds of repetitions, so that an interrupted sweep has
//! about as many of each series. Rounds grow, which keeps a series together in the journal.

use std::sync::atomic::{AtomicUsize, Ordering};

pub struct Schedule {
    series: usize,
    repetitions: usize,
    /// The repetitions before each round, and all of them at the end.
    bounds: Vec<usize>,
    next: AtomicUsize,
}

impl Schedule {
    pub fn new(series: usize, repetitions: usize) -> Self {
        let grow =
            |&done: &usize| (done < repetitions).then(|| (done + 1 + done / 16).min(repetitions));
        let bounds = std::iter::successors(Some(0), grow).collect();
        Self { series, repetitions, bounds, next: AtomicUsize::new(0) }
    }

    /// The next slot that no thread has taken.
    pub fn take(&self) -> Option<usize> {
        let turn = self.next.fetch_add(1, Ordering::Relaxed);
        let round = self.bounds.partition_point(|done| done * self.series <= turn);
        let (first, end) = (self.bounds[round - 1], *self.bounds.get(round)?);
        let within = turn - first * self.series;
        Some(within / (end - first) * self.repetitions + first + within % (end - first))
    }
}

#[cfg(test)]
mod tests {
    use super::Schedule;

    #[test]
    fn every_slot_comes_once_and_first_repetitions_come_first() {
        let schedule = Schedule::new(3, 100);
        let mut slots: Vec<usize> = std::iter::from_fn(|| schedule.take()).collect();
        assert_eq!(slots[..6], [0, 100, 200, 1, 101, 201]);
        slots.sort_unstable();
        assert_eq!(slots, (0..300).collect::<Vec<_>>());
    }
}
