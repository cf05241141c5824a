//! Trials in columns, whether trialgrid ran them or somebody else.

use std::ops::Range;

use crate::experiment::Settings;
use crate::model::{Samples, Status};
use crate::registry::SharedProblem;

/// Stands for the seed of a trial that has none, and so cannot be paired.
pub const NO_SEED: u32 = u32::MAX;

#[derive(Default)]
pub struct Dataset {
    pub title: String,
    pub settings: Settings,
    pub problems: Vec<ProblemData>,
    /// What a reader must know about the data as a whole.
    pub notes: Vec<String>,
    /// Likely mistakes in the experiment.
    pub warnings: Vec<String>,
}

#[derive(Default)]
pub struct ProblemData {
    pub label: String,
    /// The label without axis values: problems that share it are one family.
    pub name: String,
    pub size: Option<f64>,
    pub has_success: bool,
    /// What the blocks of a cell are made of.
    pub samples: Option<Samples>,
    /// An earlier problem has the very same trials.
    pub repeats: bool,
    /// The numeric columns. The first is always `cost`.
    pub measures: Vec<Measure>,
    /// The measures that are compared unless the user chooses.
    pub usual_measures: Vec<usize>,
    pub cells: Vec<Cell>,
    /// Where a stopping rule ran: what it saw.
    pub monitor: Option<super::adaptive::Monitor>,
}

#[derive(Clone)]
pub struct Measure {
    pub name: String,
    pub maximize: bool,
    /// Its mean is the question, not its ranks.
    pub by_mean: bool,
}

/// The trials of one solver on one problem, sorted by instance and then by seed or repetition.
#[derive(Default)]
pub struct Cell {
    pub label: String,
    /// The label without axis values.
    pub solver: String,
    pub axes: Vec<(String, String)>,
    /// Declared so: never inferred from results that happen to be equal.
    pub deterministic: bool,
    pub budget: Option<f64>,
    pub instances: Vec<u32>,
    pub seeds: Vec<u32>,
    pub statuses: Vec<Status>,
    /// Here and in `values`, NaN is a missing value.
    pub evaluations: Vec<f64>,
    /// For each measure, a value for each trial.
    pub values: Vec<Vec<f64>>,
    /// For each measure of a fixed strategy, its mean in each block of samples; or empty.
    pub blocks: Vec<Vec<f64>>,
    /// A sample of the trials' improvement traces.
    pub traces: Vec<Vec<(u64, f64)>>,
    /// The mean over the trials.
    pub cpu_seconds: Option<f64>,
    pub example: Option<Example>,
}

/// A solution to show.
pub struct Example {
    pub trial: String,
    pub solution: String,
    /// The instance that it belongs to, which can draw it.
    pub instance: SharedProblem,
}

/// What can be compared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Metric {
    Success,
    /// Evaluations until success.
    Effort,
    Measure(usize),
}

impl Measure {
    /// Rates and expected values are averages by nature, and more wins are better.
    pub fn named(name: &str) -> Self {
        let average = matches!(name.trim_start_matches("exact_"), "win_rate" | "ev");
        let by_mean = average || matches!(name, "push_rate" | "loss_rate");
        Self { name: name.to_owned(), maximize: average, by_mean }
    }
}

impl ProblemData {
    /// Where there is an `ev`, cost is only its negative; and exact values only repeat `regret`.
    pub fn choose_usual_measures(&mut self) {
        let place = |name: &str| {
            let index = self.measures.iter().position(|measure| measure.name == name);
            index.filter(|&index| self.has(Metric::Measure(index)))
        };
        let has_ev = place("ev").is_some();
        self.usual_measures = match has_ev {
            true => ["ev", "win_rate", "regret"].into_iter().filter_map(place).collect(),
            false => (0..self.measures.len()).collect(),
        };
        self.measures[0].by_mean = has_ev;
    }

    pub fn metric_name(&self, metric: Metric) -> &str {
        match metric {
            Metric::Success => "success",
            Metric::Effort => "evaluations",
            Metric::Measure(index) => &self.measures[index].name,
        }
    }

    pub fn measure(&self, metric: Metric) -> Option<&Measure> {
        match metric {
            Metric::Measure(index) => Some(&self.measures[index]),
            Metric::Success | Metric::Effort => None,
        }
    }

    pub fn maximizes(&self, metric: Metric) -> bool {
        match metric {
            Metric::Success => true,
            Metric::Effort => false,
            Metric::Measure(index) => self.measures[index].maximize,
        }
    }

    pub fn has(&self, metric: Metric) -> bool {
        let any = |column: &[f64]| column.iter().any(|value| !value.is_nan());
        match metric {
            Metric::Success => self.has_success,
            Metric::Effort => {
                self.has_success && self.cells.iter().any(|cell| any(&cell.evaluations))
            }
            Metric::Measure(index) => self.cells.iter().any(|cell| any(&cell.values[index])),
        }
    }

    fn metrics_with(&self, measures: impl Iterator<Item = usize>) -> Vec<Metric> {
        let all =
            [Metric::Success, Metric::Effort].into_iter().chain(measures.map(Metric::Measure));
        all.filter(|&metric| self.has(metric)).collect()
    }

    pub fn all_metrics(&self) -> Vec<Metric> {
        self.metrics_with(0..self.measures.len())
    }

    /// The metrics named in `chosen`, or else the usual ones. The first one ranks the solvers.
    pub fn metrics(&self, chosen: &[String]) -> Vec<Metric> {
        if chosen.is_empty() {
            return self.metrics_with(self.usual_measures.iter().copied());
        }
        let mut metrics = self.all_metrics();
        let place =
            |metric: &Metric| chosen.iter().position(|name| name == self.metric_name(*metric));
        metrics.retain(|metric| place(metric).is_some());
        metrics.sort_by_key(place);
        metrics
    }
}

impl Cell {
    pub fn trials(&self) -> usize {
        self.statuses.len()
    }

    pub fn count(&self, status: Status) -> u64 {
        self.statuses.iter().filter(|&&own| own == status).count() as u64
    }

    /// Each instance, and where its trials are.
    pub fn by_instance(&self) -> impl Iterator<Item = (u32, Range<usize>)> {
        self.instances.chunk_by(|a, b| a == b).scan(0, |end, run| {
            *end += run.len();
            Some((run[0], *end - run.len()..*end))
        })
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
    /// random hands is none.
    pub fn is_constant(
        &self,
        measure: Option<&Measure>,
        mut values: impl Iterator<Item = f64>,
    ) -> bool {
        let sampled =
            measure.is_some_and(|measure| measure.by_mean && !measure.name.starts_with("exact_"));
        let first = values.next();
        self.is_fixed() && !sampled && first.is_some() && values.all(|value| Some(value) == first)
    }
}
