//! Reads the results of Google Benchmark into a [`Suite`] of benchmarks. Both its JSON and its CSV
//! arrive here as a table, with a row for each repetition or aggregate.

use super::{BenchmarkName, RunAggregate, Suite, scaled};
use crate::model::Metric;
use crate::model::metric::Direction;
use crate::text::{Sheet, in_seconds};

/// The endings that mark a row as a statistic of the repetitions, as in `BM_Sort_mean`.
const AGGREGATES: [&str; 6] = ["mean", "median", "stddev", "cv", "BigO", "RMS"];
/// These parts of a name say how a benchmark was run, and are no parameters of it.
const SETTINGS: [&str; 4] = ["iterations", "repeats", "min_time", "min_warmup_time"];
/// An aggregate's `iterations` are taken for its number of repetitions only up to this value.
const MAX_REPETITIONS: f64 = 100.0;
const TIMES: [&str; 2] = ["real_time", "cpu_time"];
const RATES: [&str; 2] = ["items_per_second", "bytes_per_second"];

/// Reads the times and the rates. A custom counter is read only if flags have `asked_for` it.
pub fn read(sheet: &Sheet<'_>, asked_for: &[String]) -> Result<Suite, String> {
    let mut suite = Suite::new(
        "results of Google Benchmark",
        "--benchmark_repetitions=10, and without --benchmark_report_aggregates_only",
        "the repetitions, without the rows of aggregates",
        "real_time and cpu_time are in nanoseconds",
    );
    // For each metric of the suite, this has its column and whether it is a time.
    let mut measured = Vec::new();
    for title in TIMES.into_iter().chain(RATES).chain(asked_for.iter().map(String::as_str)) {
        let Some(column) = sheet.column(title)? else { continue };
        let metric = match title {
            _ if TIMES.contains(&title) => suite.clocked(title, Direction::Lower),
            _ if RATES.contains(&title) => suite.clocked(title, Direction::Higher),
            _ => suite.metric(title, || Metric::undeclared(title)),
        };
        // A metric that is named twice gets its earlier index, and is not added again.
        if metric == measured.len() {
            measured.push((column, TIMES.contains(&title)));
        }
    }
    let [name, run_name, run_type, unit] =
        ["name", "run_name", "run_type", "time_unit"].map(|title| sheet.column(title));
    let (name, run_name, run_type, unit) = (name?, run_name?, run_type?, unit?);
    let (error, skipped) = (sheet.column("error_occurred")?, sheet.column("skipped")?);
    let (repetitions, iterations) = (sheet.column("repetitions")?, sheet.column("iterations")?);
    sheet.for_each_row(|row| {
        // Early versions, and the CSV format, mark an aggregate only by the end of its name.
        let title = row.text(name);
        let (full, aggregate) = match title.rsplit_once('_') {
            Some((stem, ending))
                if row.value(run_type).is_none() && AGGREGATES.contains(&ending) =>
            {
                (stem, Some(ending))
            }
            Some((stem, ending)) if row.text(run_type) == "aggregate" => {
                (row.value(run_name).unwrap_or(stem), Some(ending))
            }
            _ => (title, None),
        };
        if row.text(skipped) == "true" || !matches!(aggregate, None | Some("mean" | "stddev")) {
            return Ok(());
        }
        let benchmark = suite.benchmark(parse_name(full));
        // A run without values stands for a crash.
        if row.text(error) == "true" {
            benchmark.runs.push(Vec::new());
            return Ok(());
        }
        let unknown = || row.error(unit, "write ns, us, ms or s");
        let nanoseconds = in_seconds(row.text(unit)).ok_or_else(unknown)? * 1e9;
        let mut values = Vec::new();
        for (metric, &(column, is_time)) in measured.iter().enumerate() {
            let value = row.number(Some(column))?;
            let factor = if is_time { nanoseconds } else { 1.0 };
            values.extend(value.map(|value| (metric, scaled(value, factor))));
        }
        match aggregate {
            None => benchmark.runs.push(values),
            Some("mean") => {
                // Since version 1.5, the iterations of an aggregate are its repetitions. A large
                // count is taken for the real iterations that earlier versions wrote.
                let plausible_count =
                    row.number(iterations)?.filter(|&count| count <= MAX_REPETITIONS);
                let count = row.number(repetitions)?.or(plausible_count).unwrap_or(1.0) as usize;
                let summary =
                    |(metric, mean)| RunAggregate { metric, count, mean, deviation: f64::NAN };
                benchmark.summaries.push(values.into_iter().map(summary).collect());
            }
            // This is the `stddev` row, which follows the row of the means.
            Some(_) => {
                for summary in benchmark.summaries.last_mut().into_iter().flatten() {
                    let deviation = values.iter().find(|(metric, _)| *metric == summary.metric);
                    summary.deviation = deviation.map_or(f64::NAN, |&(_, value)| value);
                }
            }
        }
        Ok(())
    })?;
    Ok(suite)
}

/// Takes the arguments out of a name such as `BM_Sort/1024/threads:2`.
fn parse_name(full: &str) -> BenchmarkName {
    let (mut family, mut parameters) = (Vec::new(), Vec::new());
    for part in full.split('/') {
        let (key, value) = part.split_once(':').unwrap_or(("", part));
        if family.is_empty() || SETTINGS.contains(&key) || value.parse::<f64>().is_err() {
            family.push(part);
        } else {
            let numbered = format!("arg{}", parameters.len() + 1);
            parameters.push((if key.is_empty() { numbered } else { key.into() }, value.into()));
        }
    }
    BenchmarkName {
        full: full.to_owned(),
        family: family.join("/"),
        parameters,
        ..BenchmarkName::default()
    }
}
