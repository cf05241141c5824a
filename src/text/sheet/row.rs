//! The cells of one row, as names and as numbers.

use csv::StringRecord;

use super::{OptionalColumn, Sheet, clean};
use crate::text::number::{DecimalMark, is_missing, mean_before_spread};

#[deprecated = "rename:SheetRow"]
pub struct Row<'a> {
    pub(super) sheet: &'a Sheet<'a>,
    pub(super) record: StringRecord,
    /// 1 where the row's name stands in a column without a header.
    pub(super) shift: usize,
}

/// What a cell of results holds.
#[derive(Clone, Copy, PartialEq)]
pub enum CellNumber {
    Plain(f64),
    /// The mean of a cell such as `68.4 ± 7.1`.
    Mean(f64),
}

impl Row<'_> {
    pub fn line(&self) -> u64 {
        let Some(position) = self.record.position() else { return 0 };
        // The reader places a record at the first of the empty lines before it.
        let rest = &self.sheet.text.as_bytes()[self.sheet.offset + position.byte() as usize..];
        let empty_lines = rest.iter().take_while(|&&byte| byte == b'\n').count() as u64;
        self.sheet.header_line + position.line() - 1 + empty_lines
    }

    /// Such as `line 7`.
    pub fn place(&self) -> String {
        format!("{} {}", self.sheet.row_noun, self.line())
    }

    /// The cell as a name; empty if the column is absent.
    pub fn text(&self, column: OptionalColumn) -> &str {
        column.and_then(|index| self.record.get(index + self.shift)).map_or("", clean)
    }

    /// The first cell that is not empty.
    pub fn first(&self) -> &str {
        self.record.iter().map(clean).find(|cell| !cell.is_empty()).unwrap_or("")
    }

    /// The cell, unless it says that the value is missing.
    pub fn value(&self, column: OptionalColumn) -> Option<&str> {
        Some(self.text(column)).filter(|cell| !is_missing(cell))
    }

    pub fn number(&self, column: OptionalColumn) -> Result<Option<f64>, String> {
        self.value(column).map(|cell| self.parse(cell, column)).transpose()
    }

    /// Like [`Row::number`], for a cell that may also hold a mean and its spread.
    pub fn figure(&self, column: OptionalColumn) -> Result<Option<CellNumber>, String> {
        let Some(cell) = self.value(column) else { return Ok(None) };
        Ok(Some(match mean_before_spread(cell) {
            Some(mean) => CellNumber::Mean(self.parse(mean, column)?),
            None => CellNumber::Plain(self.parse(cell, column)?),
        }))
    }

    fn parse(&self, cell: &str, column: OptionalColumn) -> Result<f64, String> {
        let plain = self.sheet.delimiter != b';' && !cell.contains(',');
        let as_point = DecimalMark::Point.parse(cell);
        if let Some(number) = as_point
            && plain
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
                    None if plain => Ok(point),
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

    pub fn error(&self, column: OptionalColumn, advice: &str) -> String {
        let place = format!("{}, {}", self.sheet.name, self.place());
        let Some(index) = column else { return format!("{place}: {advice}") };
        let cell: String = self.text(column).chars().take(60).collect();
        let content = if cell.is_empty() { "is empty".to_owned() } else { format!("has `{cell}`") };
        format!("{place}, column {} {content}: {advice}", self.sheet.quoted(index))
    }
}
