//! The grid language and its errors.

use crate::support::{Sandbox, assert_has, distinct};

const LIZARD: &str = "trials = 1\n[budget]\nevaluations = 20\n[[problem]]\nkind = 'lizard'\n";

fn labels(solvers: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{LIZARD}[[solver]]\n{solvers}"), "out");
    distinct(&sandbox.rows("out/trials.csv"), "solver")
}

#[test]
fn zip_pairs_axes() {
    let found = labels(
        "kind = 'ga'\npopulation = [10, 100]\ntournament = [2, 5]\nzip = ['population', \
         'tournament']",
    );
    assert_eq!(found, ["ga[population=10,tournament=2]", "ga[population=100,tournament=5]"]);
}

#[test]
fn exclude_drops_cells() {
    let found = labels(
        "kind = 'ga'\ntournament = [2, 5]\npopulation = [10, 20]\nexclude = [{ population = 10, \
         tournament = 5 }]",
    );
    assert_eq!(
        found,
        [
            "ga[population=10,tournament=2]",
            "ga[population=20,tournament=2]",
            "ga[population=20,tournament=5]"
        ]
    );
}

#[test]
fn ranges_are_exact_decimals_or_logarithmic() {
    let stepped = labels(
        "kind = 'annealing'\nname = 'a'\ntemperature = { from = 0.1, to = 0.3, step = 0.1 }",
    );
    assert_eq!(stepped, ["a[temperature=0.1]", "a[temperature=0.2]", "a[temperature=0.3]"]);
    let spaced =
        labels("kind = 'ga'\nbudget.evaluations = { from = 10, to = 1000, count = 3, log = true }");
    assert_eq!(spaced, ["ga[evaluations=10]", "ga[evaluations=100]", "ga[evaluations=1000]"]);
}

#[test]
fn an_unused_parameter_does_not_multiply_a_cell() {
    let found = labels(
        "kind = 'annealing'\nname = 'a'\nschedule = ['constant', 'geometric']\ncooling = [0.9, \
         0.99]",
    );
    assert_eq!(
        found,
        [
            "a[schedule=constant]",
            "a[cooling=0.9,schedule=geometric]",
            "a[cooling=0.99,schedule=geometric]"
        ]
    );
}

#[test]
fn a_key_that_no_cell_uses_gets_a_warning() {
    let experiment =
        format!("{LIZARD}[[solver]]\nkind = 'annealing'\nschedule = 'constant'\ncooling = 0.9");
    assert_has(&Sandbox::new().run(&experiment, "out").stderr, &["line 9: no cell uses `cooling`"]);
}

#[test]
fn mistakes_are_named_with_their_line_and_fix_before_anything_runs() {
    let huge = "{ from = 1, to = 1_000_000_000_000, step = 1 }";
    let cases: [(&str, &[&str]); 15] = [
        ("kind = 'ga'\npopulaton = 5", &["line 8", "did you mean `population`?"]),
        ("kind = 'ga'\nPopulation = 5", &["line 8", "did you mean `population`?"]),
        ("Kind = 'ga'", &["line 7", "did you mean `kind`?"]),
        ("kind = 'anealing'", &["line 7", "did you mean `annealing`?"]),
        ("kind = 'strategy'", &["line 7", "cannot work on `lizard`", "backtracking"]),
        ("kind = 'ga'\npopulation = []", &["line 8", "empty"]),
        ("kind = 'ga'\npopulation = [\n5,\n1,\n]", &["line 10", "cannot be `1`", "from 2 to"]),
        ("kind = 'annealing'\ntemperature = [1, 1.0]", &["line 8", "duplicate cell"]),
        ("kind = 'annealing'\ntemperature = nan", &["line 8", "NaN"]),
        ("kind = 'ga'\n[[solver]]\nkind = 'ga'\npopulation = 9", &["line 9", "`name`"]),
        ("kind = 'ga'\n[[solver]]\nkind = 'ga'\nname = 'b'", &["line 9", "duplicate cell"]),
        ("kind = 'ga'\npopulation = [5, 6]\nexclude = [{ population = 7 }]", &["line 9", "5, 6"]),
        (&format!("kind = 'ga'\nrestart = {huge}"), &["line 8", "the limit is 1,000,000"]),
        (
            "kind = 'ga'\n[[problem]]\nkind = 'lizard'\nring = 9\nleft = '1x8'",
            &["line 11", "add up to 8"],
        ),
        ("kind = 'ga'\n[analysis]\nbaseline = 'gaa'", &["line 9", "did you mean `ga`?"]),
    ];
    let sandbox = Sandbox::new();
    for (solver, expected) in cases {
        sandbox.write("e.toml", format!("{LIZARD}[[solver]]\n{solver}"));
        assert_has(&sandbox.exits(2, "run e.toml --out out").stderr, expected);
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn init_writes_a_file_that_plans_and_runs_and_never_overwrites() {
    let sandbox = Sandbox::new();
    sandbox.ok("init");
    assert_has(&sandbox.exits(2, "init").stderr, &["exists already"]);
    assert_has(
        &sandbox.ok("plan experiment.toml").stdout,
        &["ga[population=30]", "600 trials: 0 done"],
    );
    assert!(!sandbox.path("results").exists());
    sandbox.ok("run experiment.toml");
    assert_eq!(sandbox.rows("results/experiment/trials.csv").len(), 600);
    assert_has(&sandbox.ok("plan experiment.toml").stdout, &["600 done", "0 to run"]);
}

#[test]
fn list_shows_parameters_and_defaults() {
    let listed = Sandbox::new().ok("list").stdout;
    assert_has(&listed, &["problem lizard", "solver ga on blackjack", "schedule = \"geometric\""]);
}

#[test]
fn list_prints_what_a_solver_shares_between_problems_once() {
    let sandbox = Sandbox::new();
    for (kind, help) in [
        ("command", "the program and its arguments"),
        ("python", "its keyword arguments"),
        ("annealing", "the starting temperature"),
    ] {
        let listed = sandbox.ok(&format!("list {kind}")).stdout;
        assert_eq!(listed.matches(help).count(), 1, "{listed}");
    }
    let annealing = sandbox.ok("list annealing").stdout;
    assert_has(&annealing, &["solver annealing on tsp also has", "temperature = 0.75"]);
    let tsp = sandbox.ok("list tsp").stdout;
    assert_has(&tsp, &["problem tsp:", "solver annealing on tsp:", "the starting temperature"]);
}

#[test]
fn one_problem_under_two_names_runs_once() {
    let sandbox = Sandbox::new();
    let again = "[[problem]]\nname = 'mine'\nkind = 'lizard'\nring = 22\nleft = '4x3 5x5 \
                 8x4'\nright = '5x4 6x3 8x3'";
    let messages = sandbox.run(&format!("{LIZARD}{again}\n[[solver]]\nkind = 'ga'"), "out").stderr;
    assert_has(&messages, &["the same problem", "1 to run"]);
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "problem"), ["lizard", "mine"]);
}
