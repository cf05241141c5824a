//! Reads the results of microbenchmark tools: Google Benchmark, JMH, Go and pytest-benchmark.
//!
//! Each tool has a reader that gives a [`Suite`], the benchmarks of one file. Its values are in
//! fixed units, whatever the file used. The tool's means and deviations count only where the raw
//! repetitions are missing. `trials` then turns the suite into trials of solvers on problems.

mod go;
mod google;
mod jmh;
mod pytest;
mod trials;

use std::collections::HashMap;

pub use go::read as read_go;

use crate::analysis::dataset::SourceRole;
use crate::model::Metric;
use crate::model::metric::{Direction, DirectionSource};
use crate::text::{OptionalColumn, Sheet, SheetRow};

/// The benchmarks of one file.
#[derive(Default)]
pub struct Suite {
    /// What the file is, to follow "read as" in the output.
    pub form: &'static str,
    /// The flags that make the tool write several raw repetitions of each benchmark.
    advice: &'static str,
    /// Lines for the output that say what counts as a trial, and which units the metrics have.
    explanation: Vec<SourceRole>,
    metrics: Vec<Metric>,
    benchmarks: Vec<SuiteBenchmark>,
    /// The index in `benchmarks` for each package and full name.
    benchmark_indices: HashMap<(String, String), usize>,
}

/// What a tool calls a benchmark.
#[derive(Default)]
struct BenchmarkName {
    /// The name with its parameters, as the tool prints it.
    full: String,
    /// The name without its parameters.
    family: String,
    package: String,
    parameters: Vec<(String, String)>,
}

struct SuiteBenchmark {
    name: BenchmarkName,
    /// For each repetition, pairs of an index in [`Suite::metrics`] and a value. A crash has none.
    runs: Vec<Vec<(usize, f64)>>,
    /// The aggregates of all metrics, once for each time that the file lists the benchmark.
    summaries: Vec<Vec<RunAggregate>>,
}

/// The mean and the standard deviation of one metric over `count` repetitions.
#[derive(Clone, Copy)]
struct RunAggregate {
    metric: usize,
    count: usize,
    mean: f64,
    /// NaN if it is not known.
    deviation: f64,
}

/// Reads a table as a suite, or returns `None` if its columns are not those of a known tool.
/// `asked_for` are the metrics that flags name.
pub fn read_table(sheet: &Sheet<'_>, asked_for: &[String]) -> Result<Option<Suite>, String> {
    let has = |titles: &[&str]| titles.iter().all(|title| sheet.keys.contains(&Sheet::key(title)));
    Ok(if has(&["name", "iterations", "real_time", "cpu_time", "time_unit"]) {
        Some(google::read(sheet, asked_for)?)
    } else if has(&["benchmark", "mode", "samples", "score", "unit"])
        || has(&["benchmark", "mode", "primaryMetric.score", "primaryMetric.scoreUnit"])
    {
        Some(jmh::read(sheet)?)
    } else if has(&["name", "stats.mean", "stats.rounds"])
        || has(&["name", "mean", "stddev", "iqr", "rounds"])
    {
        Some(pytest::read(sheet)?)
    } else {
        None
    })
}

impl Suite {
    /// Starts an empty suite. `trial` says what counts as a trial, and `units` what the metrics are
    /// measured in.
    fn new(form: &'static str, advice: &'static str, trial: &str, units: &str) -> Self {
        let explanation = SourceRole::list(&[("trials", trial), ("units", units)]);
        Self { form, advice, explanation, ..Self::default() }
    }

    /// Returns the benchmark of this name, and adds it if it is new.
    fn benchmark(&mut self, name: BenchmarkName) -> &mut SuiteBenchmark {
        let next = self.benchmarks.len();
        let index = *self
            .benchmark_indices
            .entry((name.package.clone(), name.full.clone()))
            .or_insert(next);
        if index == next {
            self.benchmarks.push(SuiteBenchmark { name, runs: Vec::new(), summaries: Vec::new() });
        }
        &mut self.benchmarks[index]
    }

    /// Returns the index of a metric. If it is new, `describe` gives its definition.
    fn metric(&mut self, name: &str, describe: impl FnOnce() -> Metric) -> usize {
        self.metrics.iter().position(|metric| metric.name == name).unwrap_or_else(|| {
            self.metrics.push(describe());
            self.metrics.len() - 1
        })
    }

    /// Returns the index of a metric that depends on a clock: a time or a throughput.
    fn clocked(&mut self, name: &str, direction: Direction) -> usize {
        self.metric(name, || Metric {
            direction,
            direction_source: DirectionSource::Declared,
            is_clocked: true,
            ..Metric::lower(name)
        })
    }
}

/// Returns the columns whose titles start with `prefix`, each with the rest of its title.
fn columns_under<'a>(sheet: &'a Sheet<'_>, prefix: &str) -> Vec<(&'a str, usize)> {
    let titles = sheet.titles.iter().zip(0..);
    let rest = |title: &'a str| {
        let (start, rest) = title.split_at_checked(prefix.len())?;
        start.eq_ignore_ascii_case(prefix).then_some(rest)
    };
    titles.filter_map(|(title, column)| Some((rest(title)?, column))).collect()
}

fn parameters_in(row: &SheetRow<'_>, columns: &[(&str, usize)]) -> Vec<(String, String)> {
    let pairs = columns.iter().map(|&(key, column)| (key, row.text(Some(column))));
    let filled = pairs.filter(|(_, value)| !value.is_empty());
    filled.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

/// Parses a cell that holds a JSON array. A missing cell gives an empty vector.
fn array_in<T: serde::de::DeserializeOwned>(
    row: &SheetRow<'_>,
    column: OptionalColumn,
) -> Result<Vec<T>, String> {
    let parse = |cell| serde_json::from_str(cell).map_err(|_| row.error(column, "export it again"));
    row.value(column).map_or(Ok(Vec::new()), parse)
}

/// Multiplies `value` by a factor between units. The factor or its reciprocal is rounded first,
/// since it should be a whole number but comes from inexact ones such as 1e-6 * 1e9.
fn scaled(value: f64, factor: f64) -> f64 {
    if factor < 1.0 { value / factor.recip().round() } else { value * factor.round() }
}
