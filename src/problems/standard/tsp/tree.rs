//! Branch and bound: a node is a path from the first city.

use super::super::assignment::cheapest_assignment;
use super::Tsp;
use super::descent::descend;
use super::tour::{Tour, complete_greedily};
use crate::{Branch, Param, Params, Tree};

/// With more cities left, a bound would take longer than a limit on time allows for.
const MOST_BOUNDED: usize = 150;
/// The rounds of adjusting the penalties: from nothing, and from those of the parent.
const FIRST_ROUNDS: usize = 300;
const LATER_ROUNDS: usize = 25;
/// Stands for an edge that cannot be used. Sums of many still fit.
const FORBIDDEN: i64 = 1 << 50;

pub struct Node {
    path: Vec<u32>,
    is_visited: Vec<bool>,
    length: i64,
    /// The cities' penalties at each node of the path that has a symmetric bound, with its depth.
    penalties: Vec<(usize, Vec<f64>)>,
}

impl Node {
    fn last(&self) -> u32 {
        self.path[self.path.len() - 1]
    }

    fn left(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.is_visited).filter(|(_, is_visited)| !**is_visited).map(|(city, _)| city)
    }
}

impl Tree for Tsp {
    const OPTIMISES: bool = true;

    type Node = Node;

    fn tree_params() -> Vec<Param> {
        vec![Param::default_for("restart", 0)]
    }

    fn root(&self, _: &Params, _pruning: bool) -> Node {
        let is_visited = (0..self.cities).map(|city| city == 0).collect();
        Node { path: vec![0], is_visited, length: 0, penalties: Vec::new() }
    }

    fn branches(&self, node: &Node, _ranked: bool, out: &mut Vec<Branch>) {
        let penalties = node.penalties.last().map(|(_, penalties)| penalties);
        let price = |city: u32| {
            self.distance(node.last(), city) + penalties.map_or(0, |all| all[city as usize] as i64)
        };
        let lowest = node.left().map(price).min().unwrap_or(0);
        let rank = |city| u32::try_from(price(city) - lowest).unwrap_or(u32::MAX);
        out.extend(node.left().map(|city| Branch::new(city, rank(city))));
    }

    fn descend(&self, node: &mut Node, city: u32) {
        node.length += self.distance(node.last(), city);
        node.is_visited[city as usize] = true;
        node.path.push(city);
    }

    fn ascend(&self, node: &mut Node, city: u32) {
        node.path.pop();
        node.is_visited[city as usize] = false;
        node.length -= self.distance(node.last(), city);
        node.penalties.pop_if(|(depth, _)| *depth > node.path.len());
    }

    fn bound(&self, node: &mut Node, incumbent: i64) -> Option<i64> {
        if self.cities - node.path.len() > MOST_BOUNDED {
            return None;
        }
        let left: Vec<u32> = node.left().collect();
        let rest = match self.is_directed {
            true => self.assignment_bound(node.last(), &left),
            false => self.held_karp_bound(node, &left, incumbent - node.length),
        };
        Some(node.length + rest)
    }

    fn is_solution(&self, node: &Node) -> bool {
        node.path.len() == self.cities
    }

    /// A descent follows, as a short first tour makes the bound cut early.
    fn complete(&self, node: &Node) -> Vec<u32> {
        let mut tour = Tour::new(complete_greedily(self, node.path.clone()));
        descend(self, &mut tour, || true);
        tour.order
    }
}

impl Tsp {
    /// Each city that is left needs a successor and a predecessor, though they may form subtours.
    fn assignment_bound(&self, last: u32, left: &[u32]) -> i64 {
        let mut costs = Vec::with_capacity((left.len() + 1) * (left.len() + 1));
        for (row, &from) in [last].iter().chain(left).enumerate() {
            for (column, &to) in [0].iter().chain(left).enumerate() {
                costs.push(if row == column { FORBIDDEN } else { self.distance(from, to) });
            }
        }
        cheapest_assignment(&costs, left.len() + 1)
    }

    /// The bound of Held and Karp (1971): the rest of the tour spans the cities that are left, and
    /// penalties on the cities push a spanning tree towards a path. It stops at `enough`.
    fn held_karp_bound(&self, node: &mut Node, left: &[u32], enough: i64) -> i64 {
        node.penalties.pop_if(|(depth, _)| *depth >= node.path.len());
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
