//! Compares two solvers over the problems that both have. `pair_tests` makes a [`SolverPair`] for
//! each pair, and takes from it the test of their ranks and the checks that may raise its p-value.
//!
//! A *meeting* is a problem on which both have a result, and a *placing* is one solver's rank
//! there. The first rank is the best. A *cell* holds a solver's trials on one problem. A test's
//! *lean* is the sign of the difference that it finds. *Drift* is the change in a machine's speed
//! between runs.

use std::collections::HashSet;

use super::table::{Placing, RankTable};
use crate::analysis::contrast::seeds::Differences;
use crate::analysis::contrast::{drift, equivalence_bounds};
use crate::analysis::dataset::{Cell, NO_SEED};
use crate::analysis::scale::DifferenceScale;
use crate::analysis::values::CellValues;
use crate::analysis::verdict::Verdict;
use crate::experiment::AnalysisSettings;
use crate::model::metric::CompareBy;
use crate::stats::crossed::{Crossed, SeededObservation};
use crate::stats::dominance::Strata;
use crate::stats::mean::average;
use crate::stats::proportion::fair_coin;
use crate::stats::rank::{RankTest, signed_rank};
use crate::stats::rare::{least_trials, with_another_extreme};

/// One solver has clearly more trials than another from this factor on.
const UNEQUAL_TRIALS: f64 = 1.5;
/// A sample of this many seeds on each of `PROBLEMS_SAMPLED` problems shows whether a solver uses
/// the same seeds on several problems.
const SEEDS_SAMPLED: usize = 50;
const PROBLEMS_SAMPLED: usize = 10;

/// Two solvers, called the first and the second, on the problems that both have.
pub struct SolverPair<'a> {
    table: &'a RankTable<'a>,
    meetings: Vec<[Placing; 2]>,
    /// For each meeting, the first solver's rank minus the second's, or zero if they are
    /// equivalent.
    gaps: Vec<f64>,
}

impl<'a> SolverPair<'a> {
    pub fn new(table: &'a RankTable<'a>, a: usize, b: usize) -> Self {
        let mut pair = Self { table, meetings: table.meetings(a, b), gaps: Vec::new() };
        let gap = |meeting: &[Placing; 2]| match pair.is_equivalent_on(meeting) {
            true => 0.0,
            false => meeting[0].rank - meeting[1].rank,
        };
        pair.gaps = pair.meetings.iter().map(gap).collect();
        pair
    }

    fn is_equivalent_on(&self, [a, b]: &[Placing; 2]) -> bool {
        let comparison = self.table.problems[a.problem].comparison(a.cell, b.cell);
        comparison.is_some_and(|comparison| comparison.verdict == Verdict::Equivalent)
    }

    pub fn problems(&self) -> usize {
        self.meetings.len()
    }

    pub fn wins(&self) -> usize {
        self.gaps.iter().filter(|&&gap| gap < 0.0).count()
    }

    pub fn losses(&self) -> usize {
        self.gaps.iter().filter(|&&gap| gap > 0.0).count()
    }

    /// Returns the first solver's mean rank minus the second's, on the problems that both have.
    pub fn difference(&self) -> f64 {
        average(&self.meetings.iter().map(|[a, b]| a.rank - b.rank).collect::<Vec<_>>())
    }

    /// Returns the p-value of the sign test of wins against losses.
    pub fn sign_p(&self) -> f64 {
        fair_coin(self.wins() as u64, self.losses() as u64)
    }

    /// Makes the signed-rank test of the gaps. Its lean is negative if the first solver is better.
    pub fn signed_rank(&self) -> RankTest {
        let test = signed_rank(&self.gaps);
        // With gaps of one size it is the sign test, which is exact for any number of problems.
        let mut sizes = self.gaps.iter().map(|gap| gap.abs()).filter(|&size| size > 0.0);
        let first = sizes.next();
        if sizes.all(|size| Some(size) == first) {
            RankTest::new(self.sign_p(), test.lean)
        } else {
            test
        }
    }

