//! Early stopping in `tune`, the status `pruned`, and `keep_folders`.

use crate::support::{Compared, Row, Sandbox, assert_has, number, row_with, signal, wait_until};

/// Prints 32 epochs of a loss that falls towards the distance of `x` from 70, and then that
/// distance. It writes a checkpoint first.
const TRAINING: &str = r#"distance=$(($1 > 70 ? $1 - 70 : 70 - $1))
    echo $1 > $2/checkpoint
    for epoch in $(seq 32); do
        echo "{\"epoch\": $epoch, \"loss\": $((distance + 64 / epoch))}"
        [ -f slow ] && [ $distance -gt 40 ] && [ $epoch = 16 ] && sleep 5
    done
    echo $distance"#;

fn training(tune: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.sh", TRAINING);
    let solver = "kind = 'command'\ncommand = 'sh s.sh {x} {dir}'\nignore = 'slow'
        params.x = { from = 0, to = 1000, integer = true }";
    sandbox
        .write("e.toml", format!("problem.kind = 'external'\n[solver]\n{solver}\n[tune]\n{tune}"));
    sandbox
}

/// Returns the last epoch of each trial in the results directory `out`, with its row.
fn epochs(sandbox: &Sandbox, out: &str) -> Vec<(f64, Row)> {
    sandbox.ok(&format!("export {out} --curves curves.csv"));
    let points = sandbox.rows("curves.csv");
    std::fs::remove_file(sandbox.path("curves.csv")).unwrap();
    let with_epoch = |row: Row| {
        let last = points.iter().rfind(|point| point["trial"] == row["trial"]).unwrap();
        (number(last, "x"), row)
    };
    sandbox.rows(&format!("{out}/trials.csv")).into_iter().map(with_epoch).collect()
}

#[test]
fn hopeless_trainings_are_pruned_within_a_budget_of_steps() {
    let sandbox = training("curve = 'loss'\nsteps = 900");
    assert_has(&sandbox.ok("tune e.toml --out out --threads 1").stderr, &[" pruned)"]);
    let [searched, confirmed] = ["out/race", "out"].map(|out| epochs(&sandbox, out));
    let steps: f64 = searched.iter().chain(&confirmed).map(|trial| trial.0).sum();
    assert!((900.0 - 64.0..=900.0).contains(&steps), "{steps}");
    assert!(searched.len() > 900 / 32 + 5, "{}", searched.len());
    for (epoch, row) in &searched {
        match &*row["status"] {
            "pruned" => assert!([2.0, 4.0, 8.0, 16.0].contains(epoch) && row["cost"].is_empty()),
            _ => assert_eq!((*epoch, &*row["status"]), (32.0, "finished")),
        }
    }
    assert!(confirmed.iter().all(|(epoch, row)| *epoch == 32.0 && number(row, "cost") <= 3.0));
    assert!(!sandbox.read("out/tuned.toml").contains("pruning"));
    sandbox.ok("verify out/race --run-commands");
}

#[test]
fn neither_threads_nor_a_kill_nor_a_smaller_budget_change_what_is_pruned() {
    let sandbox = training("curve = 'loss'\nsteps = 900");
    sandbox.ok("tune e.toml --out unbroken --threads 1");
    sandbox.ok("tune e.toml --out out --threads 5 --set tune.steps=400");
    let mut child = sandbox.spawn("tune e.toml --out out --threads 2");
    let folders = || std::fs::read_dir(sandbox.path("out/race/trials")).unwrap().count();
    let earlier = sandbox.rows("out/race/trials.csv").len();
    wait_until(|| folders() > earlier + 3);
    signal(&child, libc::SIGKILL);
    child.wait().unwrap();
    assert_has(&sandbox.ok("tune e.toml --out out --threads 3").stderr, &[" reused"]);
    sandbox.assert_same_results("out/race", "unbroken/race");
    sandbox.assert_same_results("out", "unbroken");
}

