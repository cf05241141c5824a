//! Tells the user why stored trials no longer match the experiment, and what becomes of them.
//!
//! The gravest change of a group of trials is its *impact*. After a harmless change, the trials are
//! *adopted*: they count for the edited experiment. After one of unknown impact, `--keep` adopts
//! them. After a decisive one, they never are.

use std::path::{Path, PathBuf};

use super::Edits;
use super::changes::{ExperimentChange, OldAndNew};
use super::group::AffectedTrials;
use crate::experiment::Plan;
use crate::model::Impact;
use crate::store::{Index, Manifest, Store, StoredExperiment};
use crate::text::{plural, warn};

const CHANGES_SHOWN: usize = 10;

/// Where some stored trials come from.
#[derive(Clone, Copy, PartialEq)]
pub enum TrialOrigin {
    LastRun,
    EarlierRun,
    /// Another experiment file, which still exists. If it is gone, the project was merely moved.
    OtherExperiment,
}

impl TrialOrigin {
    /// `age` counts back through the directory's experiments, from 0 for the last.
    pub fn of(stored: &StoredExperiment, age: usize, plan: &Plan) -> Self {
        let paths = experiment_paths(stored, plan);
        match age {
            _ if paths.old != paths.new && paths.old.exists() => Self::OtherExperiment,
            0 => Self::LastRun,
            _ => Self::EarlierRun,
        }
    }
}

/// The paths of the two experiment files.
fn experiment_paths(stored: &StoredExperiment, plan: &Plan) -> OldAndNew<PathBuf> {
    let full_path =
        |folder: &Path, file: &str| folder.canonicalize().unwrap_or(folder.into()).join(file);
    OldAndNew {
        old: full_path(&stored.listing.folder, &stored.file),
        new: full_path(&plan.listing.folder, &plan.file_name()),
    }
}

pub fn of_group(
    group: &AffectedTrials,
    impact: Impact,
    edits: Edits,
    origin: TrialOrigin,
) -> String {
    let trials = plural(group.slots.len(), "stored trial");
    // The lesser changes are not why these trials do not match.
    let changes: Vec<&ExperimentChange> =
        group.changes.iter().filter(|change| change.impact == impact).collect();
    let texts: Vec<&str> = changes.iter().take(CHANGES_SHOWN).map(|change| &*change.text).collect();
    let more = match changes.len() - texts.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    let heading = match origin {
        TrialOrigin::LastRun => "changed since the last run",
        TrialOrigin::EarlierRun => "changed since an earlier run",
        TrialOrigin::OtherExperiment => "different from another experiment file that ran here",
    };
    let changed = format!("{heading}: {}{more}", texts.join(", "));
    let unusable = format!("{changed}\n  So {trials} cannot be reused.");
    match (impact, edits) {
        (Impact::Harmless, _) => format!("{changed}\n  That costs no rerun: adopting {trials}."),
        (Impact::Unknown, Edits::Keep) => format!("{changed}\n  --keep: adopting {trials}."),
        (Impact::Unknown, Edits::RunAgain) => {
            let output = changes.iter().find_map(|change| change.perhaps_output.as_ref());
            let hint = output.map(|name| {
                format!("\n  If the command itself writes {name}, list that under `ignore`.")
            });
            let keep = match origin {
                TrialOrigin::OtherExperiment => {
                    "Only if this is a copy of it does --keep make sense."
                }
                _ => "If the change cannot alter a result, --keep avoids the rerun.",
            };
            format!("{unusable} {keep}{}", hint.unwrap_or_default())
        }
        (Impact::Decisive, Edits::RunAgain) => unusable,
        (Impact::Decisive, Edits::Keep) => {
            format!("{unusable} --keep cannot adopt them, since they ran with other settings.")
        }
    }
}

/// The message on the last run's trials that have no counterpart at all, if there are any.
pub fn of_dropped(old: &Index<'_>, new: &Index<'_>) -> Option<String> {
    let is_dropped = |&slot: &usize| {
        old.has(slot) && !old.has_failed(slot) && new.slots_of(old.trial(slot).0).is_empty()
    };
    let count = (0..old.slots()).filter(is_dropped).count();
    let trials = plural(count, "stored trial");
    (count > 0).then(|| {
        format!("the cells or instances of {trials} are no longer planned; nothing is deleted")
    })
}

/// Warns if the directory holds trials of another experiment file, as two files of one name share
/// their default directory.
pub fn warn_of_other_experiment(store: &Store, manifest: &Manifest, index: &Index<'_>) {
    let previous = &manifest.experiment;
    let OldAndNew { old, new } = experiment_paths(previous, index.plan);
    let describe = |file: &Path, is_of_line: bool| match is_of_line {
        true => format!("a line of `trialgrid {}`", file.file_stem().unwrap_or_default().display()),
        false => file.display().to_string(),
    };
    if old != new && index.spare_records > 0 && previous.fingerprint != index.plan.fingerprint() {
        warn(&format!(
            "{} holds the results of another experiment, {}, and passes to {}. The other's CSV \
             files are replaced, and `prune` would remove its trials; --out keeps the two apart",
            store.folder.display(),
            describe(&old, previous.listing.is_of_line),
            describe(&new, index.plan.listing.is_of_line)
        ));
    }
}
