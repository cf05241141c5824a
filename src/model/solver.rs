//! The trait of a solver.

use super::{Invalid, Param, Params, Problem, Trial};

/// What the harness needs to know about a configured solver.
#[derive(Clone, Copy, Debug)]
pub struct Traits {
    /// The solution does not depend on the seed.
    pub deterministic: bool,
    /// Whether `budget.evaluations`, the limits on time and a budget of samples apply.
    pub counts: bool,
    pub timed: bool,
    pub samples: bool,
    /// It is another program, and whether that is given the seed.
    pub external: bool,
    pub takes_seed: bool,
    /// It runs on a worker, and so gets its `params` with their types and not as text.
    pub has_worker: bool,
    /// One process does many of its trials, so that one may leave something for the next.
    pub keeps_state: bool,
    /// It counts evaluations, and gets a default budget of them if it has no limit at all.
    pub needs_limit: bool,
    /// It is built in, and records curves.
    pub records: bool,
}

impl Default for Traits {
    fn default() -> Self {
        Self {
            deterministic: false,
            counts: true,
            timed: true,
            samples: false,
            external: false,
            takes_seed: false,
            has_worker: false,
            keeps_state: false,
            needs_limit: true,
            records: false,
        }
    }
}

/// An algorithm for the problem `P`. A value of the type is one configuration.
pub trait Solver<P: Problem>: Sized + Send + Sync + 'static {
    /// The word after `kind =`.
    const KIND: &'static str;
    /// One line for `trialgrid list`.
    const ABOUT: &'static str;

    /// The keys of its `[[solver]]` table.
    fn params() -> Vec<Param>;

    /// The configuration of one cell.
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

    #[doc(hidden)]
    fn traits(&self) -> Traits {
        Traits { deterministic: self.is_deterministic(), ..Traits::default() }
    }

    /// Searches until [`Trial::spend`] says no.
    fn solve(&self, problem: &P, trial: &mut Trial<'_, P>);
}
