//! The analysis of variance of a complete grid. Each sum of squares loses what noise alone would
//! have given it.
//!
//! The variance between the cells is split into a part for each factor and each pair, from the means
//! at their levels (Fisher, 1925). Taking out the noise is the idea of Kelley's (1935) epsilon squared.

use super::{Factor, Fit, Noise, Source, Term, pairs};
use crate::math::dot;

/// Whether each combination of levels comes exactly once.
pub fn is_complete(factors: &[Factor], count: usize) -> bool {
    let combinations = factors.iter().try_fold(1usize, |all, own| all.checked_mul(own.count));
    if combinations != Some(count) {
        return false;
    }
    let mut is_met = vec![false; count];
    (0..count).all(|row| {
        let place = factors.iter().try_fold(0, |at, own| Some(at * own.count + own.levels[row]?));
        place.is_some_and(|place| !std::mem::replace(&mut is_met[place], true))
    })
}

struct Squares {
    source: Source,
    sum: f64,
    freedom: f64,
}

/// `values` have a mean of zero.
pub fn fit(factors: &[Factor], values: &[f64], noise: Option<Noise>) -> Fit {
    let between = |chosen: &[&Factor]| {
        let mut sums = vec![0.0; chosen.iter().map(|own| own.count).product()];
        for (row, value) in values.iter().enumerate() {
            let place = |at: usize, own: &&Factor| at * own.count + own.levels[row].unwrap_or(0);
            sums[chosen.iter().fold(0, place)] += value;
        }
        dot(&sums, &sums) * sums.len() as f64 / values.len() as f64
    };
    let alone = |(place, factor): (usize, &Factor)| Squares {
        source: Source::Alone(place),
        sum: between(&[factor]),
        freedom: factor.count as f64 - 1.0,
    };
    let mut all: Vec<Squares> = factors.iter().enumerate().map(alone).collect();
    for (a, b) in pairs(factors.len()) {
        let sum = between(&[&factors[a], &factors[b]]) - all[a].sum - all[b].sum;
        all.push(Squares {
            source: Source::Pair(a, b),
            sum,
            freedom: all[a].freedom * all[b].freedom,
        });
    }
    let (count, total) = (values.len() as f64, dot(values, values));
    let left = (total - all.iter().map(|own| own.sum).sum::<f64>()).max(0.0);
    let left_freedom = count - 1.0 - all.iter().map(|own| own.freedom).sum::<f64>();
    // What three factors do together is the next best measure of noise.
    let from_rest = (left_freedom > 0.0)
        .then(|| Noise { variance: left / left_freedom, freedom: left_freedom });
    let blur = noise.or(from_rest);
    let by_chance = blur.map_or(0.0, |own| own.variance);
    let term = |own: &Squares| Term {
        source: own.source,
        variance: (own.sum - own.freedom * by_chance).max(0.0) / (count - 1.0),
        design_error: 0.0,
    };
    let terms: Vec<Term> = all.iter().map(term).collect();
    let explained: f64 = terms.iter().map(|term| term.variance).sum();
    let most_freedom = all.iter().map(|own| own.freedom).fold(0.0, f64::max);
    Fit {
        terms,
        residual: (total / (count - 1.0) - explained).max(0.0),
        blur: blur.map_or(f64::NAN, |own| own.variance),
        freedom: blur.map_or(1.0, |own| own.freedom),
        // One standard deviation of the sum of squares that noise gives.
        overlooked: (2.0 * most_freedom).sqrt() * by_chance / count,
    }
}
