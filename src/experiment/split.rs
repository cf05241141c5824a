//! Splits the instances of an experiment for `trialgrid tune`: it trains on the first half, and
//! holds out the second to measure its winners.
//!
//! The keys `train` and `test` in `[tune]` can name the halves. [`tuning_order`] gives the order in
//! which a tuning takes up the training instances.

use std::collections::HashSet;
use std::path::Path;

use super::cells::{InstanceCell, ProblemCell};
use super::identity;
use super::source::ExperimentSource;
use super::tuning::{InstancePattern, Tuning};
use crate::error::Result;
use crate::sorting::StableSort;
use crate::text::unpacked_name;

/// The first is for training, and the second is held out.
#[derive(Clone, Copy, PartialEq)]
pub enum Half {
    First,
    Second,
}

/// Identifies an instance of a plan, by the index of its problem and its index in that problem.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct InstanceIndex {
    pub problem: usize,
    pub instance: usize,
}

/// Keeps only the instances of `half`. If `tuning` names no instances, each problem's are sorted by
/// a hash of their content and go to the halves in turn. A problem with generated instances is
/// then left whole, and so is one that would have an empty half.
pub fn keep_half(
    problems: &mut Vec<ProblemCell>,
    half: Half,
    tuning: &Tuning,
    source: &ExperimentSource,
) -> Result<()> {
    if tuning.names_instances() {
        let kept = named_half(problems, half, tuning, source)?;
        keep(problems, &kept);
        return Ok(());
    }
    for problem in problems.iter_mut().filter(|problem| !problem.generated) {
        // The first identity is the instance's content.
        let content = |instance: &InstanceCell| identity::key(&instance.problem.identities()[..1]);
        let mut keys: Vec<u64> = problem.instances.iter().map(content).collect();
        keys.sort_unstable();
        // Instances with the same content go to the same half.
        let half_of = |key: u64| match keys.binary_search(&key) {
            Ok(index) if index % 2 == 0 => Half::First,
            _ => Half::Second,
        };
        if keys.iter().any(|&key| half_of(key) != half_of(keys[0])) {
            problem.instances.retain(|instance| half_of(content(instance)) == half);
        }
    }
    Ok(())
}

/// Finds the instances of `half` from `train` and `test`. If only one of these keys is given, the
/// other half has all remaining instances.
fn named_half(
    problems: &[ProblemCell],
    half: Half,
    tuning: &Tuning,
    source: &ExperimentSource,
) -> Result<HashSet<InstanceIndex>> {
    let train = named(problems, &tuning.train, &HashSet::new(), source)?;
    let test = named(problems, &tuning.test, &train, source)?;
    let remaining = |named: &HashSet<InstanceIndex>, names: &[InstancePattern], key: &str| {
        let remaining: HashSet<InstanceIndex> =
            all_instances(problems).filter(|index| !named.contains(index)).collect();
        let title = format!("that leaves no instance for `{key}`");
        match remaining.is_empty() {
            true => Err(source.error(&names[0].span, &title, "name fewer, or add instances")),
            false => Ok(remaining),
        }
    };
    let halves = match (train.is_empty(), test.is_empty()) {
        (true, _) => (remaining(&test, &tuning.test, "train")?, test),
        (_, true) => (train.clone(), remaining(&train, &tuning.train, "test")?),
        _ => (train, test),
    };
    Ok(if half == Half::First { halves.0 } else { halves.1 })
}

