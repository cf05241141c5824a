//! How many tours of the population have each edge, and the entropy of that.

use super::super::Tsp;
use super::child::Edit;
use crate::Membership;

#[derive(Clone, Copy)]
struct Tally {
    to: u32,
    tours: u32,
}

pub struct Census {
    is_directed: bool,
    /// By the city that an edge starts from; the lower one, where direction does not matter.
    edges: Vec<Vec<Tally>>,
    /// What `n ln n` gains from each `n` to the next.
    increments: Vec<f64>,
}

impl Census {
    pub fn new(tsp: &Tsp) -> Self {
        let edges = vec![Vec::new(); tsp.cities];
        Self { is_directed: tsp.is_directed, edges, increments: Vec::new() }
    }

    pub fn count_tour(&mut self, order: &[u32], change: Membership) {
        let mut before = order[order.len() - 1];
        for &city in order {
            self.count(before, city, change);
            before = city;
        }
    }

    /// What the population's entropy would gain by these edits to one of its tours.
    pub fn entropy_change(&mut self, edits: &[Edit]) -> f64 {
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

    /// Returns the gain in entropy, but for a constant that cancels between two tours.
    #[inline]
    fn count(&mut self, from: u32, to: u32, change: Membership) -> f64 {
        let (from, to) = if self.is_directed { (from, to) } else { (from.min(to), from.max(to)) };
        let tallies = &mut self.edges[from as usize];
        let place = tallies.iter().position(|tally| tally.to == to).unwrap_or_else(|| {
            tallies.push(Tally { to, tours: 0 });
            tallies.len() - 1
        });
        let before = tallies[place].tours as usize;
        if change == Membership::Joins {
            tallies[place].tours += 1;
            if before == self.increments.len() {
                let weighted = |n: usize| n as f64 * libm::log(n.max(1) as f64);
                self.increments.push(weighted(before + 1) - weighted(before));
            }
            return -self.increments[before];
        }
        tallies[place].tours -= 1;
        if before == 1 {
            tallies.swap_remove(place);
        }
        self.increments[before - 1]
    }
}
