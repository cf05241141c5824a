//! `tune` with a model.

use crate::support::{Row, Sandbox, assert_has, distinct, number, row_with, signal, wait_until};

/// An experiment with annealing, whose default temperature is far too hot.
const ANNEALING: &str = "budget.evaluations = 1500
    problem = { kind = 'lizard', generate = 'planted', ring = 24, instances = 200 }
    analysis.metrics = ['cost']
    [solver]
    kind = 'annealing'
    temperature = { from = 0.01, to = 100, log = true }
    schedule = ['geometric', 'constant']
    cooling = { from = 0.9, to = 1 }
    window = { from = 2, to = 24 }
    default.temperature = 50";

/// `table` has further lines for the `[[solver]]` table. The script gets `x`, the seed and the
/// instance.
fn with_script(body: &str, table: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.sh", body);
    let solver = "kind = 'command'\ncommand = 'sh s.sh {x} {seed} {instance}'
        params.x = { from = 0, to = 100, integer = true }";
    let problem = "problem = { kind = 'external', names = ['a1', 'a2', 'b1', 'b2'] }";
    sandbox.write("e.toml", format!("{problem}\n[solver]\n{solver}\n{table}"));
    sandbox
}

fn trials(sandbox: &Sandbox, out: &str) -> [Vec<Row>; 2] {
    ["race/", ""].map(|part| sandbox.rows(&format!("{out}/{part}trials.csv")))
}

fn winning_x(sandbox: &Sandbox) -> f64 {
    let rows = sandbox.rows("out/trials.csv");
    number(rows.iter().find(|row| !row["solver"].ends_with("default")).unwrap(), "solver.x")
}

#[test]
fn the_winner_beats_a_bad_default_on_fresh_trials_with_any_threads() {
    let sandbox = Sandbox::new();
    sandbox.write("e.toml", ANNEALING);
    let output = sandbox.ok("tune e.toml --budget 400 --out one --threads 1");
    assert!(output.stdout.starts_with("The tuned annealing beats its default on cost: "));
    let [raced, confirmed] = trials(&sandbox, "one");
    assert_eq!((raced.len(), confirmed.len()), (360, 40));
    assert!(confirmed.iter().all(|trial| raced.iter().all(|other| other["seed"] != trial["seed"])));
    assert!(raced.iter().any(|row| row["solver.temperature"] == "50"));
    assert_has(&sandbox.ok("status one").stdout, &["40 trials, after a search of 360 trials"]);

    sandbox.ok("tune e.toml --budget 400 --out five --threads 5");
    sandbox.ok("run one/tuned.toml --out again");
    for (first, second) in [("one", "five"), ("one/race", "five/race"), ("one", "again")] {
        sandbox.assert_same_results(first, second);
    }
    assert_has(&sandbox.ok("verify one/race").stdout, &["360 of 360"]);
    sandbox.ok("verify one");
}

/// Users rely on this result. A change of the search needs an entry in CHANGELOG.md.
#[test]
fn a_seeded_search_keeps_its_released_result() {
    let sandbox = Sandbox::new();
    sandbox.write("e.toml", ANNEALING);
    let winner = "annealing[cooling=0.9,schedule=geometric,temperature=0.257,window=9] wins";
    assert_has(&sandbox.ok("tune e.toml --budget 400").stderr, &["188 candidates", winner]);
}

#[test]
fn any_budget_is_spent_and_a_larger_one_goes_on() {
    let sandbox = Sandbox::new();
    sandbox.write("e.toml", ANNEALING);
    assert_has(&sandbox.exits(2, "tune e.toml --budget 2 --out out").stderr, &["at least 3"]);
    let mut earlier = 0;
    for budget in [3, 17, 101, 250] {
        let output = sandbox.ok(&format!("tune e.toml --budget {budget} --out out"));
        let [raced, confirmed] = trials(&sandbox, "out");
        assert_eq!(raced.len() + confirmed.len(), budget);
        assert!(earlier == 0 || output.stderr.contains(&format!(", {earlier} reused)")));
        earlier = raced.len();
    }
    sandbox.ok("tune e.toml --budget 250 --out at-once");
    sandbox.assert_same_results("out/race", "at-once/race");
    sandbox.assert_same_results("out", "at-once");
}

