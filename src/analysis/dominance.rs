//! Finds the *front* of a problem: the cells that no other is shown to dominate on two or three
//! metrics. A *cell* is one configuration of a solver on one problem, and is given by its index.
//!
//! One cell *dominates* another if it is better on some of the metrics, and worse on none. That is
//! shown if each metric's usual test favours it, so the pair's p-value is the largest of theirs (an
//! intersection-union test; Berger, 1982). A metric needs no test if the two are equivalent within
//! its margin, or if it follows from the parameters and both have the same value. Holm's correction
//! for all pairs then bounds the chance that any cell is wrongly taken off the front.

use super::comparison::Comparison;
use super::dataset::MetricId;
use super::front::{Front, FrontPlace};
use super::pairwise::{MetricValues, PairwiseTests};
use super::problem::ProblemAnalysis;
use super::rivals::{ALL_PAIRS_CELLS, all_pairs};
use super::values::{CellValues, LOST};
use crate::experiment::AnalysisSettings;
use crate::search::undominated;
use crate::sorting::StableSort;
use crate::stats::correction::holm;

/// With too many cells to test all pairs, each is tested against this many of those whose estimates
/// dominate its own.
const DOMINATORS_TESTED: usize = 3;
/// With this many repeats, a deviation that comes once in twenty trials has very likely shown.
const LEAST_REPEATS: usize = 59;

impl ProblemAnalysis {
    /// Returns `None` unless the problem has each metric of the user's `front`, with a direction.
    pub(super) fn find_front(&self, settings: &AnalysisSettings) -> Option<Front> {
        let data = &self.data;
        let metric_named = |name: &String| {
            let metric = self.metrics.iter().find(|&&metric| data.metric_name(metric) == name);
            metric.copied().filter(|&metric| data.has_direction(metric))
        };
        let metrics: Vec<MetricId> =
            settings.front.iter().map(metric_named).collect::<Option<_>>()?;
        metrics.first()?;
        // Each estimate has its sign such that lower is better.
        let estimates_of = |cell: usize| {
            let badness =
                |&metric| data.direction(metric).badness(self.effect_figure(cell, metric));
            Vec::from_iter(metrics.iter().map(badness).map(|value| value.min(LOST)))
        };
        let estimates: Vec<Vec<f64>> = (0..data.cells.len()).map(estimates_of).collect();
        let leading = undominated(&estimates);
        let place = |cell: usize| {
            let has_values = estimates[cell].iter().all(|value| value.is_finite());
            let equals_leader = leading.iter().any(|&other| estimates[other] == estimates[cell]);
            FrontPlace {
                is_on_front: has_values,
                leads_by_estimates: has_values && equals_leader,
                dominated_by: None,
            }
        };
        let mut places: Vec<FrontPlace> = (0..estimates.len()).map(place).collect();
        let claims = test(self, &metrics, pairs(&estimates, &leading), settings);
        let pair_count = (estimates.len() * (estimates.len() - 1) / 2) as f64;
        let p_adjusted = holm(&Vec::from_iter(claims.iter().map(|claim| claim.p)), pair_count);
        for (Dominance { better, worse, .. }, p) in claims.into_iter().zip(p_adjusted) {
            let place = &mut places[worse];
            if p <= settings.alpha && place.dominated_by.is_none_or(|earlier| p < earlier.1) {
                (place.is_on_front, place.dominated_by) = (false, Some((better, p)));
            }
        }
        let mut order = self.order.clone();
        order.stable_sort_by(|&a, &b| estimates[a][0].total_cmp(&estimates[b][0]));
        Some(Front { metrics, places, order })
    }
}

