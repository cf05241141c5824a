//! The solver's keys `resources`, `retries` and `rate`, and the placeholder `{slot}`.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::{Output, Sandbox, assert_has, distinct, number};

/// Logs its start and its end, each with the devices that it was given.
const LOGGER: &str = r#"echo "1 $CUDA_VISIBLE_DEVICES $OPENBLAS_NUM_THREADS $2" >> uses.log
    sleep 0.1
    echo "-1 $CUDA_VISIBLE_DEVICES $OPENBLAS_NUM_THREADS $2" >> uses.log
    echo $1"#;

fn solver(name: &str, keys: &str) -> String {
    format!(
        "[[solver]]\nname = '{name}'\nkind = 'command'\ncommand = './s.sh {{seed}} {{slot}} {name}'\n{keys}\n"
    )
}

fn run_on_gpus(sandbox: &Sandbox, gpus: &str, solvers: &str) -> Output {
    sandbox.write_script("s.sh", LOGGER);
    sandbox.write("e.toml", format!("trials = 12\n{solvers}"));
    Output::of(sandbox.command("run e.toml --threads 8").env("CUDA_VISIBLE_DEVICES", gpus))
}

/// The most trials that had each value of a `column` of the log at once.
fn peaks(sandbox: &Sandbox, column: usize) -> Vec<(String, i32)> {
    let mut counts = BTreeMap::<String, (i32, i32)>::new();
    for line in sandbox.read("uses.log").lines() {
        let words = Vec::from_iter(line.split(' '));
        for value in words[column].split(',') {
            let (now, peak) = counts.entry(value.to_owned()).or_default();
            *now += words[0].parse::<i32>().unwrap();
            *peak = (*peak).max(*now);
        }
    }
    counts.into_iter().map(|(value, (_, peak))| (value, peak)).collect()
}

#[test]
fn trials_have_their_gpus_cores_and_slots_to_themselves() {
    let both = |peak| vec![("3".to_owned(), peak), ("5".to_owned(), peak)];
    let mixed = solver("a", "resources.gpus = 1") + &solver("b", "resources.gpus = 2");
    for (solvers, expected) in [(mixed, both(1)), (solver("a", "resources.gpus = 0.5"), both(2))] {
        let sandbox = Sandbox::new();
        assert_eq!(run_on_gpus(&sandbox, "3,5", &solvers).code, Some(0));
        assert_eq!(peaks(&sandbox, 1), expected);
        assert!(peaks(&sandbox, 3).iter().all(|(slot, peak)| *peak == 1 && slot.as_str() < "8"));
    }
    let sandbox = Sandbox::new();
    run_on_gpus(&sandbox, "", &solver("a", "resources.cores = 3"));
    assert_eq!(peaks(&sandbox, 2), [("3".to_owned(), 2)]);
}

#[test]
fn resources_are_no_part_of_the_results() {
    let sandbox = Sandbox::new();
    run_on_gpus(&sandbox, "0", &solver("a", ""));
    let plain = sandbox.read("results/e/trials.csv");
    let needs = solver("a", "resources = { gpus = 1, cores = 2 }\nretries = 2\nrate = '9/s'");
    assert_has(&run_on_gpus(&sandbox, "1", &needs).stderr, &["12 reused"]);
    assert_eq!(sandbox.read("results/e/trials.csv"), plain);
    let verified = Output::of(
        sandbox
            .command("verify results/e --run-commands --sample 2")
            .env("CUDA_VISIBLE_DEVICES", ""),
    );
    assert_has(
        &verified.stdout,
        &["fewer GPUs than these solvers ask for: a", "verified: 2 of 12"],
    );
}

