//! Applies `keep_folders` of `[tune]`: empties the folders of all trials of a search but the best
//! few, while the search goes on. A trial's log stays, as it is small and may explain a crash.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use crate::error::{Error, Result};
use crate::model::{LOG_FILE, TrialId};
use crate::sorting::StableSort;
use crate::store::Folders;

pub struct TrialWithFolder {
    pub id: TrialId,
    pub candidate: usize,
    /// The trial's result, with its sign such that lower is better.
    pub badness: f64,
}

pub struct KeptFolders {
    folders: Folders,
    count: usize,
    /// The finished trials whose folders have not been emptied.
    pub trials: Vec<TrialWithFolder>,
}

impl KeptFolders {
    /// Keeps `count` folders in the results directory `results`.
    pub fn new(results: &Path, count: usize) -> Self {
        Self { folders: Folders::inside(results), count, trials: Vec::new() }
    }

    /// Keeps the best trials of the best candidates. `order` has those that can win, the best first.
    pub fn keep_best(&mut self, order: &[usize]) -> Result<()> {
        let places: HashMap<usize, usize> = order.iter().copied().zip(0..).collect();
        let place = |trial: &TrialWithFolder| places.get(&trial.candidate).unwrap_or(&usize::MAX);
        self.trials
            .stable_sort_by(|a, b| place(a).cmp(place(b)).then(a.badness.total_cmp(&b.badness)));
        for trial in self.trials.split_off(self.count.min(self.trials.len())) {
            let folder = self.folders.of(trial.id);
            empty(&folder).map_err(|error| Error::writing(&folder, &error))?;
        }
        Ok(())
    }
}

/// Removes all but the log from `folder`, and the folder itself if it has no log.
fn empty(folder: &Path) -> std::io::Result<()> {
    for entry in fs::read_dir(folder).into_iter().flatten() {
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
