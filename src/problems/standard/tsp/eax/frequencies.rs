//! Counts how many tours in the genetic algorithm's population contain each edge. Edge assembly
//! crossover for the TSP uses the entropy of these counts as its measure of diversity, and prefers
//! children that lose little of it.

use super::super::Tsp;
use super::child::Edit;
use crate::Membership;

/// The number of tours that contain the edge to the city `to`.
#[derive(Clone, Copy)]
struct EdgeCount {
    to: u32,
    tours: u32,
}

pub struct EdgeFrequencies {
    is_directed: bool,
    /// The counts of the edges that start at each city. On a symmetric instance, an edge starts at
    /// its lower city.
    edges: Vec<Vec<EdgeCount>>,
    /// Entry `n` caches `(n + 1) ln(n + 1) - n ln n`.
    increments: Vec<f64>,
}

impl EdgeFrequencies {
    pub fn new(tsp: &Tsp) -> Self {
        let edges = vec![Vec::new(); tsp.cities];
        Self { is_directed: tsp.is_directed, edges, increments: Vec::new() }
    }

    /// Updates the counts for a tour that joins or leaves the population.
    pub fn count_tour(&mut self, order: &[u32], change: Membership) {
        let mut before = order[order.len() - 1];
        for &city in order {
            self.count(before, city, change);
            before = city;
        }
    }

    /// Returns the change in the population's entropy if `edits` were made to one of its tours. It
    /// leaves the counts as they were.
    pub fn entropy_change(&mut self, edits: &[Edit]) -> f64 {
        // An edit may remove an edge that an earlier one added, so all additions come first, and no
        // count falls below 0. The last two loops undo the first two.
        let mut gain = 0.0;
        for &Edit { from, new, .. } in edits {
            gain += self.count(from, new, Membership::Joins);
        }
        for &Edit { from, old, .. } in edits {
            gain += self.count(from, old, Membership::Leaves);
        }
        for &Edit { from, old, .. } in edits {
            self.count(from, old, Membership::Joins);
        }
        for &Edit { from, new, .. } in edits {
            self.count(from, new, Membership::Leaves);
        }
        gain
    }

    /// Raises or lowers the count of one edge by 1, and returns the change in `-n ln n`. That is
    /// the change in entropy, up to a constant factor and a term that cancels when one tour
    /// replaces another.
    #[inline]
    fn count(&mut self, from: u32, to: u32, change: Membership) -> f64 {
        let (from, to) = if self.is_directed { (from, to) } else { (from.min(to), from.max(to)) };
        let counts = &mut self.edges[from as usize];
        let index = counts.iter().position(|count| count.to == to).unwrap_or_else(|| {
            counts.push(EdgeCount { to, tours: 0 });
            counts.len() - 1
        });
        let before = counts[index].tours as usize;
        if change == Membership::Joins {
            counts[index].tours += 1;
            // Counts rise by 1 at a time, so at most the next entry is missing.
            if before == self.increments.len() {
                let weighted = |n: usize| n as f64 * libm::log(n.max(1) as f64);
                self.increments.push(weighted(before + 1) - weighted(before));
            }
            return -self.increments[before];
        }
        counts[index].tours -= 1;
        if before == 1 {
            counts.swap_remove(index);
        }
        self.increments[before - 1]
    }
}
