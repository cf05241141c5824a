//! What the trials of one cell have attained: sums over their traces, from which `summary`
//! estimates success rates, expected running times and the distribution of hitting times (ECDF).
//! `builder` fills them in.
//!
//! A *cell* is one configuration of a solver on one problem. A *trace* lists a trial's cost at each
//! improvement, and a *hit* is when it first reaches a target. A *meter* is what progress is
//! measured in: evaluations or seconds.

use crate::math::pow;
use crate::model::Meter;
use crate::stats::ert::Sums;
use std::sync::LazyLock;

const POINTS_PER_DECADE: u32 = 20;
const DECADES: u32 = 19;

/// The budgets at which the ECDF is known, in a meter's smallest steps (single evaluations or
/// microseconds). They are whole numbers, evenly spread on a logarithmic axis.
pub static GRID: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let point = |index: u32| pow(10.0, f64::from(index) / f64::from(POINTS_PER_DECADE)).round();
    let mut grid: Vec<f64> = (0..=POINTS_PER_DECADE * DECADES).map(point).collect();
    grid.dedup();
    grid
});

/// Lists the budgets at which the ECDF is known, in the unit of `meter`.
pub fn ecdf_budgets(meter: Meter) -> impl Iterator<Item = f64> {
    GRID.iter().map(move |steps| steps / meter.steps_per_unit())
}

/// What the trials of a cell have attained, measured by one meter.
pub struct Attainment {
    pub meter: Meter,
    /// For each target, the number of trials on whose instance it is defined.
    pub trials: Vec<u64>,
    /// For each target, the sums from which its expected running time and success rate follow.
    pub sums: Vec<Sums>,
    /// For each of the [`ecdf_budgets`], the number of hits after the budget before and up to this
    /// one.
    pub hits: Vec<u64>,
    /// Each fixed budget, and the best cost of each trial within it.
    pub costs: Vec<(f64, Vec<f64>)>,
    /// The anytime score of each trial, until `add_measures` moves them into a metric.
    pub scores: Vec<f64>,
    /// The most evaluations or seconds that any one trial has spent.
    pub longest: f64,
    /// The number of trials that do not say when they reached their costs.
    pub unmeasured: usize,
}

impl Attainment {
    pub fn new(meter: Meter, targets: usize, budgets: &[f64]) -> Self {
        Self {
            meter,
            trials: vec![0; targets],
            sums: vec![Sums::default(); targets],
            hits: Vec::new(),
            costs: budgets.iter().map(|&budget| (budget, Vec::new())).collect(),
            scores: Vec::new(),
            longest: 0.0,
            unmeasured: 0,
        }
    }
}
