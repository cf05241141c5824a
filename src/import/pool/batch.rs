//! A batch: the imported trials that one source has of one solver on one problem.
//!
//! The trials are stored in a [`Cell`], which has one vector, or *column*, for each of their
//! properties and metrics. The pool fills a batch for each source, and later appends the batches of
//! one solver to each other. Instances, seeds and metrics (*measures*) are given by their numbers.

use std::collections::HashMap;

use super::ImportedTrial;
use crate::analysis::dataset::{Cell, NO_SEED};
use crate::model::Clock;

/// The evaluation and the cost at each improvement of a run.
pub type Descent = Vec<(u64, f64)>;

pub struct SourceBatch {
    /// The trials. Columns of values and times may be too short until [`Self::pad_columns`] is
    /// called.
    pub cell: Cell,
    /// The index of the source in the pool.
    pub source: usize,
    /// The seeds are only the row numbers of a table with a column for each solver. They pair
    /// trials within that table, and mean nothing in another source.
    pub has_row_seeds: bool,
    /// The improvements of each trial. It is empty if the source has none.
    pub improvements: Vec<Descent>,
    /// For a table with one value in each row: the trials of each instance, seed and repetition.
    stacks: HashMap<[u32; 3], Stack>,
}

/// Trials that nothing but the order of their rows tells apart. Mostly there is just one.
#[derive(Default)]
struct Stack {
    /// The indices of the trials in the cell.
    trials: Vec<u32>,
    /// For each measure, how many of these trials have received their value.
    filled: Vec<u32>,
}

impl SourceBatch {
    pub fn new(label: &str, source: usize) -> Self {
        let (solver, axes) = split_label(label);
        let cell = Cell { label: label.to_owned(), solver, axes, ..Cell::default() };
        Self {
            cell,
            source,
            has_row_seeds: false,
            improvements: Vec::new(),
            stacks: HashMap::new(),
        }
    }

    /// Adds a trial without the values of its metrics, which [`Self::set`] then fills in.
    pub fn push(&mut self, instance: u32, seed: u32, entry: &ImportedTrial<'_>) {
        let cell = &mut self.cell;
        // A column of times is begun by the first trial that has such a time.
        for clock in Clock::ALL.into_iter().filter(|&clock| !entry.seconds.on(clock).is_nan()) {
            let times = cell.times.on_mut(clock);
            times.resize(cell.statuses.len(), f64::NAN);
            times.push(entry.seconds.on(clock));
        }
        cell.instances.push(instance);
        cell.seeds.push(seed);
        cell.statuses.push(entry.status);
        cell.evaluations.push(entry.evaluations);
        let limits = &mut cell.times.limits;
        limits.seconds = larger(limits.seconds, entry.limits.seconds);
        limits.cpu_seconds = larger(limits.cpu_seconds, entry.limits.cpu_seconds);
        if let Some(budget) = entry.budget {
            cell.budget = larger(cell.budget, entry.budget);
            let largest = cell.instance_budgets.entry(instance).or_insert(budget);
            *largest = largest.max(budget);
        }
    }

    /// Removes the last trial.
    pub fn pop(&mut self) {
        let (trials, cell) = (self.cell.trials() - 1, &mut self.cell);
        cell.instances.pop();
        cell.seeds.pop();
        cell.statuses.pop();
        let others = [&mut cell.evaluations, &mut cell.times.cpu, &mut cell.times.wall];
        cell.values.iter_mut().chain(others).for_each(|column| column.truncate(trials));
    }

    pub fn set(&mut self, measure: usize, trial: usize, value: f64) {
        let columns = &mut self.cell.values;
        columns.resize(columns.len().max(measure + 1), Vec::new());
        let column = &mut columns[measure];
        column.resize(column.len().max(trial + 1), f64::NAN);
        // Negative zero is stored as zero.
        column[trial] = if value == 0.0 { 0.0 } else { value };
    }

    /// Returns the index of the first trial with this instance, seed and repetition that has no
    /// value of `measure` yet. If there is none, it is the index of the trial that the caller must
    /// push next.
    pub fn trial_for(&mut self, key: [u32; 3], measure: usize) -> usize {
        let Stack { trials, filled } = self.stacks.entry(key).or_default();
        filled.resize(filled.len().max(measure + 1), 0);
        let next = filled[measure] as usize;
        filled[measure] += 1;
        if next == trials.len() {
            trials.push(self.cell.trials() as u32);
        }
        trials[next] as usize
    }

