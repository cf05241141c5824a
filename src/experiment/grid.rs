//! Treats one `[[problem]]` or `[[solver]]` table as a grid of parameter values.
//!
//! Each key of the table is an *axis*, and each combination of values is a *cell*. The key `zip`
//! joins axes into a *group* that advances in step, and `exclude` drops cells. A solver's grid also
//! has the keys of its budget, with the prefix `budget.`. Axes are referred to by their index.

use std::collections::HashSet;

use toml::de::DeTable;

use super::axis::{GridAxis, Pick};
use super::exclusions::Exclusions;
use super::expression::Expression;
use super::source::{ExperimentSource, SourceSpan, TomlItem, elements};
use crate::error::{Error, Result, suggest};
use crate::model::{Kind, Param, ParamKey};
use crate::sorting::StableSort;

/// The value of each axis in one cell.
pub type GridPoint = Vec<Pick>;

/// The values of an axis are checked beforehand if it has at most this many. Each value of a longer
/// axis is checked only when it is drawn.
const MOST_CHECKED: u64 = super::limits::MAX_CELLS;

pub struct ParamGrid<'a> {
    pub axes: Vec<GridAxis>,
    /// The groups of axes that advance in step. An axis that is not zipped is a group by itself. In
    /// the order of cells, the first group changes slowest.
    groups: Vec<Vec<usize>>,
    /// Each table of `exclude`, with the prefix of its keys.
    exclusions: Vec<(&'static str, &'a TomlItem<'a>)>,
}

