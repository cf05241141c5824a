//! Successive halving (Karnin, Koren and Somekh, 2013) on common seeds: every round gets an equal
//! share of the budget, and drops the worse half.

use std::ops::Range;

pub struct Race {
    /// The cells that are left, the best first.
    survivors: Vec<usize>,
    /// The units that each of them has run.
    seen: usize,
    budget: usize,
    ceiling: usize,
}

impl Race {
    /// `budget` counts trials, at least one a cell; no cell gets more than `ceiling`.
    pub fn new(cells: &[usize], budget: usize, ceiling: usize) -> Self {
        Self { survivors: cells.to_vec(), seen: 0, budget, ceiling }
    }

    pub fn survivors(&self) -> &[usize] {
        &self.survivors
    }

    /// The units that each survivor runs next; `None` when one is left.
    pub fn next_round(&self) -> Option<Range<usize>> {
        let count = self.survivors.len();
        let rounds = count.next_power_of_two().ilog2() as usize;
        let each = self.budget.checked_div(rounds * count)?.max(1).min(self.budget / count);
        Some(self.seen..(self.seen + each).min(self.ceiling))
    }

    /// Ends `round`. `order` has the places in [`Race::survivors`], from best to worst, but
    /// for any that are ruled out.
    pub fn halve(&mut self, round: Range<usize>, order: &[usize]) {
        self.budget -= round.len() * self.survivors.len();
        self.seen = round.end;
        let better_half = &order[..self.survivors.len().div_ceil(2).min(order.len())];
        self.survivors = better_half.iter().map(|&place| self.survivors[place]).collect();
    }
}
