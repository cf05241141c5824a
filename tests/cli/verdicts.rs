//! Which solver the findings call the best on ordinary data, by how much, and on what evidence.

use serde_json::Value;

use crate::support::{
    Compared, Row, Sandbox, assert_has, assert_numbers, distinct, number, row_with, table,
    unwrapped,
};

fn content(name: &str) -> Vec<u8> {
    std::fs::read(format!("tests/fixtures/cases/{name}.csv")).unwrap()
}

fn case(name: &str, flags: &str) -> Compared {
    Compared::file(content(name), flags)
}

fn conclusion(text: &str) -> String {
    unwrapped(text.split("\n\n").next().unwrap())
}

/// The solvers for which a column of summary.csv is true.
fn marked<'a>(summary: &'a [Row], column: &str) -> Vec<&'a str> {
    summary.iter().filter(|row| row[column] == "true").map(|row| row["solver"].as_str()).collect()
}

/// A number between 0 and 1 that looks random.
fn noise(row: usize) -> f64 {
    (row * row * 7_919 % 1_009) as f64 / 1_009.0
}

/// An experiment on a script, which gets the parameter `x` and the seed.
fn scripted(script: &str, values: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("solve.sh", script);
    let experiment = format!(
        "{keys}
        [problem]
        kind = 'external'
        [solver]
        kind = 'command'
        command = 'sh solve.sh {{x}} {{seed}}'
        params.x = {values}"
    );
    sandbox.write("e.toml", experiment);
    sandbox
}

#[test]
fn five_seeds_that_lie_far_apart_name_the_winner_with_the_size_of_its_lead() {
    let found = case("five-seeds", "");
    assert_eq!(
        conclusion(&found.stdout),
        "new has the highest accuracy: 0.9530 against 0.6024, 58% more [57%, 59%] than old."
    );
    assert_eq!(marked(&found.summary, "winner"), ["new"]);
    assert_eq!(marked(&found.summary, "could_be_best"), ["new"]);
}

#[test]
fn folds_of_one_data_set_are_not_independent_trials() {
    let found = case("folds", "");
    let pair = &found.comparisons[0];
    assert_eq!([&pair["test"], &pair["verdict"]], ["corrected resampled t", "undecided"]);
    assert_eq!(marked(&found.summary, "could_be_best").len(), 2);
    assert_ne!(case("folds", "--test-share 0").comparisons[0]["verdict"], "undecided");
}

#[test]
fn a_test_share_in_the_experiment_widens_the_error_as_nadeau_and_bengio_say() {
    let width = |keys: &str| {
        let keys = format!("trials = 20\nanalysis = {{ by_mean = ['cost']{keys} }}");
        let sandbox = scripted("echo $(($2 % (97 + $1)))", "[1, 2]", &keys);
        sandbox.ok("run e.toml --out out");
        let pair = &sandbox.rows("out/comparisons.csv")[0];
        number(pair, "high") - number(pair, "low")
    };
    let expected = (1.0_f64 + 20.0 * 0.25 / 0.75).sqrt();
    assert!((width(", test_share = 0.25") / width("") - expected).abs() < 1e-9);
}

#[test]
fn three_lucky_models_on_twelve_tasks_show_nothing() {
    let found = case("crossed", "");
    assert_eq!(found.comparisons[0]["verdict"], "undecided");
    assert_has(&found.stdout, &["More seeds can tell, and more instances cannot."]);
    assert_eq!(case("crossed", "--ignore seed").comparisons[0]["verdict"], "a");
}

#[test]
fn where_ranks_and_means_disagree_nobody_wins() {
    for (name, metric, words) in [
        ("wins-with-worse-mean", "loss", "a is usually better than b, but worse on average"),
        ("wins-with-worse-ert", "evaluations", "a is usually better than b, but worse on average"),
        ("tiny", "cost", "a is usually better than b, but the same on average"),
    ] {
        let found = case(name, "");
        assert_eq!(row_with(&found.comparisons, &[("metric", metric)])["verdict"], "split");
        assert_has(&conclusion(&found.stdout), &[words]);
        assert!(marked(&found.summary, "winner").is_empty(), "{name}");
    }
}

