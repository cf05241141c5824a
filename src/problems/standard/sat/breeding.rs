//! The operators of the genetic algorithm for SAT. A genome lists the truth value of each variable,
//! and its fitness is the number of unsatisfied clauses. By default, tabu search improves each
//! child.

use super::super::searches::improve_by_tabu;
use super::Sat;
use crate::{Breeding, Kind, Param, Params, Rng, Trial};

impl Breeding for Sat {
    type Gene = bool;
    /// The operators need no state but the solver's parameters.
    type Breeder = Params;

    fn breeding_params() -> Vec<Param> {
        let crossovers = Kind::Choice(&["uniform", "one-point"]);
        vec![
            Param::new("crossover", crossovers, "a random parent for each variable, or one cut")
                .default("uniform"),
            Param::new("local_search", Kind::Choice(&["tabu", "none"]), "what improves each child")
                .default("tabu"),
            Param::new(
                "depth",
                Kind::Float(0.0, 1e6),
                "tabu iterations in a child, for each variable",
            )
            .default(50.0)
            .when("local_search", &["tabu"]),
            // `default_for` changes the default of one of the solver's parameters for this problem.
            Param::default_for("replacement", "steady-state").when("local_search", &["tabu"]),
            Param::default_for("population", 20).when("local_search", &["tabu"]),
            // A tournament of one picks the parents at random.
            Param::default_for("tournament", 1).when("local_search", &["tabu"]),
        ]
    }

    fn genome_length(&self) -> usize {
        self.variables
    }

    fn breeder(&self, params: &Params) -> Params {
        params.clone()
    }

    fn genome(&self, _: &mut Params, rng: &mut Rng) -> Vec<bool> {
        self.random_values(rng)
    }

    fn cross(&self, params: &mut Params, parents: [&[bool]; 2], child: &mut [bool], rng: &mut Rng) {
        // Without a cut, each variable comes from a random parent.
        let cut = (params.text("crossover") == Some("one-point")).then(|| rng.below(child.len()));
        for (variable, value) in child.iter_mut().enumerate() {
            let side = cut.map_or_else(|| rng.below(2), |cut| usize::from(variable >= cut));
            *value = parents[side][variable];
        }
    }

    fn mutate(&self, _: &mut Params, genome: &mut [bool], rng: &mut Rng) {
        genome[rng.below(self.variables)] ^= true;
    }

    fn decode(&self, _: &mut Params, genome: &[bool]) -> Vec<bool> {
        genome.to_vec()
    }

    fn fitness(&self, _: &mut Params, genome: &[bool]) -> i64 {
        self.unsatisfied(genome)
    }

    fn improve(
        &self,
        params: &mut Params,
        genome: &mut [bool],
        trial: &mut Trial<'_, Self>,
    ) -> Option<i64> {
        improve_by_tabu(self, params, genome, trial)
    }
}
