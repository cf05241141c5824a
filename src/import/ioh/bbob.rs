//! Which functions are BBOB's. Their traces hold the distance from the optimum.

use crate::model::{Params, Problem, SuiteEntry, Value};
use crate::problems::standard::Bbob;

/// As IOHexperimenter calls them. It names no suite for a function that is used on its own.
const NAMES: &str = "Sphere Ellipsoid Rastrigin BuecheRastrigin LinearSlope AttractiveSector \
    StepEllipsoid Rosenbrock RosenbrockRotated EllipsoidRotated Discus BentCigar SharpRidge \
    DifferentPowers RastriginRotated Weierstrass Schaffers10 Schaffers1000 GriewankRosenbrock \
    Schwefel Gallagher101 Gallagher21 Katsuura LunacekBiRastrigin";

pub fn has_name(name: &str) -> bool {
    NAMES.split(' ').any(|listed| listed == name)
}

pub fn entry(suite: &str, number: u32, function_name: &str) -> Option<SuiteEntry> {
    let name = NAMES.split(' ').nth(number.checked_sub(1)? as usize)?;
    if !suite.eq_ignore_ascii_case("bbob") && function_name != name {
        return None;
    }
    let params = Params::default().with("function", Value::Int(number.into()));
    Bbob::instances(&params, 0).ok()?.first()?.problem.suite_entry()
}

pub fn targets() -> Vec<f64> {
    Bbob::usual_targets()
}
