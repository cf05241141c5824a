//! Looks through a directory's earlier experiments, the latest first, for trials that the current
//! one lacks.
//!
//! Each earlier experiment is planned again, and each of its *series* (one solver configuration on
//! one instance) is paired with the series that it has become. The differences between the two
//! decide whether the old trials can be *adopted*, which is to be stored again under their new ids.
//! That depends on the *impact* of the gravest difference: harmless, unknown (adopted only with
//! `--keep`) or decisive. A *slot* is a trial's number in an index.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::changes::{self, OldAndNew};
use super::counterparts::{self, Counterparts};
use super::group::AffectedTrials;
use super::message::{self, TrialOrigin};
use super::{Edits, Reuse, outdated};
use crate::error::Result;
use crate::experiment::Series;
use crate::model::Impact;
use crate::older_formats::Tracking;
use crate::registry::Registry;
use crate::store::{Adoption, AdoptionReason, Index, InputCheck, Store};

pub struct EarlierRuns<'r> {
    context: changes::ChangeContext<'r>,
    edits: Edits,
    /// The impacts of the changes that were found in the experiments so far. `--keep` and the
    /// messages are about the last edit only, so from older experiments only harmless changes
    /// count.
    impacts_found: BTreeSet<Impact>,
    reuse: Reuse,
}

impl<'r> EarlierRuns<'r> {
    pub fn new(registry: &'r Registry, edits: Edits) -> Self {
        let context = changes::ChangeContext { registry, untracked_until: None };
        Self { context, edits, impacts_found: BTreeSet::new(), reuse: Reuse::default() }
    }

