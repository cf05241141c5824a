//! The seeds of one cell's trials. Trials are paired by seed on every metric, so their order by seed
//! is worked out once and then kept.

use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

/// Stands for the seed of a trial that has none, and so cannot be paired.
pub const NO_SEED: u32 = u32::MAX;

/// A seed for each trial.
#[derive(Default)]
pub struct Seeds {
    seeds: Vec<u32>,
    ranks: OnceLock<Vec<u32>>,
}

impl Seeds {
    /// Returns the position that each trial has if the trials are sorted by seed.
    pub fn ranks(&self) -> &[u32] {
        self.ranks.get_or_init(|| {
            // One number, with the seed in its high half, sorts faster than a pair.
            let joined = |(trial, &seed): (u64, &u32)| u64::from(seed) << 32 | trial;
            let mut sorted: Vec<u64> = (0..).zip(&self.seeds).map(joined).collect();
            sorted.sort_unstable();
            let mut ranks = vec![0; sorted.len()];
            for (rank, joined) in (0..).zip(sorted) {
                ranks[joined as u32 as usize] = rank;
            }
            ranks
        })
    }
}

impl From<Vec<u32>> for Seeds {
    fn from(seeds: Vec<u32>) -> Self {
        Self { seeds, ranks: OnceLock::new() }
    }
}

impl Deref for Seeds {
    type Target = Vec<u32>;

    fn deref(&self) -> &Vec<u32> {
        &self.seeds
    }
}

impl DerefMut for Seeds {
    fn deref_mut(&mut self) -> &mut Vec<u32> {
        self.ranks.take();
        &mut self.seeds
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ranks_follow_a_change_of_the_seeds() {
        let mut seeds = Seeds::from(vec![NO_SEED, 7, 3]);
        assert_eq!(seeds.ranks(), [2, 1, 0]);
        seeds.push(5);
        assert_eq!(seeds.ranks(), [3, 2, 0, 1]);
    }
}
