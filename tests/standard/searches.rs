//! Checks that the heuristic solvers keep to their budgets and reach answers that are known in
//! another way: proved, planted or published. `trials` runs an experiment and returns the rows of
//! its trials.csv, ordered by solver setting and then by instance.

use std::ops::RangeInclusive;

use super::*;

#[test]
fn the_heuristics_come_close_to_the_proved_shortest_tour() {
    for kind in ["uniform", "asymmetric"] {
        let rows = trials(&format!(
            "trials = 1\nbudget.evaluations = 200_000
            problem = {{ kind = 'tsp', generate = '{kind}', size = 24, instances = 3 }}
            solver = [{{ kind = 'backtracking' }}, {{ kind = 'ga' }}, {{ kind = 'annealing' }}]"
        ));
        for instance in 0..3 {
            assert_eq!(rows[instance]["proved_optimal"], "1.0");
            let [exact, ga, annealing] =
                [0, 3, 6].map(|cell| number(&rows[cell + instance], "cost"));
            assert!(ga == exact && (exact..1.03 * exact).contains(&annealing), "{rows:?}");
        }
    }
}

#[test]
fn each_local_search_finds_what_was_planted() {
    for problem in ["kind = 'sat', size = 60", "kind = 'colouring', size = 60, colours = 5"] {
        let rows = trials(&format!(
            "trials = 2\nbudget.evaluations = 500_000
            problem = {{ {problem}, generate = 'planted', instances = 3 }}
            solver = [{{ kind = 'ga' }}, {{ kind = 'annealing' }}, {{ kind = 'tabu' }}]"
        ));
        rows.iter().for_each(|row| assert_eq!(row["status"], "solved", "{row:?}"));
    }
}

#[test]
fn every_form_of_the_ga_keeps_to_its_budget_on_every_problem() {
    let problems = [
        (
            "kind = 'tsp', generate = ['uniform', 'asymmetric'], size = [3, 12]",
            "'eax', 'order', 'mapped'",
            "'descent'",
        ),
        (
            "kind = 'qap', generate = 'uniform', size = [2, 9]",
            "'uniform', 'order', 'mapped'",
            "'descent', 'tabu'",
        ),
        (
            "kind = 'sat', generate = 'uniform', size = 9, ratio = [0, 9]",
            "'uniform', 'one-point'",
            "'tabu'",
        ),
        (
            "kind = 'colouring', generate = 'uniform', size = [1, 9], colours = [1, 3, 12]",
            "'uniform', 'greedy-partition'",
            "'tabu'",
        ),
    ];
    for (problem, crossovers, searches) in problems {
        let rows = trials(&format!(
            "trials = 1\nbudget.evaluations = [1, 2_000]\nproblem = {{ {problem}, instances = 1 }}
            [solver]\nkind = 'ga'\ncrossover = [{crossovers}]\nlocal_search = ['none', {searches}]
            replacement = ['generational', 'steady-state', 'brood', 'duet']\npopulation = 4"
        ));
        assert!(
            rows.iter().all(|row| number(row, "evaluations") <= number(row, "budget.evaluations"))
        );
    }
}

#[test]
fn a_budget_for_several_runs_is_split_evenly() {
    // 100 rounds of 190 swaps fit three times.
    let rows = trials(
        "trials = 1\nbudget.evaluations = 60_000
        problem = { kind = 'qap', generate = 'uniform', size = 20, instances = 5 }
        solver = { kind = 'annealing', rounds = [100, 'all'], restart = [0, 20_000] }",
    );
    let solutions =
        |cell: usize| Vec::from_iter(rows[5 * cell..][..5].iter().map(|row| &row["solution"]));
    assert_eq!(solutions(0), solutions(3));
    assert_ne!(solutions(0), solutions(2));
}

#[test]
fn cmaes_needs_about_as_many_evaluations_as_pycma() {
    // The evaluations that pycma 4.6.0 needs in ten dimensions.
    for (function, published) in [(1, 1_453.0), (10, 4_197.0)] {
        let rows = trials(&format!(
            "trials = 2\nproblem = {{ kind = 'bbob', function = {function} }}
            solver = {{ kind = 'cmaes', active = [true, false] }}"
        ));
        assert!(rows.iter().all(|row| row["status"] == "solved"));
        let mean =
            |rows: &[Row]| rows.iter().map(|row| number(row, "evaluations")).sum::<f64>() / 10.0;
        let (active, passive) = (mean(&rows[..10]), mean(&rows[10..]));
        assert!((0.85..1.15).contains(&(active / published)), "f{function}: {active}");
        assert!(function == 1 || passive > 1.2 * active, "{passive} against {active}");
    }
}

