//! Running times as metrics, and proofs as successes.

use crate::support::{
    Compared, Sandbox, assert_has, assert_numbers, number, row_with, table, unwrapped,
};

/// Runs with a limit of 10 s. Only `a` solves the third instance, and nobody the fifth.
const RUNS: &str = "solver,instance,runtime,status
a,1,1,sat\na,2,2,unsat\na,3,4,sat\na,4,10,timeout\na,5,10,timeout
b,1,3,sat\nb,2,1,unsat\nb,3,0.1,crash\nb,4,5,sat\nb,5,12,sat\n";

#[test]
fn par2_the_virtual_best_and_unique_solves_are_those_worked_out_by_hand() {
    let sandbox = Sandbox::detailed();
    sandbox.write("runs.csv", RUNS);
    let command = "compare runs.csv --seconds runtime --limit 10 --out out";
    let text = sandbox.ok(&format!("{command} --successful solved,unsolvable")).stdout;
    assert_has(
        &text,
        &["a solves 3 of 5 trials, with a PAR2 of 9", "1 trial at or beyond --limit"],
    );
    let rows = sandbox.rows("out/time_summary.csv");
    assert_eq!(rows.len(), 2);
    let expected = [("solved", 3.0), ("par2", 47.0 / 5.0), ("par10", 207.0 / 5.0), ("unique", 1.0)];
    assert_numbers(&rows[0], &expected);
    assert_numbers(&rows[1], &[("solved", 3.0), ("par2", 49.0 / 5.0), ("unique", 1.0)]);
    assert_numbers(&rows[1], &[("virtual_best_solved", 4.0), ("virtual_best_par2", 31.0 / 5.0)]);
    assert_numbers(
        &sandbox.rows("out/time_comparisons.csv")[0],
        &[("estimate", -0.4), ("cap", 10.0)],
    );
    assert!(sandbox.rows("out/comparisons.csv").is_empty());
    assert_has(
        &sandbox.read("out/report.html"),
        &["Cactus plot", "Runtime of a and b", "virtual best"],
    );

    assert_has(&sandbox.ok(command).stdout, &["--successful solved,unsolvable"]);
    assert_numbers(&sandbox.rows("out/time_summary.csv")[0], &[("solved", 2.0), ("par2", 13.0)]);
}

#[test]
fn a_wide_file_of_times_needs_only_its_limit() {
    let sandbox = Sandbox::detailed();
    sandbox.write("wide.csv", table("dataset,a,b", 12, |row| format!("i{row},{row},{}", 2 * row)));
    assert_has(
        &sandbox.ok("compare wide.csv --wide --limit 20 --out out").stdout,
        &["better than b"],
    );
    assert_numbers(
        &sandbox.rows("out/time_summary.csv")[1],
        &[("solved", 10.0), ("par2", 170.0 / 12.0)],
    );
    sandbox.write("wide.csv", "dataset,a\nx,-1\n");
    assert_has(
        &sandbox.exits(2, "compare wide.csv --wide --limit 20").stderr,
        &["line 2", "in seconds"],
    );
    assert_has(&sandbox.exits(2, "compare wide.csv --limit 20").stderr, &["--seconds"]);
}

#[test]
fn a_solver_without_any_time_is_not_left_out_in_silence() {
    let sandbox = Sandbox::new();
    sandbox.write("wide.csv", table("dataset,a,b,", 6, |row| format!("i{row},{row},,")));
    let warnings = sandbox.ok("compare wide.csv --wide --limit 20").stderr;
    assert_has(&warnings, &["column `b` holds no numbers"]);
    assert_eq!(warnings.matches("left out").count(), 1, "a column without a title is no solver");
}

#[test]
fn giving_up_early_wins_nothing() {
    let sandbox = Sandbox::new();
    // Both take 5 s. With its own limit, `short` would have a PAR2 of 2 s.
    let run = |row: usize| match row % 2 {
        0 => format!("short,{},1,timeout,1", row / 2),
        _ => format!("long,{},5,solved,100", row / 2),
    };
    sandbox.write("runs.csv", table("solver,instance,t,status,budget.seconds", 40, run));
    sandbox.ok("compare runs.csv --seconds t --out out");
    let comparison = &sandbox.rows("out/time_comparisons.csv")[0];
    assert_eq!((&*comparison["verdict"], &*comparison["cap"]), ("undecided", "1"));
    assert_numbers(
        row_with(&sandbox.rows("out/time_summary.csv"), &[("solver", "long")]),
        &[("rank", 1.0)],
    );
}

/// One annealer does fifty times the work of the other.
const UNEQUAL_WORK: &str =
    "trials = 12\nproblem = { kind = 'tsp', generate = 'uniform', size = 30, instances = 1 }
[[solver]]\nkind = 'annealing'\nbudget.evaluations = [200_000, 4_000]\n";

