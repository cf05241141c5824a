//! The parameter search's model: a Gaussian process (Rasmussen and Williams, 2006) that predicts
//! the mean score of a *candidate*, which is one configuration of a solver. Lower scores are
//! better. The inputs, or *features*, are one number for each parameter. The kernel is rational
//! quadratic: two candidates at the weighted squared distance d have the covariance
//! `amplitude / (1 + d)^2`, and `1 / (1 + d)` is their *nearness*. Each feature has a weight in d,
//! so the model learns to ignore parameters that have no effect.
//!
//! The model pools the noisy trials of neighbouring candidates, which merely giving the best
//! candidates more trials cannot do. It is written here because a library's sums might change their
//! order between releases, and with it the seeded results. The constants are part of those results
//! too. docs/reference/performance.md says on which functions they were chosen.

use super::matrix::{Cholesky, Triangle};
use crate::math::{dot, exp};
use crate::stats::mean::deviation;

/// One candidate's features and measured mean score.
pub struct TrainingPoint<'a> {
    /// The candidate's features, from [`Dimension::feature`](super::Dimension::feature).
    pub features: &'a [f64],
    pub mean: f64,
    /// The variance that noise gives `mean`.
    pub variance: f64,
}

/// A normal distribution, by its mean and standard deviation, that describes an uncertain value.
#[derive(Clone, Copy)]
pub struct Belief {
    pub mean: f64,
    pub deviation: f64,
}

impl Belief {
    /// Returns the value that lies `deviations` standard deviations above the mean.
    pub fn bound(self, deviations: f64) -> f64 {
        self.mean + deviations * self.deviation
    }
}

/// A positive hyperparameter of the kernel, with a log-normal prior. It follows the gradient of the
/// posterior by a form of Rprop (Riedmiller and Braun, 1993), which needs no learning rate.
#[derive(Clone, Copy)]
struct KernelHyperparameter {
    logarithm: f64,
    prior: Belief,
    /// The last change of the logarithm.
    step: f64,
}

impl KernelHyperparameter {
    /// Starts at the prior's mean. `mean` and `deviation` are those of the logarithm.
    fn new(mean: f64, deviation: f64) -> Self {
        Self { logarithm: mean, prior: Belief { mean, deviation }, step: 0.4 }
    }

    fn value(self) -> f64 {
        exp(self.logarithm)
    }

    /// Takes one step up the posterior. `slope` is the derivative of the log likelihood with
    /// respect to `logarithm`.
    fn climb(&mut self, slope: f64) {
        let Belief { mean, deviation } = self.prior;
        // Adding the slope of the log prior gives that of the log posterior.
        let slope = slope - (self.logarithm - mean) / (deviation * deviation);
        // Only the slope's sign counts. The step grows while it keeps its direction, and halves
        // when it turns.
        let growth = if slope * self.step > 0.0 { 1.3 } else { 0.5 };
        self.step = (self.step.abs() * growth).clamp(0.08, 0.8).copysign(slope);
        self.logarithm = (self.logarithm + self.step).clamp(-12.0, 9.0);
    }
}

/// The kernel's hyperparameters, which carry over from one fit to the next.
pub struct Kernel {
    /// The weight of each feature in the distance between two candidates.
    weights: Vec<KernelHyperparameter>,
    /// The prior variance of the part of a score that neighbours share.
    amplitude: KernelHyperparameter,
    /// The variance of the part of a score that is peculiar to one candidate, and says nothing
    /// about its neighbours.
    nugget: KernelHyperparameter,
}

impl Kernel {
    /// Creates a kernel. `log_weights` has the prior mean of the logarithm of each feature's
    /// weight.
    pub fn new(log_weights: impl Iterator<Item = f64>) -> Self {
        Self {
            weights: log_weights.map(|mean| KernelHyperparameter::new(mean, 1.5)).collect(),
            amplitude: KernelHyperparameter::new(1.3, 1.0),
            nugget: KernelHyperparameter::new(-7.0, 1.5),
        }
    }
}

