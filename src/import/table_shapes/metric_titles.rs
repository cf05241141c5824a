//! Judges whether the title of an imported column names a metric, such as `test_accuracy`, or could
//! name a solver.
//!
//! [`NameMeaning`] is the kind of a metric: higher is better, lower is better, unknown, or a time.
//! These functions look only at the text of a title.

use crate::import::titles::{self, NameMeaning, TitleList};

/// Words beside a metric's name that say where or in what unit it was measured, and name no solver.
const QUALIFIERS: TitleList = TitleList::new(
    "train training test val valid validation eval fit predict score cpu wall user system real \
     total mean median min max best final solve solving run s ms us µs ns sec in avg macro micro \
     weighted pct percent",
);

fn is_qualifier(word: &str) -> bool {
    QUALIFIERS.include(word) || word.starts_with(|first: char| first.is_ascii_digit())
}

/// Returns the kind of metric that a title names, if any. Its last word decides, apart from
/// qualifiers and a unit in brackets: `tour_cost` is a cost, and `ErrorTolerance` is no error.
pub fn meaning(title: &str) -> Option<NameMeaning> {
    let name = title.split(['(', '[', '@']).next().unwrap_or(title);
    let is_metric = |word: &str| {
        NameMeaning::of(word).is_some() || TitleList::new("rate second ap").include(word)
    };
    let words = titles::words(name);
    let last = words.iter().rfind(|word| is_metric(word) || !is_qualifier(word));
    NameMeaning::of(title).filter(|_| last.is_some_and(|word| is_metric(word)))
}

/// Whether a title has nothing but the name of a metric and qualifiers.
pub fn is_plain(title: &str) -> bool {
    // A word of one or two letters, such as `GD`, may as well name a solver.
    let names_metric =
        |word: &str| (word.len() > 2 || word == "f1") && NameMeaning::of(word).is_some();
    let words = titles::words(title);
    words.iter().any(|word| names_metric(word))
        && words.iter().all(|word| names_metric(word) || QUALIFIERS.include(word))
        && NameMeaning::of(title).is_some()
}

/// Whether a part of a title could be a solver's name.
pub fn is_name(text: &str) -> bool {
    let is_other = |word: &String| QUALIFIERS.include(word) || names_data(word);
    !titles::words(text).iter().all(is_other) && !is_plain(text)
}

/// Whether a word stands for test or validation data. Those words begin alike in many languages.
pub fn names_data(word: &str) -> bool {
    word.starts_with("test") || word.starts_with("valid")
}
