//! Trials in columns, whether trialgrid ran them or somebody else.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::anytime::Attainment;
use super::claims::Claims;
use super::conditions::Machines;
use super::meaning::precedence;
use super::monitor::Monitor;
use super::names::{Abbreviation, Name};
use super::sample::Unit;
use super::times::Times;
use super::values::reports;
use crate::experiment::{Settings, Targets};
use crate::model::metric::{Direction, Field, Method, Role};
use crate::model::metric_name::names_time;
use crate::model::{Curve, Metric, Outcome, Samples, Status, Successes, SuiteEntry};
use crate::registry::SharedProblem;
use crate::sorting::StableSort;

/// Stands for the seed of a trial that has none, and so cannot be paired.
pub const NO_SEED: u32 = u32::MAX;

#[derive(Default)]
pub struct Dataset {
    pub title: String,
    pub settings: Settings,
    pub problems: Vec<ProblemData>,
    /// The names of the columns that [`Cell::parameters`] fill.
    pub parameters: Vec<String>,
    pub machines: Machines,
    /// How the sources were read, for results from elsewhere.
    pub interpretations: Vec<Interpretation>,
    /// What a reader must know about the data as a whole.
    pub notes: Vec<String>,
    /// Likely mistakes in the experiment.
    pub warnings: Vec<String>,
}

/// How some files were read.
pub struct Interpretation {
    /// Each with its size.
    pub sources: Vec<String>,
    /// To follow "read as".
    pub form: &'static str,
    pub parts: Vec<Part>,
}

/// What in a file has some role.
#[derive(Clone, PartialEq)]
pub struct Part {
    pub role: &'static str,
    pub text: String,
}

impl Part {
    pub fn list(parts: &[(&'static str, &str)]) -> Vec<Self> {
        parts.iter().map(|&(role, text)| Self { role, text: text.to_owned() }).collect()
    }
}

#[derive(Default)]
pub struct ProblemData {
    pub label: String,
    /// The label without axis values: problems that share it are one family.
    pub name: String,
    pub axes: Vec<(String, String)>,
    pub size: Option<f64>,
    /// That of its first instance.
    pub suite: Option<SuiteEntry>,
    /// By the numbers that the cells give them.
    pub known_instances: Vec<KnownInstance>,
    pub targets: Targets,
    /// What a file of results calls its times.
    pub time_column: Option<String>,
    pub has_success: bool,
    /// `compare` has read it, so there is no experiment to go on with.
    pub is_imported: bool,
    /// It was a tuner that stopped those trials, and no clock.
    pub timeouts_are_prunings: bool,
    /// What the blocks of a cell are made of.
    pub samples: Option<Samples>,
    /// An earlier problem has the very same trials.
    pub repeats: bool,
    /// The metrics that trials report as numbers. The first is always `cost`.
    pub measures: Vec<Metric>,
    pub cells: Vec<Cell>,
    /// Those that the names of any problem's cells use.
    pub abbreviations: Arc<[Abbreviation]>,
    /// Where a stopping rule ran: what it saw.
    pub monitor: Option<Monitor>,
}

#[derive(Clone, Default)]
pub struct KnownInstance {
    pub name: String,
    pub best_known: Option<(f64, GapRule)>,
}

/// What works out a gap from a cost and the best known value.
#[derive(Clone)]
pub enum GapRule {
    Instance(SharedProblem),
    /// That of most problems, where the instance itself is not at hand.
    Usual(Direction),
}

/// Which side of a diff a cell is on.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Version {
    #[default]
    Only,
    Old,
    New,
}

/// The trials of one solver on one problem, sorted by instance and then by seed or repetition.
#[derive(Default)]
pub struct Cell {
    pub label: String,
    /// The label in short, for people. The analysis gives it.
    pub name: Name,
    /// The label without axis values.
    pub solver: String,
    pub display: Option<String>,
    pub version: Version,
    /// For a cell of a results directory among others: what its label stands for.
    pub configuration: Option<u64>,
    pub axes: Vec<(String, String)>,
    /// Each is empty unless all trials have the same value.
    pub parameters: Vec<Box<str>>,
    pub success: Successes,
    /// Declared so: never inferred from results that happen to be equal.
    pub deterministic: bool,
    /// The largest, where it differs by instance; and then that of each.
    pub budget: Option<f64>,
    pub instance_budgets: HashMap<u32, f64>,
    pub instances: Vec<u32>,
    pub seeds: Vec<u32>,
    pub statuses: Vec<Status>,
    /// Here and in `values`, NaN is a missing value.
    pub evaluations: Vec<f64>,
    /// For each measure, a value for each trial.
    pub values: Vec<Vec<f64>>,
    /// For each measure of a fixed strategy, its mean in each block of samples; or empty.
    pub blocks: Vec<Vec<f64>>,
    /// A sample of the trials' improvement traces, each with few points.
    pub traces: Vec<Trace>,
    /// The named curves of the same sample, each with few points.
    pub curves: Vec<Curve>,
    pub times: Times,
    /// One for each meter on which the traces were read.
    pub attainments: Vec<Attainment>,
    pub example: Option<Example>,
    pub claims: Claims,
}

pub struct Trace {
    pub instance: u32,
    pub points: Vec<(u64, f64)>,
}

/// A solution to show.
pub struct Example {
    pub trial: String,
    pub solution: String,
    /// The instance that it belongs to, which can draw it.
    pub instance: SharedProblem,
    pub instance_name: String,
}

/// One of a problem's metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MetricId {
    Success,
    /// Evaluations until success.
    Effort,
    /// Evaluations in all, where there is no success to wait for.
    Spent,
    /// Whether a trial crashed.
    Failed,
    Measure(usize),
}

