//! Reads a table from CSV text, whichever program saved it. Imported results and the input tables
//! of built-in problems are all read through [`Sheet`].
//!
//! `header` finds the header line and the delimiter, and `row` reads the cells of a row as names or
//! numbers. The rows are not stored, so each scan parses the text again. A column's *key* is its
//! title in a normalised form; see [`Sheet::key`].

mod header;
mod row;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::ControlFlow;

use csv::StringRecord;

pub use header::SheetHeader;
pub use row::{CellNumber, SheetRow};

use super::number::{DecimalMark, mean_before_spread};
use super::{decode, plural, unescape_formula};

/// The index of a column that the file may lack.
pub type OptionalColumn = Option<usize>;

pub struct Sheet<'a> {
    name: &'a str,
    text: Cow<'a, str>,
    delimiter: u8,
    /// Where the table starts in `text`. That is at the header, unless sorting has left rows above
    /// it.
    offset: usize,
    /// What the user's file calls a row, such as "line" or "record".
    row_noun: &'static str,
    /// The number that the header has among the rows of the user's file.
    header_line: u64,
    /// The titles of the columns, as they are written.
    pub titles: Vec<String>,
    /// The key of each title.
    pub keys: Vec<String>,
    /// The columns that have each key.
    columns_by_key: HashMap<String, Vec<usize>>,
    /// For each column, whether some cell clearly has a decimal point, and whether some has a
    /// comma. The pair is indexed by [`DecimalMark`], and is worked out when first needed.
    marks: OnceCell<Vec<[bool; 2]>>,
}

impl<'a> Sheet<'a> {
    /// Decodes the file `name`, and finds its delimiter and its header: the first line whose keys
    /// satisfy `is_header`. If there is none, the error shows `example` as a header to use.
    pub fn open(
        name: &'a str,
        bytes: &'a [u8],
        example: &str,
        is_header: impl Fn(&[String]) -> bool,
    ) -> Result<Self, String> {
        let text = decode(name, bytes)?;
        match SheetHeader::find(&text, is_header) {
            Some(header) => Ok(Self::new(name, text, header)),
            None => Err(SheetHeader::not_found_message(name, &text, example)),
        }
    }

    pub fn new(name: &'a str, text: Cow<'a, str>, header: SheetHeader) -> Self {
        let SheetHeader { delimiter, offset, skipped_lines, titles } = header;
        let keys: Vec<String> = titles.iter().map(|title| Self::key(title)).collect();
        let mut columns_by_key = HashMap::<String, Vec<usize>>::new();
        for (column, key) in keys.iter().enumerate() {
            columns_by_key.entry(key.clone()).or_default().push(column);
        }
        Self {
            name,
            text,
            delimiter,
            offset,
            row_noun: "line",
            header_line: skipped_lines + 1,
            keys,
            columns_by_key,
            titles,
            marks: OnceCell::new(),
        }
    }

    /// Sets how messages name and number the rows. Text that was converted from another format
    /// needs this to point to the right place in the original file.
    pub fn with_places(self, row_noun: &'static str, header_line: u64) -> Self {
        Self { row_noun, header_line, ..self }
    }

    /// Normalises a title: lower case, `_` for spaces and hyphens, and no leading `#`.
    pub fn key(title: &str) -> String {
        title.trim_start_matches(['#', ' ']).to_lowercase().replace([' ', '-'], "_")
    }

    pub fn name(&self) -> &str {
        self.name
    }

    /// Returns the number of line ends in the text, which is at least the number of rows.
    pub fn lines(&self) -> usize {
        memchr::memchr_iter(b'\n', self.text.as_bytes()).count()
    }

