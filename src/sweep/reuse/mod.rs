//! Stored trials that an edit has cut off from the experiment: why they no longer match, and
//! taking them over where the edit is harmless.
//!
//! A trial is *adopted* by storing its record again under its new id. The results then have the
//! bytes that a run of the edited experiment in an empty directory would give.

mod changes;
mod counterparts;
mod message;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use self::changes::{Change, Pair};
use self::counterparts::Counterparts;
pub use self::message::warn_of_other_experiment;
use crate::error::Result;
use crate::experiment::{Plan, Series};
use crate::model::Impact;
use crate::registry::Registry;
use crate::store::{Adoption, Batch, Index, Manifest, Reason, Store, StoredExperiment};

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

/// The stored trials of one earlier experiment whose worst change has one impact.
#[derive(Default)]
struct Group {
    changes: BTreeSet<Change>,
    /// Each trial's slot then and now.
    slots: Vec<Pair<usize>>,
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
            manifest.write(&store.folder)?;
        }
        let target = match &mut target {
            Some(target) => target,
            none => none.insert(store.index(plan)?),
        };
        copy(old, target, &group.slots)
    })?;
    Ok((target.unwrap_or(index), reuse))
}

fn copy(old: &Index<'_>, new: &mut Index<'_>, slots: &[Pair<usize>]) -> Result<()> {
    let (mut reader, mut appender, mut batch) = (old.reader(), new.appender()?, Batch::default());
    for slot in slots {
        let Some(mut record) = reader.get(slot.old)? else { continue };
        let (series, _) = new.trial(slot.new);
        record.series = series.key();
        let Series { solver, instance, .. } = series;
        if instance.key != old.trial(slot.old).0.instance.key {
            let wall = Duration::from_nanos(record.wall_nanos);
            solver.solver.judge_again(&*instance.problem, &mut record.outcome, solver.budget, wall);
        }
        batch.push(slot.new, record);
        if batch.is_full() {
            new.append(&batch, &mut appender)?;
            batch.clear();
        }
    }
    new.append(&batch, &mut appender)?;
    appender.sync()
}

/// Goes through a directory's earlier experiments, the latest first.
struct Survey<'r> {
    registry: &'r Registry,
    edits: Edits,
    /// The impacts of the changes since the experiments that were met so far. The user speaks of
    /// the last edit, and wants to hear of it; from before that, only harmless changes count.
    met: BTreeSet<Impact>,
    reuse: Reuse,
}

impl<'r> Survey<'r> {
    fn new(registry: &'r Registry, edits: Edits) -> Self {
        Self { registry, edits, met: BTreeSet::new(), reuse: Reuse::default() }
    }

    fn run(
        mut self,
        store: &Store,
        index: &Index<'_>,
        mut adopt: impl FnMut(&Index<'_>, Adoption, &Group) -> Result<()>,
    ) -> Result<Reuse> {
        let missing = index.slots() - index.done();
        if missing == 0 || index.spare_series.is_empty() {
            return Ok(self.reuse);
        }
        let (fingerprint, experiments) = (index.plan.fingerprint(), store.experiments()?);
        for (age, stored) in experiments.iter().enumerate() {
            if stored.fingerprint == fingerprint || self.reuse.adopted.len() == missing {
                continue;
            }
            // One that was pruned, or is another program's, has nothing to offer.
            let Ok(old_plan) = store.plan_of(stored, None, self.registry) else { continue };
            if !old_plan.series().any(|series| index.spare_series.contains(&series.key())) {
                continue;
            }
            let old = store.index(&old_plan)?;
            let groups = self.compare(Pair { old: &old, new: index }, &experiments);
            if groups.is_empty() && age == 0 {
                self.reuse.explanations.push(message::of_dropped(&old, index));
            }
            for (impact, group) in groups {
                self.reuse.explanations.push(message::of_group(&group, impact, self.edits, age));
                if self.edits.adopts(impact) {
                    let is_harmless = impact == Impact::Harmless;
                    let adoption = Adoption {
                        trials: group.slots.len() as u64,
                        reason: if is_harmless { Reason::Harmless } else { Reason::Keep },
                        changes: group.changes.iter().map(|change| change.text.clone()).collect(),
                        from: stored.fingerprint.clone(),
                        into: fingerprint.clone(),
                    };
                    adopt(&old, adoption, &group)?;
                }
            }
        }
        Ok(self.reuse)
    }

    /// The trials that the old index has and the new one lacks.
    fn compare(
        &mut self,
        indexes: Pair<&Index<'_>>,
        history: &[StoredExperiment],
    ) -> BTreeMap<Impact, Group> {
        let plans: Pair<&Plan> = indexes.map(|index| index.plan);
        let counterparts = Counterparts::among(plans.old, self.registry);
        let mut groups: BTreeMap<Impact, Group> = BTreeMap::new();
        let met_before = self.met.clone();
        let still_counts = |impact| match impact {
            Impact::Harmless => true,
            Impact::Unknown => !met_before.contains(&Impact::Unknown),
            Impact::Decisive => met_before.is_empty(),
        };
        // Problems may share instances, and so slots.
        let mut seen = HashSet::new();
        for problem in &plans.new.problems {
            let Some(old_problem) = counterparts.problem(problem) else { continue };
            let old_instances = counterparts::instances(old_problem, problem);
            for solver in problem.solvers.iter() {
                let Some(old_solver) = counterparts.solver((problem, solver)) else { continue };
                let pair_up = |(new, old_instance): (_, &Option<_>)| {
                    let instance = (*old_instance)?;
                    let old = Series { problem: old_problem, solver: old_solver, instance };
                    indexes.new.spare_series.contains(&old.key()).then_some(Pair { old, new })
                };
                let pairs: Vec<Pair<Series<'_>>> =
                    problem.series(solver).zip(&old_instances).filter_map(pair_up).collect();
                if pairs.is_empty() {
                    continue;
                }
                let cells = Pair { old: (old_problem, old_solver), new: (problem, solver) };
                let of_cell = changes::of_cell(plans, cells, history, self.registry);
                for series in pairs.into_iter().filter(|series| seen.insert(series.new.key())) {
                    let of_instance = changes::of_instance(plans, series, self.registry);
                    let all = || of_cell.iter().chain(&of_instance);
                    let impact =
                        all().map(|change| change.impact).max().unwrap_or(Impact::Decisive);
                    self.met.extend(all().map(|change| change.impact));
                    let slots = self.open_slots(indexes, series);
                    if slots.is_empty() || !still_counts(impact) {
                        continue;
                    } else if self.edits.adopts(impact) {
                        self.reuse.adopted.extend(slots.iter().map(|slot| slot.new));
                    }
                    let group = groups.entry(impact).or_default();
                    group.changes.extend(all().cloned());
                    group.slots.extend(slots);
                }
            }
        }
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
