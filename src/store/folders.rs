//! The trials' own folders, with their files and logs. They go wherever their records go.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::model::{LOG_FILE, TrialId, remove_folder};

pub const FOLDERS: &str = "trials";

/// A place that holds a folder for each of some trials, under its id.
#[derive(Clone)]
pub struct Folders {
    /// Absolute, as programs run elsewhere.
    pub path: PathBuf,
}

impl Folders {
    pub fn inside(parent: &Path) -> Self {
        let path = parent.join(FOLDERS);
        Self { path: std::path::absolute(&path).unwrap_or(path) }
    }

    /// Without links or `..`, so that a program spells the path as it was given however it gets it.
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
        self.path.canonicalize().is_ok_and(|own| other.path.canonicalize().ok() == Some(own))
    }

    /// The trials that have one. Whatever else is there is the user's, and is left alone.
    fn trials(&self) -> Vec<TrialId> {
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        entries.filter_map(|entry| TrialId::parse(entry.file_name().to_str()?)).collect()
    }

    /// Makes the folder of `new` in `target` what that of `old` is here.
    pub fn copy(&self, old: TrialId, target: &Self, new: TrialId) -> Result<()> {
        let (source, copy) = (self.of(old), target.of(new));
        let copied = remove_folder(&copy).and_then(|()| match source.is_dir() {
            true => copy_tree(&source, &copy),
            false => Ok(()),
        });
        copied.map_err(|error| Error::writing(&copy, &error))
    }

    /// Moves those that `goes` names to `target`, in the place of any that it has.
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

    pub fn drop_if_empty(&self) {
        let _ = fs::remove_dir(&self.path);
    }
}

/// A finished trial's files do not change, so a second name for each will do where that is possible.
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
