//! The general solvers. They know problems only through the capability traits.

mod annealing;
mod backtracking;
mod cmaes;
mod ga;
mod strategy;
mod tabu;

pub use annealing::Annealing;
pub use backtracking::Backtracking;
pub use cmaes::Cmaes;
pub use ga::Ga;
pub use strategy::Strategy;
pub use tabu::Tabu;