#[test]
fn times_get_verdicts_and_leave_all_other_files_alone() {
    let sandbox = Sandbox::detailed();
    for metrics in ["['cpu_seconds', 'cost', 'wall_seconds']", "['cpu_seconds']"] {
        let experiment = format!("{UNEQUAL_WORK}[analysis]\nmetrics = {metrics}");
        let text = sandbox.run(&experiment, "one").stdout;
        assert_has(&text, &[" 1 annealing 4000 ", "It is better than annealing@200k"]);
        sandbox.ok("run e.toml --out two --threads 1");
        sandbox.assert_same_results("one", "two");
        for file in crate::support::REPRODUCIBLE {
            let rows = sandbox.rows(&format!("one/{file}"));
            assert!(!format!("{rows:?}").contains("seconds"), "{file}");
        }
        // By its cost, the other stands first.
        assert_numbers(&sandbox.rows("one/summary.csv")[0], &[("rank", 1.0)]);
        assert_eq!(sandbox.rows("one/time_comparisons.csv")[0]["verdict"], "b");
        sandbox.ok("verify one");
    }
    // timings.csv alone gives the same verdict.
    let expected = &sandbox.rows("one/time_comparisons.csv")[0];
    for source in ["one/timings.csv", "one --metrics cpu_seconds"] {
        sandbox.ok(&format!("compare {source} --out again"));
        let found = &sandbox.rows("again/time_comparisons.csv")[0];
        assert_eq!((&found["verdict"], &found["test"]), (&expected["verdict"], &expected["test"]));
        assert_numbers(
            found,
            &["estimate", "low", "p"].map(|column| (column, number(expected, column))),
        );
    }

    assert!(sandbox.path("one/times/time_effects.csv").exists());
    sandbox.run(UNEQUAL_WORK, "one");
    assert!(!sandbox.path("one/times/time_effects.csv").exists());
    assert!(sandbox.rows("one/time_comparisons.csv").is_empty());
}

#[test]
fn a_rule_stops_on_time_and_a_race_is_won_by_it() {
    let sandbox = Sandbox::new();
    let many = UNEQUAL_WORK.replace("trials = 12", "trials = 400");
    sandbox.run(&format!("{many}[stop]\nwhen = 'decided'\nmetric = 'cpu_seconds'"), "stop");
    assert_eq!(sandbox.rows("stop/time_comparisons.csv")[0]["verdict"], "b");
    assert!(
        sandbox.rows("stop/trials.csv").len() < 800
            && sandbox.rows("stop/comparisons.csv").is_empty()
    );
    sandbox.ok("verify stop");
    sandbox.write("e.toml", format!("{UNEQUAL_WORK}[analysis]\nmetrics = 'cpu_seconds'"));
    assert_has(
        &sandbox.ok("tune e.toml --out tuned").stderr,
        &["annealing[evaluations=4000] wins"],
    );
}

#[test]
fn a_reported_number_keeps_the_name_of_a_time() {
    let sandbox = Sandbox::new();
    let experiment = r#"trials = 8
        problem.kind = 'external'
        analysis.metrics = 'cpu_seconds'
        [solver]
        kind = 'command'
        command = "echo '{\"cpu_seconds\": {x}, \"n\": {seed}}'"
        params.x = [70, 80]"#;
    sandbox.run(experiment, "out");
    assert_numbers(&sandbox.rows("out/comparisons.csv")[0], &[("estimate", -10.0)]);
    assert!(sandbox.rows("out/time_comparisons.csv").is_empty());
}

#[test]
fn scoring_is_no_part_of_a_trials_time() {
    let sandbox = Sandbox::new();
    let experiment =
        "trials = 2\nproblem = { kind = 'blackjack', rules = 'casino', hands = 5_000_000 }
        solver = { kind = 'strategy', strategy = 'mimic-dealer' }";
    sandbox.write("e.toml", experiment);
    let started = std::time::Instant::now();
    sandbox.ok("run e.toml --out out --threads 1");
    let searched: f64 =
        sandbox.rows("out/timings.csv").iter().map(|row| number(row, "cpu_seconds")).sum();
    // A slow machine only lengthens the whole.
    assert!(searched < started.elapsed().as_secs_f64() / 4.0, "{searched}");
}

#[test]
fn a_commands_peak_memory_is_recorded() {
    let sandbox = Sandbox::new();
    // The shell holds all that it has read.
    sandbox.write_script("hold", "x=$(head -c $1 /dev/zero | tr '\\0' x)\necho 1");
    let experiment = "trials = 1\nproblem.kind = 'external'
        solver = { kind = 'command', command = './hold {bytes}', params.bytes = [1, 90_000_000] }";
    sandbox.run(experiment, "out");
    let rows = sandbox.rows("out/timings.csv");
    let [small, large] = [0, 1].map(|row| number(&rows[row], "peak_memory_bytes"));
    assert!(small < 45e6 && (90e6..900e6).contains(&large), "{small} and {large}");
}

