//! A solver that does not search. It reports the solution that its parameters name, such as a
//! blackjack strategy from a chart, so that a known solution can be compared with those that the
//! other solvers find. The problem looks the solution up through [`Given`]. No evaluations are
//! spent.

use crate::model::{BudgetUse, Given, Invalid, Param, Params, Solver, SolverTraits, Trial};

/// The solver of the kind `strategy`, with the parameters that name its solution.
pub struct StrategySolver(Params);

impl<P: Given> Solver<P> for StrategySolver {
    const KIND: &'static str = "strategy";
    const ABOUT: &'static str = "a fixed strategy, by name or from a chart";

    fn params() -> Vec<Param> {
        P::given_params()
    }

    fn new(params: &Params) -> Result<Self, Invalid> {
        Ok(Self(params.clone()))
    }

    fn check(&self, problem: &P) -> Result<(), Invalid> {
        problem.given(&self.0).map(drop)
    }

    fn notices(&self, problem: &P) -> Vec<String> {
        problem.assumptions(&self.0)
    }

    fn traits(&self) -> SolverTraits {
        SolverTraits { deterministic: true, budget_use: BudgetUse::None, ..SolverTraits::default() }
    }

    fn solve(&self, problem: &P, trial: &mut Trial<'_, P>) {
        // `check` has already reported a failure of this lookup.
        if let Ok(solution) = problem.given(&self.0) {
            trial.recommend(solution);
        }
    }
}