#[test]
fn a_pruned_command_is_stopped_and_not_waited_for() {
    let sandbox = training("curve = 'loss'\nbudget = 12");
    sandbox.ok("tune e.toml --out out");
    // From now on, a poor trial that gets to its 16th epoch takes five seconds.
    sandbox.write("slow", "");
    sandbox.ok("tune e.toml --out out --budget 60");
    let (rows, timings) =
        (sandbox.rows("out/race/trials.csv"), sandbox.rows("out/race/timings.csv"));
    let is_poor = |row: &&Row| row["status"] == "pruned" && number(row, "solver.x") > 110.0;
    assert!(rows.iter().filter(is_poor).count() > 2);
    for row in rows.iter().filter(is_poor) {
        assert!(number(row_with(&timings, &[("trial", &row["trial"])]), "wall_seconds") < 4.0);
    }
}

#[test]
fn a_first_trial_that_crashes_early_does_not_lift_the_budget() {
    let sandbox = training("curve = 'loss'\nsteps = 600\nround = 16");
    sandbox.write(
        "s.sh",
        format!("[ $1 = 5000 ] && echo '{{\"epoch\": 1, \"loss\": 1}}' && exit 1\n{TRAINING}"),
    );
    sandbox.ok("tune e.toml --out out --set solver.default.x=5000");
    let steps: f64 = epochs(&sandbox, "out/race").iter().map(|trial| trial.0).sum();
    assert!(steps <= 600.0, "{steps}");
}

#[test]
fn only_the_best_trials_keep_their_folders() {
    let sandbox = training("budget = 30\nkeep_folders = 2");
    sandbox.ok("tune e.toml --out out");
    let mut rows = sandbox.rows("out/race/trials.csv");
    rows.sort_by(|a, b| number(a, "cost").total_cmp(&number(b, "cost")));
    let has_folder =
        |row: &&Row| sandbox.path(&format!("out/race/trials/{}", row["trial"])).exists();
    let kept: Vec<&str> = rows.iter().filter(has_folder).map(|row| &*row["cost"]).collect();
    assert_eq!(kept, [&rows[0]["cost"], &rows[1]["cost"]]);
}

#[test]
fn a_trial_that_prunes_itself_is_no_crash_and_cannot_win() {
    let sandbox = Sandbox::new();
    let body = r#"echo '{"epoch": 1, "loss": 3}'
        [ $1 -gt 2 ] && echo $1 || echo '{"status": "pruned", "cost": -5}'"#;
    sandbox.write("s.sh", body);
    let experiment = "trials = 8\nproblem.kind = 'external'
        solver = { kind = 'command', command = 'sh s.sh {x}', params.x = [1, 2, 3, 4] }";
    assert_has(&sandbox.run(experiment, "out").stdout, &["16 trials ended by pruning"]);
    let summary = sandbox.rows("out/summary.csv");
    row_with(&summary, &[("solver", "command[x=3]"), ("rank", "1")]);
    row_with(&summary, &[("solver", "command[x=1]"), ("trials_pruned", "8"), ("failed", "0")]);
    assert_eq!(epochs(&sandbox, "out").len(), 32);
    assert_eq!(
        Compared::file(sandbox.read("out/trials.csv"), "").solver("command[x=3]")["rank"],
        "1"
    );
    sandbox.write("e.toml", experiment);
    assert_has(&sandbox.ok("tune e.toml --out tuned").stderr, &["command[x=3] wins"]);
}

#[test]
fn a_curve_that_cannot_serve_is_refused() {
    for (tune, message) in [
        ("steps = 100", "nothing says what `steps` counts"),
        ("curve = 'los'\n[analysis]\nminimize = 'los'", "did you mean `loss`"),
        ("curve = 'level'", "whether the curve `level` should fall or rise"),
        ("curve = 'loss'\n[analysis]\nfront = ['a', 'b']", "`curve` cannot go with `front`"),
    ] {
        assert_has(&training(tune).exits(2, "tune e.toml --out out").stderr, &[message]);
    }
}
