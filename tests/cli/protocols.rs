//! How commands are called, and how their answers are read.

use crate::commands::experiment;
use crate::support::{Row, Sandbox, assert_has, distinct};

/// The one trial of a command that runs `script`.
#[track_caller]
fn trial(script: &str, arguments: &str, solver: &str) -> Row {
    let sandbox = Sandbox::new();
    experiment(&sandbox, script, arguments, solver);
    let output = sandbox.call("run e.toml --out out --set trials=1");
    assert!(matches!(output.code, Some(0 | 1)), "{}", output.stderr);
    sandbox.rows("out/trials.csv").remove(0)
}

fn result(row: &Row) -> [&str; 3] {
    ["status", "cost", "solution"].map(|column| row[column].as_str())
}

#[test]
fn dimacs_output_and_exit_codes_need_no_wrapper() {
    let cases = [
        ("c hi\\ns SATISFIABLE\\nv 1 -2\\nv 3 0\\nc bye", 10, ["solved", "", "1 -2 3"]),
        ("s UNSATISFIABLE", 20, ["unsolvable", "", ""]),
        ("conflicts : 0\\n\\nSATISFIABLE", 10, ["solved", "", ""]),
        ("INDETERMINATE", 0, ["exhausted", "", ""]),
        ("c UNKNOWN\\nc exit 0", 0, ["exhausted", "", ""]),
        ("c quiet", 20, ["unsolvable", "", ""]),
        ("o 9\\nv 11\\no 4\\ns OPTIMUM FOUND\\nv 01", 30, ["solved", "4", "01"]),
        ("o 9\\ns SATISFIABLE", 10, ["exhausted", "9", ""]),
        ("s SATISFIABLE", 20, ["failed", "", ""]),
        ("s SATISFIABLE", 1, ["failed", "", ""]),
        ("c nothing", 0, ["failed", "", ""]),
    ];
    for (output, code, expected) in cases {
        let row = trial(&format!("printf '{output}\\n'; exit {code}"), "", "protocol = 'dimacs'");
        assert_eq!(result(&row), expected, "{output}");
    }
    let solver =
        "protocol = 'dimacs'\nbudget.seconds = 1\npatterns.conflicts = 'conflicts: (\\d+)'";
    let stopped = trial("printf 'o 9\\no 5\\nc conflicts: 12\\n'; sleep 60", "", solver);
    assert_eq!((result(&stopped), &*stopped["conflicts"]), (["timeout", "5", ""], "12.0"));
}

