//! Choosing the best cells, and measuring them on data that had no part in the choice.

use std::path::Path;

use super::names::Names;
use super::race::{self, Winner};
use super::{Options, Published, publish, slurm, take_stock};
use crate::analysis::group_by;
use crate::error::{Error, Result};
use crate::experiment::{self, Inputs, Plan, SolverCell, Source, winners_file};
use crate::store::{Intent, Store, StoredExperiment, atomic};
use crate::text::{grouped, plural, say};

/// The default budget is this part of the full grid, and the confirmation gets this part of it.
const BUDGET_DIVISOR: usize = 10;
const CONFIRMATION_DIVISOR: usize = 7;
/// A small grid gets this many trials for each cell by default, if it has them.
const LEAST_PER_CELL: usize = 20;

/// The results directories that lie inside another.
pub const RACE: &str = "race";
pub const CONFIRMATION: &str = "confirmation";
pub const PARTS: [&str; 2] = [RACE, CONFIRMATION];
/// The experiment files of the winners of a race, and of a sweep.
pub const WINNERS: &str = "tuned.toml";
pub const CONFIRMED: &str = "confirmed.toml";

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

/// Races the cells of each solver in `folder`/race, and confirms the winners in `folder`.
/// `budget` counts the trials of both. `None` if the race was interrupted.
pub fn tune(
    mut plan: Plan,
    folder: &Path,
    budget: Option<usize>,
    options: Options<'_>,
) -> Result<Option<Published>> {
    check(&plan)?;
    let mut names = Names::of(&plan)?;
    let cells = plan.problems[0].solvers.clone();
    let full = plan.series().count() * plan.repetitions as usize;
    let budget =
        budget.unwrap_or((full / BUDGET_DIVISOR).max(full.min(LEAST_PER_CELL * cells.len())));
    let solvers = group_by(cells.iter().enumerate().map(|(index, cell)| (&cell.name, index)));
    let held_out = plan.hold_out()?;
    let instances = held_out.instances * solvers.len();
    let trials = (budget / CONFIRMATION_DIVISOR / instances).clamp(1, plan.repetitions as usize);
    let raced: usize = solvers.iter().map(|solver| solver.1.len()).filter(|&count| count > 1).sum();
    let racing = budget.saturating_sub(trials * instances);
    if raced == 0 {
        return Err(Error::Input(
            "no solver has an axis to tune; give a parameter several values".into(),
        ));
    } else if racing < raced {
        return Err(Error::Input(format!(
            "the budget cannot race {raced} cells and confirm the winners; raise --budget to {}",
            2 * (raced + instances)
        )));
    }

    slurm::refuse_living_job(&Store::create(folder)?)?;
    let store = Store::create(&folder.join(RACE))?;
    let mut index = take_stock(&store, &plan, options)?;
    let manifest = store.begin(&index, None, Intent::AddTrials)?;
    let mut winners = Vec::new();
    for (name, own) in &solvers {
        let share = racing * own.len() / raced;
        let Some(Winner { cell: winner, spent }) =
            race::run(&mut index, own, share, &mut names, options)?
        else {
            return Ok(None);
        };
        if own.len() > 1 {
            say(&format!(
                "{name}: {} wins among {} after {}",
                cells[winner].label,
                plural(own.len(), "cell"),
                plural(spent, "trial")
            ));
        }
        winners.push(&cells[winner]);
    }
    let raced = publish(&store, index, manifest)?;
    // A solver with one cell has not run yet, and may be the one that reports a metric.
    if solvers.iter().all(|(_, own)| own.len() > 1) {
        names.conclude(&raced.reported)?;
    }
    say(&format!(
        "the full grid has {} trials; measuring the winners on {}",
        grouped(full as u64),
        held_out.fresh
    ));
    let text = winners_file(&plan, &winners, trials as u32, held_out.halved)?;
    measure(text, WINNERS, folder, options).map(Some)
}

/// Measures the best cell of each solver of a finished sweep again, in `folder`/confirmation.
pub fn confirm(
    plan: &Plan,
    sweep: &Published,
    folder: &Path,
    options: Options<'_>,
) -> Result<Published> {
    let leaders = sweep.analysis.problems.iter().flat_map(|problem| &problem.leaders);
    let best: Vec<&SolverCell> = group_by(leaders.map(|&cell| (cell, ())))
        .iter()
        .map(|entry| &plan.problems[0].solvers[entry.0])
        .collect();
    let text = winners_file(plan, &best, plan.repetitions, false)?;
    measure(text, CONFIRMED, &folder.join(CONFIRMATION), options)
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

fn measure(text: String, name: &str, folder: &Path, options: Options<'_>) -> Result<Published> {
    drop(Store::create(folder)?);
    atomic::write(&folder.join(name), &text)?;
    let plan = experiment::plan(
        Source { name: name.to_owned(), text },
        Inputs::relative_to(folder),
        options.registry,
    )?;
    // The winners need not report every metric that the losers did.
    super::run_watching(&plan, folder, None, &mut Names::default(), options)
}