#[test]
fn a_budget_of_cpu_time_ends_at_the_trial_that_spends_it() {
    let sandbox = Sandbox::new();
    sandbox.write("e.toml", ANNEALING);
    sandbox.ok("tune e.toml --budget 0.2s --out out --threads 1");
    let timings = sandbox.rows("out/race/timings.csv");
    let spent: f64 = timings.iter().map(|row| number(row, "cpu_seconds")).sum();
    assert!((0.18..0.36).contains(&spent), "{spent}");
    let winners = sandbox.read("out/tuned.toml");
    sandbox.ok("tune e.toml --budget 0.2s --out out --threads 4");
    assert_eq!(sandbox.read("out/tuned.toml"), winners);
    assert_has(&sandbox.exits(2, "tune e.toml --budget soon").stderr, &["90s, 10m"]);
}

#[test]
fn a_grid_too_large_to_race_is_searched() {
    let sandbox = Sandbox::new();
    let grid = "budget.evaluations = 200\nproblem.kind = 'lizard'
        [solver]
        kind = 'ga'
        population = { from = 10, to = 100, step = 10 }
        mutation_rate = { from = 0, to = 1, step = 0.1 }
        tournament = [1, 2, 3, 4]";
    sandbox.write("e.toml", grid);
    assert_has(&sandbox.ok("tune e.toml --budget 100 --out out").stderr, &["searched"]);
    let refusal = sandbox.exits(2, "tune e.toml --budget 100 --method halving").stderr;
    assert_has(&refusal, &["cannot race 440 cells", "--method model"]);
    sandbox.write("e.toml", grid.replace("step = 0.1", "step = 0.000_000_1"));
    sandbox.ok("tune e.toml --budget 100 --out huge");
}

#[test]
fn a_kill_changes_nothing_and_repeats_hardly_a_trial() {
    let body =
        "echo >> starts; while [ -f gate ] && [ $(wc -l < starts) -gt 60 ]; do sleep 0.02; done
        echo $((($1 - 70) * ($1 - 70) + ($2 + $1 * 7919) % 97))";
    let sandbox = with_script(body, "");
    sandbox.write("gate", "");
    sandbox.write("starts", "");
    let mut child = sandbox.spawn("tune e.toml --budget 150 --out out --threads 2");
    // The 60th trial may wait at the gate too, so a 62nd need not start.
    wait_until(|| sandbox.read("starts").len() > 60);
    std::thread::sleep(std::time::Duration::from_millis(600));
    signal(&child, libc::SIGKILL);
    child.wait().unwrap();
    assert_has(&sandbox.exits(2, "prune out/race").stderr, &["has not ended"]);
    std::fs::remove_file(sandbox.path("gate")).unwrap();
    sandbox.ok("tune e.toml --budget 150 --out out --threads 3");
    assert!(sandbox.read("starts").len() <= 156);
    sandbox.ok("tune e.toml --budget 150 --out unbroken");
    sandbox.assert_same_results("out/race", "unbroken/race");
    sandbox.assert_same_results("out", "unbroken");
    assert!((60.0..=80.0).contains(&winning_x(&sandbox)));
}

#[test]
fn a_harmless_edit_keeps_the_search() {
    let sandbox = with_script("echo $(($1 + $2 % 5))", "");
    sandbox.ok("tune e.toml --budget 50 --out out");
    sandbox.write("s.sh", "# a comment\necho $(($1 + $2 % 5))");
    assert_has(&sandbox.ok("tune e.toml --budget 50 --out out --keep").stderr, &[", 42 reused)"]);
}

