//! Stopping rules, tuning and sample sizes.

use crate::support::{Sandbox, assert_has, distinct, number};

const UNEQUAL: &str = "trials = 3000
problem.kind = 'lizard'
solver = { kind = 'annealing', budget.evaluations = [300, 2000, 6000] }
stop = { when = 'decided', metric = 'success', margin = 0.05 }
";

const GRID: &str = "trials = 40
budget.evaluations = 2000
problem = { kind = 'lizard', generate = 'planted', ring = 22, instances = 10 }
solver = { kind = 'annealing', schedule = 'constant', temperature = [5, 0.25, 2, 9] }
";

#[test]
fn a_decided_run_stops_early_and_the_same_way_however_it_is_run() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.run(UNEQUAL, "out").stdout, &["and saved 8,", "confidence sequence"]);
    assert_eq!(distinct(&sandbox.rows("out/comparisons.csv"), "verdict"), ["b"]);
    assert_eq!(distinct(&sandbox.rows("out/summary.csv"), "ert_low"), [""]);
    sandbox.ok("verify out");
    // A store that holds more trials than the rule needs gives the same answer.
    sandbox.run(&UNEQUAL.replace("stop =", "#").replace("3000", "200"), "fuller");
    sandbox.write("e.toml", UNEQUAL);
    sandbox.ok("run e.toml --out fuller --threads 5");
    sandbox.assert_same_results("out", "fuller");
    assert_has(&sandbox.exits(2, "run e.toml --out s --shard 1/2").stderr, &["cannot be sharded"]);
}

#[test]
fn equal_solvers_end_as_equivalent_and_generated_rounds_add_instances() {
    let sandbox = Sandbox::new();
    let experiment = "trials = 100\nproblem = { kind = 'lizard', generate = 'planted', ring = 16 }
        solver = { kind = 'backtracking', restart = [50, 100] }\nstop = { when = 'decided', margin \
                      = 0.1 }";
    sandbox.run(experiment, "out");
    let rows = sandbox.rows("out/trials.csv");
    assert_eq!(sandbox.rows("out/comparisons.csv")[0]["verdict"], "equivalent");
    assert!(rows.len() > 20 && rows.len() == 2 * distinct(&rows, "instance").len());
}

#[test]
fn a_precise_run_stops_each_cell_at_its_width() {
    let sandbox = Sandbox::new();
    let experiment = "trials = 999\nproblem = { kind = 'blackjack', hands = 10_000 }
        solver = { kind = 'strategy', strategy = ['optimal', 'never-bust'] }\nstop = { when = \
                      'precise', width = 0.008 }";
    sandbox.run(experiment, "out");
    for (row, ev) in sandbox.rows("out/summary.csv").iter().zip([-0.049445, -0.15632]) {
        let (low, high) = (number(row, "ev_low"), number(row, "ev_high"));
        assert!((0.006..=0.008).contains(&(high - low)) && (low..high).contains(&ev), "{row:?}");
    }
}

#[test]
fn tune_finds_the_best_cell_and_reports_only_fresh_trials() {
    let sandbox = Sandbox::new();
    sandbox.write("e.toml", GRID);
    sandbox.ok("tune e.toml --out out");
    let (raced, confirmed) = (sandbox.rows("out/race/trials.csv"), sandbox.rows("out/trials.csv"));
    assert_eq!(distinct(&confirmed, "solver"), ["annealing[temperature=0.25]"]);
    assert!(raced.len() + confirmed.len() <= 160);
    for column in ["seed", "problem.left"] {
        assert!(
            distinct(&confirmed, column)
                .iter()
                .any(|value| !distinct(&raced, column).contains(value))
        );
    }
    sandbox.ok("run out/tuned.toml --out again");
    sandbox.assert_same_results("out", "again");
    sandbox.ok("verify out/race");
}

#[test]
fn tune_holds_listed_instances_out_and_takes_commands() {
    let sandbox = Sandbox::new();
    (1..=6).for_each(|number| sandbox.write(&format!("study/{number}.txt"), number.to_string()));
    sandbox.write("study/s.sh", "echo $(( ($1 - 3) * ($1 - 3) + $(cat $2) ))");
    let solver =
        "{ kind = 'command', command = 'sh s.sh {x} {instance}', params.x = [1, 2, 3, 4] }";
    sandbox.write(
        "study/e.toml",
        format!("problem = {{ kind = 'external', files = '*.txt' }}\nsolver = {solver}"),
    );
    sandbox.ok("tune study/e.toml --out out --budget 30");
    let [raced, confirmed] = ["out/race/trials.csv", "out/trials.csv"]
        .map(|file| distinct(&sandbox.rows(file), "instance"));
    assert!(confirmed.len() == 3 && confirmed.iter().all(|instance| !raced.contains(instance)));
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "solver"), ["command[x=3]"]);
    sandbox.ok("verify out/race --run-commands");
}

#[test]
fn a_sweep_can_confirm_its_best_cell() {
    let sandbox = Sandbox::new();
    assert_has(
        &sandbox.run(&format!("confirm = true\n{}", GRID.replace("40", "3")), "out").stdout,
        &["figures to quote"],
    );
    assert_eq!(
        distinct(&sandbox.rows("out/confirmation/trials.csv"), "solver"),
        ["annealing[temperature=0.25]"]
    );
}

#[test]
fn power_gives_sample_sizes_and_undecided_says_what_it_lacks() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.ok("power --rates 0.5 0.6").stdout, "408 trials for each solver\n");
    let pilot = sandbox.run(
        "problem.kind = 'lizard'\nsolver = { kind = 'annealing', budget.evaluations = [2000, \
         3000] }",
        "pilot",
    );
    assert_has(&pilot.stdout, &["the flag --until-decided"]);
    assert!(number(&sandbox.rows("pilot/comparisons.csv")[0], "more_needed") > 0.0);
    assert_has(&sandbox.ok("power pilot --metric success --difference 0.05").stdout, &[" trials"]);
}
