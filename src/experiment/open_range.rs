//! A parameter's range without a step or a count, such as `{ from = 0.1, to = 10, log = true }`.
//!
//! Random sampling and tuning choose a coordinate from 0 to 1, which this file maps to a value.
//! Values are rounded to a few digits, so that labels stay short and can be typed again.

use crate::math::{exp, ln, log10, pow};

/// Values on a linear scale are rounded so that a range has between 10^3 and 10^4 of them.
const LINEAR_DIGITS: f64 = 3.0;
/// The significant digits on a logarithmic scale that spans a factor of ten or more.
const LOG_DIGITS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum RangeScale {
    Linear,
    Log,
}

#[derive(Clone, Copy)]
pub struct OpenRange {
    /// The lower end.
    pub from: f64,
    pub to: f64,
    pub scale: RangeScale,
    /// Whether the range has only whole numbers.
    pub is_whole: bool,
}

impl OpenRange {
    /// Returns the ends on the range's scale. A range of whole numbers is widened by a half on each
    /// side, so that its first and last number get their full share of the coordinates.
    fn ends(self) -> (f64, f64) {
        let margin = if self.is_whole { 0.5 } else { 0.0 };
        (self.scaled(self.from - margin), self.scaled(self.to + margin))
    }

    fn scaled(self, value: f64) -> f64 {
        if self.scale == RangeScale::Log { ln(value) } else { value }
    }

    /// The value at a `coordinate` from 0 to 1.
    pub fn at(self, coordinate: f64) -> f64 {
        let (low, high) = self.ends();
        let scaled = low + coordinate * (high - low);
        let exact = if self.scale == RangeScale::Log { exp(scaled) } else { scaled };
        // Adding zero turns -0 into 0.
        self.rounded(exact).clamp(self.from, self.to) + 0.0
    }

    fn rounded(self, value: f64) -> f64 {
        if self.is_whole {
            return value.round();
        } else if self.scale == RangeScale::Log && self.to >= 10.0 * self.from {
            return format!("{value:.*e}", LOG_DIGITS - 1).parse().unwrap_or(value);
        }
        // A log range of less than a factor of ten is rounded like a linear one: to a multiple of
        // 10^exponent.
        let exponent = log10(self.to - self.from).floor() - LINEAR_DIGITS;
        let steps = (value / pow(10.0, exponent)).round();
        // Through text, it becomes the number that a user would get by typing those digits.
        format!("{steps}e{exponent}").parse().unwrap_or(value)
    }

    /// The inverse of [`OpenRange::at`]. Returns `None` for a value outside the range.
    pub fn coordinate_of(self, value: f64) -> Option<f64> {
        let (low, high) = self.ends();
        (self.from..=self.to).contains(&value).then(|| (self.scaled(value) - low) / (high - low))
    }

    /// Returns how many different values the range has: exactly for whole numbers, and otherwise as
    /// an order of magnitude.
    pub fn levels(self) -> f64 {
        if self.is_whole { self.to - self.from + 1.0 } else { pow(10.0, LINEAR_DIGITS) }
    }
}

#[cfg(test)]
mod tests {
    use super::{OpenRange, RangeScale};

    #[test]
    fn values_have_few_digits_and_stay_inside() {
        let at = |from, to, scale, coordinate| {
            OpenRange { from, to, scale, is_whole: false }.at(coordinate).to_string()
        };
        assert_eq!(at(0.8, 0.999, RangeScale::Linear, 1.0 / 3.0), "0.8663");
        assert_eq!(at(1e-4, 1.0, RangeScale::Log, 1.0 / 3.0), "0.00215");
        assert_eq!(at(-5e6, 5e6, RangeScale::Linear, 1.0 / 3.0), "-1670000");
        assert_eq!(at(-1.0, 1.0, RangeScale::Linear, 0.499_999), "0");
        assert_eq!(at(0.0, 1.23456, RangeScale::Linear, 1.0), "1.23456");
    }

    #[test]
    fn whole_numbers_are_equally_likely_at_the_ends_too() {
        let range = OpenRange { from: 1.0, to: 4.0, scale: RangeScale::Linear, is_whole: true };
        let drawn: Vec<f64> = (0..8).map(|step| range.at((f64::from(step) + 0.5) / 8.0)).collect();
        assert_eq!(drawn, [1.0, 1.0, 2.0, 2.0, 3.0, 3.0, 4.0, 4.0]);
    }
}
