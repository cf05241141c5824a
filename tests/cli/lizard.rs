//! The puzzle through its own commands and through sweeps.

use crate::support::{Sandbox, assert_has, distinct};

pub const RINGS: &str = include_str!("../../experiments/rings.csv");

#[test]
fn plain_backtracking_finds_the_first_solution_in_switch_order() {
    let sandbox = Sandbox::new();
    let solver = "{ kind = 'backtracking', order = 'fixed', pruning = [false, true] }";
    sandbox.run(
        &format!(
            "trials = 1\nbudget.evaluations = 1e7\nproblem.kind = 'lizard'\nsolver = {solver}"
        ),
        "out",
    );
    let first = "l1 l1 l1 l2 l2 l2 l3 l3 r1 r1 r1 r3 r2 r1 r2 r2 l2 l3 l3 l2 r3 r3";
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "solution"), [first]);
}

#[test]
fn play_toggles_steps() {
    let played = Sandbox::new().ok("lizard play r3 l1 l2 r1").stdout;
    assert_has(&played, &["r3 lands on 14", "r1 lands on 18 and puts it out", "lit: 1 14;"]);
}

#[test]
fn solve_solves_every_shipped_ring_by_the_games_rule() {
    let sandbox = Sandbox::new();
    for line in RINGS.lines().skip(1) {
        let cells: Vec<&str> = line.split(',').collect();
        let ring = format!("--ring {} --left '{}' --right '{}'", cells[1], cells[2], cells[3]);
        let solved = sandbox.ok(&format!("lizard solve {ring}")).stdout;
        let played = sandbox.ok(&format!("lizard play {ring} {}", solved.lines().last().unwrap()));
        assert!(played.stdout.ends_with("solved: every step is lit\n"), "{line}");
    }
}

#[test]
fn count_and_solve_know_an_unsolvable_ring() {
    let (sandbox, ring) = (Sandbox::new(), "--ring 5 --start-lit --left '1x1 2x1 3x1 4x1'");
    assert_eq!(sandbox.ok(&format!("lizard count {ring}")).stdout, "0\n");
    assert!(sandbox.ok(&format!("lizard solve {ring}")).stdout.ends_with("\nunsolvable\n"));
    assert_has(&sandbox.exits(2, "lizard count --ring 5 --left 1x3").stderr, &["add up to 3"]);
}

#[test]
fn backtracking_proves_unsolvable_in_every_mode() {
    let sandbox = Sandbox::new();
    let experiment = "trials = 2
        problem = { kind = 'lizard', ring = 7, start_lit = true, left = '1x1 2x1 3x1 4x1 5x1 6x1' }
        [solver]
        kind = 'backtracking'
        order = ['fixed', 'random', 'most-constrained']
        pruning = [true, false]
        encoding = ['order', 'assignment']
        restart = 2";
    sandbox.run(experiment, "out");
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "status"), ["unsolvable"]);
    assert_eq!(distinct(&sandbox.rows("out/summary.csv"), "unsolvable"), ["2"]);
}

#[test]
fn rings_come_from_a_file_beside_the_experiment_and_may_be_large() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "study/rings.csv",
        "name,ring,left,right\nbig,100000,1x60000 3x20000,2x20000\nsmall,4,1x4,\n",
    );
    let solvers = "[{ kind = 'backtracking' }, { kind = 'annealing' }, { kind = 'ga' }]";
    let problem = "{ kind = 'lizard', file = 'rings.csv' }";
    sandbox.write(
        "study/e.toml",
        format!("trials = 1\nbudget.evaluations = 50\nproblem = {problem}\nsolver = {solvers}"),
    );
    sandbox.ok("run study/e.toml --out out");
    let rows = sandbox.rows("out/trials.csv");
    assert_eq!(distinct(&rows, "instance"), ["big", "small"]);
    assert_eq!(distinct(&rows, "status"), ["exhausted", "solved"]);
}
