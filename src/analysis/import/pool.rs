//! Trials from several sources, gathered into problems and cells.

use std::collections::{HashMap, HashSet};

use super::{Options, lookalike};
use crate::analysis::dataset::{Cell, NO_SEED, ProblemData};
use crate::error::suggest;
use crate::experiment::ProblemCell;
use crate::model::metric::{Authority, Direction};
use crate::model::{Metric, Status, TrialId};
use crate::text::plural;

/// A solver that repeats one result this often is pointed out as perhaps deterministic.
const SUSPICIOUS_REPEATS: usize = 10;

pub struct Entry<'a> {
    pub problem: &'a str,
    pub instance: &'a str,
    pub solver: &'a str,
    pub seed: Option<&'a str>,
    pub id: Option<TrialId>,
    pub status: Status,
    pub evaluations: f64,
    pub budget: Option<f64>,
    pub size: Option<f64>,
    /// The row says that a higher cost is better.
    pub maximize: bool,
}

/// Numbers names in order of first appearance.
#[derive(Default)]
struct Names(HashMap<String, u32>);

impl Names {
    fn number(&mut self, name: &str, next: usize) -> usize {
        match self.0.get(name) {
            Some(&number) => number as usize,
            None => *self.0.entry(name.to_owned()).or_insert(next as u32) as usize,
        }
    }
}

#[derive(Default)]
pub struct Pool {
    labels: Names,
    problems: Vec<Pooled>,
    seeds: Names,
    source: u32,
    repeats: u64,
}

#[derive(Default)]
struct Pooled {
    data: ProblemData,
    labels: Names,
    instances: Names,
    /// The source of each trial of each cell.
    sources: Vec<Vec<u32>>,
    ids: HashSet<TrialId>,
    /// From results directories: instances by content, and cells by configuration.
    contents: HashMap<String, u32>,
    configurations: HashMap<u64, usize>,
}

impl Pool {
    pub fn next_source(&mut self) {
        self.source += 1;
    }

    fn problem(&mut self, label: &str, size: Option<f64>) -> usize {
        let index = self.labels.number(label, self.problems.len());
        if index == self.problems.len() {
            let data = ProblemData {
                label: label.to_owned(),
                name: split_label(label).0,
                size,
                ..ProblemData::default()
            };
            self.problems.push(Pooled { data, ..Pooled::default() });
        }
        let known = &mut self.problems[index].data.size;
        *known = known.filter(|_| *known == size);
        index
    }

    fn seed(&mut self, seed: &str) -> u32 {
        // pandas writes 7 as 7.0 in a column that has a gap.
        self.seeds.number(seed.strip_suffix(".0").unwrap_or(seed), self.seeds.0.len()) as u32
    }

    pub fn add(&mut self, entry: &Entry<'_>, values: &[(&str, f64)]) {
        let seed = entry.seed.map_or(NO_SEED, |seed| self.seed(seed));
        let index = self.problem(entry.problem, entry.size);
        let problem = &mut self.problems[index];
        if entry.id.is_some_and(|id| !problem.ids.insert(id)) {
            self.repeats += 1;
            return;
        }
        let instance = problem.instances.number(entry.instance, problem.instances.0.len()) as u32;
        let cell = problem.cell(entry.solver);
        problem.push(cell, (instance, seed, self.source), entry.status, entry.evaluations, values);
        if entry.maximize {
            let cost = &mut problem.data.measures[0];
            (cost.direction, cost.authority) = (Direction::Higher, Authority::Declared);
        }
        if let Some(budget) = entry.budget {
            let cell = &mut problem.data.cells[cell];
            cell.budget = Some(cell.budget.map_or(budget, |largest| largest.max(budget)));
            let own = cell.instance_budgets.entry(instance).or_insert(budget);
            *own = own.max(budget);
        }
    }

