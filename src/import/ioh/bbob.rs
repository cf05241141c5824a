//! Recognises the functions of the BBOB benchmark suite in IOHprofiler's data. Their traces hold
//! the distance from the optimum, so the suite's usual targets apply to them.

use crate::model::{Params, Problem, SuiteEntry, Value};
use crate::problems::standard::Bbob;

/// The functions in order, as IOHexperimenter calls them. The names are needed because it gives no
/// suite for a function that is used on its own.
const NAMES: &str = "Sphere Ellipsoid Rastrigin BuecheRastrigin LinearSlope AttractiveSector \
    StepEllipsoid Rosenbrock RosenbrockRotated EllipsoidRotated Discus BentCigar SharpRidge \
    DifferentPowers RastriginRotated Weierstrass Schaffers10 Schaffers1000 GriewankRosenbrock \
    Schwefel Gallagher101 Gallagher21 Katsuura LunacekBiRastrigin";

pub fn has_name(name: &str) -> bool {
    NAMES.split(' ').any(|listed| listed == name)
}

/// Returns the suite's entry for the function with this number, counted from 1, if the name of the
/// suite or that of the function shows that it is BBOB's.
pub fn entry(suite: &str, number: u32, function_name: &str) -> Option<SuiteEntry> {
    let name = NAMES.split(' ').nth(number.checked_sub(1)? as usize)?;
    if !suite.eq_ignore_ascii_case("bbob") && function_name != name {
        return None;
    }
    let params = Params::default().with("function", Value::Int(number.into()));
    Bbob::instances(&params, 0).ok()?.first()?.problem.suite_entry()
}

/// Returns the distances from the optimum that BBOB uses as targets.
pub fn targets() -> Vec<f64> {
    Bbob::usual_targets()
}
