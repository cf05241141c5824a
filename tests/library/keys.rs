//! Tests that a run ends with a helpful error when a problem or a solver in Rust reads a key that
//! it does not declare, or reads one with the wrong getter of `Params`.

use trialgrid::{
    Annealing, Budget, Error, Instance, Invalid, Kind, Neighbours, Param, Params, Problem,
    Registry, Results, Rng, Solver, Trial,
};

/// A problem with one solution. With `misspells = true` it reads a misspelt key and then panics.
/// With `MISSPELLS_DEFAULT` it misspells the key of a default for the annealer.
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

/// A solver that reads, with `count`, the `key` that the experiment names. It does so in each
/// trial, or with `early` while it is built. With `unwraps` it panics if there is no value.
struct Reader(Params);

impl Reader {
    fn read_key(&self) {
        let value = self.0.count(self.0.text("key").unwrap());
        assert!(value.is_some() || !self.0.flag("unwraps"));
    }
}

impl Solver<Plain> for Reader {
    const KIND: &'static str = "reader";
    const ABOUT: &'static str = "reads a key";

    fn params() -> Vec<Param> {
        vec![
            Param::new("key", Kind::Text, "what it reads with `count`"),
            Param::new("early", Kind::Bool, "read it while the solver is built"),
            Param::new("unwraps", Kind::Bool, "panic if it has no value"),
            Param::new("offset", Kind::Int(-9, 9), "is negative").default(-1),
            Param::new("restarts", Kind::Int(0, 9), "has no default"),
            Param::new("rate", Kind::Float(0.0, 1.0), "is no count").default(0.5),
            Param::new("rounds", Kind::Int(0, 9), "has a default of the wrong type").default(2.0),
            Param::new("step", Kind::FloatOr(0.0, 9.0, "auto"), "is no word here").default(1),
        ]
    }

    fn new(params: &Params) -> Result<Self, Invalid> {
        assert_eq!((params.text("step"), params.number("step")), (None, Some(1.0)));
        let reader = Self(params.clone());
        if params.flag("early") {
            reader.read_key();
        }
        Ok(reader)
    }

    fn solve(&self, _: &Plain, trial: &mut Trial<'_, Plain>) {
        self.read_key();
        trial.recommend(());
    }
}

fn run(registry: &Registry, experiment: &str) -> Result<Results, Error> {
    trialgrid::run(registry, experiment, tempfile::tempdir().unwrap().path())
}

fn registry() -> Registry {
    let mut registry = Registry::builtin();
    registry.add::<Plain, Reader>().add::<Plain, Annealing>();
    registry
}

/// An experiment in which the solver `reader` has these `keys`.
fn reader_with(keys: &str) -> String {
    format!("problem.kind = 'plain'\nsolver = {{ kind = 'reader', {keys} }}")
}

/// Runs the solver `reader`, which reads `key` in each trial.
fn reading(key: &str) -> Result<Results, Error> {
    run(&registry(), &reader_with(&format!("key = '{key}'")))
}

#[track_caller]
fn assert_refused(outcome: Result<Results, Error>, expected: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn a_problems_misspelt_key_is_an_error_that_names_the_line_and_the_declared_keys() {
    let experiment = "problem = { kind = 'plain', misspells = true }\nsolver.kind = 'annealing'";
    let error = run(Registry::builtin().add::<Plain, Annealing>(), experiment).unwrap_err();
    let message = error.to_string();
    let finding = "reads `itmes`, which the problem `plain` does not declare \
         (declared keys: best_known, items, misspells, target)";
    assert!(message.starts_with(file!()) && message.ends_with(finding), "{message}");
}

#[test]
fn a_solvers_undeclared_key_ends_the_run_and_no_trial_is_stored() {
    for how in ["early = false", "unwraps = true", "early = true", "early = true, unwraps = true"] {
        let (folder, experiment) =
            (tempfile::tempdir().unwrap(), reader_with(&format!("key = 'colour', {how}")));
        // The second run would succeed if the first had stored its trials.
        for _ in 0..2 {
            assert_refused(
                trialgrid::run(&registry(), &format!("trials = 1\n{experiment}"), folder.path()),
                "`colour`, which the solver `reader` does not declare (declared keys: early, key,",
            );
        }
    }
}

#[test]
fn a_mistake_does_not_affect_the_next_run_with_the_same_registry() {
    let registry = registry();
    assert_refused(run(&registry, &reader_with("key = 'colour'")), "`colour`");
    assert_eq!(run(&registry, &reader_with("key = 'restarts'")).unwrap().failed, 0);
}

#[test]
fn a_misspelt_default_for_a_solvers_parameter_is_an_error() {
    let experiment = "problem.kind = 'plain'\nsolver.kind = 'annealing'";
    let outcome = run(Registry::builtin().add::<Plain<true>, Annealing>(), experiment);
    assert_refused(outcome, "names `temperatur`, which the solver `annealing` does not declare");
}

#[test]
fn a_getter_or_a_default_of_the_wrong_type_is_an_error() {
    assert_refused(reading("rate"), "as a number from 0 to 1; read it with `number`");
    assert_refused(reading("rounds"), "give it a whole number from 0 to 9");
    assert_refused(reading("offset"), "with `count`, which cannot return -1");
}

#[test]
fn a_sound_program_may_ask_for_a_key_without_a_value() {
    // The first is declared but not given, and the second is a key of the annealer.
    for key in ["restarts", "restart"] {
        assert_eq!(reading(key).unwrap().failed, 0, "{key}");
    }
}
