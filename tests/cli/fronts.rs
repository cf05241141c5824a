//! The front of two or three metrics, in `run`, `compare` and `tune`.

use trialgrid::Rng;

use crate::support::{Row, Sandbox, assert_has, number, row_with, table};

fn on_front(rows: &[Row]) -> Vec<&str> {
    rows.iter().filter(|row| row["on_front"] == "true").map(|row| &*row["solver"]).collect()
}

fn normal(rng: &mut Rng) -> f64 {
    (0..12).map(|_| rng.unit()).sum::<f64>() - 6.0
}

#[test]
fn without_noise_the_front_is_that_of_brute_force() {
    // With over 30 solvers, only some pairs are tested.
    for (solvers, metrics) in [(12, 2), (25, 3), (60, 2), (60, 3)] {
        let (sandbox, mut rng) = (Sandbox::new(), Rng::new(solvers as u64));
        let mut point = |_| [(); 3].map(|()| rng.below(8));
        let points: Vec<[usize; 3]> = (0..solvers).map(&mut point).collect();
        let row = |number: usize| {
            let [accuracy, latency, loss] = points[number / 30];
            format!("s{},{},-{accuracy},{latency},{loss}", number / 30, number % 30)
        };
        sandbox.write("r.csv", table("solver,seed,accuracy,latency,loss", 30 * solvers, row));
        let names = ["accuracy", "latency", "loss"][..metrics].join(",");
        sandbox.ok(&format!("compare r.csv --front {names} --out out"));
        let rows = sandbox.rows("out/front.csv");
        for (solver, point) in points.iter().enumerate() {
            let dominates = |other: &[usize; 3]| {
                other[..metrics] != point[..metrics]
                    && (0..metrics).all(|at| other[at] <= point[at])
            };
            let expected = (!points.iter().any(dominates)).to_string();
            let row = row_with(&rows, &[("solver", &format!("s{solver}"))]);
            assert_eq!([&row["on_front"], &row["on_estimated_front"]], [&expected; 2], "{row:?}");
        }
    }
}

#[test]
fn noise_seldom_takes_a_solver_off_the_front() {
    // The solvers differ clearly in latency, and not at all in accuracy. Any verdict on accuracy is
    // false, so this is the hardest case.
    let (sandbox, mut rng) = (Sandbox::new(), Rng::new(1));
    let mut text = "problem,solver,seed,accuracy,latency\n".to_owned();
    for number in 0..200 * 4 * 15 {
        let (problem, solver, seed) = (number / 60, number / 15 % 4, number % 15);
        let latency = 20.0 + 10.0 * f64::from(solver) + normal(&mut rng);
        text += &format!("p{problem},s{solver},{seed},{},{latency}\n", normal(&mut rng));
    }
    sandbox.write("r.csv", text);
    sandbox.ok("compare r.csv --front accuracy,latency --out out");
    let rows = sandbox.rows("out/front.csv");
    let problems_with = |column: &str| {
        rows.chunks(4)
            .filter(|of_problem| of_problem.iter().any(|row| row[column] == "false"))
            .count()
    };
    assert!(problems_with("on_front") <= 10, "{}", problems_with("on_front"));
    assert!(problems_with("on_estimated_front") > 150);
}

#[test]
fn equal_values_in_few_trials_do_not_show_that_two_solvers_are_equal() {
    for (trials, expected) in [(12, &["fast", "slow"][..]), (40, &["fast"])] {
        let sandbox = Sandbox::new();
        let row = |n: usize| format!("{},{},0,{}", ["fast", "slow"][n % 2], n / 2, n % 2 * 100 + n);
        sandbox.write("r.csv", table("solver,seed,loss,latency", 2 * trials, row));
        sandbox.ok("compare r.csv --front latency,loss --out out");
        assert_eq!(on_front(&sandbox.rows("out/front.csv")), expected);
    }
}

