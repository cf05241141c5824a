//! Collects the imported trials of all sources, and sorts them into problems and cells. A *cell* is
//! the trials of one solver on one problem, and a *label* is a full name such as `ga[size=50]`.
//!
//! A reader calls [`TrialPool::begin_source`] and then adds its trials. The pool numbers the
//! problems, instances, seeds and metrics, so that all sources agree on them. It keeps a *batch* of
//! trials for each source, solver and problem (see `batch`). `directory` adds results directories,
//! and `merge` finally joins the batches into cells. A problem's *measures* are its metrics, with
//! the cost first.

mod batch;
mod directory;
mod merge;

use std::collections::hash_map::Entry as Slot;
use std::collections::{HashMap, HashSet};

pub use batch::{Descent, larger, split_label};
pub use directory::SourceDirectory;

use self::batch::SourceBatch;
use self::directory::Scoring;
use super::ioh::TraceSettings;
use super::timing::Seconds;
use crate::analysis::dataset::{Cell, DiffSide, KnownInstance, NO_SEED, ProblemData};
use crate::model::metric::{Direction, DirectionSource};
use crate::model::{Budget, Metric, Status, TrialId};
use crate::text::grouped;

/// The limit on the metrics that a column may name. Commands may report just as many.
const MAX_METRICS: usize = 256;
/// The limit on cells. The analysis of each takes about 7 KB.
const MAX_CELLS: usize = 400_000;

/// A trial as a reader passes it to the pool, without the values of its metrics.
#[derive(Clone, Copy)]
pub struct ImportedTrial<'a> {
    pub problem: &'a str,
    pub instance: &'a str,
    pub solver: &'a str,
    pub seed: Seed<'a>,
    pub id: Option<TrialId>,
    pub status: Status,
    pub evaluations: f64,
    pub budget: Option<f64>,
    pub size: Option<f64>,
    /// The row says that a higher cost is better.
    pub maximize: bool,
    pub seconds: Seconds,
    /// The trial's time limits.
    pub limits: Budget,
}

/// What pairs a trial with those of other solvers.
#[derive(Clone, Copy, PartialEq)]
pub enum Seed<'a> {
    None,
    Given(&'a str),
    /// The number of the trial's row in a table with a column for each solver. It means nothing in
    /// another file.
    Row(&'a str),
}

impl Default for ImportedTrial<'_> {
    fn default() -> Self {
        Self {
            problem: super::ONLY_PROBLEM,
            instance: "",
            solver: "",
            seed: Seed::None,
            id: None,
            status: Status::Finished,
            evaluations: f64::NAN,
            budget: None,
            size: None,
            maximize: false,
            seconds: Seconds::UNKNOWN,
            limits: Budget::default(),
        }
    }
}

/// Gives names their numbers in the order of first appearance.
#[derive(Default)]
struct NameNumbers(HashMap<String, u32>);

impl NameNumbers {
    /// Returns the number of `name`. A new name gets the number `next`.
    fn number(&mut self, name: &str, next: usize) -> usize {
        match self.0.get(name) {
            Some(&number) => number as usize,
            None => *self.0.entry(name.to_owned()).or_insert(next as u32) as usize,
        }
    }
}

/// A file, a folder or a results directory.
struct PooledSource {
    name: String,
    side: DiffSide,
    is_directory: bool,
}

#[derive(Default)]
pub struct TrialPool {
    /// The index in `problems` for each problem's label.
    problem_indices: NameNumbers,
    problems: Vec<PooledProblem>,
    seeds: NameNumbers,
    /// The names of the cells' parameters.
    pub parameters: Vec<String>,
    /// The metrics as the files define them, with their directions.
    meanings: Vec<Metric>,
    /// The index in `meanings` of the latest definition of each name.
    meaning_indices: HashMap<String, usize>,
    /// The number of batches in all problems.
    batch_count: usize,
    sources: Vec<PooledSource>,
    /// The side of a diff, old or new, to which the next sources belong.
    side: DiffSide,
    /// The number of trials that were dropped, as the pool had them already.
    dropped_duplicates: u64,
}

/// One problem, while its trials are being collected.
#[derive(Default)]
struct PooledProblem {
    /// The problem without its cells, which are made from `batches` at the end.
    data: ProblemData,
    batches: Vec<SourceBatch>,
    /// The index in `batches` for each solver's label, within the current source.
    batch_indices: NameNumbers,
    instances: NameNumbers,
    /// The index of each metric other than the cost, which always has index 0.
    measures: NameNumbers,
    /// For each trial id, the batch of the first trial that had it, and its index there.
    ids: HashMap<TrialId, (u32, u32)>,
    /// From results directories: the number of each instance, by the identity of its content.
    contents: HashMap<String, u32>,
    /// From results directories: the label of each solver, by the key of its configuration.
    configurations: HashMap<u64, String>,
    /// The labels that some configuration has taken.
    configured: HashSet<String>,
    /// From results directories: the settings by which each one scored the progress of its runs.
    scorings: Vec<Scoring>,
    /// From IOHprofiler data: how to analyse the traces of the runs.
    anytime: Option<TraceSettings>,
}

