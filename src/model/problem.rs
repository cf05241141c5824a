//! The two central traits: a problem and a solver.

use std::fmt::Debug;
use std::ops::{Add, Sub};
use std::sync::atomic::AtomicBool;

use super::{Invalid, Param, Params, Trial, Value};

/// What solvers minimise: `i64`, whose sums of deltas stay exact, or `f64`.
pub trait Cost:
    Copy + Debug + Default + PartialOrd + Add<Output = Self> + Sub<Output = Self> + Send + Sync
{
    fn to_f64(self) -> f64;
    /// The value itself, if this type holds whole numbers.
    fn whole(self) -> Option<i64>;
}

impl Cost for i64 {
    #[inline]
    fn to_f64(self) -> f64 {
        self as f64
    }

    #[inline]
    fn whole(self) -> Option<i64> {
        Some(self)
    }
}

impl Cost for f64 {
    #[inline]
    fn to_f64(self) -> f64 {
        self
    }

    #[inline]
    fn whole(self) -> Option<i64> {
        None
    }
}

/// One instance of a problem, with the name that the `instance` column shows.
pub struct Instance<P> {
    pub name: String,
    pub problem: P,
}

/// The final marks of a solution.
#[derive(Default)]
pub struct Score {
    pub cost: f64,
    /// Values of [`Problem::METRICS`], in order.
    pub metrics: Vec<f64>,
    /// For a sampled score: the mean cost in each of several independent, equal blocks of the
    /// sample, followed by the same for each of [`Problem::SAMPLED_METRICS`].
    pub blocks: Vec<f64>,
}

/// A drawing of a solution.
#[derive(Clone, Debug)]
pub enum Figure {
    /// A walk over the steps of a ring, from step 0.
    Ring { steps: usize, path: Vec<usize> },
    /// A table of decisions, row by row, each with the value that it gives away.
    Chart { rows: Vec<String>, columns: Vec<String>, cells: Vec<(String, f64)> },
}

/// A family of instances to solve. A value of the type is one instance.
pub trait Problem: Sized + Send + Sync + 'static {
    /// The word after `kind =`.
    const KIND: &'static str;
    /// One line for `trialgrid list`.
    const ABOUT: &'static str;
    /// Further result columns.
    const METRICS: &'static [&'static str] = &[];
    /// How many of the first metrics are means of a sample, and so have blocks.
    const SAMPLED_METRICS: usize = 0;

    type Solution: Clone;
    type Cost: Cost;

    fn params() -> Vec<Param>;

    /// The instances of one cell. Generators draw from `seed` and the parameters alone.
    fn instances(params: &Params, seed: u64) -> Result<Vec<Instance<Self>>, Invalid>;

    /// How many instances a cell will have, where that is known without making them.
    fn instance_count(_params: &Params) -> u64 {
        1
    }

    /// The content of the instance: everything that can change a trial's result, and no name.
    fn identity(&self) -> String;

    /// The part of the content from which seeds derive. Instances that share it share seeds.
    fn seed_identity(&self) -> String {
        self.identity()
    }

    /// Values for `problem.*` columns that vary by instance.
    fn features(&self) -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    /// The size against which the report plots scaling.
    fn size(&self) -> Option<f64> {
        None
    }

    /// The plain evaluator, with which every final answer is checked.
    fn cost(&self, solution: &Self::Solution) -> Self::Cost;

    /// The cost at or below which a trial is solved, if there is a notion of success.
    fn target(&self) -> Option<Self::Cost> {
        None
    }

    /// Marks a trial's final solution. Slow scoring gives up with `None` once `stop` is set.
    fn score(&self, solution: &Self::Solution, _seed: u64, _stop: &AtomicBool) -> Option<Score> {
        Some(Score { cost: self.cost(solution).to_f64(), ..Score::default() })
    }

    /// The text of the `solution` column.
    fn describe(&self, solution: &Self::Solution) -> String;

    /// Draws a solution, given as [`Problem::describe`] wrote it.
    fn figure(&self, _solution: &str) -> Option<Figure> {
        None
    }
}

/// What the harness needs to know about a configured solver.
#[derive(Clone, Copy, Debug)]
pub struct Traits {
    /// The solution does not depend on the seed.
    pub deterministic: bool,
    /// It searches, so that `budget.evaluations` and `budget.seconds` apply.
    pub searches: bool,
    /// Its search plays hands, so that `budget.hands` applies.
    pub samples: bool,
}

impl Default for Traits {
    fn default() -> Self {
        Self { deterministic: false, searches: true, samples: false }
    }
}

/// An algorithm for the problem `P`. A value of the type is one configuration.
pub trait Solver<P: Problem>: Sized + Send + Sync + 'static {
    /// The word after `kind =`.
    const KIND: &'static str;
    /// One line for `trialgrid list`.
    const ABOUT: &'static str;

    fn params() -> Vec<Param>;

    fn new(params: &Params) -> Result<Self, Invalid>;

    /// Refuses an instance that this configuration cannot work on, before anything runs.
    fn check(&self, _problem: &P) -> Result<(), Invalid> {
        Ok(())
    }

    fn traits(&self) -> Traits {
        Traits::default()
    }

    /// Searches until [`Trial::spend`] says no.
    fn solve(&self, problem: &P, trial: &mut Trial<'_, P>);
}
