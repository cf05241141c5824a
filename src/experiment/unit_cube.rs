//! Maps the unit cube onto the parameter values of a `[[solver]]` table.
//!
//! A solver's `samples` and `trialgrid tune` choose bare coordinates from 0 to 1. Each *dimension*
//! of the cube stands for one axis (a key of the table with several values), or for a group of
//! zipped axes. [`UnitCube::point`] turns coordinates into a value for each axis, which makes a
//! *cell*.

use super::axis::Pick;
use super::grid::{GridPoint, ParamGrid};
use super::open_range::OpenRange;
use super::source::ExperimentSource;
use crate::error::Result;
use crate::model::{Kind, Param, Value};
use crate::search::{Dimension, SpacePosition};
use crate::sorting::StableSort;

/// One dimension of the cube.
struct CubeDimension {
    /// The indices of the axes that it sets: one, or several that are zipped.
    axes: Vec<usize>,
    values: DimensionValues,
}

enum DimensionValues {
    /// A range without a step or a count.
    Open(OpenRange),
    /// A range with this many values.
    Numbers(u64),
    /// A list of this many values that are not all numbers, and so have no order.
    Choices(u64),
    /// A list of numbers: their indices, from the least number to the greatest.
    Sorted(Vec<u64>),
}

pub struct UnitCube {
    /// The dimensions, in the order of their keys, so that moving a line of the file changes no
    /// draw.
    dimensions: Vec<CubeDimension>,
    axis_count: usize,
}

impl UnitCube {
    /// Makes a dimension for each of the `groups` of axes that has several values and is
    /// `declared`.
    pub fn of<'g>(
        source: &ExperimentSource,
        grid: &ParamGrid<'_>,
        groups: impl Iterator<Item = &'g Vec<usize>>,
        declared: &[Param],
    ) -> Result<Self> {
        let mut dimensions = Vec::new();
        for group in groups {
            let axis = &grid.axes[group[0]];
            let Some(kind) = grid.kind_of(group[0], declared) else { continue };
            let values = match (axis.open_range(), axis.listed_numbers()) {
                (Some(range), _) => DimensionValues::Open(whole_if_needed(range, kind)),
                _ if axis.len < 2 => continue,
                (_, Some(numbers)) => {
                    let mut order: Vec<u64> = (0..axis.len).collect();
                    order.stable_sort_by(|&a, &b| {
                        numbers[a as usize].total_cmp(&numbers[b as usize])
                    });
                    DimensionValues::Sorted(order)
                }
                _ if axis.is_listed() => DimensionValues::Choices(axis.len),
                _ => DimensionValues::Numbers(axis.len),
            };
            if let DimensionValues::Open(range) = values {
                // This only checks that both ends suit the parameter's kind.
                for end in [range.from, range.to] {
                    axis.value(source, Pick::Number(end), kind)?;
                }
            }
            dimensions.push(CubeDimension { axes: group.clone(), values });
        }
        dimensions.stable_sort_by_key(|dimension| {
            dimension.axes.iter().map(|&axis| &grid.axes[axis].key).min()
        });
        Ok(Self { dimensions, axis_count: grid.axes.len() })
    }

    /// Describes each dimension to the search: whether its values have an order, and their number.
    pub fn dimensions(&self) -> Vec<Dimension> {
        let describe = |dimension: &CubeDimension| match &dimension.values {
            DimensionValues::Open(range) => Dimension::Ordered(range.levels()),
            DimensionValues::Choices(count) => Dimension::Choice(*count),
            DimensionValues::Numbers(_) | DimensionValues::Sorted(_) => {
                Dimension::Ordered(dimension.len() as f64)
            }
        };
        self.dimensions.iter().map(describe).collect()
    }

    /// The axes of each dimension.
    pub fn axes(&self) -> impl Iterator<Item = &[usize]> {
        self.dimensions.iter().map(|dimension| &dimension.axes[..])
    }

    /// The cell at `coordinates`. Every other axis has its first value.
    pub fn point(&self, coordinates: impl IntoIterator<Item = f64>) -> GridPoint {
        let mut point = vec![Pick::Index(0); self.axis_count];
        for (dimension, coordinate) in self.dimensions.iter().zip(coordinates) {
            let pick = dimension.pick_at(coordinate);
            dimension.axes.iter().for_each(|&axis| point[axis] = pick);
        }
        point
    }

    /// Returns the values that [`UnitCube::point`] would pick in the dimensions that set any of
    /// `axes`.
    pub fn picks_of(&self, axes: &[usize], coordinates: &[f64]) -> impl Iterator<Item = Pick> {
        let dimensions = self.dimensions.iter().zip(coordinates);
        let wanted = dimensions
            .filter(|(dimension, _)| dimension.axes.iter().any(|axis| axes.contains(axis)));
        wanted.map(|(dimension, &coordinate)| dimension.pick_at(coordinate))
    }

    /// Snaps `coordinates` to the middle of the values that they pick, except in continuous ranges.
    /// A dimension none of whose axes is `used` gets `None`.
    pub fn position(&self, coordinates: &[f64], used: &[bool]) -> SpacePosition {
        let snapped = |(dimension, &coordinate): (&CubeDimension, &f64)| {
            dimension.axes.iter().any(|&axis| used[axis]).then_some(())?;
            match dimension.values {
                DimensionValues::Open(range) if !range.is_whole => Some(coordinate),
                DimensionValues::Open(range) => range.coordinate_of(range.at(coordinate)),
                _ => Some(dimension.middle_of(dimension.rank_at(coordinate))),
            }
        };
        self.dimensions.iter().zip(coordinates).map(snapped).collect()
    }

    /// Finds the coordinate of a value in dimension `number`. In an open range that value is
    /// `wanted`, and otherwise it is the first for which `is_wanted` holds.
    pub fn coordinate_of(
        &self,
        number: usize,
        wanted: &Value,
        is_wanted: impl Fn(Pick) -> bool,
    ) -> Option<f64> {
        // The values are tried one by one, and a range may have very many.
        const MOST_TRIED: u64 = 100_000;
        let dimension = &self.dimensions[number];
        let index = |rank: u64| match &dimension.values {
            DimensionValues::Sorted(order) => order[rank as usize],
            _ => rank,
        };
        match dimension.values {
            DimensionValues::Open(range) => range.coordinate_of(wanted.number()?),
            _ => (0..dimension.len().min(MOST_TRIED))
                .find(|&rank| is_wanted(Pick::Index(index(rank))))
                .map(|rank| dimension.middle_of(rank)),
        }
    }
}