/// Chooses the pairs to test. `leading` are the cells whose `estimates` no other's dominate.
fn pairs(estimates: &[Vec<f64>], leading: &[usize]) -> Vec<(usize, usize)> {
    let cells = Vec::from_iter(0..estimates.len());
    if cells.len() <= ALL_PAIRS_CELLS {
        return all_pairs(&cells);
    }
    let sorted = |metric: usize| {
        let mut values: Vec<f64> = estimates.iter().map(|of_cell| of_cell[metric]).collect();
        values.sort_unstable_by(f64::total_cmp);
        values
    };
    let sorted: Vec<Vec<f64>> = (0..estimates[0].len()).map(sorted).collect();
    let ranks_of = |of_cell: &Vec<f64>| -> Vec<usize> {
        let rank = |(all, value): (&Vec<f64>, &f64)| all.partition_point(|other| other < value);
        sorted.iter().zip(of_cell).map(rank).collect()
    };
    let ranks: Vec<Vec<usize>> = estimates.iter().map(ranks_of).collect();
    let mut pairs = Vec::new();
    for cell in cells.into_iter().filter(|cell| !leading.contains(cell)) {
        // A dominator has the best chance in the tests if even its smallest lead is large.
        let with_lead = |&other: &usize| {
            let leads = ranks[cell].iter().zip(&ranks[other]).map(|(a, b)| a.checked_sub(*b));
            Some((leads.min()??, other))
        };
        let mut dominators: Vec<(usize, usize)> = leading.iter().filter_map(with_lead).collect();
        dominators.sort_unstable();
        pairs.extend(dominators.iter().rev().take(DOMINATORS_TESTED).map(|one| (one.1, cell)));
    }
    pairs
}

/// The claim that one cell dominates another, with its p-value before the correction.
struct Dominance {
    better: usize,
    worse: usize,
    p: f64,
}

/// The cell that a test favours, if any, and the p-value of that test.
type Lead = (Option<usize>, f64);

/// Returns a claim for each of the `pairs` in which all tests favour the same cell.
fn test(
    problem: &ProblemAnalysis,
    metrics: &[MetricId],
    pairs: Vec<(usize, usize)>,
    settings: &AnalysisSettings,
) -> Vec<Dominance> {
    let (data, family) = (&problem.data, &problem.family);
    // Each pair has a lead for each metric on which its cells differ.
    let mut leads: Vec<Vec<Lead>> = vec![Vec::new(); pairs.len()];
    for &metric in metrics {
        let (spec, values) =
            (family.spec(data, metric, settings), MetricValues::of(data, metric, settings));
        let singles: Vec<_> = values.cells.iter().map(single_values).collect();
        // The metric is taken to follow from the parameters if it has never varied in many repeats.
        let repeats = values.cells.iter().map(|cell| cell.all().len() - cell.by_instance().count());
        let never_varies =
            singles.iter().all(Option::is_some) && repeats.sum::<usize>() >= LEAST_REPEATS;
        let are_same = |&(a, b): &(usize, usize)| {
            let are_constants =
                never_varies || data.cells[a].is_fixed() && data.cells[b].is_fixed();
            are_constants && singles[a].is_some() && singles[a] == singles[b]
        };
        let are_same: Vec<bool> = pairs.iter().map(are_same).collect();
        let order = || problem.order.clone();
        let mut tests = PairwiseTests::new(spec, values, settings, &family.rivals, order);
        tests.compare(pairs.clone());
        let margin = settings.margin(data.metric_name(metric));
        for ((of_pair, comparison), is_same) in
            leads.iter_mut().zip(&tests.comparisons).zip(are_same)
        {
            let Comparison { contrast, .. } = comparison;
            if !is_same && !contrast.is_inside(margin) {
                of_pair.push((comparison.ahead(data, settings), contrast.p));
            }
        }
    }
    let claim = |((a, b), leads): ((usize, usize), Vec<Lead>)| {
        let better = leads.first()?.0?;
        let p = leads.iter().map(|lead| lead.1).fold(0.0, f64::max);
        let worse = if better == a { b } else { a };
        leads.iter().all(|lead| lead.0 == Some(better)).then_some(Dominance { better, worse, p })
    };
    pairs.into_iter().zip(leads).filter_map(claim).collect()
}

/// Returns each instance of `cell` with its value, unless the trials on some instance differ.
fn single_values(cell: &CellValues) -> Option<Vec<(u32, f64)>> {
    let single = |(instance, sorted): (u32, &[f64])| {
        (sorted.first() == sorted.last()).then(|| (instance, sorted[0]))
    };
    cell.by_instance().map(single).collect()
}
