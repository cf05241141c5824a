//! The order in which trials start.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::lock;
use crate::rng::derive;
use crate::store::Index;

/// The slots to run.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    /// A mark for each slot of the plan. They run in rounds of repetitions, so that an interrupted
    /// sweep has about as many of each series.
    Marked(&'a [bool]),
    /// The same slots, in the order that [`in_turns`] gives.
    InTurns(&'a [usize]),
    /// A few different slots of a plan that may be large. They run in this order.
    Listed(&'a [usize]),
}

impl Wanted<'_> {
    pub fn count(self) -> usize {
        match self {
            Self::Marked(marks) => marks.iter().filter(|&&is_wanted| is_wanted).count(),
            Self::InTurns(slots) | Self::Listed(slots) => slots.len(),
        }
    }
}

/// The `wanted` slots in an order that is fair to times. All cells run an instance and repetition
/// before any runs the next, and in an order that the seed draws anew each time. Whatever the
/// machine does meanwhile then falls on them all alike.
pub fn in_turns(index: &Index<'_>, wanted: Wanted<'_>) -> Vec<usize> {
    let mut slots: Vec<usize> = match wanted {
        Wanted::Marked(marks) => (0..marks.len()).filter(|&slot| marks[slot]).collect(),
        Wanted::InTurns(slots) | Wanted::Listed(slots) => slots.to_vec(),
    };
    slots.sort_by_cached_key(|&slot| {
        let (series, repetition) = index.trial(slot);
        let seed = series.seed(repetition);
        (repetition, seed, derive(series.key(), seed.into()))
    });
    slots
}

pub struct Schedule<'a> {
    wanted: Wanted<'a>,
    repetitions: usize,
    /// The repetitions before each round, and all of them at the end. Rounds grow, which keeps a
    /// series together in the journal.
    bounds: Vec<usize>,
    next_turn: AtomicUsize,
    /// The slots that were taken and given back, or added later.
    returned: Mutex<VecDeque<usize>>,
    /// How many those are, plus the number of threads that may yet give some back.
    unsettled: AtomicUsize,
}

impl<'a> Schedule<'a> {
    pub fn new(wanted: Wanted<'a>, repetitions: usize) -> Self {
        let grow =
            |&done: &usize| (done < repetitions).then(|| (done + 1 + done / 16).min(repetitions));
        let bounds = std::iter::successors(Some(0), grow).collect();
        let (next_turn, returned, unsettled) = Default::default();
        Self { wanted, repetitions, bounds, next_turn, returned, unsettled }
    }

    pub fn wanted(&self) -> Wanted<'a> {
        self.wanted
    }

    /// The next wanted slot that no thread has. `None` once there will be no more.
    pub fn take(&self) -> Option<usize> {
        loop {
            let slot = self.take_now();
            if slot.is_some() || self.unsettled.load(Ordering::SeqCst) == 0 {
                return slot;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Lets a thread take slots that it may not run. Until the loan is dropped, no thread ends for
    /// want of work.
    pub fn lend(&self) -> Loan<'_, 'a> {
        self.unsettled.fetch_add(1, Ordering::SeqCst);
        Loan { schedule: self, slots: Vec::new() }
    }

    fn take_now(&self) -> Option<usize> {
        if self.unsettled.load(Ordering::SeqCst) > 0
            && let Some(slot) = lock(&self.returned).pop_front()
        {
            self.unsettled.fetch_sub(1, Ordering::SeqCst);
            return Some(slot);
        }
        loop {
            let turn = self.next_turn.fetch_add(1, Ordering::Relaxed);
            match self.wanted {
                Wanted::InTurns(slots) | Wanted::Listed(slots) => return slots.get(turn).copied(),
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

/// Gives back the slots that it still has when it is dropped.
pub struct Loan<'s, 'a> {
    schedule: &'s Schedule<'a>,
    slots: Vec<usize>,
}

impl Loan<'_, '_> {
    pub fn take(&mut self) -> Option<usize> {
        self.schedule.take_now().inspect(|&slot| self.slots.push(slot))
    }

    /// Gives the schedule further slots, which come last.
    pub fn add(&self, slots: Range<usize>) {
        self.schedule.unsettled.fetch_add(slots.len(), Ordering::SeqCst);
        lock(&self.schedule.returned).extend(slots);
    }

    /// Ends the loan. The first `count` slots are the caller's to run.
    pub fn keep(mut self, count: usize) -> Vec<usize> {
        self.slots.drain(..count).collect()
    }
}

impl Drop for Loan<'_, '_> {
    fn drop(&mut self) {
        let Schedule { returned, unsettled, .. } = self.schedule;
        unsettled.fetch_add(self.slots.len(), Ordering::SeqCst);
        self.slots.iter().rev().for_each(|&slot| lock(returned).push_front(slot));
        unsettled.fetch_sub(1, Ordering::SeqCst);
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

    #[test]
    fn a_thread_without_work_waits_for_what_another_gives_back() {
        let schedule = Schedule::new(Wanted::Listed(&[7, 8, 9]), 1);
        let mut loan = schedule.lend();
        while loan.take().is_some() {}
        std::thread::scope(|scope| {
            let other = scope.spawn(|| Vec::from_iter(std::iter::from_fn(|| schedule.take())));
            assert_eq!(loan.keep(1), [7]);
            assert_eq!(other.join().unwrap(), [8, 9]);
        });
    }
}
