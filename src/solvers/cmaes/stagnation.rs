//! When the costs of a run say that a restart is worth more, after Hansen (2009).

/// Costs that differ by less than this share of their size are flat.
const FLAT: f64 = 1e-10;

pub struct Stagnation {
    /// Of each generation.
    best: Vec<f64>,
    medians: Vec<f64>,
    /// The generations over which the best cost must stay flat.
    short_memory: usize,
    /// The generations before a lack of progress counts.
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

    /// Takes the sorted costs of a generation.
    pub fn has_set_in(&mut self, costs: &[f64]) -> bool {
        self.best.push(costs[0]);
        self.medians.push(costs[costs.len() / 2]);
        self.is_flat() || self.best.len().is_multiple_of(self.short_memory) && self.is_drifting()
    }

    fn is_flat(&self) -> bool {
        let Some(start) = self.best.len().checked_sub(self.short_memory) else { return false };
        let latest = self.best[self.best.len() - 1];
        let is_close = |&cost: &f64| cost == latest || (cost - latest).abs() <= FLAT * latest.abs();
        latest.is_finite() && self.best[start..].iter().all(is_close)
    }

    /// Whether both the best and the median cost are no better at the end of the recent
    /// generations than at their start.
    fn is_drifting(&self) -> bool {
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
