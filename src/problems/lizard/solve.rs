//! Solves one lizard puzzle as fast as possible, for `lizard solve` and to check a program's claim
//! that a ring is unsolvable.
//!
//! In the lizard puzzle, a lizard moves around a ring of steps. Each press of a switch moves it a
//! fixed distance, each switch has a fixed number of uses, and a solution lands on every step
//! exactly once. Two searches over the assignments of a switch to each step take turns: a restarted
//! local search, which is good at finding solutions, and an exhaustive search, which can prove that
//! there are none.

use std::time::Instant;

use super::Ring;
use super::assignment::{MAX_ARCS, MatchingNode, MatchingSearch, RingGraph};
use crate::model::Branch;
use crate::rng::Rng;

pub enum Answer {
    /// The index of the switch for each press.
    Solved(Vec<u32>),
    /// There is no solution, for the given reason.
    Unsolvable(String),
    /// The deadline passed.
    Unknown,
}

/// Searches until the ring is solved or proved unsolvable, or until `deadline`.
pub fn solve(ring: &Ring, seed: u64, deadline: Option<Instant>) -> Answer {
    if let Some(reason) = ring.obstruction() {
        return Answer::Unsolvable(reason);
    }
    let graph = RingGraph::new(ring);
    let rng = &mut Rng::new(seed);
    let mut exhaustive = None;
    for round in 0u64.. {
        // Later rounds give both searches more effort.
        let persistence = 1 + round / 4;
        let Some(mut search) = MatchingSearch::new(&graph, persistence, rng) else {
            // No assignment gives each step a landing of its own, even if the uses are ignored.
            let reason = "some group of steps has too few steps to be reached from";
            return Answer::Unsolvable(reason.to_owned());
        };
        // The local search gives up after this many proposals without progress, and the exhaustive
        // search then visits as many nodes.
        let patience = persistence * (200 + ring.steps as u64);
        if search.descend(patience, deadline, rng) {
            return Answer::Solved(search.order());
        }
        // The exhaustive search keeps a flag for each step and switch, so a huge ring goes without
        // it.
        if ring.steps.saturating_mul(ring.switches.len()) <= MAX_ARCS {
            let exhaustive = exhaustive.get_or_insert_with(|| Exhaustive::new(ring));
            if let Some(answer) = exhaustive.resume(patience) {
                return answer;
            }
        }
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            break;
        }
    }
    Answer::Unknown
}

/// A depth-first search that can be paused and resumed.
struct Exhaustive {
    node: MatchingNode,
    /// The branches not yet tried, of all levels, with the next one last.
    pending: Vec<Branch>,
    /// For each branch taken so far, the length of `pending` just after it was taken. When
    /// `pending` is back at that length, everything below that branch has been tried.
    starts: Vec<usize>,
}

impl Exhaustive {
    fn new(ring: &Ring) -> Self {
        Self { node: MatchingNode::root(ring, true), pending: Vec::new(), starts: Vec::new() }
    }

    /// Visits up to `nodes` more nodes. Returns `None` if there is no answer yet.
    fn resume(&mut self, nodes: u64) -> Option<Answer> {
        for _ in 0..nodes {
            if self.node.is_solution() {
                return Some(Answer::Solved(self.node.complete()));
            }
            let start = self.pending.len();
            self.node.branches(&mut self.pending);
            // The branch with the least freedom, which is the most constrained, is to be tried
            // first.
            self.pending[start..].sort_by_key(|branch| std::cmp::Reverse(branch.freedom));
            while self.starts.pop_if(|start| *start == self.pending.len()).is_some() {
                self.node.ascend();
            }
            let Some(branch) = self.pending.pop() else {
                return Some(Answer::Unsolvable("an exhaustive search found no solution".into()));
            };
            self.node.descend(branch.choice);
            self.starts.push(self.pending.len());
        }
        None
    }
}
