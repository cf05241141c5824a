//! The search tree in which the backtracking solver solves the quadratic assignment problem by
//! branch and bound. The facilities are placed in a fixed order, by decreasing total flow. A node
//! has placed the first few, and each branch gives the next facility a free location.

use std::cmp::Reverse;

use super::super::assignment::cheapest_assignment;
use super::Qap;
use super::layout::descend;
use crate::{Branch, Param, Params, Tree};

/// A node with more unplaced facilities gets no bound, as computing it could overrun a time limit.
const MOST_BOUNDED: usize = 64;

pub struct QapNode {
    /// The facilities in the order in which they are placed.
    order: Vec<usize>,
    /// The locations of the first facilities of `order`.
    placed: Vec<u32>,
    /// Whether each location is in use.
    is_taken: Vec<bool>,
    /// The cost of the flows among the placed facilities.
    cost: i64,
    /// For each depth, the free locations as the latest bound at that depth ranked them, the best
    /// first.
    rankings: Vec<Vec<u32>>,
}

impl QapNode {
    /// Lists the locations that are not in use.
    fn free(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.is_taken).filter(|(_, is_taken)| !**is_taken).map(|(location, _)| location)
    }

    /// Returns the facilities that are not placed yet, the next one first.
    fn unplaced(&self) -> &[usize] {
        &self.order[self.placed.len()..]
    }
}

impl Tree for Qap {
    const OPTIMISES: bool = true;

    type Node = QapNode;

    fn tree_params() -> Vec<Param> {
        // `default_for` changes the default of one of the solver's parameters for this problem.
        vec![Param::default_for("restart", 0)]
    }

    fn root(&self, _: &Params, _pruning: bool) -> QapNode {
        let traffic = |facility: usize| -> i64 {
            (0..self.size)
                .map(|other| self.flow(facility, other) + self.flow(other, facility))
                .sum()
        };
        let mut order: Vec<usize> = (0..self.size).collect();
        order.sort_by_cached_key(|&facility| Reverse(traffic(facility)));
        let rankings = vec![Vec::new(); self.size];
        QapNode { order, rankings, placed: Vec::new(), is_taken: vec![false; self.size], cost: 0 }
    }

    fn branches(&self, node: &QapNode, _ranked: bool, out: &mut Vec<Branch>) {
        let mut ranking = node.rankings[node.placed.len()].clone();
        // No bound has ranked this depth, so the locations go by the cost that they add at once.
        if ranking.is_empty() {
            ranking.extend(node.free());
            ranking.sort_by_cached_key(|&location| {
                self.added_cost(node, node.unplaced()[0], location)
            });
        }
        out.extend((0..).zip(ranking).map(|(rank, location)| Branch::new(location, rank)));
    }

    fn descend(&self, node: &mut QapNode, location: u32) {
        node.cost += self.added_cost(node, node.unplaced()[0], location);
        node.is_taken[location as usize] = true;
        node.placed.push(location);
    }

    fn ascend(&self, node: &mut QapNode, location: u32) {
        node.placed.pop();
        node.is_taken[location as usize] = false;
        node.cost -= self.added_cost(node, node.unplaced()[0], location);
    }

    /// Computes the bound of Gilmore (1962) and Lawler (1963): at best, each unplaced facility
    /// sends its largest flows over the shortest distances. It also ranks the node's branches.
    fn bound(&self, node: &mut QapNode, _incumbent: i64) -> Option<i64> {
        let unplaced =
            Some(node.unplaced()).filter(|facilities| facilities.len() <= MOST_BOUNDED)?;
        let free: Vec<u32> = node.free().collect();
        let sorted_distances = |&from: &u32| {
            let others = free.iter().filter(|&&to| to != from);
            let mut distances: Vec<i64> = others.map(|&to| self.distance(from, to)).collect();
            distances.sort_unstable();
            distances
        };
        let distances: Vec<Vec<i64>> = free.iter().map(sorted_distances).collect();
        // For each unplaced facility and free location, the least cost of putting it there.
        let mut costs = Vec::with_capacity(free.len() * free.len());
        for &facility in unplaced {
            let others = unplaced.iter().filter(|&&other| other != facility);
            let mut flows: Vec<i64> = others.map(|&other| self.flow(facility, other)).collect();
            flows.sort_unstable_by_key(|&flow| Reverse(flow));
            for (&location, distances) in free.iter().zip(&distances) {
                let at_best: i64 = flows.iter().zip(distances).map(|(a, b)| a * b).sum();
                costs.push(at_best + self.added_cost(node, facility, location));
            }
        }
        let assignment = cheapest_assignment(&costs, free.len());
        // The first row belongs to the next facility, so its reduced costs rank the locations.
        let mut columns: Vec<usize> = (0..free.len()).collect();
        columns.sort_by_key(|&column| costs[column] - assignment.column_prices[column]);
        node.rankings[node.placed.len()] = columns.into_iter().map(|column| free[column]).collect();
        Some(node.cost + assignment.cost)
    }

    fn is_solution(&self, node: &QapNode) -> bool {
        node.unplaced().is_empty()
    }

    /// Gives the unplaced facilities the free locations in order. On a small instance a descent
    /// follows, as a good first solution lets the bound prune early.
    fn complete(&self, node: &QapNode) -> Vec<u32> {
        let mut locations = vec![0; self.size];
        for (&facility, location) in
            node.order.iter().zip(node.placed.iter().copied().chain(node.free()))
        {
            locations[facility] = location;
        }
        descend(self, &mut locations, || self.size <= MOST_BOUNDED);
        locations
    }
}

impl Qap {
    /// Returns the cost that `facility` would add at `location`, by its flow to itself and its
    /// flows to and from the placed facilities.
    fn added_cost(&self, node: &QapNode, facility: usize, location: u32) -> i64 {
        let with_other = |(&other, &place): (&usize, &u32)| {
            self.flow(facility, other) * self.distance(location, place)
                + self.flow(other, facility) * self.distance(place, location)
        };
        let with_itself = self.flow(facility, facility) * self.distance(location, location);
        with_itself + node.order.iter().zip(&node.placed).map(with_other).sum::<i64>()
    }
}
