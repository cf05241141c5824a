//! What makes a trial a success.

use super::{Cost, Outcome, Problem, Status};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Goal {
    /// The problem's own target, if it has one.
    #[default]
    Own,
    /// This cost, in place of that.
    Cost(f64),
    /// That, or this best known value.
    BestKnown(f64),
}

impl Goal {
    /// The value of `target` that asks for [`Goal::BestKnown`].
    pub const BEST_KNOWN: &str = "best-known";

    pub fn exists(self, problem: &impl Problem) -> bool {
        self != Self::Own || problem.target().is_some()
    }

    pub fn is_reached<P: Problem>(self, problem: &P, cost: P::Cost) -> bool {
        match self {
            Self::Own => problem.target().is_some_and(|target| cost <= target),
            _ => self.is_met_by(problem, cost.to_f64()),
        }
    }

    pub fn is_met_by(self, problem: &impl Problem, cost: f64) -> bool {
        let is_within_own = || problem.target().is_some_and(|own| cost <= own.to_f64());
        match self {
            Self::Own => is_within_own(),
            Self::Cost(target) => cost <= target,
            Self::BestKnown(value) => {
                is_within_own() || problem.gap(cost, value).is_some_and(|gap| gap <= 0.0)
            }
        }
    }

    /// The status of a trial which has shown that the problem's own target is out of reach. That
    /// says nothing about a goal which asks for less.
    pub fn after_refutation(self, problem: &impl Problem) -> Status {
        let next_worse = problem.target().map(|own| match own.whole() {
            Some(whole) => whole as f64 + 1.0,
            None => own.to_f64().next_up(),
        });
        match next_worse {
            Some(cost) if self != Self::Own && self.is_met_by(problem, cost) => Status::Exhausted,
            _ => Status::Unsolvable,
        }
    }

    /// Sets the status of a program's trial, which its problem has judged by its own target.
    pub fn mark(self, problem: &impl Problem, outcome: &mut Outcome) {
        if self == Self::Own {
            return;
        }
        outcome.status = match (outcome.status, outcome.cost) {
            // A trial that was stopped is a timeout whatever it had reached.
            (Status::Timeout | Status::Failed, _) => return,
            (_, Some(cost)) if self.is_met_by(problem, cost) => Status::Solved,
            (Status::Solved | Status::Finished, Some(_)) => Status::Exhausted,
            (Status::Unsolvable, _) => self.after_refutation(problem),
            (other, _) => other,
        };
    }
}
