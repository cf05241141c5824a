//! The rules by which format 1, that of the first release, found a command's files and called the
//! command.
//!
//! A trial's id depends on these rules. A stored experiment therefore names the rules that it ran
//! under, and is planned with them again when its directory is opened. A new run always uses the
//! current rules. A manifest of format 1 names no rules, so the old ones are the defaults.

use serde::{Deserialize, Serialize};

/// How a command line is searched for the files that the command depends on.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tracking {
    /// Format 1 found only the names between spaces, quotes, `=` and `;`.
    #[default]
    Plain,
    /// The current rule also finds names beside shell operators, names in a problem's `params`, and
    /// Python modules. It leaves out the files that the command writes.
    Thorough,
}

/// How a command gets the values of its parameters.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Calling {
    /// Format 1 passed `1.0` as `1`. It gave an irace runner none of the problem's `params`, and
    /// read only the last line of the runner's output.
    #[default]
    First,
    /// The current rule passes each value as the experiment file has it.
    Exact,
}
