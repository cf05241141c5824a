//! The quickest way to one answer: local search on assignments, which finds solutions, takes
//! turns with an exhaustive search, which finds proofs.

use std::time::Instant;

use super::Ring;
use super::assignment::{Graph, MAX_ARCS, Node, Search};
use crate::model::Branch;
use crate::rng::Rng;

pub enum Answer {
    Solved(Vec<u32>),
    /// With the reason.
    Unsolvable(String),
    /// The deadline passed.
    Unknown,
}

pub fn solve(ring: &Ring, seed: u64, deadline: Option<Instant>) -> Answer {
    if let Some(reason) = ring.obstruction() {
        return Answer::Unsolvable(reason);
    }
    let graph = Graph::new(ring);
    let rng = &mut Rng::new(seed);
    let mut exhaustive = None;
    for round in 0u64.. {
        let persistence = 1 + round / 4;
        let Some(mut search) = Search::new(&graph, persistence, rng) else {
            let reason = "some group of steps has too few steps to be reached from";
            return Answer::Unsolvable(reason.to_owned());
        };
        let patience = persistence * (200 + ring.steps as u64);
        if search.descend(patience, deadline, rng) {
            return Answer::Solved(search.order());
        }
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

/// A depth-first search that can be put down and taken up again.
struct Exhaustive {
    node: Node,
    pending: Vec<Branch>,
    /// Where the branches of each level start in `pending`.
    starts: Vec<usize>,
}

impl Exhaustive {
    fn new(ring: &Ring) -> Self {
        Self { node: Node::root(ring, true), pending: Vec::new(), starts: Vec::new() }
    }

    fn resume(&mut self, nodes: u64) -> Option<Answer> {
        for _ in 0..nodes {
            if self.node.is_solution() {
                return Some(Answer::Solved(self.node.complete()));
            }
            let start = self.pending.len();
            self.node.branches(&mut self.pending);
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
