//! The extra data that trialgrid puts under the key `trialgrid` when it exports results in
//! IOHprofiler's format. That format has no place for seeds, statuses, names of instances or
//! targets, and other readers ignore the key.
//!
//! The export builds a [`Supplement`] with `new` and `describe`. The import calls `add` to restore
//! the trials. A *cell* is the trials of one solver on one problem. A *scenario* is IOHprofiler's
//! list of the runs in one dimension. The fields are stored, so their names must not change.

use serde::{Deserialize, Serialize};

use super::{IohRun, TraceSettings};
use crate::analysis::dataset::{Cell, GapRule, ProblemData};
use crate::analysis::distinct;
use crate::experiment::{
    AnalysisSettings, AnytimeSettings, InstanceCell, ProblemCell, ScaleSetting, Targets,
};
use crate::import::pool::{ImportedTrial, Seed, TrialPool};
use crate::model::metric::{CompareBy, Direction, GAP, MetricRole};
use crate::model::{Clock, Meter, Metric, Status, Successes, SuiteEntry};

#[derive(Serialize, Deserialize)]
pub struct Supplement {
    /// The index of this file's solver among the experiment's solvers.
    solver: usize,
    analysis: ExportedAnalysis,
    cells: Vec<CellPart>,
}

/// The experiment's `[analysis]` settings, apart from those kept with the metrics and the targets.
#[derive(Serialize, Deserialize)]
struct ExportedAnalysis {
    alpha: f64,
    metrics: Vec<String>,
    baseline: Option<String>,
    margins: Vec<(String, f64)>,
    scale: ScaleSetting,
    success: Successes,
    budgets: Vec<f64>,
}

/// The trials of the solver on one problem.
#[derive(Serialize, Deserialize)]
struct CellPart {
    /// The index of the problem among the experiment's problems.
    place: usize,
    problem: String,
    size: Option<f64>,
    has_success: bool,
    deterministic: bool,
    targets: Targets,
    metrics: Vec<MetricPart>,
    instances: Vec<InstancePart>,
    trials: Vec<TrialPart>,
}

#[derive(Serialize, Deserialize)]
struct MetricPart {
    name: String,
    /// The metric is the distance of the cost from the best known value.
    is_gap: bool,
    /// It is known whether higher or lower is better.
    is_declared: bool,
    higher_is_better: bool,
    by_mean: bool,
    is_sampled: bool,
    is_primary: bool,
    is_compared: bool,
}

#[derive(Serialize, Deserialize)]
struct InstancePart {
    name: String,
    /// The evaluation count at which the analysis of the instance's traces ends.
    horizon: Option<f64>,
    budget: Option<f64>,
    best_known: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct TrialPart {
    /// The index in the cell's `instances`.
    instance: usize,
    seed: u32,
    status: String,
    evaluations: Option<f64>,
    /// The value of each of the cell's `metrics`, or `None` where it is not finite.
    values: Vec<Option<f64>>,
    /// The index of the trial's scenario and that of its run there, or `None` if it has no cost.
    run: Option<[usize; 2]>,
}

impl Supplement {
    pub fn new(solver: usize, settings: &AnalysisSettings) -> Self {
        // The files hold no times.
        let is_timed =
            |name: &str| Clock::named(name).is_some() || name == Meter::Seconds.score_name();
        let analysis = ExportedAnalysis {
            alpha: settings.alpha,
            metrics: settings.metrics.iter().filter(|name| !is_timed(name)).cloned().collect(),
            baseline: settings.baseline.clone(),
            margins: settings
                .margins
                .iter()
                .filter(|margin| !is_timed(&margin.0))
                .cloned()
                .collect(),
            scale: settings.scale,
            success: settings.success,
            budgets: settings.anytime.budgets(Meter::Evaluations).to_vec(),
        };
        Self { solver, analysis, cells: Vec::new() }
    }

    /// Adds a cell of the problem with the index `place`. `runs` has, for each trial, the scenario
    /// and the run under which it is exported. `planned` is the problem's definition, and `data`
    /// its results.
    pub fn describe(
        &mut self,
        (place, planned, data): (usize, &ProblemCell, &ProblemData),
        cell: &Cell,
        anytime: &AnytimeSettings,
        runs: &[Option<[usize; 2]>],
    ) {
        let finite = |number: f64| number.is_finite().then_some(number);
        // The files hold no times, and the import works out the anytime scores from the traces.
        let is_kept =
            |&index: &usize| !data.measures[index].is_timed() && !data.measures[index].is_anytime();
        let measures: Vec<usize> = (0..data.measures.len()).filter(is_kept).collect();
        let instance = |(number, instance): (u32, &InstanceCell)| InstancePart {
            name: instance.name.clone(),
            horizon: anytime.horizon(planned, instance, Meter::Evaluations),
            budget: cell.smaller_budget(number).or(cell.budget),
            // The import can only work out the usual gap to a best known value, so suites get none.
            best_known: instance.best_known.filter(|_| data.suite.is_none()),
        };
        let trial = |(trial, &run): (usize, _)| TrialPart {
            instance: cell.instances[trial] as usize,
            seed: cell.seeds[trial],
            status: cell.statuses[trial].name().to_owned(),
            evaluations: finite(cell.evaluations[trial]),
            values: measures.iter().map(|&index| finite(cell.values[index][trial])).collect(),
            run,
        };
        self.cells.push(CellPart {
            place,
            problem: data.label.clone(),
            size: data.size,
            has_success: data.has_success,
            deterministic: cell.deterministic,
            targets: data.targets.clone(),
            metrics: measures.iter().map(|&index| MetricPart::of(&data.measures[index])).collect(),
            instances: (0..).zip(planned.instances.iter()).map(instance).collect(),
            trials: runs.iter().enumerate().map(trial).collect(),
        });
    }

