//! The command line follows the usual conventions of Unix programs.

use std::process::Stdio;

use crate::support::Sandbox;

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
