//! Finished work is never lost or redone.

use std::process::Child;
use std::time::Duration;

use crate::support::{Sandbox, assert_has, distinct, signal};

const JOURNAL: &str = "out/store/trials.journal";

fn annealing(trials: u32, temperatures: &str) -> String {
    format!(
        "trials = {trials}\nproblem.kind = 'lizard'\n[[solver]]\nkind = 'annealing'\ntemperature \
         = {temperatures}\n"
    )
}

/// Starts e.toml and waits until its journal has grown by `bytes`, or it has ended.
fn start(sandbox: &Sandbox, bytes: u64) -> Child {
    let size = || sandbox.path(JOURNAL).metadata().map_or(0, |file| file.len());
    let wanted = size() + bytes;
    let mut child = sandbox.spawn("run e.toml --out out");
    while size() < wanted && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(2));
    }
    child
}

#[test]
fn an_edit_runs_only_new_trials_and_keeps_old_rows() {
    let sandbox = Sandbox::new();
    sandbox.run(&annealing(5, "[0.1, 0.3]"), "out");
    let before = sandbox.rows("out/trials.csv");
    let edited = annealing(6, "[0.3, 0.2, 0.1]")
        .replace("[[solver]]", "[[solver]]\nkind = 'ga'\n[[solver]]");
    assert_has(&sandbox.run(&edited, "out").stderr, &["10 reused, 14 to run"]);
    let after = sandbox.rows("out/trials.csv");
    for old in &before {
        assert!(
            after.iter().any(|new| old.iter().all(|(column, value)| new[column] == *value)),
            "{old:?}"
        );
    }
    sandbox.run(&edited, "fresh");
    sandbox.assert_same_results("out", "fresh");
    assert_has(
        &sandbox.run(&(edited + "name = 'renamed'"), "out").stderr,
        &["24 reused, 0 to run"],
    );
}

#[test]
fn removed_cells_stay_in_the_store_until_pruned() {
    let sandbox = Sandbox::new();
    let (both, one) = (annealing(5, "[0.1, 0.3]"), annealing(5, "[0.1]"));
    sandbox.run(&both, "out");
    sandbox.run(&one, "out");
    assert_eq!(sandbox.rows("out/trials.csv").len(), 5);
    assert_has(&sandbox.run(&both, "out").stderr, &["10 reused"]);
    sandbox.run(&one, "out");
    assert_has(&sandbox.ok("prune out").stdout, &["removed 5 records, kept 5"]);
    assert_has(&sandbox.run(&both, "out").stderr, &["5 reused, 5 to run"]);
    assert_has(&sandbox.ok("run e.toml --out out --fresh").stderr, &["0 reused, 10 to run"]);
}

#[test]
fn a_changed_instance_runs_again_and_the_others_do_not() {
    let sandbox = Sandbox::new();
    let experiment =
        "trials = 3\nproblem = { kind = 'lizard', file = 'r.csv' }\nsolver.kind = 'ga'";
    sandbox.write("r.csv", "name,ring,left\na,5,1x5\nb,5,2x5\n");
    sandbox.run(experiment, "out");
    sandbox.write("r.csv", "name,ring,left\na,5,1x5\nb,5,3x5\n");
    assert_has(&sandbox.run(experiment, "out").stderr, &["3 reused, 3 to run"]);
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "problem.left"), ["1x5", "3x5"]);
}

#[test]
fn a_sweep_killed_again_and_again_ends_with_the_bytes_of_an_unbroken_one() {
    let sandbox = Sandbox::new();
    sandbox.run(&annealing(1500, "[0.1, 0.3]"), "unbroken");
    for round in 0..5 {
        let mut child = start(&sandbox, round * 3_000);
        child.kill().unwrap();
        child.wait().unwrap();
    }
    let mut journal = std::fs::read(sandbox.path(JOURNAL)).unwrap();
    journal.truncate(journal.len() - 7);
    sandbox.write(JOURNAL, journal);
    assert!(!sandbox.ok("run e.toml --out out").stderr.contains(" 0 reused"));
    sandbox.assert_same_results("unbroken", "out");
}

