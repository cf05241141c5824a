//! Corrects the confidence intervals of a problem's cells, as the last step of
//! `ProblemAnalysis::of`. They are first worked out as if all observations were independent and no
//! cell had been chosen for its result. This file widens them for correlated trials and for the
//! winner's curse, and then clips them to the values that the metric can take.
//!
//! A *cell* is one configuration of a solver on one problem, and is given by its index in the
//! problem. A *unit* is one independent observation: a trial, or an instance if there are several.

use super::contrast::seeds::reuses_seeds;
use super::dataset::{Cell, MetricId, NO_SEED, ProblemData};
use super::problem::ProblemAnalysis;
use super::unit::SamplingUnit;
use super::values::badness;
use super::winner::WinnerDecision;
use crate::experiment::AnalysisSettings;
use crate::math::{exp, ln};
use crate::model::metric::Direction;
use crate::model::metric_name::names_share;
use crate::stats::crossed::{Crossed, SeededObservation};
use crate::stats::distribution::t_critical;
use crate::stats::mean::{Mean, quantile, resampling_factor};
use crate::stats::{Estimate, Interval};

/// The first cell's interval is taken to be as wide as those of its close rivals, but at most this
/// many times as wide as its own.
const MOST_UNDERSTATED: f64 = 2.0;

/// Which of a cell's estimates on a metric is meant.
#[derive(Clone, Copy, PartialEq)]
enum EstimateKind {
    /// The mean, rate or expected running time in the cell's summary.
    Summary,
    /// The penalised average running time.
    Par2,
    /// The geometric mean of the ratios to the best cell of each instance.
    Ratio,
}

impl ProblemAnalysis {
    /// Corrects all intervals. Those of a stopping rule are only clipped.
    pub(super) fn correct_intervals(&mut self, settings: &AnalysisSettings) {
        if self.data.monitor.is_none() {
            self.allow_for_correlation(settings);
            for metric in self.metrics.clone() {
                self.allow_for_choice(metric, settings);
            }
        }
        self.confine();
    }

    /// Widens the intervals where trials are resamples of one data set, or instances share seeds.
    fn allow_for_correlation(&mut self, settings: &AnalysisSettings) {
        let (data, metrics) = (&self.data, self.data.all_metrics());
        for (cell, summary) in data.cells.iter().zip(&mut self.summaries) {
            let (unit, has_shared_seeds) = (summary.unit, reuses_seeds(cell));
            for &metric in metrics.iter().filter(|&&metric| metric != MetricId::Effort) {
                let (estimate, share) =
                    (summary.estimate_mut(metric), data.test_share(metric, settings));
                if unit == SamplingUnit::Trial && share > 0.0 {
                    estimate.stretch(resampling_factor(cell.trials() as f64, share));
                } else if has_shared_seeds && let Some(mean) = over_seeds(data, cell, metric) {
                    let interval = Mean { value: estimate.value, ..mean }.interval(settings.alpha);
                    estimate.interval = estimate.interval.covering(interval);
                }
            }
        }
    }

    /// The best of several cells that are about equal owes its place to luck, so its true value is
    /// likely to be worse than it seems. That end of its interval gets Bonferroni's correction for
    /// the cells that are not clearly worse. For two cells this is the ordinary interval. The cell
    /// is then listed in `chosen`.
    fn allow_for_choice(&mut self, metric: MetricId, settings: &AnalysisSettings) {
        if !self.data.has_direction(metric) {
            return;
        }
        for group in self.family.rivals.groups.clone() {
            let winner = self.winner(metric, &group);
            let close = self.close_to(winner.leader, metric, &group, settings);
            if close.len() <= 2
                || matches!(winner.decision, WinnerDecision::Same | WinnerDecision::Hopeless)
            {
                continue;
            }
            let (leader, coverage) =
                (winner.leader, self.summaries[winner.leader].coverage(metric));
            let units = match self.summaries[leader].unit {
                SamplingUnit::Instance => coverage.instances as f64,
                SamplingUnit::Block => f64::INFINITY,
                SamplingUnit::Trial | SamplingUnit::Constant => coverage.trials as f64,
            };
            if units < 2.0 {
                continue;
            }
            // The one worse end gets `alpha` over the number of close cells. `t_critical` takes a
            // two-sided level, which is twice that.
            let level = 2.0 * settings.alpha / close.len() as f64;
            let factor = t_critical(level, units - 1.0) / t_critical(settings.alpha, units - 1.0);
            for kind in [EstimateKind::Summary, EstimateKind::Par2, EstimateKind::Ratio] {
                self.move_worse_end(kind, metric, &close, factor);
            }
            self.chosen.push((metric, leader));
        }
    }

    /// Returns `leader`, and then the cells of `group` that have values and that it does not beat
    /// even under Bonferroni's correction for all pairs.
    fn close_to(
        &self,
        leader: usize,
        metric: MetricId,
        group: &[usize],
        settings: &AnalysisSettings,
    ) -> Vec<usize> {
        let mut is_far = vec![false; self.data.cells.len()];
        for comparison in self.comparisons(metric) {
            if comparison.contrast.p * self.family.correction.pairs <= settings.alpha
                && comparison.favoured(&self.data) == Some(leader)
            {
                is_far[comparison.rival_of(leader).expect("it is one of the two")] = true;
            }
        }
        let is_close = |&cell: &usize| {
            cell != leader && !is_far[cell] && self.summaries[cell].coverage(metric).trials > 0
        };
        [leader].into_iter().chain(group.iter().copied().filter(is_close)).collect()
    }

