//! Decides which cells the `exclude` key of a problem or solver table drops.
//!
//! An *axis* is a key of the table, and a *cell* has one value from each axis. An entry such as
//! `{ population = [10, 20], elitism = 5 }` drops the cells that match all its keys. The entries
//! are indexed by value, so that each cell is tested only against the few that could match it.
//! An entry may also be an expression, such as `"elitism >= population"`, which the table's
//! `GridSection` evaluates.

use std::collections::{BTreeSet, HashMap};

use super::axis::{GridAxis, Pick};
use super::expression::Expression;
use super::source::{ExperimentSource, SourceSpan, TomlItem, elements};
use crate::error::{Result, suggest};
use crate::model::Kind;

/// The index of an axis, and the indices of the values on it that an entry names.
type AxisMatch = (usize, BTreeSet<u64>);

#[derive(Default)]
pub struct Exclusions {
    /// For each axis that an entry names: the indices of its values, by their text. Ids are made
    /// from that text, so 1 and 1.0 are one value.
    indices: HashMap<usize, HashMap<String, Vec<u64>>>,
    /// An entry drops the cells that meet all its conditions.
    entries: Vec<Vec<AxisMatch>>,
    /// Maps an axis and a value's index to the entries that name that value. Each entry is listed
    /// only under its longest axis, where a value is shared by the fewest cells.
    by_value: HashMap<(usize, u64), Vec<usize>>,
    /// Whether some entry has no keys, and so matches every cell.
    drops_all: bool,
    /// The entries that are expressions. Their parameters are the indices of axes.
    pub expressions: Vec<Expression>,
}

impl Exclusions {
    /// Adds an entry. `keys` has, for each of its keys, the index of the axis, the declared kind,
    /// and the values as written.
    pub fn add(
        &mut self,
        source: &ExperimentSource,
        axes: &[GridAxis],
        keys: &[(usize, &Kind, &TomlItem<'_>)],
    ) -> Result<()> {
        let mut conditions = Vec::new();
        for &(axis, kind, values) in keys {
            let mut value_indices = BTreeSet::new();
            for item in elements(values) {
                value_indices.extend(self.indices_of(source, axes, axis, kind, item)?);
            }
            conditions.push((axis, value_indices));
        }
        match conditions.iter().max_by_key(|(axis, _)| axes[*axis].len) {
            Some((axis, value_indices)) => {
                for &index in value_indices {
                    self.by_value.entry((*axis, index)).or_default().push(self.entries.len());
                }
            }
            None => self.drops_all = true,
        }
        self.entries.push(conditions);
        Ok(())
    }

    /// Adds an entry that is an expression, which stands at `span`. It is an error if that compares
    /// an axis with a text which the axis lacks.
    pub fn add_expression(
        &mut self,
        source: &ExperimentSource,
        axes: &[GridAxis],
        expression: Expression,
        span: &SourceSpan,
    ) -> Result<()> {
        for (axis, text) in expression.compared_texts() {
            let axis = &axes[axis];
            let text_at = |index| axis.value(source, Pick::Index(index), &Kind::Table).ok();
            let listed = (0..axis.len).take_while(|_| axis.is_listed()).filter_map(text_at);
            let valid: Vec<String> = listed.map(|value| value.to_string()).collect();
            // An axis with one value is not checked, as `--set` may have fixed it.
            if valid.len() > 1 && !valid.iter().any(|value| value == text) {
                let title = format!("`{}` never is {text}", axis.key);
                return Err(source.error(span, &title, &suggest(text, &valid)));
            }
        }
        self.expressions.push(expression);
        Ok(())
    }

    /// Finds where the value `item` lies on axis `axis_index`. It is an error if the axis lacks it.
    fn indices_of(
        &mut self,
        source: &ExperimentSource,
        axes: &[GridAxis],
        axis_index: usize,
        kind: &Kind,
        item: &TomlItem<'_>,
    ) -> Result<&[u64]> {
        let axis = &axes[axis_index];
        if axis.open_range().is_some() {
            let title =
                format!("`{}` has no step or count, so it has no cells to exclude", axis.key);
            return Err(source.error(
                &item.span(),
                &title,
                "give it one, or write an expression such as \"rate > 0.5\"",
            ));
        }
        let text_at =
            |index| axis.value(source, Pick::Index(index), kind).map(|value| value.to_string());
        let indices = self.indices.entry(axis_index).or_default();
        if indices.is_empty() {
            for index in 0..axis.len {
                indices.entry(text_at(index)?).or_default().push(index);
            }
        }
        let value =
            source.accept(&axis.key, kind, &source.axis_value(&axis.key, item)?, &item.span())?;
        if let Some(found) = indices.get(&value.to_string()) {
            return Ok(found);
        }
        let title = format!("`{}` never is {value}, so this excludes nothing", axis.key);
        let valid = (0..axis.len.min(30)).map(text_at).collect::<Result<Vec<_>>>()?;
        Err(source.error(&item.span(), &title, &format!("use one of: {}", valid.join(", "))))
    }

    /// Whether the cell with the values `point` matches an entry that is a table.
    pub fn drops(&self, point: &[Pick]) -> bool {
        // For a listed value, `bits` is its index on the axis.
        let is_met =
            |(axis, value_indices): &AxisMatch| value_indices.contains(&point[*axis].bits());
        let cell_values = point.iter().map(|pick| pick.bits()).enumerate();
        let mut possible_entries =
            cell_values.filter_map(|value| self.by_value.get(&value)).flatten();
        self.drops_all || possible_entries.any(|&entry| self.entries[entry].iter().all(is_met))
    }
}
