//! The experiments that a directory has had. A record holds only a key, so this is how trialgrid
//! can tell what a stored trial was, and why it no longer matches.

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
        let present = Manifest::read(&self.folder)?.map(|manifest| manifest.experiment);
        Ok(present.into_iter().chain(self.earlier_experiments()).collect())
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
        // Other commands write one of the two.
        [JOURNAL, manifest::FILE].into_iter().filter_map(modified).min()
    }

    /// For when the directory passes from the experiment `present` to that with `fingerprint`.
    pub(super) fn remember(&self, present: &StoredExperiment, fingerprint: &str) -> Result<()> {
        if present.fingerprint == fingerprint {
            return Ok(());
        }
        let (earlier, mut seen) = (self.earlier_experiments(), HashSet::from([fingerprint]));
        let distinct =
            [present].into_iter().chain(&earlier).filter(|own| seen.insert(&own.fingerprint));
        // An earlier release has stored the text with its secrets.
        let is_safe = |own: &&StoredExperiment| {
            Secrets::take_from(&mut own.text.clone()).names().next().is_none()
        };
        let for_storing = |own: &StoredExperiment| StoredExperiment {
            listing: own.listing.for_storing_in(&self.folder),
            ..own.clone()
        };
        let known: Vec<_> =
            distinct.filter(is_safe).take(MOST_REMEMBERED).map(for_storing).collect();
        let text = serde_json::to_vec(&known).map_err(|e| Error::Failed(e.to_string()))?;
        atomic::write_durably(&self.folder.join(EARLIER), &text)
    }

    /// Makes an earlier manifest the directory's again. The trials since then stay stored, so
    /// their makers and adoptions stay on record.
    pub(super) fn return_to(&self, mut manifest: Manifest) -> Result<()> {
        if let Some(present) = Manifest::read(&self.folder)? {
            self.remember(&present.experiment, &manifest.experiment.fingerprint)?;
            manifest.credit([present.earlier, vec![present.origin]].concat(), present.adopted);
        }
        manifest.reported = false;
        manifest.write(&self.folder)
    }
}
