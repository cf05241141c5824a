//! Runs solvers that are other programs: commands, workers and Python functions.
//!
//! In comes a trial (a [`TrialAssignment`]: an instance, a seed and a budget). Out comes its
//! result, along with the files that the program was seen to use. A command is started once for
//! each trial. A worker stays alive and gets its trials as JSON lines, and a Python function runs
//! on a worker that trialgrid supplies. Each runs under a supervisor, a helper process that
//! enforces the limits.
//!
//! Start with [`Program`] and [`run`] in this file, and then read `command/trial.rs`.
//!
//! - `command`, `python`: the two kinds of solver. `settings` has the keys that they share.
//! - `class`: a problem that is the user's Python class, which a worker serves to any solver.
//! - `problem`: what this module needs from a problem, without its type. `evaluator` is the typed
//!   part of evaluating a worker's solutions.
//! - `worker`: one trial on a worker.
//! - `worker_pool`: the supervisors and workers that one thread keeps between trials.
//! - `supervisor`: the helper process, and the thread's handle to it.
//! - `reply`: parses what a program prints. `finish` turns that into the trial's outcome.
//! - `tracked`, `mentions`: the files whose digests are part of a trial's id.
//! - `foreign_code`: notices when a trial of one git revision runs the code of another.
//! - `folder`, `instance_files`, `scratch`: a trial's own folder, the file that stands for an
//!   instance, and temporary folders.

mod class;
mod command;
mod evaluator;
mod finish;
mod folder;
mod foreign_code;
mod instance_files;
mod mentions;
mod problem;
mod python;
pub mod reply;
mod scratch;
mod settings;
mod supervisor;
mod tracked;
mod worker;
mod worker_pool;

pub use class::{JudgedByClass, PythonProblem, run_judged, run_search};
pub use command::{CommandSolver, placeholders_of};
pub use finish::judge_again;
pub use foreign_code::RevisionCode;
pub use mentions::Mentions;
pub use problem::{ProblemAdapter, ProgramProblem};
pub use python::PythonSolver;
pub use python::installed::{InstalledPackages, has_module};
pub use python::interpreter::{default_interpreter, interpreter_of};
pub use scratch::{Scratch, is_scratch};
pub use supervisor::{ProcessObservation, SeenPaths};
pub use tracked::Tracked;
pub use worker_pool::{BatchProgress, NextTrial, WorkerPool};

use self::settings::ProgramSettings;
use self::worker::WorkerJob;
use crate::error::Error;
use crate::model::{
    Budget, FileLocator, FinishedTrial, InputFile, InstanceSource, Invalid, Param, Params,
    SolverTraits, TrialAbort, TrialAssignment, Value,
};

/// The names under which every program gets its trial. No parameter may have one of them.
const BUILT_IN: [&str; 4] = ["seed", "instance", "evaluations", "seconds"];

/// A kind of solver that runs outside trialgrid. A value of the type is one configuration.
pub trait Program: Sized + Send + Sync + 'static {
    /// The word after `kind =`.
    const KIND: &'static str;
    /// One line for `trialgrid list`.
    const ABOUT: &'static str;

    /// Declares the keys that this kind of solver can have in an experiment file. One of them is
    /// itself called `params`, and holds the values for the user's program.
    fn params() -> Vec<Param>;

    /// Reads and checks one configuration. `locator` finds and digests the files that it names.
    fn new(params: &Params, locator: &mut dyn FileLocator) -> Result<Self, Invalid>;

    /// Adjusts the solver's other keys for a configuration in which the parameter `name` has no
    /// value.
    fn leave_out(_params: &mut Params, _name: &str) {}

    /// Says how the runner must treat this solver. `checks_solutions` is
    /// [`ProgramProblem::checks_solutions`] of its problem.
    fn traits(&self, checks_solutions: bool) -> SolverTraits;

    /// The files whose digests are part of its trials' ids.
    fn tracked(&self) -> &Tracked;

    fn settings(&self) -> &ProgramSettings;

    /// Returns the metrics that it can report beyond the standard ones, or `None` if only running
    /// it can tell.
    fn further_metrics(&self) -> Option<Vec<String>>;

    /// Whether the program is seen to have the parameter `name`, as in a function's signature.
    fn declares(&self, _name: &str) -> bool {
        false
    }

    /// Returns what a problem's `params` add to the ids of this solver's trials.
    fn param_dependencies(
        &self,
        params: &[(String, Value)],
        locator: &mut dyn FileLocator,
    ) -> ParamDependencies;

    /// Refuses an instance that the program cannot be called for, before anything runs.
    fn check(&self, problem: &dyn ProgramProblem, budget: Budget) -> Result<(), Invalid>;

    /// Returns what to send to the solver's worker for a trial, or `None` if it has no worker.
    fn job(
        &self,
        problem: &dyn ProgramProblem,
        assignment: &TrialAssignment<'_>,
    ) -> Option<WorkerJob<'_>>;

    /// Runs one trial on the processes in `pool`. Callers use the free function [`run`], which
    /// wraps this.
    fn run(
        &self,
        problem: &dyn ProgramProblem,
        assignment: &TrialAssignment<'_>,
        pool: &mut WorkerPool,
    ) -> Result<FinishedTrial, TrialAbort>;
}

/// Runs one trial of `program`, which gets the instance as a file if the problem has a file format.
/// Secrets are removed from the outcome, and its status is set by the experiment's goal, which says
/// what cost counts as a success.
pub fn run(
    program: &impl Program,
    problem: &dyn ProgramProblem,
    assignment: &TrialAssignment<'_>,
    pool: &mut WorkerPool,
) -> Result<FinishedTrial, TrialAbort> {
    if let Some(why) = program.settings().secrets.missing_value_error() {
        return Err(Error::Input(why).into());
    }
    let path = pool.instance_files.path(problem, assignment.instance)?;
    let instance = InstanceSource { handed_out: path.as_deref(), ..assignment.instance };
    let placed = TrialAssignment { instance, slot_number: pool.slot_number, ..*assignment };
    let mut finished = program.run(problem, &placed, pool)?;
    program.settings().make_publishable(&mut finished.outcome);
    problem.apply_goal(assignment.goal, &mut finished.outcome);
    Ok(finished)
}

/// What a problem's `params` add to the ids of a program's trials.
#[derive(Clone, Default)]
pub struct ParamDependencies {
    /// The files that the `params` name.
    pub files: Vec<std::sync::Arc<InputFile>>,
    /// The `params` as JSON, if the instance's identity does not already determine how they are
    /// passed.
    pub passed_as: Option<String>,
}

/// Returns the problem's facts about the instance (named whole numbers that describe it), in the
/// same form as `params`.
fn facts_of(problem: &dyn ProgramProblem) -> Vec<(String, Value)> {
    problem.facts().into_iter().map(|(name, value)| (name.to_owned(), value.into())).collect()
}

/// Converts named values to a JSON object. If a name occurs twice, the first counts.
fn json_of<'a>(
    values: impl IntoIterator<Item = &'a (String, Value)>,
) -> serde_json::Map<String, serde_json::Value> {
    let mut map = serde_json::Map::new();
    for (name, value) in values {
        map.entry(name).or_insert_with(|| value.to_json());
    }
    map
}

/// Returns the error for a parameter whose `name` is reserved. It is reported at `key`.
fn reserved(key: &'static str, name: &str) -> Invalid {
    let advice = match name {
        "seed" => "rename it, or leave it out: each trial gets a seed, and `trials` says how many",
        _ => "rename it",
    };
    Invalid::new(key, format!("`{name}` in `params` is a name that trialgrid uses; {advice}"))
}
