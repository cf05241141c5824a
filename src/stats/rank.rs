//! Rank tests of two samples, and Cliff's delta as their effect size. Small samples get their exact
//! permutation distribution, ties included. Larger ones get the normal approximation, corrected for
//! ties.
//!
//! Wilcoxon's (1945) signed-rank test ranks paired differences by size, and adds up the ranks of
//! the positive ones; under the null hypothesis each sign is a coin toss. Mann and Whitney's (1947)
//! test ranks two independent samples together, and adds up the ranks of one; under the null
//! hypothesis every split of the ranks is equally likely.

use super::distribution::normal_tail;
use super::permutation::PooledScores;
use super::proportion::paired_difference;
use super::rounding::tied;
use super::{Estimate, Interval, placements};
use crate::math::pow;

/// A paired test is exact up to this many non-zero differences.
const EXACT_PAIRS: usize = 50;
/// The Mann-Whitney test is exact up to this many values in both samples together.
const EXACT_VALUES: usize = 40;
/// A paired test is exact only if the sizes of its scores add up to at most this.
const EXACT_TOTAL: usize = 50_000;

/// The result of a two-sided rank test.
pub struct RankTest {
    pub p: f64,
    /// The test's statistic minus its expectation. It is positive if the first sample tends to be
    /// larger.
    pub lean: f64,
    /// The p-value that decides significance. It is `p`, or more if the approximation behind `p`
    /// cannot be trusted.
    pub guarded: f64,
}

impl RankTest {
    pub fn new(p: f64, lean: f64) -> Self {
        Self { p, lean, guarded: p }
    }

    /// Raises `guarded` to a p-value that allows for skewness. `sum` is the first sample's sum
    /// among the pooled `scores`.
    pub(super) fn guarded_by(self, scores: PooledScores, sum: f64) -> Self {
        Self { guarded: self.p.max(scores.p(sum)), ..self }
    }
}

/// The ranks of some values, with their correction for ties.
pub struct RanksWithTies<T> {
    pub ranks: Vec<T>,
    /// The sum of `t^3 - t` over runs of `t` ties, by which ties lower a variance.
    pub ties: f64,
}

/// Returns twice the midrank of each sorted item. Doubling makes it a whole number.
fn doubled_ranks<T>(sorted: &[T], ties_with: impl Fn(&T, &T) -> bool) -> RanksWithTies<usize> {
    let (mut ranks, mut ties) = (Vec::with_capacity(sorted.len()), 0.0);
    for run in sorted.chunk_by(ties_with) {
        ranks.resize(ranks.len() + run.len(), 2 * ranks.len() + run.len() + 1);
        let size = run.len() as f64;
        ties += size * size * size - size;
    }
    RanksWithTies { ranks, ties }
}

/// Ranks the values from 1, giving tied values their mean rank.
pub fn midranks(values: &[f64]) -> RanksWithTies<f64> {
    let mut order: Vec<(f64, usize)> = values.iter().copied().zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let RanksWithTies { ranks: doubled, ties } = doubled_ranks(&order, |a, b| tied(a.0, b.0));
    let mut ranks = vec![0.0; values.len()];
    for ((_, index), rank) in order.into_iter().zip(doubled) {
        ranks[index] = rank as f64 / 2.0;
    }
    RanksWithTies { ranks, ties }
}

/// Returns twice the smaller tail at the sum `observed`, given the number of ways to reach each
/// sum.
fn doubled_tail(ways: &[f64], observed: usize) -> f64 {
    let sum = |ways: &[f64]| ways.iter().sum::<f64>();
    (2.0 * sum(&ways[..=observed]).min(sum(&ways[observed..])) / sum(ways)).min(1.0)
}

/// Applies Wilcoxon's signed-rank test. Zero differences are left out. Only differences of exactly
/// the same size tie.
pub fn signed_rank(differences: &[f64]) -> RankTest {
    // Rotated left, a float's bits sort by magnitude, with the sign last.
    let nonzero = differences.iter().filter(|&&difference| difference != 0.0);
    let mut sorted: Vec<u64> =
        nonzero.map(|difference| difference.to_bits().rotate_left(1)).collect();
    sorted.sort_unstable();
    let ranks = doubled_ranks(&sorted, |a, b| a >> 1 == b >> 1).ranks;
    let signed = |(bits, rank): (u64, usize)| rank as i64 * if bits & 1 == 0 { 1 } else { -1 };
    sign_flips(&sorted.into_iter().zip(ranks).map(signed).collect::<Vec<i64>>())
}

