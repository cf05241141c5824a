//! The independent units behind one cell's metric. With several instances the unit is the
//! instance, so that repetitions cannot inflate significance.

use std::ops::Range;

use super::dataset::{Cell, MetricId, NO_SEED, ProblemData};
use super::values::{Digest, Values, badness, reports};
use crate::model::metric::Direction;
use crate::model::{Metric, Status};
use crate::stats::survival::Run;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Trial,
    Instance,
    /// A block of the samples that scored a fixed strategy.
    Block,
    /// The one value of a deterministic solver on one instance.
    Constant,
}

impl Unit {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Trial => "trial",
            Self::Instance => "instance",
            Self::Block => "block",
            Self::Constant => "constant",
        }
    }
}

pub struct Sample {
    pub unit: Unit,
    /// Units of two samples with the same key belong together. They ascend, and belong to the
    /// first values; any further values cannot be paired.
    pub keys: Vec<u64>,
    /// A unit whose results are all lost is infinitely bad.
    pub values: Vec<f64>,
    /// For instances, what each value stands for, and the direction that made it a badness.
    pub digests: Option<(Vec<Digest>, Direction)>,
}

/// A trial as a possibly censored run. A crash, or an answer that counts as no success, would
/// never have succeeded, so it is not censored where it stopped. `None` if a success has no count.
pub fn run(cell: &Cell, trial: usize) -> Option<Run> {
    let (status, effort) = (cell.statuses[trial], cell.evaluations[trial]);
    match status {
        _ if cell.succeeds(trial) => (!effort.is_nan()).then_some(Run { effort, solved: true }),
        Status::Failed | Status::Unsolvable | Status::Solved => {
            Some(Run { effort: f64::INFINITY, solved: false })
        }
        _ => Some(Run {
            effort: if effort.is_nan() { f64::INFINITY } else { effort },
            solved: false,
        }),
    }
}

impl Sample {
    /// `unit` is the trial or the instance.
    pub fn of(problem: &ProblemData, cell: &Cell, metric: MetricId, unit: Unit) -> Self {
        let direction = problem.direction(metric);
        if unit == Unit::Instance {
            let values = Values::of(problem, cell, metric);
            let (keys, digests): (Vec<u64>, Vec<Digest>) =
                values.by_instance().map(|(key, own)| (u64::from(key), Digest::of(own))).unzip();
            let values = digests.iter().map(|own| direction.badness(own.mean.value)).collect();
            return Self { unit, keys, values, digests: Some((digests, direction)) };
        }
        let value = |trial| direction.badness(badness(problem, cell, metric, trial));
        match metric {
            _ if !reports(cell, metric) => Self::of_varying_trials(cell, |_| f64::NAN),
            // Even a deterministic solver may crash on its next run.
            MetricId::Failed => Self::of_varying_trials(cell, value),
            _ => Self::of_trials(cell, problem.measure(metric), value),
        }
    }

    /// `summary` gives an instance's value from its trials, or NaN.
    pub fn of_instances(cell: &Cell, mut summary: impl FnMut(Range<usize>) -> f64) -> Self {
        let units =
            cell.by_instance().map(|(instance, trials)| (u64::from(instance), summary(trials)));
        let (keys, values) = units.filter(|unit| !unit.1.is_nan()).unzip();
        Self { unit: Unit::Instance, keys, values, digests: None }
    }

    pub fn of_trials(cell: &Cell, measure: Option<&Metric>, value: impl Fn(usize) -> f64) -> Self {
        let mut known = (0..cell.trials()).map(&value).filter(|value| !value.is_nan());
        if cell.is_constant(measure, known.clone()) {
            let values = known.next().into_iter().collect();
            return Self { unit: Unit::Constant, keys: Vec::new(), values, digests: None };
        }
        Self::of_varying_trials(cell, value)
    }

    fn of_varying_trials(cell: &Cell, value: impl Fn(usize) -> f64) -> Self {
        let units = cell.seeds.iter().enumerate().map(|(trial, &seed)| (seed, value(trial)));
        let mut units: Vec<(u32, f64)> = units.filter(|unit| !unit.1.is_nan()).collect();
        units.sort_unstable_by_key(|&(seed, _)| seed);
        let (mut keys, mut values, mut unpairable) = (Vec::new(), Vec::new(), Vec::new());
        for trials in units.chunk_by_mut(|a, b| a.0 == b.0) {
            match *trials {
                [(seed, value)] if seed != NO_SEED => {
                    keys.push(seed.into());
                    values.push(value);
                }
                _ => {
                    trials.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
                    unpairable.extend(trials.iter().map(|trial| trial.1));
                }
            }
        }
        values.append(&mut unpairable);
        Self { unit: Unit::Trial, keys, values, digests: None }
    }

    /// The blocks of samples that scored a fixed strategy on one instance.
    pub fn of_blocks(cell: &Cell, metric: MetricId) -> Option<Self> {
        let MetricId::Measure(index) = metric else { return None };
        let values = cell.blocks[index].clone();
        let keys = (0..values.len() as u64).collect();
        let usable = !values.is_empty() && cell.is_fixed() && !cell.has_several_instances();
        usable.then_some(Self { unit: Unit::Block, keys, values, digests: None })
    }
}

pub fn finite(values: &[f64]) -> Vec<f64> {
    values.iter().copied().filter(|value| value.is_finite()).collect()
}
