//! Builds the instances of one problem cell, that is, of one configuration of a problem.
//!
//! The problem's code makes the instances. This file adds what the planner needs for each: the
//! hashes (*keys*) from which ids and seeds derive, its best known value, and its goal, which is
//! the cost that counts as solved.

use std::collections::HashMap;
use std::sync::Arc;

use super::cells::InstanceCell;
use super::identity::key;
use crate::model::metric::GAP;
use crate::model::{
    BestKnown, FileLocator, FirstParamMistake, Goal, Instance, Invalid, Metric, Params,
};
use crate::registry::{ProblemKind, SharedProblem};
use crate::rng::derive;
use crate::text::{grouped, listed};

/// The most instances that a message names.
const MOST_NAMED: usize = 3;

pub struct ProblemInstances {
    pub cells: Vec<InstanceCell>,
    /// The metrics of the problem, and `gap` if there are best known values.
    pub metrics: Arc<[Metric]>,
    /// Warnings for the user, worded to follow the problem's label.
    pub notices: Vec<String>,
}

impl ProblemInstances {
    pub fn make(
        kind: &ProblemKind,
        params: &Params,
        seed: u64,
        locator: &mut dyn FileLocator,
        mistake: &FirstParamMistake,
    ) -> Result<Self, Invalid> {
        let made = kind.instances(params, seed, locator, mistake)?;
        let notices = made.iter().flat_map(|made| made.warnings.clone()).collect();
        let cells = made.into_iter().map(|made| cell(kind, made, params, seed)).collect();
        let mut all = Self { cells, metrics: kind.metrics.clone(), notices };
        all.separate_identical_files();
        if !kind.declares_best_known {
            all.add_best_known(params)?;
            let is_generated = kind.instance_count_key.is_some_and(|key| params.get(key).is_some());
            if is_generated && params.get(BestKnown::KEY).is_some() {
                all.notices.push(format!(
                    "its instances come from the seed, so `best_known` must be for the seed {seed}"
                ));
            }
        }
        all.set_goals(kind, params)?;
        Ok(all)
    }

    /// Gives a file that has the same content as an earlier one keys of its own, from its name, so
    /// that it counts as a separate instance.
    fn separate_identical_files(&mut self) {
        let mut first_names: HashMap<u64, String> = HashMap::new();
        for cell in self.cells.iter_mut().filter(|cell| cell.origin.is_some()) {
            let first = first_names.entry(cell.key).or_insert_with(|| cell.name.clone());
            if *first != cell.name {
                let name = &cell.name;
                self.notices
                    .push(format!("{name} is the same instance as {first}, and counts too"));
                cell.key = derive(cell.key, key([name]));
                cell.seed_key = derive(cell.seed_key, key([name]));
            }
        }
    }

    /// Looks up each instance in the `best_known` file, if there is one. If any instance then has a
    /// best known value, adds the metric `gap`, the share by which a cost is worse than that.
    fn add_best_known(&mut self, params: &Params) -> Result<(), Invalid> {
        let table = BestKnown::of(params)?;
        if table.is_none() && self.cells.iter().all(|cell| cell.best_known.is_none()) {
            return Ok(());
        }
        let refuse = |message: String| Err(Invalid::new(BestKnown::KEY, message));
        if self.metrics.iter().any(|metric| metric.name == GAP) {
            return refuse("this problem has a `gap` of its own; remove `best_known`".into());
        }
        for cell in &mut self.cells {
            let listed = table.as_ref().and_then(|table| table.value(&cell.name));
            cell.best_known = listed.or(cell.best_known);
        }
        if let Some(unknown) = self.names_for_message(|cell| cell.best_known.is_none()) {
            if self.cells.iter().all(|cell| cell.best_known.is_none()) {
                return refuse(format!(
                    "the table has no value for {unknown}; write the instances' names in its \
                     column `name`"
                ));
            }
            self.notices.push(format!("`best_known` has no value for {unknown}, so no `gap`"));
        }
        let is_zero = |cell: &InstanceCell| cell.best_known == Some(0.0);
        self.notices.extend(self.names_for_message(is_zero).map(|zeros| {
            format!("the best known value is 0 for {zeros}, so another cost has no `gap`")
        }));
        // Comparing gaps would mislead if only some trials have one, such as only the successes.
        let may_lack_gap = |cell: &InstanceCell| {
            cell.problem.has_target() || cell.best_known.is_none_or(|value| value == 0.0)
        };
        let gap = match self.cells.iter().any(may_lack_gap) {
            true => Metric::gap().only_recorded(),
            false => Metric::gap(),
        };
        self.metrics = self.metrics.iter().cloned().chain([gap]).collect();
        Ok(())
    }

    /// Applies the key `target`. A goal ends a search early, so it enters the trials' ids. It does
    /// not change their seeds.
    fn set_goals(&mut self, kind: &ProblemKind, params: &Params) -> Result<(), Invalid> {
        let wants_best_known = params.text("target") == Some(Goal::BEST_KNOWN);
        let unknown = || self.names_for_message(|cell| cell.best_known.is_none());
        if let Some(unknown) = wants_best_known.then(unknown).flatten() {
            let message = format!(
                "no best known value is given for {unknown}; list one in a `best_known` file"
            );
            return Err(Invalid::new("target", message));
        }
        // A problem that declares `target` itself also applies the number itself.
        let cost = params.number("target").filter(|_| !kind.declares_target);
        for cell in &mut self.cells {
            let (goal, tag, value) = match (cell.best_known, cost) {
                (Some(value), _) if wants_best_known => (Goal::BestKnown(value), "best", value),
                (_, Some(cost)) => (Goal::Cost(cost), "cost", cost),
                _ => continue,
            };
            (cell.goal, cell.key) = (goal, derive(cell.key, key([tag, &value.to_string()])));
        }
        Ok(())
    }

    /// Lists the names of the `wanted` instances for a message; `None` if there are none.
    fn names_for_message(&self, wanted: impl Fn(&InstanceCell) -> bool) -> Option<String> {
        let mut names = self.cells.iter().filter(|cell| wanted(cell)).map(|cell| cell.name.clone());
        let mut shown: Vec<String> = names.by_ref().take(MOST_NAMED).collect();
        let others = names.count() as u64;
        shown.extend((others > 0).then(|| format!("{} more", grouped(others))));
        (!shown.is_empty()).then(|| listed(&shown, "and"))
    }
}

/// Makes the cell of an instance, still without what the keys `best_known` and `target` give.
fn cell(
    kind: &ProblemKind,
    Instance { name, problem, origin, .. }: Instance<SharedProblem>,
    params: &Params,
    seed: u64,
) -> InstanceCell {
    let seed = seed.to_string();
    let [key, seed_key] = problem.identities().map(|text| key([&seed, kind.name, &text]));
    // The files are sorted by name, and an instance that comes from one has the file's name.
    let files = params.files("files");
    let index = files.binary_search_by(|file| file.name.cmp(&name)).ok();
    // A file that trialgrid reads itself is `kept`, and is the instance's `origin` instead.
    let file = index.map(|index| files[index].clone()).filter(|file| !file.kept);
    InstanceCell {
        name,
        best_known: problem.stated_best_known(),
        problem,
        file,
        origin,
        goal: Goal::ProblemTarget,
        key,
        seed_key,
    }
}
