//! Compares the answers of the backtracking solver with brute force, on small instances of the four
//! discrete problems. `trials` runs an experiment and returns the rows of its trials.csv, in which
//! the instances repeat in order for each setting of the solver.

use super::standard::{Colouring, Sat, Tsp};
use super::*;

/// The start of an experiment that runs backtracking to the end, in four settings.
const EXACT: &str = "trials = 1\nbudget.evaluations = 100_000_000
    [solver]\nkind = 'backtracking'\npruning = [true, false]
    order = ['fixed', 'most-constrained']";

/// Returns the lowest cost of any permutation of `items` that keeps the first `fixed` in place.
fn lowest(items: &mut Vec<u32>, fixed: usize, cost: &impl Fn(&Vec<u32>) -> i64) -> i64 {
    let choices = fixed..items.len();
    let of_choice = |choice: usize| {
        items.swap(fixed, choice);
        let lowest = lowest(items, fixed + 1, cost);
        items.swap(fixed, choice);
        lowest
    };
    choices.map(of_choice).min().unwrap_or_else(|| cost(items))
}

fn assert_proved(row: &Row, optimum: i64) {
    assert_eq!((number(row, "cost"), &*row["proved_optimal"]), (optimum as f64, "1.0"), "{row:?}");
}

#[test]
fn branch_and_bound_proves_the_shortest_tour() {
    for kind in ["uniform", "clustered", "asymmetric"] {
        for size in [3, 4, 8] {
            let problem =
                format!("kind = 'tsp'\ngenerate = '{kind}'\nsize = {size}\ninstances = 25");
            let rows = trials(&format!("{EXACT}\nrestart = [0, 20]\n[problem]\n{problem}"));
            let optimum =
                |tsp: &Tsp| lowest(&mut (0..size as u32).collect(), 1, &|tour| tsp.cost(tour));
            let optima: Vec<i64> =
                generated(kind, size, 25, Params::default()).iter().map(optimum).collect();
            rows.iter()
                .zip(optima.iter().cycle())
                .for_each(|(row, &optimum)| assert_proved(row, optimum));
        }
    }
}

/// The matrices have diagonals and negative entries, and each is symmetric in half of the files.
#[test]
fn every_search_finds_the_best_assignment_whatever_the_matrices() {
    const SIZE: usize = 6;
    let (rng, folder) = (&mut Rng::new(2), tempfile::tempdir().unwrap());
    let mut optima = Vec::new();
    for case in 10..30 {
        let [flows, distances] = [case % 2 == 0, case % 4 < 2].map(|is_symmetric| {
            let drawn: Vec<i64> = (0..SIZE * SIZE).map(|_| rng.below(40) as i64 - 8).collect();
            let mirror =
                |at: usize| if is_symmetric { at.min(at % SIZE * SIZE + at / SIZE) } else { at };
            (0..SIZE * SIZE).map(|at| drawn[mirror(at)]).collect::<Vec<_>>()
        });
        let text: String =
            flows.iter().chain(&distances).map(|entry| format!(" {entry}")).collect();
        std::fs::write(folder.path().join(format!("{case}.dat")), format!("{SIZE}\n{text}"))
            .unwrap();
        let cost = |p: &Vec<u32>| {
            let product = |at: usize| {
                flows[at] * distances[(p[at / SIZE] * SIZE as u32 + p[at % SIZE]) as usize]
            };
            (0..SIZE * SIZE).map(product).sum()
        };
        optima.push(lowest(&mut (0..SIZE as u32).collect(), 0, &cost));
    }
    let problem = format!("[problem]\nkind = 'qap'\nfiles = '{}'", folder.path().display());
    for (row, &optimum) in trials(&format!("{EXACT}\n{problem}")).iter().zip(optima.iter().cycle())
    {
        assert_proved(row, optimum);
    }
    // The heuristics sum deltas, and a trial fails if that sum differs from the full cost.
    let heuristics = "trials = 1\nbudget.evaluations = 30_000\nsolver = [
        { kind = 'annealing', moves = ['in-turn', 'random'], restart = 1_000 },
        { kind = 'tabu' }, { kind = 'ga', local_search = ['descent', 'tabu'] }]";
    for (row, &optimum) in
        trials(&format!("{heuristics}\n{problem}")).iter().zip(optima.iter().cycle())
    {
        assert_eq!(
            (number(row, "cost"), &*row["proved_optimal"]),
            (optimum as f64, "0.0"),
            "{row:?}"
        );
    }
}

fn assert_decided(rows: &[Row], are_solvable: &[bool]) {
    assert!(are_solvable.contains(&true) && are_solvable.contains(&false));
    for (row, &is_solvable) in rows.iter().zip(are_solvable.iter().cycle()) {
        assert_eq!(row["status"], if is_solvable { "solved" } else { "unsolvable" }, "{row:?}");
    }
}

#[test]
fn backtracking_decides_satisfiability() {
    for (width, ratio) in [(2, 1.8), (3, 5.0), (4, 10.5), (5, 21.0)] {
        let params = Params::default().with("width", width).with("ratio", ratio);
        let is_satisfiable = |sat: &Sat| {
            let holds =
                |bits: u32, literal: i64| (bits >> (literal.abs() - 1) & 1 == 1) == (literal > 0);
            (0..1 << 11).any(|bits| {
                sat.clauses().all(|mut clause| clause.any(|literal| holds(bits, literal)))
            })
        };
        let answers: Vec<bool> =
            generated("uniform", 11, 40, params).iter().map(is_satisfiable).collect();
        let rows = trials(&format!(
            "{EXACT}\nbranching = ['look-ahead', 'weights', 'first']\n[problem]\nkind = 'sat'
            generate = 'uniform'\nsize = 11\ninstances = 40\nwidth = {width}\nratio = {ratio}"
        ));
        assert_decided(&rows, &answers);
    }
}

#[test]
fn backtracking_decides_colourability() {
    let params = Params::default().with("colours", 3).with("density", 0.45);
    let is_colourable = |graph: &Colouring| {
        let colour = |code: u32, vertex: u32| code / 3u32.pow(vertex) % 3;
        let is_proper = |code, vertex| {
            graph
                .neighbours(vertex)
                .iter()
                .all(|&other| colour(code, vertex) != colour(code, other))
        };
        (0..3u32.pow(9)).any(|code| (0..9).all(|vertex| is_proper(code, vertex)))
    };
    let answers: Vec<bool> =
        generated("uniform", 9, 60, params).iter().map(is_colourable).collect();
    let rows = trials(&format!(
        "{EXACT}\nbranching = ['saturation', 'first']\n[problem]\nkind = 'coloring'
        generate = 'uniform'\nsize = 9\ninstances = 60\ncolours = 3\ndensity = 0.45"
    ));
    assert_decided(&rows, &answers);
}

#[test]
fn a_search_that_is_cut_short_proves_nothing() {
    let rows = trials(
        "trials = 2\nproblem = { kind = 'qap', generate = 'uniform', size = 12, instances = 2 }
        solver = { kind = 'backtracking', budget.evaluations = 50 }",
    );
    assert!(rows.iter().all(|row| row["status"] == "finished" && row["proved_optimal"] == "0.0"));
}