    fn cell(&self, placing: &Placing) -> &Cell {
        &self.table.problems[placing.problem].analysis.data.cells[placing.cell]
    }

    /// Returns a lower bound for the p-value that allows for unequal numbers of trials and for the
    /// drift of times. `lean` is negative if the first solver ranks better.
    pub fn least_p(&self, lean: f64, settings: &AnalysisSettings) -> f64 {
        self.p_by_dominance(lean)
            .into_iter()
            .chain(self.p_beyond_drift(lean, settings))
            .fold(0.0, f64::max)
    }

    /// Estimates how much worse the first solver is, with problems and seeds as crossed effects.
    /// Returns `None` unless the same seeds serve on several problems.
    pub fn by_seeds(&self) -> Option<Crossed> {
        let sampled = self.meetings.iter().take(PROBLEMS_SAMPLED);
        let repeats_a_seed = |side: usize| {
            let cells = sampled.clone().map(|meeting| self.cell(&meeting[side]));
            let mut seeds = cells.flat_map(|cell| cell.seeds.iter().take(SEEDS_SAMPLED));
            let mut seen = HashSet::new();
            seeds.any(|&seed| seed != NO_SEED && !seen.insert(seed))
        };
        if !repeats_a_seed(0) && !repeats_a_seed(1) {
            return None;
        }
        let mut all = Differences { lists: vec![Vec::new(); 2] };
        let mut shares_all_seeds = true;
        for (number, meeting) in (0..).zip(&self.meetings) {
            let problem = &self.table.problems[meeting[0].problem];
            let (data, cells) =
                (&problem.analysis.data, meeting.each_ref().map(|one| self.cell(one)));
            let result = problem.analysis.result(problem.metric);
            let scale = result.map_or(DifferenceScale::Absolute, |result| result.scale.scale);
            let mut differences = Differences::of(data, problem.metric, cells, scale);
            // Each problem has a unit of measurement of its own, which the division removes.
            let largest_size = differences.clip(CompareBy::Ranks);
            shares_all_seeds &= differences.lists.len() == 1;
            // A problem has one list if the two share their seeds there, and else one for the seeds
            // of each solver. A single list goes into both, and the copy is dropped if no problem
            // had two.
            for (list, on_problem) in all.lists.iter_mut().zip(differences.lists.iter().cycle()) {
                list.extend(on_problem.iter().map(|&one| SeededObservation {
                    instance: number,
                    value: data.direction(problem.metric).badness(one.value) / largest_size,
                    ..one
                }));
            }
        }
        if shares_all_seeds {
            all.lists.pop();
        }
        all.crossed()
    }

    /// Returns the p-value of a sign test in which a win within the drift counts as a loss, or
    /// `None` if none is needed. A solver that ran at another time than its rival may be faster by
    /// the drift on every problem. So it must still be the faster on most of them when it is slowed
    /// down by that.
    fn p_beyond_drift(&self, lean: f64, settings: &AnalysisSettings) -> Option<f64> {
        let (mut wins, mut losses, mut is_any_apart) = (0, 0, false);
        for [a, b] in &self.meetings {
            let problem = &self.table.problems[a.problem];
            let is_apart = problem.analysis.data.allows_for_drift(problem.metric, settings)
                && !self.cell(a).times.took_turns_with(&self.cell(b).times);
            let [faster, slower] = if lean < 0.0 { [a, b] } else { [b, a] };
            let seconds =
                |one: &Placing| problem.analysis.summaries[one.cell].estimate(problem.metric).value;
            let drift =
                || drift(&problem.analysis.data, problem.metric, [self.cell(a), self.cell(b)]);
            // Times of cells that were not interleaved may differ by the drift alone.
            let is_close = is_apart && (seconds(slower) / seconds(faster) - 1.0).abs() <= drift();
            wins += u64::from(faster.rank < slower.rank && !is_close);
            let wins_within_drift = faster.rank < slower.rank && is_close;
            losses += u64::from(faster.rank > slower.rank || wins_within_drift);
            is_any_apart |= is_apart;
        }
        (is_any_apart && losses > 0)
            .then(|| if wins > losses { fair_coin(wins, losses) } else { 1.0 })
    }

