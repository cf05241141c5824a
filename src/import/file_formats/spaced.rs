//! Converts a table with spaces between its cells to CSV text. R's `write.table` and many scripts
//! print such tables.

use super::push_line;
use crate::text::is_number;

/// This many lines decide whether a text is such a table.
const LINES_SEEN: usize = 20;

/// Returns the table as CSV, line for line, or `None` if the text is no such table.
pub fn with_commas(text: &str) -> Option<String> {
    let is_data = |line: &&str| !line.trim().is_empty() && !line.starts_with('#');
    let start: Vec<&str> = text.lines().filter(is_data).take(LINES_SEEN).collect();
    // It takes a header and at least one row. The last line seen must have a number after its first
    // cell.
    let [_, .., last] = start[..] else { return None };
    let has_delimiter = start.iter().any(|line| line.contains([',', ';', '\t', '|']));
    if has_delimiter || !cells(last).skip(1).any(is_number) {
        return None;
    }
    let mut csv = String::with_capacity(text.len());
    let mut lines = text.lines();
    for line in lines.by_ref() {
        if is_data(&line) {
            // R gives the column of the rows' names no title.
            let has_row_names = cells(start[1]).count() == cells(line).count() + 1;
            push_line(&mut csv, has_row_names.then_some("").into_iter().chain(cells(line)));
            break;
        }
        csv.push('\n');
    }
    for line in lines {
        push_line(&mut csv, cells(if is_data(&line) { line } else { "" }));
    }
    Some(csv)
}

/// Splits a line at spaces, except within double quotes.
fn cells(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let rest = Some(line.trim_start()).filter(|rest| !rest.is_empty())?;
        let quoted = rest.strip_prefix('"').and_then(|inside| inside.split_once('"'));
        let cell;
        (cell, line) = quoted.or_else(|| rest.split_once(' ')).unwrap_or((rest, ""));
        Some(cell)
    })
}
