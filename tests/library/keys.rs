//! Slips in the keys that Rust code reads from `Params`.

use trialgrid::{
    Annealing, Budget, Error, Instance, Invalid, Kind, Neighbours, Param, Params, Problem,
    Registry, Results, Rng, Solver, Trial,
};

/// Has one solution. With `misspells`, it reads a key wrongly.
struct Plain<const MISSPELLS_DEFAULT: bool = false>;

impl<const MISSPELLS_DEFAULT: bool> Problem for Plain<MISSPELLS_DEFAULT> {
    const KIND: &'static str = "plain";
    const ABOUT: &'static str = "has one solution";
    type Solution = ();
    type Cost = i64;

    fn params() -> Vec<Param> {
        vec![
            Param::new("items", Kind::Int(1, 9), "a number").default(3),
            Param::new("misspells", Kind::Bool, "read `itmes`"),
        ]
    }

    fn instances(params: &Params, _seed: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        let key = if params.flag("misspells") { "itmes" } else { "items" };
        assert_eq!(params.count(key), Some(3));
        Ok(vec![Instance::new("only", Self)])
    }

    fn identity(&self) -> String {
        String::new()
    }

    fn cost(&self, (): &()) -> i64 {
        0
    }

    fn describe(&self, (): &()) -> String {
        String::new()
    }
}

impl<const MISSPELLS_DEFAULT: bool> Neighbours for Plain<MISSPELLS_DEFAULT> {
    type Walk = ();

    fn walk_params() -> Vec<Param> {
        vec![Param::default_for(if MISSPELLS_DEFAULT { "temperatur" } else { "temperature" }, 2.0)]
    }

    fn walk(&self, _: &Params, _: Budget, _: &mut Rng) {}

    fn propose(&self, (): &mut (), _: &mut Rng) -> i64 {
        0
    }

    fn settle(&self, (): &mut (), _accepted: bool) {}

    fn current(&self, (): &()) {}
}

/// In each trial, reads the `key` that the experiment names, and expects no value.
struct Reader(Params);

impl Solver<Plain> for Reader {
    const KIND: &'static str = "reader";
    const ABOUT: &'static str = "reads a key";

    fn params() -> Vec<Param> {
        vec![
            Param::new("key", Kind::Text, "what it reads with `count`"),
            Param::new("restarts", Kind::Int(0, 9), "has no default"),
            Param::new("rate", Kind::Float(0.0, 1.0), "is no count").default(0.5),
            Param::new("rounds", Kind::Int(0, 9), "has a default of the wrong type").default(2.0),
            Param::new("step", Kind::FloatOr(0.0, 9.0, "auto"), "is no word here").default(1),
        ]
    }

    fn new(params: &Params) -> Result<Self, Invalid> {
        assert_eq!((params.text("step"), params.number("step")), (None, Some(1.0)));
        Ok(Self(params.clone()))
    }

    fn solve(&self, _: &Plain, trial: &mut Trial<'_, Plain>) {
        assert_eq!(self.0.count(self.0.text("key").unwrap()), None);
        trial.recommend(());
    }
}

fn run(registry: &Registry, experiment: &str) -> Result<Results, Error> {
    trialgrid::run(registry, experiment, tempfile::tempdir().unwrap().path())
}

fn reading(key: &str) -> Result<Results, Error> {
    let experiment =
        format!("problem.kind = 'plain'\nsolver = {{ kind = 'reader', key = '{key}' }}");
    run(Registry::builtin().add::<Plain, Reader>().add::<Plain, Annealing>(), &experiment)
}

#[track_caller]
fn assert_refused(outcome: Result<Results, Error>, expected: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn a_problems_misspelt_key_is_an_error_that_names_the_line_and_the_right_key() {
    let experiment = "problem = { kind = 'plain', misspells = true }\nsolver.kind = 'annealing'";
    let error = run(Registry::builtin().add::<Plain, Annealing>(), experiment).unwrap_err();
    let message = error.to_string();
    let finding =
        "reads `itmes`, which the problem `plain` does not declare; did you mean `items`?";
    assert!(message.starts_with(file!()) && message.ends_with(finding), "{message}");
}

#[test]
fn a_key_that_is_misspelt_during_a_trial_ends_the_run() {
    assert_refused(
        reading("restrats"),
        "`restrats`, which the solver `reader` does not declare; did you mean `restarts`?",
    );
}

#[test]
fn a_misspelt_default_for_a_solvers_parameter_is_an_error() {
    let experiment = "problem.kind = 'plain'\nsolver.kind = 'annealing'";
    let outcome = run(Registry::builtin().add::<Plain<true>, Annealing>(), experiment);
    assert_refused(outcome, "did you mean `temperature`?");
}

#[test]
fn a_getter_or_a_default_of_the_wrong_type_is_an_error() {
    assert_refused(reading("rate"), "as a number from 0 to 1; read it with `number`");
    assert_refused(reading("rounds"), "give it a whole number from 0 to 9");
}

#[test]
fn a_sound_program_may_ask_for_a_key_without_a_value() {
    // One is not given, one is the annealer's, and one is like no declared key.
    for key in ["restarts", "restart", "colour"] {
        assert_eq!(reading(key).unwrap().failed, 0, "{key}");
    }
}
