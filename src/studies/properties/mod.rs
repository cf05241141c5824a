//! Checks rules that must hold for any results, on seeded random ones from `ragged`: the ranking
//! agrees with the verdicts, a crash improves a place only in a few known cases, and neither names,
//! the order of rows nor (on the relative scale) an instance's unit of measurement change a
//! verdict. `PROPERTY_CASES` sets the number of cases. A *cell* is one solver on one problem.

mod ragged;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use self::ragged::{RaggedResults, RaggedRow};
use crate::analysis::{Analysis, DifferenceScale, Verdict};
use crate::experiment::ScaleSetting;
use crate::model::metric::CompareBy;
use crate::rng::Rng;

const NO_SEEDS: [u64; 0] = [];

fn cases() -> u64 {
    std::env::var("PROPERTY_CASES").map_or(1_000, |cases| cases.parse().unwrap())
}

/// Returns the seeds of the random results for which `breaks` finds a rule broken.
fn broken_seeds(breaks: impl Fn(RaggedResults, &Analysis, &mut Rng) -> bool + Sync) -> Vec<u64> {
    let is_broken = |&seed: &u64| {
        let rng = &mut Rng::new(seed);
        // Most have few solvers. Some have more than 30, the limit up to which all pairs are
        // tested.
        let (solvers, problems) = match seed % 40 {
            0 => (35, 1),
            1 if seed % 400 == 1 => (70, 1),
            2..8 => (2 + rng.below(3), 3 + rng.below(9)),
            _ => (2 + rng.below(5), 1),
        };
        let results = RaggedResults::random(solvers, problems, rng);
        results.analysed().is_some_and(|analysis| breaks(results, &analysis, rng))
    };
    (0..cases()).into_par_iter().filter(is_broken).collect()
}

/// Whether a verdict favours the worse placed of two solvers, whose places are `a` and `b`.
fn contradicts(verdict: Verdict, a: usize, b: usize) -> bool {
    verdict == if a < b { Verdict::B } else { Verdict::A }
}

/// The order must contradict a verdict exactly when the verdicts form a circle, in which each
/// solver beats the next and the last beats the first.
#[test]
fn no_cell_stands_above_one_that_beats_it() {
    let broken = broken_seeds(|_, analysis, _| {
        let is_broken_on_a_problem = analysis.problems.iter().any(|problem| {
            problem.family.results.iter().any(|result| {
                let place =
                    |cell| result.ranking.order.iter().position(|&other| other == cell).unwrap();
                let mut comparisons = problem.comparisons(result.metric);
                comparisons.any(|c| contradicts(c.verdict, place(c.a), place(c.b)))
                    != problem.circle(result).is_some()
            })
        });
        let is_broken_across_problems = analysis.rankings.iter().any(|ranking| {
            ranking.pairs.iter().any(|pair| contradicts(pair.verdict, pair.a, pair.b))
                != ranking.circle.is_some()
        });
        is_broken_on_a_problem || is_broken_across_problems
    });
    assert_eq!(broken, NO_SEEDS);
}

/// Returns a solver's place on one problem, and across the problems.
fn places(analysis: &Analysis, problem: &str, solver: &str) -> [Option<usize>; 2] {
    let problem = analysis.problems.iter().find(|other| other.data.label == problem).unwrap();
    let mut across = analysis.rankings.iter().take(1).flat_map(|ranking| &ranking.solvers);
    [
        problem.order.iter().position(|&cell| problem.data.cells[cell].label == solver),
        across.position(|ranked| ranked.label == solver),
    ]
}

/// Picks a row with a value, which is to be lost. A solver has most to gain from losing its worst
/// value, so half of the picks are such rows.
fn pick_victim(results: &RaggedResults, rng: &mut Rng) -> usize {
    let rows = &results.rows;
    let valued: Vec<usize> = (0..rows.len()).filter(|&row| rows[row].value.is_some()).collect();
    let any = valued[rng.below(valued.len())];
    if rng.below(2) == 0 {
        return any;
    }
    let badness = |&row: &usize| results.direction.badness(rows[row].value.unwrap());
    let of_solver = valued.into_iter().filter(|&row| rows[row].solver == rows[any].solver);
    of_solver.max_by(|a, b| badness(a).total_cmp(&badness(b))).unwrap()
}

/// Whether losing `victim` is one of the cases in which a crash may improve a place, as
/// docs/reference/statistics.md lists them. It may hide an extreme value, take an instance out of a
/// test where a rival has no result either, change the scale that is chosen, or change the leads
/// between other cells. `analyses` are those before and after the loss.
fn is_exception(results: &RaggedResults, victim: &RaggedRow, analyses: [&Analysis; 2]) -> bool {
    let label = format!("p{}", victim.problem);
    let problems = analyses
        .map(|all| all.problems.iter().find(|problem| problem.data.label == label).unwrap());
    let [before, after] = problems.map(|problem| &problem.family.results[0]);
    let on_instance = results
        .rows
        .iter()
        .filter(|row| (row.problem, row.instance) == (victim.problem, victim.instance));
    let hides_extreme = results.has_unequal_scales || on_instance.clone().any(|row| row.is_outlier);
    let [others_before, others_after] = problems.map(|problem| {
        let labels = problem.order.iter().map(|&cell| &problem.data.cells[cell].label);
        labels.filter(|&label| *label != results.solver_names[victim.solver]).collect::<Vec<_>>()
    });
    let has_lost_all = |solver: &usize| {
        let mut of_solver = on_instance.clone().filter(|row| row.solver == *solver).peekable();
        of_solver.peek().is_some() && of_solver.all(|row| row.value.is_none())
    };
    let ties_with_a_rival = has_lost_all(&victim.solver)
        && (0..results.solver_names.len()).filter(has_lost_all).count() > 1;
    hides_extreme
        || ties_with_a_rival
        || before.scale.scale != after.scale.scale
        || before.ranking.cycles != after.ranking.cycles
        || before.scale.scale == DifferenceScale::Relative && others_before != others_after
}

