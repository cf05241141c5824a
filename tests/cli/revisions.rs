//! The keys `build` and `revision`, and `diff` of two revisions.

use std::process::Command;

use crate::support::{Output, Sandbox, assert_has, distinct};

fn git(sandbox: &Sandbox, arguments: &str) -> String {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.org"]);
    let output = Output::of(command.args(arguments.split(' ')).current_dir(sandbox.path("")));
    assert_eq!(output.code, Some(0), "{}", output.stderr);
    output.stdout
}

fn commit(sandbox: &Sandbox, cost: u32) {
    sandbox.write("source", format!("#!/bin/sh\necho $(({cost} + ${{1:-0}} % 3))\n"));
    git(sandbox, "add source");
    git(sandbox, "commit --quiet --message=change");
}

/// A repository whose program costs about 10 on `main`, and about 20 on the branch that is checked
/// out. Its build notes each of its runs.
fn repository(revisions: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    git(&sandbox, "init --quiet --initial-branch=main");
    commit(&sandbox, 10);
    git(&sandbox, "checkout --quiet -b work");
    commit(&sandbox, 20);
    let builds = sandbox.path("builds");
    let build = format!("['install source program', 'echo built >> {}']", builds.display());
    let solver = format!("kind = 'command'\ncommand = './program {{seed}}'\nbuild = {build}");
    sandbox.write("e.toml", format!("trials = 8\n[[solver]]\n{solver}\n{revisions}"));
    sandbox
}

/// The tens of each cell's cost.
fn costs(sandbox: &Sandbox) -> Vec<char> {
    let trials = sandbox.rows("out/trials.csv");
    trials.iter().step_by(8).map(|trial| trial["cost"].chars().next().unwrap()).collect()
}

#[test]
fn each_revision_is_built_once_and_keeps_its_trials_under_any_name() {
    let sandbox = repository("revision = ['HEAD~1', 'HEAD']");
    let status = git(&sandbox, "status --short --untracked-files=no");
    sandbox.ok("run e.toml --out out");
    assert_has(&sandbox.ok("run e.toml --out out").stderr, &["16 reused"]);
    assert_eq!((costs(&sandbox), sandbox.read("builds").lines().count()), (vec!['1', '2'], 2));
    assert_eq!(git(&sandbox, "status --short --untracked-files=no"), status);
    assert!(
        !sandbox.path("program").exists()
            && !git(&sandbox, "status --short").contains(".trialgrid")
    );

    commit(&sandbox, 30);
    sandbox.ok("verify out --run-commands");
    assert_has(&sandbox.ok("run e.toml --out out").stderr, &["8 reused, 8 to run"]);
    assert_eq!((costs(&sandbox), sandbox.read("builds").lines().count()), (vec!['2', '3'], 3));
}

#[test]
fn the_working_tree_is_a_revision_and_head_lacks_its_changes() {
    let sandbox = repository("revision = ['work', 'HEAD', '.']");
    sandbox.write("source", "#!/bin/sh\necho $((70 + $1 % 3))");
    let messages = sandbox.ok("run e.toml --out out").stderr;
    assert!(messages.contains("work and HEAD are the same commit") && !messages.contains("lacks"));
    assert_eq!(costs(&sandbox), ['2', '2', '7']);
    let only_head = sandbox.ok("plan e.toml --set solver.revision=HEAD").stderr;
    assert_has(&only_head, &["HEAD lacks your uncommitted"]);
}

#[test]
fn a_build_without_a_revision_runs_before_each_sweep_and_never_for_stored_results() {
    let sandbox = repository("");
    sandbox.ok("run e.toml --out out");
    commit(&sandbox, 30);
    sandbox.ok("run e.toml --out out");
    sandbox.ok("report out");
    assert_eq!((costs(&sandbox), sandbox.read("builds").lines().count()), (vec!['3'], 2));
}

#[test]
fn diff_holds_two_revisions_of_one_directory_against_each_other() {
    let sandbox = repository("revision = ['main', 'HEAD']");
    sandbox.ok("run e.toml --out out");
    assert_has(&sandbox.exits(1, "diff out").stdout, &["1 regression in 1 comparison"]);
    assert_has(&sandbox.ok("diff out --revisions HEAD,main").stdout, &["1 better"]);
    assert_has(
        &sandbox.exits(2, "diff out --revisions mian,HEAD").stderr,
        &["did you mean `main`?"],
    );
    assert_has(&sandbox.exits(2, "diff e.toml").stderr, &["has no revisions to compare"]);
}

#[test]
fn a_checkout_gets_untracked_scripts_and_data_but_nothing_that_was_built() {
    let sandbox = repository("");
    sandbox.write(".gitignore", "data\nbuilt.sh\n");
    sandbox.write("data/offset", "300");
    for script in ["new.sh", "built.sh"] {
        sandbox.write_script(script, "echo $(($(sh source) + $(cat $1/offset)))");
    }
    sandbox.ok("sweep './new.sh data' revision=main,HEAD --trials 1 --out out");
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "cost"), ["310", "320"]);
    let refusal = sandbox.exits(2, "sweep './built.sh data' revision=main,HEAD").stderr;
    assert_has(&refusal, &["this revision has no program `./built.sh`"]);
}

#[test]
fn all_revisions_get_the_instances_of_the_working_tree() {
    let sandbox = repository("");
    sandbox.write("a.txt", "1");
    git(&sandbox, "add a.txt");
    commit(&sandbox, 30);
    sandbox.write("a.txt", "2");
    let solver = "kind = 'command', command = 'cat {instance}', revision = ['main', 'HEAD']";
    let problem = "kind = 'external', files = '*.txt'";
    sandbox.run(&format!("trials = 1\nproblem = {{ {problem} }}\nsolver = {{ {solver} }}"), "out");
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "cost"), ["2"]);
}

