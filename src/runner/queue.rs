//! The queue from which the threads of a run take their trials.
//!
//! The trials with which a run starts are handed out by an atomic counter, since a trivial trial
//! takes less time than a contended lock. A second, locked list holds the trials that a search adds
//! later, and those that a thread has reserved and given back.
//!
//! A *series* is one solver configuration on one instance. An index numbers its trials series by
//! series, so slot `s` is repetition `s % repetitions + 1` of series `s / repetitions`.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::experiment::Series;
use crate::locking::lock;
use crate::rng::derive;
use crate::runner::backend::Slots;
use crate::store::Index;

#[derive(Clone, Copy)]
pub struct QueuedTrial<'a> {
    pub slot: usize,
    pub series: Series<'a>,
    pub repetition: u32,
}

impl<'a> QueuedTrial<'a> {
    pub fn at(slot: usize, index: &Index<'a>) -> Self {
        let (series, repetition) = index.trial(slot);
        Self { slot, series, repetition }
    }
}

/// The order in which the first trials of a run start.
enum StartOrder<'a> {
    /// The flagged slots, in passes. Each pass runs the next few repetitions of every series.
    /// `bounds` has the number of repetitions before each pass, and then the total. Later passes
    /// are longer, which keeps the records of a series close together in the journal.
    InPasses {
        flags: Vec<bool>,
        bounds: Vec<usize>,
    },
    Listed(Vec<usize>),
    /// Trials that another machine has sent. None but the first starts after the deadline.
    Sent {
        trials: Vec<QueuedTrial<'a>>,
        deadline: Instant,
    },
}

pub struct TrialQueue<'a> {
    series: Arc<[Series<'a>]>,
    repetitions: usize,
    order: StartOrder<'a>,
    /// The next position in `order`.
    next: AtomicUsize,
    /// The trials that were added later or given back. They are taken first.
    added: Mutex<VecDeque<QueuedTrial<'a>>>,
    /// The length of `added`, plus the number of producers and reservations that may yet add to it.
    pending: AtomicUsize,
}

impl<'a> TrialQueue<'a> {
    pub fn new(index: &Index<'a>, slots: Slots<'_>) -> Self {
        let repetitions = index.plan.repetitions as usize;
        let order = match slots {
            // A plan takes turns if a clock is one of its metrics or limits.
            _ if index.plan.takes_turns() => StartOrder::Listed(in_turns(index, slots.to_vec())),
            Slots::Round(slots) => StartOrder::Listed(slots.to_vec()),
            Slots::Sweep(flags) => {
                // A pass has one repetition, plus a sixteenth of those before it.
                let after_next_pass = |&done: &usize| {
                    (done < repetitions).then(|| (done + 1 + done / 16).min(repetitions))
                };
                let bounds = std::iter::successors(Some(0), after_next_pass).collect();
                StartOrder::InPasses { flags: flags.to_vec(), bounds }
            }
        };
        let (next, added, pending) = Default::default();
        Self { series: index.planned_series(), repetitions, order, next, added, pending }
    }

    /// Makes a queue that ends at the `deadline`, even if some of `trials` are left.
    pub fn until(deadline: Instant, trials: Vec<QueuedTrial<'a>>) -> Self {
        let (series, next, added, pending) = Default::default();
        Self {
            series,
            repetitions: 1,
            order: StartOrder::Sent { trials, deadline },
            next,
            added,
            pending,
        }
    }

