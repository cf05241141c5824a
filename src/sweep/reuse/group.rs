//! A group of stored trials that no longer match the experiment, with the changes that caused it.
//!
//! All trials of a group come from one earlier experiment, and the gravest change of each has the
//! same impact: harmless, unknown or decisive. The user gets one message for each group, and its
//! trials are adopted (stored again under their new ids) either all or not at all.

use std::collections::BTreeSet;

use super::changes::{ExperimentChange, OldAndNew};
use crate::store::{Adoption, AdoptionReason};

#[derive(Default)]
pub struct AffectedTrials {
    pub changes: BTreeSet<ExperimentChange>,
    /// The old and the new key of each series (one solver configuration on one instance), whether
    /// it has trials or not.
    pub keys: Vec<OldAndNew<u64>>,
    /// For each trial that only the earlier experiment has, its number in the old and the new
    /// index.
    pub slots: Vec<OldAndNew<usize>>,
}

impl AffectedTrials {
    /// The manifest's entry for adopting these trials. `from` and `into` are the fingerprints of
    /// the two experiments.
    pub fn adoption(&self, reason: AdoptionReason, from: &str, into: &str) -> Adoption {
        let changes = self.changes.iter().map(|change| change.text.clone()).collect();
        let (trials, from, into) = (self.slots.len() as u64, from.to_owned(), into.to_owned());
        Adoption { trials, reason, changes, from, into }
    }
}
