//! The traits that a problem implements to be solved by the built-in solvers.
//!
//! Each solver is written once, against one trait: backtracking against [`Tree`], annealing against
//! [`Neighbours`], the genetic algorithm against [`Breeding`], tabu search against [`Attributes`],
//! CMA-ES against [`Continuous`], and the solver `strategy` against [`Given`].

mod attributes;
mod breeding;
mod neighbours;
mod tree;

use std::ops::RangeInclusive;

pub use attributes::{Attributes, Candidate, Candidates, Choice};
pub use breeding::{Breeding, Membership, Prospect, Sampler};
pub use neighbours::{Neighbours, Stage};
pub use tree::{Branch, Tree};

use super::{Invalid, Param, Params, Problem};

/// How the number that guides a search relates to the problem's cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Energy {
    /// The search is guided by the cost itself.
    Cost,
    /// The search is guided by another measure, which reaches its minimum at a solution.
    Proxy,
    /// The measure is noisy, so the answer is where the search ends and not where it was luckiest.
    Sampled,
}

/// A problem whose solutions are real vectors, for CMA-ES.
pub trait Continuous: Problem<Cost = f64> {
    /// The problem's own defaults for CMA-ES.
    fn continuous_params() -> Vec<Param> {
        Vec::new()
    }

    /// The interval of each coordinate: finite, and wider than a point.
    fn bounds(&self) -> Vec<RangeInclusive<f64>>;

    /// The solution with these coordinates.
    fn solution_at(&self, point: &[f64]) -> Self::Solution;
}

/// A problem whose solution the user can supply, by name or in a file, to have it scored.
pub trait Given: Problem {
    /// The parameters with which the user supplies the solution.
    fn given_params() -> Vec<Param>;

    /// Returns the solution that `params` supply.
    fn given(&self, params: &Params) -> Result<Self::Solution, Invalid>;

    /// Describes, for the user, what [`Given::given`] has to assume where the file leaves a gap.
    fn assumptions(&self, params: &Params) -> Vec<String>;
}
