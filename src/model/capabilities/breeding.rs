//! What the genetic algorithm (GA) needs of a problem: the trait [`Breeding`].
//!
//! Some methods serve only one value of the GA's parameter `replacement`. With `brood`, each pair
//! of parents has several children, and the best one may replace the first parent. With `duet`, the
//! population is just two individuals.

use std::ops::Range;

use super::Energy;
use crate::model::{Alarm, Param, Params, Problem, Trial};
use crate::rng::Rng;

/// Crossover and mutation on genomes of one length, for the genetic algorithm.
pub trait Breeding: Problem {
    /// One element of a genome.
    type Gene: Copy + PartialEq;
    /// The chosen operators and their scratch space.
    type Breeder;

    /// The problem's own parameters for the GA, and defaults that suit its genome.
    fn breeding_params() -> Vec<Param> {
        Vec::new()
    }

    /// What [`Breeding::fitness`] measures under these parameters.
    fn breeding_energy(_params: &Params) -> Energy {
        Energy::Cost
    }

    /// An upper bound on a genome's length. It is used to refuse a population too large for memory.
    fn genome_length(&self) -> usize;

    /// Sets up the operators for one trial.
    fn breeder(&self, params: &Params) -> Self::Breeder;

    /// For a problem that offers `population = "auto"`: returns the number of individuals that suits
    /// a budget of `evaluations`, and adjusts the operators to it.
    #[doc(hidden)]
    fn fit_population(&self, _breeder: &mut Self::Breeder, _evaluations: u64) -> usize {
        100
    }

    /// A random genome.
    fn genome(&self, breeder: &mut Self::Breeder, rng: &mut Rng) -> Vec<Self::Gene>;

    /// Fills `child` from two parents.
    fn cross(
        &self,
        breeder: &mut Self::Breeder,
        parents: [&[Self::Gene]; 2],
        child: &mut [Self::Gene],
        rng: &mut Rng,
    );

    /// Changes a genome a little.
    fn mutate(&self, breeder: &mut Self::Breeder, genome: &mut [Self::Gene], rng: &mut Rng);

    /// The solution that a genome stands for.
    fn decode(&self, breeder: &mut Self::Breeder, genome: &[Self::Gene]) -> Self::Solution;

    /// The fitness of a genome. Lower is fitter.
    fn fitness(&self, breeder: &mut Self::Breeder, genome: &[Self::Gene]) -> Self::Cost {
        self.cost(&self.decode(breeder, genome))
    }

    /// Runs a local search on a new genome, and returns the fitness at which it ends; or `None` if
    /// the parameters ask for no local search. It must call [`Trial::spend`] for each step, and
    /// return when that gives `false`.
    fn improve(
        &self,
        _breeder: &mut Self::Breeder,
        _genome: &mut [Self::Gene],
        _trial: &mut Trial<'_, Self>,
    ) -> Option<Self::Cost> {
        None
    }

    /// The share in which two genomes agree, from 0 to 1. The `duet` replacement uses it to notice
    /// that its two parents have become alike.
    fn likeness(&self, [first, second]: [&[Self::Gene]; 2]) -> f64 {
        let same = first.iter().zip(second).filter(|(gene, other)| gene == other).count();
        same as f64 / first.len().max(1) as f64
    }

    /// For a crossover that can judge a child without building it: prepares the children of two
    /// parents, and returns how many there are. A `brood` then previews some, and builds only the
    /// best. With `None`, it builds them all with [`Breeding::cross`].
    fn pair(
        &self,
        _breeder: &mut Self::Breeder,
        _parents: [&[Self::Gene]; 2],
        _rng: &mut Rng,
    ) -> Option<usize> {
        None
    }

    /// Predicts what would change if child `number` of the latest pair replaced its first parent.
    fn preview(&self, _breeder: &mut Self::Breeder, _number: usize) -> Prospect<Self::Cost> {
        Prospect::new(Self::Cost::default(), 0.0)
    }

    /// Fills `child` with child `number` of the latest pair.
    fn build(&self, _breeder: &mut Self::Breeder, _number: usize, _child: &mut [Self::Gene]) {}

    /// Is called for each genome that joins or leaves the population under the `brood` replacement,
    /// so that [`Breeding::preview`] can measure diversity.
    fn census(&self, _breeder: &mut Self::Breeder, _genome: &[Self::Gene], _change: Membership) {}

    /// For a problem whose costs come from another process: how many children are bred before the
    /// first of them is evaluated, so that one request can evaluate them all.
    #[doc(hidden)]
    fn batch_size(&self, _breeder: &Self::Breeder) -> Option<usize> {
        None
    }

    /// Announces the genomes of such a batch, one after another. [`Breeding::improve`] is called
    /// for them next, in this order.
    #[doc(hidden)]
    fn begin_batch(&self, _breeder: &mut Self::Breeder, _genomes: &[Self::Gene]) {}

    /// The source of fitness where the energy is [`Energy::Sampled`].
    #[doc(hidden)]
    fn sampler(&self, _params: &Params) -> Option<Box<dyn Sampler<Self::Gene>>> {
        None
    }
}

/// What a child would change by replacing its first parent.
#[derive(Clone, Copy, Debug)]
pub struct Prospect<C> {
    pub(crate) fitness: C,
    pub(crate) diversity: f64,
}

impl<C> Prospect<C> {
    /// Takes the change in fitness, and the change in the population's diversity in any unit.
    pub fn new(fitness: C, diversity: f64) -> Self {
        Self { fitness, diversity }
    }

    /// The change in fitness.
    pub fn fitness(self) -> C {
        self.fitness
    }
}

/// What a genome does in [`Breeding::census`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Membership {
    /// The genome becomes part of the population.
    Joins,
    /// The genome is removed from the population.
    Leaves,
}

/// Noisy fitness: a whole population is judged on the same fresh samples.
pub trait Sampler<Gene> {
    /// Stretches of the genome that do not affect each other, and can be selected apart.
    fn parts(&self) -> Vec<Range<usize>>;

    /// Sets `costs[part][individual]` from `samples` samples for each genome. Returns `None` if it
    /// gave up because `alarm` told it to stop.
    fn judge(
        &mut self,
        genomes: &[&[Gene]],
        samples: u64,
        rng: &mut Rng,
        costs: &mut [Vec<f64>],
        alarm: Alarm<'_>,
    ) -> Option<()>;

    /// Estimates each genome's cost as a mean over `samples` samples. Unlike in `judge`, they are
    /// never drawn to tell the genomes apart, so the means are on the scale of the problem's cost.
    fn mean_costs(
        &self,
        genomes: &[&[Gene]],
        samples: u64,
        rng: &mut Rng,
        alarm: Alarm<'_>,
    ) -> Option<Vec<f64>>;

    /// Like `judge`, but returns each genome's sum over all parts.
    fn total_costs(
        &mut self,
        genomes: &[&[Gene]],
        samples: u64,
        rng: &mut Rng,
        alarm: Alarm<'_>,
    ) -> Option<Vec<f64>> {
        let mut costs = vec![vec![0.0; genomes.len()]; self.parts().len()];
        self.judge(genomes, samples, rng, &mut costs, alarm)?;
        Some((0..genomes.len()).map(|index| costs.iter().map(|part| part[index]).sum()).collect())
    }
}
