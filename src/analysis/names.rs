//! Short names for cells. A label spells out every axis, and is what the files have. A name keeps
//! only what tells a cell from the others of its solver, and is what people read.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use super::budgets::BudgetAxis;
use super::dataset::{Cell, ProblemData};
use super::effects::{distinct, group_by};

/// If more characters than these follow the solver, the keys are abbreviated.
const COMFORTABLE: usize = 38;
/// If there would still be more than these, a number takes their place.
const LONGEST: usize = 70;
/// Longer values lose the start and the end that they all share.
const LONG_VALUE: usize = 16;
const JOINTS: [char; 5] = ['/', '_', '-', '.', ' '];

/// Such as `ga[pmx,population=16]@10k`.
#[derive(Clone, Default)]
pub struct Name {
    text: String,
    /// Where the budget begins; the end, if there is none.
    budget_start: usize,
    /// It is such as `ga#17`, and shows no values.
    pub is_numbered: bool,
}

impl Name {
    fn plain(text: &str) -> Self {
        Self { text: text.to_owned(), budget_start: text.len(), is_numbered: false }
    }

    pub fn without_budget(&self) -> &str {
        &self.text[..self.budget_start]
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(out)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Abbreviation {
    pub short: String,
    pub key: String,
}

/// Names every cell, alike on all problems.
pub fn assign(problems: &mut [&mut ProblemData]) {
    let budget = problems.iter().find_map(|problem| BudgetAxis::of(problem));
    let mut seen = HashSet::new();
    let cells = problems.iter().flat_map(|problem| &problem.cells);
    let cells = cells.filter(|cell| seen.insert(&cell.label));
    let cells: Vec<&Cell> = cells.collect();
    let keys = distinct(cells.iter().flat_map(|cell| &cell.axes).map(|(key, _)| key.as_str()));
    let mut names: HashMap<String, Name> = HashMap::new();
    let mut abbreviations = Vec::new();
    for (solver, own) in group_by(cells.iter().map(|&cell| (&cell.solver, cell))) {
        let naming = Naming::of(solver, &own, &keys, budget.as_ref());
        abbreviations.extend(naming.abbreviations);
        names.extend(own.iter().map(|cell| cell.label.clone()).zip(naming.names));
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
struct Naming {
    names: Vec<Name>,
    abbreviations: Vec<Abbreviation>,
}

/// An axis on which some cells of a solver differ.
struct Difference<'a> {
    key: &'a str,
    /// What stands before the value; `None` where the value speaks for itself.
    shown_key: Option<String>,
    shared: SharedEnds,
}

impl Naming {
    /// `keys` are those of all solvers.
    fn of(solver: &str, cells: &[&Cell], keys: &[&str], budget: Option<&BudgetAxis>) -> Self {
        let labels = || Self {
            names: cells.iter().map(|cell| Name::plain(&cell.label)).collect(),
            abbreviations: Vec::new(),
        };
        if let [only] = cells {
            let text =
                if only.label.len() <= solver.len() + COMFORTABLE { &only.label } else { solver };
            return Self { names: vec![Name::plain(text)], abbreviations: Vec::new() };
        }
        let mut differences = differences(cells);
        let budget = budget.filter(|axis| differences.iter().any(|own| own.key == axis.key));
        differences.retain(|own| budget.is_none_or(|axis| own.key != axis.key));
        let spell = |differences: &[Difference<'_>]| -> Vec<String> {
            cells.iter().map(|cell| spelt(solver, cell, differences)).collect()
        };
        let longest =
            |stems: &[String]| stems.iter().map(|own| own[solver.len()..].chars().count()).max();

        let (mut stems, mut abbreviations) = (spell(&differences), Vec::new());
        if longest(&stems) > Some(COMFORTABLE) {
            abbreviations = abbreviate(&mut differences, keys);
            stems = spell(&differences);
        }
        let is_numbered = longest(&stems) > Some(LONGEST) && differences.len() > 1;
        if is_numbered {
            let numbers: HashMap<String, usize> =
                distinct(stems.iter().cloned()).into_iter().zip(1..).collect();
            stems = stems.iter().map(|stem| format!("{solver}#{}", numbers[stem])).collect();
        }
        let name = |(cell, stem): (&&Cell, String)| {
            let suffix = budget.and_then(|axis| axis.suffix(cell)).unwrap_or_default();
            Name { budget_start: stem.len(), text: stem + &suffix, is_numbered }
        };
        let names: Vec<Name> = cells.iter().zip(stems).map(name).collect();
        let are_distinct = distinct(names.iter().map(|name| &name.text)).len() == names.len();
        if are_distinct { Self { names, abbreviations } } else { labels() }
    }
}

fn differences<'a>(cells: &[&'a Cell]) -> Vec<Difference<'a>> {
    let axes = cells.iter().flat_map(|cell| &cell.axes);
    let mut varying = Vec::new();
    for (key, values) in group_by(axes.map(|(key, value)| (key.as_str(), value.as_str()))) {
        let is_everywhere = values.len() == cells.len();
        let values = distinct(values);
        if values.len() > 1 || !is_everywhere {
            varying.push((key, values));
        }
    }
    let is_word = |value: &str| {
        value.starts_with(char::is_alphabetic)
            && value.len() > 2
            && !["true", "false", "yes", "off", "none", "auto"].contains(&&*value.to_lowercase())
    };
    let difference = |(key, values): &(&'a str, Vec<&str>)| {
        let is_shared = |value: &&str| {
            varying.iter().any(|(other, theirs)| other != key && theirs.contains(value))
        };
        let speaks = values.iter().all(|value| is_word(value)) && !values.iter().any(is_shared);
        Difference {
            key,
            shown_key: (!speaks).then(|| (*key).to_owned()),
            shared: shared_ends(values),
        }
    };
    varying.iter().map(difference).collect()
}

