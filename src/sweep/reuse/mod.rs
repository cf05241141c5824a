//! Stored trials that an edit has cut off from the experiment: why they no longer match, and
//! taking them over where the edit is harmless.
//!
//! A trial is *adopted* by storing its record again under its new id. The results then have the
//! bytes that a run of the edited experiment in an empty directory would give.

mod changes;
mod counterparts;
mod message;
mod outdated;
mod survey;

use std::collections::HashSet;

use self::changes::Pair;
pub use self::message::warn_of_other_experiment;
use self::outdated::Updater;
use self::survey::Survey;
use crate::error::Result;
use crate::experiment::Series;
use crate::model::Impact;
use crate::registry::Registry;
use crate::store::{Copied, Index, Manifest, Store};

/// What becomes of trials from before an edit of which only the user knows whether it matters.
#[derive(Clone, Copy, PartialEq)]
pub enum Edits {
    RunAgain,
    Keep,
}

impl Edits {
    fn adopts(self, impact: Impact) -> bool {
        impact == Impact::Harmless || impact == Impact::Unknown && self == Self::Keep
    }
}

/// What [`preview`] and [`adopt`] have found.
#[derive(Default)]
pub struct Reuse {
    /// The slots that adopted trials fill.
    pub adopted: HashSet<usize>,
    /// For the user, a paragraph each.
    pub explanations: Vec<String>,
}

/// Changes nothing.
pub fn preview(
    store: &Store,
    index: &Index<'_>,
    registry: &Registry,
    edits: Edits,
) -> Result<Reuse> {
    Survey::new(registry, edits).run(store, index, |_, _, _| Ok(()))
}

/// Adds the adopted trials to the journal, and returns an index that has them.
pub fn adopt<'a>(
    store: &Store,
    index: Index<'a>,
    registry: &Registry,
    edits: Edits,
) -> Result<(Index<'a>, Reuse)> {
    let plan = index.plan;
    // The survey goes on reading `index`, so the trials are added through a second one.
    let mut target: Option<Index<'a>> = None;
    let reuse = Survey::new(registry, edits).run(store, &index, |old, adoption, group| {
        // The manifest comes first, so that no crash leaves an adoption unrecorded.
        if let Some(mut manifest) = Manifest::read(&store.folder)? {
            manifest.credit(Vec::new(), vec![adoption]);
            if manifest.shard.is_some() {
                group.keys.iter().for_each(|key| manifest.dealing.follow(key.old, key.new));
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

fn copy(old: &Index<'_>, new: &mut Index<'_>, slots: &[Pair<usize>]) -> Result<()> {
    let mut reader = old.reader();
    let (plan, present) = (new.plan, new.plan.present());
    let mut updater = Updater::new(&present);
    new.append_each(old, slots, |new, slot| {
        let Some(mut record) = reader.get(slot.old)? else { return Ok(None) };
        let (series, _) = new.trial(slot.new);
        record.series = series.key();
        let Series { solver, instance, .. } = series;
        if instance.key != old.trial(slot.old).0.instance.key {
            solver.solver.judge_again(&*instance.problem, instance.goal, &mut record.outcome);
        }
        new.copy_folder(slot.new, old, slot.old)?;
        // An earlier release has stored errors with the secrets in them.
        let error = plan.secrets.remove_known(record.outcome.error.as_bytes());
        record.outcome.error = String::from_utf8_lossy(&error).into_owned();
        let inputs = old.input_set(slot.old).map(|set| updater.update(set));
        Ok(Some(Copied { slot: slot.new, record, inputs }))
    })
}