/// Where a trial belongs.
#[derive(Clone, Copy)]
struct TrialPlace {
    problem: usize,
    batch: usize,
    instance: u32,
    seed: u32,
}

impl TrialPool {
    /// Starts a source. The trials that follow come from the file or folder `name`.
    pub fn begin_source(&mut self, name: &str) {
        let source = PooledSource { name: name.to_owned(), side: self.side, is_directory: false };
        self.sources.push(source);
        self.problems.iter_mut().for_each(|problem| problem.batch_indices.0.clear());
    }

    /// Starts the old or the new side of a diff. The two sides share no trial and no cell.
    pub fn begin_side(&mut self, side: DiffSide) {
        self.side = side;
        for problem in &mut self.problems {
            problem.ids.clear();
            problem.configurations.clear();
            problem.configured.clear();
        }
    }

    /// Returns the index of a problem, and adds it if it is new. The problem keeps its size only
    /// while all its trials agree on it.
    fn problem(&mut self, label: &str, size: Option<f64>) -> usize {
        let index = self.problem_indices.number(label, self.problems.len());
        if index == self.problems.len() {
            let ((name, axes), label) = (split_label(label), label.to_owned());
            let measures = vec![self.meaning("cost")];
            let data = ProblemData { label, name, axes, size, measures, ..ProblemData::default() };
            self.problems.push(PooledProblem { data, ..PooledProblem::default() });
        }
        let known = &mut self.problems[index].data.size;
        *known = known.filter(|_| *known == size);
        index
    }

    /// Returns the number of a seed, and adds it if it is new.
    fn seed(&mut self, seed: &str) -> u32 {
        // pandas writes 7 as 7.0 in a column that has a gap.
        self.seeds.number(seed.strip_suffix(".0").unwrap_or(seed), self.seeds.0.len()) as u32
    }

    /// Returns the index of a parameter, and adds it if it is new.
    pub fn parameter(&mut self, name: &str) -> usize {
        self.parameters.iter().position(|known| known == name).unwrap_or_else(|| {
            self.parameters.push(name.to_owned());
            self.parameters.len() - 1
        })
    }

    /// Records how a source defines its metrics. A problem takes a definition over when it first
    /// gets a value of that metric.
    pub fn add_meanings(&mut self, metrics: impl IntoIterator<Item = Metric>) {
        for metric in metrics {
            self.meaning_indices.insert(metric.name.clone(), self.meanings.len());
            self.meanings.push(metric);
        }
    }

    pub fn meanings(&self) -> &[Metric] {
        &self.meanings
    }

    /// Fails if there are more solvers and problems than an analysis has room for.
    pub fn check_size(&self) -> Result<(), String> {
        (self.batch_count <= MAX_CELLS).then_some(()).ok_or_else(|| {
            format!(
                "{} brings the pairs of a solver and a problem beyond the limit of {}; keep fewer, \
                 or name other columns with --solver and --problem",
                self.sources[self.sources.len() - 1].name,
                grouped(MAX_CELLS as u64)
            )
        })
    }

    /// Returns the latest definition of a metric, or one without a known direction if there is
    /// none.
    fn meaning(&self, name: &str) -> Metric {
        let known = self.meaning_indices.get(name).map(|&index| &self.meanings[index]);
        known.cloned().unwrap_or_else(|| Metric::undeclared(name))
    }

    /// Returns the index of a metric within a problem, and adds it if it is new.
    fn measure(&mut self, problem: usize, name: &str) -> usize {
        let PooledProblem { data, measures, .. } = &mut self.problems[problem];
        let index = if name == "cost" { 0 } else { measures.number(name, data.measures.len()) };
        if index == data.measures.len() {
            let metric = self.meaning(name);
            self.problems[problem].data.measures.push(metric);
        }
        index
    }

    /// Returns where a trial belongs, and adds its problem, instance, seed and batch if they are
    /// new.
    fn place(&mut self, entry: &ImportedTrial<'_>) -> TrialPlace {
        let seed = match (entry.seed, entry.id) {
            (Seed::Given(seed) | Seed::Row(seed), _) => self.seed(seed),
            // An id used as a seed pairs nothing, but shows when two sources have the same trial.
            (Seed::None, Some(id)) => self.seed(&id.to_string()),
            (Seed::None, None) => NO_SEED,
        };
        let index = self.problem(entry.problem, entry.size);
        let problem = &mut self.problems[index];
        let instance = problem.instances.number(entry.instance, problem.instances.0.len()) as u32;
        // An instance keeps its size only while all its trials agree on it.
        let known = &mut problem.data.known_instances;
        if known.len() <= instance as usize {
            known.resize(instance as usize + 1, KnownInstance::default());
            known[instance as usize].size = entry.size;
        }
        known[instance as usize]
            .size
            .take_if(|size| entry.size.is_some_and(|other| other != *size));
        let batches = problem.batches.len();
        let batch = problem.batch(entry.solver, self.sources.len() - 1);
        self.batch_count += problem.batches.len() - batches;
        problem.batches[batch].has_row_seeds = matches!(entry.seed, Seed::Row(_));
        TrialPlace { problem: index, batch, instance, seed }
    }

