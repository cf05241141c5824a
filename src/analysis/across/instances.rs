//! Ranks the cells of a single problem by their mean ranks over its instances (Demšar, 2006), as
//! published comparisons on data sets do. `analyse` calls [`on_instances`] for imported results
//! with one problem. The instances then take the place of the problems in an [`OverallRanking`].
//!
//! A *cell* is one configuration of a solver on one problem. A result is *lost* if its trial
//! crashed or gave up without a value. A *measured* metric is one that trials report as a number.

use super::{OverallRanking, PairTest, RankPair, RankedSolver, places_in};
use crate::analysis::metric_result::MetricResult;
use crate::analysis::problem::ProblemAnalysis;
use crate::analysis::values::{
    CellValues, InstanceValues, LOST, RepetitionSummary, entries, instances,
};
use crate::experiment::AnalysisSettings;
use crate::sorting::StableSort;
use crate::stats::friedman::Friedman;
use crate::stats::proportion::fair_coin;

/// Returns one ranking for each measured metric on which at least half of the instances have all
/// the cells.
pub fn on_instances(problem: &ProblemAnalysis, settings: &AnalysisSettings) -> Vec<OverallRanking> {
    let data = &problem.data;
    if data.cells.len() < 2 || problem.instances < 2 {
        return Vec::new();
    }
    let measured =
        problem.family.results.iter().filter(|result| data.measure(result.metric).is_some());
    let metric_count = measured.clone().count() as f64;
    measured.filter_map(|result| rank(problem, result, metric_count, settings)).collect()
}

/// Ranks the cells on one metric. `metrics` is the number of metrics that share `alpha`.
fn rank(
    problem: &ProblemAnalysis,
    result: &MetricResult,
    metric_count: f64,
    settings: &AnalysisSettings,
) -> Option<OverallRanking> {
    let (data, order) = (&problem.data, &result.ranking.order);
    let values: Vec<CellValues> =
        data.cells.iter().map(|cell| CellValues::of(data, cell, result.metric)).collect();
    let entries = entries(&values);
    let shared = instances(&entries).filter(|instance| instance.len() > 1);
    // A block of Friedman's test is the grades of all cells on one instance.
    let blocks: Vec<Vec<f64>> =
        shared.clone().filter(|instance| instance.len() == values.len()).map(grades).collect();
    if blocks.len() < 2 || 2 * blocks.len() < shared.count() {
        return None;
    }
    let friedman = Friedman::test(&blocks);
    let places = places_in(order);
    let wins = |a: usize, b: usize| blocks.iter().filter(|block| block[a] < block[b]).count();
    let pairs = problem.comparisons(result.metric).map(|comparison| {
        let pair = RankPair {
            a: comparison.a,
            b: comparison.b,
            problems: blocks.len(),
            wins: wins(comparison.a, comparison.b),
            losses: wins(comparison.b, comparison.a),
            difference: friedman.mean_ranks[comparison.a] - friedman.mean_ranks[comparison.b],
            test: PairTest::OfProblem,
            p: comparison.contrast.p,
            p_adjusted: comparison.p_adjusted,
            verdict: comparison.verdict,
        };
        pair.by_places(&places)
    });
    let solver = |&cell: &usize| RankedSolver {
        label: data.cells[cell].label.clone(),
        mean_rank: friedman.mean_ranks[cell],
        problems: blocks.len(),
        missing: Vec::new(),
    };
    // For two solvers Friedman's test is a rough sign test, which errs too often on few instances.
    // So the p-value of the exact sign test is a lower bound.
    let sign_test_p =
        if order.len() == 2 { fair_coin(wins(0, 1) as u64, wins(1, 0) as u64) } else { 0.0 };
    Some(OverallRanking {
        metric: data.metric_name(result.metric).to_owned(),
        is_timed: data.is_timed(result.metric),
        has_direction: data.has_direction(result.metric),
        problems: blocks.len(),
        solvers: order.iter().map(solver).collect(),
        baseline: problem.family.rivals.scheme.baseline().map(|cell| places[cell]),
        statistic: friedman.statistic,
        p: friedman.p,
        p_adjusted: (friedman.guarded_p().max(sign_test_p) * metric_count).min(1.0),
        critical_difference: friedman.critical_difference(settings.alpha / metric_count),
        test: PairTest::OfProblem,
        pairs: pairs.collect(),
        circle: None,
    })
}

/// Returns, for each cell on one instance, a number that is larger for a worse mean. As in the
/// tests, a lost result has a penalty, and a cell that loses half of its results comes after all
/// that do not.
fn grades(instance: &[InstanceValues<'_>]) -> Vec<f64> {
    // The values ascend, and lower is better, so a lost result is the last.
    let has_lost = instance.iter().any(|entry| entry.values.last() == Some(&LOST));
    let all = has_lost.then(|| {
        let mut all: Vec<f64> = instance.iter().flat_map(|entry| entry.values).copied().collect();
        all.sort_unstable_by(f64::total_cmp);
        RepetitionSummary::of(&all)
    });
    // Cells are sorted by their lost share if that is a half or more, and then by their mean.
    let key = |entry: &InstanceValues<'_>| {
        let summary = RepetitionSummary::of(entry.values);
        let lost_share = if summary.lost_share() >= 0.5 { summary.lost_share() } else { 0.0 };
        (entry.cell, lost_share, all.map_or(summary.mean, |all| summary.charged(&all)))
    };
    let mut keys: Vec<_> = instance.iter().map(key).collect();
    keys.stable_sort_by(|a, b| a.1.total_cmp(&b.1).then(a.2.value.total_cmp(&b.2.value)));
    let mut grades = vec![0.0; instance.len()];
    // Means that differ only by rounding tie.
    for (grade, cells) in keys.chunk_by(|a, b| a.1 == b.1 && a.2.ties(b.2)).enumerate() {
        cells.iter().for_each(|&(cell, ..)| grades[cell] = grade as f64);
    }
    grades
}
