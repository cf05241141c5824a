//! The folder of one trial, with its files and its log.

use std::fs;
use std::path::{Path, PathBuf};

use super::settings::Settings;
use crate::error::{Error, Result};
use crate::model::{Assignment, LOG_FILE, TrialId, remove_folder};

/// Whether a program learns of its trial's folder. If not, only a log can make one.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    None,
    Given,
}

pub struct Folder<'a> {
    parent: &'a Path,
    trial: TrialId,
    access: Access,
    settings: &'a Settings,
}

impl<'a> Folder<'a> {
    pub fn of(assignment: &Assignment<'a>, access: Access, settings: &'a Settings) -> Self {
        Self { parent: assignment.folders, trial: assignment.id, access, settings }
    }

    fn path(&self) -> PathBuf {
        self.parent.join(self.trial.to_string())
    }

    /// As the program gets it, if it does.
    pub fn given_path(&self) -> Option<String> {
        (self.access == Access::Given).then(|| self.path().to_string_lossy().into_owned())
    }

    /// Removes what an earlier attempt has left, which might change this one's result.
    pub fn prepare(&self) -> Result<()> {
        let path = self.path();
        let make =
            |()| if self.access == Access::Given { fs::create_dir_all(&path) } else { Ok(()) };
        remove_folder(&path).and_then(make).map_err(|error| Error::writing(&path, &error))
    }

    /// Adds `log`, unless that is empty. A folder with nothing in it goes.
    pub fn close(&self, log: &[u8]) -> Result<()> {
        if !log.is_empty() {
            let file = self.path().join(LOG_FILE);
            let log = self.settings.publishable_output(log);
            let written = fs::create_dir_all(self.path()).and_then(|()| fs::write(&file, log));
            return written.map_err(|error| Error::writing(&file, &error));
        } else if self.access == Access::Given {
            // This succeeds only for an empty one.
            let _ = fs::remove_dir(self.path());
        }
        Ok(())
    }
}
