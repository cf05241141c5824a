//! Ranks two samples against each other, for the Brunner-Munzel test and for Cliff's delta.
//!
//! The *placement* of a value is the share of the other sample that lies below it, with ties
//! counting half. Here it is rescaled to run from -1 to 1. The first sample's mean placement is
//! then Cliff's delta, and the spread of the placements gives its error (Brunner and Munzel, 2000).

use std::borrow::Cow;

use super::mean::Mean;
use super::rounding::tied;

/// The placements and ranks of two samples. Each list has the first sample's values and then the
/// second's, in their original order.
pub struct PooledRanking {
    /// The placements, from -1 if the other sample lies wholly above a value, to 1 if wholly below.
    pub placements: Vec<f64>,
    /// Twice the midrank among both samples. Doubling makes it a whole number, as the exact
    /// permutation test needs.
    pub doubled_ranks: Vec<i64>,
}

impl PooledRanking {
    pub fn of(a: &[f64], b: &[f64]) -> Self {
        let mut sorted: Vec<(f64, usize)> = a.iter().chain(b).copied().zip(0..).collect();
        sorted.sort_unstable_by(|x, y| x.0.total_cmp(&y.0));
        let mut placements = vec![0.0; sorted.len()];
        let mut doubled_ranks = vec![0; sorted.len()];
        // `below` counts each sample's values below the current run of ties. Values that differ
        // only by rounding are tied.
        let (sizes, mut below) = ([a.len(), b.len()], [0, 0]);
        for ties in sorted.chunk_by(|x, y| tied(x.0, y.0)) {
            let of_first = ties.iter().filter(|&&(_, index)| index < a.len()).count();
            let counts = [of_first, ties.len() - of_first];
            for &(_, index) in ties {
                // This is the index of the sample that the value does not belong to.
                let other = usize::from(index < a.len());
                let doubled_below = 2 * below[other] + counts[other];
                placements[index] = doubled_below as f64 / sizes[other] as f64 - 1.0;
                doubled_ranks[index] = (2 * (below[0] + below[1]) + ties.len() + 1) as i64;
            }
            below = [below[0] + counts[0], below[1] + counts[1]];
        }
        Self { placements, doubled_ranks }
    }
}

/// Returns Cliff's delta of independent samples: the chance that a value of `a` exceeds one of `b`,
/// minus the chance of the opposite. Its standard error is zero if the samples do not overlap.
pub fn delta(a: &[f64], b: &[f64]) -> Mean {
    let (a, b) = (ascending(a), ascending(b));
    let first = Mean::of(&placements(&a, &b));
    // Both samples' placements add to the error. `minus` serves only for that combined error and
    // its degrees of freedom.
    Mean { value: first.value, ..first.minus(Mean::of(&placements(&b, &a))) }
}

/// Sorts a copy of `values`, unless they are in ascending order already.
fn ascending(values: &[f64]) -> Cow<'_, [f64]> {
    let mut values = Cow::Borrowed(values);
    if !values.is_sorted() {
        values.to_mut().sort_unstable_by(f64::total_cmp);
    }
    values
}

/// Returns the placement of each value of `sample` among `others`. Both are in ascending order.
fn placements(sample: &[f64], others: &[f64]) -> Vec<f64> {
    let (mut below, mut below_or_tied) = (0, 0);
    let placement = |&value: &f64| {
        let is_below = |other: &&f64| **other < value && !tied(**other, value);
        below += others[below..].iter().take_while(is_below).count();
        below_or_tied = below_or_tied.max(below);
        below_or_tied +=
            others[below_or_tied..].iter().take_while(|&&other| tied(other, value)).count();
        (below + below_or_tied) as f64 / others.len() as f64 - 1.0
    };
    sample.iter().map(placement).collect()
}