impl<'a> ParamGrid<'a> {
    pub const KEYS: [&'static str; 2] = ["zip", "exclude"];

    /// Makes one grid of `tables`, each with a prefix for its keys. An earlier table's key hides a
    /// later one's. The `reserved` keys are no axes, and `declared` gives the kinds of the others.
    pub fn parse(
        source: &ExperimentSource,
        tables: &[(&'static str, &'a DeTable<'a>)],
        reserved: &[&str],
        declared: &[Param],
    ) -> Result<Self> {
        let mut grid = Self { axes: Vec::new(), groups: Vec::new(), exclusions: Vec::new() };
        let mut has_hidden_key = Vec::new();
        for &(prefix, table) in tables {
            let mut entries: Vec<_> = table.iter().collect();
            entries.stable_sort_by_key(|(key, _)| key.span().start);
            let mut is_any_hidden = false;
            for (key, item) in entries {
                let name: &str = key.get_ref();
                if reserved.contains(&name) || Self::KEYS.contains(&name) {
                    continue;
                }
                let key_name = format!("{prefix}{name}");
                let axis = match declared
                    .iter()
                    .find(|param| param.name == key_name)
                    .map(|param| &param.kind)
                {
                    // For these kinds an array is one value, and not several to try.
                    Some(Kind::Files | Kind::Instances(_) | Kind::Names) => {
                        GridAxis::list(source, key_name, key.span(), item)?
                    }
                    // Each entry of a nested table is an axis of its own, such as `params.rate`.
                    Some(Kind::Table) => {
                        let entries = source.table(item, &format!("{name} = {{ key = value }}"))?;
                        // Only a command can take a name with a dot.
                        let joins_keys = name == "params" && table.contains_key("command");
                        grid.add_entries(source, name, entries, joins_keys)?;
                        continue;
                    }
                    _ => GridAxis::parse(source, key_name, key.span(), item)?,
                };
                if grid.find(&axis.key).is_some() {
                    is_any_hidden = true;
                } else {
                    grid.groups.push(vec![grid.axes.len()]);
                    grid.axes.push(axis);
                }
            }
            has_hidden_key.push(is_any_hidden);
        }
        // A table's `zip` and `exclude` are ignored if an earlier table hides one of its keys.
        for (&(prefix, table), _) in tables.iter().zip(has_hidden_key).filter(|(_, hidden)| !hidden)
        {
            if let Some(zip) = table.get("zip") {
                // `zip` is either one list of names, or a list of such lists.
                let nested = elements(zip).iter().all(|item| item.get_ref().as_array().is_some());
                for names in if nested { elements(zip) } else { std::slice::from_ref(zip) } {
                    grid.zip(source, prefix, names)?;
                }
            }
            let exclusions = table.get("exclude").map_or(&[][..], elements);
            grid.exclusions.extend(exclusions.iter().map(|item| (prefix, item)));
        }
        Ok(grid)
    }

    /// Makes an axis of each entry of the table at `path`. With `joins_keys`, `opt.lr = 1` is read
    /// as `"opt.lr" = 1`, although TOML makes a table of it.
    fn add_entries(
        &mut self,
        source: &ExperimentSource,
        path: &str,
        entries: &DeTable<'_>,
        joins_keys: bool,
    ) -> Result<()> {
        for (entry, item) in entries {
            let key = format!("{path}.{}", entry.get_ref());
            let holds_keys = |table: &&DeTable<'_>| {
                let is_range = table.contains_key("from") || table.contains_key("to");
                joins_keys && !is_range && !table.is_empty()
            };
            if let Some(inner) = item.get_ref().as_table().filter(holds_keys) {
                self.add_entries(source, &key, inner, joins_keys)?;
            } else if self.find(&key).is_some() {
                let advice = "keep one, and spell it alike everywhere: with quotes or without";
                return Err(source.error(&entry.span(), &format!("`{key}` is set twice"), advice));
            } else {
                self.groups.push(vec![self.axes.len()]);
                self.axes.push(GridAxis::parse(source, key, entry.span(), item)?);
            }
        }
        Ok(())
    }

    pub fn find(&self, key: &str) -> Option<usize> {
        self.axes.iter().position(|axis| axis.key == key)
    }

    /// Finds the axis that `zip`, `exclude`, `only` or `default` calls `name`. The name may lack
    /// the table's prefix, so that a solver can write `seconds` for `budget.seconds`.
    pub fn named(
        &self,
        source: &ExperimentSource,
        prefix: &str,
        name: &str,
        span: &SourceSpan,
    ) -> Result<usize> {
        let found = self.find(&format!("{prefix}{name}"));
        found.or_else(|| self.axes.iter().position(|axis| short_key(&axis.key) == name)).ok_or_else(
            || {
                let keys: Vec<&str> = self.axes.iter().map(|axis| short_key(&axis.key)).collect();
                source.error(
                    span,
                    &format!("this table has no axis `{name}`"),
                    &suggest(name, &keys),
                )
            },
        )
    }

    /// Joins the axes in `names` into one group.
    fn zip(&mut self, source: &ExperimentSource, prefix: &str, names: &TomlItem<'_>) -> Result<()> {
        let mut group: Vec<usize> = Vec::new();
        for item in elements(names) {
            let name = source.scalar(item)?.to_string();
            let axis = self.named(source, prefix, &name, &item.span())?;
            let own_group = self.groups.iter().position(|group| group[..] == [axis]);
            let refuse = |title: String, advice| source.error(&item.span(), &title, advice);
            let own_group = own_group
                .ok_or_else(|| refuse(format!("`{name}` is zipped twice"), "name it once"))?;
            let (zipped, first) = (&self.axes[axis], &self.axes[*group.first().unwrap_or(&axis)]);
            if zipped.open_range().is_some() {
                let title = format!("`{name}` has no step or count, so it cannot be zipped");
                return Err(refuse(title, "give it one, or take it out of `zip`"));
            } else if zipped.len != first.len {
                let title = format!(
                    "zipped axes differ in length: `{}` has {} values, `{name}` has {}",
                    first.key, first.len, zipped.len
                );
                return Err(refuse(title, "give them the same number of values"));
            }
            self.groups.remove(own_group);
            group.push(axis);
        }
        if group.len() < 2 {
            return Err(source.error(&names.span(), "`zip` pairs axes", "name at least two"));
        }
        self.groups.push(group);
        // A group takes the place of its first axis in the order of cells.
        self.groups.stable_sort_by_key(|group| group.iter().copied().min());
        Ok(())
    }

    pub fn groups(&self) -> impl DoubleEndedIterator<Item = &Vec<usize>> + Clone {
        self.groups.iter()
    }

    /// Whether `group` has only keys of the budget, each with a fixed set of values. A solver's key
    /// `samples`, which draws cells at random, does not draw from such a group, but combines each
    /// draw with all its values.
    fn is_listed_budget(&self, group: &[usize]) -> bool {
        let mut axes = group.iter().map(|&axis| &self.axes[axis]);
        axes.all(|axis| axis.is_of_budget() && axis.open_range().is_none())
    }

    /// Returns the groups from which a solver's `samples` draws.
    pub fn drawn_groups(&self) -> impl Iterator<Item = &Vec<usize>> {
        self.groups().filter(|group| !self.is_listed_budget(group))
    }

    fn budget_groups(&self) -> impl DoubleEndedIterator<Item = &Vec<usize>> + Clone {
        self.groups().filter(|group| self.is_listed_budget(group))
    }

    fn size_of<'g>(&self, groups: impl Iterator<Item = &'g Vec<usize>>) -> u64 {
        // All axes of a group have the same length.
        groups.fold(1, |size, group| size.saturating_mul(self.axes[group[0]].len))
    }

    /// The number of cells before any is dropped.
    pub fn size(&self) -> u64 {
        self.size_of(self.groups())
    }

    /// The number of budgets with which each draw of `samples` is combined.
    pub fn budget_count(&self) -> u64 {
        self.size_of(self.budget_groups())
    }

    /// Yields a copy of `point` for each combination of the values of `groups`.
    fn combinations<'g>(
        &self,
        point: GridPoint,
        groups: impl DoubleEndedIterator<Item = &'g Vec<usize>> + Clone,
    ) -> impl Iterator<Item = GridPoint> {
        (0..self.size_of(groups.clone())).map(move |mut number| {
            // The digits of `number` are the indices, with each group's length as its base.
            let mut point = point.clone();
            for group in groups.clone().rev() {
                let len = self.axes[group[0]].len;
                group.iter().for_each(|&axis| point[axis] = Pick::Index(number % len));
                number /= len;
            }
            point
        })
    }