#[test]
fn a_shallow_clone_has_revisions_too() {
    let sandbox = repository("revision = ['origin/main', 'HEAD']");
    let url = format!("file://{}", sandbox.path("").display());
    git(&sandbox, &format!("clone --quiet --depth=1 --no-single-branch {url} clone"));
    sandbox.write("clone/bench/e.toml", sandbox.read("e.toml").replace(" source ", " ../source "));
    sandbox.ok("run clone/bench/e.toml --out out");
    assert_eq!(costs(&sandbox), ['1', '2']);
}

#[test]
fn a_build_that_fails_or_an_unknown_revision_stops_all_and_is_tried_again() {
    let sandbox = repository("revision = ['main', 'wrok']");
    assert_has(
        &sandbox.exits(2, "run e.toml").stderr,
        &["no revision `wrok`", "did you mean `work`?"],
    );
    let flag = sandbox.path("flag");
    let line = format!("time true --trials 1 --revision main --build 'cat {}'", flag.display());
    assert_has(&sandbox.exits(2, &line).stderr, &["the build ended with", "No such file"]);
    sandbox.write("flag", "");
    assert_has(&sandbox.ok(&line).stderr, &["building main"]);
    assert_has(
        &Sandbox::new().exits(2, "time true revision=main").stderr,
        &["needs a git repository"],
    );
}

#[test]
fn a_whole_path_to_a_program_of_the_working_tree_is_refused() {
    let sandbox = repository("");
    sandbox.ok("run e.toml");
    let line = format!("time {} --revision main,work", sandbox.path("program").display());
    assert_has(&sandbox.exits(2, &line).stderr, &["all revisions would run that one file"]);
}

#[test]
fn diff_takes_the_times_of_revisions_unless_a_rule_has_stopped_them() {
    let sandbox = repository("protocol = 'none'\nrevision = ['main', 'work']");
    let compares = |directory: &str| {
        sandbox.call(&format!("diff {directory} --csv changes.csv"));
        let rows = sandbox.rows("changes.csv");
        std::fs::remove_file(sandbox.path("changes.csv")).unwrap();
        assert_eq!(distinct(&rows, "metric").len(), 1);
        assert_eq!(rows[0]["metric"], "wall_seconds");
    };
    sandbox.ok("run e.toml --out out");
    compares("out");
    sandbox.ok("time 'sh source' --revision main,work --trials 8");
    compares("results/time");
    sandbox.ok("time 'sh source' --revision main,work --set stop.most=12");
    assert_has(&sandbox.exits(2, "diff results/time").stderr, &["a number of --trials"]);
}

#[test]
fn a_command_that_would_run_one_installed_copy_in_all_revisions_is_refused() {
    let (sandbox, elsewhere) = (repository(""), Sandbox::new());
    elsewhere.write_script("program", "echo 5");
    let installed = elsewhere.path("program").display().to_string();
    let search_path =
        format!("{}:{}", elsewhere.path("").display(), std::env::var("PATH").unwrap());
    let run = |command: &str, rest: &str| {
        let line = format!("{command} {rest} --trials 1 --revision main,work --out {command}");
        let mut command = sandbox.command(&line);
        Output::of(command.env("PATH", &search_path).env("CARGO_TARGET_DIR", elsewhere.path("")))
    };
    let beside = "--build 'install -D source target/program'";
    let installing = format!("--build 'install source {installed}'");
    sandbox.write_script("wrapper.sh", "program");
    for (rest, advice) in [
        (format!("program {installing}"), "the build of another revision has written"),
        (format!("./wrapper.sh {installing}"), "the build of another revision has written"),
        (format!("program {beside}"), "such as `./target/program`"),
        (format!("'true | env X=1 program' {beside}"), "such as `./target/program`"),
        (format!("{installed} {beside}"), "such as `./target/program`"),
        ("true --build 'python3 -m pip install -e .'".to_owned(), "your own Python environment"),
    ] {
        // The second time, the revisions have been built before.
        for command in ["sweep", "time"] {
            let output = run(command, &rest);
            assert_eq!(output.code, Some(2), "{command} {rest}");
            assert_has(&output.stderr, &[advice]);
        }
    }
    for rest in [
        format!("target/program {beside}"),
        format!("'PATH=target:$PATH program' {beside}"),
        "program --build 'install source program'".to_owned(),
        "'$CARGO_TARGET_DIR/made' --build 'install -D source $CARGO_TARGET_DIR/made'".to_owned(),
    ] {
        let output = run("sweep", &format!("{rest} --fresh"));
        assert_eq!(output.code, Some(0), "{}", output.stderr);
        assert_eq!(distinct(&sandbox.rows("sweep/trials.csv"), "cost"), ["10", "20"]);
    }
    let shared =
        run("sweep", &format!("program {installing} --fresh --set solver.files={installed}"));
    assert_eq!(shared.code, Some(0), "{}", shared.stderr);
}

#[test]
fn a_script_that_leaves_its_checkout_for_the_working_tree_stops_the_run() {
    let sandbox = repository("");
    sandbox.ok("run e.toml");
    sandbox.write_script("wrapper.sh", &format!("cd {} && ./program", sandbox.path("").display()));
    let line = "sweep ./wrapper.sh --build 'install source program' --revision main,work";
    assert_has(&sandbox.exits(2, line).stderr, &["the revision main uses", "its own version"]);
}
