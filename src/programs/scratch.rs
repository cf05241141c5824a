//! Temporary folders that are cleaned up even if their process is killed.
//!
//! A process holds a file lock on each folder that it has made. Before a process makes a new
//! folder, it removes those that nobody has locked. So does a supervisor (the helper process that
//! runs users' programs) when it outlives trialgrid.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use tempfile::TempDir;

const PREFIX: &str = "trialgrid-scratch-";

/// A temporary folder, which is removed on drop.
pub struct Scratch {
    folder: TempDir,
    _lock: File,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        remove_abandoned();
        loop {
            let folder = TempDir::with_prefix(PREFIX)?;
            // Until the folder is locked, another process may remove it as abandoned.
            let Ok(lock) = File::open(folder.path()) else { continue };
            // On a file system without locks, nobody else gets one either, and nothing is removed.
            let _ = lock.lock();
            if folder.path().exists() {
                return Ok(Self { folder, _lock: lock });
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Whether `path` is, or lies in, a scratch folder.
pub fn is_scratch(path: &Path) -> bool {
    path.iter().any(|part| part.as_encoded_bytes().starts_with(PREFIX.as_bytes()))
}

/// Removes this user's scratch folders that no process has locked.
pub fn remove_abandoned() {
    let is_own_folder = |entry: &fs::DirEntry| {
        let user = rustix::process::geteuid().as_raw();
        is_scratch(Path::new(&entry.file_name()))
            && entry.metadata().is_ok_and(|meta| meta.is_dir() && meta.uid() == user)
    };
    let entries = fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten();
    for path in entries.filter(is_own_folder).map(|entry| entry.path()) {
        if let Ok(lock) = File::open(&path)
            && lock.try_lock().is_ok()
        {
            let _ = fs::remove_dir_all(&path);
        }
    }
}
