//! Turns the p-values of a problem's comparisons into verdicts, with a correction for their number.
//! This is the second of three steps: `contrast` gives each pair its p-value, and `intervals` then
//! widens the cells' intervals. A *cell* is one configuration of a solver on one problem, and is
//! given by its index in the problem.
//!
//! Two questions are asked, and each may be answered wrongly with a chance of `alpha`, the
//! significance level.
//!
//! *Who is best?* The cell that is ranked first wins if it beats each of its rivals in a two-sided
//! test without any correction for their number. Having to beat them all makes up for its being
//! picked from the data (Hung and Fithian, 2019). Only the number of metrics and budgets on which a
//! winner is sought is corrected for.
//!
//! *Which other pairs differ?* Holm's correction covers all pairs of rivals on all metrics.

use std::collections::HashMap;

use super::budgets::in_order;
use super::comparison::Comparison;
use super::dataset::{MetricId, ProblemData};
use super::metric_result::MetricResult;
use super::rivals::Rivals;
use super::verdict::Verdict;
use crate::experiment::AnalysisSettings;
use crate::stats::correction::holm;

/// The sizes of the two corrections for one problem.
#[derive(Clone, Copy)]
pub struct Correction {
    /// The number of comparisons that Holm's correction allows for.
    pub pairs: f64,
    /// The number of winners that are sought: one for each metric and budget.
    pub winners: f64,
    /// The cost and its gap to the best known value, in the order in which they are compared. These
    /// *twins* count as one question, so the second gets a verdict only where the first has the
    /// same.
    twins: Option<[MetricId; 2]>,
}

impl Correction {
    pub fn new(problem: &ProblemData, metrics: &[MetricId], rivals: &Rivals) -> Self {
        // Measure 0 is the cost.
        let is_twin = |&metric: &MetricId| metric == MetricId::Measure(0) || problem.is_gap(metric);
        let twins: Vec<MetricId> = metrics.iter().copied().filter(is_twin).collect();
        let twins: Option<[MetricId; 2]> = twins.try_into().ok();
        let questions = (metrics.len() - usize::from(twins.is_some())).max(1);
        Self {
            pairs: (rivals.pair_count() * questions as f64).max(1.0),
            winners: (rivals.groups_with_rivals().max(1) * questions) as f64,
            twins,
        }
    }

    /// Makes the correction in which each of `pairs` pairs has an equal share of `alpha`, as under
    /// a stopping rule.
    pub fn of_equal_shares(pairs: usize) -> Self {
        Self { pairs: pairs as f64, winners: pairs as f64, twins: None }
    }

    fn is_second_twin(self, metric: MetricId) -> bool {
        self.twins.is_some_and(|twins| twins[1] == metric)
    }
}

/// Finds the index of a comparison by its metric and its two cells, the lower cell first.
struct ComparisonIndex(HashMap<(MetricId, usize, usize), usize>);

impl ComparisonIndex {
    fn of(comparisons: &[Comparison]) -> Self {
        let key = |pair: &Comparison| (pair.metric, pair.a.min(pair.b), pair.a.max(pair.b));
        Self(comparisons.iter().map(key).zip(0..).collect())
    }

    fn get(&self, metric: MetricId, a: usize, b: usize) -> Option<usize> {
        self.0.get(&(metric, a.min(b), a.max(b))).copied()
    }
}

impl Correction {
    /// Gives the `comparisons` their adjusted p-values and verdicts. `results` has the ranking on
    /// each of their metrics.
    pub(super) fn decide(
        self,
        comparisons: &mut [Comparison],
        results: &[MetricResult],
        rivals: &Rivals,
        problem: &ProblemData,
        settings: &AnalysisSettings,
    ) {
        let counted = comparisons.iter_mut().filter(|pair| !self.is_second_twin(pair.metric));
        correct_pairs(counted, self.pairs);
        self.verify_winners(comparisons, results, rivals, problem, settings);
        self.follow_first_twin(comparisons, problem);
        for comparison in comparisons {
            comparison.verdict = verdict(comparison, problem, settings);
        }
    }

