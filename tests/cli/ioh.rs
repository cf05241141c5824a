//! `compare` on IOHprofiler's folders.

use crate::support::{Sandbox, assert_has, assert_numbers, row_with};

const TRACES: &str =
    "evaluations raw_y\n1 1.0\n4 3.0\n10 2.0\nevaluations raw_y\n1 2.0\n6 5.0\n20 1.0\n";

fn write_folder(sandbox: &Sandbox, folder: &str, traces: &str) {
    let description = r#"{"function_id": 7, "function_name": "Ones", "maximization": true,
        "algorithm": {"name": "ea", "info": ""}, "scenarios": [{"dimension": 5, "path": "d\\t.dat",
        "runs": [{"instance": 1, "evals": 10, "best": {"evals": 4, "y": 3.0}},
                 {"instance": 1, "evals": 20, "best": {"evals": 6, "y": 5.0}}]}]}"#;
    sandbox.write(&format!("{folder}/IOHprofiler_f7_Ones.json"), description);
    sandbox.write(&format!("{folder}/d/t.dat"), traces);
}

#[test]
fn runs_come_with_their_targets_in_either_format() {
    let sandbox = Sandbox::new();
    write_folder(&sandbox, "new/ea", TRACES);
    let info = "suite = 'PBO', funcId = 7, DIM = 5, maximization = 'T', algId = 'ea'\n%\n\
                t.dat, 1:10|3.0,\n1:20|5.0\n";
    sandbox.write("old/IOHprofiler_f7.info", info);
    let header = "\"function evaluation\" \"current f(x)\" \"best-so-far f(x)\"";
    sandbox.write("old/t.dat", format!("{header}\n1 1 1\n4 3 3\n10 2 3\n{header}\n1 2 2\n6 5 5\n"));
    for source in ["new", "new/ea/IOHprofiler_f7_Ones.json", "old"] {
        let found = sandbox.compare(&format!("{source} --targets 3,5"));
        assert_numbers(found.solver("ea"), &[("cost", 4.0), ("evaluations", 15.0)]);
        let targets = sandbox.rows("out/targets.csv");
        assert_numbers(&targets[0], &[("target", 3.0), ("successes", 2.0), ("ert", 5.0)]);
        assert_numbers(&targets[1], &[("target", 5.0), ("successes", 1.0), ("ert", 16.0)]);
        assert_numbers(sandbox.rows("out/ecdf.csv").last().unwrap(), &[("share", 0.75)]);
    }
    // Targets that are taken from the results give no verdict.
    assert!(!sandbox.compare("new").stdout.contains("anytime"));
    let targets = sandbox.rows("out/targets.csv");
    assert_numbers(row_with(&targets, &[("target", "4.2")]), &[("ert", 16.0)]);
}

#[test]
fn traces_that_do_not_fit_their_description_are_refused() {
    let sandbox = Sandbox::new();
    write_folder(&sandbox, "short", "evaluations raw_y\n1 1.0\n");
    assert_has(&sandbox.exits(2, "compare short").stderr, &["has 1 run, but", "describes 2"]);
    write_folder(&sandbox, "torn", &TRACES.replace("6 5.0", "6"));
    assert_has(&sandbox.exits(2, "compare torn").stderr, &["t.dat, line 7"]);
    write_folder(&sandbox, "twice/a", TRACES);
    write_folder(&sandbox, "twice/a-copy", TRACES);
    assert_numbers(sandbox.compare("twice").solver("ea"), &[("trials", 2.0)]);
}

#[test]
fn an_export_reads_back_to_the_same_analysis() {
    let searches =
        "trials = 4\nbudget.evaluations = 600\nsolver = [{ kind = 'annealing' }, { kind = 'ga' }]";
    let cities = std::fs::canonicalize("experiments/cities").unwrap();
    let cities = cities.display();
    let experiments = [
        format!("{searches}\nproblem = {{ kind = 'bbob', function = [1, 8], dimension = [2, 3], instances = 3 }}"),
        format!(
            "{searches}\nanalysis = {{ metrics = ['anytime', 'gap'], budgets = [50, 400], alpha = 0.1 }}
            problem = {{ kind = 'tsp', files = '{cities}/uniform00[23]0.tsp', best_known = '{cities}/best-known.csv' }}"
        ),
        "trials = 6\nproblem = { kind = 'external', maximize = true }\nanalysis.targets = [3]
        solver = { kind = 'command', command = 'sh s.sh {seed} {x}', params.x = [2, 3] }"
            .to_owned(),
    ];
    for experiment in experiments {
        let sandbox = Sandbox::new();
        let reply = r#"echo "{\"cost\": $(($1 % 7)), \"evaluations\": 9, \"depth\": $2}""#;
        sandbox.write("s.sh", format!("[ $(($1 % $2)) = 0 ] && exit 1\n{reply}"));
        sandbox.write("e.toml", &experiment);
        sandbox.call("run e.toml --out run");
        sandbox.ok("export run --ioh ioh");
        let found = sandbox.compare("ioh");
        for (read, run) in found.summary.iter().zip(sandbox.rows("run/summary.csv")) {
            assert!(read.iter().all(|(column, text)| run[column] == *text), "{read:?}\n{run:?}");
        }
        for file in ["comparisons.csv", "targets.csv", "ecdf.csv", "budgets.csv", "instances.csv"] {
            let [read, run] =
                ["out", "run"].map(|folder| sandbox.read(&format!("{folder}/{file}")));
            assert!(
                run.lines().count() > 1 && read == run,
                "{file} of {experiment}:\n{read}\n{run}"
            );
        }
    }
}

#[test]
fn suites_and_unnamed_algorithms_stay_apart() {
    let sandbox = Sandbox::new();
    for (folder, suite, value) in [("a", "bbob", 1), ("b", "bbob", 2), ("c", "bbob-boxed", 3)] {
        let info =
            format!("suite = '{suite}', funcId = 1, DIM = 2, algId = 'ALG'\n%\nt.dat, 1:5|0\n");
        sandbox.write(&format!("all/{folder}/bbobexp_f1.info"), info);
        sandbox.write(&format!("all/{folder}/t.dat"), format!("% f evaluations\n1 0 {value}\n"));
    }
    let found = sandbox.compare("all");
    assert_eq!(found.solvers(), ["all/a", "all/b", "all/c"]);
    assert_eq!(found.solver("all/b")["problem"], "f1[dimension=2]");
    assert_eq!(found.solver("all/c")["problem"], "bbob-boxed_f1[dimension=2]");
    assert_eq!(sandbox.compare("all/a all/b").solvers(), ["all/a", "all/b"]);
}

#[test]
fn best_values_that_fall_are_minimised_whatever_the_file_says() {
    let sandbox = Sandbox::detailed();
    let falling = "evaluations raw_y\n1 9.0\n4 3.0\n10 12.0\nevaluations raw_y\n1 8.0\n6 5.0\n";
    write_folder(&sandbox, "cec", falling);
    let found = sandbox.compare("cec");
    assert_numbers(found.solver("ea"), &[("cost", 4.0)]);
    assert_has(&found.stdout, &["say `maximization`", "cost (lower is better)"]);
}
