//! Parts of searches that both problems and solvers use.

pub mod permutation;
pub mod sequence;
pub mod table;
mod tabu;

pub use tabu::{TabuSearch, tabu_search};
