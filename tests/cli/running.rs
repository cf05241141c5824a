//! What can be seen of a sweep while it runs: `status`, a trial's log, and `report`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::support::{Sandbox, assert_has, wait_until};

/// Starts a sweep whose first two rounds end at once, one cell with a failure. The next trial
/// prints a secret, and then waits for the file `go`.
fn waiting_sweep(sandbox: &Sandbox) -> Child {
    let body = r#"[ $2 -le 2 ] || { echo "waiting with $API_KEY"; until [ -e go ]; do sleep 0.02; done; }
        [ $1 != 3 ] || { echo 'out of range' >&2; exit 1; }
        echo $1"#;
    sandbox.write_script("s.sh", body);
    let solver = "name = 's'\nkind = 'command'\ncommand = './s.sh {x} {repetition}'";
    let keys = "params.x = [2, 1, 3]\nenv.API_KEY = 'sk-a1b2c3d4e5f6'";
    sandbox.write("e.toml", format!("trials = 3\n[[solver]]\n{solver}\n{keys}"));
    let child = sandbox.spawn("run e.toml --threads 1");
    wait_until(|| {
        let status = sandbox.call("status results/e").stdout;
        status.contains("waiting with") && status.contains("6/9")
    });
    child
}

#[test]
fn status_shows_leaders_failures_and_running_trials_without_a_verdict() {
    let sandbox = Sandbox::new();
    let mut run = waiting_sweep(&sandbox);
    let status = sandbox.ok("status results/e").stdout;
    let leaders = "by mean cost (provisional, no verdict): s[x=1] 1 2 trials s[x=2] 2 2 trials";
    let failures = "Failed: 2 trials s[x=3]: it ended with exit status: 1: out of range";
    assert_has(
        &status,
        &["running: 6/9 trials", leaders, failures, "waiting with [secret:API_KEY]"],
    );
    assert_has(&sandbox.ok("status").stdout, &["results/e", "running: 6/9", "leader: s[x=1]"]);

    let mut follow = sandbox.command("status --follow -q");
    let mut follower = follow.stdout(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(follower.stdout.take().unwrap()).lines();
    assert_eq!(log.next().unwrap().unwrap(), "waiting with [secret:API_KEY]");
    sandbox.write("go", "");
    run.wait().unwrap();
    assert!(follower.wait().unwrap().success());
    assert_eq!(log.count(), 1, "the answer, which is printed just before the end, is shown too");

    assert_has(&sandbox.ok("status").stdout, &["finished: 9 trials, 3 failed", "s[x=1]"]);
    let left = std::fs::read_dir(sandbox.path("results/e/trials")).unwrap().flatten();
    assert!(left.into_iter().all(|entry| entry.path().is_dir()));
}

#[test]
fn a_killed_sweep_is_shown_as_stopped() {
    let sandbox = Sandbox::new();
    let mut run = waiting_sweep(&sandbox);
    run.kill().unwrap();
    run.wait().unwrap();
    let status = sandbox.ok("status results/e").stdout;
    assert_has(&status, &["stopped: 6/9 trials", "s[x=1] 1 2 trials"]);
    assert!(!status.contains("Running"), "{status}");
    assert_has(&sandbox.exits(2, "status results/e --follow").stderr, &["no trial is running"]);
    assert_has(&sandbox.exits(2, "status nowhere").stderr, &["holds no results"]);
}

#[test]
fn the_report_of_a_running_sweep_refreshes_itself_until_the_final_one_replaces_it() {
    const RELOADS: &str = r#"http-equiv="refresh""#;
    let sandbox = Sandbox::new();
    let mut run = waiting_sweep(&sandbox);
    assert_has(&sandbox.ok("report results/e").stdout, &["Partial results: 6 of 9 trials"]);
    assert_eq!(sandbox.rows("results/e/trials.csv").len(), 6);
    std::fs::remove_file(sandbox.path("results/e/report.html")).unwrap();
    wait_until(|| sandbox.path("results/e/report.html").exists());
    assert_has(&sandbox.read("results/e/report.html"), &[RELOADS, "provisional", "s[x=1]"]);

    sandbox.write("go", "");
    run.wait().unwrap();
    assert!(!sandbox.read("results/e/report.html").contains(RELOADS));
    sandbox.exits(1, "run e.toml --out unwatched");
    sandbox.assert_same_results("results/e", "unwatched");
}
