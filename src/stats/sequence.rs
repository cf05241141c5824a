//! Confidence sequences: intervals and p-values for a mean that stay valid however often one looks
//! at them while values come in. The rules that stop an experiment early rely on them.
//!
//! Each rests on a martingale that starts at 1 and is fair if the mean is the one tested. By
//! Ville's (1939) inequality, the chance that it ever reaches 1/alpha is at most alpha. For bounded
//! values the martingale is the wealth of gamblers who bet against that mean (Waudby-Smith and
//! Ramdas, 2024). For a median they bet on which side of it each value falls, which is a sign test.
//! For normal values it is a mixture of likelihood ratios of t (Lai, 1976).

use std::collections::BTreeMap;

use super::Interval;
use super::mean::quantile;
use crate::math::{exp, ln};

/// For each of several gamblers, the share of its wealth that it stakes on every value. A gambler
/// with a large stake soon detects a large effect, and one with a small stake detects a small
/// effect in the end.
const BETS: [f64; 8] = [0.9, 0.6, 0.35, 0.2, 0.1, 0.05, 0.02, 0.008];
/// The precision of the normal mixture's prior. The mixture is tightest for an effect of about `1 /
/// sqrt(PRIOR_PRECISION)` standard deviations.
const PRIOR_PRECISION: f64 = 4.0;
/// The normal mixture decides nothing on fewer values than this, whose spread is too uncertain.
const LEAST_VALUES: usize = 20;

/// What is known about the values in advance.
#[derive(Clone, Copy)]
pub enum Prior {
    /// The values lie within these bounds. The guarantee is then exact for any distribution.
    Bounded(f64, f64),
    /// The guarantee is for normal values. To allow for [rare bad runs](super::rare), nothing is
    /// decided on fewer than `least_values`, and the test must also hold with one more extreme
    /// value. With `needs_spread`, nothing is decided while all values are equal.
    Unbounded { least_values: usize, needs_spread: bool },
    /// Nothing is known. The sequence is then for the median, and exact for any distribution.
    Median,
}

/// The count, the mean and the sum of squared deviations of some values.
#[derive(Clone, Copy, Default)]
struct RunningMoments {
    size: f64,
    mean: f64,
    squares: f64,
}

impl RunningMoments {
    /// Adds a value by Welford's update.
    fn with(self, value: f64) -> Self {
        let (size, deviation) = (self.size + 1.0, value - self.mean);
        let mean = self.mean + deviation / size;
        Self { size, mean, squares: self.squares + deviation * (value - mean) }
    }

    /// Returns whether all values are equal up to rounding.
    fn is_flat(self) -> bool {
        self.squares.sqrt() <= 1e-12 * self.mean.abs()
    }

    /// Returns Lai's mixture of likelihood ratios against the true mean being `mean`.
    fn evidence_against(self, mean: f64) -> f64 {
        let Self { size, squares, .. } = self;
        let shift = size * (self.mean - mean) * (self.mean - mean);
        let shrink = PRIOR_PRECISION / (size + PRIOR_PRECISION);
        match shift {
            0.0 => shrink.sqrt(),
            _ => {
                shrink.sqrt() * exp(size / 2.0 * ln((squares + shift) / (squares + shrink * shift)))
            }
        }
    }
}

/// A confidence sequence for the mean of the values added so far.
#[derive(Clone)]
pub struct Sequence {
    prior: Prior,
    /// How often each value has occurred, keyed by its bits. It is kept only for bounded values.
    counts: BTreeMap<u64, f64>,
    /// The values in ascending order. They are kept only for a median.
    sorted: Vec<f64>,
    moments: RunningMoments,
    lowest: f64,
    highest: f64,
}

impl Sequence {
    pub fn new(prior: Prior) -> Self {
        let (counts, sorted, moments) = Default::default();
        Self { prior, counts, sorted, moments, lowest: f64::INFINITY, highest: f64::NEG_INFINITY }
    }

    /// Adds a value. NaN is ignored.
    pub fn add(&mut self, value: f64) {
        if value.is_nan() {
            return;
        }
        self.moments = self.moments.with(value);
        (self.lowest, self.highest) = (self.lowest.min(value), self.highest.max(value));
        match self.prior {
            Prior::Bounded(..) => *self.counts.entry(value.to_bits()).or_default() += 1.0,
            Prior::Median => self.sorted.insert(self.sorted.partition_point(|&x| x < value), value),
            Prior::Unbounded { .. } => {}
        }
    }

    pub fn size(&self) -> usize {
        self.moments.size as usize
    }

    pub fn mean(&self) -> f64 {
        if self.size() > 0 { self.moments.mean } else { f64::NAN }
    }

    /// Returns the estimate of what the sequence is for: the mean, or the median.
    pub fn centre(&self) -> f64 {
        if self.sorted.is_empty() { self.mean() } else { quantile(&self.sorted, 0.5) }
    }

    /// Returns the lowest value and the highest.
    pub fn range(&self) -> [f64; 2] {
        [self.lowest, self.highest]
    }

    /// Returns how many values are needed in all before anything can be decided, or `None` if there
    /// are enough.
    pub fn waits_for(&self) -> Option<usize> {
        let Prior::Unbounded { least_values, .. } = self.prior else { return None };
        Some(least_values.max(LEAST_VALUES)).filter(|&least| self.size() < least)
    }

