//! What every later release must keep. The fixtures were written by releases, and are
//! never regenerated.

use std::fs::File;
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::support::{Sandbox, assert_has, number};

/// Each stored directory, and its number of trials.
const STORED: [(&str, usize); 9] = [
    ("format-1", 28),
    ("format-1-kinds/backtracking", 32),
    ("format-1-kinds/commands", 36),
    ("format-1-kinds/shard-1", 4),
    ("format-1-kinds/shard-2", 4),
    ("format-1-kinds/stop", 20),
    ("format-1-kinds/tuning", 6),
    ("format-1-kinds/tuning/race", 43),
    ("format-2-stop", 44),
];
const WITH_COMMANDS: &str = "--run-commands --files format-1-kinds/command-files";

fn with_fixtures() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in [
        "format-1",
        "format-1-kinds",
        "format-2",
        "format-2-stop",
        "format-2-encodings",
        "format-3",
    ] {
        let fixture = format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"));
        let copied = Command::new("cp").args(["-R", &fixture]).arg(sandbox.path(name)).status();
        assert!(copied.unwrap().success());
    }
    sandbox
}

/// The experiment that a stored directory was made from.
fn experiment_of(sandbox: &Sandbox, folder: &str) -> String {
    let manifest: serde_json::Value =
        serde_json::from_str(&sandbox.read(&format!("{folder}/manifest.json"))).unwrap();
    manifest["experiment_text"].as_str().unwrap().to_owned()
}

/// Every value of the table `old` stands in `new`, which may have further columns.
#[track_caller]
fn assert_values_kept(sandbox: &Sandbox, old: &str, new: &str) {
    let (old, new) = (sandbox.rows(old), sandbox.rows(new));
    assert_eq!(old.len(), new.len());
    for (old, new) in old.iter().zip(new) {
        assert!(old.iter().all(|(column, value)| new[column] == *value), "{old:?}\n{new:?}");
    }
}

#[test]
fn stored_copies_keep_the_encoding_that_they_were_read_in() {
    // One ring file is UTF-16 without a byte-order mark. The other is Windows-1251, and was taken
    // for Windows-1252.
    let (sandbox, trials) = (with_fixtures(), "format-2-encodings/trials.csv");
    let stored = sandbox.read(trials);
    sandbox.ok("report format-2-encodings");
    assert_has(&sandbox.ok("verify format-2-encodings").stdout, &["verified: 2 of 2 trials"]);
    assert_eq!(sandbox.read(trials), stored);

    let rings = "name,ring,left,right\nкольцо первое,6,1x4 5x1,3x1\n";
    sandbox.write("b.csv", encoding_rs::WINDOWS_1251.encode(rings).0);
    let experiment =
        "trials = 1\nproblem = { kind = 'lizard', file = 'b.csv' }\nsolver.kind = 'ga'";
    assert_has(&sandbox.run(experiment, "new").stderr, &["b.csv", "windows-1251"]);
    sandbox.ok("verify new");
    assert_eq!(sandbox.rows("new/trials.csv")[0]["instance"], "кольцо первое");
}

#[test]
fn stored_directories_verify_as_they_are() {
    let sandbox = with_fixtures();
    for (folder, trials) in STORED {
        let output = sandbox.ok(&format!("verify {folder} {WITH_COMMANDS}"));
        assert_has(&output.stdout, &[&format!("verified: {trials} of {trials} trials")]);
    }
}

#[test]
fn stored_directories_keep_their_trials_and_columns_when_rebuilt() {
    let sandbox = with_fixtures();
    let files = ["summary", "comparisons", "effects", "ranks", "rank_comparisons"];
    for (folder, _) in STORED {
        // A file without rows is no longer written.
        let header = |file| {
            let name = format!("{folder}/{file}.csv");
            let has_rows = !sandbox.rows(&name).is_empty();
            has_rows.then(|| sandbox.read(&name).lines().next().unwrap().to_owned())
        };
        let old_headers = files.map(header);
        sandbox.write("old.csv", sandbox.read(&format!("{folder}/trials.csv")));
        sandbox.ok(&format!("report {folder}"));
        assert_values_kept(&sandbox, "old.csv", &format!("{folder}/trials.csv"));
        for (file, old) in files.into_iter().zip(old_headers) {
            let is_kept = |old: String| header(file).is_some_and(|new| new.starts_with(&old));
            assert!(old.is_none_or(is_kept), "{folder}/{file}.csv");
        }
        sandbox.ok(&format!("verify {folder} --sample 1 {WITH_COMMANDS}"));
    }
}

#[test]
fn targets_on_thinned_traces_are_said_to_be_late() {
    let sandbox = with_fixtures();
    let experiment = experiment_of(&sandbox, "format-1");
    sandbox.write("e.toml", experiment);
    let mut inputs = std::fs::read_dir(sandbox.path("format-1/store/inputs")).unwrap();
    std::fs::copy(inputs.next().unwrap().unwrap().path(), sandbox.path("rings.csv")).unwrap();
    let command = "run e.toml --out format-1 --set analysis.targets=[0]";
    let reused = sandbox.ok(command);
    assert_has(&reused.stderr, &["28 reused"]);
    assert_has(&reused.stdout, &["stored with a thinned trace", "up to 2%"]);
    assert!(!sandbox.ok(&format!("{command} --fresh")).stdout.contains("thinned"));
}

