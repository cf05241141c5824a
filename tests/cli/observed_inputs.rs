//! A stored trial is reused only while all that it has opened, run and listed is unchanged.

use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::support::{Output, Sandbox, assert_has};

fn project(command: &str, solver: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let head = "trials = 3\n[[problem]]\nkind = 'external'\n[[solver]]\nkind = 'command'";
    sandbox.write("e.toml", format!("{head}\ncommand = '''{command} '''\n{solver}"));
    sandbox
}

/// A project whose solver is a shell script, so that its command line names none of its files.
fn scripted(script: &str, solver: &str) -> Sandbox {
    let sandbox = project("sh s.sh {seed}", solver);
    sandbox.write("s.sh", script);
    sandbox
}

fn run_with(sandbox: &Sandbox, flags: &str, variables: &[(&str, &str)]) -> String {
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let mut command = sandbox.command(&format!("run e.toml --out out {flags}"));
    let output = Output::of(command.env("PATH", path).envs(variables.iter().copied()));
    assert_eq!(output.code, Some(0), "{}", output.stderr);
    output.stderr
}

fn run(sandbox: &Sandbox) -> String {
    run_with(sandbox, "", &[])
}

fn costs(sandbox: &Sandbox) -> Vec<String> {
    sandbox.rows("out/trials.csv").iter().map(|row| row["cost"].clone()).collect()
}

#[test]
fn an_edit_is_seen_however_the_command_gets_to_the_file() {
    for command in [
        "timeout 10 solve",
        "sh -c 'solve | tail -1'",
        "env A=1 solve",
        "./wrapper.sh",
        "sh -c 'cd elsewhere; cat ../bin/sol?e | tail -c 2'",
    ] {
        let sandbox = project(command, "");
        sandbox.write_script("wrapper.sh", "exec bin/solve");
        sandbox.write("elsewhere/x", "");
        sandbox.write_script("bin/solve", "echo 1");
        run(&sandbox);
        assert_has(&run(&sandbox), &["3 reused"]);
        sandbox.write_script("bin/solve", "echo 2");
        assert_has(&run(&sandbox), &["changed since the last run: bin/solve"]);
        assert_eq!(costs(&sandbox), ["2"; 3], "{command}");
    }
}

#[test]
fn only_the_trials_that_read_a_changed_file_run_again() {
    let sandbox = project("sh -c 'cat $0.dat' {name}", "params.name = ['a', 'b']");
    sandbox.write("a.dat", "1");
    sandbox.write("b.dat", "2");
    run(&sandbox);
    sandbox.write("b.dat", "3");
    let plan = sandbox.ok("plan e.toml --out out").stdout;
    assert_has(&plan, &["\n  a.dat\n", "last run: b.dat\n  So 3 stored trials", "3 to run"]);
    assert_has(&run(&sandbox), &["3 reused, 3 to run"]);
    assert_eq!(costs(&sandbox), ["1", "1", "1", "3", "3", "3"]);

    // The earlier trials count again once the edit is undone, also for commands that only read.
    sandbox.write("b.dat", "2");
    assert_has(&run(&sandbox), &["6 reused"]);
    sandbox.write("b.dat", "4");
    sandbox.ok("report out");
    assert_has(&sandbox.ok("prune out").stdout, &["removed 3 records, kept 6"]);
    sandbox.ok("report out");
    assert_eq!(costs(&sandbox), ["1", "1", "1", "2", "2", "2"]);
    sandbox.ok("restore out");
    sandbox.write("b.dat", "3");
    assert_has(&run(&sandbox), &["6 reused"]);
    assert_eq!(costs(&sandbox)[3..], ["3"; 3]);
}

#[test]
fn keep_adopts_trials_whose_observed_inputs_have_changed() {
    for also_edits_script in [false, true] {
        let sandbox = scripted("cat data", "");
        sandbox.write("data", "1");
        run(&sandbox);
        sandbox.write("data", "1.0");
        sandbox.write("s.sh", if also_edits_script { "cat  data" } else { "cat data" });
        assert_has(&run_with(&sandbox, "--keep", &[]), &["data", "--keep: adopting 3", "3 reused"]);
        assert_has(&run(&sandbox), &["3 reused"]);
        assert_has(&sandbox.read("out/manifest.json"), &["\"keep\"", "\"data\""]);
        sandbox.write("data", "2");
        assert_has(&run(&sandbox), &[" 0 reused"]);
    }
}