#[test]
fn a_crash_never_wins() {
    let sandbox = with_script("[ $1 -ge 40 ] || [ $((($2 + $1) % 3)) = 0 ] || exit 3; echo $1", "");
    sandbox.ok("tune e.toml --budget 200 --out out");
    assert!((40.0..50.0).contains(&winning_x(&sandbox)));

    let sandbox = with_script("echo broken >&2; exit 3", "");
    let output = sandbox.exits(1, "tune e.toml --budget 5000 --out out");
    assert_has(&output.stderr, &["none of its candidates wins", "broken"]);
    assert!(sandbox.rows("out/race/trials.csv").len() < 200);
}

#[test]
fn named_instances_are_kept_apart_and_an_unbeaten_default_is_said_to_win() {
    let sandbox =
        with_script("echo $((($1 - 30) * ($1 - 30)))", "default.x = 30\n[tune]\ntest = 'b*'");
    let output = sandbox.ok("tune e.toml --budget 1000 --out out");
    assert_has(
        &output.stderr,
        &["The default configuration wins", "The rest of the budget is left"],
    );
    let [mut raced, mut confirmed] =
        trials(&sandbox, "out").map(|rows| distinct(&rows, "instance"));
    raced.sort();
    confirmed.sort();
    assert_eq!([raced, confirmed], [["a1", "a2"], ["b1", "b2"]]);
    for (names, message) in [
        ("tune.test=c", "no instance is called `c`"),
        ("tune.train=*1", "`b1` is in both"),
        ("tune.test=*", "leaves no instance for `train`"),
    ] {
        assert_has(&sandbox.exits(2, &format!("tune e.toml --set {names}")).stderr, &[message]);
    }
}

#[test]
fn hopeless_runs_are_cut_short_in_cells_that_say_so() {
    let analysis = "[analysis]\nmetrics = ['wall_seconds']";
    let sandbox = with_script("[ $1 -lt 50 ] || sleep 1; echo 0", analysis);
    let output = sandbox.ok("tune e.toml --budget 80 --out out --threads 8");
    assert_has(&output.stderr, &["cut short"]);
    assert!(winning_x(&sandbox) < 50.0);
    let raced = sandbox.rows("out/race/trials.csv");
    let cut = raced.iter().filter(|row| row["status"] == "timeout");
    assert!(cut.clone().count() > 0 && cut.clone().all(|row| row["solver"].contains("seconds=")));
    assert!(!sandbox.read("out/tuned.toml").contains("\nseconds"));
}

#[test]
fn each_solver_gets_a_search_and_a_fixed_one_is_only_confirmed() {
    let sandbox = Sandbox::new();
    let others = "[[solver]]\nkind = 'backtracking'
        [[solver]]\nkind = 'ga'\npopulation = { from = 2, to = 50 }";
    sandbox.write("e.toml", format!("{}\n{others}", ANNEALING.replace("[solver]", "[[solver]]")));
    sandbox.ok("tune e.toml --budget 300 --out out");
    let [raced, confirmed] = trials(&sandbox, "out");
    assert_eq!(raced.iter().filter(|row| row["solver"].starts_with("ga")).count(), 125);
    assert!(raced.iter().all(|row| row["solver"] != "backtracking") && confirmed.len() >= 48);
    row_with(&sandbox.rows("out/summary.csv"), &[("solver", "backtracking")]);
}

#[test]
fn by_mean_weighs_a_rare_large_loss_that_ranks_overlook() {
    let body = "echo $((100 - $1 + ($2 % 8 == 0 ? 100 * $1 : 0)))";
    for (analysis, expected) in [("", 90.0..=100.0), ("[analysis]\nby_mean = ['cost']", 0.0..=20.0)]
    {
        let sandbox = with_script(body, analysis);
        sandbox.ok("tune e.toml --budget 600 --out out");
        assert!(expected.contains(&winning_x(&sandbox)), "{analysis}: {}", winning_x(&sandbox));
    }
}

