//! Results by instance, across unequal scales, and along a problem's axes.

use crate::support::{Sandbox, assert_has, assert_numbers, number, row_with, table};

/// On instances of size 10, 100 and so on, `b` costs a tenth more than `a`, but for the last two:
/// on one it costs half, and on the other they differ only by noise.
fn unequal_scales() -> Sandbox {
    let sandbox = Sandbox::new();
    let run = |row: usize| {
        let (solver, seed, instance) = (row % 2, row / 2 % 8, row / 16);
        let factor = match (solver, instance) {
            (0, _) => 1.0,
            (_, 4) => 0.5,
            (_, 5) => [1.02, 0.99][seed % 2],
            _ => 1.1,
        };
        let cost = factor * 10u64.pow(instance as u32 + 1) as f64 * (1.0 + seed as f64 / 1000.0);
        format!("{},maps/m{instance}.tsp,{seed},{cost}", ["a", "b"][solver])
    };
    sandbox.write("runs.csv", table("solver,instance,seed,cost", 96, run));
    sandbox
}

#[test]
fn the_table_of_instances_marks_the_best_and_counts_wins() {
    let sandbox = unequal_scales();
    sandbox.ok("compare runs.csv --out out --paper paper");
    let instances = sandbox.rows("out/instances.csv");
    let first_map = row_with(&instances, &[("instance", "maps/m1.tsp"), ("solver", "a")]);
    assert_numbers(
        first_map,
        &[("trials", 8.0), ("cost", 100.35), ("cost_best", 100.0), ("cost_sd", 0.06f64.sqrt())],
    );
    let rows = sandbox.rows("paper/table-all-cost-on-each-instance.csv");
    let shown = |name: &str| row_with(&rows, &[("instance", name)])["b: mean"].clone();
    assert_eq!(["m1", "m4", "m5"].map(shown), ["110.4", "50,175", "1,008,510†"]);
    assert_eq!(["W/T/L by mean", "W/T/L by test"].map(shown), ["5/0/1", "4/1/1"]);
    assert_has(&sandbox.read("out/report.html"), &["<b>50,175</b>", "<b>100.3</b>"]);
}

#[test]
fn unequal_scales_get_ratios_and_no_negative_interval() {
    let sandbox = unequal_scales();
    assert_has(
        &sandbox.ok("compare runs.csv --out out --paper paper").stdout,
        &["cost ratio", "1.12×"],
    );
    let summary = &sandbox.rows("out/summary.csv")[0];
    // It is twice as bad on one instance of six, and else the best.
    assert_numbers(
        summary,
        &[("cost_ratio", libm::pow(2.0, 1.0 / 6.0)), ("cost_ratio_low", 1.0), ("cost_low", 0.0)],
    );
    let profile = sandbox.rows("paper/figure-all-performance-profile-of-cost.csv");
    let start = row_with(&profile, &[("line", "a"), ("factor of the best solver", "1")]);
    assert_numbers(start, &[("instances", 5.0 / 6.0)]);
}

#[test]
fn with_best_known_values_the_gap_leads_and_is_drawn() {
    let sandbox = Sandbox::detailed();
    for (name, side) in [("small", 10), ("large", 10_000)] {
        let city = |city: usize| {
            format!("{} {} {}\n", city + 1, side * (city % 6), side * (city * 5 % 36 / 6))
        };
        let cities: String = (0..36).map(city).collect();
        sandbox.write(
            &format!("maps/{name}.tsp"),
            format!("DIMENSION: 36\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n{cities}"),
        );
    }
    // A grid has a tour of single steps.
    sandbox.write("best.csv", "name,value\nsmall,360\nlarge,360000\n");
    let experiment =
        "trials = 3\nsolver = { kind = 'annealing', budget.evaluations = [100, 50_000] }
        [problem]\nkind = 'tsp'\nfiles = 'maps'\n";
    sandbox.run(experiment, "out");
    assert_has(&sandbox.read("out/report.html"), &["gap to the best found"]);
    let text = sandbox.run(&format!("{experiment}best_known = 'best.csv'"), "out").stdout;
    assert!(text.find("gap (lower").unwrap() < text.find("cost (lower").unwrap(), "{text}");
    assert_has(&sandbox.read("out/report.html"), &["gap to the best known", "gap 0.5%"]);
    let trials = sandbox.rows("out/trials.csv");
    for row in sandbox.rows("out/targets.csv") {
        let of_solver = trials.iter().filter(|trial| trial["solver"] == row["solver"]);
        let hits = of_solver.filter(|trial| number(trial, "gap") <= number(&row, "target")).count();
        assert_numbers(&row, &[("successes", hits as f64)]);
    }
}

#[test]
fn a_problems_axes_get_effects_that_are_paired_on_shared_seeds() {
    let sandbox = Sandbox::detailed();
    // `x` adds 3, and 2 more for an odd seed. Only `x` leaves the seeds as they are.
    let run = |row: usize| {
        let (x, y, seed) = (row % 2, row / 2 % 2, row / 4);
        format!("\"p[x={x},y={y}]\",s,{},{}", seed + 100 * y, 50 * seed + x * (3 + 2 * (seed % 2)))
    };
    sandbox.write("runs.csv", table("problem,solver,seed,cost", 16, run));
    assert_has(
        &sandbox.ok("compare runs.csv --out out").stdout,
        &["Effects of the axes of p", "0 → 1"],
    );
    let effects = sandbox.rows("out/effects.csv");
    let [x, y] = ["x", "y"].map(|axis| row_with(&effects, &[("parameter", axis), ("value", "1")]));
    assert_eq!([&x["axis_of"], &x["design"], &y["design"]], ["problem", "paired", "unpaired"]);
    // Two independent means of the differences 3, 5, 3, 5; SciPy's t for 6 degrees of freedom.
    let half_width = 2.446_911_851_144_969_2 * (1.0f64 / 6.0).sqrt();
    assert_numbers(x, &[("difference", 4.0), ("difference_low", 4.0 - half_width)]);
    assert!(number(y, "difference_high") > 100.0);

    let rules = "trials = 1\nsolver = { kind = 'strategy', strategy = 'basic' }
        problem = { kind = 'blackjack', rules = 'casino', hands = 200_000, dealer_hits_soft_17 = [false, true] }";
    sandbox.run(rules, "cards");
    let effects = sandbox.rows("cards/effects.csv");
    let effect = row_with(&effects, &[("metric", "ev"), ("value", "true"), ("design", "paired")]);
    let width = |row, name: &str| {
        number(row, &format!("{name}_high")) - number(row, &format!("{name}_low"))
    };
    assert!(width(effect, "difference") < width(&sandbox.rows("cards/summary.csv")[0], "ev"));
}

#[test]
fn the_summary_has_the_parameters_of_its_trials() {
    let sandbox = Sandbox::new();
    let experiment = "trials = 2\nproblem = { kind = 'lizard', generate = 'planted', ring = [12, 14], instances = 2 }
        solver = [{ kind = 'annealing', temperature = [0.2, 0.4] }, { kind = 'ga' }]";
    sandbox.run(experiment, "out");
    let trials = sandbox.rows("out/trials.csv");
    for row in sandbox.rows("out/summary.csv") {
        let is_own = |trial: &&crate::support::Row| {
            ["problem", "solver"].iter().all(|key| trial[*key] == row[*key])
        };
        let trial = trials.iter().find(is_own).unwrap();
        for column in
            ["problem.ring", "solver.temperature", "solver.population", "budget.evaluations"]
        {
            assert_eq!(row[column], trial[column], "{column}");
        }
    }
}
