//! Two cells on one metric. The design of the data picks the test.

mod balance;
mod design;
mod effort;
mod measure;
mod result;
mod success;

pub use design::{least_p_of_groups, least_p_of_pairs};
pub use measure::equivalence_bounds;
pub use result::{Contrast, Floor, Levels, Test};

use self::balance::Balance;
use self::design::{Design, Pairing};
use super::dataset::{Cell, MetricId, ProblemData};
use super::sample::{Sample, Unit, finite};
use super::scale::Scale;
use super::times;
use super::values::{LOST, Values, badness};
use crate::model::Metric;
use crate::stats::mean::average;
use crate::stats::survival::Curve;
use crate::stats::{Estimate, Interval};
use crate::text::plural;

/// What is asked of every pair of a problem's cells.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub problem: &'a ProblemData,
    pub metric: MetricId,
    /// The trial, or the instance if the problem has several.
    pub unit: Unit,
    pub scale: Scale,
    /// The user has asked for the relative scale. Margins are shares then, and the unit of the
    /// values decides nothing, even on a single instance.
    pub is_unitless: bool,
    pub levels: Levels,
}

/// A cell, prepared once for all its comparisons on one metric.
pub struct Side<'a> {
    cell: &'a Cell,
    sample: Sample,
    blocks: Option<Sample>,
    /// For effort: the curve of all trials, and with several instances that of each.
    curves: Vec<Curve>,
}

impl Side<'_> {
    /// Blocks of samples meet only other blocks; against an evolved strategy the trial is the unit.
    fn sample_against(&self, other: &Self) -> &Sample {
        self.blocks.as_ref().filter(|_| other.blocks.is_some()).unwrap_or(&self.sample)
    }
}

