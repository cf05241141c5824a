//! Successive halving (Karnin, Koren and Somekh, 2013) on common seeds: every round gets an equal
//! share of the budget, and drops the worse half.

use std::ops::Range;

use crate::stats::rank::midranks;

/// What a trial scores, lower being better: the metric, then two numbers that break ties.
pub type Marks = [f64; 3];

pub struct Race {
    /// The cells that are left, best first, each with the marks of all its units.
    survivors: Vec<(usize, Vec<Marks>)>,
    budget: usize,
    ceiling: usize,
    /// Units differ in scale, so the metric counts by its rank within each.
    by_rank: bool,
}

impl Race {
    /// `budget` counts trials, at least one a cell; no cell gets more than `ceiling`.
    pub fn new(cells: &[usize], budget: usize, ceiling: usize, by_rank: bool) -> Self {
        Self {
            survivors: cells.iter().map(|&cell| (cell, Vec::new())).collect(),
            budget,
            ceiling,
            by_rank,
        }
    }

    pub fn survivors(&self) -> impl Iterator<Item = usize> {
        self.survivors.iter().map(|survivor| survivor.0)
    }

    /// The units that each survivor runs next; `None` when one is left.
    pub fn next_round(&self) -> Option<Range<usize>> {
        let (count, seen) = (self.survivors.len(), self.survivors[0].1.len());
        let rounds = count.next_power_of_two().ilog2() as usize;
        let each = self.budget.checked_div(rounds * count)?.max(1).min(self.budget / count);
        Some(seen..(seen + each).min(self.ceiling))
    }

    /// Takes the round's marks, in the order of [`Race::survivors`].
    pub fn judge(&mut self, marks: Vec<Vec<Marks>>) {
        for (survivor, marks) in self.survivors.iter_mut().zip(marks) {
            self.budget -= marks.len();
            survivor.1.extend(marks);
        }
        let mut totals = vec![[0.0; 3]; self.survivors.len()];
        for (unit, part) in
            (0..self.survivors[0].1.len()).flat_map(|unit| (0..3).map(move |part| (unit, part)))
        {
            let values: Vec<f64> =
                self.survivors.iter().map(|survivor| survivor.1[unit][part]).collect();
            let values = if self.by_rank && part == 0 { midranks(&values).0 } else { values };
            totals.iter_mut().zip(values).for_each(|(total, value)| total[part] += value);
        }
        let mut ranked: Vec<_> =
            totals.into_iter().zip(std::mem::take(&mut self.survivors)).collect();
        ranked.sort_by(|a, b| {
            a.0.iter()
                .zip(b.0)
                .fold(std::cmp::Ordering::Equal, |order, (a, b)| order.then(a.total_cmp(&b)))
        });
        ranked.truncate(ranked.len().div_ceil(2));
        self.survivors = ranked.into_iter().map(|entry| entry.1).collect();
    }
}
