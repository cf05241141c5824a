//! Finds which cells *lead* others: they are clearly better, whatever their estimates say. A lead
//! comes from a test, or from *dominance*, where most trials of one cell beat most of the other.
//! Dominance lets a cell with a rare crash rank above those that it clearly outdoes.
//!
//! A *cell* is one configuration of a solver on one problem, and is given by its index in the
//! problem. A result is *lost* if its trial crashed or gave up without a value.

use std::cmp::Ordering;

use rayon::prelude::*;

use crate::analysis::values::{CellValues, LOST};

/// A cell leads by dominance if its trials win by this many standard errors. That takes four
/// wins in five trials against one crash, and hardly ever contradicts the means otherwise.
const CLEAR: f64 = 1.5;
/// The dominance of every pair is always worked out for up to `FEW_CELLS` cells. It is for up to
/// `MANY_CELLS` too, if the number of cells times the number of all values, which is the work,
/// stays within `MOST_WORK`.
const FEW_CELLS: usize = 30;
const MANY_CELLS: usize = 300;
const MOST_WORK: usize = 30_000_000;

/// The cell `ahead` is to be ranked above the cell `behind`.
#[derive(Clone, Copy)]
pub struct ClearLead {
    pub ahead: usize,
    pub behind: usize,
    pub evidence: LeadEvidence,
}

#[derive(Clone, Copy)]
pub enum LeadEvidence {
    /// A test found the difference, with this p-value before the correction. The corrected one
    /// depends on all other comparisons, and so could let a cell gain from its own crash.
    Test { p: f64 },
    /// Most trials of one are better than most of the other, by this many standard errors.
    Dominance { errors: f64 },
}

impl LeadEvidence {
    /// Orders the stronger evidence first. Verdicts have the least p-values, so they are the
    /// strongest of all.
    pub fn stronger(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Test { p }, Self::Test { p: other }) => p.total_cmp(&other),
            (Self::Test { .. }, Self::Dominance { .. }) => Ordering::Less,
            (Self::Dominance { .. }, Self::Test { .. }) => Ordering::Greater,
            (Self::Dominance { errors }, Self::Dominance { errors: other }) => {
                other.total_cmp(&errors)
            }
        }
    }
}

/// Returns the leads by dominance, which only make up for lost and missing results. With too many
/// cells it returns none, and sorts `order` by them at once.
pub fn by_dominance(cells: &[CellValues], order: &mut Vec<usize>) -> Vec<ClearLead> {
    let has_lost: Vec<bool> = cells.iter().map(|cell| cell.all().contains(&LOST)).collect();
    let instances = |cell: usize| cells[cell].by_instance().map(|(instance, _)| instance);
    let is_complete = |cell: usize| !has_lost[cell] && instances(cell).eq(instances(0));
    if (0..cells.len()).all(is_complete) {
        return Vec::new();
    }
    let lead = |a: usize, b: usize| {
        if !has_lost[a] && !has_lost[b] && instances(a).eq(instances(b)) {
            return None;
        }
        // The leader must also have the better mean of the results that are not lost.
        dominant(cells, a, b).filter(|lead| cells[lead.ahead].survivors_beat(&cells[lead.behind]))
    };
    let work = cells.len() * cells.iter().map(|cell| cell.all().len()).sum::<usize>();
    let most_cells = if work <= MOST_WORK { MANY_CELLS } else { FEW_CELLS };
    if cells.len() > most_cells {
        let places: Vec<usize> = (0..order.len()).collect();
        let goes_first = |a: usize, b: usize| {
            lead(order[a], order[b]).map_or(a < b, |lead| lead.ahead == order[a])
        };
        *order = merge_sorted(&places, &goes_first).into_iter().map(|place| order[place]).collect();
        return Vec::new();
    }
    let pairs: Vec<(usize, usize)> =
        (0..cells.len()).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
    pairs.into_par_iter().filter_map(|(a, b)| lead(a, b)).collect()
}

/// Returns the lead of one of the two cells over the other, if its trials clearly win.
fn dominant(cells: &[CellValues], a: usize, b: usize) -> Option<ClearLead> {
    let dominance = cells[a].dominance(&cells[b]).pooled()?;
    // An error that ignores ties is the same after a result has turned into a crash.
    let errors = dominance.delta.abs() / dominance.untied_variance.sqrt();
    // Cliff's delta is negative if a's trials are more often the better ones.
    let (ahead, behind) = if dominance.delta < 0.0 { (a, b) } else { (b, a) };
    (errors >= CLEAR).then_some(ClearLead {
        ahead,
        behind,
        evidence: LeadEvidence::Dominance { errors },
    })
}

/// Sorts by `goes_first`, which need not be transitive. The standard library's sorts may panic on
/// that.
fn merge_sorted(
    items: &[usize],
    goes_first: &(impl Fn(usize, usize) -> bool + Sync),
) -> Vec<usize> {
    if items.len() < 2 {
        return items.to_vec();
    }
    let (left, right) = items.split_at(items.len() / 2);
    let (left, right) =
        rayon::join(|| merge_sorted(left, goes_first), || merge_sorted(right, goes_first));
    let (mut left, mut right, mut merged) =
        (&left[..], &right[..], Vec::with_capacity(items.len()));
    while let (&[a, ..], &[b, ..]) = (left, right) {
        let source = if goes_first(a, b) { &mut left } else { &mut right };
        merged.extend(source.split_off_first());
    }
    [&merged, left, right].concat()
}
