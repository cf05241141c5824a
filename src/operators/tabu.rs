//! The iterations of tabu search (Glover, 1989), for the solver and for a child of the GA.

use crate::model::{Attributes, Candidates, Choice, Params, Trial, Value};

pub struct TabuSearch<'a, P: Attributes> {
    problem: &'a P,
    pub position: P::Position,
    candidates: Candidates<P::Cost>,
    /// Multiplies the problem's tenure.
    tenure: f64,
    /// The lowest cost of the present run.
    pub record: P::Cost,
}

impl<'a, P: Attributes> TabuSearch<'a, P> {
    pub fn new(
        problem: &'a P,
        params: &Params,
        start: &P::Solution,
        trial: &mut Trial<'_, P>,
    ) -> Self {
        let position = problem.position(params, start);
        let record = problem.cost_of(&position);
        trial.offer(record, || start.clone());
        let candidates = Candidates::new(problem.attribute_count());
        // A GA has this parameter only if the problem declares it.
        let tenure = params.get("tenure").and_then(Value::number).unwrap_or(1.0);
        Self { problem, position, candidates, tenure, record }
    }

    /// Makes a move, if any is allowed. False means that the trial is over.
    #[inline]
    pub fn iterate(&mut self, choice: Choice, trial: &mut Trial<'_, P>) -> bool {
        let Self { problem, position, candidates, .. } = self;
        if !trial.spend_many(problem.evaluations_per_iteration().max(1)) {
            return false;
        }
        candidates.iteration += 1;
        candidates.aspiration = self.record - problem.cost_of(position);
        (candidates.choice, candidates.lowest) = (choice, None);
        candidates.best.clear();
        problem.list_moves(position, candidates, &mut trial.rng);
        if candidates.best.is_empty() {
            return true;
        }
        let choice = candidates.best[trial.rng.below(candidates.best.len())];
        for attribute in problem.make_move(position, choice) {
            let tenure = (self.tenure * problem.tenure(position, &mut trial.rng)) as u64;
            candidates.allowed_from[attribute] = tenure.saturating_add(candidates.iteration + 1);
        }
        let cost = problem.cost_of(position);
        if cost < self.record {
            self.record = cost;
            trial.offer(cost, || problem.solution_of(position));
        }
        true
    }
}

/// Improves `solution` by so many iterations of tabu search, for which `trial` pays, and returns
/// its cost. Of equally good solutions it keeps the last, which has moved furthest.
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
        } else if problem.cost_of(&search.position) <= search.record {
            *solution = problem.solution_of(&search.position);
        }
    }
    search.record
}