    /// Returns the p-value of a test of single trials (Cliff's delta) that must confirm a verdict,
    /// or `None` if the two have about equally many trials. With more trials, a solver is likelier
    /// to have a crash or an outlier among them, and so to rank below an equal one.
    fn p_by_dominance(&self, lean: f64) -> Option<f64> {
        let cell = |placing: &Placing| self.cell(placing);
        let of_random_solvers = self
            .meetings
            .iter()
            .filter(|placings| !placings.iter().any(|placing| cell(placing).is_fixed()));
        let repetitions = |placing: &Placing| {
            cell(placing).trials() as f64 / cell(placing).by_instance().count() as f64
        };
        let [first, second] = [0, 1]
            .map(|side| of_random_solvers.clone().map(|m| repetitions(&m[side])).sum::<f64>());
        if first.max(second) <= UNEQUAL_TRIALS * first.min(second) {
            return None;
        }
        let dominance = |placings: &[Placing; 2]| {
            let problem = &self.table.problems[placings[0].problem];
            let [a, b] = placings.map(|placing| {
                CellValues::of(&problem.analysis.data, cell(&placing), problem.metric)
            });
            a.dominance(&b).pooled()
        };
        let mean = self.meetings.iter().filter_map(dominance).collect::<Strata>().mean();
        Some(if mean.value * lean > 0.0 { mean.p() } else { 1.0 })
    }

    /// Whether the two are equivalent on every problem, or their mean difference over the
    /// problems is shown to lie inside the margin, by two one-sided tests at `alpha`.
    pub fn is_inside(&self, margin: f64, scale: DifferenceScale, alpha: f64) -> bool {
        if self.problems() > 0 && self.meetings.iter().all(|meeting| self.is_equivalent_on(meeting))
        {
            return true;
        }
        let differences = self.meetings.iter().map(|meeting| self.difference_on(meeting, scale));
        let Some(differences) = differences.collect::<Option<Vec<f64>>>() else { return false };
        let bounds =
            equivalence_bounds(with_another_extreme(&differences), differences.len(), alpha);
        let trials = |side: usize| {
            self.meetings.iter().map(|one| self.cell(&one[side]).trials()).sum::<usize>()
        };
        // Equivalence of means needs enough trials to have met rare bad runs. A rate is bounded, so
        // no single run can move it far.
        let is_rate = self.table.problems[0].metric.is_rate();
        (is_rate || trials(0).min(trials(1)) >= least_trials(alpha))
            && -margin < bounds.low
            && bounds.high < margin
    }

    /// Returns the difference of the metric itself on one problem, or `None` if trials without a
    /// value leave it open.
    fn difference_on(&self, [a, b]: &[Placing; 2], scale: DifferenceScale) -> Option<f64> {
        let problem = &self.table.problems[a.problem];
        let scale = if problem.metric.is_rate() { DifferenceScale::Absolute } else { scale };
        let Some(comparison) = problem.comparison(a.cell, b.cell) else {
            let [first, second] = [a, b].map(|placing| {
                let summary = &problem.analysis.summaries[placing.cell];
                let is_whole = summary.coverage(problem.metric).trials
                    == problem.analysis.data.cells[placing.cell].trials();
                is_whole.then_some(summary.estimate(problem.metric).value)
            });
            return Some(scale.difference(first?, second?));
        };
        let contrast = &comparison.contrast;
        let difference = match (scale, contrast.scale) {
            (DifferenceScale::Relative, DifferenceScale::Absolute) => {
                scale.difference(contrast.means[0], contrast.means[1])
            }
            _ => contrast.tested_difference().value,
        };
        (!contrast.has_lost).then_some(if comparison.a == a.cell {
            difference
        } else {
            -difference
        })
    }
}