#[test]
fn exit_codes_and_words_of_a_program_become_statuses() {
    let words = "statuses = { sat = 'solved', unsat = 'unsolvable' }";
    let cases = [
        ("echo no way; exit 3", "exit.3 = 'unsolvable'", ["unsolvable", "", ""]),
        ("echo 7; exit 1", "exit.1 = 'finished'", ["finished", "7", ""]),
        ("exit 1", "exit.1 = 'finished'", ["failed", "", ""]),
        ("echo 7; exit 4", "exit.3 = 'unsolvable'", ["failed", "", ""]),
        ("echo unsat; echo '(model is not available)'", words, ["unsolvable", "", ""]),
        ("echo 7; echo sat", words, ["solved", "7", ""]),
        (r#"echo '{"status": "sat", "cost": 2}'"#, words, ["solved", "2", ""]),
        ("echo sat; exit 3", &format!("{words}\nexit.3 = 'unsolvable'"), ["failed", "", ""]),
    ];
    for (script, solver, expected) in cases {
        assert_eq!(result(&trial(script, "", solver)), expected, "{script}");
    }
}

#[test]
fn a_stopped_program_keeps_its_last_readable_answer() {
    let cases = [
        ("trap 'sleep 0.2; echo 3; echo bye; exit' TERM; echo 9; sleep 60 & wait", "3"),
        ("trap '' TERM; echo 9; echo 8; echo working; printf 1; sleep 60", "8"),
        (r#"echo '{"cost": 4}'; echo '{"epoch": 2}'; sleep 60"#, "4"),
    ];
    for (script, cost) in cases {
        assert_eq!(result(&trial(script, "", "budget.seconds = 1")), ["timeout", cost, ""]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn processor_time_is_limited_for_the_whole_tree_and_for_built_in_solvers() {
    use crate::support::number;

    let sandbox = Sandbox::new();
    let script = "echo 1; sleep 1; for n in 1 2 3; do (while :; do :; done) & done; wait";
    experiment(&sandbox, script, "", "budget.cpu_seconds = 0.5");
    sandbox.ok("run e.toml --out out --set trials=1");
    assert_eq!(result(&sandbox.rows("out/trials.csv")[0]), ["timeout", "1", ""]);
    let timing = &sandbox.rows("out/timings.csv")[0];
    assert!(number(timing, "cpu_seconds") >= 0.5 && number(timing, "wall_seconds") > 1.0);

    let text = "trials = 1\nbudget.cpu_seconds = 0.1\nsolver.kind = 'annealing'
        problem = { kind = 'lizard', ring = 6, left = '2x3 4x3' }";
    sandbox.run(text, "own");
    assert_eq!(sandbox.rows("own/trials.csv")[0]["status"], "timeout");
    sandbox.ok("verify own");
}

#[test]
fn nothing_in_a_reply_is_dropped() {
    let reply = r#"{"cost": 1, "model": "=tree", "shape": {"a": 1}, "tags": ["x", 2], "loss": [3, 2],
        "solver": "lbfgs", "seed": SEED, "error": "none"}"#;
    let script = format!("echo '{}' | sed s/SEED/$1/", reply.replace('\n', ""));
    let row = trial(&script, "{seed}", "");
    let texts = ["model", "shape", "tags", "reported_solver", "reported_error"];
    let expected = ["'=tree", r#"{"a":1}"#, r#"["x",2]"#, "lbfgs", "none"];
    assert_eq!(texts.map(|name| row[name].as_str()), expected);
    assert!(!row.contains_key("reported_seed") && !row.contains_key("loss"));
}

#[test]
fn traces_and_curves_are_stored_drawn_and_exported() {
    let lines = r#"echo '{"cost": 2, "evaluations": 1}'; sleep 0.3; echo '{"cost": 5, "evaluations": 4}'
        echo '{"epoch": 1, "loss": 0.5}'; echo '{"epoch": 2, "loss": 0.25}'
        echo '{"cost": 5, "evaluations": 9, "size": 3}'"#;
    let key =
        r#"echo '{"cost": 5, "evaluations": 9, "trace": [[1, 2], [4, 5]], "loss": [0.5, 0.25]}'"#;
    for (script, axis) in [(lines, "epoch"), (key, "step")] {
        let sandbox = Sandbox::new();
        experiment(&sandbox, script, "", "");
        sandbox.ok("run e.toml --out out --set trials=1 --set problem.maximize=true");
        let id = &sandbox.rows("out/trials.csv")[0]["trial"];
        sandbox.ok("export out --traces t.csv --curves c.csv --ioh ioh");
        assert_eq!(sandbox.read("t.csv"), format!("trial,evaluations,cost\n{id},1,2\n{id},4,5\n"));
        let curve =
            format!("trial,curve,axis,x,value\n{id},loss,{axis},1,0.5\n{id},loss,{axis},2,0.25\n");
        assert_eq!(sandbox.read("c.csv"), curve);
        let data = sandbox.read("ioh/1-command/data_f1_external/IOHprofiler_f1_DIM1.dat");
        assert_eq!(data, "evaluations raw_y\n1 2\n4 5\n9 5\n");
        assert_has(&sandbox.read("out/report.html"), &["Convergence", &format!("loss by {axis}")]);
        sandbox.ok("export out --traces t.csv --times");
        let seconds = &sandbox.rows("t.csv")[1]["seconds"];
        assert_eq!(seconds.parse().is_ok_and(|time: f64| time >= 0.3), script == lines);
        sandbox.ok("verify out --run-commands");
        assert_has(&sandbox.exits(2, "export out --traces e.toml").stderr, &["would replace"]);
    }
}

#[test]
fn a_number_written_with_a_point_keeps_it() {
    let sandbox = Sandbox::new();
    let solver = "params = { a = 1.0, b = 1e3, c = { from = 0, to = 1, step = 0.5 } }\nenv.E = 2.0";
    experiment(&sandbox, r#"echo "{\"cost\": 1, \"got\": \"$* $E\"}""#, "{a} {b} {c} {d}", solver);
    sandbox.ok("run e.toml --out out --set problem.params.d=3.0");
    let rows = sandbox.rows("out/trials.csv");
    let expected = ["0.0", "0.5", "1.0"].map(|c| format!("1.0 1000 {c} 3.0 2.0"));
    assert_eq!(distinct(&rows, "got"), expected);
    assert_eq!(distinct(&rows, "solver"), ["command[c=0]", "command[c=0.5]", "command[c=1]"]);
    sandbox.ok("tune e.toml --out tuned --set problem.params.d=3e0");
    assert_has(&sandbox.rows("tuned/trials.csv")[0]["got"], &["1.0 1000 ", " 3 2.0"]);
}

#[test]
fn trials_that_got_a_number_without_its_point_open_and_are_kept_only_by_leave() {
    let sandbox = Sandbox::new();
    // With `1`, the ids are those that the first release gives for `1.0`.
    let text = experiment(&sandbox, "echo ${#1}", "{x}", "params.x = 1");
    sandbox.run(&text, "out");
    let old = sandbox.read("out/manifest.json").replace("params.x = 1", "params.x = 1.0");
    sandbox.write("out/manifest.json", old.replace("\"calling\": \"exact\",", ""));
    sandbox.ok("verify out --run-commands");
    let messages = sandbox.run(&text.replace("x = 1", "x = 1.0"), "out").stderr;
    assert_has(&messages, &["`params.x` (was 1, is 1.0)", "--keep"]);
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "cost"), ["3"]);
}

#[test]
fn env_is_part_of_the_id_and_new_names_yield_to_a_files_own() {
    let sandbox = Sandbox::new();
    let text = experiment(&sandbox, "echo $N", "", "env.N = 1");
    sandbox.run(&text, "out");
    assert_has(
        &sandbox.run(&text.replace("N = 1", "N = 2"), "out").stderr,
        &["`env.N`", " 0 reused"],
    );
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "cost"), ["2"]);

    let keys = "params = { env = 1, dir = 2, trial = 3, exit = 4, logs = 5 }\nlogs = 'all'";
    let row = trial("echo $1$2$3$4$5$6", "{env} {dir} {trial} {exit} {logs} {repetition}", keys);
    assert_eq!(
        [&row["cost"], &row["solver.env"], &row["solver.params.logs"]],
        ["123451", "1", "5"]
    );
}

#[test]
fn irace_output_is_read_as_irace_reads_it() {
    let cases = [
        ("42\\n0.5", "42"),
        ("  42  ", "42"),
        ("3 errors found", ""),
        ("log\\n42", ""),
        ("42 -1", ""),
        ("NaN", ""),
    ];
    for (output, cost) in cases {
        let row = trial(&format!("printf '{output}\\n'"), "", "protocol = 'irace'");
        assert_eq!((&*row["cost"], row["status"] == "failed"), (cost, cost.is_empty()), "{output}");
    }
}

#[test]
fn an_irace_runner_gets_its_bound_and_joined_switches() {
    let sandbox = Sandbox::new();
    let solver = "protocol = 'irace'\ncapping = true\nbudget.seconds = 9
        params = { algorithm = 'mmas', ants = 5, level = 2, rho = 0.5 }
        switches = { algorithm = '--', ants = '-m ', level = '-O' }";
    experiment(&sandbox, "shift 3; printf '%s|' \"$@\" > got; echo 1", "", solver);
    sandbox.ok("run e.toml --out out --threads 1 --set problem.params.size=7");
    assert_eq!(sandbox.read("got"), "default|9|--size|7|--mmas|-m|5|-O2|--rho|0.5|");
    sandbox.write("e.toml", sandbox.read("e.toml").replace("budget.seconds = 9", ""));
    assert_has(&sandbox.exits(2, "plan e.toml").stderr, &["`capping` passes the limit"]);
}

#[test]
fn a_rejected_configuration_cannot_win_a_race() {
    let sandbox = Sandbox::new();
    // The cheapest cell is rejected on a single seed, which a mere crash would not rule out.
    let script = "[ $6 = 0 ] && mkdir once 2> /dev/null && echo Inf || echo $6";
    experiment(&sandbox, script, "", "protocol = 'irace'\nparams.x = [0, 1, 2, 3]");
    let messages = sandbox.ok("tune e.toml --out out --set trials=40 --budget 120").stderr;
    assert_has(&messages, &["rejects this configuration", "command[x=1] wins"]);
}

#[test]
fn set_changes_the_stored_experiment() {
    let sandbox = Sandbox::new();
    sandbox.ok("init --command");
    sandbox.ok("run experiment.toml --out out --set trials=2 --set solver.climb.params.step=5");
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "solver.step"), ["5"]);
    std::fs::remove_file(sandbox.path("experiment.toml")).unwrap();
    assert_has(&sandbox.ok("verify out --run-commands").stdout, &["2 of 2"]);
    assert_has(&sandbox.read("out/report.html"), &["--set trials=2", "Convergence"]);
}

