//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// Writes beside the target, and takes its place on [`AtomicFile::commit`].
pub struct AtomicFile {
    file: BufWriter<File>,
    target: PathBuf,
    draft: PathBuf,
}

impl AtomicFile {
    pub fn create(target: &Path) -> Result<Self> {
        let name = target.file_name().unwrap_or_default().to_string_lossy();
        let draft = target.with_file_name(format!(".{name}.draft"));
        // What a crash left, or a link in somebody's directory, is not written through.
        let _ = fs::remove_file(&draft);
        let file = File::create_new(&draft).map_err(|error| Error::writing(target, &error))?;
        Ok(Self { file: BufWriter::with_capacity(1 << 18, file), target: target.to_owned(), draft })
    }

    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).map_err(|error| Error::writing(&self.target, &error))
    }

    /// Replaces the target.
    pub fn commit(mut self) -> Result<()> {
        let replaced = self.file.flush().and_then(|()| fs::rename(&self.draft, &self.target));
        replaced.map_err(|error| Error::writing(&self.target, &error))
    }

    /// For a file that cannot be made again: it is on the disk before it replaces the old one.
    pub fn commit_durably(mut self) -> Result<()> {
        let synced = self.file.flush().and_then(|()| self.file.get_ref().sync_all());
        synced.map_err(|error| Error::writing(&self.target, &error))?;
        self.commit()
    }
}

impl Drop for AtomicFile {
    fn drop(&mut self) {
        // After a commit there is no draft left to remove.
        let _ = fs::remove_file(&self.draft);
    }
}

/// Replaces a file that can be made again from the store.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.put(bytes.as_ref())?;
    file.commit()
}

pub fn write_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.put(bytes)?;
    file.commit_durably()
}

/// Copies `source` to the first of `name(1)`, `name(2)` and so on that is free, and returns that.
pub fn copy_aside(source: &Path, name: impl Fn(u64) -> PathBuf) -> Result<PathBuf> {
    let is_free = |path: &PathBuf| path.symlink_metadata().is_err();
    let copy = (1..).map(name).find(is_free).expect("names never end");
    fs::copy(source, &copy).map_err(|error| Error::writing(&copy, &error))?;
    Ok(copy)
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|error| Error::writing(path, &error))
}
