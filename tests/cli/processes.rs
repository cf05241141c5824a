//! A command's processes, and the signals that reach them or trialgrid.
#![cfg(target_os = "linux")]

use std::process::{Child, Stdio};
use std::time::Duration;

use crate::commands::experiment;
use crate::support::{Sandbox, assert_has, distinct, number, send, signal, wait_until};

/// Leaves children in every way that a process group and an environment cannot follow.
const FORKS: &str = "echo $$ >> pids; sleep 60 & echo $! >> pids
    (setsid sleep 60 > /dev/null 2>&1 & echo $! >> pids)
    (env -i setsid sleep 60 > /dev/null 2>&1 & echo $! >> pids)";
/// Takes a third of a second of CPU time, as its own clock counts it, and then waits.
const BURNS: &str = r#"while read -r _ _ _ _ _ _ _ _ _ _ _ _ _ user system _ < /proc/$$/stat
    [ $((user + system)) -lt 33 ]; do :; done; echo $$ >> pids; exec sleep 60"#;

/// One trial of a command that runs `script`.
fn one_trial(script: &str, solver: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let text = experiment(&sandbox, script, "", solver);
    sandbox.write("e.toml", text.replace("trials = 3", "trials = 1"));
    sandbox.write("pids", "");
    sandbox
}

fn start(sandbox: &Sandbox) -> Child {
    sandbox.spawn("run e.toml --out out")
}

/// Waits until `count` processes have written their ids to the file `pids`.
fn pids(sandbox: &Sandbox, count: usize) -> Vec<u32> {
    wait_until(|| sandbox.read("pids").lines().count() >= count);
    sandbox.read("pids").split_whitespace().map(|pid| pid.parse().unwrap()).collect()
}

fn has_ended(pid: &u32) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z"))
}

fn statuses(sandbox: &Sandbox) -> Vec<String> {
    distinct(&sandbox.rows("out/trials.csv"), "status")
}

#[test]
fn no_process_outlives_its_trial() {
    for (ending, solver, status) in
        [("echo 7", "", "finished"), ("echo 7; sleep 60", "budget.seconds = 1.5", "timeout")]
    {
        let sandbox = one_trial(&format!("{FORKS}\n{ending}"), solver);
        sandbox.ok("run e.toml --out out");
        assert_eq!(statuses(&sandbox), [status]);
        assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "cost"), ["7"]);
        assert!(pids(&sandbox, 4).iter().all(has_ended));
    }
}

#[test]
fn no_process_outlives_trialgrid() {
    for stop in [libc::SIGTERM, libc::SIGKILL] {
        let sandbox = one_trial(&format!("{FORKS}\nsleep 60"), "");
        sandbox.write("e.toml", sandbox.read("e.toml").replace("'sh ", "'env -i sh "));
        let mut child = start(&sandbox);
        let pids = pids(&sandbox, 4);
        signal(&child, stop);
        child.wait().unwrap();
        wait_until(|| pids.iter().all(has_ended));
    }
}

#[test]
fn a_killed_supervisor_stops_the_run_and_fails_no_trial() {
    let sandbox = one_trial("echo $$ >> pids; kill -9 $PPID; sleep 60", "");
    assert_has(&sandbox.exits(130, "run e.toml --out out").stderr, &["was killed"]);
    assert!(statuses(&sandbox).is_empty());
    wait_until(|| pids(&sandbox, 1).iter().all(has_ended));
}

#[test]
fn an_answer_to_the_signal_that_ends_a_job_is_no_result() {
    let anytime = "trap 'echo 5; exit 0' TERM; sleep 0.2; echo $$ >> pids; sleep 60 & wait";
    let sandbox = one_trial(anytime, "");
    let mut child = start(&sandbox);
    // The worst order: the command has answered and gone before trialgrid hears anything.
    let command = pids(&sandbox, 1)[0];
    send(command, libc::SIGTERM);
    wait_until(|| has_ended(&command));
    signal(&child, libc::SIGTERM);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(statuses(&sandbox).is_empty());
}

#[test]
fn a_command_keeps_its_limit_while_trialgrid_is_suspended() {
    for (length, status) in [("2.5", "timeout"), ("0.2", "finished")] {
        let script = format!("echo $$ >> pids; sleep {length}; echo 1");
        let sandbox = one_trial(&script, "budget.seconds = 1.5");
        let mut child = start(&sandbox);
        pids(&sandbox, 1);
        signal(&child, libc::SIGSTOP);
        std::thread::sleep(Duration::from_secs(3));
        signal(&child, libc::SIGCONT);
        assert!(child.wait().unwrap().success());
        assert_eq!(statuses(&sandbox), [status]);
        assert!(number(&sandbox.rows("out/timings.csv")[0], "wall_seconds") < 2.5);
        assert_eq!(pids(&sandbox, 1).len(), 1);
    }
}

