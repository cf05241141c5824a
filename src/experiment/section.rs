//! Parses one `[[problem]]` or `[[solver]]` table, and works out the parameters of each of its
//! cells.
//!
//! The table's keys are the *axes* of a grid. A *cell* is one combination of their values, and its
//! *point* says which value it has on each axis. [`GridSection::resolve`] turns a point into
//! [`Params`]: it applies conditions, fills in defaults, and loads the files that are named.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use toml::de::DeTable;

use super::axis::{GridAxis, Pick};
use super::cells::{InstanceCell, SolverCell};
use super::defaults::{self, Defaults};
use super::exclusions::Exclusions;
use super::expression::Operand;
use super::grid::{GridPoint, ParamGrid, short_key};
use super::inputs::{Inputs, Kept};
use super::limits::MAX_CELLS;
use super::only::{self, Conditions};
use super::source::{ExperimentSource, SourceSpan, TomlItem};
use super::{budget, display, needs};
use crate::error::{Error, Result, suggest};
use crate::model::needs::TrialNeeds;
use crate::model::{FileList, Invalid, Kind, Param, ParamKey, Params, Value};
use crate::older_formats::Calling;
use crate::sorting::StableSort;

const SAMPLES: &str = "samples";

/// One `[[problem]]` or `[[solver]]` table.
pub struct GridSection<'a> {
    pub source: &'a ExperimentSource,
    pub kind: String,
    pub name: String,
    /// The value of a solver's key `display`, a short name for papers.
    pub display: Option<String>,
    pub needs: TrialNeeds,
    pub kind_span: SourceSpan,
    pub grid: ParamGrid<'a>,
    /// The conditions from a solver's key `only`.
    pub conditions: Conditions,
    /// How many cells are drawn at random, if not all are taken.
    pub samples: Option<u64>,
    /// The values from a solver's key `default`, which a tuning has to beat.
    defaults: Option<Defaults>,
    /// A declaration for each key that the user wrote in a nested table, such as `params` or `env`.
    entries: Vec<Param>,
    /// For each axis, whether some cell has used it.
    used: Vec<bool>,
    /// The files that each axis of file patterns matches, by its index. All cells share them.
    file_lists: HashMap<usize, Arc<FileList>>,
    /// How those files are digested. A solver's files are code, whose comments do not count. A
    /// problem's files are instances, of which every byte counts.
    kept_of_files: Kept,
}

/// The parameters of one cell.
#[derive(Default)]
pub struct ResolvedParams {
    pub params: Params,
    /// The key and this cell's value for each axis that varies, sorted by key. The label shows
    /// them.
    pub axes: Vec<(String, String)>,
    /// The keys of the table that give this cell no value, as when their condition fails.
    pub absent: Vec<&'static str>,
}

impl ResolvedParams {
    /// For each axis of `grid`, whether the cell has a value from it.
    pub fn used_axes(&self, grid: &ParamGrid<'_>) -> Vec<bool> {
        let is_used = |key: &str| self.params.get(key).is_some() && !self.absent.contains(&key);
        grid.axes.iter().map(|axis| is_used(&axis.key)).collect()
    }

    pub fn label(&self, name: &str) -> String {
        display::with_axes(name, &self.axes)
    }
}

