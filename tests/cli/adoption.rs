//! After an edit, `run` explains why stored trials no longer match, and reuses those that it can.

use crate::support::{Sandbox, assert_has, distinct};

/// Counts its starts in a file that the command line does not name.
const SCRIPT: &str = "echo >> starts; echo $(($1 % 10 + $2))";
const EXPERIMENT: &str = "trials = 5
[[problem]]
kind = 'external'
[[solver]]
kind = 'command'
command = 'sh s.sh {seed} {x}'
params.x = [0, 3]
";

fn after_a_run(experiment: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.sh", SCRIPT);
    sandbox.run(experiment, "out");
    sandbox
}

fn starts(sandbox: &Sandbox) -> usize {
    sandbox.read("starts").lines().count()
}

fn adoptions(sandbox: &Sandbox) -> Vec<serde_json::Value> {
    let manifest: serde_json::Value =
        serde_json::from_str(&sandbox.read("out/manifest.json")).unwrap();
    manifest["adopted"].as_array().unwrap().clone()
}

#[test]
fn trialgrids_own_advice_costs_no_rerun() {
    let in_problem =
        |text: &str, keys: &str| text.replace("[[solver]]", &format!("{keys}\n[[solver]]"));
    let with_target = in_problem(EXPERIMENT, "target = 6");
    let edits = [
        (EXPERIMENT, format!("{EXPERIMENT}deterministic = true\nname = 'renamed'")),
        (EXPERIMENT, format!("{EXPERIMENT}ignore = 'log'")),
        (EXPERIMENT, in_problem(EXPERIMENT, "maximize = true")),
        (EXPERIMENT, with_target.clone()),
        (&with_target, in_problem(&with_target, "maximize = true")),
    ];
    for (before, after) in edits {
        let sandbox = after_a_run(before);
        sandbox.write("e.toml", &after);
        assert_has(&sandbox.ok("plan e.toml --out out").stdout, &["10 done in out, 0 to run"]);
        assert_has(&sandbox.run(&after, "out").stderr, &["costs no rerun", "10 reused"]);
        assert_eq!(starts(&sandbox), 10);
        assert_eq!(adoptions(&sandbox)[0]["reason"], "harmless");
        sandbox.run(&after, "anew");
        sandbox.assert_same_results("out", "anew");
    }
}

#[test]
fn ignoring_an_output_brings_back_the_trials_from_before_it_was_tracked() {
    let text = EXPERIMENT.replace("{x}'", "{x} run.log'");
    let sandbox = Sandbox::new();
    sandbox.write("s.sh", format!("echo >> $3; {SCRIPT}"));
    sandbox.run(&text, "out");
    let stopped = sandbox.exits(2, "run e.toml --out out").stderr;
    assert_has(&stopped, &["run.log (new among its files)", "`ignore = \"run.log\"`"]);
    assert_has(&sandbox.run(&format!("{text}ignore = '*.log'"), "out").stderr, &["10 reused"]);
}

#[test]
fn keep_adopts_trials_after_an_edit_of_a_script_a_program_or_a_command_line() {
    let text = EXPERIMENT.replace("sh s.sh", "./shell s.sh");
    let sandbox = Sandbox::new();
    sandbox.write_script("shell", "exec sh \"$@\"");
    sandbox.write("s.sh", SCRIPT);
    sandbox.run(&text, "out");
    let edits: [(&str, &dyn Fn()); 3] = [
        ("s.sh", &|| sandbox.write("s.sh", format!("# a comment\n{SCRIPT}"))),
        ("./shell", &|| sandbox.write_script("shell", "# upgraded\nexec sh \"$@\"")),
        ("`command` (was", &|| sandbox.write("e.toml", text.replace("{x}'", "{x} --quiet'"))),
    ];
    for (round, (reason, edit)) in edits.into_iter().enumerate() {
        edit();
        let why = format!("changed since the last run: {reason}");
        assert_has(&sandbox.ok("plan e.toml --out out").stdout, &[&why, "--keep", "10 to run"]);
        assert_has(&sandbox.ok("run e.toml --out out --keep").stderr, &[&why, "10 reused"]);
        let record = &adoptions(&sandbox)[round];
        assert!(record["reason"] == "keep" && record["trials"] == 10);
    }
    assert_has(&sandbox.ok("run e.toml --out out").stderr, &["10 reused"]);
    assert_eq!(starts(&sandbox), 10);
    assert_has(&sandbox.read("out/report.html"), &["--keep called harmless: s.sh"]);
    assert_has(&sandbox.ok("verify out --run-commands").stdout, &["10 of 10"]);
    sandbox.ok("run e.toml --out anew");
    sandbox.assert_same_results("out", "anew");
}

#[test]
fn keep_still_works_after_a_run_without_it_has_begun() {
    let sandbox = after_a_run(EXPERIMENT);
    sandbox.write("s.sh", format!("# a comment\n{SCRIPT}"));
    sandbox.ok("run e.toml --out out --shard 1/5");
    assert_has(&sandbox.ok("run e.toml --out out --keep").stderr, &["adopting 8", "10 reused"]);
}

