//! Counts the loops of a perfect matching, for the local search on the lizard puzzle.
//!
//! The matching gives each node (a step of the ring) a target node, so it is a permutation, and its
//! cycles are called *loops*. A solution has exactly one loop. A move, or *chain*, gives a few
//! nodes new targets. Each node is labelled with its place in its loop, so that the new number of
//! loops can be found from the changed nodes alone.

use std::ops::Range;

use super::{NONE, RingGraph};
use crate::rng::Rng;

#[derive(Default)]
pub struct Loops {
    /// The nodes, loop after loop, each in the order of travel.
    tour: Vec<u32>,
    /// Each node's index in `tour`, and its loop.
    labels: Vec<(u32, u32)>,
    /// The range of `tour` that each loop takes.
    spans: Vec<Range<u32>>,
    /// The index of the longest loop.
    largest: usize,
    /// Scratch space for `delta`: each changed node's index in `tour`, and whether it was visited.
    changed: Vec<(u32, bool)>,
}

impl Loops {
    /// Finds the loops of `targets`, the target of each node, and labels all nodes afresh.
    pub fn label(&mut self, graph: &RingGraph, targets: &[u32]) {
        self.tour.clear();
        self.spans.clear();
        self.labels.clear();
        self.labels.resize(targets.len(), (NONE, NONE));
        for mut node in graph.nodes.clone() {
            let start = self.tour.len() as u32;
            while self.labels[node as usize].0 == NONE {
                self.labels[node as usize] = (self.tour.len() as u32, self.spans.len() as u32);
                self.tour.push(node);
                node = targets[node as usize];
            }
            if self.tour.len() as u32 > start {
                self.spans.push(start..self.tour.len() as u32);
            }
        }
        self.largest = (0..self.spans.len()).max_by_key(|&i| self.spans[i].len()).unwrap_or(0);
    }

    pub fn count(&self) -> usize {
        self.spans.len()
    }

    /// Picks a node at which to start a chain. Seven times in eight it is outside the largest loop,
    /// because a chain from there can join loops.
    pub fn pick_chain_start(&self, rng: &mut Rng) -> u32 {
        if self.count() == 1 || rng.below(8) == 0 {
            return self.tour[rng.below(self.tour.len())];
        }
        let other = rng.below(self.count() - 1);
        // Skip over the index of the largest loop.
        let span = &self.spans[other + usize::from(other >= self.largest)];
        self.tour[span.start as usize + rng.below(span.len())]
    }

    /// Returns the change in the number of loops since `label`, given that only `nodes` have new
    /// `targets`.
    pub fn delta(&mut self, nodes: impl Iterator<Item = u32>, targets: &[u32]) -> i64 {
        let Self { tour, labels, spans, changed, .. } = self;
        changed.clear();
        changed.extend(nodes.map(|node| (labels[node as usize].0, false)));
        changed.sort_unstable();
        changed.dedup();
        let loop_at = |tour_index: u32| labels[tour[tour_index as usize] as usize].1;
        let old_loops = changed.chunk_by(|a, b| loop_at(a.0) == loop_at(b.0)).count();
        // Count the new loops through the changed nodes, by jumping from one such node to the next.
        let mut new_loops = 0;
        for mut index in 0..changed.len() {
            new_loops += i64::from(!changed[index].1);
            while !std::mem::replace(&mut changed[index].1, true) {
                // From the new target, the old loop still leads to the next changed node. That is
                // the next one in the loop's span, wrapping around at its end.
                let (tour_index, old_loop) =
                    labels[targets[tour[changed[index].0 as usize] as usize] as usize];
                let span = &spans[old_loop as usize];
                index = changed.partition_point(|entry| entry.0 < tour_index);
                if changed.get(index).is_none_or(|entry| entry.0 >= span.end) {
                    index = changed.partition_point(|entry| entry.0 < span.start);
                }
            }
        }
        new_loops - old_loops as i64
    }
}