/// Finds the instances that match one of `names`. It is an error if one of them is in `training`.
fn named(
    problems: &[ProblemCell],
    names: &[InstancePattern],
    training: &HashSet<InstanceIndex>,
    source: &ExperimentSource,
) -> Result<HashSet<InstanceIndex>> {
    let instance = |index: InstanceIndex| &problems[index.problem].instances[index.instance];
    let mut found = HashSet::new();
    for InstancePattern { text, span } in names {
        let wanted = text.trim_start_matches("./").trim_end_matches('/');
        let pattern = glob::Pattern::new(wanted).ok().filter(|_| wanted.contains(['*', '?', '[']));
        let matches = |name: &str| {
            let name = name.trim_start_matches("./");
            name == wanted || pattern.as_ref().is_some_and(|pattern| pattern.matches(name))
        };
        let is_named = |index: &InstanceIndex| {
            names_of(&problems[index.problem], instance(*index)).any(matches)
        };
        let matched: Vec<InstanceIndex> = all_instances(problems).filter(is_named).collect();
        if matched.is_empty() {
            let example = &problems[0].instances[0].name;
            let advice = format!("name a problem, a folder or an instance such as `{example}`");
            return Err(source.error(span, &format!("no instance is called `{text}`"), &advice));
        } else if let Some(&shared) = matched.iter().find(|index| training.contains(index)) {
            let title = format!("`{}` is in both `train` and `test`", instance(shared).name);
            return Err(source.error(
                span,
                &title,
                "test instances must not be trained on; narrow one of the two",
            ));
        }
        found.extend(matched);
    }
    Ok(found)
}

/// Yields all names that select an instance: its name, its problem's label and name, and its file's
/// path, folders, name and stem.
fn names_of<'a>(
    problem: &'a ProblemCell,
    instance: &'a InstanceCell,
) -> impl Iterator<Item = &'a str> {
    let file =
        instance.origin.as_ref().or(instance.file.as_ref()).map(|file| Path::new(&file.name));
    let folders = file.into_iter().flat_map(Path::ancestors).filter_map(Path::to_str);
    let file_name = file.and_then(Path::file_name).and_then(|name| name.to_str());
    let stem = file_name.map(unpacked_name).and_then(|name| Path::new(name).file_stem()?.to_str());
    let plain_names = [&*instance.name, &problem.label, &problem.name];
    plain_names.into_iter().chain(folders).chain(file_name).chain(stem)
}

fn all_instances(problems: &[ProblemCell]) -> impl Iterator<Item = InstanceIndex> {
    problems.iter().enumerate().flat_map(|(problem, cell)| {
        (0..cell.instances.len()).map(move |instance| InstanceIndex { problem, instance })
    })
}

/// Lists every distinct instance once, in the order in which a tuning uses them. The problems take
/// turns, and the seed shuffles each problem's instances, so that any first part is a fair sample.
pub fn tuning_order(problems: &[ProblemCell]) -> Vec<InstanceIndex> {
    let mut turns = Vec::new();
    for (problem, cell) in problems.iter().enumerate() {
        let mut order: Vec<usize> = (0..cell.instances.len()).collect();
        // A seed key is a hash with the experiment's seed, so sorting by it shuffles. Generated
        // instances are in random order already.
        if !cell.generated {
            order.stable_sort_by_key(|&instance| cell.instances[instance].seed_key);
        }
        turns.extend(
            order.into_iter().map(|instance| InstanceIndex { problem, instance }).enumerate(),
        );
    }
    let key = |index: &InstanceIndex| problems[index.problem].instances[index.instance].key;
    turns.stable_sort_by_key(|(turn, index)| (*turn, key(index)));
    let mut seen = HashSet::new();
    turns.into_iter().map(|(_, index)| index).filter(|index| seen.insert(key(index))).collect()
}

/// Keeps the first `count` instances of the [`tuning_order`].
pub fn keep_first(problems: &mut Vec<ProblemCell>, count: usize) {
    keep(problems, &tuning_order(problems).into_iter().take(count).collect());
}

/// Keeps the instances in `kept`, and drops the problems that are left without any.
fn keep(problems: &mut Vec<ProblemCell>, kept: &HashSet<InstanceIndex>) {
    for (problem, cell) in problems.iter_mut().enumerate() {
        let mut indices = (0..).map(|instance| InstanceIndex { problem, instance });
        cell.instances.retain(|_| indices.next().is_some_and(|index| kept.contains(&index)));
    }
    problems.retain(|problem| !problem.instances.is_empty());
}
