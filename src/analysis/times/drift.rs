//! Estimates *drift*: how much the speed of a machine may differ between two runs. Solvers whose
//! trials were not interleaved must differ by more than that before one is called faster. The tests
//! of times and the stopping rules both ask here.

use crate::math::ln;

/// All times of one run share the state of its machine, which no test of its trials can see. Those
/// of different runs may differ by this share, or more, for that reason alone.
pub const LEAST_DRIFT: f64 = 0.05;

/// Beyond this, a scatter of times says more about the solvers than about the machine.
const MOST_DRIFT: f64 = 0.5;

/// Estimates the share by which two runs may differ. Each of `pairs` has an instance and a time
/// from each run, and they come sorted by instance. A machine whose speed varies from trial to
/// trial varies about as much from run to run.
pub fn drift_between(pairs: impl Iterator<Item = (u32, [f64; 2])>) -> f64 {
    let ratios = pairs.map(|(instance, [a, b])| (instance, ln(a / b)));
    let ratios: Vec<(u32, f64)> = ratios.filter(|(_, ratio)| ratio.is_finite()).collect();
    if ratios.len() < 2 {
        return LEAST_DRIFT;
    }
    // A solver can be much slower on one instance alone, which says nothing about the machine. So
    // where instances come at least twice on average, only the scatter within each of them counts.
    let mut groups: Vec<&[(u32, f64)]> = ratios.chunk_by(|a, b| a.0 == b.0).collect();
    if 2 * groups.len() > ratios.len() {
        groups = vec![&ratios];
    }
    let squares = |group: &&[(u32, f64)]| {
        let mean = group.iter().map(|(_, ratio)| ratio).sum::<f64>() / group.len() as f64;
        group.iter().map(|(_, ratio)| (ratio - mean) * (ratio - mean)).sum::<f64>()
    };
    let variance = groups.iter().map(squares).sum::<f64>() / (ratios.len() - groups.len()) as f64;
    // The logarithm of a ratio near 1 is about a share, so this is two standard deviations of it.
    (2.0 * variance.sqrt()).clamp(LEAST_DRIFT, MOST_DRIFT)
}
