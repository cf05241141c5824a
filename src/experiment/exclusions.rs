//! The `exclude` entries of one grid, arranged so that a cell meets only those that can drop it.

use std::collections::{BTreeSet, HashMap};

use super::axis::Axis;
use super::source::{Item, Source, elements};
use crate::error::Result;
use crate::model::Kind;

/// An axis, and the indices of some of its values.
type Condition = (usize, BTreeSet<u64>);

pub struct Exclusions<'a> {
    source: &'a Source,
    axes: &'a [Axis],
    /// For the axes that are named: the indices of each value, by its text. Ids are made from
    /// that text, so 1 and 1.0 are one value.
    indices: HashMap<usize, HashMap<String, Vec<u64>>>,
    /// An entry drops the cells that meet all its conditions.
    entries: Vec<Vec<Condition>>,
    /// The entries, each under its longest axis and every value that it names there.
    by_value: HashMap<(usize, u64), Vec<usize>>,
    drops_all: bool,
}

impl<'a> Exclusions<'a> {
    pub fn new(source: &'a Source, axes: &'a [Axis]) -> Self {
        Self {
            source,
            axes,
            indices: HashMap::new(),
            entries: Vec::new(),
            by_value: HashMap::new(),
            drops_all: false,
        }
    }

    /// Adds an entry: for each of its keys the axis, its kind, and the values as written.
    pub fn add(&mut self, keys: &[(usize, &Kind, &Item<'_>)]) -> Result<()> {
        let mut conditions = Vec::new();
        for &(axis, kind, values) in keys {
            let mut marked = BTreeSet::new();
            for item in elements(values) {
                marked.extend(self.indices_of(axis, kind, item)?);
            }
            conditions.push((axis, marked));
        }
        match conditions.iter().max_by_key(|(axis, _)| self.axes[*axis].len) {
            Some((axis, marked)) => {
                for &index in marked {
                    self.by_value.entry((*axis, index)).or_default().push(self.entries.len());
                }
            }
            None => self.drops_all = true,
        }
        self.entries.push(conditions);
        Ok(())
    }

    fn indices_of(&mut self, number: usize, kind: &Kind, item: &Item<'_>) -> Result<&[u64]> {
        let (source, axis) = (self.source, &self.axes[number]);
        let text_at = |index| axis.value(source, index, kind).map(|value| value.to_string());
        let indices = self.indices.entry(number).or_default();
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

    /// `point` has the index of each axis's value.
    pub fn drops(&self, point: &[u64]) -> bool {
        let is_met = |(axis, marked): &Condition| marked.contains(&point[*axis]);
        let own_values = point.iter().copied().enumerate();
        let mut candidates = own_values.filter_map(|value| self.by_value.get(&value)).flatten();
        self.drops_all || candidates.any(|&entry| self.entries[entry].iter().all(is_met))
    }
}
