//! Where a solver with a `revision` runs. `experiment::revisions` makes the checkouts, and
//! `programs` starts its trials there.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The solver's keys for the git revision that it runs in, and for the commands that build it.
pub const REVISION: &str = "revision";
pub const BUILD: &str = "build";
/// The parameter that planning adds to a cell with a revision. It is part of the trials' ids, while
/// the revision's name is not, since a branch moves on.
pub const COMMIT: &str = "commit";

/// The folder beside the experiment file that holds the checkouts.
pub const CHECKOUTS: &str = ".trialgrid/revisions";
/// The folder, among the checkouts, with the module that makes Python import from one of them.
pub const PYTHON_HOOK: &str = "python";
/// The file, among the checkouts, with a line of JSON for each [`BuildTime`].
pub const BUILD_TIMES: &str = "builds.jsonl";

/// One revision's copy of the user's repository, or the working tree itself. All paths are relative
/// to the experiment's folder.
#[derive(Clone, Serialize, Deserialize)]
pub struct Checkout {
    /// The working tree has none.
    pub commit: Option<String>,
    /// The top of the copy.
    pub top: PathBuf,
    /// The counterpart of the experiment's folder, in which trials run.
    pub folder: PathBuf,
    /// The top of the working tree.
    pub working_tree: PathBuf,
}

impl Checkout {
    /// Returns the variable that makes cargo build in the checkout, if the user's environment sends
    /// all builds to one folder. `home` is the experiment's folder.
    pub fn cargo_variable(&self, home: &Path) -> Option<(&'static str, PathBuf)> {
        const NAME: &str = "CARGO_TARGET_DIR";
        let is_needed = self.commit.is_some() && std::env::var_os(NAME).is_some();
        is_needed.then(|| (NAME, home.join(&self.top).join("target")))
    }
}

/// When a revision was built, by the clock that stamps files.
#[derive(Serialize, Deserialize)]
pub struct BuildTime {
    /// The [`Checkout::top`] of the revision.
    pub top: PathBuf,
    pub period: RangeInclusive<Duration>,
}
