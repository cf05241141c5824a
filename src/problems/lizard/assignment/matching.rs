//! A matching of departures to landings, changed by chains of evictions: a free node takes a
//! way, and the node that landed there before becomes the free one. A chain prefers ways that
//! are used too little, and ends on a landing that nobody has.

use super::{Graph, NONE};
use crate::rng::{Rng, scale};

/// A step of a chain compares at most this many ways.
const CANDIDATES: usize = 16;

#[derive(Clone)]
pub struct Matching {
    /// The way of each node.
    pub ways: Vec<u32>,
    pub targets: Vec<u32>,
    /// The node that lands on each node.
    holders: Vec<u32>,
    /// How often each way is used, minus how often it should be.
    excess: Vec<i32>,
    /// The sum of the positive excesses.
    pub surplus: u32,
    /// The nodes of the latest chain, with the ways that they had.
    pub journal: Vec<(u32, u32)>,
}

/// A free node, and the way that it has just lost.
type Loose = (u32, u32);

impl Matching {
    pub fn empty(graph: &Graph) -> Self {
        let none = vec![NONE; graph.steps as usize];
        Self {
            ways: none.clone(),
            targets: none.clone(),
            holders: none,
            excess: graph.uses.iter().map(|&uses| -(uses as i32)).collect(),
            surplus: 0,
            journal: Vec::new(),
        }
    }

    /// Becomes the perfect matching with these `ways`.
    pub fn load(&mut self, graph: &Graph, ways: &[u32]) {
        *self = Self::empty(graph);
        for node in graph.nodes.clone() {
            self.restore(graph, node, ways[node as usize]);
        }
    }

    /// A random perfect matching, with the right counts if `effort` steps of chains find them.
    /// `None` proves that the graph has no perfect matching.
    pub fn random(graph: &Graph, effort: u64, rng: &mut Rng) -> Option<Self> {
        if !graph.nodes.contains(&graph.last) {
            return None;
        }
        let mut matching = Self::empty(graph);
        let mut deck = crate::problems::lizard::Ring::completed(&[], &graph.uses);
        rng.shuffle(&mut deck);
        let mut loose: Vec<Loose> = Vec::new();
        for (node, way) in graph.nodes.clone().zip(deck) {
            match graph.target(node, way).filter(|&t| matching.holders[t as usize] == NONE) {
                Some(target) => matching.assign(node, way, target),
                None => loose.push((node, NONE)),
            }
        }
        for _ in 0..effort {
            if loose.is_empty() {
                break;
            }
            let index = scale(rng.word() as u32, loose.len());
            match matching.step(graph, loose[index], 0, rng) {
                Some(next) => loose[index] = next,
                None => drop(loose.swap_remove(index)),
            }
        }
        let mut reached = vec![(NONE, NONE, NONE); graph.steps as usize];
        let complete = loose.iter().all(|&(node, _)| matching.augment(graph, node, &mut reached));
        complete.then_some(matching)
    }

    /// Sends `node` another way, along a chain of at most `limit` steps that ends with a surplus
    /// of at most `allowance`. Without such a chain nothing changes.
    pub fn reroute(
        &mut self,
        graph: &Graph,
        node: u32,
        limit: usize,
        allowance: u32,
        rng: &mut Rng,
    ) -> bool {
        self.journal.clear();
        let mut loose = (node, self.release(node));
        for _ in 0..limit {
            self.journal.push(loose);
            match self.step(graph, loose, allowance, rng) {
                Some(next) => loose = next,
                None => return true,
            }
        }
        self.journal.push(loose);
        self.undo(graph);
        false
    }

    /// Takes back the latest chain.
    pub fn undo(&mut self, graph: &Graph) {
        for index in 0..self.journal.len() {
            self.release(self.journal[index].0);
        }
        for index in 0..self.journal.len() {
            let (node, way) = self.journal[index];
            if self.ways[node as usize] == NONE {
                self.restore(graph, node, way);
            }
        }
        self.journal.clear();
    }

    /// Gives a free node a way, and returns the node that is free afterwards.
    #[inline]
    fn step(
        &mut self,
        graph: &Graph,
        loose: Loose,
        allowance: u32,
        rng: &mut Rng,
    ) -> Option<Loose> {
        let (node, lost) = loose;
        let word = rng.word();
        let mut way = scale(word as u32, graph.ways() as usize) as u32;
        let mut options = [(0, 0, 0); CANDIDATES];
        let (mut count, mut least) = (0, i32::MAX);
        for _ in 0..graph.ways().min(CANDIDATES as u32) {
            way = if way + 1 == graph.ways() { 0 } else { way + 1 };
            let Some(target) = graph.target(node, way) else { continue };
            let (holder, excess) = (self.holders[target as usize], self.excess[way as usize]);
            if holder == NONE {
                if way != lost && self.surplus + u32::from(excess >= 0) <= allowance {
                    self.assign(node, way, target);
                    return None;
                }
                continue;
            }
            // Half the change in the sum of squared excesses; going back is a last resort.
            let strain = excess - self.excess[self.ways[holder as usize] as usize]
                + if way == lost { 2 } else { 0 };
            options[count] = (way, target, strain);
            count += 1;
            least = least.min(strain);
        }
        // Each unit of strain makes a way four times less likely.
        let weight = |strain: i32| 1u32 << (20 - (2 * (strain - least)).min(20));
        let total: u32 = options[..count].iter().map(|option| weight(option.2)).sum();
        let mut lot = scale((word >> 32) as u32, total as usize) as u32;
        for &(way, target, strain) in &options[..count] {
            if lot < weight(strain) {
                let evicted = self.holders[target as usize];
                let next = (evicted, self.release(evicted));
                self.assign(node, way, target);
                return Some(next);
            }
            lot -= weight(strain);
        }
        Some((node, NONE))
    }

    /// Matches `start` by a shortest augmenting path, whatever that does to the counts.
    /// `reached` holds, for each landing, the search that reached it and its node and way.
    fn augment(&mut self, graph: &Graph, start: u32, reached: &mut [(u32, u32, u32)]) -> bool {
        let mut queue = std::collections::VecDeque::from([start]);
        while let Some(node) = queue.pop_front() {
            for way in 0..graph.ways() {
                let Some(mut target) = graph.target(node, way) else { continue };
                if reached[target as usize].0 == start {
                    continue;
                }
                reached[target as usize] = (start, node, way);
                if self.holders[target as usize] != NONE {
                    queue.push_back(self.holders[target as usize]);
                    continue;
                }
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

    fn restore(&mut self, graph: &Graph, node: u32, way: u32) {
        if let Some(target) = graph.target(node, way) {
            self.assign(node, way, target);
        }
    }

    #[inline]
    fn assign(&mut self, node: u32, way: u32, target: u32) {
        self.ways[node as usize] = way;
        self.targets[node as usize] = target;
        self.holders[target as usize] = node;
        self.surplus += u32::from(self.excess[way as usize] >= 0);
        self.excess[way as usize] += 1;
    }

    /// Frees `node`, and returns the way that it had.
    #[inline]
    fn release(&mut self, node: u32) -> u32 {
        let way = std::mem::replace(&mut self.ways[node as usize], NONE);
        if way != NONE {
            let target = std::mem::replace(&mut self.targets[node as usize], NONE);
            self.holders[target as usize] = NONE;
            self.excess[way as usize] -= 1;
            self.surplus -= u32::from(self.excess[way as usize] >= 0);
        }
        way
    }
}
