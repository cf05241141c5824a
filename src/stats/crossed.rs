//! A mean over instances and seeds, where the same seeds serve on all instances.
//!
//! If one trained model is scored on every task, its luck is in all of those scores, and more tasks
//! do not average it out. Instances and seeds are then both random. The variance of the mean is
//! that between the instances, plus what the seeds have beyond the residual noise, as in the
//! quasi-F test of Clark (1973).

use super::mean::{Mean, average};

#[derive(Clone, Copy)]
pub struct Observation {
    pub instance: u32,
    pub seed: u32,
    pub value: f64,
}

/// Both means have the same value, in which each instance counts once.
#[derive(Clone, Copy)]
pub struct Crossed {
    by_instances: Mean,
    /// With the seeds as units, and so for these very instances.
    pub by_seeds: Mean,
    /// What the variance by seeds would be if the seeds had no effect of their own.
    noise: f64,
    /// The part of the variance by seeds that is not that noise.
    seed_variance: f64,
}

impl Crossed {
    /// The observations of an instance stand together. `None` unless there are several seeds, and
    /// they come on two instances or more on average.
    pub fn of(observations: &[Observation]) -> Option<Self> {
        let (mut instance_means, mut deviations) = (Vec::new(), Vec::new());
        for on_instance in observations.chunk_by(|a, b| a.instance == b.instance) {
            let mean = average(&on_instance.iter().map(|one| one.value).collect::<Vec<f64>>());
            instance_means.push(mean);
            deviations.extend(on_instance.iter().map(|one| (one.seed, one.value - mean)));
        }
        deviations.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let (mut seed_means, mut residual_squares) = (Vec::new(), 0.0);
        for of_seed in deviations.chunk_by(|a, b| a.0 == b.0) {
            let mean = of_seed.iter().map(|one| one.1).sum::<f64>() / of_seed.len() as f64;
            seed_means.push(mean);
            residual_squares +=
                of_seed.iter().map(|one| (one.1 - mean) * (one.1 - mean)).sum::<f64>();
        }
        let (count, seeds) = (observations.len(), seed_means.len());
        let residual_df = (count + 1).saturating_sub(instance_means.len() + seeds);
        if seeds < 2 || 2 * seeds > count || residual_df == 0 {
            return None;
        }
        let by_instances = Mean::of(&instance_means);
        let by_seeds = Mean { value: by_instances.value, ..Mean::of(&seed_means) };
        let noise = residual_squares / (residual_df * count) as f64;
        let seed_variance = (by_seeds.error * by_seeds.error - noise).max(0.0);
        Some(Self { by_instances, by_seeds, noise, seed_variance })
    }

    /// Where `self` and `other` are two sources of the error of one mean, with seeds of their own.
    pub fn with_seeds_of(self, other: Self) -> Self {
        let [own, others] = [self.by_instances, other.by_instances];
        let value = own.value.midpoint(others.value);
        let (error, df) = (own.error.max(others.error), own.df.min(others.df));
        Self {
            by_instances: Mean { value, error, df },
            by_seeds: Mean { value, ..self.by_seeds.minus(other.by_seeds) },
            noise: self.noise + other.noise,
            seed_variance: self.seed_variance + other.seed_variance,
        }
    }

    fn variance_ratio(self) -> f64 {
        self.by_seeds.error * self.by_seeds.error / self.noise
    }

    /// An upper confidence bound on the variance by seeds, as a multiple of the noise, from the
    /// differences of `all` these pairs among so many `cells`. A few seeds say little about one
    /// pair, but much about many cells together.
    pub fn ratio_bound(all: &[Self], cells: usize) -> f64 {
        /// The bound fails once in a hundred.
        const QUANTILE: f64 = 2.326;
        let least_df = all.iter().map(|one| one.by_seeds.df).fold(f64::INFINITY, f64::min);
        // Wilson and Hilferty's approximation of the quantile of chi-squared.
        let spread = 2.0 / (9.0 * least_df * (cells as f64 - 1.0));
        let root = (1.0 - spread - QUANTILE * spread.sqrt()).max(0.0);
        average(&all.iter().map(|one| one.variance_ratio()).collect::<Vec<f64>>())
            / (root * root * root)
    }

    /// With the instances as units, and the most that `ratio_bound` leaves to the seeds.
    pub fn within(self, ratio_bound: f64) -> Mean {
        let of_seeds = (ratio_bound.max(self.variance_ratio()) - 1.0).max(0.0) * self.noise;
        let of_instances = self.by_instances.error * self.by_instances.error;
        Mean { error: (of_instances.max(self.noise) + of_seeds).sqrt(), ..self.by_instances }
    }

    /// With instances and seeds both random. `None` if the seeds show no effect of their own.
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
