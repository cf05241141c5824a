//! A cell's values of one metric, from which both its tests and its rank are made. A *cell* is one
//! configuration of a solver on one problem.
//!
//! The values are kept as *badnesses*: they are negated where higher is better, so that lower is
//! always better. A result is *lost* if its trial crashed or gave up without a value. It counts as
//! infinitely bad, whereas a value that is merely unknown is NaN and is left out.

use super::dataset::{Cell, MetricId, ProblemData};
use crate::model::Status;
use crate::model::metric::is_written_nan;
use crate::stats::dominance::{Dominance, Strata};
use crate::stats::rank::dominance;
use crate::stats::rounding::{Rounded, tied};
use crate::stats::{Estimate, Interval};

/// The badness of a *lost* result: a trial that crashed or gave up without a value.
pub const LOST: f64 = f64::INFINITY;

/// Returns a trial's value of a metric, turned so that lower is better. It is [`LOST`] for a lost
/// result, and NaN if the value is simply not known.
#[inline(always)]
pub fn badness(problem: &ProblemData, cell: &Cell, metric: MetricId, trial: usize) -> f64 {
    let status = cell.statuses[trial];
    let value = match metric {
        MetricId::Success => f64::from(cell.succeeds(trial)),
        MetricId::Failed => f64::from(status == Status::Failed),
        MetricId::Effort if !cell.succeeds(trial) => return LOST,
        MetricId::Spent if matches!(status, Status::Timeout | Status::Pruned) => return LOST,
        MetricId::Effort | MetricId::Spent => cell.evaluations[trial],
        MetricId::Measure(index) => cell.values[index][trial],
    };
    if value.is_nan() && (!cell.has_answer(trial) || is_written_nan(value)) {
        return LOST;
    }
    problem.direction(metric).badness(value)
}

/// Returns false for a cell that gives results, but never this metric. Such a cell cannot lose on
/// the metric, however its trials end.
pub fn reports(cell: &Cell, metric: MetricId) -> bool {
    let column = match metric {
        MetricId::Success | MetricId::Failed | MetricId::Effort => return true,
        MetricId::Spent => &cell.evaluations,
        MetricId::Measure(index) => &cell.values[index],
    };
    let has_values = |column: &[f64]| column.iter().any(|value| !value.is_nan());
    let gives_results = || {
        (0..cell.trials()).any(|trial| cell.has_answer(trial))
            || cell.values.iter().any(|other| has_values(other))
    };
    has_values(column) || column.iter().copied().any(is_written_nan) || !gives_results()
}

impl ProblemData {
    /// Whether at least two cells report `metric`, so that there is something to compare.
    pub fn has_several_reporters(&self, metric: MetricId) -> bool {
        self.cells.iter().filter(|cell| reports(cell, metric)).nth(1).is_some()
    }
}

/// The known badnesses of a cell, ascending within each instance, so that nothing computed from
/// them depends on the order of the trials.
#[derive(Default)]
pub struct CellValues {
    /// Each instance that has values, and the index in `sorted` at which they end.
    instances: Vec<(u32, usize)>,
    sorted: Vec<f64>,
}

/// One cell's values on one instance.
#[derive(Clone, Copy)]
pub struct InstanceValues<'a> {
    pub instance: u32,
    pub cell: usize,
    pub values: &'a [f64],
}

impl CellValues {
    pub fn of(problem: &ProblemData, cell: &Cell, metric: MetricId) -> Self {
        match reports(cell, metric) {
            true => Self::from_trials(cell, |trial| badness(problem, cell, metric, trial)),
            false => Self::default(),
        }
    }

    /// Collects the values that the function `badness` gives for the trials of `cell`.
    pub fn from_trials(cell: &Cell, badness: impl Fn(usize) -> f64) -> Self {
        let mut values = Self { instances: Vec::new(), sorted: Vec::with_capacity(cell.trials()) };
        for (instance, trials) in cell.by_instance() {
            values.push(instance, trials.map(&badness));
        }
        values
    }

