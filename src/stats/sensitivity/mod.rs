//! Splits the variance of a result into the shares that factors and pairs of factors explain
//! (Sobol, 1993). The analysis uses it to say how important each parameter of a solver is.
//!
//! A *factor* is a parameter, its *levels* are the values that it takes, and the *design* is the
//! set of combinations that were observed. A complete grid gets the analysis of variance in
//! `anova`. Any other design gets the sparse expansion in orthonormal polynomials in `expansion`,
//! whose squared coefficients are the shares (Sudret, 2008).

mod anova;
mod expansion;

use super::Interval;
use super::distribution::t_critical;
use super::mean::average;
use crate::math::dot;

/// An ordered factor with more levels than this is taken to be continuous.
pub const FEW_LEVELS: usize = 12;

pub struct VarianceFactor {
    /// The index of the level in each observation, or `None` where the factor has no value.
    pub levels: Vec<Option<usize>>,
    /// The number of levels.
    pub count: usize,
    /// Whether the levels have an order, so that neighbouring ones are alike.
    pub is_ordered: bool,
}

impl VarianceFactor {
    pub fn is_continuous(&self) -> bool {
        self.is_ordered && self.count > FEW_LEVELS
    }
}

/// What a part of the variance comes from. Factors are given by their indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum VarianceSource {
    /// The main effect of one factor.
    Alone(usize),
    /// The interaction of two factors, beyond their main effects.
    Pair(usize, usize),
    /// The noise of the observations, if the caller knows it.
    Noise,
    /// Interactions of three or more factors, effects too fine to be fitted, and unknown noise.
    Rest,
}

/// The share of the total variance, from 0 to 1, that one source explains.
pub struct VarianceShare {
    pub source: VarianceSource,
    pub value: f64,
    pub interval: Interval,
}

/// The result of `anova` or `expansion`. All variances are per observation.
struct VarianceFit {
    terms: Vec<VarianceTerm>,
    /// The variance that the terms leave unexplained.
    residual: f64,
    /// The error variance that limits the precision of the terms, or NaN if it cannot be estimated.
    error_variance: f64,
    /// The degrees of freedom of `error_variance`.
    freedom: f64,
    /// How much more variance a term may have, which the estimator has attributed to chance.
    overlooked: f64,
}

/// The variance that one factor or pair explains.
struct VarianceTerm {
    source: VarianceSource,
    variance: f64,
    /// The standard error of the term's share that is due to the design being a random sample.
    design_error: f64,
}

/// The average variance of the noise in one observation, with its degrees of freedom.
#[derive(Clone, Copy)]
pub struct Noise {
    pub variance: f64,
    pub freedom: f64,
}

/// Returns the share of each factor, of each pair, of the `noise` if it is given, and of the rest.
/// The shares add up to 1, unless there are too few values, which leaves those of the factors and
/// pairs NaN. The list is empty if `values` do not vary.
pub fn shares(
    factors: &[VarianceFactor],
    values: &[f64],
    noise: Option<Noise>,
    alpha: f64,
) -> Vec<VarianceShare> {
    let centre = average(values);
    let centred: Vec<f64> = values.iter().map(|value| value - centre).collect();
    let (count, squares) = (values.len() as f64, dot(&centred, &centred));
    // A spread of under 1e-12 of the mean is taken to be rounding.
    if !squares.is_normal() || squares <= 1e-24 * count * centre * centre {
        return Vec::new();
    }
    // Without repetitions, only smoothness tells the effect of a continuous factor from noise, so
    // even a complete grid needs the expansion.
    let is_smooth = noise.is_none() && factors.iter().any(VarianceFactor::is_continuous);
    let fit = match anova::is_complete(factors, values.len()) && !is_smooth {
        true => anova::fit(factors, &centred, noise),
        false => expansion::fit(factors, centred),
    };
    let explained: f64 = fit.terms.iter().map(|term| term.variance).sum();
    let total = explained + fit.residual;
    let critical = t_critical(alpha, fit.freedom.max(1.0));
    let share = |term: &VarianceTerm| {
        // The root of a sum of squares is about normal, even near zero.
        let (root, error) = (term.variance.sqrt(), critical * (fit.error_variance / count).sqrt());
        let (low, high) = ((root - error).max(0.0), root + error);
        let value = term.variance / total;
        // The error from the noise and that from the design add in squares.
        let widen = |by: f64| {
            (by * by + (critical * term.design_error) * (critical * term.design_error)).sqrt()
        };
        let above = widen((high * high + fit.overlooked) / total - value);
        let interval =
            Interval { low: value - widen(value - low * low / total), high: value + above };
        let interval = if error.is_nan() { Interval::UNKNOWN } else { interval.clamped(0.0, 1.0) };
        VarianceShare { source: term.source, value, interval }
    };
    let mut all: Vec<VarianceShare> = fit.terms.iter().map(share).collect();
    // If every term may explain anything from nothing to most of the variance, an estimate would
    // mislead.
    if all.iter().all(|share| share.interval.low == 0.0 && share.interval.high > 0.5) {
        all.iter_mut().for_each(|share| share.value = f64::NAN);
    }
    // The noise is a part of the residual, so it cannot be more than that.
    let known_noise = noise.map_or(0.0, |noise| noise.variance.min(fit.residual));
    let without_interval = |source, value: f64| VarianceShare {
        source,
        value: value / total,
        interval: Interval::UNKNOWN,
    };
    all.extend(noise.map(|_| without_interval(VarianceSource::Noise, known_noise)));
    all.push(without_interval(VarianceSource::Rest, fit.residual - known_noise));
    all
}

/// Yields each pair of indices below `count` once.
fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |first| (first + 1..count).map(move |second| (first, second)))
}

#[cfg(test)]
mod tests;
