//! The statistical methods that `analysis` applies to results. They take plain numbers, and give
//! estimates, intervals and p-values. They read no files and know nothing of experiments. Every
//! p-value is two-sided, and an interval at `alpha` has the confidence level `1 - alpha`.
//!
//! This file has the shared [`Interval`] and [`Estimate`]. Read `mean` next.
//!
//! - `mean`: means, quantiles, t intervals and t-tests.
//! - `proportion`: intervals and exact tests for success rates.
//! - `rank`, `brunner_munzel`: rank tests of two samples. `permutation` guards their
//!   approximations.
//! - `placements`, `dominance`: Cliff's delta, for two samples and within strata.
//! - `friedman`: ranks of several solvers over several problems.
//! - `survival`, `ert`: the effort until success, when some runs never succeed.
//! - `crossed`: means over instances that share their seeds.
//! - `sequence`: intervals that stay valid while results keep coming in.
//! - `rare`: allowances for rare bad runs.
//! - `sensitivity`: the share of the variance that each factor explains.
//! - `growth`: power laws and exponentials, fitted against a size.
//! - `correction`: Holm's adjustment for multiple tests.
//! - `power`: sample sizes.
//! - `distribution`: tail probabilities and quantiles.
//! - `rounding`: ties between numbers that differ only by rounding.

pub mod brunner_munzel;
pub mod correction;
pub mod crossed;
pub mod distribution;
pub mod dominance;
pub mod ert;
pub mod friedman;
pub mod growth;
pub mod mean;
mod permutation;
mod placements;
pub mod power;
pub mod proportion;
pub mod rank;
pub mod rare;
pub mod rounding;
pub mod sensitivity;
pub mod sequence;
pub mod survival;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    /// The interval for data that give no bounds. A CSV file has empty fields for it.
    pub const UNKNOWN: Self = Self { low: f64::NAN, high: f64::NAN };

    pub fn around(centre: f64, half_width: f64) -> Self {
        Self { low: centre - half_width, high: centre + half_width }
    }

    /// Returns the smallest interval that contains both. It is unknown if either is.
    pub fn covering(self, other: Self) -> Self {
        match self.low.is_nan() || other.low.is_nan() {
            true => Self::UNKNOWN,
            false => Self { low: self.low.min(other.low), high: self.high.max(other.high) },
        }
    }

    pub fn half_width(self) -> f64 {
        (self.high - self.low) / 2.0
    }

    pub fn clamped(self, low: f64, high: f64) -> Self {
        Self { low: self.low.clamp(low, high), high: self.high.clamp(low, high) }
    }
}

/// A value with its interval. NaN stands for "does not apply".
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    pub interval: Interval,
}

impl Estimate {
    pub const NONE: Self = Self { value: f64::NAN, interval: Interval::UNKNOWN };

    /// Clamps the interval, but not the value, to `least..=most`.
    pub fn confine(&mut self, least: f64, most: f64) {
        self.interval = self.interval.clamped(least, most);
    }

    /// Negates the value and the interval. Subtracting from zero avoids a negative zero.
    #[must_use]
    pub fn negated(self) -> Self {
        let Interval { low, high } = self.interval;
        Self { value: 0.0 - self.value, interval: Interval { low: 0.0 - high, high: 0.0 - low } }
    }

    /// Moves both ends of the interval `factor` times as far from the value.
    pub fn stretch(&mut self, factor: f64) {
        let moved = |end: f64| self.value + factor * (end - self.value);
        self.interval = Interval { low: moved(self.interval.low), high: moved(self.interval.high) };
    }

    pub fn exact(value: f64) -> Self {
        Self { value, interval: Interval { low: value, high: value } }
    }
}

#[cfg(test)]
mod tests;
