//! Which columns hold results, and what is known of their directions.

use super::columns::Columns;
use crate::import::options::Role;
use crate::import::survey::Content;
use crate::import::titles::{self, MEASURES, SUCCESSES, SUMMARIES, Sense, Titles};
use crate::model::Metric;
use crate::model::metric::{Authority, Direction};
use crate::model::metric_name::names_training;
use crate::sorting::StableSort;

/// Words beside a metric's name that say where or in what it was measured, and name no solver.
const QUALIFIERS: Titles = Titles::new(
    "train training test val valid validation eval fit predict score cpu wall user system real \
     total mean median min max best final solve solving run s ms us µs ns sec in avg macro micro \
     weighted pct percent",
);
/// Among more columns, one title like a metric's is chance.
const MOST_METRICS: usize = 100;

fn is_qualifier(word: &str) -> bool {
    QUALIFIERS.include(word) || word.starts_with(|first: char| first.is_ascii_digit())
}

/// What kind of metric a title is known to be. Its last word decides, but for qualifiers and a unit
/// in brackets: a `tour_cost` is a cost, and an `ErrorTolerance` is no error.
pub fn sense(title: &str) -> Option<Sense> {
    let name = title.split(['(', '[', '@']).next().unwrap_or(title);
    let is_metric =
        |word: &str| Sense::of(word).is_some() || Titles::new("rate second ap").include(word);
    let words = titles::words(name);
    let last = words.iter().rfind(|word| is_metric(word) || !is_qualifier(word));
    Sense::of(title).filter(|_| last.is_some_and(|word| is_metric(word)))
}

/// Whether a title has nothing but the name of a metric and qualifiers.
pub fn is_plain(title: &str) -> bool {
    let is_telling = |word: &str| (word.len() > 2 || word == "f1") && Sense::of(word).is_some();
    let words = titles::words(title);
    words.iter().any(|word| is_telling(word))
        && words.iter().all(|word| is_telling(word) || QUALIFIERS.include(word))
        && Sense::of(title).is_some()
}

/// Whether a part of a title could be a solver's name.
pub fn is_name(text: &str) -> bool {
    let is_other = |word: &String| QUALIFIERS.include(word) || names_data(word);
    !titles::words(text).iter().all(is_other) && !is_plain(text)
}

/// In many languages, the words for test and validation data begin alike.
pub fn names_data(word: &str) -> bool {
    word.starts_with("test") || word.starts_with("valid")
}

/// Whether a flag, or a title of trialgrid's own, names a column of results.
pub fn are_named(columns: &Columns<'_>) -> Result<bool, String> {
    let options = columns.options;
    let own = ["cost", "status", "peak_memory_bytes"].into_iter().chain(Metric::RELEASED_COLUMNS);
    for title in own.chain(options.measures.iter().map(String::as_str)) {
        if columns.called(title)?.is_some() {
            return Ok(true);
        }
    }
    let roles = [Role::Cost, Role::Success, Role::Status, Role::Seconds, Role::Measure];
    Ok(roles.iter().any(|&role| options.flag(role).is_some()))
}

/// Whether the titles of the numbers are those of metrics, and not of solvers or instances.
pub fn are_titled(columns: &Columns<'_>) -> bool {
    let numbers = columns.free(Content::is_numbers);
    // A solver may be called GD or mean, and an instance gap_10.
    let is_titled = |column: usize| sense(columns.title(column)).is_some();
    let titled = numbers.iter().filter(|&&column| is_titled(column)).count();
    let has_solver = columns.has_part(Role::Solver);
    let has_plain = numbers.len() <= MOST_METRICS
        && numbers.iter().any(|&column| {
            is_plain(columns.title(column)) && (has_solver || !columns.is(column, SUMMARIES))
        });
    titled > 0 && 2 * titled + usize::from(has_solver) > numbers.len()
        || has_plain
        || columns.find(SUCCESSES, |content| !content.has_fractions()).is_some()
}

/// Whether the cells of a column are the names of metrics.
pub fn names_metrics(columns: &Columns<'_>, column: usize) -> bool {
    let content = &columns.contents[column];
    let is_metric = |name: &&String| titles::words(name).len() <= 2 && Sense::of(name).is_some();
    let known = content.examples.iter().filter(is_metric).count();
    content.is_words()
        && content.varies()
        && (columns.is(column, MEASURES) || known > 1 && 2 * known > content.examples.len())
}

/// The free columns whose titles are those of metrics. The first is to rank the solvers.
pub fn titled(columns: &Columns<'_>) -> Vec<usize> {
    let mut found = columns.free(Content::is_results);
    found.retain(|&column| match columns.senses[column] {
        // A time of zero was not measured.
        Some(Sense::Time) => !columns.contents[column].is_mostly_zero(),
        sense => sense.is_some(),
    });
    // What is measured on training data is no result where anything else is.
    let is_of_training = |column: usize| names_training(columns.title(column));
    let is_time = |column: usize| columns.senses[column] == Some(Sense::Time);
    if found.iter().any(|&column| !is_of_training(column) && !is_time(column)) {
        found.retain(|&column| !is_of_training(column));
    }
    let is_accuracy = |column: usize| {
        let words = titles::words(columns.title(column));
        words.iter().any(|word| Titles::new("accuracy acc").include(word))
    };
    found.stable_sort_by_key(|&column| (columns.senses[column], !is_accuracy(column)));
    found
}

/// The metric of a column, under the `name` by which it was asked for.
pub fn named(columns: &Columns<'_>, column: usize, name: &str) -> Metric {
    let mut metric = Metric::undeclared(name);
    // `ops/s` and `items_per_s` are no times.
    let has_unit = |unit: &str| ["ns", "us", "µs", "ms"].contains(&unit) || name.ends_with("(s)");
    let has_unit_of_time = columns.unit(column).is_some_and(|unit| has_unit(&unit))
        && !name.contains('/')
        && !name.contains("per_");
    // Among optimisers, precision is a distance from the optimum.
    let is_share = name.to_lowercase().contains("precision")
        && columns.sheet.keys.iter().any(|key| key.contains("recall"));
    if is_share {
        (metric.direction, metric.authority) = (Direction::Higher, Authority::Name);
    } else if (has_unit_of_time || columns.contents[column].is_durations())
        && !metric.has_direction()
    {
        metric.authority = Authority::Name;
    }
    metric
}
