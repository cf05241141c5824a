//! Turns an experiment file, which is TOML, into a validated [`Plan`] of all trials to run.
//!
//! Each `[[problem]]` and `[[solver]]` table is a *grid*. A key with several values is an *axis*,
//! and each combination of values is a *cell*. One solver cell on one instance of a problem cell is
//! a *series*, and each repetition of a series is a *trial*. Read `root_table` first, which drives
//! the planning, and then `plan` and `cells`, which are its result.
//!
//! - `draft`, `overrides`, `source`: reading the file, `--set`, and errors that point into it.
//! - `one_line`: the file that `trialgrid sweep` or `trialgrid time` stands for.
//! - `section`, `grid`, `axis`, `open_range`: one problem or solver table, and its axes.
//! - `exclusions`, `only`, `defaults`, `display`, `budget`, `needs`: the special keys of such a
//!   table.
//! - `expand`, `solver_table`, `problem_instances`, `limits`: making the cells.
//! - `identity`: the hashes from which seeds and trial ids derive.
//! - `inputs`, `patterns`, `program_lookup`, `listing`: the files that an experiment names.
//! - `revisions`: the checkouts and builds of solvers.
//! - `analysis_settings`, `anytime_settings`: the table `[analysis]`.
//! - `stop`, `slurm_settings`, `tuning`: the tables `[stop]`, `[slurm]` and `[tune]`.
//! - `unit_cube`, `tuning_space`, `candidate`: cells that are drawn at random or searched for.
//! - `split`, `winners`: training and test instances, and the file that measures winners again.
//! - `invocation`, `standalone`: how a run was called, and the file that repeats it.
//! - `schema`, `irace`: a JSON Schema for editors, and the conversion of irace's scenarios.

mod analysis_settings;
mod anytime_settings;
mod axis;
mod budget;
mod candidate;
mod cells;
mod defaults;
mod display;
mod draft;
mod exclusions;
mod expand;
mod expression;
mod grid;
mod identity;
mod inputs;
mod invocation;
pub mod irace;
mod limits;
mod listing;
mod needs;
mod one_line;
mod only;
mod open_range;
mod overrides;
mod paper_settings;
mod patterns;
mod plan;
mod problem_instances;
mod program_lookup;
mod revisions;
mod root_table;
mod schema;
mod section;
mod slurm_settings;
mod solver_table;
mod source;
mod split;
mod standalone;
mod stop;
mod tuning;
mod tuning_space;
mod unit_cube;
mod winners;

pub use analysis_settings::{AnalysisSettings, MentionPurpose, MetricMention, ScaleSetting};
pub use anytime_settings::{AnytimeSettings, NEEDS_OF_ANYTIME, Targets};
pub use budget::budget_params;
pub use candidate::{Cutoff, Searched, SearchedCandidate};
pub use cells::{InstanceCell, ProblemCell, Series, SolverCell};
pub use draft::{ExperimentDraft, STANDARD_INPUT, StoredInputs, UNNAMED};
pub use inputs::{Inputs, read_limited};
pub use invocation::TuningFlags;
pub use listing::InputListing;
pub use needs::needs_params;
pub use one_line::OneLine;
pub use paper_settings::{ColumnChoice, INTERVALS, MetricTitle, PaperSettings};
pub use plan::{HeldOut, Plan};
pub use root_table::plan;
pub use schema::schema;
pub use slurm_settings::Slurm;
pub use source::ExperimentSource;
pub use split::{InstanceIndex, tuning_order};
pub use standalone::standalone;
pub use stop::{Stop, StopRule};
pub use tuning::{MOST_SEARCHED, Tuning, TuningBudget, TuningMethod};
pub use tuning_space::{DefaultCell, TuningSpace};
pub use winners::{Confirmation, winners_file};
