//! The trait [`Problem`], and the types that its methods take and return.
//!
//! The rest of trialgrid knows no particular problem. All that it needs, from instances and costs
//! to the names of samples and the drawing of a solution, comes through this trait. A *cell* is one
//! combination of the parameter values in an experiment's `[[problem]]` table.

use std::fmt::Debug;
use std::ops::{Add, Sub};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::metric::Direction;
use super::{Figure, InputFile, Invalid, Metric, Param, Params, Value};

/// What solvers minimise: `i64`, whose sums of deltas stay exact, or `f64`.
pub trait Cost:
    Sealed + Copy + Debug + Default + PartialOrd + Add<Output = Self> + Sub<Output = Self>
{
    /// The value as the result files hold it.
    fn to_f64(self) -> f64;
    /// The value itself, if this type holds whole numbers.
    fn whole(self) -> Option<i64>;
}

/// Not exported, so that no other type can be a [`Cost`].
pub trait Sealed: Send + Sync {}
impl Sealed for i64 {}
impl Sealed for f64 {}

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
    pub(crate) name: String,
    pub(crate) problem: P,
    /// The file that the instance was read from.
    pub(crate) origin: Option<Arc<InputFile>>,
    pub(crate) warnings: Vec<String>,
}

impl<P> Instance<P> {
    /// Names an instance. The name has no effect on the ids or seeds of trials.
    pub fn new(name: impl Into<String>, problem: P) -> Self {
        Self { name: name.into(), problem, origin: None, warnings: Vec::new() }
    }

    /// Adds a warning that the user gets when an experiment with this instance is planned.
    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    /// The instance without its name.
    pub fn into_problem(self) -> P {
        self.problem
    }
}

/// The cost and the further metrics of a trial's final solution.
#[derive(Default)]
pub struct Score {
    pub(crate) cost: f64,
    pub(crate) metrics: Vec<f64>,
    /// For a sampled score: the mean cost in each of several independent, equal blocks of the
    /// sample, followed by the block means of each sampled metric. The sampled metrics must come
    /// first in `metrics`.
    pub(crate) blocks: Vec<f64>,
}

impl Score {
    /// The cost, and the values of the further metrics in order; NaN for one that does not apply.
    pub fn new(cost: f64, metrics: Vec<f64>) -> Self {
        // Processors differ in the sign of a NaN that they compute, and results must not.
        let metrics = metrics
            .into_iter()
            .map(|value| if value.is_nan() { f64::NAN } else { value })
            .collect();
        Self { cost, metrics, blocks: Vec::new() }
    }
}

/// Names the random draws on which a noisy problem judges a solution, such as hands of blackjack.
#[derive(Clone, Copy, PartialEq)]
pub struct Samples {
    /// The key that limits how many a search draws: `budget.`, then a noun in the plural.
    pub budget_key: &'static str,
    /// One line for `trialgrid list`.
    pub help: &'static str,
}

impl Samples {
    /// The plural noun for the samples, which is also the name of their result column.
    pub fn noun(self) -> &'static str {
        self.budget_key.trim_start_matches("budget.")
    }
}

/// An instance's place in a numbered suite of benchmark functions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SuiteEntry {
    pub(crate) suite: &'static str,
    pub(crate) group: &'static str,
    pub(crate) function: u32,
    pub(crate) instance: u32,
}

impl SuiteEntry {
    /// `group` names the functions that share a difficulty, and that the report shows together.
    pub fn new(suite: &'static str, group: &'static str, function: u32, instance: u32) -> Self {
        Self { suite, group, function, instance }
    }
}

