//! The columns of trials.csv and timings.csv, and the row of each stored trial.
//!
//! trials.csv has ten fixed columns, then the metrics, the parameters, the error and any texts.
//! Times differ from run to run, so they stand apart in timings.csv. Writing these rows is most of
//! the cost of a trivial trial. So the cells that all repetitions of a *series* (one solver
//! configuration on one instance) share are quoted only once.

use std::collections::BTreeSet;

use super::{Index, Record};
use crate::experiment::{InstanceCell, ProblemCell, Series, SolverCell};
use crate::model::metric::{OutcomeField, is_written_nan};
use crate::model::{DRAWING, ParamKey, PeakMemory, Samples, TrialId, Value};
use crate::sorting::StableSort;
use crate::text::CsvLine;

const FIXED: [&str; 10] = [
    "trial",
    "problem",
    "instance",
    "solver",
    "repetition",
    "seed",
    "status",
    "evaluations",
    "cost",
    "solution",
];
const TIMINGS_COLUMNS: [&str; 12] = [
    "trial",
    "problem",
    "solver",
    "cpu_seconds",
    "wall_seconds",
    "instance",
    "repetition",
    "seed",
    "status",
    "peak_memory_bytes",
    "budget.cpu_seconds",
    "budget.seconds",
];

/// The layout of one plan's trials.csv: every row has every column.
pub struct TrialColumns {
    /// The metrics that the problems declare, apart from the cost.
    metrics: Vec<String>,
    /// The metrics that only commands report.
    extras: Vec<String>,
    /// What the problems with a noisy cost call their samples, such as `hands`. Each has a column.
    samples: Vec<&'static str>,
    /// The names of the problems' parameters, and then those of the solvers'.
    problem_keys: Vec<&'static str>,
    solver_keys: Vec<&'static str>,
    /// The solver keys that belong to commands and functions.
    program_keys: BTreeSet<&'static str>,
    /// The names under which commands report only text.
    texts: Vec<String>,
    /// Whether timings.csv has the column `attempts`, since a solver has `retries`.
    has_attempts: bool,
}

impl TrialColumns {
    pub fn of(index: &Index<'_>) -> Self {
        let plan = index.plan;
        let mut metrics = Vec::new();
        let (mut problem_keys, mut solver_keys) = (BTreeSet::new(), BTreeSet::new());
        let (mut kinds, mut program_keys) = (BTreeSet::new(), BTreeSet::new());
        for problem in &plan.problems {
            problem_keys.extend(problem.params.iter().map(|(key, _)| key));
            // The first metric is the cost, which has a fixed column.
            for metric in &problem.metrics[1..] {
                if !metrics.contains(&metric.name) {
                    metrics.push(metric.name.clone());
                }
            }
            // The problems of one kind have the same solvers, and their instances the same
            // features.
            if kinds.insert(problem.kind) {
                let features = problem.instances.iter().take(1).flat_map(|i| i.problem.columns());
                problem_keys.extend(features.map(|(key, _)| key));
                for solver in problem.solvers.iter() {
                    let keys = || solver.params.iter().map(|(key, _)| key);
                    solver_keys.extend(keys());
                    program_keys.extend(keys().filter(|_| solver.traits.is_program()));
                }
            }
        }
        let mut solver_keys: Vec<_> = solver_keys.into_iter().collect();
        solver_keys.stable_sort_by_key(|key| ParamKey::of(key).is_of_budget());
        let samples: BTreeSet<_> =
            plan.problems.iter().filter_map(|problem| problem.samples).map(Samples::noun).collect();
        let is_numeric = |name: &String| metrics.contains(name) || index.extras.contains(name);
        let has_column = |name: &&String| !is_numeric(name) && *name != DRAWING;
        let texts = index.texts.iter().filter(has_column).cloned().collect();
        let extras =
            index.extras.iter().filter(|extra| !metrics.contains(extra)).cloned().collect();
        Self {
            metrics,
            extras,
            samples: samples.into_iter().collect(),
            problem_keys: problem_keys.into_iter().collect(),
            solver_keys,
            program_keys,
            texts,
            has_attempts: plan.solvers().any(|solver| solver.needs.retries > 0),
        }
    }

