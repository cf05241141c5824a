//! `trialgrid restore`: brings back the trials that `--fresh` or `prune` has removed.
//!
//! A [`Removal`] is a folder with their journals, their own folders, copies of input files and
//! perhaps the manifest of that time. Trials that have run since the removal stay stored as well.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::atomic::{self, AtomicFile};
use super::journal::{self, FrameContent};
use super::manifest::Manifest;
use super::removal::{Amount, COPIES, Cause, Removal};
use super::{Folders, INPUTS, JOURNAL, Store};
use crate::error::{Error, Result};
use crate::model::{Status, TrialId};

impl Store {
    /// Undoes `removal`. Each step can be repeated, so a crash in between loses nothing.
    pub fn restore(&self, removal: &Removal) -> Result<Amount> {
        let journals = removal.journals();
        let amount = Amount::of_journals(&journals)?;
        for entry in fs::read_dir(removal.folder.join(COPIES)).into_iter().flatten().flatten() {
            let bytes = fs::read(entry.path()).map_err(|e| Error::reading(&entry.path(), &e))?;
            atomic::create_folder(&self.folder.join(INPUTS))?;
            atomic::write_durably(&self.folder.join(INPUTS).join(entry.file_name()), &bytes)?;
        }
        self.restore_folders(removal)?;
        // Of two records for one trial the later counts. What `--fresh` removed replaces the
        // trials since; what `prune` removed may have been replaced already, so it goes first.
        match removal.cause {
            Cause::Fresh => {
                let mut main = self.main_appender()?;
                journals.iter().try_for_each(|path| main.copy_from(path))?;
                main.sync()?;
            }
            Cause::Prune => self.prepend(&journals)?,
        }
        if let Some(manifest) = Manifest::read(&removal.folder)? {
            self.return_to(manifest)?;
        }
        // The journals are deleted first. A folder without them no longer counts as a removal, so
        // after a crash it is not restored again with some of its files gone.
        for path in &journals {
            fs::remove_file(path).map_err(|error| Error::writing(path, &error))?;
        }
        fs::remove_dir_all(&removal.folder).map_err(|e| Error::writing(&removal.folder, &e))?;
        // This succeeds only for an empty folder.
        let _ = fs::remove_dir(self.removed_folder());
        Ok(amount)
    }

    /// A trial that has run again since then keeps its new folder only if it keeps its new record.
    fn restore_folders(&self, removal: &Removal) -> Result<()> {
        let (removed, folders) = (Folders::inside(&removal.folder), self.folders());
        if !removed.path.exists() && !folders.path.exists() {
            return Ok(());
        }
        let current_journals = self.task_journals().into_iter().map(|task| task.path);
        let current_journals: Vec<PathBuf> =
            current_journals.chain([self.folder.join(JOURNAL)]).collect();
        let (old, new) = (statuses_in(&removal.journals())?, statuses_in(&current_journals)?);
        // A failure never replaces another status. Otherwise the later record counts, which is the
        // restored one only after `--fresh`.
        let old_record_counts = |trial: TrialId| match (old.get(&trial), new.get(&trial)) {
            (Some(_), None) => true,
            (Some(Status::Failed), Some(new)) => {
                *new == Status::Failed && removal.cause == Cause::Fresh
            }
            (Some(_), Some(new)) => *new == Status::Failed || removal.cause == Cause::Fresh,
            (None, _) => false,
        };
        for &trial in old.keys().filter(|&&trial| old_record_counts(trial)) {
            // If the restored trial has no folder, this removes the folder of the newer record.
            if removed.of(trial).exists() || new.contains_key(&trial) {
                removed.copy(trial, &folders, trial)?;
            }
        }
        folders.drop_if_empty();
        Ok(())
    }

    /// Rewrites the main journal with the frames of `journals` before its own.
    fn prepend(&self, journals: &[PathBuf]) -> Result<()> {
        let path = self.folder.join(JOURNAL);
        journal::refuse_newer(&path)?;
        let mut joined = AtomicFile::create(&path)?;
        let mut copy = |source: &Path| {
            let put = |_, frame: &[u8]| joined.put(frame).and_then(|()| joined.put(&[0]));
            journal::for_each_frame(source, put)
        };
        journals.iter().try_for_each(|source| copy(source).map(drop))?;
        if copy(&path)?.file != path.metadata().map_or(0, |file| file.len()) {
            return Err(journal::other_writer(&path));
        }
        joined.commit_durably()
    }
}

/// The status of the record that counts for each trial: the last, unless it alone has failed.
fn statuses_in(journals: &[PathBuf]) -> Result<HashMap<TrialId, Status>> {
    let mut statuses = HashMap::new();
    for path in journals {
        journal::for_each_frame(path, |_, frame| {
            if let FrameContent::Trial(record) = journal::read_whole(path, frame)? {
                let (trial, status) =
                    (TrialId::new(record.series, record.repetition), record.outcome.status);
                let known = statuses.entry(trial).or_insert(status);
                *known = if status == Status::Failed { *known } else { status };
            }
            Ok(())
        })?;
    }
    Ok(statuses)
}
