//! Confidence intervals and exact two-sided tests for success rates.
//!
//! Wilson's (1927) interval contains the rates that a score test would not reject, so it stays
//! within 0 and 1 and has a width even without a failure. Fisher's (1935) test adds up the
//! hypergeometric chances of all tables that are no likelier than the one seen. McNemar's (1947)
//! test looks only at the pairs with exactly one success, and asks whether they split like tosses
//! of a fair coin.

use super::Interval;
use super::distribution::{exact_p, normal_critical, t_critical};
use super::mean::Mean;

/// A number of successes (`hits`) out of `total` trials.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    pub hits: u64,
    pub total: u64,
}

impl Count {
    pub fn rate(self) -> f64 {
        self.hits as f64 / self.total as f64
    }

    pub fn wilson(self, alpha: f64) -> Interval {
        score_interval(self.rate(), self.total as f64, normal_critical(alpha))
    }
}

/// Returns Wilson's interval for a `rate` observed in `size` trials, at the given critical value.
fn score_interval(rate: f64, size: f64, critical: f64) -> Interval {
    // The centre is the rate pulled towards one half, which gets this weight against the rate's 1.
    let pull = critical * critical / size;
    let half_width = (pull * rate * (1.0 - rate) + pull * pull / 4.0).sqrt();
    let bound = |sign: f64| (rate + pull / 2.0 + sign * half_width) / (1.0 + pull);
    Interval {
        low: if rate == 0.0 { 0.0 } else { bound(-1.0) },
        high: if rate == 1.0 { 1.0 } else { bound(1.0) },
    }
}

/// Returns an interval for `rates`, the mean of per-instance success rates from `trials` trials in
/// all. It is Wilson's interval at the number of independent trials that would give the same
/// variance (Korn and Graubard, 1998).
pub fn clustered_interval(rates: Mean, trials: u64, alpha: f64) -> Interval {
    let Mean { value, error, df } = rates;
    let instances = df + 1.0;
    // Add the variance of half an imaginary instance, split between the rates 0 and 1. It allows
    // for kinds of instance that the sample has missed.
    let unseen = 0.25 * (value * value + (1.0 - value) * (1.0 - value)) / (instances * df);
    let size = value * (1.0 - value) / (error * error + unseen);
    // An instance is worth at least one independent trial, and at most all of its trials.
    score_interval(value, size.clamp(instances, trials as f64), t_critical(alpha, df))
}

/// Returns the p-value of Fisher's exact test of two independent rates.
pub fn fisher(a: Count, b: Count) -> f64 {
    // Given the successes of both together, the number k that fall to `a` is hypergeometric.
    let hits = a.hits + b.hits;
    let mode =
        (u128::from(a.total + 1) * u128::from(hits + 1) / u128::from(a.total + b.total + 2)) as u64;
    let (first, second, both) = (a.total as f64, b.total as f64, hits as f64);
    let ratio = |k: f64| (first - k) * (both - k) / ((k + 1.0) * (second - both + k + 1.0));
    exact_p(hits.saturating_sub(b.total), hits.min(a.total), mode, a.hits, ratio)
}

/// Returns the p-value of the exact binomial test of a fair coin. That is both McNemar's test on
/// discordant pairs and the sign test.
pub fn fair_coin(heads: u64, tails: u64) -> f64 {
    let tosses = heads + tails;
    exact_p(0, tosses, tosses / 2, heads, |k| (tosses as f64 - k) / (k + 1.0))
}

/// Returns Newcombe's (1998) hybrid score interval for the difference of two independent rates.
pub fn difference(a: Count, b: Count, alpha: f64) -> Interval {
    let (first, second) = (a.wilson(alpha), b.wilson(alpha));
    let (a, b) = (a.rate(), b.rate());
    Interval {
        low: a - b - libm::hypot(a - first.low, second.high - b),
        high: a - b + libm::hypot(first.high - a, b - second.low),
    }
}

/// Returns Bonett and Price's (2012) interval for a difference of rates over `pairs` pairs. In
/// `only_a` of them only the first side succeeded, and in `only_b` only the second.
pub fn paired_difference(only_a: u64, only_b: u64, pairs: u64, alpha: f64) -> Interval {
    // The method adds one imaginary pair of each of the two kinds.
    let size = pairs as f64 + 2.0;
    let (a, b) = ((only_a as f64 + 1.0) / size, (only_b as f64 + 1.0) / size);
    let error = ((a + b - (a - b) * (a - b)) / size).sqrt();
    Interval::around(a - b, normal_critical(alpha) * error).clamped(-1.0, 1.0)
}
