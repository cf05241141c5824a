//! The analysis of variance of a complete grid, in which every combination of the factors' levels
//! is observed exactly once. `shares` calls it to find how much each factor (a parameter) matters.
//!
//! The variance of the values is split into a part for each factor and each pair, from the means at
//! their levels (Fisher, 1925). From each sum of squares it subtracts what noise alone would have
//! contributed, as in Kelley's (1935) epsilon squared.

use super::{Noise, VarianceFactor, VarianceFit, VarianceSource, VarianceTerm, pairs};
use crate::math::dot;

/// Returns whether each combination of levels occurs exactly once among the `count` observations.
pub fn is_complete(factors: &[VarianceFactor], count: usize) -> bool {
    let combinations = factors.iter().try_fold(1usize, |all, factor| all.checked_mul(factor.count));
    if combinations != Some(count) {
        return false;
    }
    let mut is_observed = vec![false; count];
    (0..count).all(|row| {
        // The levels are the digits of the combination's number.
        let combination =
            factors.iter().try_fold(0, |at, factor| Some(at * factor.count + factor.levels[row]?));
        combination
            .is_some_and(|combination| !std::mem::replace(&mut is_observed[combination], true))
    })
}

/// The sum of squares of one factor or pair, with its degrees of freedom.
struct Squares {
    source: VarianceSource,
    sum: f64,
    freedom: f64,
}

/// Estimates the variance that each factor and pair explains. `values` must have a mean of zero.
pub fn fit(factors: &[VarianceFactor], values: &[f64], noise: Option<Noise>) -> VarianceFit {
    // The sum of squares between the combinations of levels of the `chosen` factors.
    let between = |chosen: &[&VarianceFactor]| {
        let mut sums = vec![0.0; chosen.iter().map(|factor| factor.count).product()];
        for (row, value) in values.iter().enumerate() {
            let extend_index = |at: usize, factor: &&VarianceFactor| {
                at * factor.count + factor.levels[row].unwrap_or(0)
            };
            sums[chosen.iter().fold(0, extend_index)] += value;
        }
        // Each combination has equally many values, and its squared sum is divided by their number.
        dot(&sums, &sums) * sums.len() as f64 / values.len() as f64
    };
    let alone = |(index, factor): (usize, &VarianceFactor)| Squares {
        source: VarianceSource::Alone(index),
        sum: between(&[factor]),
        freedom: factor.count as f64 - 1.0,
    };
    let mut all: Vec<Squares> = factors.iter().enumerate().map(alone).collect();
    for (a, b) in pairs(factors.len()) {
        let sum = between(&[&factors[a], &factors[b]]) - all[a].sum - all[b].sum;
        all.push(Squares {
            source: VarianceSource::Pair(a, b),
            sum,
            freedom: all[a].freedom * all[b].freedom,
        });
    }
    let (count, total) = (values.len() as f64, dot(values, values));
    let rest_squares = (total - all.iter().map(|squares| squares.sum).sum::<f64>()).max(0.0);
    let rest_freedom = count - 1.0 - all.iter().map(|squares| squares.freedom).sum::<f64>();
    // If the noise is not known, the interactions of three or more factors are its best estimate.
    let from_rest = (rest_freedom > 0.0)
        .then(|| Noise { variance: rest_squares / rest_freedom, freedom: rest_freedom });
    let noise = noise.or(from_rest);
    let noise_variance = noise.map_or(0.0, |noise| noise.variance);
    let term = |squares: &Squares| VarianceTerm {
        source: squares.source,
        variance: (squares.sum - squares.freedom * noise_variance).max(0.0) / (count - 1.0),
        // A complete grid is not a random sample of the combinations.
        design_error: 0.0,
    };
    let terms: Vec<VarianceTerm> = all.iter().map(term).collect();
    let explained: f64 = terms.iter().map(|term| term.variance).sum();
    let most_freedom = all.iter().map(|squares| squares.freedom).fold(0.0, f64::max);
    VarianceFit {
        terms,
        residual: (total / (count - 1.0) - explained).max(0.0),
        error_variance: noise.map_or(f64::NAN, |noise| noise.variance),
        freedom: noise.map_or(1.0, |noise| noise.freedom),
        // One standard deviation of the sum of squares that noise gives.
        overlooked: (2.0 * most_freedom).sqrt() * noise_variance / count,
    }
}
