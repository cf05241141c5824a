//! A user's mistakes, such as a stray `--fresh`, must not lose any finished work.

use crate::support::{Sandbox, assert_has, distinct, table, wait_until};

const JOURNAL: &str = "out/store/trials.journal";

/// No two runs of this experiment give the same costs, so a rerun cannot pass for a restored trial.
fn unrepeatable(trials: u32) -> String {
    let solver = "{ kind = 'command', command = 'sh -c \"echo $$ # {x}\"', params.x = [1, 2] }";
    format!("trials = {trials}\nproblem.kind = 'external'\nsolver = {solver}")
}

#[test]
fn no_output_flag_replaces_a_users_file() {
    let sandbox = Sandbox::new();
    sandbox.run(&unrepeatable(3), "out");
    let data = table("solver,cost", 12, |row| format!("s{},{row}", row % 2));
    for name in ["a.csv", "b.csv", "data.md"] {
        sandbox.write(name, &data);
    }
    sandbox.write("paper.tex", "\\documentclass{article}");
    sandbox.ok("compare a.csv --out analysis");
    sandbox.write("analysis/summary.csv", &data);
    let slips = [
        ("compare --markdown a.csv b.csv", "a.csv"),
        ("compare data.md --markdown ./data.md", "data.md"),
        ("compare a.csv --latex e.toml", "e.toml"),
        ("compare analysis/summary.csv --out analysis", "analysis/summary.csv"),
        ("export out --markdown out/trials.csv", "out/trials.csv"),
        ("export out --markdown out/manifest.json", "out/manifest.json"),
        ("export out --latex paper.tex", "paper.tex"),
    ];
    for (command, victim) in slips {
        let before = sandbox.read(victim);
        assert_has(&sandbox.exits(2, command).stderr, &["would replace", victim]);
        assert_eq!(sandbox.read(victim), before);
    }
    for _ in 0..2 {
        sandbox.ok("export out --markdown tables.txt --latex tables.tex");
    }
    sandbox.write("notes.md", "mine");
    assert_has(&sandbox.ok("export out --markdown notes.md").stderr, &["notes.md.1.bak"]);
    assert_eq!(sandbox.read("notes.md.1.bak"), "mine");
    sandbox.ok("tune e.toml --out tuned");
    assert_has(&sandbox.exits(2, "tune tuned/tuned.toml --out tuned").stderr, &["an input"]);
}

#[test]
fn a_lost_journal_never_empties_the_table() {
    for share_left in [0, 50] {
        let sandbox = Sandbox::new();
        sandbox.run(&unrepeatable(10), "out");
        let rows = sandbox.read("out/trials.csv");
        let journal = std::fs::read(sandbox.path(JOURNAL)).unwrap();
        std::fs::remove_dir_all(sandbox.path("out/store")).unwrap();
        if share_left > 0 {
            sandbox.write(JOURNAL, &journal[..journal.len() * share_left / 100]);
        }
        assert_has(&sandbox.exits(2, "report out").stderr, &["had 20 trials", "trials.journal"]);
        assert_has(&sandbox.exits(2, "export out --markdown").stderr, &["had 20 trials"]);
        assert_eq!(sandbox.read("out/trials.csv"), rows);
        assert_has(&sandbox.ok("run e.toml --out out").stderr, &["trials-before-loss-1.csv"]);
        assert_eq!(sandbox.read("out/trials-before-loss-1.csv"), rows);
    }
}

#[test]
fn restore_saves_the_rows_of_a_lost_journal() {
    let sandbox = Sandbox::new();
    sandbox.run(&unrepeatable(6), "out");
    sandbox.run(&unrepeatable(4), "out");
    sandbox.ok("prune out");
    let rows = sandbox.read("out/trials.csv");
    std::fs::remove_file(sandbox.path(JOURNAL)).unwrap();
    sandbox.ok("restore out");
    assert_eq!(sandbox.read("out/trials-before-loss-1.csv"), rows);
}

#[test]
fn pruned_damage_is_no_lost_journal() {
    let sandbox = Sandbox::new();
    sandbox.run(&unrepeatable(6), "out");
    let mut journal = std::fs::read(sandbox.path(JOURNAL)).unwrap();
    let middle = (journal.len() / 2..).find(|&at| journal[at] > 1).unwrap();
    journal[middle] ^= 1;
    sandbox.write(JOURNAL, journal);
    assert_has(&sandbox.ok("prune out").stdout, &["1 damaged record"]);
    assert!(!sandbox.ok("report out").stderr.contains("warning"));
}