    /// Calls `adopt` with the earlier index for each group that is to be adopted.
    pub fn run(
        mut self,
        store: &Store,
        index: &Index<'_>,
        mut adopt: impl FnMut(&Index<'_>, Adoption, &AffectedTrials) -> Result<()>,
    ) -> Result<Reuse> {
        // First come the trials of this very experiment whose input files have changed since they
        // ran.
        if index.done() < index.slots() && index.outdated_records > 0 {
            let (all, fingerprint) =
                (store.index_by(InputCheck::Any, index.plan)?, index.plan.fingerprint());
            let group = outdated::group(&all, index, &index.plan.current_inputs());
            if !group.slots.is_empty() {
                let explanation =
                    message::of_group(&group, Impact::Unknown, self.edits, TrialOrigin::LastRun);
                self.reuse.explanations.push(explanation);
            }
            if !group.slots.is_empty() && self.edits == Edits::Keep {
                self.reuse.adopted.extend(group.slots.iter().map(|slot| slot.new));
                adopt(
                    &all,
                    group.adoption(AdoptionReason::Keep, &fingerprint, &fingerprint),
                    &group,
                )?;
            }
        }
        // Spare series are those that are stored, but that the current plan does not have.
        if index.done() < index.slots() && !index.spare_series.is_empty() {
            self.go_through_earlier(store, index, adopt)?;
        }
        Ok(self.reuse)
    }

    fn go_through_earlier(
        &mut self,
        store: &Store,
        index: &Index<'_>,
        mut adopt: impl FnMut(&Index<'_>, Adoption, &AffectedTrials) -> Result<()>,
    ) -> Result<()> {
        let missing = index.slots() - index.done();
        let (fingerprint, experiments) = (index.plan.fingerprint(), store.experiments()?);
        if experiments.iter().all(|stored| stored.listing.tracking == Tracking::Plain) {
            self.context.untracked_until = store.last_written();
        }
        for (age, stored) in experiments.iter().enumerate() {
            if stored.fingerprint == fingerprint || self.reuse.adopted.len() == missing {
                continue;
            }
            // It cannot be planned if its inputs were pruned, or if another program has made it.
            let Ok(old_plan) = store.plan_of(stored, None, self.context.registry) else { continue };
            if !old_plan.series().any(|series| index.spare_series.contains(&series.key())) {
                continue;
            }
            let old = store.index_by(InputCheck::Any, &old_plan)?;
            let mut groups = self.compare(OldAndNew { old: &old, new: index });
            if old_plan.has_commands() {
                let inputs_now = index.plan.current_inputs();
                let current =
                    store.index_by(InputCheck::Present(index.plan.current_inputs()), &old_plan)?;
                let no_longer_harmless = outdated::add_to(&mut groups, &old, &current, &inputs_now);
                for slot in no_longer_harmless.iter().filter(|_| self.edits == Edits::RunAgain) {
                    self.reuse.adopted.remove(&slot.new);
                }
            }
            let origin = TrialOrigin::of(stored, age, index.plan);
            if self.impacts_found.is_empty() && groups.is_empty() && origin == TrialOrigin::LastRun
            {
                self.reuse.explanations.extend(message::of_dropped(&old, index));
            }
            for (impact, group) in groups {
                self.reuse.explanations.push(message::of_group(&group, impact, self.edits, origin));
                if self.edits.adopts(impact) {
                    let is_harmless = impact == Impact::Harmless;
                    let reason =
                        if is_harmless { AdoptionReason::Harmless } else { AdoptionReason::Keep };
                    adopt(&old, group.adoption(reason, &stored.fingerprint, &fingerprint), &group)?;
                }
            }
        }
        Ok(())
    }

    /// Groups, by impact, the trials that the old index has and the new one lacks.
    fn compare(&mut self, indexes: OldAndNew<&Index<'_>>) -> BTreeMap<Impact, AffectedTrials> {
        let plans = indexes.map(|index| index.plan);
        let found_before = self.impacts_found.clone();
        // A change of unknown impact counts only in the latest experiment that has one, and a
        // decisive change only in the latest that differs at all.
        let still_counts = |impact| match impact {
            Impact::Harmless => true,
            Impact::Unknown => !found_before.contains(&Impact::Unknown),
            Impact::Decisive => found_before.is_empty(),
        };
        let mut groups: BTreeMap<Impact, AffectedTrials> = BTreeMap::new();
        for changed_series in changed_cells(indexes, self.context.registry) {
            let cells = changed_series[0].map(|series| (series.problem, series.solver));
            let of_cell = changes::of_cell(plans, cells, self.context);
            let old_slots =
                changed_series.iter().flat_map(|series| indexes.old.slots_of(series.old));
            let mut stored = old_slots.filter(|&slot| indexes.old.has(slot)).peekable();
            // A version whose trials all crashed was a mistake, and does not count as the last
            // edit.
            let only_crashed =
                stored.peek().is_some() && stored.all(|slot| indexes.old.has_failed(slot));
            for &series in &changed_series {
                let of_instance = changes::of_instance(plans, series, self.context.registry);
                let all_changes = || of_cell.iter().chain(&of_instance);
                // The ids differ, so if no change is found, the safe assumption is a decisive one.
                let impact =
                    all_changes().map(|change| change.impact).max().unwrap_or(Impact::Decisive);
                if only_crashed && impact != Impact::Harmless {
                    continue;
                }
                if indexes.new.spare_series.contains(&series.old.key()) {
                    self.impacts_found.extend(all_changes().map(|change| change.impact));
                }
                if !still_counts(impact) {
                    continue;
                }
                let (slots, group) =
                    (self.adoptable_slots(indexes, series), groups.entry(impact).or_default());
                if self.edits.adopts(impact) {
                    self.reuse.adopted.extend(slots.iter().map(|slot| slot.new));
                }
                if !slots.is_empty() {
                    group.changes.extend(all_changes().cloned());
                }
                group.keys.push(series.map(|series| series.key()));
                group.slots.extend(slots);
            }
        }
        groups.retain(|_, group| !group.slots.is_empty());
        groups
    }

    /// The repetitions that are stored for the old series, and still lacking for the new one.
    fn adoptable_slots(
        &self,
        indexes: OldAndNew<&Index<'_>>,
        series: OldAndNew<Series<'_>>,
    ) -> Vec<OldAndNew<usize>> {
        let slots = indexes.old.slots_of(series.old).zip(indexes.new.slots_of(series.new));
        let is_adoptable = |slot: &OldAndNew<usize>| {
            indexes.old.has(slot.old)
                && !indexes.new.has(slot.new)
                && !self.reuse.adopted.contains(&slot.new)
        };
        slots.map(|(old, new)| OldAndNew { old, new }).filter(is_adoptable).collect()
    }
}

/// Pairs each new series with the old one that it replaces, where that is gone from the new plan.
/// There is one non-empty list for each solver configuration on each problem.
fn changed_cells<'a>(
    indexes: OldAndNew<&Index<'a>>,
    registry: &'a Registry,
) -> Vec<Vec<OldAndNew<Series<'a>>>> {
    let counterparts = Counterparts::among(indexes.old.plan, registry);
    // Problems may share instances, and so series.
    let (mut cells, mut seen) = (Vec::new(), HashSet::new());
    for problem in &indexes.new.plan.problems {
        let Some(old_problem) = counterparts.problem(problem) else { continue };
        let old_instances = counterparts::instances(old_problem, problem);
        for solver in problem.solvers.iter() {
            let Some(old_solver) = counterparts.solver((problem, solver)) else { continue };
            let pair_up = |(new, old_instance): (Series<'a>, &Option<_>)| {
                let instance = (*old_instance)?;
                let old = Series { problem: old_problem, solver: old_solver, instance };
                let is_gone = indexes.new.slots_of(old).is_empty();
                (is_gone && seen.insert(new.key())).then_some(OldAndNew { old, new })
            };
            let changed_series: Vec<_> =
                problem.series(solver).zip(&old_instances).filter_map(pair_up).collect();
            cells.extend((!changed_series.is_empty()).then_some(changed_series));
        }
    }
    cells
}