/// Applies the sign-flip permutation test, whose null hypothesis is that each of `scores` is as
/// likely to have the opposite sign.
pub fn sign_flips(scores: &[i64]) -> RankTest {
    let lean: f64 = scores.iter().map(|&score| score as f64).sum();
    let sizes =
        || scores.iter().map(|score| score.unsigned_abs() as usize).filter(|&size| size > 0);
    let (count, total) = (sizes().count(), sizes().sum::<usize>());
    // Even a few scores can be too large for the exact count, if they were ranked among many pairs
    // that tie.
    if count > EXACT_PAIRS || total > EXACT_TOTAL {
        let variance: f64 = sizes().map(|size| size as f64 * size as f64).sum();
        let p = 2.0 * normal_tail(lean.abs() / variance.sqrt());
        // No exact p-value is below the chance that all signs agree.
        return RankTest::new(p.max(pow(0.5, count as f64 - 1.0)), lean);
    }
    // ways[s]: the choices of signs for which the positive scores add up to s.
    let mut ways = vec![1.0];
    for size in sizes() {
        let without = ways.clone();
        ways.resize(without.len() + size, 0.0);
        ways[size..].iter_mut().zip(without).for_each(|(ways, more)| *ways += more);
    }
    let observed: i64 = scores.iter().filter(|&&score| score > 0).sum();
    RankTest::new(doubled_tail(&ways, observed as usize), lean)
}

/// Applies the Mann-Whitney test, with a continuity correction where it is not exact.
pub fn mann_whitney(a: &[f64], b: &[f64]) -> RankTest {
    let RanksWithTies { ranks, ties } = midranks(&[a, b].concat());
    let (m, n) = (a.len() as f64, b.len() as f64);
    let observed: f64 = ranks[..a.len()].iter().sum();
    let lean = observed - m * (m + n + 1.0) / 2.0;
    if ranks.len() > EXACT_VALUES {
        let total = m + n;
        let variance = m * n / 12.0 * (total + 1.0 - ties / (total * (total - 1.0)));
        let p = 2.0 * normal_tail((lean.abs() - 0.5) / variance.sqrt());
        let mut scores = PooledScores::default();
        for (index, rank) in ranks.iter().enumerate() {
            let in_first = f64::from(index < a.len());
            // The scores must add up to zero, so the mean rank is subtracted.
            scores.add(rank - (total + 1.0) / 2.0, in_first, 1.0 - in_first);
        }
        // If all values tie, the variance is zero and the formula says nothing.
        let p = if lean == 0.0 { 1.0 } else { p.min(1.0) };
        return RankTest::new(p, lean).guarded_by(scores, lean);
    }
    // ways[k][s]: the choices of k values whose doubled ranks add up to s.
    let mut ways = vec![vec![0.0; 2 * a.len() * ranks.len() + 1]; a.len() + 1];
    ways[0][0] = 1.0;
    for rank in ranks.iter().map(|rank| (2.0 * rank) as usize) {
        // Going downwards keeps a value from being chosen twice.
        for chosen in (1..=a.len()).rev() {
            let (fewer, more) = ways.split_at_mut(chosen);
            more[0][rank..].iter_mut().zip(&fewer[chosen - 1]).for_each(|(to, from)| *to += from);
        }
    }
    RankTest::new(doubled_tail(&ways[a.len()], (2.0 * observed) as usize), lean)
}

/// Returns Cliff's delta for pairs: the share of positive `differences` minus the share of negative
/// ones.
pub fn paired_dominance(differences: &[f64], alpha: f64) -> Estimate {
    let count = |keep: fn(&&f64) -> bool| differences.iter().filter(keep).count() as u64;
    let (above, below, pairs) =
        (count(|d| **d > 0.0), count(|d| **d < 0.0), differences.len() as u64);
    Estimate {
        value: (above as f64 - below as f64) / pairs as f64,
        interval: paired_difference(above, below, pairs, alpha),
    }
}

/// Returns Cliff's delta for independent samples, with an interval from Brunner and Munzel's (2000)
/// variance.
pub fn dominance(a: &[f64], b: &[f64], alpha: f64) -> Estimate {
    let delta = placements::delta(a, b);
    // If the samples do not overlap or are all ties, the estimated variance is zero, but the true
    // one is not.
    let interval = if delta.error > 0.0 { delta.interval(alpha) } else { Interval::UNKNOWN };
    Estimate { value: delta.value, interval: interval.clamped(-1.0, 1.0) }
}