    pub fn names_of_timings(&self) -> impl Iterator<Item = &'static str> {
        TIMINGS_COLUMNS.into_iter().chain(self.has_attempts.then_some("attempts"))
    }

    /// Whether every release has written the column `name`.
    pub fn is_fixed(name: &str) -> bool {
        FIXED.contains(&name)
    }

    pub fn names(&self) -> Vec<String> {
        let plain = FIXED
            .into_iter()
            .chain(self.metrics.iter().map(String::as_str))
            .chain(self.samples.iter().copied());
        plain
            .map(str::to_owned)
            .chain(self.extras.iter().cloned())
            .chain(self.parameter_names())
            .chain(["error".into()])
            .chain(self.texts.iter().cloned())
            .collect()
    }

    pub fn parameter_names(&self) -> impl Iterator<Item = String> {
        let problem = self
            .problem_keys
            .iter()
            .map(|key| format!("problem.{}", key.trim_start_matches("params.")));
        let solver = self.solver_keys.iter().map(|&key| match key.trim_start_matches("params.") {
            _ if ParamKey::of(key).is_of_budget() => key.to_owned(),
            // A user's `params.function` keeps its prefix, as `function` has a column too.
            short if self.program_keys.contains(short) => format!("solver.{key}"),
            short => format!("solver.{short}"),
        });
        problem.chain(solver)
    }

    /// The values of the `problem.*` columns for one instance.
    pub fn problem_values(&self, problem: &ProblemCell, instance: &InstanceCell) -> Vec<String> {
        let features = instance.problem.columns();
        let feature = |key| features.iter().find(|feature| feature.0 == key).map(|f| &f.1);
        let value = |&key| feature(key).or(problem.params.get(key)).map(|value| shown(key, value));
        self.problem_keys.iter().map(|key| value(key).unwrap_or_default()).collect()
    }

    /// The values of the `solver.*` and `budget.*` columns. `evaluations` is the solver's budget on
    /// the instance, which matters where the budget depends on the instance's size.
    pub fn solver_values(&self, solver: &SolverCell, evaluations: Option<u64>) -> Vec<String> {
        let value = |key| match solver.params.get(key) {
            Some(Value::PerSize(_)) => evaluations.map(|count| count.to_string()),
            value => value.map(|value| shown(key, value)),
        };
        self.solver_keys.iter().map(|key| value(key).unwrap_or_default()).collect()
    }

    /// Prepares the cells that all rows of `series` share.
    pub fn rows<'a>(&'a self, series: Series<'a>) -> SeriesRows<'a> {
        let Series { problem, solver, instance } = series;
        let (mut names, mut problem_and_solver, mut params) =
            <(CsvLine, CsvLine, CsvLine)>::default();
        names.text(&problem.label).text(&instance.name).text(&solver.label);
        problem_and_solver.text(&problem.label).text(&solver.label);
        let solver_values = self.solver_values(solver, series.budget().evaluations);
        for value in self.problem_values(problem, instance).iter().chain(&solver_values) {
            params.text(value);
        }
        let fields = |names: &[String]| {
            names.iter().map(|name| OutcomeField::of(name, &problem.metrics)).collect()
        };
        let (metrics, extras) = (fields(&self.metrics), fields(&self.extras));
        let mut instance = CsvLine::default();
        instance.text(&series.instance.name);
        let mut time_limits = CsvLine::default();
        time_limits.compact(solver.budget.cpu_seconds).compact(solver.budget.seconds);
        SeriesRows {
            columns: self,
            series,
            key: series.key(),
            names,
            problem_and_solver,
            instance,
            params,
            time_limits,
            metrics,
            extras,
        }
    }
}

/// A parameter's value as its column has it. A list of names is a text with a line for each name.
/// These two keys show it on one line, and the others keep their line breaks.
fn shown(key: &str, value: &Value) -> String {
    let is_list = ["names", "argument_order"].contains(&key);
    if is_list { value.to_string().replace('\n', " ") } else { value.to_string() }
}

/// Writes the rows of one series.
pub struct SeriesRows<'a> {
    columns: &'a TrialColumns,
    series: Series<'a>,
    key: u64,
    /// The cells of the problem, the instance and the solver.
    names: CsvLine,
    problem_and_solver: CsvLine,
    instance: CsvLine,
    params: CsvLine,
    time_limits: CsvLine,
    /// How to read each of the columns' `metrics` and `extras` from an outcome.
    metrics: Vec<OutcomeField>,
    extras: Vec<OutcomeField>,
}

impl SeriesRows<'_> {
    pub fn are_of(&self, series: Series<'_>) -> bool {
        std::ptr::eq(self.series.solver, series.solver)
            && std::ptr::eq(self.series.instance, series.instance)
    }

    /// Writes a row of trials.csv.
    pub fn trial(&self, record: &Record, line: &mut CsvLine) {
        let Record { repetition, outcome, .. } = record;
        line.plain(&TrialId::new(self.key, *repetition).bytes()).append(&self.names);
        line.whole(Some((*repetition).into())).whole(Some(self.series.seed(*repetition).into()));
        line.plain(outcome.status.name().as_bytes()).whole(outcome.evaluations);
        line.compact(outcome.cost).text(&outcome.solution);
        let text_of = |name: &String| {
            outcome.details.texts.iter().find(|text| text.0 == *name).map(|text| text.1.as_str())
        };
        // Where others have a number, one trial may have a word such as `n/a`.
        let number_or_text = |line: &mut CsvLine, (name, field): (&String, &OutcomeField)| {
            match (text_of(name), field.read(outcome)) {
                (Some(text), _) => line.text(text),
                (None, value) if is_written_nan(value) => line.plain(b"NaN"),
                (None, value) => line.number(Some(value)),
            };
        };
        for metric in self.columns.metrics.iter().zip(&self.metrics) {
            number_or_text(line, metric);
        }
        for &noun in &self.columns.samples {
            let is_drawn =
                self.series.problem.samples.is_some_and(|samples| samples.noun() == noun);
            line.whole(outcome.samples.filter(|_| is_drawn));
        }
        for extra in self.columns.extras.iter().zip(&self.extras) {
            number_or_text(line, extra);
        }
        line.append(&self.params).text(&outcome.error);
        for name in &self.columns.texts {
            line.text(text_of(name).unwrap_or_default());
        }
    }

    /// Writes a row of timings.csv.
    pub fn timing(&self, record: &Record, line: &mut CsvLine) {
        let Record { repetition, outcome, .. } = record;
        line.plain(&TrialId::new(self.key, *repetition).bytes()).append(&self.problem_and_solver);
        line.seconds(record.cpu_nanos).seconds(record.wall_nanos).append(&self.instance);
        line.whole(Some((*repetition).into())).whole(Some(self.series.seed(*repetition).into()));
        line.plain(outcome.status.name().as_bytes())
            .whole(record.peak_memory.map(PeakMemory::bytes));
        line.append(&self.time_limits);
        if self.columns.has_attempts {
            line.whole(Some(record.attempts.into()));
        }
    }
}
