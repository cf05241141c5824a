//! Local search on the assignment encoding of the lizard puzzle. The annealer, the genetic
//! algorithm, `solve` and the instance generator all use it.
//!
//! In the puzzle, presses of switches must take a lizard to every step of a ring exactly once. A
//! *node* is a step that must be landed on, and a *way* is one of the distances that the switches
//! move the lizard. The state is a perfect matching, which gives each node a way to a different
//! node. A move is a *chain*, in which one node after another takes a new way and evicts the next.
//! The energy is the number of loops beyond one, plus the surplus uses of ways. Zero is a solution.

use std::time::Instant;

use super::RingGraph;
use super::loops::Loops;
use super::matching::Matching;
use crate::rng::Rng;

/// How many chain steps for each node the first matching may spend on getting the uses right.
const START_EFFORT: u64 = 200;
/// The most steps of a chain. The limit grows by one for each chain in a row that failed, by up to
/// 1,000.
const CHAIN_STEPS: usize = 24;

/// Whether each way must be used exactly as often as the ring prescribes.
#[derive(Clone, Copy, PartialEq)]
enum Counts {
    Binding,
    Free,
}

pub struct MatchingSearch {
    graph: RingGraph,
    matching: Matching,
    loops: Loops,
    counts: Counts,
    /// How many chains in a row have failed to end within their limit.
    failures: usize,
}

impl MatchingSearch {
    /// Starts from a random matching, on which it spends `persistence` times the usual effort.
    /// `None` proves the ring unsolvable, because it has no perfect matching.
    pub fn new(graph: &RingGraph, persistence: u64, rng: &mut Rng) -> Option<Self> {
        let effort = START_EFFORT * persistence * u64::from(graph.steps);
        Some(Self::from(graph, Matching::random(graph, effort, rng)?, Counts::Binding))
    }

    fn from(graph: &RingGraph, matching: Matching, counts: Counts) -> Self {
        let mut loops = Loops::default();
        loops.label(graph, &matching.targets);
        Self { graph: graph.clone(), matching, loops, counts, failures: 0 }
    }

    /// Searches briefly for a path through all nodes, and returns its ways in order. The path need
    /// not have the graph's numbers of uses, but the search starts near them.
    pub fn any_path(graph: &RingGraph, rng: &mut Rng) -> Option<Vec<u32>> {
        let matching = Matching::random(graph, 20 * u64::from(graph.steps), rng)?;
        let mut search = Self::from(graph, matching, Counts::Free);
        search.descend(2_000, None, rng).then(|| graph.path(&search.matching.ways))
    }

    /// Searches mostly downhill, and returns whether the energy reached zero. It gives up at
    /// `deadline`, or after `patience` proposals in a row without a new lowest energy.
    pub fn descend(&mut self, patience: u64, deadline: Option<Instant>, rng: &mut Rng) -> bool {
        let mut energy = self.energy();
        let (mut lowest, mut proposals_without_progress) = (energy, 0);
        while energy > 0
            && proposals_without_progress < patience
            && deadline.is_none_or(|end| Instant::now() < end)
        {
            let delta = self.propose(rng);
            // Accepting a move relabels every node, which is slow on a large ring. So moves that do
            // not lower the energy are accepted there only after some proposals without progress.
            let may_drift = proposals_without_progress >= u64::from(self.graph.steps / 2_000);
            // One uphill move in 32 is taken, if it stays within 2 of the lowest energy so far.
            let mut climbs = || rng.below(32) == 0 && energy + delta <= lowest + 2;
            let accepted = delta < 0 || may_drift && (delta == 0 || climbs());
            self.settle(accepted);
            energy += if accepted { delta } else { 0 };
            proposals_without_progress =
                if energy < lowest { 0 } else { proposals_without_progress + 1 };
            lowest = lowest.min(energy);
        }
        energy == 0
    }

    pub fn energy(&self) -> i64 {
        self.loops.count() as i64 - 1 + self.surplus_uses()
    }

    /// Returns the surplus uses of ways, or zero if the uses are free.
    fn surplus_uses(&self) -> i64 {
        if self.counts == Counts::Binding { self.matching.surplus.into() } else { 0 }
    }

    /// Applies a random chain, and returns the change in energy. `settle` must then keep or undo
    /// it. A chain that fails to end changes nothing, and gives zero.
    pub fn propose(&mut self, rng: &mut Rng) -> i64 {
        let before = self.surplus_uses();
        // While the uses are binding, a chain may not raise the surplus.
        let max_surplus =
            if self.counts == Counts::Binding { self.matching.surplus } else { u32::MAX };
        let limit = CHAIN_STEPS + self.failures.min(1_000);
        if !self.matching.reroute(
            &self.graph,
            self.loops.pick_chain_start(rng),
            limit,
            max_surplus,
            rng,
        ) {
            self.failures += 1;
            return 0;
        }
        self.failures = 0;
        let nodes = self.matching.chain.iter().map(|entry| entry.0);
        self.loops.delta(nodes, &self.matching.targets) + self.surplus_uses() - before
    }

    /// Keeps or undoes the chain of the latest `propose`.
    pub fn settle(&mut self, accepted: bool) {
        if !accepted {
            self.matching.undo(&self.graph);
        } else if !self.matching.chain.is_empty() {
            self.loops.label(&self.graph, &self.matching.targets);
        }
    }

    /// Returns the way of each node.
    pub fn ways(&self) -> &[u32] {
        &self.matching.ways
    }

    /// Replaces the state with the perfect matching in which the nodes have these `ways`.
    pub fn load(&mut self, ways: &[u32]) {
        self.matching.load(&self.graph, ways);
        self.loops.label(&self.graph, &self.matching.targets);
    }

    pub fn graph(&self) -> &RingGraph {
        &self.graph
    }

    /// Converts the current matching to an order of presses.
    pub fn order(&self) -> Vec<u32> {
        self.graph.order(&self.matching.ways)
    }
}
