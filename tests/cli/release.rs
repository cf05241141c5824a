//! What every later release must keep, and the manners of the command line.

use std::process::Stdio;

use crate::support::{Sandbox, assert_has};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1");

#[test]
fn a_directory_of_format_1_opens_whole_and_its_trials_run_again_alike() {
    let sandbox = Sandbox::new();
    assert!(
        std::process::Command::new("cp")
            .args(["-R", FIXTURE])
            .arg(sandbox.path("old"))
            .status()
            .unwrap()
            .success()
    );
    let stored = sandbox.rows("old/trials.csv");
    sandbox.ok("report old");
    let rebuilt = sandbox.rows("old/trials.csv");
    assert_eq!(stored.len(), rebuilt.len());
    for (old, new) in stored.iter().zip(rebuilt) {
        assert!(old.iter().all(|(column, value)| new[column] == *value), "{old:?}");
    }
    assert_has(&sandbox.ok("verify old").stdout, &[&format!("{0} of {0} trials", stored.len())]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new();
    for arguments in ["list", "schema", "completions zsh", "lizard solve -q"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            sandbox.command(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments}");
    }
}

#[test]
fn quiet_keeps_the_results_and_drops_the_progress() {
    let sandbox = Sandbox::new();
    sandbox.write("e.toml", "trials = 2\nproblem.kind = 'lizard'\nsolver.kind = 'ga'");
    let output = sandbox.ok("run e.toml --quiet");
    assert!(output.stderr.is_empty() && output.stdout.contains("success"));
}

#[test]
fn no_color_wins_over_forced_colour() {
    let sandbox = Sandbox::new();
    let coloured = |no_color: &str| {
        let output = sandbox
            .command("blackjack chart")
            .env("CLICOLOR_FORCE", "1")
            .env("NO_COLOR", no_color)
            .output();
        output.unwrap().stdout.contains(&0x1b)
    };
    assert_eq!([coloured(""), coloured("1")], [true, false]);
}
