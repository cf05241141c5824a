//! The search tree of backtracking on the assignment encoding of the lizard puzzle.
//!
//! In the puzzle, presses of switches must take a lizard to every step of a ring exactly once. A
//! *node* is a step that must be landed on, and a *way* is one of the distances that the switches
//! move the lizard. An *arc* is a node with a way out of it, and is *open* while it may still be
//! chosen. A solution takes one arc out of and into each node, uses each way a prescribed number of
//! times, and forms a single loop.
//!
//! With pruning, choices are propagated: a node with only one open arc out or in takes it, and a
//! way must keep at least as many open arcs as it has uses left.

use super::{NONE, RingGraph};
use crate::model::Branch;
use crate::problems::lizard::Ring;

/// The limit on steps times switches for this search, which keeps a flag for every arc.
pub const MAX_ARCS: usize = 1 << 25;

/// A change to the partial assignment, recorded so that it can be undone.
enum ArcChange {
    /// An arc was ruled out.
    Closed { node: u32, way: u32, target: u32 },
    /// An arc was chosen. It joined two pieces into a path from `first` to `last`.
    Taken { node: u32, target: u32, first: u32, last: u32 },
}

/// A partial assignment of ways to nodes, which is changed in place. It is a node of the search
/// tree, but "node" elsewhere in this file means a step of the ring.
pub struct MatchingNode {
    graph: RingGraph,
    pruning: bool,
    /// The way chosen for each node, or `NONE`.
    ways: Vec<u32>,
    /// Whether a chosen arc leads to each node.
    entered: Vec<bool>,
    /// Whether each arc is open, indexed by `arc`.
    open: Vec<bool>,
    /// The number of open arcs out of each node.
    exits: Vec<u32>,
    /// The number of open arcs into each node.
    entrances: Vec<u32>,
    /// The number of open arcs of each way.
    open_of_way: Vec<u32>,
    /// The uses that each way has left.
    remaining: Vec<u32>,
    /// The chosen arcs form pieces of path. For each end of a piece, this holds the other end.
    far_end: Vec<u32>,
    /// The number of nodes without a way.
    unassigned: usize,
    /// All changes so far, the latest last.
    trail: Vec<ArcChange>,
    /// For each `descend` not yet undone: the length of `trail` before it, and the node it
    /// assigned.
    marks: Vec<(usize, u32)>,
    /// The nodes that have lost an arc, and that propagation must still check.
    unsettled: Vec<u32>,
    /// Whether the partial assignment is known to lead to no solution.
    failed: bool,
}

impl MatchingNode {
    pub fn root(ring: &Ring, pruning: bool) -> Self {
        let graph = RingGraph::new(ring);
        let (steps, ways) = (ring.steps, graph.ways() as usize);
        let mut root = Self {
            pruning,
            ways: vec![NONE; steps],
            entered: vec![false; steps],
            open: vec![false; steps * ways],
            exits: vec![0; steps],
            entrances: vec![0; steps],
            open_of_way: vec![0; ways],
            remaining: graph.uses.clone(),
            far_end: (0..graph.steps).collect(),
            unassigned: graph.nodes.len(),
            trail: Vec::new(),
            marks: Vec::new(),
            unsettled: graph.nodes.clone().collect(),
            // `graph.last` is the step on which every order of presses ends, so it must be a node.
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

    /// Appends the branches: the open arcs out of, or into, the node that has the fewest. The scan
    /// starts at the node last assigned, and stops at the first one with two arcs or fewer.
    pub fn branches(&self, out: &mut Vec<Branch>) {
        if self.failed {
            return;
        }
        let nodes = self.graph.nodes.clone();
        let near = self.marks.last().map_or(nodes.start, |mark| mark.1);
        // The number of arcs, the node, and whether the arcs lead out of it.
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
            // Branches with less freedom are tried first. Here it is the share of the way's open
            // arcs that it can do without, in sixteenths.
            freedom: 16u32
                .saturating_sub(16 * self.remaining[way as usize] / self.open_of_way[way as usize]),
        };
        match tightest {
            (_, node, true) => out.extend(self.arcs_out(node).map(branch)),
            (_, node, false) => out.extend(self.arcs_in(node).map(branch)),
        }
    }

    /// Chooses the arc with the index `choice`, and propagates the consequences.
    pub fn descend(&mut self, choice: u32) {
        let node = choice / self.graph.ways();
        self.marks.push((self.trail.len(), node));
        self.take(node, choice % self.graph.ways());
        self.propagate();
    }

    /// Undoes the latest `descend`.
    pub fn ascend(&mut self) {
        let mark = self.marks.pop().map_or(0, |mark| mark.0);
        self.failed = false;
        while self.trail.len() > mark {
            match self.trail.pop() {
                Some(ArcChange::Closed { node, way, target }) => self.reopen(node, way, target),
                Some(ArcChange::Taken { node, target, first, last }) => {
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

    /// Converts the assignment so far to a full order of presses.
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

    /// Chooses an arc, and closes those that it rules out: other arcs out of `node` or into its
    /// target, arcs that would close a loop too early, and all arcs of a way that is used up.
    fn take(&mut self, node: u32, way: u32) {
        let Some(target) = self.graph.target(node, way) else { return };
        let (first, last) = (self.far_end[node as usize], self.far_end[target as usize]);
        self.trail.push(ArcChange::Taken { node, target, first, last });
        self.ways[node as usize] = way;
        self.entered[target as usize] = true;
        self.remaining[way as usize] -= 1;
        self.far_end[first as usize] = last;
        self.far_end[last as usize] = first;
        self.unassigned -= 1;
        for other in 0..self.graph.ways() {
            self.close(node, other);
            self.graph.sources(target, other).for_each(|rival| self.close(rival, other));
            // Only the very last arc may lead from the end of the piece back to its start.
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
            self.open_of_way[way as usize] -= 1;
            self.trail.push(ArcChange::Closed { node, way, target });
            self.unsettled.extend([node, target]);
        }
    }

    fn reopen(&mut self, node: u32, way: u32, target: u32) {
        let arc = self.arc(node, way);
        self.open[arc] = true;
        self.exits[node as usize] += 1;
        self.entrances[target as usize] += 1;
        self.open_of_way[way as usize] += 1;
    }

    /// With pruning, takes forced arcs until none is left, and sets `failed` at a dead end.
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
        let lacks_arcs = self
            .open_of_way
            .iter()
            .zip(&self.remaining)
            .any(|(open_of_way, uses)| open_of_way < uses);
        self.failed |= self.pruning && lacks_arcs;
    }
}