impl Question<'_> {
    pub fn side<'c>(&self, cell: &'c Cell) -> Side<'c> {
        let curves = (self.metric == MetricId::Effort).then(|| effort::curves(cell, self.unit));
        Side {
            cell,
            sample: Sample::of(self.problem, cell, self.metric, self.unit),
            blocks: Sample::of_blocks(cell, self.metric),
            curves: curves.unwrap_or_default(),
        }
    }

    pub fn contrast(&self, a: &Side<'_>, b: &Side<'_>) -> Contrast {
        let timing = self.problem.measure(self.metric).and_then(Metric::timing);
        let (Some(timing), MetricId::Measure(index)) = (timing, self.metric) else {
            return self.contrast_values(a, b);
        };
        // Nothing is known of either beyond the point where one of them was stopped.
        let limit = a.cell.times.limit(timing.clock).min(b.cell.times.limit(timing.clock));
        let mut contrast = if limit < timing.limit {
            let [a, b] = [a, b].map(|side| times::censored(side.cell, index, limit));
            self.contrast_values(&self.side(&a), &self.side(&b))
        } else {
            self.contrast_values(a, b)
        };
        if limit.is_finite() {
            contrast.cap = Some(limit);
            contrast.notes.push(format!("PAR2 with a limit of {limit} s"));
        }
        contrast
    }

    fn contrast_values(&self, a: &Side<'_>, b: &Side<'_>) -> Contrast {
        let (first, second) = (a.sample_against(b), b.sample_against(a));
        if first.values.is_empty() || second.values.is_empty() {
            return Contrast::untested("one of the two has no values");
        }
        let mut design = Design::of(first, second, self.scale);
        design.is_unitless |= self.is_unitless;
        if self.scale == Scale::Relative && !design.is_paired() {
            return Contrast::untested("the relative scale needs instances that both have");
        }
        let mut contrast = match self.metric {
            MetricId::Effort => effort::contrast(a, b, &design, self.levels),
            _ => described(self.test(&design), &design),
        };
        if contrast.test == Test::None {
            return contrast;
        }
        if self.is_unitless {
            contrast.bounds = bounds_as_shares(&contrast);
        }
        contrast.design = design.describe(self.problem);
        let counts_crashes = self.metric == MetricId::Failed;
        let stands_for_any_number = a.cell.is_fixed() || b.cell.is_fixed();
        if design.is_uneven
            && (counts_crashes || contrast.test == Test::SignedRank && !stands_for_any_number)
        {
            self.retest_evenly(a.cell, b.cell, &mut contrast);
        }
        if design.unmatched > 0 {
            let unmatched = plural(design.unmatched, design.unit.noun());
            contrast.notes.push(format!("leaves out {unmatched} that only one of the two has"));
        }
        if contrast.lean * contrast.difference.value < 0.0 && contrast.p <= self.levels.alpha {
            let note = match contrast.test.is_by_ranks() {
                true => "means and ranks disagree; the verdict follows the ranks",
                false => "the estimate and the test disagree; the verdict follows the test",
            };
            contrast.notes.push(note.to_owned());
        }
        contrast
    }

    fn test(&self, design: &Design) -> Contrast {
        match self.metric {
            _ if design.pairing == Pairing::BothConstant => {
                Contrast::of_constants(design.a[0], design.b[0], self.levels)
            }
            MetricId::Success => success::contrast(design, self.levels),
            MetricId::Failed => success::of_failures(design, self.levels),
            _ => measure::contrast(design, self.problem.method(self.metric), self.levels),
        }
    }

    /// Replaces the test of instances with unequal repetitions by one that holds for them.
    fn retest_evenly(&self, a: &Cell, b: &Cell, contrast: &mut Contrast) {
        let is_known =
            |cell: &Cell, trial| !badness(self.problem, cell, self.metric, trial).is_nan();
        match balance::by_seeds(a, b, is_known) {
            Balance::Trimmed(cells) => {
                let even = self.contrast_values(&self.side(&cells[0]), &self.side(&cells[1]));
                (contrast.test, contrast.p, contrast.least_p) = (even.test, even.p, even.least_p);
                (contrast.lean, contrast.effect) = (even.lean, even.effect);
                contrast
                    .notes
                    .push("tested on equally many repetitions of each instance".to_owned());
            }
            Balance::NoSharedSeeds => {
                let cap = contrast.cap.unwrap_or(f64::INFINITY);
                let [a, b] = [a, b].map(|cell| {
                    Values::from_trials(cell, |trial| {
                        let badness = badness(self.problem, cell, self.metric, trial);
                        if badness > cap { LOST } else { badness }
                    })
                });
                let strata = a.dominance(&b);
                let mut mean = strata.mean();
                mean.value = self.problem.direction(self.metric).badness(mean.value);
                let interval = mean.interval(self.levels.alpha).clamped(-1.0, 1.0);
                contrast.least_p = least_p_of_pairs(strata.uneven);
                (contrast.test, contrast.p) = (Test::Dominance, mean.p().max(contrast.least_p));
                contrast.lean = mean.value;
                contrast.effect = Some(("Cliff's delta", Estimate { value: mean.value, interval }));
                contrast.notes.push("the repetitions differ in number and in seeds".to_owned());
            }
        }
    }
}

/// Adds what `design` says about the values that `contrast` has tested.
fn described(contrast: Contrast, design: &Design) -> Contrast {
    let means = if design.is_paired() && design.lost > 0 {
        let (a, b): (Vec<f64>, Vec<f64>) = design.finite_pairs().unzip();
        [average(&a), average(&b)]
    } else if design.lost > 0 {
        [average(&finite(&design.a)), average(&finite(&design.b))]
    } else {
        [average(&design.a), average(&design.b)]
    };
    let least_p = if contrast.test.floor() == Floor::None { 0.0 } else { design.least_p() };
    Contrast {
        means,
        least_p: contrast.least_p.max(least_p),
        unit: design.unit,
        units: design.a.len().min(design.b.len()),
        has_lost: design.lost > 0,
        ..contrast
    }
}

/// The bounds as shares of the larger mean, if they are not shares already.
fn bounds_as_shares(contrast: &Contrast) -> Interval {
    let Interval { low, high } = contrast.bounds;
    match contrast.means[0].abs().max(contrast.means[1].abs()) {
        larger if contrast.scale == Scale::Absolute && larger > 0.0 => {
            Interval { low: low / larger, high: high / larger }
        }
        _ => contrast.bounds,
    }
}
