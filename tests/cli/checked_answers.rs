//! Programs on the standard problems: the files that they get, and what becomes of their claims.

use crate::support::{Row, Sandbox, assert_has};

/// A trial for each of `answers`, which a command prints.
fn judged(sandbox: &Sandbox, problem: &str, answers: &[&str]) -> Vec<Row> {
    sandbox.write("answers", answers.join("\n") + "\n");
    let lines: Vec<usize> = (1..=answers.len()).collect();
    sandbox.write("e.toml", format!(
        "trials = 1\nproblem = {{ {problem} }}
        solver = {{ kind = 'command', command = 'sed -n {{line}}p answers', params.line = {lines:?} }}"
    ));
    sandbox.call("run e.toml --out out");
    sandbox.rows("out/trials.csv")
}

#[track_caller]
fn assert_judged(problem: &str, content: &str, cases: &[(&str, &str)]) {
    let sandbox = Sandbox::new();
    sandbox.write("file", content);
    let answers: Vec<&str> = cases.iter().map(|case| case.0).collect();
    let rows = judged(&sandbox, problem, &answers);
    assert_eq!(rows.len(), cases.len());
    for (row, (_, wanted)) in rows.iter().zip(cases) {
        assert_has(&format!("{} {} {}", row["status"], row["cost"], row["error"]), &[wanted]);
    }
}

