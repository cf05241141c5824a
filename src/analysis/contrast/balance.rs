//! Trims two cells to equally many repetitions on each instance, for a rank test over instances.
//! The mean of many repetitions is distributed differently from that of a few, and is likelier to
//! include a crash, so ranks would tell two equal solvers apart. A *cell* is one configuration of a
//! solver on one problem.

use std::collections::HashMap;
use std::ops::Range;

use crate::analysis::dataset::{Cell, NO_SEED};

pub enum Balance {
    /// The two cells on their shared instances, with equally many trials on each.
    Trimmed(Box<[Cell; 2]>),
    /// The cells share too few seeds. Only the order of the rows could then choose which trials to
    /// keep, and that must decide nothing.
    NoSharedSeeds,
}

/// Trims the cells. On an instance where they have unequally many trials with a value, as
/// `is_known` tells, it keeps the trials whose seed each has exactly once.
pub fn by_seeds(a: &Cell, b: &Cell, is_known: impl Fn(&Cell, usize) -> bool) -> Balance {
    let known = |cell: &Cell, trials: Range<usize>| -> Vec<usize> {
        trials.filter(|&trial| is_known(cell, trial)).collect()
    };
    let partners: HashMap<u32, Range<usize>> = b.by_instance().collect();
    let mut kept = [Vec::new(), Vec::new()];
    for (instance, trials) in a.by_instance() {
        let mut of_a = known(a, trials);
        let mut of_b = known(b, partners.get(&instance).cloned().unwrap_or_default());
        if of_a.len() != of_b.len() {
            let fewer = of_a.len().min(of_b.len());
            let (seeds_of_a, seeds_of_b) = (seed_counts(a, &of_a), seed_counts(b, &of_b));
            let is_shared = |seed: u32| {
                seed != NO_SEED
                    && seeds_of_a.get(&seed) == Some(&1)
                    && seeds_of_b.get(&seed) == Some(&1)
            };
            of_a.retain(|&trial| is_shared(a.seeds[trial]));
            of_b.retain(|&trial| is_shared(b.seeds[trial]));
            // Trimming must keep at least half of the trials that the smaller side has.
            if 2 * of_a.len() < fewer {
                return Balance::NoSharedSeeds;
            }
        }
        kept[0].append(&mut of_a);
        kept[1].append(&mut of_b);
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
