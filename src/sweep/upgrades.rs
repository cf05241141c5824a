//! Deals with stored trials whose results an upgrade may have changed.
//!
//! A trial of a user's program is normally stored with the files that it has read, and runs again
//! when one changes. Trials that earlier releases have stored (in the storage formats 1 and 2) lack
//! that record, so an upgrade of Python or of a package goes unnoticed by them. Format 1 also read
//! the output of an irace runner differently. Those trials stay, with a warning. Only some trials of
//! blackjack run again, since their costs have been corrected.

use std::collections::{BTreeMap, HashSet};

use crate::experiment::SolverCell;
use crate::older_formats::Calling;
use crate::store::{Index, Manifest, Record, RunOrigin, Versions};
use crate::text::{plural, warn};

const CHANGES_SHOWN: usize = 8;

/// Lists the packages whose versions differ, or returns `None` if there are none.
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

/// Warns before a run of the index's plan, in a directory whose last run has left `manifest`.
pub fn warn_of_upgrade(manifest: &Manifest, index: &Index<'_>) {
    if let Some(changes) = changes(&manifest.origin.packages, &index.plan.listing.packages())
        && let stored @ 1.. =
            count_stored(index, |solver, slot| solver.is_function() && !index.is_observed(slot))
    {
        warn(&format!(
            "the versions differ between the last run and now: {changes}. The {} from before \
             are kept; if that can alter a result, --fresh runs all again",
            plural(stored, "trial")
        ));
    }
    let is_irace = |solver: &SolverCell, _| solver.params.text("protocol") == Some("irace");
    if manifest.experiment.listing.calling == Calling::First
        && let stored @ 1.. = count_stored(index, is_irace)
    {
        warn(&format!(
            "the cost of {} was read from the last line of an irace runner. Now its whole output \
             counts, as in irace; if it prints more than one line, --fresh runs all again",
            plural(stored, "stored trial")
        ));
    }
}

fn count_stored(index: &Index<'_>, counts: impl Fn(&SolverCell, usize) -> bool) -> usize {
    let is_counted = |&slot: &usize| index.has(slot) && counts(index.trial(slot).0.solver, slot);
    (0..index.slots()).filter(is_counted).count()
}

/// A note on the stored trials that have no record of their inputs, if there are any.
pub fn note_on_unrecorded_inputs(index: &Index<'_>) -> Option<String> {
    let lacks_record = |solver: &SolverCell, slot| {
        solver.traits.is_external() && index.inputs_id(slot).is_none() && !index.has_failed(slot)
    };
    let stored = if index.plan.has_commands() { count_stored(index, lacks_record) } else { 0 };
    (stored > 0).then(|| {
        format!(
            "an earlier release has stored {} without a record of the files that were read, so \
             only an edit of a tracked file shows; after any other, use --fresh",
            plural(stored, "trial")
        )
    })
}

/// Warns if a merged directory's shards have run with different versions of packages.
pub fn warn_of_mixture(manifest: &Manifest) {
    let differing = |earlier: &RunOrigin| changes(&earlier.packages, &manifest.origin.packages);
    if let Some(changes) = manifest.earlier.iter().find_map(differing) {
        warn(&format!("the trials ran with different versions: {changes}"));
    }
}

/// The stored trials of blackjack in which an earlier release took a finite shoe for an infinite
/// deck, wherever it needed an exact value.
#[derive(Default)]
pub struct Uncorrected {
    /// The slots of those that run again.
    pub to_redo: HashSet<usize>,
    kept: usize,
}

impl Uncorrected {
    /// Their simulated results are right, so they stay, unless a search was guided by the wrong
    /// values or they would be compared with trials that have the right ones.
    pub fn among(index: &Index<'_>) -> Self {
        let mut slots_by_instance: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
        for &series in index.planned_series().iter() {
            if series.instance.problem.has_corrected_costs() {
                let slots = slots_by_instance.entry(series.instance.key).or_default();
                slots.extend(index.slots_of(series));
            }
        }
        let (mut reader, mut found) = (index.reader(), Self::default());
        for slots in slots_by_instance.into_values() {
            let (mut earlier, mut was_misguided) = (Vec::new(), false);
            for &slot in &slots {
                let Ok(Some(Record { outcome, .. })) = reader.get(slot) else { continue };
                if index.trial(slot).0.instance.problem.before_correction(&outcome).is_some() {
                    earlier.push(slot);
                    was_misguided |= outcome.evaluations.is_some() && outcome.samples.is_none();
                }
            }
            if was_misguided || earlier.len() < slots.len() {
                found.to_redo.extend(earlier);
            } else {
                found.kept += earlier.len();
            }
        }
        found
    }

    pub fn note(&self) -> Option<String> {
        let (count, consequence) = match (self.to_redo.len(), self.kept) {
            (0, 0) => return None,
            (0, kept) => (kept, "--fresh adds their `exact_ev` and `regret`"),
            (count, _) => (count, "they run again"),
        };
        Some(format!(
            "an earlier release has stored {} without exact values for the shoe that is played; \
             {consequence}",
            plural(count, "blackjack trial")
        ))
    }
}
