//! What programs claim about their evaluations, their traces, their costs and their instances.

use crate::support::{Output, Row, Sandbox, assert_has, assert_numbers, distinct, row_with};

/// The shortest tour has the length 14, and the other two have 16 and 18.
const SQUARE: &str =
    "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 0\n3 3 4\n4 0 4";
const EXTERNAL: &str = "problem.kind = 'external'";
const TSP: &str = "problem = { kind = 'tsp', files = 'square.tsp' }";

#[derive(Clone, Copy)]
enum Program {
    Command,
    Worker,
}

/// Runs one trial with a budget of 100. Its program prints `reports`, and then `answer`. Each is
/// the inside of a JSON object.
fn run(program: Program, keys: &str, reports: &[&str], answer: &str) -> (Sandbox, Output) {
    let sandbox = Sandbox::new();
    sandbox.write("square.tsp", SQUARE);
    sandbox.write("best.csv", "name,value\nsquare,16\n");
    let (script, solver) = match program {
        Program::Command => {
            let lines =
                reports.iter().chain([&answer]).map(|fields| format!("echo '{{{fields}}}'\n"));
            (lines.collect(), "command = './solve {evaluations}'")
        }
        Program::Worker => {
            let line = |fields: &&str| match fields.starts_with(r#""evaluate""#) {
                true => format!("echo '{{{fields}}}'; read -r cost\n"),
                false => format!("echo '{{\"report\": {{{fields}}}}}'\n"),
            };
            let reports: String = reports.iter().map(line).collect();
            let reply = format!(r#"echo '{{"trial": "'$id'", {answer}}}'"#);
            let id = r#"id=$(echo "$request" | cut -d '"' -f 4)"#;
            let script = format!("while read -r request; do {id}\n{reports}{reply}\ndone");
            (script, "command = './solve', protocol = 'worker'")
        }
    };
    sandbox.write_script("solve", &script);
    let solver = format!("solver = {{ kind = 'command', {solver} }}");
    sandbox.write("e.toml", format!("trials = 1\nbudget.evaluations = 100\n{solver}\n{keys}"));
    let output = sandbox.call("run e.toml --out out");
    assert!(matches!(output.code, Some(0 | 1)), "{}", output.stderr);
    (sandbox, output)
}

#[track_caller]
fn cells<const N: usize>(sandbox: &Sandbox, columns: [&str; N]) -> [String; N] {
    let row = sandbox.rows("out/trials.csv").remove(0);
    columns.map(|column| row.get(column).cloned().unwrap_or_default())
}

#[test]
fn a_count_over_the_budget_fails_without_a_trace_within_it() {
    let cases: [(&[&str], &str); 3] = [
        (&[], r#""cost": 1, "evaluations": 101"#),
        (&[r#""cost": 1, "evaluations": 101"#], r#""cost": 1"#),
        (&[], r#""accuracy": 1, "evaluations": 101"#),
    ];
    for program in [Program::Command, Program::Worker] {
        for (reports, answer) in cases {
            let [status, error] =
                cells(&run(program, EXTERNAL, reports, answer).0, ["status", "error"]);
            assert_eq!(status, "failed", "{answer}");
            assert_has(&error, &["it counts 101 evaluations, over its budget of 100"]);
        }
        let (sandbox, _) = run(program, EXTERNAL, &[], r#""cost": 1, "evaluations": 100"#);
        assert_eq!(cells(&sandbox, ["status", "cost"]), ["finished", "1"]);
    }
}

#[test]
fn a_program_that_overshoots_has_the_result_of_its_trace_within_the_budget() {
    let columns = ["status", "cost", "evaluations", "depth", "evaluations_over_budget"];
    let reports = [r#""cost": 9, "evaluations": 1"#, r#""cost": 5, "evaluations": 100"#];
    let target = "problem = { kind = 'external', target = 3 }";
    for program in [Program::Command, Program::Worker] {
        let (sandbox, output) =
            run(program, target, &reports, r#""cost": 2, "evaluations": 120, "depth": 7"#);
        assert_eq!(cells(&sandbox, columns), ["exhausted", "5", "100", "", "20"]);
        assert_eq!(cells(&sandbox, ["reported_cost", "reported_depth"]), ["2", "7"]);
        assert_has(&output.stdout, &["In 1 trial of command, the program went over its budget"]);
        sandbox.ok("verify out --run-commands");

        let (sandbox, _) =
            run(program, target, &reports, r#""cost": 5, "evaluations": 120, "depth": 7"#);
        assert_eq!(cells(&sandbox, columns), ["exhausted", "5", "100", "7.0", "20"]);

        let (sandbox, _) =
            run(program, target, &[], r#""status": "unsolvable", "evaluations": 120"#);
        assert_eq!(cells(&sandbox, columns), ["exhausted", "", "100", "", "20"]);
    }
}

#[test]
fn a_cut_follows_a_new_direction_of_the_problem() {
    let reports = [r#""cost": 1, "evaluations": 1"#, r#""cost": 5, "evaluations": 90"#];
    let answer = r#""cost": 8, "evaluations": 120"#;
    let (sandbox, _) = run(Program::Command, EXTERNAL, &reports, answer);
    assert_eq!(cells(&sandbox, ["cost"]), ["8"]);
    sandbox.ok("run e.toml --out out --set problem.maximize=true");
    assert_eq!(cells(&sandbox, ["cost"]), ["5"]);
    sandbox.ok("verify out --run-commands");
    for (target, status) in [(4, "solved"), (6, "exhausted")] {
        let problem =
            format!("problem = {{ kind = 'external', maximize = true, target = {target} }}");
        let (sandbox, _) = run(Program::Command, &problem, &reports, answer);
        assert_eq!(cells(&sandbox, ["status", "cost"]), [status, "5"]);
    }
}

#[test]
fn a_checked_solution_counts_only_if_it_came_within_the_budget() {
    let answer = r#""solution": "1 2 3 4", "evaluations": 120"#;
    for (traced, expected) in
        [(14, ["finished", "14", "1 2 3 4"]), (18, ["finished", "18", ""]), (1, ["failed", "", ""])]
    {
        let report = format!(r#""cost": {traced}, "evaluations": 50"#);
        let (sandbox, _) = run(Program::Worker, TSP, &[&report], answer);
        assert_eq!(cells(&sandbox, ["status", "cost", "solution"]), expected);
    }
    let (sandbox, _) = run(Program::Worker, TSP, &[r#""evaluate": "1 3 2 4""#], answer);
    assert_has(&cells(&sandbox, ["error"])[0], &["though it asked trialgrid for only 1"]);
}

#[test]
fn a_program_without_a_budget_is_named_if_it_counts_more_than_its_rivals_may() {
    let sandbox = Sandbox::new();
    sandbox.write_script("solve", r#"echo "{\"cost\": 1, \"evaluations\": $1}""#);
    let experiment = "trials = 1\nbudget.evaluations = 100\nproblem.kind = 'external'
        solver = [{ name = 'bound', kind = 'command', command = './solve {evaluations}' },
                  { name = 'free', kind = 'command', command = './solve 5000' }]";
    let sentence = "No budget of evaluations holds for free, with counts of up to 5,000 where the \
                    others may spend 100.";
    assert_has(&sandbox.run(experiment, "out").stdout, &[sentence]);
    assert!(!sandbox.run(&experiment.replace("5000", "100"), "out").stdout.contains("No budget"));
}

#[test]
fn a_traced_cost_that_no_checked_solution_reaches_hits_no_target() {
    let keys = format!("{TSP}\nanalysis.targets = [18, 16, 14]");
    let reports = [r#""cost": 18, "evaluations": 2"#, r#""cost": 1, "evaluations": 3"#];
    let erts = |sandbox: &Sandbox| -> Vec<String> {
        sandbox.rows("out/targets.csv").iter().map(|row| row["ert"].clone()).collect()
    };
    for program in [Program::Command, Program::Worker] {
        let answer = r#""solution": "1 2 4 3", "evaluations": 50"#;
        let (sandbox, output) = run(program, &keys, &reports, answer);
        assert_eq!(erts(&sandbox), ["2.0", "50.0", "inf"]);
        assert_eq!(sandbox.rows("out/times/time_targets.csv")[2]["successes"], "0");
        assert_has(&output.stdout, &["the trace claims a cost that no checked solution"]);
        sandbox.ok("export out --traces t.csv --ioh ioh");
        assert_eq!(distinct(&sandbox.rows("t.csv"), "cost"), ["18"]);
        let data = sandbox.read("ioh/1-command/data_f1_tsp/IOHprofiler_f1_DIM4.dat");
        assert_eq!(data, "evaluations raw_y\n1 inf\n2 18\n50 16\n");

        let (sandbox, _) = run(program, &keys, &reports, r#""status": "timeout""#);
        assert_eq!(erts(&sandbox), ["inf"; 3]);
    }
}

#[test]
fn a_cost_beyond_the_best_known_value_is_a_claim_unless_its_solution_is_checked() {
    let opening = "In 1 trial of command, the cost is better than the best known value, by 25% on \
                   square.tsp. That is an unchecked claim";
    let problem = |kind: &str| {
        format!("problem = {{ kind = '{kind}', files = 'square.tsp', best_known = 'best.csv' }}")
    };
    let (sandbox, output) = run(Program::Command, &problem("external"), &[], r#""cost": 12"#);
    sandbox.ok("export out --paper paper");
    let others = ["out/report.html", "paper/setup.tex"].map(|file| sandbox.read(file));
    for text in others.iter().chain([&output.stdout, &sandbox.ok("compare out").stdout]) {
        assert_has(&text.replace("\\%", "%").replace("\\allowbreak{}", ""), &[opening]);
    }
    sandbox.write("best.csv", "name,value\nsquare,12\n");
    assert!(!sandbox.ok("run e.toml --out out").stdout.contains("best known value"));

    let traced = [r#""cost": 12, "evaluations": 1"#];
    let (_, output) = run(Program::Worker, &problem("external"), &traced, r#""cost": 20"#);
    assert_has(&output.stdout, &[opening]);

    let (_, output) = run(Program::Command, &problem("tsp"), &[], r#""solution": "1 2 3 4""#);
    assert_has(&output.stdout, &["better than the best known value", "The solutions are checked"]);
    assert!(!output.stdout.contains("unchecked"), "{}", output.stdout);
}

#[test]
fn an_unsolvable_of_a_program_is_a_claim_until_a_built_in_solver_proves_it() {
    let sandbox = Sandbox::new();
    for number in 1..=8 {
        sandbox.write(&format!("{number}.cnf"), format!("p cnf {number} 2\n1 0 -1 0\n"));
    }
    sandbox.write_script("refute", r#"echo '{"status": "unsolvable"}'"#);
    let experiment = |rival: &str| {
        format!(
            "trials = 1\nbudget.evaluations = 100\nproblem = {{ kind = 'sat', files = '*.cnf' }}
            solver = [{{ kind = 'command', command = './refute {{instance}}' }}, {{ kind = '{rival}' }}]
            analysis = {{ success = ['solved', 'unsolvable'], metrics = ['success'] }}"
        )
    };
    let win = "The win of command rests on claims that nobody has checked: in 8 of 8 successful \
               trials, the instance is only claimed to be unsolvable.";
    let findings = sandbox.run(&experiment("annealing"), "out").stdout;
    assert_has(&findings, &[win, "8 trials claimed, unchecked, that their instance is unsolvable"]);
    sandbox.ok("export out --paper paper");
    let [report, paper] = ["out/report.html", "paper/setup.tex"].map(|file| sandbox.read(file));
    assert_has(&paper, &["or proves or claims that it is unsolvable"]);
    let imported = sandbox.ok("compare out/trials.csv --successful solved,unsolvable").stdout;
    for text in [findings, report, paper, imported] {
        assert_has(&text, &[win]);
        assert!(!text.contains(" proved"), "{text}");
    }

    let findings = sandbox.run(&experiment("backtracking"), "proved").stdout;
    for text in [findings, sandbox.ok("compare proved").stdout] {
        assert_has(&text, &["8 trials proved their instance unsolvable (in backtracking)"]);
        assert_has(&text, &["8 trials claimed an instance unsolvable that is proved to be so"]);
        assert!(!text.contains("nobody has checked"), "{text}");
    }
}

#[test]
fn costs_without_counts_are_measured_by_time_and_not_by_evaluations() {
    let keys = format!("{EXTERNAL}\nanalysis.targets = [9]");
    let reports = [r#""cost": 9"#, r#""cost": 4"#];
    let (worker, _) = run(Program::Worker, &keys, &reports, r#""cost": 4"#);
    let dimacs = Sandbox::new();
    dimacs.write_script("solve", "echo o 9; echo o 4; echo s OPTIMUM FOUND");
    let solver = "solver = { kind = 'command', command = './solve', protocol = 'dimacs' }";
    dimacs.run(&format!("trials = 1\n{solver}\n{keys}"), "out");
    for sandbox in [worker, dimacs] {
        let target = &sandbox.rows("out/targets.csv")[0];
        assert_eq!([&*target["successes"], &*target["ert"]], ["1", ""]);
        sandbox.ok("export out --traces t.csv --times");
        let points = sandbox.rows("t.csv");
        assert_eq!(distinct(&points, "cost"), ["9", "4"]);
        assert_eq!(distinct(&points, "evaluations"), [""]);
        let first: f64 = points[0]["seconds"].parse().unwrap();
        assert_numbers(&sandbox.rows("out/times/time_targets.csv")[0], &[("ert", first)]);
        sandbox.ok("verify out --run-commands");
    }

    let ert = |reports: &[&str], answer: &str| {
        let (sandbox, output) = run(Program::Worker, &keys, reports, answer);
        let rows: Vec<Row> = sandbox.rows("out/targets.csv");
        (row_with(&rows, &[("target", "9")])["ert"].clone(), output)
    };
    assert_eq!(ert(&reports, r#""cost": 4, "evaluations": 70"#).0, "70.0");
    let (mixed, output) = ert(&[reports[0], r#""cost": 4, "evaluations": 30"#], r#""cost": 4"#);
    assert_eq!(mixed, "30.0");
    assert_has(&output.stderr, &["a cost without `evaluations` among costs with them"]);
    assert!(!output.stdout.contains("counts 1, 2, 3"));
    let (_, output) = ert(&[r#""cost": 9, "evaluations": 1"#], r#""cost": 4"#);
    assert_has(&output.stdout, &["Every trace of command counts 1, 2, 3"]);
}
