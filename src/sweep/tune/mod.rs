//! `trialgrid tune` and `run --confirm`: choosing the best parameter values, and measuring them
//! again.
//!
//! A *cell* is one configuration of a solver. A tuning first searches the cells of each solver, in
//! the directory `race/` inside its results directory. It then writes the winners to an experiment
//! file, and runs that as the *confirmation*, on seeds and instances that had no part in the
//! choice. The figures of the search itself flatter the winner, so only those of the confirmation
//! get verdicts.
//!
//! There are two methods. `halving` races all cells of a grid, with `race` for each solver. `model`
//! fits a statistical model to learn where to look, and is the file to read first. For each solver
//! it calls `solver_search`, which uses these:
//!
//! - `search_run` hands out the trials up to the budget, which `budget_split` divides.
//! - `controller` passes them to the back end, and `candidates` makes their cells.
//! - `observer` reads their results. It has `cutoffs` and `curve` to stop hopeless trials,
//!   `kept_folders` to save space, and `history` for the reports.

mod budget_split;
mod candidates;
mod controller;
mod curve;
mod cutoffs;
mod halving;
mod history;
mod kept_folders;
mod model;
mod observer;
mod race;
mod search_run;
mod solver_search;

use std::path::Path;

pub use budget_split::DEFAULT_BUDGET;
pub use halving::Halving;
pub use model::tune as with_model;

use super::prepare::wait_for_earlier_job;
use super::run::{RunScope, run_checking};
use super::{CONFIRMATION, MetricNameCheck, Published, RACE, RunOptions, publish};
use crate::analysis::{ProblemAnalysis, group_by, refuse_to_choose};
use crate::error::{Error, Result};
use crate::experiment::{
    self, Confirmation, ExperimentSource, Inputs, Plan, SolverCell, winners_file,
};
use crate::store::{Index, Manifest, Store, StoredExperiment, TuningStage, TuningSummary, atomic};

/// The experiment file that holds the winners of a tuning.
pub const WINNERS_FILE: &str = "tuned.toml";
/// The experiment file that holds the best cells of a sweep, for `run --confirm`.
pub const CONFIRMED_FILE: &str = "confirmed.toml";

/// The confirmation of a tuning.
pub struct Tuned {
    pub published: Published,
    pub against_defaults: Vec<WinnerAndDefault>,
}

/// The labels of a winner, and of the default configuration that it is to beat.
pub struct WinnerAndDefault {
    pub winner: String,
    pub default: String,
}

/// Brings back the winners' experiment file when `restore` has brought back their trials, unless
/// the user has edited the file.
pub fn restore_winners(
    folder: &Path,
    replaced: &StoredExperiment,
    restored: &StoredExperiment,
) -> Result<()> {
    let path = folder.join(&restored.file);
    let is_ours = [WINNERS_FILE, CONFIRMED_FILE].contains(&restored.file.as_str())
        && std::fs::read_to_string(&path).is_ok_and(|text| text == replaced.text);
    if is_ours { atomic::write(&path, &restored.text) } else { Ok(()) }
}

/// Measures the best cell of each solver of a finished sweep again, in `folder`/confirmation.
/// Returns `None` if that was interrupted on a cluster.
pub fn confirm(
    plan: &Plan,
    sweep: &Published,
    folder: &Path,
    options: &RunOptions<'_>,
) -> Result<Option<Published>> {
    for ProblemAnalysis { data, metrics, .. } in &sweep.analysis.problems {
        if let Some(&primary) = metrics.first().filter(|&&primary| !data.has_direction(primary)) {
            return Err(refuse_to_choose(plan, data.metric_name(primary)));
        }
    }
    // A cell can lead on several problems, and is measured once. All problems are of one kind, so
    // they have the same list of cells.
    let leaders = sweep.analysis.problems.iter().flat_map(|problem| &problem.leaders);
    let best: Vec<&SolverCell> = group_by(leaders.map(|&cell| (cell, ())))
        .iter()
        .map(|&(cell, _)| &plan.problems[0].solvers[cell])
        .collect();
    let confirmation =
        Confirmation { trials: plan.repetitions, is_held_out: false, instance_limit: None };
    let folder = folder.join(CONFIRMATION);
    let plan = plan_confirmation(plan, &best, confirmation, CONFIRMED_FILE, &folder, options)?;
    // The winners need not report every metric that the losers did.
    run_checking(&plan, &folder, RunScope::Whole, &mut MetricNameCheck::default(), options)
}

/// Refuses a plan that cannot be tuned. The winners go to one experiment file, so all problems must
/// be of one kind.
pub fn check_tunable(plan: &Plan) -> Result<()> {
    let why = match plan.problems.iter().all(|problem| problem.kind == plan.problems[0].kind) {
        false => "problems of several kinds; split the experiment",
        true if plan.stop.is_some() => "a [stop] table; remove it",
        true => return Ok(()),
    };
    Err(Error::Input(format!("{}: tuning and confirming cannot have {why}", plan.source.name)))
}

/// Opens `folder`/race, once no cluster job is running there or in `folder`. Returns `None` if the
/// wait for one was interrupted.
fn open_race(folder: &Path, options: &RunOptions<'_>) -> Result<Option<Store>> {
    if !wait_for_earlier_job(&Store::create(folder)?, options)? {
        return Ok(None);
    }
    let store = Store::create(&folder.join(RACE))?;
    Ok(wait_for_earlier_job(&store, options)?.then_some(store))
}

fn nothing_to_tune() -> Error {
    Error::Input("no solver has an axis to tune; give a parameter several values or a range".into())
}

/// Writes the result files of `race/`. `summary` is `None` if the search has not come to its end.
fn publish_search(
    store: &Store,
    index: Index<'_>,
    mut manifest: Manifest,
    summary: Option<TuningSummary>,
) -> Result<Published> {
    manifest.tuning = summary;
    publish(store, index, manifest)
}

/// Measures the `winners` of the search that `summary` describes in `folder`. Returns `None` if
/// that was interrupted on a cluster.
fn confirm_winners(
    source: &Plan,
    winners: &[&SolverCell],
    confirmation: Confirmation,
    summary: TuningSummary,
    folder: &Path,
    options: &RunOptions<'_>,
) -> Result<Option<Published>> {
    let plan = plan_confirmation(source, winners, confirmation, WINNERS_FILE, folder, options)?;
    let summary = TuningSummary { stage: TuningStage::Confirmation, ..summary };
    let scope = RunScope::WinnersOf(&summary);
    run_checking(&plan, folder, scope, &mut MetricNameCheck::default(), options)
}

/// Writes the experiment file `name` of the `winners` of `source` to `folder`, and plans it.
fn plan_confirmation(
    source: &Plan,
    winners: &[&SolverCell],
    confirmation: Confirmation,
    name: &str,
    folder: &Path,
    options: &RunOptions<'_>,
) -> Result<Plan> {
    // This makes `folder` a results directory, or refuses it, before a file is written there.
    drop(Store::create(folder)?);
    let text = winners_file(source, winners, confirmation, folder)?;
    atomic::write(&folder.join(name), &text)?;
    let inputs = Inputs::relative_to(folder).continuing(&super::earlier_listings(folder));
    let inputs = inputs.with_secrets(source.secrets.clone()).with_functions_of(&source.listing);
    experiment::plan(ExperimentSource { name: name.to_owned(), text }, inputs, options.registry)
}
