//! A safeguard for large-sample tests of two groups. Where a small group meets a large one and
//! most values tie, a sum of scores is far from normal, and the normal tail is much too small.
//!
//! If the groups were alike, every split of the pooled scores would be as likely (Pitman, 1937). The
//! moments of the first group's sum over all splits are known exactly, and give a tail that allows
//! for its skewness.

use super::distribution::normal_tail;
use crate::math::exp;

/// With both groups larger than this, the chance of the very split is not worth a sort.
const SMALL_GROUP: f64 = 1_000.0;

/// The pooled scores of both groups, which must add up to zero.
#[derive(Default)]
pub struct Scores(Vec<Entry>);

/// A score, and how many of the first group and of both groups have it.
struct Entry {
    score: f64,
    own: f64,
    all: f64,
}

pub struct Moments {
    pub variance: f64,
    pub skewness: f64,
}

impl Scores {
    pub fn add(&mut self, score: f64, own: f64, others: f64) {
        if own + others > 0.0 {
            self.0.push(Entry { score, own, all: own + others });
        }
    }

    fn total(&self, term: impl Fn(&Entry) -> f64) -> f64 {
        self.0.iter().map(term).sum()
    }

    /// Those of the first group's sum, were the groups drawn at random.
    pub fn moments(&self) -> Moments {
        let (own, all) = (self.total(|e| e.own), self.total(|e| e.all));
        let factor = own * (all - own) / (all * (all - 1.0));
        let variance = factor * self.total(|e| e.all * e.score * e.score);
        let cubes = self.total(|e| e.all * e.score * e.score * e.score);
        let third = factor * (all - 2.0 * own) / (all - 2.0).max(1.0) * cubes;
        Moments { variance, skewness: third / (variance * variance.sqrt()) }
    }

    /// The chance that the first group draws the very scores it has. No tail can be smaller.
    fn chance_of_split(&mut self) -> f64 {
        let (own, all) = (self.total(|e| e.own), self.total(|e| e.all));
        if own.min(all - own) > SMALL_GROUP {
            return 0.0;
        }
        self.0.sort_unstable_by(|a, b| a.score.total_cmp(&b.score));
        let ways = self.0.chunk_by(|a, b| a.score == b.score).map(|ties| {
            ln_choose(ties.iter().map(|e| e.all).sum(), ties.iter().map(|e| e.own).sum())
        });
        exp(ways.sum::<f64>() - ln_choose(all, own))
    }

    /// Twice the tail beyond the first group's `sum`. On the long side that is the tail of a
    /// gamma distribution with the same moments, by Wilson and Hilferty's cube root.
    pub fn p(mut self, sum: f64) -> f64 {
        let Moments { variance, skewness } = self.moments();
        if variance <= 0.0 {
            return 1.0;
        }
        let (mut z, skewness) = (sum.abs() / variance.sqrt(), skewness * sum.signum());
        if skewness > 1e-6 {
            let root = libm::cbrt(1.0 + z * skewness / 2.0);
            z = z.min((root - 1.0) * 6.0 / skewness + skewness / 6.0);
        }
        (2.0 * normal_tail(z).max(self.chance_of_split())).min(1.0)
    }
}

fn ln_choose(all: f64, some: f64) -> f64 {
    libm::lgamma(all + 1.0) - libm::lgamma(some + 1.0) - libm::lgamma(all - some + 1.0)
}
