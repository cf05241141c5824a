//! The independent units behind one cell's metric. With several instances the unit is the
//! instance, so that repetitions cannot inflate significance.

use super::dataset::{Cell, MetricId, NO_SEED, ProblemData};
use crate::model::{Metric, Status};
use crate::stats::mean::average;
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

pub struct Sample {
    pub unit: Unit,
    /// Units of two samples with the same key belong together. Ascending; empty if unknown.
    keys: Vec<u64>,
    /// A trial that ended without a value is infinitely bad.
    pub values: Vec<f64>,
}

/// The values of two samples, side by side if they are `paired`.
pub struct Matched {
    pub a: Vec<f64>,
    pub b: Vec<f64>,
    pub paired: bool,
    /// Instances that only one of the two has.
    pub unmatched: usize,
}

/// A trial's value of a metric; NaN if it is simply not known.
pub fn value(problem: &ProblemData, cell: &Cell, metric: MetricId, trial: usize) -> f64 {
    let status = cell.statuses[trial];
    let worst = if (problem.direction(metric) == crate::model::metric::Direction::Higher) {
        f64::NEG_INFINITY
    } else {
        f64::INFINITY
    };
    match metric {
        MetricId::Success => f64::from(status == Status::Solved),
        MetricId::Failed => f64::from(status == Status::Failed),
        MetricId::Spent => cell.evaluations[trial],
        MetricId::Effort if status == Status::Solved => cell.evaluations[trial],
        MetricId::Effort => worst,
        MetricId::Measure(index) => match cell.values[index][trial] {
            value if value.is_nan() && !matches!(status, Status::Solved | Status::Finished) => {
                worst
            }
            value => value,
        },
    }
}

/// A trial as a possibly censored run. A crash or a proof of no solution would never have
/// succeeded, so it is not censored where it stopped. `None` if a success has no count.
pub fn run(cell: &Cell, trial: usize) -> Option<Run> {
    let (status, effort) = (cell.statuses[trial], cell.evaluations[trial]);
    match status {
        Status::Solved => (!effort.is_nan()).then_some(Run { effort, solved: true }),
        Status::Failed | Status::Unsolvable => Some(Run { effort: f64::INFINITY, solved: false }),
        _ => Some(Run {
            effort: if effort.is_nan() { f64::INFINITY } else { effort },
            solved: false,
        }),
    }
}

impl Sample {
    pub fn of(problem: &ProblemData, cell: &Cell, metric: MetricId, by_instance: bool) -> Self {
        let value = |trial| value(problem, cell, metric, trial);
        if !by_instance {
            return Self::of_trials(cell, problem.measure(metric), value);
        }
        Self::of_instances(cell, |trials| {
            average(&trials.map(value).filter(|value| !value.is_nan()).collect::<Vec<_>>())
        })
    }

    /// `summary` gives an instance's value from its trials, or NaN.
    pub fn of_instances(
        cell: &Cell,
        mut summary: impl FnMut(std::ops::Range<usize>) -> f64,
    ) -> Self {
        let units =
            cell.by_instance().map(|(instance, trials)| (u64::from(instance), summary(trials)));
        let (keys, values) = units.filter(|unit| !unit.1.is_nan()).unzip();
        Self { unit: Unit::Instance, keys, values }
    }

    pub fn of_trials(cell: &Cell, measure: Option<&Metric>, value: impl Fn(usize) -> f64) -> Self {
        let key =
            |trial: usize| u64::from(cell.instances[trial]) << 32 | u64::from(cell.seeds[trial]);
        let units = (0..cell.trials()).map(|trial| (key(trial), value(trial)));
        let mut units: Vec<(u64, f64)> = units.filter(|unit| !unit.1.is_nan()).collect();
        if cell.is_constant(measure, units.iter().map(|unit| unit.1)) {
            return Self::constant(units[0].1);
        }
        units.sort_by_key(|unit| unit.0);
        let (mut keys, values): (Vec<u64>, _) = units.into_iter().unzip();
        if keys.windows(2).any(|pair| pair[0] == pair[1]) || cell.seeds.contains(&NO_SEED) {
            keys.clear();
        }
        Self { unit: Unit::Trial, keys, values }
    }

    fn constant(value: f64) -> Self {
        Self { unit: Unit::Constant, keys: Vec::new(), values: vec![value] }
    }

    /// The blocks of samples that scored a fixed strategy on one instance.
    pub fn of_blocks(cell: &Cell, metric: MetricId) -> Option<Self> {
        let MetricId::Measure(index) = metric else { return None };
        let values = cell.blocks[index].clone();
        let usable = cell.is_fixed() && !cell.has_several_instances() && !values.is_empty();
        usable.then(|| Self { unit: Unit::Block, keys: (0..values.len() as u64).collect(), values })
    }

    /// Instances are paired wherever two or more are shared; trials only if all seeds match.
    pub fn matched(&self, other: &Self) -> Matched {
        let (a, b) = (self.values.clone(), other.values.clone());
        let comparable = self.unit == other.unit && !self.keys.is_empty();
        if comparable && self.keys == other.keys {
            return Matched { a, b, paired: true, unmatched: 0 };
        }
        if comparable && self.unit == Unit::Instance {
            let partner =
                |(key, &own): (&u64, &f64)| Some((own, b[other.keys.binary_search(key).ok()?]));
            let shared: (Vec<f64>, Vec<f64>) = self.keys.iter().zip(&a).filter_map(partner).unzip();
            if shared.0.len() >= 2 {
                let unmatched = a.len() + b.len() - 2 * shared.0.len();
                return Matched { a: shared.0, b: shared.1, paired: true, unmatched };
            }
        }
        Matched { a, b, paired: false, unmatched: 0 }
    }
}

pub fn finite(values: &[f64]) -> Vec<f64> {
    values.iter().copied().filter(|value| value.is_finite()).collect()
}

impl Matched {
    /// `a` minus `b`, pair by pair. Two infinitely bad values tie.
    pub fn differences(&self) -> Vec<f64> {
        self.a.iter().zip(&self.b).map(|(a, b)| if a == b { 0.0 } else { a - b }).collect()
    }
}
