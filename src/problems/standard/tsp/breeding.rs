//! The operators of the genetic algorithm. A genome lists the cities in their order.

use super::Tsp;
use super::descent::descend;
use super::eax::Eax;
use super::tour::Tour;
use crate::{Breeding, Kind, Membership, Param, Params, Prospect, Rng, Trial, permutation};

#[derive(Clone, Copy, PartialEq)]
enum Crossover {
    EdgeAssembly,
    Order,
    Mapped,
}

pub struct Breeder {
    crossover: Crossover,
    descends: bool,
    eax: Eax,
}

impl Breeding for Tsp {
    type Gene = u32;
    type Breeder = Breeder;

    fn breeding_params() -> Vec<Param> {
        let crossovers = Kind::Choice(&["eax", "order", "mapped"]);
        let search = "2-opt and Or-opt on each new tour, but for the children of an `eax` brood";
        vec![
            Param::new("crossover", crossovers, "edge assembly, or one that keeps a stretch")
                .default("eax"),
            Param::new("local_search", Kind::Choice(&["descent", "none"]), search)
                .default("descent"),
            Param::default_for("replacement", "brood"),
            Param::default_for("population", 150),
            Param::default_for("converged", "stop"),
        ]
    }

    fn genome_length(&self) -> usize {
        self.cities
    }

    fn breeder(&self, params: &Params) -> Breeder {
        let crossover = match params.text("crossover") {
            Some("order") => Crossover::Order,
            Some("mapped") => Crossover::Mapped,
            _ => Crossover::EdgeAssembly,
        };
        let descends = params.text("local_search") == Some("descent");
        Breeder { crossover, descends, eax: Eax::new(self) }
    }

    fn genome(&self, _: &mut Breeder, rng: &mut Rng) -> Vec<u32> {
        permutation::random(self.cities, rng)
    }

    fn cross(&self, breeder: &mut Breeder, parents: [&[u32]; 2], child: &mut [u32], rng: &mut Rng) {
        match breeder.crossover {
            Crossover::Order => permutation::order_crossover(parents, child, rng),
            Crossover::Mapped => permutation::mapped_crossover(parents, child, rng),
            Crossover::EdgeAssembly => match breeder.eax.pair(parents, rng) {
                0 => child.copy_from_slice(parents[0]),
                _ => breeder.eax.build(self, 0, child),
            },
        }
    }

    fn mutate(&self, _: &mut Breeder, genome: &mut [u32], rng: &mut Rng) {
        match self.is_directed {
            true => permutation::insert(genome, rng),
            false => permutation::reverse(genome, rng),
        }
    }

    fn decode(&self, _: &mut Breeder, genome: &[u32]) -> Vec<u32> {
        genome.to_vec()
    }

    fn fitness(&self, _: &mut Breeder, genome: &[u32]) -> i64 {
        self.length(genome)
    }

    fn improve(
        &self,
        breeder: &mut Breeder,
        genome: &mut [u32],
        trial: &mut Trial<'_, Self>,
    ) -> Option<i64> {
        let mut tour = breeder.descends.then(|| Tour::new(genome.to_vec()))?;
        // The trace starts with the first evaluation.
        trial.offer(self.length(genome), || genome.to_vec());
        descend(self, &mut tour, || trial.spend());
        genome.copy_from_slice(&tour.order);
        Some(self.length(genome))
    }

    fn likeness(&self, [first, second]: [&[u32]; 2]) -> f64 {
        let tour = Tour::new(second.to_vec());
        let is_shared = |place: &usize| {
            let steps = tour.steps(first[*place], first[(place + 1) % self.cities]);
            steps == 1 || steps == self.cities - 1 && !self.is_directed
        };
        (0..self.cities).filter(is_shared).count() as f64 / self.cities as f64
    }

    fn pair(&self, breeder: &mut Breeder, parents: [&[u32]; 2], rng: &mut Rng) -> Option<usize> {
        (breeder.crossover == Crossover::EdgeAssembly).then(|| breeder.eax.pair(parents, rng))
    }

    fn preview(&self, breeder: &mut Breeder, number: usize) -> Prospect<i64> {
        breeder.eax.preview(self, number)
    }

    fn build(&self, breeder: &mut Breeder, number: usize, child: &mut [u32]) {
        breeder.eax.build(self, number, child);
    }

    fn census(&self, breeder: &mut Breeder, genome: &[u32], change: Membership) {
        breeder.eax.census.count_tour(genome, change);
    }
}