impl CubeDimension {
    fn len(&self) -> u64 {
        match &self.values {
            DimensionValues::Open(range) => range.levels() as u64,
            DimensionValues::Numbers(count) | DimensionValues::Choices(count) => *count,
            DimensionValues::Sorted(order) => order.len() as u64,
        }
    }

    fn pick_at(&self, coordinate: f64) -> Pick {
        match &self.values {
            DimensionValues::Open(range) => Pick::Number(range.at(coordinate)),
            DimensionValues::Sorted(order) => Pick::Index(order[self.rank_at(coordinate) as usize]),
            _ => Pick::Index(self.rank_at(coordinate)),
        }
    }

    /// Returns the rank, from 0, of the value at `coordinate`. All values have equal shares.
    fn rank_at(&self, coordinate: f64) -> u64 {
        // A coordinate of exactly 1 belongs to the last value.
        ((coordinate * self.len() as f64) as u64).min(self.len() - 1)
    }

    /// Returns the coordinate in the middle of the share of the value with this `rank`.
    fn middle_of(&self, rank: u64) -> f64 {
        (rank as f64 + 0.5) / self.len() as f64
    }
}

/// Restricts `range` to whole numbers if `kind` takes no others, so that the user need not write
/// `integer = true`.
fn whole_if_needed(range: OpenRange, kind: &Kind) -> OpenRange {
    OpenRange {
        is_whole: range.is_whole || matches!(kind, Kind::Int(..) | Kind::IntOr(..)),
        ..range
    }
}
