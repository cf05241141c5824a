//! Allowances for bad runs of a solver that are too rare to have shown up in a small sample.
//!
//! No sample can bound a mean if a run may be arbitrarily bad and arbitrarily rare. So the analysis
//! makes a claim about means hold for bad runs that come once in twenty trials. It waits for enough
//! trials that one would probably have come, and it checks the claim with one more extreme value
//! than was seen.

use super::mean::Mean;
use crate::math::ln;

const SHARE_OF_BAD_RUNS: f64 = 0.05;

/// Returns the fewest trials for which the chance of seeing no such bad run is at most `risk`.
pub fn least_trials(risk: f64) -> usize {
    (ln(risk) / ln(1.0 - SHARE_OF_BAD_RUNS)).ceil() as usize
}

/// Returns two means of `values`: with the lowest value added once more, and with the highest.
pub fn with_another_extreme(values: &[f64]) -> [Mean; 2] {
    [f64::min, f64::max].map(|extreme| {
        let repeated = values.iter().copied().reduce(extreme);
        Mean::of(&values.iter().copied().chain(repeated).collect::<Vec<f64>>())
    })
}
