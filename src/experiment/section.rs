//! A `[[problem]]` or `[[solver]]` table, and the parameters of each of its cells.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use toml::de::DeTable;

use super::display;
use super::grid::{Grid, Point, short_key};
use super::inputs::Inputs;
use super::source::{Item, Source, Span};
use crate::error::{Error, Result, suggest};
use crate::model::{Calling, FileList, Invalid, Kind, Param, Params, Value};

pub struct Section<'a> {
    source: &'a Source,
    pub kind: String,
    pub name: String,
    pub display: Option<String>,
    pub kind_span: Span,
    pub grid: Grid<'a>,
    /// The declarations of the keys in its `params` and other tables.
    entries: Vec<Param>,
    /// Which axes some cell has used.
    used: Vec<bool>,
    /// The files of each axis that lists some. All cells share them.
    file_lists: HashMap<usize, Arc<FileList>>,
}

/// The parameters of one cell.
#[derive(Default)]
pub struct Resolved {
    pub params: Params,
    /// The axis values that the cell uses, by key.
    pub axes: Vec<(String, String)>,
}

impl Resolved {
    pub fn label(&self, name: &str) -> String {
        with_axes(name, &self.axes)
    }
}

/// Such as `ga[population=50]`.
pub fn with_axes(name: &str, axes: &[(String, String)]) -> String {
    if axes.is_empty() {
        return name.to_owned();
    }
    let pairs: Vec<String> = axes.iter().map(|(key, value)| format!("{key}={value}")).collect();
    format!("{name}[{}]", pairs.join(","))
}

impl<'a> Section<'a> {
    /// `keys_of` gives the parameters of a kind, and `budgets` the tables that a solver draws its
    /// budget from.
    pub fn parse(
        source: &'a Source,
        item: &'a Item<'a>,
        role: &str,
        kinds: &[&str],
        keys_of: impl Fn(&str, &Span) -> Result<Vec<Param>>,
        budgets: &[&'a DeTable<'a>],
    ) -> Result<Self> {
        let table = source.table(item, &format!("[[{role}]]"))?;
        let Some(kind_item) = table.get("kind") else {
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
        let reserved: &[&str] = if role == "solver" {
            &["kind", "name", "budget", display::KEY]
        } else {
            &["kind", "name"]
        };
        let declared = keys_of(&kind, &kind_span)?;
        let mut keys: Vec<&str> = declared.iter().map(|param| param.name).collect();
        keys.dedup();
        keys.extend(reserved.iter().chain(&Grid::KEYS));
        source.check_keys(table, &format!("for the {role} `{kind}`"), &keys)?;
        let name =
            source.setting(table, "name", &Kind::Text)?.map_or(kind.clone(), |n| n.to_string());
        if name.trim().is_empty() || name.trim() != name || name.contains(char::is_control) {
            let span = table.get("name").map_or(item.span(), Item::span);
            let advice = "write it on one line, without spaces at its ends";
            return Err(source.error(&span, "this name is blank or padded", advice));
        }
        let budgets = budgets.iter().map(|&budget| ("budget.", budget));
        let tables: Vec<_> = [("", table)].into_iter().chain(budgets).collect();
        let grid = Grid::parse(source, &tables, reserved, &declared)?;
        let in_table = |key: &&str| key.contains('.') && !key.starts_with("budget.");
        let entries = grid
            .axes
            .iter()
            .map(|axis| axis.key.as_str())
            .filter(in_table)
            .map(Param::entry)
            .collect();
        Ok(Self {
            source,
            kind,
            name,
            display: display::parse(source, table)?,
            kind_span,
            entries,
            used: vec![false; grid.axes.len()],
            file_lists: HashMap::new(),
            grid,
        })
    }

    /// The parameters of a kind, and those that this table brings.
    pub fn declared(&self, params: &[Param]) -> Vec<Param> {
        [params, &self.entries].concat()
    }

    /// Adds those of `declared` that apply at `point` to `resolved`.
    pub fn resolve<'p>(
        &mut self,
        point: &Point,
        declared: impl IntoIterator<Item = &'p Param>,
        inputs: &mut Inputs,
        resolved: &mut Resolved,
    ) -> Result<()> {
        for param in declared {
            if resolved.params.get(param.name).is_some() || !param.applies(&resolved.params) {
                continue;
            }
            let Some(index) = self.grid.find(param.name) else {
                param
                    .default
                    .iter()
                    .for_each(|value| resolved.params.set(param.name, value.clone()));
                continue;
            };
            let axis = &self.grid.axes[index];
            let mut value = axis.value(self.source, point[index], &param.kind)?;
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
                    (kind, Entry::Vacant(place)) => {
                        let files = match kind {
                            Kind::Instances(extensions) => inputs.instances(name, extensions),
                            _ => inputs.glob(name),
                        };
                        let files = files.map_err(refuse)?;
                        let list = FileList { patterns: name.to_string(), files };
                        Value::Files(place.insert(Arc::new(list)).clone())
                    }
                };
            }
            if axis.varies {
                resolved.axes.push((short_key(param.name).to_owned(), value.to_string()));
            }
            self.used[index] = true;
            resolved.params.set(param.name, value);
        }
        resolved.axes.sort();
        Ok(())
    }

    /// Points at the value that makes the cell at `point` invalid.
    pub fn refuse(&self, point: &Point, label: &str, invalid: &Invalid) -> Error {
        let axis = self.grid.find(invalid.key);
        let span = axis.map_or(&self.kind_span, |axis| self.grid.axes[axis].span_of(point[axis]));
        let (title, advice) = invalid.message.rsplit_once("; ").unwrap_or((&invalid.message, ""));
        self.source.error(span, &format!("{label}: {title}"), advice)
    }

    /// The keys that no cell has used, with their places.
    pub fn unused(&self) -> impl Iterator<Item = (&str, &Span)> {
        let axes = self.grid.axes.iter().zip(&self.used).filter(|(_, used)| !**used);
        axes.map(|(axis, _)| (axis.key.as_str(), &axis.key_span))
    }
}
