//! The normal distribution from which one run of CMA-ES draws its points. The solver calls `sample`
//! for each point of a generation, and then `learn` with their costs, which updates the mean, the
//! covariance and the step size as in Hansen's tutorial (2016). Coordinates are scaled so that the
//! problem's bounds are 0 and 1.

use super::eigen::{Axes, add_scaled, dot, identity};
use super::rates::LearningRates;
use crate::math::exp;
use crate::rng::Rng;

/// Shorter steps than this are lost in rounding.
const SHORTEST_STEP: f64 = 1e-15;
const LONGEST_STEP: f64 = 1e6;
/// The limit on the ratio of the longest axis to the shortest.
const WORST_RATIO: f64 = 1e7;

pub struct SearchDistribution {
    rates: LearningRates,
    mean: Vec<f64>,
    /// The step size.
    sigma: f64,
    covariance: Vec<f64>,
    /// The eigendecomposition of `covariance`, which may be a few generations old.
    axes: Axes,
    /// The share of the covariance that has been replaced since `axes` was computed.
    renewed: f64,
    /// p_sigma, the evolution path that controls the step size.
    step_path: Vec<f64>,
    /// p_c, the evolution path for the rank-one update of the covariance.
    shape_path: Vec<f64>,
    /// The share of its variance that `step_path` still lacks because it started from zero.
    unfilled: f64,
    /// The standard normal vector of each point of the generation, one after another.
    deviates: Vec<f64>,
    /// Each point's offset from the mean, divided by `sigma`.
    steps: Vec<f64>,
}

impl SearchDistribution {
    pub fn new(mean: Vec<f64>, sigma: f64, rates: LearningRates) -> Self {
        let (n, population) = (mean.len(), rates.weights.len());
        Self {
            rates,
            mean,
            sigma,
            covariance: identity(n),
            axes: Axes::of_identity(n),
            renewed: 0.0,
            step_path: vec![0.0; n],
            shape_path: vec![0.0; n],
            unfilled: 1.0,
            deviates: vec![0.0; n * population],
            steps: vec![0.0; n * population],
        }
    }

    /// Draws point `number` of the generation.
    pub fn sample(&mut self, number: usize, point: &mut [f64], rng: &mut Rng) {
        let n = self.mean.len();
        let deviates = &mut self.deviates[number * n..][..n];
        let step = &mut self.steps[number * n..][..n];
        step.fill(0.0);
        let axes = self.axes.directions.chunks_exact(n).zip(&self.axes.lengths);
        for (deviate, (direction, length)) in deviates.iter_mut().zip(axes) {
            *deviate = rng.normal();
            add_scaled(step, *deviate * length, direction);
        }
        point.copy_from_slice(&self.mean);
        add_scaled(point, self.sigma, step);
    }

    /// Updates the distribution from the `costs` of the generation's points, and sorts `costs`.
    pub fn learn(&mut self, costs: &mut [f64]) {
        let n = self.mean.len();
        let mut ranking: Vec<usize> = (0..costs.len()).collect();
        ranking.sort_by(|&a, &b| costs[a].total_cmp(&costs[b]));
        costs.sort_by(f64::total_cmp);
        // These are weighted means over the better half of the points, whose weights sum to 1.
        let (mut mean_step, mut mean_deviates) = (vec![0.0; n], vec![0.0; n]);
        for (&number, &weight) in ranking.iter().zip(&self.rates.weights).take(costs.len() / 2) {
            add_scaled(&mut mean_step, weight, &self.steps[number * n..][..n]);
            add_scaled(&mut mean_deviates, weight, &self.deviates[number * n..][..n]);
        }
        add_scaled(&mut self.mean, self.sigma, &mean_step);
        let path_length = self.follow_step_path(&mean_deviates);
        self.adapt_covariance(&mean_step, &ranking, path_length);
        let LearningRates { step_path: rate, damping, expected_length, .. } = self.rates;
        // The step size grows if the path is longer than random selection would make it, and
        // shrinks if it is shorter. It grows at most by a factor of e in a generation.
        self.sigma *= exp((rate / damping * (path_length / expected_length - 1.0)).min(1.0));
    }

