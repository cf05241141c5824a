//! Backtracking (Golomb and Baumert, 1965): depth-first search of a tree of partial solutions.
//!
//! The problem supplies the tree. The search takes a branch, goes on from there, and at a dead end
//! undoes the last choice that has an alternative left. It skips nothing that could hold a
//! solution, so exhausting the tree is a proof. An early mistake can cost a lot of time, so a
//! randomised search restarts after a growing number of dead ends (Luby, Sinclair and Zuckerman,
//! 1993). For an optimisation problem, this is branch and bound (Land and Doig, 1960): a node is
//! pruned once its bound is no better than the best solution so far.
//!
//! To *complete* a node is to fill in its open choices by a quick rule of the problem's, which
//! gives the trial an answer even if the search does not finish. One evaluation of the budget is
//! one branch taken.

use crate::model::{Branch, Invalid, Kind, Param, Params, Solver, Tree, Trial};
use crate::rng::derive;

/// The most branches that are stored for each level. A wider node is expanded again for the rest,
/// which bounds the memory of a deep search in a wide tree.
const BRANCHES_KEPT: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum BranchOrder {
    Fixed,
    Random,
    MostConstrained,
}

/// Depth-first search, for a problem that is a [`Tree`].
pub struct Backtracking {
    order: BranchOrder,
    pruning: bool,
    /// The dead ends before the first restart, or 0 for no restarts. With `None`, the problem
    /// decides.
    restart: Option<u64>,
    params: Params,
}

impl<P: Tree> Solver<P> for Backtracking {
    const KIND: &'static str = "backtracking";
    const ABOUT: &'static str =
        "depth-first search, which can prove an optimum or that there is no solution";

    fn params() -> Vec<Param> {
        let orders = Kind::Choice(&["most-constrained", "random", "fixed"]);
        let restart = "dead ends before the first restart, growing in Luby's sequence; 0 for none";
        let general = [
            Param::new("order", orders, "which branch is tried first").default("most-constrained"),
            Param::new("pruning", Kind::Bool, "cut branches that cannot hold a solution")
                .default(true),
            Param::new("restart", Kind::Int(0, 1 << 40), restart)
                .default(100)
                .when("order", &["most-constrained", "random"]),
        ];
        Param::merge(P::tree_params(), general)
    }

    fn new(params: &Params) -> Result<Self, Invalid> {
        let order = match params.text("order") {
            Some("fixed") => BranchOrder::Fixed,
            Some("random") => BranchOrder::Random,
            _ => BranchOrder::MostConstrained,
        };
        let restart = params.count("restart").or((order == BranchOrder::Fixed).then_some(0));
        Ok(Self { order, pruning: params.flag("pruning"), restart, params: params.clone() })
    }

    fn check(&self, problem: &P) -> Result<(), Invalid> {
        problem.check_tree(&self.params)
    }

    fn is_deterministic(&self) -> bool {
        self.order == BranchOrder::Fixed
    }

    fn solve(&self, problem: &P, trial: &mut Trial<'_, P>) {
        let mut search = DepthFirstSearch {
            problem,
            order: self.order,
            pruning: self.pruning,
            node: problem.root(&self.params, self.pruning),
            levels: Vec::new(),
            pending: Vec::new(),
            branches: Vec::new(),
            deepest: None,
        };
        if P::OPTIMISES {
            // Complete the root, so that bounds have a solution to be compared with.
            search.report_if_deepest(trial);
        }
        for run in 1.. {
            let dead_ends_left = match self.restart.unwrap_or_else(|| problem.usual_restart()) {
                0 => u64::MAX,
                restart => restart.saturating_mul(luby(run)),
            };
            if search.run(dead_ends_left, trial) == DescentEnd::Over {
                return;
            }
        }
    }
}

/// Returns term `index` (from 1) of Luby's sequence 1, 1, 2, 1, 1, 2, 4, ... The terms have no
/// upper bound, so the search stays complete despite restarts.
fn luby(mut index: u64) -> u64 {
    loop {
        let power = 1 << index.ilog2();
        if index == 2 * power - 1 {
            return power;
        }
        // After term `power - 1`, the sequence repeats itself from the start.
        index -= power - 1;
    }
}

/// Why one search from the root ended.
#[derive(PartialEq)]
enum DescentEnd {
    Restart,
    /// The trial is over: it found a solution, exhausted the tree, or spent its budget.
    Over,
}

/// A branch's sort key, lowest first, and the problem's number for the branch.
type RankedBranch = (u64, u32);

/// A node on the path from the root to the current node.
struct TreeLevel {
    /// The index in `pending` at which this node's untried branches start.
    start: usize,
    /// The seed of the branches' random order, so that expanding the node again gives the same
    /// order.
    salt: u64,
    /// The branch that was taken last.
    taken: Option<RankedBranch>,
    /// Whether the node has more untried branches than were stored.
    truncated: bool,
}

struct DepthFirstSearch<'a, P: Tree> {
    problem: &'a P,
    order: BranchOrder,
    pruning: bool,
    node: P::Node,
    levels: Vec<TreeLevel>,
    /// A stack of the untried branches of all levels, with the next one to try on top.
    pending: Vec<RankedBranch>,
    /// Scratch space in which the problem lists a node's branches.
    branches: Vec<Branch>,
    /// The greatest depth at which a node has been completed and reported.
    deepest: Option<usize>,
}