#[test]
fn losing_a_result_never_improves_a_place() {
    let (by_ranks, by_mean) = (AtomicU64::new(0), AtomicU64::new(0));
    let broken = broken_seeds(|mut results, before, rng| {
        let victim = pick_victim(&results, rng);
        results.rows[victim].lose(rng);
        let Some(after) = results.analysed() else { return false };
        let (row, analyses) = (&results.rows[victim], [before, &after]);
        let (problem, solver) = (format!("p{}", row.problem), &results.solver_names[row.solver]);
        let [before, after] = analyses.map(|analysis| places(analysis, &problem, solver));
        let mut changes = before.into_iter().zip(after);
        let has_improved = changes.any(|(before, after)| after.is_some() && after < before);
        if has_improved && is_exception(&results, row, analyses) {
            let exceptions = if results.method == CompareBy::Mean { &by_mean } else { &by_ranks };
            exceptions.fetch_add(1, Ordering::Relaxed);
            return false;
        }
        has_improved
    });
    let (by_ranks, by_mean) = (by_ranks.into_inner(), by_mean.into_inner());
    println!("exceptions in {} cases: {by_ranks} by ranks, {by_mean} by the mean", cases());
    assert_eq!(broken, NO_SEEDS);
    // The exceptions must stay rare, at one in 200 cases for each method.
    assert!(by_ranks <= cases() / 200 && by_mean <= cases() / 200);
}

/// Returns every verdict, by problem, metric and the numbers of its two solvers. The declared
/// metric gets an empty name, since a test renames it.
fn verdicts(
    results: &RaggedResults,
    analysis: &Analysis,
) -> BTreeMap<(String, String, usize, usize), Verdict> {
    let number = |label: &str| results.solver_names.iter().position(|name| name == label).unwrap();
    let mut verdicts = BTreeMap::new();
    let mut add = |problem: &str, metric: &str, a: &str, b: &str, verdict: Verdict| {
        let metric = if metric == results.metric { "" } else { metric };
        let (a, b) = (number(a), number(b));
        let key = (problem.to_owned(), metric.to_owned(), a.min(b), a.max(b));
        verdicts.insert(key, if a < b { verdict } else { verdict.reversed() });
    };
    for problem in &analysis.problems {
        let data = &problem.data;
        for c in &problem.family.comparisons {
            add(
                &data.label,
                data.metric_name(c.metric),
                &data.cells[c.a].label,
                &data.cells[c.b].label,
                c.verdict,
            );
        }
    }
    for ranking in &analysis.rankings {
        for pair in &ranking.pairs {
            add(
                "",
                &ranking.metric,
                &ranking.solvers[pair.a].label,
                &ranking.solvers[pair.b].label,
                pair.verdict,
            );
        }
    }
    verdicts
}

/// Whether two sets of results have the same verdicts. With many solvers a pair may be missing,
/// since a name may decide which of two tied cells is compared with all the others.
fn same_verdicts(before: (&RaggedResults, &Analysis), after: &RaggedResults) -> bool {
    let (before, after) =
        (verdicts(before.0, before.1), verdicts(after, &after.analysed().unwrap()));
    // The last part of a key is the higher of two solvers' numbers. All pairs are tested only up to
    // 30 solvers.
    let is_large = before.keys().any(|key| key.3 >= 30);
    before.iter().all(|(key, verdict)| after.get(key).map_or(is_large, |other| other == verdict))
}

#[test]
fn the_order_of_the_rows_and_the_names_change_no_verdict() {
    let broken = broken_seeds(|results, analysis, rng| {
        let mut changed = results.clone();
        rng.shuffle(&mut changed.rows);
        rng.shuffle(&mut changed.solver_names);
        rng.shuffle(&mut changed.instance_names);
        changed.metric = ["cost", "ev", "regret", "win_rate"][rng.below(4)];
        !same_verdicts((&results, analysis), &changed)
    });
    assert_eq!(broken, NO_SEEDS);
}

#[test]
fn on_the_relative_scale_the_unit_of_an_instance_changes_no_verdict() {
    let broken = broken_seeds(|mut results, _, rng| {
        results.scale = ScaleSetting::Relative;
        let mut changed = results.clone();
        let (instance, factor) =
            (rng.below(results.instance_names.len()), [1e-6, 0.37, 3e5][rng.below(3)]);
        for row in changed.rows.iter_mut().filter(|row| row.instance == instance) {
            row.value = row.value.map(|value| factor * value);
        }
        !same_verdicts((&results, &results.analysed().unwrap()), &changed)
    });
    assert_eq!(broken, NO_SEEDS);
}
