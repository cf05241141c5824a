//! What the numbers that a command reports mean.

use crate::support::{Sandbox, assert_has, distinct, number};

/// Two cells, `x=1` and `x=2`. In `reply`, `$v` is about 100 times x.
fn study(reply: &str, problem_keys: &str, rest: &str) -> Sandbox {
    let sandbox = Sandbox::detailed();
    let reply = reply.replace('"', "\\\"");
    sandbox.write("solve.sh", format!("v=$((100 * $1 + $2 % (9 + $1)))\necho \"{reply}\""));
    let experiment = format!(
        "trials = 40
        problem = {{ kind = 'external'{problem_keys} }}
        solver = {{ kind = 'command', command = 'sh solve.sh {{x}} {{seed}}', params.x = [1, 2] }}
        {rest}"
    );
    sandbox.write("e.toml", experiment);
    sandbox
}

/// Each metric with its verdict on `x=1` against `x=2`.
fn verdicts(sandbox: &Sandbox) -> Vec<String> {
    let rows = sandbox.rows("out/comparisons.csv");
    rows.iter().map(|row| format!("{}: {}", row["metric"], row["verdict"])).collect()
}

fn tuned(sandbox: &Sandbox) -> Vec<String> {
    sandbox.ok("tune e.toml --out tuned");
    distinct(&sandbox.rows("tuned/trials.csv"), "solver")
}

#[test]
fn a_released_name_keeps_its_direction_and_hides_nothing() {
    let reply = r#"{"cost": $v, "latency": $v, "ev": $v}"#;
    let sandbox = study(reply, "", "");
    assert_has(&sandbox.ok("run e.toml --out out").stdout, &["better for ev by the name alone"]);
    assert_eq!(verdicts(&sandbox), ["cost: a", "ev: b", "latency: a"]);
    assert_eq!(tuned(&sandbox), ["command[x=1]"]);

    let declared = study(reply, "", "analysis.minimize = ['ev']");
    assert!(!declared.ok("run e.toml --out out").stdout.contains("by the name"));
    assert_eq!(verdicts(&declared), ["cost: a", "ev: a", "latency: a"]);
}

