//! Gives cells short names. A *cell* is one configuration of a solver on one problem. Its *axes*
//! are the parameters to which the experiment gives several values. Its *label* spells out every
//! axis, and is what the result files have. Its *name* keeps only what tells it from the other
//! cells of its solver, and is what people read.

mod cell_name;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use cell_name::{Abbreviation, CellName};

use super::budgets::BudgetAxis;
use super::dataset::{Cell, ProblemData};
use super::lists::{distinct, group_by};

/// If more characters than these follow the solver, the keys are abbreviated.
const LONGEST_UNABBREVIATED: usize = 38;
/// If there would still be more than these, a number takes their place.
const LONGEST: usize = 70;
/// Longer values lose the start and the end that they all share.
const LONG_VALUE: usize = 16;
/// The characters that separate words in a key or a value.
const WORD_SEPARATORS: [char; 5] = ['/', '_', '-', '.', ' '];

/// Names every cell. Cells with the same label get the same name on all problems.
pub fn assign(problems: &mut [&mut ProblemData]) {
    let budget = problems.iter().find_map(|problem| BudgetAxis::of(problem));
    let mut seen = HashSet::new();
    let cells = problems.iter().flat_map(|problem| &problem.cells);
    let cells = cells.filter(|cell| seen.insert(&cell.label));
    let cells: Vec<&Cell> = cells.collect();
    let keys = distinct(cells.iter().flat_map(|cell| &cell.axes).map(|(key, _)| key.as_str()));
    let mut names: HashMap<String, CellName> = HashMap::new();
    let mut abbreviations = Vec::new();
    for (solver, members) in group_by(cells.iter().map(|&cell| (&cell.solver, cell))) {
        let naming = SolverNames::of(solver, &members, &keys, budget.as_ref());
        abbreviations.extend(naming.abbreviations);
        names.extend(members.iter().map(|cell| cell.label.clone()).zip(naming.names));
    }
    let abbreviations: Arc<[Abbreviation]> = distinct(abbreviations).into();
    for problem in problems {
        problem.abbreviations = abbreviations.clone();
        for cell in &mut problem.cells {
            cell.name = names[&cell.label].clone();
        }
    }
}

/// The names of one solver's cells.
struct SolverNames {
    names: Vec<CellName>,
    abbreviations: Vec<Abbreviation>,
}

/// An axis on which some cells of a solver differ.
struct VaryingAxis<'a> {
    key: &'a str,
    /// The key as it is shown before the value, or `None` if the value is clear without it.
    shown_key: Option<String>,
    shared: SharedEnds,
}

impl SolverNames {
    /// Names the `cells` of `solver`, or keeps their labels if the names would not all differ.
    /// `keys` are the keys of the axes of all solvers.
    fn of(solver: &str, cells: &[&Cell], keys: &[&str], budget: Option<&BudgetAxis>) -> Self {
        let labels = || Self {
            names: cells.iter().map(|cell| CellName::plain(&cell.label)).collect(),
            abbreviations: Vec::new(),
        };
        if let [only] = cells {
            let text = if only.label.len() <= solver.len() + LONGEST_UNABBREVIATED {
                &only.label
            } else {
                solver
            };
            return Self { names: vec![CellName::plain(text)], abbreviations: Vec::new() };
        }
        let mut varying_axes = varying_axes(cells);
        let budget =
            budget.filter(|axis| varying_axes.iter().any(|varying| varying.key == axis.key));
        varying_axes.retain(|varying| budget.is_none_or(|axis| varying.key != axis.key));
        let spell = |varying_axes: &[VaryingAxis<'_>]| -> Vec<String> {
            cells.iter().map(|cell| spelt(solver, cell, varying_axes)).collect()
        };
        // A stem is a name without its budget. Only the part after the solver counts for its
        // length.
        let longest =
            |stems: &[String]| stems.iter().map(|stem| stem[solver.len()..].chars().count()).max();

        let (mut stems, mut abbreviations) = (spell(&varying_axes), Vec::new());
        if longest(&stems) > Some(LONGEST_UNABBREVIATED) {
            abbreviations = abbreviate(&mut varying_axes, keys);
            stems = spell(&varying_axes);
        }
        let is_numbered = longest(&stems) > Some(LONGEST) && varying_axes.len() > 1;
        if is_numbered {
            let numbers: HashMap<String, usize> =
                distinct(stems.iter().cloned()).into_iter().zip(1..).collect();
            stems = stems.iter().map(|stem| format!("{solver}#{}", numbers[stem])).collect();
        }
        let name = |(cell, stem): (&&Cell, String)| {
            let suffix = budget.and_then(|axis| axis.suffix(cell)).unwrap_or_default();
            CellName { budget_start: stem.len(), text: stem + &suffix, is_numbered }
        };
        let names: Vec<CellName> = cells.iter().zip(stems).map(name).collect();
        let are_distinct = distinct(names.iter().map(|name| &name.text)).len() == names.len();
        if are_distinct { Self { names, abbreviations } } else { labels() }
    }
}

/// Finds the axes on which `cells` differ. A key is left out if all its values are telling words
/// that no other axis has.
fn varying_axes<'a>(cells: &[&'a Cell]) -> Vec<VaryingAxis<'a>> {
    let axes = cells.iter().flat_map(|cell| &cell.axes);
    let mut varying = Vec::new();
    for (key, values) in group_by(axes.map(|(key, value)| (key.as_str(), value.as_str()))) {
        let is_everywhere = values.len() == cells.len();
        let values = distinct(values);
        if values.len() > 1 || !is_everywhere {
            varying.push((key, values));
        }
    }
    // `pmx` says what it is without its key, and `true` or `4` does not.
    let is_telling_word = |value: &str| {
        value.starts_with(char::is_alphabetic)
            && value.len() > 2
            && !["true", "false", "yes", "off", "none", "auto"].contains(&&*value.to_lowercase())
    };
    let axis = |(key, values): &(&'a str, Vec<&str>)| {
        let is_shared = |value: &&str| {
            varying.iter().any(|(other, theirs)| other != key && theirs.contains(value))
        };
        let is_clear_without_key =
            values.iter().all(|value| is_telling_word(value)) && !values.iter().any(is_shared);
        VaryingAxis {
            key,
            shown_key: (!is_clear_without_key).then(|| (*key).to_owned()),
            shared: shared_ends(values),
        }
    };
    varying.iter().map(axis).collect()
}