#[test]
fn impossible_needs_are_refused() {
    for (keys, message) in [
        ("resources.gpus = 2", "needs 2 GPUs, but CUDA_VISIBLE_DEVICES gives 1"),
        ("resources.gpus = 1.5", "a whole number, or a share of one"),
        ("resources.gpu = 1", "did you mean `gpus`?"),
        ("resources.cores = [1, 2]", "cannot be swept"),
        ("resources.gpus = 1\nenv.CUDA_VISIBLE_DEVICES = '0'", "`resources` sets this variable"),
        ("rate = 60", "as in \"60/min\""),
        ("rate = '0/s'", "this is no rate"),
    ] {
        let sandbox = Sandbox::new();
        let output = run_on_gpus(&sandbox, "0", &solver("a", keys));
        assert_eq!(output.code, Some(2), "{keys}");
        assert_has(&output.stderr, &[message]);
        assert!(!sandbox.path("uses.log").exists());
    }
}

#[test]
fn a_parameter_keeps_the_name_of_a_later_key() {
    let sandbox = Sandbox::new();
    let params = "params = { slot = 4, rate = 5, retries = 6 }";
    let command = "command = 'echo {slot}{rate}{retries}'";
    sandbox.run(&format!("trials = 2\n[[solver]]\nkind = 'command'\n{command}\n{params}"), "out");
    assert_eq!(distinct(&sandbox.rows("out/trials.csv"), "cost"), ["456"]);
}

#[test]
fn a_passing_error_is_retried_and_a_lasting_one_fails() {
    let sandbox = Sandbox::new();
    // Repetition N fails at its first N - 1 attempts.
    sandbox.write_script(
        "s.sh",
        "for n in $(seq 2 $1); do mkdir tried-$1-$n 2> /dev/null && exit 7; done; echo $1",
    );
    sandbox.write(
        "e.toml",
        "trials = 4\nsolver = { kind = 'command', command = './s.sh {repetition}' }",
    );
    let attempts = || {
        Vec::from_iter(
            sandbox.rows("results/e/timings.csv").iter().map(|row| number(row, "attempts")),
        )
    };
    let stderr = sandbox.exits(1, "run e.toml --set solver.retries=2").stderr;
    assert_has(&stderr, &["3 trials had several attempts", "1 trial failed", "tried again"]);
    assert_eq!(attempts(), [1.0, 2.0, 3.0, 3.0]);
    assert_has(&sandbox.exits(1, "run e.toml --set solver.retries=2").stderr, &["4 reused"]);
    assert_has(&sandbox.ok("run e.toml --set solver.retries=3").stderr, &["3 reused, 1 to run"]);
    sandbox.ok("run e.toml --out steady");
    sandbox.assert_same_results("results/e", "steady");
}

#[test]
fn a_rate_holds_over_all_cells_and_threads() {
    let sandbox = Sandbox::new();
    let started = std::time::Instant::now();
    sandbox.ok("sweep 'echo {x}' x=1,2,3 --trials 7 --rate 1200/min --threads 8");
    assert!(started.elapsed().as_secs_f64() >= 1.0);
}

#[test]
fn the_winners_of_a_tuning_keep_their_needs() {
    let sandbox = Sandbox::new();
    sandbox
        .write_script("s.sh", "echo $CUDA_VISIBLE_DEVICES $OMP_NUM_THREADS >> uses.log; echo $1");
    let needs = "resources = { gpus = 1, cores = 2 }\nretries = 1\nrate = '60000/min'";
    let space = "kind = 'command'\ncommand = './s.sh {x}'\nparams.x = { from = 0.0, to = 1.0 }";
    sandbox.write("e.toml", format!("[[solver]]\n{space}\n{needs}"));
    let mut tune = sandbox.command("tune e.toml --budget 20 --threads 4");
    assert_eq!(Output::of(tune.env("CUDA_VISIBLE_DEVICES", "0,1")).code, Some(0));
    let log = sandbox.read("uses.log");
    assert!(BTreeSet::from_iter(log.lines()).is_subset(&["0 2", "1 2"].into()), "{log}");
    assert_has(&sandbox.read("results/e-tuned/tuned.toml"), &["retries = 1", "60000/min"]);
}
