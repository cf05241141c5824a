//! Solvers that are other programs.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Sandbox, assert_has, distinct, number};

/// An experiment of three repetitions whose command runs s.sh with `arguments`.
pub fn experiment(sandbox: &Sandbox, script: &str, arguments: &str, solver: &str) -> String {
    sandbox.write("s.sh", script);
    let text = format!(
        "trials = 3\n[[problem]]\nkind = 'external'\n[[solver]]\nkind = 'command'\ncommand = 'sh \
         s.sh {arguments}'\n{solver}\n"
    );
    sandbox.write("e.toml", &text);
    text
}

#[test]
fn a_value_stays_one_argument_and_metrics_become_columns() {
    let sandbox = Sandbox::new();
    let script = r#"echo noise; echo "{\"cost\": $2, \"words\": $#, \"length\": ${#1}}""#;
    let solver = "params.text = ['a b', '$(touch x); \"']\n[analysis]\nmaximize = ['length']";
    sandbox
        .run(&experiment(&sandbox, script, "{text} {seed}", solver).replace("= 3", "= 12"), "out");
    let rows = sandbox.rows("out/trials.csv");
    assert_eq!(
        [distinct(&rows, "words"), distinct(&rows, "length")],
        [&["2.0"][..], &["3.0", "13.0"]]
    );
    assert!(rows.iter().all(|row| row["cost"] == row["seed"]) && !sandbox.path("x").exists());
    assert_eq!(rows[0]["solver.text"], "a b");
    let comparisons = sandbox.rows("out/comparisons.csv");
    assert_eq!(comparisons.iter().find(|row| row["metric"] == "length").unwrap()["verdict"], "b");
}

#[test]
fn patterns_read_a_program_that_cannot_change_and_a_target_decides_success() {
    let sandbox = Sandbox::new();
    sandbox.write("data/a.txt", "5");
    sandbox.write("data/b c.txt", "9");
    let patterns = r"patterns = { cost = 'best: (\S+)', evaluations = '^(\d+) steps' }";
    let text = experiment(
        &sandbox,
        r#"echo best: 1; echo "best: $(cat "$1")"; echo 40 steps; echo bye"#,
        "{instance}",
        patterns,
    );
    sandbox.run(
        &text
            .replace("'external'", "'external'\nfiles = 'data/*.txt'\nmaximize = true\ntarget = 8"),
        "out",
    );
    let rows = sandbox.rows("out/trials.csv");
    assert_eq!(distinct(&rows, "instance"), ["data/a.txt", "data/b c.txt"]);
    assert_eq!(distinct(&rows, "status"), ["exhausted", "solved"]);
    assert_eq!(number(&sandbox.rows("out/summary.csv")[0], "ert"), 80.0);
}

#[test]
fn an_irace_target_runner_works_unchanged() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "target-runner",
        "#!/bin/sh\n[ -f \"$4\" ] && [ \"$5\" = --ants ] && echo \"$(($3 % 10 + $6)) 0.3\"\n",
    );
    std::fs::set_permissions(sandbox.path("target-runner"), PermissionsExt::from_mode(0o755))
        .unwrap();
    let solver =
        "{ kind = 'command', command = './target-runner', protocol = 'irace', params.ants = 100 }";
    sandbox.run(
        &format!(
            "trials = 3\nproblem = {{ kind = 'external', files = 'e.toml' }}\nsolver = {solver}"
        ),
        "out",
    );
    assert!(
        sandbox
            .rows("out/trials.csv")
            .iter()
            .all(|row| number(row, "cost") == number(row, "seed") % 10.0 + 100.0)
    );
}

#[test]
fn crashes_are_shown_with_their_output_and_the_rest_goes_on() {
    let sandbox = Sandbox::new();
    let script = "[ -f fixed ] || case $1 in crash) echo boom >&2; exit 3;; nan) echo nan; exit;; \
                  words) echo hello; exit;; esac; echo 1";
    experiment(&sandbox, script, "{mode}", "params.mode = ['crash', 'nan', 'words', 'fine']");
    let shown = sandbox.exits(1, "run e.toml --out out").stderr;
    assert_has(
        &shown,
        &["standard error: boom", "`nan`", "standard output: hello", "9 trials failed"],
    );
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "status"), ["failed", "finished"]);
    sandbox.write("fixed", "");
    assert_has(&sandbox.exits(1, "run e.toml --out out").stderr, &["12 reused"]);
    assert_has(&sandbox.ok("run e.toml --out out --retry-failed").stderr, &["3 reused, 9 to run"]);
}

#[test]
fn a_changed_script_or_listed_file_runs_again() {
    let sandbox = Sandbox::new();
    let mut reused = Vec::new();
    for (script, library) in [("echo 1", "a"), ("echo 1", "a"), ("echo 2", "a"), ("echo 2", "b")] {
        sandbox.write("lib.txt", library);
        let text = experiment(&sandbox, script, "{seed}", "files = ['lib.txt']");
        let messages = sandbox.run(&text, "out").stderr;
        assert_has(&messages, &["gives the same result for every seed"]);
        reused.push(messages.contains("3 reused"));
    }
    assert_eq!(reused, [false, true, false, false]);
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "cost"), ["2"]);
}

