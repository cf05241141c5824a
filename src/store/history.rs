//! The experiments that a directory has had. A record holds only a key, so this is how trialgrid
//! can tell what a stored trial was, and why it no longer matches.

use std::time::SystemTime;

use super::manifest::{self, Manifest, StoredExperiment};
use super::{JOURNAL, Store, atomic};
use crate::error::{Error, Result};

const EARLIER: &str = "store/earlier.json";
/// Trials of still older experiments stay stored and reusable, but get no explanation.
const MOST_REMEMBERED: usize = 32;

impl Store {
    /// The directory's experiment, and then those before it, the latest first.
    pub fn experiments(&self) -> Result<Vec<StoredExperiment>> {
        let present = Manifest::read(&self.folder)?.map(|manifest| manifest.experiment);
        let text = std::fs::read(self.folder.join(EARLIER)).unwrap_or_default();
        let earlier: Vec<StoredExperiment> = serde_json::from_slice(&text).unwrap_or_default();
        Ok(present.into_iter().chain(earlier).collect())
    }

    /// When the last run ended, as far as the files' times tell.
    pub fn last_written(&self) -> Option<SystemTime> {
        let modified = |name| self.folder.join(name).metadata().ok()?.modified().ok();
        // Other commands write one of the two.
        [JOURNAL, manifest::FILE].into_iter().filter_map(modified).min()
    }

    /// Writes `manifest`, and remembers the experiment that it replaces.
    pub(super) fn replace_manifest(&self, manifest: &Manifest) -> Result<()> {
        let mut known = self.experiments()?;
        let fingerprint = &manifest.experiment.fingerprint;
        if known.first().is_some_and(|present| present.fingerprint != *fingerprint) {
            let mut seen = std::collections::HashSet::from([fingerprint.clone()]);
            known.retain(|experiment| seen.insert(experiment.fingerprint.clone()));
            known.truncate(MOST_REMEMBERED);
            let text = serde_json::to_vec(&known).map_err(|e| Error::Failed(e.to_string()))?;
            atomic::write_durably(&self.folder.join(EARLIER), &text)?;
        }
        manifest.write(&self.folder)
    }

    /// Makes an earlier manifest the directory's again. The trials since then stay stored, so
    /// their makers and adoptions stay on record.
    pub(super) fn return_to(&self, earlier: Option<Manifest>) -> Result<()> {
        let Some(mut manifest) = earlier else { return Ok(()) };
        if let Some(present) = Manifest::read(&self.folder)? {
            manifest.credit([present.earlier, vec![present.origin]].concat(), present.adopted);
        }
        manifest.reported = false;
        self.replace_manifest(&manifest)
    }
}
