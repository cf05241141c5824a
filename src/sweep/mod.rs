//! A whole run, from a plan to the result files.
//!
//! What comes in is a plan (the validated experiment), the path of a results directory, and the
//! [`RunOptions`]. This module finds out which trials the directory has already, lets a back end of
//! `runner` run the others, and calls the analysis and the report. What goes out is the directory
//! with its CSV files and report, and a [`Published`] with the analysis for the terminal.
//!
//! Read `run.rs` first.
//!
//! - `prepare` makes a plan the directory's experiment. With `reuse`, it takes over the stored
//!   trials that an edit of the experiment has not affected.
//! - `publish` writes the result files from the stored trials, and `provenance` says in them how
//!   to reproduce those.
//! - `tune` chooses the best parameter values, and `until_decided` serves `run --until-decided`.
//! - `task` is one task of a cluster job, and `merge` joins the directories of shards.
//! - `live` and `snapshot` show a run while it is going on.
//! - `failures`, `metric_names`, `upgrades` and `removal` have checks and messages around a run.

mod failures;
pub mod live;
mod merge;
mod metric_names;
mod options;
mod prepare;
mod provenance;
mod publish;
mod rebuilt;
pub mod removal;
pub mod reuse;
mod run;
pub mod snapshot;
mod task;
pub mod tune;
pub mod until_decided;
pub mod upgrades;

use std::path::Path;

pub use failures::{FatalFailures, WithoutAnswer};
pub use merge::merge;
pub use metric_names::MetricNameCheck;
pub use options::{Redo, RunOptions};
pub use provenance::provenance;
pub use publish::{Published, publish, used_trials, written_files};
pub use reuse::Edits;
pub use run::run;
pub use task::{ClusterTask, run_task};

use crate::experiment::InputListing;
use crate::store::Store;

/// The results directories that can lie inside another: that of a tuning's search, and that of a
/// sweep's confirmation.
pub const RACE: &str = "race";
pub const CONFIRMATION: &str = "confirmation";
pub const PARTS: [&str; 2] = [RACE, CONFIRMATION];

/// The results directory of which `folder` is a part, or else `folder` itself.
pub fn home_of(folder: &Path) -> &Path {
    let is_part = folder.file_name().is_some_and(|name| PARTS.iter().any(|part| name == *part));
    let is_ours = |parent: &&Path| is_part && Store::at(parent).is_ours().unwrap_or(false);
    folder.parent().filter(is_ours).unwrap_or(folder)
}

/// The lists of input files of all experiments that `folder` and its parts have had.
pub fn earlier_listings(folder: &Path) -> Vec<InputListing> {
    let folders = PARTS.map(|part| folder.join(part)).into_iter().chain([folder.to_owned()]);
    // A manifest that cannot be read is reported later, when the directory is opened.
    let experiments = folders.flat_map(|path| Store::at(&path).experiments().unwrap_or_default());
    experiments.map(|experiment| experiment.listing).collect()
}
