//! Problems and solvers with their types erased, as the rest of the harness sees them.
//!
//! The registry wraps each instance as an [`AnyProblem`], and each configured solver as an
//! [`AnySolver`]. A solver's wrapper knows the problem type that it was registered for, and
//! downcasts the instance once for each trial, so a solver's inner loop is fully typed.
//! [`RustSolver`] wraps a [`Solver`], and [`ProgramSolver`] wraps a command or a Python function.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::model::metric::Direction;
use crate::model::{
    Budget, Figure, FileLocator, FinishedTrial, Goal, InputFile, Invalid, Outcome, Problem,
    ProblemForPrograms, Solver, SolverTraits, SuiteEntry, Trial, TrialAbort, TrialAssignment,
    Value, cost_direction,
};
use crate::problems::blackjack::Blackjack;
use crate::programs::{
    self, ParamDependencies, ProblemAdapter, Program, PythonProblem, Tracked, WorkerPool,
};

/// The methods of [`Problem`] that the harness calls outside a trial. They have other names than
/// the originals, so that calls are not ambiguous where both traits are in scope.
pub(crate) trait AnyProblem: Any + Send + Sync {
    /// Returns [`Problem::identity`] and [`Problem::seed_identity`].
    fn identities(&self) -> [String; 2];
    /// The values of the instance's `problem.*` columns.
    fn columns(&self) -> Vec<(&'static str, Value)>;
    /// The instance's size.
    fn scale(&self) -> Option<f64>;
    fn has_target(&self) -> bool;
    fn targets_by_default(&self) -> Vec<f64>;
    fn place_in_suite(&self) -> Option<SuiteEntry>;
    fn gap_of(&self, cost: f64, best_known: f64) -> Option<f64>;
    fn stated_best_known(&self) -> Option<f64>;
    fn direction(&self) -> Direction;
    fn draw(&self, solution: &str) -> Option<Figure>;
    fn draw_as_text(&self, solution: &str) -> Option<String>;
    /// The source files of the problem's class, if it is written in Python.
    fn class_files(&self) -> &[Arc<InputFile>];
    /// Whether an earlier release has given its solutions other costs.
    fn has_corrected_costs(&self) -> bool;
    /// Returns the problem with those other costs, if `stored` is a trial that has them.
    fn before_correction(&self, stored: &Outcome) -> Option<Arc<dyn AnyProblem>>;
}

impl<P: Problem> AnyProblem for P {
    fn identities(&self) -> [String; 2] {
        [self.identity(), self.seed_identity()]
    }

    fn columns(&self) -> Vec<(&'static str, Value)> {
        self.features()
    }

    fn scale(&self) -> Option<f64> {
        self.size()
    }

    fn has_target(&self) -> bool {
        self.target().is_some()
    }

    fn targets_by_default(&self) -> Vec<f64> {
        P::usual_targets()
    }

    fn place_in_suite(&self) -> Option<SuiteEntry> {
        self.suite_entry()
    }

    fn gap_of(&self, cost: f64, best_known: f64) -> Option<f64> {
        self.gap(cost, best_known)
    }

    fn stated_best_known(&self) -> Option<f64> {
        self.best_known()
    }

    fn direction(&self) -> Direction {
        cost_direction(self)
    }

    fn draw(&self, solution: &str) -> Option<Figure> {
        self.figure(solution)
    }

    fn draw_as_text(&self, solution: &str) -> Option<String> {
        self.sketch(solution)
    }

    fn class_files(&self) -> &[Arc<InputFile>] {
        (self as &dyn Any).downcast_ref().map_or(&[], PythonProblem::files)
    }

    fn has_corrected_costs(&self) -> bool {
        (self as &dyn Any).downcast_ref().is_some_and(Blackjack::was_valued_as_infinite_deck)
    }