#[test]
fn the_cost_of_a_solution_is_worked_out_and_a_false_claim_fails() {
    let square =
        "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 0\n3 3 4\n4 0 4";
    assert_judged(
        "kind = 'tsp', files = 'file'",
        square,
        &[
            (r#"{"solution": [2, 3, 4, 1]}"#, "finished 14"),
            (r#"{"solution": "1 3 2 4", "cost": 18, "status": "solved"}"#, "finished 18"),
            (
                r#"{"solution": "1 3 2 4", "cost": 14}"#,
                "failed  it claims a cost of 14, but its solution costs 18",
            ),
            (
                r#"{"solution": [0, 1, 2, 3]}"#,
                "failed  its solution has `0`, but its numbers go from 1 to 4",
            ),
            (r#"{"solution": [1, 2, 2, 3]}"#, "failed  its solution has 2 twice"),
            (r#"{"solution": [1, 2, 3]}"#, "failed  its solution has a length of 3, and not 4"),
            (r#"{"status": "exhausted"}"#, "failed  it gives no `solution`"),
            ("14", "failed  it gives no `solution`"),
            (r#"{"status": "unsolvable"}"#, "failed  it calls a solvable instance unsolvable"),
        ],
    );
    assert_judged(
        "kind = 'qap', files = 'file'",
        "2 0 1 5 0 0 2 3 0",
        &[(r#"{"solution": "1 2"}"#, "finished 17"), (r#"{"solution": "2 1"}"#, "finished 13")],
    );
    assert_judged(
        "kind = 'sat', files = 'file'",
        "p cnf 3 2\n1 2 0\n-1 0\n",
        &[
            (r#"{"solution": "-1 2 0"}"#, "solved 0"),
            (r#"{"solution": "1 2 3"}"#, "exhausted 1"),
            (r#"{"solution": "1 2 3", "status": "solved"}"#, "failed  it claims success"),
            (r#"{"solution": "-1 3"}"#, "failed  its solution lacks variable 2"),
            (r#"{"solution": "-1 2 1"}"#, "failed  its solution has variable 1 twice"),
            (r#"{"status": "unsolvable"}"#, "failed  it calls a solvable instance unsolvable"),
        ],
    );
    assert_judged(
        "kind = 'tsp', files = 'file', target = 14",
        square,
        &[
            (r#"{"solution": "1 2 3 4"}"#, "solved 14"),
            (r#"{"solution": "1 3 2 4"}"#, "exhausted 18"),
            (r#"{"solution": "1 3 2 4", "status": "solved"}"#, "failed  it claims success"),
        ],
    );
    assert_judged(
        "kind = 'sat', files = 'file', target = 1",
        "p cnf 1 2\n1 0 -1 0",
        &[
            (r#"{"solution": "1", "status": "solved"}"#, "solved 1"),
            (r#"{"status": "unsolvable"}"#, "exhausted"),
        ],
    );
    assert_judged(
        "kind = 'sat', files = 'file'",
        "p cnf 3 0",
        &[(r#"{"status": "solved"}"#, "solved 0")],
    );
    let triangle = "p edge 3 3\ne 1 2\ne 2 3\ne 1 3\n";
    assert_judged(
        "kind = 'colouring', files = 'file', colours = 2",
        triangle,
        &[
            (r#"{"solution": "1 2 1"}"#, "exhausted 1"),
            (r#"{"solution": "1 2 3"}"#, "failed  its solution has `3`"),
            (r#"{"status": "unsolvable"}"#, "unsolvable"),
        ],
    );
    assert_judged(
        "kind = 'bbob', function = 1, dimension = 2, instances = 1",
        "",
        &[
            (r#"{"solution": [0.2528, -1.1568]}"#, "solved"),
            (r#"{"solution": [1.2528, -1.1568], "cost": 1}"#, "exhausted 1"),
            (r#"{"solution": [0, 0], "cost": 0}"#, "failed  it claims a cost of 0"),
            (r#"{"solution": "nan 0"}"#, "failed  its solution has `nan`"),
        ],
    );
}

#[test]
fn a_program_gets_the_original_file_unless_it_could_not_read_that() {
    let sandbox = Sandbox::new();
    sandbox.write("f/plain.cnf", "c a remark\np cnf 2 1\n1 2 0\n");
    sandbox.write("f/satlib.cnf", "p cnf 2  1 \n -1 2 0\n%\n0\n");
    let answer = r#"printf '{"solution": "1 2", "path": "%s", "text": "%s", "n": %s}\n'"#;
    sandbox.write_script("solve", &format!("{answer} $1 \"$(tr '\\n' / < $1)\" $2"));
    let experiment = "trials = 2\nproblem = { kind = 'sat', files = 'f' }
        solver = { kind = 'command', command = './solve {instance} {size}' }";
    sandbox.run(experiment, "out");
    let rows = sandbox.rows("out/trials.csv");
    assert_eq!(rows[0]["text"], "c a remark/p cnf 2 1/1 2 0/");
    assert_eq!((&*rows[2]["text"], &*rows[2]["n"]), ("p cnf 2 1/-1 2 0/", "2.0"));
    // The place of the copy would differ from run to run.
    assert_eq!(rows[2]["path"], "f/satlib.cnf");
}

#[test]
fn a_generated_instance_reaches_a_program_as_a_file_with_the_same_content() {
    let cases = [
        ("tsp", "generate = 'clustered'", "tsp"),
        ("tsp", "generate = 'asymmetric'", "tsp"),
        ("qap", "generate = 'uniform'", "dat"),
        ("sat", "generate = 'planted'", "cnf"),
        ("colouring", "generate = 'planted'", "col"),
    ];
    for (kind, generator, extension) in cases {
        let sandbox = Sandbox::new();
        let colours = if kind == "colouring" { "colours = 3" } else { "" };
        let generated =
            format!("[problem]\nkind = '{kind}'\n{colours}\n{generator}\nsize = 9\ninstances = 1");
        sandbox.write_script("keep", "cp $1 .; echo '{\"status\": \"timeout\"}'");
        let keep = "solver = { kind = 'command', command = './keep {instance}' }";
        sandbox.run(&format!("trials = 1\n{keep}\n{generated}"), "kept");
        let read = format!("[problem]\nkind = '{kind}'\n{colours}\nfiles = '*-9-1.{extension}'");
        let ids = [(generated, "a"), (read, "b")].map(|(problem, out)| {
            sandbox.run(&format!("trials = 1\nsolver.kind = 'annealing'\n{problem}"), out);
            sandbox.rows(&format!("{out}/trials.csv"))[0]["trial"].clone()
        });
        assert_eq!(ids[0], ids[1], "{kind}");
    }
}
