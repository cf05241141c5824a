//! What backtracking, and branch and bound, need of a problem: the trait [`Tree`].

use crate::model::{Invalid, Param, Params, Problem};

/// One way to extend a partial solution.
#[derive(Clone, Copy, Debug)]
pub struct Branch {
    /// The number by which the problem identifies the branch in [`Tree::descend`].
    pub(crate) choice: u32,
    /// How many options the branch leaves open.
    pub(crate) freedom: u32,
}

impl Branch {
    /// The solver's fixed order tries the branch with the lowest `choice` first. Its
    /// `most-constrained` order starts with the lowest `freedom`, which measures how many options a
    /// branch leaves open.
    pub fn new(choice: u32, freedom: u32) -> Self {
        Self { choice, freedom }
    }
}

/// A search tree, for backtracking.
pub trait Tree: Problem {
    /// Whether every complete node is a solution, and the search is for the cheapest: by branch
    /// and bound, with [`Tree::bound`].
    const OPTIMISES: bool = false;

    /// A partial solution that is changed in place.
    type Node;

    /// The problem's own parameters for backtracking.
    fn tree_params() -> Vec<Param> {
        Vec::new()
    }

    /// Refuses parameters that do not suit this instance.
    fn check_tree(&self, _params: &Params) -> Result<(), Invalid> {
        Ok(())
    }

    /// The empty partial solution. Pruning may cut only branches that hold no solution.
    fn root(&self, params: &Params, pruning: bool) -> Self::Node;

    /// Appends the node's branches. The solver reads their `freedom` only if `ranked` is true, so
    /// it need not be worked out otherwise.
    fn branches(&self, node: &Self::Node, ranked: bool, out: &mut Vec<Branch>);

    /// Takes the branch `choice`.
    fn descend(&self, node: &mut Self::Node, choice: u32);

    /// Undoes the latest `descend`, which took `choice`.
    fn ascend(&self, node: &mut Self::Node, choice: u32);

    /// A cost that no solution below the node can beat, if one is known. It is asked for once for
    /// each node, before its branches. Work on it may stop once it reaches `incumbent`.
    fn bound(&self, _node: &mut Self::Node, _incumbent: Self::Cost) -> Option<Self::Cost> {
        None
    }

    /// Whether the node is complete and, unless the tree optimises, reaches the target.
    fn is_solution(&self, node: &Self::Node) -> bool;

    /// Extends the partial solution to a whole one in some simple way, so that a trial that runs
    /// out of budget has an answer.
    fn complete(&self, node: &Self::Node) -> Self::Solution;

    /// Whether a tree that optimises also cuts solutions that merely miss the target. Exhausting it
    /// then shows that the target is out of reach, and not that the answer is optimal.
    #[doc(hidden)]
    fn cuts_what_misses_target(&self) -> bool {
        false
    }

    /// The value of the solver's `restart` where that is "auto".
    #[doc(hidden)]
    fn usual_restart(&self) -> u64 {
        0
    }

    /// Counts the solutions below `node` by visiting each.
    fn count_solutions(&self, node: &mut Self::Node) -> u64 {
        let mut solutions = 0;
        let mut pending = Vec::new();
        // Each level: the choice that led to it, and where its branches start in `pending`.
        let mut path: Vec<(u32, usize)> = Vec::new();
        loop {
            if self.is_solution(node) {
                solutions += 1;
            } else {
                self.branches(node, false, &mut pending);
            }
            // Leave each level that has no branch left.
            while let Some((choice, _)) = path.pop_if(|(_, start)| *start == pending.len()) {
                self.ascend(node, choice);
            }
            let Some(branch) = pending.pop() else { return solutions };
            self.descend(node, branch.choice);
            path.push((branch.choice, pending.len()));
        }
    }
}