#[test]
fn the_least_budget_holds_for_a_front_among_many_solvers() {
    let sandbox = model("[1, 2, 3, 4]", "0");
    let other =
        |n| format!("[[solver]]\nkind = 'command'\nname = 'n{n}'\ncommand = 'sh s.sh {n} 0 0'\n");
    let experiment = sandbox.read("e.toml").replace("[solver]", "[[solver]]");
    sandbox.write("e.toml", format!("{experiment}\n{}", String::from_iter((0..16).map(other))));
    sandbox.ok("tune e.toml --budget 18 --out out");
    assert_eq!(
        sandbox.rows("out/race/trials.csv").len() + sandbox.rows("out/trials.csv").len(),
        18
    );
}

/// More `size` costs latency and gains accuracy. Any `waste` is worse on both.
const MODEL: &str = r#"echo "{\"accuracy\": $((10 * $1 - 20 * $2 + ($3 + $1) % 3)),
    \"latency\": $((10 * $1 + 20 * $2 + $3 % 4))}" | tr -d '\n'"#;

fn model(size: &str, waste: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.sh", MODEL);
    let experiment = format!(
        "trials = 20\nproblem.kind = 'external'\nanalysis.front = ['accuracy', 'latency']
        [solver]\nkind = 'command'\ncommand = 'sh s.sh {{size}} {{waste}} {{seed}}'
        params = {{ size = {size}, waste = {waste} }}"
    );
    sandbox.write("e.toml", experiment);
    sandbox
}

#[test]
fn a_run_marks_and_draws_its_front() {
    let sandbox = model("[1, 2]", "[0, 1]");
    let text = sandbox.ok("run e.toml --out out --paper paper").stdout;
    assert_has(&text, &["The front of accuracy and latency has 2 of 4 cells"]);
    let rows = sandbox.rows("out/front.csv");
    assert_eq!(on_front(&rows), ["command[size=2,waste=0]", "command[size=1,waste=0]"]);
    assert!(rows[2..].iter().all(|row| row["dominated_by"].ends_with("waste=0]")));
    assert!(number(&rows[0], "latency_low") < number(&rows[0], "latency_high"));
    assert_has(&sandbox.read("out/report.html"), &["The trade-off of accuracy and latency"]);
    assert_has(&sandbox.read("paper/setup.tex"), &["on the front of accuracy and latency"]);
    sandbox.ok("verify out --run-commands");

    sandbox.write("e.toml", sandbox.read("e.toml").replace("analysis.front", "analysis.metrics"));
    sandbox.ok("run e.toml --out out");
    assert!(!sandbox.path("out/front.csv").exists());
}

#[test]
fn tune_finds_the_front_and_confirms_it_on_fresh_seeds() {
    let whole_range = "{ from = 0, to = 40, integer = true }";
    let sandbox = model(whole_range, whole_range);
    sandbox.ok("tune e.toml --budget 250 --out out --threads 1");
    let rows = sandbox.rows("out/front.csv");
    assert!(rows.len() >= 3 && rows.iter().all(|row| row["solver.waste"] == "0"), "{rows:?}");
    let sizes: Vec<f64> = rows.iter().map(|row| number(row, "solver.size")).collect();
    assert!(sizes[0] - sizes[sizes.len() - 1] > 25.0, "{sizes:?}");
    let [searched, confirmed] =
        ["out/race/trials.csv", "out/trials.csv"].map(|file| sandbox.rows(file));
    assert!(searched.len() + confirmed.len() <= 250);
    assert!(confirmed.iter().all(|row| searched.iter().all(|other| other["seed"] != row["seed"])));
    sandbox.ok("tune e.toml --budget 250 --out other --threads 4");
    assert_eq!(sandbox.read("out/front.csv"), sandbox.read("other/front.csv"));
}

#[test]
fn a_front_that_cannot_be_made_is_refused() {
    let sandbox = model("[1, 2]", "0");
    for (command, message) in [
        ("run e.toml --set analysis.front=accuracy", "two or three different metrics"),
        ("run e.toml --set stop.decide=true", "cannot give a `front`"),
        ("tune e.toml --method halving", "cannot search for a `front`"),
    ] {
        assert_has(&sandbox.exits(2, command).stderr, &[message]);
    }
}
