//! Matches the cells of the old and the new version of a diff, and lists the problems, solvers,
//! instances and metrics that only one version has. Both versions are in one data set.
//!
//! A *cell* is one configuration of a solver on one problem, and is given by its index in the
//! problem. Its *label* is the solver's name with the values of the swept parameters.

use std::collections::{BTreeSet, HashMap};

use crate::analysis::dataset::{Cell, DiffSide, MetricId, ProblemData};
use crate::analysis::values::CellValues;
use crate::analysis::{distinct, group_by};
use crate::model::Status;
use crate::sorting::StableSort;

/// The old and the new version of one cell.
#[derive(Clone, Copy)]
pub struct MatchedCells {
    pub problem: usize,
    pub old: usize,
    pub new: usize,
}

/// How a thing differs between the versions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum InventoryChangeKind {
    Added,
    Removed,
    /// Each name is `old to new`.
    Renamed,
}

/// Things of one sort, such as solvers, that were all added, removed or renamed.
pub struct InventoryChange {
    pub kind: InventoryChangeKind,
    /// What the things are, such as `solver`.
    pub noun: &'static str,
    pub names: Vec<String>,
    /// The labels of the problems on which that is so. It is empty if the things are problems.
    pub problems: Vec<String>,
}

impl InventoryChange {
    fn new(
        kind: InventoryChangeKind,
        noun: &'static str,
        name: &str,
        problem: &ProblemData,
    ) -> Self {
        let problems = Vec::from_iter((noun != "problem").then(|| problem.label.clone()));
        Self { kind, noun, names: vec![name.to_owned()], problems }
    }
}

/// Returns what has become of a cell, or of something in it, that only its own version has.
fn added_or_removed(cell: &Cell) -> InventoryChangeKind {
    if cell.version == DiffSide::Old {
        InventoryChangeKind::Removed
    } else {
        InventoryChangeKind::Added
    }
}

/// Returns the matched cells, and what was added, removed or renamed. Cells are matched by their
/// labels, and then by their parameters. If each version has just one solver, it is the same one
/// under any label.
pub fn match_cells(problems: &[ProblemData]) -> (Vec<MatchedCells>, Vec<InventoryChange>) {
    let cells = problems.iter().flat_map(|problem| &problem.cells);
    // Two distinct pairs of a version and a label are one for the old version and one for the new.
    let has_one_solver = distinct(cells.map(|cell| (cell.version, &cell.label))).len() == 2;
    let (mut matches, mut items) = (Vec::new(), Vec::new());
    for (index, problem) in problems.iter().enumerate() {
        let cells = &problem.cells;
        let (mut old, mut new): (Vec<usize>, Vec<usize>) =
            (0..cells.len()).partition(|&cell| cells[cell].version == DiffSide::Old);
        if old.is_empty() || new.is_empty() {
            items.push(InventoryChange::new(
                added_or_removed(&cells[0]),
                "problem",
                &problem.label,
                problem,
            ));
            continue;
        }
        let mut pairs = take_pairs(&mut old, &mut new, |cell| Some(&cells[cell].label));
        pairs.extend(take_pairs(&mut old, &mut new, |cell| cells[cell].configuration));
        pairs.extend(take_pairs(&mut old, &mut new, |_| has_one_solver.then_some(())));
        pairs.stable_sort_by_key(|pair| pair[1]);
        for [old, new] in pairs {
            matches.push(MatchedCells { problem: index, old, new });
            if cells[old].label != cells[new].label {
                let change = format!("{} to {}", cells[old].label, cells[new].label);
                items.push(InventoryChange::new(
                    InventoryChangeKind::Renamed,
                    "solver",
                    &change,
                    problem,
                ));
            }
        }
        let unmatched = old.into_iter().chain(new).map(|cell| &cells[cell]);
        items.extend(unmatched.map(|cell| {
            InventoryChange::new(added_or_removed(cell), "solver", &cell.label, problem)
        }));
    }
    (matches, items)
}

/// Removes the cells that have the same `key` from `old` and `new`, and returns them in pairs.
fn take_pairs<K: Eq + std::hash::Hash>(
    old: &mut Vec<usize>,
    new: &mut Vec<usize>,
    key: impl Fn(usize) -> Option<K>,
) -> Vec<[usize; 2]> {
    let mut old_by_key: HashMap<K, usize> =
        old.iter().filter_map(|&cell| Some((key(cell)?, cell))).collect();
    let pairs = new.iter().filter_map(|&cell| Some([old_by_key.remove(&key(cell)?)?, cell]));
    let pairs: Vec<[usize; 2]> = pairs.collect();
    let taken: BTreeSet<usize> = pairs.iter().flatten().copied().collect();
    [old, new].into_iter().for_each(|cells| cells.retain(|cell| !taken.contains(cell)));
    pairs
}

/// Lists the instances that only one version of a cell has.
pub fn instances(problem: &ProblemData, matched: MatchedCells) -> Vec<InventoryChange> {
    let instances_of =
        |cell: usize| BTreeSet::from_iter(problem.cells[cell].by_instance().map(|run| run.0));
    let (old, new) = (instances_of(matched.old), instances_of(matched.new));
    let item = |kind, &instance: &u32| {
        InventoryChange::new(kind, "instance", problem.instance_name(instance), problem)
    };
    let removed = old.difference(&new).map(|instance| item(InventoryChangeKind::Removed, instance));
    removed
        .chain(new.difference(&old).map(|instance| item(InventoryChangeKind::Added, instance)))
        .collect()
}

/// Which versions of a cell have something to compare on a metric.
pub enum MetricPresence {
    Both,
    One(InventoryChange),
    Neither,
}

/// Finds which versions of a cell have `metric`. Crashes count only if either version has one.
pub fn metric(problem: &ProblemData, matched: MatchedCells, metric: MetricId) -> MetricPresence {
    let [old, new] = [matched.old, matched.new].map(|cell| &problem.cells[cell]);
    let has = |cell: &Cell| !CellValues::of(problem, cell, metric).is_empty();
    let name = format!("{} of {}", problem.metric_name(metric), new.label);
    let item = |cell| InventoryChange::new(added_or_removed(cell), "metric", &name, problem);
    let has_crashed = |cell: &Cell| cell.count(Status::Failed) > 0;
    match (has(old), has(new)) {
        _ if metric == MetricId::Failed && !has_crashed(old) && !has_crashed(new) => {
            MetricPresence::Neither
        }
        (true, true) => MetricPresence::Both,
        (true, false) => MetricPresence::One(item(old)),
        (false, true) => MetricPresence::One(item(new)),
        (false, false) => MetricPresence::Neither,
    }
}

/// Merges the items with one noun that have changed in the same way on the same problems. Each of
/// `items` has a single name.
pub fn merged(items: Vec<InventoryChange>) -> Vec<InventoryChange> {
    let things = items
        .into_iter()
        .map(|mut item| ((item.kind, item.noun, item.names.remove(0)), item.problems));
    let by_problems = group_by(things)
        .into_iter()
        .map(|((kind, noun, name), problems)| ((kind, noun, distinct(problems.concat())), name));
    let item = |((kind, noun, problems), names)| InventoryChange { kind, noun, names, problems };
    group_by(by_problems).into_iter().map(item).collect()
}
