//! The genetic algorithm's population when fitness has no noise, with the main loops for
//! generational and steady-state replacement. `brood` and `duet` add their loops to the same type.
//!
//! An individual's fitness is also called its cost, and lower is better. The `Trial` is the seeded
//! run: it supplies random numbers, is charged for each evaluation, and keeps the best solution.
//! Each loop returns when the trial is over or a restart is due.

use std::collections::VecDeque;

use super::Ga;
use super::history::GenerationValues;
use super::selection::{Selector, rank_elite};
use crate::model::{Breeding, Cost, Energy, Trial};
use crate::rng::Rng;

pub struct Population<'a, P: Breeding> {
    pub ga: &'a Ga,
    pub problem: &'a P,
    /// The problem's operators and their scratch space.
    pub breeder: &'a mut P::Breeder,
    selector: Selector,
    /// The number of genes in a genome.
    pub genome_length: usize,
    /// The genomes, one after another.
    pub genes: Vec<P::Gene>,
    /// The fitness of each individual.
    pub costs: Vec<f64>,
    /// The best fitness that this population has reached.
    lowest: f64,
    /// The evaluation at which `lowest` was found.
    last_progress: u64,
    /// The children that have been bred ahead and not yet evaluated, one after another.
    batch: VecDeque<P::Gene>,
}

impl<'a, P: Breeding> Population<'a, P> {
    /// Creates and evaluates a random population. Returns `None` if the trial ends first.
    pub fn random(
        ga: &'a Ga,
        problem: &'a P,
        breeder: &'a mut P::Breeder,
        trial: &mut Trial<'_, P>,
    ) -> Option<Self> {
        let mut population = Self {
            ga,
            problem,
            breeder,
            selector: Selector::new(ga.selection),
            genome_length: 0,
            genes: Vec::new(),
            costs: Vec::new(),
            lowest: f64::INFINITY,
            last_progress: 0,
            batch: VecDeque::new(),
        };
        for _ in 0..ga.size {
            if !trial.spend() {
                population.record_last(trial);
                return None;
            }
            let mut genome = problem.genome(population.breeder, &mut trial.rng);
            let cost = population.evaluate(&mut genome, trial);
            population.costs.push(cost);
            population.genome_length = genome.len();
            population.genes.extend(genome);
        }
        Some(population)
    }

    /// Replaces the whole population by children in each generation, except for the elite.
    pub fn evolve_in_generations(&mut self, trial: &mut Trial<'_, P>) {
        let (mut next_genes, mut next_costs) = (self.genes.clone(), self.costs.clone());
        let mut elites: Vec<usize> = Vec::new();
        while !self.is_restart_due(trial) {
            self.record(trial);
            self.selector.prepare(&self.costs);
            rank_elite(&self.costs, self.ga.elitism, &mut elites);
            for (index, child) in next_genes.chunks_exact_mut(self.genome_length).enumerate() {
                if let Some(&elite) = elites.get(index) {
                    child.copy_from_slice(
                        &self.genes[elite * self.genome_length..][..self.genome_length],
                    );
                    next_costs[index] = self.costs[elite];
                } else if trial.spend() {
                    self.next_child(child, self.ga.size - index, trial);
                    next_costs[index] = self.evaluate(child, trial);
                } else {
                    // The children so far take their places, so that the last record has them.
                    let bred = index * self.genome_length;
                    self.genes[..bred].copy_from_slice(&next_genes[..bred]);
                    self.costs[..index].copy_from_slice(&next_costs[..index]);
                    return;
                }
            }
            std::mem::swap(&mut self.genes, &mut next_genes);
            std::mem::swap(&mut self.costs, &mut next_costs);
        }
    }

    /// Breeds one child at a time. It replaces the least fit individual, unless it is worse or
    /// already present.
    pub fn evolve_steadily(&mut self, trial: &mut Trial<'_, P>) {
        let mut child = self.genes[..self.genome_length].to_vec();
        let mut worst = self.least_fit(0);
        self.selector.prepare(&self.costs);
        // As many children as there are individuals count as a generation.
        let mut until_record = if self.ga.records { 1 } else { u64::MAX };
        while !self.is_restart_due(trial) && trial.spend() {
            until_record -= 1;
            if until_record == 0 {
                self.record(trial);
                until_record = self.costs.len() as u64;
            }
            self.next_child(&mut child, usize::MAX, trial);
            let cost = self.evaluate(&mut child, trial);
            let mut individuals =
                self.costs.iter().zip(self.genes.chunks_exact(self.genome_length));
            if cost > self.costs[worst]
                || individuals.any(|(&c, genes)| c == cost && genes == child)
            {
                continue;
            }
            self.genes[worst * self.genome_length..][..self.genome_length].copy_from_slice(&child);
            self.costs[worst] = cost;
            self.selector.prepare(&self.costs);
            worst = self.least_fit(worst);
        }
    }

