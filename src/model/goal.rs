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

    fn is_met_by(self, problem: &impl Problem, cost: f64) -> bool {
        let is_within_own = || problem.target().is_some_and(|own| cost <= own.to_f64());
        match self {
            Self::Own => is_within_own(),
            Self::Cost(target) => cost <= target,
            Self::BestKnown(value) => {
                is_within_own() || problem.gap(cost, value).is_some_and(|gap| gap <= 0.0)
            }
        }
    }

    /// Sets the status of a program's trial, which its problem has judged by its own target.
    pub fn mark(self, problem: &impl Problem, outcome: &mut Outcome) {
        let Some(cost) = outcome.cost.filter(|_| self != Self::Own) else { return };
        outcome.status = match outcome.status {
            // A trial that was stopped is a timeout whatever it had reached.
            Status::Timeout | Status::Failed => return,
            _ if self.is_met_by(problem, cost) => Status::Solved,
            Status::Solved | Status::Finished => Status::Exhausted,
            other => other,
        };
    }
}
