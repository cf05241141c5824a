//! Handles the stored trials whose observed input files have changed since they ran.
//!
//! Such a trial keeps its id, but no longer counts. The functions here take two indexes of one
//! plan: `all` has every stored trial, and `current` only those whose inputs agree with the
//! `present` files. The impact of such a change is always unknown. `--keep` adopts the trials, by
//! storing them again with today's digests of their inputs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::changes::{ExperimentChange, OldAndNew};
use super::group::AffectedTrials;
use crate::model::Impact;
use crate::observed::{CurrentInputs, InputSet};
use crate::store::Index;

/// Groups the trials that `all` has and `current` lacks.
pub fn group(all: &Index<'_>, current: &Index<'_>, present: &CurrentInputs) -> AffectedTrials {
    let is_outdated = |&slot: &usize| all.has(slot) && !current.has(slot);
    let slots: Vec<usize> = (0..all.slots()).filter(is_outdated).collect();
    let slots: Vec<_> = slots.into_iter().map(|slot| OldAndNew { old: slot, new: slot }).collect();
    AffectedTrials { changes: changes(all, &slots, present), keys: Vec::new(), slots }
}

/// Adds the changes of observed inputs to the `groups` of an earlier experiment, of which `all` and
/// `current` are the two indexes. Returns the trials whose changes are therefore no longer
/// harmless.
pub fn add_to(
    groups: &mut BTreeMap<Impact, AffectedTrials>,
    all: &Index<'_>,
    current: &Index<'_>,
    present: &CurrentInputs,
) -> Vec<OldAndNew<usize>> {
    let is_outdated = |slot: &OldAndNew<usize>| !current.has(slot.old);
    let (mut moved, mut keys) = (Vec::new(), Vec::new());
    if let Some(harmless) = groups.get_mut(&Impact::Harmless) {
        moved.extend(harmless.slots.extract_if(.., |slot| is_outdated(slot)));
        keys.extend(harmless.keys.iter().filter(|_| !moved.is_empty()));
    }
    let unknown = groups.entry(Impact::Unknown).or_default();
    unknown.slots.extend(&moved);
    unknown.keys.append(&mut keys);
    let outdated: Vec<_> = unknown.slots.iter().copied().filter(is_outdated).collect();
    unknown.changes.extend(changes(all, &outdated, present));
    groups.retain(|_, group| !group.slots.is_empty());
    moved
}

fn changes(
    all: &Index<'_>,
    slots: &[OldAndNew<usize>],
    present: &CurrentInputs,
) -> BTreeSet<ExperimentChange> {
    let inputs = all.input_sets.inputs_of(slots.iter().filter_map(|slot| all.inputs_id(slot.old)));
    let mut names: Vec<String> =
        inputs.filter(|input| !present.agrees_with(input)).map(|input| input.shown()).collect();
    if names.is_empty() && !slots.is_empty() {
        names.push("the record of their inputs, which is damaged".to_owned());
    }
    names.into_iter().map(|name| ExperimentChange::new(Impact::Unknown, name)).collect()
}

/// Makes the sets that trials would have if they had read today's versions of their inputs.
pub struct Updater<'p> {
    present: &'p CurrentInputs,
    /// By the id of the old set.
    updated: HashMap<u64, Arc<InputSet>>,
}

impl<'p> Updater<'p> {
    pub fn new(present: &'p CurrentInputs) -> Self {
        Self { present, updated: HashMap::new() }
    }

    pub fn update(&mut self, set: &Arc<InputSet>) -> Arc<InputSet> {
        let open: Vec<_> =
            set.lineage().take_while(|ancestor| !self.updated.contains_key(&ancestor.id)).collect();
        for old in open.into_iter().rev() {
            let inputs = old.inputs.iter().map(|input| match self.present.agrees_with(input) {
                true => input.clone(),
                false => self.present.input(input.kind, &input.name),
            });
            let parent = old.parent.as_ref().map(|parent| self.updated[&parent.id].clone());
            self.updated.insert(old.id, InputSet::new(parent, inputs.collect()));
        }
        self.updated[&set.id].clone()
    }
}