    /// Returns the least fit individual. Among equals it takes the next one after `previous`, so
    /// that all of them get replaced in turn on a plateau.
    fn least_fit(&self, previous: usize) -> usize {
        let in_turn = (previous + 1..self.costs.len()).chain(0..=previous);
        in_turn.reduce(|a, b| if self.costs[b] > self.costs[a] { b } else { a }).unwrap_or(0)
    }

    /// Records the population's fitness and diversity if the solver has `record = true`. Call it at
    /// the start of each generation.
    pub fn record(&self, trial: &mut Trial<'_, P>) {
        if let Some(generation) = trial.recorder.tick() {
            self.record_as(generation, trial);
        }
    }

    /// Records the population with which the trial ends, which has the solution if one was found.
    pub fn record_last(&self, trial: &mut Trial<'_, P>) {
        if let Some(generation) = trial.recorder.last_tick().filter(|_| !self.costs.is_empty()) {
            self.record_as(generation, trial);
        }
    }

    fn record_as(&self, generation: u64, trial: &mut Trial<'_, P>) {
        let genome = |index: usize| &self.genes[index * self.genome_length..][..self.genome_length];
        let values = GenerationValues::of(self.problem, genome, &self.costs);
        values.record(generation, self.problem, trial);
    }

    /// Returns whether a restart is due, because `restart` evaluations have brought no progress.
    pub fn is_restart_due(&self, trial: &Trial<'_, P>) -> bool {
        self.ga.restart > 0
            && trial.evaluations() - self.last_progress >= self.ga.restart
            && self.batch.is_empty()
    }

    /// Fills `child` with the next child, whose evaluation has been paid for. If the problem
    /// evaluates children in batches, a new batch has at most `most` of them.
    #[inline]
    fn next_child(&mut self, child: &mut [P::Gene], most: usize, trial: &mut Trial<'_, P>) {
        let Some(size) = self.problem.batch_size(self.breeder) else {
            return self.breed(child, &mut trial.rng);
        };
        if self.batch.is_empty() {
            let affordable = trial.evaluations_left().saturating_add(1);
            for _ in 0..affordable.min(size.min(most) as u64) {
                self.breed(child, &mut trial.rng);
                self.batch.extend(&*child);
            }
            self.problem.begin_batch(self.breeder, self.batch.make_contiguous());
        }
        for (gene, bred) in child.iter_mut().zip(self.batch.drain(..self.genome_length)) {
            *gene = bred;
        }
    }

    #[inline]
    fn breed(&mut self, child: &mut [P::Gene], rng: &mut Rng) {
        let parent = |rng: &mut Rng| {
            &self.genes[self.selector.pick(&self.costs, rng) * self.genome_length..]
                [..self.genome_length]
        };
        let first = parent(rng);
        if self.ga.crossover.happens(rng) {
            self.problem.cross(self.breeder, [first, parent(rng)], child, rng);
        } else {
            child.copy_from_slice(first);
        }
        if self.ga.mutation.happens(rng) {
            self.problem.mutate(self.breeder, child, rng);
        }
    }

    /// Returns the fitness of `genome`. If the solver has a local search, that improves `genome`
    /// first.
    #[inline]
    pub fn evaluate(&mut self, genome: &mut [P::Gene], trial: &mut Trial<'_, P>) -> f64 {
        let improved = self.problem.improve(self.breeder, genome, trial);
        let fitness = improved.unwrap_or_else(|| self.problem.fitness(self.breeder, genome));
        self.report_if_fittest(genome, fitness, trial)
    }

    /// Reports `genome` to the trial if it is this population's fittest so far, and returns
    /// `fitness` as an `f64`.
    #[inline]
    pub fn report_if_fittest(
        &mut self,
        genome: &[P::Gene],
        fitness: P::Cost,
        trial: &mut Trial<'_, P>,
    ) -> f64 {
        if fitness.to_f64() < self.lowest {
            self.lowest = fitness.to_f64();
            self.last_progress = trial.evaluations();
            let solution = self.problem.decode(self.breeder, genome);
            // The fitness may be only a proxy for the problem's objective, which the trial needs.
            let is_cost = self.ga.energy == Energy::Cost;
            trial.offer(if is_cost { fitness } else { self.problem.cost(&solution) }, || solution);
        }
        fitness.to_f64()
    }
}
