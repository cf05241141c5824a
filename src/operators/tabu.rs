//! The iterations of tabu search (Glover, 1989). The `tabu` solver drives [`TabuSearch`], and
//! problems call [`tabu_search`] to improve a child in the genetic algorithm.
//!
//! The problem lists the moves. A move gives up *attributes* of the solution, such as a vertex's
//! colour, and restoring them is forbidden for a number of iterations, the *tenure*. Each iteration
//! is charged to the budget of the `Trial`, to which every new best solution is reported.

use crate::model::{Attributes, Candidates, Choice, Params, Trial, Value};

pub struct TabuSearch<'a, P: Attributes> {
    problem: &'a P,
    /// The current solution, with the problem's data for evaluating moves.
    pub position: P::Position,
    /// The tabu list, and the best allowed moves of the current iteration.
    candidates: Candidates<P::Cost>,
    /// The factor on the tenure that the problem draws.
    tenure_factor: f64,
    /// The lowest cost since the start, or since the caller last reset this field. A tabu move is
    /// allowed if it leads below this cost.
    pub best_cost: P::Cost,
}

impl<'a, P: Attributes> TabuSearch<'a, P> {
    pub fn new(
        problem: &'a P,
        params: &Params,
        start: &P::Solution,
        trial: &mut Trial<'_, P>,
    ) -> Self {
        let position = problem.position(params, start);
        let best_cost = problem.cost_of(&position);
        trial.offer(best_cost, || start.clone());
        let candidates = Candidates::new(problem.attribute_count());
        // The genetic algorithm has this parameter only if the problem declares it.
        let tenure_factor = params.get("tenure").and_then(Value::number).unwrap_or(1.0);
        Self { problem, position, candidates, tenure_factor, best_cost }
    }

    /// Makes the best allowed move, or a random move whether tabu or not, as `choice` says. If
    /// there is no such move, the iteration passes without one. Returns false if the trial is over.
    #[inline]
    pub fn iterate(&mut self, choice: Choice, trial: &mut Trial<'_, P>) -> bool {
        let Self { problem, position, candidates, .. } = self;
        if !trial.spend_many(problem.evaluations_per_iteration().max(1)) {
            return false;
        }
        candidates.iteration += 1;
        // A tabu move is allowed if its change in cost is below this.
        candidates.aspiration = self.best_cost - problem.cost_of(position);
        (candidates.choice, candidates.lowest) = (choice, None);
        candidates.best.clear();
        problem.list_moves(position, candidates, &mut trial.rng);
        if candidates.best.is_empty() {
            return true;
        }
        let chosen = candidates.best[trial.rng.below(candidates.best.len())];
        for attribute in problem.make_move(position, chosen) {
            let tenure = (self.tenure_factor * problem.tenure(position, &mut trial.rng)) as u64;
            // The attribute is forbidden in the next `tenure` iterations.
            candidates.allowed_from[attribute] = tenure.saturating_add(candidates.iteration + 1);
        }
        let cost = problem.cost_of(position);
        if cost < self.best_cost {
            self.best_cost = cost;
            trial.offer(cost, || problem.solution_of(position));
        }
        true
    }
}

/// Improves `solution` by up to `iterations` iterations of tabu search, which are charged to
/// `trial`, and returns its cost. Of equally good solutions it keeps the last, which has moved
/// furthest from the start.
pub fn tabu_search<P: Attributes>(
    problem: &P,
    params: &Params,
    solution: &mut P::Solution,
    iterations: u64,
    trial: &mut Trial<'_, P>,
) -> P::Cost {
    let mut search = TabuSearch::new(problem, params, solution, trial);
    for _ in 0..iterations {
        if !search.iterate(Choice::Best, trial) {
            break;
        } else if problem.cost_of(&search.position) <= search.best_cost {
            *solution = problem.solution_of(&search.position);
        }
    }
    search.best_cost
}
