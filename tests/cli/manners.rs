//! The command line follows the usual conventions of Unix programs.

use std::process::Stdio;

use crate::support::{Sandbox, assert_has};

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

#[test]
fn a_small_run_prints_and_writes_only_what_it_has_to_say() {
    let sandbox = Sandbox::new();
    let brief = sandbox.ok("sweep 'echo {x}{repetition}' x=1,2 --trials 3 --out out").stdout;
    let detailed = sandbox.ok("report out --details").stdout;
    assert!(!brief.contains("Tests:") && !brief.contains("averages"), "{brief}");
    assert_has(&detailed, &["Tests:", "averages"]);
    sandbox.ok("sweep 'echo {x}{repetition}' x=1 --trials 3 --out out");
    for entry in std::fs::read_dir(sandbox.path("out")).unwrap() {
        let name = format!("out/{}", entry.unwrap().file_name().display());
        assert!(!name.ends_with(".csv") || !sandbox.rows(&name).is_empty(), "{name}");
    }
    sandbox.ok("verify out --run-commands");
}

#[test]
fn many_problems_share_one_table() {
    let sandbox = Sandbox::new();
    let experiment = "trials = 8\nproblem = { kind = 'external', params.n = [1, 2, 3, 4] }
        solver = { kind = 'command', command = 'echo {x}{n}.{seed}', params.x = [1, 2] }";
    let text = sandbox.run(experiment, "out").stdout;
    assert_has(&text, &["cost on each problem", "mean rank 1.00 2.00"]);
    assert_eq!(text.matches('•').count(), 4 + 1, "{text}");
    assert!(!text.contains("8 trials on"), "{text}");
}
