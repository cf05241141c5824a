//! Tests the new version of one cell against the old, for `trialgrid diff`. The parent module
//! corrects the p-values of all cells together, and then asks here whether a change exceeds its
//! margin.
//!
//! A *cell* is one configuration of a solver on one problem. A *contrast* is the estimated
//! difference of two cells on one metric, with its test. A *margin* is how much worse a metric may
//! get. *Drift* is the change in a machine's speed between runs.

use super::inventory::MatchedCells;
use super::{DiffFinding, Margin, Margins, MetricChange};
use crate::analysis::contrast::{
    Contrast, ContrastSpec, Scope, StatisticalTest, TrialPairs, drift,
};
use crate::analysis::dataset::{Cell, MetricId, ProblemData};
use crate::analysis::lists::finite;
use crate::analysis::scale::{DifferenceScale, ScaleChoice};
use crate::analysis::times::LEAST_DRIFT;
use crate::analysis::unit::SamplingUnit;
use crate::analysis::values::{CellValues, badness};
use crate::experiment::AnalysisSettings;
use crate::model::metric::CompareBy;
use crate::stats::Interval;
use crate::stats::mean::quantile;
use crate::stats::rounding::tied;

/// The old and the new version of one cell, ready to be tested.
pub struct VersionPair<'a> {
    pub problem: &'a ProblemData,
    pub matched: MatchedCells,
    settings: &'a AnalysisSettings,
    /// Pairs of an old and a new trial.
    pairs: TrialPairs,
}

impl<'a> VersionPair<'a> {
    pub fn new(
        problem: &'a ProblemData,
        matched: MatchedCells,
        settings: &'a AnalysisSettings,
    ) -> Self {
        let pairs = TrialPairs::of([matched.old, matched.new].map(|cell| &problem.cells[cell]));
        Self { problem, matched, settings, pairs }
    }

    fn cells(&self) -> [&Cell; 2] {
        [self.matched.old, self.matched.new].map(|cell| &self.problem.cells[cell])
    }

