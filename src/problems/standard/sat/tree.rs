//! The search tree in which the backtracking solver decides a SAT formula, by the procedure of
//! Davis, Logemann and Loveland (1962). A node is a partial assignment, and its two branches give
//! one more variable each of its values. With `pruning`, unit propagation follows each branch.
//! `look_ahead` chooses the variable.

use super::look_ahead::{BranchChooser, BranchDecision, Branching};
use super::propagation::{Conflict, PartialAssignment, TRUE};
use super::{Literal, Sat};
use crate::{Branch, Kind, Param, Params, Tree};

pub struct SatNode {
    partial: PartialAssignment,
    chooser: BranchChooser,
    /// Whether unit propagation follows each branch.
    propagates: bool,
    /// Whether this node is satisfied or refuted, or else the literal on which it branches.
    decision: BranchDecision,
    /// For each ancestor, the number of literals that it had assigned, and its decision.
    ancestors: Vec<(usize, BranchDecision)>,
}

impl SatNode {
    /// Makes `literals` true, and decides what to do at the resulting node.
    fn enter(&mut self, sat: &Sat, literals: impl IntoIterator<Item = Literal>) {
        let decide = || -> Result<BranchDecision, Conflict> {
            for literal in literals {
                // If the literal of a unit clause is false by now, the chooser finds that conflict
                // when it reads the clauses.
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
        self.decision = decide().unwrap_or(BranchDecision::Refuted);
    }
}

impl Tree for Sat {
    type Node = SatNode;

    fn tree_params() -> Vec<Param> {
        let rules = Kind::Choice(&["look-ahead", "weights", "first"]);
        let help = "the next variable: by trying some, by clause weights, or the first unassigned";
        vec![
            Param::new("branching", rules, help).default("look-ahead"),
            // `default_for` changes the default of one of the solver's parameters for this problem.
            Param::default_for("restart", 0),
        ]
    }

    fn root(&self, params: &Params, pruning: bool) -> SatNode {
        let branching = match params.text("branching") {
            Some("first") => Branching::First,
            // A look-ahead works by unit propagation, so it needs `pruning`.
            Some("look-ahead") if pruning => Branching::LookAhead,
            _ => Branching::Weights,
        };
        let mut node = SatNode {
            partial: PartialAssignment::new(self),
            chooser: BranchChooser::new(self, branching),
            propagates: pruning,
            decision: BranchDecision::Refuted,
            ancestors: Vec::new(),
        };
        let unit_clauses = self.clauses.iter().filter(|clause| pruning && clause.len() == 1);
        node.enter(self, unit_clauses.flatten().copied());
        node
    }

    /// Lists the chosen literal with rank 0, and its negation, `literal ^ 1`, with rank 1.
    fn branches(&self, node: &SatNode, _ranked: bool, out: &mut Vec<Branch>) {
        if let BranchDecision::Branch(literal) = node.decision {
            out.extend([Branch::new(literal, 0), Branch::new(literal ^ 1, 1)]);
        }
    }

    fn descend(&self, node: &mut SatNode, literal: u32) {
        node.ancestors.push((node.partial.assigned(), node.decision));
        node.enter(self, [literal]);
    }

    fn ascend(&self, node: &mut SatNode, _: u32) {
        let (assigned, decision) = node.ancestors.pop().expect("a descent came before");
        node.partial.undo_to(assigned);
        node.decision = decision;
    }

    fn is_solution(&self, node: &SatNode) -> bool {
        matches!(node.decision, BranchDecision::Satisfied)
    }

    /// Returns the partial assignment, with false for each unassigned variable. Literal `2 * v` is
    /// variable `v` itself.
    fn complete(&self, node: &SatNode) -> Vec<bool> {
        (0..self.variables).map(|variable| node.partial.states[2 * variable] == TRUE).collect()
    }
}