#[test]
fn a_signal_stops_an_endless_trial_and_only_complete_rounds_are_analysed() {
    // The second ring has no solution, so the first round never ends.
    let endless = "trials = 50\nbudget.evaluations = 1e15\nsolver.kind = 'annealing'
        problem = [{ kind = 'lizard' }, { name = 'even', kind = 'lizard', ring = 6, left = '2x3 \
                   4x3' }]";
    for stop in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let sandbox = Sandbox::new();
        sandbox.write("e.toml", endless);
        let mut child = start(&sandbox, 40);
        assert_has(
            &sandbox.exits(2, "run e.toml --out out").stderr,
            &["another trialgrid is running"],
        );
        signal(&child, stop);
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert_has(&sandbox.read("out/manifest.json"), &["\"partial\": true"]);
        assert_has(&sandbox.read("out/report.html"), &["Partial results"]);
        assert!(!sandbox.rows("out/trials.csv").is_empty());
        assert!(sandbox.rows("out/summary.csv").is_empty());
    }
}

#[test]
fn damage_in_the_middle_costs_one_trial_and_shortens_the_analysis_until_it_is_redone() {
    let sandbox = Sandbox::new();
    sandbox.run(&annealing(20, "[0.1, 0.3]"), "unbroken");
    // One thread stores the rounds in order.
    sandbox.ok("run e.toml --out out --threads 1");
    let mut journal = std::fs::read(sandbox.path(JOURNAL)).unwrap();
    let middle = (journal.len() / 2..).find(|&at| journal[at] > 1).unwrap();
    journal[middle] ^= 1;
    sandbox.write(JOURNAL, &journal);
    assert_has(&sandbox.ok("report out").stderr, &["1 damaged record"]);
    let analysed = distinct(&sandbox.rows("out/summary.csv"), "trials");
    assert!(analysed.len() == 1 && analysed[0] != "20", "{analysed:?}");
    assert_has(&sandbox.ok("run e.toml --out out").stderr, &["39 reused, 1 to run"]);
    assert!(std::fs::read(sandbox.path(JOURNAL)).unwrap().starts_with(&journal));
    sandbox.assert_same_results("unbroken", "out");
}

#[test]
fn a_foreign_directory_or_a_newer_format_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.run(&annealing(2, "0.2"), "out");
    sandbox.write("theirs/trials.csv", "precious");
    assert_has(
        &sandbox.exits(2, "run e.toml --out theirs").stderr,
        &["not a trialgrid results directory"],
    );
    assert_eq!(sandbox.path("theirs").read_dir().unwrap().count(), 1);
    assert_has(&sandbox.exits(1, "run e.toml --out e.toml/out").stderr, &["cannot write"]);
    let newer =
        sandbox.read("out/manifest.json").replace("\"format_version\": 2", "\"format_version\": 4");
    sandbox.write("out/manifest.json", &newer);
    for command in ["run e.toml --out out --fresh", "report out", "verify out"] {
        assert_has(&sandbox.exits(2, command).stderr, &["version 4", "upgrade"]);
    }
    assert_eq!(sandbox.read("out/manifest.json"), newer);
}

#[test]
fn a_write_that_finds_no_room_loses_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run(&annealing(600, "0.2"), "unbroken");
    let script =
        format!("ulimit -f 40; exec '{}' run e.toml --out out", env!("CARGO_BIN_EXE_trialgrid"));
    let limited = std::process::Command::new("sh")
        .args(["-c", &script])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert_eq!(limited.status.code(), Some(1));
    assert_has(&String::from_utf8_lossy(&limited.stderr), &["free some space"]);
    assert!(!sandbox.ok("run e.toml --out out").stderr.contains(" 0 reused"));
    sandbox.assert_same_results("unbroken", "out");
}
