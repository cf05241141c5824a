//! The types and traits that problems, solvers and the rest of trialgrid share. Much of this module
//! is the public API.
//!
//! A *trial* is one seeded run of a solver on one instance of a problem. A *cell* is one
//! combination of the parameter values in an experiment. A *program* is a solver outside this
//! process: a command or a Python function. A trial comes in as a [`TrialAssignment`], and goes out
//! as an [`Outcome`]. Read `problem`, `solver` and `trial` first.
//!
//! - `problem`, `solver`: the two main traits. `solver_traits` describes a configured solver.
//! - `capabilities`: the traits by which a problem can use the built-in solvers.
//! - `program`, `checkable`: what a problem offers to programs, and how their answers are checked.
//! - `assignment`, `limits`, `goal`: a trial's input, its budget, and what counts as success.
//! - `trial`, `trace`, `recorder`: a running trial, the history of its answers, and its curves.
//! - `pruning`: the rule by which a tuning stops a hopeless training.
//! - `outcome`: the result of a trial. `figure` is a drawing of a solution.
//! - `param_declaration`, `param_kind`: how parameters are declared.
//! - `param_values`, `value`, `dotted_key`: the parameters of one cell, and their keys.
//! - `param_check`: finds code that reads a parameter that it does not declare.
//! - `metric`, `metric_name`, `direction`, `meter`: what the numbers in the results mean.
//! - `input_file`, `instance_file`, `best_known`: the files that an experiment names.

mod assignment;
mod best_known;
mod capabilities;
mod checkable;
pub mod checkout;
mod direction;
mod dotted_key;
pub mod figure;
mod goal;
mod input_file;
mod instance_file;
mod limits;
mod meter;
pub mod metric;
pub mod metric_name;
pub mod needs;
mod nested_numbers;
mod outcome;
mod param_check;
mod param_declaration;
mod param_kind;
mod param_values;
mod problem;
mod program;
mod pruning;
mod recorder;
mod solver;
mod solver_traits;
mod trace;
mod trial;
mod value;

pub use assignment::{
    FinishedTrial, InstanceSource, LOG_FILE, PeakMemory, Spent, TrialAbort, TrialAssignment,
    TrialId, Usage, remove_folder, running_log,
};
pub use best_known::BestKnown;
pub use capabilities::{
    Attributes, Branch, Breeding, Candidate, Candidates, Choice, Continuous, Energy, Given,
    Membership, Neighbours, Prospect, Sampler, Stage, Tree,
};
pub use checkable::{Checkable, is_better_beyond_rounding, judge_by_solution};
pub use checkout::Checkout;
pub use dotted_key::ParamKey;
pub use figure::Figure;
pub use goal::Goal;
pub use input_file::{
    FileStamp, InputFile, code_of, find_on_path, has_ending, has_ending_of_code,
    has_ending_of_product, has_ending_of_settings, is_executable, is_python, is_python_interpreter,
};
pub use instance_file::InstanceFile;
pub use limits::{Alarm, Budget, Control, ReplayClock};
pub use meter::{Clock, Meter};
pub use metric::Metric;
pub(crate) use nested_numbers::{MOST_EXTRAS, NOT_FINITE, add_nested_numbers};
pub use outcome::{DRAWING, Details, OVER_BUDGET, Outcome, RecordedCurve, Status, Successes};
pub use param_check::{DeclaredParams, FirstParamMistake, SharedKeys};
pub(crate) use param_declaration::Impact;
pub use param_declaration::Param;
pub use param_kind::Kind;
pub use param_values::{Invalid, Params};
pub use problem::{
    Cost, Instance, Problem, Samples, Score, SuiteEntry, cost_direction, minimised_cost, shown_cost,
};
pub use program::{FileLocator, FunctionInfo, ProblemForPrograms, Reply, TracePoint};
pub use pruning::{CurveLevels, PruningRule};
pub use recorder::Recorder;
pub use solver::Solver;
pub use solver_traits::{BudgetUse, ExecutionMode, SolverTraits};
pub use trace::LONGEST_EXACT_TRACE;
pub use trial::Trial;
pub(crate) use trial::agree;
pub use value::{FileList, PointDisplay, Value};
