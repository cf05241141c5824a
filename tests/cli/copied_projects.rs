//! A copy of a project uses its own files, and a directory that cannot be read is left alone.

use std::process::Command;

use crate::support::{Sandbox, assert_has};

#[test]
fn a_copy_verifies_and_runs_its_own_code() {
    let sandbox = Sandbox::new();
    let solver = "[solver]\nkind = 'command'\ncommand = 'sh s.sh {x}'\nparams.x = [1, 2]";
    sandbox.write("mine/e.toml", format!("trials = 3\nproblem.kind = 'external'\n{solver}"));
    sandbox.write("mine/s.sh", "echo $1");
    sandbox.ok("tune mine/e.toml --budget 20 --out mine/out");
    let copied =
        Command::new("cp").args(["-R", "mine", "theirs"]).current_dir(sandbox.path("")).status();
    assert!(copied.unwrap().success());
    sandbox.ok("verify theirs/out --run-commands");

    sandbox.write("theirs/s.sh", "echo 7");
    assert_has(&sandbox.exits(1, "verify theirs/out --run-commands").stdout, &["theirs/s.sh"]);
    sandbox.ok("run theirs/out/tuned.toml --out again");
    assert_eq!(sandbox.rows("again/trials.csv")[0]["cost"], "7");
}

#[test]
fn a_manifest_that_cannot_be_read_is_not_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.run("trials = 2\nproblem.kind = 'lizard'\nsolver.kind = 'annealing'", "out");
    let sound = sandbox.read("out/manifest.json");
    for damaged in [sound.replace("\"partial\": false", "\"partial\": 0"), sound[..100].to_owned()]
    {
        sandbox.write("out/manifest.json", &damaged);
        assert_has(
            &sandbox.exits(2, "run e.toml --out out").stderr,
            &["manifest.json cannot be read"],
        );
        assert_eq!(sandbox.read("out/manifest.json"), damaged);
    }
    std::fs::remove_file(sandbox.path("out/manifest.json")).unwrap();
    assert_has(&sandbox.ok("run e.toml --out out").stderr, &["2 reused"]);
}
