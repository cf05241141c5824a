//! The axes of a solver as the unit cube, in which `samples` draws and `tune` searches.

use super::axis::Pick;
use super::grid::{Grid, Point};
use super::open_range::OpenRange;
use super::source::Source;
use crate::error::Result;
use crate::model::{Kind, Param, Value};
use crate::search::{Dimension, Position};
use crate::sorting::StableSort;

/// Axes that move together.
struct Side {
    axes: Vec<usize>,
    values: SideValues,
}

enum SideValues {
    Open(OpenRange),
    /// So many, which are numbers or else choices.
    Numbers(u64),
    Choices(u64),
    /// Numbers that were listed in no order: their indices, from the least number to the greatest.
    Sorted(Vec<u64>),
}

pub struct Space {
    /// In the order of their keys, so that moving a line of the file changes no draw.
    sides: Vec<Side>,
    axis_count: usize,
}

impl Space {
    /// Of the `groups` of axes that have several values, and are `declared`.
    pub fn of<'g>(
        source: &Source,
        grid: &Grid<'_>,
        groups: impl Iterator<Item = &'g Vec<usize>>,
        declared: &[Param],
    ) -> Result<Self> {
        let mut sides = Vec::new();
        for group in groups {
            let axis = &grid.axes[group[0]];
            let Some(kind) = grid.kind_of(group[0], declared) else { continue };
            let values = match (axis.open_range(), axis.listed_numbers()) {
                (Some(range), _) => SideValues::Open(whole_if_needed(range, kind)),
                _ if axis.len < 2 => continue,
                (_, Some(numbers)) => {
                    let mut order: Vec<u64> = (0..axis.len).collect();
                    order.stable_sort_by(|&a, &b| {
                        numbers[a as usize].total_cmp(&numbers[b as usize])
                    });
                    SideValues::Sorted(order)
                }
                _ if axis.is_listed() => SideValues::Choices(axis.len),
                _ => SideValues::Numbers(axis.len),
            };
            if let SideValues::Open(range) = values {
                for end in [range.from, range.to] {
                    axis.value(source, Pick::Number(end), kind)?;
                }
            }
            sides.push(Side { axes: group.clone(), values });
        }
        sides.stable_sort_by_key(|side| side.axes.iter().map(|&own| &grid.axes[own].key).min());
        Ok(Self { sides, axis_count: grid.axes.len() })
    }

    pub fn dimensions(&self) -> Vec<Dimension> {
        let dimension = |side: &Side| match &side.values {
            SideValues::Open(range) => Dimension::Ordered(range.levels()),
            SideValues::Choices(count) => Dimension::Choice(*count),
            SideValues::Numbers(_) | SideValues::Sorted(_) => Dimension::Ordered(side.len() as f64),
        };
        self.sides.iter().map(dimension).collect()
    }

    /// The axes of each dimension.
    pub fn axes(&self) -> impl Iterator<Item = &[usize]> {
        self.sides.iter().map(|side| &side.axes[..])
    }

    /// The cell at `coordinates`. Every other axis has its first value.
    pub fn point(&self, coordinates: impl IntoIterator<Item = f64>) -> Point {
        let mut point = vec![Pick::Index(0); self.axis_count];
        for (side, coordinate) in self.sides.iter().zip(coordinates) {
            let pick = side.pick_at(coordinate);
            side.axes.iter().for_each(|&axis| point[axis] = pick);
        }
        point
    }

    /// What [`Space::point`] gives those of `axes` that vary.
    pub fn picks_of(&self, axes: &[usize], coordinates: &[f64]) -> impl Iterator<Item = Pick> {
        let sides = self.sides.iter().zip(coordinates);
        let wanted = sides.filter(|(side, _)| side.axes.iter().any(|axis| axes.contains(axis)));
        wanted.map(|(side, &coordinate)| side.pick_at(coordinate))
    }

    /// Where exactly the cell at `coordinates` lies. Only the axes that are `used` have a place.
    pub fn position(&self, coordinates: &[f64], used: &[bool]) -> Position {
        let snapped = |(side, &coordinate): (&Side, &f64)| {
            side.axes.iter().any(|&axis| used[axis]).then_some(())?;
            match side.values {
                SideValues::Open(range) if !range.is_whole => Some(coordinate),
                SideValues::Open(range) => range.coordinate_of(range.at(coordinate)),
                _ => Some(side.middle_of(side.level_at(coordinate))),
            }
        };
        self.sides.iter().zip(coordinates).map(snapped).collect()
    }

    /// The coordinate in dimension `number` at which `is_wanted` holds for a listed value, or at
    /// which a range has the `wanted` one.
    pub fn coordinate_of(
        &self,
        number: usize,
        wanted: &Value,
        is_wanted: impl Fn(Pick) -> bool,
    ) -> Option<f64> {
        const MOST_TRIED: u64 = 100_000;
        let side = &self.sides[number];
        let index = |level: u64| match &side.values {
            SideValues::Sorted(order) => order[level as usize],
            _ => level,
        };
        match side.values {
            SideValues::Open(range) => range.coordinate_of(wanted.number()?),
            _ => (0..side.len().min(MOST_TRIED))
                .find(|&level| is_wanted(Pick::Index(index(level))))
                .map(|level| side.middle_of(level)),
        }
    }
}

impl Side {
    fn len(&self) -> u64 {
        match &self.values {
            SideValues::Open(range) => range.levels() as u64,
            SideValues::Numbers(count) | SideValues::Choices(count) => *count,
            SideValues::Sorted(order) => order.len() as u64,
        }
    }

    fn pick_at(&self, coordinate: f64) -> Pick {
        match &self.values {
            SideValues::Open(range) => Pick::Number(range.at(coordinate)),
            SideValues::Sorted(order) => Pick::Index(order[self.level_at(coordinate) as usize]),
            _ => Pick::Index(self.level_at(coordinate)),
        }
    }

    fn level_at(&self, coordinate: f64) -> u64 {
        ((coordinate * self.len() as f64) as u64).min(self.len() - 1)
    }

    fn middle_of(&self, level: u64) -> f64 {
        (level as f64 + 0.5) / self.len() as f64
    }
}

/// A built-in parameter that takes whole numbers needs no `integer`.
fn whole_if_needed(range: OpenRange, kind: &Kind) -> OpenRange {
    OpenRange {
        is_whole: range.is_whole || matches!(kind, Kind::Int(..) | Kind::IntOr(..)),
        ..range
    }
}
