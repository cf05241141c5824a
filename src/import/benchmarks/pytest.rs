//! Reads the results of pytest-benchmark into a [`Suite`] of benchmarks.
//!
//! Both its JSON and its CSV arrive here as a table with a row for each benchmark. The time of each
//! round is read where the file has it, and otherwise the mean and the standard deviation.

use super::{BenchmarkName, RunAggregate, Suite, array_in, columns_under, parameters_in};
use crate::model::metric::Direction;
use crate::text::Sheet;

pub fn read(sheet: &Sheet<'_>) -> Result<Suite, String> {
    let mut suite = Suite::new(
        "results of pytest-benchmark",
        "--benchmark-json, or --benchmark-save-data",
        "the rounds",
        "times are in seconds",
    );
    let metric = suite.clocked("seconds", Direction::Lower);
    let statistic = |name: &str| {
        Ok::<_, String>(sheet.column(&format!("stats.{name}"))?.or(sheet.column(name)?))
    };
    let (mean, deviation) = (statistic("mean")?, statistic("stddev")?);
    let (rounds, data) = (statistic("rounds")?, statistic("data")?);
    let (name, path) = (sheet.column("name")?, sheet.column("fullname")?);
    let parameters = [columns_under(sheet, "params."), columns_under(sheet, "param:")].concat();
    sheet.for_each_row(|row| {
        let (full, parameters) = (row.text(name), parameters_in(row, &parameters));
        // A full name looks like `test_sort[100]`, and the path like `tests/a.py::test_sort[100]`.
        let family = full.split_once('[').filter(|_| !parameters.is_empty());
        let package = row.text(path).strip_suffix(full).unwrap_or_default().trim_end_matches(':');
        let benchmark = suite.benchmark(BenchmarkName {
            full: full.to_owned(),
            family: family.map_or(full, |(family, _)| family).to_owned(),
            package: package.to_owned(),
            parameters,
        });
        let times: Vec<f64> = array_in(row, data)?;
        benchmark.runs.extend(times.iter().map(|&time| vec![(metric, time)]));
        if let Some(mean) = row.number(mean)?.filter(|_| times.is_empty()) {
            let count = row.number(rounds)?.unwrap_or(1.0) as usize;
            let deviation = row.number(deviation)?.unwrap_or(f64::NAN);
            benchmark.summaries.push(vec![RunAggregate { metric, count, mean, deviation }]);
        }
        Ok(())
    })?;
    Ok(suite)
}
