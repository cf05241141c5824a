//! Small cases that experiment harnesses are known to get wrong. Most build their cells (the trials
//! of one solver) by hand, and check one estimate or verdict of the analysis.

use super::coverage::covers;
use super::shares;
use super::verdicts::{false_verdicts, power};
use super::world::{INSTANCES, PAIRED, UNPAIRED, World, analysed, empty_cell};
use crate::analysis::dataset::{Cell, MetricId, NO_SEED, ProblemData};
use crate::analysis::{ProblemAnalysis, SamplingUnit, Scheme, StatisticalTest, Verdict};
use crate::experiment::AnalysisSettings;
use crate::model::Status::{self, Exhausted, Failed, Solved};
use crate::rng::Rng;
use crate::stats::Estimate;
use crate::stats::proportion::Count;

/// Builds a cell from groups of equal trials. Each group has their number, status, evaluations and
/// cost.
fn cell(solver: usize, groups: &[(usize, Status, f64, f64)]) -> Cell {
    let mut cell = empty_cell(solver);
    for &(count, status, evaluations, cost) in groups {
        let trials = cell.trials() + count;
        cell.instances.resize(trials, 0);
        cell.seeds.resize(trials, NO_SEED);
        cell.statuses.resize(trials, status);
        cell.evaluations.resize(trials, evaluations);
        // The first measure is the cost. The second, `ev`, gets no values.
        cell.values[0].resize(trials, cost);
        cell.values[1].resize(trials, f64::NAN);
    }
    cell
}

fn of_cells(cells: Vec<Cell>) -> ProblemAnalysis {
    analysed(ProblemData { cells, ..PAIRED.problem(&mut Rng::new(0)) }, AnalysisSettings::default())
}

#[test]
fn nobody_wins_when_nobody_succeeds() {
    for order in [[0, 1, 2], [2, 0, 1]] {
        let problem = of_cells(order.map(|s| cell(s, &[(15, Exhausted, 1000.0, 3.0)])).into());
        let verdicts: Vec<_> = problem.family.comparisons.iter().map(|c| c.verdict).collect();
        // Three pairs are compared on three metrics.
        assert_eq!(verdicts, [Verdict::Undecided; 9]);
    }
}

/// The expected running time (ERT) is all evaluations spent, divided by the successes.
#[test]
fn ert_charges_a_failure_what_it_spent() {
    for (stopped, ert) in [(1000.0, 1100.0), (20.0, 120.0)] {
        let problem =
            of_cells(vec![cell(0, &[(1, Solved, 100.0, 0.0), (1, Exhausted, stopped, 1.0)])]);
        assert_eq!(problem.summaries[0].ert.value, ert);
    }
}

#[test]
fn a_repeated_deterministic_solver_is_a_known_constant() {
    let fixed = Cell { deterministic: true, ..cell(0, &[(1000, Solved, 50.0, 2.0)]) };
    let problem = of_cells(vec![fixed, cell(1, &[(4, Solved, 90.0, 3.0)])]);
    assert_eq!(problem.summaries[0].unit, SamplingUnit::Constant);
    let (verdict, comparison) = problem.verdict(MetricId::Measure(0), 0, 1).unwrap();
    // Four trials fall to one side of the constant with a two-sided chance of 2 in 16.
    assert_eq!((verdict, comparison.contrast.p), (Verdict::Undecided, 0.125));
    assert_eq!(comparison.contrast.test, StatisticalTest::Sign);
    assert!(comparison.contrast.design.contains("known constant"));
}

#[test]
fn a_crash_does_not_extend_the_comparison_beyond_the_shorter_budget() {
    let short = cell(0, &[(29, Exhausted, 100.0, 1.0), (1, Failed, f64::NAN, f64::NAN)]);
    let problem =
        of_cells(vec![short, cell(1, &[(29, Solved, 500.0, 0.0), (1, Solved, 900.0, 0.0)])]);
    let contrast = &problem.verdict(MetricId::Effort, 0, 1).unwrap().1.contrast;
    assert_eq!(contrast.difference.value, 0.0);
    assert_eq!(contrast.notes, ["restricted to the first 100 evaluations"]);
}

/// The only success falls to the 3 of 103 trials with a chance of 3%.
#[test]
fn one_lucky_trial_in_a_small_sample_is_no_verdict() {
    let few = cell(0, &[(1, Solved, 10.0, 0.0), (2, Exhausted, 1000.0, 1.0)]);
    let problem = of_cells(vec![few, cell(1, &[(100, Exhausted, 1000.0, 1.0)])]);
    for metric in [MetricId::Effort, MetricId::Measure(0)] {
        let (verdict, comparison) = problem.verdict(metric, 0, 1).unwrap();
        assert_eq!(verdict, Verdict::Undecided, "{metric:?}: p = {}", comparison.contrast.p);
    }
}

/// Pooling treats the 4,000 trials as independent, although they come from only 20 instances. The
/// true success rate is 0.5.
#[test]
fn success_on_unequal_instances_is_covered_where_pooling_fails() {
    let world = World { solvers: 1, repetitions: 200, counted: false, ..INSTANCES };
    let [clustered, pooled] = shares("unequal instances", 300, |rng| {
        let problem = world.analysed(rng);
        let count = Count { hits: problem.data.cells[0].count(Solved), total: 4000 };
        let pooled = Estimate { value: count.rate(), interval: count.wilson(0.05) };
        [covers(problem.summaries[0].success, 0.5), covers(pooled, 0.5)]
    });
    assert!(clustered.covers_enough() && pooled.rate() < 0.3, "{clustered} {pooled}");
}

#[test]
fn the_best_of_a_hundred_equal_cells_is_no_winner() {
    let world = World { solvers: 100, counted: false, ..UNPAIRED };
    assert!(world.analysed(&mut Rng::new(0)).family.rivals.scheme == Scheme::BestAgainstRest);
    let settings =
        AnalysisSettings { metrics: vec!["ev".to_owned()], ..AnalysisSettings::default() };
    let wrong = false_verdicts("equal cells", world, &settings, 150);
    let found = power("one better cell", World { advantage: 1.5, ..world }, &settings, 20);
    assert!(wrong.within_alpha() && found.rate() > 0.9, "{wrong} {found}");
}
