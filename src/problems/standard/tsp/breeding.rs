//! The operators of the genetic algorithm for the TSP. A genome lists the cities in the order of
//! the tour. The default crossover is edge assembly (EAX), which can evaluate a child without
//! building it. The solver uses that through `pair`, `preview` and `build` when it breeds many
//! children of one pair (`replacement = "brood"`).

use super::Tsp;
use super::descent::{Reach, descend};
use super::eax::Eax;
use super::tour::{Tour, complete_greedily};
use crate::{Breeding, Kind, Membership, Param, Params, Prospect, Rng, Trial, permutation};

/// The evaluations for each city that a descent takes from a greedy tour and from a random one, and
/// that one more child in each brood adds until the population has converged. These were measured on
/// maps of 400 to 4,000 cities.
const GREEDY_DESCENT: f64 = 0.35;
const RANDOM_DESCENT: f64 = 3.5;
const EACH_CHILD_IN_BROOD: f64 = 0.06;
/// Random tours are more varied than greedy ones, and pay if the budget allows this many.
const FEWEST_RANDOM_TOURS: f64 = 45.0;
/// A larger population takes longer, and seldom finds a shorter tour.
const MOST_TOURS: f64 = 300.0;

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
    reach: Reach,
    starts_greedily: bool,
    /// The children of each pair of parents.
    brood: u64,
    eax: Eax,
}

impl Breeding for Tsp {
    type Gene = u32;
    type Breeder = TspBreeder;

    fn breeding_params() -> Vec<Param> {
        let crossovers = Kind::Choice(&["eax", "order", "mapped"]);
        let search = "2-opt and Or-opt on each new tour, except the children of an `eax` brood";
        let population = "individuals; auto fits their number and their first tours to the budget";
        vec![
            Param::new("crossover", crossovers, "edge assembly, or one that keeps a stretch")
                .default("eax"),
            Param::new("local_search", Kind::Choice(&["descent", "none"]), search)
                .default("descent"),
            // `default_for` changes the default of one of the solver's parameters for this problem.
            Param::default_for("replacement", "brood"),
            Param::new("population", Kind::IntOr(2, 1_000_000, "auto"), population)
                .default(150)
                .unless("replacement", &["duet"])
                .in_place_of_general(),
            Param::default_for("brood", 10).when("population", &["auto"]),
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
        TspBreeder {
            crossover,
            descends,
            reach: Reach::Nearest,
            starts_greedily: false,
            brood: params.count("brood").unwrap_or(10),
            eax: Eax::new(self),
        }
    }

    /// Chooses the population that converges about when the budget ends.
    fn fit_population(&self, breeder: &mut TspBreeder, evaluations: u64) -> usize {
        let per_city = evaluations as f64 / self.cities as f64;
        let affordable =
            |descent| per_city / (descent + EACH_CHILD_IN_BROOD * breeder.brood as f64);
        let starts_greedily = affordable(RANDOM_DESCENT) < FEWEST_RANDOM_TOURS;
        let size = affordable(if starts_greedily { GREEDY_DESCENT } else { RANDOM_DESCENT });
        (breeder.starts_greedily, breeder.reach) = (starts_greedily, Reach::Surrounding);
        size.clamp(2.0, MOST_TOURS) as usize
    }

    fn genome(&self, breeder: &mut TspBreeder, rng: &mut Rng) -> Vec<u32> {
        match breeder.starts_greedily {
            true => complete_greedily(self, vec![rng.below(self.cities) as u32]),
            false => permutation::random(self.cities, rng),
        }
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
        descend(self, &mut tour, breeder.reach, || trial.spend());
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
