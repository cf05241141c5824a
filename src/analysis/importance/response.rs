//! Works out the response variable for the analysis of importance: the mean of each cell on one
//! metric, and how much of the variance between those means is noise.
//!
//! A *cell* is one configuration of a solver on one problem. A *badness* is a value that is negated
//! where higher is better, so that lower is always better. A result is *lost* if its trial crashed
//! or gave up without a value. It counts as the worst value on its instance.

use std::collections::HashMap;

use crate::analysis::dataset::{Cell, MetricId, ProblemData};
use crate::analysis::metric_result::MetricResult;
use crate::analysis::scale::DifferenceScale;
use crate::analysis::values::{LOST, badness, reports};
use crate::math::ln;
use crate::stats::mean::average;
use crate::stats::sensitivity::Noise;

pub struct Response {
    /// The cells that have values, by their indices in the problem.
    pub cells: Vec<usize>,
    /// The mean of each of those cells.
    pub means: Vec<f64>,
    /// The sampling variance of a mean, or `None` without repetitions.
    pub noise: Option<Noise>,
    pub is_of_logarithms: bool,
    /// The number of lost results.
    pub lost: usize,
}

/// Reads the trials of some cells on one metric.
struct ResponseReader<'a> {
    problem: &'a ProblemData,
    metric: MetricId,
    /// The worst badness on each instance, which stands in for a lost result.
    worst: HashMap<u32, f64>,
    is_logarithmic: bool,
}

impl ResponseReader<'_> {
    /// Returns the value of each trial, or NaN where it is not known.
    fn values(&self, cell: &Cell) -> Vec<f64> {
        let value = |trial: usize| {
            let value = match badness(self.problem, cell, self.metric, trial) {
                LOST => self.worst.get(&cell.instances[trial]).copied().unwrap_or(f64::NAN),
                known => known,
            };
            if self.is_logarithmic { ln(value.abs()) } else { value }
        };
        (0..cell.trials()).map(value).collect()
    }
}

/// The range of the badnesses of some cells, and the number of lost results.
struct BadnessRange {
    /// The worst finite badness on each instance.
    worst: HashMap<u32, f64>,
    lost: usize,
    /// The lowest and the highest of all finite badnesses.
    least: f64,
    most: f64,
}

impl BadnessRange {
    fn of<'a>(
        problem: &ProblemData,
        cells: impl Iterator<Item = &'a Cell>,
        metric: MetricId,
    ) -> Self {
        let mut range =
            Self { worst: HashMap::new(), lost: 0, least: f64::INFINITY, most: f64::NEG_INFINITY };
        for cell in cells {
            for (instance, trials) in cell.by_instance() {
                let mut worst = range.worst.get(&instance).copied().unwrap_or(f64::NEG_INFINITY);
                for value in trials.map(|trial| badness(problem, cell, metric, trial)) {
                    range.lost += usize::from(value == LOST);
                    if value.is_finite() {
                        range.least = range.least.min(value);
                        worst = worst.max(value);
                    }
                }
                if worst.is_finite() {
                    range.worst.insert(instance, worst);
                    range.most = range.most.max(worst);
                }
            }
        }
        range
    }
}

impl Response {
    /// Returns `None` if fewer than two cells have values, or if all values are the same.
    pub fn of(problem: &ProblemData, cells: &[usize], result: &MetricResult) -> Option<Self> {
        let metric = result.metric;
        let mut cells = cells.to_vec();
        cells.retain(|&cell| reports(&problem.cells[cell], metric));
        let all = || cells.iter().map(|&cell| &problem.cells[cell]);
        let BadnessRange { worst, lost, least, most } = BadnessRange::of(problem, all(), metric);
        if least >= most {
            return None;
        }
        let direction = problem.direction(metric);
        // Logarithms need positive values. `badness` is its own inverse, and gives the values back.
        let is_positive = direction.badness(least) > 0.0 && direction.badness(most) > 0.0;
        // Efforts and times differ by factors, and so do instances of unequal scale.
        let goes_by_ratios = result.scale.scale == DifferenceScale::Relative
            || metric == MetricId::Effort
            || problem.is_timed(metric);
        let reader = ResponseReader {
            problem,
            metric,
            worst,
            is_logarithmic: goes_by_ratios && is_positive,
        };

        // What a seed or an instance does to all cells alike makes no difference between them. So
        // if all ran the same trials, each trial's mean over the cells is subtracted.
        let first = all().next()?;
        let is_aligned =
            all().all(|cell| *cell.seeds == *first.seeds && cell.instances == first.instances);
        let mut trial_sums = vec![(0.0, 0.0); if is_aligned { first.trials() } else { 0 }];
        for cell in all().filter(|_| is_aligned) {
            for ((sum, count), value) in trial_sums.iter_mut().zip(reader.values(cell)) {
                if !value.is_nan() {
                    (*sum, *count) = (*sum + value, *count + 1.0);
                }
            }
        }
        let (mut kept, mut means, mut variances_of_means, mut freedom) =
            (Vec::new(), Vec::new(), Vec::new(), 0.0);
        for (&index, cell) in cells.iter().zip(all()) {
            let mut values = reader.values(cell);
            values
                .iter_mut()
                .zip(&trial_sums)
                .for_each(|(value, (sum, count))| *value -= sum / count);
            values.retain(|value| value.is_finite());
            if values.is_empty() {
                continue;
            }
            let (mean, count) = (average(&values), values.len() as f64);
            let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
            variances_of_means.extend((count > 1.0).then(|| squares / (count - 1.0) / count));
            freedom += count - 1.0;
            kept.push(index);
            means.push(mean);
        }
        // Subtracting those means has taken one cell's share of the variance and the degrees of
        // freedom.
        let share_left = if is_aligned { 1.0 - 1.0 / kept.len() as f64 } else { 1.0 };
        let noise = (!variances_of_means.is_empty()).then(|| Noise {
            variance: average(&variances_of_means) / share_left,
            freedom: freedom * share_left,
        });
        let is_of_logarithms = reader.is_logarithmic;
        (kept.len() > 1).then_some(Self { cells: kept, means, noise, is_of_logarithms, lost })
    }
}
