//! `best_known`, `gap`, `target`, and a budget for each unit of size.

use crate::support::{Sandbox, assert_has, number};

/// Cities on a line, 10 apart, so that the shortest tour of n has the length 20 (n - 1).
fn lines() -> Sandbox {
    let sandbox = Sandbox::new();
    for cities in [6, 11] {
        let places: String =
            (1..=cities).map(|city| format!("{city} {} 0\n", city * 7 % cities * 10)).collect();
        let head = format!("DIMENSION: {cities}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION");
        sandbox.write(&format!("t/l{cities}.tsp"), format!("{head}\n{places}"));
    }
    sandbox
}

const TSP: &str = "trials = 2\nbudget.evaluations = { per_size = 1_000 }\nsolver.kind = 'annealing'
    [problem]\nkind = 'tsp'\nfiles = 't'";

fn column(sandbox: &Sandbox, name: &str) -> Vec<String> {
    sandbox.rows("out/trials.csv").iter().step_by(2).map(|row| row[name].clone()).collect()
}

#[test]
fn a_table_adds_the_gap_and_no_change_to_it_runs_anything_again() {
    let sandbox = lines();
    sandbox.run(TSP, "out");
    assert_eq!(column(&sandbox, "budget.evaluations"), ["11000", "6000"]);
    assert_eq!(column(&sandbox, "evaluations"), ["11000", "6000"]);
    let journal = std::fs::read(sandbox.path("out/store/trials.journal")).unwrap();
    let experiment = format!("{TSP}\nbest_known = 'best.csv'\n[analysis]\nmetrics = ['gap']");
    sandbox.write("best.csv", "name,value\nl6,80\nl11.tsp,200\n");
    sandbox.run(&experiment, "out");
    assert_eq!(column(&sandbox, "gap"), ["0.0", "0.25"]);
    sandbox.write("best.csv", "name,value\nl6,125\n");
    assert_has(&sandbox.run(&experiment, "out").stderr, &["has no value for t/l11.tsp"]);
    assert_eq!(column(&sandbox, "gap"), ["", "-0.2"]);
    assert_eq!(std::fs::read(sandbox.path("out/store/trials.journal")).unwrap(), journal);
    sandbox.ok("verify out");
}

#[test]
fn a_target_makes_the_best_known_value_a_success_and_ends_the_search() {
    let sandbox = lines();
    let experiment = format!("{TSP}\nbest_known = 'best.csv'\ntarget = 'best-known'");
    sandbox.write("best.csv", "name,value\nl6,99\nl11,200\n");
    sandbox.run(&experiment, "out");
    assert_eq!(column(&sandbox, "status"), ["solved", "exhausted"]);
    assert!(number(&sandbox.rows("out/trials.csv")[0], "evaluations") < 11_000.0);
    sandbox.write("best.csv", "name,value\nl6,100\nl11,200\n");
    assert_has(&sandbox.run(&experiment, "out").stderr, &["the best known value of t/l6.tsp"]);
    assert_eq!(column(&sandbox, "status"), ["solved", "solved"]);
    sandbox.write("best.csv", "name,value\nl6,100\n");
    assert_has(
        &sandbox.exits(2, "plan e.toml").stderr,
        &["no best known value is given for t/l11.tsp"],
    );
    sandbox.run(&format!("{TSP}\ntarget = 150"), "out");
    assert_eq!(column(&sandbox, "status"), ["exhausted", "solved"]);
}

#[test]
fn an_external_problem_has_a_gap_in_its_own_direction_and_keeps_its_trials() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "90");
    sandbox.write("b.txt", "50");
    sandbox.write("best.csv", "name,value\na,100\nb,50\n");
    sandbox.write_script("solve", "echo run >> runs; cat $1");
    let experiment = "trials = 2\nsolver = { kind = 'command', command = './solve {instance}' }
        [problem]\nkind = 'external'\nfiles = '*.txt'\nmaximize = true\nbest_known = 'best.csv'";
    sandbox.run(experiment, "out");
    assert_eq!(column(&sandbox, "gap"), ["0.1", "0.0"]);
    sandbox.run(&format!("{experiment}\ntarget = 'best-known'"), "out");
    assert_eq!(column(&sandbox, "status"), ["exhausted", "solved"]);
    assert_eq!(sandbox.read("runs").lines().count(), 4);
    let sized = experiment.replace("{instance}", "{evaluations}");
    sandbox.write("e.toml", format!("budget.evaluations.per_size = 5\n{sized}"));
    assert_has(&sandbox.exits(2, "plan e.toml").stderr, &["`per_size` needs a size"]);
}

#[test]
fn a_graphs_best_known_value_is_a_number_of_colours() {
    let sandbox = Sandbox::new();
    sandbox.write("a.col", "p edge 3 3\ne 1 2\ne 2 3\ne 1 3\n");
    sandbox.write("b.col", "p edge 3 2\ne 1 2\ne 2 3\n");
    sandbox.write("best.csv", "name,value\na,3\nb,2\n");
    let experiment = "trials = 2\nsolver.kind = 'tabu'\n[problem]\nkind = 'colouring'\nfiles = '.'
        best_known = 'best.csv'\ncolours = ['best-known', 2, 3]";
    sandbox.run(experiment, "out");
    assert_eq!(column(&sandbox, "problem.colours"), ["3", "2", "2", "2", "3", "3"]);
    assert_eq!(column(&sandbox, "gap"), ["0.0", "0.0", "", "0.0", "0.0", "0.5"]);
}

#[test]
fn a_refutation_says_nothing_about_an_easier_target() {
    let sandbox = Sandbox::new();
    // Every assignment fails two of the clauses.
    sandbox.write("a.cnf", "p cnf 2 4\n1 0 -1 0 2 0 -2 0\n");
    let problem = "problem = { kind = 'sat', files = 'a.cnf', target = [0, 1, 2] }";
    sandbox.run(&format!("trials = 2\nsolver.kind = 'backtracking'\n{problem}"), "out");
    assert_eq!(column(&sandbox, "status"), ["unsolvable", "exhausted", "solved"]);
}

#[test]
fn each_instance_is_charged_its_own_budget_and_exported_under_its_own_size() {
    let sandbox = lines();
    let experiment = TSP.replace("solver.kind", "solver.temperature = [1, 2]\nsolver.kind");
    sandbox.run(&format!("{experiment}\ntarget = 0"), "out");
    assert_eq!(number(&sandbox.rows("out/summary.csv")[0], "par10"), 85_000.0);
    sandbox.ok("compare out/trials.csv --out again");
    for folder in ["out", "again"] {
        let rows = sandbox.rows(&format!("{folder}/comparisons.csv"));
        let effort = rows.iter().find(|row| row["metric"] == "evaluations").unwrap();
        assert_eq!(number(effort, "a_mean"), 8_500.0, "{folder}");
    }
    sandbox.ok("export out --ioh ioh");
    for size in [6, 11] {
        let file =
            format!("ioh/1-annealing-temperature-1/data_f1_tsp/IOHprofiler_f1_DIM{size}.dat");
        assert_eq!(sandbox.read(&file).matches("evaluations raw_y").count(), 2);
    }
}
