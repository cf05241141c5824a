//! Scripts that are swept as they are: their flags and keys, and their results wherever those lie.

use crate::support::{Output, Sandbox, assert_has, assert_numbers, distinct};

/// Runs `body` as the script of a lone solver with these further `keys`, into `out`.
fn run_script(sandbox: &Sandbox, body: &str, arguments: &str, keys: &str) -> Output {
    sandbox.write_script("s.sh", body);
    let solver = format!("[[solver]]\nkind = 'command'\ncommand = './s.sh {arguments}'\n{keys}");
    sandbox.write("e.toml", format!("trials = 1\n{solver}"));
    sandbox.call("run e.toml --out out")
}

#[test]
fn a_file_without_a_problem_has_the_trials_of_an_external_one() {
    let sandbox = Sandbox::new();
    let solver = "[[solver]]\nkind = 'command'\ncommand = 'echo {x}{seed}'\nparams.x = [1, 2]";
    sandbox.run(&format!("trials = 3\n{solver}"), "implied");
    sandbox.ok("tune e.toml --budget 12 --out tuned");
    sandbox.run(&format!("trials = 3\nproblem.kind = 'external'\n{solver}"), "spelt");
    sandbox.assert_same_results("implied", "spelt");
    sandbox.write("e.toml", "solver.kind = 'annealing'");
    assert_has(&sandbox.exits(2, "run e.toml").stderr, &["has no [[problem]]"]);
}

#[test]
fn flags_are_there_or_not_and_keys_may_have_dots() {
    for key in ["'opt.lr'", "opt.lr"] {
        let sandbox = Sandbox::new();
        let keys = format!("params = {{ dry_run = [true, false], {key} = 0.5 }}");
        let body = r#"echo "{\"cost\": $#, \"got\": \"$*\"}""#;
        run_script(&sandbox, body, "{--dry-run} opt.lr={opt.lr}", &keys);
        let trials = sandbox.rows("out/trials.csv");
        assert_eq!(distinct(&trials, "got"), ["'--dry-run opt.lr=0.5", "opt.lr=0.5"]);
        assert_eq!(distinct(&trials, "cost"), ["2", "1"]);
    }
}

#[test]
fn patterns_see_through_colours_and_prefer_standard_output() {
    let sandbox = Sandbox::new();
    let body = r"echo 'loss: 1'; printf 'acc: \033[1;32m0.75\033[0m\nloss: 2\n' >&2; seq 9999 >&2";
    run_script(&sandbox, body, "", r"patterns = { acc = 'acc: (\S+)', loss = 'loss: (\S+)' }");
    assert_numbers(&sandbox.rows("out/trials.csv")[0], &[("acc", 0.75), ("loss", 1.0)]);
}

#[test]
fn patterns_give_curves_which_a_failed_trial_keeps() {
    let body = r#"for e in 1 2 3; do echo "Epoch $e/3"; echo "step $e loss=0.$e"; done; exit $1"#;
    let by_line = r"patterns = { epoch = 'Epoch (\d+)', loss = 'loss=(\S+)' }";
    let by_group = r"patterns.loss = 'step (?<epoch>\d+) loss=(\S+)'";
    for (keys, exit_code) in [(by_line, "0"), (by_group, "0"), (by_group, "3")] {
        let sandbox = Sandbox::new();
        run_script(&sandbox, body, exit_code, keys);
        sandbox.ok("export out --curves curves.csv");
        let points = sandbox.rows("curves.csv");
        assert_eq!(distinct(&points, "x"), ["1", "2", "3"]);
        assert_eq!(distinct(&points, "value"), ["0.1", "0.2", "0.3"]);
        let loss = sandbox.rows("out/trials.csv")[0].get("loss").cloned();
        assert_eq!(loss.as_deref(), (exit_code == "0").then_some("0.3"));
    }
}

