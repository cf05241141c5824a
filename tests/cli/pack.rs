//! What a run records of its origin, and a study that `pack` has put into one file.

use std::io::{Cursor, Read, Write};
use std::process::Command;

use crate::support::{Output, Sandbox, assert_has};

const EXPERIMENT: &str = "trials = 3
    solver = { kind = 'command', command = 'sh solve.sh {seed} {k}', params.k = [1, 2] }";

/// A project whose script runs a helper, which reads data from beside the experiment's folder.
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("study/e.toml", EXPERIMENT);
    sandbox.write("study/solve.sh", "name=help; . ./$name.sh; echo $(( $1 % 100 + $2 * factor ))");
    sandbox.write("study/help.sh", "name=data; factor=$(head -1 ../$name/factor.csv)");
    sandbox.write("data/factor.csv", format!("7\n{}", "0\n".repeat(1000)));
    sandbox.write("study/diary.txt", "not for reviewers");
    sandbox
}

/// Returns another folder that has only the archive of the `results` of `original`.
fn packed(original: Sandbox, results: &str) -> (Sandbox, Output) {
    let (output, elsewhere) = (original.ok(&format!("pack {results} paper.zip")), Sandbox::new());
    std::fs::copy(original.path("paper.zip"), elsewhere.path("paper.zip")).unwrap();
    (elsewhere, output)
}

fn entries(sandbox: &Sandbox) -> Vec<(String, Vec<u8>)> {
    let mut zip =
        zip::ZipArchive::new(std::fs::File::open(sandbox.path("paper.zip")).unwrap()).unwrap();
    let numbers = 0..zip.len();
    let entry = |number| {
        let (mut entry, mut content) = (zip.by_index(number).unwrap(), Vec::new());
        entry.read_to_end(&mut content).unwrap();
        (entry.name().unwrap().into_owned(), content)
    };
    numbers.map(entry).collect()
}

/// Whether any file below `folder` holds `text`.
fn holds(sandbox: &Sandbox, folder: &str, text: &str) -> bool {
    Command::new("grep").args(["-rqF", text]).arg(sandbox.path(folder)).status().unwrap().success()
}

/// Runs the commands of the report in `results`, and checks that they repeat the study.
#[track_caller]
fn follow_report(sandbox: &Sandbox, results: &str) {
    let report = sandbox.read(&format!("{results}/report.html"));
    let commands = report
        .split_once("# In the folder of this report")
        .unwrap()
        .1
        .split_once("</pre>")
        .unwrap()
        .0;
    for command in commands.lines().filter_map(|line| line.strip_prefix("trialgrid ")) {
        let output = Output::of(sandbox.command(command).current_dir(sandbox.path(results)));
        assert_eq!(output.code, Some(0), "{command}\n{}", output.stderr);
    }
    sandbox.assert_same_results(results, &format!("{results}/repeated"));
}

#[test]
fn a_run_records_its_time_its_commit_and_its_code() {
    let sandbox = project();
    let git = |words: &str| {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=a", "-c", "user.email=a@example.org"]).args(words.split(' '));
        Output::of(git.current_dir(sandbox.path(""))).stdout
    };
    for words in ["init", "add study/e.toml", "commit -m first"] {
        git(words);
    }
    sandbox.ok("run study/e.toml --out out");
    for words in ["add study data", "commit -m second"] {
        git(words);
    }
    sandbox.ok("run study/e.toml --out out --set trials=4");
    sandbox.ok("run study/e.toml --out out --set trials=4");
    let manifest: serde_json::Value =
        serde_json::from_str(&sandbox.read("out/manifest.json")).unwrap();
    let [first, second] = &manifest["runs"].as_array().unwrap()[..] else { panic!("{manifest}") };
    let commit = git("rev-parse HEAD");
    assert_eq!((&first["modified"], &second["modified"]), (&true.into(), &false.into()));
    assert_eq!(second["commit"], commit.trim());
    let date = Output::of(Command::new("date").args(["-u", "+%Y-"])).stdout;
    assert!(second["started"].as_str().unwrap().starts_with(date.trim()));
    assert_has(
        &sandbox.read("out/report.html"),
        &[commit.trim(), "help.sh, kept as store/sources/"],
    );
    assert!(
        holds(&sandbox, "out/store/sources", "head -1") && !holds(&sandbox, "out", "reviewers")
    );
}

