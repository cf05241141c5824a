//! What the threads of a command keep from trial to trial, for the trials of users' programs.
//!
//! It lasts for the whole command, so that the rounds of a race or of a stopping rule do not start
//! their worker processes again, and no warning is given twice.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::inputs::{FirstVersions, InputTracker};
use super::isolation::{IsolationPolicy, KnownPrograms};
use super::rate::RateLimits;
use super::resources::MachineResources;
use super::shared_files::SharedFiles;
use crate::error::{Error, Result};
use crate::experiment::Plan;
use crate::locking::lock;
use crate::observed::WriteLog;
use crate::programs::{Scratch, WorkerPool};
use crate::store::{Folders, Index};

/// Further warnings would most likely repeat the first ones for other solver configurations.
const MOST_WARNINGS: usize = 20;

/// What all threads share, and the state of each.
pub struct SharedState {
    threads: Vec<Mutex<ThreadState>>,
    /// The warnings that the user has seen.
    warnings: Mutex<HashSet<String>>,
    /// A temporary directory, and the place in it for the folders of trials that run a second time.
    scratch: OnceLock<(Scratch, PathBuf)>,
    /// The paths that any trial has changed.
    pub write_log: Arc<WriteLog>,
    pub first_versions: Mutex<Arc<FirstVersions>>,
    /// It is set once the programs themselves are seen to change the permissions of their input
    /// files, or to link to them. Such a change is then no longer a sign of an edit.
    pub programs_touch_inputs: AtomicBool,
    pub shared_files: SharedFiles,
    pub programs: KnownPrograms,
    pub resources: MachineResources,
    pub rates: RateLimits,
}

/// What one process has of a machine on which other processes of the run may work too.
pub struct MachineShare {
    pub threads: usize,
    /// The value of `{slot}` on its first thread.
    pub first_slot_number: u32,
    /// The names of its GPUs, if it does not have all that it can see.
    pub gpus: Option<Vec<String>>,
}

impl Default for MachineShare {
    /// The whole machine, with as many threads as rayon has.
    fn default() -> Self {
        Self { threads: rayon::current_num_threads(), first_slot_number: 0, gpus: None }
    }
}

/// What one thread keeps from trial to trial.
pub struct ThreadState {
    pub pool: WorkerPool,
    pub inputs: InputTracker,
    pub isolation: IsolationPolicy,
}

impl SharedState {
    /// No process starts before a trial needs it.
    pub fn new(MachineShare { threads, first_slot_number, gpus }: MachineShare) -> Self {
        let write_log = Arc::<WriteLog>::default();
        let state = |number| ThreadState {
            pool: WorkerPool::new(write_log.clone(), number, first_slot_number + number),
            inputs: InputTracker::default(),
            isolation: IsolationPolicy::default(),
        };
        Self {
            threads: (0..threads as u32).map(state).map(Mutex::new).collect(),
            warnings: Mutex::default(),
            scratch: OnceLock::new(),
            write_log,
            first_versions: Mutex::default(),
            programs_touch_inputs: AtomicBool::new(false),
            shared_files: SharedFiles::default(),
            programs: KnownPrograms::default(),
            resources: MachineResources::new(threads, gpus),
            rates: RateLimits::default(),
        }
    }

    /// Prepares for new trials, which must read the same input files as the `stored` ones did.
    pub fn continue_from(&self, stored: &Index<'_>) {
        *lock(&self.first_versions) = Arc::new(FirstVersions::of(stored));
        self.programs.learn_from(&stored.input_sets);
    }

    /// Prepares for trials of `plan` that run a second time, and are not stored.
    pub fn prepare_reruns(&self, plan: &Plan) {
        *lock(&self.first_versions) = Arc::new(FirstVersions::new(plan));
        self.resources.may_lack_gpus.store(true, Ordering::Relaxed);
    }

    pub fn thread_count(&self) -> usize {
        self.threads.len()
    }

    pub fn thread(&self, number: usize) -> MutexGuard<'_, ThreadState> {
        lock(&self.threads[number % self.thread_count()])
    }

    /// The directory for the folders of trials that run a second time. The folders of the stored
    /// trials then stay as they are.
    pub fn scratch_folders(&self) -> Result<&Path> {
        if let Some((_, folders)) = self.scratch.get() {
            return Ok(folders);
        }
        let scratch =
            Scratch::new().map_err(|error| Error::writing(&std::env::temp_dir(), &error))?;
        let folders = Folders::inside(scratch.path()).resolved();
        Ok(&self.scratch.get_or_init(|| (scratch, folders)).1)
    }

    /// Whether `warning` should be shown. It counts as shown from then on.
    pub fn is_new_warning(&self, warning: &str) -> bool {
        let mut shown = lock(&self.warnings);
        shown.len() < MOST_WARNINGS && shown.insert(warning.to_owned())
    }
}

impl Drop for SharedState {
    /// Tells all workers to end before any is waited for, so that they end at the same time.
    fn drop(&mut self) {
        (0..self.thread_count()).for_each(|number| self.thread(number).pool.request_exit());
    }
}
