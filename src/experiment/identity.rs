//! Computes the hashes, called *keys*, from which the seeds and ids of trials derive.
//!
//! Only content is hashed, and never a label or a position in the file. Renaming or reordering
//! tables thus keeps the stored trials. Any change here would invalidate all stored results.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model::{FileList, InputFile, Param, ParamKey, Params, SolverTraits, Value};
use crate::rng::derive;
use crate::sorting::StableSort;

/// The first 64 bits of the BLAKE3 digest of `parts`, each preceded by its length.
pub fn key<S: AsRef<str>>(parts: impl IntoIterator<Item = S>) -> u64 {
    Key::default().with(parts).finish()
}

/// A key that is being computed.
#[derive(Clone, Default)]
struct Key(blake3::Hasher);

impl Key {
    fn with<S: AsRef<str>>(mut self, parts: impl IntoIterator<Item = S>) -> Self {
        for part in parts {
            self.0.update(&(part.as_ref().len() as u64).to_le_bytes());
            self.0.update(part.as_ref().as_bytes());
        }
        self
    }

    fn finish(self) -> u64 {
        let mut bytes = [0; 8];
        self.0.finalize_xof().fill(&mut bytes);
        u64::from_le_bytes(bytes)
    }
}

/// Computes the key of each cell, or configuration, of one `[[solver]]` table.
#[derive(Default)]
pub struct SolverKeys {
    /// Caches the hasher's state after the table's list of files, by the parts up to that list. A
    /// long list is then hashed once, and not for every cell.
    after_files: HashMap<Vec<String>, Key>,
}

impl SolverKeys {
    /// The cache is emptied when it has this many entries.
    const MOST_REMEMBERED: usize = 4096;

    /// Hashes a solver's kind, parameters and budget, and the `files` of its command. A file counts
    /// by its content. A parameter that is declared with `Param::added_with` does not count while
    /// it has that value.
    pub fn key(
        &mut self,
        kind: &str,
        declared: &[Param],
        params: &Params,
        files: &[Arc<InputFile>],
        traits: SolverTraits,
    ) -> u64 {
        let enters_id = |&(name, value): &(&str, &Value)| {
            declared.iter().filter(|param| param.name == name).all(|param| param.enters_id(value))
        };
        // Each parameter becomes the text `name=value`. The digests of a list of files are appended
        // only later, so that the cache can spare that work.
        let mut pairs: Vec<(String, Option<&FileList>)> = Vec::new();
        for (name, value) in params.iter().filter(enters_id) {
            pairs.push(match value {
                Value::File(file) => (format!("{name}={}", file.digest), None),
                Value::Files(list) => (format!("{name}="), Some(list)),
                // A worker gets typed values, so for it `1` and `"1"` differ.
                value if traits.has_worker() && ParamKey::of(name).is_of_program() => {
                    (format!("{name}={}", value.to_json()), None)
                }
                value => (format!("{name}={}", value.to_argument()), None),
            });
        }
        pairs.stable_sort_by(|a, b| a.0.cmp(&b.0));
        let with_file_digests = |(text, list): &(String, Option<&FileList>)| {
            let files = list.iter().flat_map(|list| &list.files);
            files.fold(text.clone(), |text, file| text + &file.digest)
        };
        // The head runs up to and including the first list of files, and is empty without one.
        let head_len = pairs.iter().position(|pair| pair.1.is_some()).map_or(0, |index| index + 1);
        let (head, tail) = pairs.split_at(head_len);
        if self.after_files.len() == Self::MOST_REMEMBERED {
            self.after_files.clear();
        }
        let head_state = self
            .after_files
            .entry(head.iter().map(|pair| pair.0.clone()).collect())
            .or_insert_with(|| {
                Key::default().with([kind]).with(head.iter().map(with_file_digests))
            });
        let digests = files.iter().map(|file| &file.digest);
        head_state.clone().with(tail.iter().map(with_file_digests)).with(digests).finish()
    }
}

/// Returns the seed of a repetition, counted from 1, on the instance with `seed_key`. It lies in
/// `1..2^31`, which any program accepts. Two repetitions never share one, because the map is a
/// permutation.
pub fn seed(seed_key: u64, repetition: u32) -> u32 {
    const MASK: u32 = u32::MAX >> 1;
    // Each step can be undone on 31 bits: the xor, the product with an odd number, and the xor with
    // a shift. A result of 0 is mapped again, which keeps the other results distinct.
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
