//! Rounds and formats numbers for tables, plots and sentences. The CSV files of a results directory
//! do not use this, and keep full precision.

use crate::analysis::dataset::{MetricId, ProblemData};
use crate::math::log10;
use crate::stats::Estimate;
use crate::text::grouped;

/// Writes `number` with `digits` significant digits, but never rounds away digits before the point
/// unless it uses an exponent. NaN gives an empty string.
pub fn rounded(number: f64, digits: i32) -> String {
    let size = number.abs();
    if !number.is_finite() {
        return if number.is_nan() { String::new() } else { number.to_string() };
    }
    if size != 0.0 && !(1e-5..1e12).contains(&size) {
        return format!("{number:.*e}", (digits - 1).max(0) as usize);
    }
    // The logarithm of zero is minus infinity, so it needs a floor before it becomes an integer.
    let decimals = (digits - 1 - log10(size).floor().max(-20.0) as i32).max(0) as usize;
    if decimals == 0 || number.fract() == 0.0 {
        return format!("{}{}", if number < 0.0 { "-" } else { "" }, grouped(size.round() as u64));
    }
    format!("{number:.decimals$}")
}

/// Writes a share from 0 to 1 as a percentage with one decimal. NaN gives an empty string.
pub fn percent(share: f64) -> String {
    let text = format!("{:.1}%", 100.0 * share);
    // Rounding must not turn "nearly all" into "all".
    match text.as_str() {
        "100.0%" if share < 1.0 => ">99.9%".to_owned(),
        "0.0%" if share > 0.0 => "<0.1%".to_owned(),
        _ if share.is_nan() => String::new(),
        _ => text,
    }
}

/// How the values of a metric are written.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Plain,
    /// A percentage from 0% to 100%.
    Rate,
    /// A percentage of any size, such as the gap to a best known value.
    Gap,
    /// A multiple of the best value, such as `1.25×`.
    Ratio,
}

impl Style {
    pub fn of(problem: &ProblemData, metric: MetricId) -> Self {
        match metric {
            _ if metric.is_rate() => Self::Rate,
            _ if problem.is_gap(metric) => Self::Gap,
            _ => Self::Plain,
        }
    }

    /// Writes a value that has no interval. Rates and gaps are given as shares.
    pub fn show(self, value: f64) -> String {
        match self {
            _ if value.is_nan() => String::new(),
            Self::Plain => rounded(value, 4),
            Self::Rate => percent(value),
            // Rounding must not turn a small gap, or a new record, into none.
            Self::Gap if value > 0.0 && value < 5e-5 => "<0.01%".to_owned(),
            Self::Gap if value < 0.0 && value > -5e-5 => rounded(100.0 * value, 1) + "%",
            Self::Gap if value.abs() < 10.0 => format!("{:.2}%", 100.0 * value),
            Self::Gap => rounded(100.0 * value, 3) + "%",
            Self::Ratio => rounded(value, 4) + "×",
        }
    }
}

/// Writes a value and its interval, with as many digits as the interval's width calls for.
pub fn estimate(estimate: Estimate, style: Style) -> [String; 2] {
    let Estimate { value, interval } = estimate;
    // `precision` is the number of leading digits that the interval leaves certain, and three more
    // are shown. This applies to the numbers that `decimals` does not suit.
    let precision = log10(value.abs() / (interval.high - interval.low));
    let digits = if precision.is_finite() { (precision as i32 + 3).clamp(3, 8) } else { 4 };
    // Unless they are very large or small, the value and both ends get the same decimals, enough
    // for two digits of half the width.
    let decimals = 1.0 - log10((interval.high - interval.low) / 2.0).floor();
    let show = |number: f64| match style {
        Style::Rate | Style::Gap => style.show(number),
        // A cell that is best on every instance has a ratio of exactly 1, which `rounded` would
        // write without decimals.
        Style::Ratio if number == 1.0 && interval.high == 1.0 => "1.000".to_owned(),
        _ if (1.0..=7.0).contains(&decimals) && number.abs() < 1e3 => {
            format!("{number:.*}", decimals as usize)
        }
        _ => rounded(number, digits),
    };
    let has_interval = interval.low < interval.high;
    [
        show(value) + if style == Style::Ratio && !value.is_nan() { "×" } else { "" },
        if has_interval {
            format!("[{}, {}]", show(interval.low), show(interval.high))
        } else {
            String::new()
        },
    ]
}

pub fn p_value(p: f64) -> String {
    if p < 0.001 { "< 0.001".to_owned() } else { format!("{p:.3}") }
}

/// `p = 0.012` or `p < 0.001`.
pub fn p_phrase(p: f64) -> String {
    format!("p {}{}", if p < 0.001 { "" } else { "= " }, p_value(p))
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{} µs", rounded(seconds * 1e6, 3)),
        ..1.0 => format!("{} ms", rounded(seconds * 1e3, 3)),
        _ => format!("{} s", rounded(seconds, 3)),
    }
}

/// Writes seconds to three digits and without a unit. The text is empty unless they are finite.
pub fn seconds(seconds: f64) -> String {
    if seconds.is_finite() { rounded(seconds, 3) } else { String::new() }
}

/// Writes the confidence level for `alpha`, such as `95%` for `0.05`. The rounding removes the
/// error of floating-point subtraction.
pub fn level(alpha: f64) -> String {
    format!("{}%", (1e9 * (1.0 - alpha)).round() / 1e7)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_keeps_what_matters() {
        let shown = [0.0, 12345.6, -0.049444, 3.0, 2.5e-7, f64::INFINITY].map(|n| rounded(n, 3));
        assert_eq!(shown, ["0", "12,346", "-0.0494", "3", "2.50e-7", "inf"]);
        assert_eq!([1.0, 0.99999, 0.0001].map(percent), ["100.0%", ">99.9%", "<0.1%"]);
        let mut mean = Estimate { value: 0.02, ..Estimate::NONE };
        (mean.interval.low, mean.interval.high) = (0.0014, 0.0396);
        assert_eq!(estimate(mean, Style::Plain), ["0.020", "[0.001, 0.040]"]);
    }
}
