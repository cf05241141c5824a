//! Fits a power law and an exponential to positive values against a size, and tests whether the
//! data reject either.
//!
//! Both are straight lines through the logarithms of the values, fitted by least squares: a power
//! law against the logarithm of the size, and an exponential against the size itself.
//!
//! Running times often scatter more at some sizes than at others. So each variance is the larger of
//! the classical one and MacKinnon and White's HC3, which allows for that but is erratic with few
//! points.
//!
//! Neither model is a special case of the other. They are judged by the encompassing test: a model
//! is rejected if adding the other's term to it improves the fit significantly.

use super::distribution::{t_critical, t_tail};
use super::mean::average;
use super::{Estimate, Interval};
use crate::math::{dot, exp, ln};

/// With fewer different sizes, the two models together pass through the mean of each size, and
/// nothing could show that both are wrong.
pub const LEAST_SIZES: usize = 4;
/// A residual of a logarithm that is smaller than this is taken for a rounding error.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GrowthModel {
    /// `a · size^exponent`
    PowerLaw,
    /// `a · base^size`
    Exponential,
}

impl GrowthModel {
    fn term(self, size: f64) -> f64 {
        match self {
            Self::PowerLaw => ln(size),
            Self::Exponential => size,
        }
    }
}

/// A least-squares fit with an intercept.
struct Regression {
    /// Orthonormal columns that span the constant and the terms, in that order.
    basis: Vec<Vec<f64>>,
    /// The length of what the earlier columns leave of the last term.
    last_length: f64,
    residuals: Vec<f64>,
}

impl Regression {
    fn of(terms: &[&[f64]], values: &[f64]) -> Self {
        let without_projections = |column: &[f64], basis: &[Vec<f64>]| {
            let mut rest = column.to_vec();
            for axis in basis {
                let projection = dot(&rest, axis);
                rest.iter_mut().zip(axis).for_each(|(entry, axis)| *entry -= projection * axis);
            }
            rest
        };
        let (mut basis, mut last_length) = (Vec::new(), 0.0);
        for term in [&vec![1.0; values.len()][..]].iter().chain(terms) {
            let rest = without_projections(term, &basis);
            last_length = dot(&rest, &rest).sqrt();
            basis.push(rest.iter().map(|entry| entry / last_length).collect());
        }
        Self { residuals: without_projections(values, &basis), basis, last_length }
    }

    fn degrees_of_freedom(&self) -> f64 {
        (self.residuals.len() - self.basis.len()) as f64
    }

    fn squared_error(&self) -> f64 {
        dot(&self.residuals, &self.residuals)
    }

    /// The weights of the values in the coefficient of the last term.
    fn slope_weights(&self) -> Vec<f64> {
        self.basis[self.basis.len() - 1].iter().map(|entry| entry / self.last_length).collect()
    }

    /// The standard error of the sum of the values with these `weights`.
    fn standard_error(&self, weights: &[f64]) -> f64 {
        let mean_square = self.squared_error() / self.degrees_of_freedom();
        let classical = mean_square.max(ROUNDING * ROUNDING) * dot(weights, weights);
        let of_point = |(index, weight): (usize, &f64)| {
            let leverage: f64 = self.basis.iter().map(|axis| axis[index] * axis[index]).sum();
            let term = weight * self.residuals[index] / (1.0 - leverage);
            term * term
        };
        classical.max(weights.iter().enumerate().map(of_point).sum()).sqrt()
    }
}

/// One model, fitted to the data.
pub struct FittedModel {
    pub model: GrowthModel,
    /// The p-value of the test that rejects this model.
    pub p: f64,
    regression: Regression,
    logarithms: Vec<f64>,
    mean_term: f64,
    /// The half-width of an interval, in standard errors.
    critical: f64,
}

impl FittedModel {
    /// The exponent of a power law, or the base of an exponential.
    pub fn parameter(&self) -> Estimate {
        let slope = self.estimate(&self.regression.slope_weights());
        if self.model == GrowthModel::PowerLaw { slope } else { exponentiated(slope) }
    }

    /// The fitted value at `size`, which is a geometric mean.
    pub fn at(&self, size: f64) -> Estimate {
        let (offset, count) = (self.model.term(size) - self.mean_term, self.logarithms.len());
        let slope_weights = self.regression.slope_weights().into_iter();
        let weights = slope_weights.map(|weight| 1.0 / count as f64 + offset * weight);
        exponentiated(self.estimate(&Vec::from_iter(weights)))
    }

    fn estimate(&self, weights: &[f64]) -> Estimate {
        let value = dot(weights, &self.logarithms);
        if self.regression.residuals.iter().all(|residual| residual.abs() < ROUNDING) {
            return Estimate::exact(if value.abs() < ROUNDING { 0.0 } else { value });
        }
        let half_width = self.critical * self.regression.standard_error(weights);
        Estimate { value, interval: Interval::around(value, half_width) }
    }
}

