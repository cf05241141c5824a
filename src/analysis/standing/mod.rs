//! The one order of a problem's cells on a metric. The tables, the best cell, `confirm`, `tune`
//! and the ranks across problems all take it from here.
//!
//! Cells stand by their estimates, except that one which *leads* another is lifted above it.
//! Every verdict is a lead, so the order contradicts none unless the verdicts form a circle.
//!
//! The estimates count any lost result as worse than any value, since it may have replaced the
//! worst of outliers, and a crash must not improve a place. It is the leads that let a cell
//! with a rare crash stand above those that it clearly outdoes.

mod arrange;
mod estimates;
mod leads;

pub use arrange::Standing;
pub use estimates::{Basis, mean_ranks};
pub use leads::{Evidence, Lead};

use super::values::Values;
use crate::sorting::StableSort;

/// What the values alone say about the order, before any test.
pub struct Seeding {
    /// The cells, the best estimate first.
    order: Vec<usize>,
    /// For each cell, a number that equal estimates share; `None` without values.
    grades: Vec<Option<usize>>,
    leads: Vec<Lead>,
}

impl Seeding {
    /// `tie_order` gives the order of cells with equal estimates.
    pub fn new(cells: &[Values], basis: Basis, tie_order: impl FnOnce() -> Vec<usize>) -> Self {
        let grades = estimates::grades(cells, basis);
        let mut distinct = grades.clone();
        distinct.sort_unstable();
        distinct.dedup();
        let mut order =
            if distinct.len() < cells.len() { tie_order() } else { (0..cells.len()).collect() };
        sort_by_grades(&mut order, &grades);
        let leads = match basis {
            Basis::Means => leads::by_dominance(cells, &mut order),
            // The field ranks by what is solved, however fast the rest is.
            Basis::Times => Vec::new(),
            // Ranks are not swayed by a few lost results or outliers in the first place.
            Basis::Ranks => Vec::new(),
        };
        Self { order, grades, leads }
    }

    /// The standing, given what the tests have found.
    pub fn standing(&self, tested: impl Iterator<Item = Lead>) -> Standing {
        let leads: Vec<Lead> = tested.chain(self.leads.iter().copied()).collect();
        arrange::arrange(&self.order, &self.grades, &leads)
    }
}

/// Sorts `order` by the estimates alone, and leaves equal ones as they stand.
pub fn sort_by_estimates(order: &mut [usize], cells: &[Values], basis: Basis) {
    sort_by_grades(order, &estimates::grades(cells, basis));
}

fn sort_by_grades(order: &mut [usize], grades: &[Option<usize>]) {
    order.stable_sort_by_key(|&cell| grades[cell].unwrap_or(usize::MAX));
}
