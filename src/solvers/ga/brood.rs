//! The genetic algorithm's main loop for `replacement = "brood"`, after Nagata and Kobayashi
//! (2013). In each generation the individuals are put in a random circle. Each has several children
//! (its *brood*) with the next one, and the best child replaces it if that child is fitter. There
//! is no other selection. The population's `costs` hold each individual's fitness, and lower is
//! better.

use super::population::Population;
use crate::model::{Breeding, Cost, Kind, Membership, Param, Prospect, Trial};

/// The least loss of diversity by which a child's gain is divided. Children that lose no diversity
/// are thus compared by fitness.
const LEAST_LOSS: f64 = 1e-8;

/// Declares the parameters that apply only to this kind of replacement. `added_with` sets a default
/// that stays out of the ids of trials, so that results stored before the parameter existed are
/// reused.
pub fn params() -> [Param; 4] {
    let count = || Kind::Int(1, 1_000_000);
    let diversity = "prefer the child that gains most for the diversity that it costs";
    [
        Param::new("brood", count(), "children of each pair").added_with(30),
        Param::new("diversity", Kind::Bool, diversity).added_with(true),
        Param::new(
            "patience",
            count(),
            "generations without a fitter child that count as convergence",
        )
        .added_with(10),
        Param::new(
            "converged",
            Kind::Choice(&["restart", "stop"]),
            "on convergence, start a new population or stop",
        )
        .added_with("restart"),
    ]
    .map(|param| param.when("replacement", &["brood"]))
}

impl<P: Breeding> Population<'_, P> {
    /// Evolves the population until the trial is over, a restart is due, or `patience` generations
    /// in a row have replaced no parent.
    pub fn evolve_in_broods(&mut self, trial: &mut Trial<'_, P>) {
        let patience = self.ga.params.count("patience").unwrap_or(1);
        let mut circle: Vec<usize> = (0..self.costs.len()).collect();
        let mut child = self.genes[..self.genome_length].to_vec();
        self.tell_membership(Membership::Joins);
        let mut idle_generations = 0;
        while idle_generations < patience && !self.is_restart_due(trial) {
            self.record(trial);
            idle_generations += 1;
            trial.rng.shuffle(&mut circle);
            for (place, &parent) in circle.iter().enumerate() {
                let partner = circle[(place + 1) % circle.len()];
                if let Some(fitness) = self.best_child([parent, partner], &mut child, trial) {
                    self.replace(parent, &child, fitness);
                    idle_generations = 0;
                }
                if trial.is_over() {
                    return;
                }
            }
        }
        self.tell_membership(Membership::Leaves);
    }

    /// Tells the problem that every individual joins or leaves the population, so that the problem
    /// can measure diversity.
    fn tell_membership(&mut self, change: Membership) {
        for genome in self.genes.chunks_exact(self.genome_length) {
            self.problem.census(self.breeder, genome, change);
        }
    }

    fn replace(&mut self, parent: usize, child: &[P::Gene], fitness: f64) {
        let genome = &mut self.genes[parent * self.genome_length..][..self.genome_length];
        self.problem.census(self.breeder, genome, Membership::Leaves);
        genome.copy_from_slice(child);
        self.problem.census(self.breeder, genome, Membership::Joins);
        self.costs[parent] = fitness;
    }

    /// Fills `child` with the best child of `parents`, and returns its fitness. Returns `None` if
    /// no child is fitter than the first parent. If the problem can preview children, only the best
    /// is built. With `diversity`, the best is then the one that gains the most fitness for the
    /// diversity that it loses.
    fn best_child(
        &mut self,
        parents: [usize; 2],
        child: &mut [P::Gene],
        trial: &mut Trial<'_, P>,
    ) -> Option<f64> {
        let brood = self.ga.params.count("brood").unwrap_or(1) as usize;
        let genomes =
            parents.map(|parent| &self.genes[parent * self.genome_length..][..self.genome_length]);
        // `pair` returns `None` if the problem cannot preview children, which means to evaluate
        // them without building them.
        let Some(child_count) = self.problem.pair(self.breeder, genomes, &mut trial.rng) else {
            return self.best_built_child(parents, brood, child, trial);
        };
        let minds_diversity = self.ga.params.flag("diversity");
        let mut best: Option<(f64, usize)> = None;
        for number in (0..child_count.min(brood)).take_while(|_| trial.spend()) {
            let Prospect { fitness: fitness_change, diversity: diversity_change } =
                self.problem.preview(self.breeder, number);
            let loss = if minds_diversity { (-diversity_change).max(LEAST_LOSS) } else { 1.0 };
            let gain_per_loss = -fitness_change.to_f64() / loss;
            if gain_per_loss > best.map_or(0.0, |(highest, _)| highest) {
                best = Some((gain_per_loss, number));
            }
        }
        self.problem.build(self.breeder, best?.1, child);
        let fitness = self.problem.fitness(self.breeder, child);
        Some(self.report_if_fittest(child, fitness, trial))
    }

    /// Does the work of `best_child` for a crossover without previews: it builds and evaluates
    /// every child, and keeps the fittest in `best`.
    fn best_built_child(
        &mut self,
        parents: [usize; 2],
        brood: usize,
        best: &mut [P::Gene],
        trial: &mut Trial<'_, P>,
    ) -> Option<f64> {
        let mut child = best.to_vec();
        let mut lowest = None;
        for _ in 0..brood {
            if !trial.spend() {
                break;
            }
            let genomes = parents
                .map(|parent| &self.genes[parent * self.genome_length..][..self.genome_length]);
            self.problem.cross(self.breeder, genomes, &mut child, &mut trial.rng);
            let fitness = self.evaluate(&mut child, trial);
            if fitness < lowest.unwrap_or(self.costs[parents[0]]) {
                lowest = Some(fitness);
                best.copy_from_slice(&child);
            }
        }
        lowest
    }
}
