//! The earlier experiments of a results directory.
//!
//! A stored trial names its solver and instance only by a hash. After an edit of the experiment
//! file, trialgrid plans the earlier experiments again to find out what such a trial was, and why
//! it no longer matches. An experiment is identified by its *fingerprint*, a hash of all its
//! trials.

use std::collections::HashSet;
use std::time::SystemTime;

use super::manifest::{self, Manifest, StoredExperiment};
use super::{JOURNAL, Store, atomic};
use crate::error::{Error, Result};
use crate::secrets::Secrets;

const EARLIER: &str = "store/earlier.json";
/// Trials of still older experiments stay stored and reusable, but get no explanation.
const MOST_REMEMBERED: usize = 32;

impl Store {
    /// The directory's experiment, and then those before it, the latest first.
    pub fn experiments(&self) -> Result<Vec<StoredExperiment>> {
        let current = Manifest::read(&self.folder)?.map(|manifest| manifest.experiment);
        Ok(current.into_iter().chain(self.earlier_experiments()).collect())
    }

    fn earlier_experiments(&self) -> Vec<StoredExperiment> {
        let text = std::fs::read(self.folder.join(EARLIER)).unwrap_or_default();
        let mut earlier: Vec<StoredExperiment> = serde_json::from_slice(&text).unwrap_or_default();
        for experiment in &mut earlier {
            experiment.listing = experiment.listing.as_stored_in(&self.folder);
        }
        earlier
    }

    /// When the last run ended, as far as the files' times tell.
    pub fn last_written(&self) -> Option<SystemTime> {
        let modified = |name| self.folder.join(name).metadata().ok()?.modified().ok();
        // A run writes both files and other commands only one, so the earlier time is taken.
        [JOURNAL, manifest::FILE].into_iter().filter_map(modified).min()
    }

    /// Adds `current` to the earlier experiments, as the one with `fingerprint` replaces it.
    pub(super) fn remember(&self, current: &StoredExperiment, fingerprint: &str) -> Result<()> {
        if current.fingerprint == fingerprint {
            return Ok(());
        }
        let (earlier, mut seen) = (self.earlier_experiments(), HashSet::from([fingerprint]));
        let distinct =
            [current].into_iter().chain(&earlier).filter(|stored| seen.insert(&stored.fingerprint));
        // Older formats stored an experiment with its secrets. Such a text is not copied.
        let is_safe = |stored: &&StoredExperiment| {
            Secrets::take_from(&mut stored.text.clone()).names().next().is_none()
        };
        let for_storing = |stored: &StoredExperiment| StoredExperiment {
            listing: stored.listing.for_storing_in(&self.folder),
            ..stored.clone()
        };
        let known: Vec<_> =
            distinct.filter(is_safe).take(MOST_REMEMBERED).map(for_storing).collect();
        let text = serde_json::to_vec(&known).map_err(|e| Error::Failed(e.to_string()))?;
        atomic::write_durably(&self.folder.join(EARLIER), &text)
    }

    /// Makes an earlier manifest the directory's again. The trials since then stay stored, so
    /// the manifest still lists the machines that ran them, and their adoptions.
    pub(super) fn return_to(&self, mut manifest: Manifest) -> Result<()> {
        if let Some(current) = Manifest::read(&self.folder)? {
            self.remember(&current.experiment, &manifest.experiment.fingerprint)?;
            manifest.credit(current);
        }
        manifest.reported = false;
        manifest.write(&self.folder)
    }
}