    /// Lowers the adjusted p-values of a cell that beats all of its rivals. Its *rivals* are the
    /// other cells of its group, and there is a group for each budget.
    fn verify_winners(
        self,
        comparisons: &mut [Comparison],
        results: &[MetricResult],
        rivals: &Rivals,
        problem: &ProblemData,
        settings: &AnalysisSettings,
    ) {
        let indices = ComparisonIndex::of(comparisons);
        // Each claim lists the comparisons of one group's first cell, if it is ahead in all of
        // them.
        let mut claims: Vec<Vec<usize>> = Vec::new();
        for result in results {
            let metric = result.metric;
            if self.is_second_twin(metric) || !problem.has_direction(metric) {
                continue;
            }
            for group in rivals.groups.iter().filter(|group| group.len() > 1) {
                let group = in_order(group, &result.ranking.order);
                let is_ahead =
                    |&index: &usize| comparisons[index].ahead(problem, settings) == Some(group[0]);
                let against =
                    |&rival: &usize| indices.get(metric, group[0], rival).filter(is_ahead);
                claims.extend(group[1..].iter().map(against).collect::<Option<Vec<usize>>>());
            }
        }
        let largest_p = |claim: &Vec<usize>| {
            claim.iter().map(|&index| comparisons[index].contrast.p).fold(0.0, f64::max)
        };
        // A metric that one cell alone reports has no test, and no winner is sought on it.
        claims.retain(|claim| largest_p(claim) < 1.0);
        let p: Vec<f64> = claims.iter().map(largest_p).collect();
        for (claim, p_adjusted) in claims.into_iter().zip(holm(&p, self.winners)) {
            for index in claim {
                let lowest_p = &mut comparisons[index].p_adjusted;
                *lowest_p = lowest_p.min(p_adjusted);
            }
        }
    }

    /// Gives each comparison on the second twin the adjusted p-value of the first twin, or its own
    /// raw p-value if that is larger. If the two favour different cells, it gets 1.
    fn follow_first_twin(self, comparisons: &mut [Comparison], problem: &ProblemData) {
        let Some([first, second]) = self.twins else { return };
        let indices = ComparisonIndex::of(comparisons);
        for index in 0..comparisons.len() {
            let follower = &comparisons[index];
            if follower.metric != second {
                continue;
            }
            let twin = indices.get(first, follower.a, follower.b).map(|twin| &comparisons[twin]);
            let twin = twin.filter(|twin| twin.favoured(problem) == follower.favoured(problem));
            comparisons[index].p_adjusted =
                twin.map_or(1.0, |twin| twin.p_adjusted.max(follower.contrast.p));
        }
    }
}

/// Applies Holm's correction for a family of `size` comparisons, of which only these were made.
pub fn correct_pairs<'a>(comparisons: impl Iterator<Item = &'a mut Comparison>, size: f64) {
    let mut comparisons: Vec<&mut Comparison> = comparisons.collect();
    // A metric that one cell alone reports has comparisons without a test, and does not count.
    comparisons.retain(|comparison| comparison.contrast.p < 1.0);
    let p: Vec<f64> = comparisons.iter().map(|comparison| comparison.contrast.p).collect();
    for (comparison, p_adjusted) in comparisons.into_iter().zip(holm(&p, size)) {
        comparison.p_adjusted = p_adjusted;
    }
}

/// Returns the verdict that follows from a comparison's adjusted p-value.
pub fn verdict(
    comparison: &Comparison,
    problem: &ProblemData,
    settings: &AnalysisSettings,
) -> Verdict {
    let Comparison { metric, a, contrast, p_adjusted, .. } = comparison;
    if contrast.is_inside(settings.margin(problem.metric_name(*metric))) {
        return Verdict::Equivalent;
    }
    let Some(favoured) = comparison.favoured(problem).filter(|_| *p_adjusted <= settings.alpha)
    else {
        return Verdict::Undecided;
    };
    let for_favoured = if contrast.is_split { Verdict::SplitA } else { Verdict::A };
    let for_a = if favoured == *a { for_favoured } else { for_favoured.reversed() };
    match problem.has_direction(*metric) {
        true => for_a,
        // Without a direction, a missing result is ranked as a high value, which must not pass for
        // a real one.
        false if contrast.has_lost && contrast.ranks_disagree() => Verdict::Undecided,
        false => for_a.without_direction(),
    }
}
