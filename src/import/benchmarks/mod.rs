//! The results of benchmark tools. Each tool's reader gives a [`Suite`], in units that do not depend
//! on the file, and without the tool's rows of aggregates. `trials` then adds it to the pool.

mod go;
mod google;
mod jmh;
mod pytest;
mod trials;

use std::collections::HashMap;

pub use go::read as read_go;

use crate::analysis::dataset::Part;
use crate::model::Metric;
use crate::model::metric::{Authority, Direction};
use crate::text::{OptionalColumn, Row, Sheet};

#[derive(Default)]
pub struct Suite {
    /// To follow "read as".
    pub form: &'static str,
    /// How the tool is made to write several raw repetitions of each benchmark.
    advice: &'static str,
    /// What a trial is, and which units the metrics have.
    explanation: Vec<Part>,
    metrics: Vec<Metric>,
    benchmarks: Vec<SuiteBenchmark>,
    /// The place of each benchmark, by its package and its name.
    places: HashMap<(String, String), usize>,
}

/// What a tool calls a benchmark.
#[derive(Default)]
struct BenchmarkName {
    /// With its parameters, as the tool prints it.
    full: String,
    /// Without them.
    family: String,
    package: String,
    parameters: Vec<(String, String)>,
}

struct SuiteBenchmark {
    name: BenchmarkName,
    /// For each repetition, the place and the value of each metric. A crash has none.
    runs: Vec<Vec<(usize, f64)>>,
    /// What the file has in place of repetitions, for each time that it has the benchmark.
    summaries: Vec<Vec<RunAggregate>>,
}

#[derive(Clone, Copy)]
struct RunAggregate {
    metric: usize,
    count: usize,
    mean: f64,
    /// NaN if it is not known.
    deviation: f64,
}

/// The suite in a table, if that has the columns of one of the tools.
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
    fn new(form: &'static str, advice: &'static str, trial: &str, units: &str) -> Self {
        let explanation = Part::list(&[("trials", trial), ("units", units)]);
        Self { form, advice, explanation, ..Self::default() }
    }

    fn benchmark(&mut self, name: BenchmarkName) -> &mut SuiteBenchmark {
        let next = self.benchmarks.len();
        let place = *self.places.entry((name.package.clone(), name.full.clone())).or_insert(next);
        if place == next {
            self.benchmarks.push(SuiteBenchmark { name, runs: Vec::new(), summaries: Vec::new() });
        }
        &mut self.benchmarks[place]
    }

    /// The place of a metric, which `describe` gives if it is new.
    fn metric(&mut self, name: &str, describe: impl FnOnce() -> Metric) -> usize {
        self.metrics.iter().position(|metric| metric.name == name).unwrap_or_else(|| {
            self.metrics.push(describe());
            self.metrics.len() - 1
        })
    }

    /// The place of a time or a throughput.
    fn clocked(&mut self, name: &str, direction: Direction) -> usize {
        self.metric(name, || Metric {
            direction,
            authority: Authority::Declared,
            is_clocked: true,
            ..Metric::lower(name)
        })
    }
}

/// The columns whose titles start with `prefix`, each with the rest of its title.
fn columns_under<'a>(sheet: &'a Sheet<'_>, prefix: &str) -> Vec<(&'a str, usize)> {
    let titles = sheet.titles.iter().zip(0..);
    let rest = |title: &'a str| {
        let (start, rest) = title.split_at_checked(prefix.len())?;
        start.eq_ignore_ascii_case(prefix).then_some(rest)
    };
    titles.filter_map(|(title, column)| Some((rest(title)?, column))).collect()
}

fn parameters_in(row: &Row<'_>, columns: &[(&str, usize)]) -> Vec<(String, String)> {
    let pairs = columns.iter().map(|&(key, column)| (key, row.text(Some(column))));
    let filled = pairs.filter(|(_, value)| !value.is_empty());
    filled.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

/// A cell that was an array in JSON.
fn array_in<T: serde::de::DeserializeOwned>(
    row: &Row<'_>,
    column: OptionalColumn,
) -> Result<Vec<T>, String> {
    let parse = |cell| serde_json::from_str(cell).map_err(|_| row.error(column, "export it again"));
    row.value(column).map_or(Ok(Vec::new()), parse)
}

/// `value` times `factor`, without the error of a factor such as 1e-6 / 1e-9.
fn scaled(value: f64, factor: f64) -> f64 {
    if factor < 1.0 { value / factor.recip().round() } else { value * factor.round() }
}
