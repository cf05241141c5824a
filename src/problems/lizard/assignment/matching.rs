//! A matching of departures to landings, which is the state of the local search on the lizard
//! puzzle.
//!
//! In the puzzle, presses of switches must take a lizard to every step of a ring exactly once. A
//! *node* is a step that must be landed on, and a *way* is one of the distances that the switches
//! move the lizard. The matching gives each node a way, such that no two nodes lead to the same
//! target. In a solution, each way is also used a prescribed number of times.
//!
//! The matching is changed by ejection *chains*: a free node takes a way, and the node that led to
//! the same target before is evicted and becomes the free one. A chain prefers ways that are used
//! too little, and ends when it reaches a target that no node leads to.

use super::{NONE, RingGraph};
use crate::rng::{Rng, scale};

/// One step of a chain compares at most this many ways.
const CANDIDATES: usize = 16;

#[derive(Clone)]
pub struct Matching {
    /// The way of each node.
    pub ways: Vec<u32>,
    /// The node to which each node leads.
    pub targets: Vec<u32>,
    /// The node that leads to each node.
    predecessors: Vec<u32>,
    /// How often each way is used, minus how often it should be.
    excess: Vec<i32>,
    /// The sum of the positive excesses, which is zero in a solution.
    pub surplus: u32,
    /// The nodes of the latest chain with their previous ways, so that it can be undone.
    pub chain: Vec<(u32, u32)>,
}

/// A node without a way, and the way that it has just lost, if any.
type FreeNode = (u32, u32);

impl Matching {
    pub fn empty(graph: &RingGraph) -> Self {
        let none = vec![NONE; graph.steps as usize];
        Self {
            ways: none.clone(),
            targets: none.clone(),
            predecessors: none,
            excess: graph.uses.iter().map(|&uses| -(uses as i32)).collect(),
            surplus: 0,
            chain: Vec::new(),
        }
    }

    /// Replaces the matching with the perfect matching that has these `ways`.
    pub fn load(&mut self, graph: &RingGraph, ways: &[u32]) {
        *self = Self::empty(graph);
        for node in graph.nodes.clone() {
            self.restore(graph, node, ways[node as usize]);
        }
    }

    /// Builds a random perfect matching. Up to `effort` chain steps try to use each way the right
    /// number of times, and any nodes still free are then matched regardless of the uses. `None`
    /// proves that the graph has no perfect matching.
    pub fn random(graph: &RingGraph, effort: u64, rng: &mut Rng) -> Option<Self> {
        // Every path would end on step 0, which counts as visited and must not be landed on.
        if !graph.nodes.contains(&graph.last) {
            return None;
        }
        let mut matching = Self::empty(graph);
        // List each way as often as it should be used, and hand them out at random.
        let mut shuffled_ways = crate::problems::lizard::Ring::completed(&[], &graph.uses);
        rng.shuffle(&mut shuffled_ways);
        let mut free: Vec<FreeNode> = Vec::new();
        for (node, way) in graph.nodes.clone().zip(shuffled_ways) {
            match graph.target(node, way).filter(|&t| matching.predecessors[t as usize] == NONE) {
                Some(target) => matching.assign(node, way, target),
                None => free.push((node, NONE)),
            }
        }
        for _ in 0..effort {
            if free.is_empty() {
                break;
            }
            let index = scale(rng.word() as u32, free.len());
            match matching.step(graph, free[index], 0, rng) {
                Some(next) => free[index] = next,
                None => drop(free.swap_remove(index)),
            }
        }
        let mut reached = vec![(NONE, NONE, NONE); graph.steps as usize];
        let complete = free.iter().all(|&(node, _)| matching.augment(graph, node, &mut reached));
        complete.then_some(matching)
    }

    /// Frees `node`, and looks for a chain of at most `limit` steps that ends with a surplus of at
    /// most `max_surplus`. Returns whether it found one. If not, the matching is unchanged.
    pub fn reroute(
        &mut self,
        graph: &RingGraph,
        node: u32,
        limit: usize,
        max_surplus: u32,
        rng: &mut Rng,
    ) -> bool {
        self.chain.clear();
        let mut free = (node, self.release(node));
        for _ in 0..limit {
            self.chain.push(free);
            match self.step(graph, free, max_surplus, rng) {
                Some(next) => free = next,
                None => return true,
            }
        }
        self.chain.push(free);
        self.undo(graph);
        false
    }

    /// Undoes the latest chain.
    pub fn undo(&mut self, graph: &RingGraph) {
        for index in 0..self.chain.len() {
            self.release(self.chain[index].0);
        }
        for index in 0..self.chain.len() {
            let (node, way) = self.chain[index];
            // A node may occur in the chain several times. Its first entry has its original way.
            if self.ways[node as usize] == NONE {
                self.restore(graph, node, way);
            }
        }
        self.chain.clear();
    }

