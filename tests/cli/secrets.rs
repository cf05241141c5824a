//! Secrets reach programs and no file.

use std::path::{Path, PathBuf};

use crate::support::{Output, Sandbox, assert_has, distinct};

/// The files under `folder` that hold `text`.
fn files_with(folder: &Path, text: &str) -> Vec<PathBuf> {
    let search = |entry: std::io::Result<std::fs::DirEntry>| {
        let path = entry.unwrap().path();
        match path.is_dir() {
            true => files_with(&path, text),
            false => {
                let found = memchr::memmem::find(&std::fs::read(&path).unwrap(), text.as_bytes());
                Vec::from_iter(found.map(|_| path))
            }
        }
    };
    std::fs::read_dir(folder).unwrap().flat_map(search).collect()
}

#[track_caller]
fn assert_in_no_file(sandbox: &Sandbox, texts: &[&str]) {
    for text in texts {
        assert_eq!(files_with(&sandbox.path("out"), text), Vec::<PathBuf>::new(), "{text}");
    }
}

const EXPERIMENT: &str = "trials = 2\n[[problem]]\nkind = 'external'\n[[solver]]\nkind = 'command'
command = 'sh s.sh --api-key=HIDDEN-1 {password} {sort_key} {max_tokens}'
secrets = ['LICENCE_CODE']\nlogs = 'all'
env = { OPENAI_API_KEY = 'HIDDEN-2', LICENCE_CODE = 'HIDDEN-3' }
params = { password = 'HIDDEN-4', sort_key = 'size', max_tokens = [1, 2] }";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("e.toml", EXPERIMENT);
    let script = r#"all="$1 $OPENAI_API_KEY $LICENCE_CODE $2 $SOME_TOKEN"; echo "$all" >> got
        echo "$all $PWD/x" >&2; echo "{\"cost\": $4, \"echo\": \"$all\"}"; exit ${CODE:-0}"#;
    sandbox.write("s.sh", script);
    sandbox
}

#[test]
fn secrets_reach_the_program_and_no_file() {
    for (arguments, code) in
        [("run --paper out/paper", "0"), ("run", "3"), ("tune --budget 20", "0")]
    {
        let sandbox = project();
        let mut command = sandbox.command(&format!("{arguments} e.toml --out out"));
        command.args(["--set", "solver.env.OTHER_SECRET=HIDDEN-6"]);
        let output = Output::of(command.env("SOME_TOKEN", "HIDDEN-5").env("CODE", code));
        assert_eq!(output.code, Some((code != "0").into()), "{}", output.stderr);
        let mut lines = Vec::from_iter(sandbox.read("got").lines().map(str::to_owned));
        lines.dedup();
        assert_eq!(lines, ["--api-key=HIDDEN-1 HIDDEN-2 HIDDEN-3 HIDDEN-4 HIDDEN-5"]);
        assert_in_no_file(&sandbox, &["HIDDEN", &sandbox.path("").to_string_lossy()]);
        assert!(!(output.stdout + &output.stderr).contains("HIDDEN"));
    }
}

#[test]
fn a_new_secret_reruns_nothing_but_a_new_sort_key_does() {
    let sandbox = project();
    sandbox.ok("run e.toml --out out");
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "solver.sort_key"), ["size"]);
    let rotated = EXPERIMENT.replace("HIDDEN", "ROTATED");
    assert_has(&sandbox.run(&rotated, "out").stderr, &["4 reused"]);
    assert_has(&sandbox.run(&rotated.replace("size", "name"), "out").stderr, &[" 0 reused"]);
    assert_in_no_file(&sandbox, &["HIDDEN", "ROTATED"]);
}

#[test]
fn a_key_that_a_program_reads_from_a_file_of_variables_is_a_secret_too() {
    let sandbox = Sandbox::new();
    let text = "trials = 1\nproblem.kind = 'external'\n[solver]\nkind = 'command'\ncommand = 'sh s.sh'\nlogs = 'all'";
    sandbox.write("s.sh", ". ./.env; echo \"wrong: $API_KEY\" >&2; echo $RATE");
    for (key, rate, reused) in
        [("HIDDEN-11", 1, " 0"), ("HIDDEN-22", 1, "1"), ("HIDDEN-22", 2, " 0")]
    {
        sandbox.write(".env", format!("API_KEY={key}\nRATE={rate}\n"));
        assert_has(&sandbox.run(text, "out").stderr, &[&format!("{reused} reused")]);
    }
    assert_in_no_file(&sandbox, &["HIDDEN"]);
}

