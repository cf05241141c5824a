//! Reads the `default` key of a `[[solver]]` table, such as `default = { rate = 0.1 }`.
//!
//! It gives the untuned configuration that `trialgrid tune` has to beat. Each entry names an axis,
//! that is, a key of the solver's table, and may give it a value that the axis does not list.

use std::collections::HashMap;

use super::axis::{GridAxis, Pick};
use super::grid::ParamGrid;
use super::source::{ExperimentSource, TomlItem};
use crate::error::Result;
use crate::model::Kind;

pub const KEY: &str = "default";

/// Maps the index of an axis in the grid to its default, which is held as an axis with one value.
pub struct Defaults(HashMap<usize, GridAxis>);

impl Defaults {
    /// Parses `item`, the value of the key. `kinds` has the declared kind of each axis of `grid`.
    pub fn parse(
        source: &ExperimentSource,
        item: &TomlItem<'_>,
        grid: &ParamGrid<'_>,
        kinds: &[Kind],
    ) -> Result<Self> {
        let mut defaults = HashMap::new();
        for (key, item) in source.table(item, "default = { rate = 0.1 }")? {
            let axis_index = grid.named(source, "", key.get_ref(), &key.span())?;
            let axis =
                GridAxis::single(source, grid.axes[axis_index].key.clone(), key.span(), item)?;
            // This only checks that the value suits its kind.
            axis.value(source, Pick::Default, &kinds[axis_index])?;
            defaults.insert(axis_index, axis);
        }
        Ok(Self(defaults))
    }

    pub fn of(&self, axis: usize) -> Option<&GridAxis> {
        self.0.get(&axis)
    }
}
