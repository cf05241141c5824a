//! Reads the output of `go test -bench` into a [`Suite`] of benchmarks. The output has a line for
//! each run of a benchmark, among any other lines. Each unit, such as `ns/op`, becomes a metric.

use std::collections::HashMap;

use super::{BenchmarkName, Suite};
use crate::model::Metric;
use crate::model::metric::{Direction, DirectionSource};

/// A text that has no result among this many first lines is not taken for Go's output.
const LINES_BEFORE_FIRST_RESULT: usize = 10_000;

/// Returns the benchmarks in `text`, or `None` if it has no line of results. A unit whose direction
/// is not known is read only if it is among the metrics that flags have `asked_for`. A failed
/// benchmark gets a run without values, which stands for a crash.
pub fn read(text: &str, asked_for: &[String]) -> Option<Suite> {
    let (first, _) = text.lines().take(LINES_BEFORE_FIRST_RESULT).find_map(parse_result)?;
    // The ending is the number of processors in the first result's name, such as `-8`, or empty.
    let ending = &first[without_processors(first).0.len()..];
    let mut suite = Suite::new(
        "results of Go's benchmarks",
        "-count=10",
        "the lines of results",
        "as the names of the metrics say",
    );
    let mut directions = HashMap::from([
        ("ns/op", Direction::Lower),
        ("MB/s", Direction::Higher),
        ("B/op", Direction::Lower),
        ("allocs/op", Direction::Lower),
    ]);
    // A line such as `Unit hits/op better=higher` declares the direction of a custom unit.
    for line in text.lines().filter_map(|line| line.strip_prefix("Unit ")) {
        let mut words = line.split_whitespace();
        let unit = words.next().unwrap_or_default();
        directions.extend(words.find_map(|word| match word {
            "better=lower" => Some((unit, Direction::Lower)),
            "better=higher" => Some((unit, Direction::Higher)),
            _ => None,
        }));
    }
    let mut package = "";
    for line in text.lines() {
        package = line.strip_prefix("pkg:").map_or(package, str::trim);
        // Go may print a failed benchmark's name without its ending, such as `-8`. It also reports
        // the parent of a failed benchmark, which has no results of its own and is left out.
        if let Some(name) = line.trim_start().strip_prefix("--- FAIL: Benchmark")
            && !text.contains(&format!("Benchmark{name}/"))
        {
            let name = format!("{}{ending}", name.strip_suffix(ending).unwrap_or(name));
            suite.benchmark(parse_name(&name, package)).runs.push(Vec::new());
        }
        let Some((name, measurements)) = parse_result(line) else { continue };
        let mut values = Vec::new();
        for (value, unit) in measurements {
            let direction = directions.get(unit).copied();
            if direction.is_some() || asked_for.iter().any(|name| name == unit) {
                values.push((suite.metric(unit, || metric_of_unit(unit, direction)), value));
            }
        }
        if !values.is_empty() {
            suite.benchmark(parse_name(name, package)).runs.push(values);
        }
    }
    Some(suite)
}

/// Parses a line such as `BenchmarkPack-4 5000000 200 ns/op 16 B/op` into the benchmark's name and
/// its values with their units.
fn parse_result(line: &str) -> Option<(&str, Vec<(f64, &str)>)> {
    let rest =
        line.strip_prefix("Benchmark").filter(|rest| !rest.starts_with(char::is_lowercase))?;
    let words: Vec<&str> = rest.split_whitespace().collect();
    let [name, iterations, measurements @ ..] = &words[..] else { return None };
    iterations.parse::<u64>().ok()?;
    let pairs = measurements.chunks(2).map(|pair| match pair {
        [value, unit] if unit.parse::<f64>().is_err() => Some((value.parse().ok()?, *unit)),
        _ => None,
    });
    Some((name, pairs.collect::<Option<Vec<_>>>().filter(|pairs| !pairs.is_empty())?))
}

/// Returns the metric for a unit. Without a known direction, lower is only a default.
fn metric_of_unit(unit: &str, direction: Option<Direction>) -> Metric {
    Metric {
        direction: direction.unwrap_or(Direction::Lower),
        direction_source: direction.map_or(DirectionSource::Unknown, |_| DirectionSource::Declared),
        is_clocked: unit.starts_with("ns/") || unit.starts_with("sec/") || unit.ends_with("/s"),
        is_shown_by_median: true,
        ..Metric::lower(unit)
    }
}

/// Splits `Sort-8` into the name and the value of `GOMAXPROCS`, which Go omits if it is 1.
fn without_processors(name: &str) -> (&str, &str) {
    name.rsplit_once('-').filter(|(_, count)| count.parse::<u16>().is_ok()).unwrap_or((name, "1"))
}

/// Takes the parameters out of a name such as `Sort/quick/n=100-8`.
fn parse_name(full: &str, package: &str) -> BenchmarkName {
    let (path, processors) = without_processors(full);
    let (mut family, mut parameters) = (Vec::new(), Vec::new());
    for part in path.split('/') {
        match part.split_once('=') {
            Some((key, value)) => parameters.push((key.to_owned(), value.to_owned())),
            // A bare number, as in `Sort/1024`, is a parameter without a name.
            None if !family.is_empty()
                && part.starts_with(|first: char| first.is_ascii_digit()) =>
            {
                parameters.push((format!("arg{}", parameters.len() + 1), part.to_owned()));
            }
            None => family.push(part),
        }
    }
    parameters.push(("gomaxprocs".to_owned(), processors.to_owned()));
    BenchmarkName {
        full: full.to_owned(),
        family: family.join("/"),
        package: package.to_owned(),
        parameters,
    }
}
