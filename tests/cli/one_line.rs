//! `sweep` and `time`, which run an experiment without a file.

use crate::support::{Sandbox, assert_has, distinct, number, row_with};

#[test]
fn a_sweep_is_the_experiment_that_it_prints_and_so_resumes_and_verifies() {
    let sandbox = Sandbox::new();
    sandbox.write_script("f.sh", "echo $(($1 * 100 + $2 % 7))");
    let line = "sweep './f.sh {x} {seed}' --trials 6";
    assert_has(&sandbox.ok(&format!("{line} x=1,2")).stdout, &["f[x=1] has the lowest cost"]);
    assert_has(&sandbox.ok(&format!("{line} x=1..3")).stderr, &["12 reused, 6 to run"]);
    sandbox.ok("verify results/f-sweep --run-commands");

    let printed = sandbox.ok(&format!("{line} x=1..3 --print")).stdout;
    assert_eq!(printed, sandbox.ok("export results/f-sweep --experiment").stdout);
    sandbox.run(&printed, "from-file");
    sandbox.assert_same_results("results/f-sweep", "from-file");
    assert_has(
        &sandbox.ok(&format!("{line} x=1..3 --maximize")).stdout,
        &["f[x=3] has the highest"],
    );
}

#[test]
fn a_value_stays_text_in_a_command_that_needs_a_shell() {
    let sandbox = Sandbox::new();
    sandbox.ok("sweep 'printf %s {x} | wc -c' 'x=a  b,$(touch made);*' --trials 1 --out out");
    let trials = sandbox.rows("out/trials.csv");
    assert_eq!(distinct(&trials, "cost"), ["4", "15"]);
    assert!(!sandbox.path("made").exists());
}

#[test]
fn a_sweep_without_an_answer_stops_and_proposes_a_pattern_that_works() {
    let sandbox = Sandbox::new();
    sandbox.write_script(
        "t.sh",
        r#"for e in 1 2; do echo "epoch $e val_acc=0.$1$e" >&2; done; echo ok"#,
    );
    let line = "sweep './t.sh {x}' x=1,2 --out out";
    let advice = sandbox.exits(1, &format!("{line} --trials 100000")).stderr;
    assert_has(&advice, &["the sweep stops", "epoch 2 val_acc=0."]);
    assert_eq!(advice.matches("failed: ").count(), 2, "{advice}");
    let flag = advice.lines().find(|line| line.starts_with("  --pattern")).unwrap();
    sandbox.ok(&format!("{line} --trials 1 {flag}"));
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "val_acc"), ["0.12", "0.22"]);
    assert_eq!(sandbox.ok("export out --curves -").stdout.matches("val_acc,epoch,").count(), 4);
}

#[test]
fn a_sweep_goes_on_past_a_cell_that_fails() {
    let sandbox = Sandbox::new();
    sandbox.exits(1, "sweep 'expr 6 / {x}' x=0,2,3 --trials 4 --out out");
    let summary = sandbox.rows("out/summary.csv");
    assert_eq!(number(row_with(&summary, &[("solver", "expr[x=0]")]), "failed"), 4.0);
    assert_eq!(sandbox.rows("out/trials.csv").len(), 12);
}

#[test]
fn mistakes_in_a_line_name_their_fix() {
    let sandbox = Sandbox::new();
    for (line, advice) in [
        ("sweep echo {x} x=1", "put the whole command in quotes"),
        ("sweep 'echo {x}' x=1 y=2", "no command uses `y`"),
        ("sweep 'echo {x}'", "give `x` a value"),
        ("sweep 'echo {x}' x=1, 2", "has an empty value"),
        ("sweep 'echo {x}' x=1 x=2", "`x` comes twice"),
        ("sweep 'echo {--x}' x=1,2", "make it true or false"),
        ("time true no-such-program", "is not found on PATH"),
    ] {
        assert_has(&sandbox.exits(2, line).stderr, &[advice]);
    }
    assert!(!sandbox.path("results").exists());
}

/// The script notes each run, and fails if another is running.
const NOTING: &str = "mkdir busy || exit 1; printf $1 >> runs; sleep $2; rmdir busy";

