//! Building blocks of searches that belong to no single problem or solver. The moves and crossovers
//! take slices of genes and a random number generator, and change or fill a slice. Problems call
//! them to implement annealing's moves and the genetic algorithm's operators.
//!
//! - `permutation` works on permutations. It is public, and the one to read first.
//! - `sequence` works on sequences in which items may repeat.
//! - `table` has crossovers for genomes of independent genes.
//! - `tabu` makes the iterations of tabu search, for the solver and as a local search.

pub mod permutation;
pub mod sequence;
pub mod table;
mod tabu;

pub use tabu::{TabuSearch, tabu_search};