    /// Updates `step_path`, and returns its length. Under random selection, that would be the
    /// length of a standard normal vector.
    fn follow_step_path(&mut self, deviates: &[f64]) -> f64 {
        let LearningRates { step_path: rate, effective_parents, .. } = self.rates;
        self.step_path.iter_mut().for_each(|entry| *entry *= 1.0 - rate);
        // This gain keeps the path's variance at 1 under random selection.
        let gain = (rate * (2.0 - rate) * effective_parents).sqrt();
        for (direction, deviate) in self.axes.directions.chunks_exact(deviates.len()).zip(deviates)
        {
            add_scaled(&mut self.step_path, gain * deviate, direction);
        }
        self.unfilled *= (1.0 - rate) * (1.0 - rate);
        dot(&self.step_path, &self.step_path).sqrt()
    }

    /// Updates `shape_path` and the covariance. `step` is the move of the mean divided by `sigma`,
    /// and `ranking` lists the generation's points, the best first.
    fn adapt_covariance(&mut self, step: &[f64], ranking: &[usize], path_length: f64) {
        let n = step.len();
        let LearningRates { shape_path: rate, rank_one, rank_mu, effective_parents, .. } =
            self.rates;
        // While the step size is far too small, the path is long and would stretch the covariance.
        // So the path's update is held back (h_sigma in the tutorial).
        let is_path_held = path_length / (1.0 - self.unfilled).sqrt()
            >= (1.4 + 2.0 / (n as f64 + 1.0)) * self.rates.expected_length;
        self.shape_path.iter_mut().for_each(|entry| *entry *= 1.0 - rate);
        let mut retained_share = 1.0 - rank_one - rank_mu * self.rates.weights.iter().sum::<f64>();
        if is_path_held {
            // This makes up for the variance that the path loses by missing its update.
            retained_share += rank_one * rate * (2.0 - rate);
        } else {
            add_scaled(
                &mut self.shape_path,
                (rate * (2.0 - rate) * effective_parents).sqrt(),
                step,
            );
        }
        self.covariance.iter_mut().for_each(|entry| *entry *= retained_share);
        add_outer_product(&mut self.covariance, rank_one, &self.shape_path);
        for (&number, &weight) in ranking.iter().zip(&self.rates.weights) {
            let deviates = &self.deviates[number * n..][..n];
            // The worse half of the points may have negative weights. A long bad step must not take
            // away more variance than there is.
            let scale = if weight < 0.0 { n as f64 / dot(deviates, deviates) } else { 1.0 };
            let step = &self.steps[number * n..][..n];
            add_outer_product(&mut self.covariance, rank_mu * weight * scale, step);
        }
        // The decomposition takes cubic time, so it waits until the covariance has changed enough.
        self.renewed += rank_one + rank_mu;
        if self.renewed * n as f64 > 0.5 {
            self.renewed = 0.0;
            self.axes.fit(&self.covariance);
        }
    }

    /// Returns whether the distribution is too narrow, too wide or too ill-conditioned for
    /// floating-point arithmetic.
    pub fn is_degenerate(&self) -> bool {
        let lengths = || self.axes.lengths.iter().copied();
        let longest = lengths().fold(0.0, f64::max);
        let is_sound = lengths().all(|length| length * WORST_RATIO > longest)
            && (SHORTEST_STEP..LONGEST_STEP).contains(&(self.sigma * longest));
        !is_sound
    }
}

fn add_outer_product(matrix: &mut [f64], factor: f64, vector: &[f64]) {
    for (row, entry) in matrix.chunks_exact_mut(vector.len()).zip(vector) {
        add_scaled(row, factor * entry, vector);
    }
}