#[test]
fn time_warms_up_takes_turns_and_measures_afresh() {
    let sandbox = Sandbox::new();
    sandbox.write_script("n.sh", NOTING);
    let line = "time './n.sh a 0.1' './n.sh b 0' --prepare 'printf . >> prepared' --out out";
    for _ in 0..2 {
        sandbox.write("runs", "");
        sandbox.write("prepared", "");
        let output = sandbox.ok(line);
        assert_has(&output.stdout, &["./n.sh b 0 is", "times as fast [", "as ./n.sh a 0.1."]);
        assert!(!output.stdout.contains("PAR2") && !output.stderr.contains("loss"));
        let (runs, trials) = (sandbox.read("runs"), sandbox.rows("out/trials.csv").len());
        // The first turn has each command twice.
        assert_eq!((runs.len(), sandbox.read("prepared").len()), (trials + 2, trials + 2));
        assert!(["aabb", "bbaa"].contains(&&runs[..4]), "{runs}");
        assert!(runs.as_bytes()[4..].chunks(2).all(|turn| turn[0] != turn[1]), "{runs}");
        assert!(trials < 100, "the rule has not stopped");
    }
    assert!(!sandbox.read("out/report.html").contains("PAR2"));
    sandbox.ok("verify out --run-commands --sample 2 --threads 1");
}

#[test]
fn the_ratio_of_time_is_the_median_over_its_turns() {
    let sandbox = Sandbox::new();
    sandbox.ok("time 'sleep 0.01' true --trials 11 --out out");
    let timings = sandbox.rows("out/timings.csv");
    let (slow, quick) = timings.split_at(11);
    let ratio = |(a, b)| number(a, "wall_seconds") / number(b, "wall_seconds");
    let mut ratios = Vec::from_iter(slow.iter().zip(quick).map(ratio));
    ratios.sort_by(f64::total_cmp);
    let comparison = &sandbox.rows("out/time_comparisons.csv")[0];
    let is_inverted = comparison["a"] == "true";
    let effect = number(comparison, "effect");
    let found = if is_inverted { 1.0 / effect } else { effect };
    assert!((found / ratios[5] - 1.0).abs() < 1e-6, "{found} against {ratios:?}");
}

#[test]
fn time_compares_commands_at_each_value_that_they_share() {
    let sandbox = Sandbox::new();
    let output = sandbox.ok("time 'echo {n}' 'echo {n} {m}' n=1,2 m=3,4 --trials 2 --out out");
    assert_has(&output.stdout, &["With n=1,", "With n=2,", "echo 2 4", "they had 2"]);
    let summary = sandbox.rows("out/summary.csv");
    assert_eq!((distinct(&summary, "problem").len(), summary.len()), (2, 6));
}

#[test]
fn time_takes_one_command_twice_and_files_that_change() {
    let sandbox = Sandbox::new();
    sandbox.write("log", "");
    sandbox.ok("time 'date | tee -a log' 'date | tee -a log' --trials 3 --warmup 0");
    assert_eq!(sandbox.read("log").lines().count(), 6);
}

#[test]
fn time_compares_nothing_that_fails() {
    let sandbox = Sandbox::new();
    let output = sandbox.exits(1, "time true false");
    assert_has(&output.stderr, &["exit status: 1", "--exit-codes"]);
    assert_eq!(output.stdout, "");
    sandbox.ok("time true false --exit-codes 1 --trials 2");
    assert_has(&sandbox.exits(1, "time true --prepare false").stderr, &["`prepare` ended with"]);
}

#[test]
fn a_crash_inside_a_pipe_is_a_failure_but_a_reader_that_has_enough_is_none() {
    let sandbox = Sandbox::new();
    sandbox.write_script("f.sh", "echo $1; [ $1 = 2 ]");
    sandbox.exits(1, "sweep './f.sh {x} | cat' x=1,2 --trials 1 --out out");
    let rows = sandbox.rows("out/trials.csv");
    assert_eq!([&rows[0]["status"], &rows[1]["status"]], ["failed", "finished"]);
    sandbox.exits(1, "time 'no-such-program | cat' true");
    sandbox.ok("time 'yes | head -n 1' --trials 2");
    sandbox.ok("sweep 'yes 7 | head -n 1' --trials 1 --out enough");
    assert_eq!(number(&sandbox.rows("enough/trials.csv")[0], "cost"), 7.0);
    sandbox.exits(2, "time true --build 'false | cat'");
}

#[test]
fn a_script_stops_at_a_crash_and_skips_nothing_after_an_allowed_exit_code() {
    let sandbox = Sandbox::new();
    for command in [
        "false; echo 1",
        "false | cat && echo 1",
        "false && true | cat && echo 1",
        "true | false; echo 1",
        "(false; true); echo 1 | cat",
    ] {
        sandbox.exits(1, &format!("sweep '{command}' --trials 1 --fresh --out out"));
        assert_has(&sandbox.rows("out/trials.csv")[0]["error"], &["exit status: 1"]);
    }
    for command in [
        "yes | head -n 1; echo 7",
        "false || true; echo 7",
        "yes|head -n 1&&echo 7",
        "[[ a || b && c ]] && echo 7",
    ] {
        sandbox.ok(&format!("sweep '{command}' --trials 1 --fresh --out out"));
        assert_eq!(number(&sandbox.rows("out/trials.csv")[0], "cost"), 7.0);
    }
    sandbox.ok("time 'false; touch reached' --exit-codes 1 --trials 1");
    assert!(sandbox.path("reached").exists());
    sandbox.ok("time 'cat lines' --prepare 'yes | head -n 2 > lines' --trials 1");
    sandbox.exits(1, "time true --prepare 'false; true | cat'");
}

