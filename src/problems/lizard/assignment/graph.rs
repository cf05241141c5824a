//! A ring of the lizard puzzle as a directed graph, for the searches over assignments.
//!
//! In the lizard puzzle, a lizard moves around a ring of steps. Each press of a switch moves it a
//! fixed distance, each switch has a fixed number of uses, and a solution lands on every step
//! exactly once. A *node* is a step that must be landed on, and a *way* is one of the distances
//! that the switches move the lizard. Switches that move it alike are merged into one way. An
//! *assignment* gives each node the way by which the lizard leaves it. The distances of all presses
//! add up to the same in any order, so the step on which the lizard ends is known in advance. Its
//! node departs from step 0 instead, so that a solution is one loop through all nodes.

use std::collections::HashMap;
use std::ops::Range;

use super::NONE;
use crate::problems::lizard::ring::{Ring, advance};

/// The nodes of a ring, and the ways that lead from one to another.
#[derive(Clone)]
pub struct RingGraph {
    /// The number of steps in the ring.
    pub steps: u32,
    /// The steps that must be landed on: all of them, except step 0 if it starts lit (counts as
    /// visited).
    pub nodes: Range<u32>,
    /// The node of the step on which the lizard ends. Its way is the first press, from step 0.
    pub last: u32,
    /// The counter-clockwise distance of each way.
    shifts: Vec<u32>,
    /// How often a solution uses each way.
    pub uses: Vec<u32>,
    /// The indices of the switches that each way stands for.
    pub switches: Vec<Vec<u32>>,
    /// The uses of each switch.
    switch_uses: Vec<u32>,
}

impl RingGraph {
    pub fn new(ring: &Ring) -> Self {
        let mut graph = Self {
            steps: ring.steps as u32,
            nodes: ring.start_lit.into()..ring.steps as u32,
            last: ring.last_step(),
            shifts: Vec::new(),
            uses: Vec::new(),
            switches: Vec::new(),
            switch_uses: ring.uses(),
        };
        let mut ways = HashMap::new();
        for (number, switch) in (0..).zip(&ring.switches).filter(|(_, switch)| switch.uses > 0) {
            let way = *ways.entry(switch.shift).or_insert(graph.shifts.len());
            if way == graph.shifts.len() {
                graph.shifts.push(switch.shift);
                graph.uses.push(0);
                graph.switches.push(Vec::new());
            }
            graph.uses[way] += switch.uses;
            graph.switches[way].push(number);
        }
        graph
    }

    /// Returns the number of ways.
    #[inline]
    pub fn ways(&self) -> u32 {
        self.shifts.len() as u32
    }

    /// Returns the node to which `way` leads from `node`. Returns `None` if no solution can make
    /// that move, because it lands on a lit start or closes a loop of just this node.
    #[inline]
    pub fn target(&self, node: u32, way: u32) -> Option<u32> {
        let origin = if node == self.last { 0 } else { node };
        let target = advance(origin, self.shifts[way as usize], self.steps);
        (target >= self.nodes.start && (target != node || self.nodes.len() == 1)).then_some(target)
    }

    /// Yields the nodes from which `way` leads to `target`. There can be two, because both node 0
    /// and the last node depart from step 0.
    #[inline]
    pub fn sources(&self, target: u32, way: u32) -> impl Iterator<Item = u32> + use<> {
        let origin = advance(target, self.steps - self.shifts[way as usize], self.steps);
        let at_origin = (origin != self.last && origin >= self.nodes.start).then_some(origin);
        [at_origin, (origin == 0).then_some(self.last)].into_iter().flatten()
    }

    /// Follows `ways`, the way of each node, from the start, and returns the ways taken. It stops
    /// when the loop closes, at a node without a way, or after a way that leads to no node. No two
    /// nodes may lead to the same node, or it could circle for ever.
    pub fn path(&self, ways: &[u32]) -> Vec<u32> {
        let mut path = Vec::new();
        let mut node = self.last;
        while ways[node as usize] != NONE {
            path.push(ways[node as usize]);
            node = self.target(node, ways[node as usize]).unwrap_or(self.last);
            if node == self.last {
                break;
            }
        }
        path
    }

    /// Converts the way of each node to a full order of presses. It follows the path from the start
    /// as long as the switches have uses left, and then appends the unused presses.
    pub fn order(&self, ways: &[u32]) -> Vec<u32> {
        let mut remaining = self.switch_uses.clone();
        let press = |way: u32| {
            let switch =
                self.switches[way as usize].iter().find(|&&s| remaining[s as usize] > 0)?;
            remaining[*switch as usize] -= 1;
            Some(*switch)
        };
        let prefix: Vec<u32> = self.path(ways).into_iter().map_while(press).collect();
        Ring::completed(&prefix, &remaining)
    }
}
