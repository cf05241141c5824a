//! The measured times of one cell's trials, with their limits and the order in which the trials
//! ended. A *cell* is one configuration of a solver on one problem. `gather` and the importer fill
//! them in, and the parent module makes metrics of them.

use crate::analysis::lists::finite;
use crate::model::{Budget, Clock, PeakMemory};
use crate::stats::mean::average;
use crate::store::Record;
use std::ops::Range;

/// The seconds of each trial of a cell, as they were measured. A list is empty, or a value NaN,
/// where they are not known.
#[derive(Default)]
pub struct TrialTimes {
    pub cpu: Vec<f64>,
    pub wall: Vec<f64>,
    pub limits: Budget,
    /// The highest peak of memory of any trial.
    pub peak_memory: Option<PeakMemory>,
    /// Where the trials lie in the journals of their results directory, ascending, and so in which
    /// order they ended. It is empty where that is not known.
    pub positions: Vec<u64>,
    /// A number that tells that directory from the others, where several are read together.
    pub source: usize,
}

impl TrialTimes {
    /// Makes an empty list of times under these `limits`.
    pub fn under(limits: Budget) -> Self {
        Self { limits, ..Self::default() }
    }

    pub fn push(&mut self, record: &Record) {
        self.cpu.push(record.seconds(Clock::Cpu));
        self.wall.push(record.seconds(Clock::Wall));
        self.peak_memory = self.peak_memory.max(record.peak_memory);
    }

    /// Whether the trials of two cells are known to have been interleaved, so that the state of the
    /// machine was alike for both. They were not if one cell ran a longer streak of trials than
    /// chance and several threads explain.
    pub fn took_turns_with(&self, other: &Self) -> bool {
        let (mut ours, mut others) = (&self.positions[..], &other.positions[..]);
        let fewer = ours.len().min(others.len());
        if fewer == 0 || self.source != other.source {
            return false;
        }
        // In a random order the longest streak grows with the logarithm of the number of trials. A
        // streak of as many trials as the smaller cell has is always too long.
        let too_long = fewer.min(4 + fewer.ilog2() as usize);
        while !ours.is_empty() || !others.is_empty() {
            let next_other = others.first().copied().unwrap_or(u64::MAX);
            let streak = ours.partition_point(|&position| position <= next_other);
            if streak >= too_long {
                return false;
            }
            // The two swap roles, as the next streak is the other cell's.
            (ours, others) = (others, &ours[streak..]);
        }
        true
    }

    pub fn on(&self, clock: Clock) -> &[f64] {
        match clock {
            Clock::Cpu => &self.cpu,
            Clock::Wall => &self.wall,
        }
    }

    pub fn on_mut(&mut self, clock: Clock) -> &mut Vec<f64> {
        match clock {
            Clock::Cpu => &mut self.cpu,
            Clock::Wall => &mut self.wall,
        }
    }

    /// Returns the mean over those of `trials` whose time is known, or NaN if there are none.
    pub fn mean(&self, clock: Clock, trials: Range<usize>) -> f64 {
        average(&finite(self.on(clock).get(trials).unwrap_or_default()))
    }

    /// Returns the limit on `clock`, which is infinite if there is none.
    pub fn limit(&self, clock: Clock) -> f64 {
        clock.limit(self.limits).unwrap_or(f64::INFINITY)
    }
}