    /// Takes the next trial, and waits for one while more may come. `None` means that none will.
    pub fn take(&self) -> Option<QueuedTrial<'a>> {
        loop {
            let trial = self.try_take();
            if trial.is_some() || self.pending.load(Ordering::SeqCst) == 0 {
                return trial;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Adds `slots`, and keeps the queue open for more until the producer is dropped.
    pub fn producer(&self, index: &Index<'a>, slots: &[usize]) -> Producer<'_, 'a> {
        let producer = Producer(self.reserve());
        producer.add(index, slots);
        producer
    }

    /// Lets a thread take trials that it may give back.
    pub fn reserve(&self) -> Reservation<'_, 'a> {
        self.pending.fetch_add(1, Ordering::SeqCst);
        Reservation { queue: self, trials: Vec::new() }
    }

    fn try_take(&self) -> Option<QueuedTrial<'a>> {
        if self.pending.load(Ordering::SeqCst) > 0
            && let Some(trial) = lock(&self.added).pop_front()
        {
            self.pending.fetch_sub(1, Ordering::SeqCst);
            return Some(trial);
        }
        let slot = loop {
            let position = self.next.fetch_add(1, Ordering::Relaxed);
            match &self.order {
                StartOrder::Listed(slots) => break *slots.get(position)?,
                StartOrder::InPasses { flags, bounds } => {
                    let slot = self.slot_in_passes(position, bounds)?;
                    if flags[slot] {
                        break slot;
                    }
                }
                StartOrder::Sent { trials, deadline } => {
                    let may_start = position == 0 || Instant::now() < *deadline;
                    return trials.get(position).copied().filter(|_| may_start);
                }
            }
        };
        let repetition = (slot % self.repetitions) as u32 + 1;
        Some(QueuedTrial { slot, series: self.series[slot / self.repetitions], repetition })
    }

    /// The slot that comes at `position` in [`StartOrder::InPasses`], or `None` after the last
    /// pass.
    fn slot_in_passes(&self, position: usize, bounds: &[usize]) -> Option<usize> {
        let series_count = self.series.len();
        let pass = bounds.partition_point(|done| done * series_count <= position);
        let (first, end) = (bounds[pass - 1], *bounds.get(pass)?);
        let within_pass = position - first * series_count;
        let (series, offset) = (within_pass / (end - first), within_pass % (end - first));
        Some(series * self.repetitions + first + offset)
    }
}

/// Puts `slots` in an order that is fair when running times are compared. All solvers run one
/// instance and repetition before any runs the next, each time in a new order that the seed gives.
/// Changes in the machine's speed then affect all solvers alike.
fn in_turns(index: &Index<'_>, mut slots: Vec<usize>) -> Vec<usize> {
    slots.sort_by_cached_key(|&slot| {
        let (series, repetition) = index.trial(slot);
        let seed = series.seed(repetition);
        (repetition, seed, derive(series.key(), seed.into()))
    });
    slots
}

/// Trials that a thread has taken and may not run. They go back to the front of the queue when this
/// is dropped. Until then, idle threads wait and do not end.
pub struct Reservation<'q, 'a> {
    queue: &'q TrialQueue<'a>,
    trials: Vec<QueuedTrial<'a>>,
}

impl<'a> Reservation<'_, 'a> {
    /// Reserves one more trial, if the queue has one now.
    pub fn take(&mut self) -> Option<QueuedTrial<'a>> {
        self.queue.try_take().inspect(|&trial| self.trials.push(trial))
    }

    /// Hands the first `count` trials to the caller, and gives the others back.
    pub fn keep(mut self, count: usize) -> Vec<QueuedTrial<'a>> {
        self.trials.drain(..count).collect()
    }
}

impl Drop for Reservation<'_, '_> {
    fn drop(&mut self) {
        let TrialQueue { added, pending, .. } = self.queue;
        pending.fetch_add(self.trials.len(), Ordering::SeqCst);
        self.trials.iter().rev().for_each(|&trial| lock(added).push_front(trial));
        pending.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Adds trials to a queue. Its empty reservation makes idle threads wait until it is dropped.
pub struct Producer<'q, 'a>(Reservation<'q, 'a>);

impl<'a> Producer<'_, 'a> {
    pub fn add(&self, index: &Index<'a>, slots: &[usize]) {
        let TrialQueue { added, pending, .. } = self.0.queue;
        pending.fetch_add(slots.len(), Ordering::SeqCst);
        lock(added).extend(slots.iter().map(|&slot| QueuedTrial::at(slot, index)));
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::{Slots, TrialQueue};
    use crate::experiment::{self, ExperimentSource, Inputs};
    use crate::registry::Registry;
    use crate::store::Store;

    /// Calls `check` with the queue of `slots` for three series of 100 repetitions.
    fn with_queue(slots: Slots<'_>, check: impl FnOnce(&TrialQueue<'_>)) {
        let text = "trials = 100\nproblem.kind = 'lizard'
            solver = { kind = 'annealing', temperature = [1, 2, 3] }";
        let source = ExperimentSource { name: "test.toml".into(), text: text.into() };
        let inputs = Inputs::relative_to(Path::new(""));
        let plan = experiment::plan(source, inputs, &Registry::builtin()).unwrap();
        let folder = tempfile::tempdir().unwrap();
        check(&TrialQueue::new(&Store::at(folder.path()).index(&plan).unwrap(), slots));
    }

    fn take_all(queue: &TrialQueue<'_>) -> Vec<usize> {
        std::iter::from_fn(|| queue.take()).map(|trial| trial.slot).collect()
    }

    #[test]
    fn every_slot_comes_once_and_first_repetitions_come_first() {
        with_queue(Slots::Sweep(&[true; 300]), |queue| {
            let mut slots = take_all(queue);
            assert_eq!(slots[..6], [0, 100, 200, 1, 101, 201]);
            slots.sort_unstable();
            assert_eq!(slots, (0..300).collect::<Vec<_>>());
        });
    }

    #[test]
    fn a_thread_without_work_waits_for_what_another_gives_back() {
        with_queue(Slots::Round(&[7, 8, 9]), |queue| {
            let mut reservation = queue.reserve();
            while reservation.take().is_some() {}
            std::thread::scope(|scope| {
                let other = scope.spawn(|| take_all(queue));
                assert_eq!(reservation.keep(1)[0].slot, 7);
                assert_eq!(other.join().unwrap(), [8, 9]);
            });
        });
    }
}
