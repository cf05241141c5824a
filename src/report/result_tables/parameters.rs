//! Makes the columns that say which cell a row is about: one for its solver, and one for each
//! parameter that varies. A cell is a solver with one value for each of its parameters, on one
//! problem. Its `axes` are the varying parameters with their values.

use crate::analysis::dataset::Cell;
use crate::analysis::distinct;
use crate::analysis::names::Abbreviation;
use crate::report::table_layout::{ColumnPriority, ReportColumn};

/// The parameters that get columns.
pub struct Parameters<'a> {
    keys: Vec<&'a str>,
}

impl<'a> Parameters<'a> {
    /// Collects the parameters that vary in any of the `shown` cells, except the `unwanted` one.
    pub fn of(shown: impl Iterator<Item = &'a Cell>, unwanted: Option<&str>) -> Self {
        let keys = shown.flat_map(|cell| &cell.axes).map(|(key, _)| key.as_str());
        Self { keys: distinct(keys.filter(|&key| Some(key) != unwanted)) }
    }

    pub fn columns(&self, abbreviations: &[Abbreviation]) -> impl Iterator<Item = ReportColumn> {
        let parameters = self.keys.iter().map(|key| {
            let short = abbreviations
                .iter()
                .find(|known| known.key == *key)
                .map(|known| known.short.clone());
            ReportColumn {
                short_header: short,
                ..ReportColumn::text(key).with(ColumnPriority::Parameter)
            }
        });
        [ReportColumn::text("solver")].into_iter().chain(parameters)
    }

    /// The entries of `cell`, in the order of `columns`.
    pub fn texts(&self, cell: &Cell) -> impl Iterator<Item = String> {
        // A cell with many parameters has a numbered name, which the findings and plots use too.
        let solver = if cell.name.is_numbered { cell.name.without_budget() } else { &cell.solver };
        let values = self.keys.iter().map(|key| cell.axis(key).unwrap_or_default());
        [solver].into_iter().chain(values).map(str::to_owned)
    }
}
