//! The error of a mean over instances and seeds, when the same seeds are used on all instances. The
//! analysis uses it for a solver's mean result, and for the difference between two solvers.
//!
//! If one trained machine-learning model is scored on every task, the luck of its seed is in all of
//! those scores, and more tasks do not average it out. Instances and seeds are then crossed random
//! effects. The variance of the mean is the part from the differences between instances, plus the
//! part from the differences between seeds beyond the residual noise, as in the quasi-F test of
//! Clark (1973).

use super::mean::{Mean, average};

/// One value, with the instance and the seed that it was measured on.
#[derive(Clone, Copy)]
pub struct SeededObservation {
    pub instance: u32,
    pub seed: u32,
    pub value: f64,
}

/// A mean in which each instance counts once, with the components of its error.
#[derive(Clone, Copy)]
pub struct Crossed {
    /// The mean with its error from the spread between instances.
    by_instances: Mean,
    /// The same mean with its error from the spread between seeds. That error holds for these very
    /// instances, not for others like them.
    pub by_seeds: Mean,
    /// What the squared error of `by_seeds` would be if the seeds had no effect.
    noise: f64,
    /// The part of the squared error of `by_seeds` that exceeds `noise`.
    seed_variance: f64,
}

impl Crossed {
    /// Splits the error of the mean. The observations of each instance must be adjacent. Returns
    /// `None` unless there are several seeds, a seed has at least two observations on average, and
    /// degrees of freedom are left for the noise.
    pub fn of(observations: &[SeededObservation]) -> Option<Self> {
        let (mut instance_means, mut deviations) = (Vec::new(), Vec::new());
        for on_instance in observations.chunk_by(|a, b| a.instance == b.instance) {
            let mean = average(&on_instance.iter().map(|row| row.value).collect::<Vec<f64>>());
            instance_means.push(mean);
            deviations.extend(on_instance.iter().map(|row| (row.seed, row.value - mean)));
        }
        deviations.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let (mut seed_means, mut residual_squares) = (Vec::new(), 0.0);
        for of_seed in deviations.chunk_by(|a, b| a.0 == b.0) {
            let mean =
                of_seed.iter().map(|&(_, deviation)| deviation).sum::<f64>() / of_seed.len() as f64;
            seed_means.push(mean);
            residual_squares += of_seed
                .iter()
                .map(|&(_, deviation)| (deviation - mean) * (deviation - mean))
                .sum::<f64>();
        }
        let (count, seeds) = (observations.len(), seed_means.len());
        // The means of the instances and of the seeds each cost a degree of freedom. Both sets
        // contain the overall mean, which costs only one.
        let residual_df = (count + 1).saturating_sub(instance_means.len() + seeds);
        if seeds < 2 || 2 * seeds > count || residual_df == 0 {
            return None;
        }
        let by_instances = Mean::of(&instance_means);
        let by_seeds = Mean { value: by_instances.value, ..Mean::of(&seed_means) };
        // This is the residual variance of one observation, divided by their number.
        let noise = residual_squares / (residual_df * count) as f64;
        let seed_variance = (by_seeds.error * by_seeds.error - noise).max(0.0);
        Some(Self { by_instances, by_seeds, noise, seed_variance })
    }

    /// Combines two estimates of one difference between two solvers that ran on different seeds.
    /// Each estimate compares one solver's trials with the other's mean on the instance, and so
    /// sees only that solver's seeds. The variances from the seeds therefore add up. Both saw the
    /// same instances, so the error between instances is the larger of the two.
    pub fn with_seeds_of(self, other: Self) -> Self {
        let [first, second] = [self.by_instances, other.by_instances];
        let value = first.value.midpoint(second.value);
        let (error, df) = (first.error.max(second.error), first.df.min(second.df));
        Self {
            by_instances: Mean { value, error, df },
            // `minus` serves only for its combined error and degrees of freedom.
            by_seeds: Mean { value, ..self.by_seeds.minus(other.by_seeds) },
            noise: self.noise + other.noise,
            seed_variance: self.seed_variance + other.seed_variance,
        }
    }

    /// Returns the variance by seeds as a multiple of the noise. It is about 1 if seeds have no
    /// effect.
    fn variance_ratio(self) -> f64 {
        self.by_seeds.error * self.by_seeds.error / self.noise
    }

    /// Returns an upper confidence bound on the variance by seeds, as a multiple of the noise.
    ///
    /// `pairs` holds a difference for each compared pair among `cell_count` cells, which are solver
    /// configurations. A few seeds say little about one pair, but much about many cells together.
    pub fn ratio_bound(pairs: &[Self], cell_count: usize) -> f64 {
        /// The normal quantile at which the bound fails once in a hundred times.
        const QUANTILE: f64 = 2.326;
        let least_df = pairs.iter().map(|pair| pair.by_seeds.df).fold(f64::INFINITY, f64::min);
        // However many pairs there are, only `cell_count - 1` differences are independent, and each
        // adds at least `least_df` degrees of freedom. The mean ratio is divided by the lower
        // quantile of chi-squared over its degrees of freedom. The cube root of that variable is
        // about normal, with the variance below and a mean of 1 minus that variance (Wilson and
        // Hilferty).
        let root_variance = 2.0 / (9.0 * least_df * (cell_count as f64 - 1.0));
        let root = (1.0 - root_variance - QUANTILE * root_variance.sqrt()).max(0.0);
        average(&pairs.iter().map(|pair| pair.variance_ratio()).collect::<Vec<f64>>())
            / (root * root * root)
    }

    /// Returns the mean with its error between instances, enlarged by the largest effect of the
    /// seeds that `ratio_bound` allows.
    pub fn with_largest_seed_effect(self, ratio_bound: f64) -> Mean {
        // A ratio of 1 is noise alone, so only the excess over 1 is due to the seeds.
        let of_seeds = (ratio_bound.max(self.variance_ratio()) - 1.0).max(0.0) * self.noise;
        let of_instances = self.by_instances.error * self.by_instances.error;
        // The means of the instances contain the noise too, so their variance is below it only by
        // chance.
        Mean { error: (of_instances.max(self.noise) + of_seeds).sqrt(), ..self.by_instances }
    }

    /// Returns the mean with both instances and seeds as random effects. Returns `None` if the
    /// seeds show no effect beyond the noise.
    pub fn by_both(self) -> Option<Mean> {
        let Self { by_instances, by_seeds, seed_variance, .. } = self;
        let variance = by_instances.error * by_instances.error + seed_variance;
        let term = |mean: Mean| {
            let share = mean.error * mean.error / variance;
            share * share / mean.df
        };
        // Satterthwaite's degrees of freedom.
        let df = (1.0 / (term(by_instances) + term(by_seeds))).max(1.0);
        (seed_variance > 0.0).then(|| Mean {
            value: by_instances.value,
            error: variance.sqrt(),
            df,
        })
    }
}
