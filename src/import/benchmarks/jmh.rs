//! Reads the results of JMH, the Java Microbenchmark Harness, into a [`Suite`] of benchmarks.
//!
//! Both its JSON and its CSV arrive here as a table with a row for each benchmark. The JSON has the
//! value of each iteration. The CSV has only a mean and an error, from which the standard deviation
//! is worked out.

use super::{BenchmarkName, RunAggregate, Suite, array_in, columns_under, parameters_in, scaled};
use crate::model::metric::Direction;
use crate::stats::distribution::t_critical;
use crate::text::{Sheet, in_seconds};

/// JMH's error is half the width of a t interval at 99.9%.
const ALPHA_OF_ERROR: f64 = 0.001;

pub fn read(sheet: &Sheet<'_>) -> Result<Suite, String> {
    let mut suite = Suite::new(
        "results of JMH",
        "-rf json",
        "the measured iterations of all forks, without secondary results",
        "a throughput is in ops/s, and a time in ns/op",
    );
    let json_or_csv = |json, csv| Ok::<_, String>(sheet.column(json)?.or(sheet.column(csv)?));
    let score = json_or_csv("primaryMetric.score", "Score")?;
    let unit = json_or_csv("primaryMetric.scoreUnit", "Unit")?;
    let (raw, histograms) =
        (sheet.column("primaryMetric.rawData")?, sheet.column("primaryMetric.rawDataHistogram")?);
    let (error, samples) = (sheet.column("Score Error (99.9%)")?, sheet.column("Samples")?);
    let (name, mode) = (sheet.column("Benchmark")?, sheet.column("Mode")?);
    let threads = sheet.column("Threads")?;
    let parameters = [columns_under(sheet, "params."), columns_under(sheet, "Param: ")].concat();
    sheet.for_each_row(|row| {
        let family = row.text(name).to_owned();
        // A name with a colon marks a secondary result, such as a profiler's or a percentile.
        if family.contains(':') {
            return Ok(());
        }
        let nanoseconds = |unit: &str| in_seconds(unit).map(|seconds| seconds * 1e9);
        let (metric, factor) = match row.text(unit).split_once('/') {
            Some(("ops", time)) if let Some(seconds) = in_seconds(time) => {
                (suite.clocked("ops/s", Direction::Higher), seconds.recip())
            }
            Some((time, "op")) if let Some(factor) = nanoseconds(time) => {
                (suite.clocked("ns/op", Direction::Lower), factor)
            }
            _ => return Err(row.error(unit, "write a unit of JMH's, such as ops/s or ns/op")),
        };
        let mut parameters = parameters_in(row, &parameters);
        // One benchmark may be run in several modes, and with several numbers of threads. These
        // become parameters where they differ from JMH's defaults.
        for (key, column, default) in [("mode", mode, "thrpt"), ("threads", threads, "1")] {
            let value = row.value(column).filter(|&value| value != default);
            parameters.extend(value.map(|value| (key.to_owned(), value.to_owned())));
        }
        let full = super::trials::label(&family, &parameters);
        let benchmark =
            suite.benchmark(BenchmarkName { full, family, parameters, ..BenchmarkName::default() });
        let mut values = array_in::<Vec<f64>>(row, raw)?.concat();
        // In sampling mode, each iteration is a histogram, and its mean counts as the result.
        for counts in array_in::<Vec<Vec<(f64, f64)>>>(row, histograms)?.concat() {
            let total: f64 = counts.iter().map(|(_, count)| count).sum();
            values.push(counts.iter().map(|(value, count)| value * count / total).sum());
        }
        benchmark.runs.extend(values.iter().map(|&value| vec![(metric, scaled(value, factor))]));
        if let Some(mean) = row.number(score)?.filter(|_| values.is_empty()) {
            let count = row.number(samples)?.unwrap_or(1.0);
            let error = row.number(error)?.filter(|_| count > 1.0);
            // The error is t * deviation / sqrt(count), which is solved here for the deviation.
            let deviation = error.map_or(f64::NAN, |error| {
                error * count.sqrt() / t_critical(ALPHA_OF_ERROR, count - 1.0)
            });
            let [mean, deviation] = [mean, deviation].map(|value| scaled(value, factor));
            benchmark.summaries.push(vec![RunAggregate {
                metric,
                count: count as usize,
                mean,
                deviation,
            }]);
        }
        Ok(())
    })?;
    Ok(suite)
}
