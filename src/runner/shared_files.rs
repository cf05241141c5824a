//! Keeps trials apart that write and read one file, such as `out.txt` in the working directory.
//!
//! A trial that has read a file while another was overwriting it is not stored. It runs again with
//! no other beside it, and so do its program's later trials for as long as they write that file.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::lock;

#[derive(Default)]
pub struct SharedFiles {
    turn: RwLock<()>,
    /// The files in which each program's trials have disturbed each other, by the program's key.
    contested: Mutex<HashMap<u64, Vec<PathBuf>>>,
    /// Saves quick trials that lock while there has never been such a file.
    has_had_any: AtomicBool,
}

/// A trial holds this while it runs.
pub enum Turn<'a> {
    WithOthers { _guard: RwLockReadGuard<'a, ()> },
    Alone { _guard: RwLockWriteGuard<'a, ()> },
}

impl SharedFiles {
    pub fn must_run_alone(&self, program: u64) -> bool {
        self.has_had_any.load(Ordering::SeqCst) && lock(&self.contested).contains_key(&program)
    }

    pub fn wait_for_turn(&self, is_alone: bool) -> Turn<'_> {
        match is_alone {
            true => {
                Turn::Alone { _guard: self.turn.write().unwrap_or_else(PoisonError::into_inner) }
            }
            false => Turn::WithOthers {
                _guard: self.turn.read().unwrap_or_else(PoisonError::into_inner),
            },
        }
    }

    pub fn note_disturbance(&self, program: u64, files: Vec<PathBuf>) {
        lock(&self.contested).entry(program).or_default().extend(files);
        self.has_had_any.store(true, Ordering::SeqCst);
    }

    /// For a trial that has run alone, and has `overwritten` these files. Returns one of them that is
    /// contested. Without one, the file was only written once, as a cache is, and the program's
    /// trials run side by side again.
    pub fn after_turn_alone(&self, program: u64, overwritten: &[PathBuf]) -> Option<PathBuf> {
        let mut contested = lock(&self.contested);
        let file = contested.get(&program)?.iter().find(|file| overwritten.contains(file)).cloned();
        if file.is_none() {
            contested.remove(&program);
        }
        file
    }
}
