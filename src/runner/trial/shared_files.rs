//! Keeps trials apart that write and read one file, such as `out.txt` in the working directory.
//!
//! A trial that has read a file while another was overwriting it is not stored. It runs again with
//! no other beside it, and so do its program's later trials for as long as they write that file.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::locking::lock;

#[derive(Default)]
pub struct SharedFiles {
    /// Each running trial holds a read lock, and one that runs alone holds the write lock.
    running: RwLock<()>,
    /// The files in which each program's trials have disturbed each other, by the program's key.
    contested: Mutex<HashMap<u64, Vec<PathBuf>>>,
    /// While this is false, `contested` is empty, and quick trials need not lock it.
    has_had_any: AtomicBool,
}

/// A trial holds this while it runs.
pub enum RunPermit<'a> {
    WithOthers { _guard: RwLockReadGuard<'a, ()> },
    Alone { _guard: RwLockWriteGuard<'a, ()> },
}

impl SharedFiles {
    pub fn must_run_alone(&self, program: u64) -> bool {
        self.has_had_any.load(Ordering::SeqCst) && lock(&self.contested).contains_key(&program)
    }

    pub fn wait_for_permit(&self, is_alone: bool) -> RunPermit<'_> {
        match is_alone {
            true => RunPermit::Alone {
                _guard: self.running.write().unwrap_or_else(PoisonError::into_inner),
            },
            false => RunPermit::WithOthers {
                _guard: self.running.read().unwrap_or_else(PoisonError::into_inner),
            },
        }
    }

    /// Notes that a trial of `program` has read `files` while another trial overwrote them.
    pub fn note_disturbance(&self, program: u64, files: Vec<PathBuf>) {
        lock(&self.contested).entry(program).or_default().extend(files);
        self.has_had_any.store(true, Ordering::SeqCst);
    }

    /// Is called after a trial has run alone and has `overwritten` some files. Returns one of them
    /// that is contested. If there is none, the file was written only once, as a cache is, and the
    /// program's trials run side by side again.
    pub fn after_running_alone(&self, program: u64, overwritten: &[PathBuf]) -> Option<PathBuf> {
        let mut contested = lock(&self.contested);
        let file = contested.get(&program)?.iter().find(|file| overwritten.contains(file)).cloned();
        if file.is_none() {
            contested.remove(&program);
        }
        file
    }
}