impl<'a> GridSection<'a> {
    /// Parses the table `item`. `role` is `problem` or `solver`, and `kinds` are the valid values
    /// of `kind`. `keys_of` gives the parameters of a kind. `budgets` are the tables from which a
    /// solver takes its budget, the most specific first.
    pub fn parse(
        source: &'a ExperimentSource,
        item: &'a TomlItem<'a>,
        role: &str,
        kinds: &[&str],
        keys_of: impl Fn(&str, &SourceSpan) -> Result<Vec<Param>>,
        budgets: &[&'a DeTable<'a>],
    ) -> Result<Self> {
        let table = source.table(item, &format!("[[{role}]]"))?;
        let Some(kind_item) = table.get("kind") else {
            // `suggest` ends in a question only if it finds a close match.
            let misspelt =
                table.keys().find(|key| suggest(key.get_ref(), &["kind"]).ends_with('?'));
            return Err(match misspelt {
                Some(key) => {
                    let title = format!("unknown key `{}` in a {role}", key.get_ref());
                    source.error(&key.span(), &title, "did you mean `kind`?")
                }
                None => {
                    let advice = format!("add `kind`, one of: {}", kinds.join(", "));
                    source.error(&item.span(), &format!("this {role} has no kind"), &advice)
                }
            });
        };
        let (kind, kind_span) = (source.scalar(kind_item)?.to_string(), kind_item.span());
        if !kinds.contains(&kind.as_str()) {
            let title = format!("unknown {role} kind `{kind}`");
            return Err(source.error(&kind_span, &title, &suggest(&kind, kinds)));
        }
        let declared = keys_of(&kind, &kind_span)?;
        let mut reserved = vec!["kind", "name"];
        if role == "solver" {
            // A solver that has a parameter of such a name keeps it.
            let is_not_a_parameter = |key: &&str| declared.iter().all(|param| param.name != *key);
            reserved.extend(["budget", display::KEY]);
            let later_keys = [only::KEY, SAMPLES, defaults::KEY].into_iter().chain(needs::KEYS);
            reserved.extend(later_keys.filter(is_not_a_parameter));
        }
        let reserved_key = |key: &str| table.get(key).filter(|_| reserved.contains(&key));
        let mut keys: Vec<&str> = declared.iter().map(|param| param.name).collect();
        keys.dedup();
        keys.extend(reserved.iter().chain(&ParamGrid::KEYS));
        source.check_keys(table, &format!("for the {role} `{kind}`"), &keys)?;
        let name =
            source.setting(table, "name", &Kind::Text)?.map_or(kind.clone(), |n| n.to_string());
        if name.trim().is_empty() || name.trim() != name || name.contains(char::is_control) {
            let span = table.get("name").map_or(item.span(), TomlItem::span);
            let advice = "write it on one line, without spaces at its ends";
            return Err(source.error(&span, "this name is blank or padded", advice));
        }
        let budgets = budgets.iter().map(|&budget| ("budget.", budget));
        let tables: Vec<_> = [("", table)].into_iter().chain(budgets).collect();
        let grid = ParamGrid::parse(source, &tables, &reserved, &declared)?;
        if let Some(axis) = grid.first_open_axis().filter(|_| role != "solver") {
            let title = "a problem's range needs either `step` or `count`";
            return Err(source.error(&axis.span, title, "add one; only solvers are drawn"));
        }
        // An entry of a nested table has no declaration yet. `Kind::Table` accepts any value.
        let kind_of = |axis| grid.kind_of(axis, &declared).cloned().unwrap_or(Kind::Table);
        let kinds: Vec<Kind> = (0..grid.axes.len()).map(kind_of).collect();
        let conditions =
            reserved_key(only::KEY).map(|item| Conditions::parse(source, item, &grid, &kinds));
        let count = Kind::Int(1, MAX_CELLS as i64);
        let samples = reserved_key(SAMPLES).map(|_| source.setting(table, SAMPLES, &count));
        let samples = samples.transpose()?.flatten().and_then(|count| count.number());
        let defaults =
            reserved_key(defaults::KEY).map(|item| Defaults::parse(source, item, &grid, &kinds));
        let is_in_nested_table = |key: &&str| {
            matches!(ParamKey::of(key), ParamKey::Program(_) | ParamKey::OtherEntry(_))
        };
        let entries = grid
            .axes
            .iter()
            .map(|axis| axis.key.as_str())
            .filter(is_in_nested_table)
            .map(Param::entry)
            .collect();
        Ok(Self {
            source,
            kind,
            name,
            display: display::parse(source, table)?,
            needs: needs::parse(source, table, &reserved)?,
            kind_span,
            conditions: conditions.transpose()?.unwrap_or_default(),
            samples: samples.map(|count| count as u64),
            defaults: defaults.transpose()?,
            entries,
            used: vec![false; grid.axes.len()],
            file_lists: HashMap::new(),
            kept_of_files: if role == "solver" { Kept::Code } else { Kept::Digest },
            grid,
        })
    }

    /// Makes the table of a problem of this `kind` that the file does not spell out.
    pub fn implied(source: &'a ExperimentSource, kind: &str) -> Result<Self> {
        Ok(Self {
            source,
            kind: kind.to_owned(),
            name: kind.to_owned(),
            display: None,
            needs: TrialNeeds::default(),
            kind_span: 0..0,
            grid: ParamGrid::parse(source, &[], &[], &[])?,
            conditions: Conditions::default(),
            samples: None,
            defaults: None,
            entries: Vec::new(),
            used: Vec::new(),
            file_lists: HashMap::new(),
            kept_of_files: Kept::Digest,
        })
    }