    /// Takes note of the parameters of the next trial, as indices with values. The cell keeps a
    /// value only while all its trials agree on it, and otherwise has an empty text.
    pub fn agree_on<'a>(&mut self, parameters: impl Iterator<Item = (usize, &'a str)>) {
        let (is_first, known) = (self.cell.trials() == 0, &mut self.cell.parameters);
        for (index, value) in parameters {
            if is_first {
                known.resize(known.len().max(index + 1), "".into());
                known[index] = value.into();
            } else if let Some(known) = known.get_mut(index).filter(|known| ***known != *value) {
                *known = "".into();
            }
        }
    }

    /// Yields the instance and the seed of each trial.
    pub fn instances_and_seeds(&self) -> impl Iterator<Item = (u32, u32)> + Clone {
        self.cell.instances.iter().copied().zip(self.cell.seeds.iter().copied())
    }

    /// Whether two trials have the same instance and seed.
    pub fn repeats_seeds(&self) -> bool {
        let mut pairs: Vec<_> =
            self.instances_and_seeds().filter(|pair| pair.1 != NO_SEED).collect();
        pairs.sort_unstable();
        pairs.windows(2).any(|pair| pair[0] == pair[1])
    }

    /// Pads the columns with NaN, so that there are `measures` of them with a value for each trial.
    pub fn pad_columns(&mut self, measures: usize) {
        let (trials, cell) = (self.cell.trials(), &mut self.cell);
        cell.values.resize(measures, Vec::new());
        // An empty column of times means that the clock was not recorded, and so it stays empty.
        let times = [&mut cell.times.cpu, &mut cell.times.wall];
        let columns =
            cell.values.iter_mut().chain(times.into_iter().filter(|column| !column.is_empty()));
        columns.for_each(|column| column.resize(trials, f64::NAN));
        cell.blocks.resize(measures, Vec::new());
        self.stacks = HashMap::new();
    }

    /// Adds the trials of another source. [`Self::pad_columns`] must have been called on both
    /// batches.
    pub fn append(&mut self, mut other: Self) {
        let (cell, added) = (&mut self.cell, &mut other.cell);
        for clock in Clock::ALL.into_iter().filter(|&clock| !added.times.on(clock).is_empty()) {
            cell.times.on_mut(clock).resize(cell.statuses.len(), f64::NAN);
            cell.times.on_mut(clock).extend(added.times.on(clock));
        }
        cell.instances.append(&mut added.instances);
        cell.seeds.append(&mut added.seeds);
        cell.statuses.append(&mut added.statuses);
        cell.evaluations.append(&mut added.evaluations);
        cell.values.iter_mut().zip(&mut added.values).for_each(|(all, more)| all.append(more));
        self.improvements.append(&mut other.improvements);
        let parameters = cell.parameters.iter_mut().zip(&added.parameters);
        parameters.filter(|(a, b)| a != b).for_each(|(known, _)| *known = "".into());
        cell.budget = larger(cell.budget, added.budget);
        cell.instance_budgets.extend(added.instance_budgets.drain());
        let (limits, others) = (&mut cell.times.limits, added.times.limits);
        limits.seconds = larger(limits.seconds, others.seconds);
        limits.cpu_seconds = larger(limits.cpu_seconds, others.cpu_seconds);
        cell.times.peak_memory = cell.times.peak_memory.max(added.times.peak_memory);
        // The order of the trials of two sources is not known.
        cell.times.positions.clear();
        cell.deterministic |= added.deterministic;
        cell.claims.merge(&added.claims);
        cell.configuration = cell.configuration.or(added.configuration);
        cell.display = cell.display.take().or(added.display.take());
        cell.example = added.example.take().or(cell.example.take());
        if !added.traces.is_empty() {
            cell.traces = std::mem::take(&mut added.traces);
        }
        self.pad_columns(self.cell.values.len());
    }

    /// Keeps only the trials whose indices are in `order`, in that order.
    pub fn pick(&mut self, order: &[usize]) {
        fn pick<T: Copy>(column: &mut Vec<T>, order: &[usize]) {
            *column = order.iter().map(|&trial| column[trial]).collect();
        }
        let cell = &mut self.cell;
        // If only some sources had improvements, they cannot be matched to their trials.
        if self.improvements.len() == cell.trials() {
            let improvements =
                order.iter().map(|&trial| std::mem::take(&mut self.improvements[trial]));
            self.improvements = improvements.collect();
        } else {
            self.improvements.clear();
        }
        pick(&mut cell.instances, order);
        pick(&mut cell.seeds, order);
        pick(&mut cell.statuses, order);
        let others = [&mut cell.evaluations, &mut cell.times.cpu, &mut cell.times.wall];
        let columns = cell.values.iter_mut().chain(others).filter(|column| !column.is_empty());
        columns.for_each(|column| pick(column, order));
    }
}

/// Returns the larger of the numbers that are present.
pub fn larger(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    a.into_iter().chain(b).reduce(f64::max)
}

/// Splits a label such as `ga[population=50]` into its name and its pairs of a parameter and a
/// value. A value may have commas within brackets.
pub fn split_label(label: &str) -> (String, Vec<(String, String)>) {
    let split = || {
        let (name, axes) = label.strip_suffix(']')?.split_once('[')?;
        let mut depth = 0;
        let is_separator = |character: char| {
            depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
            character == ',' && depth == 0
        };
        let pair = |pair: &str| {
            pair.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned()))
        };
        Some((name.to_owned(), axes.split(is_separator).map(pair).collect::<Option<_>>()?))
    };
    split().unwrap_or_else(|| (label.to_owned(), Vec::new()))
}
