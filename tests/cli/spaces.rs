//! Ranges without a step, `samples` and `only`.

use crate::support::{Row, Sandbox, assert_has, distinct, number};

/// Answers with the arguments that it has got.
const ECHO: &str = r#"echo "{\"cost\": 1, \"got\": \"$*\"}""#;
const SPACE: &str = "trials = 1\nproblem.kind = 'external'
    [solver]
    kind = 'command'
    command = 'sh s.sh {rate} {pop} {schedule} --cooling {cooling}'
    samples = 32
    params.rate = { from = 1e-4, to = 1, log = true }
    params.pop = { from = 10, to = 1000, log = true, integer = true }
    params.schedule = ['linear', 'geometric']
    params.cooling = { from = 0.8, to = 0.999 }
    only = { cooling = { schedule = 'geometric' } }";

fn with_echo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.sh", ECHO);
    sandbox
}

#[test]
fn samples_fill_each_range_evenly_with_short_values() {
    let sandbox = with_echo();
    sandbox.run(SPACE, "out");
    let rows = sandbox.rows("out/trials.csv");
    assert_eq!(distinct(&rows, "solver").len(), 32);
    for decade in [1e-4, 1e-3, 1e-2, 1e-1] {
        let is_inside = |row: &&Row| (decade..10.0 * decade).contains(&number(row, "solver.rate"));
        assert!((6..=10).contains(&rows.iter().filter(is_inside).count()), "from {decade}");
    }
    for row in &rows {
        assert!((10..=1000).contains(&row["solver.pop"].parse::<u32>().unwrap()));
        assert!(row["solver.rate"].trim_start_matches(['0', '.']).len() <= 3, "{row:?}");
    }
}

#[test]
fn more_samples_keep_the_earlier_ones_wherever_the_keys_stand() {
    let sandbox = with_echo();
    sandbox.run(SPACE, "out");
    let rate = "params.rate = { from = 1e-4, to = 1, log = true }";
    let moved = format!("{}\n{rate}", SPACE.replace(rate, "").replace("32", "50"));
    assert_has(&sandbox.run(&moved, "out").stderr, &["32 reused, 18 to run"]);
    sandbox.ok("verify out --run-commands");
}

#[test]
fn a_parameter_that_is_off_has_no_argument_no_column_entry_and_no_part_in_the_id() {
    let sandbox = with_echo();
    sandbox.run(SPACE, "out");
    let rows = sandbox.rows("out/trials.csv");
    let (linear, others): (Vec<&Row>, Vec<&Row>) =
        rows.iter().partition(|row| row["solver.schedule"] == "linear");
    assert!(linear.len() > 10 && others.len() > 10);
    for row in &linear {
        assert!(row["got"].ends_with("linear") && row["solver.cooling"].is_empty(), "{row:?}");
    }
    for row in &others {
        assert!(row["got"].ends_with(&format!("--cooling {}", row["solver.cooling"])), "{row:?}");
    }
    let rerun = sandbox.run(&SPACE.replace("from = 0.8", "from = 0.1"), "out");
    assert_has(&rerun.stderr, &[&format!("32 trials: {} reused", linear.len())]);
}

#[test]
fn conditions_chain_and_thin_a_grid() {
    let sandbox = with_echo();
    let grid = "trials = 1\nproblem.kind = 'external'
        [solver]
        kind = 'command'
        command = 'sh s.sh {a} {b} {c}'
        params = { c = ['x', 'y'], b = [1, 2, 3], a = ['off', 'on', 'both'] }
        only.c = [{ b = { from = 3 } }, { a = 'both', b = 1 }]
        only.b = { a = ['on', 'both'] }";
    sandbox.run(grid, "out");
    let mut got = distinct(&sandbox.rows("out/trials.csv"), "got");
    got.sort();
    let expected = "both 1 x,both 1 y,both 2,both 3 x,both 3 y,off,on 1,on 2,on 3 x,on 3 y";
    assert_eq!(got.join(","), expected);
}

#[test]
fn a_built_in_solver_is_drawn_for_each_budget_and_without_what_cannot_work() {
    let sandbox = Sandbox::new();
    let space = "trials = 1\nproblem.kind = 'lizard'\nbudget.evaluations = [50, 100]
        [solver]
        kind = 'ga'
        samples = 20
        replacement = 'generational'
        population = { from = 2, to = 12 }
        elitism = { from = 0, to = 10 }";
    assert_has(&sandbox.run(space, "out").stderr, &["cannot work went unused", "no room"]);
    let rows = sandbox.rows("out/trials.csv");
    assert_eq!(rows.len(), 40);
    assert!(
        rows.iter().all(|row| number(row, "solver.elitism") < number(row, "solver.population"))
    );
    let small = sandbox.run(&space.replace("to = 12", "to = 3"), "small");
    assert_has(&small.stderr, &["`samples` asks for 20, but finds only 5 different cells"]);
}

#[test]
fn mistakes_in_a_space_are_named() {
    let sandbox = with_echo();
    let condition = "cooling = { schedule = 'geometric' }";
    for (right, wrong, message) in [
        ("samples = 32", "", "say how many with `samples = 64`"),
        ("samples = 32", "samples = 2_000_000", "from 1 to 1000000"),
        ("from = 1e-4", "from = 0", "must stay above zero"),
        ("from = 10,", "from = 10.5,", "has a fraction"),
        ("to = 0.999", "to = 0.8", "has one value"),
        (condition, "coolin = { schedule = 'geometric' }", "did you mean `cooling`?"),
        (condition, "cooling = { schedule = 'geometrik' }", "use one of: linear, geometric"),
        (condition, "cooling = { rate = 0.5 }", "is continuous"),
        (condition, "cooling = { pop = 20 }, pop = { cooling = { to = 1 } }", "in a circle"),
        (condition, "cooling = {}", "this condition is empty"),
        ("samples = 32", "samples = 2\nzip = ['rate', 'pop']", "cannot be zipped"),
        ("samples = 32", "samples = 2\nexclude = { pop = 10 }", "no cells to exclude"),
        ("samples = 32", "samples = 2\ndefault.rat = 1", "did you mean `rate`?"),
        ("kind = 'external'", "kind = 'lizard'\nproblem.ring = { from = 4, to = 8 }", "`count`"),
    ] {
        sandbox.write("e.toml", SPACE.replace(right, wrong));
        assert_has(&sandbox.exits(2, "plan e.toml").stderr, &[message, "line"]);
    }
}

#[test]
fn an_expression_excludes_cells_but_not_by_a_parameter_without_a_value() {
    let sandbox = Sandbox::new();
    let experiment = |exclude: &str| {
        format!(
            "trials = 1\nproblem.kind = 'external'\n[solver]\nkind = 'command'
            command = 'echo 1{{a}}{{b}}'\nparams = {{ a = [1, 2, 3], b = [2, 3] }}
            only.b = {{ a = [2, 3] }}\nexclude = \"{exclude}\""
        )
    };
    sandbox.run(&experiment("b > a"), "out");
    let costs = distinct(&sandbox.rows("out/trials.csv"), "cost");
    assert_eq!(costs, ["11", "122", "132", "133"]);
    for (exclude, message) in [("c > a", "no axis `c`"), ("a = b", "`=` is not expected")] {
        sandbox.write("e.toml", experiment(exclude));
        assert_has(&sandbox.exits(2, "plan e.toml").stderr, &["line 8", message]);
    }
}