#[test]
fn every_point_of_a_curve_is_kept_or_gets_a_warning() {
    let script = r#"echo '{"epoch": 1, "step": 1, "loss": 4, "phase": "train"}'
        echo '{"epoch": 1, "step": 2, "loss": 2}'; echo '{"epoch": 0, "loss": 9, "size": NaN}'
        echo '{"cost": 1, "evaluations": 5, "note": "done"}'"#;
    let sandbox = Sandbox::new();
    experiment(&sandbox, script, "", "");
    let messages = sandbox.ok("run e.toml --out out --set trials=1").stderr;
    assert_has(&messages, &["`phase` that is no number", "`size` that is not finite"]);
    assert!(!messages.contains("`note`"));
    sandbox.ok("export out --curves c.csv");
    let point = |row: &Row| format!("{} {} {}", row["curve"], row["x"], row["value"]);
    let expected = ["loss 1 4.0", "loss 1 2.0", "loss 0 9.0", "step 1 1.0", "step 1 2.0"];
    assert_eq!(Vec::from_iter(sandbox.rows("c.csv").iter().map(point)), expected);
    assert!(!sandbox.read("out/report.html").contains("step by epoch"));
}

#[test]
fn stored_irace_trials_verify_as_they_were_read_and_a_run_warns_of_them() {
    let sandbox = Sandbox::new();
    let text = experiment(&sandbox, "cat output", "", "protocol = 'irace'\nignore = 'output'");
    sandbox.write("output", "42");
    sandbox.run(&text, "out");
    let manifest = sandbox.read("out/manifest.json").replace("\"calling\": \"exact\",", "");
    sandbox.write("out/manifest.json", manifest);
    sandbox.write("output", "starting\n42");
    sandbox.ok("verify out --run-commands");
    assert_has(&sandbox.run(&text, "out").stderr, &["last line of an irace runner"]);
}
