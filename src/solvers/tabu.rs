//! Tabu search (Glover, 1989): each iteration makes the best move that does not undo a recent one,
//! unless that would set a record. The problem says how many evaluations an iteration is.

use crate::model::{Attributes, Invalid, Kind, Param, Params, Solver, Trial};
use crate::operators::TabuSearch;

/// Tabu search, for a problem that has [`Attributes`].
pub struct Tabu {
    restart: u64,
    params: Params,
}

impl<P: Attributes> Solver<P> for Tabu {
    const KIND: &'static str = "tabu";
    const ABOUT: &'static str = "the best move that does not undo a recent one";

    fn params() -> Vec<Param> {
        let tenure = "multiplies the time for which a move stays forbidden; 0 for no memory";
        let restart = "iterations without a record before a new random start; 0 for never";
        let own = [
            Param::new("tenure", Kind::Float(0.0, 1e6), tenure).default(1.0),
            Param::new("restart", Kind::Int(0, 1 << 50), restart).default(0),
        ];
        Param::merge(P::tabu_params(), own)
    }

    fn new(params: &Params) -> Result<Self, Invalid> {
        Ok(Self { restart: params.count("restart").unwrap_or(0), params: params.clone() })
    }

    fn solve(&self, problem: &P, trial: &mut Trial<'_, P>) {
        while trial.spend() {
            let start = problem.random_solution(&mut trial.rng);
            let mut search = TabuSearch::new(problem, &self.params, &start, trial);
            let mut idle = 0;
            while self.restart == 0 || idle < self.restart {
                let record = search.record;
                if !search.iterate(trial) {
                    return;
                }
                idle = if search.record < record { 0 } else { idle + 1 };
            }
        }
    }
}