    fn spec(&self, metric: MetricId) -> ContrastSpec<'a> {
        let Self { problem, settings, .. } = *self;
        let has_instances = self.cells().iter().any(|cell| cell.has_several_instances());
        let scale = if has_instances && self.pairs.instances > 0 {
            let values = self.cells().map(|cell| CellValues::of(problem, cell, metric));
            ScaleChoice::of(problem, metric, &values, settings).scale
        } else {
            DifferenceScale::Absolute
        };
        let unit = if has_instances { SamplingUnit::Instance } else { SamplingUnit::Trial };
        // `Self::contrast` allows for the drift of times instead, since a margin can lower it.
        let spec = ContrastSpec::new(problem, metric, unit, settings);
        ContrastSpec { scope: Scope::TheseInstances, scale, allows_for_drift: false, ..spec }
    }

    /// Whether the two trials of every pair have the same value.
    fn is_identical(&self, metric: MetricId) -> bool {
        let (cells, pairs) = (self.cells(), &self.pairs.trials);
        let is_same = |pair: &[usize; 2]| {
            let [a, b] = [0, 1].map(|side| badness(self.problem, cells[side], metric, pair[side]));
            a == b || tied(a, b) || a.is_nan() && b.is_nan()
        };
        !pairs.is_empty() && pairs.iter().all(is_same)
    }

    /// Returns the new and the old median, for a metric that is shown by its median.
    fn medians(&self, metric: MetricId) -> Option<[f64; 2]> {
        let MetricId::Measure(index) = metric else { return None };
        let [old, new] = self.cells();
        self.problem.measures[index].is_shown_by_median.then(|| {
            [new, old].map(|cell| {
                let mut values = finite(&cell.values[index]);
                values.sort_by(f64::total_cmp);
                quantile(&values, 0.5)
            })
        })
    }

    /// Tests one metric. The finding is `Identical` if nothing has changed, and else stays
    /// `Undecided` until the correction.
    pub fn test(&self, metric: MetricId, margins: &Margins) -> MetricChange {
        let is_time = self.problem.is_running_time(metric);
        // Revisions that took turns have met the same machine. Their default margin is the least
        // drift, since two builds of the same code can differ a little too.
        let [old, new] = self.cells();
        let may_drift = is_time && !old.times.took_turns_with(&new.times);
        let drift = may_drift.then(|| drift(self.problem, metric, self.cells()));
        let default_margin = is_time.then(|| drift.unwrap_or(LEAST_DRIFT));
        let margin = margins.of(self.problem, metric, self.settings, default_margin);
        let mut contrast = self.contrast(self.spec(metric), drift.zip(margin));
        // A single pair shows nothing, unless both values are known exactly.
        let has_too_few = contrast.units < 2 && contrast.test != StatisticalTest::Constants;
        if contrast.p.is_nan() || has_too_few {
            (contrast.p, contrast.least_p) = (1.0, 1.0);
        }
        let is_identical = self.is_identical(metric);
        MetricChange {
            problem: self.matched.problem,
            cell: self.matched.new,
            metric,
            contrast,
            medians: self.medians(metric),
            p_adjusted: 1.0,
            margin,
            finding: if is_identical { DiffFinding::Identical } else { DiffFinding::Undecided },
        }
    }

    /// Tests the new cell minus the old. A few runs that have become far worse leave the ranks as
    /// they were, so a test of the means takes over where it shows a change for the worse more
    /// clearly. Each test is two-sided, so together they fail an unchanged cell with a chance of at
    /// most `alpha`.
    ///
    /// If the metric is a time, `time` has its drift and its margin. The time must change by more
    /// than the smaller of the two.
    fn contrast(&self, spec: ContrastSpec<'_>, time: Option<(f64, Margin)>) -> Contrast {
        let test_by = |spec: ContrastSpec<'_>| {
            let [old, new] = self.cells().map(|cell| spec.side(cell));
            let mut contrast = spec.contrast(&new, &old);
            if let Some((drift, margin)) = time.filter(|_| contrast.p <= self.settings.alpha) {
                let drift = drift.min(margin.share_of(contrast.means[1]));
                spec.allow_for_drift([&new, &old], drift, &mut contrast);
            }
            contrast
        };
        let by_ranks = test_by(spec);
        let (direction, is_measured) =
            (self.problem.direction(spec.metric), self.problem.measure(spec.metric).is_some());
        if !is_measured || !by_ranks.test.is_by_ranks() {
            return by_ranks;
        }
        let mut by_means = test_by(ContrastSpec { method: CompareBy::Mean, ..spec });
        // A t test has no least p-value of its own, and must not find more in a few trials than
        // their ranks could show.
        by_means.least_p = by_ranks.least_p;
        by_means.is_split = by_ranks.is_split && by_ranks.p <= self.settings.alpha;
        by_means.p = by_means.p.max(by_ranks.least_p);
        let is_worse = direction.badness(by_means.lean) > 0.0;
        if is_worse && by_means.p < by_ranks.p && by_means.p <= self.settings.alpha {
            by_means
        } else {
            by_ranks
        }
    }

    /// Whether a change for the worse is shown to be larger than its margin, with Bonferroni's
    /// correction for a `family` of that size.
    pub fn exceeds_margin(&self, change: &MetricChange, family: usize) -> bool {
        let Some(margin) = change.margin else { return true };
        let (direction, alpha) =
            (self.problem.direction(change.metric), self.settings.alpha / family as f64);
        let (mut spec, [old, new]) = (self.spec(change.metric), self.cells());
        // A contrast is the new cell minus the old, so `means[1]` is the old mean. `badness` makes
        // a difference positive if it is for the worse.
        let (contrast, allowed_amount) = (&change.contrast, margin.at(change.contrast.means[1]));
        let is_worse_only_on_average = direction.badness(contrast.lean) < 0.0;
        if contrast.test == StatisticalTest::Constants || is_worse_only_on_average {
            return direction.badness(contrast.difference.value) > allowed_amount;
        } else if self.problem.measure(change.metric).is_none() {
            // Rates and counts of evaluations cannot be handicapped as below. Their whole interval
            // must lie beyond the margin.
            (spec.scale, spec.levels.alpha) = (DifferenceScale::Absolute, alpha);
            let Interval { low, high } = self.contrast(spec, None).difference.interval;
            return direction.badness(low) > allowed_amount
                && direction.badness(high) > allowed_amount;
        }
        // The same tests are made again, against old results that are made worse by the margin.
        let handicapped = spec.handicapped(old, |value| margin.at(value));
        let is_worse = |method: CompareBy| {
            let spec = ContrastSpec { method, ..spec };
            let with_margin = spec.contrast(&spec.side(new), &spec.side(&handicapped));
            with_margin.p <= alpha && direction.badness(with_margin.lean) > 0.0
        };
        is_worse(spec.method) || (spec.method == CompareBy::Ranks && is_worse(CompareBy::Mean))
    }
}
