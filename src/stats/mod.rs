//! Pure statistics. Every p-value is two-sided, and an interval at `alpha` has level `1 - alpha`.

pub mod brunner_munzel;
pub mod correction;
pub mod crossed;
pub mod distribution;
pub mod dominance;
pub mod ert;
pub mod friedman;
pub mod mean;
mod permutation;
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
    /// Where the data give no bound. It is written as empty cells.
    pub const UNKNOWN: Self = Self { low: f64::NAN, high: f64::NAN };

    pub fn around(centre: f64, half_width: f64) -> Self {
        Self { low: centre - half_width, high: centre + half_width }
    }

    /// The least interval that holds both. It is unknown if either is.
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

    pub fn confine(&mut self, least: f64, most: f64) {
        self.interval = self.interval.clamped(least, most);
    }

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
