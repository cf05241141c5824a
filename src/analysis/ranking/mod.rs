//! Ranks the cells of a problem on one metric. A *cell* is one configuration of a solver on one
//! problem. This is the only ranking: the tables, the best cell, `confirm`, `tune` and the ranks
//! across problems all take it from here, and it is made from the same values as the tests.
//!
//! Cells are ranked by their `estimates`, except that `arrange` lifts a cell above any that it
//! *leads*, that is, clearly beats (see `leads`). Every verdict is a lead, so the order contradicts
//! none unless the verdicts form a cycle. The estimates are means and not ranks where the scale
//! allows it, so that a table of complete results reads in the order of its figures, and a tuning
//! race, which drops cells by this order, keeps the results that its seed has always given.
//!
//! A result is *lost* if its trial crashed or gave up without a value. The estimates count it as
//! worse than any value, since it may have replaced the worst of outliers, and a crash must not
//! improve a place. It is the leads that let a cell with a rare crash rank above those that it
//! clearly outdoes.

mod arrange;
mod estimates;
mod leads;

pub use arrange::CellRanking;
pub use estimates::{Basis, mean_ranks};
pub use leads::{ClearLead, LeadEvidence};

use super::values::CellValues;
use crate::sorting::StableSort;

/// What the values alone say about the order, before any test.
pub struct PreliminaryRanking {
    /// The cells, the best estimate first.
    order: Vec<usize>,
    /// For each cell, a number that equal estimates share, or `None` if it has no values.
    grades: Vec<Option<usize>>,
    leads: Vec<ClearLead>,
}

impl PreliminaryRanking {
    /// Orders `cells` by their estimates. `tie_order` gives the order of cells with equal
    /// estimates.
    pub fn new(cells: &[CellValues], basis: Basis, tie_order: impl FnOnce() -> Vec<usize>) -> Self {
        let grades = estimates::grades(cells, basis);
        // `tie_order` can be costly, so it is called only if some estimates are equal.
        let mut distinct = grades.clone();
        distinct.sort_unstable();
        distinct.dedup();
        let mut order =
            if distinct.len() < cells.len() { tie_order() } else { (0..cells.len()).collect() };
        sort_by_grades(&mut order, &grades);
        let leads = match basis {
            Basis::Means => leads::by_dominance(cells, &mut order),
            // Solver competitions rank by what is solved, however fast the rest is.
            Basis::Times => Vec::new(),
            // Ranks are not swayed by a few lost results or outliers in the first place.
            Basis::Ranks => Vec::new(),
        };
        Self { order, grades, leads }
    }

    /// Returns the final ranking, given the leads that the tests have found.
    pub fn ranking(&self, tested: impl Iterator<Item = ClearLead>) -> CellRanking {
        let leads: Vec<ClearLead> = tested.chain(self.leads.iter().copied()).collect();
        arrange::arrange(&self.order, &self.grades, &leads)
    }
}

/// Sorts `order` by the estimates alone, and keeps the order of equal ones.
pub fn sort_by_estimates(order: &mut [usize], cells: &[CellValues], basis: Basis) {
    sort_by_grades(order, &estimates::grades(cells, basis));
}

fn sort_by_grades(order: &mut [usize], grades: &[Option<usize>]) {
    order.stable_sort_by_key(|&cell| grades[cell].unwrap_or(usize::MAX));
}
