//! A cache for text searches in files, so that each version of a file is searched only once.
//!
//! `imports.rs` and `variables.rs` each have one, for the module names and the variable names that
//! they find. A version is recognised by the file's [`FileStamp`], the metadata that an edit
//! changes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::model::FileStamp;

pub type FoundNames = Arc<BTreeSet<String>>;

/// The results of one kind of search, by the path of the file and the key of its stamp.
pub struct ScanCache(Mutex<BTreeMap<(PathBuf, u64), FoundNames>>);

impl ScanCache {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// Returns the names in this version of the file. Calls `search` only if they are not cached.
    pub fn names_in(
        &self,
        path: &Path,
        stamp: FileStamp,
        search: impl FnOnce() -> BTreeSet<String>,
    ) -> FoundNames {
        let mut results = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        results.entry((path.to_owned(), stamp.key())).or_insert_with(|| search().into()).clone()
    }
}