    /// Makes one step of a chain: gives the free node a way, and returns the node that is free
    /// afterwards. Returns `None` if the chain has ended, which it may only with a surplus of at
    /// most `max_surplus`.
    #[inline]
    fn step(
        &mut self,
        graph: &RingGraph,
        free: FreeNode,
        max_surplus: u32,
        rng: &mut Rng,
    ) -> Option<FreeNode> {
        let (node, lost_way) = free;
        // The low half of the word picks where the scan of the ways starts, and the high half picks
        // among the options. An option is a way, its target and its penalty.
        let word = rng.word();
        let mut way = scale(word as u32, graph.ways() as usize) as u32;
        let mut options = [(0, 0, 0); CANDIDATES];
        let (mut count, mut least) = (0, i32::MAX);
        for _ in 0..graph.ways().min(CANDIDATES as u32) {
            way = if way + 1 == graph.ways() { 0 } else { way + 1 };
            let Some(target) = graph.target(node, way) else { continue };
            let (predecessor, excess) =
                (self.predecessors[target as usize], self.excess[way as usize]);
            if predecessor == NONE {
                // The target is vacant, so this way would end the chain. The way just lost would
                // only undo it, and a way with no uses to spare adds one to the surplus.
                if way != lost_way && self.surplus + u32::from(excess >= 0) <= max_surplus {
                    self.assign(node, way, target);
                    return None;
                }
                continue;
            }
            // The penalty is about half the change in the sum of squared excesses. Taking back the
            // way just lost costs extra, so that it is a last resort.
            let penalty = excess - self.excess[self.ways[predecessor as usize] as usize]
                + if way == lost_way { 2 } else { 0 };
            options[count] = (way, target, penalty);
            count += 1;
            least = least.min(penalty);
        }
        // Each unit of penalty makes a way four times less likely.
        let weight = |penalty: i32| 1u32 << (20 - (2 * (penalty - least)).min(20));
        let total: u32 = options[..count].iter().map(|option| weight(option.2)).sum();
        let mut draw = scale((word >> 32) as u32, total as usize) as u32;
        for &(way, target, penalty) in &options[..count] {
            if draw < weight(penalty) {
                let evicted = self.predecessors[target as usize];
                let next = (evicted, self.release(evicted));
                self.assign(node, way, target);
                return Some(next);
            }
            draw -= weight(penalty);
        }
        // There was no option. The node stays free, and may now take back the way that it lost.
        Some((node, NONE))
    }

    /// Matches the free node `start` by a shortest augmenting path, ignoring how often ways are
    /// used. Returns false if there is no such path. For each target, `reached` holds the `start`
    /// of the last search that reached it, and the node and way by which it did.
    fn augment(&mut self, graph: &RingGraph, start: u32, reached: &mut [(u32, u32, u32)]) -> bool {
        let mut queue = std::collections::VecDeque::from([start]);
        while let Some(node) = queue.pop_front() {
            for way in 0..graph.ways() {
                let Some(mut target) = graph.target(node, way) else { continue };
                if reached[target as usize].0 == start {
                    continue;
                }
                reached[target as usize] = (start, node, way);
                if self.predecessors[target as usize] != NONE {
                    queue.push_back(self.predecessors[target as usize]);
                    continue;
                }
                // The target is vacant. Go back along the path, and move each node on to its new
                // target.
                while target != NONE {
                    let (_, node, way) = reached[target as usize];
                    let vacated = self.targets[node as usize];
                    self.release(node);
                    self.assign(node, way, target);
                    target = vacated;
                }
                return true;
            }
        }
        false
    }

    fn restore(&mut self, graph: &RingGraph, node: u32, way: u32) {
        if let Some(target) = graph.target(node, way) {
            self.assign(node, way, target);
        }
    }

    #[inline]
    fn assign(&mut self, node: u32, way: u32, target: u32) {
        self.ways[node as usize] = way;
        self.targets[node as usize] = target;
        self.predecessors[target as usize] = node;
        self.surplus += u32::from(self.excess[way as usize] >= 0);
        self.excess[way as usize] += 1;
    }

    /// Frees `node`, and returns the way that it had.
    #[inline]
    fn release(&mut self, node: u32) -> u32 {
        let way = std::mem::replace(&mut self.ways[node as usize], NONE);
        if way != NONE {
            let target = std::mem::replace(&mut self.targets[node as usize], NONE);
            self.predecessors[target as usize] = NONE;
            self.excess[way as usize] -= 1;
            self.surplus -= u32::from(self.excess[way as usize] >= 0);
        }
        way
    }
}
