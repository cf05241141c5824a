//! Targets, fixed budgets and the anytime score.

use crate::support::{Row, Sandbox, assert_has, assert_numbers, distinct, number, row_with};

/// The first trial reaches 9 at once, 4 after 10 evaluations and 0 after 100. The second goes up and
/// down, and reaches 4 only with its reply, after 500. The third crashes.
const SCRIPT: &str = r#"case $1 in
1) echo '{"cost": 0, "evaluations": 100, "trace": [[1, 9], [10, 4], [100, 0]]}' ;;
2) echo '{"cost": 4, "evaluations": 500, "trace": [[10, 8], [20, 20]]}' ;;
3) exit 1 ;;
esac"#;

const SCRIPTED: &str = "trials = 3\nbudget.evaluations = 1000\nproblem.kind = 'external'
solver = { kind = 'command', command = './search {repetition} {evaluations}' }
[analysis]\ntargets = [0, 10, 5, -1]\nbudgets = [5, 50, 1000]\n";

fn scripted(experiment: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_script("search", SCRIPT);
    sandbox.write("e.toml", experiment);
    sandbox.exits(1, "run e.toml --out out");
    sandbox
}

#[test]
fn every_figure_is_the_one_worked_out_by_hand() {
    let sandbox = scripted(SCRIPTED);
    let targets = sandbox.rows("out/targets.csv");
    assert_eq!(distinct(&targets, "target"), ["10", "5", "0", "-1"]);
    // The crash is charged the budget.
    let expected = [(2.0, 1011.0 / 2.0), (2.0, 1510.0 / 2.0), (1.0, 1600.0), (0.0, f64::INFINITY)];
    for (row, (successes, ert)) in targets.iter().zip(expected) {
        assert_numbers(row, &[("trials", 3.0), ("successes", successes), ("ert", ert)]);
    }
    let ecdf = sandbox.rows("out/ecdf.csv");
    for (budget, hits) in [("1", 1.0), ("9", 1.0), ("10", 3.0), ("100", 4.0), ("1000", 5.0)] {
        assert_numbers(row_with(&ecdf, &[("evaluations", budget)]), &[("share", hits / 12.0)]);
    }
    let budgets = sandbox.rows("out/budgets.csv");
    for (row, (trials, cost)) in budgets.iter().zip([(1.0, 9.0), (2.0, 6.0), (2.0, 2.0)]) {
        assert_numbers(row, &[("trials", trials), ("cost", cost)]);
    }
    // The budget spans three decades. The first trial's hits leave 3, 2 and 1 of them, and the
    // second trial's leave 2 and the stretch from 500 to 1,000.
    let score = (6.0 + 2.0 + std::f64::consts::LOG10_2) / 3.0 / 12.0;
    assert_numbers(&sandbox.rows("out/summary.csv")[0], &[("anytime", score)]);
}

#[test]
fn a_maximised_problem_hits_its_targets_from_below() {
    let sandbox =
        scripted(&SCRIPTED.replace(
            "problem.kind = 'external'",
            "problem = { kind = 'external', maximize = true }",
        ));
    let targets = sandbox.rows("out/targets.csv");
    assert_eq!(distinct(&targets, "target"), ["-1", "0", "5", "10"]);
    assert_numbers(&targets[3], &[("successes", 1.0), ("ert", 100.0 + 20.0 + 1000.0)]);
}

const TOURS: &str = "trials = 4\nbudget.evaluations = 60_000\nsolver.kind = 'annealing'
[problem]\nkind = 'tsp'\ngenerate = 'uniform'\nsize = 300\ninstances = 1\n";

#[test]
fn hitting_times_are_those_of_runs_that_stop_at_the_target() {
    let sandbox = Sandbox::new();
    sandbox.run(TOURS, "whole");
    sandbox.ok("export whole --traces traces.csv");
    let traces = sandbox.rows("traces.csv");
    let points: Vec<&Row> =
        traces.iter().filter(|row| row["trial"] == traces[0]["trial"]).collect();
    // The targets are taken from where improvements follow each other closely.
    let crowded = points
        .windows(2)
        .skip(64)
        .filter(|pair| number(pair[1], "evaluations") < 1.005 * number(pair[0], "evaluations"));
    let targets: Vec<&str> = crowded.take(3).map(|pair| pair[0]["cost"].as_str()).collect();
    assert_eq!(targets.len(), 3);
    let output =
        sandbox.run(&format!("{TOURS}[analysis]\ntargets = [{}]", targets.join(", ")), "whole");
    assert_has(&output.stderr, &["4 reused, 0 to run"]);
    assert!(!output.stdout.contains("thinned"));
    for row in sandbox.rows("whole/targets.csv") {
        sandbox.run(&format!("{TOURS}target = {}", row["target"]), "stopped");
        let stopped = &sandbox.rows("stopped/summary.csv")[0];
        assert_numbers(&row, &["ert", "successes"].map(|column| (column, number(stopped, column))));
    }
}

