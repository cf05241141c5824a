//! Confidence sequences: intervals and p-values for a mean that hold at every look at once.
//!
//! Each rests on a martingale that starts at 1 and is fair if the mean is the one tested. By Ville's
//! (1939) inequality it ever reaches 1/alpha with a chance of at most alpha. For bounded values it is
//! the wealth of gamblers who bet against that mean (Waudby-Smith and Ramdas, 2024), and for normal
//! ones a mixture of likelihood ratios of t (Lai, 1976).

use std::collections::BTreeMap;

use super::Interval;
use crate::math::{exp, ln};

/// The shares of its wealth that each of several gamblers stakes on every value.
const BETS: [f64; 8] = [0.9, 0.6, 0.35, 0.2, 0.1, 0.05, 0.02, 0.008];
/// The mixture is tightest for a mean of about one over the root of this, in standard deviations.
const PRIOR_PRECISION: f64 = 4.0;
/// The normal mixture says nothing about fewer values, whose spread is too uncertain.
const LEAST_VALUES: f64 = 20.0;

#[derive(Clone)]
pub struct Sequence {
    /// Known bounds on the values. With them the guarantee is exact for any distribution
    /// (betting, after Waudby-Smith and Ramdas, 2024); without, for normal values (Lai, 1976).
    range: Option<(f64, f64)>,
    /// With bounds: how often each value came, by its bits.
    counts: BTreeMap<u64, f64>,
    size: f64,
    mean: f64,
    squares: f64,
}

impl Sequence {
    pub fn new(range: Option<(f64, f64)>) -> Self {
        Self { range, counts: BTreeMap::new(), size: 0.0, mean: 0.0, squares: 0.0 }
    }

    /// NaN is no value.
    pub fn add(&mut self, value: f64) {
        if value.is_nan() {
            return;
        }
        let deviation = value - self.mean;
        self.size += 1.0;
        self.mean += deviation / self.size;
        self.squares += deviation * (value - self.mean);
        if self.range.is_some() {
            *self.counts.entry(value.to_bits()).or_default() += 1.0;
        }
    }

    pub fn size(&self) -> usize {
        self.size as usize
    }

    pub fn mean(&self) -> f64 {
        if self.size > 0.0 { self.mean } else { f64::NAN }
    }

    /// The two-sided p-value of the mean being `mean`. It stays valid wherever one stops.
    pub fn p(&self, mean: f64) -> f64 {
        let evidence = match self.range {
            Some((low, high)) => self.wealth(mean, if self.mean > mean { low } else { high }) / 2.0,
            // Values that were all equal so far say nothing about how far a rare one may lie.
            None if self.size < LEAST_VALUES || self.squares.sqrt() <= 1e-12 * self.mean.abs() => {
                0.0
            }
            None => {
                let (n, shift) = (self.size, self.size * (self.mean - mean) * (self.mean - mean));
                let shrink = PRIOR_PRECISION / (n + PRIOR_PRECISION);
                shrink.sqrt()
                    * exp(n / 2.0 * ln((self.squares + shift) / (self.squares + shrink * shift)))
            }
        };
        (1.0 / evidence).min(1.0)
    }

    /// What the gamblers have on average after betting that the mean is further from `bound`
    /// than `mean` is.
    fn wealth(&self, mean: f64, bound: f64) -> f64 {
        if (mean - bound) * (self.mean - bound) <= 0.0 {
            return if mean == self.mean || self.size == 0.0 { 0.0 } else { f64::INFINITY };
        }
        let wealth = |bet: f64| {
            let gain = |(&bits, count): (&u64, &f64)| {
                count * ln(1.0 + bet * (f64::from_bits(bits) - mean) / (mean - bound))
            };
            exp(self.counts.iter().map(gain).sum())
        };
        BETS.into_iter().map(wealth).sum::<f64>() / BETS.len() as f64
    }

    /// The means that [`Sequence::p`] does not reject at `alpha`.
    pub fn interval(&self, alpha: f64) -> Interval {
        let reach = 1e3 * (self.squares / self.size).sqrt();
        let (low, high) = self.range.unwrap_or((self.mean - reach, self.mean + reach));
        if self.range.is_none() && self.p(self.mean + reach) > alpha {
            return Interval::UNKNOWN;
        }
        let edge = |mut outside: f64| {
            let mut inside = self.mean;
            for _ in 0..50 {
                let middle = (inside + outside) / 2.0;
                *(if self.p(middle) > alpha { &mut inside } else { &mut outside }) = middle;
            }
            outside
        };
        Interval { low: edge(low), high: edge(high) }
    }
}

#[cfg(test)]
mod tests {
    use super::Sequence;

    #[test]
    fn equal_values_without_bounds_prove_nothing() {
        let (mut free, mut bounded) = (Sequence::new(None), Sequence::new(Some((0.0, 1.0))));
        for _ in 0..100 {
            free.add(1.0);
            bounded.add(1.0);
        }
        assert!(free.p(0.0) == 1.0 && free.interval(0.05).low.is_nan());
        assert!((0.9..0.97).contains(&bounded.interval(0.05).low));
    }
}
