//! A trial's own folder, and its log.

use crate::commands::experiment;
use crate::support::{Sandbox, assert_has};

/// Each trial of the directory `out` has its own seed in out.txt, and no other trial has a folder.
#[track_caller]
fn assert_own_files(sandbox: &Sandbox, out: &str) {
    let rows = sandbox.rows(&format!("{out}/trials.csv"));
    for row in &rows {
        assert_eq!(
            sandbox.read(&format!("{out}/trials/{}/out.txt", row["trial"])).trim(),
            row["seed"]
        );
        assert_eq!(row["cost"], row["seed"]);
    }
    assert_eq!(sandbox.path(&format!("{out}/trials")).read_dir().unwrap().count(), rows.len());
}

#[test]
fn parallel_trials_that_run_in_their_folders_do_not_meet() {
    let sandbox = Sandbox::new();
    sandbox.write("data.txt", "");
    let script = r#"[ -f "$2" ] && [ -f "${3#*=}" ] && [ -f "$4/s.sh" ] || exit 1
        echo $1 >> out.txt; sleep 0.05; cat out.txt"#;
    experiment(&sandbox, script, "{seed} {instance} --in=data.txt {folder}", "in_dir = true");
    sandbox.ok("run e.toml --out out --threads 4 --set problem.files=data.txt");
    assert_own_files(&sandbox, "out");
    sandbox.ok("verify out --run-commands");
    assert_own_files(&sandbox, "out");
}

#[test]
fn folders_go_wherever_their_trials_go() {
    let sandbox = Sandbox::new();
    let script = r#"echo $1 >> "$2/out.txt"; echo "{\"cost\": $1, \"file\": \"$2/out.txt\"}""#;
    experiment(&sandbox, script, "{seed} {dir}", "");
    sandbox.ok("run e.toml --shard 1/2 --out a");
    sandbox.ok("run e.toml --shard 2/2 --out b");
    sandbox.ok("merge a b --out out");
    assert_own_files(&sandbox, "out");
    assert_eq!(sandbox.rows("out/trials.csv")[0]["file"], "{dir}/out.txt");

    sandbox.write("s.sh", format!("{script} # edited"));
    sandbox.ok("run e.toml --out out --keep");
    sandbox.ok("prune out");
    assert_own_files(&sandbox, "out");

    sandbox.ok("run e.toml --out out --fresh --set trials=1");
    assert_own_files(&sandbox, "out");
    sandbox.ok("restore out");
    assert_own_files(&sandbox, "out");
    sandbox.ok("restore out");
    assert_eq!(sandbox.path("out/trials").read_dir().unwrap().count(), 6);
}

#[test]
fn logs_are_kept_for_failures_or_on_request_and_within_their_limit() {
    let sandbox = Sandbox::new();
    let script = "echo first >&2; sleep 0.1; seq 5000; [ $1 != 2 ] || [ -f mended ]";
    experiment(&sandbox, script, "{repetition}", "log_limit = 2");
    sandbox.exits(1, "run e.toml --out out");
    let ids: Vec<String> =
        sandbox.rows("out/trials.csv").iter().map(|row| row["trial"].clone()).collect();
    let replay = |trial: usize| sandbox.ok(&format!("replay out {}", ids[trial])).stdout;
    assert_has(&replay(0), &["no log"]);
    assert_has(&replay(1), &["first\n1\n2\n", "bytes left out", "4999\n5000"]);
    assert!(sandbox.read(&format!("out/trials/{}/trialgrid.log", ids[1])).len() < 2_200);

    sandbox.write("mended", "");
    sandbox.ok("run e.toml --out out --retry-failed");
    assert!(!sandbox.path("out/trials").exists());
    let messages = sandbox.ok("run e.toml --out out --set solver.logs=all --set trials=4").stderr;
    assert_has(&messages, &["3 reused"]);
    assert_eq!(sandbox.path("out/trials").read_dir().unwrap().count(), 1);
}

#[test]
fn a_restored_trial_does_not_get_the_folder_of_the_one_that_it_replaces() {
    let sandbox = Sandbox::new();
    experiment(&sandbox, "echo 1; [ ! -f broken ]", "", "");
    sandbox.ok("run e.toml --out out");
    sandbox.write("broken", "");
    sandbox.exits(1, "run e.toml --out out --fresh");
    assert!(sandbox.path("out/trials").exists());
    sandbox.ok("restore out");
    assert!(!sandbox.path("out/trials").exists());
}

#[test]
fn the_path_of_a_folder_is_not_stored_however_the_directory_is_named() {
    let sandbox = Sandbox::new();
    let script = r#"echo "{\"cost\": 1, \"place\": \"$(pwd -P)\"}""#;
    experiment(&sandbox, script, "", "in_dir = true");
    std::fs::create_dir(sandbox.path("inner")).unwrap();
    sandbox.ok("run e.toml --out inner/../out");
    assert_eq!(sandbox.rows("out/trials.csv")[0]["place"], "{dir}");

    sandbox.ok("run e.toml --out other --set solver.in_dir=false");
    sandbox.write("e.toml", sandbox.read("e.toml").replace("in_dir = true", ""));
    assert_has(&sandbox.ok("run e.toml --out other").stderr, &["3 reused"]);
}
