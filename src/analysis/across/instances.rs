//! Mean ranks over the instances of a single problem (Demšar, 2006).

use super::{PairTest, RankPair, RankedSolver, Ranking, places_in};
use crate::analysis::family::MetricResult;
use crate::analysis::problem::ProblemAnalysis;
use crate::analysis::values::{Digest, Entry, LOST, Values, entries, instances};
use crate::experiment::Settings;
use crate::sorting::StableSort;
use crate::stats::friedman::Friedman;
use crate::stats::proportion::fair_coin;

/// One ranking for each measured metric on which most instances have all the cells.
pub fn on_instances(problem: &ProblemAnalysis, settings: &Settings) -> Vec<Ranking> {
    let data = &problem.data;
    if data.cells.len() < 2 || problem.instances < 2 {
        return Vec::new();
    }
    let measured = problem.family.results.iter().filter(|own| data.measure(own.metric).is_some());
    let count = measured.clone().count() as f64;
    measured.filter_map(|result| rank(problem, result, count, settings)).collect()
}

fn rank(
    problem: &ProblemAnalysis,
    result: &MetricResult,
    metrics: f64,
    settings: &Settings,
) -> Option<Ranking> {
    let (data, order) = (&problem.data, &result.standing.order);
    let values: Vec<Values> =
        data.cells.iter().map(|own| Values::of(data, own, result.metric)).collect();
    let entries = entries(&values);
    let contested = instances(&entries).filter(|own| own.len() > 1);
    let blocks: Vec<Vec<f64>> =
        contested.clone().filter(|own| own.len() == values.len()).map(grades).collect();
    if blocks.len() < 2 || 2 * blocks.len() < contested.count() {
        return None;
    }
    let friedman = Friedman::test(&blocks);
    let places = places_in(order);
    let wins = |a: usize, b: usize| blocks.iter().filter(|block| block[a] < block[b]).count();
    let pairs = problem.comparisons(result.metric).map(|own| {
        let pair = RankPair {
            a: own.a,
            b: own.b,
            problems: blocks.len(),
            wins: wins(own.a, own.b),
            losses: wins(own.b, own.a),
            difference: friedman.mean_ranks[own.a] - friedman.mean_ranks[own.b],
            test: PairTest::OfProblem,
            p: own.contrast.p,
            p_adjusted: own.p_adjusted,
            verdict: own.verdict,
        };
        pair.by_places(&places)
    });
    let solver = |&cell: &usize| RankedSolver {
        label: data.cells[cell].label.clone(),
        mean_rank: friedman.mean_ranks[cell],
        problems: blocks.len(),
        missing: Vec::new(),
    };
    // For two solvers it is a rough sign test, which errs too often on few instances.
    let exact =
        if order.len() == 2 { fair_coin(wins(0, 1) as u64, wins(1, 0) as u64) } else { 0.0 };
    Some(Ranking {
        metric: data.metric_name(result.metric).to_owned(),
        is_timed: data.is_timed(result.metric),
        has_direction: data.has_direction(result.metric),
        problems: blocks.len(),
        solvers: order.iter().map(solver).collect(),
        baseline: problem.family.rivals.scheme.baseline().map(|own| places[own]),
        statistic: friedman.statistic,
        p: friedman.p,
        p_adjusted: (friedman.guarded_p().max(exact) * metrics).min(1.0),
        critical_difference: friedman.critical_difference(settings.alpha / metrics),
        test: PairTest::OfProblem,
        pairs: pairs.collect(),
        circle: None,
    })
}

/// For each cell on one instance, a number that grows with its mean. As in the tests, a lost result
/// is charged, and a cell that loses half of its results comes after all that do not.
fn grades(instance: &[Entry<'_>]) -> Vec<f64> {
    let has_lost = instance.iter().any(|entry| entry.values.last() == Some(&LOST));
    let all = has_lost.then(|| {
        let mut all: Vec<f64> = instance.iter().flat_map(|entry| entry.values).copied().collect();
        all.sort_unstable_by(f64::total_cmp);
        Digest::of(&all)
    });
    let key = |entry: &Entry<'_>| {
        let digest = Digest::of(entry.values);
        let lost_share = if digest.lost_share() >= 0.5 { digest.lost_share() } else { 0.0 };
        (entry.cell, lost_share, all.map_or(digest.mean, |all| digest.charged(&all)))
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
