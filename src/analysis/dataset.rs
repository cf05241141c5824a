//! The input of the analysis: trials in columns, whether trialgrid ran them or they were imported.
//! `gather` makes a [`Dataset`] from a results directory, and `import` from other tools' files.
//!
//! A data set has a [`ProblemData`] for each problem, and that has a [`Cell`] for each
//! configuration of a solver. A *label* is a name with the values of its axes, such as
//! `ga[population=16]`. An *axis* is a parameter to which the experiment gives several values. A
//! *measure* is a metric that trials report as a number, unlike success or crashes. A *fixed
//! strategy* is a given solution that is only scored on random samples, such as hands of blackjack.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::anytime::Attainment;
use super::claims::Claims;
use super::machines::Machines;
use super::monitor::Monitor;
use super::names::{Abbreviation, CellName};
use super::times::TrialTimes;
use super::unit::SamplingUnit;
use crate::experiment::{AnalysisSettings, Targets};
use crate::model::metric::{CompareBy, Direction, DirectionSource, MetricRole, OutcomeField};
use crate::model::metric_name::{names_time, names_training};
use crate::model::{Metric, Outcome, RecordedCurve, Samples, Status, Successes, SuiteEntry};
use crate::registry::SharedProblem;
use crate::sorting::StableSort;
use crate::store::TuningSummary;

/// Stands for the seed of a trial that has none, and so cannot be paired.
pub const NO_SEED: u32 = u32::MAX;

/// All results to analyse, with the settings of the analysis.
#[derive(Default)]
pub struct Dataset {
    pub title: String,
    pub settings: AnalysisSettings,
    pub problems: Vec<ProblemData>,
    /// The names of the columns that [`Cell::parameters`] fill.
    pub parameters: Vec<String>,
    pub machines: Machines,
    /// How the source files were read, for imported results.
    pub interpretations: Vec<Interpretation>,
    /// What a reader must know about the data as a whole.
    pub notes: Vec<String>,
    /// Likely mistakes in the experiment.
    pub warnings: Vec<String>,
    /// The tuning whose search or confirmation the results are.
    pub tuning: Option<TuningSummary>,
}

/// How the importer read some files, so that the report can show it.
pub struct Interpretation {
    /// The name of each file, with its size.
    pub sources: Vec<String>,
    /// The form of the files, as words that follow "read as".
    pub form: &'static str,
    pub parts: Vec<SourceRole>,
}

/// A role, such as the solver or the seed, and the part of a file that was taken to play it.
#[derive(Clone, PartialEq)]
pub struct SourceRole {
    pub role: &'static str,
    pub text: String,
}

