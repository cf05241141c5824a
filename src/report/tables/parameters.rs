//! The columns that say which cell a row is about: its solver, and each parameter that varies.

use crate::analysis::dataset::Cell;
use crate::analysis::distinct;
use crate::analysis::names::Abbreviation;
use crate::report::table::{Column, Role};

/// The parameters that get columns.
pub struct Parameters<'a> {
    keys: Vec<&'a str>,
}

impl<'a> Parameters<'a> {
    /// Those that any of `shown` has as an axis, except the `unwanted` one.
    pub fn of(shown: impl Iterator<Item = &'a Cell>, unwanted: Option<&str>) -> Self {
        let keys = shown.flat_map(|cell| &cell.axes).map(|(key, _)| key.as_str());
        Self { keys: distinct(keys.filter(|&key| Some(key) != unwanted)) }
    }

    pub fn columns(&self, abbreviations: &[Abbreviation]) -> impl Iterator<Item = Column> {
        let parameters = self.keys.iter().map(|key| {
            let short =
                abbreviations.iter().find(|own| own.key == *key).map(|own| own.short.clone());
            Column { short_header: short, ..Column::text(key).with(Role::Parameter) }
        });
        [Column::text("solver")].into_iter().chain(parameters)
    }

    pub fn texts(&self, cell: &Cell) -> impl Iterator<Item = String> {
        // The number is what the findings and the plots call it.
        let solver = if cell.name.is_numbered { cell.name.without_budget() } else { &cell.solver };
        let values = self.keys.iter().map(|key| cell.axis(key).unwrap_or_default());
        [solver].into_iter().chain(values).map(str::to_owned)
    }
}
