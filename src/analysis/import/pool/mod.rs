//! Trials from several sources, gathered into problems and cells.

mod directory;

use std::collections::{HashMap, HashSet};

pub use directory::Origin;

use self::directory::Scoring;
use super::timing::Seconds;
use super::{Options, lookalike};
use crate::analysis::dataset::{Cell, NO_SEED, ProblemData};
use crate::error::suggest;
use crate::model::metric::{Authority, Direction};
use crate::model::{Budget, Clock, Metric, Status, Successes, TrialId};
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
    pub seconds: Seconds,
    /// Those on time.
    pub limits: Budget,
}

/// Where a trial belongs, and which source it is from.
#[derive(Clone, Copy)]
struct Place {
    instance: u32,
    seed: u32,
    source: u32,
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
    /// The names of the cells' parameters.
    pub parameters: Vec<String>,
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
    scorings: Vec<Scoring>,
}

impl Pool {
    pub fn next_source(&mut self) {
        self.source += 1;
    }

    fn problem(&mut self, label: &str, size: Option<f64>) -> usize {
        let index = self.labels.number(label, self.problems.len());
        if index == self.problems.len() {
            let ((name, axes), label) = (split_label(label), label.to_owned());
            let data = ProblemData { label, name, axes, size, ..ProblemData::default() };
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

    /// The place of a parameter among all.
    pub fn parameter(&mut self, name: &str) -> usize {
        self.parameters.iter().position(|own| own == name).unwrap_or_else(|| {
            self.parameters.push(name.to_owned());
            self.parameters.len() - 1
        })
    }

    pub fn add<'a>(
        &mut self,
        entry: &Entry<'_>,
        values: &[(&str, f64)],
        parameters: impl Iterator<Item = (usize, &'a str)>,
    ) {
        let seed = entry.seed.map_or(NO_SEED, |seed| self.seed(seed));
        let index = self.problem(entry.problem, entry.size);
        let problem = &mut self.problems[index];
        if entry.id.is_some_and(|id| !problem.ids.insert(id)) {
            self.repeats += 1;
            return;
        }
        let instance = problem.instances.number(entry.instance, problem.instances.0.len()) as u32;
        let cell = problem.cell(entry.solver);
        problem.agree_on(cell, parameters);
        let place = Place { instance, seed, source: self.source };
        problem.push(cell, place, entry.status, entry.evaluations, values);
        problem.time_last(cell, entry.seconds);
        let larger = |a: Option<f64>, b: Option<f64>| a.into_iter().chain(b).reduce(f64::max);
        let limits = &mut problem.data.cells[cell].times.limits;
        limits.seconds = larger(limits.seconds, entry.limits.seconds);
        limits.cpu_seconds = larger(limits.cpu_seconds, entry.limits.cpu_seconds);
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

    /// The problems, and notes on them.
    pub fn into_problems(
        self,
        options: &Options,
        success: Successes,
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
        for mut pooled in self.problems {
            notes.extend(pooled.drop_unlike_scores());
            let Pooled { mut data, sources, instances, .. } = pooled;
            data.known_instances.resize(instances.0.len(), Default::default());
            for (name, number) in instances.0 {
                let known = &mut data.known_instances[number as usize].name;
                // A directory has named its own.
                if known.is_empty() {
                    *known = name;
                }
            }
            for (cell, sources) in data.cells.iter_mut().zip(sources) {
                cell.success = success;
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

    /// Keeps those parameters of a cell in which its next trial agrees with all before.
    fn agree_on<'a>(&mut self, cell: usize, parameters: impl Iterator<Item = (usize, &'a str)>) {
        let cell = &mut self.data.cells[cell];
        let is_first = cell.trials() == 0;
        for (place, value) in parameters {
            if is_first {
                cell.parameters.resize(cell.parameters.len().max(place + 1), "".into());
                cell.parameters[place] = value.into();
            } else if let Some(known) =
                cell.parameters.get_mut(place).filter(|own| ***own != *value)
            {
                *known = "".into();
            }
        }
    }

    /// Gives a cell's latest trial its times.
    fn time_last(&mut self, cell: usize, seconds: Seconds) {
        let cell = &mut self.data.cells[cell];
        let earlier = cell.trials() - 1;
        for clock in Clock::ALL.into_iter().filter(|&clock| !seconds.on(clock).is_nan()) {
            let times = cell.times.on_mut(clock);
            times.resize(earlier, f64::NAN);
            times.push(seconds.on(clock));
        }
    }

    fn push(
        &mut self,
        cell: usize,
        Place { instance, seed, source }: Place,
        status: Status,
        evaluations: f64,
        values: &[(&str, f64)],
    ) {
        let measures = &mut self.data.measures;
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
    for times in
        [&mut cell.times.cpu, &mut cell.times.wall].into_iter().filter(|own| !own.is_empty())
    {
        times.resize(sources.len(), f64::NAN);
        pick(times, &order);
    }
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