    /// Returns the column whose key is that of `title`, if any. Fails if there are two.
    pub fn column(&self, title: &str) -> Result<OptionalColumn, String> {
        let mut found = self.columns_by_key.get(&Self::key(title)).into_iter().flatten().copied();
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => Err(format!(
                "{}: columns {} and {} are both called `{title}`; rename one, or if the header has \
                 two rows, join them in one",
                self.name,
                first + 1,
                second + 1
            )),
            (first, _) => Ok(first),
        }
    }

    /// Returns a column's title for a message, or its number if it has no title.
    pub fn quoted(&self, column: usize) -> String {
        match self.titles[column].as_str() {
            "" => (column + 1).to_string(),
            title => format!("`{title}`"),
        }
    }

    /// Visits the rows below the header, except empty ones, comments and repeats of the header.
    pub fn for_each_row(
        &self,
        mut visit: impl FnMut(&SheetRow<'_>) -> Result<(), String>,
    ) -> Result<(), String> {
        self.scan(|row| visit(row).map(ControlFlow::Continue))
    }

    /// Like [`Sheet::for_each_row`], but `visit` can stop early.
    pub fn scan(
        &self,
        mut visit: impl FnMut(&SheetRow<'_>) -> Result<ControlFlow<()>, String>,
    ) -> Result<(), String> {
        let mut records = reader(&self.text[self.offset..], self.delimiter);
        let mut row = SheetRow { sheet: self, record: StringRecord::new(), shift: 0 };
        let width = self.titles.len();
        let filled_width = header::extent(&self.titles);
        let mut is_first_row = true;
        while records.read_record(&mut row.record).map_err(|e| format!("{}: {e}", self.name))? {
            let cells = || row.record.iter().map(clean);
            // Backticks fence a table that was copied from Markdown.
            let is_comment =
                row.record.len() == 1 && width > 1 && row.record[0].starts_with(['#', '`']);
            let is_header = row.record.len() >= filled_width
                && cells().eq(self.titles.iter().map(String::as_str).take(row.record.len()));
            let is_markdown_rule = self.delimiter == b'|' && cells().all(is_rule);
            if is_comment || is_header || is_markdown_rule || cells().all(str::is_empty) {
                continue;
            }
            if std::mem::take(&mut is_first_row) && self.starts_with_row_name(&row.record) {
                row.shift = 1;
            }
            // A column may lack a title, but a cell too many shows a delimiter out of place. In a
            // row that is too long, all cells after the last title must therefore be empty.
            let allowed_width =
                if row.record.len() > width + row.shift { filled_width } else { width };
            let spills = cells().skip(allowed_width + row.shift).any(|cell| !cell.is_empty());
            if spills || row.record.len() < filled_width + row.shift {
                let fix = match spills {
                    true => "quote cells that hold the delimiter",
                    false => "complete the line or remove it",
                };
                let cells = plural(row.record.len() - row.shift, "cell");
                return Err(
                    row.error(None, &format!("{cells} under {filled_width} headers; {fix}"))
                );
            }
            if visit(&row)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Whether the first row starts with a row name, which R's `write.table` puts in a column
    /// without a title. A delimiter at the end of the line, or an unquoted decimal comma, also
    /// makes one cell too many, and must not be mistaken for that.
    fn starts_with_row_name(&self, record: &StringRecord) -> bool {
        let start = self.offset + record.position().map_or(0, |place| place.byte() as usize);
        let quoted = self.text.get(start..).is_some_and(|line| line.trim_start().starts_with('"'));
        record.len() == self.titles.len() + 1
            && !clean(&record[self.titles.len()]).is_empty()
            && match self.delimiter {
                // R quotes its row names, and by default they are the numbers from 1 on.
                b',' => quoted && record[0].parse::<u64>().is_ok(),
                _ => quoted || &record[0] == "1",
            }
    }

    /// Returns the decimal mark for an ambiguous cell such as `1,234`. The unambiguous cells of its
    /// column decide, or else those of the whole file.
    fn mark(&self, column: usize) -> Option<DecimalMark> {
        let marks = self.marks.get_or_init(|| {
            let mut marks = vec![[false; 2]; self.titles.len()];
            // A bad row is reported later, when the caller's scan reaches it.
            let _ = self.for_each_row(|row| {
                for (index, seen) in marks.iter_mut().enumerate() {
                    let cell = row.text(Some(index));
                    let cell = mean_before_spread(cell).unwrap_or(cell);
                    if let Some(mark) =
                        cell.contains(['.', ',']).then(|| DecimalMark::shown_by(cell)).flatten()
                    {
                        seen[mark as usize] = true;
                    }
                }
                Ok(())
            });
            marks
        });
        let anywhere = [0, 1].map(|mark| marks.iter().any(|seen| seen[mark]));
        match if marks[column] == [false; 2] { anywhere } else { marks[column] } {
            [true, false] => Some(DecimalMark::Point),
            [false, true] => Some(DecimalMark::Comma),
            _ => None,
        }
    }
}

/// Whether a cell can be part of the line below a header in Markdown.
fn is_rule(cell: &str) -> bool {
    cell.is_empty() || cell.len() > 1 && cell.bytes().all(|byte| b"-:".contains(&byte))
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

/// Returns a cell without its padding, any quotes that padding hid from the CSV reader, and the
/// apostrophe that escapes a formula.
fn clean(cell: &str) -> &str {
    // Most cells need no cleaning, which their first and last bytes show.
    if let [first, .., last] | [first @ last] = cell.as_bytes()
        && first.is_ascii_alphanumeric()
        && last.is_ascii_graphic()
    {
        return cell;
    }
    let trimmed = cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let unquoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    unescape_formula(unquoted.filter(|_| cell.starts_with(' ')).unwrap_or(trimmed))
}
