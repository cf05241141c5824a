//! Summarises one cell's trials without regard to other cells: success rate, expected running time
//! (ERT), and the mean and quantiles of each measure. `intervals` may widen the intervals later.
//!
//! A *cell* is one configuration of a solver on one problem. A *measure* is a metric that trials
//! report as a number. A *unit* is one independent observation: a trial, or an instance if there
//! are several. A result is *lost* if its trial crashed or gave up without a value.

use std::ops::Range;

use super::dataset::{Cell, MetricId, ProblemData};
use super::lists::finite;
use super::sample::UnitSample;
use super::unit::SamplingUnit;
use super::values::{LOST, badness};
use crate::model::metric::Direction;
use crate::model::{Metric, Status};
use crate::stats::ert::EffortAndSuccesses;
use crate::stats::mean::{Mean, average, deviation, interquartile_mean, quantile, skewed_interval};
use crate::stats::proportion::{Count, clustered_interval};
use crate::stats::{Estimate, ert};

/// PAR10, the penalised average runtime, charges a trial without success this many budgets.
const PENALTY: f64 = 10.0;

/// The number of trials that have a value, and of instances on which some trial has one.
#[derive(Clone, Copy)]
pub struct Coverage {
    pub trials: usize,
    pub instances: usize,
}

/// The distribution of one measure in one cell.
#[derive(Clone)]
pub struct Spread {
    pub coverage: Coverage,
    pub mean: Estimate,
    pub deviation: f64,
    /// The minimum, the three quartiles and the maximum, over all trials.
    pub quantiles: [f64; 5],
    /// The mean of the middle half of all trials. Lost results count as the worst, so there is none
    /// once they are more than a quarter.
    pub interquartile_mean: f64,
}

/// The estimates of one cell.
pub struct CellSummary {
    pub unit: SamplingUnit,
    pub success: Estimate,
    /// The evaluations of all trials, divided by the number of successes.
    pub ert: Estimate,
    pub par10: f64,
    /// The share of failed trials.
    failed: Estimate,
    /// The number of all trials and instances of the cell.
    whole: Coverage,
    /// The evaluations of all trials, successful or not.
    pub evaluations: Spread,
    /// One for each measure of the problem.
    pub measures: Vec<Spread>,
}

impl CellSummary {
    pub fn of(problem: &ProblemData, cell: &Cell, alpha: f64) -> Self {
        let statuses = cell.statuses.iter().map(|&status| f64::from(status as u8));
        let unit = match cell.has_several_instances() {
            true => SamplingUnit::Instance,
            false if UnitSample::of_blocks(cell, MetricId::Measure(0)).is_some() => {
                SamplingUnit::Block
            }
            false if !problem.measures[0].is_sampled && cell.is_constant(None, statuses) => {
                SamplingUnit::Constant
            }
            false => SamplingUnit::Trial,
        };
        let measure = |(index, values): (usize, &Vec<f64>)| {
            let blocks = UnitSample::of_blocks(cell, MetricId::Measure(index));
            let (measure, metric) = (&problem.measures[index], MetricId::Measure(index));
            let is_lost = |&trial: &usize| {
                values[trial].is_nan() && badness(problem, cell, metric, trial) == LOST
            };
            let lost = (0..cell.trials()).filter(is_lost).count();
            spread(cell, Some(measure), values, blocks, lost, alpha)
        };
        let has_efforts =
            problem.has_success && cell.evaluations.iter().any(|count| !count.is_nan());
        let Effort { ert, par10 } =
            if has_efforts { effort(cell, unit, alpha) } else { Effort::NONE };
        Self {
            unit,
            success: if problem.has_success {
                rate(cell, |status| cell.success.include(status), unit, alpha)
            } else {
                Estimate::NONE
            },
            ert,
            par10,
            failed: rate(cell, |status| status == Status::Failed, unit, alpha),
            whole: Coverage { trials: cell.trials(), instances: cell.by_instance().count() },
            evaluations: spread(cell, None, &cell.evaluations, None, 0, alpha),
            measures: cell.values.iter().enumerate().map(measure).collect(),
        }
    }

    pub fn estimate(&self, metric: MetricId) -> Estimate {
        match metric {
            MetricId::Success => self.success,
            MetricId::Effort => self.ert,
            MetricId::Spent => self.evaluations.mean,
            MetricId::Failed => self.failed,
            MetricId::Measure(index) => self.measures[index].mean,
        }
    }

    pub fn estimate_mut(&mut self, metric: MetricId) -> &mut Estimate {
        match metric {
            MetricId::Success => &mut self.success,
            MetricId::Effort => &mut self.ert,
            MetricId::Spent => &mut self.evaluations.mean,
            MetricId::Failed => &mut self.failed,
            MetricId::Measure(index) => &mut self.measures[index].mean,
        }
    }

    /// Returns how many trials and instances the estimate of `metric` rests on.
    pub fn coverage(&self, metric: MetricId) -> Coverage {
        match metric {
            MetricId::Success | MetricId::Effort | MetricId::Failed => self.whole,
            MetricId::Spent => self.evaluations.coverage,
            MetricId::Measure(index) => self.measures[index].coverage,
        }
    }
}

