//! Two short local searches that several problems share. One checks an external program's claim
//! that an instance is unsolvable, and the other improves a child in the genetic algorithm.

use crate::{Attributes, Budget, Neighbours, Params, Rng, Trial, tabu_search};

/// The number of moves that are proposed in an attempt to refute a claim of `unsolvable`.
const REFUTATION_MOVES: usize = 3_000_000;

/// Returns whether a short Metropolis walk at a constant `temperature` reaches a cost of 0. The
/// seed is fixed, so an instance always gets the same answer.
pub fn is_quickly_solved<P: Neighbours<Cost = i64>>(problem: &P, temperature: f64) -> bool {
    let rng = &mut Rng::new(0);
    let mut walk = problem.walk(&Params::default(), Budget::default(), rng);
    let chance_per_unit = libm::exp(-1.0 / (temperature * problem.temperature_unit(&walk)));
    let mut cost = problem.energy(&walk);
    for _ in 0..REFUTATION_MOVES {
        if cost == 0 {
            return true;
        }
        let delta = problem.propose(&mut walk, rng);
        // This has the probability `chance_per_unit` to the power of `delta`, or 1 if the cost does
        // not rise.
        let is_accepted = (0..delta).all(|_| rng.unit() < chance_per_unit);
        problem.settle(&mut walk, is_accepted);
        if is_accepted {
            cost += delta;
        }
    }
    false
}

/// Improves `genome`, which is itself a solution, by tabu search, and returns its new cost. The
/// solver's parameter `depth` is the number of iterations for each gene. Returns `None` if `params`
/// has no `depth`, which means that the solver's `local_search` is not `"tabu"`.
pub fn improve_by_tabu<Gene: Copy, P: Attributes<Solution = Vec<Gene>>>(
    problem: &P,
    params: &Params,
    genome: &mut [Gene],
    trial: &mut Trial<'_, P>,
) -> Option<P::Cost> {
    let iterations = params.number("depth")? * genome.len() as f64;
    let mut solution = genome.to_vec();
    let cost = tabu_search(problem, params, &mut solution, iterations as u64, trial);
    genome.copy_from_slice(&solution);
    Some(cost)
}
