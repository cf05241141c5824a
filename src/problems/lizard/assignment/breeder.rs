//! The genetic algorithm's operators for the assignment encoding of the lizard puzzle.
//!
//! In the puzzle, presses of switches must take a lizard to every step of a ring exactly once. A
//! *node* is a step that must be landed on, and a *way* is one of the distances that the switches
//! move the lizard. A genome holds the way that leaves each node. It is always a perfect matching:
//! exactly one way leads to each node.

use super::{MatchingSearch, NONE, RingGraph};
use crate::rng::Rng;

/// How many moves a mutation tries before it leaves the genome as it is.
const MUTATION_ATTEMPTS: usize = 8;

pub struct MatchingBreeder {
    /// Scratch space in which a genome is mutated or evaluated.
    search: MatchingSearch,
    /// During crossover, the node that leads to each node in the first parent.
    predecessors: Vec<u32>,
}

impl MatchingBreeder {
    /// Returns `None` if the ring has no perfect matching.
    pub fn new(graph: &RingGraph) -> Option<Self> {
        // Any seed will do: whether a matching exists does not depend on it, and this matching is
        // only scratch space.
        let search = MatchingSearch::new(graph, 0, &mut Rng::new(0))?;
        Some(Self { search, predecessors: vec![NONE; graph.steps as usize] })
    }

    /// Returns a random perfect matching.
    pub fn genome(&self, rng: &mut Rng) -> Vec<u32> {
        // The 1 asks for the usual effort on getting the uses of the ways right.
        let fresh = MatchingSearch::new(self.search.graph(), 1, rng);
        fresh.as_ref().unwrap_or(&self.search).ways().to_vec()
    }

    /// Cycle crossover: two perfect matchings differ in alternating cycles, and the child takes
    /// one of them from the second parent.
    pub fn cross(&mut self, [first, second]: [&[u32]; 2], child: &mut [u32], rng: &mut Rng) {
        let graph = self.search.graph();
        let target = |ways: &[u32], node: u32| {
            graph.target(node, ways[node as usize]).unwrap_or(node) as usize
        };
        child.copy_from_slice(first);
        for node in graph.nodes.clone() {
            self.predecessors[target(first, node)] = node;
        }
        // A node takes its way from the second parent. That displaces the node that led to the same
        // target in the first, which goes next, until the cycle closes.
        let mut node = graph.nodes.start + rng.below(graph.nodes.len()) as u32;
        while child[node as usize] != second[node as usize] {
            child[node as usize] = second[node as usize];
            node = self.predecessors[target(second, node)];
        }
    }

    /// Makes one move of the local search, which gives a few nodes other ways.
    pub fn mutate(&mut self, genome: &mut [u32], rng: &mut Rng) {
        self.search.load(genome);
        for _ in 0..MUTATION_ATTEMPTS {
            self.search.propose(rng);
            if self.search.ways() != genome {
                return genome.copy_from_slice(self.search.ways());
            }
        }
    }

    /// Returns the number of loops that the ways form beyond one, plus the uses of ways beyond what
    /// their switches have. Zero is a solution.
    pub fn energy(&mut self, genome: &[u32]) -> i64 {
        self.search.load(genome);
        self.search.energy()
    }

    /// Converts a genome to an order of presses.
    pub fn order(&self, genome: &[u32]) -> Vec<u32> {
        self.search.graph().order(genome)
    }
}
