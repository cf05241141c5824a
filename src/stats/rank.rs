//! Rank tests. Small samples get their exact permutation distribution, ties included.
//!
//! Wilcoxon's (1945) signed-rank test ranks paired differences by size, and adds up the ranks of the
//! positive ones; for equal solvers each sign is a coin's toss. Mann and Whitney's (1947) test ranks
//! two independent samples together, and adds up the ranks of one; for equal solvers every split of
//! the ranks is as likely. Larger samples get the normal approximation, corrected for ties.

use super::distribution::normal_tail;
use super::permutation::Scores;
use super::proportion::paired_difference;
use super::rounding::tied;
use super::{Estimate, Interval, brunner_munzel};
use crate::math::pow;

/// Exact up to this many non-zero differences, or this many values in both samples together.
const EXACT_PAIRS: usize = 50;
const EXACT_VALUES: usize = 40;
/// The largest sum of scores whose distribution is counted out.
const EXACT_TOTAL: usize = 50_000;

pub struct RankTest {
    pub p: f64,
    /// Positive if the first sample tends to be larger.
    pub lean: f64,
    /// The p-value for a verdict: `p`, or more where its approximation cannot be trusted.
    pub guarded: f64,
}

impl RankTest {
    pub fn new(p: f64, lean: f64) -> Self {
        Self { p, lean, guarded: p }
    }

    /// For a test that approximates the distribution of `sum`, whose terms are among `scores`.
    pub(super) fn guarded_by(self, scores: Scores, sum: f64) -> Self {
        Self { guarded: self.p.max(scores.p(sum)), ..self }
    }
}

pub struct Ranked<T> {
    pub ranks: Vec<T>,
    /// The sum of `t^3 - t` over runs of `t` ties, by which ties lower a variance.
    pub ties: f64,
}

/// Twice the midrank of each sorted item, which is a whole number.
fn doubled_ranks<T>(sorted: &[T], ties_with: impl Fn(&T, &T) -> bool) -> Ranked<usize> {
    let (mut ranks, mut ties) = (Vec::with_capacity(sorted.len()), 0.0);
    for run in sorted.chunk_by(ties_with) {
        ranks.resize(ranks.len() + run.len(), 2 * ranks.len() + run.len() + 1);
        let size = run.len() as f64;
        ties += size * size * size - size;
    }
    Ranked { ranks, ties }
}

/// The rank of each value from 1, equal ones sharing their mean rank.
pub fn midranks(values: &[f64]) -> Ranked<f64> {
    let mut order: Vec<(f64, usize)> = values.iter().copied().zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let Ranked { ranks: doubled, ties } = doubled_ranks(&order, |a, b| tied(a.0, b.0));
    let mut ranks = vec![0.0; values.len()];
    for ((_, index), rank) in order.into_iter().zip(doubled) {
        ranks[index] = rank as f64 / 2.0;
    }
    Ranked { ranks, ties }
}

/// Twice the smaller tail at `observed`, from the number of ways to reach each sum.
fn doubled_tail(ways: &[f64], observed: usize) -> f64 {
    let sum = |ways: &[f64]| ways.iter().sum::<f64>();
    (2.0 * sum(&ways[..=observed]).min(sum(&ways[observed..])) / sum(ways)).min(1.0)
}

/// Wilcoxon's signed-rank test. Zero differences are left out.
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

/// The test of whether each of `scores` could as well have had the other sign.
pub fn sign_flips(scores: &[i64]) -> RankTest {
    let lean: f64 = scores.iter().map(|&score| score as f64).sum();
    let sizes =
        || scores.iter().map(|score| score.unsigned_abs() as usize).filter(|&size| size > 0);
    let (count, total) = (sizes().count(), sizes().sum::<usize>());
    // Many pairs that tie can leave a few scores that are too large to count through.
    if count > EXACT_PAIRS || total > EXACT_TOTAL {
        let variance: f64 = sizes().map(|size| size as f64 * size as f64).sum();
        let p = 2.0 * normal_tail(lean.abs() / variance.sqrt());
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

/// The Mann-Whitney test; with a continuity correction where it is not exact.
pub fn mann_whitney(a: &[f64], b: &[f64]) -> RankTest {
    let Ranked { ranks, ties } = midranks(&[a, b].concat());
    let (m, n) = (a.len() as f64, b.len() as f64);
    let observed: f64 = ranks[..a.len()].iter().sum();
    let lean = observed - m * (m + n + 1.0) / 2.0;
    if ranks.len() > EXACT_VALUES {
        let total = m + n;
        let variance = m * n / 12.0 * (total + 1.0 - ties / (total * (total - 1.0)));
        let p = 2.0 * normal_tail((lean.abs() - 0.5) / variance.sqrt());
        let mut scores = Scores::default();
        for (index, rank) in ranks.iter().enumerate() {
            let own = f64::from(index < a.len());
            scores.add(rank - (total + 1.0) / 2.0, own, 1.0 - own);
        }
        let p = if lean == 0.0 { 1.0 } else { p.min(1.0) };
        return RankTest::new(p, lean).guarded_by(scores, lean);
    }
    // ways[k][s]: the choices of k values whose doubled ranks add up to s.
    let mut ways = vec![vec![0.0; 2 * a.len() * ranks.len() + 1]; a.len() + 1];
    ways[0][0] = 1.0;
    for rank in ranks.iter().map(|rank| (2.0 * rank) as usize) {
        for chosen in (1..=a.len()).rev() {
            let (fewer, more) = ways.split_at_mut(chosen);
            more[0][rank..].iter_mut().zip(&fewer[chosen - 1]).for_each(|(to, from)| *to += from);
        }
    }
    RankTest::new(doubled_tail(&ways[a.len()], (2.0 * observed) as usize), lean)
}

/// Cliff's delta for pairs: the share in which the first is larger, minus that in which it is
/// smaller.
pub fn paired_dominance(differences: &[f64], alpha: f64) -> Estimate {
    let count = |keep: fn(&&f64) -> bool| differences.iter().filter(keep).count() as u64;
    let (above, below, pairs) =
        (count(|d| **d > 0.0), count(|d| **d < 0.0), differences.len() as u64);
    Estimate {
        value: (above as f64 - below as f64) / pairs as f64,
        interval: paired_difference(above, below, pairs, alpha),
    }
}

/// Cliff's delta for independent samples, with Brunner and Munzel's (2000) variance.
pub fn dominance(a: &[f64], b: &[f64], alpha: f64) -> Estimate {
    let delta = brunner_munzel::delta(a, b);
    // Samples that do not overlap, or are all ties, show no variance but still have one.
    let interval = if delta.error > 0.0 { delta.interval(alpha) } else { Interval::UNKNOWN };
    Estimate { value: delta.value, interval: interval.clamped(-1.0, 1.0) }
}
