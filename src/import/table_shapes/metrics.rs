//! Finds the columns of an imported table that hold metrics, and what is known of their directions.
//!
//! The answers help to tell a table whose columns are metrics from one whose columns are solvers. A
//! *free* column has no role yet. A title's *meaning* is the kind of metric that it names.

use super::columns::TableColumns;
use super::metric_titles::{self, is_plain};
use crate::import::options::ColumnRole;
use crate::import::survey::ColumnProfile;
use crate::import::titles::{self, MEASURES, NameMeaning, SUCCESSES, SUMMARIES, TitleList};
use crate::model::Metric;
use crate::model::metric::{Direction, DirectionSource};
use crate::model::metric_name::names_training;
use crate::sorting::StableSort;

/// Among more columns than this, a single title that looks like a metric is taken for chance.
const MAX_METRICS: usize = 100;

/// Whether a flag names a column of results, or a column has a title that trialgrid writes itself.
pub fn are_named(columns: &TableColumns<'_>) -> Result<bool, String> {
    let options = columns.options;
    let native =
        ["cost", "status", "peak_memory_bytes"].into_iter().chain(Metric::RELEASED_COLUMNS);
    for title in native.chain(options.measures.iter().map(String::as_str)) {
        if columns.free_titled(title)?.is_some() {
            return Ok(true);
        }
    }
    let roles = [
        ColumnRole::Cost,
        ColumnRole::Success,
        ColumnRole::Status,
        ColumnRole::Seconds,
        ColumnRole::Measure,
    ];
    Ok(roles.iter().any(|&role| options.flag(role).is_some()))
}

/// Whether the titles of the numbers are those of metrics, and not of solvers or instances.
pub fn are_titled(columns: &TableColumns<'_>) -> bool {
    let numbers = columns.free(ColumnProfile::is_numbers);
    // A solver may be called GD or mean, and an instance gap_10, so one such title is not enough.
    // It takes more than half of them, or half beside a column of solvers. A title that is nothing
    // but a metric's name, or a column of successes, is enough by itself.
    let is_titled = |column: usize| metric_titles::meaning(columns.title(column)).is_some();
    let titled = numbers.iter().filter(|&&column| is_titled(column)).count();
    let has_solver = columns.has_role(ColumnRole::Solver);
    let has_plain = numbers.len() <= MAX_METRICS
        && numbers.iter().any(|&column| {
            is_plain(columns.title(column))
                && (has_solver || !columns.has_title_in(column, SUMMARIES))
        });
    titled > 0 && 2 * titled + usize::from(has_solver) > numbers.len()
        || has_plain
        || columns.find(SUCCESSES, |profile| !profile.has_fractions()).is_some()
}

/// Whether the cells of a column are the names of metrics.
pub fn names_metrics(columns: &TableColumns<'_>, column: usize) -> bool {
    let profile = &columns.profiles[column];
    let is_metric =
        |name: &&String| titles::words(name).len() <= 2 && NameMeaning::of(name).is_some();
    let known = profile.examples.iter().filter(is_metric).count();
    profile.is_words()
        && profile.varies()
        && (columns.has_title_in(column, MEASURES)
            || known > 1 && 2 * known > profile.examples.len())
}

/// Returns the free columns whose titles name metrics. The first one is to rank the solvers.
pub fn titled(columns: &TableColumns<'_>) -> Vec<usize> {
    let mut found = columns.free(ColumnProfile::is_results);
    found.retain(|&column| match columns.title_meanings[column] {
        // A time of zero was not measured.
        Some(NameMeaning::Time) => !columns.profiles[column].is_mostly_zero(),
        meaning => meaning.is_some(),
    });
    // What is measured on training data is no result where anything else is.
    let is_of_training = |column: usize| names_training(columns.title(column));
    let is_time = |column: usize| columns.title_meanings[column] == Some(NameMeaning::Time);
    if found.iter().any(|&column| !is_of_training(column) && !is_time(column)) {
        found.retain(|&column| !is_of_training(column));
    }
    let is_accuracy = |column: usize| {
        let words = titles::words(columns.title(column));
        words.iter().any(|word| TitleList::new("accuracy acc").include(word))
    };
    // Meanings sort as: higher is better, lower is better, unknown, and times. An accuracy comes
    // first among its kind.
    found.stable_sort_by_key(|&column| (columns.title_meanings[column], !is_accuracy(column)));
    found
}

/// Returns the metric in `column` under the given `name`, with a direction if its name, its unit or
/// the other titles imply one.
pub fn named(columns: &TableColumns<'_>, column: usize, name: &str) -> Metric {
    let mut metric = Metric::undeclared(name);
    // `ops/s` and `items_per_s` are no times.
    let has_unit = |unit: &str| ["ns", "us", "µs", "ms"].contains(&unit) || name.ends_with("(s)");
    let has_unit_of_time = columns.unit(column).is_some_and(|unit| has_unit(&unit))
        && !name.contains('/')
        && !name.contains("per_");
    // Beside a recall, a higher precision is better. Among optimisers, the word means a distance
    // from the optimum.
    let is_classifier_precision = name.to_lowercase().contains("precision")
        && columns.sheet.keys.iter().any(|key| key.contains("recall"));
    if is_classifier_precision {
        (metric.direction, metric.direction_source) = (Direction::Higher, DirectionSource::Name);
    } else if (has_unit_of_time || columns.profiles[column].is_durations())
        && !metric.has_direction()
    {
        // The unit shows a time, so the default that lower is better counts as known.
        metric.direction_source = DirectionSource::Name;
    }
    metric
}
