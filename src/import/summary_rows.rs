//! Recognises the rows that people add below their results, such as `Total`, `Mean` or `Wins`, so
//! that the import can leave them out. A *caption* is the word that names such a row.

use super::layout::KeyColumns;
use super::titles::{SUMMARIES, words};
use crate::text::{OptionalColumn, SheetRow};

const TOTALS: [&str; 3] = ["total", "totals", "grand total"];
/// These words could also name an instance, so they count only below another summary row.
const EXTREMES: [&str; 6] = ["min", "max", "best", "worst", "count", "win"];
/// No caption has more bytes than this, so longer names are rejected quickly.
const LONGEST_CAPTION: usize = 16;

/// Whether a row is called `Total`. In a table with a row for each trial, only this caption counts,
/// since one such as `mean` could be a solver's name.
pub fn is_total(row: &SheetRow<'_>) -> bool {
    let caption = row.first().trim_end_matches([':', '.']);
    TOTALS.iter().any(|word| caption.eq_ignore_ascii_case(word))
}

/// Whether a name is that of a summary, such as `Average_Rank`.
pub fn is_caption(text: &str) -> bool {
    text.len() <= LONGEST_CAPTION
        && !text.contains(|c: char| c.is_ascii_digit())
        && SUMMARIES.include(text)
}

/// Whether a name such as `Max` is that of a summary, given that the row above is a summary.
pub fn is_extreme(text: &str) -> bool {
    EXTREMES.contains(&words(text).concat().as_str())
}

/// Finds the summary rows of a table whose rows hold several trials each. It must see them in
/// order.
pub struct Summaries {
    /// The column that names the rows, wherever it stands.
    names: OptionalColumn,
    /// The line from which on all rows are summaries, as their values have shown.
    first_line: Option<u64>,
    /// Whether the previous row was a summary.
    follows_one: bool,
}

impl Summaries {
    pub fn new(keys: &KeyColumns) -> Self {
        let names = keys.instance.column.or(keys.problem.column).or(keys.solver.column);
        Self { names, first_line: keys.first_summary, follows_one: false }
    }

    /// Returns the caption of `row` if it is a summary.
    pub fn caption<'r>(&mut self, row: &'r SheetRow<'_>) -> Option<&'r str> {
        let is_caption = |text: &&str| {
            is_caption(text)
                || self.first_line.is_some_and(|line| row.line() >= line)
                || self.follows_one && is_extreme(text)
        };
        let caption = [row.first(), row.text(self.names)].into_iter().find(is_caption);
        self.follows_one = caption.is_some();
        caption
    }
}
