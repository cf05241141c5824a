//! The sets of inputs in a directory's journals, and the decision whether their trials still count.
//!
//! The record of a user's program refers to the set of the files, programs and variables that it
//! has read, each with a digest. A set may extend a parent set. A trial counts while all inputs of
//! its set and of the set's ancestors are up to date.
//!
//! Some sets hold a *mark* about a program, which is identified by a key: that trials have shared
//! one of its processes, that it keeps state between trials, or that its results vary. The trials
//! that shared a process stop counting once their program is marked as keeping state.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::format_3::StoredSet;
use crate::observed::{CurrentInputs, InputKind, InputSet, ObservedInput};

/// Decides whether the inputs of a stored trial are up to date.
pub enum InputCheck {
    /// All sets but those with these ids are up to date, as the directory's last run has found.
    /// Reading results therefore needs nothing outside the directory.
    LastRun(BTreeSet<u64>),
    /// A set is up to date if it agrees with today's files and environment.
    Present(CurrentInputs),
    /// Every set counts as up to date. This finds the trials that `--keep` can adopt.
    Any,
}

/// A set, and what is true of it together with its ancestors.
#[derive(Clone)]
struct KnownSet {
    set: Arc<InputSet>,
    is_current: bool,
    /// It is false if the files that the program used could not all be seen.
    is_observed: bool,
    /// The program in whose shared process its trials ran.
    shared_by: Option<u64>,
}

pub struct InputSets {
    input_check: InputCheck,
    by_id: HashMap<u64, KnownSet>,
    /// The programs that are known to keep state between trials.
    pub keeping_state: HashSet<u64>,
    /// The sets that only say something about a program, and that no trial refers to.
    marks: Vec<Arc<InputSet>>,
    /// The ids of the sets that the index's writable journal has.
    pub(super) written: HashSet<u64>,
}

impl InputSets {
    pub fn new(input_check: InputCheck) -> Self {
        let (by_id, keeping_state, marks, written) = Default::default();
        Self { input_check, by_id, keeping_state, marks, written }
    }

    /// Adds a set that was read from a journal. Returns whether it newly marks a program as keeping
    /// state, so that trials which have counted so far may no longer do so.
    pub(super) fn read(&mut self, stored: StoredSet, is_in_writable_journal: bool) -> bool {
        let parent = match stored.parent.map(|id| self.get(id)) {
            // Its parent's frame is damaged.
            Some(None) => return false,
            parent => parent.flatten().cloned(),
        };
        self.written.extend(is_in_writable_journal.then_some(stored.id));
        let set = stored.into_set(parent);
        let is_current = || match &self.input_check {
            InputCheck::LastRun(outdated) => !outdated.contains(&set.id),
            InputCheck::Present(inputs_now) => {
                set.inputs.iter().all(|input| inputs_now.agrees_with(input))
            }
            InputCheck::Any => true,
        };
        !self.by_id.contains_key(&set.id) && self.insert(&set, is_current())
    }

    /// Adds the set of a trial that has just run, with its ancestors.
    pub(super) fn add_new(&mut self, set: &Arc<InputSet>) {
        let is_new =
            |set: &&Arc<InputSet>| self.by_id.get(&set.id).is_none_or(|known| !known.is_current);
        let new: Vec<_> = set.lineage().take_while(is_new).collect();
        for set in new.into_iter().rev() {
            self.written.insert(set.id);
            self.insert(set, true);
        }
    }

    /// Returns whether `set` newly marks a program as keeping state.
    fn insert(&mut self, set: &Arc<InputSet>, is_current: bool) -> bool {
        let parent = set.parent.as_ref().and_then(|parent| self.by_id.get(&parent.id));
        let marked = |kind| set.inputs.iter().find_map(|input| input.marked_program(kind));
        let known = KnownSet {
            set: set.clone(),
            is_current: is_current && parent.is_none_or(|parent| parent.is_current),
            is_observed: parent.is_none_or(|parent| parent.is_observed)
                && set.inputs.iter().all(|input| input.kind != InputKind::Unobserved),
            shared_by: marked(InputKind::SharedProcess)
                .or(parent.and_then(|parent| parent.shared_by)),
        };
        self.by_id.insert(set.id, known);
        self.marks.extend(
            marked(InputKind::KeepsState).or(marked(InputKind::Varies)).map(|_| set.clone()),
        );
        marked(InputKind::KeepsState).is_some_and(|program| self.keeping_state.insert(program))
    }

    pub fn get(&self, id: u64) -> Option<&Arc<InputSet>> {
        self.by_id.get(&id).map(|known| &known.set)
    }

    /// Whether a trial with these `inputs` counts. A trial without a set always does.
    pub(super) fn admit(&self, inputs: Option<u64>) -> bool {
        let Some(id) = inputs else { return true };
        match self.by_id.get(&id) {
            Some(known) => {
                known.is_current
                    && known.shared_by.is_none_or(|program| !self.keeping_state.contains(&program))
            }
            // The frame of its set is damaged, so nothing shows that it is up to date.
            None => !matches!(self.input_check, InputCheck::Present(_)),
        }
    }

    pub(super) fn is_observed(&self, id: u64) -> bool {
        self.by_id.get(&id).is_some_and(|known| known.is_observed)
    }

    /// The ids of the sets whose inputs are not up to date.
    pub fn outdated(&self) -> BTreeSet<u64> {
        self.by_id.values().filter(|known| !known.is_current).map(|known| known.set.id).collect()
    }

    pub fn marks(&self) -> &[Arc<InputSet>] {
        &self.marks
    }

    /// The programs of which any trial has run in a shared process.
    pub fn sharing_programs(&self) -> impl Iterator<Item = u64> {
        self.by_id.values().filter_map(|known| known.shared_by)
    }

    /// The programs that, as they are now, have given two results for one trial.
    pub fn varying_programs(&self) -> HashSet<u64> {
        let current = self.marks.iter().filter(|set| self.by_id[&set.id].is_current);
        let inputs = current.flat_map(|set| &set.inputs);
        inputs.filter_map(|input| input.marked_program(InputKind::Varies)).collect()
    }

    /// The sets with these `ids` and their ancestors, each once.
    pub fn with_ancestors(&self, ids: impl IntoIterator<Item = u64>) -> Vec<&Arc<InputSet>> {
        let (mut seen, mut sets) = (HashSet::new(), Vec::new());
        for set in ids.into_iter().filter_map(|id| self.get(id)) {
            sets.extend(set.lineage().take_while(|set| seen.insert(set.id)));
        }
        sets
    }

    /// The inputs in the sets with these `ids`, and in their ancestors.
    pub fn inputs_of(
        &self,
        ids: impl IntoIterator<Item = u64>,
    ) -> impl Iterator<Item = &ObservedInput> {
        self.with_ancestors(ids).into_iter().flat_map(|set| &set.inputs)
    }
}
