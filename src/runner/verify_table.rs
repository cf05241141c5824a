//! Compares trials.csv with the journal from which it was made, for `trialgrid verify`.
//!
//! Each row is written again from its stored record and compared byte by byte. A file from an
//! earlier release may lack some columns, and is then compared on those that it has.

use std::path::Path;

use csv::{ByteRecord, StringRecord};

use crate::error::{Error, Result};
use crate::experiment::Series;
use crate::older_formats::match_columns;
use crate::store::{Index, TrialColumns};
use crate::text::CsvLine;

/// A file with a row for each trial.
#[derive(Clone, Copy, PartialEq)]
pub enum TrialFile {
    Trials,
    Timings,
}

impl TrialFile {
    pub fn name(self) -> &'static str {
        match self {
            Self::Trials => "trials.csv",
            Self::Timings => "timings.csv",
        }
    }
}

/// Checks that every row of a file in `folder` is what the journal holds, and that none is missing.
/// Returns a remark if the file is from before some column was added.
pub fn check_table(index: &Index<'_>, folder: &Path, kind: TrialFile) -> Result<Option<String>> {
    let (table, path) = (kind.name(), &folder.join(kind.name()));
    let unreadable = |error: csv::Error| {
        Error::Failed(format!("{table}: {error}; `trialgrid report` writes it again"))
    };
    let mut builder = csv::ReaderBuilder::new();
    let mut file = builder.has_headers(false).flexible(true).from_path(path).map_err(unreadable)?;
    let columns = TrialColumns::of(index);
    let mut header = StringRecord::new();
    file.read_record(&mut header).map_err(unreadable)?;
    let wrong_header = |how: String| Error::Failed(format!("{table} differs: {how}"));
    let today = match kind {
        TrialFile::Trials => StringRecord::from(columns.names()),
        TrialFile::Timings => StringRecord::from_iter(columns.names_of_timings()),
    };
    let matched = match_columns(&header, &today).map_err(wrong_header)?;
    if let Some(name) = matched.absent.iter().find(|name| TrialColumns::is_fixed(name)) {
        return Err(wrong_header(format!("its header has no `{name}`")));
    }
    let names: Vec<String> = header.iter().map(str::to_owned).collect();
    let mut row = ByteRecord::new();
    let (mut reader, mut expected, mut found) =
        (index.reader(), CsvLine::default(), CsvLine::default());
    for series in index.plan.series() {
        let rows = columns.rows(series);
        for slot in index.slots_of(series) {
            let Some(record) = reader.get(slot)? else { continue };
            if !file.read_byte_record(&mut row).map_err(unreadable)? {
                return Err(differs(
                    series,
                    record.repetition,
                    &format!("{table} has no row for it"),
                ));
            }
            expected.clear();
            found.clear();
            match kind {
                TrialFile::Trials => rows.trial(&record, &mut expected),
                TrialFile::Timings => rows.timing(&record, &mut expected),
            }
            for cell in &row {
                found.quoted(cell);
            }
            if found.bytes() == expected.bytes() {
                continue;
            }
            // The bytes also differ if the file merely lacks some columns, so only those that it
            // has are compared.
            let stored = cells(expected.end().bytes());
            let stored = matched.places.iter().map(|&place| &stored[place]).collect();
            if let Some(ColumnDifference { name, stored, found }) =
                first_difference(&names, &stored, &row)
            {
                let how =
                    format!("column `{name}` is `{found}` in {table}, but `{stored}` in the store");
                return Err(differs(series, record.repetition, &how));
            }
        }
    }
    if file.read_byte_record(&mut row).map_err(unreadable)? {
        let id = String::from_utf8_lossy(row.get(0).unwrap_or_default());
        return Err(Error::Failed(format!(
            "{table} differs: the store has no trial for its row `{id}`"
        )));
    }
    Ok(matched.remark(table))
}

/// Splits one line of CSV into its cells.
pub(super) fn cells(line: &[u8]) -> ByteRecord {
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).buffer_capacity(line.len()).from_reader(line);
    reader.byte_records().next().and_then(|record| record.ok()).unwrap_or_default()
}

/// A column in which a row is not as the store has it.
pub(super) struct ColumnDifference {
    pub name: String,
    pub stored: String,
    pub found: String,
}

pub(super) fn first_difference(
    names: &[String],
    stored: &ByteRecord,
    found: &ByteRecord,
) -> Option<ColumnDifference> {
    let mut columns = 0..stored.len().max(found.len());
    let column = columns.find(|&column| stored.get(column) != found.get(column))?;
    let cell = |record: &ByteRecord| {
        String::from_utf8_lossy(record.get(column).unwrap_or_default()).chars().take(200).collect()
    };
    let name = names.get(column).cloned().unwrap_or(format!("{}", column + 1));
    Some(ColumnDifference { name, stored: cell(stored), found: cell(found) })
}

pub(super) fn differs(series: Series<'_>, repetition: u32, how: &str) -> Error {
    Error::Failed(format!("trial {} differs: {how}", series.describe(repetition)))
}
