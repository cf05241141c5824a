//! The types that connect a problem with a *program*: a solver that is a command or a Python
//! function.
//!
//! The module `programs` runs such solvers. It gets the instance from a [`ProblemForPrograms`], and
//! parses the program's output into a [`Reply`]. While an experiment is planned, it finds the
//! program's files through a [`FileLocator`].

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Checkout, Details, Goal, InputFile, Invalid, Outcome, Problem, Status, Value};
use crate::older_formats::{Calling, Tracking};
use crate::secrets::Secrets;

/// What a program reported.
#[derive(Debug, Default, PartialEq)]
pub struct Reply {
    pub status: Option<Status>,
    pub cost: Option<f64>,
    pub evaluations: Option<u64>,
    pub solution: String,
    /// The name and value of each further metric.
    pub extras: Vec<(String, f64)>,
    pub trace: Vec<TracePoint>,
    pub details: Details,
}

impl Reply {
    /// Whether the reply holds no result. Texts and curves alone do not count as one.
    pub fn is_empty(&self) -> bool {
        let Self { status, cost, evaluations, solution, extras, .. } = self;
        (status, cost, evaluations) == (&None, &None, &None)
            && solution.is_empty()
            && extras.is_empty()
    }
}

impl Outcome {
    /// Converts a program's reply. A reply without a status counts as `Finished`.
    pub(crate) fn of_reply(reply: Reply) -> Self {
        let Reply { status, cost, evaluations, solution, extras, trace, details } = reply;
        let status = status.unwrap_or(Status::Finished);
        let trace = trace.iter().map(|point| (point.evaluations, point.cost)).collect();
        // This only supplies empty values for the remaining fields.
        let empty = Self::failed(String::new());
        Self { status, cost, evaluations, solution, extras, trace, details, ..empty }
    }
}

/// A cost that a program reported during its search, and when it was reached.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TracePoint {
    pub evaluations: u64,
    pub cost: f64,
    /// The time since the start of the trial; NaN if that is not known.
    pub seconds: f64,
}

/// A problem that programs can work on: it describes its instance to them, and judges their
/// replies.
pub trait ProblemForPrograms: Problem {
    /// Whether trialgrid understands its solutions, and so works out their cost itself.
    const CHECKS_SOLUTIONS: bool = true;
    /// The extension of the instance file that trialgrid writes for programs, if it writes one.
    const FILE_EXTENSION: Option<&'static str> = None;

    /// The text of the instance file that trialgrid writes for programs.
    fn file_text(&self) -> String {
        String::new()
    }

    /// Whether programs must get [`Self::file_text`] even though the instance was read from a file.
    fn needs_rewriting(&self) -> bool {
        false
    }

    /// The values that a command can name in braces.
    fn placeholders(&self) -> Vec<(String, String)>;

    /// The instance as it is sent to a worker, a process that runs many trials: a description, or
    /// the path of its file.
    fn as_json(&self) -> Option<serde_json::Value>;

    /// The entries of the problem's `params` table, which are passed on to its solvers.
    fn own_params(&self) -> &[(String, Value)] {
        &[]
    }

    /// Reads what [`Problem::describe`] writes, and refuses what is no solution of this instance.
    fn read_solution(&self, text: &str) -> Result<Self::Solution, String>;

    /// Whether a solution that a program has had evaluated may become its answer.
    fn allows(&self, _solution: &Self::Solution) -> bool {
        true
    }

    /// Checks a reply as far as the problem can, and sets its status and cost.
    fn judge(&self, goal: Goal, reply: &mut Reply) -> Result<(), String>;
}

/// The signature, source files and environment of a Python function. They are stored with the
/// results, so that opening a results directory runs no code.
#[derive(Clone, Serialize, Deserialize)]
pub struct FunctionInfo {
    /// The names of the arguments that can be passed by keyword.
    pub arguments: Vec<String>,
    /// The names in `arguments` that have no default.
    pub required: Vec<String>,
    /// Whether the function has a `**` argument.
    pub takes_any: bool,
    /// The function's source file and the local modules that it imports.
    pub files: Vec<String>,
    /// The folders of PYTHONPATH in which some of `files` were found.
    pub roots: Vec<String>,
    /// The interpreter as the experiment names it, if it does.
    #[serde(default)]
    pub python: Option<String>,
    /// The path at which the interpreter was found. It is empty if that was on another machine.
    pub executable: PathBuf,
    /// The versions of Python, of the packages that the function imports, and of their
    /// requirements.
    pub packages: BTreeMap<String, String>,
}

impl FunctionInfo {
    /// The key of a function has this, if its solver sets PYTHONPATH.
    pub const OWN_PATH: &str = " with PYTHONPATH=";

    /// Whether the signature spells out `argument`.
    pub fn names(&self, argument: &str) -> bool {
        self.arguments.iter().any(|name| name == argument)
    }

    /// Whether `argument` can be passed, by its name or through `**`.
    pub fn takes(&self, argument: &str) -> bool {
        self.takes_any || self.names(argument)
    }
}

/// Finds and digests the files that a program depends on.
pub trait FileLocator {
    /// Where relative paths start, and commands run.
    fn folder(&self) -> &Path;

    /// The checkout in which [`FileLocator::folder`] lies, with the experiment's own folder.
    fn checkout(&self) -> Option<(&Checkout, &Path)> {
        None
    }

    /// The folders in which Python is to look for modules first.
    fn python_path(&self, _is_for_command: bool) -> &[String] {
        &[]
    }

    /// The rule by which a command line is searched for files. Older results have an older rule.
    fn tracking(&self) -> Tracking;

    /// The rule by which a command gets its parameters. Older results have an older rule.
    fn calling(&self) -> Calling;

    fn secrets(&self) -> Arc<Secrets>;

    /// Returns the description that is cached under `key`, or else calls `probe` and caches that.
    fn function(
        &mut self,
        key: &str,
        probe: &mut dyn FnMut() -> Result<FunctionInfo, Invalid>,
    ) -> Result<Arc<FunctionInfo>, Invalid>;

    /// Returns the facts about the instances of a Python class that are cached under `key`, or else
    /// calls `examine` and caches those.
    fn class_facts(
        &mut self,
        key: &str,
        examine: &mut dyn FnMut() -> Result<serde_json::Value, Invalid>,
    ) -> Result<Arc<serde_json::Value>, Invalid>;

    /// Finds the executable `name`, on PATH or in the folder.
    fn program(&mut self, name: &str) -> Result<Arc<InputFile>, String>;

    /// The file called `name`, if there is one.
    fn file(&mut self, name: &str) -> Option<Arc<InputFile>>;

    /// The source of a Python module that is not installed, but lies in the folder, in one of
    /// `subfolders` or on PYTHONPATH.
    fn python_module(&mut self, name: &str, subfolders: &[String]) -> Vec<Arc<InputFile>>;
}
