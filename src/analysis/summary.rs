//! What one cell's trials show, on their own.

use super::dataset::{Cell, MetricId, ProblemData};
use super::sample::{Sample, Unit, finite};
use crate::model::{Metric, Status};
use crate::stats::mean::{Mean, average, deviation, quantile, skewed_interval};
use crate::stats::proportion::{Count, clustered_interval};
use crate::stats::{Interval, ert};

/// PAR10 charges a run without success this many budgets.
const PENALTY: f64 = 10.0;

/// A value with its interval. NaN stands for "does not apply" throughout a summary.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    pub interval: Interval,
}

impl Estimate {
    pub const NONE: Self = Self { value: f64::NAN, interval: Interval::UNKNOWN };

    pub fn exact(value: f64) -> Self {
        Self { value, interval: Interval { low: value, high: value } }
    }
}

#[derive(Clone)]
pub struct Spread {
    pub mean: Estimate,
    pub deviation: f64,
    /// The minimum, the three quartiles and the maximum, over all trials.
    pub quantiles: [f64; 5],
}

pub struct Summary {
    pub unit: Unit,
    pub success: Estimate,
    pub ert: Estimate,
    pub par10: f64,
    /// The share of failed trials.
    failed: f64,
    /// Of all trials, successful or not.
    pub evaluations: Spread,
    pub measures: Vec<Spread>,
}

impl Summary {
    pub fn of(problem: &ProblemData, cell: &Cell, alpha: f64) -> Self {
        let outcomes = cell.statuses.iter().map(|&status| f64::from(status as u8));
        let unit = match cell.has_several_instances() {
            true => Unit::Instance,
            false if Sample::of_blocks(cell, MetricId::Measure(0)).is_some() => Unit::Block,
            false if !problem.measures[0].is_sampled && cell.is_constant(None, outcomes) => {
                Unit::Constant
            }
            false => Unit::Trial,
        };
        let measure = |(index, values): (usize, &Vec<f64>)| {
            let blocks = Sample::of_blocks(cell, MetricId::Measure(index));
            spread(cell, Some(&problem.measures[index]), values, blocks, alpha)
        };
        let counted = problem.has_success && cell.evaluations.iter().any(|count| !count.is_nan());
        let (ert, par10) =
            if counted { effort(cell, unit, alpha) } else { (Estimate::NONE, f64::NAN) };
        Self {
            unit,
            success: if problem.has_success {
                success(problem, cell, unit, alpha)
            } else {
                Estimate::NONE
            },
            ert,
            par10,
            failed: cell.count(Status::Failed) as f64 / cell.trials() as f64,
            evaluations: spread(cell, None, &cell.evaluations, None, alpha),
            measures: cell.values.iter().enumerate().map(measure).collect(),
        }
    }

    pub fn estimate(&self, metric: MetricId) -> Estimate {
        match metric {
            MetricId::Success => self.success,
            MetricId::Effort => self.ert,
            MetricId::Spent => self.evaluations.mean,
            MetricId::Failed => Estimate::exact(self.failed),
            MetricId::Measure(index) => self.measures[index].mean,
        }
    }

    /// The better first. A mean over the survivors would reward crashing, so on a measure the
    /// share of failed trials comes first.
    pub fn order(
        &self,
        other: &Self,
        problem: &ProblemData,
        metric: MetricId,
    ) -> std::cmp::Ordering {
        let failed = |summary: &Self| {
            if matches!(metric, MetricId::Measure(_)) { summary.failed } else { 0.0 }
        };
        failed(self)
            .total_cmp(&failed(other))
            .then(self.badness(problem, metric).total_cmp(&other.badness(problem, metric)))
    }

    /// The estimate, turned so that lower is better and a missing one is worst.
    pub fn badness(&self, problem: &ProblemData, metric: MetricId) -> f64 {
        match self.estimate(metric).value {
            value if value.is_nan() => f64::INFINITY,
            value if (problem.direction(metric) == crate::model::metric::Direction::Higher) => {
                0.0 - value
            }
            value => value,
        }
    }
}

fn success(problem: &ProblemData, cell: &Cell, unit: Unit, alpha: f64) -> Estimate {
    let count = Count { hits: cell.count(Status::Solved), total: cell.trials() as u64 };
    if unit == Unit::Constant {
        return Estimate::exact(count.rate());
    }
    if unit != Unit::Instance {
        return Estimate { value: count.rate(), interval: count.wilson(alpha) };
    }
    let rates = Sample::of(problem, cell, MetricId::Success, true).values;
    // One outcome an instance is Wilson's own case.
    let interval = match rates.iter().all(|&rate| rate == 0.0 || rate == 1.0) {
        true => Count { hits: rates.iter().sum::<f64>() as u64, total: rates.len() as u64 }
            .wilson(alpha),
        false => clustered_interval(&rates, count.total, alpha),
    };
    let balanced =
        cell.by_instance().all(|(_, trials)| trials.len() * rates.len() == cell.trials());
    Estimate { value: if balanced { count.rate() } else { average(&rates) }, interval }
}

/// ERT and PAR10. A trial without a count, such as a crash, is charged the budget; where that is
/// not known, the cell's largest count stands in for it.
fn effort(cell: &Cell, unit: Unit, alpha: f64) -> (Estimate, f64) {
    let budget =
        cell.budget.unwrap_or_else(|| cell.evaluations.iter().copied().fold(0.0, f64::max));
    let trial = |index: usize| {
        let spent = Some(cell.evaluations[index]).filter(|count| !count.is_nan()).unwrap_or(budget);
        (spent, f64::from(cell.statuses[index] == Status::Solved))
    };
    let trials = || (0..cell.trials()).map(trial);
    let penalised =
        trials().map(|(spent, solved)| if solved > 0.0 { spent } else { PENALTY * budget });
    let par10 = penalised.sum::<f64>() / cell.trials() as f64;
    let sum = |trials: std::ops::Range<usize>| {
        trials.map(trial).fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1))
    };
    let units: Vec<ert::Unit> = match unit {
        Unit::Instance => cell.by_instance().map(|(_, trials)| sum(trials)).collect(),
        _ => trials().collect(),
    };
    let value = ert::ert(&units);
    match unit {
        Unit::Constant => (Estimate::exact(value), par10),
        _ => (Estimate { value, interval: ert::interval(units, alpha) }, par10),
    }
}

/// `blocks` replace the trials as the source of the interval.
fn spread(
    cell: &Cell,
    measure: Option<&Metric>,
    values: &[f64],
    blocks: Option<Sample>,
    alpha: f64,
) -> Spread {
    let mut known: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let of =
        |units: &[f64]| Estimate { value: average(units), interval: skewed_interval(units, alpha) };
    let mean = match blocks {
        Some(Sample { values, .. }) => {
            let value = average(&known);
            Estimate { value, interval: Mean { value, ..Mean::of(&values) }.interval(alpha) }
        }
        _ if cell.has_several_instances() => {
            of(&Sample::of_instances(cell, |trials| average(&finite(&values[trials]))).values)
        }
        _ if cell.is_constant(measure, known.iter().copied()) => Estimate::exact(average(&known)),
        _ => of(&known),
    };
    let deviation = deviation(&known);
    known.sort_unstable_by(f64::total_cmp);
    Spread {
        mean,
        deviation,
        quantiles: [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| quantile(&known, share)),
    }
}
