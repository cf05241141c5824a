//! Goes through a directory's earlier experiments, the latest first, for the trials that the
//! present one lacks.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::changes::{self, Change, Pair};
use super::counterparts::{self, Counterparts};
use super::message::{self, Source};
use super::{Edits, Reuse, outdated};
use crate::error::Result;
use crate::experiment::Series;
use crate::model::Impact;
use crate::older_formats::Tracking;
use crate::registry::Registry;
use crate::store::{Adoption, Index, Reason, Standard, Store};

/// The series of one earlier experiment whose worst change has one impact.
#[derive(Default)]
pub struct Group {
    pub changes: BTreeSet<Change>,
    /// The key of each series then and now, whether it has trials or not.
    pub keys: Vec<Pair<u64>>,
    /// The slot then and now of each trial that only the earlier experiment has.
    pub slots: Vec<Pair<usize>>,
}

impl Group {
    /// `from` and `into` are the fingerprints of the two experiments.
    fn adoption(&self, reason: Reason, from: &str, into: &str) -> Adoption {
        let changes = self.changes.iter().map(|change| change.text.clone()).collect();
        let (trials, from, into) = (self.slots.len() as u64, from.to_owned(), into.to_owned());
        Adoption { trials, reason, changes, from, into }
    }
}

pub struct Survey<'r> {
    context: changes::Context<'r>,
    edits: Edits,
    /// The impacts of the changes since the experiments that were met so far. The user speaks of
    /// the last edit, and wants to hear of it; from before that, only harmless changes count.
    met: BTreeSet<Impact>,
    reuse: Reuse,
}

impl<'r> Survey<'r> {
    pub fn new(registry: &'r Registry, edits: Edits) -> Self {
        let context = changes::Context { registry, untracked_until: None };
        Self { context, edits, met: BTreeSet::new(), reuse: Reuse::default() }
    }