#[test]
fn diff_fails_if_either_the_usual_run_or_the_mean_gets_worse() {
    let sandbox = Sandbox::new();
    sandbox.write("steady.csv", content("diverging-old"));
    sandbox.write("diverging.csv", content("diverging-new"));
    for files in ["steady.csv diverging.csv", "diverging.csv steady.csv"] {
        assert_has(&sandbox.exits(1, &format!("diff {files}")).stdout, &["loss (split)"]);
    }
}

#[test]
fn nan_in_a_file_is_a_lost_result() {
    let found = case("nan-survivors", "");
    assert_eq!(marked(&found.summary, "winner"), ["stable"]);
    assert_numbers(found.solver("diverges"), &[("trials", 40.0), ("failed", 30.0)]);
}

#[test]
fn nobody_wins_on_a_metric_that_its_rival_never_reports() {
    let script = r#"[ $1 = 1 ] && echo '{"cost": 10}' || echo '{"cost": 12, "regret": 7}'"#;
    let sandbox = scripted(script, "[1, 2]", "trials = 12");
    let text = sandbox.ok("run e.toml --out out").stdout;
    assert!(conclusion(&text).starts_with("command[x=1] has the lowest cost"), "{text}");
    let rows = sandbox.rows("out/comparisons.csv");
    assert!(rows.iter().all(|row| row["metric"] == "cost" || row["verdict"] == "undecided"));
}

#[test]
fn by_time_the_order_is_that_of_solved_counts_and_par2() {
    let found = case("sat-times", "");
    let places = ["cadical", "picosat", "minisat"].map(|name| number(found.solver(name), "rank"));
    assert_eq!(places, [1.0, 2.0, 3.0]);
}

#[test]
fn a_parameter_value_that_crashes_on_the_hard_trials_has_no_good_effect() {
    // x=2 is a little worse wherever it has a result, and so has the lower mean of its survivors.
    let script = "[ $1 = 2 -a $(($2 % 100)) -ge 50 ] && exit 3; echo $(($2 % 100 + $1))";
    let sandbox = scripted(script, "[1, 2]", "trials = 40");
    sandbox.exits(1, "run e.toml --out out");
    let summary = sandbox.rows("out/summary.csv");
    let cost = |x: &str| number(row_with(&summary, &[("solver.x", x)]), "cost");
    assert!(cost("2") < cost("1"));
    let effects = sandbox.rows("out/effects.csv");
    let effect = |x: &str| number(row_with(&effects, &[("metric", "cost"), ("value", x)]), "mean");
    assert!(effect("2") > effect("1"), "{effects:?}");
}

