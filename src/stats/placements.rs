//! Ranks two samples against each other, for the Brunner-Munzel test and for Cliff's delta.
//!
//! The *placement* of a value is the share of the other sample that lies below it, with ties
//! counting half. Here it is rescaled to run from -1 to 1. The first sample's mean placement is
//! then Cliff's delta, and the spread of the placements gives its error (Brunner and Munzel, 2000).

use std::borrow::Cow;

use super::mean::Mean;
use super::rounding::tied;

/// How far the first value of a pair lies above its second. Both gaps are doubled, which makes them
/// whole numbers in spite of ties.
#[derive(Clone, Copy, Default)]
pub struct PairGap {
    /// The gap in how many values of the other sample lie below. Divided by the number of pairs, it
    /// is the gap of the placements, whose mean is twice Cliff's delta.
    pub doubled_count: i32,
    /// The gap of the midranks among both samples.
    pub doubled_rank: i32,
}

/// A value with its index among both samples. It is packed, because the list of these is the
/// largest that the analysis of many trials makes.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct PooledValue {
    value: f64,
    index: u32,
}

/// Returns the gaps of each pair of two paired samples, which are equally long.
pub fn pair_gaps(a: &[f64], b: &[f64]) -> Vec<PairGap> {
    let pooled = a.iter().chain(b).zip(0..).map(|(&value, index)| PooledValue { value, index });
    let mut sorted: Vec<PooledValue> = pooled.collect();
    sorted.sort_unstable_by(|x, y| { x.value }.total_cmp(&{ y.value }));
    let mut gaps = vec![PairGap::default(); a.len()];
    // `below` counts each sample's values below the current run of ties. Values that differ only by
    // rounding are tied.
    let mut below = [0, 0];
    for ties in sorted.chunk_by(|x, y| tied(x.value, y.value)) {
        let indices = ties.iter().map(|pooled| pooled.index as usize);
        let of_first = indices.clone().filter(|&index| index < a.len()).count();
        let counts = [of_first as i32, (ties.len() - of_first) as i32];
        let [among_first, among_second] = [0, 1].map(|side| 2 * below[side] + counts[side]);
        for index in indices {
            let (gap, sign, among_others) = match index.checked_sub(a.len()) {
                None => (&mut gaps[index], 1, among_second),
                Some(pair) => (&mut gaps[pair], -1, among_first),
            };
            gap.doubled_count += sign * among_others;
            gap.doubled_rank += sign * (among_first + among_second);
        }
        below = [below[0] + counts[0], below[1] + counts[1]];
    }
    gaps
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
