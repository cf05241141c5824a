//! Ordinary input that is easy to get wrong.

use crate::commands::experiment;
use crate::support::{Sandbox, assert_has, distinct, number, table};

#[test]
fn a_script_that_cannot_start_says_why() {
    let sandbox = Sandbox::new();
    let cases = [
        ("#!/bin/sh\r\necho 1\r\n", "CRLF"),
        ("#!/usr/bin/env python3\r\nprint(1)\r\n", "CRLF"),
        ("\u{feff}#!/bin/sh\necho 1\n", "byte order mark"),
        ("#!/no/such/python\n", "needs /no/such/python"),
    ];
    sandbox.write(
        "e.toml",
        "problem.kind = 'external'\nsolver = { kind = 'command', command = './go' }",
    );
    for (script, cause) in cases {
        sandbox.write_script("go", "");
        sandbox.write("go", script);
        assert_has(&sandbox.exits(2, "run e.toml").stderr, &[cause, "line 2"]);
    }
    experiment(&sandbox, "cat e.toml\r\n", "", "");
    assert_has(&sandbox.exits(1, "run e.toml").stderr, &["s.sh has Windows line ends"]);
}

#[test]
fn a_redrawn_line_counts_as_it_is_last_shown() {
    let outputs = [
        r"10%%\r90%%\r42\n",
        r"10%%\r   \r42\r",
        r"90%%\r\033[K42\r\n",
        r#"90%%\r{"cost": 42}"#,
        r#"{"cost":\r42}\n"#,
    ];
    for output in outputs {
        let sandbox = Sandbox::new();
        sandbox.run(&experiment(&sandbox, &format!("printf '{output}'"), "", ""), "out");
        assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "cost"), ["42"], "{output}");
    }
}

#[test]
fn huge_costs_have_a_finite_mean_and_spread() {
    let sandbox = Sandbox::new();
    let cost = |row: usize| if row % 4 < 2 { "1e308" } else { "1" };
    sandbox.write("a.csv", table("solver,cost", 16, |row| format!("s{},{}", row % 2, cost(row))));
    let shown = sandbox.ok("compare a.csv --out out").stdout;
    let summary = &sandbox.rows("out/summary.csv")[0];
    // Four of each value: the deviation is half their distance, times the root of 8/7.
    let expected = [("cost", 5e307), ("cost_median", 5e307), ("cost_sd", 5.345224838248488e307)];
    for (column, value) in expected {
        assert!((number(summary, column) / value - 1.0).abs() < 1e-12, "{summary:?}");
    }
    assert!(!shown.contains("inf") && !shown.contains("NaN"), "{shown}");
}

#[test]
fn plots_hold_no_character_that_xml_forbids() {
    let sandbox = Sandbox::new();
    let row = |row: usize| format!("s\u{fffe}\u{ffff}\u{1}{},{row}", row % 2);
    sandbox.write("a.csv", table("solver,cost", 12, row));
    sandbox.ok("compare a.csv --out out");
    let plots = sandbox.path("out/plots").read_dir().unwrap();
    let all: String =
        plots.map(|plot| std::fs::read_to_string(plot.unwrap().path()).unwrap()).collect();
    assert!(all.contains("s\u{fffd}") && !all.contains(['\u{fffe}', '\u{ffff}', '\u{1}']));
}

#[test]
fn a_number_is_one_value_however_it_is_written() {
    let sandbox = Sandbox::new();
    for values in ["[1.0, 2.0]", "{ from = 1, to = 2, count = 2 }"] {
        let solver = format!("params.x = {values}\nexclude = [{{ x = 1 }}]");
        sandbox.run(&experiment(&sandbox, "echo $1", "{x}", &solver), "out");
        assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "solver.x"), ["2"]);
    }
    let problem = "kind = 'blackjack', rules = 'casino', decks = { from = 1, to = 8, count = 4 }";
    sandbox.write("e.toml", format!("problem = {{ {problem} }}\nsolver.kind = 'annealing'"));
    assert_has(
        &sandbox.ok("plan e.toml").stdout,
        &["decks=1]", "decks=3]", "decks=6]", "decks=8]"],
    );
}

#[test]
fn a_commands_cost_is_exported_at_the_evaluation_that_it_reports() {
    let sandbox = Sandbox::new();
    let script = r#"echo '{"cost": 7, "evaluations": 500}'"#;
    sandbox.run(&experiment(&sandbox, script, "", ""), "out");
    sandbox.ok("export out --ioh ioh");
    let data = sandbox.read("ioh/1-command/data_f1_external/IOHprofiler_f1_DIM1.dat");
    assert_eq!(data, "evaluations raw_y\n1 inf\n500 7\n".repeat(3));
    let description = sandbox.read("ioh/1-command/IOHprofiler_f1_external.json");
    assert_has(&description, &[r#""best":{"evals":500,"y":7.0"#]);

    sandbox.run(&experiment(&sandbox, "echo 7", "", ""), "out");
    assert_has(&sandbox.ok("export out --ioh ioh").stderr, &["3 trials reported no `evaluations`"]);
}

#[test]
fn beyond_the_limit_only_shared_and_named_metrics_are_analysed() {
    let sandbox = Sandbox::new();
    let script = r#"printf '{"shared": 1'; for n in $(seq 60); do printf ', "m%s_%s": 1' $1 $n; done
        echo '}'"#;
    let solver = "params.x = [1, 2, 3, 4, 5]\n[analysis]\nmaximize = ['m1_1']";
    let shown = sandbox.run(&experiment(&sandbox, script, "{x}", solver), "out").stdout;
    assert_has(&shown, &["301 different metrics", "limit of the analysis is 256"]);
    let summary = &sandbox.rows("out/summary.csv")[0];
    assert_eq!(
        ["shared", "m1_1", "m1_2"].map(|name| summary.contains_key(name)),
        [true, true, false]
    );
    assert_eq!(sandbox.rows("out/trials.csv")[0]["m1_2"], "1.0");
    sandbox.ok("verify out --run-commands");
}

#[test]
fn a_generation_that_outlasts_the_time_limit_is_broken_off_and_replays() {
    let sandbox = Sandbox::new();
    // Unbroken, the first generation of either would take many minutes.
    let cases = [("tournament = 1000000, population = 20000", "3e6"), ("generations = 1", "1e14")];
    for (solver, hands) in cases {
        let text = format!(
            "trials = 1
            budget = {{ seconds = 0.1, hands = {hands} }}
            problem = {{ kind = 'blackjack', hands = 1000 }}
            solver = {{ kind = 'ga', {solver} }}"
        );
        sandbox.run(&text, "out");
        assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "status"), ["timeout"]);
        assert_has(&sandbox.ok("verify out").stdout, &["1 of 1"]);
    }
}
