//! The weights and learning rates of table 1 in Hansen's tutorial (2016).

use crate::math::ln;

#[derive(Clone, Copy, PartialEq)]
pub enum Update {
    /// The worse half has negative weights.
    Active,
    Passive,
}

pub struct Rates {
    /// By rank. The positive ones sum to 1.
    pub weights: Vec<f64>,
    /// The number of equal weights that would give the same variance: mu_eff.
    pub effective_parents: f64,
    /// How quickly the path of the step size, and that of the covariance, forget: c_sigma and c_c.
    pub step_path: f64,
    pub shape_path: f64,
    /// d_sigma.
    pub damping: f64,
    /// What the covariance learns from its path, and from a generation: c_1 and c_mu.
    pub rank_one: f64,
    pub rank_mu: f64,
    /// That of a standard normal vector.
    pub expected_length: f64,
}

impl Rates {
    pub fn new(dimension: usize, population: usize, update: Update) -> Self {
        let n = dimension as f64;
        let middle = ln((population as f64 + 1.0) / 2.0);
        let mut weights: Vec<f64> = (1..=population).map(|rank| middle - ln(rank as f64)).collect();
        let (better, worse) = weights.split_at_mut(population / 2);
        let parents = effective_count(better);
        let rank_one = 2.0 / ((n + 1.3) * (n + 1.3) + parents);
        let rank_mu =
            2.0 * (0.25 + parents + 1.0 / parents - 2.0) / ((n + 2.0) * (n + 2.0) + parents);
        let rank_mu = rank_mu.min(1.0 - rank_one);
        // The last of the three keeps the covariance positive definite.
        let negative_sum = (1.0 + rank_one / rank_mu)
            .min(1.0 + 2.0 * effective_count(worse) / (parents + 2.0))
            .min((1.0 - rank_one - rank_mu) / (n * rank_mu));
        scale_to(better, 1.0);
        scale_to(worse, if update == Update::Active { -negative_sum } else { 0.0 });
        let step_path = (parents + 2.0) / (n + parents + 5.0);
        Self {
            weights,
            effective_parents: parents,
            step_path,
            shape_path: (4.0 + parents / n) / (n + 4.0 + 2.0 * parents / n),
            damping: 1.0 + step_path + 2.0 * (((parents - 1.0) / (n + 1.0)).sqrt() - 1.0).max(0.0),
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
