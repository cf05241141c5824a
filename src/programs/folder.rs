//! The folder that a trial may have in the results directory. It is named after the trial's id, and
//! holds the files that the program writes there and the log of its output.
//!
//! Commands and workers call [`Folder::prepare`] before a trial and [`Folder::close`] after it.

use std::fs;
use std::path::{Path, PathBuf};

use super::settings::ProgramSettings;
use crate::error::{Error, Result};
use crate::model::{LOG_FILE, TrialAssignment, TrialId, remove_folder};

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
}

impl<'a> Folder<'a> {
    pub fn of(
        assignment: &TrialAssignment<'a>,
        access: FolderAccess,
        settings: &'a ProgramSettings,
    ) -> Self {
        Self { parent: assignment.folders, trial: assignment.id, access, settings }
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

    /// Writes `log` into the folder, without secrets. If there is no log, removes the folder unless
    /// the program left files in it.
    pub fn close(&self, log: &[u8]) -> Result<()> {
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
