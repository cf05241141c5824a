//! Estimates by the normal approximation how large a sample must be to detect a difference, at the
//! two-sided significance level `alpha` and with the chance `power`.
//!
//! A test reaches that power if the true difference, in standard errors, equals the critical value
//! plus the power's normal quantile. The standard error falls with the square root of the number of
//! *units*, which are independent observations such as trials or instances (Cohen, 1988).

use super::distribution::normal_critical;

/// Returns the standard normal quantile of `power`.
fn quantile(power: f64) -> f64 {
    // `normal_critical` takes the chance of both tails together.
    normal_critical(2.0 * (1.0 - power))
}

/// Returns the trials that each of two solvers needs to tell the success rates `a` and `b` apart. A
/// continuity correction brings the number close to an exact test's (Fleiss, Tytun and Ury, 1980).
/// The result is not finite for equal rates.
pub fn trials_for_rates([a, b]: [f64; 2], alpha: f64, power: f64) -> f64 {
    let (mean, gap) = ((a + b) / 2.0, (a - b).abs());
    let root = normal_critical(alpha) * (2.0 * mean * (1.0 - mean)).sqrt()
        + quantile(power) * (a * (1.0 - a) + b * (1.0 - b)).sqrt();
    let uncorrected = root * root / (gap * gap);
    let factor = 1.0 + (1.0 + 4.0 / (uncorrected * gap)).sqrt();
    (uncorrected / 4.0 * factor * factor).ceil()
}

/// Returns the number of units needed to detect `difference`, given that `units` units estimated it
/// with the standard error `error`.
pub fn units_for_difference(
    units: usize,
    error: f64,
    difference: f64,
    alpha: f64,
    power: f64,
) -> f64 {
    let ratio = (normal_critical(alpha) + quantile(power)) * error / difference;
    (units as f64 * ratio * ratio).ceil()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sample_sizes_are_the_textbook_ones() {
        // Fleiss, Statistical Methods for Rates and Proportions, the table of sample sizes.
        assert_eq!(trials_for_rates([0.5, 0.6], 0.05, 0.8), 408.0);
        // A shift of a tenth of a standard deviation takes 785 values.
        assert_eq!(units_for_difference(100, 0.1, 0.1, 0.05, 0.8), 785.0);
    }
}
