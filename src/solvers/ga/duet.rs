//! The genetic algorithm's main loop for `replacement = "duet"`, which is HEAD (Moalic and Gondran,
//! 2018). It is meant for use with a strong local search. The population is two parents, which
//! their two children always replace. After each *cycle* of generations, the best child of the
//! previous cycle replaces one parent, which keeps the two from becoming alike. A cycle ends early
//! if they become alike all the same. A lower fitness is better.

use super::population::Population;
use crate::model::{Breeding, Kind, Param, Trial};

/// Crossing two parents gives nothing new if they agree in more than this share.
const TOO_ALIKE: f64 = 0.99;

pub fn params() -> [Param; 1] {
    let help = "generations in a cycle, after which the previous cycle's best replaces a parent";
    [Param::new("cycle", Kind::Int(1, 1_000_000), help)
        .added_with(10)
        .when("replacement", &["duet"])]
}

/// The fittest child of a cycle.
struct Elite<Gene> {
    genome: Vec<Gene>,
    fitness: f64,
}

impl<P: Breeding> Population<'_, P> {
    /// Evolves the two parents until the trial is over, a restart is due, or they are still alike
    /// after the end of a cycle has replaced one.
    pub fn evolve_as_duet(&mut self, trial: &mut Trial<'_, P>) {
        let cycle_length = self.ga.params.count("cycle").unwrap_or(1);
        let mut parents = [0, 1]
            .map(|index| self.genes[index * self.genome_length..][..self.genome_length].to_vec());
        let mut children = parents.clone();
        // The elite of the previous cycle. For the first cycle, a random genome stands in.
        let mut previous_elite = self.problem.genome(self.breeder, &mut trial.rng);
        while !self.is_restart_due(trial) {
            let mut elite = Elite { genome: parents[0].clone(), fitness: f64::INFINITY };
            for _ in 0..cycle_length {
                for (side, child) in children.iter_mut().enumerate() {
                    if !trial.spend() {
                        return;
                    }
                    let pair = [&parents[side][..], &parents[1 - side][..]];
                    self.problem.cross(self.breeder, pair, child, &mut trial.rng);
                    let fitness = self.evaluate(child, trial);
                    self.costs[side] = fitness;
                    self.genes[side * child.len()..][..child.len()].copy_from_slice(child);
                    if fitness <= elite.fitness {
                        elite = Elite { genome: child.clone(), fitness };
                    }
                }
                std::mem::swap(&mut parents, &mut children);
                self.record(trial);
                if self.are_alike(&parents) {
                    break;
                }
            }
            parents[0] = std::mem::replace(&mut previous_elite, elite.genome);
            if self.are_alike(&parents) {
                return;
            }
        }
    }

    fn are_alike(&self, [first, second]: &[Vec<P::Gene>; 2]) -> bool {
        self.problem.likeness([first, second]) > TOO_ALIKE
    }
}