    /// Adds an instance with a higher number than those before.
    pub fn push(&mut self, instance: u32, badnesses: impl IntoIterator<Item = f64>) {
        let start = self.sorted.len();
        self.sorted.extend(badnesses.into_iter().filter(|badness| !badness.is_nan()));
        self.sorted[start..].sort_unstable_by(f64::total_cmp);
        if self.sorted.len() > start {
            self.instances.push((instance, self.sorted.len()));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.sorted.is_empty()
    }

    pub fn all(&self) -> &[f64] {
        &self.sorted
    }

    pub fn by_instance(&self) -> impl Iterator<Item = (u32, &[f64])> + Clone {
        self.instances.iter().scan(0, |start, &(instance, end)| {
            Some((instance, &self.sorted[std::mem::replace(start, end)..end]))
        })
    }

    /// Measures, on each instance that both have, how much more often a trial of this cell is worse
    /// than one of `other` than better (Cliff's delta).
    pub fn dominance(&self, other: &Self) -> Strata {
        self.shared_with(other).map(|(ours, others)| Dominance::of(ours, others)).collect()
    }

    /// Estimates the probability of improvement (Agarwal and others, 2021): the chance that a trial
    /// of this cell is better than one of the other on the same instance. A tie counts half.
    pub fn improvement_over(&self, other: &Self, alpha: f64) -> Estimate {
        let mut shared = self.shared_with(other);
        let delta = match (shared.next(), shared.next()) {
            (Some((ours, others)), None) => dominance(ours, others, alpha),
            _ => {
                let mean = self.dominance(other).mean();
                let has_spread = mean.error > 0.0;
                let interval = if has_spread { mean.interval(alpha) } else { Interval::UNKNOWN };
                Estimate { value: mean.value, interval: interval.clamped(-1.0, 1.0) }
            }
        };
        // Cliff's delta is the chance of being worse minus that of being better.
        let chance = |delta: f64| (1.0 - delta) / 2.0;
        let Interval { low, high } = delta.interval;
        let interval = Interval { low: chance(high), high: chance(low) };
        Estimate { value: chance(delta.value), interval }
    }

    /// Whether this cell has the better mean when lost results are left out, on the instances where
    /// both have other results.
    pub fn survivors_beat(&self, other: &Self) -> bool {
        let gap = |(ours, others)| {
            RepetitionSummary::of(ours).mean.value - RepetitionSummary::of(others).mean.value
        };
        self.shared_with(other).map(gap).filter(|gap| gap.is_finite()).sum::<f64>() < 0.0
    }

    /// Lists the values of the two cells on each instance that both have.
    fn shared_with<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (&'a [f64], &'a [f64])> {
        let mut others = other.by_instance().peekable();
        self.by_instance().filter_map(move |(instance, ours)| {
            while others.next_if(|other| other.0 < instance).is_some() {}
            Some((ours, others.next_if(|other| other.0 == instance)?.1))
        })
    }
}

/// Lists the values of all `cells` on each of their instances, sorted by instance.
pub fn entries(cells: &[CellValues]) -> Vec<InstanceValues<'_>> {
    let mut entries = Vec::new();
    for (cell, cell_values) in cells.iter().enumerate() {
        entries.extend(cell_values.by_instance().map(|(instance, values)| InstanceValues {
            instance,
            cell,
            values,
        }));
    }
    entries.sort_by_key(|entry| entry.instance);
    entries
}

/// Splits the result of [`entries`] into one slice for each instance.
pub fn instances<'a, 'v>(
    entries: &'a [InstanceValues<'v>],
) -> impl Iterator<Item = &'a [InstanceValues<'v>]> + Clone {
    entries.chunk_by(|a, b| a.instance == b.instance)
}

/// A summary of the repetitions of one cell on one instance.
#[derive(Clone, Copy)]
pub struct RepetitionSummary {
    pub trials: usize,
    pub lost: usize,
    /// The mean of the results that are not lost, or [`LOST`] if all are. A `Rounded` also knows
    /// the size of its terms, so that means which differ only by rounding can tie.
    pub mean: Rounded,
    best: f64,
    worst: f64,
}

impl RepetitionSummary {
    /// Summarises badnesses in ascending order, of which there must be at least one.
    pub fn of(sorted: &[f64]) -> Self {
        let kept = &sorted[..sorted.partition_point(|&badness| badness < LOST)];
        let mean = match kept {
            [] => Rounded::of(LOST),
            _ => Rounded::mean(kept.iter().copied().map(Rounded::of)),
        };
        // If all are lost, `best` is infinite and `worst` its negative, so that neither counts in
        // `charged` beside the results of another cell.
        let (best, worst) = (sorted[0], kept.last().copied().unwrap_or(-LOST));
        Self { trials: sorted.len(), lost: sorted.len() - kept.len(), mean, best, worst }
    }

    pub fn lost_share(&self) -> f64 {
        self.lost as f64 / self.trials as f64
    }

    /// Returns the mean with a penalty for each lost result, for a comparison with `other`. A lost
    /// result counts as lying as far beyond the worst result of the two as that lies beyond the
    /// best, so a rare crash costs little. A cell that loses at least half of its results, and more
    /// than the other, gets [`LOST`].
    pub fn charged(&self, other: &Self) -> Rounded {
        // This needs equal repetitions, or the cell with fewer would lose half far more often by
        // chance.
        if self.trials == other.trials && 2 * self.lost >= self.trials && self.lost > other.lost {
            return Rounded::of(LOST);
        }
        let (best, worst) = (self.best.min(other.best), self.worst.max(other.worst));
        if self.lost == 0 || !best.is_finite() {
            return self.mean;
        }
        let charge = beyond_worst(best, worst);
        if self.lost == self.trials {
            return Rounded::of(charge);
        }
        let surcharge = self.lost_share() * (charge - self.mean.value);
        Rounded { value: self.mean.value + surcharge, magnitude: self.mean.magnitude + surcharge }
    }
}

/// Returns the badness that lies as far beyond the `worst` as that lies beyond the `best`.
pub fn beyond_worst(best: f64, worst: f64) -> f64 {
    // Where all results are alike, any step will do that scales with the values.
    let step = match tied(best, worst) {
        true if worst == 0.0 => 1.0,
        true => worst.abs(),
        false => worst - best,
    };
    worst + step
}