#[test]
fn a_harmless_edit_of_the_experiment_does_not_hide_one_of_a_file() {
    let sandbox = scripted("cat data", "");
    sandbox.write("data", "1");
    run(&sandbox);
    sandbox.write("data", "2");
    assert_has(&run_with(&sandbox, "--set solver.deterministic=true", &[]), &["data", " 0 reused"]);
    assert_eq!(costs(&sandbox), ["2"; 3]);
}

#[test]
fn a_new_file_counts_where_a_trial_has_listed_its_folder_or_looked_for_it() {
    for (script, new_file) in [
        ("echo $(($(ls data | wc -l) - 3))", "data/b"),
        ("cat *.csv | wc -c", "b.csv"),
        ("ls data/*/x.nii | wc -l", "data/2/x.nii"),
        ("cat */x.set | wc -c", "new/x.set"),
        ("[ -f local.sh ] && echo 2 || echo 1", "local.sh"),
        ("cat more 2> /dev/null || echo 1", "more"),
        ("if [ -e local.json ]; then echo 2; else echo 1; fi", "local.json"),
    ] {
        let sandbox = scripted(script, "");
        sandbox.write("data/a", "1");
        for name in ["a.csv", "data/1/x.nii", "data/2/other", "data/x.set"] {
            sandbox.write(name, "1");
        }
        run(&sandbox);
        for unrelated in ["notes.md", "data/.a.swp"] {
            sandbox.write(unrelated, "");
        }
        assert_has(&run(&sandbox), &["3 reused"]);
        sandbox.write(new_file, "2");
        run(&sandbox);
        assert_eq!(costs(&sandbox), ["2"; 3], "{script}");
    }
}

#[test]
fn a_link_with_a_new_target_and_another_program_on_path_are_changes() {
    let sandbox = project("timeout 10 solve", "");
    sandbox.write_script("bin/solve", "cat current");
    sandbox.write_script("other/solve", "echo 3");
    for version in ["1", "2"] {
        sandbox.write(version, version);
        let _ = std::fs::remove_file(sandbox.path("current"));
        std::os::unix::fs::symlink(version, sandbox.path("current")).unwrap();
        run(&sandbox);
        assert_eq!(costs(&sandbox), [version; 3]);
    }
    let path = format!("{}:{}", sandbox.path("other").display(), std::env::var("PATH").unwrap());
    assert_has(&run_with(&sandbox, "", &[("PATH", &path)]), &["the `solve` that is found on PATH"]);
    assert_eq!(costs(&sandbox), ["3"; 3]);
}

#[test]
fn a_file_counts_that_is_reached_by_a_link_of_the_trial_or_only_looked_at() {
    for script in [
        "t=$(mktemp -d); ln -s $PWD/d.txt $t/in; wc -c < $t/in; rm -r $t",
        "ln d.txt $1.in; wc -c < $1.in; rm $1.in",
        "stat -c %s d.txt",
    ] {
        let sandbox = scripted(script, "");
        for (content, cost) in [("x", "1"), ("xx", "2")] {
            sandbox.write("d.txt", content);
            run(&sandbox);
            assert_eq!(costs(&sandbox), [cost; 3], "{script}");
        }
    }
}

#[test]
fn what_git_looks_at_and_the_results_themselves_are_no_inputs() {
    let sandbox = scripted("git paper.tex; find . -name none; echo $1", "");
    std::fs::create_dir(sandbox.path("bin")).unwrap();
    sandbox.write_script("bin/git", "read -r line < $1");
    for (content, reused) in [("1\n", " 0 reused"), ("2\n", "3 reused")] {
        sandbox.write("paper.tex", content);
        assert_has(&run(&sandbox), &[reused]);
    }
}

#[test]
fn a_variable_is_an_input_if_the_code_names_it() {
    let sandbox = scripted("echo ${RATE:-1}; : $HOME", "");
    run(&sandbox);
    assert_has(&run_with(&sandbox, "", &[("OTHER", "2"), ("HOME", "/none")]), &["3 reused"]);
    assert_has(&run_with(&sandbox, "", &[("RATE", "2")]), &["the environment variable RATE"]);
    assert_eq!(costs(&sandbox), ["2"; 3]);
}

#[test]
fn temporary_files_logs_caches_and_the_system_are_no_inputs() {
    let script = "t=$(mktemp); echo $1 > $t; cat /proc/uptime .cache/x .git/HEAD >> log
        mkdir -p runs; ls runs > /dev/null; echo > runs/$1; cat $t; rm $t";
    let sandbox = scripted(script, "");
    for (content, reused) in [("1", " 0 reused"), ("2", "3 reused")] {
        for name in [".cache/x", ".git/HEAD", "log"] {
            sandbox.write(name, content);
        }
        let messages = run(&sandbox);
        assert_has(&messages, &[reused]);
        assert!(!messages.contains("warning"), "{messages}");
    }
}

