//! Which parameters matter, and the curves that built-in solvers record.

use crate::support::{Sandbox, assert_has, distinct, number, row_with, table};

/// Evenly spread from 0 to 1, in an order that `salt` decides.
fn scattered(number: usize, salt: usize) -> f64 {
    let mut rng = trialgrid::Rng::new((1000 * number + salt) as u64);
    (rng.unit() * 1e6).round() / 1e6
}

#[test]
fn of_five_zipped_random_axes_only_the_one_that_matters_has_a_share() {
    let sandbox = Sandbox::detailed();
    let row = |cell: usize| {
        let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|salt| scattered(cell, salt));
        format!("\"f[a={a},b={b},c={c},d={d},e={e},twice={}]\",{}", 2.0 * e, (c - 0.4) * (c - 0.4))
    };
    sandbox.write("r.csv", table("solver,cost", 80, row));
    let output = sandbox.compare("r.csv");
    assert_has(&output.stdout, &["What matters for f", "inseparable: e and twice"]);
    let rows = sandbox.rows("out/importance.csv");
    let share = |parameter| number(row_with(&rows, &[("parameter", parameter)]), "share");
    assert!(share("c") > 0.95 && ["a", "b", "d", "e+twice"].iter().all(|name| share(name) < 0.01));
    assert_eq!(distinct(&sandbox.rows("out/effects.csv"), "variance_share"), [""]);
    assert_has(&sandbox.read("out/report.html"), &["f: cost against a", "f: cost against twice"]);
}

#[test]
fn what_a_seed_does_to_all_cells_is_no_noise_and_the_rest_is() {
    let sandbox = Sandbox::new();
    let shares = |own_noise: f64| {
        let row = |number: usize| {
            let (seed, a, b) = (number % 4, number / 4 % 10, number / 40);
            let cost = (a + 100 * seed) as f64 + own_noise * scattered(number, 0);
            format!("\"f[a={a},b={b}]\",{seed},{cost}")
        };
        sandbox.write("r.csv", table("solver,seed,cost", 400, row));
        sandbox.compare("r.csv");
        let rows = sandbox.rows("out/importance.csv");
        ["a", "b", "noise"].map(|name| number(row_with(&rows, &[("parameter", name)]), "share"))
    };
    assert!(shares(0.0)[0] > 0.999);
    // `a` has a variance of 8.25, and the mean of four trials one of 20 * 20 / 12 / 4 = 8.33.
    let [a, b, noise] = shares(20.0);
    assert!((a - 0.5).abs() < 0.12 && b < 0.05 && (noise - 0.5).abs() < 0.12, "{a} {b} {noise}");
}

const SWEEP: &str = "trials = 4\nbudget.evaluations = 3000
    problem = { kind = 'lizard', generate = 'planted', ring = 200, instances = 1 }
    [[solver]]
    kind = 'annealing'
    temperature = [0.5, 2]
    cooling = [0.9, 0.95]
    [[solver]]
    kind = 'ga'
    replacement = ['generational', 'steady-state', 'brood', 'duet']";

#[test]
fn recording_adds_curves_to_stored_trials_and_changes_no_result() {
    let sandbox = Sandbox::new();
    sandbox.run(SWEEP, "plain");
    sandbox.run(SWEEP, "out");
    for expected in [": 0 reused", ": 32 reused"] {
        let output = sandbox.ok("run e.toml --out out --set solver.record=true");
        assert_has(&output.stderr, &[expected]);
    }
    sandbox.assert_same_results("plain", "out");
    sandbox.ok("verify out");
    let titles = ["best_fitness by generation", "diversity by", "acceptance_rate by evaluations"];
    assert_has(&sandbox.read("out/report.html"), &titles);
    assert_has(&sandbox.read("plain/report.html"), &["nnealing: convergence by cooling"]);

    sandbox.ok("export out --curves curves.csv");
    let points = sandbox.rows("curves.csv");
    let values = |trial: &str, name: &str| -> Vec<f64> {
        let on_curve = points.iter().filter(|row| row["trial"] == trial && row["curve"] == name);
        on_curve.map(|row| number(row, "value")).collect()
    };
    for row in sandbox.rows("out/trials.csv") {
        let of = |name| values(&row["trial"], name);
        if row["solver"].starts_with("ga") {
            assert!(
                of("best_fitness").iter().zip(of("mean_fitness")).all(|(best, mean)| *best <= mean)
            );
            assert!(of("best_fitness").iter().all(|&best| best >= number(&row, "cost")));
            if row["status"] == "solved" {
                assert_eq!(of("best_fitness").last(), Some(&0.0), "{row:?}");
            }
            // Random orders of six switches agree in a sixth of their places. A duet's first
            // generation has been bred already.
            let excess = of("diversity")[0] - 5.0 / 6.0;
            assert!(excess.abs() < 0.03 || row["solver.replacement"] == "duet", "{excess}");
        } else {
            let first = number(&row, "solver.temperature");
            assert_eq!(of("temperature")[..2], [first, first * number(&row, "solver.cooling")]);
            assert!(
                of("acceptance_rate")[..20].iter().sum::<f64>()
                    > of("acceptance_rate")[80..].iter().sum()
            );
        }
    }
}

#[test]
fn a_small_ragged_grid_shows_its_main_effects_and_a_tiny_one_nothing() {
    let sandbox = Sandbox::detailed();
    let row =
        |cell: usize| format!("\"f[a={},b={}]\",{}", cell / 3, cell % 3, 9 * (cell / 3) + cell % 3);
    sandbox.write("r.csv", table("solver,cost", 8, row));
    sandbox.compare("r.csv");
    assert!(
        number(row_with(&sandbox.rows("out/importance.csv"), &[("parameter", "a")]), "share")
            > 0.95
    );
    sandbox.write("r.csv", "solver,cost\n\"f[a=0,b=0]\",1\n\"f[a=0,b=1]\",2\n\"f[a=1,b=0]\",4\n");
    assert_has(&sandbox.compare("r.csv").stdout, &["The 3 cells of f are too few"]);
}
