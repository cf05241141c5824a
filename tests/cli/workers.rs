//! Programs that stay alive from trial to trial. Those of Python are tested in python/tests.

use crate::support::{Sandbox, assert_has, distinct, number};

/// `field NAME` prints a value of the request, and `reply VALUES` answers it.
const HELPERS: &str = r#"echo $$ >> starts
field() { rest=${line#*\"$1\":}; rest=${rest%%[,\}]*}; rest=${rest#\"}; echo "${rest%\"}"; }
reply() { echo "{\"trial\": \"$(field trial)\", $1}"; }"#;

/// An experiment of 12 repetitions, whose worker runs `body` for each.
fn with_worker(body: &str, solver: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("w.sh", format!("{HELPERS}\nwhile read -r line; do\n{body}\ndone"));
    let text = "trials = 12\n[[problem]]\nkind = 'external'\n[[solver]]\nkind = 'command'\n\
                protocol = 'worker'\ncommand = 'sh w.sh'";
    sandbox.write("e.toml", format!("{text}\n{solver}"));
    sandbox
}

fn starts(sandbox: &Sandbox) -> usize {
    sandbox.read("starts").lines().count()
}

fn column(sandbox: &Sandbox, name: &str) -> Vec<String> {
    sandbox.rows("out/trials.csv").iter().map(|row| row[name].clone()).collect()
}

const SEED_AS_COST: &str = r#"reply "\"cost\": $(($(field seed) % 100 + $(field x)))""#;

#[test]
fn a_request_has_typed_values_and_each_thread_has_one_worker() {
    let body = r#"echo "$line" >> requests; echo noise; reply '"cost": 1'"#;
    let solver = "params = { a = [1, 1.0], b = '1', c = true }\nbudget.evaluations = 7";
    let sandbox = with_worker(body, solver);
    sandbox.ok("run e.toml --out out --threads 1");
    assert_eq!(starts(&sandbox), 1);
    assert_has(
        &sandbox.read("requests"),
        &[r#""params":{"a":1,"b":"1","c":true},"evaluations":7"#, r#""params":{"a":1.0,"#],
    );
    assert_eq!(
        distinct(&sandbox.rows("out/trials.csv"), "solver"),
        ["command[a=1]", "command[a=1.0]"]
    );
}

#[test]
fn rounds_and_races_keep_their_workers() {
    let stop = "[stop]\nwhen = 'precise'\nmetric = 'cost'\nwidth = 1";
    for (command, table) in [("run", stop), ("tune --budget 60", ""), ("run --confirm", "")] {
        let sandbox = with_worker(SEED_AS_COST, &format!("params.x = [1, 2, 3, 4]\n{table}"));
        sandbox.ok(&format!("{command} e.toml --out out --threads 1"));
        assert_eq!(starts(&sandbox), 1, "{command}");
    }
}

#[test]
fn a_crash_or_a_hang_costs_only_its_trial() {
    let body = r#"case $(field repetition) in 3) echo boom >&2; exit 7;; 6) sleep 60;; esac
        reply '"cost": 1'"#;
    let sandbox = with_worker(body, "budget.seconds = 1.5");
    sandbox.exits(1, "run e.toml --out out --threads 1");
    let mut expected = ["finished"; 12];
    (expected[2], expected[5]) = ("failed", "timeout");
    assert_eq!(column(&sandbox, "status"), expected);
    assert_has(&column(&sandbox, "error")[2], &["exit status: 7", "boom"]);
}

#[test]
fn a_worker_that_wears_out_fails_no_trial() {
    let tires = r#"n=$((n + 1)); [ $n -lt 3 ] || exit 1; reply '"cost": 1'"#;
    let leaks = r#"leak=$leak$(head -c 6000000 /dev/zero | tr '\0' x); reply '"cost": 1'"#;
    let leaves_a_process = r#"sleep 60 & reply '"cost": 1'"#;
    for body in [tires, leaks, leaves_a_process] {
        let sandbox = with_worker(body, "memory = 60");
        sandbox.ok("run e.toml --out out --threads 1");
        assert!(starts(&sandbox) > 1 || !cfg!(target_os = "linux"), "{body}");
    }
}

#[test]
fn starting_counts_towards_no_limit_and_no_time() {
    let sandbox = with_worker(r#"reply '"cost": 1'"#, "budget.seconds = 1.5");
    let busy = "n=0; while [ $n -lt 200000 ]; do n=$((n + 1)); done; sleep 2";
    sandbox.write("w.sh", format!("{busy}\n{}", sandbox.read("w.sh")));
    sandbox.ok("run e.toml --out out --threads 1");
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "status"), ["finished"]);
    assert!(number(&sandbox.rows("out/timings.csv")[0], "cpu_seconds") < 0.1);
}

#[test]
fn a_worker_that_cannot_start_stops_the_run_and_fails_no_trial() {
    let sandbox = with_worker("true", "");
    sandbox.write("w.sh", "echo no licence >&2; exit 1");
    let error = sandbox.exits(2, "run e.toml --out out").stderr;
    assert_has(&error, &["the worker `sh w.sh` cannot start", "no licence"]);
    assert!(sandbox.rows("out/trials.csv").is_empty());
}

#[test]
fn what_looks_like_a_reply_and_is_none_fails_at_once() {
    let cases = [
        ("echo 5", "is a bare number"),
        (r#"echo '{"cost": 5}'"#, "has no `trial`"),
        (r#"echo '{"trial": "t1", "cost": 5}'"#, "is for another trial"),
        (r#"reply '"cost": NaN'"#, "is not JSON"),
        (r#"reply '"status": "failed", "error": "no luck"'"#, "no luck"),
    ];
    for (body, advice) in cases {
        assert_has(&with_worker(body, "").exits(1, "run e.toml --out out").stderr, &[advice]);
    }
    let sandbox = with_worker("true", "");
    sandbox.write("e.toml", sandbox.read("e.toml").replace("w.sh", "w.sh {seed}"));
    assert_has(&sandbox.exits(2, "plan e.toml").stderr, &["remove {seed}"]);
}

#[test]
fn quick_trials_among_slow_ones_keep_their_results_on_any_threads() {
    // No subshell, so that a trial is quick enough for a batch.
    let body = r#"trial=${line#*trial\":\"}; seed=${line#*seed\":}; seed=${seed%%,*}
        case $((seed % 150)) in 0) sleep 0.05;; 1) exit 3;; esac
        echo "{\"trial\": \"${trial%%\"*}\", \"cost\": $seed}""#;
    let sandbox = with_worker(body, "");
    for threads in [1, 8] {
        sandbox
            .exits(1, &format!("run e.toml --set trials=2000 --out {threads} --threads {threads}"));
    }
    sandbox.assert_same_results("1", "8");
    let rows = sandbox.rows("8/trials.csv");
    assert_eq!(rows.len(), 2000);
    for row in rows {
        let crashes = number(&row, "seed") % 150.0 == 1.0;
        assert_eq!(row["cost"], if crashes { "" } else { &row["seed"] });
    }
}

#[test]
fn a_worker_that_keeps_state_gets_a_new_process_for_each_trial() {
    let body = r#"n=$((n + 1)); reply "\"cost\": $((n + $(field x)))""#;
    let stop = "[stop]\nwhen = 'precise'\nmetric = 'cost'\nwidth = 1";
    for (command, table, place) in [
        ("run", "", "out"),
        ("run --fresh", stop, "out"),
        ("tune --budget 60 --method halving", "", "out/race"),
        ("tune --budget 60 --method model", "", "out/race"),
    ] {
        let sandbox = with_worker(body, &format!("params.x = [10, 20]\n{table}"));
        let command = format!("{command} e.toml --out out --threads 2");
        assert_has(&sandbox.ok(&command).stderr, &["keeps state from one trial to the next"]);
        for row in sandbox.rows(&format!("{place}/trials.csv")) {
            assert_eq!(number(&row, "cost"), number(&row, "solver.x") + 1.0, "{command}");
        }
        sandbox.ok("verify out --run-commands --threads 1");
    }
}

#[test]
fn the_trials_that_a_leak_may_have_changed_never_count_again() {
    // It starts to leak only in its eighth trial, and so not in the first run.
    let sandbox = with_worker(r#"reply "\"cost\": $(((n += 1) / 8))""#, "");
    sandbox.ok("run e.toml --out out --threads 1 --set trials=3");
    sandbox.ok("run e.toml --out out --threads 1 --set trials=30");
    assert_eq!(column(&sandbox, "cost"), ["0"; 30]);
    sandbox.ok("prune out");
    let again = sandbox.ok("run e.toml --out out --threads 1 --set trials=50").stderr;
    assert_has(&again, &["30 reused"]);
    assert!(!again.contains("keeps state"), "it is remembered: {again}");
    assert_eq!(column(&sandbox, "cost"), ["0"; 50]);
}

#[test]
fn a_worker_that_depends_on_more_than_its_seed_is_named() {
    let sandbox = with_worker(r#"reply "\"cost\": $(sh -c 'echo $$')""#, "name = 'dice'");
    let finding = "The results of dice cannot be reproduced";
    assert_has(&sandbox.ok("run e.toml --out out --threads 1").stdout, &[finding]);
    assert_has(&sandbox.ok("report out").stdout, &[finding]);
    let verified = sandbox.exits(1, "verify out --run-commands --threads 1");
    assert_has(&verified.stderr, &["more than its seed"]);
    sandbox.write("w.sh", sandbox.read("w.sh").replace("echo $$'", "echo 1'"));
    assert!(!sandbox.ok("run e.toml --out out").stdout.contains("cannot be reproduced"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_worker_that_does_not_flush_stops_the_run_but_one_that_waits_does_not() {
    let unflushed = with_worker(r#"reply '"cost": 1' >> held-back"#, "");
    assert_has(&unflushed.exits(2, "run e.toml --out out").stderr, &["flush standard output"]);
    let slow = with_worker(r#"sleep 2.5; reply '"cost": 1'"#, "");
    slow.ok("run e.toml --out out --set trials=1");
}

#[test]
fn trialgrid_counts_the_evaluations_of_a_built_in_problem() {
    let body = r#"for order in 'l1 l1 l2 l1' 'l1 l2 l1 l1' 'l1 l1' 'l2 l1 l1 l1' 'l1 l1 l1 l2'; do
            echo "{\"evaluate\": \"$order\"}"; read -r answer; echo "$answer" >> answers
        done; reply '"evaluations": 1'"#;
    let sandbox = with_worker(body, "budget.evaluations = [2, 9]");
    let lizard = "'lizard'\nring = 4\nleft = '1x3 2x1'";
    sandbox.write("e.toml", sandbox.read("e.toml").replace("'external'", lizard));
    sandbox.ok("run e.toml --out out --threads 1 --set trials=1");
    assert_eq!(column(&sandbox, "status"), ["exhausted", "solved"]);
    assert_eq!(column(&sandbox, "evaluations"), ["2", "3"]);
    assert_eq!(column(&sandbox, "reported_evaluations"), ["1", "1"]);
    assert_eq!(column(&sandbox, "solution")[1], "l2 l1 l1 l1");
    let answers = sandbox.read("answers");
    assert_has(&answers, &["does not press each switch"]);
    // The first trial has two of them, and runs again as a spot check.
    assert_eq!(answers.matches(r#"{"stop":true}"#).count(), 5);
}

#[test]
fn a_stopped_worker_keeps_its_last_readable_report() {
    let body = r#"echo "{\"trial\": \"$(field trial)\", \"report\": {\"cost\": 5, \"evaluations\": 1}}"
        echo '{"report": {"solution": [1, 2]}}'
        echo '{"report": {"cost": "NaN", "solution": [3], "evaluations": 2}}'; sleep 60"#;
    let sandbox = with_worker(body, "budget.seconds = 1");
    sandbox.ok("run e.toml --out out --set trials=1");
    let found = ["status", "cost", "solution"].map(|name| column(&sandbox, name).remove(0));
    assert_eq!(found, ["timeout", "5", "1 2"]);
}

#[test]
fn the_usual_slips_of_a_worker_are_named() {
    let cases = [
        (r#"printf 'working\r'; reply '"cost": 1'"#, ""),
        (r#"echo "got $line"; reply '"cost": 1'"#, ""),
        (r#"printf working; reply '"cost": 1'"#, "has text before its reply"),
        (r#"reply '"error": "no licence"'"#, "no licence"),
    ];
    for (body, error) in cases {
        let sandbox = with_worker(body, "budget.seconds = 20");
        sandbox.exits(i32::from(!error.is_empty()), "run e.toml --out out --set trials=1");
        assert_has(&column(&sandbox, "error")[0], &[error]);
    }
}

#[test]
fn touching_a_file_during_a_batch_costs_one_start() {
    // It starts no process, so that its trials are quick.
    let body = r#"[ $((count += 1)) != 500 ] || ! mkdir once || touch w.sh
        echo "${line%%,*},\"cost\":1}""#;
    let sandbox = with_worker(body, "");
    sandbox.ok("run e.toml --out out --threads 1 --set trials=1000");
    assert_eq!(starts(&sandbox), 2);
}

#[test]
fn verify_warns_of_a_curve_that_differs_and_merge_refuses_a_text_that_does() {
    let body = r#"reply "\"cost\": 1, \"loss\": [$((count += 1)), 0], \"word\": \"$(cat word)\"""#;
    let sandbox = with_worker(body, "ignore = 'word'");
    for (word, out) in [("a", "other"), ("b", "out")] {
        sandbox.write("word", word);
        sandbox.ok(&format!("run e.toml --out {out} --threads 1"));
    }
    assert_has(&sandbox.ok("verify out --run-commands").stderr, &["the curve `loss`"]);
    assert_has(&sandbox.exits(2, "merge out other --out both").stderr, &["two results"]);
}