impl SourceRole {
    pub fn list(parts: &[(&'static str, &str)]) -> Vec<Self> {
        parts.iter().map(|&(role, text)| Self { role, text: text.to_owned() }).collect()
    }
}

/// The trials of all cells on one problem.
#[derive(Default)]
pub struct ProblemData {
    pub label: String,
    /// The label without axis values. Problems that share it differ only on their axes.
    pub name: String,
    /// The name and the value of each axis of the problem.
    pub axes: Vec<(String, String)>,
    /// The size of the instances, if all have the same.
    pub size: Option<f64>,
    /// Where the first instance belongs in a benchmark suite.
    pub suite: Option<SuiteEntry>,
    /// The instances, indexed by the numbers in [`Cell::instances`].
    pub known_instances: Vec<KnownInstance>,
    /// The costs and gaps whose hitting times the anytime analysis measures.
    pub targets: Targets,
    /// The title of the column of times, in an imported file.
    pub time_column: Option<String>,
    /// Whether a trial can succeed here, for example by reaching a target.
    pub has_success: bool,
    /// Whether `compare` has read the results, so that there is no experiment to continue.
    pub is_imported: bool,
    /// What kind of random samples score a solution, if any do.
    pub samples: Option<Samples>,
    /// Whether an earlier problem has the very same trials.
    pub repeats: bool,
    /// The metrics that trials report as numbers. The first is always `cost`.
    pub measures: Vec<Metric>,
    pub cells: Vec<Cell>,
    /// The abbreviations in the names of the cells. All problems share one list.
    pub abbreviations: Arc<[Abbreviation]>,
    /// The final state of the stopping rule, if one ran.
    pub monitor: Option<Monitor>,
}

/// An instance's name, and its best known cost if it has one.
#[derive(Clone, Default)]
pub struct KnownInstance {
    pub name: String,
    pub best_known: Option<(f64, GapRule)>,
}

/// How to work out the gap: the relative distance of a cost from the best known one.
#[derive(Clone)]
pub enum GapRule {
    /// The instance works it out.
    Instance(SharedProblem),
    /// The formula that most problems use applies, as the instance itself is not at hand.
    Usual(Direction),
}

/// Which side of a diff a cell is on.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum DiffSide {
    /// The data set is no diff.
    #[default]
    Only,
    Old,
    New,
}

/// The trials of one configuration of a solver on one problem, sorted by instance and then by seed
/// or repetition. The columns `instances`, `seeds`, `statuses` and `evaluations` have an entry for
/// each trial.
#[derive(Default)]
pub struct Cell {
    pub label: String,
    /// The label in short, for people. `names::assign` sets it.
    pub name: CellName,
    /// The label without axis values.
    pub solver: String,
    /// The name that the experiment file gives the solver for display.
    pub display: Option<String>,
    /// In a diff, whether this is the old or the new version of the cell.
    pub version: DiffSide,
    /// A key of the solver's parameters, where several results directories are read together. It
    /// identifies the cell whatever its label is.
    pub configuration: Option<u64>,
    /// The name and the value of each axis of the solver.
    pub axes: Vec<(String, String)>,
    /// A value for each of [`Dataset::parameters`], which is empty unless all trials have the same.
    pub parameters: Vec<Box<str>>,
    /// The statuses that count as a success.
    pub success: Successes,
    /// Whether the solver is declared deterministic. This is never inferred from equal results.
    pub deterministic: bool,
    /// The budget of evaluations, or the largest one if it differs by instance.
    pub budget: Option<f64>,
    /// The budgets of single instances, where they differ from `budget`.
    pub instance_budgets: HashMap<u32, f64>,
    /// The number of each trial's instance, which indexes [`ProblemData::known_instances`].
    pub instances: Vec<u32>,
    /// Trials of two cells are paired if they have the same instance and the same number here,
    /// unless it is [`NO_SEED`].
    pub seeds: Vec<u32>,
    pub statuses: Vec<Status>,
    /// Here and in `values`, NaN is a missing value.
    pub evaluations: Vec<f64>,
    /// For each measure, a value for each trial.
    pub values: Vec<Vec<f64>>,
    /// For each measure of a fixed strategy, its mean in each block of samples. A list is empty for
    /// other solvers.
    pub blocks: Vec<Vec<f64>>,
    /// A sample of the trials' improvement traces, each with few points.
    pub traces: Vec<PlotTrace>,
    /// The named curves that the same sample of trials has recorded, each with few points.
    pub curves: Vec<RecordedCurve>,
    pub times: TrialTimes,
    /// What the traces say about targets and budgets, once for evaluations and once for seconds.
    pub attainments: Vec<Attainment>,
    pub example: Option<Example>,
    /// What the trials claim beyond what trialgrid could check.
    pub claims: Claims,
}

/// One trial's improvements, thinned for plotting.
pub struct PlotTrace {
    pub instance: u32,
    /// The evaluations and the cost at each improvement.
    pub points: Vec<(u64, f64)>,
}

/// A solution to show.
pub struct Example {
    /// The id of the trial that found the solution.
    pub trial: String,
    pub solution: String,
    /// The instance that it belongs to, which can draw it.
    pub instance: SharedProblem,
    pub instance_name: String,
    /// Whether the problem is a Python class. It cannot draw without running the user's code, so
    /// the trial has stored any `drawing`.
    pub is_of_class: bool,
    pub drawing: Option<String>,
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
    /// The measure with this index in [`ProblemData::measures`].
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

    /// Whether the values of `metric` differ from run to run, and so belong in the files of times.
    pub fn is_timed(&self, metric: MetricId) -> bool {
        self.measure(metric).is_some_and(Metric::is_timed)
    }

    /// Whether `metric` is a time that trialgrid or a benchmark tool measured, or is named like
    /// one.
    pub fn is_running_time(&self, metric: MetricId) -> bool {
        let is_time = |measure: &Metric| {
            measure.timing().is_some() || measure.is_clocked || names_time(&measure.name)
        };
        self.measure(metric).is_some_and(is_time)
    }

    /// Whether two cells whose trials were not interleaved must differ on `metric` by more than the
    /// drift of the machine's speed. That holds for times, unless the user sets a margin of zero.
    pub fn allows_for_drift(&self, metric: MetricId, settings: &AnalysisSettings) -> bool {
        self.is_running_time(metric) && settings.margin(self.metric_name(metric)) != Some(0.0)
    }

