//! Successive halving (Karnin, Koren and Somekh, 2013) on common seeds: every round gets an equal
//! share of the budget, and drops the worse half. This file only does the bookkeeping: `tune` runs
//! the trials and supplies the order.
//!
//! A *cell* is one candidate configuration, and a *unit* is one seed on one instance.

use std::ops::Range;

pub struct Race {
    /// The cells that are left, the best first.
    survivors: Vec<usize>,
    /// The number of units that each survivor has run.
    units_run: usize,
    /// The trials that are left to spend.
    budget: usize,
    /// The most units that one cell may run.
    ceiling: usize,
}

impl Race {
    /// Starts a race. `budget` counts trials, and must allow at least one for each cell.
    pub fn new(cells: &[usize], budget: usize, ceiling: usize) -> Self {
        Self { survivors: cells.to_vec(), units_run: 0, budget, ceiling }
    }

    pub fn survivors(&self) -> &[usize] {
        &self.survivors
    }

    /// Returns the units that each survivor runs next, or `None` once only one survivor is left.
    pub fn next_round(&self) -> Option<Range<usize>> {
        let survivor_count = self.survivors.len();
        // So many halvings leave one survivor. With one left it is zero, and the division gives
        // `None`.
        let rounds_left = survivor_count.next_power_of_two().ilog2() as usize;
        // Each survivor runs at least one unit, as long as the budget allows that.
        let units_each = self
            .budget
            .checked_div(rounds_left * survivor_count)?
            .max(1)
            .min(self.budget / survivor_count);
        Some(self.units_run..(self.units_run + units_each).min(self.ceiling))
    }

    /// Ends `round`, and keeps the better half. `order` lists indices in [`Race::survivors`] from
    /// best to worst, without any cells that are ruled out.
    pub fn halve(&mut self, round: Range<usize>, order: &[usize]) {
        self.budget -= round.len() * self.survivors.len();
        self.units_run = round.end;
        let better_half = &order[..self.survivors.len().div_ceil(2).min(order.len())];
        self.survivors = better_half.iter().map(|&place| self.survivors[place]).collect();
    }
}
