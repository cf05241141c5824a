//! Groups the trials that wait into batches, one for each of Dask's tasks.
//!
//! A task costs Dask a few milliseconds, so quick trials go together. A batch comes back only as a
//! whole, so it is kept short. Towards the end of a run batches shrink, to keep all threads busy.

use std::collections::{HashMap, VecDeque};

use crate::experiment::SolverCell;
use crate::runner::backend::Slots;
use crate::runner::queue::{QueuedTrial, TrialQueue};
use crate::store::Index;

/// The time, in seconds, that a batch is meant to take.
const USUAL_SECONDS: f64 = 2.0;
/// A batch is not split further if it takes less than this.
const SHORTEST_SECONDS: f64 = 0.02;
const MOST_TRIALS: usize = 10_000;

/// How many seconds the latest trials have taken, by the key of their cell and by its name.
#[derive(Default)]
pub struct TrialTimes {
    of_cell: HashMap<u64, f64>,
    of_solver: HashMap<String, f64>,
}

impl TrialTimes {
    /// Takes note of a batch that has taken `seconds` in all. `trials` has the seconds of each
    /// alone.
    pub fn learn(&mut self, trials: &[(&SolverCell, f64)], seconds: f64) {
        let own_seconds: f64 = trials.iter().map(|(_, seconds)| seconds).sum();
        let overhead = (seconds - own_seconds).max(0.0) / trials.len() as f64;
        for of_cell in trials.chunk_by(|a, b| a.0.key == b.0.key) {
            let sum: f64 = of_cell.iter().map(|(_, seconds)| seconds).sum();
            let (cell, mean) = (of_cell[0].0, overhead + sum / of_cell.len() as f64);
            self.of_cell.insert(cell.key, mean);
            self.of_solver.insert(cell.name.clone(), mean);
        }
    }

    fn of(&self, cell: &SolverCell) -> Option<f64> {
        self.of_cell.get(&cell.key).or_else(|| self.of_solver.get(&cell.name)).copied()
    }
}

/// The trials that no task has.
pub struct WaitingTrials<'a> {
    /// Those that were added later or have come back undone. They go first.
    front: VecDeque<QueuedTrial<'a>>,
    rest: TrialQueue<'a>,
    pub count: usize,
}

impl<'a> WaitingTrials<'a> {
    pub fn new(index: &Index<'a>, slots: Slots<'_>) -> Self {
        Self { front: VecDeque::new(), rest: TrialQueue::new(index, slots), count: slots.count() }
    }

    pub fn add(&mut self, trials: impl IntoIterator<Item = QueuedTrial<'a>>) {
        for trial in trials {
            self.front.push_back(trial);
            self.count += 1;
        }
    }

    /// Takes the trials of the next task, for a cluster with so many `threads`. They all need the
    /// same resources. A trial whose length is unknown goes alone.
    pub fn next_batch(&mut self, times: &TrialTimes, threads: usize) -> Vec<QueuedTrial<'a>> {
        let fair_share = self.count.div_ceil(2 * threads.max(1));
        let (mut batch, mut seconds) = (Vec::<QueuedTrial<'a>>::new(), 0.0);
        while let Some(trial) = self.front.pop_front().or_else(|| self.rest.take()) {
            let solver = trial.series.solver;
            seconds += times.of(solver).unwrap_or(f64::INFINITY);
            let limit = if batch.len() < fair_share { USUAL_SECONDS } else { SHORTEST_SECONDS };
            let fits = |first: &QueuedTrial<'_>| {
                seconds <= limit
                    && batch.len() < MOST_TRIALS
                    && first.series.solver.needs.resources == solver.needs.resources
            };
            if !batch.first().is_none_or(fits) {
                self.front.push_front(trial);
                break;
            }
            batch.push(trial);
        }
        self.count -= batch.len();
        batch
    }
}
