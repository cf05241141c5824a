//! The versions of Python and its packages are no part of a trial's id, as an upgrade seldom changes
//! a result. It may, so the user hears of it.

use crate::store::{Index, Manifest, Origin, Versions};
use crate::text::{plural, warn};

const CHANGES_SHOWN: usize = 8;

/// `None` if they agree in all that both have.
fn changes(old: &Versions, new: &Versions) -> Option<String> {
    let change = |(name, now): (&String, &String)| {
        old.get(name).filter(|was| *was != now).map(|was| format!("{name} ({was} and {now})"))
    };
    let mut changes: Vec<String> = new.iter().filter_map(change).collect();
    if let Some(more @ 1..) = changes.len().checked_sub(CHANGES_SHOWN) {
        changes.splice(CHANGES_SHOWN.., [format!("{more} more")]);
    }
    (!changes.is_empty()).then(|| changes.join(", "))
}

/// For a directory with `manifest` that is about to get the index's plan.
pub fn warn_of_upgrade(manifest: &Manifest, index: &Index<'_>) {
    let Some(changes) = changes(&manifest.origin.packages, &index.plan.listing.packages()) else {
        return;
    };
    let is_stored = |&slot: &usize| index.has(slot) && index.trial(slot).0.solver.kind == "python";
    if let stored @ 1.. = (0..index.slots()).filter(is_stored).count() {
        warn(&format!(
            "the versions differ between the last run and now: {changes}. The {} from before \
             are kept; if that can alter a result, --fresh runs all again",
            plural(stored, "trial")
        ));
    }
}

/// For a directory that was merged from others.
pub fn warn_of_mixture(manifest: &Manifest) {
    let differing = |earlier: &Origin| changes(&earlier.packages, &manifest.origin.packages);
    if let Some(changes) = manifest.earlier.iter().find_map(differing) {
        warn(&format!("the trials ran with different versions: {changes}"));
    }
}