impl<P: Tree> DepthFirstSearch<'_, P> {
    /// Searches from the root until it has used up `dead_ends_left`, or the trial is over.
    fn run(&mut self, mut dead_ends_left: u64, trial: &mut Trial<'_, P>) -> DescentEnd {
        loop {
            let is_solution = self.problem.is_solution(&self.node);
            if is_solution {
                self.report_solution(trial);
                if !P::OPTIMISES {
                    return DescentEnd::Over;
                }
            }
            let salt = if self.order == BranchOrder::Fixed { 0 } else { trial.rng.word() };
            let mut level =
                TreeLevel { start: self.pending.len(), salt, taken: None, truncated: false };
            if !is_solution && !self.can_prune(trial) {
                self.expand(&mut level);
            }
            let is_dead_end = self.pending.len() == level.start;
            if is_dead_end {
                self.report_if_deepest(trial);
                // If no ancestor has a branch left, the whole tree has been searched.
                let Some(ancestor) = self.backtrack() else {
                    let has_optimum = P::OPTIMISES
                        && trial.best().is_some()
                        && !self.problem.cuts_what_misses_target();
                    match has_optimum {
                        true => trial.prove_optimal(),
                        false => trial.prove_unsolvable(),
                    }
                    return DescentEnd::Over;
                };
                level = ancestor;
                dead_ends_left -= 1;
                if dead_ends_left == 0 {
                    self.unwind();
                    return DescentEnd::Restart;
                }
            }
            if !trial.spend() {
                self.report_if_deepest(trial);
                return DescentEnd::Over;
            }
            level.taken = self.pending.pop();
            if let Some((_, choice)) = level.taken {
                self.problem.descend(&mut self.node, choice);
            }
            self.levels.push(level);
            // Report a solution now, so that the trial's record of its best cost over time starts
            // at the first evaluation.
            if self.deepest.is_none() {
                self.report_if_deepest(trial);
            }
        }
    }

    /// Returns whether the node's bound shows that nothing below it beats the best solution so far.
    fn can_prune(&mut self, trial: &Trial<'_, P>) -> bool {
        let Some((incumbent, _)) = trial.best().filter(|_| P::OPTIMISES && self.pruning) else {
            return false;
        };
        self.problem.bound(&mut self.node, incumbent).is_some_and(|bound| bound >= incumbent)
    }

    /// Pushes the current node's next untried branches onto `pending`: those that sort after the
    /// one taken last.
    fn expand(&mut self, level: &mut TreeLevel) {
        self.branches.clear();
        self.problem.branches(
            &self.node,
            self.order == BranchOrder::MostConstrained,
            &mut self.branches,
        );
        let rank = |branch: &Branch| {
            let tie_break = || derive(level.salt, branch.choice.into()) >> 32;
            let key = match self.order {
                BranchOrder::Fixed => 0,
                BranchOrder::Random => tie_break(),
                // `freedom` is the problem's rank for the branch, the lowest first. It takes the
                // upper 32 bits, and the random tie-break the lower ones.
                BranchOrder::MostConstrained => u64::from(branch.freedom) << 32 | tie_break(),
            };
            (key, branch.choice)
        };
        // `None` sorts before every `Some`, so all branches pass if none has been taken.
        let untried = self.branches.iter().map(rank).filter(|&next| Some(next) > level.taken);
        self.pending.extend(untried);
        level.truncated = self.pending.len() - level.start > BRANCHES_KEPT;
        if level.truncated {
            self.pending[level.start..].select_nth_unstable(BRANCHES_KEPT);
            self.pending.truncate(level.start + BRANCHES_KEPT);
        }
        // The order is descending, so that the lowest key is on top of the stack.
        self.pending[level.start..].sort_unstable_by(|a, b| b.cmp(a));
    }

    /// Goes up to the nearest level with an untried branch.
    fn backtrack(&mut self) -> Option<TreeLevel> {
        loop {
            let mut level = self.levels.pop()?;
            self.problem.ascend(&mut self.node, level.taken?.1);
            if self.pending.len() == level.start && level.truncated {
                self.expand(&mut level);
            }
            if self.pending.len() > level.start {
                return Some(level);
            }
        }
    }

    /// Goes back up to the root, for a restart.
    fn unwind(&mut self) {
        self.pending.clear();
        while let Some(TreeLevel { taken: Some((_, choice)), .. }) = self.levels.pop() {
            self.problem.ascend(&mut self.node, choice);
        }
    }

    /// Reports the current node if it is the deepest so far, so that a trial always has an answer.
    fn report_if_deepest(&mut self, trial: &mut Trial<'_, P>) {
        if Some(self.levels.len()) > self.deepest {
            self.deepest = Some(self.levels.len());
            self.report_solution(trial);
        }
    }

    /// Completes the current node to a solution, and reports that to the trial.
    fn report_solution(&self, trial: &mut Trial<'_, P>) {
        let solution = self.problem.complete(&self.node);
        match P::OPTIMISES {
            true => trial.offer(self.problem.cost(&solution), || solution),
            // Without an objective, the latest solution replaces the trial's answer.
            false => trial.recommend(solution),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn luby_sequence_is_the_published_one() {
        let terms: Vec<u64> = (1..=15).map(super::luby).collect();
        assert_eq!(terms, [1, 1, 2, 1, 1, 2, 4, 1, 1, 2, 1, 1, 2, 4, 8]);
    }
}
