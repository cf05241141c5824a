//! Lists the values that a solver's cells give each parameter, and finds the parameters that move
//! together, whose effects the analysis of importance cannot separate. A *cell* is one
//! configuration of a solver on one problem. Its *axes* are the parameters that the experiment
//! sweeps.

use std::collections::HashMap;

use crate::analysis::dataset::ProblemData;
use crate::analysis::lists::{distinct, group_by};
use crate::sorting::StableSort;
use crate::stats::sensitivity::{FEW_LEVELS, VarianceFactor};

/// Two continuous parameters whose ranks correlate so strongly cannot be told apart.
const INSEPARABLE_CORRELATION: f64 = 0.95;
/// The values of a continuous parameter are shown in so many classes.
const CLASSES: usize = 5;

/// A parameter that has several values among some cells of a solver.
pub struct SweptParameter {
    pub name: String,
    /// The distinct values. Numbers ascend, and other values are in order of first appearance.
    pub values: Vec<String>,
    /// The values as numbers, if all are.
    pub numbers: Option<Vec<f64>>,
    /// For each cell, the index of its value, or `None` if it lacks the parameter.
    pub levels: Vec<Option<usize>>,
}

/// Some neighbouring values of a parameter.
pub struct Class {
    pub label: String,
    /// The cells that have these values, as indices in [`SweptParameter::levels`].
    pub cells: Vec<usize>,
}

impl SweptParameter {
    /// Returns the parameters that have several values among `cells`, sorted by name.
    pub fn all(problem: &ProblemData, cells: &[usize]) -> Vec<Self> {
        let given = cells.iter().enumerate().flat_map(|(row, &cell)| {
            problem.cells[cell].axes.iter().map(move |(name, value)| (name, (row, value)))
        });
        let parameter = |(name, given): (&String, Vec<(usize, &String)>)| {
            let mut values: Vec<&String> = distinct(given.iter().map(|entry| entry.1));
            let number =
                |text: &&String| text.parse::<f64>().ok().filter(|number| number.is_finite());
            if values.iter().all(|value| number(value).is_some()) {
                values.stable_sort_by(|a, b| {
                    number(a).partial_cmp(&number(b)).expect("both are finite")
                });
            }
            let value_indices: HashMap<&String, usize> = values.iter().copied().zip(0..).collect();
            let mut levels = vec![None; cells.len()];
            given.iter().for_each(|&(row, value)| levels[row] = Some(value_indices[value]));
            let numbers = values.iter().map(number).collect();
            Self {
                name: name.clone(),
                values: values.into_iter().cloned().collect(),
                numbers,
                levels,
            }
        };
        let mut all: Vec<Self> = group_by(given).into_iter().map(parameter).collect();
        all.retain(|parameter| parameter.values.len() > 1);
        all.stable_sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    pub(super) fn factor(&self) -> VarianceFactor {
        VarianceFactor {
            levels: self.levels.clone(),
            count: self.values.len(),
            is_ordered: self.numbers.is_some(),
        }
    }

    pub fn is_continuous(&self) -> bool {
        self.numbers.is_some() && self.values.len() > FEW_LEVELS
    }

    /// Groups the values for display. Each is a class by itself, unless they are numbers and more
    /// than `most`.
    pub fn classes(&self, most: usize) -> Vec<Class> {
        let count = self.values.len();
        let classes =
            if self.numbers.is_some() && count > most { CLASSES.min(most) } else { count };
        // The classes divide the ascending values evenly. This is the index of a class's first
        // value.
        let first_of = |class: usize| (class * count).div_ceil(classes);
        let class = |class: usize| {
            let (first, last) =
                (&self.values[first_of(class)], &self.values[first_of(class + 1) - 1]);
            let label = if first == last { first.clone() } else { format!("{first} to {last}") };
            Class { label, cells: Vec::new() }
        };
        let mut all: Vec<Class> = (0..classes).map(class).collect();
        for (cell, level) in self.levels.iter().enumerate() {
            level.inspect(|level| all[level * classes / count].cells.push(cell));
        }
        all
    }

    /// Whether the cells leave no way to tell this parameter's effect from that of `other`, which
    /// has no more values than this one.
    fn is_inseparable_from(&self, other: &Self) -> bool {
        let pairs = || self.levels.iter().zip(&other.levels);
        if pairs().any(|(ours, theirs)| ours.is_some() != theirs.is_some()) {
            return false;
        }
        let both = || pairs().filter_map(|(ours, theirs)| ours.zip(*theirs));
        if !self.is_continuous() {
            // They are inseparable if each value of this parameter always comes with the same value
            // of the other.
            let mut implied = vec![None; self.values.len()];
            return both().all(|(ours, theirs)| *implied[ours].get_or_insert(theirs) == theirs);
        }
        let (ours, theirs): (Vec<f64>, Vec<f64>) =
            both().map(|(a, b)| (a as f64, b as f64)).unzip();
        other.numbers.is_some() && correlation(&ours, &theirs).abs() >= INSEPARABLE_CORRELATION
    }
}

fn correlation(first: &[f64], second: &[f64]) -> f64 {
    let covariance = |a: &[f64], b: &[f64]| {
        let sum = |values: &[f64]| values.iter().sum::<f64>();
        crate::math::dot(a, b) - sum(a) * sum(b) / a.len() as f64
    };
    covariance(first, second) / (covariance(first, first) * covariance(second, second)).sqrt()
}

/// Groups the parameters that move together, as indices. In each group, the one with the most
/// values comes first.
pub fn inseparable(parameters: &[SweptParameter]) -> Vec<Vec<usize>> {
    let mut finest_first: Vec<usize> = (0..parameters.len()).collect();
    finest_first.stable_sort_by_key(|&index| std::cmp::Reverse(parameters[index].values.len()));
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for index in finest_first {
        match groups
            .iter_mut()
            .find(|group| parameters[group[0]].is_inseparable_from(&parameters[index]))
        {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups.stable_sort_by_key(|group| group.iter().copied().min());
    groups
}
