//! A safeguard for the large-sample forms of the Mann-Whitney and log-rank tests. Both give each
//! observation a *score*, and add up the scores of the first of two groups. If a small group meets
//! a large one and most values tie, that sum is far from normal, and the normal tail is much too
//! small.
//!
//! If the groups were alike, every split of the pooled scores would be equally likely (Pitman,
//! 1937). The moments of the first group's sum over all splits are known exactly, and give a tail
//! that allows for its skewness.

use super::distribution::normal_tail;
use crate::math::exp;

/// If both groups are larger than this, the chance of the observed split is taken to be zero, which
/// saves a sort.
const SMALL_GROUP: f64 = 1_000.0;

/// The pooled scores of both groups, which must add up to zero.
#[derive(Default)]
pub struct PooledScores(Vec<ScoreCount>);

/// A score, with the number of observations that have it in the first group and in both together.
struct ScoreCount {
    score: f64,
    in_first: f64,
    all: f64,
}

/// The moments of the first group's sum of scores. Its mean is zero.
pub struct SumMoments {
    pub variance: f64,
    pub skewness: f64,
}

impl PooledScores {
    /// Records that `in_first` observations of the first group and `in_second` of the second have
    /// `score`.
    pub fn add(&mut self, score: f64, in_first: f64, in_second: f64) {
        if in_first + in_second > 0.0 {
            self.0.push(ScoreCount { score, in_first, all: in_first + in_second });
        }
    }

    fn total(&self, term: impl Fn(&ScoreCount) -> f64) -> f64 {
        self.0.iter().map(term).sum()
    }

    /// Returns the moments of the first group's sum if the groups were drawn at random.
    pub fn moments(&self) -> SumMoments {
        let (in_first, all) = (self.total(|e| e.in_first), self.total(|e| e.all));
        // These are the second and third moments of a sum drawn without replacement. With only two
        // observations the third is zero, and the `max` avoids a division by zero.
        let factor = in_first * (all - in_first) / (all * (all - 1.0));
        let variance = factor * self.total(|e| e.all * e.score * e.score);
        let cubes = self.total(|e| e.all * e.score * e.score * e.score);
        let third = factor * (all - 2.0 * in_first) / (all - 2.0).max(1.0) * cubes;
        SumMoments { variance, skewness: third / (variance * variance.sqrt()) }
    }

    /// Returns the chance that a random split gives the first group exactly the scores that it has.
    /// No tail can be smaller.
    fn chance_of_split(&mut self) -> f64 {
        let (in_first, all) = (self.total(|e| e.in_first), self.total(|e| e.all));
        if in_first.min(all - in_first) > SMALL_GROUP {
            return 0.0;
        }
        self.0.sort_unstable_by(|a, b| a.score.total_cmp(&b.score));
        let ways = self.0.chunk_by(|a, b| a.score == b.score).map(|ties| {
            ln_choose(ties.iter().map(|e| e.all).sum(), ties.iter().map(|e| e.in_first).sum())
        });
        exp(ways.sum::<f64>() - ln_choose(all, in_first))
    }

    /// Returns the two-sided p-value, which is twice the tail beyond the first group's `sum`. On
    /// the long side of a skewed distribution, it uses a gamma distribution with the same moments,
    /// by Wilson and Hilferty's cube root.
    pub fn p(mut self, sum: f64) -> f64 {
        let SumMoments { variance, skewness } = self.moments();
        if variance <= 0.0 {
            return 1.0;
        }
        // The signs are turned so that the sum lies in the upper tail. A positive skewness then
        // means that this is the long side.
        let (mut z, skewness) = (sum.abs() / variance.sqrt(), skewness * sum.signum());
        if skewness > 1e-6 {
            let root = libm::cbrt(1.0 + z * skewness / 2.0);
            z = z.min((root - 1.0) * 6.0 / skewness + skewness / 6.0);
        }
        (2.0 * normal_tail(z).max(self.chance_of_split())).min(1.0)
    }
}

/// Returns the logarithm of the binomial coefficient.
fn ln_choose(all: f64, some: f64) -> f64 {
    libm::lgamma(all + 1.0) - libm::lgamma(some + 1.0) - libm::lgamma(all - some + 1.0)
}
