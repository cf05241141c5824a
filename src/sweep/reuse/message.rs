//! What the user is told about stored trials that no longer match.

use std::path::{Path, PathBuf};

use super::changes::Change;
use super::{Edits, Group};
use crate::error::Result;
use crate::model::Impact;
use crate::store::{Index, Manifest, Store};
use crate::text::{plural, warn};

const CHANGES_SHOWN: usize = 10;

/// `age` is 0 for the experiment of the last run.
pub fn of_group(group: &Group, impact: Impact, edits: Edits, age: usize) -> String {
    let trials = plural(group.slots.len(), "stored trial");
    // The lesser changes are not why these trials do not match.
    let changes: Vec<&Change> =
        group.changes.iter().filter(|change| change.impact == impact).collect();
    let texts: Vec<&str> = changes.iter().take(CHANGES_SHOWN).map(|own| &*own.text).collect();
    let more = match changes.len() - texts.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    let since = if age == 0 { "the last run" } else { "an earlier run" };
    let changed = format!("changed since {since}: {}{more}", texts.join(", "));
    let unusable = format!("{changed}\n  So {trials} cannot be reused.");
    match (impact, edits) {
        (Impact::Harmless, _) => format!("{changed}\n  That costs no rerun: adopting {trials}."),
        (Impact::Unknown, Edits::Keep) => format!("{changed}\n  --keep: adopting {trials}."),
        (Impact::Unknown, Edits::RunAgain) => {
            let output = changes.iter().find_map(|change| change.perhaps_output.as_ref());
            let hint = output.map(|name| {
                format!("\n  If the command itself writes {name}, list that under `ignore`.")
            });
            let keep = "If the change cannot alter a result, --keep avoids the rerun.";
            format!("{unusable} {keep}{}", hint.unwrap_or_default())
        }
        (Impact::Decisive, Edits::RunAgain) => unusable,
        (Impact::Decisive, Edits::Keep) => {
            format!("{unusable} --keep does not reach so far: the rows would say what did not run.")
        }
    }
}

/// For trials of the last run that have no counterpart at all.
pub fn of_dropped(old: &Index<'_>, new: &Index<'_>) -> String {
    let is_dropped =
        |&slot: &usize| old.has(slot) && new.spare_series.contains(&old.trial(slot).0.key());
    format!(
        "the file no longer has the cells or instances of {}; nothing is deleted",
        plural((0..old.slots()).filter(is_dropped).count(), "stored trial")
    )
}

/// Warns if the directory holds trials of another experiment file, as two files of one name share
/// their default directory.
pub fn warn_of_other_experiment(store: &Store, index: &Index<'_>) -> Result<()> {
    let Some(Manifest { experiment: previous, .. }) = Manifest::read(&store.folder)? else {
        return Ok(());
    };
    let place = |folder: &Path, file: &str| -> PathBuf {
        folder.canonicalize().unwrap_or(folder.to_owned()).join(file)
    };
    let old = place(&previous.listing.folder, &previous.file);
    let new = place(&index.plan.listing.folder, &index.plan.file_name());
    if old != new && index.spare_records > 0 && previous.fingerprint != index.plan.fingerprint() {
        warn(&format!(
            "{} holds the results of another experiment, {}, and passes to {}. The other's CSV \
             files are replaced, and `prune` would remove its trials; --out keeps the two apart",
            store.folder.display(),
            old.display(),
            new.display()
        ));
    }
    Ok(())
}
