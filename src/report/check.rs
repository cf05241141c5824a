//! Compares the CSV files in a results directory with what a fresh analysis of its stored trials
//! gives. `trialgrid verify` calls [`check`] to find files that were edited or are out of date.

use std::path::Path;

use csv::StringRecord;

use super::csv_files::{self, SUMMARY};
use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::older_formats::match_columns;

/// Which revision of the statistical analysis wrote the files that are checked.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    /// The revision in this program, so every value must agree.
    ThisAnalysis,
    /// Another release's revision, which may have drawn other conclusions from the same trials.
    /// Every file must still have the right columns, but the values must agree only in summary.csv,
    /// in the columns that [`is_plain_fact`] accepts.
    OtherAnalysis,
}

/// Checks that the CSV files in `folder` agree with `analysis`, in the columns that they have.
/// Returns remarks on what could not be checked, and fails on the first real difference.
pub fn check(analysis: &Analysis, folder: &Path, author: Author) -> Result<Vec<String>> {
    let (mut remarks, mut revised_files) = (Vec::new(), Vec::new());
    for file in &csv_files::ALL {
        let name = file.name;
        // Another release may not have written this file at all.
        let may_lack = author == Author::OtherAnalysis && name != SUMMARY;
        if may_lack && !folder.join(name).exists() {
            continue;
        }
        // A file is not written if the analysis gives it no rows.
        let Some(content) = file.content(analysis) else { continue };
        let found = rows(&std::fs::read(folder.join(name)).unwrap_or_default());
        let expected = rows(content.bytes());
        let differs = |how: String| {
            Error::Failed(format!("{name} differs: {how}; `trialgrid report` writes it again"))
        };
        let header = found.first().ok_or_else(|| differs("it is missing or empty".to_owned()))?;
        // Releases add columns, so the file may lack some. `remark` names those.
        let columns = match_columns(header, &expected[0]).map_err(differs)?;
        let comparison =
            CsvComparison { found: &found, expected: &expected, column_indices: &columns.places };
        match comparison.first_difference(|_| true) {
            None if author == Author::ThisAnalysis => remarks.extend(columns.remark(name)),
            None => {}
            Some(how) if author == Author::ThisAnalysis => return Err(differs(how)),
            Some(_) => {
                let fact_difference =
                    (name == SUMMARY).then(|| comparison.first_difference(is_plain_fact));
                fact_difference.flatten().map_or(Ok(()), |how| Err(differs(how)))?;
                revised_files.push(name);
            }
        }
    }
    if !revised_files.is_empty() {
        remarks.push(format!(
            "the conclusions in {} are another release's and differ from this one's; \
             `trialgrid report` brings them up to date",
            revised_files.join(", ")
        ));
    }
    Ok(remarks)
}

/// Whether a column of summary.csv only describes the trials, as every release does alike. That
/// holds for all columns but those that depend on the statistical methods: the ends of intervals,
/// the sampling unit (what counts as one observation), the rank, and the marks of the best cells. A
/// cell is a solver with one value for each of its parameters, on one problem.
fn is_plain_fact(column: &str) -> bool {
    let is_bound = column.ends_with("_low") || column.ends_with("_high");
    !is_bound && !["unit", "rank", "chosen_best", "winner", "could_be_best"].contains(&column)
}

fn rows(bytes: &[u8]) -> Vec<StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).from_reader(bytes).records().flatten().collect()
}

/// The rows of a file and the rows that it should have. Both begin with the header.
struct CsvComparison<'a> {
    found: &'a [StringRecord],
    expected: &'a [StringRecord],
    /// For each column of `found`, the index of the same column in `expected`.
    column_indices: &'a [usize],
}

impl CsvComparison<'_> {
    /// Describes the first difference, looking only at the columns whose names `is_checked`
    /// accepts.
    fn first_difference(&self, is_checked: impl Fn(&str) -> bool) -> Option<String> {
        let (lines, expected_lines) = (self.found.len(), self.expected.len());
        if lines != expected_lines {
            return Some(format!("it has {lines} lines, and the store gives {expected_lines}"));
        }
        for (line, (found, expected)) in (1..).zip(self.found.iter().zip(self.expected)) {
            for (found_index, &expected_index) in self.column_indices.iter().enumerate() {
                let (column, wanted) =
                    (&self.expected[0][expected_index], &expected[expected_index]);
                let found = found.get(found_index).unwrap_or("");
                if is_checked(column) && !agree(found, wanted) {
                    return Some(format!(
                        "line {line}, column `{column}` is `{found}`, but the store gives \
                         `{wanted}`"
                    ));
                }
            }
        }
        None
    }
}

/// Whether two fields agree. Numbers may differ by rounding, as some probability distributions use
/// the platform's `exp` and `ln`.
fn agree(found: &str, expected: &str) -> bool {
    match (found.parse::<f64>(), expected.parse::<f64>()) {
        (Ok(found), Ok(expected)) if expected.is_finite() => {
            (found - expected).abs() <= 1e-9 * expected.abs()
        }
        _ => found == expected,
    }
}
