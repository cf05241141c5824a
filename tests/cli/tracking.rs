//! No trial is stored or reused under inputs that it did not see.

use crate::support::{Sandbox, assert_has, distinct};

fn experiment(problem: &str, command: &str, solver: &str) -> String {
    format!(
        "trials = 6\n[[problem]]\nkind = 'external'\n{problem}\n[[solver]]\nkind = 'command'\n\
         command = '''{command} '''\n{solver}\n"
    )
}

fn costs(sandbox: &Sandbox) -> Vec<String> {
    sandbox.rows("out/trials.csv").iter().map(|row| row["cost"].clone()).collect()
}

#[test]
fn a_file_is_tracked_wherever_the_command_line_names_it() {
    let cases = [
        ("params.data = 'd.txt'", "cat {data}"),
        ("params.name = 'd'", "sh -c 'cat <{name}.txt'"),
        ("", "sh -c 'cat <d.txt'"),
        ("", "sh -c 'cat d.txt|tail -1'"),
        ("", "sh -c 'echo $(cat d.txt)'"),
    ];
    for (problem, command) in cases {
        let sandbox = Sandbox::new();
        let text = experiment(problem, command, "");
        sandbox.write("d.txt", "1");
        sandbox.run(&text, "out");
        let seeds = distinct(&sandbox.rows("out/trials.csv"), "seed");
        assert_has(&sandbox.ok("plan e.toml --out out").stdout, &["tracked files", "\n  d.txt\n"]);
        sandbox.write("d.txt", "2");
        assert_has(&sandbox.run(&text, "out").stderr, &["changed since the last run: d.txt"]);
        assert_eq!(costs(&sandbox), ["2"; 6], "{command}");
        assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "seed"), seeds);
        assert_has(&sandbox.ok("verify out --run-commands").stdout, &["6 of 6"]);
    }
}

#[test]
fn a_python_module_is_tracked_with_its_package() {
    let sandbox = Sandbox::new();
    sandbox.write_script("python3", "echo 1");
    for name in ["mod.py", "src/pack/__init__.py", "src/pack/main.py", "src/pack/deep/util.py"] {
        sandbox.write(name, "");
    }
    let tracked = |command: &str| {
        sandbox.write("e.toml", experiment("", command, ""));
        let plan = sandbox.ok("plan e.toml").stdout;
        plan.lines().filter(|line| line.ends_with(".py")).collect::<String>()
    };
    assert_eq!(tracked("./python3 -m mod"), "  mod.py");
    assert_eq!(tracked("./python3 -m json.tool"), "");
    assert_eq!(
        tracked("env PYTHONPATH=src ./python3 -u -m pack.main"),
        "  src/pack/__init__.py  src/pack/deep/util.py  src/pack/main.py"
    );
    sandbox.ok("run e.toml --out out");
    sandbox.ok("verify out --run-commands");
    sandbox.write("src/pack/deep/util.py", "new = 1");
    assert_has(&sandbox.ok("plan e.toml --out out").stdout, &["util.py\n  So 6 stored trials"]);
}

#[test]
fn what_a_command_line_writes_is_not_tracked() {
    let sandbox = Sandbox::new();
    let text = experiment("", "sh -c 'echo {seed} >> log; echo {seed} | tee last'", "");
    sandbox.run(&text, "out");
    assert_has(&sandbox.run(&text, "out").stderr, &["6 reused"]);
}

/// Answers with the number in the file $1, but first runs `edit` once, in the fourth trial.
fn editing_script(edit: &str) -> String {
    format!("echo >> starts; if [ $(wc -l < starts) = 4 ]; then {edit}; fi; cat \"$1\"")
}

#[test]
fn an_edit_during_a_run_stops_it_and_keeps_the_earlier_trials() {
    let cases = [
        ("", "sh s.sh d.txt", ""),
        ("files = 'd.txt'", "sh s.sh {instance}", ""),
        ("params.data = 'd.txt'", "sh s.sh {data}", ""),
        ("", "sh -c 'sh s.sh d.*'", "files = 'd.txt'"),
    ];
    // The second keeps the file's size and time.
    let edits = ["echo 2 > d.txt", "cp -p d.txt old; echo 2 > d.txt; touch -r old d.txt"];
    for ((problem, command, solver), edit) in cases.into_iter().zip(edits.iter().cycle()) {
        let sandbox = Sandbox::new();
        sandbox.write("e.toml", experiment(problem, command, solver));
        sandbox.write("s.sh", editing_script(edit));
        sandbox.write("d.txt", "1\n");
        let stopped = sandbox.exits(2, "run e.toml --out out --threads 1").stderr;
        assert_has(&stopped, &["d.txt changed during the run"]);
        assert_eq!(costs(&sandbox), ["1"; 3]);
        sandbox.write("d.txt", "1\n");
        assert_has(&sandbox.ok("run e.toml --out out").stderr, &["3 reused, 3 to run"]);
        assert_eq!(costs(&sandbox), ["1"; 6]);
    }
}

#[test]
fn a_trial_that_saw_an_edit_which_was_undone_runs_again() {
    for undo in ["echo 1 > d.txt", "cp -p old d.txt"] {
        let sandbox = Sandbox::new();
        let edit = format!("cp -p d.txt old; echo 2 > d.txt; cat d.txt; sleep 0.05; {undo}; exit");
        sandbox.write("e.toml", experiment("", "sh s.sh d.txt", ""));
        sandbox.write("s.sh", editing_script(&edit));
        sandbox.write("d.txt", "1\n");
        sandbox.ok("run e.toml --out out --threads 1");
        assert_eq!(costs(&sandbox), ["1"; 6]);
    }
}

#[test]
fn a_command_may_change_the_permissions_of_its_files() {
    let sandbox = Sandbox::new();
    sandbox.write("s.sh", "echo 1");
    sandbox.run(&experiment("", "sh -c 'sleep 0.02; chmod +x s.sh; sh s.sh'", ""), "out");
    assert_eq!(costs(&sandbox), ["1"; 6]);
}

#[test]
fn a_name_with_brackets_is_that_very_file() {
    let sandbox = Sandbox::new();
    for (name, cost) in [("in/a[1].txt", "1"), ("in/a1.txt", "2"), ("s[1]/x", "3"), ("s1/x", "4")] {
        sandbox.write(name, cost);
    }
    for (pattern, cost) in [("in/a[1].txt", "1"), ("in/a[12].txt", "2"), ("s[1]/*", "3")] {
        sandbox.run(&experiment(&format!("files = '{pattern}'"), "cat {instance}", ""), "out");
        assert_eq!(costs(&sandbox), [cost; 6]);
    }
}
