//! Assigns each trial to a shard, for `run --shard I/N`.
//!
//! The repetitions of a *series* (one solver configuration on one instance) go to the shards in
//! turn, starting at a shard that the series' key decides. So every machine finds the same shares
//! by itself.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::experiment::Series;

/// Share `number`, from 1, of `count`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    pub number: u32,
    pub count: u32,
}

/// A harmless edit gives a series a new key, and its stored trials are stored again under that key.
/// They must stay in the shards that have them, so the series is still assigned by its first key.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ShardAssignment {
    /// The first key of each such series, by its current key.
    first_keys: BTreeMap<u64, u64>,
}

impl ShardAssignment {
    pub fn is_empty(&self) -> bool {
        self.first_keys.is_empty()
    }

    fn first_key(&self, key: u64) -> u64 {
        self.first_keys.get(&key).copied().unwrap_or(key)
    }

    /// Assigns the series with the key `new` as the one with the key `old` was assigned.
    pub fn follow(&mut self, old: u64, new: u64) {
        self.first_keys.insert(new, self.first_key(old));
    }

    pub fn shard_of(&self, (series, repetition): (Series<'_>, u32), count: u32) -> Shard {
        // Without its lowest bit, the key leaves room to add the repetition without overflow.
        let start = self.first_key(series.key()) >> 1;
        Shard { number: ((start + u64::from(repetition)) % u64::from(count)) as u32 + 1, count }
    }
}
