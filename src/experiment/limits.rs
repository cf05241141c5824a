//! The largest experiment that is planned.
//!
//! Both limits count a grid as it is written, before `exclude` and unused parameters remove cells.

/// The most cells. A cell is one configuration of a solver on one configuration of a problem.
pub const MAX_CELLS: u64 = 1_000_000;
/// The most trials of all cells together.
pub const MAX_TRIALS: u64 = 100_000_000;
