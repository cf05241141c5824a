//! What the threads of a run keep and share. It outlasts one call of the runner, so that rounds and
//! races do not start their workers again.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::guard::Guard;
use super::isolation::{Programs, Sharing};
use super::lock;
use super::observing::{FirstVersions, Tracker};
use super::shared_files::SharedFiles;
use crate::error::{Error, Result};
use crate::experiment::Plan;
use crate::observed::WriteLog;
use crate::programs::{Scratch, WorkerPool};
use crate::store::{Folders, Index};

/// Later remarks would most likely repeat these for other cells.
const MOST_REMARKS: usize = 20;

pub struct Crew {
    threads: Vec<Mutex<ThreadState>>,
    remarks: Mutex<HashSet<String>>,
    /// The results directories that `--fresh` has emptied.
    emptied: Mutex<HashSet<PathBuf>>,
    /// Holds the folders of the trials that run a second time, so that the stored ones stay.
    scratch: OnceLock<(Scratch, PathBuf)>,
    pub(super) write_log: Arc<WriteLog>,
    pub(super) first_versions: Mutex<Arc<FirstVersions>>,
    pub(super) guard: Guard,
    pub(super) shared_files: SharedFiles,
    pub(super) programs: Programs,
}

/// What one thread keeps from trial to trial.
pub(super) struct ThreadState {
    pub pool: WorkerPool,
    pub tracker: Tracker,
    pub sharing: Sharing,
}

impl Default for Crew {
    /// For as many threads as rayon has. No process starts before a trial needs it.
    fn default() -> Self {
        let write_log = Arc::<WriteLog>::default();
        let state = |number| ThreadState {
            pool: WorkerPool::new(write_log.clone(), number as u32),
            tracker: Tracker::default(),
            sharing: Sharing::default(),
        };
        let threads = (0..rayon::current_num_threads()).map(state).map(Mutex::new).collect();
        let (remarks, emptied, scratch, first_versions) = Default::default();
        let (guard, shared_files, programs) = Default::default();
        Self {
            threads,
            remarks,
            emptied,
            scratch,
            write_log,
            first_versions,
            guard,
            shared_files,
            programs,
        }
    }
}

impl Crew {
    /// Prepares for trials that are to stand beside those of `index`.
    pub fn continue_from(&self, index: &Index<'_>) {
        *lock(&self.first_versions) = Arc::new(FirstVersions::of(index));
        self.programs.learn_from(&index.input_sets);
    }

    /// Prepares for trials that run a second time, and are not stored.
    pub(super) fn start_over_with(&self, plan: &Plan) {
        *lock(&self.first_versions) = Arc::new(FirstVersions::new(plan));
    }

    /// Whether the last call of the runner has ended because stored trials have turned out to be
    /// wrong. The work must then start again from the store, which no longer has them.
    pub fn take_need_to_start_again(&self) -> bool {
        self.programs.take_need_to_start_again()
    }

    /// True the first time for each `folder`, so that work which starts again keeps its own trials.
    pub fn is_yet_to_empty(&self, folder: &Path) -> bool {
        lock(&self.emptied).insert(folder.to_owned())
    }

    pub(super) fn size(&self) -> usize {
        self.threads.len()
    }

    pub(super) fn thread(&self, number: usize) -> MutexGuard<'_, ThreadState> {
        lock(&self.threads[number % self.size()])
    }

    /// Where a trial that runs a second time has its folder.
    pub(super) fn scratch_folders(&self) -> Result<&Path> {
        if let Some((_, folders)) = self.scratch.get() {
            return Ok(folders);
        }
        let scratch =
            Scratch::new().map_err(|error| Error::writing(&std::env::temp_dir(), &error))?;
        let folders = Folders::inside(scratch.path()).resolved();
        Ok(&self.scratch.get_or_init(|| (scratch, folders)).1)
    }

    /// Whether the user has yet to hear `remark`.
    pub(super) fn is_news(&self, remark: &str) -> bool {
        let mut known = lock(&self.remarks);
        known.len() < MOST_REMARKS && known.insert(remark.to_owned())
    }
}

impl Drop for Crew {
    /// The workers end side by side.
    fn drop(&mut self) {
        (0..self.size()).for_each(|number| self.thread(number).pool.give_notice());
    }
}
