//! Which instances a tuning trains on, which it holds out, and in what order it meets them.

use std::collections::HashSet;
use std::path::Path;

use super::cells::{InstanceCell, ProblemCell};
use super::identity;
use super::source::Source;
use super::tuning::{Name, Tuning};
use crate::error::Result;
use crate::sorting::StableSort;
use crate::text::unpacked_name;

/// The first is for training, and the second is held out.
#[derive(Clone, Copy, PartialEq)]
pub enum Half {
    First,
    Second,
}

/// An instance of a plan, by its place and that of its problem.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Station {
    pub problem: usize,
    pub instance: usize,
}

/// Keeps the instances that `tuning` names for `half`. Where it names none, that is every other
/// one of each list, in an order that their content alone decides.
pub fn keep_half(
    problems: &mut Vec<ProblemCell>,
    half: Half,
    tuning: &Tuning,
    source: &Source,
) -> Result<()> {
    if tuning.names_instances() {
        let kept = named_half(problems, half, tuning, source)?;
        keep(problems, &kept);
        return Ok(());
    }
    for problem in problems.iter_mut().filter(|p| !p.generated && p.instances.len() > 1) {
        let content = |instance: &InstanceCell| identity::key(&instance.problem.identities()[..1]);
        let mut keys: Vec<u64> = problem.instances.iter().map(content).collect();
        keys.sort_unstable();
        problem.instances.retain(|instance| {
            keys.binary_search(&content(instance))
                .is_ok_and(|place| place % 2 == usize::from(half == Half::Second))
        });
    }
    Ok(())
}

/// A half that has no names of its own is what the other leaves.
fn named_half(
    problems: &[ProblemCell],
    half: Half,
    tuning: &Tuning,
    source: &Source,
) -> Result<HashSet<Station>> {
    let train = named(problems, &tuning.train, &HashSet::new(), source)?;
    let test = named(problems, &tuning.test, &train, source)?;
    let rest = |named: &HashSet<Station>, names: &[Name], key: &str| {
        let rest: HashSet<Station> = all(problems).filter(|own| !named.contains(own)).collect();
        let title = format!("that leaves no instance for `{key}`");
        match rest.is_empty() {
            true => Err(source.error(&names[0].span, &title, "name fewer, or add instances")),
            false => Ok(rest),
        }
    };
    let halves = match (train.is_empty(), test.is_empty()) {
        (true, _) => (rest(&test, &tuning.test, "train")?, test),
        (_, true) => (train.clone(), rest(&train, &tuning.train, "test")?),
        _ => (train, test),
    };
    Ok(if half == Half::First { halves.0 } else { halves.1 })
}

/// Those that have one of `names`. None may be `taken`.
fn named(
    problems: &[ProblemCell],
    names: &[Name],
    taken: &HashSet<Station>,
    source: &Source,
) -> Result<HashSet<Station>> {
    let instance = |own: Station| &problems[own.problem].instances[own.instance];
    let mut found = HashSet::new();
    for Name { text, span } in names {
        let wanted = text.trim_start_matches("./").trim_end_matches('/');
        let pattern = glob::Pattern::new(wanted).ok().filter(|_| wanted.contains(['*', '?', '[']));
        let matches = |name: &str| {
            let name = name.trim_start_matches("./");
            name == wanted || pattern.as_ref().is_some_and(|pattern| pattern.matches(name))
        };
        let is_named =
            |own: &Station| names_of(&problems[own.problem], instance(*own)).any(matches);
        let own: Vec<Station> = all(problems).filter(is_named).collect();
        if own.is_empty() {
            let example = &problems[0].instances[0].name;
            let advice = format!("name a problem, a folder or an instance such as `{example}`");
            return Err(source.error(span, &format!("no instance is called `{text}`"), &advice));
        } else if let Some(&shared) = own.iter().find(|own| taken.contains(own)) {
            let title = format!("`{}` is in both `train` and `test`", instance(shared).name);
            return Err(source.error(span, &title, "a test on it would be no test; narrow one"));
        }
        found.extend(own);
    }
    Ok(found)
}

/// All that an instance answers to: its name, its problem's, and its file's with the folders above.
fn names_of<'a>(
    problem: &'a ProblemCell,
    instance: &'a InstanceCell,
) -> impl Iterator<Item = &'a str> {
    let file =
        instance.origin.as_ref().or(instance.file.as_ref()).map(|file| Path::new(&file.name));
    let folders = file.into_iter().flat_map(Path::ancestors).filter_map(Path::to_str);
    let file_name = file.and_then(Path::file_name).and_then(|name| name.to_str());
    let stem = file_name.map(unpacked_name).and_then(|name| Path::new(name).file_stem()?.to_str());
    let own = [&*instance.name, &problem.label, &problem.name];
    own.into_iter().chain(folders).chain(file_name).chain(stem)
}

fn all(problems: &[ProblemCell]) -> impl Iterator<Item = Station> {
    problems.iter().enumerate().flat_map(|(problem, own)| {
        (0..own.instances.len()).map(move |instance| Station { problem, instance })
    })
}

/// Every instance once. The problems take turns, and the seed shuffles each list, so that any first
/// part is a fair sample.
pub fn stations(problems: &[ProblemCell]) -> Vec<Station> {
    let mut turns = Vec::new();
    for (problem, own) in problems.iter().enumerate() {
        let mut order: Vec<usize> = (0..own.instances.len()).collect();
        if !own.generated {
            order.stable_sort_by_key(|&instance| own.instances[instance].seed_key);
        }
        turns.extend(order.into_iter().map(|instance| Station { problem, instance }).enumerate());
    }
    let key = |own: &Station| problems[own.problem].instances[own.instance].key;
    turns.stable_sort_by_key(|(turn, station)| (*turn, key(station)));
    let mut seen = HashSet::new();
    turns.into_iter().map(|(_, station)| station).filter(|own| seen.insert(key(own))).collect()
}

/// Keeps the first `count` of the [`stations`].
pub fn keep_first(problems: &mut Vec<ProblemCell>, count: usize) {
    keep(problems, &stations(problems).into_iter().take(count).collect());
}

fn keep(problems: &mut Vec<ProblemCell>, kept: &HashSet<Station>) {
    for (problem, own) in problems.iter_mut().enumerate() {
        let mut places = (0..).map(|instance| Station { problem, instance });
        own.instances.retain(|_| places.next().is_some_and(|place| kept.contains(&place)));
    }
    problems.retain(|problem| !problem.instances.is_empty());
}