impl MetricId {
    /// Whether its values are 0 and 1.
    pub fn is_rate(self) -> bool {
        matches!(self, Self::Success | Self::Failed)
    }
}

impl ProblemData {
    pub fn metric_name(&self, metric: MetricId) -> &str {
        match metric {
            MetricId::Success => "success",
            MetricId::Effort | MetricId::Spent => "evaluations",
            MetricId::Failed => "failed",
            MetricId::Measure(index) => &self.measures[index].name,
        }
    }

    pub fn measure(&self, metric: MetricId) -> Option<&Metric> {
        match metric {
            MetricId::Measure(index) => Some(&self.measures[index]),
            _ => None,
        }
    }

    /// Whether its values differ from run to run, and so belong in the files of times.
    pub fn is_timed(&self, metric: MetricId) -> bool {
        self.measure(metric).is_some_and(Metric::is_timed)
    }

    /// Whether it is a time that trialgrid has measured, or a benchmark tool, or is named like one.
    pub fn is_running_time(&self, metric: MetricId) -> bool {
        let is_time = |measure: &Metric| {
            measure.timing().is_some() || measure.is_clocked || names_time(&measure.name)
        };
        self.measure(metric).is_some_and(is_time)
    }

    /// Whether times of cells that did not take turns must differ by more than their drift. A
    /// margin of zero says that they need not.
    pub fn allows_for_drift(&self, metric: MetricId, settings: &Settings) -> bool {
        self.is_running_time(metric) && settings.margin(self.metric_name(metric)) != Some(0.0)
    }

    /// The share of the data that each trial tests on, or zero. How long a trial takes, and
    /// whether it crashes, does not depend on the data that others test on.
    pub fn test_share(&self, metric: MetricId, settings: &Settings) -> f64 {
        let is_of_data = metric != MetricId::Failed && !self.is_running_time(metric);
        settings.test_share.filter(|_| is_of_data).unwrap_or(0.0)
    }

    pub fn is_gap(&self, metric: MetricId) -> bool {
        self.measure(metric).is_some_and(Metric::is_gap)
    }

    /// The gap to the best known values, if there are any.
    pub fn gap_metric(&self) -> Option<MetricId> {
        self.measures.iter().position(Metric::is_gap).map(MetricId::Measure)
    }

    /// The metric that gives the sampled `metric` exactly, if every trial with a value has it.
    pub fn exact_form(&self, metric: MetricId) -> Option<MetricId> {
        let MetricId::Measure(sampled) = metric else { return None };
        let form = self.measures[sampled].exact_form?;
        let complete = |name: &str| {
            let exact = self.measures.iter().position(|own| own.name == name)?;
            let mut pairs = self
                .cells
                .iter()
                .flat_map(|cell| cell.values[sampled].iter().zip(&cell.values[exact]));
            let is_complete = pairs.all(|(sampled, exact)| sampled.is_nan() || !exact.is_nan());
            is_complete.then_some(MetricId::Measure(exact))
        };
        let value = complete(form.value)?;
        Some(complete(form.loss).unwrap_or(value))
    }

