//! Which functions are BBOB's. Their traces hold the distance from the optimum.

use super::description::Description;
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

pub fn entry(description: &Description) -> Option<SuiteEntry> {
    let number = description.function_id.number()?;
    let name = NAMES.split(' ').nth(number.checked_sub(1)? as usize)?;
    if !description.suite.eq_ignore_ascii_case("bbob") && description.function_name != name {
        return None;
    }
    let params = Params::default().with("function", Value::Int(number.into()));
    Bbob::instances(&params, 0).ok()?.first()?.problem.suite_entry()
}

pub fn targets() -> Vec<f64> {
    Bbob::usual_targets()
}