    /// Returns `params`, the declarations of the table's kind, and those of its nested tables'
    /// keys.
    pub fn declared(&self, params: &[Param]) -> Vec<Param> {
        [params, &self.entries].concat()
    }

    /// The number of cells before any is dropped.
    pub fn size(&self) -> u64 {
        self.samples
            .map_or(self.grid.size(), |count| count.saturating_mul(self.grid.budget_count()))
    }

    /// Whether the table is more than a list of combinations to run: it has `samples`, `default`,
    /// `only`, or a range without a step or a count.
    pub fn is_space(&self) -> bool {
        let has_keys = self.samples.is_some() || self.has_default() || !self.conditions.is_empty();
        has_keys || self.grid.first_open_axis().is_some()
    }

    /// The least number that is listed for `key`. It is 1 if there is no such key, or if its values
    /// are a range or not all numbers.
    pub fn least_of(&self, key: Option<&str>) -> f64 {
        let listed = key.and_then(|key| self.grid.axes[self.grid.find(key)?].listed_numbers());
        listed.into_iter().flatten().reduce(f64::min).unwrap_or(1.0)
    }

    pub fn has_default(&self) -> bool {
        self.defaults.is_some()
    }

    /// Returns the value that the untuned configuration has on axis `axis_index`, which varies. On
    /// an axis of the budget it gets the last value unless `default` gives one, as it would be no
    /// fair rival without a budget.
    pub fn default_pick(&self, axis_index: usize) -> Pick {
        let axis = &self.grid.axes[axis_index];
        match axis.open_range() {
            _ if !axis.is_of_budget() || self.given_default(axis_index).is_some() => Pick::Default,
            Some(range) => Pick::Number(range.to),
            None => Pick::Index(axis.len - 1),
        }
    }

    fn given_default(&self, axis: usize) -> Option<&GridAxis> {
        self.defaults.as_ref()?.of(axis)
    }

    /// Whether `point`, which was stored for some version of the table, fits this one.
    pub fn fits(&self, point: &GridPoint) -> bool {
        let fits = |(axis, pick): (&GridAxis, &Pick)| match (*pick, axis.open_range()) {
            (Pick::Index(index), _) => index < axis.len,
            (Pick::Number(axis_index), range) => {
                range.and_then(|r| r.coordinate_of(axis_index)).is_some()
            }
            (Pick::Default, _) => true,
        };
        point.len() == self.grid.axes.len() && self.grid.axes.iter().zip(point).all(fits)
    }

    /// Returns the value that the table gives axis `axis_index` at `point`, if it gives one.
    fn value(&self, point: &GridPoint, axis_index: usize, kind: &Kind) -> Result<Option<Value>> {
        let axis = match point[axis_index] {
            Pick::Default => self.given_default(axis_index),
            _ => Some(&self.grid.axes[axis_index]),
        };
        axis.map(|axis| axis.value(self.source, point[axis_index], kind)).transpose()
    }

    /// The axes whose condition does not hold at `point`.
    fn switched_off(&self, point: &GridPoint, declared: &[Param]) -> Result<Vec<usize>> {
        self.conditions.switched_off(|axis| {
            let param = declared.iter().find(|param| param.name == self.grid.axes[axis].key);
            let given = self.value(point, axis, param.map_or(&Kind::Table, |param| &param.kind))?;
            Ok(given.or_else(|| param?.default.clone()))
        })
    }

    /// Lists the cells that are not excluded. The grid must have no range without a step or a
    /// count.
    pub fn points(&self, declared: &[Param]) -> Result<Vec<GridPoint>> {
        let (exclusions, mut points) = (self.grid.exclusions(self.source, declared)?, Vec::new());
        for point in self.grid.all_points() {
            if !exclusions.drops(&point) && !self.is_forbidden(&point, &exclusions, declared)? {
                points.push(point);
            }
        }
        if points.is_empty() { Err(self.grid.all_excluded(self.source)) } else { Ok(points) }
    }

    /// Whether one of the expressions among `exclusions` holds at `point`.
    pub fn is_forbidden(
        &self,
        point: &GridPoint,
        exclusions: &Exclusions,
        declared: &[Param],
    ) -> Result<bool> {
        if exclusions.expressions.is_empty() {
            return Ok(false);
        }
        let switched_off = self.switched_off(point, declared)?;
        // A value that does not suit its kind is reported when the cell is built.
        let operand = |axis: usize| {
            let kind =
                self.grid.kind_of(axis, declared).filter(|_| !switched_off.contains(&axis))?;
            Some(Operand::of_value(&self.value(point, axis, kind).ok()??))
        };
        Ok(exclusions.expressions.iter().any(|expression| expression.holds(&operand)))
    }

