//! The trials that one source has of one solver on one problem.

use std::collections::HashMap;

use super::ImportedTrial;
use crate::analysis::dataset::{Cell, NO_SEED};
use crate::model::Clock;

/// The evaluation and the cost at each improvement of a run.
pub type Descent = Vec<(u64, f64)>;

pub struct SourceBatch {
    /// Its columns of values and times may end early, where the last trials have none.
    pub cell: Cell,
    pub source: usize,
    pub has_row_seeds: bool,
    /// One for each trial, or none.
    pub descents: Vec<Descent>,
    /// Where each row has one value: the trials of each instance, seed and repetition.
    stacks: HashMap<[u32; 3], Stack>,
}

/// Trials that nothing but the order of their rows tells apart. Mostly there is just one.
#[derive(Default)]
struct Stack {
    trials: Vec<u32>,
    /// For each measure, how many of them have got its value.
    filled: Vec<u32>,
}

impl SourceBatch {
    pub fn new(label: &str, source: usize) -> Self {
        let (solver, axes) = split_label(label);
        let cell = Cell { label: label.to_owned(), solver, axes, ..Cell::default() };
        Self { cell, source, has_row_seeds: false, descents: Vec::new(), stacks: HashMap::new() }
    }

    pub fn push(&mut self, instance: u32, seed: u32, entry: &ImportedTrial<'_>) {
        let cell = &mut self.cell;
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
        // Zero loses its sign.
        column[trial] = if value == 0.0 { 0.0 } else { value };
    }

    /// The first trial with this `key` that has not got `measure` yet. It may be the next to come.
    pub fn trial_for(&mut self, key: [u32; 3], measure: usize) -> usize {
        let Stack { trials, filled } = self.stacks.entry(key).or_default();
        filled.resize(filled.len().max(measure + 1), 0);
        let place = filled[measure] as usize;
        filled[measure] += 1;
        if place == trials.len() {
            trials.push(self.cell.trials() as u32);
        }
        trials[place] as usize
    }

    /// Keeps those parameters in which the next trial agrees with all before.
    pub fn agree_on<'a>(&mut self, parameters: impl Iterator<Item = (usize, &'a str)>) {
        let (is_first, known) = (self.cell.trials() == 0, &mut self.cell.parameters);
        for (place, value) in parameters {
            if is_first {
                known.resize(known.len().max(place + 1), "".into());
                known[place] = value.into();
            } else if let Some(known) = known.get_mut(place).filter(|known| ***known != *value) {
                *known = "".into();
            }
        }
    }

    /// The instance and the seed of each trial.
    pub fn places(&self) -> impl Iterator<Item = (u32, u32)> + Clone {
        self.cell.instances.iter().copied().zip(self.cell.seeds.iter().copied())
    }

    pub fn repeats_seeds(&self) -> bool {
        let mut places: Vec<_> = self.places().filter(|place| place.1 != NO_SEED).collect();
        places.sort_unstable();
        places.windows(2).any(|pair| pair[0] == pair[1])
    }

    /// Gives every column of values a place for each trial.
    pub fn fill_up(&mut self, measures: usize) {
        let (trials, cell) = (self.cell.trials(), &mut self.cell);
        cell.values.resize(measures, Vec::new());
        let times = [&mut cell.times.cpu, &mut cell.times.wall];
        let columns =
            cell.values.iter_mut().chain(times.into_iter().filter(|column| !column.is_empty()));
        columns.for_each(|column| column.resize(trials, f64::NAN));
        cell.blocks.resize(measures, Vec::new());
        self.stacks = HashMap::new();
    }

    /// Adds the trials of another source. Both are filled up.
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
        cell.values.iter_mut().zip(&mut more.values).for_each(|(all, more)| all.append(more));
        self.descents.append(&mut other.descents);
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
        self.fill_up(self.cell.values.len());
    }

    /// Keeps the trials in `order`, in that order.
    pub fn pick(&mut self, order: &[usize]) {
        fn pick<T: Copy>(column: &mut Vec<T>, order: &[usize]) {
            *column = order.iter().map(|&trial| column[trial]).collect();
        }
        let cell = &mut self.cell;
        if self.descents.len() == cell.trials() {
            let descents = order.iter().map(|&trial| std::mem::take(&mut self.descents[trial]));
            self.descents = descents.collect();
        } else {
            self.descents.clear();
        }
        pick(&mut cell.instances, order);
        pick(&mut cell.seeds, order);
        pick(&mut cell.statuses, order);
        let others = [&mut cell.evaluations, &mut cell.times.cpu, &mut cell.times.wall];
        let columns = cell.values.iter_mut().chain(others).filter(|column| !column.is_empty());
        columns.for_each(|column| pick(column, order));
    }
}

pub fn larger(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    a.into_iter().chain(b).reduce(f64::max)
}

/// `ga[population=50]` as its name and its axis values. A value may have commas within brackets.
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
