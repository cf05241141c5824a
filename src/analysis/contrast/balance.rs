//! Equal repetitions for a rank test of instances. The mean of many repetitions is distributed
//! differently from that of a few, and is likelier to include a crash, so ranks would tell two
//! equal solvers apart.

use std::collections::HashMap;
use std::ops::Range;

use crate::analysis::dataset::{Cell, NO_SEED};

pub enum Balance {
    /// The two cells on their shared instances, with equally many trials on each.
    Trimmed(Box<[Cell; 2]>),
    /// Only the order of the rows could choose which trials to keep, and it must decide nothing.
    NoSharedSeeds,
}

/// Where the two have unequally many trials with a value, keeps those whose seed both have.
pub fn by_seeds(a: &Cell, b: &Cell, is_known: impl Fn(&Cell, usize) -> bool) -> Balance {
    let known = |cell: &Cell, trials: Range<usize>| -> Vec<usize> {
        trials.filter(|&trial| is_known(cell, trial)).collect()
    };
    let partners: HashMap<u32, Range<usize>> = b.by_instance().collect();
    let mut kept = [Vec::new(), Vec::new()];
    for (instance, trials) in a.by_instance() {
        let mut own = known(a, trials);
        let mut others = known(b, partners.get(&instance).cloned().unwrap_or_default());
        if own.len() != others.len() {
            let fewer = own.len().min(others.len());
            let (own_seeds, other_seeds) = (seed_counts(a, &own), seed_counts(b, &others));
            let is_shared = |seed: u32| {
                seed != NO_SEED
                    && own_seeds.get(&seed) == Some(&1)
                    && other_seeds.get(&seed) == Some(&1)
            };
            own.retain(|&trial| is_shared(a.seeds[trial]));
            others.retain(|&trial| is_shared(b.seeds[trial]));
            if 2 * own.len() < fewer {
                return Balance::NoSharedSeeds;
            }
        }
        kept[0].append(&mut own);
        kept[1].append(&mut others);
    }
    Balance::Trimmed(Box::new([a.only(&kept[0]), b.only(&kept[1])]))
}

fn seed_counts(cell: &Cell, trials: &[usize]) -> HashMap<u32, usize> {
    let mut counts = HashMap::new();
    for &trial in trials {
        *counts.entry(cell.seeds[trial]).or_default() += 1;
    }
    counts
}