#[test]
fn a_secret_that_contains_another_is_removed_whole() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "API_KEY=HIDDEN-11\nOTHER_KEY_TOKEN=HIDDEN-11-REST\n");
    sandbox.write("s.sh", ". ./.env; echo \"wrong: $OTHER_KEY_TOKEN\" >&2; echo 1");
    let solver = "solver = { kind = 'command', command = 'sh s.sh', logs = 'all' }";
    sandbox.run(&format!("trials = 1\nproblem.kind = 'external'\n{solver}"), "out");
    assert_in_no_file(&sandbox, &["HIDDEN", "-REST"]);
}

#[test]
fn verify_takes_secrets_from_the_experiment_file_or_else_from_the_environment() {
    let sandbox = project();
    sandbox.ok("run e.toml --out out");
    sandbox.ok("verify out --run-commands");
    std::fs::remove_file(sandbox.path("e.toml")).unwrap();
    let refusal = sandbox.exits(1, "verify out --run-commands").stdout;
    assert_has(&refusal, &["set the environment variable API_KEY"]);
    let mut command = sandbox.command("verify out --run-commands");
    for name in ["API_KEY", "OPENAI_API_KEY", "LICENCE_CODE", "PASSWORD"] {
        command.env(name, format!("new {name}"));
    }
    assert_has(&Output::of(&mut command).stdout, &["4 of 4"]);
}

#[test]
fn results_outside_the_home_directory_do_not_name_it() {
    let sandbox = Sandbox::new();
    let solver = "solver = { kind = 'command', command = 'sh s.sh' }";
    sandbox.write("home/ada/p/e.toml", format!("trials = 1\nproblem.kind = 'external'\n{solver}"));
    sandbox.write("home/ada/p/s.sh", "cat ~/data; cat ~/missing");
    sandbox.write("home/ada/data", "1");
    let call =
        |arguments| Output::of(sandbox.command(arguments).env("HOME", sandbox.path("home/ada")));
    assert_eq!(call("run home/ada/p/e.toml --out out").code, Some(1));
    assert_has(&sandbox.read("out/trials.csv"), &["~/missing"]);
    assert_in_no_file(&sandbox, &["home/ada"]);
    assert_has(&call("verify out --run-commands").stdout, &["1 of 1"]);
}

#[test]
fn a_listed_secret_stays_one_while_winners_are_confirmed() {
    let sandbox = Sandbox::new();
    sandbox.write_script("s.sh", "echo $LICENCE_CODE; echo $1");
    let keys =
        "command = './s.sh {x}'\nparams.x = [1, 2]\nsecrets = ['LICENCE_CODE']\nlogs = 'all'";
    sandbox.write("e.toml", format!("trials = 2\n[[solver]]\nkind = 'command'\n{keys}"));
    let mut run = sandbox.command("run e.toml --confirm");
    assert!(run.env("LICENCE_CODE", "opensesame").output().unwrap().status.success());
    let trial = &sandbox.rows("results/e/confirmation/trials.csv")[0]["trial"];
    let log = sandbox.read(&format!("results/e/confirmation/trials/{trial}/trialgrid.log"));
    assert_has(&log, &["[secret:LICENCE_CODE]"]);
}

#[test]
fn a_secret_that_a_program_saves_in_its_folder_is_replaced() {
    let sandbox = Sandbox::new();
    sandbox.write_script(
        "s.sh",
        "mkdir $1/run; echo \"key: $MY_API_KEY postgres\" > $1/run/c.yaml; echo 1",
    );
    let experiment = "trials = 1\nproblem.kind = 'external'
        solver = { kind = 'command', command = './s.sh {dir}', env = { MY_API_KEY = 'Blue!Horse', DB_PASSWORD = 'postgres' } }";
    sandbox.run(experiment, "out");
    let trial = &sandbox.rows("out/trials.csv")[0]["trial"];
    let saved = sandbox.read(&format!("out/trials/{trial}/run/c.yaml"));
    assert_eq!(saved, "key: [secret:MY_API_KEY] postgres\n");
}