/// Returns the squared distance in one feature, capped at 1. Any two different values of a
/// categorical parameter are thus 1 apart.
#[inline]
fn squared_gap(first: f64, second: f64) -> f64 {
    let square = (first - second) * (first - second);
    if square < 1.0 { square } else { 1.0 }
}

#[derive(Clone)]
pub struct GaussianProcess {
    /// For each feature, its value in each candidate.
    columns: Vec<Vec<f64>>,
    weights: Vec<f64>,
    amplitude: f64,
    /// The factorised covariance matrix of the candidates.
    factor: Cholesky,
    /// The constant prior mean, which is the prediction far from all candidates.
    prior_mean: f64,
    /// The inverse covariance matrix times the candidates' means minus `prior_mean`.
    coefficients: Vec<f64>,
    /// The posterior of each fitted candidate's true score, including its nugget.
    pub beliefs: Vec<Belief>,
    /// The share of the variance of the candidates' means that the model predicts when each is left
    /// out in turn (section 5.4.2 of Rasmussen and Williams).
    pub explained: f64,
}

impl GaussianProcess {
    /// Fits the model to `points`. It also moves `kernel` one step towards the hyperparameters that
    /// explain the points best.
    pub fn fit(kernel: &mut Kernel, points: &[TrainingPoint<'_>]) -> Self {
        let column = |feature: usize| points.iter().map(|point| point.features[feature]).collect();
        let columns: Vec<Vec<f64>> = (0..kernel.weights.len()).map(column).collect();
        let weights: Vec<f64> = kernel.weights.iter().map(|weight| weight.value()).collect();
        let (amplitude, nugget) = (kernel.amplitude.value(), kernel.nugget.value());

        let near = |(row, point): (usize, &TrainingPoint<'_>)| {
            nearness(&columns, &weights, point.features, row + 1)
        };
        let nearnesses: Triangle = points.iter().enumerate().map(near).collect();
        let covariance = |(near, point): (&Vec<f64>, &TrainingPoint<'_>)| {
            let mut row: Vec<f64> = near.iter().map(|near| amplitude * near * near).collect();
            row[near.len() - 1] += nugget + point.variance;
            row
        };
        let factor = Cholesky::of(nearnesses.iter().zip(points).map(covariance).collect());

        // The prior mean is estimated by generalised least squares, so that a cluster of good
        // candidates counts about as much as one.
        let mean_weights = factor.solve(vec![1.0; points.len()]);
        let means: Vec<f64> = points.iter().map(|point| point.mean).collect();
        let prior_mean = dot(&mean_weights, &means) / mean_weights.iter().sum::<f64>();
        let coefficients = factor.solve(means.iter().map(|mean| mean - prior_mean).collect());
        let inverse = factor.inverse();
        // At a training point, the posterior is the measured mean less the posterior of its noise.
        // That needs only the point's coefficient and its diagonal entry of the inverse.
        let belief = |(row, point): (usize, &TrainingPoint<'_>)| Belief {
            mean: point.mean - point.variance * coefficients[row],
            deviation: (point.variance * (1.0 - point.variance * inverse[row][row]))
                .max(0.0)
                .sqrt(),
        };
        let beliefs = points.iter().enumerate().map(belief).collect();
        let errors = Vec::from_iter((0..points.len()).map(|at| coefficients[at] / inverse[at][at]));
        let spread = deviation(&means);
        let explained = 1.0 - dot(&errors, &errors) / (spread * spread * points.len() as f64);
        let model = Self {
            columns,
            weights,
            amplitude,
            factor,
            prior_mean,
            coefficients,
            beliefs,
            explained,
        };
        model.update_kernel(kernel, &nearnesses, inverse);
        model
    }

    /// Takes one gradient step on each hyperparameter. The gradient is equation 5.9 of Rasmussen
    /// and Williams, summed over the lower triangle with each entry off the diagonal counted twice.
    /// The equation has a factor of 1/2, so those entries get a factor of 1, and the diagonal one
    /// of 1/2.
    fn update_kernel(&self, kernel: &mut Kernel, nearnesses: &Triangle, inverse: Triangle) {
        let (mut by_amplitude, mut on_diagonal) = (0.0, 0.0);
        let mut by_weight = vec![0.0; self.weights.len()];
        let mut distances = Vec::new();
        for (row, (mut terms, near)) in inverse.into_iter().zip(nearnesses).enumerate() {
            for (term, coefficient) in terms.iter_mut().zip(&self.coefficients) {
                *term = self.coefficients[row] * coefficient - *term;
            }
            on_diagonal += terms.pop().expect("a row ends on the diagonal") / 2.0;
            // The covariance's derivative by the log of the amplitude is `amplitude * near^2`, and
            // by the log of a weight it is `-2 * amplitude * weight * near^3 * squared_gap`. The
            // factors that all entries share are applied after the loop.
            terms.iter_mut().zip(near).for_each(|(term, near)| *term *= near * near);
            by_amplitude += terms.iter().sum::<f64>();
            terms.iter_mut().zip(near).for_each(|(term, near)| *term *= near);
            for (slope, column) in by_weight.iter_mut().zip(&self.columns) {
                distances.clear();
                distances
                    .extend(column[..row].iter().map(|&other| squared_gap(column[row], other)));
                *slope += dot(&terms, &distances);
            }
        }
        for ((hyperparameter, slope), weight) in
            kernel.weights.iter_mut().zip(by_weight).zip(&self.weights)
        {
            hyperparameter.climb(-2.0 * self.amplitude * weight * slope);
        }
        kernel.amplitude.climb(self.amplitude * (by_amplitude + on_diagonal));
        kernel.nugget.climb(kernel.nugget.value() * on_diagonal);
    }

    fn covariances(&self, features: &[f64]) -> Vec<f64> {
        let all = nearness(&self.columns, &self.weights, features, self.coefficients.len());
        all.into_iter().map(|near| self.amplitude * near * near).collect()
    }

    /// Returns the posterior mean of the score at `features`.
    pub fn predict_mean(&self, features: &[f64]) -> f64 {
        self.prior_mean + dot(&self.covariances(features), &self.coefficients)
    }

    /// Adds a candidate whose result is still to come, with the variance `noise`, as if it had
    /// ended as predicted. That changes no mean, but lowers the uncertainty around the candidate.
    /// Returns the prediction.
    pub fn expect(&mut self, features: &[f64], noise: f64) -> f64 {
        let mean = self.predict_mean(features);
        let mut row = self.covariances(features);
        row.push(self.amplitude + noise);
        self.factor.extend(row);
        self.columns.iter_mut().zip(features).for_each(|(column, &feature)| column.push(feature));
        self.coefficients.push(0.0);
        mean
    }

    /// Returns the posterior of the score at `features`, without the nugget.
    pub fn predict(&self, features: &[f64]) -> Belief {
        let mut covariances = self.covariances(features);
        let mean = self.prior_mean + dot(&covariances, &self.coefficients);
        self.factor.whiten(&mut covariances);
        let variance = self.amplitude - dot(&covariances, &covariances);
        Belief { mean, deviation: variance.max(0.0).sqrt() }
    }

    /// Returns the weighted squared distance between two candidates' features. At a distance of 1,
    /// their correlation is 1/4.
    pub fn distance(&self, first: &[f64], second: &[f64]) -> f64 {
        let pairs = first.iter().zip(second).zip(&self.weights);
        pairs.map(|((&a, &b), weight)| weight * squared_gap(a, b)).sum()
    }

    /// Returns the kernel's weights, which say how much a change of each feature matters.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }
}

/// Returns the square root of the correlation of `features` with each of the first `count`
/// candidates.
fn nearness(columns: &[Vec<f64>], weights: &[f64], features: &[f64], count: usize) -> Vec<f64> {
    let mut sums = vec![1.0; count];
    for ((column, weight), &feature) in columns.iter().zip(weights).zip(features) {
        sums.iter_mut()
            .zip(column)
            .for_each(|(sum, &other)| *sum += weight * squared_gap(feature, other));
    }
    sums.iter_mut().for_each(|sum| *sum = 1.0 / *sum);
    sums
}