#[test]
fn the_experiment_that_time_has_stored_notices_edits_once_it_is_exported() {
    let sandbox = Sandbox::new();
    sandbox.write("a.sh", ". ./b.sh");
    sandbox.write("b.sh", ":");
    sandbox.ok("time 'sh a.sh' --trials 3");
    sandbox.write("time.toml", sandbox.ok("export results/time --experiment").stdout);
    for edit in ["printf x >> runs", "printf y >> runs"] {
        sandbox.write("b.sh", edit);
        sandbox.ok("run time.toml --out results/time --fresh");
    }
    sandbox.write("b.sh", "printf z >> runs");
    sandbox.ok("run time.toml --out results/time");
    assert!(sandbox.read("runs").ends_with("zzz"));
}

#[test]
fn a_nan_in_a_nested_result_is_lost_for_that_metric_alone() {
    let sandbox = Sandbox::new();
    // With x=2 the loss is lower, but most trials diverge.
    let script = r#"loss=$((10 - 4 * $1 + $2 % 3)); [ $1 = 2 ] && [ $2 -gt 12 ] && loss=NaN
        echo "{\"val\": {\"loss\": $loss, \"acc\": $(($1 * 10 + $2 % 3))}}" > $3/m.json"#;
    sandbox.write_script("f.sh", script);
    let line = "sweep './f.sh {x} {repetition} {dir}' x=1,2 --result m.json --out out --metrics";
    let winner = |folder: &str| {
        let summary = sandbox.rows(&format!("{folder}/summary.csv"));
        row_with(&summary, &[("rank", "1")])["solver"].clone()
    };
    let output = sandbox.ok(&format!("{line} val_loss"));
    assert!(!output.stdout.contains("f[x=2] has the lowest"), "{}", output.stdout);
    assert_eq!(winner("out"), "f[x=1]");
    sandbox.ok("verify out --run-commands");
    sandbox.ok("compare out/trials.csv --metrics val_loss --out compared");
    assert_eq!(winner("compared"), "f[x=1]");
    sandbox.ok(&format!("{line} val_acc"));
    assert_eq!(winner("out"), "f[x=2]");
}

#[test]
fn a_small_peak_of_memory_is_shown_as_a_bound_and_not_as_a_sample() {
    let output = Sandbox::new().ok("time 'sleep 0.1' --trials 2");
    assert_has(&output.stdout, &["≤"]);
}

#[test]
fn the_file_that_time_prints_resumes_only_until_a_script_is_edited() {
    let sandbox = Sandbox::new();
    sandbox.write("a.sh", ":");
    sandbox.write("e.toml", sandbox.ok("time 'sh a.sh' --trials 3 --print").stdout);
    sandbox.ok("run e.toml");
    assert_has(&sandbox.ok("run e.toml").stderr, &["3 stored trials reused"]);
    sandbox.write("a.sh", ": edited");
    assert_has(&sandbox.ok("run e.toml").stderr, &["changed since the last run: a.sh"]);
}

#[test]
fn a_metric_with_a_declared_direction_decides_the_order() {
    let sandbox = Sandbox::new();
    sandbox.write_script("f.sh", r#"echo "{\"acc\": $1, \"loss\": $1}""#);
    let output = sandbox.ok("sweep './f.sh {x}' x=1,2 --trials 8 --minimize loss");
    assert!(output.stdout.starts_with("f[x=1] has the lowest loss"), "{}", output.stdout);
}

#[test]
fn a_command_with_a_pipe_finds_its_inputs_from_the_folder_of_a_trial() {
    let sandbox = Sandbox::new();
    sandbox.write("f.sh", "echo $(($(cat ${1#*=}) * $2)) > result.txt");
    sandbox.write("data.txt", "7");
    for stale in ["log", "result.txt"] {
        sandbox.write(stale, "1");
    }
    let command = "sh f.sh --in=data.txt {x} | tee log; cat result.txt";
    sandbox.ok(&format!("sweep '{command}' x=2,3 --in-dir --trials 1 --out out"));
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "cost"), ["14", "21"]);
    assert_eq!(sandbox.read("log"), "1");
}