#[test]
fn the_commands_of_a_report_repeat_a_file_a_line_and_a_tuning() {
    let sandbox = project();
    sandbox.ok("run study/e.toml --set trials=2 --out file");
    sandbox.ok("sweep 'echo {x}' x=1,2 --trials 2 --out line");
    sandbox.ok("tune study/e.toml --budget 14 --method model --out model");
    sandbox.write("grid.toml", "budget.evaluations = 99\nproblem = { kind = 'lizard', generate = 'planted', ring = 8, instances = 4 }\nsolver = { kind = 'annealing', temperature = [1, 2, 3] }");
    sandbox.ok("tune grid.toml --budget 60 --out halving");
    for file in ["study/e.toml", "grid.toml"] {
        std::fs::remove_file(sandbox.path(file)).unwrap();
    }
    for results in ["file", "line", "model", "halving"] {
        follow_report(&sandbox, results);
    }
}

#[test]
fn a_packed_study_works_elsewhere_with_the_code_that_ran() {
    let original = project();
    original.ok("run study/e.toml --out out");
    let trials = original.read("out/trials.csv");
    original.write("study/help.sh", "factor=1000");
    let (sandbox, output) = packed(original, "out");
    assert_has(&output.stdout, &["study/help.sh", "data/factor.csv", "results of 6 trials"]);

    assert_has(&sandbox.exits(1, "verify paper.zip").stdout, &["only with --run-commands"]);
    assert_has(&sandbox.ok("verify paper.zip --run-commands").stdout, &["verified: 6 of 6"]);
    sandbox.ok("replay paper.zip --run-commands");
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 1);
    assert_has(&sandbox.ok("report paper.zip").stderr, &["results are in paper/results"]);
    assert!(!holds(&sandbox, "paper", "reviewers"));
    assert_has(&sandbox.exits(2, "run paper.zip").stderr, &["only with --run-commands"]);
    assert_has(&sandbox.ok("run paper.zip --run-commands").stderr, &["6 reused"]);
    assert_has(&sandbox.ok("run paper.zip --run-commands --out again").stderr, &["6 to run"]);
    assert_eq!(sandbox.read("again/trials.csv"), trials);
    follow_report(&sandbox, "paper/results");
}

#[test]
fn a_packed_tuning_and_built_in_instances_work_elsewhere() {
    let original = project();
    original.ok("tune study/e.toml --budget 14 --method model --out out");
    let (sandbox, _) = packed(original, "out");
    sandbox.ok("verify paper.zip --run-commands");
    sandbox.ok("tune paper.zip --run-commands --out again");
    sandbox.assert_same_results("paper/results", "again");

    let (original, cities) = (Sandbox::new(), Sandbox::new());
    cities.write("a.tsp", include_str!("../../experiments/cities/uniform0020.tsp"));
    let problem = format!("problem = {{ kind = 'tsp', files = {:?} }}", cities.path("a.tsp"));
    original.run(
        &format!("trials = 2\nbudget.evaluations = 99\n{problem}\nsolver.kind = 'annealing'"),
        "out",
    );
    let (sandbox, _) = packed(original, "out");
    drop(cities);
    sandbox.ok("verify paper.zip");
    assert_has(&sandbox.ok("run paper.zip --set trials=3").stderr, &["2 reused, 1 to run"]);
}

#[test]
fn data_over_the_limit_is_named_and_left_out() {
    let original = project();
    original.ok("run study/e.toml --out out");
    let (sandbox, output) = packed(original, "--max-data 1kB out");
    assert_has(&output.stdout, &["over the limit of 1 kB (--max-data): ../data/factor.csv"]);
    assert_has(
        &sandbox.exits(1, "verify paper.zip --run-commands").stdout,
        &["../data/factor.csv"],
    );
}

#[test]
fn no_secret_is_copied_into_the_store_or_the_archive() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.aws/credentials", "leak1");
    sandbox.write("home/.tool/login.json", "leak2");
    sandbox.write("home/.env", "OTHER=leak3");
    sandbox.write("home/api_key.txt", "leak4");
    sandbox.write("home/settings.yaml", "password: leak5leak5\nrate: 3\n");
    let script = "API_TOKEN=leak6leak6\ncat .aws/* .tool/* .env *.txt *.yaml > /dev/null; echo 1";
    sandbox.write("home/s.sh", script);
    let solver = "kind = 'command', command = 'sh s.sh --api-key leak7leak7'";
    sandbox.write("home/e.toml", format!("trials = 2\nsolver = {{ {solver} }}"));
    for command in ["run home/e.toml --out out", "pack out paper.zip"] {
        let output = Output::of(sandbox.command(command).env("HOME", sandbox.path("home")));
        assert_eq!(output.code, Some(0), "{}", output.stderr);
    }
    assert!(holds(&sandbox, "out", "rate: 3") && !holds(&sandbox, "out", "leak"));
    for (name, content) in entries(&sandbox) {
        assert!(!String::from_utf8_lossy(&content).contains("leak"), "{name}");
    }
    let verified =
        Output::of(sandbox.command("verify paper.zip --run-commands").env("API_KEY", "other"));
    assert_has(&verified.stdout, &["changed since the trials ran:", "s.sh", "verified: 2 of 2"]);
}