#[test]
fn renaming_a_declared_metric_changes_nothing() {
    let comparisons = |name: &str| {
        let sandbox =
            study(&format!(r#"{{"{name}": $v}}"#), "", &format!("analysis.maximize = ['{name}']"));
        sandbox.ok("run e.toml --out out");
        sandbox.read("out/comparisons.csv").replace(&format!(",{name},"), ",")
    };
    assert_eq!(comparisons("ev"), comparisons("score"));
    assert_eq!(comparisons("regret"), comparisons("score"));
}

#[test]
fn by_mean_chooses_the_test() {
    let sandbox = study("$v", "", "analysis.by_mean = ['cost']");
    sandbox.ok("run e.toml --out out");
    assert_eq!(distinct(&sandbox.rows("out/comparisons.csv"), "test"), ["paired t"]);
}

#[test]
fn a_sole_metric_takes_the_direction_of_the_problem() {
    let reply = r#"{"score": $v}"#;
    for stop in ["", "stop = { when = 'decided', metric = 'score' }"] {
        let sandbox = study(reply, ", maximize = true", stop);
        let output = sandbox.ok("run e.toml --out out --set trials=80");
        assert_has(&output.stdout, &["score (higher is better): command[x=2]"]);
        assert_eq!(verdicts(&sandbox), ["score: b"]);
        sandbox.ok("verify out --run-commands");
    }
    assert_eq!(tuned(&study(reply, ", maximize = true", "")), ["command[x=2]"]);
}

#[test]
fn a_plain_name_gives_every_command_the_same_direction() {
    let reply = r#"{"accuracy": $v, "epochs": 3, "fit_seconds": $v}"#;
    for keys in ["", "analysis.by_mean = ['accuracy']"] {
        let sandbox = study(reply, "", keys);
        assert_has(
            &sandbox.ok("run e.toml --out out").stdout,
            &["command[x=2] has the highest accuracy"],
        );
        assert_eq!(verdicts(&sandbox), ["accuracy: b", "epochs: undecided", "fit_seconds: a"]);
        assert_eq!(tuned(&sandbox), ["command[x=2]"]);
        assert_has(
            &sandbox.ok("replay out best").stderr,
            &["the highest accuracy", "command[x=2]"],
        );
        for arguments in ["out", "out/trials.csv", "out/trials.csv --by-mean accuracy"] {
            let printed = sandbox.ok(&format!("compare {arguments}")).stdout;
            assert_has(&printed, &["command[x=2] has the highest accuracy"]);
        }
    }
}

#[test]
fn the_best_trial_is_the_best_by_its_metric_where_success_tells_no_trials_apart() {
    for (status, reason) in
        [("exhausted", "the highest"), ("solved", "the success with the highest")]
    {
        let sandbox = study(&format!(r#"{{"status": "{status}", "accuracy": $v}}"#), "", "");
        sandbox.ok("run e.toml --out out");
        let mut rows = sandbox.rows("out/trials.csv");
        rows.sort_by(|a, b| number(b, "accuracy").total_cmp(&number(a, "accuracy")));
        let replayed = sandbox.ok("replay out best");
        assert_has(&replayed.stderr, &[&format!("{reason} accuracy of"), "command[x=2]"]);
        assert_has(&replayed.stdout, &[&format!("accuracy {}", number(&rows[0], "accuracy"))]);
        assert_eq!(tuned(&sandbox), ["command[x=2]"]);
    }
}

#[test]
fn without_a_direction_nobody_wins_and_nothing_is_chosen() {
    let sandbox = study(r#"{"score": $v}"#, "", "");
    let printed = sandbox.ok("run e.toml --out out").stdout;
    assert_has(&printed, &["On score, command[x=2] is higher than command[x=1]: 20"]);
    assert_eq!(verdicts(&sandbox), ["score: lower"]);
    let summary = sandbox.rows("out/summary.csv");
    assert_eq!(distinct(&summary, "winner"), ["false"]);
    assert_eq!(distinct(&summary, "could_be_best"), ["true"]);
    for command in [
        "tune e.toml --out halved",
        "tune e.toml --out searched --method model --budget 40",
        "run e.toml --out out --confirm",
        "run e.toml --out out --until-decided",
        "replay out best",
    ] {
        assert_has(&sandbox.exits(2, command).stderr, &[r#"add `maximize = ["score"]` or"#]);
    }
    assert_has(&sandbox.exits(2, "diff out out").stderr, &["give --higher score or --lower score"]);
    sandbox.ok("diff out out --higher score");

    let declared = study(r#"{"score": $v}"#, "", "analysis.minimize = ['score']");
    assert_eq!(declared.ok("run e.toml --out out --quiet").stderr, "");
    assert_eq!(verdicts(&declared), ["score: a"]);
}

#[test]
fn evaluations_are_compared_without_a_notion_of_success() {
    let sandbox =
        study(r#"{"cost": -$v, "evaluations": $v}"#, "", "analysis.metrics = ['evaluations']");
    sandbox.ok("run e.toml --out out");
    assert_eq!(verdicts(&sandbox), ["evaluations: a"]);
    assert_eq!(tuned(&sandbox), ["command[x=1]"]);
}

#[test]
fn a_metric_that_no_trial_reports_is_an_error_and_the_trials_are_kept() {
    for (keys, advice) in [
        (
            "analysis.metrics = ['cots']",
            "line 4: no trial has reported a metric `cots`; did you mean `cost`?",
        ),
        ("analysis.metrics = ['cost', 'quality']", "a metric `quality`"),
        ("analysis.metrics = ['success']", "no trial has a value of `success`"),
        ("analysis.metrics = ['error']", "did you mean `reported_error`?"),
        ("analysis.maximize = ['acuracy']", "did you mean `accuracy`?"),
        ("stop = { when = 'decided', metric = 'quality' }", "a metric `quality`"),
    ] {
        let sandbox = study(r#"{"cost": $v, "accuracy": $v, "error": 1}"#, "", keys);
        assert_has(&sandbox.exits(2, "run e.toml --out out").stderr, &[advice, "trials are kept"]);
        if !keys.starts_with("stop") {
            for method in ["halving", "model"] {
                let command = format!("tune e.toml --out tuned --method {method} --budget 40");
                assert_has(&sandbox.exits(2, &command).stderr, &["trials are kept"]);
            }
            assert!(!sandbox.path("tuned/tuned.toml").exists(), "{keys}");
        }
        sandbox.ok("report out");
        let stored = sandbox.rows("out/trials.csv").len();
        sandbox.write("e.toml", sandbox.read("e.toml").replace(keys, ""));
        assert!(stored > 0 && !sandbox.ok("run e.toml --out out").stderr.contains(": 0 reused"));
    }
}

#[test]
fn a_slip_of_the_pen_ends_a_long_run_early() {
    let sandbox = study("$v", "", "analysis.metrics = ['cots']");
    sandbox.write("e.toml", sandbox.read("e.toml").replace("trials = 40", "trials = 100_000"));
    sandbox.exits(2, "run e.toml --out out");
    assert!((2..100_000).contains(&sandbox.rows("out/trials.csv").len()));
}

#[test]
fn patterns_tell_before_any_trial_what_can_be_reported() {
    let sandbox = study("$v", "", "analysis.metrics = ['cots']");
    let experiment =
        sandbox.read("e.toml").replace("params.x", r"patterns.cost = '(\d+)', params.x");
    sandbox.write("e.toml", experiment);
    for command in ["plan", "run", "tune"] {
        let output = sandbox.exits(2, &format!("{command} e.toml --out out"));
        assert_has(&output.stderr, &["no command reports a metric `cots`"]);
    }
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_metric_that_only_some_trials_report_is_no_error() {
    let sandbox = study("$v", "", "analysis = { metrics = ['cost', 'late'], maximize = ['f1'] }");
    let script = r#"[ $1 = 2 -a $(($2 % 8)) = 0 ] && echo '{"cost": 1, "late": 1}' || echo 2"#;
    sandbox.write("solve.sh", script);
    assert_has(&sandbox.ok("run e.toml --out out").stderr, &["no trial has reported `f1`"]);
}

#[test]
fn a_late_metric_with_a_name_like_another_does_not_bar_the_run() {
    // Only the eleventh trial of a cell reports `gap_ub`.
    let script = r#"echo >> $1.count; sleep 0.02
        [ $(wc -l < $1.count) = 11 ] && echo '{"gap_ub": 1}' || echo '{"gap_lb": 1}'"#;
    let both = study("", "", "analysis.metrics = ['gap_lb', 'gap_ub']");
    both.write("solve.sh", script);
    both.ok("run e.toml --out out --threads 1");

    let one = study("", "", "analysis.metrics = ['gap_ub']");
    one.write("solve.sh", script);
    one.call("run e.toml --out out --threads 1");
    one.ok("run e.toml --out out --threads 1");
}

#[test]
fn a_race_goes_by_the_mean_where_that_is_asked_for() {
    let sandbox = study("", ", params.p = [1, 2]", "analysis.by_mean = ['cost']");
    // x=1 is lower in three trials of four, and far higher in the fourth.
    sandbox.write("solve.sh", "[ $1 = 2 ] && echo 10 || echo $(($2 % 4 == 0 ? 30 : 9))");
    assert_eq!(tuned(&sandbox), ["command[x=2]"]);
}

#[test]
fn a_stopping_rule_says_that_crashes_bar_a_verdict_and_gives_no_vain_advice() {
    let sandbox = study("", "", "stop.when = 'decided'");
    sandbox.write(
        "solve.sh",
        "[ $1 = 1 -a $(($2 % 8)) = 0 ] && exit 3; echo $((100 * $1 + $2 % (9 + $1)))",
    );
    let text = sandbox.exits(1, "run e.toml --out out --set trials=80").stdout;
    assert_has(&text, &[" 1 command 1 80 ", "the cell with more of them cannot win"]);
    assert_eq!(sandbox.rows("out/comparisons.csv")[0]["more_needed"], "");
}

#[test]
fn a_race_in_which_everything_crashes_has_no_winner() {
    let sandbox = study("nothing", "", "");
    assert_has(&sandbox.exits(1, "tune e.toml --out tuned").stderr, &["none wins"]);
    assert!(!sandbox.path("tuned/tuned.toml").exists());
}

#[test]
fn contradictory_declarations_are_refused() {
    for (keys, message) in [
        ("analysis = { maximize = ['a'], minimize = ['a'] }", "under both"),
        ("analysis.minimize = ['cost']", "set `maximize` in the problem"),
        ("analysis.by_mean = ['success']", "tests of its own"),
        ("analysis.scale = 'relatve'", "did you mean `relative`?"),
        ("analysis.scale = 'relative'\nstop.when = 'decided'", "absolute differences"),
    ] {
        assert_has(&study("$v", "", keys).exits(2, "plan e.toml").stderr, &[message]);
    }
}