    /// Calls `adopt` with the earlier index for each group that is to be adopted.
    pub fn run(
        mut self,
        store: &Store,
        index: &Index<'_>,
        mut adopt: impl FnMut(&Index<'_>, Adoption, &Group) -> Result<()>,
    ) -> Result<Reuse> {
        if index.done() < index.slots() && index.outdated_records > 0 {
            let (all, fingerprint) =
                (store.index_by(Standard::Any, index.plan)?, index.plan.fingerprint());
            let group = outdated::group(&all, index, &index.plan.present());
            if !group.slots.is_empty() {
                let explanation =
                    message::of_group(&group, Impact::Unknown, self.edits, Source::LastRun);
                self.reuse.explanations.push(explanation);
            }
            if !group.slots.is_empty() && self.edits == Edits::Keep {
                self.reuse.adopted.extend(group.slots.iter().map(|slot| slot.new));
                adopt(&all, group.adoption(Reason::Keep, &fingerprint, &fingerprint), &group)?;
            }
        }
        if index.done() < index.slots() && !index.spare_series.is_empty() {
            self.go_through_earlier(store, index, adopt)?;
        }
        Ok(self.reuse)
    }

    fn go_through_earlier(
        &mut self,
        store: &Store,
        index: &Index<'_>,
        mut adopt: impl FnMut(&Index<'_>, Adoption, &Group) -> Result<()>,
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
            // One that was pruned, or is another program's, has nothing to offer.
            let Ok(old_plan) = store.plan_of(stored, None, self.context.registry) else { continue };
            if !old_plan.series().any(|series| index.spare_series.contains(&series.key())) {
                continue;
            }
            let old = store.index_by(Standard::Any, &old_plan)?;
            let mut groups = self.compare(Pair { old: &old, new: index });
            if old_plan.has_commands() {
                let present = index.plan.present();
                let current = store.index_by(Standard::Present(index.plan.present()), &old_plan)?;
                let no_longer_harmless = outdated::add_to(&mut groups, &old, &current, &present);
                for slot in no_longer_harmless.iter().filter(|_| self.edits == Edits::RunAgain) {
                    self.reuse.adopted.remove(&slot.new);
                }
            }
            let source = Source::of(stored, age, index.plan);
            if self.met.is_empty() && groups.is_empty() && source == Source::LastRun {
                self.reuse.explanations.extend(message::of_dropped(&old, index));
            }
            for (impact, group) in groups {
                self.reuse.explanations.push(message::of_group(&group, impact, self.edits, source));
                if self.edits.adopts(impact) {
                    let is_harmless = impact == Impact::Harmless;
                    let reason = if is_harmless { Reason::Harmless } else { Reason::Keep };
                    adopt(&old, group.adoption(reason, &stored.fingerprint, &fingerprint), &group)?;
                }
            }
        }
        Ok(())
    }

    /// The trials that the old index has and the new one lacks.
    fn compare(&mut self, indexes: Pair<&Index<'_>>) -> BTreeMap<Impact, Group> {
        let plans = indexes.map(|index| index.plan);
        let met_before = self.met.clone();
        let still_counts = |impact| match impact {
            Impact::Harmless => true,
            Impact::Unknown => !met_before.contains(&Impact::Unknown),
            Impact::Decisive => met_before.is_empty(),
        };
        let mut groups: BTreeMap<Impact, Group> = BTreeMap::new();
        for cell in changed_cells(indexes, self.context.registry) {
            let cells = cell[0].map(|series| (series.problem, series.solver));
            let of_cell = changes::of_cell(plans, cells, self.context);
            let old_slots = cell.iter().flat_map(|series| indexes.old.slots_of(series.old));
            let mut stored = old_slots.filter(|&slot| indexes.old.has(slot)).peekable();
            // A version that only crashed is a slip between two others, and worth nothing.
            let is_slip =
                stored.peek().is_some() && stored.all(|slot| indexes.old.has_failed(slot));
            for &series in &cell {
                let of_instance = changes::of_instance(plans, series, self.context.registry);
                let all = || of_cell.iter().chain(&of_instance);
                let impact = all().map(|change| change.impact).max().unwrap_or(Impact::Decisive);
                if is_slip && impact != Impact::Harmless {
                    continue;
                }
                if indexes.new.spare_series.contains(&series.old.key()) {
                    self.met.extend(all().map(|change| change.impact));
                }
                if !still_counts(impact) {
                    continue;
                }
                let (slots, group) =
                    (self.open_slots(indexes, series), groups.entry(impact).or_default());
                if self.edits.adopts(impact) {
                    self.reuse.adopted.extend(slots.iter().map(|slot| slot.new));
                }
                if !slots.is_empty() {
                    group.changes.extend(all().cloned());
                }
                group.keys.push(series.map(|series| series.key()));
                group.slots.extend(slots);
            }
        }
        groups.retain(|_, group| !group.slots.is_empty());
        groups
    }

    /// The repetitions that are stored for the old series, and still lacking for the new one.
    fn open_slots(&self, indexes: Pair<&Index<'_>>, series: Pair<Series<'_>>) -> Vec<Pair<usize>> {
        let slots = indexes.old.slots_of(series.old).zip(indexes.new.slots_of(series.new));
        let is_open = |slot: &Pair<usize>| {
            indexes.old.has(slot.old)
                && !indexes.new.has(slot.new)
                && !self.reuse.adopted.contains(&slot.new)
        };
        slots.map(|(old, new)| Pair { old, new }).filter(is_open).collect()
    }
}

/// Cell by cell, the series whose counterpart the new plan no longer has. No cell is empty.
fn changed_cells<'a>(
    indexes: Pair<&Index<'a>>,
    registry: &'a Registry,
) -> Vec<Vec<Pair<Series<'a>>>> {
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
                (is_gone && seen.insert(new.key())).then_some(Pair { old, new })
            };
            let cell: Vec<_> =
                problem.series(solver).zip(&old_instances).filter_map(pair_up).collect();
            cells.extend((!cell.is_empty()).then_some(cell));
        }
    }
    cells
}
