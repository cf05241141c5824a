//! Evaluates the solutions that a worker (a program that stays alive) sends during one trial.
//!
//! They go through the same [`Trial`] as those of a built-in solver, which counts them, enforces
//! the budget and keeps the best one. That needs the problem's types, so [`TypedEvaluator`] is
//! compiled for each problem and does as little as it can. `worker/evaluations.rs` has the rest of
//! the logic, and makes one call through [`SolutionEvaluator`] for each evaluation.

use crate::model::{Budget, Control, Cost, ProblemForPrograms, Trial, TrialAssignment, shown_cost};

/// The cost of a solution. A whole number stays exact, and reaches the worker without a point.
pub enum EvaluatedCost {
    Whole(i64),
    Real(f64),
}

/// The evaluations that a trial has spent.
pub struct EvaluationCount {
    pub evaluations: u64,
    /// The trial allows no more evaluations.
    pub is_over: bool,
}

/// The best solution that has been evaluated, and how the trial got there.
pub struct BestEvaluated<'a> {
    pub cost: f64,
    pub solution: String,
    /// The experiment or the problem defines a cost that counts as success.
    pub has_goal: bool,
    pub reaches_goal: bool,
    /// The evaluations and the cost at each improvement that the trial has kept.
    pub trace: &'a [(u64, f64)],
    /// The evaluations and the seconds at every improvement, in order. Each point of `trace` has an
    /// entry here.
    pub times: &'a [(u64, f64)],
}

/// The evaluations of one trial. Solutions come as text, and an error says why one is not valid.
pub trait SolutionEvaluator {
    /// Checks that `solution` is valid, without spending an evaluation.
    fn validate(&self, solution: &str) -> Result<(), String>;

    /// Spends an evaluation on a solution that was sent `seconds` into the trial. Returns `None` if
    /// the trial is over.
    fn evaluate(&mut self, solution: &str, seconds: f64) -> Result<Option<EvaluatedCost>, String>;

    /// Spends an evaluation on `solution` only if it is better than the best so far.
    fn evaluate_if_better(&mut self, solution: &str) -> Result<(), String>;

    /// Returns `None` until the worker has asked in time about a valid solution.
    fn count(&self) -> Option<EvaluationCount>;

    fn best(&self) -> Option<BestEvaluated<'_>>;
}

pub struct TypedEvaluator<'a, P: ProblemForPrograms> {
    problem: &'a P,
    assignment: &'a TrialAssignment<'a>,
    /// It is `None` until the first evaluation.
    trial: Option<Trial<'a, P>>,
    /// The evaluations and the seconds at each improvement.
    improvements: Vec<(u64, f64)>,
}

impl<'a, P: ProblemForPrograms> TypedEvaluator<'a, P> {
    pub fn new(problem: &'a P, assignment: &'a TrialAssignment<'a>) -> Self {
        Self { problem, assignment, trial: None, improvements: Vec::new() }
    }

    /// Counts one evaluation and returns the cost, or `None` if the trial is over.
    fn spend_on(&mut self, solution: P::Solution, seconds: f64) -> Option<P::Cost> {
        let trial = self.trial.get_or_insert_with(|| {
            // The supervisor, which runs the worker, enforces the time limits.
            let TrialAssignment { budget, control, .. } = *self.assignment;
            let budget = Budget { evaluations: budget.evaluations, ..Budget::default() };
            let control = Control { replay: None, ..control };
            Trial::new(self.problem, &TrialAssignment { budget, control, ..*self.assignment })
        });
        if !trial.spend() {
            return None;
        }
        let cost = self.problem.cost(&solution);
        if !self.problem.allows(&solution) {
            return Some(cost);
        }
        let evaluations = trial.evaluations();
        // The closure is called only if the cost is the lowest so far.
        trial.offer(cost, || {
            self.improvements.push((evaluations, seconds));
            solution
        });
        Some(cost)
    }
}

impl<P: ProblemForPrograms> SolutionEvaluator for TypedEvaluator<'_, P> {
    fn validate(&self, solution: &str) -> Result<(), String> {
        self.problem.read_solution(solution).map(drop)
    }

    fn evaluate(&mut self, solution: &str, seconds: f64) -> Result<Option<EvaluatedCost>, String> {
        let solution = self.problem.read_solution(solution)?;
        let problem = self.problem;
        let untyped = |cost: P::Cost| match cost.whole().filter(|_| !problem.maximizes()) {
            Some(whole) => EvaluatedCost::Whole(whole),
            None => EvaluatedCost::Real(shown_cost(problem, cost)),
        };
        Ok(self.spend_on(solution, seconds).map(untyped))
    }

    fn evaluate_if_better(&mut self, solution: &str) -> Result<(), String> {
        let solution = self.problem.read_solution(solution)?;
        let best = self.trial.as_ref().and_then(Trial::best).map(|(cost, _)| cost);
        if best.is_none_or(|best| self.problem.cost(&solution) < best) {
            // The solution comes from the worker's final reply, so the time at which it was found
            // is not known.
            self.spend_on(solution, f64::NAN);
        }
        Ok(())
    }

    fn count(&self) -> Option<EvaluationCount> {
        let trial = self.trial.as_ref()?;
        Some(EvaluationCount { evaluations: trial.evaluations(), is_over: trial.is_over() })
    }

    fn best(&self) -> Option<BestEvaluated<'_>> {
        let trial = self.trial.as_ref()?;
        let (cost, solution) = trial.best()?;
        let goal = self.assignment.goal;
        Some(BestEvaluated {
            cost: shown_cost(self.problem, cost),
            solution: self.problem.describe(solution),
            has_goal: goal.exists(self.problem),
            reaches_goal: goal.is_reached(self.problem, cost),
            trace: trial.trace(),
            times: &self.improvements,
        })
    }
}
