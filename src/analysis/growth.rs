//! Works out how one cell's results grow with the size of the instances. A *cell* is one
//! configuration of a solver, and its label identifies it across problems.
//!
//! Each instance counts once, with the mean of its trials. An instance is *censored* if one of its
//! trials stopped before it had the result, as a timeout does. Leaving out only those instances
//! would keep the easy ones of each size, and make the growth look slower than it is. So the fit
//! takes only the sizes below the smallest censored instance.

use std::ops::Range;

use super::ProblemAnalysis;
use super::dataset::{Cell, MetricId, ProblemData};
use super::instances::TrialStatistics;
use crate::model::Status;
use crate::model::metric::Direction;
use crate::stats::growth::GrowthFit;
use crate::stats::mean::average;

/// A cell's result on one instance.
pub struct SizedResult {
    pub instance: String,
    pub size: f64,
    /// The mean of the trials. If they are censored, it is what they spent until they stopped, or
    /// the mean of those with a value. It may be NaN then.
    pub value: f64,
    pub is_censored: bool,
}

/// Why there is no fit.
#[derive(Clone, Copy, PartialEq)]
pub enum NoFit {
    /// The metric is a score or a gap, which neither model describes.
    Unsuited,
    TooFewSizes,
    /// Too few sizes lie below the smallest censored instance.
    Censored,
    /// A value is zero or negative, and has no logarithm.
    NotPositive,
}

pub struct Growth {
    /// The results in ascending order of size.
    pub results: Vec<SizedResult>,
    /// How many of the first results lie below the size of any censored one.
    pub usable: usize,
    pub fit: Result<GrowthFit, NoFit>,
}

impl ProblemData {
    /// Whether `metric` counts what a trial spends, which a trial that is stopped cuts short.
    pub fn is_effort(&self, metric: MetricId) -> bool {
        matches!(metric, MetricId::Effort | MetricId::Spent) || self.is_running_time(metric)
    }

    /// Whether a power law or an exponential may describe `metric`.
    pub fn may_grow(&self, metric: MetricId) -> bool {
        let is_score = self.direction(metric) == Direction::Higher || self.is_gap(metric);
        self.is_effort(metric) || !is_score && !metric.is_rate()
    }
}

impl Growth {
    /// The growth of the cell with this `label`, on each problem's metric. Instances without a
    /// known size are left out.
    pub fn of(problems: &[(&ProblemAnalysis, MetricId)], label: &str, alpha: f64) -> Self {
        let mut results = Vec::new();
        for &(ProblemAnalysis { data, .. }, metric) in problems {
            if let Some(cell) = data.cells.iter().find(|cell| cell.label == label) {
                results.extend(cell.by_instance().filter_map(|(instance, trials)| {
                    sized_result(data, cell, metric, instance, trials)
                }));
            }
        }
        results.sort_unstable_by(|a, b| {
            let by_size = a.size.total_cmp(&b.size);
            by_size.then_with(|| a.instance.cmp(&b.instance)).then(a.value.total_cmp(&b.value))
        });
        let censored = results.iter().find(|result| result.is_censored);
        let limit = censored.map_or(f64::INFINITY, |result| result.size);
        let usable = results.partition_point(|result| result.size < limit);
        let points: Vec<[f64; 2]> =
            results[..usable].iter().map(|result| [result.size, result.value]).collect();
        let fit = if !problems.iter().all(|(problem, metric)| problem.data.may_grow(*metric)) {
            Err(NoFit::Unsuited)
        } else if points.iter().any(|&[_, value]| value <= 0.0) {
            Err(NoFit::NotPositive)
        } else {
            let reason = if censored.is_some() { NoFit::Censored } else { NoFit::TooFewSizes };
            GrowthFit::of(&points, alpha).ok_or(reason)
        };
        Self { results, usable, fit }
    }
}

/// Returns `None` if the instance has no size, or if its trials ended properly without a value.
fn sized_result(
    data: &ProblemData,
    cell: &Cell,
    metric: MetricId,
    instance: u32,
    trials: Range<usize>,
) -> Option<SizedResult> {
    let size = data.instance_size(instance)?;
    let statistics = TrialStatistics::of(data, cell, metric, trials.clone());
    let timing = data.measure(metric).and_then(|measure| measure.timing());
    let was_stopped = |trial: usize| {
        matches!(cell.statuses[trial], Status::Timeout | Status::Failed | Status::Pruned)
    };
    let is_censored = trials.clone().any(|trial| match metric {
        MetricId::Effort => !cell.succeeds(trial),
        _ if timing.is_some() => !data.is_in_time(cell, trial),
        _ if data.is_effort(metric) => was_stopped(trial),
        MetricId::Measure(index) => cell.values[index][trial].is_nan() && !cell.has_answer(trial),
        _ => false,
    });
    // The metric of a time has a penalty for a trial without success, which is no measurement.
    let value = timing.map_or(statistics.mean, |timing| {
        let measured = trials.clone().filter_map(|trial| cell.times.on(timing.clock).get(trial));
        let spent = measured.filter(|seconds| seconds.is_finite());
        average(&Vec::from_iter(spent.map(|seconds| seconds.min(timing.limit))))
    });
    let instance = data.instance_name(instance).to_owned();
    (is_censored || value.is_finite()).then_some(SizedResult { instance, size, value, is_censored })
}
