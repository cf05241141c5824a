//! Branch and bound: a node has placed the busiest few facilities.

use std::cmp::Reverse;

use super::super::assignment::cheapest_assignment;
use super::Qap;
use super::layout::descend;
use crate::{Branch, Param, Params, Tree};

/// With more facilities left, a bound would take longer than a limit on time allows for.
const MOST_BOUNDED: usize = 64;

pub struct Node {
    /// The facilities in the order in which they are placed.
    order: Vec<usize>,
    /// The locations of the first of them.
    placed: Vec<u32>,
    is_taken: Vec<bool>,
    /// Among those that are placed.
    cost: i64,
    /// For each depth, the locations that the latest bound there has found, the best first.
    rankings: Vec<Vec<u32>>,
}

impl Node {
    fn free(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.is_taken).filter(|(_, is_taken)| !**is_taken).map(|(location, _)| location)
    }

    fn waiting(&self) -> &[usize] {
        &self.order[self.placed.len()..]
    }
}

impl Tree for Qap {
    const OPTIMISES: bool = true;

    type Node = Node;

    fn tree_params() -> Vec<Param> {
        vec![Param::default_for("restart", 0)]
    }

    fn root(&self, _: &Params, _pruning: bool) -> Node {
        let traffic = |own: usize| -> i64 {
            (0..self.size).map(|other| self.flow(own, other) + self.flow(other, own)).sum()
        };
        let mut order: Vec<usize> = (0..self.size).collect();
        order.sort_by_cached_key(|&facility| Reverse(traffic(facility)));
        let rankings = vec![Vec::new(); self.size];
        Node { order, rankings, placed: Vec::new(), is_taken: vec![false; self.size], cost: 0 }
    }

    fn branches(&self, node: &Node, _ranked: bool, out: &mut Vec<Branch>) {
        let mut ranking = node.rankings[node.placed.len()].clone();
        if ranking.is_empty() {
            ranking.extend(node.free());
            ranking.sort_by_cached_key(|&own| self.added_cost(node, node.waiting()[0], own));
        }
        out.extend((0..).zip(ranking).map(|(rank, location)| Branch::new(location, rank)));
    }

    fn descend(&self, node: &mut Node, location: u32) {
        node.cost += self.added_cost(node, node.waiting()[0], location);
        node.is_taken[location as usize] = true;
        node.placed.push(location);
    }

    fn ascend(&self, node: &mut Node, location: u32) {
        node.placed.pop();
        node.is_taken[location as usize] = false;
        node.cost -= self.added_cost(node, node.waiting()[0], location);
    }

    /// The bound of Gilmore (1962) and Lawler (1963): at best, each facility that is left has its
    /// largest flows over the shortest distances.
    fn bound(&self, node: &mut Node, _incumbent: i64) -> Option<i64> {
        let waiting = Some(node.waiting()).filter(|own| own.len() <= MOST_BOUNDED)?;
        let free: Vec<u32> = node.free().collect();
        let sorted_distances = |&from: &u32| {
            let others = free.iter().filter(|&&to| to != from);
            let mut distances: Vec<i64> = others.map(|&to| self.distance(from, to)).collect();
            distances.sort_unstable();
            distances
        };
        let distances: Vec<Vec<i64>> = free.iter().map(sorted_distances).collect();
        let mut costs = Vec::with_capacity(free.len() * free.len());
        for &facility in waiting {
            let others = waiting.iter().filter(|&&other| other != facility);
            let mut flows: Vec<i64> = others.map(|&other| self.flow(facility, other)).collect();
            flows.sort_unstable_by_key(|&flow| Reverse(flow));
            for (&location, distances) in free.iter().zip(&distances) {
                let at_best: i64 = flows.iter().zip(distances).map(|(a, b)| a * b).sum();
                costs.push(at_best + self.added_cost(node, facility, location));
            }
        }
        let assignment = cheapest_assignment(&costs, free.len());
        // The first row is the next facility's.
        let mut columns: Vec<usize> = (0..free.len()).collect();
        columns.sort_by_key(|&column| costs[column] - assignment.column_prices[column]);
        node.rankings[node.placed.len()] = columns.into_iter().map(|own| free[own]).collect();
        Some(node.cost + assignment.cost)
    }

    fn is_solution(&self, node: &Node) -> bool {
        node.waiting().is_empty()
    }

    /// A descent follows on a small instance, as a good first answer makes the bound cut early.
    fn complete(&self, node: &Node) -> Vec<u32> {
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
    /// What a facility would cost at a location, with itself and with those that are placed.
    fn added_cost(&self, node: &Node, facility: usize, location: u32) -> i64 {
        let with_other = |(&other, &place): (&usize, &u32)| {
            self.flow(facility, other) * self.distance(location, place)
                + self.flow(other, facility) * self.distance(place, location)
        };
        let own = self.flow(facility, facility) * self.distance(location, location);
        own + node.order.iter().zip(&node.placed).map(with_other).sum::<i64>()
    }
}