/// A family of instances to solve. A value of the type is one instance.
pub trait Problem: Sized + Send + Sync + 'static {
    /// The word after `kind =`.
    const KIND: &'static str;
    /// Other spellings of [`Problem::KIND`].
    const ALIASES: &'static [&'static str] = &[];
    /// One line for `trialgrid list`.
    const ABOUT: &'static str;
    /// The parameter that says how many instances are generated from the seed, if there is one.
    /// Stopping rules and tuning then draw fresh instances.
    const GENERATES: Option<&'static str> = None;
    /// The names of further result columns. Whether more or less is better is guessed from each
    /// name, and is otherwise less. [`Problem::declared_metrics`] can state it instead.
    const METRICS: &'static [&'static str] = &[];
    /// What a search draws, if its fitness can be noisy.
    #[doc(hidden)]
    const SAMPLES: Option<Samples> = None;
    /// Whether the problem picks a trial's answer itself, through [`Problem::take_answer`], since
    /// the solution with the lowest cost may not be allowed. What a solver offers is then ignored.
    #[doc(hidden)]
    const PICKS_ANSWER: bool = false;
    /// The name of the entry in [`Problem::facts`] that is the size, for reading trials.csv back.
    const SIZE_FEATURE: Option<&'static str> = None;

    /// An answer to an instance.
    type Solution: Clone;
    /// `i64` or `f64`; lower is better.
    type Cost: Cost;

    /// The keys of its `[[problem]]` table.
    fn params() -> Vec<Param>;

    /// Further result columns with their meanings, in the order of the values of a [`Score`].
    /// An entry named `cost` is no further column: it says how the cost is compared, which stays
    /// minimised.
    fn declared_metrics() -> Vec<Metric> {
        Metric::from_names(Self::METRICS)
    }

    /// The instances of one cell. Generators draw from `seed` and the parameters alone.
    fn instances(params: &Params, seed: u64) -> Result<Vec<Instance<Self>>, Invalid>;

    /// The content of the instance: everything that can change a trial's result, and no name.
    fn identity(&self) -> String;

    /// The part of the content from which seeds derive. Instances that share it share seeds.
    fn seed_identity(&self) -> String {
        self.identity()
    }

    /// Whole numbers that describe the instance. Each is a `problem.*` column, a placeholder for
    /// commands, and an argument that a Python function can name.
    fn facts(&self) -> Vec<(&'static str, i64)> {
        Vec::new()
    }

    /// Values for `problem.*` columns that vary by instance.
    #[doc(hidden)]
    fn features(&self) -> Vec<(&'static str, Value)> {
        self.facts().into_iter().map(|(name, value)| (name, value.into())).collect()
    }

    /// The size against which the report plots scaling, and by which `per_size` multiplies.
    fn size(&self) -> Option<f64> {
        None
    }

    /// The plain evaluator, with which every final answer is checked.
    fn cost(&self, solution: &Self::Solution) -> Self::Cost;

    /// Returns the solution and the cost of the latest evaluation, once, if it is the best allowed
    /// one so far. The trial asks after each evaluation.
    #[doc(hidden)]
    fn take_answer(&self) -> Option<(Self::Cost, Self::Solution)> {
        None
    }

    /// The cost at or below which a trial is solved, if there is a notion of success.
    fn target(&self) -> Option<Self::Cost> {
        None
    }

    /// The costs for which the analysis asks when each trial first reached them, unless
    /// `[analysis]` names others.
    fn usual_targets() -> Vec<f64> {
        Vec::new()
    }

    /// The instance's numbers in a published suite, which the report and IOHprofiler files then
    /// use.
    fn suite_entry(&self) -> Option<SuiteEntry> {
        None
    }

    /// The share by which a solution of this cost is worse than the instance's `best_known` value.
    /// A problem overrides it if published values measure something other than its cost.
    fn gap(&self, cost: f64, best_known: f64) -> Option<f64> {
        Some(cost_direction(self).gap(cost, best_known))
    }

    /// The best known value, if the instance itself knows one. A `best_known` file overrides it.
    #[doc(hidden)]
    fn best_known(&self) -> Option<f64> {
        None
    }

    /// Whether the results show the negative of [`Problem::cost`], so that higher is better there.
    /// Solvers in Rust minimise all the same, and [`Problem::target`] is in their terms.
    #[doc(hidden)]
    fn maximizes(&self) -> bool {
        false
    }

    /// Scores a trial's final solution. A noisy problem measures it afresh here, from the trial's
    /// seed. Slow scoring gives up with `None` once `stop` is set.
    fn score(&self, solution: &Self::Solution, _seed: u64, _stop: &AtomicBool) -> Option<Score> {
        Some(Score { cost: shown_cost(self, self.cost(solution)), ..Score::default() })
    }

    /// The text of the `solution` column.
    fn describe(&self, solution: &Self::Solution) -> String;

    /// Draws a solution, given as [`Problem::describe`] wrote it.
    fn figure(&self, _solution: &str) -> Option<Figure> {
        None
    }

    /// Like [`Problem::figure`], but draws in lines of text, for the terminal.
    #[doc(hidden)]
    fn sketch(&self, _solution: &str) -> Option<String> {
        None
    }
}

/// Whether a lower or a higher cost is better in the results.
pub fn cost_direction(problem: &impl Problem) -> Direction {
    if problem.maximizes() { Direction::Higher } else { Direction::Lower }
}

/// Converts a cost that the results show to the one that solvers minimise.
pub fn minimised_cost(problem: &impl Problem, shown: f64) -> f64 {
    cost_direction(problem).badness(shown)
}

/// Converts a cost that solvers minimise to the one that the results show.
pub fn shown_cost(problem: &impl Problem, cost: impl Cost) -> f64 {
    cost_direction(problem).badness(cost.to_f64())
}
