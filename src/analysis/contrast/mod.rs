//! Tests two cells on one metric. The result is a [`Contrast`]: their estimated difference with its
//! p-value, before any correction for multiple comparisons. A *cell* is one configuration of a
//! solver on one problem. A *unit* is one independent observation: as a rule a trial, or an
//! instance if there are several (see [`SamplingUnit`]).
//!
//! A [`ContrastSpec`] says what is asked, and the design of the data picks the test.
//! [`ContrastSpec::contrast`] first tests the units as if they were independent. It then raises the
//! p-value for each source of noise that they share: seeds that serve on several instances, and the
//! drift of the machine's speed between runs.
//!
//! - `design` lines up the two samples, and `trial_pairs` pairs trials over several instances.
//! - `measure`, `success` and `effort` make the tests of numbers, rates and evaluations until
//!   success.
//! - `balance` evens out unequal repetitions.
//! - `seeds`, `seed_test` and `drift` allow for the shared noise.
//! - `split` notices where ranks and means disagree, and `result` holds what is found.

mod balance;
mod design;
mod drift;
mod effort;
mod measure;
mod result;
pub mod seed_test;
pub mod seeds;
mod split;
mod success;
mod trial_pairs;

pub use design::{least_p_of_groups, least_p_of_pairs, least_p_of_trials};
pub use drift::drift;
pub use measure::equivalence_bounds;
pub use result::{Contrast, Levels, PValueFloor, SharedNoise, StatisticalTest};
pub use trial_pairs::TrialPairs;

use self::balance::Balance;
use self::design::{Pairing, TestDesign};
use super::dataset::{Cell, MetricId, ProblemData};
use super::lists::finite;
use super::sample::UnitSample;
use super::scale::DifferenceScale;
use super::times;
use super::unit::SamplingUnit;
use super::values::{CellValues, LOST, badness};
use crate::experiment::AnalysisSettings;
use crate::model::Metric;
use crate::model::metric::CompareBy;
use crate::stats::mean::{Mean, resampling_factor};
use crate::stats::survival::SurvivalCurve;
use crate::stats::{Estimate, Interval, rare};
use crate::text::plural;

/// What a verdict on several instances is about.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// The verdict is about other instances like them. Each instance counts once.
    SuchInstances,
    /// The verdict is about the very instances that were run. Each pair of trials counts.
    TheseInstances,
}

/// What is asked of every pair of a problem's cells.
#[derive(Clone, Copy)]
pub struct ContrastSpec<'a> {
    pub problem: &'a ProblemData,
    pub metric: MetricId,
    pub method: CompareBy,
    /// The trial, or the instance if the problem has several.
    pub unit: SamplingUnit,
    pub scope: Scope,
    pub scale: DifferenceScale,
    /// Whether the user has asked for the relative scale. Margins are shares then, and the values'
    /// unit of measurement decides nothing, even on a single instance.
    pub is_unitless: bool,
    /// Where the trials are resamples of a data set, the share of it that each tests on; or zero.
    pub test_share: f64,
    /// Whether the times of cells that were not interleaved must differ by more than the
    /// [`drift()`].
    pub allows_for_drift: bool,
    pub levels: Levels,
}

/// A cell, prepared once for all its comparisons on one metric.
pub struct PreparedCell<'a> {
    cell: &'a Cell,
    sample: UnitSample,
    /// For a fixed solution that is scored on random samples, its mean in each block of them.
    blocks: Option<UnitSample>,
    /// For the evaluations until success: the survival curve of all trials, and with several
    /// instances that of each.
    curves: Vec<SurvivalCurve>,
    /// The share of the trials that crashed or gave up without a value.
    lost_share: f64,
    /// Whether the same seeds serve on several instances.
    reuses_seeds: bool,
}

impl PreparedCell<'_> {
    /// Returns the sample to test against `other`. Blocks are compared only with other blocks.
    /// Against a solver that searches, the trial is the unit.
    fn sample_against(&self, other: &Self) -> &UnitSample {
        self.blocks.as_ref().filter(|_| other.blocks.is_some()).unwrap_or(&self.sample)
    }

    pub fn is_constant(&self) -> bool {
        self.sample.unit == SamplingUnit::Constant
    }

    /// Whether both cells have values on the same instances, if those are the units.
    fn has_instances_of(&self, other: &Self) -> bool {
        self.sample.unit != SamplingUnit::Instance || self.sample.keys == other.sample.keys
    }
}