    /// Whether `metric` is the exact form of a sampled one.
    pub fn is_exact_form(&self, metric: MetricId) -> bool {
        (0..self.measures.len()).any(|own| self.exact_form(MetricId::Measure(own)) == Some(metric))
    }

    /// NaN where it has none.
    pub fn gap(&self, instance: u32, cost: f64) -> f64 {
        let known = self.known_instances.get(instance as usize);
        let best_known = known.and_then(|own| own.best_known.as_ref());
        let gap = best_known.and_then(|(value, rule)| match rule {
            GapRule::Instance(problem) => problem.gap_of(cost, *value),
            GapRule::Usual(direction) => Some(direction.gap(cost, *value)),
        });
        gap.filter(|gap| gap.is_finite()).unwrap_or(f64::NAN)
    }

    pub fn instance_name(&self, instance: u32) -> &str {
        self.known_instances.get(instance as usize).map_or("", |own| &own.name)
    }

    /// Adds a metric that the analysis has worked out, with its values in each cell.
    pub fn add_measure(&mut self, measure: Metric, mut values: impl FnMut(&mut Cell) -> Vec<f64>) {
        self.measures.push(measure);
        for cell in &mut self.cells {
            let values = values(cell);
            cell.values.push(values);
            cell.blocks.push(Vec::new());
        }
    }

    pub fn direction(&self, metric: MetricId) -> Direction {
        match metric {
            MetricId::Success => Direction::Higher,
            MetricId::Effort | MetricId::Spent | MetricId::Failed => Direction::Lower,
            MetricId::Measure(index) => self.measures[index].direction,
        }
    }

    /// Whether it is known which values of `metric` are the better ones.
    pub fn has_direction(&self, metric: MetricId) -> bool {
        self.measure(metric).is_none_or(Metric::has_direction)
    }

    pub fn method(&self, metric: MetricId) -> Method {
        match metric {
            MetricId::Success | MetricId::Failed => Method::Mean,
            MetricId::Effort | MetricId::Spent => Method::Ranks,
            MetricId::Measure(index) => self.measures[index].method,
        }
    }

    /// Whether some trial has a value of `metric`.
    pub fn has(&self, metric: MetricId) -> bool {
        let any = |column: &[f64]| column.iter().any(|value| !value.is_nan());
        let is_counted = || self.cells.iter().any(|cell| any(&cell.evaluations));
        match metric {
            MetricId::Success => self.has_success,
            MetricId::Effort => self.has_success && is_counted(),
            MetricId::Spent => !self.has_success && is_counted(),
            // A file's own column of that name goes first.
            MetricId::Failed => self.measures.iter().all(|measure| measure.name != "failed"),
            MetricId::Measure(index) => self.cells.iter().any(|cell| any(&cell.values[index])),
        }
    }

    pub fn has_several_instances(&self) -> bool {
        self.cells.iter().any(Cell::has_several_instances)
    }

    /// Whether at least two cells report `metric`.
    pub fn is_contested(&self, metric: MetricId) -> bool {
        self.cells.iter().filter(|cell| reports(cell, metric)).nth(1).is_some()
    }

    /// What is independent in its data.
    pub fn unit(&self) -> Unit {
        if self.has_several_instances() { Unit::Instance } else { Unit::Trial }
    }

    pub fn has_crashes(&self) -> bool {
        self.cells.iter().any(|cell| cell.statuses.contains(&Status::Failed))
    }

    /// The instances that any cell has.
    pub fn instance_count(&self) -> usize {
        let instances = self.cells.iter().flat_map(|cell| cell.by_instance().map(|own| own.0));
        instances.collect::<HashSet<u32>>().len()
    }

    pub fn all_metrics(&self) -> Vec<MetricId> {
        let general = [MetricId::Success, MetricId::Effort, MetricId::Spent, MetricId::Failed];
        let all = general.into_iter().chain((0..self.measures.len()).map(MetricId::Measure));
        all.filter(|&metric| self.has(metric)).collect()
    }

