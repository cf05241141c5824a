//! The *front* of a problem: the cells that no other is shown to dominate on two or three metrics.
//! `dominance` finds it. A *cell* is one configuration of a solver on one problem, and is given by
//! its index.

use super::dataset::MetricId;

pub struct Front {
    pub metrics: Vec<MetricId>,
    /// One for each cell.
    pub places: Vec<FrontPlace>,
    /// All cells by their estimates of the first metric, the best first.
    pub order: Vec<usize>,
}

#[derive(Clone)]
pub struct FrontPlace {
    /// Whether the cell has a value of each metric, and no other is shown to dominate it.
    pub is_on_front: bool,
    /// Whether no other cell's estimates dominate its own.
    pub leads_by_estimates: bool,
    /// The cell that is most clearly shown to dominate it, with the adjusted p-value.
    pub dominated_by: Option<(usize, f64)>,
}

impl Front {
    /// Lists the cells on the front, in the order of the first metric.
    pub fn cells(&self) -> Vec<usize> {
        self.order.iter().copied().filter(|&cell| self.places[cell].is_on_front).collect()
    }
}
