//! Bad runs that are too rare to have shown up in a small sample.
//!
//! No sample can bound a mean if a run may be as bad as it likes, as seldom as it likes. So a claim
//! that rests on the mean alone is made to hold for bad runs that come once in twenty trials: it
//! waits until one would have come, and allows for one more than have.

use super::mean::Mean;
use crate::math::ln;

const SHARE_OF_BAD_RUNS: f64 = 0.05;

/// The fewest trials that lack such a bad run with a chance of at most `risk`.
pub fn least_trials(risk: f64) -> usize {
    (ln(risk) / ln(1.0 - SHARE_OF_BAD_RUNS)).ceil() as usize
}

/// The mean of `values` had the lowest of them come once more, and had the highest.
pub fn with_another_extreme(values: &[f64]) -> [Mean; 2] {
    [f64::min, f64::max].map(|extreme| {
        let another = values.iter().copied().reduce(extreme);
        Mean::of(&values.iter().copied().chain(another).collect::<Vec<f64>>())
    })
}
