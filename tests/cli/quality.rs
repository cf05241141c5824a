//! How well the solvers search with their default parameters.

use crate::support::{Row, Sandbox, number};

fn summary(experiment: &str) -> Vec<Row> {
    let sandbox = Sandbox::new();
    sandbox.run(experiment, "out");
    sandbox.rows("out/summary.csv")
}

#[test]
fn all_three_solve_the_games_puzzle_in_the_shipped_experiment() {
    let rows = summary(include_str!("../../experiments/timelapse.toml"));
    let rate = |label: String| {
        number(rows.iter().find(|row| row["solver"] == label).unwrap(), "success_rate")
    };
    for (solver, within_10_000) in [("backtracking", 0.99), ("annealing", 0.9), ("ga", 0.8)] {
        assert!(rate(format!("{solver}[evaluations=10000]")) >= within_10_000, "{solver}");
        assert!(rate(format!("{solver}[evaluations=100000]")) >= 0.99, "{solver}");
    }
}

#[test]
fn every_operator_and_encoding_can_solve_a_planted_ring() {
    let rows = summary(
        "trials = 3
        problem = { kind = 'lizard', generate = 'planted', ring = 14, instances = 2 }
        solver = [
            { kind = 'backtracking', encoding = ['order', 'assignment'], order = ['random', \
         'fixed'] },
            { kind = 'annealing', encoding = ['order', 'assignment'], schedule = ['linear', \
         'constant'], neighbourhood = ['swap', 'reverse', 'rotate'], restart = 5000 },
            { kind = 'ga', encoding = ['order', 'assignment'], selection = ['rank', 'roulette'], \
         crossover = ['pmx', 'order'], replacement = ['generational', 'steady-state'], restart = \
         5000 },
        ]",
    );
    assert!(rows.iter().all(|row| number(row, "success_rate") > 0.8), "{rows:?}");
}

#[test]
fn evolution_finds_the_open_hands_optimum_or_comes_close() {
    let rows = summary(
        "trials = 3
        budget = { evaluations = 60_000, hands = 50_000_000 }
        problem = { kind = 'blackjack', hands = 100 }
        solver = [{ kind = 'ga', fitness = ['exact', 'simulated'] }, { kind = 'annealing', fitness \
         = 'exact' }]",
    );
    assert_eq!([&rows[0], &rows[2]].map(|row| number(row, "regret_max")), [0.0; 2]);
    assert!(number(&rows[1], "regret_median") < 5e-4);
}
