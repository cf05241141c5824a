//! Which cells are clearly ahead of which, whatever their estimates say.

use std::cmp::Ordering;

use rayon::prelude::*;

use crate::analysis::values::{LOST, Values};

/// A cell leads by dominance if its trials win by this many standard errors. That takes four
/// wins in five trials against one crash, and hardly ever contradicts the means otherwise.
const CLEAR: f64 = 1.5;
/// The dominance of every pair is looked at up to this many cells; and up to the larger number
/// while the cells times all their values, which is the work, stay within the limit.
const FEW_CELLS: usize = 30;
const MANY_CELLS: usize = 300;
const MOST_WORK: usize = 30_000_000;

#[derive(Clone, Copy)]
pub struct Lead {
    pub ahead: usize,
    pub behind: usize,
    pub evidence: Evidence,
}

#[derive(Clone, Copy)]
pub enum Evidence {
    /// A test found the difference, with this p-value before the correction. The corrected one
    /// depends on all other comparisons, and so could let a cell gain from its own crash.
    Test { p: f64 },
    /// Most trials of one are better than most of the other, by this many standard errors.
    Dominance { errors: f64 },
}

impl Evidence {
    /// The stronger first. Verdicts have the least p-values, so they are the strongest of all.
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

/// The leads by dominance, which only make up for lost and missing results. In a large grid they
/// are not listed, but applied to `order` at once.
pub fn by_dominance(cells: &[Values], order: &mut Vec<usize>) -> Vec<Lead> {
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
        dominant(cells, a, b).filter(|lead| cells[lead.ahead].survivors_beat(&cells[lead.behind]))
    };
    let work = cells.len() * cells.iter().map(|cell| cell.all().len()).sum::<usize>();
    if cells.len() > if work <= MOST_WORK { MANY_CELLS } else { FEW_CELLS } {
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

fn dominant(cells: &[Values], a: usize, b: usize) -> Option<Lead> {
    let dominance = cells[a].dominance(&cells[b]).pooled()?;
    // An error that ignores ties is the same after a result has turned into a crash.
    let errors = dominance.delta.abs() / dominance.untied_variance.sqrt();
    let (ahead, behind) = if dominance.delta < 0.0 { (a, b) } else { (b, a) };
    (errors >= CLEAR).then_some(Lead { ahead, behind, evidence: Evidence::Dominance { errors } })
}

/// `goes_first` need not be transitive, which the standard library's sorts may answer with a panic.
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
