//! The operators of the genetic algorithm for the TSP. A genome lists the cities in the order of
//! the tour. The default crossover is edge assembly (EAX), which can evaluate a child without
//! building it. The solver uses that through `pair`, `preview` and `build` when it breeds many
//! children of one pair (`replacement = "brood"`).

use super::Tsp;
use super::descent::descend;
use super::eax::Eax;
use super::tour::Tour;
use crate::{Breeding, Kind, Membership, Param, Params, Prospect, Rng, Trial, permutation};

#[derive(Clone, Copy, PartialEq)]
enum TspCrossover {
    EdgeAssembly,
    Order,
    Mapped,
}

/// The operators that the solver's parameters select, and their scratch space.
pub struct TspBreeder {
    crossover: TspCrossover,
    /// Whether a local search improves each new tour.
    descends: bool,
    eax: Eax,
}

impl Breeding for Tsp {
    type Gene = u32;
    type Breeder = TspBreeder;

    fn breeding_params() -> Vec<Param> {
        let crossovers = Kind::Choice(&["eax", "order", "mapped"]);
        let search = "2-opt and Or-opt on each new tour, except the children of an `eax` brood";
        vec![
            Param::new("crossover", crossovers, "edge assembly, or one that keeps a stretch")
                .default("eax"),
            Param::new("local_search", Kind::Choice(&["descent", "none"]), search)
                .default("descent"),
            // `default_for` changes the default of one of the solver's parameters for this problem.
            Param::default_for("replacement", "brood"),
            Param::default_for("population", 150),
            Param::default_for("converged", "stop"),
        ]
    }

    fn genome_length(&self) -> usize {
        self.cities
    }

    fn breeder(&self, params: &Params) -> TspBreeder {
        let crossover = match params.text("crossover") {
            Some("order") => TspCrossover::Order,
            Some("mapped") => TspCrossover::Mapped,
            _ => TspCrossover::EdgeAssembly,
        };
        let descends = params.text("local_search") == Some("descent");
        TspBreeder { crossover, descends, eax: Eax::new(self) }
    }

    fn genome(&self, _: &mut TspBreeder, rng: &mut Rng) -> Vec<u32> {
        permutation::random(self.cities, rng)
    }

    fn cross(
        &self,
        breeder: &mut TspBreeder,
        parents: [&[u32]; 2],
        child: &mut [u32],
        rng: &mut Rng,
    ) {
        match breeder.crossover {
            TspCrossover::Order => permutation::order_crossover(parents, child, rng),
            TspCrossover::Mapped => permutation::mapped_crossover(parents, child, rng),
            TspCrossover::EdgeAssembly => match breeder.eax.pair(parents, rng) {
                // The parents have the same edges, so EAX has no child to offer.
                0 => child.copy_from_slice(parents[0]),
                // The children are numbered in random order, so number 0 is a random one.
                _ => breeder.eax.build(self, 0, child),
            },
        }
    }

    fn mutate(&self, _: &mut TspBreeder, genome: &mut [u32], rng: &mut Rng) {
        // On an asymmetric instance, a reversal would change the length of every edge inside it.
        match self.is_directed {
            true => permutation::insert(genome, rng),
            false => permutation::reverse(genome, rng),
        }
    }

    fn decode(&self, _: &mut TspBreeder, genome: &[u32]) -> Vec<u32> {
        genome.to_vec()
    }

    fn fitness(&self, _: &mut TspBreeder, genome: &[u32]) -> i64 {
        self.length(genome)
    }

    fn improve(
        &self,
        breeder: &mut TspBreeder,
        genome: &mut [u32],
        trial: &mut Trial<'_, Self>,
    ) -> Option<i64> {
        let mut tour = breeder.descends.then(|| Tour::new(genome.to_vec()))?;
        // Report the tour before the descent, so that the trial's record of its best cost over time
        // starts at the first evaluation.
        trial.offer(self.length(genome), || genome.to_vec());
        descend(self, &mut tour, || trial.spend());
        genome.copy_from_slice(&tour.order);
        Some(self.length(genome))
    }

    /// Returns the share of edges that two tours have in common.
    fn likeness(&self, [first, second]: [&[u32]; 2]) -> f64 {
        let tour = Tour::new(second.to_vec());
        let is_shared = |place: &usize| {
            let steps = tour.steps(first[*place], first[(place + 1) % self.cities]);
            let is_reversed = steps == self.cities - 1;
            steps == 1 || (is_reversed && !self.is_directed)
        };
        (0..self.cities).filter(is_shared).count() as f64 / self.cities as f64
    }

    fn pair(&self, breeder: &mut TspBreeder, parents: [&[u32]; 2], rng: &mut Rng) -> Option<usize> {
        (breeder.crossover == TspCrossover::EdgeAssembly).then(|| breeder.eax.pair(parents, rng))
    }

    fn preview(&self, breeder: &mut TspBreeder, number: usize) -> Prospect<i64> {
        breeder.eax.preview(self, number)
    }

    fn build(&self, breeder: &mut TspBreeder, number: usize, child: &mut [u32]) {
        breeder.eax.build(self, number, child);
    }

    /// Updates the edge frequencies, from which `preview` computes the change in diversity.
    fn census(&self, breeder: &mut TspBreeder, genome: &[u32], change: Membership) {
        breeder.eax.frequencies.count_tour(genome, change);
    }
}
