//! Finds the stored trials that no longer match after an edit of the experiment, says why, and
//! takes them over where the edit is harmless.
//!
//! A trial's id is a hash of its solver, parameters, instance and files, so almost any edit changes
//! it. Each change has an *impact*: harmless (it cannot alter a result), unknown (as for an edited
//! script), or decisive. Trials are *adopted* after a harmless change, and with `--keep` after an
//! unknown one: their records are stored again under the new ids. The results then have the bytes
//! that a run of the edited experiment in an empty directory would give.
//!
//! Read `earlier_runs.rs` first. It uses `counterparts` to pair the old experiment's parts with the
//! new one's, `changes` to list their differences, and `outdated` for changes of observed input
//! files.

mod changes;
mod counterparts;
mod earlier_runs;
mod group;
mod message;
mod outdated;

use std::collections::HashSet;

use self::changes::OldAndNew;
use self::earlier_runs::EarlierRuns;
pub use self::message::warn_of_other_experiment;
use self::outdated::Updater;
use crate::error::Result;
use crate::experiment::Series;
use crate::model::Impact;
use crate::registry::Registry;
use crate::store::{Copied, Index, Manifest, Store};

/// What becomes of the trials from before an edit whose impact is unknown.
#[derive(Clone, Copy, PartialEq)]
pub enum Edits {
    RunAgain,
    Keep,
}

impl Edits {
    fn adopts(self, impact: Impact) -> bool {
        impact == Impact::Harmless || (impact == Impact::Unknown && self == Self::Keep)
    }
}

/// What [`preview`] and [`adopt`] have found.
#[derive(Default)]
pub struct Reuse {
    /// The slots (trial numbers in the current index) that adopted trials fill.
    pub adopted: HashSet<usize>,
    /// Paragraphs that tell the user what has changed, and what follows from it.
    pub explanations: Vec<String>,
}

/// Finds what [`adopt`] would do, and changes nothing.
pub fn preview(
    store: &Store,
    index: &Index<'_>,
    registry: &Registry,
    edits: Edits,
) -> Result<Reuse> {
    EarlierRuns::new(registry, edits).run(store, index, |_, _, _| Ok(()))
}

/// Adds the adopted trials to the journal, and returns an index that has them.
pub fn adopt<'a>(
    store: &Store,
    index: Index<'a>,
    registry: &Registry,
    edits: Edits,
) -> Result<(Index<'a>, Reuse)> {
    let plan = index.plan;
    // `index` is being read meanwhile, so the trials are added through a second one.
    let mut target: Option<Index<'a>> = None;
    let reuse = EarlierRuns::new(registry, edits).run(store, &index, |old, adoption, group| {
        // The manifest comes first, so that no crash leaves an adoption unrecorded.
        if let Some(mut manifest) = Manifest::read(&store.folder)? {
            manifest.adopt(adoption);
            if manifest.shard.is_some() {
                group
                    .keys
                    .iter()
                    .for_each(|key| manifest.shard_assignment.follow(key.old, key.new));
            }
            manifest.write(&store.folder)?;
        }
        let target = match &mut target {
            Some(target) => target,
            none => none.insert(store.current_index(plan)?),
        };
        copy(old, target, &group.slots)
    })?;
    Ok((target.unwrap_or(index), reuse))
}

fn copy(old: &Index<'_>, new: &mut Index<'_>, slots: &[OldAndNew<usize>]) -> Result<()> {
    let mut reader = old.reader();
    let (plan, inputs_now) = (new.plan, new.plan.current_inputs());
    let mut updater = Updater::new(&inputs_now);
    new.append_each(old, slots, |new, slot| {
        let Some(mut record) = reader.get(slot.old)? else { return Ok(None) };
        let (series, _) = new.trial(slot.new);
        record.series = series.key();
        let Series { solver, instance, .. } = series;
        let (old_series, _) = old.trial(slot.old);
        // The problem has changed, perhaps in its target, on which the stored status depends.
        if instance.key != old_series.instance.key {
            solver.solver.judge_again(&*instance.problem, instance.goal, &mut record.outcome);
        }
        new.copy_folder(slot.new, old, slot.old)?;
        // Older formats stored errors with any secrets in them.
        let error = plan.secrets.remove_known(record.outcome.error.as_bytes());
        record.outcome.error = String::from_utf8_lossy(&error).into_owned();
        let inputs = old.input_set(slot.old).map(|set| updater.update(set));
        Ok(Some(Copied { slot: slot.new, record, inputs }))
    })
}
