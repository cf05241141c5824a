//! Decides from the costs of each generation when a run of CMA-ES has stalled and should restart.
//! The two criteria follow Hansen (2009): the best cost has been flat for a while, or neither the
//! best nor the median cost has improved over a longer time.

/// Costs count as equal if they differ by at most this share of their size.
const FLAT: f64 = 1e-10;

pub struct Stagnation {
    /// The best cost of each generation.
    best: Vec<f64>,
    /// The median cost of each generation.
    medians: Vec<f64>,
    /// The number of generations over which the best cost must stay flat.
    short_memory: usize,
    /// The fewest generations over which a lack of progress is judged.
    long_memory: usize,
}

impl Stagnation {
    pub fn new(dimension: usize, population: usize) -> Self {
        let settling = (30 * dimension).div_ceil(population);
        Self {
            best: Vec::new(),
            medians: Vec::new(),
            short_memory: 10 + settling,
            long_memory: 120 + settling,
        }
    }

    /// Records a generation's `costs`, which must be sorted, and returns whether the run has
    /// stalled.
    pub fn has_stalled(&mut self, costs: &[f64]) -> bool {
        self.best.push(costs[0]);
        self.medians.push(costs[costs.len() / 2]);
        // The medians that `lacks_progress` takes are slow, so it is not tested every time.
        let is_check_due = self.best.len().is_multiple_of(self.short_memory);
        self.is_flat() || (is_check_due && self.lacks_progress())
    }

    fn is_flat(&self) -> bool {
        let Some(start) = self.best.len().checked_sub(self.short_memory) else { return false };
        let latest = self.best[self.best.len() - 1];
        let is_close = |&cost: &f64| cost == latest || (cost - latest).abs() <= FLAT * latest.abs();
        latest.is_finite() && self.best[start..].iter().all(is_close)
    }

    /// Returns whether both the best and the median cost are no better in the last 30% of the
    /// recent generations than in the first 30%. The recent generations are the last fifth of the
    /// run, or the last `long_memory` if that is more.
    fn lacks_progress(&self) -> bool {
        let span = self.long_memory.max(self.best.len() / 5);
        let Some(start) = self.best.len().checked_sub(span) else { return false };
        let part = 3 * span / 10;
        [&self.best[start..], &self.medians[start..]]
            .iter()
            .all(|recent| median(&recent[span - part..]) >= median(&recent[..part]))
    }
}

fn median(values: &[f64]) -> f64 {
    *values.to_vec().select_nth_unstable_by(values.len() / 2, f64::total_cmp).1
}
