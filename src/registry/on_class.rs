//! The solvers of a problem that is a Python class, with their types erased.
//!
//! A planned instance of such a problem holds only facts. So these wrappers have
//! `programs::class` start the class on a worker for each trial, and run the solver beside it.

use std::any::Any;
use std::sync::Arc;

use super::SharedSolver;
use super::erased::{AnySolver, typed};
use crate::model::{
    Budget, ExecutionMode, FileLocator, FinishedTrial, Goal, Invalid, Outcome, Params, Solver,
    SolverTraits, TrialAbort, TrialAssignment, Value,
};
use crate::programs::{
    self, JudgedByClass, ParamDependencies, ProblemAdapter, Program, PythonProblem, Tracked,
    WorkerPool,
};

/// A built-in solver, which calls the class for the cost of each solution.
pub(super) struct SearchOnClass<S> {
    solver: S,
    params: Params,
}

impl<S: Solver<PythonProblem>> SearchOnClass<S> {
    pub fn shared(params: &Params, _: &mut dyn FileLocator) -> Result<SharedSolver, Invalid> {
        Ok(Arc::new(Self { solver: S::new(params)?, params: params.clone() }))
    }
}

impl<S: Solver<PythonProblem>> AnySolver for SearchOnClass<S> {
    fn traits(&self) -> SolverTraits {
        SolverTraits { execution_mode: ExecutionMode::BuiltInWithClass, ..self.solver.traits() }
    }

    fn further_metrics(&self) -> Option<Vec<String>> {
        None
    }

    fn check(&self, problem: &dyn Any, _: Budget) -> Result<(), Invalid> {
        let problem: &PythonProblem = typed(problem)?;
        problem.check_search(S::KIND, &self.params)?;
        self.solver.check(problem)
    }

    fn run(
        &self,
        problem: &dyn Any,
        assignment: &TrialAssignment<'_>,
        pool: &mut WorkerPool,
    ) -> Result<FinishedTrial, TrialAbort> {
        match typed(problem) {
            Ok(problem) => {
                programs::run_search(problem, &self.params, assignment, pool, &|problem, trial| {
                    self.solver.solve(problem, trial);
                })
            }
            Err(clash) => Ok(Outcome::failed(clash.message).into()),
        }
    }
}

/// A command or a Python function, whose answer the class checks and scores.
pub(super) struct ProgramOnClass<S>(S);

impl<S: Program> ProgramOnClass<S> {
    pub fn shared(params: &Params, locator: &mut dyn FileLocator) -> Result<SharedSolver, Invalid> {
        Ok(Arc::new(Self(S::new(params, locator)?)))
    }
}

impl<S: Program> AnySolver for ProgramOnClass<S> {
    fn traits(&self) -> SolverTraits {
        self.0.traits(true)
    }

    fn tracked(&self) -> Option<&Tracked> {
        Some(self.0.tracked())
    }

    fn param_dependencies(
        &self,
        params: &[(String, Value)],
        locator: &mut dyn FileLocator,
    ) -> ParamDependencies {
        self.0.param_dependencies(params, locator)
    }

    fn declares(&self, name: &str) -> bool {
        self.0.declares(name)
    }

    fn further_metrics(&self) -> Option<Vec<String>> {
        None
    }

    fn check(&self, problem: &dyn Any, budget: Budget) -> Result<(), Invalid> {
        self.0.check(&ProblemAdapter(&JudgedByClass::new(typed(problem)?, Goal::default())), budget)
    }

    fn run(
        &self,
        problem: &dyn Any,
        assignment: &TrialAssignment<'_>,
        pool: &mut WorkerPool,
    ) -> Result<FinishedTrial, TrialAbort> {
        match typed(problem) {
            Ok(problem) => programs::run_judged(problem, assignment, pool, &|problem, pool| {
                programs::run(&self.0, problem, assignment, pool)
            }),
            Err(clash) => Ok(Outcome::failed(clash.message).into()),
        }
    }
}
