//! The search tree in which the backtracking solver solves the TSP by branch and bound. A node is a
//! path from city 0, and each branch extends it by an unvisited city. The lower bounds are in
//! `bounds`.

use super::Tsp;
use super::descent::{Reach, descend};
use super::tour::{Tour, complete_greedily};
use crate::{Branch, Param, Params, Tree};

/// A node with more unvisited cities gets no bound, as computing it could overrun a time limit.
const MOST_BOUNDED: usize = 150;

pub struct TspNode {
    pub path: Vec<u32>,
    is_visited: Vec<bool>,
    /// The length of `path`.
    length: i64,
    /// A stack with an entry for each bounded node along the path: its depth, and the penalty (dual
    /// value) that its bound gave each city. The latest penalties order the branches, and start the
    /// next Held-Karp bound.
    pub penalties: Vec<(usize, Vec<f64>)>,
}

impl TspNode {
    pub fn last(&self) -> u32 {
        self.path[self.path.len() - 1]
    }

    /// Lists the unvisited cities.
    fn unvisited(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.is_visited).filter(|(_, is_visited)| !**is_visited).map(|(city, _)| city)
    }
}

impl Tree for Tsp {
    const OPTIMISES: bool = true;

    type Node = TspNode;

    fn tree_params() -> Vec<Param> {
        // `default_for` changes the default of one of the solver's parameters for this problem.
        vec![Param::default_for("restart", 0)]
    }

    fn root(&self, _: &Params, _pruning: bool) -> TspNode {
        let is_visited = (0..self.cities).map(|city| city == 0).collect();
        TspNode { path: vec![0], is_visited, length: 0, penalties: Vec::new() }
    }

    /// Lists the unvisited cities. Each is ranked by its distance plus its penalty, less the lowest
    /// such price, since a rank cannot be negative.
    fn branches(&self, node: &TspNode, _ranked: bool, out: &mut Vec<Branch>) {
        let penalties = node.penalties.last().map(|(_, penalties)| penalties);
        let price = |city: u32| {
            self.distance(node.last(), city) + penalties.map_or(0, |all| all[city as usize] as i64)
        };
        let lowest = node.unvisited().map(price).min().unwrap_or(0);
        let rank = |city| u32::try_from(price(city) - lowest).unwrap_or(u32::MAX);
        out.extend(node.unvisited().map(|city| Branch::new(city, rank(city))));
    }

    fn descend(&self, node: &mut TspNode, city: u32) {
        node.length += self.distance(node.last(), city);
        node.is_visited[city as usize] = true;
        node.path.push(city);
    }

    fn ascend(&self, node: &mut TspNode, city: u32) {
        node.path.pop();
        node.is_visited[city as usize] = false;
        node.length -= self.distance(node.last(), city);
        node.penalties.pop_if(|(depth, _)| *depth > node.path.len());
    }

    /// Returns a lower bound on the tours below `node`. `incumbent` is the length of the best tour
    /// so far.
    fn bound(&self, node: &mut TspNode, incumbent: i64) -> Option<i64> {
        if self.cities - node.path.len() > MOST_BOUNDED {
            return None;
        }
        // After a restart, the root is bounded again, so its old entry is dropped.
        node.penalties.pop_if(|(depth, _)| *depth == node.path.len());
        let unvisited: Vec<u32> = node.unvisited().collect();
        let rest = match self.is_directed {
            true => self.assignment_bound(node, &unvisited),
            false => self.held_karp_bound(node, &unvisited, incumbent - node.length),
        };
        Some(node.length + rest)
    }

    fn is_solution(&self, node: &TspNode) -> bool {
        node.path.len() == self.cities
    }

    /// Completes the path by the nearest-neighbour rule. On a small instance a descent follows, as
    /// a short first tour lets the bound prune early.
    fn complete(&self, node: &TspNode) -> Vec<u32> {
        let mut tour = Tour::new(complete_greedily(self, node.path.clone()));
        if self.cities <= MOST_BOUNDED {
            descend(self, &mut tour, Reach::Nearest, || true);
        }
        tour.order
    }
}
