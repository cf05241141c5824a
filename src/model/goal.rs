//! Decides whether a trial is a success.
//!
//! A problem may have a target cost built in. An experiment can set another with the key `target`.
//! A [`Goal`] says which applies to an instance, both for solvers in Rust and for programs.

use super::{Cost, Kind, Outcome, Param, Problem, Status, cost_direction, shown_cost};

/// The cost that a trial must reach to count as solved.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Goal {
    /// The problem's built-in target, if it has one.
    #[default]
    ProblemTarget,
    /// This cost, in place of the problem's target.
    Cost(f64),
    /// The problem's target or this best known value, whichever is reached first.
    BestKnown(f64),
}

impl Goal {
    /// The value of `target` that asks for [`Goal::BestKnown`].
    pub const BEST_KNOWN: &str = "best-known";

    /// Whether there is anything to reach. If not, trials have no notion of success.
    pub fn exists(self, problem: &impl Problem) -> bool {
        self != Self::ProblemTarget || problem.target().is_some()
    }

    /// Like [`Goal::is_met_by`], but compares with the problem's target in the exact cost type.
    pub fn is_reached<P: Problem>(self, problem: &P, cost: P::Cost) -> bool {
        match self {
            Self::ProblemTarget => problem.target().is_some_and(|target| cost <= target),
            _ => self.is_met_by(problem, shown_cost(problem, cost)),
        }
    }

    /// Whether a trial that ends at `cost`, as the results show it, counts as solved.
    pub fn is_met_by(self, problem: &impl Problem, cost: f64) -> bool {
        let badness = |cost| cost_direction(problem).badness(cost);
        let meets_problem_target =
            || problem.target().is_some_and(|target| badness(cost) <= target.to_f64());
        match self {
            Self::ProblemTarget => meets_problem_target(),
            Self::Cost(target) => badness(cost) <= badness(target),
            Self::BestKnown(value) => {
                meets_problem_target() || problem.gap(cost, value).is_some_and(|gap| gap <= 0.0)
            }
        }
    }

    /// Returns the status of a trial that has proved the problem's target to be out of reach. That
    /// is `Unsolvable`, unless this goal accepts a worse cost, about which the proof says nothing.
    pub fn after_refutation(self, problem: &impl Problem) -> Status {
        // This is the best cost that the proof has not ruled out.
        let next_worse = problem.target().map(|target| match target.whole() {
            Some(whole) => whole as f64 + 1.0,
            None => target.to_f64().next_up(),
        });
        match next_worse.map(|cost| shown_cost(problem, cost)) {
            Some(cost) if self != Self::ProblemTarget && self.is_met_by(problem, cost) => {
                Status::Exhausted
            }
            _ => Status::Unsolvable,
        }
    }

    /// Adjusts to this goal the status of a program's trial, which so far reflects only the
    /// problem's target.
    pub fn mark(self, problem: &impl Problem, outcome: &mut Outcome) {
        if self == Self::ProblemTarget {
            return;
        }
        outcome.status = match (outcome.status, outcome.cost) {
            // A trial that was stopped is a timeout whatever it had reached.
            (Status::Timeout | Status::Failed, _) => return,
            (_, Some(cost)) if self.is_met_by(problem, cost) => Status::Solved,
            // The cost misses this goal, even if it met the problem's target.
            (Status::Solved | Status::Finished, Some(_)) => Status::Exhausted,
            (Status::Unsolvable, _) => self.after_refutation(problem),
            (other, _) => other,
        };
    }
}

impl Param {
    /// Declares the key `target`, which an experiment can give any problem.
    pub(crate) fn target() -> Self {
        let costs = Kind::FloatOr(f64::MIN, f64::MAX, Goal::BEST_KNOWN);
        Self::new("target", costs, "the cost that counts as solved")
    }
}
