//! Which of two samples tends to have the larger values, whatever their spreads and shapes.
//!
//! The *placement* of a value is the share of the other sample that lies below it. The mean
//! placement of the first sample estimates the chance that one of its values exceeds one of the
//! second, and the spread of the placements gives the error of that estimate (Brunner and Munzel,
//! 2000; for pairs, Munzel, 1999).
//!
//! That t-test errs too often on few values and far out in its tails. So the p-values here are at
//! least those of a permutation test of the same ranks, which is exact for equal solvers.

use super::mean::{Mean, average};
use super::rank::{RankTest, mann_whitney, sign_flips};
use super::rounding::tied;
use crate::math::{ln, pow};

/// A sample of under half the other's size is tested on log odds if it has fewer values than this,
/// and otherwise on the arcsine scale.
const FEW: usize = 10;

/// For each value of the first sample and then of the second, in their own order.
struct Ranking {
    /// From -1, if the other sample lies wholly above the value, to 1.
    placements: Vec<f64>,
    /// Twice the midrank among both samples.
    doubled_ranks: Vec<i64>,
}

impl Ranking {
    fn of(a: &[f64], b: &[f64]) -> Self {
        let mut sorted: Vec<(f64, usize)> = a.iter().chain(b).copied().zip(0..).collect();
        // This sort only merges two samples that ascend already.
        sorted.sort_by(|x, y| x.0.total_cmp(&y.0));
        let mut placements = vec![0.0; sorted.len()];
        let mut doubled_ranks = vec![0; sorted.len()];
        let (sizes, mut below) = ([a.len(), b.len()], [0, 0]);
        for ties in sorted.chunk_by(|x, y| tied(x.0, y.0)) {
            let of_first = ties.iter().filter(|&&(_, index)| index < a.len()).count();
            let counts = [of_first, ties.len() - of_first];
            for &(_, index) in ties {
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

/// Cliff's delta of independent samples: the chance that a value of `a` exceeds one of `b`, less
/// the chance of the opposite. Its error is zero if the samples do not overlap.
pub fn delta(a: &[f64], b: &[f64]) -> Mean {
    let placements = Ranking::of(a, b).placements;
    let (first, second) = placements.split_at(a.len());
    let first = Mean::of(first);
    Mean { value: first.value, ..first.minus(Mean::of(second)) }
}

pub fn independent(a: &[f64], b: &[f64]) -> RankTest {
    let (permutation, delta) = (mann_whitney(a, b), delta(a, b));
    let (fewer, more) = (a.len().min(b.len()), a.len().max(b.len()));
    // The error rests on the smaller sample, whose placements understate their spread near an end.
    // So where it is far the smaller, the test is made on a scale that stretches the ends.
    let room = 1.0 - delta.value * delta.value;
    let p = if 2 * fewer >= more {
        delta.p()
    } else if room == 0.0 {
        // If the few values are widely spread, each falls to either side of the others like a coin.
        pow(0.5, fewer as f64 - 1.0)
    } else if fewer >= FEW {
        Mean { value: libm::asin(delta.value), error: delta.error / room.sqrt(), ..delta }.p()
    } else {
        let log_odds = ln((1.0 + delta.value) / (1.0 - delta.value));
        Mean { value: log_odds, error: 2.0 * delta.error / room, ..delta }.p()
    };
    RankTest::new(p.max(permutation.guarded), permutation.lean)
}

/// `a` and `b` are equally long. The permutation test is that of Munzel and Brunner (2002). Unless
/// `strata` is empty it has a number for each pair, and values are ranked only within a run of equal
/// numbers.
pub fn paired(a: &[f64], b: &[f64], strata: &[u32]) -> RankTest {
    let mut sizes: Vec<usize> = strata.chunk_by(|x, y| x == y).map(<[u32]>::len).collect();
    sizes.extend(strata.is_empty().then_some(a.len()));
    let (mut gaps, mut sum, mut squares, mut start) = (Vec::with_capacity(a.len()), 0.0, 0.0, 0);
    for &size in &sizes {
        let ranking = Ranking::of(&a[start..start + size], &b[start..start + size]);
        let (first, second) = ranking.doubled_ranks.split_at(size);
        gaps.extend(first.iter().zip(second).map(|(a, b)| a - b));
        let (first, second) = ranking.placements.split_at(size);
        let differences: Vec<f64> = first.iter().zip(second).map(|(a, b)| a - b).collect();
        let centre = average(&differences);
        squares += differences.iter().map(|one| (one - centre) * (one - centre)).sum::<f64>();
        sum += first.iter().sum::<f64>();
        start += size;
    }
    let (count, df) = (a.len() as f64, (a.len() - sizes.len()) as f64);
    let delta = Mean { value: sum / count, error: (squares / df / count).sqrt(), df };
    let permutation = sign_flips(&gaps);
    RankTest::new(delta.p().max(permutation.p), permutation.lean)
}