/// A quadratic whose minimum lies outside its bounds. Its cost panics on a point outside them.
struct Fenced;

impl Problem for Fenced {
    const KIND: &'static str = "fenced";
    const ABOUT: &'static str = "a user's real-valued problem";
    type Solution = [f64; 2];
    type Cost = f64;

    fn params() -> Vec<Param> {
        Vec::new()
    }

    fn instances(_: &Params, _: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        Ok(vec![Instance::new("only", Self)])
    }

    fn identity(&self) -> String {
        String::new()
    }

    fn cost(&self, &[x, y]: &[f64; 2]) -> f64 {
        assert!(self.bounds()[0].contains(&x) && self.bounds()[1].contains(&y));
        (x - 2.0) * (x - 2.0) + 1e-6 * (y - 300.0) * (y - 300.0)
    }

    fn describe(&self, point: &[f64; 2]) -> String {
        format!("{point:?}")
    }
}

impl Continuous for Fenced {
    fn bounds(&self) -> Vec<RangeInclusive<f64>> {
        vec![0.0..=1.0, -1e3..=1e3]
    }

    fn solution_at(&self, point: &[f64]) -> [f64; 2] {
        [point[0], point[1]]
    }
}

#[test]
fn cmaes_keeps_to_a_users_bounds_and_finds_an_optimum_on_them() {
    let mut registry = Registry::builtin();
    registry.add::<Fenced, Cmaes>();
    let experiment =
        "trials = 5\nproblem.kind = 'fenced'\nbudget.evaluations = 3_000\nsolver.kind = 'cmaes'";
    for row in trials_with(&registry, experiment) {
        assert!((number(&row, "cost") - 1.0).abs() < 1e-8, "{row:?}");
    }
}

/// A problem whose cost falls from 10^12 to about 1, so that rounding errors build up in a sum of
/// its deltas.
struct Steep;

impl Problem for Steep {
    const KIND: &'static str = "steep";
    const ABOUT: &'static str = "a user's problem with real deltas";
    type Solution = f64;
    type Cost = f64;

    fn params() -> Vec<Param> {
        Vec::new()
    }

    fn instances(_: &Params, _: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        Ok(vec![Instance::new("only", Self)])
    }

    fn identity(&self) -> String {
        String::new()
    }

    fn cost(&self, x: &f64) -> f64 {
        1.0 + x * x
    }

    fn describe(&self, x: &f64) -> String {
        x.to_string()
    }
}

impl Neighbours for Steep {
    /// The current point and the proposed one.
    type Walk = [f64; 2];

    fn walk(&self, _: &Params, _: Budget, _: &mut Rng) -> [f64; 2] {
        [1e6; 2]
    }

    fn propose(&self, walk: &mut [f64; 2], rng: &mut Rng) -> f64 {
        walk[1] = walk[0] * rng.normal();
        self.cost(&walk[1]) - self.cost(&walk[0])
    }

    fn settle(&self, walk: &mut [f64; 2], accepted: bool) {
        if accepted {
            walk[0] = walk[1];
        }
    }

    fn current(&self, walk: &[f64; 2]) -> f64 {
        walk[0]
    }
}

#[test]
fn rounding_in_a_sum_of_deltas_fails_no_trial() {
    let mut registry = Registry::builtin();
    registry.add::<Steep, Annealing>();
    let experiment = "problem.kind = 'steep'\nbudget.evaluations = 500\nsolver.kind = 'annealing'";
    for row in trials_with(&registry, experiment) {
        assert_eq!(number(&row, "cost"), Steep.cost(&number(&row, "solution")));
    }
}

#[test]
fn chained_annealing_and_a_fitted_ga_are_close_to_a_long_run_on_clustered_maps() {
    let cost = |rows: &[Row]| Vec::from_iter(rows.iter().map(|row| number(row, "cost")));
    let map =
        "trials = 1\nproblem = { kind = 'tsp', generate = 'clustered', size = 600, instances = 2 }";
    let best = cost(&trials(&format!("{map}\nbudget.evaluations = 2_000_000\nsolver.kind = 'ga'")));
    for solver in ["kind = 'annealing', moves = 'chained'", "kind = 'ga', population = 'auto'"] {
        let found =
            cost(&trials(&format!("{map}\nbudget.evaluations = 50_000\nsolver = {{ {solver} }}")));
        let is_close = |(found, best): (&f64, &f64)| *found < 1.015 * best;
        assert!(found.iter().zip(&best).all(is_close), "{solver}: {found:?} against {best:?}");
    }
}