    /// Returns the share of a data set that each trial tests on, where trials are resamples such as
    /// folds, and else zero. It is zero for times and crashes too, which do not depend on the data
    /// that other trials test on.
    pub fn test_share(&self, metric: MetricId, settings: &AnalysisSettings) -> f64 {
        let is_of_data = metric != MetricId::Failed && !self.is_running_time(metric);
        settings.test_share.filter(|_| is_of_data).unwrap_or(0.0)
    }

    pub fn is_gap(&self, metric: MetricId) -> bool {
        self.measure(metric).is_some_and(Metric::is_gap)
    }

    /// Returns the metric that is the gap to the best known values, if there are any.
    pub fn gap_metric(&self) -> Option<MetricId> {
        self.measures.iter().position(Metric::is_gap).map(MetricId::Measure)
    }

    /// Returns the metric that gives the sampled `metric` exactly, if every trial with a value has
    /// it. An exact form has two metrics, a value and a loss, and the loss is preferred.
    pub fn exact_form(&self, metric: MetricId) -> Option<MetricId> {
        let MetricId::Measure(sampled) = metric else { return None };
        let form = self.measures[sampled].exact_form?;
        let complete = |name: &str| {
            let exact = self.measures.iter().position(|measure| measure.name == name)?;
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
        (0..self.measures.len())
            .any(|index| self.exact_form(MetricId::Measure(index)) == Some(metric))
    }

    /// Returns the gap of `cost` to the best known cost of `instance`, or NaN if there is none.
    pub fn gap(&self, instance: u32, cost: f64) -> f64 {
        let known = self.known_instances.get(instance as usize);
        let best_known = known.and_then(|instance| instance.best_known.as_ref());
        let gap = best_known.and_then(|(value, rule)| match rule {
            GapRule::Instance(problem) => problem.gap_of(cost, *value),
            GapRule::Usual(direction) => Some(direction.gap(cost, *value)),
        });
        gap.filter(|gap| gap.is_finite()).unwrap_or(f64::NAN)
    }

    pub fn instance_name(&self, instance: u32) -> &str {
        self.known_instances.get(instance as usize).map_or("", |instance| &instance.name)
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

    /// Whether the tests of `metric` compare means or ranks.
    pub fn method(&self, metric: MetricId) -> CompareBy {
        match metric {
            MetricId::Success | MetricId::Failed => CompareBy::Mean,
            MetricId::Effort | MetricId::Spent => CompareBy::Ranks,
            MetricId::Measure(index) => self.measures[index].compare_by,
        }
    }

    /// Whether some trial has a value of `metric`.
    pub fn has(&self, metric: MetricId) -> bool {
        let has_value = |column: &[f64]| column.iter().any(|value| !value.is_nan());
        let is_counted = || self.cells.iter().any(|cell| has_value(&cell.evaluations));
        match metric {
            MetricId::Success => self.has_success,
            MetricId::Effort => self.has_success && is_counted(),
            MetricId::Spent => !self.has_success && is_counted(),
            // If a file has a column called `failed`, that takes the place of the built-in metric.
            MetricId::Failed => self.measures.iter().all(|measure| measure.name != "failed"),
            MetricId::Measure(index) => {
                self.cells.iter().any(|cell| has_value(&cell.values[index]))
            }
        }
    }

    pub fn has_several_instances(&self) -> bool {
        self.cells.iter().any(Cell::has_several_instances)
    }

    /// Returns what counts as one independent observation on this problem.
    pub fn unit(&self) -> SamplingUnit {
        if self.has_several_instances() { SamplingUnit::Instance } else { SamplingUnit::Trial }
    }

    pub fn has_crashes(&self) -> bool {
        self.cells.iter().any(|cell| cell.statuses.contains(&Status::Failed))
    }

    /// Counts the instances on which any cell has trials.
    pub fn instance_count(&self) -> usize {
        let instances = self.cells.iter().flat_map(|cell| cell.by_instance().map(|run| run.0));
        instances.collect::<HashSet<u32>>().len()
    }

    /// Lists every metric of which some trial has a value.
    pub fn all_metrics(&self) -> Vec<MetricId> {
        let general = [MetricId::Success, MetricId::Effort, MetricId::Spent, MetricId::Failed];
        let all = general.into_iter().chain((0..self.measures.len()).map(MetricId::Measure));
        all.filter(|&metric| self.has(metric)).collect()
    }

    /// Returns the metrics named in `chosen`, or the default ones if that is empty. The first is
    /// the primary metric.
    pub fn metrics(&self, chosen: &[String]) -> Vec<MetricId> {
        let mut metrics = self.all_metrics();
        if chosen.is_empty() {
            let role = |&metric: &MetricId| match metric {
                MetricId::Success | MetricId::Effort => MetricRole::Primary,
                MetricId::Spent | MetricId::Failed => MetricRole::Recorded,
                MetricId::Measure(index) => self.measures[index].role,
            };
            metrics.retain(|metric| role(metric) != MetricRole::Recorded);
            // The role sorts first, with primary before compared. Primary metrics keep their order.
            let precedence = |&metric: &MetricId| self.measure(metric).map_or(0, precedence);
            metrics.stable_sort_by_key(|metric| {
                (role(metric), (role(metric) == MetricRole::Compared).then(|| precedence(metric)))
            });
        } else {
            let position = |&metric: &MetricId| {
                chosen.iter().position(|name| name == self.metric_name(metric))
            };
            metrics.retain(|metric| position(metric).is_some());
            metrics.stable_sort_by_key(position);
        }
        metrics
    }
}

impl Cell {
    /// Returns the cell's value on the axis `key`, if it has that axis.
    pub fn axis(&self, key: &str) -> Option<&str> {
        self.axes.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub fn trials(&self) -> usize {
        self.statuses.len()
    }

    pub fn count(&self, status: Status) -> u64 {
        self.statuses.iter().filter(|&&other| other == status).count() as u64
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

    /// Copies the given `trials` into a new cell, with only the columns that a test needs. The copy
    /// has no budgets of evaluations, and is not marked as deterministic.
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
            times: TrialTimes::under(self.times.limits),
            ..Self::default()
        }
    }

    /// Adds a trial. `fields` say where the value of each measure stands in its outcome.
    pub fn push(&mut self, instance: u32, seed: u32, outcome: &Outcome, fields: &[OutcomeField]) {
        self.instances.push(instance);
        self.seeds.push(seed);
        self.statuses.push(outcome.status);
        self.evaluations.push(OutcomeField::Evaluations.read(outcome));
        for (values, field) in self.values.iter_mut().zip(fields) {
            values.push(field.read(outcome));
        }
    }

    /// Whether some trial says that it was, or was not, solved. `Exhausted` says the latter.
    pub fn tells_success(&self) -> bool {
        let tells = |status| matches!(status, Status::Solved | Status::Exhausted);
        self.statuses.iter().any(|&status| tells(status) || self.success.include(status))
    }

    /// Lists each instance with the range of its trials.
    pub fn by_instance(&self) -> impl Iterator<Item = (u32, Range<usize>)> {
        self.instances.chunk_by(|a, b| a == b).scan(0, |end, run| {
            *end += run.len();
            Some((run[0], *end - run.len()..*end))
        })
    }

    /// The budget on an instance, if that is below the cell's largest.
    pub fn smaller_budget(&self, instance: u32) -> Option<f64> {
        self.instance_budgets.get(&instance).copied().filter(|&budget| Some(budget) < self.budget)
    }

    pub fn has_several_instances(&self) -> bool {
        // The trials are sorted by instance.
        self.instances.first() != self.instances.last()
    }

    /// Whether the solver finds the same solution every time: it is deterministic, and no trial
    /// timed out or crashed.
    pub fn is_fixed(&self) -> bool {
        let may_vary = |status: &Status| matches!(status, Status::Timeout | Status::Failed);
        self.deterministic && !self.statuses.iter().any(may_vary)
    }

    /// Whether `values`, one for each trial, are a known constant. A fixed strategy's score on
    /// random samples is never one, nor is a time.
    pub fn is_constant(
        &self,
        measure: Option<&Metric>,
        mut values: impl Iterator<Item = f64>,
    ) -> bool {
        let varies_by_itself = measure.is_some_and(Metric::varies_by_itself);
        let first = values.next();
        self.is_fixed()
            && !varies_by_itself
            && first.is_some()
            && values.all(|value| Some(value) == first)
    }
}

/// Orders the metrics that a program reports, where nothing declares their order. The lowest key
/// becomes the primary metric: a result goes before a training score, that before a number of
/// unknown meaning, and that before a time.
fn precedence(metric: &Metric) -> u8 {
    match metric.direction_source {
        DirectionSource::Declared | DirectionSource::Sole => 0,
        DirectionSource::Name if names_time(&metric.name) => 3,
        DirectionSource::Name => u8::from(names_training(&metric.name)),
        DirectionSource::Unknown => 2,
    }
}
