//! The folders in which trials of users' programs keep their files and logs.
//!
//! Each such trial may have a folder `trials/ID` in the results directory. When a trial's record is
//! copied or removed, as by `merge` or `prune`, its folder is copied or moved with it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::model::{LOG_FILE, TrialId, remove_folder, running_log};

pub const FOLDERS: &str = "trials";

/// A `trials` directory, which holds the folders under the trials' ids.
#[derive(Clone)]
pub struct Folders {
    /// It is absolute, since programs have other working directories.
    pub path: PathBuf,
}

impl Folders {
    pub fn inside(parent: &Path) -> Self {
        let path = parent.join(FOLDERS);
        Self { path: std::path::absolute(&path).unwrap_or(path) }
    }

    /// The path without links or `..`. A program that resolves its folder then gets the same path.
    pub fn resolved(&self) -> PathBuf {
        let by_parent = || Some(self.path.parent()?.canonicalize().ok()?.join(FOLDERS));
        self.path.canonicalize().ok().or_else(by_parent).unwrap_or_else(|| self.path.clone())
    }

    pub fn of(&self, trial: TrialId) -> PathBuf {
        self.path.join(trial.to_string())
    }

    pub fn log_of(&self, trial: TrialId) -> PathBuf {
        self.of(trial).join(LOG_FILE)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.path.canonicalize().is_ok_and(|path| other.path.canonicalize().ok() == Some(path))
    }

    /// The trials that have a folder. Any other entry is the user's, and is left alone.
    fn trials(&self) -> Vec<TrialId> {
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        entries.filter_map(|entry| TrialId::parse(entry.file_name().to_str()?)).collect()
    }

    /// Replaces the folder of trial `new` in `target` with a copy of trial `old`'s folder here. If
    /// `old` has no folder, `new` is left without one.
    pub fn copy(&self, old: TrialId, target: &Self, new: TrialId) -> Result<()> {
        let (source, copy) = (self.of(old), target.of(new));
        let copied = remove_folder(&copy).and_then(|()| match source.is_dir() {
            true => copy_tree(&source, &copy),
            false => Ok(()),
        });
        copied.map_err(|error| Error::writing(&copy, &error))
    }

    /// Moves the folders of the trials for which `goes` is true to `target`, replacing any there.
    pub(super) fn move_to(&self, target: &Self, goes: impl Fn(TrialId) -> bool) -> Result<()> {
        for trial in self.trials().into_iter().filter(|&trial| goes(trial)) {
            let (source, moved) = (self.of(trial), target.of(trial));
            let move_one = || {
                fs::create_dir_all(&target.path)?;
                remove_folder(&moved)?;
                // `trials` may be a link to another disk.
                fs::rename(&source, &moved)
                    .or_else(|_| copy_tree(&source, &moved).and_then(|()| remove_folder(&source)))
            };
            move_one().map_err(|error| Error::writing(&moved, &error))?;
        }
        self.drop_if_empty();
        Ok(())
    }

    /// Removes the logs of trials that were running when their run was killed.
    pub(super) fn remove_running_logs(&self) {
        for path in
            fs::read_dir(&self.path).into_iter().flatten().flatten().map(|entry| entry.path())
        {
            let trial = path.file_stem().and_then(|stem| TrialId::parse(stem.to_str()?));
            if trial.is_some_and(|trial| running_log(&self.path, trial) == path) {
                let _ = fs::remove_file(path);
            }
        }
    }

    pub fn drop_if_empty(&self) {
        let _ = fs::remove_dir(&self.path);
    }
}

/// Copies a folder, with hard links where possible, since a finished trial's files do not change.
fn copy_tree(source: &Path, target: &Path) -> io::Result<()> {
    fs::create_dir_all(target)?;
    for entry in fs::read_dir(source)? {
        let entry = entry?;
        let (kind, from, to) = (entry.file_type()?, entry.path(), target.join(entry.file_name()));
        if kind.is_dir() {
            copy_tree(&from, &to)?;
        } else if kind.is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(&from)?, &to)?;
        } else if kind.is_file() {
            fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop))?;
        }
    }
    Ok(())
}