#[test]
fn a_failed_trial_keeps_the_costs_that_it_has_reported() {
    let sandbox = Sandbox::new();
    run_script(&sandbox, r#"echo '{"cost": 5, "evaluations": 2}'; exit 1"#, "", "");
    assert_has(&sandbox.ok("export out --curves -").stdout, &["cost,evaluations,2,5"]);
}

#[test]
fn a_result_may_be_a_nested_object_in_a_file() {
    let sandbox = Sandbox::new();
    let json = r#"{"val": {"acc": 0.5, "top.5": 1},\n "config": {"lr": 3}, "version": "1.10"}"#;
    let body = format!("mkdir run-$$; printf '{json}' > run-$$/m.json; echo 'loss=2'");
    let keys = "result = '*/m.json'\npatterns.loss = 'loss=(.*)'";
    assert_has(
        &run_script(&sandbox, &body, "", keys).stderr,
        &["does not know the trial's folder"],
    );
    run_script(&sandbox, &body, "", &format!("{keys}\nin_dir = true"));
    let trial = &sandbox.rows("out/trials.csv")[0];
    assert_numbers(trial, &[("val_acc", 0.5), ("val_top_5", 1.0), ("loss", 2.0)]);
    assert!(trial["version"] == "1.10" && !trial.contains_key("config_lr"), "{trial:?}");
    sandbox.ok("verify out --run-commands");

    let wrong = run_script(&sandbox, "echo [1] > $1/m.json", "{dir}", "result = 'm.json'");
    assert_has(&wrong.stderr, &["its m.json is not one JSON object"]);
    let quoted = r#"echo '{"acc": "0.9"}' > $1/m.json"#;
    let quoted = run_script(&sandbox, quoted, "{dir}", "result = 'm.json'");
    assert_has(&quoted.stderr, &["`acc` is text, so write it without quotes"]);
    let outside = run_script(&sandbox, "true", "{dir}", "result = '../m.json'");
    assert_has(&outside.stderr, &["no path within the trial's folder"]);
}

#[test]
fn a_file_gets_its_proposal_as_keys() {
    let sandbox = Sandbox::new();
    let body = "echo 'Best cost: 12.5, found after 3 s'";
    let advice = run_script(&sandbox, body, "", "").stderr;
    let keys = advice.lines().find(|line| line.starts_with("  patterns.")).unwrap();
    run_script(&sandbox, body, "", keys);
    assert_numbers(&sandbox.rows("out/trials.csv")[0], &[("best_cost", 12.5)]);
}

#[test]
fn a_sat_solver_that_gives_up_is_exhausted_and_one_that_crashes_has_failed() {
    for (body, status) in [
        ("echo s INDETERMINATE; exit 15", "exhausted"),
        ("echo s UNKNOWN; exit 1", "exhausted"),
        ("echo o 4; echo s SATISFIABLE; exit 11", "exhausted"),
        ("exit 1", "failed"),
        ("echo s SATISFIABLE; exit 15", "failed"),
        ("echo s UNKNOWN; exit 65", "failed"),
    ] {
        let sandbox = Sandbox::new();
        run_script(&sandbox, body, "", "protocol = 'dimacs'");
        assert_eq!(sandbox.rows("out/trials.csv")[0]["status"], status, "{body}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn what_the_preparation_reads_is_an_input_and_what_it_writes_is_none() {
    let sandbox = Sandbox::new();
    sandbox.write_script("copy.sh", "cp source.txt work.txt");
    for (content, reused) in [("1", "0 reused"), ("1", "1 reused"), ("2", "0 reused")] {
        sandbox.write("source.txt", content);
        let output = run_script(&sandbox, "cat work.txt", "", "prepare = './copy.sh'");
        assert_has(&output.stderr, &[reused]);
        assert_eq!(sandbox.rows("out/trials.csv")[0]["cost"], content);
        std::fs::remove_file(sandbox.path("work.txt")).ok();
    }
}

#[test]
fn a_result_with_hundreds_of_numbers_keeps_them_all_and_asks_for_a_choice() {
    let sandbox = Sandbox::new();
    let numbers = Vec::from_iter((0..200).map(|k| format!(r#"\"at_{k}\": $1"#))).join(", ");
    sandbox.write_script("s.sh", &format!(r#"echo "{{\"hits\": {{{numbers}}}}}""#));
    let all = sandbox.ok("sweep './s.sh {x}' x=1,2 --trials 2 --out out").stdout;
    assert_has(&all, &["with 200 metrics", "196 other metrics", "give --maximize hits_at_0"]);
    assert!(all.lines().count() < 40, "{all}");
    assert_eq!(sandbox.rows("out/trials.csv")[3]["hits_at_199"], "2.0");
}
