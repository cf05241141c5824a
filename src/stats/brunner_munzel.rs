//! The Brunner-Munzel test of which of two samples tends to have the larger values, whatever their
//! spreads and shapes. The analysis uses it to compare two solvers' results.
//!
//! The *placement* of a value is the share of the other sample that lies below it. The mean
//! placement of the first sample estimates the chance that one of its values exceeds one of the
//! second, and the spread of the placements gives the error of that estimate (Brunner and Munzel,
//! 2000; for pairs, Munzel, 1999). Here both are rescaled to run from -1 to 1, which makes the
//! estimate Cliff's delta.
//!
//! The resulting t-test rejects too often on small samples and far out in its tails. So the
//! p-values here are at least those of a permutation test of the same ranks, which is exact if the
//! two samples have the same distribution.

use super::mean::Mean;
use super::placements::{delta, pair_gaps};
use super::rank::{RankTest, mann_whitney, sign_flips};
use crate::math::{ln, pow};

/// If one sample has under half the size of the other, delta is transformed before the test: to log
/// odds if that sample has fewer values than this, and otherwise to its arcsine.
const FEW: usize = 10;

/// Tests two independent samples.
pub fn independent(a: &[f64], b: &[f64]) -> RankTest {
    let (permutation, delta) = (mann_whitney(a, b), delta(a, b));
    let (fewer, more) = (a.len().min(b.len()), a.len().max(b.len()));
    // The error depends mostly on the smaller sample, whose placements understate their spread when
    // delta is near -1 or 1. So if that sample is much the smaller, the test is made on a scale
    // that stretches those ends.
    let one_minus_square = 1.0 - delta.value * delta.value;
    let p = if 2 * fewer >= more {
        delta.p()
    } else if one_minus_square == 0.0 {
        // The samples do not overlap. If the few values are widely spread, each falls above or
        // below all the others like a tossed coin.
        pow(0.5, fewer as f64 - 1.0)
    } else if fewer >= FEW {
        // By the delta method, each transformation multiplies the error by its derivative.
        Mean {
            value: libm::asin(delta.value),
            error: delta.error / one_minus_square.sqrt(),
            ..delta
        }
        .p()
    } else {
        let log_odds = ln((1.0 + delta.value) / (1.0 - delta.value));
        Mean { value: log_odds, error: 2.0 * delta.error / one_minus_square, ..delta }.p()
    };
    RankTest::new(p.max(permutation.guarded), permutation.lean)
}

/// Tests paired samples, so `a` and `b` are equally long. The permutation test is that of Munzel
/// and Brunner (2002).
///
/// `strata` is either empty or gives each pair's stratum, such as its instance. The pairs of a
/// stratum must be adjacent, and values are ranked only within their stratum.
pub fn paired(a: &[f64], b: &[f64], strata: &[u32]) -> RankTest {
    let mut sizes: Vec<usize> = strata.chunk_by(|x, y| x == y).map(<[u32]>::len).collect();
    // Without strata, all pairs form one.
    sizes.extend(strata.is_empty().then_some(a.len()));
    // `rank_gaps` is for the permutation test. `sum` and `squares` give delta and its error, which
    // comes from how the pairs' differences of placements vary within their strata.
    let (mut rank_gaps, mut sum, mut squares, mut start) =
        (Vec::with_capacity(a.len()), 0.0, 0.0, 0);
    for &size in &sizes {
        let gaps = pair_gaps(&a[start..start + size], &b[start..start + size]);
        rank_gaps.extend(gaps.iter().map(|gap| i64::from(gap.doubled_rank)));
        let counts = gaps.iter().map(|gap| f64::from(gap.doubled_count));
        let centre = counts.clone().sum::<f64>() / size as f64;
        let deviations = counts.map(|count| (count - centre) / size as f64);
        squares += deviations.map(|deviation| deviation * deviation).sum::<f64>();
        sum += centre / 2.0;
        start += size;
    }
    // The mean of each stratum costs one degree of freedom.
    let (count, df) = (a.len() as f64, (a.len() - sizes.len()) as f64);
    let delta = Mean { value: sum / count, error: (squares / df / count).sqrt(), df };
    let permutation = sign_flips(&rank_gaps);
    RankTest::new(delta.p().max(permutation.p), permutation.lean)
}