    /// Returns a copy of `point` for each combination of the budget's listed values.
    pub fn with_each_budget(&self, point: &GridPoint) -> Vec<GridPoint> {
        self.combinations(point.clone(), self.budget_groups()).collect()
    }

    pub fn kind_of<'p>(&self, axis: usize, params: &'p [Param]) -> Option<&'p Kind> {
        params.iter().find(|param| param.name == self.axes[axis].key).map(|param| &param.kind)
    }

    /// Checks every value against `params`, and finds the cells that are excluded.
    pub fn exclusions(&self, source: &ExperimentSource, params: &[Param]) -> Result<Exclusions> {
        let kind_of = |axis: usize| self.kind_of(axis, params);
        for group in self.groups().filter(|group| self.axes[group[0]].len <= MOST_CHECKED) {
            self.check_values(source, group, kind_of)?;
        }
        let mut exclusions = Exclusions::default();
        for &(prefix, item) in &self.exclusions {
            if let Some(text) = item.get_ref().as_str() {
                let expression = self.expression(source, prefix, text, &item.span())?;
                exclusions.add_expression(source, &self.axes, expression, &item.span())?;
                continue;
            }
            let mut entry_keys = Vec::new();
            for (key, values) in source.table(item, "exclude = [{ key = value }]")?.iter() {
                let axis = self.named(source, prefix, key.get_ref(), &key.span())?;
                if self.axes[axis].len > MOST_CHECKED {
                    let title = "this axis is too long for `exclude`";
                    return Err(source.error(&key.span(), title, "give it fewer values"));
                }
                entry_keys.push(kind_of(axis).map(|kind| (axis, kind, values)));
            }
            // An entry may name a key that this problem does not have.
            if let Some(entry_keys) = entry_keys.into_iter().collect::<Option<Vec<_>>>() {
                exclusions.add(source, &self.axes, &entry_keys)?;
            }
        }
        Ok(exclusions)
    }

    fn expression(
        &self,
        source: &ExperimentSource,
        prefix: &str,
        text: &str,
        span: &SourceSpan,
    ) -> Result<Expression> {
        let mut unknown_name = None;
        let mut lookup = |name: &str| {
            let axis = self.named(source, prefix, name, span);
            axis.map_err(|error| unknown_name = Some(error)).map_err(|()| String::new())
        };
        Expression::parse(text, &mut lookup).map_err(|why| {
            let title = format!("this is no expression: {why}");
            let advice = "write one such as \"a > 2 * b & mode == 'fast'\"";
            unknown_name.unwrap_or_else(|| source.error(span, &title, advice))
        })
    }

    /// Makes the error for a grid of which `exclude` leaves no cell.
    pub fn all_excluded(&self, source: &ExperimentSource) -> Error {
        let span = self.exclusions.first().map_or(0..0, |(_, item)| item.span());
        source.error(&span, "`exclude` drops every cell", "exclude fewer")
    }

    pub fn first_open_axis(&self) -> Option<&GridAxis> {
        self.axes.iter().find(|axis| axis.open_range().is_some())
    }

    /// Lists all cells, excluded or not. The grid must have no range without a step or a count.
    pub fn all_points(&self) -> impl Iterator<Item = GridPoint> {
        self.combinations(vec![Pick::Index(0); self.axes.len()], self.groups())
    }

    /// Refuses a value in `group` that does not suit its kind, or that comes twice.
    fn check_values<'k>(
        &self,
        source: &ExperimentSource,
        group: &[usize],
        kind_of: impl Fn(usize) -> Option<&'k Kind>,
    ) -> Result<()> {
        let mut seen = HashSet::new();
        for index in (0..self.axes[group[0]].len).map(Pick::Index) {
            let mut values = Vec::new();
            for &axis in group {
                // The solver has this key only on another kind of problem, and it is checked there.
                let Some(kind) = kind_of(axis) else { return Ok(()) };
                let value = self.axes[axis].value(source, index, kind)?;
                values.push(format!("{} = {value}", self.axes[axis].key));
            }
            let cell = values.join(", ");
            if !seen.insert(cell.clone()) {
                let title = format!("duplicate cell: {cell} comes twice");
                let advice = "remove one; for more repetitions, raise `trials`";
                return Err(source.error(self.axes[group[0]].span_of(index), &title, advice));
            }
        }
        Ok(())
    }
}

/// Returns a key as labels show it: without the prefix `budget.` or `params.`.
pub fn short_key(key: &str) -> &str {
    ParamKey::of(key).name()
}