/// The bytes that long values share at their start and at their end, in whole words.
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
    let starts = first.match_indices(JOINTS).map(|(at, _)| &first[..=at]);
    let all_start_with =
        |start: &&str| values.iter().all(|own| own.starts_with(start) && own.len() > start.len());
    let start = starts.take_while(all_start_with).last().map_or(0, str::len);
    let ends = first.rmatch_indices(JOINTS).map(|(at, _)| &first[at..]);
    let all_end_with =
        |end: &&str| values.iter().all(|own| own.ends_with(end) && own.len() > start + end.len());
    SharedEnds { start, end: ends.take_while(all_end_with).last().map_or(0, str::len) }
}

fn spelt(solver: &str, cell: &Cell, differences: &[Difference<'_>]) -> String {
    let part = |difference: &Difference<'_>| {
        let value = cell.axis(difference.key)?;
        let value = &value[difference.shared.start..value.len() - difference.shared.end];
        Some(match &difference.shown_key {
            Some(key) => format!("{key}={value}"),
            None => value.to_owned(),
        })
    };
    let parts: Vec<String> = differences.iter().filter_map(part).collect();
    if parts.is_empty() { solver.to_owned() } else { format!("{solver}[{}]", parts.join(",")) }
}

/// Gives each key the first of its short forms that no other key could have.
fn abbreviate(differences: &mut [Difference<'_>], keys: &[&str]) -> Vec<Abbreviation> {
    let mut abbreviations = Vec::new();
    for difference in differences.iter_mut().filter(|own| own.shown_key.is_some()) {
        let key = difference.key;
        let is_free = |short: &String| {
            let mut others = keys.iter().filter(|other| **other != key);
            others.all(|other| !short_forms(other).any(|theirs| theirs == *short) && other != short)
        };
        if let Some(short) = short_forms(key).find(is_free).filter(|own| own.len() + 1 < key.len())
        {
            abbreviations.push(Abbreviation { short: short.clone(), key: key.to_owned() });
            difference.shown_key = Some(short);
        }
    }
    abbreviations
}

/// Ever longer ones: `mr`, `mura` for `mutation_rate`, and `pop`, `popu` for `population`.
fn short_forms(key: &str) -> impl Iterator<Item = String> {
    let lengths = if key.contains(JOINTS) { 1..4 } else { 3..6 };
    lengths.map(|length| key.split(JOINTS).flat_map(|word| word.chars().take(length)).collect())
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
