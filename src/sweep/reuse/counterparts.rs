//! Finds, for each problem, solver and instance of an experiment, its counterpart in an earlier
//! one.
//!
//! An edit may have changed a part's name or its content, so both are tried. An instance's content
//! is known by its `seed_key`, the hash from which the seeds of its trials derive.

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
    /// The key also has the problem's kind, since the problems of one kind share their solvers.
    solvers_by_label: HashMap<(&'a str, &'a str), &'a SolverCell>,
    /// See [`signature`].
    solvers_by_signature: HashMap<String, &'a SolverCell>,
}

impl<'a> Counterparts<'a> {
    pub fn among(old: &'a Plan, registry: &'a Registry) -> Self {
        let mut found = Self {
            registry,
            old,
            problems_by_label: HashMap::new(),
            problems_by_seeds: HashMap::new(),
            solvers_by_label: HashMap::new(),
            solvers_by_signature: HashMap::new(),
        };
        for problem in &old.problems {
            found.problems_by_label.insert(&problem.label, problem);
            for instance in &problem.instances {
                found.problems_by_seeds.entry(instance.seed_key).or_insert(problem);
            }
            for solver in problem.solvers.iter() {
                // A label that is known means that an earlier problem of this kind had all these
                // solvers.
                if found.solvers_by_label.insert((problem.kind, &solver.label), solver).is_some() {
                    break;
                }
                found.solvers_by_signature.insert(signature((problem, solver), registry), solver);
            }
        }
        found
    }

    /// Looks for the same label, then for a shared instance, and then takes the only old problem.
    pub fn problem(&self, new: &ProblemCell) -> Option<&'a ProblemCell> {
        let by_seeds = || {
            new.instances.iter().find_map(|instance| self.problems_by_seeds.get(&instance.seed_key))
        };
        let only = self.old.problems.first().filter(|_| self.old.problems.len() == 1);
        let found = self.problems_by_label.get(new.label.as_str()).or_else(by_seeds).copied();
        found.or(only).filter(|old| old.kind == new.kind)
    }

    pub fn solver(&self, (problem, new): PlannedCell<'_>) -> Option<&'a SolverCell> {
        let wanted = signature((problem, new), self.registry);
        let by_label = self.solvers_by_label.get(&(problem.kind, new.label.as_str())).copied();
        // Two solvers may differ only in their scripts' names, and then the label tells them apart.
        let by_both = by_label.filter(|old| signature((problem, old), self.registry) == wanted);
        by_both.or(self.solvers_by_signature.get(&wanted).copied()).or(by_label)
    }
}

/// A text of a solver's kind and parameters, without those whose change is harmless.
fn signature(cell: PlannedCell<'_>, registry: &Registry) -> String {
    let (declared, (problem, solver)) = (declared(cell, registry), cell);
    let can_alter_results =
        |(name, _): &(&str, &Value)| impact_of(name, declared) != Impact::Harmless;
    let mut pairs: Vec<String> = solver
        .params
        .iter()
        .filter(can_alter_results)
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    pairs.stable_sort();
    format!("{} {} {pairs:?}", problem.kind, solver.kind)
}

/// For each instance of `new`, its counterpart in `old`.
pub fn instances<'a>(old: &'a ProblemCell, new: &ProblemCell) -> Vec<Option<&'a InstanceCell>> {
    let by_seeds: HashMap<u64, _> =
        old.instances.iter().map(|instance| (instance.seed_key, instance)).collect();
    let by_name: HashMap<&str, _> =
        old.instances.iter().map(|instance| (&*instance.name, instance)).collect();
    let find = |instance: &InstanceCell| {
        by_seeds.get(&instance.seed_key).or(by_name.get(&*instance.name)).copied()
    };
    new.instances.iter().map(find).collect()
}
