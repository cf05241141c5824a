//! The nodes and arcs of a ring.

use std::collections::HashMap;
use std::ops::Range;

use super::NONE;
use crate::problems::lizard::ring::{Ring, advance};

/// Switches that move the lizard alike are one *way* here.
#[derive(Clone)]
pub struct Graph {
    pub steps: u32,
    pub nodes: Range<u32>,
    /// The node that lands on the last step and departs from the start.
    pub last: u32,
    shifts: Vec<u32>,
    pub uses: Vec<u32>,
    /// The switches of each way.
    pub switches: Vec<Vec<u32>>,
    switch_uses: Vec<u32>,
}

impl Graph {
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

    #[inline]
    pub fn ways(&self) -> u32 {
        self.shifts.len() as u32
    }

    /// Where `way` leads from `node`, unless no solution can go there.
    #[inline]
    pub fn target(&self, node: u32, way: u32) -> Option<u32> {
        let origin = if node == self.last { 0 } else { node };
        let target = advance(origin, self.shifts[way as usize], self.steps);
        (target >= self.nodes.start && (target != node || self.nodes.len() == 1)).then_some(target)
    }

    /// The nodes that `way` leads to `target`. Two depart from an unlit top step.
    #[inline]
    pub fn sources(&self, target: u32, way: u32) -> impl Iterator<Item = u32> + use<> {
        let origin = advance(target, self.steps - self.shifts[way as usize], self.steps);
        let own = (origin != self.last && origin >= self.nodes.start).then_some(origin);
        [own, (origin == 0).then_some(self.last)].into_iter().flatten()
    }

    /// The ways along the path from the start, until it ends or has no way.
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

    /// An order of presses: the path from the start while the uses last, then the rest.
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
