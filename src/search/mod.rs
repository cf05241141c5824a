//! Searches a solver's parameter space for the configuration that does best, or for those that
//! trade two or three *goals* (metrics) off best. This is the algorithm behind `trialgrid tune`. It
//! runs no trials and reads no files: `sweep::tune` asks [`ParameterSearch`] for a round of trials,
//! runs them, reports their results, and finally asks for the standing.
//!
//! A *candidate* is one configuration, a *unit* is one seed on one instance, and a *trial* runs one
//! candidate on one unit. Each round tries new candidates where a model of the results so far finds
//! them promising. If results are noisy, it also runs the leading candidates on more of the units
//! that all candidates share, so that luck cannot keep one in the lead. What the search does next
//! depends on its seed and on the results, and never on the budget.
//!
//! - `rounds` plans each round. Read it first.
//! - `ranking` orders the candidates by their estimates and by their risk of crashing.
//! - `goal` makes those estimates for one goal, and `scores` puts its results on one scale.
//! - `model` is a Gaussian process over those scores, and `matrix` has its linear algebra.
//! - `seeds` finds out whether seeds matter, and `curves` serves the pruning of poor trainings.
//! - `proposals` finds promising new candidates with the models, and `mutation` varies them.
//! - `hypervolume` weighs several goals against each other.
//! - `halton` spreads new candidates evenly over the space.
//! - `importance` says which parameters matter.

mod curves;
mod goal;
mod halton;
mod hypervolume;
mod importance;
mod matrix;
mod model;
mod mutation;
mod proposals;
mod ranking;
mod rounds;
mod scores;
mod seeds;

use std::collections::BTreeSet;

pub use halton::Halton;
pub use hypervolume::{undominated, weakly_dominates};
pub use ranking::LARGEST_FRONT;
pub use rounds::{ParameterSearch, SearchStanding};

use crate::model::CurveLevels;

/// One parameter of the space.
#[derive(Clone, Copy)]
pub enum Dimension {
    /// A parameter with about this many ordered values.
    Ordered(f64),
    /// A parameter with this many unordered values.
    Choice(u64),
}

impl Dimension {
    /// Converts a coordinate to a *feature*, which is an input of the model. A choice becomes its
    /// index. A parameter without a value becomes the middle of its range, or an extra choice.
    fn feature(self, coordinate: Option<f64>) -> f64 {
        match (self, coordinate) {
            (Self::Ordered(_), _) => coordinate.unwrap_or(0.5),
            (Self::Choice(count), Some(coordinate)) => (coordinate * count as f64).floor(),
            (Self::Choice(_), None) => -1.0,
        }
    }
}

/// A configuration as a coordinate from 0 to 1 for each dimension. A coordinate is `None` if its
/// parameter does not apply in this configuration.
pub type SpacePosition = Vec<Option<f64>>;

/// The space of configurations, which the caller of the search implements.
pub trait CandidateSpace {
    type Error;

    fn dimensions(&self) -> &[Dimension];

    /// Returns the configuration that is nearest to `coordinates`.
    fn snap(&mut self, coordinates: &[f64]) -> SpacePosition;

    /// Registers `position` as the next candidate. Returns false if it is a candidate already, or
    /// is not allowed.
    fn admit(&mut self, position: &SpacePosition) -> Result<bool, Self::Error>;
}

/// A configuration, together with the model's inputs for it.
struct SearchPoint {
    position: SpacePosition,
    features: Vec<f64>,
}

impl SearchPoint {
    /// Returns the configuration that is nearest to `coordinates`.
    fn of(coordinates: &[f64], space: &mut impl CandidateSpace) -> Self {
        Self::at(space.snap(coordinates), space.dimensions())
    }

    fn at(position: SpacePosition, dimensions: &[Dimension]) -> Self {
        let features = dimensions
            .iter()
            .zip(&position)
            .map(|(dimension, &coordinate)| dimension.feature(coordinate))
            .collect();
        Self { position, features }
    }
}

struct SearchCandidate {
    /// The candidate's configuration, or `None` for a default configuration outside the space.
    point: Option<SearchPoint>,
    /// The units that the candidate has been given, whether or not their trials have finished.
    units: BTreeSet<usize>,
    /// It has been given all units below this one.
    first_gap: usize,
}

impl SearchCandidate {
    fn new(point: Option<SearchPoint>, units: &[usize]) -> Self {
        Self { point, units: units.iter().copied().collect(), first_gap: 0 }
    }
}

/// One trial to run. Candidates are numbered in the order in which they were admitted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SearchTask {
    pub candidate: usize,
    pub unit: usize,
}

/// What the search learns from one trial.
pub struct SearchResult {
    /// The result on each goal.
    pub observations: Vec<TrialObservation>,
    /// Whether the trial was stopped early as hopeless, and so has no result.
    pub is_pruned: bool,
    /// The curve by which trials are stopped, which is empty if they are not.
    pub curve: CurveLevels,
}

impl SearchResult {
    fn has_crashed(&self) -> bool {
        self.observations[0].has_crashed
    }
}

/// The result of a trial on one goal. Results are compared by these fields in turn, and lower is
/// better.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct TrialObservation {
    /// The objective, with its sign such that lower is better. It is infinite if the trial has no
    /// result.
    pub badness: f64,
    pub has_crashed: bool,
    /// A second measure, such as the effort, which decides between results that are otherwise
    /// equal.
    pub tie_break: f64,
}

/// How the results of different candidates are compared.
#[derive(Clone, Copy, PartialEq)]
pub enum ComparisonBasis {
    /// Only the order of the results counts.
    Ranks,
    /// Means count, after each instance is put on the same scale.
    Means,
    /// Means count as they are, so an instance with larger differences weighs more.
    AbsoluteMeans,
}

/// The units on which the candidates run, and the size of a round. Unit `u` is on instance `u %
/// instances`.
#[derive(Clone, Copy)]
pub struct SearchSetup {
    pub instances: usize,
    /// The most units that are worth running: one for each instance if the solver is deterministic,
    /// and otherwise `usize::MAX`.
    pub units: usize,
    /// The fewest trials in a round.
    pub least_round_size: usize,
}

#[cfg(test)]
mod tests;
