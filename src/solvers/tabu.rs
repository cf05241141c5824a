//! Tabu search (Glover, 1989).
//!
//! Each iteration makes the best move, even if that is uphill, so the search walks out of a local
//! optimum. To keep it from walking straight back, what a move has given up stays forbidden for some
//! iterations, the tenure, unless taking it back would set a record. A search that is stuck gets a
//! kick of random moves.
//!
//! The problem says how many evaluations an iteration is.

use crate::model::{Attributes, Choice, Invalid, Kind, Param, Params, Solver, Trial};
use crate::operators::TabuSearch;

/// Tabu search, for a problem that has [`Attributes`].
pub struct Tabu {
    /// Both for each unit of an instance's size.
    patience: f64,
    kick: f64,
    params: Params,
}

impl<P: Attributes> Solver<P> for Tabu {
    const KIND: &'static str = "tabu";
    const ABOUT: &'static str = "the best move that does not undo a recent one";

    fn params() -> Vec<Param> {
        let tenure = "multiplies the time for which a move stays forbidden; 0 for no memory";
        let patience = "iterations without a record before a kick, per unit of size; 0 for never";
        let own = [
            Param::new("tenure", Kind::Float(0.0, 1e6), tenure).default(1.0),
            Param::new("patience", Kind::Float(0.0, 1e9), patience).default(0.0),
            Param::new("kick", Kind::Float(0.0, 1e3), "random moves in a kick, per unit of size")
                .default(0.25)
                .unless("patience", &["0"]),
        ];
        Param::merge(P::tabu_params(), own)
    }

    fn new(params: &Params) -> Result<Self, Invalid> {
        let number = |key| params.number(key).unwrap_or(0.0);
        Ok(Self { patience: number("patience"), kick: number("kick"), params: params.clone() })
    }

    fn solve(&self, problem: &P, trial: &mut Trial<'_, P>) {
        if !trial.spend() {
            return;
        }
        let size = problem.size().unwrap_or(1.0);
        let [patience, kick] = [self.patience, self.kick].map(|own| (own * size).ceil() as u64);
        let start = problem.random_solution(&mut trial.rng);
        let mut search = TabuSearch::new(problem, &self.params, &start, trial);
        let mut idle = 0;
        loop {
            let record = search.record;
            if !search.iterate(Choice::Best, trial) {
                return;
            }
            idle = if search.record < record { 0 } else { idle + 1 };
            if patience > 0 && idle >= patience {
                idle = 0;
                if !(0..kick).all(|_| search.iterate(Choice::Random, trial)) {
                    return;
                }
                search.record = problem.cost_of(&search.position);
            }
        }
    }
}