#[test]
fn blackjack_trials_without_exact_values_run_again_before_they_mix_with_new_ones() {
    let sandbox = with_fixtures();
    sandbox.write("e.toml", experiment_of(&sandbox, "format-1"));
    let mut inputs = std::fs::read_dir(sandbox.path("format-1/store/inputs")).unwrap();
    std::fs::copy(inputs.next().unwrap().unwrap().path(), sandbox.path("rings.csv")).unwrap();
    assert_has(&sandbox.ok("run e.toml --out format-1").stderr, &["28 reused", "--fresh adds"]);
    let more = sandbox.ok("run e.toml --out format-1 --set trials=3");
    assert_has(&more.stderr, &["without exact values", "they run again"]);
    sandbox.ok("run e.toml --out new --set trials=3");
    assert_eq!(sandbox.read("format-1/trials.csv"), sandbox.read("new/trials.csv"));
}

#[test]
fn a_directory_of_format_2_opens_with_its_texts_traces_and_curves() {
    let sandbox = with_fixtures();
    sandbox.write("old.csv", sandbox.read("format-2/trials.csv"));
    sandbox.ok("report format-2");
    assert_values_kept(&sandbox, "old.csv", "format-2/trials.csv");
    sandbox.ok("export format-2 --traces traces.csv --times --curves curves.csv");
    let column =
        |file, name| Vec::from_iter(sandbox.rows(file).iter().map(|row| number(row, name)));
    assert_eq!(column("traces.csv", "cost"), [3.0, 2.0, 3.0, 2.0]);
    assert!(column("traces.csv", "seconds").iter().all(|&seconds| seconds > 0.0));
    assert_eq!(column("curves.csv", "value"), [0.5, 0.25, 0.5, 0.25]);
}

#[test]
fn a_directory_of_format_3_runs_again_and_knows_its_inputs_and_attempts() {
    let sandbox = with_fixtures();
    let verified = sandbox.ok("verify format-3/out --run-commands");
    assert_has(&verified.stdout, &["verified: 6 of 6 trials"]);
    sandbox.write("old.csv", sandbox.read("format-3/out/trials.csv"));
    assert_has(&sandbox.ok("report format-3/out").stderr, &["6 trials had several attempts"]);
    assert_values_kept(&sandbox, "old.csv", "format-3/out/trials.csv");
    // No file of the experiment names factor.txt, so only the stored inputs can show this edit.
    sandbox.write("format-3/factor.txt", "4");
    let refused = sandbox.exits(1, "verify format-3/out --run-commands");
    assert_has(&(refused.stdout + &refused.stderr), &["factor.txt"]);
}

#[test]
fn stored_shards_merge() {
    let sandbox = with_fixtures();
    sandbox.ok("merge format-1-kinds/shard-1 format-1-kinds/shard-2 --out merged");
    sandbox.run(&experiment_of(&sandbox, "format-1-kinds/shard-1"), "whole");
    sandbox.assert_same_results("merged", "whole");
}

#[test]
fn a_released_tuning_and_stopping_rule_run_the_same_trials() {
    let sandbox = with_fixtures();
    sandbox.write("e.toml", experiment_of(&sandbox, "format-1-kinds/tuning/race"));
    sandbox.ok("tune e.toml --budget 50 --out tuning");
    sandbox.run(&experiment_of(&sandbox, "format-1-kinds/stop"), "stop");
    for folder in ["tuning", "tuning/race", "stop"] {
        let old = format!("format-1-kinds/{folder}/trials.csv");
        assert_values_kept(&sandbox, &old, &format!("{folder}/trials.csv"));
    }
}

#[test]
fn earlier_conclusions_are_pointed_out_but_a_changed_count_is_an_error() {
    let (sandbox, folder) = (with_fixtures(), "format-1-kinds/commands");
    let output = sandbox.ok(&format!("verify {folder} {WITH_COMMANDS}"));
    assert_has(&output.stdout, &["comparisons.csv", "another release's", "`trialgrid report`"]);
    let summary = format!("{folder}/summary.csv");
    sandbox.write(&summary, sandbox.read(&summary).replace("[x=1],12,", "[x=1],13,"));
    assert_has(&sandbox.exits(1, &format!("verify {folder}")).stderr, &["column `trials`"]);
}

#[test]
fn the_defaults_of_a_file_are_those_of_the_first_release() {
    let sandbox = Sandbox::new();
    sandbox.run("problem.kind = 'lizard'\nsolver.kind = 'backtracking'", "out");
    let rows = sandbox.rows("out/trials.csv");
    // The id stands for the seed, the budget and every parameter.
    assert_eq!((rows.len(), rows[0]["trial"].as_str()), (30, "t0a8f27f194ee4fd7"));
}

#[test]
fn a_file_that_is_tracked_only_now_counts_as_unchanged_once_and_only_if_it_is_old() {
    let hour = Duration::from_secs(3600);
    for (modified, reused) in
        [(SystemTime::now() - hour, "3 reused"), (SystemTime::now() + hour, " 0 reused")]
    {
        let sandbox = Sandbox::new();
        let solver =
            "{ kind = 'command', command = \"sh -c 'test -e d.tmp&&cat <d.tmp||echo 1'\" }";
        // Without the file, the ids are those that the first release gives with it.
        sandbox.run(&format!("trials = 3\nproblem.kind = 'external'\nsolver = {solver}"), "out");
        let mut manifest: serde_json::Value =
            serde_json::from_str(&sandbox.read("out/manifest.json")).unwrap();
        manifest.as_object_mut().unwrap().remove("tracking").unwrap();
        sandbox.write("out/manifest.json", manifest.to_string());

        for (cost, expected) in [("1", reused), ("2", " 0 reused"), ("3", " 0 reused")] {
            sandbox.write("d.tmp", cost);
            File::open(sandbox.path("d.tmp")).unwrap().set_modified(modified).unwrap();
            assert_has(&sandbox.ok("run e.toml --out out").stderr, &["d.tmp", expected]);
            assert_eq!(sandbox.rows("out/trials.csv")[0]["cost"], cost);
        }
    }
}