#[test]
fn bbob_has_its_targets_its_groups_and_its_numbers() {
    let sandbox = Sandbox::new();
    let experiment =
        "trials = 1\nbudget.evaluations = 600\nsolver = [{ kind = 'cmaes' }, { kind = 'ga' }]
        problem = { kind = 'bbob', function = [2, 1, 21], dimension = [2, 3], instances = 8 }";
    sandbox.run(experiment, "out");
    let (targets, summary) = (sandbox.rows("out/targets.csv"), sandbox.rows("out/summary.csv"));
    let all = distinct(&targets, "target");
    assert_eq!((all.len(), &*all[0], &*all[10], &*all[50]), (51, "100", "1", "1e-8"));
    for cell in &summary {
        let last = row_with(
            &targets,
            &[("problem", &cell["problem"]), ("solver", &cell["solver"]), ("target", "1e-8")],
        );
        assert_numbers(
            last,
            &["ert", "successes", "success_low"].map(|column| (column, number(cell, column))),
        );
    }
    let sphere = [("problem", "bbob[dimension=2,function=1]"), ("metric", "anytime")];
    assert_eq!(row_with(&sandbox.rows("out/comparisons.csv"), &sphere)["verdict"], "a");
    assert_has(
        &sandbox.read("out/report.html"),
        &["ECDF of BBOB in 3-D: separable", "ECDF of BBOB in 2-D: f21", "2-D over seconds"],
    );
    assert_eq!(sandbox.rows("out/times/time_targets.csv").len(), targets.len());
    sandbox.ok("run e.toml --out again --threads 1");
    sandbox.assert_same_results("out", "again");
    assert_eq!(sandbox.read("out/ecdf.csv"), sandbox.read("again/ecdf.csv"));

    sandbox.ok("export out --ioh ioh");
    let file: serde_json::Value =
        serde_json::from_str(&sandbox.read("ioh/1-cmaes/IOHprofiler_f21_bbob-f21.json")).unwrap();
    let scenario = &file["scenarios"][1];
    assert_eq!(
        [&file["function_id"], &scenario["dimension"], &scenario["runs"][7]["instance"]],
        [21, 3, 8]
    );
}

#[test]
fn tune_and_a_stopping_rule_follow_the_score() {
    let sandbox = Sandbox::new();
    // Both solve the sphere every time, and the large population takes longer.
    let experiment = "trials = 80\nbudget.evaluations = 20_000
        problem = { kind = 'bbob', function = 1, dimension = 3, instances = 1 }
        solver = { kind = 'cmaes', population = [200, 8] }\n";
    for score in ["anytime", "anytime_by_time"] {
        sandbox.write(
            "e.toml",
            format!("{experiment}analysis = {{ metrics = '{score}', time_budgets = 5 }}"),
        );
        assert_has(&sandbox.ok("tune e.toml --out tuned").stderr, &["cmaes[population=8] wins"]);
    }
    sandbox.run(&format!("{experiment}stop = {{ when = 'decided', metric = 'anytime' }}"), "out");
    let (comparison, summary) =
        (&sandbox.rows("out/comparisons.csv")[0], sandbox.rows("out/summary.csv"));
    assert_eq!(comparison["verdict"], "b");
    assert_numbers(
        comparison,
        &[("estimate", number(&summary[0], "anytime") - number(&summary[1], "anytime"))],
    );
}

#[test]
fn scores_of_unlike_budgets_are_not_compared() {
    let sandbox = Sandbox::new();
    for (name, budget) in [("short", 100), ("long", 1000)] {
        let problem = "problem = { kind = 'bbob', function = 1, dimension = 2 }";
        sandbox.run(&format!("trials = 1\n{problem}\nsolver = {{ kind = 'cmaes', budget.evaluations = {budget} }}"), name);
    }
    assert_has(
        &sandbox.ok("compare short long --out both").stdout,
        &["anytime scores on bbob are left out"],
    );
    assert!(!sandbox.read("both/comparisons.csv").contains("anytime"));
}

#[test]
fn what_cannot_be_worked_out_is_refused_with_its_place() {
    let sandbox = Sandbox::new();
    for (analysis, complaint) in [
        ("metrics = 'anytime'", "needs `targets`"),
        ("gap_targets = [0.01]", "`best_known`"),
        ("targets = []", "give 1 to"),
        ("targets = ['low']", "`targets` cannot be `low`"),
        ("budgets = [0]", "`budgets` cannot be `0`"),
    ] {
        sandbox.write("e.toml", format!("{TOURS}[analysis]\n{analysis}"));
        assert_has(&sandbox.exits(2, "plan e.toml").stderr, &["e.toml:10", complaint]);
    }
}

#[test]
fn targets_that_nobody_hits_have_no_winner() {
    let output = Sandbox::detailed().run(&format!("{TOURS}[analysis]\ntargets = [1]"), "out");
    assert_has(&output.stdout, &["anytime (higher is better): no solver hit a target"]);
}

#[test]
fn a_bbob_cost_is_shown_as_it_is_on_any_scale() {
    let sandbox = Sandbox::detailed();
    sandbox.write(
        "e.toml",
        "trials = 1\nbudget.evaluations = 3000\nanalysis.scale = 'relative'
        problem = { kind = 'bbob', function = 10, dimension = 5, instances = 5 }
        solver = [{ kind = 'cmaes' }, { kind = 'annealing' }]",
    );
    let findings = sandbox.ok("run e.toml --out out").stdout;
    assert_has(&findings, &["cost (lower is better): cmaes averages"]);
    assert!(!findings.contains("cost ratio"), "{findings}");
}