/// Estimates the share of trials whose status `counts`.
fn rate(cell: &Cell, counts: impl Fn(Status) -> bool, unit: SamplingUnit, alpha: f64) -> Estimate {
    let hits = |statuses: &[Status]| statuses.iter().filter(|&&status| counts(status)).count();
    let count = Count { hits: hits(&cell.statuses) as u64, total: cell.trials() as u64 };
    if unit == SamplingUnit::Constant {
        return Estimate::exact(count.rate());
    }
    if unit != SamplingUnit::Instance {
        return Estimate { value: count.rate(), interval: count.wilson(alpha) };
    }
    let rate_of = |(_, trials): (u32, Range<usize>)| {
        hits(&cell.statuses[trials.clone()]) as f64 / trials.len() as f64
    };
    let rates: Vec<f64> = cell.by_instance().map(rate_of).collect();
    // If each instance has a single outcome, the instances are binomial and Wilson's interval fits.
    let interval = match rates.iter().all(|&rate| rate == 0.0 || rate == 1.0) {
        true => Count { hits: rates.iter().sum::<f64>() as u64, total: rates.len() as u64 }
            .wilson(alpha),
        false => clustered_interval(Mean::of(&rates), count.total, alpha),
    };
    // With equal repetitions both are the same rate, and the count has less rounding.
    let is_balanced =
        cell.by_instance().all(|(_, trials)| trials.len() * rates.len() == cell.trials());
    Estimate { value: if is_balanced { count.rate() } else { average(&rates) }, interval }
}

struct Effort {
    ert: Estimate,
    par10: f64,
}

impl Effort {
    const NONE: Self = Self { ert: Estimate::NONE, par10: f64::NAN };
}

/// Returns a function that gives a trial's evaluations and success, and its budget. A trial without
/// a count, such as a crash, is charged the budget. If the budget is not known, the cell's largest
/// count stands in for it.
fn effort_and_budget(cell: &Cell) -> impl Fn(usize) -> (EffortAndSuccesses, f64) {
    let largest =
        cell.budget.unwrap_or_else(|| cell.evaluations.iter().copied().fold(0.0, f64::max));
    move |trial| {
        let budget = cell.smaller_budget(cell.instances[trial]).unwrap_or(largest);
        let effort =
            Some(cell.evaluations[trial]).filter(|count| !count.is_nan()).unwrap_or(budget);
        (EffortAndSuccesses { effort, successes: f64::from(cell.succeeds(trial)) }, budget)
    }
}

pub fn expected_running_time(cell: &Cell) -> f64 {
    let of_trial = effort_and_budget(cell);
    ert::ert(&[EffortAndSuccesses::total((0..cell.trials()).map(|trial| of_trial(trial).0))])
}

fn effort(cell: &Cell, unit: SamplingUnit, alpha: f64) -> Effort {
    let with_budget = effort_and_budget(cell);
    let trial = |index: usize| with_budget(index).0;
    let trials = || (0..cell.trials()).map(trial);
    let penalised = (0..cell.trials()).map(&with_budget).map(|(result, budget)| {
        if result.successes > 0.0 { result.effort } else { PENALTY * budget }
    });
    let par10 = penalised.sum::<f64>() / cell.trials() as f64;
    let sum = |trials: Range<usize>| EffortAndSuccesses::total(trials.map(trial));
    let units: Vec<EffortAndSuccesses> = match unit {
        SamplingUnit::Instance => cell.by_instance().map(|(_, trials)| sum(trials)).collect(),
        _ => trials().collect(),
    };
    let value = ert::ert(&units);
    let ert = match unit {
        SamplingUnit::Constant => Estimate::exact(value),
        _ => Estimate { value, interval: ert::interval(units, alpha) },
    };
    Effort { ert, par10 }
}

/// Summarises `values`, which has one for each trial of `cell`. `lost` of its NaNs are lost
/// results. If `blocks` of the samples that scored a fixed solution are given, the interval comes
/// from them and not from the trials.
pub fn spread(
    cell: &Cell,
    measure: Option<&Metric>,
    values: &[f64],
    blocks: Option<UnitSample>,
    lost: usize,
    alpha: f64,
) -> Spread {
    let mut known: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let mean_of =
        |units: &[f64]| Estimate { value: average(units), interval: skewed_interval(units, alpha) };
    let mean = match blocks {
        Some(UnitSample { values, .. }) => {
            let value = average(&known);
            Estimate { value, interval: Mean { value, ..Mean::of(&values) }.interval(alpha) }
        }
        _ if cell.has_several_instances() => mean_of(
            &UnitSample::of_instances(cell, |trials| average(&finite(&values[trials]))).values,
        ),
        _ if cell.is_constant(measure, known.iter().copied()) => Estimate::exact(average(&known)),
        _ => mean_of(&known),
    };
    let deviation = deviation(&known);
    known.sort_unstable_by(f64::total_cmp);
    let has_value =
        |(_, trials): &(u32, Range<usize>)| values[trials.clone()].iter().any(|v| v.is_finite());
    let coverage = Coverage {
        trials: known.iter().filter(|value| value.is_finite()).count(),
        instances: cell.by_instance().filter(has_value).count(),
    };
    let quantiles = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| quantile(&known, share));
    // Lost results take the worst end of the sorted values as NaNs. The interquartile mean is then
    // NaN if they reach into the middle half.
    known.resize(known.len() + lost, f64::NAN);
    if measure.is_some_and(|measure| measure.direction == Direction::Higher) {
        known.rotate_right(lost);
    }
    Spread { coverage, mean, deviation, quantiles, interquartile_mean: interquartile_mean(&known) }
}
