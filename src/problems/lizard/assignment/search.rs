//! A walk over perfect matchings. Its energy is the number of spare loops plus the number of
//! presses that use a way too often.

use std::time::Instant;

use super::Graph;
use super::loops::Loops;
use super::matching::Matching;
use crate::rng::Rng;

/// Steps of chains, for each node, that the start may take to get the counts right.
const START_EFFORT: u64 = 200;
/// Steps that a chain may take, and one more for each chain in a row that did not close.
const CHAIN_STEPS: usize = 24;

/// Whether each switch must be pressed as often as it has uses.
#[derive(Clone, Copy, PartialEq)]
enum Counts {
    Binding,
    Free,
}

pub struct Search {
    graph: Graph,
    matching: Matching,
    loops: Loops,
    counts: Counts,
    /// Proposals since a chain last closed.
    failures: usize,
}

impl Search {
    /// `None` proves the ring unsolvable: it has no perfect matching.
    pub fn new(graph: &Graph, persistence: u64, rng: &mut Rng) -> Option<Self> {
        let effort = START_EFFORT * persistence * u64::from(graph.steps);
        Some(Self::from(graph, Matching::random(graph, effort, rng)?, Counts::Binding))
    }

    fn from(graph: &Graph, matching: Matching, counts: Counts) -> Self {
        let mut loops = Loops::default();
        loops.label(graph, &matching.targets);
        Self { graph: graph.clone(), matching, loops, counts, failures: 0 }
    }

    /// The ways of a path through all nodes, with counts near the graph's; if one is found soon.
    pub fn any_path(graph: &Graph, rng: &mut Rng) -> Option<Vec<u32>> {
        let matching = Matching::random(graph, 20 * u64::from(graph.steps), rng)?;
        let mut search = Self::from(graph, matching, Counts::Free);
        search.descend(2_000, None, rng).then(|| graph.path(&search.matching.ways))
    }

    /// Goes downhill, and now and then uphill, until the energy is zero or `patience` proposals
    /// bring no new low.
    pub fn descend(&mut self, patience: u64, deadline: Option<Instant>, rng: &mut Rng) -> bool {
        let mut energy = self.energy();
        let (mut lowest, mut idle) = (energy, 0);
        while energy > 0 && idle < patience && deadline.is_none_or(|end| Instant::now() < end) {
            let delta = self.propose(rng);
            // Accepting relabels every node, so a large ring makes level moves only when stuck.
            let stuck = idle >= u64::from(self.graph.steps / 2_000);
            let mut climbs = || rng.below(32) == 0 && energy + delta <= lowest + 2;
            let accepted = delta < 0 || stuck && (delta == 0 || climbs());
            self.settle(accepted);
            energy += if accepted { delta } else { 0 };
            idle = if energy < lowest { 0 } else { idle + 1 };
            lowest = lowest.min(energy);
        }
        energy == 0
    }

    pub fn energy(&self) -> i64 {
        self.loops.count() as i64 - 1 + self.miscount()
    }

    fn miscount(&self) -> i64 {
        if self.counts == Counts::Binding { self.matching.surplus.into() } else { 0 }
    }

    /// A chain that does not close is a move that changes nothing.
    pub fn propose(&mut self, rng: &mut Rng) -> i64 {
        let before = self.miscount();
        let allowance =
            if self.counts == Counts::Binding { self.matching.surplus } else { u32::MAX };
        let limit = CHAIN_STEPS + self.failures.min(1_000);
        if !self.matching.reroute(&self.graph, self.loops.aim(rng), limit, allowance, rng) {
            self.failures += 1;
            return 0;
        }
        self.failures = 0;
        let nodes = self.matching.journal.iter().map(|entry| entry.0);
        self.loops.delta(nodes, &self.matching.targets) + self.miscount() - before
    }

    pub fn settle(&mut self, accepted: bool) {
        if !accepted {
            self.matching.undo(&self.graph);
        } else if !self.matching.journal.is_empty() {
            self.loops.label(&self.graph, &self.matching.targets);
        }
    }

    pub fn ways(&self) -> &[u32] {
        &self.matching.ways
    }

    pub fn load(&mut self, ways: &[u32]) {
        self.matching.load(&self.graph, ways);
        self.loops.label(&self.graph, &self.matching.targets);
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    pub fn order(&self) -> Vec<u32> {
        self.graph.order(&self.matching.ways)
    }
}