    /// Returns the two-sided p-value for the true mean being `mean`. It is valid whenever one
    /// stops.
    pub fn p(&self, mean: f64) -> f64 {
        let is_above = self.moments.mean > mean;
        let evidence = match self.prior {
            // Half of the starting wealth is bet on each side, and only the side of the observed
            // mean is counted.
            Prior::Bounded(low, high) => self.wealth(mean, if is_above { low } else { high }) / 2.0,
            Prior::Median => {
                let below = self.sorted.partition_point(|&value| value < mean);
                let above = self.size() - self.sorted.partition_point(|&value| value <= mean);
                self.wealth_by_signs(below.max(above)) / 2.0
            }
            _ if self.waits_for().is_some() => 0.0,
            Prior::Unbounded { needs_spread: true, .. } if self.moments.is_flat() => 0.0,
            Prior::Unbounded { .. } => {
                // Add once more the value that speaks most against the observed side.
                let cautious = self.moments.with(if is_above { self.lowest } else { self.highest });
                let is_overturned = (cautious.mean > mean) != is_above;
                let evidence =
                    self.moments.evidence_against(mean).min(cautious.evidence_against(mean));
                if is_overturned { 0.0 } else { evidence }
            }
        };
        (1.0 / evidence).min(1.0)
    }

    /// Returns the gamblers' average wealth after betting that the true mean is further from
    /// `bound` than `mean` is.
    fn wealth(&self, mean: f64, bound: f64) -> f64 {
        // No bet is defined if `mean` is at or beyond the bound. The true mean can then equal it
        // only if every value does, so any difference is proof against it.
        if (mean - bound) * (self.moments.mean - bound) <= 0.0 {
            return if mean == self.moments.mean || self.size() == 0 { 0.0 } else { f64::INFINITY };
        }
        let wealth = |bet: f64| {
            let gain = |(&bits, count): (&u64, &f64)| {
                // The bet is scaled so that a value at `bound` loses exactly the stake.
                count * ln(1.0 + bet * (f64::from_bits(bits) - mean) / (mean - bound))
            };
            exp(self.counts.iter().map(gain).sum())
        };
        BETS.into_iter().map(wealth).sum::<f64>() / BETS.len() as f64
    }

    /// Returns the gamblers' average wealth after even bets on all values, `won` of which were won.
    fn wealth_by_signs(&self, won: usize) -> f64 {
        let (won, lost) = (won as f64, (self.size() - won) as f64);
        let wealth = |bet: f64| exp(won * ln(1.0 + bet) + lost * ln(1.0 - bet));
        BETS.into_iter().map(wealth).sum::<f64>() / BETS.len() as f64
    }

    /// Finds the means or medians that [`Sequence::p`] does not reject at `alpha`.
    pub fn interval(&self, alpha: f64) -> Interval {
        let RunningMoments { size, mean, squares } = self.moments;
        // Without bounds, the search starts a thousand standard deviations away. If even that is
        // not rejected, there is no interval.
        let reach = 1e3 * (squares / size).sqrt();
        let (low, high) = match self.prior {
            Prior::Bounded(low, high) => (low, high),
            // A median is rejected if this many values lie on one side of it.
            Prior::Median => {
                let rejects = |&won: &usize| self.wealth_by_signs(won) * alpha >= 2.0;
                let Some(won) = (self.size() / 2 + 1..=self.size()).find(rejects) else {
                    return Interval::UNKNOWN;
                };
                return Interval {
                    low: self.sorted[self.size() - won],
                    high: self.sorted[won - 1],
                };
            }
            Prior::Unbounded { .. } if self.p(mean + reach) > alpha => return Interval::UNKNOWN,
            Prior::Unbounded { .. } => (mean - reach, mean + reach),
        };
        let edge = |mut outside: f64| {
            let mut inside = mean;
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
    use super::{Prior, Sequence};

    /// The chance that fair signs ever reject, by dynamic programming over all their paths.
    #[test]
    fn a_median_is_rejected_at_any_look_with_at_most_the_level() {
        let (mut open_paths, mut rejected) = (vec![1.0], 0.0);
        for size in 1..=300 {
            open_paths.push(0.0);
            for above in (0..=size).rev() {
                let from_below = if above > 0 { open_paths[above - 1] } else { 0.0 };
                open_paths[above] = (open_paths[above] + from_below) / 2.0;
            }
            for (above, chance) in open_paths.iter_mut().enumerate() {
                let mut signs = Sequence::new(Prior::Median);
                (0..size).for_each(|place| signs.add(if place < above { 1.0 } else { -1.0 }));
                let interval = signs.interval(0.05);
                assert_eq!(signs.p(0.0) <= 0.05, interval.low > 0.0 || interval.high < 0.0);
                if signs.p(0.0) <= 0.05 {
                    rejected += std::mem::take(chance);
                }
            }
        }
        assert!((0.01..0.05).contains(&rejected), "{rejected}");
    }

    #[test]
    fn equal_values_without_bounds_prove_nothing() {
        let mut free = Sequence::new(Prior::Unbounded { least_values: 0, needs_spread: true });
        let mut bounded = Sequence::new(Prior::Bounded(0.0, 1.0));
        for _ in 0..100 {
            free.add(1.0);
            bounded.add(1.0);
        }
        assert!(free.p(0.0) == 1.0 && free.interval(0.05).low.is_nan());
        assert!((0.9..0.97).contains(&bounded.interval(0.05).low));
    }
}