#[test]
fn suspending_a_whole_job_changes_no_status() {
    for (length, status) in [("2.5", "timeout"), ("0.5", "finished")] {
        let script = format!("sleep {length} & echo $PPID $$ $! >> pids; wait; echo 1");
        let sandbox = one_trial(&script, "budget.seconds = 1.5");
        let mut child = start(&sandbox);
        let job = [pids(&sandbox, 1), vec![child.id()]].concat();
        job.iter().for_each(|&pid| send(pid, libc::SIGSTOP));
        std::thread::sleep(Duration::from_secs(3));
        job.iter().rev().for_each(|&pid| send(pid, libc::SIGCONT));
        assert!(child.wait().unwrap().success());
        assert_eq!(statuses(&sandbox), [status]);
    }
}

#[test]
fn a_timeout_counts_the_cpu_time_of_all_descendants() {
    let sandbox =
        one_trial("(setsid sh burn.sh &); sh -c 'sh burn.sh; true'", "budget.seconds = 4");
    sandbox.write("burn.sh", BURNS);
    sandbox.ok("run e.toml --out out");
    let cpu = number(&sandbox.rows("out/timings.csv")[0], "cpu_seconds");
    let burners = pids(&sandbox, 1).len() as f64;
    assert!((0.3 * burners..1.5).contains(&cpu), "{cpu}");
}

#[test]
fn a_memory_limit_counts_the_whole_tree_but_shared_pages_once() {
    let sandbox =
        one_trial("(head -c 90000000 /dev/zero; sleep 60) | tail -c 90000000", "memory = 40");
    assert_has(&sandbox.exits(1, "run e.toml --out out").stderr, &["over its memory limit"]);

    // Twelve subshells share the 20 MB of one variable, which would add up to over 240.
    let shares = "big=$(head -c 20000000 /dev/zero | tr '\\0' x)
        for n in 1 2 3 4 5 6 7 8 9 10 11 12; do (sleep 1; true) & done; wait; echo 1";
    one_trial(shares, "memory = 150").ok("run e.toml --out out");
}

#[test]
fn a_command_has_no_terminal_to_wait_for() {
    // The sixth and seventh fields are the session and its terminal.
    let script = "read -r _ _ _ _ _ session terminal _ < /proc/$$/stat
        [ $session = $PPID ] && [ $terminal = 0 ] && read -r answer < /dev/tty";
    let failure = one_trial(script, "").exits(1, "run e.toml --out out").stderr;
    assert_has(&failure, &["/dev/tty"]);
}

#[test]
fn a_hangup_is_ignored_under_nohup() {
    let sandbox = one_trial("echo $$ >> pids; until [ -f go ]; do sleep 0.05; done; echo 1", "");
    let mut child = std::process::Command::new("nohup")
        .args([env!("CARGO_BIN_EXE_trialgrid"), "run", "e.toml", "--out", "out"])
        .current_dir(sandbox.path(""))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    pids(&sandbox, 1);
    signal(&child, libc::SIGHUP);
    sandbox.write("go", "");
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_built_in_solver_gets_its_time_despite_a_suspension() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "e.toml",
        "trials = 1\nbudget = { seconds = 1.5, evaluations = 1e15 }\nsolver.kind = 'annealing'
        problem = { kind = 'lizard', ring = 6, left = '2x3 4x3' }",
    );
    let mut child = start(&sandbox);
    wait_until(|| sandbox.path("out/store/trials.journal").exists());
    std::thread::sleep(Duration::from_millis(200));
    signal(&child, libc::SIGSTOP);
    std::thread::sleep(Duration::from_secs(3));
    signal(&child, libc::SIGCONT);
    std::thread::sleep(Duration::from_millis(300));
    assert!(child.try_wait().unwrap().is_none(), "the suspension has used up the limit");
    assert!(child.wait().unwrap().success());
    assert!(number(&sandbox.rows("out/timings.csv")[0], "wall_seconds") < 3.0);
}

#[test]
fn the_copies_of_instances_do_not_outlast_a_kill() {
    let sandbox = Sandbox::new();
    let problem = "problem = { kind = 'tsp', generate = 'uniform', size = 5, instances = 1 }";
    let solver =
        "solver = { kind = 'command', command = \"sh -c ': > began; sleep 60' {instance}\" }";
    sandbox.write("e.toml", format!("trials = 1\n{problem}\n{solver}"));
    std::fs::create_dir(sandbox.path("tmp")).unwrap();
    let left = || sandbox.path("tmp").read_dir().unwrap().count();
    let mut command = sandbox.command("run e.toml --out out --quiet");
    let mut run = command.env("TMPDIR", sandbox.path("tmp")).spawn().unwrap();
    wait_until(|| sandbox.path("began").exists());
    assert_eq!(left(), 1);
    run.kill().unwrap();
    run.wait().unwrap();
    wait_until(|| left() == 0);
}

#[test]
fn a_trial_that_the_signal_made_short_is_no_result_either() {
    // The first trial gives up at once, and trialgrid hears of the signal 0.1 s later.
    let script = "if [ -s pids ]; then sleep 0.1; kill -TERM $(cat root); sleep 60; fi
        echo $$ > pids; echo 999";
    let sandbox = Sandbox::new();
    experiment(&sandbox, script, "", "ignore = ['pids', 'root']");
    sandbox.write("pids", "");
    let mut child = sandbox.spawn("run e.toml --out out --threads 1");
    sandbox.write("root", child.id().to_string());
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(statuses(&sandbox).is_empty());
}