    /// Adds a problem of a results directory. Content decides what is the same; a label that
    /// stands for two different things gets the directory's name.
    pub fn absorb(&mut self, origin: &str, data: ProblemData, planned: &ProblemCell) {
        let contents: Vec<String> =
            planned.instances.iter().map(|i| i.problem.identities()[0].clone()).collect();
        let same = |pooled: &Pooled| {
            let shared =
                contents.iter().filter(|content| pooled.contents.contains_key(*content)).count();
            shared == contents.len().max(pooled.contents.len())
                || pooled.data.label == data.label && (shared > 0 || pooled.contents.is_empty())
        };
        let index = self.problems.iter().position(same).unwrap_or_else(|| {
            let taken = self.labels.0.contains_key(&data.label);
            self.problem(
                &if taken { format!("{} ({origin})", data.label) } else { data.label.clone() },
                data.size,
            )
        });
        let seeds: Vec<Vec<u32>> = data
            .cells
            .iter()
            .map(|cell| cell.seeds.iter().map(|seed| self.seed(&seed.to_string())).collect())
            .collect();
        let problem = &mut self.problems[index];
        problem.data.samples = data.samples;
        let instances: Vec<u32> = contents
            .into_iter()
            .zip(&planned.instances)
            .map(|(content, planned)| problem.instance(content, &planned.name))
            .collect();
        for ((cell, solver), seeds) in data.cells.into_iter().zip(planned.solvers.iter()).zip(seeds)
        {
            let target = problem.configured_cell(origin, &cell.label, planned.key_of(solver));
            for (trial, seed) in seeds.into_iter().enumerate() {
                let values: Vec<_> = data
                    .measures
                    .iter()
                    .zip(&cell.values)
                    .map(|(m, values)| (m.name.as_str(), values[trial]))
                    .collect();
                let place = (instances[cell.instances[trial] as usize], seed, self.source);
                problem.push(target, place, cell.statuses[trial], cell.evaluations[trial], &values);
            }
            let target = &mut problem.data.cells[target];
            target.blocks = cell.blocks;
            let budgets = cell.instance_budgets.into_iter();
            target
                .instance_budgets
                .extend(budgets.map(|(own, budget)| (instances[own as usize], budget)));
            (target.deterministic, target.budget) = (cell.deterministic, cell.budget);
            (target.traces, target.cpu_seconds, target.example) =
                (cell.traces, cell.cpu_seconds, cell.example);
        }
        for own in data.measures {
            let pooled = problem.data.measures.iter_mut().find(|pooled| pooled.name == own.name);
            if let Some(pooled) = pooled.filter(|pooled| own.authority > pooled.authority) {
                *pooled = own;
            }
        }
    }

    /// The problems, and notes on them.
    pub fn into_problems(
        self,
        options: &Options,
    ) -> Result<(Vec<ProblemData>, Vec<String>), String> {
        let labels: Vec<&String> =
            self.problems.iter().flat_map(|p| &p.data.cells).map(|c| &c.label).collect();
        if let Some(name) = options.deterministic.iter().find(|name| !labels.contains(name)) {
            return Err(format!(
                "--deterministic: no solver is called `{name}`; {}",
                suggest(name, &labels)
            ));
        }
        let (mut problems, mut notes, mut repeats) = (Vec::new(), Vec::new(), self.repeats);
        let instances = self.problems.iter().flat_map(|problem| problem.instances.0.keys());
        notes.extend(lookalike::note(labels.into_iter(), "solver"));
        notes.extend(lookalike::note(self.labels.0.keys(), "problem"));
        notes.extend(lookalike::note(instances, "instance"));
        for Pooled { mut data, sources, .. } in self.problems {
            for (cell, sources) in data.cells.iter_mut().zip(sources) {
                cell.values.resize(data.measures.len(), Vec::new());
                cell.values.iter_mut().for_each(|values| values.resize(sources.len(), f64::NAN));
                cell.blocks.resize(data.measures.len(), Vec::new());
                // Blocks are paired by position, which holds only within one directory.
                if self.source > 1 {
                    cell.blocks.iter_mut().for_each(Vec::clear);
                }
                repeats += sort_and_merge(cell, &sources);
                cell.deterministic |= options.deterministic.contains(&cell.label);
                let uniform = cell.trials() >= SUSPICIOUS_REPEATS
                    && (1..cell.trials()).all(|t| same_result(cell, 0, t));
                let telling = !cell.values[0][0].is_nan() || !cell.evaluations[0].is_nan();
                if uniform && telling && !cell.deterministic && notes.len() < 5 {
                    notes.push(format!(
                        "{} gives one result in all its trials on {}. If it is deterministic, \
                         --deterministic makes it a known constant.",
                        cell.label, data.label
                    ));
                }
            }
            data.has_success = data.cells.iter().any(Cell::tells_success)
                || data.cells.iter().all(|cell| cell.count(Status::Finished) == 0);
            problems.push(data);
        }
        if repeats > 0 {
            notes
                .push(format!("The sources share {}; each counts once.", plural(repeats, "trial")));
        }
        Ok((problems, notes))
    }
}