impl<'a> ContrastSpec<'a> {
    /// Asks about instances in general, on the absolute scale, and without a test of equivalence.
    pub fn new(
        problem: &'a ProblemData,
        metric: MetricId,
        unit: SamplingUnit,
        settings: &AnalysisSettings,
    ) -> Self {
        Self {
            problem,
            metric,
            method: problem.method(metric),
            unit,
            scope: Scope::SuchInstances,
            scale: DifferenceScale::Absolute,
            is_unitless: false,
            test_share: problem.test_share(metric, settings),
            allows_for_drift: problem.allows_for_drift(metric, settings),
            levels: Levels { alpha: settings.alpha, equivalence_alpha: None },
        }
    }

    /// Prepares `cell` to be one side of a contrast.
    pub fn side<'c>(&self, cell: &'c Cell) -> PreparedCell<'c> {
        let curves = (self.metric == MetricId::Effort).then(|| effort::curves(cell, self.unit));
        let is_lost = |&trial: &usize| badness(self.problem, cell, self.metric, trial) == LOST;
        PreparedCell {
            cell,
            sample: UnitSample::of(self.problem, cell, self.metric, self.unit),
            blocks: UnitSample::of_blocks(cell, self.metric),
            curves: curves.unwrap_or_default(),
            lost_share: (0..cell.trials()).filter(is_lost).count() as f64 / cell.trials() as f64,
            reuses_seeds: seeds::reuses_seeds(cell),
        }
    }

    /// Tests `a` against `b`. The difference is a minus b.
    pub fn contrast(&self, a: &PreparedCell<'_>, b: &PreparedCell<'_>) -> Contrast {
        let mut contrast = self.contrast_under_one_limit(a, b);
        if self.allows_for_drift && !a.cell.times.took_turns_with(&b.cell.times) {
            // `pairwise` later pools the seed tests of all pairs. That could lower the p-value
            // again, as they know nothing of the drift.
            contrast.seed_test = None;
            if contrast.p <= self.levels.alpha {
                let drift = drift(self.problem, self.metric, [a.cell, b.cell]);
                self.allow_for_drift([a, b], drift, &mut contrast);
            }
        }
        contrast
    }

    /// Tests the two cells. If the metric is a time, both are first censored at the smaller limit.
    fn contrast_under_one_limit(&self, a: &PreparedCell<'_>, b: &PreparedCell<'_>) -> Contrast {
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

    /// Tests the values as they are, and allows for shared seeds and for rare bad runs.
    fn contrast_values(&self, a: &PreparedCell<'_>, b: &PreparedCell<'_>) -> Contrast {
        if a.sample.values.is_empty() || b.sample.values.is_empty() {
            return Contrast::untested("one of the two has no values");
        }
        let mut contrast = match (self.unit, self.scope) {
            (SamplingUnit::Instance, Scope::TheseInstances) => self.on_these_instances(a, b),
            _ => self.test_units(a, b),
        };
        if contrast.test == StatisticalTest::None {
            return contrast;
        } else if contrast.test != StatisticalTest::Constants {
            self.allow_for_seeds([a, b], &mut contrast);
            self.allow_for_bad_runs([a, b], &mut contrast);
        }
        contrast.is_split = split::is_split(self, [a, b], &contrast);
        contrast
    }

    /// Tests on the very instances that were run, with pairs of trials as the units where there are
    /// repetitions.
    fn on_these_instances(&self, a: &PreparedCell<'_>, b: &PreparedCell<'_>) -> Contrast {
        let cells = [a.cell, b.cell];
        let pairs = TrialPairs::of(cells);
        let instances = plural(pairs.instances, "instance");
        // Even a deterministic solver varies in its times, its sampled scores and its crashes.
        let is_noisy = self.problem.measure(self.metric).is_some_and(Metric::varies_by_itself)
            || self.metric == MetricId::Failed;
        if pairs.instances > 0 && !is_noisy && cells.iter().all(|cell| cell.is_fixed()) {
            let contrast = self.test_units(a, b);
            if !contrast.has_lost && contrast.test != StatisticalTest::None {
                let design =
                    format!("both are deterministic, so their means on {instances} are exact");
                return Contrast { design, ..contrast.into_exact(self.levels) };
            }
        }
        // With at most one pair on each instance, the pairs are the instances.
        if pairs.trials.len() <= pairs.instances {
            return self.test_units(a, b);
        }
        let (of_trials, [a, b]) =
            (Self { unit: SamplingUnit::Trial, ..*self }, pairs.pooled(cells));
        let contrast = of_trials.test_units(&of_trials.side(&a), &of_trials.side(&b));
        let how = if pairs.are_drawn { "at random" } else { "by seed" };
        let trials = plural(pairs.trials.len(), "trial");
        let these = if pairs.instances == 1 { "this" } else { "these" };
        Contrast { design: format!("{trials} on {these} {instances}, paired {how}"), ..contrast }
    }

    /// Makes the test that takes the units to be independent, unless they are resamples.
    fn test_units(&self, a: &PreparedCell<'_>, b: &PreparedCell<'_>) -> Contrast {
        // That is so only for the cells from `TrialPairs::pooled`, where a trial's seed is the
        // index of its pair. The seeds then index `instances`.
        let has_trials_of_several_instances =
            self.unit == SamplingUnit::Trial && a.cell.has_several_instances();
        let (first, second) = (a.sample_against(b), b.sample_against(a));
        if first.values.is_empty() || second.values.is_empty() {
            return Contrast::untested("one of the two has no values");
        }
        let mut design = TestDesign::of(
            first,
            second,
            self.scale,
            if has_trials_of_several_instances { &a.cell.instances } else { &[] },
        );
        design.is_unitless |= self.is_unitless;
        if design.unit == SamplingUnit::Trial {
            let data_sets = a.cell.by_instance().count();
            let resamples = design.a.len().max(design.b.len()) as f64 / data_sets as f64;
            design.error_factor = resampling_factor(resamples, self.test_share);
        }
        if self.scale == DifferenceScale::Relative && !design.is_paired() {
            return Contrast::untested("the relative scale needs instances that both have");
        }
        let mut contrast = match self.metric {
            MetricId::Effort => effort::contrast(a, b, &design, self.levels),
            _ => described(self.test(&design), &design),
        };
        if contrast.test == StatisticalTest::None {
            return contrast;
        }
        if self.is_unitless {
            contrast.bounds = bounds_as_shares(&contrast);
        }
        contrast.design = design.describe(self.problem);
        let counts_crashes = self.metric == MetricId::Failed;
        // One trial of a deterministic solver is as good as any number of them.
        let stands_for_any_number = a.cell.is_fixed() || b.cell.is_fixed();
        // With more repetitions a cell is likelier to have a crash, and its means scatter less.
        // Either would let a test of ranks tell equal solvers apart.
        if design.is_uneven
            && (counts_crashes
                || (contrast.test == StatisticalTest::SignedRank && !stands_for_any_number))
        {
            self.retest_evenly(a.cell, b.cell, &mut contrast);
        }
        if design.unmatched > 0 {
            let unmatched = plural(design.unmatched, design.unit.noun());
            contrast.notes.push(format!("leaves out {unmatched} that only one of the two has"));
        }
        contrast
    }

    fn test(&self, design: &TestDesign) -> Contrast {
        match self.metric {
            _ if design.pairing == Pairing::BothConstant => {
                Contrast::of_constants(design.a[0], design.b[0], self.levels)
            }
            // The correction for resamples is known only for means.
            _ if design.error_factor > 1.0 => {
                measure::contrast(design, CompareBy::Mean, self.levels)
            }
            MetricId::Success => success::contrast(design, self.levels),
            MetricId::Failed => success::of_failures(design, self.levels),
            _ => measure::contrast(design, self.method, self.levels),
        }
    }

    /// Withholds the bounds of equivalence until each cell has enough trials to have met rare bad
    /// runs, since equivalence is a claim about means. A rate has bounds of its own, and a block is
    /// already a mean of many samples.
    fn allow_for_bad_runs(&self, sides: [&PreparedCell<'_>; 2], contrast: &mut Contrast) {
        let Some(alpha) = self.levels.equivalence_alpha else { return };
        let needed = rare::least_trials(alpha);
        let has_few = |side: &&PreparedCell<'_>| !side.is_constant() && side.cell.trials() < needed;
        if !self.metric.is_rate()
            && contrast.unit != SamplingUnit::Block
            && sides.iter().any(has_few)
        {
            (contrast.bounds, contrast.trials_for_equivalence) = (Interval::UNKNOWN, Some(needed));
        }
    }

    /// Replaces the test of instances with unequal repetitions by one that holds for them.
    fn retest_evenly(&self, a: &Cell, b: &Cell, contrast: &mut Contrast) {
        let is_known =
            |cell: &Cell, trial| !badness(self.problem, cell, self.metric, trial).is_nan();
        match balance::by_seeds(a, b, is_known) {
            Balance::Trimmed(cells) => {
                let even = self.test_units(&self.side(&cells[0]), &self.side(&cells[1]));
                (contrast.test, contrast.p, contrast.least_p) = (even.test, even.p, even.least_p);
                (contrast.lean, contrast.effect) = (even.lean, even.effect);
                contrast
                    .notes
                    .push("tested on equally many repetitions of each instance".to_owned());
            }
            Balance::NoSharedSeeds => {
                let cap = contrast.cap.unwrap_or(f64::INFINITY);
                let [a, b] = [a, b].map(|cell| {
                    CellValues::from_trials(cell, |trial| {
                        let badness = badness(self.problem, cell, self.metric, trial);
                        if badness > cap { LOST } else { badness }
                    })
                });
                let strata = a.dominance(&b);
                let mut mean = strata.mean();
                // The dominance is positive if a is worse. This gives it the sign of the metric
                // again.
                mean.value = self.problem.direction(self.metric).badness(mean.value);
                let interval = mean.interval(self.levels.alpha).clamped(-1.0, 1.0);
                contrast.least_p = least_p_of_pairs(strata.nonzero_deltas);
                (contrast.test, contrast.p) =
                    (StatisticalTest::Dominance, mean.p().max(contrast.least_p));
                contrast.lean = mean.value;
                contrast.effect = Some(("Cliff's delta", Estimate { value: mean.value, interval }));
                contrast.notes.push("the repetitions differ in number and in seeds".to_owned());
            }
        }
    }
}

/// Adds what `design` says about the values that `contrast` has tested.
fn described(contrast: Contrast, design: &TestDesign) -> Contrast {
    let (a, b): (Vec<f64>, Vec<f64>) = match design.is_paired() {
        true => design.finite_pairs().unzip(),
        false => (finite(&design.a), finite(&design.b)),
    };
    let (first, second) = (Mean::of(&a), Mean::of(&b));
    let difference = match design.is_paired() {
        true => Mean::of(&a.iter().zip(&b).map(|(a, b)| a - b).collect::<Vec<f64>>()),
        false => first.minus(second),
    };
    let least_p = match contrast.test.floor() {
        PValueFloor::None => 0.0,
        _ if contrast.test.weighs_gaps() => design.least_p_of_gap(),
        _ => design.least_p(),
    };
    Contrast {
        means: [first.value, second.value],
        errors: [first.error, second.error, difference.error],
        least_p: contrast.least_p.max(least_p),
        unit: design.unit,
        units: design.a.len().min(design.b.len()),
        has_lost: design.lost > 0,
        ..contrast
    }
}

/// Returns the bounds of equivalence as shares of the larger mean, if they are not shares already.
fn bounds_as_shares(contrast: &Contrast) -> Interval {
    let Interval { low, high } = contrast.bounds;
    match contrast.means[0].abs().max(contrast.means[1].abs()) {
        larger if contrast.scale == DifferenceScale::Absolute && larger > 0.0 => {
            Interval { low: low / larger, high: high / larger }
        }
        _ => contrast.bounds,
    }
}
