//! A table from a CSV file, whichever program saved it.

use std::borrow::Cow;
use std::cell::OnceCell;

use csv::StringRecord;

use super::number::{Mark, is_missing, parse_bool};
use super::{decode, plural, unescape_formula};

/// The header must be among this many first lines.
const TITLE_LINES: usize = 50;
const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];

/// The index of a column that the file may lack.
pub type Column = Option<usize>;

pub struct Sheet<'a> {
    name: &'a str,
    text: Cow<'a, str>,
    delimiter: u8,
    /// Where the header starts in `text`, and how many lines come before it.
    offset: usize,
    skipped_lines: u64,
    /// The header as written, and as [`Sheet::key`] gives it.
    pub titles: Vec<String>,
    keys: Vec<String>,
    /// The decimal mark that each column shows beyond doubt.
    marks: OnceCell<Vec<[bool; 2]>>,
}

impl<'a> Sheet<'a> {
    /// Finds the delimiter and the header: the first line whose keys satisfy `is_header`.
    pub fn open(
        name: &'a str,
        bytes: &'a [u8],
        example: &str,
        is_header: impl Fn(&[String]) -> bool,
    ) -> Result<Self, String> {
        Self::find(name, bytes, example, |keys, _| is_header(keys))
    }

    /// Like [`Sheet::open`], for a header whose names are the user's own.
    pub fn open_free(name: &'a str, bytes: &'a [u8], example: &str) -> Result<Self, String> {
        Self::find(name, bytes, example, |keys, below| {
            let filled = keys.iter().filter(|key| !key.is_empty()).count();
            filled >= 2 && !keys[0].starts_with("sep=") && !has_header_next(below, filled)
        })
    }

    /// `is_header` also gets the text below the line.
    fn find(
        name: &'a str,
        bytes: &'a [u8],
        example: &str,
        is_header: impl Fn(&[String], &str) -> bool,
    ) -> Result<Self, String> {
        let text = decode(name, bytes)?;
        let mut offset = 0;
        for (line, skipped_lines) in text.split_inclusive('\n').take(TITLE_LINES).zip(0..) {
            let split = |delimiter: u8| {
                let record = reader(line, delimiter).records().next()?.ok()?;
                let titles: Vec<String> = record.iter().map(|c| clean(c).to_owned()).collect();
                let keys: Vec<String> = titles.iter().map(|title| Self::key(title)).collect();
                is_header(&keys, &text[offset + line.len()..]).then_some((delimiter, titles, keys))
            };
            let widest = DELIMITERS.into_iter().rev().filter_map(split).max_by_key(|s| s.1.len());
            if let Some((delimiter, titles, keys)) = widest {
                let marks = OnceCell::new();
                return Ok(Self {
                    name,
                    text,
                    delimiter,
                    offset,
                    skipped_lines,
                    titles,
                    keys,
                    marks,
                });
            }
            offset += line.len();
        }
        match text.lines().find(|line| !line.trim().is_empty()) {
            None => Err(format!("{name} is empty; start it with a header such as `{example}`")),
            Some(first) => Err(format!(
                "{name} has no header such as `{example}`; its first line is `{}`",
                first.chars().take(100).collect::<String>()
            )),
        }
    }

    /// A column's name without regard to case, spaces or hyphens.
    pub fn key(title: &str) -> String {
        title.trim_start_matches(['#', ' ']).to_lowercase().replace([' ', '-'], "_")
    }

    pub fn name(&self) -> &str {
        self.name
    }

