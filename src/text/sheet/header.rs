//! Finds the header line of a CSV table and its delimiter, for [`Sheet`].
//!
//! Files often have a title, comments or settings above the header, so the first lines are tried in
//! turn with each delimiter. The *keys* of a line are its cells, normalised by [`Sheet::key`].

use super::{Sheet, clean, reader};
use crate::text::number::{is_number, is_value};

/// The header must be among this many first lines.
const TITLE_LINES: usize = 50;
const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];

pub struct SheetHeader {
    pub delimiter: u8,
    /// The byte in the text at which the table starts.
    pub offset: usize,
    /// The number of lines before the table.
    pub skipped_lines: u64,
    pub titles: Vec<String>,
}

impl SheetHeader {
    /// Returns the first line whose keys satisfy `is_header`.
    pub fn find(text: &str, is_header: impl Fn(&[String]) -> bool) -> Option<Self> {
        Self::search(text, |keys, _| is_header(keys))
    }

    /// Finds a header without knowing any of its titles: the first line that looks like one.
    pub fn find_free(text: &str) -> Option<Self> {
        // Above a line of titles, a line that starts with `#` is a comment. Above numbers, it may
        // be the header.
        let is_comment = |line: &&str| line.starts_with('#') || line.trim().is_empty();
        let comments: Vec<&str> = text.split_inclusive('\n').take_while(is_comment).collect();
        let offset: usize = comments.iter().map(|line| line.len()).sum();
        let below = Self::first_plausible(&text[offset..]);
        match below.filter(|header| !header.titles.iter().any(|title| is_number(title))) {
            Some(header) => Some(Self {
                offset: offset + header.offset,
                skipped_lines: comments.len() as u64 + header.skipped_lines,
                ..header
            }),
            None => Self::first_plausible(text),
        }
    }

    /// Returns the first line with two filled cells that is neither Excel's `sep=` line nor a title
    /// above a wider header.
    fn first_plausible(text: &str) -> Option<Self> {
        Self::search(text, |keys, below| {
            let filled = keys.iter().filter(|key| !key.is_empty()).count();
            filled >= 2 && !keys[0].starts_with("sep=") && !has_header_next(below, extent(keys))
        })
    }

    /// Handles results above the header, where sorting a whole file leaves them. The table then
    /// starts at the top, and the header is skipped like a repeat. Fails if the lines above mix
    /// results with other text, or if only one of them looks like results above a header of three
    /// or more columns.
    pub fn with_rows_above(self, name: &str, text: &str) -> Result<Self, String> {
        let width = extent(&self.titles);
        // A line looks like results if it is as wide as the header, mostly filled, and has a
        // number.
        let is_row = |line: &str| {
            let cells = cells(line, self.delimiter).unwrap_or_default();
            let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
            extent(&cells) == width
                && 2 * filled > width
                && cells.iter().any(|cell| is_number(cell))
        };
        let is_content =
            |line: &&str| line.contains(char::is_alphanumeric) && !line.starts_with('#');
        let above: Vec<bool> = text[..self.offset].lines().filter(is_content).map(is_row).collect();
        // Above a header of two columns, one such line may as well be a setting, such as
        // `limit,5000`.
        match above.iter().filter(|&&is_row| is_row).count() {
            0 => Ok(self),
            1 if width < 3 => Ok(self),
            rows if rows > 1 && rows == above.len() => {
                Ok(Self { offset: 0, skipped_lines: 0, ..self })
            }
            _ => Err(format!(
                "{name} has its header on line {}, and what looks like results above it; move the \
                 header to the top, or remove the lines above it",
                self.skipped_lines + 1
            )),
        }
    }

    /// Like [`SheetHeader::find`], for a header at any depth in a text whose first line has a
    /// number. Only the first line that has letters and no digits is tried.
    pub fn find_far(text: &str, is_header: impl Fn(&[String]) -> bool) -> Option<Self> {
        let has_digit = |line: &str| line.bytes().any(|byte| byte.is_ascii_digit());
        let first = text.lines().next()?;
        let readings = DELIMITERS.into_iter().filter_map(|delimiter| cells(first, delimiter));
        readings.flatten().find(|cell| is_number(cell))?;
        let mut offset = 0;
        for (line, skipped_lines) in text.split_inclusive('\n').zip(0..) {
            if !has_digit(line) && line.contains(char::is_alphabetic) {
                return Some(Self { offset, skipped_lines, ..Self::find(line, is_header)? });
            }
            offset += line.len();
        }
        None
    }

    /// Takes the first line as the header, with commas between its titles.
    pub fn at_start(text: &str) -> Self {
        let titles = cells(text, b',').unwrap_or_default();
        Self { delimiter: b',', offset: 0, skipped_lines: 0, titles }
    }

    /// Returns the first line that `is_header` accepts, split at the delimiter that gives the most
    /// cells. `is_header` gets the keys of the line and the text below it.
    fn search(text: &str, is_header: impl Fn(&[String], &str) -> bool) -> Option<Self> {
        let mut offset = 0;
        for (line, skipped_lines) in text.split_inclusive('\n').take(TITLE_LINES).zip(0..) {
            let split = |delimiter: u8| {
                let titles = cells(line, delimiter)?;
                let keys: Vec<String> = titles.iter().map(|title| Sheet::key(title)).collect();
                let header = Self { delimiter, offset, skipped_lines, titles };
                is_header(&keys, &text[offset + line.len()..]).then_some(header)
            };
            // `max_by_key` takes the last of equals, so reversing lets the earlier delimiter win a
            // tie.
            let readings = DELIMITERS.into_iter().rev().filter_map(split);
            if let Some(widest) = readings.max_by_key(|header| header.titles.len()) {
                return Some(widest);
            }
            offset += line.len();
        }
        None
    }

    /// Returns the error for a file `name` in which no header was found.
    pub fn not_found_message(name: &str, text: &str, example: &str) -> String {
        match text.lines().find(|line| !line.trim().is_empty()) {
            None => format!("{name} is empty; start it with a header such as `{example}`"),
            Some(first) => format!(
                "{name} has no header such as `{example}`; its first line is `{}`",
                first.chars().take(100).collect::<String>()
            ),
        }
    }
}

fn cells(line: &str, delimiter: u8) -> Option<Vec<String>> {
    let record = reader(line, delimiter).records().next()?.ok()?;
    Some(record.iter().map(|cell| clean(cell).to_owned()).collect())
}

/// Returns the number of cells up to the last one that is filled.
pub fn extent(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

/// Whether the next line in `below` looks like the real header under a title of `width` cells: it
/// is wider, and either holds no values or is far wider.
fn has_header_next(below: &str, width: usize) -> bool {
    let filled = |line: &&str| line.contains(char::is_alphanumeric);
    let Some(next) = below.lines().take(TITLE_LINES).find(filled) else { return false };
    let readings = DELIMITERS.into_iter().filter_map(|delimiter| cells(next, delimiter));
    let Some(widest) = readings.max_by_key(Vec::len) else { return false };
    let words = || widest.iter().filter(|cell| !cell.is_empty());
    // Titles such as 1, 2 and 3 are numbers too, so a much wider line needs no words.
    let is_far_wider = width <= 2 && words().count() > width + 1;
    extent(&widest) > width && (is_far_wider || !words().any(|cell| is_value(cell)))
}