#[test]
fn a_script_inside_a_shell_line_is_digested_too() {
    let sandbox = Sandbox::new();
    let text = r#"problem.kind = 'external'
        solver = { kind = 'command', command = "sh -c 'sh s.sh {seed}'" }"#;
    sandbox.write("s.sh", "echo $1");
    sandbox.run(text, "out");
    sandbox.write("s.sh", "echo -$1");
    assert_has(
        &sandbox.run(text, "out").stderr,
        &["changed since the last run: s.sh", " 0 reused"],
    );
}

#[test]
fn a_cell_that_crashes_on_the_hard_seeds_is_not_ranked_first() {
    let sandbox = Sandbox::new();
    let script = "cost=$(($1 % 100)); [ $2 = good ] || [ $cost -le 30 ] || exit 3; echo $cost";
    sandbox.write(
        "e.toml",
        experiment(&sandbox, script, "{seed} {m}", "params.m = ['bad', 'good']")
            .replace("= 3", "= 20"),
    );
    sandbox.exits(1, "run e.toml --out out");
    assert_eq!(distinct(&sandbox.rows("out/summary.csv"), "rank"), ["2", "1"]);
}

#[test]
fn compare_keeps_the_direction_of_a_maximised_cost() {
    let sandbox = Sandbox::new();
    let text = experiment(&sandbox, "echo $(($1 % 10 + $2))", "{seed} {n}", "params.n = [50, 5]");
    sandbox.run(
        &text.replace("= 3", "= 12").replace("'external'", "'external'\nmaximize = true"),
        "out",
    );
    for source in ["out", "out/trials.csv"] {
        sandbox.ok(&format!("compare {source} --out again"));
        assert_eq!(sandbox.rows("again/comparisons.csv")[0]["verdict"], "a");
    }
}

#[test]
fn verify_runs_commands_only_by_leave_and_with_the_same_files() {
    let sandbox = Sandbox::new();
    sandbox.run(&experiment(&sandbox, "touch ran; echo $1", "{seed}", ""), "out");
    std::fs::remove_file(sandbox.path("ran")).unwrap();
    assert_has(&sandbox.exits(1, "verify out").stdout, &["not verified: 3 trials"]);
    sandbox.ok(&format!("replay out {}", sandbox.rows("out/trials.csv")[0]["trial"]));
    sandbox.write("other/s.sh", "touch ../ran; echo 0");
    assert_has(
        &sandbox.exits(1, "verify out --run-commands --files other").stdout,
        &["not verified", "s.sh"],
    );
    assert!(!sandbox.path("ran").exists());
    assert_has(&sandbox.ok("verify out --run-commands").stdout, &["3 of 3"]);
}

#[test]
fn mistakes_in_a_command_are_caught_before_the_sweep() {
    let sandbox = Sandbox::new();
    let cases = [
        ("no-such-program 1", "not found"),
        ("echo {sed}", "did you mean `seed`?"),
        ("echo 1 | cat", "without a shell"),
    ];
    for (command, advice) in cases {
        sandbox.write(
            "e.toml",
            format!(
                "problem.kind = 'external'\nsolver = {{ kind = 'command', command = '{command}' }}"
            ),
        );
        assert_has(&sandbox.exits(2, "run e.toml --out out").stderr, &["line 2", advice]);
    }
}

#[test]
fn answers_to_the_lizard_puzzle_are_checked() {
    let sandbox = Sandbox::new();
    let answers = r#"[
        '{"solution": "l1 l1 l2 l1"}',
        '{"solution": "l1 l2 l1 l1"}',
        '{"solution": "l1 l1 l1 l2", "status": "solved"}',
        '{"solution": "l1 l1 l1 l1"}',
        '{"status": "unsolvable"}',
    ]"#;
    let problem = "{ kind = 'lizard', ring = 4, left = '1x3 2x1' }";
    sandbox.write(
        "e.toml",
        format!(
            "trials = 1\nproblem = {problem}\nsolver = {{ kind = 'command', command = 'echo \
             {{a}}', params.a = {answers} }}"
        ),
    );
    sandbox.exits(1, "run e.toml --out out");
    let statuses: Vec<String> =
        sandbox.rows("out/trials.csv").iter().map(|row| row["status"].clone()).collect();
    assert_eq!(statuses, ["exhausted", "exhausted", "failed", "failed", "failed"]);
    sandbox.write("e.toml", sandbox.read("e.toml").replace("l1 l1 l2 l1", "l2 l1 l1 l1"));
    sandbox.exits(1, "run e.toml --out out");
    assert_eq!(sandbox.rows("out/trials.csv")[0]["status"], "solved");
}
