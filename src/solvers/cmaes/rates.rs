//! The recombination weights and learning rates of CMA-ES, which depend only on the dimension, the
//! population size and the kind of update. The formulas and symbols are those of table 1 in
//! Hansen's tutorial (2016), with one term from his package pycma.

use crate::math::ln;

#[derive(Clone, Copy, PartialEq)]
pub enum Update {
    /// The worse half of a generation has negative weights.
    Active,
    /// The worse half has weights of zero.
    Passive,
}

pub struct LearningRates {
    /// The weight of each point by its rank, the best first. The positive weights sum to 1.
    pub weights: Vec<f64>,
    /// mu_eff, the number of equal weights that would give the same variance.
    pub effective_parents: f64,
    /// c_sigma, the learning rate of the step size's evolution path.
    pub step_path: f64,
    /// c_c, the learning rate of the covariance's evolution path.
    pub shape_path: f64,
    /// d_sigma, which damps changes of the step size.
    pub damping: f64,
    /// c_1, the rate at which the covariance learns from its evolution path.
    pub rank_one: f64,
    /// c_mu, the rate at which the covariance learns from one generation's points.
    pub rank_mu: f64,
    /// The expected length of a standard normal vector.
    pub expected_length: f64,
}

impl LearningRates {
    pub fn new(dimension: usize, population: usize, update: Update) -> Self {
        let n = dimension as f64;
        let middle = ln((population as f64 + 1.0) / 2.0);
        let mut weights: Vec<f64> = (1..=population).map(|rank| middle - ln(rank as f64)).collect();
        let (better, worse) = weights.split_at_mut(population / 2);
        let effective_parents = effective_count(better);
        let rank_one = 2.0 / ((n + 1.3) * (n + 1.3) + effective_parents);
        // The 0.25 is pycma's `rankmu_offset`. It keeps the rate above 0 even with one parent.
        let rank_mu = 2.0 * (0.25 + effective_parents + 1.0 / effective_parents - 2.0)
            / ((n + 2.0) * (n + 2.0) + effective_parents);
        let rank_mu = rank_mu.min(1.0 - rank_one);
        // The negative weights sum to minus the least of three limits. The first (alpha_mu) is the
        // sum at which the old covariance no longer decays. The second (alpha_mueff) depends on the
        // effective number of negative weights. The third (alpha_posdef) keeps the covariance
        // positive definite.
        let negative_sum = (1.0 + rank_one / rank_mu)
            .min(1.0 + 2.0 * effective_count(worse) / (effective_parents + 2.0))
            .min((1.0 - rank_one - rank_mu) / (n * rank_mu));
        scale_to(better, 1.0);
        scale_to(worse, if update == Update::Active { -negative_sum } else { 0.0 });
        let step_path = (effective_parents + 2.0) / (n + effective_parents + 5.0);
        Self {
            weights,
            effective_parents,
            step_path,
            shape_path: (4.0 + effective_parents / n) / (n + 4.0 + 2.0 * effective_parents / n),
            damping: 1.0
                + step_path
                + 2.0 * (((effective_parents - 1.0) / (n + 1.0)).sqrt() - 1.0).max(0.0),
            rank_one,
            rank_mu,
            expected_length: n.sqrt() * (1.0 - 1.0 / (4.0 * n) + 1.0 / (21.0 * n * n)),
        }
    }
}

fn effective_count(weights: &[f64]) -> f64 {
    let sum: f64 = weights.iter().sum();
    sum * sum / weights.iter().map(|weight| weight * weight).sum::<f64>()
}

fn scale_to(weights: &mut [f64], wanted_sum: f64) {
    let factor = wanted_sum / weights.iter().sum::<f64>();
    weights.iter_mut().for_each(|weight| *weight *= factor);
}