fn exponentiated(Estimate { value, interval }: Estimate) -> Estimate {
    let interval = Interval { low: exp(interval.low), high: exp(interval.high) };
    Estimate { value: exp(value), interval }
}

/// Both models, fitted to the same data.
pub struct GrowthFit {
    pub power_law: FittedModel,
    pub exponential: FittedModel,
    alpha: f64,
}

impl GrowthFit {
    /// Fits independent `points`, each a size and a value, both positive and finite. Returns `None`
    /// if there are fewer than [`LEAST_SIZES`] different sizes.
    pub fn of(points: &[[f64; 2]], alpha: f64) -> Option<Self> {
        let mut sizes: Vec<f64> = points.iter().map(|[size, _]| *size).collect();
        sizes.sort_unstable_by(f64::total_cmp);
        sizes.dedup();
        if sizes.len() < LEAST_SIZES {
            return None;
        }
        let logarithms: Vec<f64> = points.iter().map(|&[_, value]| ln(value)).collect();
        let terms = |model: GrowthModel| -> Vec<f64> {
            points.iter().map(|&[size, _]| model.term(size)).collect()
        };
        let fit = |model: GrowthModel, other: GrowthModel| {
            let model_terms = terms(model);
            let regression = Regression::of(&[&model_terms], &logarithms);
            let joint = Regression::of(&[&model_terms, &terms(other)], &logarithms);
            let weights = joint.slope_weights();
            let t = dot(&weights, &regression.residuals) / joint.standard_error(&weights);
            FittedModel {
                model,
                // Sizes that are all but equal leave nothing to test.
                p: if t.is_finite() {
                    2.0 * t_tail(t.abs(), joint.degrees_of_freedom())
                } else {
                    1.0
                },
                critical: t_critical(alpha, regression.degrees_of_freedom()),
                mean_term: average(&model_terms),
                logarithms: logarithms.clone(),
                regression,
            }
        };
        Some(Self {
            power_law: fit(GrowthModel::PowerLaw, GrowthModel::Exponential),
            exponential: fit(GrowthModel::Exponential, GrowthModel::PowerLaw),
            alpha,
        })
    }

    /// Whether the data reject the power law, and whether they reject the exponential.
    pub fn rejections(&self) -> [bool; 2] {
        [self.power_law.p <= self.alpha, self.exponential.p <= self.alpha]
    }

    /// The only model that is not rejected, or else the one with the smaller squared error.
    pub fn chosen(&self) -> &FittedModel {
        let error = |model: &FittedModel| model.regression.squared_error();
        let is_exponential_closer =
            error(&self.exponential) + ROUNDING * ROUNDING < error(&self.power_law);
        match self.rejections() {
            [false, true] => &self.power_law,
            [true, false] => &self.exponential,
            _ if is_exponential_closer => &self.exponential,
            _ => &self.power_law,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::Rng;

    fn exact(sizes: &[f64], value: impl Fn(f64) -> f64) -> Option<GrowthFit> {
        GrowthFit::of(&Vec::from_iter(sizes.iter().map(|&size| [size, value(size)])), 0.05)
    }

    #[test]
    fn data_without_noise_give_their_own_model() {
        let sizes = [10.0, 20.0, 30.0, 50.0];
        let square = exact(&sizes, |size| 3.0 * size * size).unwrap();
        assert_eq!(square.rejections(), [false, true]);
        assert!((square.chosen().parameter().value - 2.0).abs() < 1e-12);
        let doubling = exact(&sizes, f64::exp2).unwrap();
        assert_eq!(doubling.rejections(), [true, false]);
        assert!((doubling.chosen().parameter().value - 2.0).abs() < 1e-12);
        let constant = exact(&sizes, |_| 7.0).unwrap();
        assert_eq!(constant.rejections(), [false, false]);
        assert_eq!(constant.chosen().parameter().value, 0.0);
        assert!(exact(&[10.0, 20.0, 30.0, 30.0, 30.0], |size| size).is_none());
    }

    #[test]
    fn the_interval_and_the_test_keep_their_level_where_the_scatter_grows() {
        const STUDIES: usize = 2_000;
        let mut rng = Rng::new(1);
        for instances in [1, 3, 20] {
            let (mut misses, mut rejections) = (0, 0);
            for _ in 0..STUDIES {
                let sizes = [10.0, 20.0, 40.0, 80.0, 160.0_f64].repeat(instances).into_iter();
                let point =
                    |size: f64| [size, size * size * exp(0.05 * size.sqrt() * rng.normal())];
                let fit = GrowthFit::of(&Vec::from_iter(sizes.map(point)), 0.05).unwrap();
                let Interval { low, high } = fit.power_law.parameter().interval;
                misses += usize::from(!(low..=high).contains(&2.0));
                rejections += usize::from(fit.rejections()[0]);
            }
            // A share of 5% has a standard error of 0.5% here.
            let most = STUDIES * 6 / 100;
            assert!(misses <= most && rejections <= most, "{instances}: {misses}, {rejections}");
        }
    }
}
