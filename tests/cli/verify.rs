//! Checks that stored results can be verified by running their trials again.

use crate::support::{Sandbox, assert_has, distinct};

#[test]
fn verify_needs_only_the_directory() {
    let sandbox = Sandbox::new();
    sandbox.write("r.csv", "name,ring,left,right\na,12,1x4 5x4,2x4\n");
    sandbox.run(
        "trials = 9\nproblem = { kind = 'lizard', file = 'r.csv' }\nsolver.kind = 'annealing'",
        "out",
    );
    let elsewhere = Sandbox::new();
    std::fs::rename(sandbox.path("out"), elsewhere.path("copy")).unwrap();
    drop(sandbox);
    assert_has(&elsewhere.ok("verify copy").stdout, &["9 of 9 trials"]);
    assert_has(&elsewhere.ok("verify copy --sample 2").stdout, &["2 of 9 trials"]);
}

#[test]
fn verify_names_the_trial_and_column_of_an_edit() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "trials = 5\nbudget.evaluations = 9\nproblem.kind = 'lizard'\nsolver.kind = 'annealing'",
        "out",
    );
    let (table, rows) = (sandbox.read("out/trials.csv"), sandbox.rows("out/trials.csv"));
    let third = table.lines().nth(3).unwrap();
    sandbox.write("out/trials.csv", table.replace(third, &third.replace("exhausted", "solved")));
    assert_has(
        &sandbox.exits(1, "verify out --sample 1").stderr,
        &[&rows[2]["trial"], "column `status`"],
    );
    sandbox.write("out/trials.csv", table.replace(&format!("{third}\n"), ""));
    assert_has(&sandbox.exits(1, "verify out").stderr, &[&rows[2]["trial"]]);
    sandbox.ok("report out");
    sandbox.write(
        "out/summary.csv",
        sandbox.read("out/summary.csv").replace("annealing,5,0,", "annealing,5,4,"),
    );
    assert_has(&sandbox.exits(1, "verify out").stderr, &["summary.csv", "column `successes`"]);
}

#[test]
fn a_trial_stopped_by_the_clock_replays_exactly() {
    let sandbox = Sandbox::new();
    let experiment = "trials = 2\nbudget.seconds = 0.02
        problem = { kind = 'lizard', generate = 'planted', ring = 900, instances = 1 }
        solver = [{ kind = 'annealing' }, { kind = 'ga' }, { kind = 'backtracking', order = \
                      'random' }]";
    sandbox.run(experiment, "out");
    let rows = sandbox.rows("out/trials.csv");
    assert_eq!(distinct(&rows, "status"), ["timeout"]);
    sandbox.ok("verify out");
    let replayed = sandbox.ok(&format!("replay out {}", rows[0]["trial"])).stdout;
    assert_has(
        &replayed,
        &["temperature = ", "trace", &rows[0]["evaluations"], &rows[0]["solution"]],
    );
    assert_has(&sandbox.exits(2, "replay out t123").stderr, &["no trial `t123`"]);
}

/// Returns `table` without its column `name`. No cell of it holds a comma.
fn without_column(table: &str, name: &str) -> String {
    let place = table.lines().next().unwrap().split(',').position(|title| title == name).unwrap();
    let shorten = |line: &str| {
        let mut cells: Vec<&str> = line.split(',').collect();
        cells.remove(place);
        cells.join(",") + "\n"
    };
    table.lines().map(shorten).collect()
}

#[test]
fn files_from_before_a_column_was_added_are_checked_in_the_columns_that_they_have() {
    let sandbox = Sandbox::new();
    sandbox.run("trials = 3\nproblem.kind = 'lizard'\nsolver.kind = 'annealing'", "out");
    let trials = without_column(&sandbox.read("out/trials.csv"), "solver.temperature");
    sandbox.write("out/trials.csv", &trials);
    sandbox.write("out/summary.csv", without_column(&sandbox.read("out/summary.csv"), "par10"));
    assert_has(&sandbox.ok("verify out").stdout, &["`solver.temperature`", "`par10`", "3 of 3"]);

    sandbox.write("out/trials.csv", trials.replace(",100000,", ",99,"));
    assert_has(&sandbox.exits(1, "verify out").stderr, &["column `budget.evaluations`"]);
    sandbox.write("out/trials.csv", without_column(&trials, "cost"));
    assert_has(&sandbox.exits(1, "verify out").stderr, &["has no `cost`"]);
    sandbox.write("out/trials.csv", trials.replacen("seed", "sede", 1));
    assert_has(&sandbox.exits(1, "verify out").stderr, &["`sede`"]);
}