    /// The metrics named in `chosen`, or else the usual ones. The first is the primary metric.
    pub fn metrics(&self, chosen: &[String]) -> Vec<MetricId> {
        let mut metrics = self.all_metrics();
        if chosen.is_empty() {
            let role = |&metric: &MetricId| match metric {
                MetricId::Success | MetricId::Effort => Role::Primary,
                MetricId::Spent | MetricId::Failed => Role::Recorded,
                MetricId::Measure(index) => self.measures[index].role,
            };
            metrics.retain(|metric| role(metric) != Role::Recorded);
            let precedence = |&metric: &MetricId| self.measure(metric).map_or(0, precedence);
            metrics.stable_sort_by_key(|metric| {
                (role(metric), (role(metric) == Role::Compared).then(|| precedence(metric)))
            });
        } else {
            let place = |&metric: &MetricId| {
                chosen.iter().position(|name| name == self.metric_name(metric))
            };
            metrics.retain(|metric| place(metric).is_some());
            metrics.stable_sort_by_key(place);
        }
        metrics
    }
}

impl Cell {
    /// Its value on the axis `key`, if it has that.
    pub fn axis(&self, key: &str) -> Option<&str> {
        self.axes.iter().find(|(own, _)| own == key).map(|(_, value)| value.as_str())
    }

    pub fn trials(&self) -> usize {
        self.statuses.len()
    }

    pub fn count(&self, status: Status) -> u64 {
        self.statuses.iter().filter(|&&own| own == status).count() as u64
    }

    pub fn succeeds(&self, trial: usize) -> bool {
        self.success.include(self.statuses[trial])
    }

    /// Whether a trial has come to a proper end, so that a value which it lacks is merely unknown.
    pub fn has_answer(&self, trial: usize) -> bool {
        matches!(self.statuses[trial], Status::Solved | Status::Finished) || self.succeeds(trial)
    }

    pub fn successes(&self, trials: Range<usize>) -> u64 {
        trials.filter(|&trial| self.succeeds(trial)).count() as u64
    }

    /// A cell of some of the trials, with what a test needs of them.
    pub fn only(&self, trials: &[usize]) -> Self {
        fn pick<T: Copy>(column: &[T], trials: &[usize]) -> Vec<T> {
            trials.iter().map(|&trial| column[trial]).collect()
        }
        Self {
            success: self.success,
            instances: pick(&self.instances, trials),
            seeds: pick(&self.seeds, trials),
            statuses: pick(&self.statuses, trials),
            evaluations: pick(&self.evaluations, trials),
            values: self.values.iter().map(|column| pick(column, trials)).collect(),
            blocks: vec![Vec::new(); self.blocks.len()],
            times: Times::under(self.times.limits),
            ..Self::default()
        }
    }

    /// Adds a trial. `fields` say where the value of each measure stands in its outcome.
    pub fn push(&mut self, instance: u32, seed: u32, outcome: &Outcome, fields: &[Field]) {
        self.instances.push(instance);
        self.seeds.push(seed);
        self.statuses.push(outcome.status);
        self.evaluations.push(Field::Evaluations.read(outcome));
        for (values, field) in self.values.iter_mut().zip(fields) {
            values.push(field.read(outcome));
        }
    }

    /// Whether some trial says that it was, or was not, solved.
    pub fn tells_success(&self) -> bool {
        let tells = |status| matches!(status, Status::Solved | Status::Exhausted);
        self.statuses.iter().any(|&status| tells(status) || self.success.include(status))
    }

    /// Each instance, and where its trials are.
    pub fn by_instance(&self) -> impl Iterator<Item = (u32, Range<usize>)> {
        self.instances.chunk_by(|a, b| a == b).scan(0, |end, run| {
            *end += run.len();
            Some((run[0], *end - run.len()..*end))
        })
    }

    /// The budget on an instance, if that is below the cell's largest.
    pub fn smaller_budget(&self, instance: u32) -> Option<f64> {
        self.instance_budgets.get(&instance).copied().filter(|&own| Some(own) < self.budget)
    }

    pub fn has_several_instances(&self) -> bool {
        self.instances.first() != self.instances.last()
    }

    /// Whether the solver finds the same solution every time. A clock or a crash spoils that.
    pub fn is_fixed(&self) -> bool {
        let spoils = |status: &Status| matches!(status, Status::Timeout | Status::Failed);
        self.deterministic && !self.statuses.iter().any(spoils)
    }

    /// Whether `values`, one for each trial, are a known constant. A fixed strategy's score on
    /// random samples is none, nor is a time.
    pub fn is_constant(
        &self,
        measure: Option<&Metric>,
        mut values: impl Iterator<Item = f64>,
    ) -> bool {
        let sampled = measure.is_some_and(Metric::varies_by_itself);
        let first = values.next();
        self.is_fixed() && !sampled && first.is_some() && values.all(|value| Some(value) == first)
    }
}
