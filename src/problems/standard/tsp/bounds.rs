//! Lower bounds for branch and bound on the TSP. A node is a path from city 0, and `unvisited`
//! lists the cities that it has not visited. Each bound is on the length of the rest of the tour:
//! from the path's end, through `unvisited`, back to city 0. Each also pushes a penalty for every
//! city onto the node, by which the search orders its branches.

use super::super::assignment::{LinearAssignment, cheapest_assignment};
use super::Tsp;
use super::tree::TspNode;

/// The subgradient steps of the Held-Karp bound when the penalties start from zero.
const FIRST_ROUNDS: usize = 300;
/// The subgradient steps when the penalties start from those of the parent node.
const LATER_ROUNDS: usize = 25;
/// The cost of an edge that cannot be used. A sum of many of these still fits in an `i64`.
const FORBIDDEN: i64 = 1 << 50;

impl Tsp {
    /// Computes the bound for an asymmetric instance, by additive bounding (Fischetti and Toth,
    /// 1992). The first part is the cheapest assignment of a successor to each city, which may form
    /// subtours. The second is the shortest way to the remotest city and back, at the reduced costs
    /// of that assignment. Row and column 0 stand for the whole path.
    pub(super) fn assignment_bound(&self, node: &mut TspNode, unvisited: &[u32]) -> i64 {
        let size = unvisited.len() + 1;
        let mut costs = Vec::with_capacity(size * size);
        for (row, &from) in [node.last()].iter().chain(unvisited).enumerate() {
            for (column, &to) in [0].iter().chain(unvisited).enumerate() {
                costs.push(if row == column { FORBIDDEN } else { self.distance(from, to) });
            }
        }
        let LinearAssignment { cost, row_prices, column_prices } =
            cheapest_assignment(&costs, size);
        let mut penalties = vec![0.0; self.cities];
        for (&city, price) in unvisited.iter().zip(&column_prices[1..]) {
            // The branches are ordered by distance plus penalty, which is then the order of their
            // reduced costs.
            penalties[city as usize] = -price as f64;
        }
        node.penalties.push((node.path.len(), penalties));
        let reduced =
            |from: usize, to: usize| costs[from * size + to] - row_prices[from] - column_prices[to];
        let (out, back) =
            (shortest_paths(size, reduced), shortest_paths(size, |to, from| reduced(from, to)));
        cost + out.iter().zip(back).map(|(out, back)| out + back).max().unwrap_or(0)
    }

    /// Computes the bound of Held and Karp (1971), for a symmetric instance. The rest of the tour
    /// spans the unvisited cities, so a minimum spanning tree bounds it. Penalties on the cities
    /// push that tree towards a path. The work stops once the bound reaches `pruning_length`, which
    /// is the best tour's length minus that of the path.
    pub(super) fn held_karp_bound(
        &self,
        node: &mut TspNode,
        unvisited: &[u32],
        pruning_length: i64,
    ) -> i64 {
        let (mut penalties, rounds, mut pace) = match node.penalties.last() {
            Some((_, inherited)) => (inherited.clone(), LATER_ROUNDS, 1.0),
            None => (vec![0.0; self.cities], FIRST_ROUNDS, 2.0),
        };
        // Over all rounds, the pace falls geometrically from 2 to 0.025, or from 1 to 0.1.
        let slowing = libm::pow(0.1 / (pace * pace * pace), 1.0 / rounds as f64);
        let mut best = (f64::MIN, penalties.clone());
        let mut degrees = vec![0; unvisited.len()];
        // Rounding must never lift the bound above the truth.
        let round_up = |bound: f64| {
            (bound - 1e-9 * bound.abs().max(pruning_length.abs() as f64) - 1e-6).ceil() as i64
        };
        for _ in 0..rounds {
            let bound = self.spanning_bound(node.last(), unvisited, &penalties, &mut degrees);
            if bound > best.0 {
                best = (bound, penalties.clone());
            }
            // If every city has two edges, the tree is a path and the bound is exact.
            let squared_violation: i32 =
                degrees.iter().map(|degree| (degree - 2) * (degree - 2)).sum();
            if squared_violation == 0 || round_up(bound) >= pruning_length {
                break;
            }
            // This is Polyak's step, which aims the bound at `pruning_length`. It makes a city with
            // too many edges dearer, and one with too few cheaper.
            let step = pace * (pruning_length as f64 - bound) / f64::from(squared_violation);
            for (&city, degree) in unvisited.iter().zip(&degrees) {
                penalties[city as usize] += step * f64::from(degree - 2);
            }
            pace *= slowing;
        }
        node.penalties.push((node.path.len(), best.1));
        round_up(best.0)
    }

    /// Returns the bound for one set of `penalties`: a minimum spanning tree on `unvisited`, by
    /// Prim's algorithm, plus the cheapest edge to it from each end of the path. It sets `degrees`
    /// to the number of those edges at each city of `unvisited`.
    fn spanning_bound(
        &self,
        last: u32,
        unvisited: &[u32],
        penalties: &[f64],
        degrees: &mut [i32],
    ) -> f64 {
        let penalty = |index: usize| penalties[unvisited[index] as usize];
        let price =
            |from: u32, index: usize| self.distance(from, unvisited[index]) as f64 + penalty(index);
        degrees.fill(0);
        // A tour has two edges at each city, so it pays each penalty twice. Taking that off leaves
        // its true length.
        let mut total = -2.0 * (0..unvisited.len()).map(penalty).sum::<f64>();
        let cheapest = |from: u32, taken: Option<usize>| {
            let allowed = (0..unvisited.len()).filter(|&index| Some(index) != taken);
            allowed.min_by(|&a, &b| price(from, a).total_cmp(&price(from, b))).unwrap_or(0)
        };
        // At the root both ends are one city, whose two edges must differ.
        let first = cheapest(0, None);
        for (from, index) in [(0, first), (last, cheapest(last, (last == 0).then_some(first)))] {
            total += price(from, index);
            degrees[index] += 1;
        }
        // For each city outside the tree: its index in `unvisited`, the price of its cheapest edge
        // to the tree, and that edge's other end.
        let mut outside: Vec<(usize, f64, usize)> =
            (1..unvisited.len()).map(|index| (index, f64::MAX, 0)).collect();
        let mut newest = 0;
        while !outside.is_empty() {
            let mut nearest = (0, f64::MAX);
            for (slot, (index, lowest, partner)) in outside.iter_mut().enumerate() {
                let offered = price(unvisited[newest], *index) + penalty(newest);
                if offered < *lowest {
                    (*lowest, *partner) = (offered, newest);
                }
                if *lowest < nearest.1 {
                    nearest = (slot, *lowest);
                }
            }
            let (index, lowest, partner) = outside.swap_remove(nearest.0);
            total += lowest;
            degrees[index] += 1;
            degrees[partner] += 1;
            newest = index;
        }
        total
    }
}

/// Returns the length of the shortest path from vertex 0 to each vertex, by Dijkstra's algorithm.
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