#[test]
fn a_comment_in_a_python_file_changes_no_byte() {
    // The first is named by the command line, and the second is only observed.
    let sandbox = project("sh -c 'cat a.py b.*y > /dev/null; echo 1'", "");
    sandbox.write("a.py", "x = 1\n");
    sandbox.write("b.py", "y = 1\n");
    run(&sandbox);
    for name in ["a.py", "b.py"] {
        sandbox.write(name, format!("'''What it is.'''\n\n# Why.\n{}", sandbox.read(name)));
    }
    let messages = run(&sandbox);
    assert!(messages.contains("3 reused") && !messages.contains("changed"), "{messages}");
    sandbox.ok("run e.toml --out anew");
    sandbox.assert_same_results("out", "anew");
    sandbox.write("b.py", "y = 2\n");
    assert_has(&run(&sandbox), &[" 0 reused"]);
}

/// Runs a solver that answers with the number in `data`, and calls `edit` during its third trial.
/// The test makes the edit, since one that a trial made itself would count as intended.
fn edited_in_third_trial(edit: impl FnOnce(&Sandbox) + Send, code: i32) -> (Sandbox, String) {
    let script = "cat data > /dev/null; echo >> starts
        if [ $(wc -l < starts) = 3 ]; then : > waits; until [ -e go ]; do sleep 0.01; done; fi
        cat data; sh -c 'cat h.*y' > /dev/null";
    let sandbox = scripted(script, "");
    sandbox.write("data", "1");
    sandbox.write("h.py", "x = 1\n");
    let messages = std::thread::scope(|scope| {
        scope.spawn(|| {
            crate::support::wait_until(|| sandbox.path("waits").exists());
            edit(&sandbox);
            sandbox.write("go", "");
        });
        sandbox.exits(code, "run e.toml --out out --threads 1").stderr
    });
    (sandbox, messages)
}

#[test]
fn an_edit_of_an_observed_file_stops_a_run_unless_it_changes_nothing() {
    let (sandbox, messages) = edited_in_third_trial(|sandbox| sandbox.write("data", "2"), 2);
    assert_has(&messages, &["data changed during the run"]);
    assert_eq!(costs(&sandbox), ["1"; 2]);
    let (sandbox, _) = edited_in_third_trial(|project| project.write("h.py", "x = 1  # One.\n"), 0);
    assert_eq!(costs(&sandbox), ["1"; 3]);
}

#[test]
fn trials_that_write_one_file_keep_their_own_results() {
    for script in [
        "echo $1 > out.txt; sleep 0.05; cat out.txt",
        "echo $1 > $1.tmp; mv $1.tmp out.txt; sleep 0.05; cat out.txt",
        "echo $1 >> out.txt; sleep 0.05; tail -1 out.txt",
    ] {
        let sandbox = scripted(script, "");
        assert_has(&run_with(&sandbox, "--threads 4 --set trials=10", &[]), &["out.txt", "in_dir"]);
        for row in sandbox.rows("out/trials.csv") {
            assert_eq!(row["cost"], row["seed"], "{script}");
        }
        assert_has(&run_with(&sandbox, "--set trials=10", &[]), &["10 reused"]);
    }
}

#[test]
fn trials_that_append_to_one_log_run_side_by_side_and_once() {
    // Each waits for the other, which it could not do if they took turns.
    let script =
        "echo >> log; : > at-$1; until [ $(ls | grep -c at-) = 2 ]; do sleep 0.01; done; echo 1";
    let sandbox = scripted(script, "budget.seconds = 30");
    run_with(&sandbox, "--threads 2 --set trials=2", &[]);
    assert_eq!(
        (costs(&sandbox), sandbox.read("log")),
        (vec!["1".to_owned(); 2], "\n\n".to_owned())
    );
}

#[test]
fn an_instance_that_takes_the_place_of_its_twin_gets_its_own_companion_file() {
    let sandbox = project("sh -c 'cat $0.dat' {instance}", "");
    for (name, cost) in [("in/b.txt", "1"), ("in/a.txt", "2")] {
        sandbox.write(name, "same");
        sandbox.write(&format!("{name}.dat"), cost);
        run_with(&sandbox, "--set problem.files=in/*.txt", &[]);
    }
    assert_eq!(costs(&sandbox), ["2", "2", "2", "1", "1", "1"]);
}

