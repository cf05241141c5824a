//! Partial assignments, with propagation: a node with one way out or in takes it, and a way
//! must keep as many open arcs as it has uses left.

use super::{Graph, NONE};
use crate::model::Branch;
use crate::problems::lizard::Ring;

/// The most steps times switches, each pair being an arc with a state of its own.
pub const MAX_ARCS: usize = 1 << 25;

enum Change {
    Closed { node: u32, way: u32, target: u32 },
    Taken { node: u32, target: u32, first: u32, last: u32 },
}

pub struct Node {
    graph: Graph,
    pruning: bool,
    ways: Vec<u32>,
    entered: Vec<bool>,
    open: Vec<bool>,
    /// Open arcs out of and into each node, and of each way.
    exits: Vec<u32>,
    entrances: Vec<u32>,
    offers: Vec<u32>,
    remaining: Vec<u32>,
    /// For the first and last node of each piece of path, the other one.
    far_end: Vec<u32>,
    unassigned: usize,
    trail: Vec<Change>,
    /// For each descent: the length of the trail before it, and its node.
    marks: Vec<(usize, u32)>,
    unsettled: Vec<u32>,
    failed: bool,
}

impl Node {
    pub fn root(ring: &Ring, pruning: bool) -> Self {
        let graph = Graph::new(ring);
        let (steps, ways) = (ring.steps, graph.ways() as usize);
        let mut root = Self {
            pruning,
            ways: vec![NONE; steps],
            entered: vec![false; steps],
            open: vec![false; steps * ways],
            exits: vec![0; steps],
            entrances: vec![0; steps],
            offers: vec![0; ways],
            remaining: graph.uses.clone(),
            far_end: (0..graph.steps).collect(),
            unassigned: graph.nodes.len(),
            trail: Vec::new(),
            marks: Vec::new(),
            unsettled: graph.nodes.clone().collect(),
            failed: !graph.nodes.contains(&graph.last) || pruning && ring.obstruction().is_some(),
            graph,
        };
        for node in root.graph.nodes.clone() {
            for way in 0..root.graph.ways() {
                if let Some(target) = root.graph.target(node, way) {
                    root.reopen(node, way, target);
                }
            }
        }
        root.propagate();
        root
    }

    /// The arcs of the departure or landing that has the fewest.
    pub fn branches(&self, out: &mut Vec<Branch>) {
        if self.failed {
            return;
        }
        let nodes = self.graph.nodes.clone();
        let near = self.marks.last().map_or(nodes.start, |mark| mark.1);
        let mut tightest = (u32::MAX, 0, false);
        for node in (near..nodes.end).chain(nodes.start..near) {
            let index = node as usize;
            if self.ways[index] == NONE && self.exits[index] < tightest.0 {
                tightest = (self.exits[index], node, true);
            }
            if !self.entered[index] && self.entrances[index] < tightest.0 {
                tightest = (self.entrances[index], node, false);
            }
            if tightest.0 <= 2 {
                break;
            }
        }
        let branch = |(node, way): (u32, u32)| Branch {
            choice: self.arc(node, way) as u32,
            // A way that needs most of its open arcs comes first.
            freedom: 16u32
                .saturating_sub(16 * self.remaining[way as usize] / self.offers[way as usize]),
        };
        match tightest {
            (_, node, true) => out.extend(self.arcs_out(node).map(branch)),
            (_, node, false) => out.extend(self.arcs_in(node).map(branch)),
        }
    }

    pub fn descend(&mut self, choice: u32) {
        let node = choice / self.graph.ways();
        self.marks.push((self.trail.len(), node));
        self.take(node, choice % self.graph.ways());
        self.propagate();
    }

    pub fn ascend(&mut self) {
        let mark = self.marks.pop().map_or(0, |mark| mark.0);
        self.failed = false;
        while self.trail.len() > mark {
            match self.trail.pop() {
                Some(Change::Closed { node, way, target }) => self.reopen(node, way, target),
                Some(Change::Taken { node, target, first, last }) => {
                    let way = std::mem::replace(&mut self.ways[node as usize], NONE);
                    self.remaining[way as usize] += 1;
                    self.entered[target as usize] = false;
                    self.far_end[first as usize] = node;
                    self.far_end[last as usize] = target;
                    self.unassigned += 1;
                }
                None => {}
            }
        }
    }

    pub fn is_solution(&self) -> bool {
        self.unassigned == 0 && !self.failed
    }

    pub fn complete(&self) -> Vec<u32> {
        self.graph.order(&self.ways)
    }

    fn arc(&self, node: u32, way: u32) -> usize {
        (node * self.graph.ways() + way) as usize
    }

    fn arcs_out(&self, node: u32) -> impl Iterator<Item = (u32, u32)> {
        let arcs = (0..self.graph.ways()).map(move |way| (node, way));
        arcs.filter(|&(node, way)| self.open[self.arc(node, way)])
    }

    fn arcs_in(&self, target: u32) -> impl Iterator<Item = (u32, u32)> {
        let of_way = move |way| self.graph.sources(target, way).map(move |node| (node, way));
        let arcs = (0..self.graph.ways()).flat_map(of_way);
        arcs.filter(|&(node, way)| self.open[self.arc(node, way)])
    }

    fn take(&mut self, node: u32, way: u32) {
        let Some(target) = self.graph.target(node, way) else { return };
        let (first, last) = (self.far_end[node as usize], self.far_end[target as usize]);
        self.trail.push(Change::Taken { node, target, first, last });
        self.ways[node as usize] = way;
        self.entered[target as usize] = true;
        self.remaining[way as usize] -= 1;
        self.far_end[first as usize] = last;
        self.far_end[last as usize] = first;
        self.unassigned -= 1;
        for other in 0..self.graph.ways() {
            self.close(node, other);
            self.graph.sources(target, other).for_each(|rival| self.close(rival, other));
            if self.unassigned > 1 && self.graph.target(last, other) == Some(first) {
                self.close(last, other);
            }
        }
        if self.remaining[way as usize] == 0 {
            self.graph.nodes.clone().for_each(|node| self.close(node, way));
        }
    }

    fn close(&mut self, node: u32, way: u32) {
        let arc = self.arc(node, way);
        if let (true, Some(target)) = (self.open[arc], self.graph.target(node, way)) {
            self.open[arc] = false;
            self.exits[node as usize] -= 1;
            self.entrances[target as usize] -= 1;
            self.offers[way as usize] -= 1;
            self.trail.push(Change::Closed { node, way, target });
            self.unsettled.extend([node, target]);
        }
    }

    fn reopen(&mut self, node: u32, way: u32, target: u32) {
        let arc = self.arc(node, way);
        self.open[arc] = true;
        self.exits[node as usize] += 1;
        self.entrances[target as usize] += 1;
        self.offers[way as usize] += 1;
    }

    fn propagate(&mut self) {
        while let (true, Some(node)) = (self.pruning && !self.failed, self.unsettled.pop()) {
            let index = node as usize;
            let forced = if self.ways[index] == NONE && self.exits[index] <= 1 {
                self.arcs_out(node).next()
            } else if !self.entered[index] && self.entrances[index] <= 1 {
                self.arcs_in(node).next()
            } else {
                continue;
            };
            match forced {
                Some((node, way)) => self.take(node, way),
                None => self.failed = true,
            }
        }
        self.unsettled.clear();
        let short = self.offers.iter().zip(&self.remaining).any(|(offers, uses)| offers < uses);
        self.failed |= self.pruning && short;
    }
}