    /// Adds to `resolved` each parameter of `declared` that applies at `point`, with the table's
    /// value or else its default.
    pub fn resolve(
        &mut self,
        point: &GridPoint,
        declared: &[Param],
        inputs: &mut Inputs,
        resolved: &mut ResolvedParams,
    ) -> Result<()> {
        let switched_off = self.switched_off(point, declared)?;
        for param in declared {
            // A name may be declared several times, and the first declaration that applies counts.
            if resolved.params.get(param.name).is_some() || !param.applies(&resolved.params) {
                continue;
            }
            let index = self.grid.find(param.name);
            let given = index.filter(|index| !switched_off.contains(index));
            let given = given.map(|index| self.value(point, index, &param.kind)).transpose()?;
            let Some((index, mut value)) = index.zip(given.flatten()) else {
                resolved.absent.extend(index.map(|_| param.name));
                if let Some(value) = &param.default {
                    resolved.params.set(param.name, value.clone());
                }
                continue;
            };
            let axis = &self.grid.axes[index];
            // Results in the first format passed `1.0` to a command as `1`, and their ids say so.
            if inputs.listing.calling == Calling::First {
                value = value.without_point();
            }
            if let (Kind::File | Kind::Files | Kind::Instances(_), Value::Text(name)) =
                (&param.kind, &value)
            {
                let refuse = |why: String| {
                    let title = format!("cannot read `{}`", name.replace('\n', "`, `"));
                    self.source.error(axis.span_of(point[index]), &title, &why)
                };
                value = match (&param.kind, self.file_lists.entry(index)) {
                    (Kind::File, _) => Value::File(inputs.read(name).map_err(refuse)?),
                    (_, Entry::Occupied(known)) => Value::Files(known.get().clone()),
                    (kind, Entry::Vacant(vacant)) => {
                        let files = match kind {
                            Kind::Instances(extensions) => inputs.instances(name, extensions),
                            _ => inputs.glob(name, self.kept_of_files),
                        };
                        let files = files.map_err(refuse)?;
                        let list = FileList { patterns: name.to_string(), files };
                        Value::Files(vacant.insert(Arc::new(list)).clone())
                    }
                };
            }
            if axis.varies {
                resolved.axes.push((short_key(param.name).to_owned(), value.to_string()));
            }
            self.used[index] = true;
            resolved.params.set(param.name, value);
        }
        resolved.axes.stable_sort();
        Ok(())
    }

    /// Turns `invalid` into an error that points at the offending value of the cell at `point`.
    pub fn refuse(&self, point: &GridPoint, label: &str, invalid: &Invalid) -> Error {
        let axis = self.grid.find(invalid.key);
        let span = axis.map_or(&self.kind_span, |axis| self.grid.axes[axis].span_of(point[axis]));
        // The message has the form "what is wrong; how to fix it".
        let (title, advice) = invalid.message.rsplit_once("; ").unwrap_or((&invalid.message, ""));
        self.source.error(span, &format!("{label}: {title}"), advice)
    }

    /// Refuses a solver's `cell`, which lies at `point`, if it cannot work on `instances`.
    pub fn check(
        &self,
        cell: &SolverCell,
        point: &GridPoint,
        instances: &[InstanceCell],
    ) -> Result<()> {
        let check = |instance: &InstanceCell| {
            if cell.per_size().is_some() && instance.problem.scale().is_none() {
                let message =
                    "`per_size` needs a size, and this problem has none; give a plain number";
                return Err(Invalid::new(budget::EVALUATIONS, message));
            }
            cell.solver.check(&*instance.problem, cell.budget_on(instance))
        };
        instances
            .iter()
            .try_for_each(check)
            .map_err(|invalid| self.refuse(point, &cell.label, &invalid))
    }

    /// The keys that no cell has used, with their places in the text.
    pub fn unused(&self) -> impl Iterator<Item = (&str, &SourceSpan)> {
        let axes = self.grid.axes.iter().zip(&self.used).filter(|(_, used)| !**used);
        axes.map(|(axis, _)| (axis.key.as_str(), &axis.key_span))
    }
}
