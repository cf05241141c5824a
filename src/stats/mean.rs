//! Means with their t intervals and tests, and quantiles.
//!
//! A mean over its standard error follows Student's (1908) t for normal values, and nearly so for
//! many others. A paired test is that of the mean difference. Two independent means get Welch's
//! (1947) test, with Satterthwaite's degrees of freedom, which assumes no equal spreads.

use super::distribution::{normal_critical, t_critical, t_tail};
use super::{Estimate, Interval};

/// An estimate with its standard error and that error's degrees of freedom. The mean of a single
/// value has a NaN error.
#[derive(Clone, Copy, Debug)]
pub struct Mean {
    pub value: f64,
    pub error: f64,
    pub df: f64,
}

/// Returns the arithmetic mean, or NaN for no values.
pub fn average(values: &[f64]) -> f64 {
    let (count, first) = (values.len() as f64, values.first().copied().unwrap_or(f64::NAN));
    // Equal values must give that very value, and so a spread of exactly zero.
    if values.iter().all(|&value| value == first) {
        return first;
    }
    match values.iter().sum::<f64>() / count {
        plain if plain.is_finite() => plain,
        // The sum may overflow where the mean does not.
        _ => values.iter().map(|value| value / count).sum(),
    }
}

/// Returns the sample standard deviation, or NaN for fewer than two values.
pub fn deviation(values: &[f64]) -> f64 {
    deviation_from(average(values), values)
}

/// Returns the sample standard deviation of `values`, whose mean is `centre`.
fn deviation_from(centre: f64, values: &[f64]) -> f64 {
    if values.len() < 2 {
        return f64::NAN;
    }
    let in_units_of = |scale: f64| {
        let distances = values.iter().map(|value| value / scale - centre / scale);
        let squares: f64 = distances.map(|distance| distance * distance).sum();
        scale * (squares / (values.len() - 1) as f64).sqrt()
    };
    match in_units_of(1.0) {
        // Squares overflow long before the values do.
        f64::INFINITY => in_units_of(values.iter().fold(0.0, |most, value| value.abs().max(most))),
        plain => plain,
    }
}

/// Returns the quantile at `share` (0 to 1) of ascending values, or NaN for none. It interpolates
/// linearly, as NumPy and R do by default.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    let Some(last) = sorted.len().checked_sub(1) else { return f64::NAN };
    let position = share * last as f64;
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    match above - below {
        _ if below == above => below,
        // The gap has overflowed or a value is infinite, so the two are weighted separately.
        f64::INFINITY => below * (1.0 - position.fract()) + above * position.fract(),
        gap => below + position.fract() * gap,
    }
}

impl Mean {
    pub fn of(values: &[f64]) -> Self {
        let (count, value) = (values.len() as f64, average(values));
        Self { value, error: deviation_from(value, values) / count.sqrt(), df: count - 1.0 }
    }

    /// Returns the difference of two independent estimates, with Welch's degrees of freedom.
    pub fn minus(self, other: Self) -> Self {
        // The squares of huge errors are squared again, and would overflow.
        let largest = self.error.max(other.error);
        let scale = if largest > 1e50 { largest } else { 1.0 };
        let [a, b] = [self.error, other.error].map(|error| (error / scale) * (error / scale));
        let df = (a + b) * (a + b) / (a * a / self.df + b * b / other.df);
        // The formula gives NaN if both errors are zero, or one is unknown.
        let df = if df.is_nan() { self.df.min(other.df) } else { df };
        Self { value: self.value - other.value, error: scale * (a + b).sqrt(), df }
    }

    /// Returns the t interval at the confidence level `1 - alpha`.
    pub fn interval(self, alpha: f64) -> Interval {
        match self.error {
            0.0 => Interval::around(self.value, 0.0),
            error if error.is_finite() => {
                Interval::around(self.value, t_critical(alpha, self.df) * error)
            }
            _ => Interval::UNKNOWN,
        }
    }

    /// Returns the two-sided p-value of the t-test against zero, or 1 if the error is unknown.
    pub fn p(self) -> f64 {
        let t = (self.value / self.error).abs();
        if t.is_nan() { 1.0 } else { 2.0 * t_tail(t, self.df) }
    }
}

/// Returns the t interval of the mean, extended towards the long tail by the Cornish-Fisher term
/// for skewness. A sample that has missed part of that tail has too low a mean and too small a
/// spread.
pub fn skewed_interval(values: &[f64], alpha: f64) -> Interval {
    let mean = Mean::of(values);
    let plain = mean.interval(alpha);
    let deviations = || values.iter().map(|value| value - mean.value);
    let squares: f64 = deviations().map(|d| d * d).sum();
    // This is the skewness of the mean: that of the values, over the root of their number.
    let skewness = deviations().map(|d| d * d * d).sum::<f64>() / (squares * squares.sqrt());
    let z = normal_critical(alpha);
    match skewness * (2.0 * z * z + 1.0) / 6.0 * mean.error {
        shift if shift.is_finite() => {
            Interval { low: plain.low + shift.min(0.0), high: plain.high + shift.max(0.0) }
        }
        _ => plain,
    }
}

/// Returns a mean in units of the standard deviation (Cohen's d), with its large-sample interval.
/// `size` is the number of values whose mean would be as precise as `mean`, and `df` is the degrees
/// of freedom of `deviation`.
pub fn standardised(mean: f64, deviation: f64, size: f64, df: f64, alpha: f64) -> Estimate {
    let effect = mean / deviation;
    if !effect.is_finite() {
        return Estimate::NONE;
    }
    let error = (1.0 / size + effect * effect / (2.0 * df)).sqrt();
    Estimate { value: effect, interval: Mean { value: effect, error, df }.interval(alpha) }
}

/// Returns the factor by which the error of a mean over `count` train/test splits of one data set
/// exceeds that of independent values. Each split tests on `test_share` of the data (Nadeau and
/// Bengio, 2003).
pub fn resampling_factor(count: f64, test_share: f64) -> f64 {
    (1.0 + count * test_share / (1.0 - test_share)).sqrt()
}

/// Returns the mean of the middle half of ascending values, as SciPy's `trim_mean` gives it.
pub fn interquartile_mean(sorted: &[f64]) -> f64 {
    let quarter = sorted.len() / 4;
    average(&sorted[quarter..sorted.len() - quarter])
}

/// Returns Fieller's (1954) interval of `a / b`, given the half-widths of the intervals of `a`, of
/// `b` and of `a - b`. It is unknown if the interval of `b` includes zero.
pub fn ratio_interval([a, b]: [f64; 2], half_widths: [f64; 3]) -> Interval {
    // These squares are proportional to the variances, relative to b.
    let [of_a, of_b, of_difference] = half_widths.map(|width| (width / b) * (width / b));
    // The ratio less 1 is the difference over b. Its bounds r solve
    // `quadratic * r^2 - 2 * linear * r + change^2 - of_difference = 0`. The covariance of the
    // difference with b follows from the three variances, because a is their sum.
    let (change, covariance) = ((a - b) / b, (of_a - of_b - of_difference) / 2.0);
    let (quadratic, linear) = (1.0 - of_b, change - covariance);
    // Rounding can leave this just below zero where `a` is a multiple of `b`.
    let discriminant = linear * linear - quadratic * (change * change - of_difference);
    let root = if discriminant < 0.0 { 0.0 } else { discriminant.sqrt() };
    if quadratic > 0.0 {
        Interval::around(1.0 + linear / quadratic, root / quadratic)
    } else {
        Interval::UNKNOWN
    }
}
