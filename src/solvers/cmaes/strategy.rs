//! The search distribution of one run, and how a generation changes it.

use super::eigen::{Axes, add_scaled, dot, identity};
use super::rates::Rates;
use crate::math::exp;
use crate::rng::Rng;

/// Steps below this share of the bounds are lost in rounding.
const SHORTEST_STEP: f64 = 1e-15;
const LONGEST_STEP: f64 = 1e6;
/// Of the longest axis to the shortest.
const WORST_RATIO: f64 = 1e7;

pub struct Strategy {
    rates: Rates,
    mean: Vec<f64>,
    sigma: f64,
    covariance: Vec<f64>,
    axes: Axes,
    /// The share of the covariance that was renewed since the axes were fitted.
    renewed: f64,
    step_path: Vec<f64>,
    shape_path: Vec<f64>,
    /// How much of the step path is still the zero that it started from, as a variance.
    unfilled: f64,
    /// For each point of the generation: its normal deviates, and its step without `sigma`.
    deviates: Vec<f64>,
    steps: Vec<f64>,
}

impl Strategy {
    pub fn new(mean: Vec<f64>, sigma: f64, rates: Rates) -> Self {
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

    /// Moves on from a generation with these `costs`, which it sorts.
    pub fn learn(&mut self, costs: &mut [f64]) {
        let n = self.mean.len();
        let mut ranking: Vec<usize> = (0..costs.len()).collect();
        ranking.sort_by(|&a, &b| costs[a].total_cmp(&costs[b]));
        costs.sort_by(f64::total_cmp);
        let (mut step, mut deviates) = (vec![0.0; n], vec![0.0; n]);
        for (&number, &weight) in ranking.iter().zip(&self.rates.weights).take(costs.len() / 2) {
            add_scaled(&mut step, weight, &self.steps[number * n..][..n]);
            add_scaled(&mut deviates, weight, &self.deviates[number * n..][..n]);
        }
        add_scaled(&mut self.mean, self.sigma, &step);
        let path_length = self.follow_step_path(&deviates);
        self.adapt_covariance(&step, &ranking, path_length);
        let Rates { step_path, damping, expected_length, .. } = self.rates;
        self.sigma *= exp((step_path / damping * (path_length / expected_length - 1.0)).min(1.0));
    }

    /// Returns the length of the path, which is that of a standard normal vector under random
    /// selection.
    fn follow_step_path(&mut self, deviates: &[f64]) -> f64 {
        let Rates { step_path: rate, effective_parents, .. } = self.rates;
        self.step_path.iter_mut().for_each(|own| *own *= 1.0 - rate);
        let gain = (rate * (2.0 - rate) * effective_parents).sqrt();
        for (direction, deviate) in self.axes.directions.chunks_exact(deviates.len()).zip(deviates)
        {
            add_scaled(&mut self.step_path, gain * deviate, direction);
        }
        self.unfilled *= (1.0 - rate) * (1.0 - rate);
        dot(&self.step_path, &self.step_path).sqrt()
    }

    fn adapt_covariance(&mut self, step: &[f64], ranking: &[usize], path_length: f64) {
        let n = step.len();
        let Rates { shape_path: rate, rank_one, rank_mu, effective_parents, .. } = self.rates;
        // While the step size is far too small, the path would stretch the covariance instead.
        let is_held = path_length / (1.0 - self.unfilled).sqrt()
            >= (1.4 + 2.0 / (n as f64 + 1.0)) * self.rates.expected_length;
        self.shape_path.iter_mut().for_each(|own| *own *= 1.0 - rate);
        let mut kept = 1.0 - rank_one - rank_mu * self.rates.weights.iter().sum::<f64>();
        if is_held {
            kept += rank_one * rate * (2.0 - rate);
        } else {
            add_scaled(
                &mut self.shape_path,
                (rate * (2.0 - rate) * effective_parents).sqrt(),
                step,
            );
        }
        self.covariance.iter_mut().for_each(|entry| *entry *= kept);
        add_outer_product(&mut self.covariance, rank_one, &self.shape_path);
        for (&number, &weight) in ranking.iter().zip(&self.rates.weights) {
            let deviates = &self.deviates[number * n..][..n];
            // A long bad step must not take away more variance than there is.
            let scale = if weight < 0.0 { n as f64 / dot(deviates, deviates) } else { 1.0 };
            let step = &self.steps[number * n..][..n];
            add_outer_product(&mut self.covariance, rank_mu * weight * scale, step);
        }
        // Fitting takes cubic time, so it waits for a change that is worth it.
        self.renewed += rank_one + rank_mu;
        if self.renewed * n as f64 > 0.5 {
            self.renewed = 0.0;
            self.axes.fit(&self.covariance);
        }
    }

    /// Whether the distribution has left the range in which arithmetic can follow it.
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
