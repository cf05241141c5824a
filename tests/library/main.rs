//! A user's own solvers and problems, through the public interface.

mod first_examples;
mod host_program;
mod keys;

use std::sync::atomic::AtomicBool;

use trialgrid::{
    Instance, Invalid, Kind, Lizard, Metric, Param, Params, Problem, Registry, Score, Solver, Trial,
};

/// Misbehaves in the way that its parameter names.
struct Faulty(String);

impl Solver<Lizard> for Faulty {
    const KIND: &'static str = "faulty";
    const ABOUT: &'static str = "a solver with bugs";

    fn params() -> Vec<Param> {
        vec![Param::new("bug", Kind::Choice(&["panics", "lies", "idles", "none"]), "its bug")]
    }

    fn new(params: &Params) -> Result<Self, Invalid> {
        Ok(Self(params.text("bug").unwrap().to_owned()))
    }

    fn solve(&self, _: &Lizard, trial: &mut Trial<'_, Lizard>) {
        match self.0.as_str() {
            "panics" => panic!("index out of range"),
            "lies" => trial.offer(0, || vec![0; 22]),
            "none" => trial.recommend(vec![0; 22]),
            _ => {}
        }
    }
}

#[test]
fn a_panic_or_a_false_claim_is_a_failed_row_and_the_sweep_goes_on() {
    let (mut registry, folder) = (Registry::builtin(), tempfile::tempdir().unwrap());
    registry.add::<Lizard, Faulty>();
    let experiment = "trials = 2\nproblem.kind = 'lizard'
        solver = { kind = 'faulty', bug = ['panics', 'lies', 'idles', 'none'] }";
    assert_eq!(trialgrid::run(&registry, experiment, folder.path()).unwrap().failed, 6);
    let table = std::fs::read_to_string(folder.path().join("trials.csv")).unwrap();
    for text in [
        "panicked: index out of range",
        "claims a cost of 0, but it is 11",
        "without a solution",
        "exhausted",
    ] {
        assert_eq!(table.matches(text).count(), 2, "{text}");
    }
}

/// One solver in two releases: the second has gained the parameter `switch`.
struct Growing<const RELEASE: u32>(u32);

impl<const RELEASE: u32> Solver<Lizard> for Growing<RELEASE> {
    const KIND: &'static str = "growing";
    const ABOUT: &'static str = "presses one switch over and over";

    fn params() -> Vec<Param> {
        let switch = Param::new("switch", Kind::Int(0, 3), "the switch").added_with(0);
        if RELEASE == 1 { Vec::new() } else { vec![switch] }
    }

    fn new(params: &Params) -> Result<Self, Invalid> {
        Ok(Self(if RELEASE == 1 { 0 } else { params.count("switch").unwrap() as u32 }))
    }

    fn solve(&self, _: &Lizard, trial: &mut Trial<'_, Lizard>) {
        trial.recommend(vec![self.0; 22]);
    }
}

#[test]
fn an_added_parameter_keeps_the_stored_trials_at_its_former_value() {
    let folder = tempfile::tempdir().unwrap();
    let journal_after = |registry: &Registry, keys: &str| {
        let experiment = format!("problem.kind = 'lizard'\nsolver = {{ kind = 'growing'{keys} }}");
        trialgrid::run(registry, &experiment, folder.path()).unwrap();
        std::fs::read(folder.path().join("store/trials.journal")).unwrap()
    };
    let stored = journal_after(Registry::builtin().add::<Lizard, Growing<1>>(), "");
    let mut later = Registry::builtin();
    later.add::<Lizard, Growing<2>>();
    assert_eq!(journal_after(&later, ""), stored);
    assert_eq!(journal_after(&later, ", switch = 0"), stored);
    assert!(journal_after(&later, ", switch = 1").len() > stored.len());
}

/// A solution is a number. It costs that much, and has as much of every further metric.
struct Declaring;

impl Problem for Declaring {
    const KIND: &'static str = "declaring";
    const ABOUT: &'static str = "declares its metrics";

    type Solution = f64;
    type Cost = f64;

    fn params() -> Vec<Param> {
        Vec::new()
    }

    fn declared_metrics() -> Vec<Metric> {
        vec![
            Metric::lower("ev"),
            Metric::higher("yield").by_mean().primary(),
            Metric::lower("depth").only_recorded(),
        ]
    }

    fn instances(_: &Params, _seed: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        Ok(vec![Instance::new("only", Self)])
    }

    fn identity(&self) -> String {
        String::new()
    }

    fn cost(&self, solution: &f64) -> f64 {
        *solution
    }

    fn score(&self, solution: &f64, _seed: u64, _stop: &AtomicBool) -> Option<Score> {
        Some(Score::new(*solution, vec![*solution; 3]))
    }

    fn describe(&self, solution: &f64) -> String {
        solution.to_string()
    }
}

/// Answers with a number a little above its parameter.
struct Near(f64);

impl Solver<Declaring> for Near {
    const KIND: &'static str = "near";
    const ABOUT: &'static str = "guesses near a number";

    fn params() -> Vec<Param> {
        vec![Param::new("x", Kind::Float(0.0, 9.0), "the number")]
    }

    fn new(params: &Params) -> Result<Self, Invalid> {
        Ok(Self(params.number("x").unwrap()))
    }

    fn solve(&self, _: &Declaring, trial: &mut Trial<'_, Declaring>) {
        let guess = self.0 * (1.0 + trial.rng.unit());
        trial.recommend(guess);
    }
}

#[test]
fn a_problems_declarations_decide_what_is_compared_and_how() {
    let (mut registry, folder) = (Registry::builtin(), tempfile::tempdir().unwrap());
    registry.add::<Declaring, Near>();
    let experiment = "problem.kind = 'declaring'\nsolver = { kind = 'near', x = [1, 5] }";
    let text = trialgrid::run(&registry, experiment, folder.path()).unwrap().text;
    assert!(
        text.starts_with("near[x=5] has the highest yield: 7.26 against 1.45, 400% more than"),
        "{text}"
    );
    let mut reader = csv::Reader::from_path(folder.path().join("comparisons.csv")).unwrap();
    let row = |row: csv::Result<csv::StringRecord>| {
        let row = row.unwrap();
        format!("{}, {}: {}", &row[1], &row[7], &row[10])
    };
    assert_eq!(
        reader.records().map(row).collect::<Vec<_>>(),
        ["yield, paired t: b", "cost, paired Brunner-Munzel: a", "ev, paired Brunner-Munzel: a"]
    );
}
