//! The settings that hold for one whole command, such as `run` or `tune`: where its trials run, and
//! which stored trials run again.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use super::failures::FatalFailures;
use super::reuse::Edits;
use crate::error::{Error, Result};
use crate::registry::Registry;
use crate::runner::Backend;
use crate::store::Index;

/// Which stored trials run again.
#[derive(Clone, Copy, PartialEq)]
pub enum Redo {
    Nothing,
    /// This is `--retry-failed`.
    Failed,
    /// This is `--fresh`, which removes the stored trials before the run.
    Everything,
}

impl Redo {
    /// Whether the trial in `slot` has to run. A stored one also does if it lacks the curves that
    /// its solver is now asked to record.
    pub(super) fn wants(self, index: &Index<'_>, slot: usize) -> bool {
        !index.has(slot) || self.retries(index, slot) || index.lacks_curves(slot)
    }

    /// Whether `slot` has a failed trial that is to be tried again.
    pub(super) fn retries(self, index: &Index<'_>, slot: usize) -> bool {
        self == Self::Failed && index.has_failed(slot) || index.has_retries_left(slot)
    }
}

pub struct RunOptions<'a> {
    pub registry: &'a Registry,
    pub backend: Box<dyn Backend + 'a>,
    pub redo: Redo,
    pub edits: Edits,
    /// Whether results decide what runs next, so that a cluster gets one job after another.
    pub has_rounds: bool,
    pub fatal_failures: FatalFailures,
    /// Whether such failures have ended the run.
    pub has_given_up: Cell<bool>,
    pub(super) interrupt: &'a AtomicBool,
    /// The results directories that have had their fresh start.
    freshly_started: RefCell<HashSet<PathBuf>>,
}

impl<'a> RunOptions<'a> {
    /// The options of a plain run. `interrupt` is the flag that also stops `backend`.
    pub fn new(
        registry: &'a Registry,
        backend: Box<dyn Backend + 'a>,
        interrupt: &'a AtomicBool,
    ) -> Self {
        let (redo, edits) = (Redo::Nothing, Edits::RunAgain);
        Self {
            registry,
            backend,
            redo,
            edits,
            has_rounds: false,
            fatal_failures: FatalFailures::None,
            has_given_up: Cell::new(false),
            interrupt,
            freshly_started: RefCell::default(),
        }
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }

    /// Whether the trials in `folder` are to be removed now. With `--fresh`, that is true once for
    /// each directory, so that work which starts again keeps the trials that it has just run.
    pub(super) fn take_fresh_start(&self, folder: &Path) -> bool {
        self.redo == Redo::Everything && self.freshly_started.borrow_mut().insert(folder.to_owned())
    }

    /// Does `work`, and does it again whenever it has failed because a spot check has shown stored
    /// trials to be wrong. That happens at most once for each of the user's programs.
    pub fn with_restarts<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        loop {
            let result = work();
            if !self.backend.take_restart_request() || !matches!(result, Err(Error::Failed(_))) {
                return result;
            }
        }
    }
}
