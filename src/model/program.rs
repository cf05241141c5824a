//! What a problem and the harness offer to a solver that is another program.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Details, Goal, InputFile, Invalid, Problem, Status, Value};
use crate::older_formats::{Calling, Tracking};
use crate::secrets::Secrets;

/// What a program reported.
#[derive(Debug, Default, PartialEq)]
pub struct Reply {
    pub status: Option<Status>,
    pub cost: Option<f64>,
    pub evaluations: Option<u64>,
    pub solution: String,
    pub extras: Vec<(String, f64)>,
    pub trace: Vec<TracePoint>,
    pub details: Details,
}

impl Reply {
    /// Whether it has no result. Text and curves alone are none.
    pub fn is_empty(&self) -> bool {
        let Self { status, cost, evaluations, solution, extras, .. } = self;
        (status, cost, evaluations) == (&None, &None, &None)
            && solution.is_empty()
            && extras.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TracePoint {
    pub evaluations: u64,
    pub cost: f64,
    /// Since the start of the trial; NaN if that is not known.
    pub seconds: f64,
}

/// A problem that can be put to a program.
pub trait Exposed: Problem {
    /// Whether trialgrid understands its solutions, and so works out their cost itself.
    const CHECKS_SOLUTIONS: bool = true;
    /// That of the file which stands for an instance, if trialgrid hands one out.
    const FILE_EXTENSION: Option<&'static str> = None;

    /// The text of that file.
    fn file_text(&self) -> String {
        String::new()
    }

    /// Whether the file that it was read from will not do in its place.
    fn needs_rewriting(&self) -> bool {
        false
    }

    /// The values that a command can name in braces.
    fn placeholders(&self) -> Vec<(String, String)>;

    /// The instance as a worker gets it: a description, or the path of its file.
    fn as_json(&self) -> Option<serde_json::Value>;

    /// The `params` that the experiment gives it, for its solvers.
    fn own_params(&self) -> &[(String, Value)] {
        &[]
    }

    /// Reads what [`Problem::describe`] writes, and refuses what is no solution of this instance.
    fn read_solution(&self, text: &str) -> Result<Self::Solution, String>;

    /// Checks a reply as far as the problem can, and sets its status and cost.
    fn judge(&self, goal: Goal, reply: &mut Reply) -> Result<(), String>;
}

/// What Python has said about a function. It is stored, so that opening a directory runs no code.
#[derive(Clone, Serialize, Deserialize)]
pub struct Function {
    /// The names that can be keywords, and those of them that have no default.
    pub arguments: Vec<String>,
    pub required: Vec<String>,
    /// It has a `**` argument.
    pub takes_any: bool,
    /// Its own file and the local modules that it imports.
    pub files: Vec<String>,
    /// The folders of PYTHONPATH in which some of them were found.
    pub roots: Vec<String>,
    /// The interpreter as the experiment names it, if it does, and as it was found.
    #[serde(default)]
    pub python: Option<String>,
    pub executable: PathBuf,
    /// The versions of Python, of the packages that it imports, and of those that they require.
    pub packages: BTreeMap<String, String>,
}

impl Function {
    pub fn names(&self, argument: &str) -> bool {
        self.arguments.iter().any(|own| own == argument)
    }

    pub fn takes(&self, argument: &str) -> bool {
        self.takes_any || self.names(argument)
    }
}

/// Finds and digests the files that a command depends on.
pub trait Locator {
    /// Where relative paths start, and commands run.
    fn folder(&self) -> &Path;

    fn tracking(&self) -> Tracking;

    fn calling(&self) -> Calling;

    fn secrets(&self) -> Arc<Secrets>;

    /// What `probe` finds out, or has found out before under this `key`.
    fn function(
        &mut self,
        key: &str,
        probe: &mut dyn FnMut() -> Result<Function, Invalid>,
    ) -> Result<Arc<Function>, Invalid>;

    fn program(&mut self, name: &str) -> Result<Arc<InputFile>, String>;

    /// The file called `name`, if there is one.
    fn file(&mut self, name: &str) -> Option<Arc<InputFile>>;

    /// The source of a Python module that is not installed, but lies in the folder, in one of
    /// `subfolders` or on PYTHONPATH.
    fn python_module(&mut self, name: &str, subfolders: &[String]) -> Vec<Arc<InputFile>>;
}
