//! The tests of one cell against its earlier self.

use super::inventory::Couple;
use super::{Change, Finding, Margin, Margins};
use crate::analysis::contrast::{Contrast, Pairs, Question, Scope, Test, drift};
use crate::analysis::dataset::{Cell, MetricId, ProblemData};
use crate::analysis::sample::{Unit, finite};
use crate::analysis::scale::{Scale, ScaleChoice};
use crate::analysis::values::{Values, badness};
use crate::experiment::Settings;
use crate::model::metric::Method;
use crate::stats::Interval;
use crate::stats::mean::quantile;
use crate::stats::rounding::tied;

pub struct Duel<'a> {
    pub problem: &'a ProblemData,
    pub couple: Couple,
    settings: &'a Settings,
    /// Of an old and a new trial.
    pairs: Pairs,
}

impl<'a> Duel<'a> {
    pub fn new(problem: &'a ProblemData, couple: Couple, settings: &'a Settings) -> Self {
        let pairs = Pairs::of([couple.old, couple.new].map(|cell| &problem.cells[cell]));
        Self { problem, couple, settings, pairs }
    }

    fn cells(&self) -> [&Cell; 2] {
        [self.couple.old, self.couple.new].map(|cell| &self.problem.cells[cell])
    }

    fn question(&self, metric: MetricId) -> Question<'a> {
        let Self { problem, settings, .. } = *self;
        let has_instances = self.cells().iter().any(|cell| cell.has_several_instances());
        let scale = if has_instances && self.pairs.instances > 0 {
            let values = self.cells().map(|cell| Values::of(problem, cell, metric));
            ScaleChoice::of(problem, metric, &values, settings).scale
        } else {
            Scale::Absolute
        };
        let unit = if has_instances { Unit::Instance } else { Unit::Trial };
        // `Duel::contrast` allows for the drift of times instead, since a margin can lower it.
        let question = Question::new(problem, metric, unit, settings);
        Question { scope: Scope::TheseInstances, scale, allows_for_drift: false, ..question }
    }

    fn is_identical(&self, metric: MetricId) -> bool {
        let (cells, pairs) = (self.cells(), &self.pairs.trials);
        let is_same = |pair: &[usize; 2]| {
            let [a, b] = [0, 1].map(|side| badness(self.problem, cells[side], metric, pair[side]));
            a == b || tied(a, b) || a.is_nan() && b.is_nan()
        };
        !pairs.is_empty() && pairs.iter().all(is_same)
    }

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

    /// The finding is left open, unless nothing has changed.
    pub fn test(&self, metric: MetricId, margins: &Margins) -> Change {
        let is_time = self.problem.is_running_time(metric);
        let drift = is_time.then(|| drift(self.problem, metric, self.cells()));
        let margin = margins.of(self.problem, metric, self.settings, drift);
        let mut contrast = self.contrast(self.question(metric), drift.zip(margin));
        if contrast.p.is_nan() || contrast.units < 2 && contrast.test != Test::Constants {
            (contrast.p, contrast.least_p) = (1.0, 1.0);
        }
        let is_identical = self.is_identical(metric);
        Change {
            problem: self.couple.problem,
            cell: self.couple.new,
            metric,
            contrast,
            medians: self.medians(metric),
            p_adjusted: 1.0,
            margin,
            finding: if is_identical { Finding::Identical } else { Finding::Undecided },
        }
    }

    /// The new cell minus the old. A few runs that have become far worse leave the ranks as they
    /// were, so a test of the means takes over where it shows a change for the worse more clearly.
    /// Each test is two-sided, so together they fail an unchanged cell with a chance of at most
    /// `alpha`.
    ///
    /// For a time, `time` has its drift and its margin. It must change by more than the smaller one.
    fn contrast(&self, question: Question<'_>, time: Option<(f64, Margin)>) -> Contrast {
        let ask = |question: Question<'_>| {
            let [old, new] = self.cells().map(|cell| question.side(cell));
            let mut contrast = question.contrast(&new, &old);
            if let Some((drift, margin)) = time.filter(|_| contrast.p <= self.settings.alpha) {
                let drift = drift.min(margin.share_of(contrast.means[1]));
                question.allow_for_drift([&new, &old], drift, &mut contrast);
            }
            contrast
        };
        let by_ranks = ask(question);
        let (direction, is_measured) = (
            self.problem.direction(question.metric),
            self.problem.measure(question.metric).is_some(),
        );
        if !is_measured || !by_ranks.test.is_by_ranks() {
            return by_ranks;
        }
        let mut by_means = ask(Question { method: Method::Mean, ..question });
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
    pub fn exceeds_margin(&self, change: &Change, family: usize) -> bool {
        let Some(margin) = change.margin else { return true };
        let (direction, alpha) =
            (self.problem.direction(change.metric), self.settings.alpha / family as f64);
        let (mut question, [old, new]) = (self.question(change.metric), self.cells());
        let (contrast, allowed) = (&change.contrast, margin.at(change.contrast.means[1]));
        let is_worse_only_on_average = direction.badness(contrast.lean) < 0.0;
        if contrast.test == Test::Constants || is_worse_only_on_average {
            return direction.badness(contrast.difference.value) > allowed;
        } else if self.problem.measure(change.metric).is_none() {
            (question.scale, question.levels.alpha) = (Scale::Absolute, alpha);
            let Interval { low, high } = self.contrast(question, None).difference.interval;
            return direction.badness(low) > allowed && direction.badness(high) > allowed;
        }
        // The same tests again, against old results that are made worse by the margin.
        let handicapped = question.handicapped(old, |value| margin.at(value));
        let is_worse = |method: Method| {
            let question = Question { method, ..question };
            let again = question.contrast(&question.side(new), &question.side(&handicapped));
            again.p <= alpha && direction.badness(again.lean) > 0.0
        };
        is_worse(question.method) || question.method == Method::Ranks && is_worse(Method::Mean)
    }
}
