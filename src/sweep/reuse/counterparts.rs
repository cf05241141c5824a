//! Which part of an earlier experiment each part of the present one has come from. Content is
//! asked first, as names may have changed, and then names, as content may have.

use std::collections::HashMap;

use super::changes::{PlannedCell, declared, impact_of};
use crate::experiment::{InstanceCell, Plan, ProblemCell, SolverCell};
use crate::model::{Impact, Value};
use crate::registry::Registry;
use crate::sorting::StableSort;

pub struct Counterparts<'a> {
    registry: &'a Registry,
    old: &'a Plan,
    problems_by_label: HashMap<&'a str, &'a ProblemCell>,
    problems_by_seeds: HashMap<u64, &'a ProblemCell>,
    /// Each under its problem's kind, as problems of one kind share their solvers.
    solvers_by_label: HashMap<(&'a str, &'a str), &'a SolverCell>,
    solvers_by_essence: HashMap<String, &'a SolverCell>,
}

impl<'a> Counterparts<'a> {
    pub fn among(old: &'a Plan, registry: &'a Registry) -> Self {
        let mut found = Self {
            registry,
            old,
            problems_by_label: HashMap::new(),
            problems_by_seeds: HashMap::new(),
            solvers_by_label: HashMap::new(),
            solvers_by_essence: HashMap::new(),
        };
        for problem in &old.problems {
            found.problems_by_label.insert(&problem.label, problem);
            for instance in &problem.instances {
                found.problems_by_seeds.entry(instance.seed_key).or_insert(problem);
            }
            for solver in problem.solvers.iter() {
                if found.solvers_by_label.insert((problem.kind, &solver.label), solver).is_some() {
                    break;
                }
                found.solvers_by_essence.insert(essence((problem, solver), registry), solver);
            }
        }
        found
    }

    pub fn problem(&self, new: &ProblemCell) -> Option<&'a ProblemCell> {
        let by_seeds =
            || new.instances.iter().find_map(|own| self.problems_by_seeds.get(&own.seed_key));
        let only = self.old.problems.first().filter(|_| self.old.problems.len() == 1);
        let found = self.problems_by_label.get(new.label.as_str()).or_else(by_seeds).copied();
        found.or(only).filter(|old| old.kind == new.kind)
    }

    pub fn solver(&self, (problem, new): PlannedCell<'_>) -> Option<&'a SolverCell> {
        let wanted = essence((problem, new), self.registry);
        let by_label = self.solvers_by_label.get(&(problem.kind, new.label.as_str())).copied();
        // Two solvers may differ only in their scripts' names, and then the label tells them apart.
        let by_both = by_label.filter(|old| essence((problem, old), self.registry) == wanted);
        by_both.or(self.solvers_by_essence.get(&wanted).copied()).or(by_label)
    }
}

/// A solver's parameters, but for those whose change is harmless.
fn essence(cell: PlannedCell<'_>, registry: &Registry) -> String {
    let (declared, (problem, solver)) = (declared(cell, registry), cell);
    let counts = |(name, _): &(&str, &Value)| impact_of(name, declared) != Impact::Harmless;
    let mut pairs: Vec<String> = solver
        .params
        .iter()
        .filter(counts)
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    pairs.stable_sort();
    format!("{} {} {pairs:?}", problem.kind, solver.kind)
}

/// For each instance of `new`, its counterpart in `old`.
pub fn instances<'a>(old: &'a ProblemCell, new: &ProblemCell) -> Vec<Option<&'a InstanceCell>> {
    let by_seeds: HashMap<u64, _> = old.instances.iter().map(|own| (own.seed_key, own)).collect();
    let by_name: HashMap<&str, _> = old.instances.iter().map(|own| (&*own.name, own)).collect();
    let find =
        |own: &InstanceCell| by_seeds.get(&own.seed_key).or(by_name.get(&*own.name)).copied();
    new.instances.iter().map(find).collect()
}
