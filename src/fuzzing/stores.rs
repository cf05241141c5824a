//! The fuzz target for results directories, which may be damaged or come from anybody.
//!
//! The input is a bundle: some flags and the directory's files, packed into one string. Trials are
//! stored in *journals*: files of COBS-encoded frames, each of which is followed by a zero byte.

use std::fs;
use std::path::Path;

use super::REGISTRY;
use super::bundle::Bundle;
use crate::analysis::{analyse, gather};
use crate::error::Result;
use crate::report::{self, Author};
use crate::runner::verify_table::{TrialFile, check_table};
use crate::store::{Store, stuff, unstuff};
use crate::sweep::used_trials;

/// The bytes of the checksum with which each frame of a journal ends.
const CHECKSUM_BYTES: usize = 4;

/// Reads the directory as `verify` does before it runs any trial. Unless the bundle has the flag
/// `damaged`, the checksums of its journals are corrected first, so that the fuzzer's edits reach
/// the code that decodes records.
pub fn store(input: &[u8]) -> Result<()> {
    let bundle = Bundle::parse(input)?;
    let folder = bundle.unpack()?;
    let folder = folder.path();
    if !bundle.has_flag("damaged") {
        for journal in bundle.files.iter().filter(|file| file.name.ends_with(".journal")) {
            write_with_checksums(&folder.join(journal.name), journal.content);
        }
    }

    let store = Store::at(folder);
    // The results of these two calls are not needed. They are made for the files that they parse.
    store.experiments()?;
    store.last_removal();
    let (manifest, plan) = store.load(&REGISTRY)?;
    let trial_index = used_trials(&store, &manifest, &plan)?;
    let dataset = gather(&trial_index, &manifest)?;
    check_table(&trial_index, folder, TrialFile::Trials)?;
    // The analysis is slow, and is only needed to check summary.csv and the other statistics.
    if folder.join("summary.csv").exists() {
        report::check(&analyse(dataset), folder, Author::OtherAnalysis)?;
    }
    Ok(())
}

/// Writes `journal` with a correct checksum in each frame. Frames that do not decode are dropped.
fn write_with_checksums(path: &Path, journal: &[u8]) {
    let mut repaired = Vec::new();
    for frame in journal.split(|&byte| byte == 0) {
        let Some(mut bytes) = unstuff(frame, &mut Vec::new()).map(<[u8]>::to_vec) else { continue };
        let Some(length) = bytes.len().checked_sub(CHECKSUM_BYTES) else { continue };
        bytes.truncate(length);
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        stuff(&bytes, &mut repaired);
    }
    fs::write(path, repaired).expect("it has just been written");
}
