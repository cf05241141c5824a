//! What simulated annealing needs of a problem: the trait [`Neighbours`].
//!
//! A *walk* is the annealer's current solution. Its *energy* is the number that the annealer
//! minimises, which is usually the problem's cost.

use super::Energy;
use crate::model::{Budget, Param, Params, Problem};
use crate::rng::Rng;

/// The moves that the annealer is about to make at one temperature.
#[derive(Clone, Copy)]
pub struct Stage {
    /// The temperature by the schedule, before any unit is applied.
    pub(crate) temperature: f64,
    /// The moves in this stage, as far as the budget allows them.
    pub(crate) moves: u64,
    /// The moves in all stages of the run.
    pub(crate) moves_in_run: u64,
}

/// Local moves with a delta cost, for annealing.
pub trait Neighbours: Problem {
    /// A current solution, and whatever makes its deltas cheap.
    type Walk;

    /// The evaluations in the first run if the budget sets no length. Each later run is twice as
    /// long, up to the length that the problem calls enough.
    #[doc(hidden)]
    const FIRST_OPEN_LENGTH: u64 = 100_000;

    /// The problem's own parameters for the annealer, and defaults that suit its costs.
    fn walk_params() -> Vec<Param> {
        Vec::new()
    }

    /// What the energy measures under these parameters.
    fn walk_energy(_params: &Params) -> Energy {
        Energy::Cost
    }

    /// Starts a walk, usually at a random solution.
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
    /// scale. It is asked for at the start of each stage, a run of moves at one temperature.
    fn temperature_unit(&self, _walk: &Self::Walk) -> f64 {
        1.0
    }

    /// The moves after which a fresh start is worth more than slower cooling, if there is such a
    /// number. Unless `restart` is set, a budget is split into equal runs of at least so many.
    fn enough_moves(&self, _walk: &Self::Walk) -> Option<u64> {
        None
    }

    /// The random samples that one proposal draws, if the energy is noisy.
    #[doc(hidden)]
    fn samples_per_move(&self, _walk: &Self::Walk) -> u64 {
        0
    }

    /// Announces a stage. A problem whose costs come from another process can then have many moves
    /// made there at once, and return them one by one from [`Neighbours::propose`].
    #[doc(hidden)]
    fn begin_stage(&self, _walk: &mut Self::Walk, _stage: Stage) {}

    /// For a problem that makes its moves ahead: whether the Metropolis rule has accepted the move
    /// that was last proposed.
    #[doc(hidden)]
    fn was_accepted(&self, _walk: &Self::Walk) -> Option<bool> {
        None
    }

    /// For a problem that makes its moves ahead: the temperature of the latest one.
    #[doc(hidden)]
    fn actual_temperature(&self, _walk: &Self::Walk) -> Option<f64> {
        None
    }

    /// Picks a move and returns the change in energy that it would make.
    fn propose(&self, walk: &mut Self::Walk, rng: &mut Rng) -> Self::Cost;

    /// Applies the move that was last proposed if it is `accepted`, and otherwise discards it.
    fn settle(&self, walk: &mut Self::Walk, accepted: bool);

    /// The walk's current solution.
    fn current(&self, walk: &Self::Walk) -> Self::Solution;
}
