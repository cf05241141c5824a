//! The folder that a trial may have in the results directory. It is named after the trial's id, and
//! holds the files that the program writes there and the log of its output.
//!
//! Commands and workers call [`Folder::prepare`] before a trial and [`Folder::close`] after it. In
//! between, the log so far lies beside the folder, where the program does not come across it.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use super::settings::ProgramSettings;
use crate::error::{Error, Result};
use crate::model::{LOG_FILE, TrialAssignment, TrialId, remove_folder, running_log};
use crate::secrets::Secrets;

/// Larger files that a program writes are not searched for secrets. In bytes.
const LARGEST_SEARCHED: u64 = 16 << 20;

/// Whether the program is told the path of its trial's folder. If not, the folder is created only
/// to hold a log.
#[derive(Clone, Copy, PartialEq)]
pub enum FolderAccess {
    None,
    Given,
}

pub struct Folder<'a> {
    /// The directory that holds each trial's own folder.
    parent: &'a Path,
    trial: TrialId,
    access: FolderAccess,
    settings: &'a ProgramSettings,
    /// The log of the running trial, once that has lines.
    running_log: RefCell<Option<File>>,
}

impl<'a> Folder<'a> {
    pub fn of(
        assignment: &TrialAssignment<'a>,
        access: FolderAccess,
        settings: &'a ProgramSettings,
    ) -> Self {
        let running_log = RefCell::default();
        Self { parent: assignment.folders, trial: assignment.id, access, settings, running_log }
    }

    fn path(&self) -> PathBuf {
        self.parent.join(self.trial.to_string())
    }

    /// Returns the path as the program gets it, or `None` if the program does not get it.
    pub fn given_path(&self) -> Option<String> {
        (self.access == FolderAccess::Given).then(|| self.path().to_string_lossy().into_owned())
    }

    /// Removes what an earlier attempt left, which might change this attempt's result. Then creates
    /// the folder if the program is given it.
    pub fn prepare(&self) -> Result<()> {
        let path = self.path();
        let make = |()| {
            if self.access == FolderAccess::Given { fs::create_dir_all(&path) } else { Ok(()) }
        };
        remove_folder(&path).and_then(make).map_err(|error| Error::writing(&path, &error))
    }

    /// Adds `lines` to the log of the running trial, without secrets. A log that has reached its
    /// limit starts again. No result depends on it, so errors are ignored.
    pub fn show(&self, lines: &[u8]) {
        let mut log = self.running_log.borrow_mut();
        let is_full = |mut file: &File| {
            file.stream_position().is_ok_and(|length| length > self.settings.log_limit as u64)
        };
        if log.as_ref().is_none_or(is_full) {
            let create = |()| File::create(running_log(self.parent, self.trial));
            *log = fs::create_dir_all(self.parent).and_then(create).ok();
        }
        if let Some(file) = log.as_mut() {
            let _ = file.write_all(&self.settings.publishable_output(lines));
        }
    }

    /// Writes `log` into the folder, without secrets. If there is no log, removes the folder unless
    /// the program left files in it. Those lose their secrets too.
    pub fn close(&self, log: &[u8]) -> Result<()> {
        if self.access == FolderAccess::Given && self.settings.secrets.has_distinct_values() {
            remove_secrets_in(&self.path(), &self.settings.secrets)?;
        }
        if !log.is_empty() {
            let file = self.path().join(LOG_FILE);
            let log = self.settings.publishable_output(log);
            let written = fs::create_dir_all(self.path()).and_then(|()| fs::write(&file, log));
            return written.map_err(|error| Error::writing(&file, &error));
        } else if self.access == FolderAccess::Given {
            // This succeeds only for an empty folder.
            let _ = fs::remove_dir(self.path());
        }
        Ok(())
    }
}

/// Replaces the known secrets in the text files under `folder`. Programs often save their settings
/// beside their results, and a results directory is meant to be handed on.
fn remove_secrets_in(folder: &Path, secrets: &Secrets) -> Result<()> {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        // These are the metadata of a link itself, so no file outside the folder is changed.
        let (Ok(metadata), path) = (entry.metadata(), entry.path()) else { continue };
        if metadata.is_dir() {
            remove_secrets_in(&path, secrets)?;
        } else if metadata.is_file() && metadata.len() <= LARGEST_SEARCHED {
            let Ok(content) = fs::read(&path) else { continue };
            let cleaned = secrets.remove_distinct(&content);
            // A NUL shows that the file is binary, and a placeholder of another length would break it.
            if cleaned != content && !content.contains(&0) {
                // The file may be a hard link to one of the user's, which has to stay as it is.
                fs::remove_file(&path)
                    .and_then(|()| fs::write(&path, cleaned))
                    .and_then(|()| fs::set_permissions(&path, metadata.permissions()))
                    .map_err(|error| Error::writing(&path, &error))?;
            }
        }
    }
    Ok(())
}

impl Drop for Folder<'_> {
    fn drop(&mut self) {
        if self.running_log.get_mut().is_some() {
            let _ = fs::remove_file(running_log(self.parent, self.trial));
        }
    }
}
