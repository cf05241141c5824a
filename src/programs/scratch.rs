//! Temporary folders that do not outlast their process, even if that is killed.
//!
//! A process holds a lock on each of its own. Whoever makes a new one removes those that nobody
//! holds, and so does a supervisor that outlives its trialgrid.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use tempfile::TempDir;

const PREFIX: &str = "trialgrid-scratch-";

pub struct Scratch {
    folder: TempDir,
    _lock: File,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        remove_abandoned();
        loop {
            let folder = TempDir::with_prefix(PREFIX)?;
            // Until it is locked, another process may take it for abandoned.
            let Ok(lock) = File::open(folder.path()) else { continue };
            // Where there are no locks, nobody else gets one either, and nothing is removed.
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

/// Whether `path` lies in such a folder.
pub fn is_scratch(path: &Path) -> bool {
    path.iter().any(|part| part.as_encoded_bytes().starts_with(PREFIX.as_bytes()))
}

pub fn remove_abandoned() {
    let is_own_folder = |entry: &fs::DirEntry| {
        let user = rustix::process::geteuid().as_raw();
        is_scratch(Path::new(&entry.file_name()))
            && entry.metadata().is_ok_and(|own| own.is_dir() && own.uid() == user)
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
