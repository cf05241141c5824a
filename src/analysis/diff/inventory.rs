//! What both versions have, and what only one does.

use std::collections::{BTreeSet, HashMap};

use crate::analysis::dataset::{Cell, MetricId, ProblemData, Version};
use crate::analysis::values::Values;
use crate::analysis::{distinct, group_by};
use crate::model::Status;
use crate::sorting::StableSort;

/// A cell and its earlier self.
#[derive(Clone, Copy)]
pub struct Couple {
    pub problem: usize,
    pub old: usize,
    pub new: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Novelty {
    Added,
    Removed,
    /// Each name is `old to new`.
    Renamed,
}

/// Things of one kind that only one version has.
pub struct Item {
    pub novelty: Novelty,
    /// Such as `solver`.
    pub noun: &'static str,
    pub names: Vec<String>,
    /// The labels of the problems on which that is so; none if the things are problems.
    pub problems: Vec<String>,
}

impl Item {
    fn new(novelty: Novelty, noun: &'static str, name: &str, problem: &ProblemData) -> Self {
        let problems = Vec::from_iter((noun != "problem").then(|| problem.label.clone()));
        Self { novelty, noun, names: vec![name.to_owned()], problems }
    }
}

fn novelty(cell: &Cell) -> Novelty {
    if cell.version == Version::Old { Novelty::Removed } else { Novelty::Added }
}

/// Cells are matched by their labels, then by what those stand for. If each version has just one
/// solver, it is the same one under any label.
pub fn match_cells(problems: &[ProblemData]) -> (Vec<Couple>, Vec<Item>) {
    let cells = problems.iter().flat_map(|problem| &problem.cells);
    let has_one_solver = distinct(cells.map(|cell| (cell.version, &cell.label))).len() == 2;
    let (mut couples, mut items) = (Vec::new(), Vec::new());
    for (index, problem) in problems.iter().enumerate() {
        let cells = &problem.cells;
        let (mut old, mut new): (Vec<usize>, Vec<usize>) =
            (0..cells.len()).partition(|&own| cells[own].version == Version::Old);
        if old.is_empty() || new.is_empty() {
            items.push(Item::new(novelty(&cells[0]), "problem", &problem.label, problem));
            continue;
        }
        let mut pairs = take_pairs(&mut old, &mut new, |own| Some(&cells[own].label));
        pairs.extend(take_pairs(&mut old, &mut new, |own| cells[own].configuration));
        pairs.extend(take_pairs(&mut old, &mut new, |_| has_one_solver.then_some(())));
        pairs.stable_sort_by_key(|pair| pair[1]);
        for [old, new] in pairs {
            couples.push(Couple { problem: index, old, new });
            if cells[old].label != cells[new].label {
                let change = format!("{} to {}", cells[old].label, cells[new].label);
                items.push(Item::new(Novelty::Renamed, "solver", &change, problem));
            }
        }
        let single = old.into_iter().chain(new).map(|own| &cells[own]);
        items.extend(single.map(|cell| Item::new(novelty(cell), "solver", &cell.label, problem)));
    }
    (couples, items)
}

/// Removes the cells that have the same `key`, and returns them in pairs.
fn take_pairs<K: Eq + std::hash::Hash>(
    old: &mut Vec<usize>,
    new: &mut Vec<usize>,
    key: impl Fn(usize) -> Option<K>,
) -> Vec<[usize; 2]> {
    let mut earlier: HashMap<K, usize> =
        old.iter().filter_map(|&own| Some((key(own)?, own))).collect();
    let pairs = new.iter().filter_map(|&own| Some([earlier.remove(&key(own)?)?, own]));
    let pairs: Vec<[usize; 2]> = pairs.collect();
    let taken: BTreeSet<usize> = pairs.iter().flatten().copied().collect();
    [old, new].into_iter().for_each(|cells| cells.retain(|own| !taken.contains(own)));
    pairs
}

pub fn instances(problem: &ProblemData, couple: Couple) -> Vec<Item> {
    let of = |cell: usize| BTreeSet::from_iter(problem.cells[cell].by_instance().map(|own| own.0));
    let (old, new) = (of(couple.old), of(couple.new));
    let item = |novelty, &instance: &u32| {
        Item::new(novelty, "instance", problem.instance_name(instance), problem)
    };
    let removed = old.difference(&new).map(|own| item(Novelty::Removed, own));
    removed.chain(new.difference(&old).map(|own| item(Novelty::Added, own))).collect()
}

/// Which versions of a cell have something to compare on a metric.
pub enum Presence {
    Both,
    One(Item),
    Neither,
}

pub fn metric(problem: &ProblemData, couple: Couple, metric: MetricId) -> Presence {
    let [old, new] = [couple.old, couple.new].map(|cell| &problem.cells[cell]);
    let has = |cell: &Cell| !Values::of(problem, cell, metric).is_empty();
    let name = format!("{} of {}", problem.metric_name(metric), new.label);
    let item = |cell| Item::new(novelty(cell), "metric", &name, problem);
    let has_crashed = |cell: &Cell| cell.count(Status::Failed) > 0;
    match (has(old), has(new)) {
        _ if metric == MetricId::Failed && !has_crashed(old) && !has_crashed(new) => {
            Presence::Neither
        }
        (true, true) => Presence::Both,
        (true, false) => Presence::One(item(old)),
        (false, true) => Presence::One(item(new)),
        (false, false) => Presence::Neither,
    }
}

/// One item for all things of a kind that are new, or gone, on the same problems.
pub fn merged(items: Vec<Item>) -> Vec<Item> {
    let things = items
        .into_iter()
        .map(|mut own| ((own.novelty, own.noun, own.names.remove(0)), own.problems));
    let places = group_by(things).into_iter().map(|((novelty, noun, name), problems)| {
        ((novelty, noun, distinct(problems.concat())), name)
    });
    let item = |((novelty, noun, problems), names)| Item { novelty, noun, names, problems };
    group_by(places).into_iter().map(item).collect()
}