#[test]
fn a_search_takes_the_direction_from_a_plain_name() {
    let sandbox = with_script(r#"echo "{\"accuracy\": $1}""#, "");
    assert_has(&sandbox.ok("tune e.toml --budget 60 --out out").stderr, &["the highest accuracy"]);
    assert!(winning_x(&sandbox) > 90.0);
}

#[test]
fn two_copies_of_one_instance_are_tuned_like_one_instance() {
    let sandbox = Sandbox::new();
    for name in ["d/a.cnf", "d/b.cnf"] {
        sandbox.write(name, "p cnf 3 2\n1 -2 0\n2 3 0\n");
    }
    sandbox.write(
        "e.toml",
        "budget.evaluations = 100\nproblem = { kind = 'sat', files = 'd' }
        solver = { kind = 'annealing', temperature = { from = 0.1, to = 2.0 } }",
    );
    assert_has(&sandbox.ok("tune e.toml --budget 40 --out out").stderr, &["on fresh seeds\n"]);
}

#[test]
fn a_finished_search_has_a_leaderboard_and_the_paper_states_it() {
    let sandbox = with_script("echo $((($1 - 30) * ($1 - 30) + $2 % 3))", "params.idle = [1, 2]");
    sandbox.write("e.toml", sandbox.read("e.toml").replace("{instance}", "{instance} {idle}"));
    for method in ["model", "halving"] {
        let grid = "--set solver.params.x=[10,30,50,70,90]";
        sandbox.ok(&format!(
            "tune e.toml {grid} --budget 90 --method {method} --out {method} --paper p"
        ));
        let leaders = sandbox.rows(&format!("{method}/race/summary.csv"));
        row_with(&leaders, &[("rank", "1"), ("winner", "true"), ("solver.x", "30")]);
        assert!(leaders.len() > 4);
        for page in ["race/report.html", "report.html"] {
            let html = sandbox.read(&format!("{method}/{page}"));
            assert_has(
                &html,
                &["The best candidates of command", "The search for the lowest cost"],
            );
            assert!(!html.contains("are done"));
        }
        let stated = ["2 training instances", "budget of 90 trials", "held-out instances"];
        assert_has(&sandbox.read("p/setup.tex"), &stated);
        sandbox.ok(&format!("verify {method}/race --run-commands"));
    }
    let shares = sandbox.rows("model/race/importance.csv");
    assert!(shares[0]["parameter"] == "x" && number(&shares[1], "total") < 0.1, "{shares:?}");
    sandbox.ok("run model/tuned.toml --out model --set trials=12");
    assert_has(&sandbox.read("model/report.html"), &["The best candidates of command"]);
    // With the training instances, the results are no longer those of a confirmation.
    sandbox.write("model/tuned.toml", sandbox.read("model/tuned.toml").replace("half =", "#"));
    sandbox.ok("run model/tuned.toml --out model");
    assert!(!sandbox.read("model/report.html").contains("no part in the choice"));
}

#[test]
fn a_default_that_only_crashes_is_not_said_to_be_beaten() {
    let sandbox = with_script("[ $1 -le 100 ] && echo $(($1 + $2 % 3))", "default.x = 200");
    let output = sandbox.ok("tune e.toml --budget 100 --out out");
    assert_has(&output.stderr, &["The default configuration has only crashed"]);
    assert!(!output.stdout.contains("default"));
}

#[test]
fn a_solver_that_ignores_its_seed_spends_its_budget_on_new_candidates() {
    let sandbox = with_script("echo $((($1 - 300) * ($1 - 300) + $1))", "default.x = 900");
    let experiment = sandbox.read("e.toml").replace("'a1', 'a2', 'b1', 'b2'", "'a'");
    sandbox.write("e.toml", experiment.replace("to = 100", "to = 100000"));
    let output = sandbox.ok("tune e.toml --budget 40 --out out");
    let [raced, confirmed] = trials(&sandbox, "out");
    assert_eq!((distinct(&raced, "solver").len(), raced.len(), confirmed.len()), (36, 38, 2));
    assert_has(&output.stdout, &["is not shown to beat its default", "only 1 trial of each"]);
}

#[test]
fn a_small_space_in_which_everything_crashes_ends_the_search() {
    let sandbox = with_script("exit 3", "deterministic = true");
    let command = "tune e.toml --budget 200 --method model --set solver.params.x=[1,2,3]";
    assert_has(&sandbox.exits(1, command).stderr, &["no result after 6 trials"]);
}
