//! What the analysis finds on one problem and one metric: the ranking of the cells, and the numbers
//! that stand in for their plain means where those would mislead. `family` and `sequential` make
//! one result for each metric.
//!
//! A *cell* is one configuration of a solver on one problem, and is given by its index in the
//! problem. A result is *lost* if its trial crashed or gave up without a value.

use super::dataset::{MetricId, ProblemData};
use super::pairwise::MetricValues;
use super::ranking::CellRanking;
use super::ratios::Ratio;
use super::scale::ScaleChoice;
use super::summary::CellSummary;
use super::values::{LOST, beyond_worst, entries, instances};
use crate::model::metric::Direction;
use crate::stats::mean::average;

/// What the analysis finds on one problem and one metric, apart from the single comparisons.
pub struct MetricResult {
    pub metric: MetricId,
    pub scale: ScaleChoice,
    pub ranking: CellRanking,
    /// Each cell's ratio to the best cell of each instance. It is given on the relative scale,
    /// where a mean over the instances would say little.
    pub ratios: Option<Vec<Ratio>>,
    /// Each cell's mean with a penalty for lost results, if any are lost.
    pub charged_means: Option<Vec<f64>>,
}

impl MetricResult {
    /// Returns the number by which `cell` enters the effects of parameters: its mean, with the
    /// penalty for lost results if there are any.
    pub fn effect_figure(&self, cell: usize, summaries: &[CellSummary]) -> f64 {
        let charged = self.charged_means.as_ref().map(|means| means[cell]);
        charged.unwrap_or_else(|| summaries[cell].estimate(self.metric).value)
    }
}

/// Returns each cell's mean, where a lost result counts as the worst value on its instance plus the
/// range of the values there. A mean of the other results alone would favour a cell that crashes on
/// the hard seeds. Returns `None` if nothing is lost, or if the metric's own estimate already has a
/// penalty for lost results, as the expected running time has.
pub fn means_with_losses(problem: &ProblemData, metric_values: &MetricValues) -> Option<Vec<f64>> {
    let has_lost = metric_values.cells.iter().any(|cell| cell.all().contains(&LOST));
    if !has_lost || metric_values.metric == MetricId::Effort {
        return None;
    }
    // The values are negated where higher is better, and a lost one is infinite. `badness` negates
    // the means back at the end.
    let direction = problem.direction(metric_values.metric);
    let mut means = vec![Vec::new(); metric_values.cells.len()];
    for instance in instances(&entries(&metric_values.cells)) {
        let all = instance.iter().flat_map(|entry| entry.values).filter(|value| value.is_finite());
        let best = all.clone().copied().fold(f64::NAN, f64::min);
        let worst = all.copied().fold(f64::NAN, f64::max);
        let mut charge = beyond_worst(best, worst);
        // A score that is never negative, such as an accuracy, is not charged below zero.
        if direction == Direction::Higher && worst <= 0.0 {
            charge = charge.min(0.0);
        }
        for entry in instance.iter().filter(|_| !worst.is_nan()) {
            let charged: Vec<f64> = entry.values.iter().map(|value| value.min(charge)).collect();
            means[entry.cell].push(average(&charged));
        }
    }
    Some(means.iter().map(|of_cell| direction.badness(average(of_cell))).collect())
}