#[test]
fn shards_that_read_different_versions_of_a_file_are_not_merged() {
    let sandbox = scripted("cat data", "");
    let run_shard =
        |number: &str| sandbox.ok(&format!("run e.toml --shard {number}/2 --out {number}"));
    for number in ["1", "2"] {
        sandbox.write("data", number);
        run_shard(number);
    }
    assert_has(&sandbox.exits(2, "merge 1 2 --out out").stderr, &["different versions of data"]);
    run_shard("1");
    sandbox.ok("merge 1 2 --out out");
    assert_has(&run(&sandbox), &["3 reused"]);
    assert_eq!(costs(&sandbox), ["2"; 3]);
}

#[test]
fn a_program_that_observes_its_own_children_still_runs() {
    // A process can have only one observer, so the outer trialgrid has to give way.
    let inner = project("cat data", "");
    let line = format!(
        "cd '{}' && '{}' run e.toml --out out > /dev/null 2> messages && echo 1",
        inner.path("").display(),
        env!("CARGO_BIN_EXE_trialgrid")
    );
    inner.write("data", "1");
    let outer = scripted(&line, "");
    assert_has(&run_with(&outer, "--set trials=1", &[]), &["cannot see", "watches system calls"]);
    assert_eq!(costs(&outer), ["1"]);
    assert!(!inner.read("messages").contains("cannot see"));
}

#[test]
fn a_setuid_program_still_gets_its_privileges() {
    // Only root can make such a program, and then run trialgrid as another user.
    if !rustix::process::geteuid().is_root() {
        return;
    }
    let sandbox = scripted("./id -u", "");
    let set_up = format!(
        "cp /usr/bin/id '{}' . && chmod u+s id && chmod 777 .",
        env!("CARGO_BIN_EXE_trialgrid")
    );
    let at_home = |program: &str| {
        let mut command = Command::new(program);
        command.current_dir(sandbox.path(""));
        command
    };
    assert!(at_home("sh").args(["-c", &set_up]).status().unwrap().success());
    let as_nobody = |mut command: Command, arguments: &str| {
        Output::of(command.args(arguments.split(' ')).uid(65534).gid(65534))
    };
    let expected = as_nobody(at_home("./id"), "-u").stdout;
    let output = as_nobody(at_home("./trialgrid"), "run e.toml --out out");
    assert_has(&output.stderr, &["needs privileges"]);
    assert_eq!(costs(&sandbox), [expected.trim(); 3]);
}

#[test]
fn variables_count_that_the_code_finds_by_their_prefix() {
    let sandbox = project("python3 s.py", "");
    let code = "import os\nprint(sum(float(v) for k, v in os.environ.items() if k[:4] == 'APP_'))";
    sandbox.write("s.py", code);
    let steps: [&[(&str, &str)]; 3] = [&[], &[("APP_A", "1")], &[("APP_A", "2")]];
    for (variables, cost) in steps.into_iter().zip(["0", "1", "2"]) {
        run_with(&sandbox, "", variables);
        assert_eq!(costs(&sandbox), [cost; 3]);
    }
    let with_secret = [("APP_A", "2"), ("APP_PASSWORD", "12345678")];
    assert_has(&run_with(&sandbox, "", &with_secret), &["3 reused"]);
}

#[test]
fn a_docstring_counts_where_another_file_reads_it() {
    let sandbox = project("python3 s.py", "");
    sandbox.write("s.py", "import p\nprint(len(p.prompt.__doc__))");
    for (docstring, cost) in [("abc", "3"), ("abcd", "4")] {
        sandbox.write("p.py", format!("def prompt():\n    '{docstring}'\n"));
        run(&sandbox);
        assert_eq!(costs(&sandbox), [cost; 3]);
    }
    sandbox.write("p.py", "def prompt():\n    'abcd'  # a comment\n");
    assert_has(&run(&sandbox), &["3 reused"]);
    run_with(&sandbox, "--set solver.ignore=p.py --fresh", &[]);
    sandbox.write("p.py", "def prompt():\n    'dcba'\n");
    assert_has(&run_with(&sandbox, "--set solver.ignore=p.py", &[]), &["3 reused"]);
}

#[test]
fn settings_that_a_trial_loads_and_saves_unchanged_are_an_input() {
    let sandbox = scripted("x=$(cat $(echo c).txt); echo $x > $(echo c).txt; echo $x", "");
    for (content, reused) in [("1", " 0 reused"), ("1", "3 reused"), ("5", " 0 reused")] {
        sandbox.write("c.txt", format!("{content}\n"));
        assert_has(&run_with(&sandbox, "--threads 1", &[]), &[reused]);
        assert_eq!(costs(&sandbox), [content; 3]);
    }
}
