//! Writes the cells of a workbook's sheet as CSV text, with one line for each row of the sheet.
//!
//! The caller passes the cells to [`SheetText::push`] row by row. Empty rows and cells are filled
//! in, so that positions in the text are those in the sheet.

use std::collections::HashMap;

use calamine::{DataRef, Dimensions, Error};

use super::WorkbookCell;
use crate::import::file_formats::push_cell;

/// The limit on the text, since a small workbook can unpack to any size.
const MAX_BYTES: usize = 1 << 30;
/// Excel's own limits.
const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: u32 = 1 << 14;
const SECONDS_PER_DAY: f64 = 86_400.0;

/// The CSV text of a sheet, while it is being built.
#[derive(Default)]
pub struct SheetText {
    text: String,
    /// The row and the column that the text has reached, counted from 0.
    row: u32,
    column: u32,
    /// The last column of the widest row so far.
    last_column: u32,
    /// Some row begins further right than the one above it, or skips a column. Only then can the
    /// sheet have merged cells that need repeating.
    pub has_gaps: bool,
    /// The column in which the current row's first value stands.
    first_column: u32,
    /// The last row of each merged range, by the position of its top left cell.
    merged: HashMap<(u32, u32), u32>,
    /// For each column, the last row and the text of the latest merged range that starts in it.
    current_merges: HashMap<u32, (u32, String)>,
    first_formula: Option<(u32, u32)>,
    /// Some formula has a value other than 0.
    has_calculated_formula: bool,
}

impl SheetText {
    /// Starts a text in which a cell that is merged over several rows is repeated in each of them.
    /// pandas writes an index with such cells.
    pub fn with_merged(ranges: &[Dimensions]) -> Self {
        Self {
            merged: ranges.iter().map(|range| (range.start, range.end.0)).collect(),
            ..Self::default()
        }
    }

    /// Returns the position of the first formula if no formula seems to have been calculated.
    ///
    /// Libraries that write formulas cannot calculate them. Some leave their values out, and others
    /// write 0 for each. A spreadsheet program calculates either all or none.
    pub fn uncalculated_formula(&self) -> Option<(u32, u32)> {
        self.first_formula.filter(|_| !self.has_calculated_formula)
    }

    /// Appends a cell, which must not come before the previous one.
    pub fn push(&mut self, cell: &WorkbookCell<'_>) -> Result<(), Error> {
        let ((row, column), value) = (cell.position, &cell.value);
        if cell.has_formula {
            let may_be_uncalculated = matches!(value, DataRef::Empty | DataRef::Float(0.0))
                || matches!(value, DataRef::DateTime(time) if time.as_f64() == 0.0);
            self.has_calculated_formula |= !may_be_uncalculated;
            self.first_formula.get_or_insert(cell.position);
        }
        if *value == DataRef::Empty {
            return Ok(());
        } else if row >= MAX_ROWS || column >= MAX_COLUMNS || self.text.len() > MAX_BYTES {
            return Err(Error::Msg("a sheet is beyond Excel's limits, or over 1 GiB"));
        } else if (row, column) < (self.row, self.column) {
            return Err(Error::Msg("its cells are out of order"));
        } else if row > self.row || self.text.is_empty() {
            // This is the first value of a row.
            self.has_gaps |= !self.text.is_empty() && column > self.first_column;
            self.end_row();
            self.text.extend(std::iter::repeat_n('\n', (row - self.row) as usize));
            (self.row, self.column, self.first_column) = (row, 0, column);
            if column > 0 {
                self.repeat_merged();
            }
        } else {
            self.has_gaps |= column > self.column + 1;
        }
        self.advance_to(column);
        let start = self.text.len();
        push_value(&mut self.text, value);
        if let Some(&last_row) = self.merged.get(&(row, column)) {
            self.current_merges.insert(column, (last_row, self.text[start..].to_owned()));
        }
        Ok(())
    }

    /// Writes the cells before `column`, which are empty unless a merged range covers them.
    fn advance_to(&mut self, column: u32) {
        while self.column < column {
            self.text.push(',');
            self.column += 1;
            if self.column < column {
                self.repeat_merged();
            }
        }
        self.last_column = self.last_column.max(column);
    }

    /// Writes the text of the merged range that covers the current position, if there is one.
    fn repeat_merged(&mut self) {
        if let Some((_, text)) =
            self.current_merges.get(&self.column).filter(|merge| merge.0 >= self.row)
        {
            self.text.push_str(text);
        }
    }

    /// Pads the current row to the width of the widest so far.
    fn end_row(&mut self) {
        self.advance_to(self.last_column);
    }

    pub fn finish(mut self) -> String {
        self.end_row();
        self.text
    }
}

/// Parses a duration as ods writes it, such as `PT00H01M23.5S`, into seconds.
fn seconds_of(duration: &str) -> Option<f64> {
    let (hours, rest) = duration.strip_prefix("PT")?.strip_suffix('S')?.split_once('H')?;
    let (minutes, seconds) = rest.split_once('M')?;
    let [hours, minutes, seconds] = [hours, minutes, seconds].map(|part| part.parse::<f64>().ok());
    Some(3600.0 * hours? + 60.0 * minutes? + seconds?)
}

fn push_value(text: &mut String, value: &DataRef<'_>) {
    let mut push_number = |number: f64| {
        let mut digits = ryu::Buffer::new();
        let digits = digits.format(number);
        text.push_str(digits.strip_suffix(".0").unwrap_or(digits));
    };
    match value {
        DataRef::Int(number) => push_number(*number as f64),
        DataRef::Float(number) => push_number(*number),
        // A time without a date is what Excel makes of `0:01:23`.
        DataRef::DateTime(time) if time.is_duration() || (0.0..1.0).contains(&time.as_f64()) => {
            // A fraction of a day is not exact, and no spreadsheet keeps less than microseconds.
            push_number((time.as_f64() * SECONDS_PER_DAY * 1e6).round() / 1e6);
            text.push_str(" s");
        }
        DataRef::DurationIso(duration) => match seconds_of(duration) {
            Some(seconds) => text.push_str(&format!("{seconds} s")),
            None => push_cell(text, duration),
        },
        // A date is written as text, so that a number which Excel has turned into a date is no
        // result.
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            text.push_str(&format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}"));
        }
        DataRef::String(string) | DataRef::DateTimeIso(string) => push_cell(text, string),
        DataRef::SharedString(string) => push_cell(text, string),
        DataRef::Bool(truth) => text.push_str(if *truth { "true" } else { "false" }),
        DataRef::Error(error) => push_cell(text, &error.to_string()),
        DataRef::Empty => {}
    }
}
