//! Applies `keep_folders` of `[tune]`: empties a trial's folder once that many trials of the search
//! have beaten it on its instance. No later result can undo that, so a folder that is emptied would
//! never have been kept. A trial's log stays, as it is small and may explain a crash.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use crate::error::{Error, Result};
use crate::model::{LOG_FILE, TrialId};
use crate::search::weakly_dominates;
use crate::store::Folders;

struct KeptTrial {
    id: TrialId,
    /// The result on each goal, with its sign such that lower is better.
    badnesses: Vec<f64>,
    /// How many trials have beaten it.
    defeats: usize,
}

pub struct KeptFolders {
    folders: Folders,
    count: usize,
    /// For each instance, the trials whose folders have not been emptied.
    kept: HashMap<usize, Vec<KeptTrial>>,
}

impl KeptFolders {
    /// Keeps the folders of the best `count` trials in the results directory `results`.
    pub fn new(results: &Path, count: usize) -> Self {
        Self { folders: Folders::inside(results), count, kept: HashMap::new() }
    }

    /// Adds a finished trial. One trial beats another if it is worse on no goal, and of two equal
    /// ones the earlier wins.
    pub fn add(&mut self, id: TrialId, instance: usize, badnesses: Vec<f64>) -> Result<()> {
        let (kept, mut new) =
            (self.kept.entry(instance).or_default(), KeptTrial { id, badnesses, defeats: 0 });
        for earlier in kept.iter_mut() {
            if weakly_dominates(&earlier.badnesses, &new.badnesses) {
                new.defeats += 1;
            } else if weakly_dominates(&new.badnesses, &earlier.badnesses) {
                earlier.defeats += 1;
            }
        }
        kept.push(new);
        for trial in kept.extract_if(.., |trial| trial.defeats >= self.count) {
            let folder = self.folders.of(trial.id);
            empty(&folder).map_err(|error| Error::writing(&folder, &error))?;
        }
        Ok(())
    }
}

/// Removes all but the log from `folder`, and the folder itself if it has no log.
fn empty(folder: &Path) -> std::io::Result<()> {
    if !fs::exists(folder)? {
        return Ok(());
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path())?;
        } else if entry.file_name() != LOG_FILE {
            fs::remove_file(entry.path())?;
        }
    }
    let _ = fs::remove_dir(folder);
    Ok(())
}
