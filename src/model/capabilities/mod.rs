//! What a problem can offer to the general solvers. Each solver is written once against one of
//! these traits.

mod attributes;
mod breeding;
mod neighbours;
mod tree;

use std::ops::RangeInclusive;

pub use attributes::{Attributes, Candidate, Candidates, Choice};
pub use breeding::{Breeding, Membership, Prospect, Sampler};
pub use neighbours::Neighbours;
pub use tree::{Branch, Tree};

use super::{Invalid, Param, Params, Problem};

/// How the number that guides a search relates to the problem's cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Energy {
    /// It is the cost.
    Cost,
    /// It is another measure, which reaches its minimum at a solution.
    Proxy,
    /// It is noisy, so the answer is where the search ends and not where it was luckiest.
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

/// Solutions that are given, not searched for: by name or in a file.
pub trait Given: Problem {
    fn given_params() -> Vec<Param>;

    fn given(&self, params: &Params) -> Result<Self::Solution, Invalid>;

    /// What [`Given::given`] has to assume where a file is silent.
    fn assumptions(&self, params: &Params) -> Vec<String>;
}
