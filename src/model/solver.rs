//! The trait [`Solver`], which the built-in algorithms and those of library users implement.
//!
//! The planner builds one solver value for each combination of the parameter values in a
//! `[[solver]]` table. The runner then calls `solve` on it once for each trial, from many threads.

use super::{Invalid, Param, Params, Problem, SolverTraits, Trial};

/// An algorithm for the problem `P`. A value of the type is one configuration.
pub trait Solver<P: Problem>: Sized + Send + Sync + 'static {
    /// The word after `kind =`.
    const KIND: &'static str;
    /// One line for `trialgrid list`.
    const ABOUT: &'static str;

    /// The keys of its `[[solver]]` table.
    fn params() -> Vec<Param>;

    /// Builds the solver for one combination of parameter values.
    fn new(params: &Params) -> Result<Self, Invalid>;

    /// Refuses an instance that this configuration cannot work on, before anything runs.
    fn check(&self, _problem: &P) -> Result<(), Invalid> {
        Ok(())
    }

    /// Whether the result is the same for every seed. The analysis then takes it as a constant.
    fn is_deterministic(&self) -> bool {
        false
    }

    /// What the user should know before it runs on an instance.
    #[doc(hidden)]
    fn notices(&self, _problem: &P) -> Vec<String> {
        Vec::new()
    }

    /// Describes this configuration to the planner and the runner.
    #[doc(hidden)]
    fn traits(&self) -> SolverTraits {
        SolverTraits { deterministic: self.is_deterministic(), ..SolverTraits::default() }
    }

    /// Runs one trial. It must hand its solutions to `trial`, and return once [`Trial::spend`]
    /// gives `false`.
    fn solve(&self, problem: &P, trial: &mut Trial<'_, P>);
}
