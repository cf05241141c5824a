//! What a problem and the harness offer to a solver that is another program.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{InputFile, Problem, Status};

/// What a program reported.
#[derive(Debug, Default, PartialEq)]
pub struct Reply {
    pub status: Option<Status>,
    pub cost: Option<f64>,
    pub evaluations: Option<u64>,
    pub solution: String,
    pub extras: Vec<(String, f64)>,
}

/// A problem that can be put to a program.
pub trait Exposed: Problem {
    /// The values that a command can name in braces.
    fn placeholders(&self) -> Vec<(String, String)>;

    /// Checks a reply as far as the problem can, and sets its status and cost.
    fn judge(&self, reply: &mut Reply) -> Result<(), String>;
}

/// How a command line is searched for files. A stored experiment keeps the way that made its ids.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tracking {
    /// Only names between spaces, quotes, `=` and `;`: the way of a manifest that names none.
    #[default]
    Plain,
    /// Also beside shell operators, in a problem's `params`, and Python modules; no outputs.
    Thorough,
}

/// How a command gets its values. A stored experiment keeps the way that its trials ran.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Calling {
    /// `1.0` arrives as `1`, and an irace runner gets none of the problem's `params`.
    #[default]
    First,
    Exact,
}

/// Finds and digests the files that a command depends on.
pub trait Locator {
    /// Where relative paths start, and commands run.
    fn folder(&self) -> &Path;

    fn tracking(&self) -> Tracking;

    fn program(&mut self, name: &str) -> Result<Arc<InputFile>, String>;

    /// The file called `name`, if there is one.
    fn file(&mut self, name: &str) -> Option<Arc<InputFile>>;

    /// The source of a Python module that is not installed, but lies in the folder, in one of
    /// `subfolders` or on PYTHONPATH.
    fn python_module(&mut self, name: &str, subfolders: &[String]) -> Vec<Arc<InputFile>>;
}
