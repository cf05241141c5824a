//! Turns one cell's trials into the sample that a test sees: one value for each independent *unit*.
//! With several instances the unit is the instance, so that repetitions cannot inflate
//! significance.
//!
//! A *cell* is one configuration of a solver on one problem. A result is *lost* if its trial
//! crashed or gave up without a value. A *fixed strategy* is a given solution that is only scored
//! on random samples, which come in blocks.

use std::ops::Range;

use super::dataset::{Cell, MetricId, NO_SEED, ProblemData};
use super::unit::SamplingUnit;
use super::values::{CellValues, RepetitionSummary, badness, reports};
use crate::model::metric::Direction;
use crate::model::{Metric, Status};
use crate::stats::survival::CensoredRun;

/// The values of one cell on one metric, in the metric's own direction.
pub struct UnitSample {
    pub unit: SamplingUnit,
    /// The seeds, instances or block numbers by which units of two samples are paired. They ascend,
    /// and belong to the first values. Any further values cannot be paired.
    pub keys: Vec<u32>,
    /// A unit whose results are all lost is infinitely bad.
    pub values: Vec<f64>,
    /// If the units are instances: a summary of the repetitions behind each value, and the metric's
    /// direction. The summaries are negated where higher is better.
    pub summaries: Option<(Vec<RepetitionSummary>, Direction)>,
}

/// Returns a trial's evaluations as a possibly censored run, or `None` for a success without a
/// count. A crash, or an answer that counts as no success, would never have succeeded, so its
/// effort is infinite and not censored where it stopped. *Censored* means that only a lower bound
/// is known.
pub fn run(cell: &Cell, trial: usize) -> Option<CensoredRun> {
    let (status, effort) = (cell.statuses[trial], cell.evaluations[trial]);
    match status {
        _ if cell.succeeds(trial) => {
            (!effort.is_nan()).then_some(CensoredRun { effort, solved: true })
        }
        Status::Failed | Status::Unsolvable | Status::Solved => {
            Some(CensoredRun { effort: f64::INFINITY, solved: false })
        }
        _ => Some(CensoredRun {
            effort: if effort.is_nan() { f64::INFINITY } else { effort },
            solved: false,
        }),
    }
}

impl UnitSample {
    /// Makes the sample of `cell` on `metric`, with either trials or instances as the `unit`.
    pub fn of(problem: &ProblemData, cell: &Cell, metric: MetricId, unit: SamplingUnit) -> Self {
        let direction = problem.direction(metric);
        if unit == SamplingUnit::Instance {
            let values = CellValues::of(problem, cell, metric);
            let (keys, summaries): (Vec<u32>, Vec<RepetitionSummary>) = values
                .by_instance()
                .map(|(key, badnesses)| (key, RepetitionSummary::of(badnesses)))
                .unzip();
            let values =
                summaries.iter().map(|summary| direction.badness(summary.mean.value)).collect();
            return Self { unit, keys, values, summaries: Some((summaries, direction)) };
        }
        // A badness is negated where higher is better, and infinite if lost. `direction.badness`
        // negates it back.
        let value = |trial| direction.badness(badness(problem, cell, metric, trial));
        match metric {
            _ if !reports(cell, metric) => Self::of_varying_trials(cell, |_| f64::NAN),
            // Even a deterministic solver may crash on its next run.
            MetricId::Failed => Self::of_varying_trials(cell, value),
            _ => Self::of_trials(cell, problem.measure(metric), value),
        }
    }

    /// Makes a sample of instances. `summary` gives an instance's value from its trials, or NaN to
    /// leave it out.
    pub fn of_instances(cell: &Cell, mut summary: impl FnMut(Range<usize>) -> f64) -> Self {
        let units = cell.by_instance().map(|(instance, trials)| (instance, summary(trials)));
        let (keys, values) = units.filter(|unit| !unit.1.is_nan()).unzip();
        Self { unit: SamplingUnit::Instance, keys, values, summaries: None }
    }

    /// Makes a sample of trials, or of a single unit if the values are a known constant.
    pub fn of_trials(cell: &Cell, measure: Option<&Metric>, value: impl Fn(usize) -> f64) -> Self {
        let mut known = (0..cell.trials()).map(&value).filter(|value| !value.is_nan());
        if cell.is_constant(measure, known.clone()) {
            let values = known.next().into_iter().collect();
            return Self {
                unit: SamplingUnit::Constant,
                keys: Vec::new(),
                values,
                summaries: None,
            };
        }
        Self::of_varying_trials(cell, value)
    }

    /// Makes a sample of trials with their seeds as keys. A seed that occurs twice cannot be
    /// paired.
    fn of_varying_trials(cell: &Cell, value: impl Fn(usize) -> f64) -> Self {
        let mut units = vec![(NO_SEED, f64::NAN); cell.seeds.len()];
        for (trial, (&seed, &rank)) in cell.seeds.iter().zip(cell.seeds.ranks()).enumerate() {
            units[rank as usize] = (seed, value(trial));
        }
        units.retain(|unit| !unit.1.is_nan());
        let (mut keys, mut values) =
            (Vec::with_capacity(units.len()), Vec::with_capacity(units.len()));
        let mut unpairable = Vec::new();
        for trials in units.chunk_by_mut(|a, b| a.0 == b.0) {
            match *trials {
                [(seed, value)] if seed != NO_SEED => {
                    keys.push(seed);
                    values.push(value);
                }
                _ => {
                    // They are sorted by value, so that the order of a file's rows decides nothing.
                    trials.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
                    unpairable.extend(trials.iter().map(|trial| trial.1));
                }
            }
        }
        values.append(&mut unpairable);
        Self { unit: SamplingUnit::Trial, keys, values, summaries: None }
    }

    /// Makes a sample of the blocks that scored a fixed strategy on one instance, if the cell is
    /// one.
    pub fn of_blocks(cell: &Cell, metric: MetricId) -> Option<Self> {
        let MetricId::Measure(index) = metric else { return None };
        let values = cell.blocks[index].clone();
        let keys = (0..values.len() as u32).collect();
        let usable = !values.is_empty() && cell.is_fixed() && !cell.has_several_instances();
        usable.then_some(Self { unit: SamplingUnit::Block, keys, values, summaries: None })
    }
}
