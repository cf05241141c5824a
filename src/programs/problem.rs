//! What the code that runs programs needs from a problem, behind a trait object.
//!
//! [`ProblemForPrograms`] has associated types and constants, so code that uses it is compiled
//! again for each problem. The registry therefore wraps an instance in [`ProblemAdapter`], and the
//! rest of `programs` takes `&dyn ProgramProblem`. Only this adapter and `evaluator.rs` are
//! generic.

use super::evaluator::{SolutionEvaluator, TypedEvaluator};
use crate::model::metric::Direction;
use crate::model::{
    Goal, Outcome, ProblemForPrograms, Reply, TrialAbort, TrialAssignment, Value, cost_direction,
};

/// One instance of a problem that can be given to a program. Most methods forward to those of
/// [`ProblemForPrograms`] or [`Problem`](crate::model::Problem).
pub trait ProgramProblem {
    /// Whether trialgrid understands the problem's solutions, and so computes their cost itself.
    fn checks_solutions(&self) -> bool;

    /// The extension of the file that a program gets for the instance, if it gets one.
    fn file_extension(&self) -> Option<&'static str>;

    /// The content of that file.
    fn file_text(&self) -> String;

    /// Whether a program needs that content, and cannot use the file that the instance came from.
    fn needs_rewriting(&self) -> bool;

    /// The values that a command line can name in braces.
    fn placeholders(&self) -> Vec<(String, String)>;

    /// The instance as a worker gets it: a description, or the path of its file.
    fn as_json(&self) -> Option<serde_json::Value>;

    /// The `params` that the experiment gives the problem, to be passed on to its solvers.
    fn params(&self) -> &[(String, Value)];

    /// Named whole numbers that describe the instance, which workers and functions can get.
    fn facts(&self) -> Vec<(&'static str, i64)>;

    /// The text that identifies the instance in the ids of trials.
    fn identity(&self) -> String;

    fn direction(&self) -> Direction;

    /// Whether the problem itself defines a cost at which it is solved.
    fn has_target(&self) -> bool;

    /// Whether `cost` is good enough for `goal`, the experiment's definition of success.
    fn meets_goal(&self, goal: Goal, cost: f64) -> bool;

    /// Changes the status of `outcome` where `goal` differs from the problem's own target.
    fn apply_goal(&self, goal: Goal, outcome: &mut Outcome);

    /// Checks a program's reply as far as the problem can, and sets its status and cost.
    fn judge(&self, goal: Goal, reply: &mut Reply) -> Result<(), String>;

    /// Sets the cost and the metrics of `outcome` from its solution, as for a built-in solver.
    /// Does nothing if there is no solution that the problem understands.
    fn score(
        &self,
        outcome: &mut Outcome,
        assignment: &TrialAssignment<'_>,
    ) -> Result<(), TrialAbort>;

    /// Returns the evaluator for the solutions that a worker sends during one trial.
    fn evaluator<'a>(
        &'a self,
        assignment: &'a TrialAssignment<'a>,
    ) -> Box<dyn SolutionEvaluator + 'a>;
}

/// Makes a [`ProgramProblem`] of any [`ProblemForPrograms`] problem.
pub struct ProblemAdapter<'p, P>(pub &'p P);

impl<P: ProblemForPrograms> ProgramProblem for ProblemAdapter<'_, P> {
    fn checks_solutions(&self) -> bool {
        P::CHECKS_SOLUTIONS
    }

    fn file_extension(&self) -> Option<&'static str> {
        P::FILE_EXTENSION
    }

    fn file_text(&self) -> String {
        self.0.file_text()
    }

    fn needs_rewriting(&self) -> bool {
        self.0.needs_rewriting()
    }

    fn placeholders(&self) -> Vec<(String, String)> {
        self.0.placeholders()
    }

    fn as_json(&self) -> Option<serde_json::Value> {
        self.0.as_json()
    }

    fn params(&self) -> &[(String, Value)] {
        self.0.own_params()
    }

    fn facts(&self) -> Vec<(&'static str, i64)> {
        self.0.facts()
    }

    fn identity(&self) -> String {
        self.0.identity()
    }

    fn direction(&self) -> Direction {
        cost_direction(self.0)
    }

    fn has_target(&self) -> bool {
        self.0.target().is_some()
    }

    fn meets_goal(&self, goal: Goal, cost: f64) -> bool {
        goal.is_met_by(self.0, cost)
    }

    fn apply_goal(&self, goal: Goal, outcome: &mut Outcome) {
        goal.mark(self.0, outcome);
    }

    fn judge(&self, goal: Goal, reply: &mut Reply) -> Result<(), String> {
        self.0.judge(goal, reply)
    }

    fn score(
        &self,
        outcome: &mut Outcome,
        assignment: &TrialAssignment<'_>,
    ) -> Result<(), TrialAbort> {
        let text = Some(&outcome.solution).filter(|text| P::CHECKS_SOLUTIONS && !text.is_empty());
        if let Some(solution) = text.and_then(|text| self.0.read_solution(text).ok()) {
            let score = self.0.score(&solution, assignment.seed, assignment.control.interrupt);
            let score = score.ok_or(TrialAbort::Interrupted)?;
            (outcome.cost, outcome.metrics) = (Some(score.cost), score.metrics);
            outcome.blocks = score.blocks;
        }
        Ok(())
    }

    fn evaluator<'a>(
        &'a self,
        assignment: &'a TrialAssignment<'a>,
    ) -> Box<dyn SolutionEvaluator + 'a> {
        Box::new(TypedEvaluator::new(self.0, assignment))
    }
}
