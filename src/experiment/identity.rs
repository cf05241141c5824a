//! Seeds and ids. They derive from content alone: no label or position enters.

use std::fmt;

use crate::model::{Param, Params, Value};
use crate::rng::derive;

/// The first 64 bits of the BLAKE3 digest of `parts`, each preceded by its length.
pub fn key<S: AsRef<str>>(parts: impl IntoIterator<Item = S>) -> u64 {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part.as_ref().as_bytes());
    }
    let mut bytes = [0; 8];
    hasher.finalize_xof().fill(&mut bytes);
    u64::from_le_bytes(bytes)
}

/// Stands for a solver's kind, parameters and budget. A file counts by its content, and a
/// parameter that was added later does not count while it has its former value.
pub fn solver_key(kind: &str, declared: &[Param], params: &Params, digests: &[&str]) -> u64 {
    let pair = |(name, value): (&str, &Value)| match value {
        Value::File(file) => format!("{name}={}", file.digest),
        Value::Files(files) => {
            files.1.iter().fold(format!("{name}="), |text, file| text + &file.digest)
        }
        value => format!("{name}={value}"),
    };
    let counts = |&(name, value): &(&str, &Value)| {
        declared.iter().filter(|param| param.name == name).all(|param| param.enters_id(value))
    };
    let mut pairs: Vec<String> = params.iter().filter(counts).map(pair).collect();
    pairs.sort();
    key([kind].into_iter().chain(pairs.iter().map(String::as_str)).chain(digests.iter().copied()))
}

/// The seed of a repetition (from 1). It lies in `1..2^31`, which any program accepts, and two
/// repetitions never share one, because the map is a permutation.
pub fn seed(seed_key: u64, repetition: u32) -> u32 {
    const MASK: u32 = u32::MAX >> 1;
    let mut seed = repetition;
    loop {
        for round in 0..3 {
            seed = (seed ^ derive(seed_key, round) as u32).wrapping_mul(0x2c1b_3c6d) & MASK;
            seed ^= seed >> 15;
        }
        if seed != 0 {
            return seed;
        }
    }
}

/// A trial's id. The `t` keeps spreadsheets from reading it as a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TrialId(u64);

impl TrialId {
    pub fn new(series_key: u64, repetition: u32) -> Self {
        Self(derive(series_key, repetition.into()))
    }

    pub fn bytes(self) -> [u8; 17] {
        let digit = |place: usize| b"0123456789abcdef"[(self.0 >> (64 - 4 * place) & 15) as usize];
        std::array::from_fn(|place| if place == 0 { b't' } else { digit(place) })
    }

    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix('t').filter(|digits| digits.len() == 16)?;
        u64::from_str_radix(digits, 16).ok().map(Self)
    }
}

impl fmt::Display for TrialId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&String::from_utf8_lossy(&self.bytes()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repetitions_have_different_positive_31_bit_seeds() {
        let mut seeds: Vec<u32> = (1..=300_000).map(|repetition| seed(99, repetition)).collect();
        seeds.sort_unstable();
        seeds.dedup();
        assert_eq!(seeds.len(), 300_000);
        assert!(seeds[0] > 0 && seeds[299_999] < 1 << 31);
    }

    #[test]
    fn parts_do_not_run_together() {
        assert_ne!(key(["ab", "c"]), key(["a", "bc"]));
    }
}
