//! Which shard each trial belongs to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::experiment::Series;

/// Share `number`, from 1, of `count`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    pub number: u32,
    pub count: u32,
}

/// How trials are dealt to shards: repetitions go round, from a start that the series' key gives.
/// Adopted trials must stay in the shards that have them, so their series keep their first keys.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Dealing {
    /// By present key.
    first_keys: BTreeMap<u64, u64>,
}

impl Dealing {
    pub fn is_usual(&self) -> bool {
        self.first_keys.is_empty()
    }

    fn first_key(&self, key: u64) -> u64 {
        self.first_keys.get(&key).copied().unwrap_or(key)
    }

    /// Deals the series `new` as the series `old` was dealt.
    pub fn follow(&mut self, old: u64, new: u64) {
        self.first_keys.insert(new, self.first_key(old));
    }

    pub fn shard_of(&self, (series, repetition): (Series<'_>, u32), count: u32) -> Shard {
        let start = self.first_key(series.key()) >> 1;
        Shard { number: ((start + u64::from(repetition)) % u64::from(count)) as u32 + 1, count }
    }
}