#[test]
fn keep_speaks_only_of_the_last_edit() {
    let sandbox = after_a_run(EXPERIMENT);
    sandbox.write("s.sh", "echo 100");
    sandbox.run(&EXPERIMENT.replace("trials = 5", "trials = 2"), "out");
    sandbox.write("s.sh", "# a comment\necho 100");
    sandbox.write("e.toml", EXPERIMENT);
    assert_has(&sandbox.ok("run e.toml --out out --keep").stderr, &["4 reused, 6 to run"]);
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "cost"), ["100"]);
}

#[test]
fn keep_adopts_nothing_that_the_rows_would_misstate() {
    let single = EXPERIMENT.replace("[0, 3]", "0");
    let annealing = "trials = 5\nproblem.kind = 'lizard'\nsolver.kind = 'annealing'\n";
    let edits = [
        (&*single, single.replace("x = 0", "x = 1"), "`params.x` (was 0, is 1)"),
        (&single, format!("seed = 4\n{single}"), "`seed` (was 0, is 4)"),
        (&single, format!("{single}budget.seconds = 9"), "`budget.seconds` (was not set, is 9)"),
        (annealing, format!("{annealing}solver.temperature = 0.77"), "is 0.77)"),
    ];
    for (before, after, reason) in edits {
        let sandbox = after_a_run(before);
        sandbox.write("e.toml", after);
        assert_has(&sandbox.ok("run e.toml --out out --keep").stderr, &[reason, " 0 reused"]);
        assert!(adoptions(&sandbox).is_empty());
    }
}

#[test]
fn an_edited_instance_is_kept_only_where_no_seed_is_used() {
    for (argument, reused) in [("7", "5 reused"), ("{seed}", " 0 reused")] {
        let sandbox = Sandbox::new();
        sandbox.write("a.txt", "one");
        let solver = format!("solver = {{ kind = 'command', command = 'echo {argument}' }}");
        let problem = "problem = { kind = 'external', files = 'a.txt' }";
        sandbox.run(&format!("trials = 5\n{problem}\n{solver}"), "out");
        sandbox.write("a.txt", "one # a comment");
        assert_has(&sandbox.ok("run e.toml --out out --keep").stderr, &["run: a.txt", reused]);
    }
}

#[test]
fn a_tuning_keeps_its_race_and_its_confirmation() {
    let sandbox = Sandbox::new();
    sandbox.write("s.sh", SCRIPT);
    sandbox.write("e.toml", EXPERIMENT);
    sandbox.ok("tune e.toml --out out");
    let before = starts(&sandbox);
    sandbox.write("s.sh", format!("# a comment\n{SCRIPT}"));
    sandbox.ok("tune e.toml --out out --keep");
    assert_eq!(starts(&sandbox), before);
}

#[test]
fn keep_for_one_solver_takes_nothing_older_from_another() {
    let sandbox = Sandbox::new();
    let experiment = |trials: u32| {
        let solver =
            |name| format!("{{ kind = 'command', name = '{name}', command = 'sh {name}.sh' }}");
        let solvers = [solver("a"), solver("b")].join(", ");
        format!("trials = {trials}\nproblem.kind = 'external'\nsolver = [{solvers}]")
    };
    sandbox.write("a.sh", "echo 1");
    sandbox.write("b.sh", "echo 7");
    sandbox.run(&experiment(6), "out");
    sandbox.write("a.sh", "echo 2");
    sandbox.run(&experiment(3), "out");
    sandbox.write("b.sh", "echo 7 # a comment");
    sandbox.write("e.toml", experiment(6));
    sandbox.ok("run e.toml --out out --keep");
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "cost"), ["2", "7"]);
}

#[test]
fn adopted_trials_stay_in_their_shards() {
    let sandbox = Sandbox::new();
    let run_shards = |text: &str, flag: &str| {
        sandbox.write("e.toml", text);
        for shard in 1..=3 {
            sandbox.ok(&format!("run e.toml --shard {shard}/3 --out s{shard} {flag}"));
        }
    };
    // With two repetitions, each series is absent from one shard.
    let text =
        EXPERIMENT.replace("[0, 3]", "[0, 1, 2, 3, 4, 5]").replace("trials = 5", "trials = 2");
    sandbox.write("s.sh", SCRIPT);
    run_shards(&text, "");
    let text = format!("{text}deterministic = true");
    run_shards(&text, "");
    sandbox.write("s.sh", format!("# a comment\n{SCRIPT}"));
    run_shards(&text, "--keep");
    assert_eq!(starts(&sandbox), 12);
    run_shards(&text.replace("trials = 2", "trials = 4"), "");
    assert_eq!(starts(&sandbox), 24);
    sandbox.ok("merge s1 s2 s3 --out merged");
    sandbox.ok("run e.toml --out whole");
    sandbox.assert_same_results("merged", "whole");
}

#[test]
fn keep_passes_over_a_version_that_only_crashed() {
    let sandbox = after_a_run(EXPERIMENT);
    sandbox.write("s.sh", "exit 3");
    sandbox.exits(1, "run e.toml --out out");
    sandbox.write("s.sh", format!("# mended\n{SCRIPT}"));
    let messages = sandbox.ok("run e.toml --out out --keep").stderr;
    assert!(messages.contains("10 reused") && !messages.contains("`ignore`"), "{messages}");
}