    fn before_correction(&self, stored: &Outcome) -> Option<Arc<dyn AnyProblem>> {
        Some(Arc::new((self as &dyn Any).downcast_ref::<Blackjack>()?.as_when_stored(stored)?))
    }
}

/// A configured solver, for the kind of problem that it was registered with. The default methods
/// suit a solver in Rust, and programs override them.
pub(crate) trait AnySolver: Send + Sync {
    fn traits(&self) -> SolverTraits;
    /// What a program has found out about its files. A solver in Rust has none.
    fn tracked(&self) -> Option<&Tracked> {
        None
    }
    /// Returns the files that the solver depends on beyond its parameters.
    fn files(&self) -> &[Arc<InputFile>] {
        self.tracked().map_or(&[], |tracked| &tracked.files)
    }
    /// Returns those of its files that only the current, thorough search of its command line finds.
    /// The ids in the first format of results directories do not cover them.
    fn thoroughly_found(&self) -> &[Arc<InputFile>] {
        // The files that the older search finds too come first.
        self.tracked().map_or(&[], |tracked| &tracked.files[tracked.plainly_found..])
    }
    /// Returns what a problem's `params` add to the ids of the solver's trials.
    fn param_dependencies(
        &self,
        _params: &[(String, Value)],
        _: &mut dyn FileLocator,
    ) -> ParamDependencies {
        ParamDependencies::default()
    }
    /// Whether the file `name` is an output of the solver or is listed under its `ignore` key, and
    /// so is not an input.
    fn ignores(&self, name: &str) -> bool {
        self.tracked().is_some_and(|tracked| tracked.ignores(name))
    }
    /// Updates a stored outcome after a change to its problem that needs no rerun, such as a new
    /// target.
    fn judge_again(&self, _problem: &dyn Any, _: Goal, _: &mut Outcome) {}
    /// Returns the metrics that the solver reports beyond the problem's own, or `None` if only
    /// running it can tell.
    fn further_metrics(&self) -> Option<Vec<String>> {
        Some(Vec::new())
    }
    /// Whether the solver is known to have the parameter `name`, and so any default for it.
    fn declares(&self, _name: &str) -> bool {
        true
    }
    /// Refuses an instance that the solver cannot run on, before anything runs.
    fn check(&self, problem: &dyn Any, budget: Budget) -> Result<(), Invalid>;
    /// Returns what the user should be told about running the solver on this instance.
    fn notices(&self, _problem: &dyn Any) -> Vec<String> {
        Vec::new()
    }
    /// Adds a trial to the pool's next batch of quick trials, if it can be part of that. Returns
    /// whether it did.
    fn queue(&self, _problem: &dyn Any, _: &TrialAssignment<'_>, _: &mut WorkerPool) -> bool {
        false
    }
    /// Runs one trial. `pool` has the processes that the calling thread keeps for running programs.
    fn run(
        &self,
        problem: &dyn Any,
        _: &TrialAssignment<'_>,
        pool: &mut WorkerPool,
    ) -> Result<FinishedTrial, TrialAbort>;
}

/// A solver `S` that is written in Rust, registered for the problem `P`.
pub(super) struct RustSolver<P, S>(pub S, pub PhantomData<fn(P)>);

/// Downcasts an instance to the type that its solver was registered with.
pub(super) fn typed<P: Problem>(problem: &dyn Any) -> Result<&P, Invalid> {
    let clash = "two problem types are registered under this kind; rename one";
    problem.downcast_ref().ok_or_else(|| Invalid::new("kind", clash))
}

impl<P: Problem, S: Solver<P>> AnySolver for RustSolver<P, S> {
    fn traits(&self) -> SolverTraits {
        self.0.traits()
    }

    fn check(&self, problem: &dyn Any, _: Budget) -> Result<(), Invalid> {
        self.0.check(typed(problem)?)
    }

    fn notices(&self, problem: &dyn Any) -> Vec<String> {
        typed(problem).map(|problem| self.0.notices(problem)).unwrap_or_default()
    }

    fn run(
        &self,
        problem: &dyn Any,
        assignment: &TrialAssignment<'_>,
        _: &mut WorkerPool,
    ) -> Result<FinishedTrial, TrialAbort> {
        let problem = match typed(problem) {
            Ok(problem) => problem,
            Err(clash) => return Ok(Outcome::failed(clash.message).into()),
        };
        let mut trial = Trial::new(problem, assignment);
        self.0.solve(problem, &mut trial);
        trial.close().ok_or(TrialAbort::Interrupted)
    }
}

/// A solver `S` that is another program, registered for the problem `P`. The problem is passed on
/// as a trait object, so the code in `programs` is compiled once and not for each problem.
pub(super) struct ProgramSolver<P, S>(pub S, pub PhantomData<fn(P)>);

impl<P: ProblemForPrograms, S: Program> AnySolver for ProgramSolver<P, S> {
    fn traits(&self) -> SolverTraits {
        self.0.traits(P::CHECKS_SOLUTIONS)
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

    fn judge_again(&self, problem: &dyn Any, goal: Goal, outcome: &mut Outcome) {
        if let Ok(problem) = typed::<P>(problem) {
            programs::judge_again(&ProblemAdapter(problem), goal, outcome);
        }
    }

    fn further_metrics(&self) -> Option<Vec<String>> {
        self.0.further_metrics()
    }

    fn declares(&self, name: &str) -> bool {
        self.0.declares(name)
    }

    fn check(&self, problem: &dyn Any, budget: Budget) -> Result<(), Invalid> {
        self.0.check(&ProblemAdapter(typed::<P>(problem)?), budget)
    }

    fn queue(
        &self,
        problem: &dyn Any,
        assignment: &TrialAssignment<'_>,
        pool: &mut WorkerPool,
    ) -> bool {
        // A program may ask for the cost of a solution, and nothing answers during a batch. So a
        // problem that can evaluate solutions is not batched.
        let problem = typed::<P>(problem).ok().filter(|_| !P::CHECKS_SOLUTIONS);
        let assignment = &TrialAssignment { slot_number: pool.slot_number, ..*assignment };
        let job = problem.and_then(|problem| self.0.job(&ProblemAdapter(problem), assignment));
        job.is_some_and(|job| job.queue(assignment, pool))
    }

    fn run(
        &self,
        problem: &dyn Any,
        assignment: &TrialAssignment<'_>,
        pool: &mut WorkerPool,
    ) -> Result<FinishedTrial, TrialAbort> {
        match typed::<P>(problem) {
            Ok(problem) => programs::run(&self.0, &ProblemAdapter(problem), assignment, pool),
            Err(clash) => Ok(Outcome::failed(clash.message).into()),
        }
    }
}
