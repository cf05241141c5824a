//! Backtracking (Golomb and Baumert, 1965): depth-first search of a tree of partial solutions.
//!
//! It takes a branch, goes on from there, and at a dead end undoes the last choice that has an
//! alternative left. Since it leaves out nothing that could hold a solution, coming to the end is a
//! proof. An early mistake can cost very long, so a random order restarts after a growing number of
//! dead ends (Luby, Sinclair and Zuckerman, 1993). Where a tree optimises, it is branch and bound
//! (Land and Doig, 1960): a node is cut once its bound is no better than the best solution so far.
//!
//! One evaluation is one branch taken.

use crate::model::{Branch, Invalid, Kind, Param, Params, Solver, Tree, Trial};
use crate::rng::derive;

/// Branches remembered for each level. Wider nodes are expanded again for the rest, which bounds
/// the memory of a deep search in a wide tree.
const BRANCHES_KEPT: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Fixed,
    Random,
    MostConstrained,
}

/// Depth-first search, for a problem that is a [`Tree`].
pub struct Backtracking {
    order: Order,
    pruning: bool,
    restart: u64,
    params: Params,
}

impl<P: Tree> Solver<P> for Backtracking {
    const KIND: &'static str = "backtracking";
    const ABOUT: &'static str =
        "depth-first search, which can prove an optimum or that there is no solution";

    fn params() -> Vec<Param> {
        let orders = Kind::Choice(&["most-constrained", "random", "fixed"]);
        let restart = "dead ends before the first restart, growing in Luby's sequence; 0 for none";
        let own = [
            Param::new("order", orders, "which branch is tried first").default("most-constrained"),
            Param::new("pruning", Kind::Bool, "cut branches that cannot hold a solution")
                .default(true),
            Param::new("restart", Kind::Int(0, 1 << 40), restart)
                .default(100)
                .when("order", &["most-constrained", "random"]),
        ];
        Param::merge(P::tree_params(), own)
    }

    fn new(params: &Params) -> Result<Self, Invalid> {
        let order = match params.text("order") {
            Some("fixed") => Order::Fixed,
            Some("random") => Order::Random,
            _ => Order::MostConstrained,
        };
        let restart = params.count("restart").unwrap_or(0);
        Ok(Self { order, pruning: params.flag("pruning"), restart, params: params.clone() })
    }

    fn check(&self, problem: &P) -> Result<(), Invalid> {
        problem.check_tree(&self.params)
    }

    fn is_deterministic(&self) -> bool {
        self.order == Order::Fixed
    }

    fn solve(&self, problem: &P, trial: &mut Trial<'_, P>) {
        let mut search = Search {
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
            // The first incumbent.
            search.note_depth(trial);
        }
        for run in 1.. {
            let patience = match self.restart {
                0 => u64::MAX,
                restart => restart.saturating_mul(luby(run)),
            };
            if search.run(patience, trial) == End::Over {
                return;
            }
        }
    }
}

/// Term `index` (from 1) of 1, 1, 2, 1, 1, 2, 4, ... It has no bound, so restarts keep the
/// search complete.
fn luby(mut index: u64) -> u64 {
    loop {
        let power = 1 << index.ilog2();
        if index == 2 * power - 1 {
            return power;
        }
        index -= power - 1;
    }
}

#[derive(PartialEq)]
enum End {
    Restart,
    Over,
}

/// A branch's place in the order of trying, then its choice.
type Ranked = (u64, u32);

struct Level {
    /// Where its untried branches start in `pending`.
    start: usize,
    /// Decides its random order.
    salt: u64,
    taken: Option<Ranked>,
    /// It has more branches than were kept.
    truncated: bool,
}

struct Search<'a, P: Tree> {
    problem: &'a P,
    order: Order,
    pruning: bool,
    node: P::Node,
    levels: Vec<Level>,
    pending: Vec<Ranked>,
    branches: Vec<Branch>,
    deepest: Option<usize>,
}

impl<P: Tree> Search<'_, P> {
    /// Searches from the root until more than `patience` dead ends are met.
    fn run(&mut self, mut patience: u64, trial: &mut Trial<'_, P>) -> End {
        loop {
            let is_complete = self.problem.is_solution(&self.node);
            if is_complete {
                self.hand_in(trial);
                if !P::OPTIMISES {
                    return End::Over;
                }
            }
            let salt = if self.order == Order::Fixed { 0 } else { trial.rng.word() };
            let mut level =
                Level { start: self.pending.len(), salt, taken: None, truncated: false };
            if !is_complete && !self.is_hopeless(trial) {
                self.expand(&mut level);
            }
            let dead_end = self.pending.len() == level.start;
            if dead_end {
                self.note_depth(trial);
                let Some(open) = self.retreat() else {
                    match P::OPTIMISES {
                        true => trial.prove_optimal(),
                        false => trial.prove_unsolvable(),
                    }
                    return End::Over;
                };
                level = open;
                patience -= 1;
                if patience == 0 {
                    self.unwind();
                    return End::Restart;
                }
            }
            if !trial.spend() {
                self.note_depth(trial);
                return End::Over;
            }
            level.taken = self.pending.pop();
            if let Some((_, choice)) = level.taken {
                self.problem.descend(&mut self.node, choice);
            }
            self.levels.push(level);
            // The trace starts with the first evaluation.
            if self.deepest.is_none() {
                self.note_depth(trial);
            }
        }
    }

    /// Whether the node's bound shows that nothing below it beats the trial's answer.
    fn is_hopeless(&mut self, trial: &Trial<'_, P>) -> bool {
        let Some((incumbent, _)) = trial.best().filter(|_| P::OPTIMISES && self.pruning) else {
            return false;
        };
        self.problem.bound(&mut self.node, incumbent).is_some_and(|bound| bound >= incumbent)
    }

    /// Lists the best branches of the current node that come after the one last taken.
    fn expand(&mut self, level: &mut Level) {
        self.branches.clear();
        self.problem.branches(&self.node, self.order == Order::MostConstrained, &mut self.branches);
        let rank = |branch: &Branch| {
            let lot = || derive(level.salt, branch.choice.into()) >> 32;
            let place = match self.order {
                Order::Fixed => 0,
                Order::Random => lot(),
                Order::MostConstrained => u64::from(branch.freedom) << 32 | lot(),
            };
            (place, branch.choice)
        };
        let untried = self.branches.iter().map(rank).filter(|&next| Some(next) > level.taken);
        self.pending.extend(untried);
        level.truncated = self.pending.len() - level.start > BRANCHES_KEPT;
        if level.truncated {
            self.pending[level.start..].select_nth_unstable(BRANCHES_KEPT);
            self.pending.truncate(level.start + BRANCHES_KEPT);
        }
        self.pending[level.start..].sort_unstable_by(|a, b| b.cmp(a));
    }

    /// Goes up to the nearest level with an untried branch.
    fn retreat(&mut self) -> Option<Level> {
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

    fn unwind(&mut self) {
        self.pending.clear();
        while let Some(Level { taken: Some((_, choice)), .. }) = self.levels.pop() {
            self.problem.ascend(&mut self.node, choice);
        }
    }

    /// Each node that is the deepest so far is completed, so that a trial always has an answer.
    fn note_depth(&mut self, trial: &mut Trial<'_, P>) {
        if Some(self.levels.len()) > self.deepest {
            self.deepest = Some(self.levels.len());
            self.hand_in(trial);
        }
    }

    fn hand_in(&self, trial: &mut Trial<'_, P>) {
        let solution = self.problem.complete(&self.node);
        match P::OPTIMISES {
            true => trial.offer(self.problem.cost(&solution), || solution),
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
