//! The general solvers. They know problems only through the capability traits.

mod annealing;
mod backtracking;
mod ga;
pub mod outside;
mod strategy;

pub use annealing::Annealing;
pub use backtracking::Backtracking;
pub use ga::Ga;
pub use strategy::Strategy;
