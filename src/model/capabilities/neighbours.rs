//! What annealing needs of a problem.

use super::Energy;
use crate::model::{Budget, Param, Params, Problem};
use crate::rng::Rng;

/// Local moves with a delta cost, for annealing.
pub trait Neighbours: Problem {
    /// A current solution, and whatever makes its deltas cheap.
    type Walk;

    /// The problem's own parameters for the annealer, and defaults that suit its costs.
    fn walk_params() -> Vec<Param> {
        Vec::new()
    }

    /// What the deltas of a cell measure.
    fn walk_energy(_params: &Params) -> Energy {
        Energy::Cost
    }

    /// A walk at a starting solution, as a rule a random one.
    fn walk(&self, params: &Params, budget: Budget, rng: &mut Rng) -> Self::Walk;

    /// The walk's energy, computed in full.
    fn energy(&self, walk: &Self::Walk) -> Self::Cost {
        self.cost(&self.current(walk))
    }

    /// The walk's energy, if it is at hand. The annealer then has no need to sum up deltas, which
    /// drifts where they are not whole numbers.
    fn known_energy(&self, _walk: &Self::Walk) -> Option<Self::Cost> {
        None
    }

    /// The energy that a `temperature` of 1 stands for, so that one default suits instances of any
    /// scale. It is asked for at the start of each stage.
    fn temperature_unit(&self, _walk: &Self::Walk) -> f64 {
        1.0
    }

    /// The moves after which a fresh start is worth more than slower cooling, if there is such a
    /// number. Unless `restart` is set, a budget is split into equal runs of at least so many.
    fn enough_moves(&self, _walk: &Self::Walk) -> Option<u64> {
        None
    }

    /// The samples that one proposal draws.
    #[doc(hidden)]
    fn samples_per_move(&self, _walk: &Self::Walk) -> u64 {
        0
    }

    /// Picks a move and returns the change in energy that it would make.
    fn propose(&self, walk: &mut Self::Walk, rng: &mut Rng) -> Self::Cost;

    /// Makes or forgets the move last proposed.
    fn settle(&self, walk: &mut Self::Walk, accepted: bool);

    /// The solution at which the walk stands.
    fn current(&self, walk: &Self::Walk) -> Self::Solution;
}
