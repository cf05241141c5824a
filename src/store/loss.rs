//! Notices when a directory's journals have fewer trials than its manifest says were stored.
//!
//! That happens after an incomplete copy, for example. trials.csv is then all that is left of the
//! lost trials, so no command may simply write it anew. Damaged records are reported elsewhere, and
//! do not count as a loss.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Cause, Index, JOURNAL, Manifest, Store, atomic};
use crate::error::{Error, Result};
use crate::model::TrialId;
use crate::text::{grouped, plural, shell_word, warn};

impl Store {
    fn trials_csv(&self) -> PathBuf {
        self.folder.join("trials.csv")
    }

    /// Describes the loss. It is `None` if nothing is lost, or only what damaged records held.
    fn loss(&self, manifest: &Manifest, index: &Index<'_>) -> Option<String> {
        let mut found = index.done() as u64 + index.outdated_records;
        // The manifest has counted another experiment's trials, whose records are spare to this
        // plan.
        if manifest.experiment.fingerprint != index.plan.fingerprint() {
            found += index.spare_records;
        } else if found >= index.slots() as u64 {
            return None;
        }
        let expected = match manifest.stored {
            Some(stored) => stored,
            // An older manifest has no count, but its trials.csv has a row for each trial.
            None if manifest.reported => self.trials_in_table(),
            None => 0,
        };
        // Damage to the end of a record takes the next one with it.
        (found + 2 * index.damaged_frames < expected).then(|| {
            let (journal, expected) = (self.folder.join(JOURNAL), plural(expected, "trial"));
            let state = match journal.exists() {
                true => format!("now holds only {}", grouped(found)),
                false if self.last_removal().is_some_and(|last| last.cause == Cause::Fresh) => {
                    "is missing (if --fresh was broken off, `restore` brings it back)".to_owned()
                }
                false => "is missing".to_owned(),
            };
            format!("{} had {expected}, but {} {state}", self.folder.display(), journal.display())
        })
    }

    fn trials_in_table(&self) -> u64 {
        let Ok(mut trials_csv) = csv::Reader::from_path(self.trials_csv()) else { return 0 };
        let ids = trials_csv.records().map_while(|row| TrialId::parse(row.ok()?.get(0)?));
        ids.collect::<HashSet<_>>().len() as u64
    }

    /// Lowers the manifest's count before damaged records are removed, so that their trials do not
    /// look like a loss afterwards.
    pub(super) fn write_off_damage(&self, index: &Index<'_>) -> Result<()> {
        if index.damaged_frames == 0 {
            return Ok(());
        }
        let manifest =
            Manifest::read(&self.folder)?.filter(|manifest| self.loss(manifest, index).is_none());
        let Some(mut manifest) = manifest else { return Ok(()) };
        manifest.stored = Some(manifest.stored.unwrap_or(u64::MAX).min(index.done() as u64));
        manifest.write(&self.folder)
    }

    /// Warns of a loss, in a command that only reads.
    pub fn warn_of_loss(&self, manifest: &Manifest, index: &Index<'_>) {
        if let Some(loss) = self.loss(manifest, index) {
            warn(&format!("{loss}; copy store/ again, whole"));
        }
    }

    /// A loss whose rows trials.csv may still have. Without that file there is only a warning.
    fn loss_with_rows(&self, manifest: &Manifest, index: &Index<'_>) -> Option<String> {
        if self.trials_csv().exists() {
            return self.loss(manifest, index);
        }
        self.warn_of_loss(manifest, index);
        None
    }

    /// Fails on a loss, in a command that would write trials.csv from what is left.
    pub fn refuse_loss(&self, manifest: &Manifest, index: &Index<'_>) -> Result<()> {
        let Some(loss) = self.loss_with_rows(manifest, index) else { return Ok(()) };
        Err(Error::Input(format!(
            "{loss}. Nothing was changed.\nCopy store/ again, whole. Without it, `trialgrid \
             compare {}` analyses the rows, and `trialgrid run` does the lost trials again.",
            shell_word(&self.trials_csv().to_string_lossy())
        )))
    }

    /// Keeps a copy of trials.csv after a loss, in a command that will run the lost trials again.
    pub fn save_from_loss(&self, manifest: &Manifest, index: &Index<'_>) -> Result<()> {
        let Some(loss) = self.loss_with_rows(manifest, index) else { return Ok(()) };
        let name = |number| self.folder.join(format!("trials-before-loss-{number}.csv"));
        let copy = atomic::copy_aside(&self.trials_csv(), name)?;
        warn(&format!("{loss}. The old rows are saved in {}", copy.display()));
        Ok(())
    }
}
