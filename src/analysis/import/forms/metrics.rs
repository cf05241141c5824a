//! Which columns hold results, and what is known of their directions.

use super::columns::Columns;
use crate::analysis::import::options::Role;
use crate::analysis::import::survey::Content;
use crate::analysis::import::titles::{self, MEASURES, SUCCESSES, SUMMARIES, Sense, Titles};
use crate::model::Metric;
use crate::model::metric::{Authority, Direction};
use crate::model::metric_name::names_training;

/// Words beside a metric's name that say where or in what it was measured, and name no solver.
const QUALIFIERS: Titles = Titles::new(
    "train training test val valid validation eval fit predict score cpu wall user system real \
     total mean median min max best final solve solving run s ms us ns sec",
);
/// Among more columns, one title like a metric's is chance.
const MOST_METRICS: usize = 100;

pub fn is_qualifier(text: &str) -> bool {
    titles::words(text).iter().all(|word| QUALIFIERS.include(word))
}

/// Whether the titles of the numbers are those of metrics, and not of solvers or instances.
pub fn are_titled(columns: &Columns<'_>) -> Result<bool, String> {
    let own = ["cost", "status", "peak_memory_bytes"].into_iter().chain(Metric::RELEASED_COLUMNS);
    for title in own.chain(columns.options.measures.iter().map(String::as_str)) {
        if columns.called(title)?.is_some() {
            return Ok(true);
        }
    }
    let numbers = columns.free(Content::is_numbers);
    // A solver may be called Time-CNN, GD or mean, and an instance gap_10.
    let titled = numbers.iter().filter(|&&own| columns.senses[own].is_some()).count();
    let has_solver = columns.has_part(Role::Solver);
    let are_most = 2 * titled + usize::from(has_solver) > numbers.len();
    let is_plain = |&own: &usize| {
        let is_telling = |word: &String| word.len() > 2 && Sense::of(word).is_some();
        let words = titles::words(columns.title(own));
        columns.senses[own].is_some()
            && (has_solver || !columns.is(own, SUMMARIES))
            && words.iter().any(is_telling)
            && words.iter().all(|word| is_telling(word) || QUALIFIERS.include(word))
    };
    let has_plain = numbers.len() <= MOST_METRICS && numbers.iter().any(is_plain);
    let are_metrics =
        titled > 0 && are_most && (has_solver || shared_metric(columns, &numbers).is_none());
    Ok(are_metrics || has_plain || columns.find(SUCCESSES, |own| !own.has_fractions()).is_some())
}

/// `accuracy`, where the titles are like `svm_accuracy` and `knn_accuracy`.
pub fn shared_metric(columns: &Columns<'_>, among: &[usize]) -> Option<String> {
    let words: Vec<Vec<String>> =
        among.iter().map(|&own| titles::words(columns.title(own))).collect();
    let [first, _, ..] = &words[..] else { return None };
    let is_shared = |word: &&String| {
        let names_solver = |own: &String| own != *word && !QUALIFIERS.include(own);
        Sense::of(word).is_some()
            && words.iter().all(|own| own.contains(word) && own.iter().any(names_solver))
    };
    first.iter().find(is_shared).cloned()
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
    let has = |own: usize, words: Titles| {
        titles::words(columns.title(own)).iter().any(|word| words.include(word))
    };
    found.retain(|&own| match columns.senses[own] {
        // A time of zero was not measured.
        Some(Sense::Time) => !columns.contents[own].is_mostly_zero(),
        sense => sense.is_some(),
    });
    // What is measured on training data is no result where anything else is.
    let is_of_training = |column: usize| names_training(columns.title(column));
    if found.iter().any(|&own| !is_of_training(own) && columns.senses[own] != Some(Sense::Time)) {
        found.retain(|&own| !is_of_training(own));
    }
    found.sort_by_key(|&own| (columns.senses[own], !has(own, Titles::new("accuracy acc"))));
    found
}

/// The metric of the column with this title.
pub fn named(columns: &Columns<'_>, title: &str) -> Metric {
    // Among optimisers, precision is a distance from the optimum.
    let has_recall = columns.sheet.titles.iter().any(|own| own.to_lowercase().contains("recall"));
    let mut metric = Metric::undeclared(title);
    if has_recall && title.to_lowercase().contains("precision") {
        (metric.direction, metric.authority) = (Direction::Higher, Authority::Name);
    }
    metric
}
