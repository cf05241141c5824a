//! Genetic operators on perfect matchings. A genome is the way of each node.

use super::{Graph, NONE, Search};
use crate::rng::Rng;

/// Chains that a mutation tries before it leaves the genome as it is.
const MUTATION_ATTEMPTS: usize = 8;

pub struct Breeder {
    search: Search,
    holders: Vec<u32>,
}

impl Breeder {
    /// `None` where the ring has no perfect matching.
    pub fn new(graph: &Graph) -> Option<Self> {
        // Whether a matching exists does not depend on the stream, and this one is only scratch.
        let search = Search::new(graph, 0, &mut Rng::new(0))?;
        Some(Self { search, holders: vec![NONE; graph.steps as usize] })
    }

    pub fn genome(&self, rng: &mut Rng) -> Vec<u32> {
        let fresh = Search::new(self.search.graph(), 1, rng);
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
            self.holders[target(first, node)] = node;
        }
        let mut node = graph.nodes.start + rng.below(graph.nodes.len()) as u32;
        while child[node as usize] != second[node as usize] {
            child[node as usize] = second[node as usize];
            node = self.holders[target(second, node)];
        }
    }

    pub fn mutate(&mut self, genome: &mut [u32], rng: &mut Rng) {
        self.search.load(genome);
        for _ in 0..MUTATION_ATTEMPTS {
            self.search.propose(rng);
            if self.search.ways() != genome {
                return genome.copy_from_slice(self.search.ways());
            }
        }
    }

    pub fn energy(&mut self, genome: &[u32]) -> i64 {
        self.search.load(genome);
        self.search.energy()
    }

    pub fn order(&self, genome: &[u32]) -> Vec<u32> {
        self.search.graph().order(genome)
    }
}
