//! Genetic operators and local moves, as pure functions on slices.

pub mod sequence;
pub mod table;
