//! Writes files that appear whole or not at all.
//!
//! The bytes go to a hidden *draft* in the target's folder, which is then renamed to the target.

mod draft;

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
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
        draft::remove_abandoned(folder_of(target));
        let (file, draft) =
            draft::create(folder_of(target)).map_err(|error| Error::writing(target, &error))?;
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

    /// Replaces the target so that a loss of power leaves the old file or the new one, and the new
    /// one once this has returned. It is slower, and meant for files that cannot be made again.
    pub fn commit_durably(mut self) -> Result<()> {
        let synced = self.file.flush().and_then(|()| self.file.get_ref().sync_all());
        synced.map_err(|error| Error::writing(&self.target, &error))?;
        let target = self.target.clone();
        self.commit()?;
        sync_folder(folder_of(&target)).map_err(|error| Error::writing(&target, &error))
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    let synced = File::open(folder).and_then(|folder| folder.sync_all());
    match synced.as_ref().map_err(io::Error::kind) {
        // Some file systems cannot sync a directory, and one may be writable but not readable.
        Err(ErrorKind::InvalidInput | ErrorKind::Unsupported | ErrorKind::PermissionDenied) => {
            Ok(())
        }
        _ => synced,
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_writers_of_one_file_each_replace_it_whole_and_leave_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("a.csv");
        let [mut first, mut second] = [(); 2].map(|()| AtomicFile::create(&target).unwrap());
        first.put(b"first").unwrap();
        second.put(b"second").unwrap();
        first.commit().unwrap();
        assert_eq!(fs::read_to_string(&target).unwrap(), "first");
        second.commit_durably().unwrap();
        assert_eq!(fs::read_to_string(&target).unwrap(), "second");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
