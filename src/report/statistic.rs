//! Chooses the one statistic that summarises a cell's trials on a metric, such as a success rate or
//! a mean. Tables, plots and sentences all take their numbers from [`SummaryStatistic`], and so
//! agree.
//!
//! A cell is a solver with one value for each of its parameters, on one problem. Cells are passed
//! as indices into the problem's cells.

use super::numbers::{Style, estimate};
use super::plot::PlotAxis;
use crate::analysis::ProblemAnalysis;
use crate::analysis::dataset::MetricId;
use crate::stats::Estimate;
use crate::stats::rounding::tied;
use crate::text::{grouped, plural};

/// Which statistic summarises a metric.
#[derive(Clone, Copy, PartialEq)]
pub enum StatisticKind {
    /// The share of the trials that succeed, or that fail.
    Rate,
    /// The expected running time: all evaluations spent, divided by the successes.
    Ert,
    Mean,
    /// The geometric mean of the ratios to the best cell, for instances that differ in scale.
    Ratio,
    /// The mean time, where a trial without success counts as twice the time limit.
    Par2,
}

/// The statistic of one metric on one problem, which gives a value for each cell.
#[derive(Clone, Copy)]
pub struct SummaryStatistic<'a> {
    problem: &'a ProblemAnalysis,
    metric: MetricId,
    pub kind: StatisticKind,
}

impl<'a> SummaryStatistic<'a> {
    pub fn new(problem: &'a ProblemAnalysis, metric: MetricId) -> Self {
        let timing = problem.data.measure(metric).and_then(|measure| measure.timing());
        let kind = match metric {
            MetricId::Success | MetricId::Failed => StatisticKind::Rate,
            // `Effort` is the evaluations until success, and `Spent` the evaluations in all.
            MetricId::Effort => StatisticKind::Ert,
            _ if timing.is_some_and(|timing| timing.limit.is_finite()) => StatisticKind::Par2,
            // Either all cells have ratios or none has, so any cell can be asked.
            _ if problem.ratio(0, metric).is_some() => StatisticKind::Ratio,
            MetricId::Spent | MetricId::Measure(_) => StatisticKind::Mean,
        };
        Self { problem, metric, kind }
    }

    pub fn style(self) -> Style {
        match self.kind {
            StatisticKind::Ratio => Style::Ratio,
            _ => Style::of(&self.problem.data, self.metric),
        }
    }

    pub fn estimate(self, cell: usize) -> Estimate {
        let plain = self.problem.summaries[cell].estimate(self.metric);
        match self.kind {
            StatisticKind::Ratio => {
                self.problem.ratio(cell, self.metric).map_or(plain, |ratio| ratio.mean)
            }
            // If a stopping rule ran (`monitor`), the summary has the rule's interval, which is
            // kept.
            StatisticKind::Par2 if self.problem.data.monitor.is_none() => {
                self.problem.time(self.metric).map_or(plain, |time| time.cells[cell].par2)
            }
            _ => plain,
        }
    }

    /// The cell's value, with its sign set so that lower is better.
    pub fn badness(self, cell: usize) -> f64 {
        match self.kind {
            // A ratio says how many times as bad as the best a cell is, so lower is better already.
            StatisticKind::Ratio => self.estimate(cell).value,
            _ => self.problem.data.direction(self.metric).badness(self.estimate(cell).value),
        }
    }

    /// The positions in `cells` of the cells with the best value. A value that leaves out some
    /// results is not comparable and is never best. The result is empty if all cells tie, if there
    /// is only one, or if no value of the metric counts as better.
    pub fn best_of(self, cells: &[usize]) -> Vec<usize> {
        if !self.problem.data.has_direction(self.metric) {
            return Vec::new();
        }
        let badness = |&cell: &usize| self.partial(cell).map_or(self.badness(cell), |_| f64::NAN);
        let badnesses: Vec<f64> = cells.iter().map(badness).collect();
        best_places(&badnesses)
    }

    /// The cell's value and its interval, rounded for display.
    pub fn texts(self, cell: usize) -> [String; 2] {
        estimate(self.estimate(cell), self.style())
    }

