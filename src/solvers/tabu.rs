//! Tabu search (Glover, 1989).
//!
//! Each iteration makes the best move, even if that is uphill, so the search can leave a local
//! optimum. To keep it from going straight back, a move may not restore what a recent move gave up,
//! unless that gives a new best cost. The number of iterations for which this holds is the tenure.
//! With a `patience` above 0, a search that is stuck gets a *kick*: a series of random moves.
//!
//! This file has the parameters and the kicks, and [`TabuSearch`] makes the iterations. The problem
//! says how many evaluations of the budget an iteration counts as.

use crate::model::{Attributes, Choice, Invalid, Kind, Param, Params, Solver, Trial};
use crate::operators::TabuSearch;

/// Tabu search, for a problem that has [`Attributes`].
pub struct Tabu {
    /// The iterations without a new best cost before a kick, per unit of the instance's size. With
    /// 0 there are no kicks.
    patience: f64,
    /// The random moves in a kick, per unit of the instance's size.
    kick: f64,
    params: Params,
}

impl<P: Attributes> Solver<P> for Tabu {
    const KIND: &'static str = "tabu";
    const ABOUT: &'static str = "the best move that does not undo a recent one";

    fn params() -> Vec<Param> {
        let tenure = "multiplies the time for which a move stays forbidden; 0 for no memory";
        let patience = "iterations without a new best before a kick, per unit of size; 0 for never";
        let general = [
            Param::new("tenure", Kind::Float(0.0, 1e6), tenure).default(1.0),
            Param::new("patience", Kind::Float(0.0, 1e9), patience).default(0.0),
            Param::new("kick", Kind::Float(0.0, 1e3), "random moves in a kick, per unit of size")
                .default(0.25)
                .unless("patience", &["0"]),
        ];
        Param::merge(P::tabu_params(), general)
    }

    fn new(params: &Params) -> Result<Self, Invalid> {
        let number = |key| params.number(key).unwrap_or(0.0);
        Ok(Self { patience: number("patience"), kick: number("kick"), params: params.clone() })
    }

    fn solve(&self, problem: &P, trial: &mut Trial<'_, P>) {
        // The starting solution counts as one evaluation.
        if !trial.spend() {
            return;
        }
        let size = problem.size().unwrap_or(1.0);
        let [patience, kick] =
            [self.patience, self.kick].map(|per_unit| (per_unit * size).ceil() as u64);
        let start = problem.random_solution(&mut trial.rng);
        let mut search = TabuSearch::new(problem, &self.params, &start, trial);
        let mut idle_iterations = 0;
        loop {
            let best_cost = search.best_cost;
            if !search.iterate(Choice::Best, trial) {
                return;
            }
            idle_iterations = if search.best_cost < best_cost { 0 } else { idle_iterations + 1 };
            if patience > 0 && idle_iterations >= patience {
                idle_iterations = 0;
                if !(0..kick).all(|_| search.iterate(Choice::Random, trial)) {
                    return;
                }
                // From here on, progress is measured against the cost after the kick.
                search.best_cost = problem.cost_of(&search.position);
            }
        }
    }
}
