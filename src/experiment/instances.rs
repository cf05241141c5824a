//! The instances of one problem cell, with their best known values and their goals.

use std::collections::HashMap;
use std::sync::Arc;

use super::cells::InstanceCell;
use super::identity::key;
use crate::model::metric::GAP;
use crate::model::{BestKnown, Goal, Instance, Invalid, Metric, Params};
use crate::registry::{ProblemKind, SharedProblem};
use crate::rng::derive;
use crate::text::{grouped, listed};

/// The most instances that a message names.
const NAMED: usize = 3;

pub struct Instances {
    pub cells: Vec<InstanceCell>,
    /// Those of its kind, and `gap` if it has best known values.
    pub metrics: Arc<[Metric]>,
    /// What the user should know, in words that follow the problem's label.
    pub notices: Vec<String>,
}

impl Instances {
    pub fn make(kind: &ProblemKind, params: &Params, seed: u64) -> Result<Self, Invalid> {
        let made = kind.instances(params, seed)?;
        let notices = made.iter().flat_map(|made| made.warnings.clone()).collect();
        let cells = made.into_iter().map(|made| cell(kind, made, params, seed)).collect();
        let mut all = Self { cells, metrics: kind.metrics.clone(), notices };
        all.tell_twins_apart();
        if !kind.reads_own_table {
            all.add_best_known(params)?;
            let is_generated = kind.generates.is_some_and(|key| params.get(key).is_some());
            if is_generated && params.get(BestKnown::KEY).is_some() {
                all.notices.push(format!(
                    "its instances come from the seed, so `best_known` must be for the seed {seed}"
                ));
            }
        }
        all.set_goals(kind, params)?;
        Ok(all)
    }

    /// Of two files with one content, the name must be what matters.
    fn tell_twins_apart(&mut self) {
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

    fn add_best_known(&mut self, params: &Params) -> Result<(), Invalid> {
        let Some(table) = BestKnown::of(params)? else { return Ok(()) };
        let refuse = |message: String| Err(Invalid::new(BestKnown::KEY, message));
        if self.metrics.iter().any(|metric| metric.name == GAP) {
            return refuse("this problem has a `gap` of its own; remove `best_known`".into());
        }
        self.cells.iter_mut().for_each(|cell| cell.best_known = table.value(&cell.name));
        if let Some(unknown) = self.naming(|cell| cell.best_known.is_none()) {
            if self.cells.iter().all(|cell| cell.best_known.is_none()) {
                return refuse(format!(
                    "the table has no value for {unknown}; write the instances' names in its \
                     column `name`"
                ));
            }
            self.notices.push(format!("`best_known` has no value for {unknown}, so no `gap`"));
        }
        let is_zero = |cell: &InstanceCell| cell.best_known == Some(0.0);
        self.notices.extend(self.naming(is_zero).map(|zeros| {
            format!("the best known value is 0 for {zeros}, so another cost has no `gap`")
        }));
        // Where only some trials have a gap, as only successes may, a comparison would mislead.
        let is_partial = |cell: &InstanceCell| {
            cell.problem.has_target() || cell.best_known.is_none_or(|value| value == 0.0)
        };
        let gap = match self.cells.iter().any(is_partial) {
            true => Metric::gap().only_recorded(),
            false => Metric::gap(),
        };
        self.metrics = self.metrics.iter().cloned().chain([gap]).collect();
        Ok(())
    }

    /// A goal ends a search early, so it enters the id. It leaves the seeds alone.
    fn set_goals(&mut self, kind: &ProblemKind, params: &Params) -> Result<(), Invalid> {
        let wants_best_known = params.text("target") == Some(Goal::BEST_KNOWN);
        let unknown = || self.naming(|cell| cell.best_known.is_none());
        if let Some(unknown) = wants_best_known.then(unknown).flatten() {
            let message = format!(
                "no best known value is given for {unknown}; list one in a `best_known` file"
            );
            return Err(Invalid::new("target", message));
        }
        let cost = params.number("target").filter(|_| !kind.reads_own_target);
        for cell in &mut self.cells {
            let (goal, name, value) = match (cell.best_known, cost) {
                (Some(value), _) if wants_best_known => (Goal::BestKnown(value), "best", value),
                (_, Some(cost)) => (Goal::Cost(cost), "cost", cost),
                _ => continue,
            };
            (cell.goal, cell.key) = (goal, derive(cell.key, key([name, &value.to_string()])));
        }
        Ok(())
    }

    /// The instances that are `wanted`, in words; `None` if there are none.
    fn naming(&self, wanted: impl Fn(&InstanceCell) -> bool) -> Option<String> {
        let mut names = self.cells.iter().filter(|cell| wanted(cell)).map(|cell| cell.name.clone());
        let mut shown: Vec<String> = names.by_ref().take(NAMED).collect();
        let others = names.count() as u64;
        shown.extend((others > 0).then(|| format!("{} more", grouped(others))));
        (!shown.is_empty()).then(|| listed(&shown, "and"))
    }
}

fn cell(
    kind: &ProblemKind,
    Instance { name, problem, origin, .. }: Instance<SharedProblem>,
    params: &Params,
    seed: u64,
) -> InstanceCell {
    let seed = seed.to_string();
    let [key, seed_key] = problem.identities().map(|text| key([&seed, kind.name, &text]));
    // They are sorted by name, and an instance that is one of them has its name.
    let files = params.files("files");
    let place = files.binary_search_by(|file| file.name.cmp(&name)).ok();
    let file = place.map(|place| files[place].clone()).filter(|file| !file.kept);
    InstanceCell { name, problem, file, origin, best_known: None, goal: Goal::Own, key, seed_key }
}