    pub fn column(&self, title: &str) -> Result<Column, String> {
        let key = Self::key(title);
        let mut found = (0..self.keys.len()).filter(|&index| self.keys[index] == key);
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => Err(format!(
                "{}: columns {} and {} are both called `{title}`; rename one",
                self.name,
                first + 1,
                second + 1
            )),
            (first, _) => Ok(first),
        }
    }

    /// Visits the rows below the header, but for empty ones, comments and repeats of the header.
    pub fn for_each_row(
        &self,
        mut visit: impl FnMut(&Row<'_>) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut records = reader(&self.text[self.offset..], self.delimiter);
        let mut row = Row { sheet: self, record: StringRecord::new(), shift: 0 };
        let width = self.titles.len();
        let filled_width = self.titles.iter().rposition(|t| !t.is_empty()).map_or(0, |i| i + 1);
        let mut first = true;
        while records.read_record(&mut row.record).map_err(|e| format!("{}: {e}", self.name))? {
            let cells = || row.record.iter().map(clean);
            let comment = row.record.len() == 1 && width > 1 && row.record[0].starts_with('#');
            let header = cells().eq(self.titles.iter().map(String::as_str));
            if comment || header || cells().all(str::is_empty) {
                continue;
            }
            if std::mem::take(&mut first) && self.starts_with_row_name(&row.record) {
                row.shift = 1;
            }
            let spills = cells().skip(filled_width + row.shift).any(|cell| !cell.is_empty());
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
            visit(&row)?;
        }
        Ok(())
    }

    /// R's write.table puts row names in a column that has no header. A delimiter at the end of
    /// the line, or a bare decimal comma, also makes one cell too many and must not pass for one.
    fn starts_with_row_name(&self, record: &StringRecord) -> bool {
        let start = self.offset + record.position().map_or(0, |place| place.byte() as usize);
        let quoted = self.text.get(start..).is_some_and(|line| line.trim_start().starts_with('"'));
        record.len() == self.titles.len() + 1
            && !clean(&record[self.titles.len()]).is_empty()
            && match self.delimiter {
                b',' => quoted && record[0].parse::<u64>().is_ok(),
                _ => quoted || &record[0] == "1",
            }
    }

    /// The mark for a cell such as `1,234`, from the cells that allow only one reading: those
    /// of its column, or else of the whole file.
    fn mark(&self, column: usize) -> Option<Mark> {
        let marks = self.marks.get_or_init(|| {
            let mut marks = vec![[false; 2]; self.titles.len()];
            // A bad row is reported when the reader proper reaches it.
            let _ = self.for_each_row(|row| {
                for (index, seen) in marks.iter_mut().enumerate() {
                    let cell = row.text(Some(index));
                    if let Some(mark) =
                        cell.contains(['.', ',']).then(|| Mark::shown_by(cell)).flatten()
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
            [true, false] => Some(Mark::Point),
            [false, true] => Some(Mark::Comma),
            _ => None,
        }
    }
}

pub struct Row<'a> {
    sheet: &'a Sheet<'a>,
    record: StringRecord,
    shift: usize,
}

impl Row<'_> {
    pub fn line(&self) -> u64 {
        self.sheet.skipped_lines + self.record.position().map_or(0, csv::Position::line)
    }

    /// The cell as a name; empty if the column is absent.
    pub fn text(&self, column: Column) -> &str {
        column.and_then(|index| self.record.get(index + self.shift)).map_or("", clean)
    }

    /// The first cell that is not empty.
    pub fn first(&self) -> &str {
        self.record.iter().map(clean).find(|cell| !cell.is_empty()).unwrap_or("")
    }

    /// The cell, unless it says that the value is missing.
    pub fn value(&self, column: Column) -> Option<&str> {
        Some(self.text(column)).filter(|cell| !is_missing(cell))
    }

    pub fn number(&self, column: Column) -> Result<Option<f64>, String> {
        let (Some(cell), Some(index)) = (self.value(column), column) else { return Ok(None) };
        let plain = self.sheet.delimiter != b';' && !cell.contains(',');
        let as_point = Mark::Point.parse(cell);
        if plain && as_point.is_some() && (self.sheet.delimiter == b',' || !cell.contains('.')) {
            return Ok(as_point);
        }
        match (as_point, Mark::Comma.parse(cell)) {
            (None, None) => Err(self.error(column, "write a number, or leave the cell empty")),
            (Some(point), Some(comma)) if point != comma => match self.sheet.mark(index) {
                Some(Mark::Comma) => Ok(Some(comma)),
                Some(Mark::Point) => Ok(Some(point)),
                None if plain => Ok(Some(point)),
                None => Err(self.error(
                    column,
                    &format!(
                        "this may be {point} or {comma}; save the file with a decimal point and \
                         without thousands separators"
                    ),
                )),
            },
            (point, comma) => Ok(point.or(comma)),
        }
    }

    pub fn error(&self, column: Column, advice: &str) -> String {
        let place = format!("{}, line {}", self.sheet.name, self.line());
        let Some(index) = column else { return format!("{place}: {advice}") };
        let cell: String = self.text(column).chars().take(60).collect();
        let content = if cell.is_empty() { "is empty".to_owned() } else { format!("has `{cell}`") };
        format!("{place}, column `{}` {content}: {advice}", self.sheet.titles[index])
    }
}

/// Whether the next line has more than `titles` cells and no value, as a header below a title has.
fn has_header_next(below: &str, titles: usize) -> bool {
    let filled = |line: &&str| line.contains(char::is_alphanumeric);
    let Some(next) = below.lines().take(TITLE_LINES).find(filled) else { return false };
    let records = DELIMITERS.map(|delimiter| reader(next, delimiter).records().next()?.ok());
    let Some(widest) = records.iter().flatten().max_by_key(|r| r.len()) else { return false };
    let words: Vec<&str> = widest.iter().map(clean).filter(|cell| !cell.is_empty()).collect();
    let is_value = |cell: &&str| {
        let number = Mark::Point.parse(cell).or(Mark::Comma.parse(cell));
        number.is_some() || is_missing(cell) || parse_bool(cell).is_some()
    };
    words.len() > titles && !words.iter().any(is_value)
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

/// A cell without padding, or the quotes that padding hid from the CSV reader.
fn clean(cell: &str) -> &str {
    let trimmed = cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let unquoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    unescape_formula(unquoted.filter(|_| cell.starts_with(' ')).unwrap_or(trimmed))
}
