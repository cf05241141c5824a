//! The search of Davis, Putnam, Logemann and Loveland (1962).

use super::look_ahead::{Branching, Chooser, Verdict};
use super::propagation::{Conflict, Partial, TRUE};
use super::{Literal, Sat};
use crate::{Branch, Kind, Param, Params, Tree};

pub struct Node {
    partial: Partial,
    chooser: Chooser,
    propagates: bool,
    verdict: Verdict,
    /// For each node above: how many literals it had, and its verdict.
    above: Vec<(usize, Verdict)>,
}

impl Node {
    /// Makes `literals` true, and settles what comes next.
    fn enter(&mut self, sat: &Sat, literals: impl IntoIterator<Item = Literal>) {
        let settle = || -> Result<Verdict, Conflict> {
            for literal in literals {
                // A unit clause that is false by now shows when the chooser reads the clauses.
                if !self.partial.is_open(literal) {
                    continue;
                } else if self.propagates {
                    self.partial.assume(sat, literal, &self.chooser.weights)?;
                } else {
                    self.partial.set(literal);
                }
            }
            self.chooser.choose(sat, &mut self.partial)
        };
        self.verdict = settle().unwrap_or(Verdict::Refuted);
    }
}

impl Tree for Sat {
    type Node = Node;

    fn tree_params() -> Vec<Param> {
        let rules = Kind::Choice(&["look-ahead", "weights", "first"]);
        let help = "the next variable: by trying some, by their clauses, or the first one open";
        vec![
            Param::new("branching", rules, help).default("look-ahead"),
            Param::default_for("restart", 0),
        ]
    }

    fn root(&self, params: &Params, pruning: bool) -> Node {
        let branching = match params.text("branching") {
            Some("first") => Branching::First,
            // To look ahead is to propagate.
            Some("look-ahead") if pruning => Branching::LookAhead,
            _ => Branching::Weights,
        };
        let mut node = Node {
            partial: Partial::new(self),
            chooser: Chooser::new(self, branching),
            propagates: pruning,
            verdict: Verdict::Refuted,
            above: Vec::new(),
        };
        let units = self.clauses.iter().filter(|clause| pruning && clause.len() == 1);
        node.enter(self, units.flatten().copied());
        node
    }

    fn branches(&self, node: &Node, _ranked: bool, out: &mut Vec<Branch>) {
        if let Verdict::Branch(literal) = node.verdict {
            out.extend([Branch::new(literal, 0), Branch::new(literal ^ 1, 1)]);
        }
    }

    fn descend(&self, node: &mut Node, literal: u32) {
        node.above.push((node.partial.assigned(), node.verdict));
        node.enter(self, [literal]);
    }

    fn ascend(&self, node: &mut Node, _: u32) {
        let (assigned, verdict) = node.above.pop().expect("a descent came before");
        node.partial.undo_to(assigned);
        node.verdict = verdict;
    }

    fn is_solution(&self, node: &Node) -> bool {
        matches!(node.verdict, Verdict::Satisfied)
    }

    fn complete(&self, node: &Node) -> Vec<bool> {
        (0..self.variables).map(|variable| node.partial.states[2 * variable] == TRUE).collect()
    }
}
