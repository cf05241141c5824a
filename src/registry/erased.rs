//! Problems and solvers without their types, as the rest of the harness sees them.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use crate::model::metric::Direction;
use crate::model::{
    Budget, Control, Exposed, Figure, InputFile, Invalid, Locator, Outcome, Problem, Solver,
    Traits, Trial, Value,
};
use crate::solvers::command::{self, Command};

/// The methods of [`Problem`] that the harness calls outside a trial.
pub(crate) trait AnyProblem: Any + Send + Sync {
    /// Its identity, and that of its seeds.
    fn identities(&self) -> [String; 2];
    fn columns(&self) -> Vec<(&'static str, Value)>;
    fn scale(&self) -> Option<f64>;
    fn has_target(&self) -> bool;
    fn direction(&self) -> Direction;
    fn draw(&self, solution: &str) -> Option<Figure>;
    fn draw_as_text(&self, solution: &str) -> Option<String>;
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

    fn direction(&self) -> Direction {
        if self.maximizes() { Direction::Higher } else { Direction::Lower }
    }

    fn draw(&self, solution: &str) -> Option<Figure> {
        self.figure(solution)
    }

    fn draw_as_text(&self, solution: &str) -> Option<String> {
        self.sketch(solution)
    }
}

/// A configured solver, for the problem kind that it was registered with.
pub(crate) trait AnySolver: Send + Sync {
    fn traits(&self) -> Traits;
    /// The files that it depends on beyond its parameters.
    fn files(&self) -> &[Arc<InputFile>] {
        &[]
    }
    /// Those of them that only a thorough search of its command line finds.
    fn thoroughly_found(&self) -> &[Arc<InputFile>] {
        &[]
    }
    /// The further files that it depends on where a problem has these `params`.
    fn files_through(
        &self,
        _params: &[(String, String)],
        _: &mut dyn Locator,
    ) -> Vec<Arc<InputFile>> {
        Vec::new()
    }
    /// Whether it is known only to write the file `name`.
    fn ignores(&self, _name: &str) -> bool {
        false
    }
    /// Fits a stored trial to a harmless change of its problem. `wall` is the time that it took.
    fn judge_again(&self, _problem: &dyn Any, _: &mut Outcome, _: Budget, _wall: Duration) {}
    /// The metrics that it reports beyond the problem's own. `None` if only running it can tell.
    fn further_metrics(&self) -> Option<Vec<String>> {
        Some(Vec::new())
    }
    fn check(&self, problem: &dyn Any, budget: Budget) -> Result<(), Invalid>;
    /// `None` if the trial was interrupted.
    fn run(
        &self,
        problem: &dyn Any,
        seed: u64,
        budget: Budget,
        control: Control<'_>,
    ) -> Option<Outcome>;
}

pub(super) struct Pair<P, S>(pub S, pub PhantomData<fn(P)>);

/// The instance as the type that its solver was registered with.
fn typed<P: Problem>(problem: &dyn Any) -> Result<&P, Invalid> {
    let clash = "two problem types are registered under this kind; rename one";
    problem.downcast_ref().ok_or_else(|| Invalid::new("kind", clash))
}

impl<P: Problem, S: Solver<P>> AnySolver for Pair<P, S> {
    fn traits(&self) -> Traits {
        self.0.traits()
    }

    fn check(&self, problem: &dyn Any, _: Budget) -> Result<(), Invalid> {
        self.0.check(typed(problem)?)
    }

    fn run(
        &self,
        problem: &dyn Any,
        seed: u64,
        budget: Budget,
        control: Control<'_>,
    ) -> Option<Outcome> {
        let problem = match typed(problem) {
            Ok(problem) => problem,
            Err(clash) => return Some(Outcome::failed(clash.message)),
        };
        let mut trial = Trial::new(problem, seed, budget, control);
        self.0.solve(problem, &mut trial);
        trial.finish()
    }
}

pub(super) struct Program<P>(pub Command, pub PhantomData<fn(P)>);

impl<P: Exposed> AnySolver for Program<P> {
    fn traits(&self) -> Traits {
        self.0.traits()
    }

    fn files(&self) -> &[Arc<InputFile>] {
        &self.0.tracked.files
    }

    fn thoroughly_found(&self) -> &[Arc<InputFile>] {
        &self.0.tracked.files[self.0.tracked.plainly_found..]
    }

    fn files_through(
        &self,
        params: &[(String, String)],
        locator: &mut dyn Locator,
    ) -> Vec<Arc<InputFile>> {
        self.0.files_through(params, locator)
    }

    fn ignores(&self, name: &str) -> bool {
        self.0.tracked.ignores(name)
    }

    fn judge_again(
        &self,
        problem: &dyn Any,
        outcome: &mut Outcome,
        budget: Budget,
        wall: Duration,
    ) {
        if let Ok(problem) = typed::<P>(problem) {
            command::judge_again(problem, outcome, budget, wall);
        }
    }

    fn further_metrics(&self) -> Option<Vec<String>> {
        self.0.further_metrics()
    }

    fn check(&self, problem: &dyn Any, budget: Budget) -> Result<(), Invalid> {
        self.0.words(typed::<P>(problem)?, 1, budget).map(drop)
    }

    fn run(
        &self,
        problem: &dyn Any,
        seed: u64,
        budget: Budget,
        control: Control<'_>,
    ) -> Option<Outcome> {
        match typed::<P>(problem) {
            Ok(problem) => self.0.run(problem, seed, budget, control.interrupt),
            Err(clash) => Some(Outcome::failed(clash.message)),
        }
    }
}