#[test]
fn a_rebuilt_program_is_verified_and_named() {
    let original = Sandbox::new();
    original
        .write("solve.c", "#include <stdio.h>\nint main(int n, char **words) { puts(words[1]); }");
    original.run("trials = 2\nsolver = { kind = 'command', command = './solve {seed}', build = 'cc solve.c -o solve' }", "out");
    let (sandbox, _) = packed(original, "out");
    sandbox.ok("report paper.zip");
    let mut compiler = Command::new("cc");
    assert!(
        compiler
            .args(["-O2", "solve.c", "-o", "solve"])
            .current_dir(sandbox.path("paper/project"))
            .status()
            .unwrap()
            .success()
    );
    assert_has(
        &sandbox.ok("verify paper --run-commands").stdout,
        &["another build", "./solve", "verified: 2 of 2"],
    );
    sandbox.write_script("paper/project/solve", "echo no licence >&2; exit 3");
    assert_has(&sandbox.exits(1, "verify paper --run-commands").stderr, &["no licence"]);
    sandbox.write_script("paper/project/solve", "echo 5");
    assert_has(
        &sandbox.exits(1, "verify paper --run-commands").stderr,
        &["running it again gives `5`"],
    );
}

#[test]
fn a_program_with_a_secret_compiled_in_is_left_out() {
    let original = Sandbox::new();
    let code = "#include <stdio.h>\n#define API_KEY \"leak1leak1\"\nint main() { fputs(API_KEY, stderr); puts(\"1\"); }";
    original.write("solve.c", code);
    original.run("trials = 1\nsolver = { kind = 'command', command = './solve', build = 'cc solve.c -o solve' }", "out");
    let (sandbox, output) = packed(original, "out");
    assert_has(&output.stdout, &["may hold secrets: solve"]);
    assert!(
        entries(&sandbox)
            .iter()
            .all(|(_, content)| !String::from_utf8_lossy(content).contains("leak"))
    );
    sandbox.ok("run paper.zip --run-commands");
}

#[test]
fn an_altered_archive_runs_no_code_and_stays_in_its_folder() {
    let original = Sandbox::new();
    original.run("trials = 2\nproblem.kind = 'lizard'\nsolver.kind = 'annealing'", "out");
    let (sandbox, _) = packed(original, "out");
    let genuine = entries(&sandbox);
    let with_build =
        "[[solver]]\\nkind = 'command'\\ncommand = 'true'\\nbuild = 'touch ../../built'";
    for (old, new, extra) in [
        ("solver.kind = 'annealing'", with_build, "paper/a"),
        ("\"../project\"", "\"../..\"", "paper/a"),
        ("", "", "paper/../../built"),
    ] {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in genuine.iter().chain([&(extra.to_owned(), Vec::new())]) {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            match name.ends_with("manifest.json") {
                true => zip
                    .write_all(String::from_utf8_lossy(content).replace(old, new).as_bytes())
                    .unwrap(),
                false => zip.write_all(content).unwrap(),
            }
        }
        sandbox.write("paper.zip", zip.finish().unwrap().into_inner());
        for command in ["verify", "report", "run", "tune", "plan"] {
            sandbox.exits(2, &format!("{command} paper.zip"));
            assert!(!sandbox.path("built").exists());
        }
    }
    sandbox.write("notes.zip", "my notes");
    assert_has(&sandbox.exits(2, "verify notes.zip").stderr, &["cannot open notes.zip"]);
    assert_has(&sandbox.exits(2, "pack paper/results notes.zip").stderr, &["is no packed study"]);
}

#[test]
fn an_unpacked_study_serves_every_command_and_edits_of_its_files_are_noticed() {
    let sandbox = Sandbox::new();
    sandbox.run("trials = 2\nproblem.kind = 'lizard'\nsolver.kind = 'backtracking'", "out");
    sandbox.ok("pack out study.zip");
    assert_has(&sandbox.ok("export study.zip --findings").stdout, &["backtracking"]);
    assert!(!sandbox.ok("report study.zip").stderr.contains("warning"));
    sandbox.ok("diff study out");
    let edit = |file: &str| {
        let name = format!("study/results/{file}");
        sandbox.write(&name, sandbox.read(&name).replace("solved", "timeout"));
    };
    edit("timings.csv");
    assert_has(&sandbox.exits(1, "verify study").stderr, &["`timeout` in timings.csv"]);
    edit("trials.csv");
    assert_has(&sandbox.ok("report study").stderr, &["did not match its stored trials"]);
}