#[test]
fn restore_undoes_each_fresh_start_in_turn() {
    let sandbox = Sandbox::new();
    sandbox.run(&unrepeatable(5), "out");
    let first = sandbox.read("out/trials.csv");
    let preview = sandbox.ok("run e.toml --out out --fresh --dry-run").stdout;
    assert_has(&preview, &["would remove 10 trials", "of CPU time"]);
    assert_has(&sandbox.exits(2, "restore out").stderr, &["nothing to restore"]);

    sandbox.write("e.toml", unrepeatable(3));
    let messages = sandbox.ok("run e.toml --out out --fresh").stderr;
    assert_has(&messages, &["removed 10 trials", "restore out", "rm -r out/store/removed"]);
    let second = sandbox.read("out/trials.csv");
    sandbox.ok("run e.toml --out out --fresh");
    for earlier in [second, first] {
        assert_ne!(sandbox.read("out/trials.csv"), earlier);
        sandbox.ok("restore out");
        assert_eq!(sandbox.read("out/trials.csv"), earlier);
    }
    assert!(!sandbox.path("out/store/removed").exists());
    assert_has(&sandbox.exits(1, "verify out").stdout, &["files match the store"]);
}

#[test]
fn restore_undoes_a_prune_after_a_smoke_test() {
    let sandbox = Sandbox::new();
    sandbox.run(&unrepeatable(50), "out");
    let all = sandbox.read("out/trials.csv");
    sandbox.run(&unrepeatable(1), "out");
    let journal = std::fs::read(sandbox.path(JOURNAL)).unwrap();
    assert_has(&sandbox.ok("prune out --dry-run").stdout, &["remove 98 trials", "keep 2"]);
    assert_eq!(std::fs::read(sandbox.path(JOURNAL)).unwrap(), journal);
    assert_has(&sandbox.ok("prune out").stdout, &["98 trials", "of CPU time", "restore out"]);
    // A `prune` that removes nothing does not hide the previous removal from `restore`.
    sandbox.ok("prune out");
    assert_has(&sandbox.ok("restore out").stdout, &["restored 98 trials"]);
    assert_has(&sandbox.run(&unrepeatable(50), "out").stderr, &["100 reused"]);
    assert_eq!(sandbox.read("out/trials.csv"), all);
}

#[test]
fn restore_brings_back_both_halves_of_a_tuning() {
    let sandbox = Sandbox::new();
    sandbox.write("e.toml", unrepeatable(8));
    sandbox.ok("tune e.toml --out out");
    let files = ["out/trials.csv", "out/race/trials.csv", "out/tuned.toml"];
    let tables = || files.map(|name| sandbox.read(name));
    let before = tables();
    sandbox.write("e.toml", unrepeatable(8).replace("[1, 2]", "[3, 4]"));
    sandbox.ok("tune e.toml --out out --fresh");
    sandbox.ok("restore out");
    assert_eq!(tables(), before);
}

#[test]
fn a_directory_that_passes_to_another_experiment_gets_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("a/experiment.toml", unrepeatable(2));
    sandbox.write("b/experiment.toml", "trials = 2\nproblem.kind = 'lizard'\nsolver.kind = 'ga'");
    assert!(!sandbox.ok("run a/experiment.toml").stderr.contains("another experiment"));
    for command in ["plan", "run"] {
        let messages = sandbox.ok(&format!("{command} b/experiment.toml")).stderr;
        assert_has(&messages, &["another experiment", "a/experiment.toml", "b/experiment.toml"]);
    }
    assert!(!sandbox.ok("run b/experiment.toml").stderr.contains("another experiment"));
    assert_has(&sandbox.ok("run a/experiment.toml").stderr, &["4 reused"]);
}

#[test]
fn a_run_stops_soon_after_its_directory_is_deleted() {
    let sandbox = Sandbox::new();
    let solver = "solver = { kind = 'command', command = 'sleep 600' }";
    sandbox.write("e.toml", format!("problem.kind = 'external'\n{solver}"));
    std::thread::scope(|scope| {
        let run = scope.spawn(|| sandbox.exits(1, "run e.toml --out out"));
        wait_until(|| sandbox.path(JOURNAL).exists());
        std::fs::remove_dir_all(sandbox.path("out")).unwrap();
        assert_has(&run.join().unwrap().stderr, &["deleted, moved or replaced during the run"]);
    });
}

#[test]
fn a_second_writer_that_no_lock_keeps_out_destroys_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.sh",
        "[ -f first ] || { touch first; until [ -f go ]; do sleep 0.05; done; }; echo $1",
    );
    let solver = "solver = { kind = 'command', command = 'sh s.sh {seed}' }";
    sandbox.write("e.toml", format!("trials = 4\nproblem.kind = 'external'\n{solver}"));
    std::thread::scope(|scope| {
        let run = scope.spawn(|| sandbox.exits(1, "run e.toml --out out --threads 1"));
        wait_until(|| sandbox.path("first").exists());
        // The next run locks a new file, as it would lock its own node's.
        std::fs::remove_file(sandbox.path("out/store/trialgrid.lock")).unwrap();
        sandbox.ok("run e.toml --out out");
        sandbox.write("go", "");
        assert_has(&run.join().unwrap().stderr, &["changed by another process"]);
    });
    let messages = sandbox.ok("run e.toml --out out").stderr;
    assert!(messages.contains("4 reused") && !messages.contains("damaged"));
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "cost").len(), 4);
}
