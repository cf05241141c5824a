//! What backtracking needs of a Python class ([`Tree`]).
//!
//! A node is a *prefix*, the first values of a solution, and a branch adds one value. The class's
//! `feasible` cuts a branch, and its `bound` prunes one that cannot beat the best solution so far.
//! One request asks both about all branches of a node. Only a solution that the class allows
//! becomes the answer, so a search that exhausts the tree has proved it optimal among those.

use std::cell::OnceCell;

use super::PythonProblem;
use super::encoding::Genes;
use super::wire::ClassRequest;
use crate::model::{Branch, Invalid, Kind, Param, Params, Tree};
use crate::sorting::StableSort;
use crate::text::grouped;

/// The most values that one place may have, since the class is asked about each.
const MOST_VALUES: usize = 100_000;
/// The most values of all places together, since the branches along a path are kept.
const MOST_IN_ALL: usize = 25_000_000;
/// The dead ends before the first restart, in a search for any solution that reaches a target.
const RESTART: u64 = 100;

pub struct ClassNode {
    prefix: Genes,
    length: usize,
    pruning: bool,
    /// The bound of the prefix up to each of its places. It is minus infinity where there is none.
    bounds: Vec<f64>,
    /// The branches of the root and of each node down to this one, once they have been asked for.
    branches: Vec<OnceCell<Vec<Extension>>>,
    /// The cost of the prefix, if that is a whole solution. It is infinite if the class refuses it.
    cost: Option<f64>,
}

/// A value that can follow a prefix, and the bound of the prefix with it.
#[derive(Clone, Copy)]
struct Extension {
    value: f64,
    bound: f64,
}

impl Tree for PythonProblem {
    const OPTIMISES: bool = true;

    type Node = ClassNode;

    fn tree_params() -> Vec<Param> {
        let help =
            "dead ends before the first restart; \"auto\" is 100 if any solution will do, else 0";
        let restart = Param::new("restart", Kind::IntOr(0, 1 << 40, "auto"), help)
            .default("auto")
            .when("order", &["most-constrained", "random"]);
        vec![restart.in_place_of_general()]
    }

    fn check_tree(&self, _: &Params) -> Result<(), Invalid> {
        let encoding = self.encoding();
        let counts = || (0..encoding.length()).map(|place| encoding.value_count(place));
        if counts().all(|count| count <= MOST_VALUES) && counts().sum::<usize>() <= MOST_IN_ALL {
            return Ok(());
        }
        let [of_one, in_all] = [MOST_VALUES, MOST_IN_ALL].map(|limit| grouped(limit as u64));
        let message = format!(
            "it lists each value of each place, and can take {of_one} in one place and {in_all} in \
             all; use annealing, ga or tabu"
        );
        Err(Invalid::new("kind", message))
    }

    fn root(&self, _: &Params, pruning: bool) -> ClassNode {
        ClassNode {
            prefix: Vec::new(),
            length: self.encoding().length(),
            pruning,
            bounds: Vec::new(),
            branches: vec![OnceCell::new()],
            cost: None,
        }
    }

    /// A branch's `freedom` is the rank of its bound, so that the most promising one comes first.
    fn branches(&self, node: &ClassNode, _: bool, out: &mut Vec<Branch>) {
        if node.prefix.len() == node.length {
            return;
        }
        let extensions = node.branches[node.prefix.len()].get_or_init(|| self.extensions(node));
        let mut bounds = Vec::from_iter(extensions.iter().map(|extension| extension.bound));
        bounds.stable_sort_by(f64::total_cmp);
        out.extend((0..).zip(extensions).map(|(choice, extension)| {
            Branch::new(choice, bounds.partition_point(|&bound| bound < extension.bound) as u32)
        }));
    }

    fn descend(&self, node: &mut ClassNode, choice: u32) {
        let known = &mut node.branches;
        let extensions = known[node.prefix.len()].get().expect("the solver has listed them");
        let Extension { value, bound } = extensions[choice as usize];
        known.push(OnceCell::new());
        node.prefix.push(value);
        node.bounds.push(bound);
        if node.prefix.len() == node.length {
            // The class also checks that the solution's cost does not contradict any of the bounds.
            let request = self.with_genes(ClassRequest::new("leaf"), &node.prefix);
            let [cost] = self
                .call(request.floats(node.bounds.iter().copied()).wholes([node.pruning.into()]))
                .floats();
            node.cost = Some(cost[0]);
        }
    }

    fn ascend(&self, node: &mut ClassNode, _: u32) {
        node.branches.pop();
        node.prefix.pop();
        node.bounds.pop();
        node.cost = None;
    }

    fn bound(&self, node: &mut ClassNode, _: f64) -> Option<f64> {
        node.bounds.last().copied()
    }

    fn is_solution(&self, node: &ClassNode) -> bool {
        node.cost.is_some()
    }

    fn complete(&self, node: &ClassNode) -> Genes {
        let Some(cost) = node.cost else {
            return self.repaired(self.encoding().completed(&node.prefix));
        };
        self.remember_cost(&node.prefix, cost);
        node.prefix.clone()
    }

    fn cuts_what_misses_target(&self) -> bool {
        self.target_of_feasible.is_some()
    }

    /// Restarts help to find one of many solutions, but would repeat the work of a proof.
    fn usual_restart(&self) -> u64 {
        if self.cuts_what_misses_target() { RESTART } else { 0 }
    }
}

impl PythonProblem {
    fn extensions(&self, node: &ClassNode) -> Vec<Extension> {
        let values = self.encoding().next_values(&node.prefix);
        let mut bounds = vec![f64::NEG_INFINITY; values.len()];
        if node.pruning && (self.has_method("feasible") || self.has_method("bound")) {
            let request = self.with_genes(ClassRequest::new("extend"), &node.prefix);
            [bounds] = self.call(self.with_genes(request, &values)).floats();
        }
        // NaN marks a prefix that is not feasible.
        let feasible = values.into_iter().zip(bounds).filter(|(_, bound)| !bound.is_nan());
        feasible.map(|(value, bound)| Extension { value, bound }).collect()
    }
}
