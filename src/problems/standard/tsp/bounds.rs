//! What the rest of a tour must cost at least.

use super::super::assignment::{Assignment, cheapest_assignment};
use super::Tsp;
use super::tree::Node;

/// The rounds of adjusting the penalties: from nothing, and from those of the parent.
const FIRST_ROUNDS: usize = 300;
const LATER_ROUNDS: usize = 25;
/// Stands for an edge that cannot be used. Sums of many still fit.
const FORBIDDEN: i64 = 1 << 50;

impl Tsp {
    /// Each city that is left needs a successor and a predecessor. They may form subtours, but a
    /// tour must also get to the remotest city and back, at the costs that the prices leave
    /// (Fischetti and Toth, 1992). Row and column 0 stand for the whole path.
    pub(super) fn assignment_bound(&self, node: &mut Node, left: &[u32]) -> i64 {
        let size = left.len() + 1;
        let mut costs = Vec::with_capacity(size * size);
        for (row, &from) in [node.last()].iter().chain(left).enumerate() {
            for (column, &to) in [0].iter().chain(left).enumerate() {
                costs.push(if row == column { FORBIDDEN } else { self.distance(from, to) });
            }
        }
        let Assignment { cost, row_prices, column_prices } = cheapest_assignment(&costs, size);
        let mut penalties = vec![0.0; self.cities];
        for (&city, price) in left.iter().zip(&column_prices[1..]) {
            penalties[city as usize] = -price as f64;
        }
        node.penalties.push((node.path.len(), penalties));
        let reduced =
            |from: usize, to: usize| costs[from * size + to] - row_prices[from] - column_prices[to];
        let (out, back) =
            (shortest_paths(size, reduced), shortest_paths(size, |to, from| reduced(from, to)));
        cost + out.iter().zip(back).map(|(out, back)| out + back).max().unwrap_or(0)
    }

    /// The bound of Held and Karp (1971): the rest of the tour spans the cities that are left, and
    /// penalties on the cities push a spanning tree towards a path. It stops at `enough`.
    pub(super) fn held_karp_bound(&self, node: &mut Node, left: &[u32], enough: i64) -> i64 {
        let (mut penalties, rounds, mut pace) = match node.penalties.last() {
            Some((_, inherited)) => (inherited.clone(), LATER_ROUNDS, 1.0),
            None => (vec![0.0; self.cities], FIRST_ROUNDS, 2.0),
        };
        let slowing = libm::pow(0.1 / (pace * pace * pace), 1.0 / rounds as f64);
        let mut best = (f64::MIN, penalties.clone());
        let mut degrees = vec![0; left.len()];
        // Rounding must never lift the bound above the truth.
        let whole =
            |bound: f64| (bound - 1e-9 * bound.abs().max(enough.abs() as f64) - 1e-6).ceil() as i64;
        for _ in 0..rounds {
            let bound = self.spanning_bound(node.last(), left, &penalties, &mut degrees);
            if bound > best.0 {
                best = (bound, penalties.clone());
            }
            let excess: i32 = degrees.iter().map(|degree| (degree - 2) * (degree - 2)).sum();
            if excess == 0 || whole(bound) >= enough {
                break;
            }
            let step = pace * (enough as f64 - bound) / f64::from(excess);
            for (&city, degree) in left.iter().zip(&degrees) {
                penalties[city as usize] += step * f64::from(degree - 2);
            }
            pace *= slowing;
        }
        node.penalties.push((node.path.len(), best.1));
        whole(best.0)
    }

    /// Prim's tree on `left`, and an edge to it from each end of the path.
    fn spanning_bound(
        &self,
        last: u32,
        left: &[u32],
        penalties: &[f64],
        degrees: &mut [i32],
    ) -> f64 {
        let penalty = |place: usize| penalties[left[place] as usize];
        let price =
            |from: u32, place: usize| self.distance(from, left[place]) as f64 + penalty(place);
        degrees.fill(0);
        let mut total = -2.0 * (0..left.len()).map(penalty).sum::<f64>();
        let cheapest = |from: u32, taken: Option<usize>| {
            let allowed = (0..left.len()).filter(|&place| Some(place) != taken);
            allowed.min_by(|&a, &b| price(from, a).total_cmp(&price(from, b))).unwrap_or(0)
        };
        // At the root both ends are one city, whose two edges must differ.
        let first = cheapest(0, None);
        for (from, place) in [(0, first), (last, cheapest(last, (last == 0).then_some(first)))] {
            total += price(from, place);
            degrees[place] += 1;
        }
        // Each place outside the tree, with the price and the other end of its cheapest edge.
        let mut outside: Vec<(usize, f64, usize)> =
            (1..left.len()).map(|own| (own, f64::MAX, 0)).collect();
        let mut newest = 0;
        while !outside.is_empty() {
            let mut nearest = (0, f64::MAX);
            for (index, (place, lowest, partner)) in outside.iter_mut().enumerate() {
                let offered = price(left[newest], *place) + penalty(newest);
                if offered < *lowest {
                    (*lowest, *partner) = (offered, newest);
                }
                if *lowest < nearest.1 {
                    nearest = (index, *lowest);
                }
            }
            let (place, lowest, partner) = outside.swap_remove(nearest.0);
            total += lowest;
            degrees[place] += 1;
            degrees[partner] += 1;
            newest = place;
        }
        total
    }
}

/// From place 0 to each, by Dijkstra's method.
fn shortest_paths(size: usize, length: impl Fn(usize, usize) -> i64) -> Vec<i64> {
    let mut lengths: Vec<i64> =
        (0..size).map(|to| if to == 0 { 0 } else { length(0, to) }).collect();
    let mut open: Vec<usize> = (1..size).collect();
    while let Some(nearest) = (0..open.len()).min_by_key(|&index| lengths[open[index]]) {
        let from = open.swap_remove(nearest);
        open.iter().for_each(|&to| lengths[to] = lengths[to].min(lengths[from] + length(from, to)));
    }
    lengths
}
