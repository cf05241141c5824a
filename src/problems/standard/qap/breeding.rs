//! The operators of the genetic algorithm for the quadratic assignment problem. A genome is a
//! permutation that gives each facility's location. By default a local search improves each child,
//! which makes a memetic algorithm like that of Merz and Freisleben (2000).

use super::super::searches::improve_by_tabu;
use super::Qap;
use super::layout::descend;
use crate::{Breeding, Kind, Param, Params, Rng, Trial, permutation};

/// The crossover that the solver's parameters select, and those parameters.
pub struct QapBreeder {
    cross: fn([&[u32]; 2], &mut [u32], &mut Rng),
    params: Params,
}

impl Breeding for Qap {
    type Gene = u32;
    type Breeder = QapBreeder;

    fn breeding_params() -> Vec<Param> {
        let crossovers = Kind::Choice(&["uniform", "mapped", "order"]);
        let searches = Kind::Choice(&["descent", "tabu", "none"]);
        vec![
            Param::new("crossover", crossovers, "a random parent for each facility, or a stretch")
                .default("uniform"),
            Param::new("local_search", searches, "what improves each child").default("descent"),
            Param::new(
                "depth",
                Kind::Float(0.0, 1e6),
                "tabu iterations in a child, for each facility",
            )
            .default(2.0)
            .when("local_search", &["tabu"]),
            // `default_for` changes the default of one of the solver's parameters for this problem.
            Param::default_for("replacement", "brood").when("local_search", &["descent", "tabu"]),
            Param::default_for("population", 16).when("local_search", &["descent", "tabu"]),
            Param::default_for("brood", 1),
            Param::default_for("patience", 3),
        ]
    }

    fn genome_length(&self) -> usize {
        self.size
    }

    fn breeder(&self, params: &Params) -> QapBreeder {
        let cross = match params.text("crossover") {
            Some("order") => permutation::order_crossover,
            Some("mapped") => permutation::mapped_crossover,
            _ => permutation::uniform_crossover,
        };
        QapBreeder { cross, params: params.clone() }
    }

    fn genome(&self, _: &mut QapBreeder, rng: &mut Rng) -> Vec<u32> {
        permutation::random(self.size, rng)
    }

    fn cross(
        &self,
        breeder: &mut QapBreeder,
        parents: [&[u32]; 2],
        child: &mut [u32],
        rng: &mut Rng,
    ) {
        (breeder.cross)(parents, child, rng);
    }

    /// Makes one random swap. A local search would undo a single swap, so if one follows, the
    /// number of swaps is random, up to a third of the number of facilities.
    fn mutate(&self, breeder: &mut QapBreeder, genome: &mut [u32], rng: &mut Rng) {
        let is_searched = breeder.params.text("local_search") != Some("none");
        let extra_swaps = if is_searched { rng.below(self.size.div_ceil(3)) } else { 0 };
        (0..=extra_swaps).for_each(|_| permutation::swap(genome, rng));
    }

    fn decode(&self, _: &mut QapBreeder, genome: &[u32]) -> Vec<u32> {
        genome.to_vec()
    }

    fn fitness(&self, _: &mut QapBreeder, genome: &[u32]) -> i64 {
        self.full_cost(genome)
    }

    fn improve(
        &self,
        breeder: &mut QapBreeder,
        genome: &mut [u32],
        trial: &mut Trial<'_, Self>,
    ) -> Option<i64> {
        let params = &breeder.params;
        if params.text("local_search") != Some("descent") {
            // This returns `None`, and changes nothing, if `local_search` is `"none"`.
            return improve_by_tabu(self, params, genome, trial);
        }
        // Report the very first genome before the descent, so that the trial's record of its best
        // cost over time starts at the first evaluation.
        if trial.evaluations() == 1 {
            trial.offer(self.full_cost(genome), || genome.to_vec());
        }
        descend(self, genome, || trial.spend());
        Some(self.full_cost(genome))
    }
}