/// The lengths in bytes of the start and the end that long values share, in whole words.
#[derive(Default)]
struct SharedEnds {
    start: usize,
    end: usize,
}

fn shared_ends(values: &[&str]) -> SharedEnds {
    let is_number = |value: &&str| value.parse::<f64>().is_ok();
    let is_long = values.iter().any(|value| value.len() > LONG_VALUE);
    if values.len() < 2 || !is_long || values.iter().any(is_number) {
        return SharedEnds::default();
    }
    let first = values[0];
    let starts = first.match_indices(WORD_SEPARATORS).map(|(at, _)| &first[..=at]);
    let all_start_with = |start: &&str| {
        values.iter().all(|value| value.starts_with(start) && value.len() > start.len())
    };
    let start = starts.take_while(all_start_with).last().map_or(0, str::len);
    let ends = first.rmatch_indices(WORD_SEPARATORS).map(|(at, _)| &first[at..]);
    let all_end_with = |end: &&str| {
        values.iter().all(|value| value.ends_with(end) && value.len() > start + end.len())
    };
    SharedEnds { start, end: ends.take_while(all_end_with).last().map_or(0, str::len) }
}

/// Writes the name of `cell` without its budget.
fn spelt(solver: &str, cell: &Cell, varying_axes: &[VaryingAxis<'_>]) -> String {
    let part = |axis: &VaryingAxis<'_>| {
        let value = cell.axis(axis.key)?;
        let value = &value[axis.shared.start..value.len() - axis.shared.end];
        Some(match &axis.shown_key {
            Some(key) => format!("{key}={value}"),
            None => value.to_owned(),
        })
    };
    let parts: Vec<String> = varying_axes.iter().filter_map(part).collect();
    if parts.is_empty() { solver.to_owned() } else { format!("{solver}[{}]", parts.join(",")) }
}

/// Gives each key the first of its short forms that no other key could have, if that saves at least
/// two characters.
fn abbreviate(varying_axes: &mut [VaryingAxis<'_>], keys: &[&str]) -> Vec<Abbreviation> {
    let mut abbreviations = Vec::new();
    for axis in varying_axes.iter_mut().filter(|axis| axis.shown_key.is_some()) {
        let key = axis.key;
        let is_free = |short: &String| {
            let mut others = keys.iter().filter(|other| **other != key);
            others.all(|other| !short_forms(other).any(|theirs| theirs == *short) && other != short)
        };
        if let Some(short) =
            short_forms(key).find(is_free).filter(|short| short.len() + 1 < key.len())
        {
            abbreviations.push(Abbreviation { short: short.clone(), key: key.to_owned() });
            axis.shown_key = Some(short);
        }
    }
    abbreviations
}

/// Lists ever longer short forms of `key`: `mr`, `mura` for `mutation_rate`, and `pop`, `popu` for
/// `population`.
fn short_forms(key: &str) -> impl Iterator<Item = String> {
    let lengths = if key.contains(WORD_SEPARATORS) { 1..4 } else { 3..6 };
    lengths.map(|length| {
        key.split(WORD_SEPARATORS).flat_map(|word| word.chars().take(length)).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::import::split_label;

    fn names(labels: &[&str]) -> Vec<String> {
        let cell = |label: &&str| {
            let (solver, axes) = split_label(label);
            Cell { label: (*label).to_owned(), solver, axes, ..Cell::default() }
        };
        let mut problem =
            ProblemData { cells: labels.iter().map(cell).collect(), ..Default::default() };
        assign(&mut [&mut problem]);
        problem.cells.iter().map(|cell| cell.name.to_string()).collect()
    }

    #[test]
    fn a_name_keeps_what_differs() {
        assert_eq!(
            names(&["ga[cross=pmx,size=4,w=1]", "ga[cross=order,size=8,w=1]", "sa[t=1]"]),
            ["ga[pmx,size=4]", "ga[order,size=8]", "sa[t=1]"]
        );
        assert_eq!(
            names(&["s[chart=charts/2024/alice.csv]", "s[chart=charts/2024/bob.csv]"]),
            ["s[alice]", "s[bob]"]
        );
        assert_eq!(
            names(&["ga[evaluations=1000]", "ga[evaluations=2500]", "ga[evaluations=3000000]"]),
            ["ga@1k", "ga@2500", "ga@3M"]
        );
    }

    #[test]
    fn long_keys_are_abbreviated_so_that_no_two_can_be_confused() {
        let labels = [
            "ga[migration_rate=0.1,mutation_rate=0.1,population=10]",
            "ga[migration_rate=0.2,mutation_rate=0.2,population=20]",
        ];
        assert_eq!(names(&labels)[0], "ga[mira=0.1,mura=0.1,pop=10]");
    }

    #[test]
    fn cells_with_too_many_values_are_numbered() {
        let label = |value: f64| {
            let axes: Vec<String> = (0..9).map(|key| format!("k{key}={value}")).collect();
            format!("ga[{}]", axes.join(","))
        };
        assert_eq!(names(&[&label(0.123456), &label(0.234567)]), ["ga#1", "ga#2"]);
    }
}