    /// Returns a sort key for the file, so that problems and solvers are read in the experiment's
    /// order.
    pub(super) fn order(&self) -> [usize; 2] {
        [self.cells.first().map_or(0, |cell| cell.place), self.solver]
    }

    pub(super) fn settings(&self) -> AnalysisSettings {
        let ExportedAnalysis { alpha, metrics, baseline, margins, scale, success, budgets } =
            &self.analysis;
        AnalysisSettings {
            // The value comes from a file, which may have been edited.
            alpha: alpha.clamp(1e-9, 0.5),
            metrics: metrics.clone(),
            baseline: baseline.clone(),
            margins: margins.clone(),
            scale: *scale,
            success: *success,
            anytime: AnytimeSettings::with_budgets(budgets.clone()),
            ..AnalysisSettings::default()
        }
    }

    /// Adds the trials to the pool. Returns `None` if they do not match the runs of the
    /// `scenarios`.
    pub(super) fn add(
        &self,
        solver: &str,
        scenarios: &[Vec<IohRun>],
        suite: Option<SuiteEntry>,
        pool: &mut TrialPool,
    ) -> Option<()> {
        let referenced_runs =
            self.cells.iter().flat_map(|cell| &cell.trials).filter_map(|trial| trial.run);
        // The trials must refer to as many different runs as the files have.
        if distinct(referenced_runs).len() != scenarios.iter().map(Vec::len).sum::<usize>() {
            return None;
        }
        for cell in &self.cells {
            for trial in &cell.trials {
                let (instance, seed) =
                    (cell.instances.get(trial.instance)?, trial.seed.to_string());
                let entry = ImportedTrial {
                    problem: &cell.problem,
                    solver,
                    instance: &instance.name,
                    seed: Seed::Given(&seed),
                    status: Status::named(&trial.status)?,
                    evaluations: trial
                        .evaluations
                        .filter(|&count| count >= 0.0)
                        .unwrap_or(f64::NAN),
                    budget: instance.budget,
                    size: cell.size,
                    ..ImportedTrial::default()
                };
                let values = trial.values.iter().map(|value| value.unwrap_or(f64::NAN));
                let values: Vec<_> =
                    cell.metrics.iter().map(|metric| metric.name.as_str()).zip(values).collect();
                let descent = match trial.run {
                    Some([scenario, run]) => scenarios.get(scenario)?.get(run)?.descent.clone(),
                    None => Vec::new(),
                };
                let added = pool.add_run(&entry, &values, descent);
                added.cell.deterministic = cell.deterministic;
                let anytime = added.anytime.get_or_insert_with(|| {
                    cell.describe_problem(added.problem, suite);
                    let (targets, budgets) =
                        (Some(cell.targets.clone()), self.analysis.budgets.clone());
                    TraceSettings { targets, budgets, ..TraceSettings::default() }
                });
                // The best known value is noted once, at the first trial on each instance.
                if anytime.horizons.insert(added.instance, instance.horizon).is_none() {
                    note_best_known(added.problem, added.instance, instance.best_known);
                }
            }
        }
        Some(())
    }
}

impl MetricPart {
    fn of(metric: &Metric) -> Self {
        Self {
            name: metric.name.clone(),
            is_gap: metric.is_gap(),
            is_declared: metric.has_direction(),
            higher_is_better: metric.direction == Direction::Higher,
            by_mean: metric.compare_by == CompareBy::Mean,
            is_sampled: metric.is_sampled,
            is_primary: metric.role == MetricRole::Primary,
            is_compared: metric.role != MetricRole::Recorded,
        }
    }

    fn metric(&self) -> Metric {
        let mut metric = match () {
            () if self.is_gap && self.name == GAP => Metric::gap(),
            () if !self.is_declared => Metric::undeclared(&self.name),
            () if self.higher_is_better => Metric::higher(&self.name),
            () => Metric::lower(&self.name),
        };

        metric.compare_by = if self.by_mean { CompareBy::Mean } else { CompareBy::Ranks };
        metric.is_sampled = self.is_sampled;
        metric.role = match (self.is_primary, self.is_compared) {
            (true, _) => MetricRole::Primary,
            (false, true) => MetricRole::Compared,
            (false, false) => MetricRole::Recorded,
        };
        metric
    }
}

impl CellPart {
    fn describe_problem(&self, problem: &mut ProblemData, suite: Option<SuiteEntry>) {
        (problem.suite, problem.has_success) = (suite, self.has_success);
        for measure in &mut problem.measures {
            if let Some(exported) =
                self.metrics.iter().find(|exported| exported.name == measure.name)
            {
                *measure = exported.metric();
            }
        }
    }
}

fn note_best_known(problem: &mut ProblemData, instance: u32, value: Option<f64>) {
    // The first measure of a problem is always its cost.
    let direction = problem.measures[0].direction;
    let known = &mut problem.known_instances;
    known.resize(known.len().max(instance as usize + 1), Default::default());
    known[instance as usize].best_known = value.map(|value| (value, GapRule::Usual(direction)));
}
