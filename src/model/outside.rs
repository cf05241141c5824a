//! What a problem and the harness offer to a solver that is another program.

use std::path::Path;
use std::sync::Arc;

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

/// Finds and digests the files that a command depends on.
pub trait Locator {
    /// Where relative paths start, and commands run.
    fn folder(&self) -> &Path;

    fn program(&mut self, name: &str) -> Result<Arc<InputFile>, String>;

    /// The file called `name`, if there is one.
    fn file(&mut self, name: &str) -> Option<Arc<InputFile>>;
}
