//! A user's own solver, through the public interface.

use trialgrid::{Invalid, Kind, Lizard, Param, Params, Registry, Solver, Trial};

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
