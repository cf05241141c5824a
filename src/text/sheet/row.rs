//! One row of a CSV table, as [`Sheet`] passes it to its callers. Its cells can be read as text or
//! as numbers, and errors name the file, the line and the column.
//!
//! Columns are given as `Option`s, so that a column that the file lacks reads as an empty cell.

use csv::StringRecord;

use super::{OptionalColumn, Sheet, clean};
use crate::text::number::{DecimalMark, is_missing, mean_before_spread};

pub struct SheetRow<'a> {
    pub(super) sheet: &'a Sheet<'a>,
    pub(super) record: StringRecord,
    /// 1 if each row starts with a name in a column without a title, as R writes it, and else 0.
    pub(super) shift: usize,
}

/// What a cell of results holds.
#[derive(Clone, Copy, PartialEq)]
pub enum CellNumber {
    Plain(f64),
    /// The mean of a cell such as `68.4 ± 7.1`.
    Mean(f64),
}

impl SheetRow<'_> {
    /// Returns the number of the row in the user's file.
    pub fn line(&self) -> u64 {
        let Some(position) = self.record.position() else { return 0 };
        // The reader places a record at the first of the empty lines before it.
        let rest = &self.sheet.text.as_bytes()[self.sheet.offset + position.byte() as usize..];
        let empty_lines = rest.iter().take_while(|&&byte| byte == b'\n').count() as u64;
        // The reader counts the header as its line 1.
        self.sheet.header_line + position.line() - 1 + empty_lines
    }

    /// Returns the row's position for a message, such as `line 7`.
    pub fn place(&self) -> String {
        format!("{} {}", self.sheet.row_noun, self.line())
    }

    /// Returns the text of a cell, which is empty if the column is absent.
    pub fn text(&self, column: OptionalColumn) -> &str {
        column.and_then(|index| self.record.get(index + self.shift)).map_or("", clean)
    }

    /// Returns the first cell that is not empty.
    pub fn first(&self) -> &str {
        self.record.iter().map(clean).find(|cell| !cell.is_empty()).unwrap_or("")
    }

    /// Returns the text of a cell, unless it is empty or a word such as `NA` for a missing value.
    pub fn value(&self, column: OptionalColumn) -> Option<&str> {
        Some(self.text(column)).filter(|cell| !is_missing(cell))
    }

    pub fn number(&self, column: OptionalColumn) -> Result<Option<f64>, String> {
        self.value(column).map(|cell| self.parse(cell, column)).transpose()
    }

    /// Like [`Self::number`], for a cell that may also hold a mean and its spread.
    pub fn figure(&self, column: OptionalColumn) -> Result<Option<CellNumber>, String> {
        let Some(cell) = self.value(column) else { return Ok(None) };
        Ok(Some(match mean_before_spread(cell) {
            Some(mean) => CellNumber::Mean(self.parse(mean, column)?),
            None => CellNumber::Plain(self.parse(cell, column)?),
        }))
    }

    /// Parses a number. If it reads differently with a decimal point and a decimal comma, the other
    /// cells of the table decide.
    fn parse(&self, cell: &str, column: OptionalColumn) -> Result<f64, String> {
        // Files with semicolons mostly come from places that write a decimal comma.
        let suggests_point = self.sheet.delimiter != b';' && !cell.contains(',');
        let as_point = DecimalMark::Point.parse(cell);
        // This shortcut skips the second parse. It is safe if the cell has no mark at all, or if
        // commas are the delimiter, which goes with a decimal point.
        if let Some(number) = as_point
            && suggests_point
            && (self.sheet.delimiter == b',' || !cell.contains('.'))
        {
            return Ok(number);
        }
        match (as_point, DecimalMark::Comma.parse(cell)) {
            (None, None) => Err(self.error(column, "write a number, or leave the cell empty")),
            (Some(point), Some(comma)) if point != comma => {
                match column.and_then(|index| self.sheet.mark(index)) {
                    Some(DecimalMark::Comma) => Ok(comma),
                    Some(DecimalMark::Point) => Ok(point),
                    None if suggests_point => Ok(point),
                    None => Err(self.error(
                        column,
                        &format!(
                            "this may be {point} or {comma}; save the file with a decimal point \
                             and without thousands separators"
                        ),
                    )),
                }
            }
            (Some(number), _) | (_, Some(number)) => Ok(number),
        }
    }

    /// Returns a message that names the place and the content of a cell, and ends in `advice`.
    pub fn error(&self, column: OptionalColumn, advice: &str) -> String {
        let place = format!("{}, {}", self.sheet.name, self.place());
        let Some(index) = column else { return format!("{place}: {advice}") };
        let cell: String = self.text(column).chars().take(60).collect();
        let content = if cell.is_empty() { "is empty".to_owned() } else { format!("has `{cell}`") };
        format!("{place}, column {} {content}: {advice}", self.sheet.quoted(index))
    }
}