    pub fn metric_name(self) -> &'a str {
        self.problem.data.metric_name(self.metric)
    }

    /// The name of the statistic, as a column's header.
    pub fn name(self) -> String {
        let name = self.problem.data.metric_title(self.metric);
        match self.kind {
            StatisticKind::Ert => "ERT".to_owned(),
            StatisticKind::Ratio => format!("{name} ratio"),
            StatisticKind::Par2 => format!("PAR2 of {name}"),
            StatisticKind::Rate | StatisticKind::Mean => name.to_owned(),
        }
    }

    /// A sentence that defines the statistic, unless it is a plain rate or mean.
    pub fn explanation(self) -> Option<&'static str> {
        match self.kind {
            StatisticKind::Ert => Some("ERT is the evaluations spent for each success."),
            StatisticKind::Ratio => Some(
                "A ratio says how many times as bad as the best solver on each instance, as a \
                 geometric mean.",
            ),
            StatisticKind::Par2 => {
                Some("PAR2 is the mean time, with twice the limit for a trial without success.")
            }
            _ if self
                .problem
                .data
                .measure(self.metric)
                .is_some_and(|measure| measure.is_anytime()) =>
            {
                Some(
                    "An anytime score is the area under the share of targets hit, over a \
                     logarithmic budget.",
                )
            }
            StatisticKind::Rate | StatisticKind::Mean => None,
        }
    }

    /// The axis on which a plot shows the statistic.
    pub fn axis(self) -> PlotAxis {
        let name = self.name();
        match self.kind {
            StatisticKind::Rate if name != self.metric_name() => PlotAxis::share(&name),
            StatisticKind::Rate if self.metric == MetricId::Failed => {
                PlotAxis::share("share of failed trials")
            }
            StatisticKind::Rate => PlotAxis::share("success rate"),
            StatisticKind::Ratio => PlotAxis::log_if_wide(&name),
            StatisticKind::Ert | StatisticKind::Par2 => PlotAxis::effort(&name),
            StatisticKind::Mean if self.style() == Style::Gap => {
                PlotAxis::percent(&format!("mean {name}"))
            }
            StatisticKind::Mean if is_spent(self.problem, self.metric) => {
                PlotAxis::effort(&format!("mean {name}"))
            }
            StatisticKind::Mean => PlotAxis::linear(&format!("mean {name}")),
        }
    }

    /// A note such as `on 10 of 30 instances`, if the cell's value leaves out some instances or
    /// trials.
    pub fn partial(self, cell: usize) -> Option<String> {
        let Self { problem, metric, .. } = self;
        if self.estimate(cell).value.is_infinite() {
            return None;
        }
        let coverage = problem.summaries[cell].coverage(metric);
        let ratio = problem.ratio(cell, metric).filter(|_| self.kind == StatisticKind::Ratio);
        let instances = ratio.map_or(coverage.instances, |ratio| ratio.instances);
        let part = |some: usize, all: usize, noun| {
            (some < all).then(|| format!("on {} of {}", grouped(some as u64), plural(all, noun)))
        };
        let of_trials = part(coverage.trials, problem.data.cells[cell].trials(), "trial");
        part(instances, problem.instances, "instance").or(of_trials)
    }
}

/// The axis for values of `metric` that are no rates, ratios or gaps.
pub fn plain_axis(problem: &ProblemAnalysis, metric: MetricId, title: &str) -> PlotAxis {
    if is_spent(problem, metric) { PlotAxis::effort(title) } else { PlotAxis::log_if_wide(title) }
}

/// Whether `metric` is a time or a count of evaluations. A difference of times may have such a name
/// too, but has negative values.
fn is_spent(problem: &ProblemAnalysis, metric: MetricId) -> bool {
    let has_negatives = |measure: usize| {
        problem.summaries.iter().any(|summary| summary.measures[measure].quantiles[0] < 0.0)
    };
    problem.data.is_effort(metric)
        && !matches!(metric, MetricId::Measure(measure) if has_negatives(measure))
}

/// The indices of the lowest value in `badnesses`, with its ties. A badness is a value with its
/// sign set so that lower is better, and NaN is never best. There are none if that value is not
/// finite, or if all values tie.
pub fn best_places(badnesses: &[f64]) -> Vec<usize> {
    let best = badnesses.iter().copied().fold(f64::INFINITY, f64::min);
    let is_best = |&index: &usize| best.is_finite() && tied(badnesses[index], best);
    let indices: Vec<usize> = (0..badnesses.len()).filter(is_best).collect();
    if indices.len() < badnesses.len() { indices } else { Vec::new() }
}
