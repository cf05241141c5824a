//! Estimates the sample size that a comparison would need, from the data that it has. `trialgrid
//! power` prints this, and the report puts it beside undecided verdicts.
//!
//! A *cell* is one configuration of a solver on one problem. A *unit* is one independent
//! observation: a trial, or an instance if there are several. A *contrast* is the estimated
//! difference of two cells on one metric, with its test.

use super::comparison::Comparison;
use super::contrast::{
    Contrast, PValueFloor, least_p_of_groups, least_p_of_pairs, least_p_of_trials,
};
use super::problem::ProblemAnalysis;
use super::unit::SamplingUnit;
use super::verdict::Verdict;
use crate::stats::Estimate;
use crate::stats::distribution::normal_critical;
use crate::stats::power::units_for_difference;

/// The power that the estimate beside an undecided verdict aims at.
const USUAL_POWER: f64 = 0.8;

/// A sample size, in units for each cell.
pub struct SampleSize {
    /// The units that each cell has now.
    pub present: usize,
    /// The units that each cell would need, including the present ones.
    pub total: f64,
    /// What a unit is called: "trial" or "instance".
    pub noun: &'static str,
}

/// The units that each cell would need beyond those that it has.
pub struct ExtraUnits {
    pub count: u64,
    pub noun: &'static str,
}

impl ProblemAnalysis {
    /// Estimates the sample size that shows `difference` with the given `power`, after the
    /// correction for all pairs of the problem. Without a `difference` it takes the one that was
    /// seen. Returns `None` if no estimate can be made, or if more units would not help.
    pub fn sample_size(
        &self,
        comparison: &Comparison,
        difference: Option<f64>,
        alpha: f64,
        power: f64,
    ) -> Option<SampleSize> {
        let (contrast, level) = (&comparison.contrast, alpha / self.family.correction.pairs);
        // A stopping rule may bar a cell with missing results from winning, whatever the number of
        // trials.
        let bars_cells_with_losses =
            self.data.monitor.as_ref().is_some_and(|rule| !rule.charges_losses());
        if bars_cells_with_losses && contrast.has_lost {
            return None;
        }
        let (present, noun) = match contrast.unit {
            // Repeating a known constant adds nothing.
            SamplingUnit::Constant => return None,
            // Blocks of samples come with trials, which are what the user can add.
            SamplingUnit::Block => {
                let trials = |cell: usize| self.data.cells[cell].trials();
                (trials(comparison.a).min(trials(comparison.b)), SamplingUnit::Trial.noun())
            }
            unit => (contrast.units, unit.noun()),
        };
        let by_means = |observed: Estimate| {
            // The standard error is recovered from the width of the interval.
            let error =
                (observed.interval.high - observed.interval.low) / (2.0 * normal_critical(alpha));
            units_for_difference(present, error, difference.unwrap_or(observed.value), level, power)
        };
        // The test's own evidence, in standard errors, grows with the root of the units.
        let by_evidence =
            || units_for_difference(present, 1.0, normal_critical(contrast.p), level, power);
        let by_ranks = contrast.test.is_by_ranks();
        // Every unit agrees, so the test has shown all that it can.
        let is_unanimous = contrast.least_p < 1.0 && contrast.p <= contrast.least_p * (1.0 + 1e-9);
        // Means say little about a test of ranks, or where results are lost, so the p-value is used
        // there. If that cannot serve either, a unanimous test needs only the `least_units` below,
        // and for any other there is no estimate.
        let estimate = match difference {
            Some(_) => by_means(contrast.difference),
            None if by_ranks && !is_unanimous && contrast.least_p < 1.0 => by_evidence(),
            None if contrast.has_lost && !by_ranks && contrast.p < 1.0 => by_evidence(),
            None if contrast.has_lost || contrast.ranks_disagree() => {
                if is_unanimous {
                    0.0
                } else {
                    f64::NAN
                }
            }
            None => by_means(contrast.tested_difference()),
        };
        let least = least_units(contrast, level);
        let total = estimate.max(least);
        (!estimate.is_nan() && total > 0.0 && total < 1e15).then_some(SampleSize {
            present,
            total,
            noun,
        })
    }

    /// Estimates how many more units an undecided comparison would take, rounded up to two digits.
    pub fn more_needed(&self, comparison: &Comparison, alpha: f64) -> Option<ExtraUnits> {
        let is_open = comparison.verdict == Verdict::Undecided
            && comparison.contrast.shared_noise(alpha).is_none()
            && !self.is_outranked_estimate(comparison.metric);
        let needed = is_open.then(|| self.sample_size(comparison, None, alpha, USUAL_POWER))??;
        // The estimate is rough, and a handful more would seldom be enough.
        let more = (needed.total as u64)
            .saturating_sub(needed.present as u64)
            .max(needed.present.div_ceil(2) as u64);
        let step = 10u64.pow(more.ilog10().saturating_sub(1));
        Some(ExtraUnits { count: more.div_ceil(step) * step, noun: needed.noun })
    }

    /// The fewest instances on which a cell can be shown to win in general.
    pub fn least_instances(&self, alpha: f64) -> usize {
        first_passing(alpha / self.family.correction.winners, least_p_of_pairs)
    }

    /// The fewest trials with which a cell can be shown to win.
    pub fn least_trials(&self, alpha: f64) -> usize {
        first_passing(alpha / self.family.correction.winners, least_p_of_trials)
    }
}

/// Returns the fewest units with which the test could reach `level` at all, if the share of ties
/// stays as it is.
fn least_units(contrast: &Contrast, level: f64) -> f64 {
    match contrast.test.floor() {
        PValueFloor::None => 0.0,
        PValueFloor::Groups => first_passing(level, |units| least_p_of_groups(units, units)) as f64,
        PValueFloor::Pairs => {
            // The test's least p-value tells how many of its pairs do not tie.
            let untied = first_passing(contrast.least_p, least_p_of_pairs);
            let needed = first_passing(level, least_p_of_pairs);
            if needed > untied { (needed * contrast.units).div_ceil(untied) as f64 } else { 0.0 }
        }
    }
}

/// Returns the fewest units whose smallest possible p-value, `least_p`, is at most `level`. A
/// hundred pass any level in use.
fn first_passing(level: f64, least_p: impl Fn(usize) -> f64) -> usize {
    (1..100).find(|&units| least_p(units) <= level).unwrap_or(100)
}