#[test]
fn evaluations_of_unequal_cost_are_named_beside_the_conclusion() {
    // Both take about the same time, in which one claims a million times as many evaluations.
    let sandbox = Sandbox::new();
    let solver = |name: &str, evaluations: u32| {
        let reply = format!(r#"{{"status": "solved", "evaluations": {evaluations}}}"#);
        sandbox.write(name, reply);
        format!("[[solver]]\nname = '{name}'\nkind = 'command'\ncommand = 'cat {name}'\n")
    };
    let solvers = solver("dear", 1) + &solver("cheap", 1_000_000);
    let text =
        sandbox.run(&format!("trials = 10\nproblem.kind = 'external'\n{solvers}"), "out").stdout;
    assert_has(&conclusion(&text), &["not equal work here: an evaluation of dear takes"]);
}

#[test]
fn solvers_that_are_timed_take_turns_in_an_order_that_the_seed_gives() {
    let order = |seed: u32| {
        let keys = format!("seed = {seed}\ntrials = 40\nanalysis.metrics = ['cpu_seconds']");
        let sandbox = scripted("printf $1 >> order; echo 1", "[1, 2]", &keys);
        sandbox.ok("run e.toml --out out --threads 1");
        sandbox.read("order")
    };
    let first = order(1);
    let turns: Vec<&[u8]> = first.as_bytes().chunks(2).collect();
    let count = |turn: &[u8]| turns.iter().filter(|&&other| other == turn).count();
    assert!(count(b"12") + count(b"21") == 40 && (10..=30).contains(&count(b"12")), "{first}");
    assert_eq!(order(1), first);
    assert_ne!(order(2), first);
}

#[test]
fn going_on_until_decided_runs_no_trial_twice_and_can_be_verified() {
    let script = "echo $1-$2 >> calls; echo $(($2 % (1000 + 9 * $1) + 150 * $1))";
    let sandbox = scripted(script, "[1, 2]", "trials = 6");
    sandbox.ok("run e.toml --out out");
    assert_eq!(sandbox.rows("out/comparisons.csv")[0]["verdict"], "undecided");
    sandbox.ok("run e.toml --out out --until-decided");
    assert_eq!(marked(&sandbox.rows("out/summary.csv"), "winner"), ["command[x=1]"]);

    let (trials, calls) = (sandbox.read("out/trials.csv"), sandbox.read("calls"));
    let different: std::collections::BTreeSet<&str> = calls.lines().collect();
    assert_eq!(different.len(), calls.lines().count());
    assert!((13..1000).contains(&trials.lines().count()), "{trials}");
    sandbox.ok("run e.toml --out out --until-decided");
    assert_eq!(sandbox.read("calls"), calls);
    sandbox.ok("run e.toml --out at-once --until-decided --threads 3");
    sandbox.assert_same_results("out", "at-once");
    sandbox.ok("verify out --run-commands");
}

#[test]
fn going_on_with_generated_instances_adds_instances() {
    let sandbox = Sandbox::new();
    let experiment = "trials = 1
        budget.evaluations = 300
        problem = { kind = 'tsp', generate = 'uniform', size = 12, instances = 4 }
        solver = [{ kind = 'annealing' }, { kind = 'ga' }]";
    sandbox.run(experiment, "out");
    sandbox.ok("run e.toml --out out --until-decided");
    let trials = sandbox.rows("out/trials.csv");
    assert!(distinct(&trials, "instance").len() > 4);
    assert_eq!(distinct(&trials, "repetition"), ["1"]);
}

#[test]
fn cells_that_cannot_be_told_from_the_first_could_be_best() {
    let row = |row: usize| {
        let level = [0.0, 0.01, 5.0, 6.0][row % 4];
        format!("s{},{},{}", row % 4, row / 4, level + noise(row))
    };
    let found = Compared::file(table("solver,seed,cost", 120, row), "");
    assert!(marked(&found.summary, "winner").is_empty());
    let mut could_be_best = marked(&found.summary, "could_be_best");
    could_be_best.sort_unstable();
    assert_eq!(could_be_best, ["s0", "s1"]);
}

#[test]
fn each_budget_has_its_winner_and_no_pair_spans_two_budgets() {
    let row = |row: usize| {
        let (solver, budget) = (["a", "b"][row % 2], [10, 20][row / 2 % 2]);
        let level = [1.0, 3.0, 0.5, -2.0][row % 4];
        format!("{solver}[evaluations={budget}],{},{}", row / 4, level + noise(row))
    };
    let found = Compared::file(table("solver,seed,cost", 80, row), "");
    assert_eq!(marked(&found.summary, "winner"), ["a[evaluations=10]", "b[evaluations=20]"]);
    assert_eq!(found.comparisons.len(), 2);
}

#[test]
fn the_gap_beside_the_cost_is_no_second_question() {
    let cities = std::fs::canonicalize("experiments/cities").unwrap();
    let cities = cities.display();
    let adjusted = |metrics: &str| {
        let sandbox = Sandbox::new();
        let experiment = format!(
            "trials = 8
            budget.evaluations = 500
            analysis.metrics = {metrics}
            solver = [{{ kind = 'annealing' }}, {{ kind = 'ga' }}]
            [problem]
            kind = 'tsp'
            files = '{cities}/uniform0020.tsp'
            best_known = '{cities}/best-known.csv'"
        );
        sandbox.run(&experiment, "out");
        let rows = sandbox.rows("out/comparisons.csv");
        number(row_with(&rows, &[("metric", "cost")]), "p_adjusted")
    };
    assert_eq!(adjusted("['cost', 'gap']"), adjusted("['cost']"));
}

#[test]
fn three_instances_decide_for_these_instances_and_say_so() {
    let row = |row: usize| {
        let cost = (10 * (row / 60) + row % 2) as f64 + noise(row);
        format!("s{},i{},{},{cost}", row % 2, row / 60, row / 2)
    };
    let found = Compared::file(table("solver,instance,seed,cost", 180, row), "");
    assert_eq!(marked(&found.summary, "winner"), ["s0"]);
    assert_has(&conclusion(&found.stdout), &["on these 3 instances only", "such instances"]);
}

#[test]
fn an_interval_of_an_accuracy_ends_at_one() {
    let rows = "solver,seed,accuracy\na,1,0.99\na,2,0.7\na,3,1\nb,1,0.01\nb,2,0.4\nb,3,0.02\n";
    let found = Compared::file(rows, "");
    assert_numbers(found.solver("a"), &[("accuracy_high", 1.0)]);
    assert_numbers(found.solver("b"), &[("accuracy_low", 0.0)]);
}

#[test]
fn a_footnote_stands_once_for_all_problems() {
    let row = |row: usize| format!("p{},s{},{},{}", row / 20, row % 2, row / 2, noise(row));
    let text = unwrapped(&Compared::file(table("problem,solver,seed,cost", 100, row), "").stdout);
    for footnote in ["Intervals are at 95%", "Tests: paired Brunner-Munzel"] {
        assert_eq!(text.matches(footnote).count(), 1, "{text}");
    }
}

#[test]
fn the_conclusion_has_every_metric_that_is_decided() {
    let experiment = "trials = 3
        budget.evaluations = 1000
        problem = { kind = 'bbob', function = [1, 2, 8, 10], dimension = 5, instances = 10 }
        solver = [{ kind = 'annealing' }, { kind = 'ga' }]";
    let text = Sandbox::new().run(experiment, "out").stdout;
    assert_has(&conclusion(&text), &["On anytime, annealing wins 1 of 4 problems"]);
}

#[test]
fn the_interquartile_mean_and_the_probability_of_improvement_are_those_of_rliable() {
    let fixtures: Value =
        serde_json::from_str(include_str!("../fixtures/statistics.json")).unwrap();
    let cases: Vec<(Vec<Vec<f64>>, [f64; 2])> =
        serde_json::from_value(fixtures["rliable"].clone()).unwrap();
    assert_eq!(cases.len(), 16);
    for (scores, [interquartile_mean, improvement]) in cases {
        let (mut rows, tasks) = ("solver,task,reward\n".to_owned(), scores.len() / 2);
        for (place, on_task) in scores.iter().enumerate() {
            for score in on_task {
                rows += &format!("{},t{},{score}\n", ["a", "b"][place / tasks], place % tasks);
            }
        }
        let found = Compared::file(rows, "");
        assert_numbers(found.solver("a"), &[("reward_iqm", interquartile_mean)]);
        let pair = &found.comparisons[0];
        let expected = if pair["a"] == "a" { improvement } else { 1.0 - improvement };
        assert!((number(pair, "probability_of_improvement") - expected).abs() < 1e-12, "{pair:?}");
    }
}

#[test]
fn a_metric_that_is_nan_in_every_trial_is_lost_and_not_absent() {
    let results = |name: &str, accuracy: &str| {
        table("solver,seed,accuracy,loss", 9, |seed| format!("{name},{seed},{accuracy},0.3{seed}"))
    };
    let sandbox = Sandbox::new();
    sandbox.write("old.csv", results("net", "0.9"));
    sandbox.write("new.csv", results("net", "NaN"));
    sandbox.exits(1, "diff old.csv new.csv");
    sandbox.write("other.csv", results("other", "NaN"));
    assert_eq!(marked(&sandbox.compare("old.csv other.csv").summary, "winner"), ["net"]);
}

#[test]
fn the_conclusion_leaves_out_no_metric_that_has_a_winner() {
    let row = |row: usize| {
        let value = format!("0.{}{}", [9, 2][row % 2], row / 2);
        format!("{},{},{}", ["a", "b"][row % 2], row / 2, [value.as_str(); 5].join(","))
    };
    let found = Compared::file(table("solver,seed,accuracy,f1,recall,auc,loss", 18, row), "");
    assert_has(
        &conclusion(&found.stdout),
        &["a has the highest accuracy", "b has the lowest loss"],
    );
}

#[test]
fn the_trials_that_are_said_to_be_needed_are_enough() {
    let results = |name: &str, level: usize, seeds: usize| {
        let row =
            |seed: usize| format!("{name},{seed},0.{level}0{seed},0.{}0{}", 9 - level, 7 - seed);
        table("solver,seed,accuracy,loss", seeds, row)
    };
    let printed = |seeds: usize| {
        let sandbox = Sandbox::new();
        sandbox.write("a.csv", results("a", 9, seeds));
        sandbox.write("b.csv", results("b", 5, seeds));
        ["compare", "diff"].map(|command| {
            let output = sandbox.call(&format!("{command} a.csv b.csv"));
            output.stdout + &output.stderr
        })
    };
    printed(3).iter().for_each(|text| assert_has(text, &["takes at least 4"]));
    let [compared, diffed] = printed(4);
    assert_has(&compared, &["a has the highest accuracy"]);
    assert_has(&diffed, &["2 regressions"]);
}

#[test]
fn a_rare_crash_does_not_keep_the_better_cell_from_winning_but_frequent_ones_do() {
    for (crashes_once_in, winner) in [(40, "command[x=1]"), (1, "command[x=2]")] {
        let script = format!(
            "[ $1 = 1 -a $(($2 % {crashes_once_in})) = 0 ] && exit 3
            echo $(($2 % (100 + 9 * $1) + 40 * $1))"
        );
        let sandbox = scripted(&script, "[1, 2]", "trials = 4");
        sandbox.exits(1, "run e.toml --out out --until-decided=300");
        let summary = sandbox.rows("out/summary.csv");
        assert_eq!(marked(&summary, "winner"), [winner]);
        assert!(number(&summary[0], "trials") < 300.0);
    }
}

/// x=2 takes about 15% longer than x=1, and each time is off by up to `scatter` thousandths.
fn with_scattered_times(scatter: u32, trials: usize) -> Sandbox {
    let script = format!(
        r#"echo "{{\"cpu_seconds\": $(((850 + 150 * $1) * (1000 + $2 % (997 + $1) % {scatter})))}}""#
    );
    scripted(&script, "[1]", &format!("trials = {trials}\nanalysis.metrics = ['cpu_seconds']"))
}

#[test]
fn a_solver_that_is_timed_in_a_later_run_must_lead_by_more_where_times_scatter_more() {
    let verdict = |scatter: u32, runs: &[&str]| {
        let sandbox = with_scattered_times(scatter, 60);
        for values in runs {
            sandbox.ok(&format!("run e.toml --out out --threads 1 --set solver.params.x={values}"));
        }
        sandbox.rows("out/comparisons.csv")[0]["verdict"].clone()
    };
    assert_eq!(verdict(20, &["[1]", "[1,2]"]), "a");
    assert_eq!(verdict(300, &["[1]", "[1,2]"]), "undecided");
    assert_eq!(verdict(300, &["[1,2]"]), "a");
}

#[test]
fn a_stopping_rule_judges_the_drift_by_all_trials_and_not_by_its_latest_round() {
    // These times scatter so much that the drift may be 20%.
    let sandbox = with_scattered_times(300, 200);
    sandbox.ok("run e.toml --out out --threads 1");
    let rule = "--set stop.when=decided --set stop.metric=cpu_seconds";
    sandbox.ok(&format!("run e.toml --out out --threads 1 --set solver.params.x=[1,2] {rule}"));
    assert_eq!(sandbox.rows("out/comparisons.csv")[0]["verdict"], "undecided");
}

#[test]
fn times_in_a_plain_file_must_differ_by_more_where_they_scatter() {
    let verdict = |scatter: f64, flags: &str| {
        let row = |n: usize| match (n % 2, n / 2) {
            (0, instance) => format!("a,i{instance},10"),
            (_, instance) => {
                let off_by = if instance % 2 == 0 { 1.0 + scatter } else { 1.0 - scatter };
                format!("b,i{instance},{}", 11.5 * off_by)
            }
        };
        let file = table("solver,instance,seconds", 200, row);
        Compared::file(file, flags).comparisons[0]["verdict"].clone()
    };
    assert_eq!(verdict(0.01, ""), "a");
    assert_eq!(verdict(0.08, ""), "undecided");
    assert_eq!(verdict(0.08, "--margin seconds=0"), "a");
}