    fn push(&mut self, place: TrialPlace, entry: &ImportedTrial<'_>, values: &[(&str, f64)]) {
        self.problems[place.problem].batches[place.batch].push(place.instance, place.seed, entry);
        for &(name, value) in values {
            let measure = self.measure(place.problem, name);
            let batch = &mut self.problems[place.problem].batches[place.batch];
            batch.set(measure, batch.cell.trials() - 1, value);
        }
        if entry.maximize {
            let cost = &mut self.problems[place.problem].data.measures[0];
            (cost.direction, cost.direction_source) =
                (Direction::Higher, DirectionSource::Declared);
        }
    }

    /// Adds a trial with the `values` of its metrics. Each of the `parameters` is an index from
    /// [`Self::parameter`] with a value. A trial whose id and result are known already is dropped.
    pub fn add<'a>(
        &mut self,
        entry: &ImportedTrial<'_>,
        values: &[(&str, f64)],
        parameters: impl Iterator<Item = (usize, &'a str)>,
    ) {
        let place = self.place(entry);
        self.problems[place.problem].batches[place.batch].agree_on(parameters);
        self.push(place, entry, values);
        if let Some(id) = entry.id {
            self.dropped_duplicates +=
                u64::from(self.problems[place.problem].drop_if_known(id, place.batch));
        }
    }

    /// Adds a trial with its list of improvements. Returns its problem and its cell, for the caller
    /// to fill in.
    pub fn add_run(
        &mut self,
        entry: &ImportedTrial<'_>,
        values: &[(&str, f64)],
        descent: Descent,
    ) -> AddedRun<'_> {
        let place = self.place(entry);
        self.push(place, entry, values);
        let PooledProblem { data, batches, anytime, .. } = &mut self.problems[place.problem];
        batches[place.batch].improvements.push(descent);
        let cell = &mut batches[place.batch].cell;
        AddedRun { problem: data, anytime, cell, instance: place.instance }
    }

    /// Adds one value of a trial whose others may come in other rows. The seed and the
    /// `repetition` say which trial that is; without them, the order of the rows does.
    pub fn add_value(
        &mut self,
        entry: &ImportedTrial<'_>,
        repetition: Option<&str>,
        metric: &str,
        value: f64,
    ) -> Result<(), String> {
        if !self.meaning_indices.contains_key(metric) {
            self.add_meanings([Metric::undeclared(metric)]);
            if self.meanings.len() > MAX_METRICS {
                let name = &self.sources[self.sources.len() - 1].name;
                return Err(format!(
                    "{name} names more metrics than the limit of {MAX_METRICS}; keep fewer, or \
                     give the column of their names to --problem"
                ));
            }
        }
        let place = self.place(entry);
        let measure = self.measure(place.problem, metric);
        // A repetition only needs some number, so it borrows the numbering of the seeds.
        let repetition = repetition.map_or(NO_SEED, |name| self.seed(name));
        let batch = &mut self.problems[place.problem].batches[place.batch];
        let trial = batch.trial_for([place.instance, place.seed, repetition], measure);
        if trial == batch.cell.trials() {
            batch.push(place.instance, place.seed, entry);
        }
        batch.set(measure, trial, value);
        Ok(())
    }

    /// Whether the current source has two trials of one solver, instance and seed.
    pub fn repeats_seeds(&self) -> bool {
        let batches = self.problems.iter().flat_map(|problem| &problem.batches);
        batches
            .filter(|batch| batch.source + 1 == self.sources.len())
            .any(SourceBatch::repeats_seeds)
    }
}

/// The problem, the cell and the instance of a run that has just been added.
pub struct AddedRun<'a> {
    pub problem: &'a mut ProblemData,
    pub anytime: &'a mut Option<TraceSettings>,
    pub cell: &'a mut Cell,
    pub instance: u32,
}

impl PooledProblem {
    /// Returns the index of a solver's batch in the current source, and adds the batch if it is
    /// new.
    fn batch(&mut self, label: &str, source: usize) -> usize {
        let index = self.batch_indices.number(label, self.batches.len());
        if index == self.batches.len() {
            self.batches.push(SourceBatch::new(label, source));
        }
        index
    }

    /// Removes the last trial of a batch if an earlier one has the same id and result, and returns
    /// whether it did. If the earlier trial has the same label in another source, both stay until
    /// `merge` compares the two sources as a whole.
    fn drop_if_known(&mut self, id: TrialId, batch: usize) -> bool {
        let (current, trial) = (&self.batches[batch], self.batches[batch].cell.trials() - 1);
        let (first_batch, first_trial) = match self.ids.entry(id) {
            Slot::Occupied(first) => *first.get(),
            Slot::Vacant(slot) => {
                slot.insert((batch as u32, trial as u32));
                return false;
            }
        };
        let first = &self.batches[first_batch as usize];
        let is_known = (first.source == current.source || first.cell.label != current.cell.label)
            && merge::TrialMatcher::for_problem(&self.data)
                .agree((first, first_trial as usize), (current, trial));
        if is_known {
            self.batches[batch].pop();
        }
        is_known
    }
}
