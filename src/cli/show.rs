//! The last step of the commands that write result files: `run`, `tune`, `merge` and `report`.
//!
//! It prints the findings (the conclusion and the ranked tables) and chooses the exit status.

use std::path::Path;

use super::Exit;
use crate::error::Result;
use crate::report;
use crate::sweep::Published;
use crate::text::{plural, print, say, tell};

/// Prints the findings, and says that the result files are in `folder`. Returns [`Exit::Failed`] if
/// any trial has failed.
pub(super) fn show(published: &Published, folder: &Path) -> Result<Exit> {
    show_with(published, &[], folder)
}

/// Like [`show`], but prints `conclusions` before the findings.
pub(super) fn show_with(
    published: &Published,
    conclusions: &[String],
    folder: &Path,
) -> Result<Exit> {
    print(&report::text_after(conclusions, &published.analysis))?;
    let partial = if published.missing > 0 { "partial " } else { "" };
    say(&format!("{partial}results are in {}; open report.html there", folder.display()));
    if published.failed == 0 {
        return Ok(Exit::Done);
    }
    tell(&format!(
        "{} failed; the `error` column of trials.csv says why, and --retry-failed runs them again",
        plural(published.failed, "trial")
    ));
    Ok(Exit::Failed)
}
