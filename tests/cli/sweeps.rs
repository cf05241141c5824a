//! What a sweep writes, and that the same seed gives the same bytes.

use crate::support::{Sandbox, assert_has, distinct, number};

pub const MIXED: &str = "
seed = 7
trials = 4
budget = { evaluations = 1500, hands = 200_000 }
problem = [
    { kind = 'lizard', generate = 'planted', ring = 30, instances = 3 },
    { kind = 'blackjack', hands = 5000 },
]
solver = [{ kind = 'annealing' }, { kind = 'ga', population = [10, 20] }]
";

#[test]
fn any_number_of_threads_and_any_vector_path_give_the_same_bytes() {
    let sandbox = Sandbox::new();
    sandbox.run(MIXED, "usual");
    for (threads, path) in [(1, "portable"), (2, "avx2"), (8, "avx512")] {
        let mut command = sandbox.command(&format!("run e.toml --threads {threads} --out {path}"));
        assert!(command.env("TRIALGRID_VECTOR", path).output().unwrap().status.success());
        sandbox.assert_same_results("usual", path);
    }
}

#[test]
fn ids_seeds_instances_and_outcomes_are_pinned() {
    let sandbox = Sandbox::new();
    sandbox.run(MIXED, "out");
    let rows = sandbox.rows("out/trials.csv");
    let pinned = [0, 17, 36, 47].map(|index| {
        ["trial", "seed", "problem.left", "evaluations", "cost"]
            .map(|column| rows[index][column].as_str())
            .join(",")
    });
    assert_eq!(
        pinned,
        [
            "t17864d13cc390714,1572555510,3x7 8x4 10x6,1500,1",
            "t548d2a026cbdd308,1919311115,3x4 7x5 8x5,1093,0",
            "t5700a51c53057b3b,357879584,,1500,0.1352",
            "tc592b5edc870ee5c,1616252447,,1500,0.10319999999999996"
        ]
    );
}

#[test]
fn every_cell_of_a_grid_runs_exactly_once_and_meets_the_same_seeds() {
    let sandbox = Sandbox::new();
    let solver =
        "kind = 'ga', population = [5, 9], tournament = [2, 3], crossover = ['pmx', 'order']";
    sandbox
        .write("e.toml", format!("trials = 3\nproblem.kind = 'lizard'\nsolver = {{ {solver} }}"));
    sandbox.ok("run e.toml --out out --threads 16");
    let rows = sandbox.rows("out/trials.csv");
    let counts = ["trial", "solver", "seed"].map(|column| distinct(&rows, column).len());
    assert_eq!((rows.len(), counts), (24, [24, 8, 3]));
}

#[test]
fn solvers_with_different_parameters_share_one_rectangular_table() {
    let sandbox = Sandbox::new();
    let experiment = "trials = 2\nproblem = { kind = 'blackjack', hands = 100 \
                      }\nbudget.evaluations = 50
        solver = [{ kind = 'strategy' }, { kind = 'ga', fitness = 'exact', population = 6, \
                      tournament = 3 }]";
    sandbox.run(experiment, "out");
    // The reader refuses rows of unequal length.
    let rows = sandbox.rows("out/trials.csv");
    assert_eq!(distinct(&rows, "solver.population"), ["", "6"]);
    assert_eq!(distinct(&rows, "solver.strategy"), ["optimal", ""]);
    assert_eq!(distinct(&rows, "evaluations"), ["", "50"]);
}

#[test]
fn ert_is_all_evaluations_over_the_successes() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "trials = 40\nproblem.kind = 'lizard'\nsolver = { kind = 'annealing', budget.evaluations \
         = [2, 2000] }",
        "out",
    );
    let (trials, summary) = (sandbox.rows("out/trials.csv"), sandbox.rows("out/summary.csv"));
    let spent: f64 = trials[40..].iter().map(|row| number(row, "evaluations")).sum();
    let solved = trials[40..].iter().filter(|row| row["status"] == "solved").count();
    assert!((1..40).contains(&solved));
    assert_eq!(number(&summary[1], "ert"), spent / solved as f64);
    assert_eq!(summary[0]["ert"], "inf");
}

#[test]
fn fixed_strategies_are_compared_on_the_same_cards_in_a_single_trial() {
    let sandbox = Sandbox::new();
    let solver = "{ kind = 'strategy', strategy = ['optimal', 'basic', 'never-bust'] }";
    sandbox.run(
        &format!(
            "trials = 1\nproblem = {{ kind = 'blackjack', hands = 100_000 }}\nsolver = {solver}"
        ),
        "out",
    );
    let comparisons = sandbox.rows("out/comparisons.csv");
    let on_ev: Vec<_> = comparisons.iter().filter(|row| row["metric"] == "ev").collect();
    assert_eq!((number(on_ev[0], "estimate"), on_ev[0]["verdict"].as_str()), (0.0, "undecided"));
    assert_eq!(on_ev[1]["verdict"], "a");
    assert!(number(on_ev[1], "low") < 0.106875 && 0.106875 < number(on_ev[1], "high"));
}

#[test]
fn a_search_stays_within_its_budget_of_hands() {
    let sandbox = Sandbox::new();
    sandbox.run(MIXED, "out");
    for row in sandbox.rows("out/trials.csv").iter().filter(|row| row["problem"] == "blackjack") {
        assert!((1.0..=200_000.0).contains(&number(row, "hands")), "{row:?}");
        assert_eq!(number(row, "cost"), -number(row, "ev"));
    }
}

#[test]
fn a_deterministic_solver_is_a_known_constant() {
    let sandbox = Sandbox::detailed();
    let solvers = "[{ kind = 'backtracking', order = 'fixed' }, { kind = 'annealing' }]";
    let output =
        sandbox.run(&format!("trials = 50\nproblem.kind = 'lizard'\nsolver = {solvers}"), "out");
    assert_has(&output.stdout, &["known constant"]);
    assert!(
        sandbox.rows("out/comparisons.csv").iter().all(|row| row["test"].contains("one-sample"))
    );
}
