//! The general solvers. They know problems only through the capability traits.

mod annealing;
mod backtracking;
pub mod command;
mod ga;
mod strategy;

pub use annealing::Annealing;
pub use backtracking::Backtracking;
pub use ga::Ga;
pub use strategy::Strategy;
