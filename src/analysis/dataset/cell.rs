//! The trials of one *cell*, which is one configuration of a solver on one problem, in columns. The
//! parent module explains the other terms.

use std::collections::HashMap;
use std::ops::Range;

use super::seeds::Seeds;
use crate::analysis::anytime::Attainment;
use crate::analysis::claims::Claims;
use crate::analysis::names::CellName;
use crate::analysis::times::TrialTimes;
use crate::model::metric::OutcomeField;
use crate::model::{Metric, Outcome, RecordedCurve, Status, Successes};
use crate::registry::SharedProblem;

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
    /// A value for each of `Dataset::parameters`, which is empty unless all trials have the same.
    pub parameters: Vec<Box<str>>,
    /// The statuses that count as a success.
    pub success: Successes,
    /// Whether the solver is declared deterministic. This is never inferred from equal results.
    pub deterministic: bool,
    /// The budget of evaluations, or the largest one if it differs by instance.
    pub budget: Option<f64>,
    /// The budgets of single instances, where they differ from `budget`.
    pub instance_budgets: HashMap<u32, f64>,
    /// The number of each trial's instance, which indexes `ProblemData::known_instances`.
    pub instances: Vec<u32>,
    /// Trials of two cells are paired if they have the same instance and the same number here,
    /// unless it is [`NO_SEED`](super::NO_SEED).
    pub seeds: Seeds,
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
            seeds: pick(&self.seeds, trials).into(),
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