    /// Moves the worse end of the interval of the first of `cells` `factor` times as far from its
    /// estimate. The other `cells` show how far that end should have been in the first place.
    fn move_worse_end(
        &mut self,
        kind: EstimateKind,
        metric: MetricId,
        cells: &[usize],
        factor: f64,
    ) {
        let is_logarithmic = kind == EstimateKind::Ratio || metric == MetricId::Effort;
        let is_upper =
            kind == EstimateKind::Ratio || self.data.direction(metric) == Direction::Lower;
        // A cell's reach is the distance from its estimate to the worse end of its interval.
        let reach = |&cell: &usize| {
            let Estimate { value, interval } = *self.estimate_mut_of(kind, metric, cell)?;
            let end = if is_upper { interval.high } else { interval.low };
            Some(if is_logarithmic { ln(end / value) } else { (end - value).abs() })
        };
        let reaches: Vec<Option<f64>> = cells.iter().map(reach).collect();
        let Some(leader_reach) = reaches[0].filter(|reach| reach.is_finite()) else { return };
        // A lucky sample lacks the worst runs, and so understates its spread too. So the median
        // reach is taken, within limits.
        let mut all: Vec<f64> =
            reaches.into_iter().flatten().filter(|reach| reach.is_finite()).collect();
        all.sort_unstable_by(f64::total_cmp);
        let reach =
            factor * quantile(&all, 0.5).min(MOST_UNDERSTATED * leader_reach).max(leader_reach);
        let Some(Estimate { value, interval }) = self.estimate_mut_of(kind, metric, cells[0])
        else {
            return;
        };
        match (is_logarithmic, is_upper) {
            (true, _) => interval.high = *value * exp(reach),
            (false, true) => interval.high = *value + reach,
            (false, false) => interval.low = *value - reach,
        }
    }

    fn estimate_mut_of(
        &mut self,
        kind: EstimateKind,
        metric: MetricId,
        cell: usize,
    ) -> Option<&mut Estimate> {
        Some(match kind {
            EstimateKind::Summary => self.summaries[cell].estimate_mut(metric),
            EstimateKind::Par2 => {
                let time = self.times.iter_mut().find(|time| time.metric == Some(metric))?;
                &mut time.cells[cell].par2
            }
            EstimateKind::Ratio => {
                let result = &mut self.family.results[*self.places.get(&metric)?];
                &mut result.ratios.as_mut()?[cell].mean
            }
        })
    }

    /// Clips the intervals to the values that their metric can take.
    fn confine(&mut self) {
        for metric in self.data.all_metrics().into_iter().chain([MetricId::Spent]) {
            let Interval { low, high } = self.possible_values(metric);
            for summary in &mut self.summaries {
                summary.estimate_mut(metric).confine(low, high);
            }
            let range = self.range_of_comparisons(metric);
            for comparison in &mut self.family.comparisons[range] {
                comparison.contrast.difference.confine(low - high, high - low);
            }
        }
    }

    /// Guesses the range of `metric` from its name, its direction and the values that were seen.
    fn possible_values(&self, metric: MetricId) -> Interval {
        let MetricId::Measure(index) = metric else {
            return Interval { low: 0.0, high: if metric.is_rate() { 1.0 } else { f64::INFINITY } };
        };
        let measure = &self.data.measures[index];
        let quantiles = || self.summaries.iter().map(|summary| summary.measures[index].quantiles);
        // Quantile 0 is a cell's minimum, and quantile 4 its maximum.
        let lowest = quantiles().map(|of_cell| of_cell[0]).fold(0.0, f64::min);
        let highest = quantiles().map(|of_cell| of_cell[4]).fold(0.0, f64::max);
        let is_share = names_share(&measure.name);
        // An expected value may well be negative though every sample of it was not.
        if lowest < 0.0 || (measure.is_sampled && !is_share) {
            return Interval { low: f64::NEG_INFINITY, high: f64::INFINITY };
        }
        // Values up to 1 of which more may be better are scores, whatever they are called.
        let is_score =
            is_share || measure.direction == Direction::Higher || !measure.has_direction();
        let high = match highest {
            ..=1.0 if is_score => 1.0,
            ..=100.0 if is_share => 100.0,
            _ => f64::INFINITY,
        };
        Interval { low: 0.0, high }
    }
}

/// Returns a cell's mean with both instances and seeds as random effects, if its seeds have an
/// effect of their own.
fn over_seeds(problem: &ProblemData, cell: &Cell, metric: MetricId) -> Option<Mean> {
    let observation = |trial: usize| SeededObservation {
        instance: cell.instances[trial],
        seed: cell.seeds[trial],
        value: badness(problem, cell, metric, trial),
    };
    let known = |one: &SeededObservation| one.value.is_finite() && one.seed != NO_SEED;
    Crossed::of(&(0..cell.trials()).map(observation).filter(known).collect::<Vec<_>>())?.by_both()
}
