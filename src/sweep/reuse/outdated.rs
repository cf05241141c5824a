//! Handles the stored trials whose observed input files have changed since they ran.
//!
//! Such a trial keeps its id, but no longer counts. The functions here take two indexes of one
//! plan: `all` has every stored trial, and `current` only those whose inputs agree with
//! `inputs_now`, the files as they are now. A *slot* is a trial's number in an index. The impact of
//! such a change is always unknown. `--keep` adopts the trials (makes them count again), by storing
//! them again with today's digests of their inputs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::changes::{ExperimentChange, OldAndNew};
use super::group::AffectedTrials;
use crate::model::Impact;
use crate::observed::{CurrentInputs, InputSet};
use crate::store::Index;

/// Groups the trials that `all` has and `current` lacks.
pub fn group(all: &Index<'_>, current: &Index<'_>, inputs_now: &CurrentInputs) -> AffectedTrials {
    let is_outdated = |&slot: &usize| all.has(slot) && !current.has(slot);
    let slots: Vec<usize> = (0..all.slots()).filter(is_outdated).collect();
    let slots: Vec<_> = slots.into_iter().map(|slot| OldAndNew { old: slot, new: slot }).collect();
    AffectedTrials { changes: changes(all, &slots, inputs_now), keys: Vec::new(), slots }
}

/// Adds the changes of observed inputs to the `groups` of an earlier experiment, of which `all` and
/// `current` are the two indexes. Returns the trials whose changes are therefore no longer
/// harmless.
pub fn add_to(
    groups: &mut BTreeMap<Impact, AffectedTrials>,
    all: &Index<'_>,
    current: &Index<'_>,
    inputs_now: &CurrentInputs,
) -> Vec<OldAndNew<usize>> {
    let is_outdated = |slot: &OldAndNew<usize>| !current.has(slot.old);
    let (mut moved, mut keys) = (Vec::new(), Vec::new());
    if let Some(harmless) = groups.get_mut(&Impact::Harmless) {
        moved.extend(harmless.slots.extract_if(.., |slot| is_outdated(slot)));
        // The keys of the series are not tied to single trials, so all go along if any trial moves.
        keys.extend(harmless.keys.iter().filter(|_| !moved.is_empty()));
    }
    let unknown = groups.entry(Impact::Unknown).or_default();
    unknown.slots.extend(&moved);
    unknown.keys.append(&mut keys);
    let outdated: Vec<_> = unknown.slots.iter().copied().filter(is_outdated).collect();
    unknown.changes.extend(changes(all, &outdated, inputs_now));
    groups.retain(|_, group| !group.slots.is_empty());
    moved
}

fn changes(
    all: &Index<'_>,
    slots: &[OldAndNew<usize>],
    inputs_now: &CurrentInputs,
) -> BTreeSet<ExperimentChange> {
    let inputs = all.input_sets.inputs_of(slots.iter().filter_map(|slot| all.inputs_id(slot.old)));
    let mut names: Vec<String> =
        inputs.filter(|input| !inputs_now.agrees_with(input)).map(|input| input.shown()).collect();
    if names.is_empty() && !slots.is_empty() {
        names.push("the record of their inputs, which is damaged".to_owned());
    }
    names.into_iter().map(|name| ExperimentChange::new(Impact::Unknown, name)).collect()
}

/// Makes the sets that trials would have if they had read today's versions of their inputs.
pub struct Updater<'p> {
    inputs_now: &'p CurrentInputs,
    /// By the id of the old set.
    updated: HashMap<u64, Arc<InputSet>>,
}

impl<'p> Updater<'p> {
    pub fn new(inputs_now: &'p CurrentInputs) -> Self {
        Self { inputs_now, updated: HashMap::new() }
    }

    pub fn update(&mut self, set: &Arc<InputSet>) -> Arc<InputSet> {
        // A set extends its parent, so the ancestors are updated first.
        let not_updated: Vec<_> =
            set.lineage().take_while(|ancestor| !self.updated.contains_key(&ancestor.id)).collect();
        for old in not_updated.into_iter().rev() {
            let inputs = old.inputs.iter().map(|input| match self.inputs_now.agrees_with(input) {
                true => input.clone(),
                false => self.inputs_now.input(input.kind, &input.name),
            });
            let parent = old.parent.as_ref().map(|parent| self.updated[&parent.id].clone());
            self.updated.insert(old.id, InputSet::new(parent, inputs.collect()));
        }
        self.updated[&set.id].clone()
    }
}
