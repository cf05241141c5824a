//! A solver that does not search. It reports the solution that its parameters name, such as a
//! blackjack strategy from a chart, so that a known solution can be compared with those that the
//! other solvers find. The problem looks the solution up through [`Given`]. No evaluations are
//! spent.

use crate::model::{Given, Invalid, Param, Params, Solver, Traits, Trial, Work};

/// The solver of the kind `strategy`, with the parameters that name its solution.
#[deprecated = "rename:StrategySolver"]
pub struct Strategy(Params);

impl<P: Given> Solver<P> for Strategy {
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

    fn traits(&self) -> Traits {
        Traits { deterministic: true, work: Work::None, ..Traits::default() }
    }

    fn solve(&self, problem: &P, trial: &mut Trial<'_, P>) {
        if let Ok(solution) = problem.given(&self.0) {
            trial.recommend(solution);
        }
    }
}
