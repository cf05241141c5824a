//! Simulated solvers, run by `run`.

use super::study::{EventRate, StudyTable, experiments, is_full, shares};
use super::{Rng, has_difference, share_of_problems};
use crate::support::{Row, Sandbox};

fn with_worker() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("worker.sh", include_str!("worker.sh"));
    sandbox
}

/// Each problem is one experiment, with seeds of its own. `rest` ends the file.
fn many_problems(behaviour: &str, trials: usize, rest: &str) -> String {
    let count = experiments();
    format!(
        "trials = {trials}
        problem = {{ kind = 'external', params.experiment = {{ from = 1, to = {count}, step = 1 }} }}
        [solver]
        kind = 'command'
        protocol = 'worker'
        command = 'sh worker.sh {behaviour} cost'
        params.name = [1, 2]
        {rest}"
    )
}

/// Whether one program under two names gets a verdict by its time on 40 instances. `solver` has the
/// keys that run it, and each of `runs` the names that the file then has.
fn gets_verdict_by_time(solver: &str, runs: &[&str], file: &str, seed: u64) -> bool {
    let sandbox = with_worker();
    let instances: Vec<String> = (0..40).map(|instance| format!("i{instance}")).collect();
    for names in runs {
        let experiment = format!(
            "seed = {seed}
            trials = 1
            problem = {{ kind = 'external', names = {instances:?} }}
            analysis.metrics = ['cpu_seconds']
            [solver]
            kind = 'command'
            params.name = {names}
            {solver}"
        );
        sandbox.write("e.toml", experiment);
        sandbox.ok("run e.toml --out out --threads 1");
    }
    sandbox.rows(&format!("out/{file}"))[0]["verdict"] != "undecided"
}

#[test]
fn one_program_under_two_names_by_time() {
    let simulated = "protocol = 'worker'\ncommand = 'sh worker.sh times cpu_seconds'";
    let real =
        "command = \"awk 'BEGIN {{ while (i < 200000) i++; print 1 }}' {name} {seed} {instance}\"";
    let mut table = StudyTable::new(&["times of", "in one run", "the second name in a later run"]);
    let designs = [&["[1, 2]"][..], &["[1]", "[1, 2]"]];
    let wrong = designs.map(|runs| {
        let experiment = |rng: &mut Rng| {
            [gets_verdict_by_time(simulated, runs, "comparisons.csv", rng.word() >> 2)]
        };
        shares("a simulated machine", experiments(), experiment)[0]
    });
    table.row("a simulated machine", &wrong, wrong.iter().all(|share| share.within_alpha()));
    // A real clock gives other figures every time, so it has no place in a test that must pass.
    if is_full() {
        let wrong = designs.map(|runs| {
            let has_verdict =
                |&seed: &u64| gets_verdict_by_time(real, runs, "time_comparisons.csv", seed);
            EventRate { hits: (0..400).filter(has_verdict).count(), experiments: 400 }
        });
        table.row("the real clock", &wrong, wrong.iter().all(|share| share.within_alpha()));
    }
    table.finish();
}

/// The share of experiments with a difference at the first look, on 10 trials, or after
/// `--until-decided`.
fn until_decided(behaviour: &str) -> EventRate {
    let sandbox = with_worker();
    sandbox.run(&many_problems(behaviour, 10, ""), "out");
    let first: Vec<Row> = sandbox.rows("out/comparisons.csv");
    sandbox.ok("run e.toml --out out --until-decided=300");
    share_of_problems(&[first, sandbox.rows("out/comparisons.csv")].concat(), has_difference)
}

#[test]
fn going_on_until_decided() {
    let (wrong, right) = (until_decided("equal"), until_decided("better"));
    let mut table = StudyTable::new(&["design", "false", "power, 0.5 SD"]);
    let name = "a look at 10 trials, and then `--until-decided=300`";
    table.row(name, &[wrong, right], wrong.is_at_most(0.065) && right.rate() > 0.9);

    let [wrong, right] = ["bad-runs", "better"].map(|behaviour| {
        let sandbox = with_worker();
        sandbox.run(&many_problems(behaviour, 300, "[stop]\nwhen = 'decided'"), "out");
        share_of_problems(&sandbox.rows("out/comparisons.csv"), has_difference)
    });
    let name = "`[stop]` on equal means, where one solver has 5% bad runs";
    table.row(name, &[wrong, right], wrong.within_alpha() && right.rate() > 0.9);
    table.finish();
}