impl Pooled {
    fn cell(&mut self, label: &str) -> usize {
        let index = self.labels.number(label, self.data.cells.len());
        if index == self.data.cells.len() {
            let (solver, axes) = split_label(label);
            self.data.cells.push(Cell { label: label.to_owned(), solver, axes, ..Cell::default() });
            self.sources.push(Vec::new());
        }
        index
    }

    fn configured_cell(&mut self, origin: &str, label: &str, configuration: u64) -> usize {
        if let Some(&cell) = self.configurations.get(&configuration) {
            return cell;
        }
        let holder = self.labels.0.get(label).map(|&cell| cell as usize);
        let taken =
            holder.is_some_and(|holder| self.configurations.values().any(|&cell| cell == holder));
        let cell = self.cell(&if taken { format!("{label} ({origin})") } else { label.to_owned() });
        self.configurations.insert(configuration, cell);
        cell
    }

    fn instance(&mut self, content: String, name: &str) -> u32 {
        if let Some(&known) = self.contents.get(&content) {
            return known;
        }
        let holder = self.instances.0.get(name);
        let taken =
            holder.is_some_and(|holder| self.contents.values().any(|known| known == holder));
        let number =
            self.instances.number(if taken { &content } else { name }, self.instances.0.len());
        *self.contents.entry(content).or_insert(number as u32)
    }

    fn push(
        &mut self,
        cell: usize,
        place: (u32, u32, u32),
        status: Status,
        evaluations: f64,
        values: &[(&str, f64)],
    ) {
        let (measures, (instance, seed, source)) = (&mut self.data.measures, place);
        self.sources[cell].push(source);
        let cell = &mut self.data.cells[cell];
        for &(name, value) in values {
            let index =
                measures.iter().position(|measure| measure.name == name).unwrap_or_else(|| {
                    measures.push(Metric::undeclared(name));
                    measures.len() - 1
                });
            cell.values.resize(measures.len(), Vec::new());
            cell.values[index].resize(cell.statuses.len(), f64::NAN);
            cell.values[index].push(value + 0.0);
        }
        cell.instances.push(instance);
        cell.seeds.push(seed);
        cell.statuses.push(status);
        cell.evaluations.push(evaluations);
    }
}

fn same_result(cell: &Cell, a: usize, b: usize) -> bool {
    let mut columns = cell.values.iter().chain([&cell.evaluations]);
    cell.statuses[a] == cell.statuses[b]
        && columns.all(|column| column[a].total_cmp(&column[b]).is_eq())
}

/// Sorts the trials, and drops each that repeats the instance, seed and result of a trial from
/// another source. Returns how many it dropped.
fn sort_and_merge(cell: &mut Cell, sources: &[u32]) -> u64 {
    fn pick<T: Copy>(column: &mut Vec<T>, order: &[usize]) {
        *column = order.iter().map(|&trial| column[trial]).collect();
    }
    let place = |trial: usize| (cell.instances[trial], cell.seeds[trial]);
    let mut order: Vec<usize> = (0..cell.trials()).collect();
    order.sort_by_key(|&trial| place(trial));
    order.dedup_by(|&mut later, &mut kept| {
        let same_trial = place(later) == place(kept) && cell.seeds[kept] != NO_SEED;
        same_trial && sources[later] != sources[kept] && same_result(cell, later, kept)
    });
    pick(&mut cell.instances, &order);
    pick(&mut cell.seeds, &order);
    pick(&mut cell.statuses, &order);
    cell.values.iter_mut().chain([&mut cell.evaluations]).for_each(|column| pick(column, &order));
    (sources.len() - order.len()) as u64
}

/// `ga[population=50]` as its name and its axis values.
fn split_label(label: &str) -> (String, Vec<(String, String)>) {
    let parts =
        label.strip_suffix(']').and_then(|rest| rest.split_once('[')).and_then(|(name, axes)| {
            let pair = |pair: &str| {
                pair.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned()))
            };
            Some((name.to_owned(), axes.split(',').map(pair).collect::<Option<_>>()?))
        });
    parts.unwrap_or_else(|| (label.to_owned(), Vec::new()))
}
