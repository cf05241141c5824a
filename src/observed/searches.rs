//! Remembers the names that a search has found in each version of a file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::model::Stamp;

pub type Names = Arc<BTreeSet<String>>;

/// The results of one kind of search, by the path of the file and the key of its stamp.
pub struct Searches(Mutex<BTreeMap<(PathBuf, u64), Names>>);

impl Searches {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// Calls `search` only for a version that has not been searched yet.
    pub fn names_in(
        &self,
        path: &Path,
        stamp: Stamp,
        search: impl FnOnce() -> BTreeSet<String>,
    ) -> Names {
        let mut results = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        results.entry((path.to_owned(), stamp.key())).or_insert_with(|| search().into()).clone()
    }
}
