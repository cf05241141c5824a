//! Short searches that several of the problems run in the same way.

use crate::{Attributes, Budget, Neighbours, Params, Rng, Trial, tabu_search};

/// The moves that are proposed to refute a claim of `unsolvable`.
const REFUTATION_MOVES: usize = 3_000_000;

/// Whether a short walk with a fixed stream, at a constant `temperature`, gets to a cost of 0.
pub fn is_quickly_solved<P: Neighbours<Cost = i64>>(problem: &P, temperature: f64) -> bool {
    let rng = &mut Rng::new(0);
    let mut walk = problem.walk(&Params::default(), Budget::default(), rng);
    let factor = libm::exp(-1.0 / (temperature * problem.temperature_unit(&walk)));
    let mut cost = problem.energy(&walk);
    for _ in 0..REFUTATION_MOVES {
        if cost == 0 {
            return true;
        }
        let delta = problem.propose(&mut walk, rng);
        let is_accepted = (0..delta).all(|_| rng.unit() < factor);
        problem.settle(&mut walk, is_accepted);
        if is_accepted {
            cost += delta;
        }
    }
    false
}

/// Gives a genome that is a solution `depth` tabu iterations for each gene, and returns its cost.
/// `None` if the cell has no `depth`, as its local search is another.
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
