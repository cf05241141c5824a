//! Finds the trials that call an instance unsolvable without a proof. Only a solver that runs
//! inside trialgrid is trusted to have searched completely, so the report adds a caveat for the
//! others. A *cell* is one configuration of a solver on one problem.

use crate::analysis::dataset::{Cell, ProblemData};
use crate::model::Status;
use std::collections::HashSet;

/// Counts, for each cell, the trials that call an instance unsolvable although no solver inside
/// trialgrid has proved it to be so.
pub fn unproved(problem: &ProblemData) -> Vec<u64> {
    fn called_unsolvable(cell: &Cell) -> impl Iterator<Item = u32> {
        let trials = cell.statuses.iter().zip(&cell.instances);
        trials.filter(|trial| *trial.0 == Status::Unsolvable).map(|trial| *trial.1)
    }
    let provers = problem.cells.iter().filter(|cell| cell.claims.can_prove);
    let proved: HashSet<u32> = provers.flat_map(called_unsolvable).collect();
    let count =
        |cell| called_unsolvable(cell).filter(|instance| !proved.contains(instance)).count() as u64;
    problem.cells.iter().map(count).collect()
}