#[test]
fn the_report_and_the_paper_name_the_machine_of_the_trials_and_not_that_of_a_clusters_client() {
    let sandbox = Sandbox::new();
    sandbox.run(UNEQUAL_WORK, "out");
    let cores = std::thread::available_parallelism().unwrap().get();
    let mut manifest: serde_json::Value =
        serde_json::from_str(&sandbox.read("out/manifest.json")).unwrap();
    let name = manifest["hardware"]["processor"].as_str().unwrap();
    assert_has(&sandbox.read("out/report.html"), &[&format!("{name} ({cores} core")]);

    manifest["hardware"]["processor"] = "Laptop".into();
    manifest["hardware"]["cores"] = (cores + 1).into();
    sandbox.write("out/manifest.json", manifest.to_string());
    sandbox.ok("report out");
    sandbox.ok("export out --paper paper");
    for file in ["out/report.html", "paper/setup.tex"] {
        let text = sandbox.read(file).replace('\n', " ");
        assert_has(&text, &[&format!("a processor whose name is not recorded ({cores} core")]);
        assert!(!text.contains("Laptop"), "{file}");
    }
}

#[test]
fn unequal_conditions_get_warnings() {
    let sandbox = Sandbox::new();
    let experiment = format!("{UNEQUAL_WORK}[analysis]\nmetrics = 'cpu_seconds'");
    sandbox.write("e.toml", &experiment);
    let calm = sandbox.ok("run e.toml --out out --threads 1").stderr;
    assert!(!calm.contains("processors") && !calm.contains("threads but"), "{calm}");
    let manifest = sandbox.read("out/manifest.json");
    sandbox.write(
        "out/manifest.json",
        manifest.replace("\"processor\": \"", "\"processor\": \"Other "),
    );
    let threads = std::thread::available_parallelism().unwrap().get() + 1;
    let output = sandbox
        .ok(&format!("run e.toml --out out --threads {threads} --set trials={}", 12 + threads));
    for text in [output.stderr, output.stdout, sandbox.read("out/report.html")] {
        assert_has(
            &text,
            &["2 different processors", "Other ", &format!("{threads} threads but only")],
        );
    }
    let waiting = "trials = 2\nproblem.kind = 'external'\nanalysis.metrics = 'wall_seconds'
        solver = { kind = 'command', command = 'sh -c \"sleep 0.2; echo 1\"' }";
    assert!(!sandbox.run(waiting, "waiting").stderr.contains("had a processor"));
    let shared = table("trial,solver,wall_seconds,cpu_seconds,peak_memory_bytes", 4, |row| {
        format!("t{row},{},2.0{row},1.00{row},9", ["a", "b"][row / 2])
    });
    assert_has(&Compared::file(shared, "").stderr, &["had a processor for only 50%"]);
}

#[test]
fn a_proof_can_count_as_a_success_and_a_contradiction_comes_first() {
    let sandbox = Sandbox::new();
    for number in 1..=4 {
        sandbox.write(&format!("in/{number}.txt"), number.to_string());
    }
    // It calls the instances up to its second argument unsolvable.
    sandbox.write_script(
        "decide",
        r#"[ $(cat $1) -le $2 ] && s=unsolvable || s=solved; echo "{\"status\": \"$s\"}""#,
    );
    let experiment = "trials = 1\nproblem = { kind = 'external', files = 'in/*' }
        solver = { kind = 'command', command = './decide {instance} {last}', params.last = [1, 2] }\n";
    let text = sandbox.run(experiment, "out").stdout;
    let clash = "Contradiction on in/2.txt of external: command[last=1] has solved it, but command[last=2] says";
    assert!(
        unwrapped(&text).starts_with(clash) && text.matches("Contradiction").count() == 1,
        "{text}"
    );
    assert_has(&sandbox.read("out/report.html"), &[clash]);
    assert_numbers(&sandbox.rows("out/summary.csv")[1], &[("success_rate", 0.5)]);

    let both = format!("{experiment}analysis.success = ['solved', 'unsolvable']");
    assert_has(&sandbox.run(&both, "out").stderr, &["8 reused"]);
    sandbox.ok("compare out --out again");
    for folder in ["out", "again"] {
        let rows = sandbox.rows(&format!("{folder}/summary.csv"));
        assert_numbers(&rows[1], &[("success_rate", 1.0), ("successes", 4.0), ("unsolvable", 2.0)]);
    }
    sandbox.write("e.toml", both.replace("'unsolvable']", "'timeout']"));
    assert_has(
        &sandbox.exits(2, "plan e.toml").stderr,
        &["`success` cannot be `timeout`", "unsolvable"],
    );
}
