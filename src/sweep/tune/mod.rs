//! Choosing the best cells, and measuring them on data that had no part in the choice.

mod cutoffs;
mod driver;
mod field;
mod halving;
mod model;
mod race;
mod shares;
mod steering;

use std::path::Path;

pub use halving::Halving;
pub use model::tune as with_model;
pub use shares::USUAL as USUAL_BUDGET;

use super::{Names, Options, Published};
use crate::analysis::{ProblemAnalysis, group_by, refuse_to_choose};
use crate::error::{Error, Result};
use crate::experiment::{self, Confirmation, Inputs, Plan, SolverCell, Source, winners_file};
use crate::store::{Store, StoredExperiment, atomic};

/// The results directories that lie inside another.
pub const RACE: &str = "race";
pub const CONFIRMATION: &str = "confirmation";
pub const PARTS: [&str; 2] = [RACE, CONFIRMATION];
/// The experiment files of the winners of a race, and of a sweep.
pub const WINNERS: &str = "tuned.toml";
pub const CONFIRMED: &str = "confirmed.toml";

/// The confirmation of a tuning.
pub struct Tuned {
    pub published: Published,
    pub rivalries: Vec<Rivalry>,
}

/// The labels of a winner, and of the default configuration that it is to beat.
pub struct Rivalry {
    pub winner: String,
    pub default: String,
}

/// The results directory of which `folder` is a part, or else `folder` itself.
pub fn home_of(folder: &Path) -> &Path {
    let is_part = folder.file_name().is_some_and(|name| PARTS.iter().any(|part| name == *part));
    let is_ours = |parent: &&Path| is_part && Store::at(parent).is_ours().unwrap_or(false);
    folder.parent().filter(is_ours).unwrap_or(folder)
}

/// Brings the file of the winners back with their trials, unless the user has edited it.
pub fn restore_winners(
    folder: &Path,
    replaced: &StoredExperiment,
    restored: &StoredExperiment,
) -> Result<()> {
    let path = folder.join(&restored.file);
    let is_ours = [WINNERS, CONFIRMED].contains(&restored.file.as_str())
        && std::fs::read_to_string(&path).is_ok_and(|text| text == replaced.text);
    if is_ours { atomic::write(&path, &restored.text) } else { Ok(()) }
}

/// Measures the best cell of each solver of a finished sweep again, in `folder`/confirmation.
pub fn confirm(
    plan: &Plan,
    sweep: &Published,
    folder: &Path,
    options: Options<'_>,
) -> Result<Published> {
    for ProblemAnalysis { data, metrics, .. } in &sweep.analysis.problems {
        if let Some(&primary) = metrics.first().filter(|&&primary| !data.has_direction(primary)) {
            return Err(refuse_to_choose(plan, data.metric_name(primary)));
        }
    }
    let leaders = sweep.analysis.problems.iter().flat_map(|problem| &problem.leaders);
    let best: Vec<&SolverCell> = group_by(leaders.map(|&cell| (cell, ())))
        .iter()
        .map(|entry| &plan.problems[0].solvers[entry.0])
        .collect();
    let on = Confirmation { trials: plan.repetitions, is_held_out: false, instance_limit: None };
    measure(plan, &best, on, CONFIRMED, &folder.join(CONFIRMATION), options)
}

/// Winners go to one experiment file, so they must be of one kind of problem.
pub fn check(plan: &Plan) -> Result<()> {
    let why = match plan.problems.iter().all(|problem| problem.kind == plan.problems[0].kind) {
        false => "problems of several kinds; split the experiment",
        true if plan.stop.is_some() => "a [stop] table; remove it",
        true => return Ok(()),
    };
    Err(Error::Input(format!("{}: tuning and confirming cannot have {why}", plan.source.name)))
}

fn nothing_to_tune() -> Error {
    Error::Input("no solver has an axis to tune; give a parameter several values or a range".into())
}

/// Writes the experiment file `name` of the `winners` of `source` to `folder`, and runs it there.
fn measure(
    source: &Plan,
    winners: &[&SolverCell],
    on: Confirmation,
    name: &str,
    folder: &Path,
    options: Options<'_>,
) -> Result<Published> {
    drop(Store::create(folder)?);
    let text = winners_file(source, winners, on, folder)?;
    atomic::write(&folder.join(name), &text)?;
    let inputs = Inputs::relative_to(folder).continuing(&super::earlier_listings(folder));
    let inputs = inputs.with_secrets(source.secrets.clone());
    let plan = experiment::plan(Source { name: name.to_owned(), text }, inputs, options.registry)?;
    // The winners need not report every metric that the losers did.
    super::run_watching(&plan, folder, None, &mut Names::default(), options)
}
