//! Choosing the best cells, and measuring them on data that had no part in the choice.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Published, Redo, publish};
use crate::analysis::adaptive::Race;
use crate::analysis::group_by;
use crate::error::{Error, Result};
use crate::experiment::{self, Inputs, Plan, Series, SolverCell, Source, winners_file};
use crate::model::metric::Field;
use crate::registry::Registry;
use crate::runner;
use crate::store::{Index, Store, atomic};
use crate::text::{grouped, plural, say};

/// The default budget is this part of the full grid, and the confirmation gets this part of it.
const BUDGET_DIVISOR: usize = 10;
const CONFIRMATION_DIVISOR: usize = 7;
/// A small grid gets this many trials for each cell by default, if it has them.
const LEAST_PER_CELL: usize = 20;

/// Races the cells of each solver in `folder`/race, and confirms the winners in `folder`.
/// `budget` counts the trials of both. `None` if the race was interrupted.
pub fn tune(
    mut plan: Plan,
    folder: &Path,
    budget: Option<usize>,
    redo: Redo,
    registry: &Registry,
    interrupt: &AtomicBool,
) -> Result<Option<Published>> {
    check(&plan)?;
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

    drop(Store::create(folder)?);
    let store = Store::create(&folder.join("race"))?;
    if redo == Redo::Everything {
        store.discard_trials()?;
    }
    let mut index = store.index(&plan)?;
    index.warn_of_damage();
    let manifest = store.begin(&plan, None, true, true)?;
    let mut winners = Vec::new();
    for (name, own) in &solvers {
        let Some((winner, spent)) =
            race(&mut index, own, racing * own.len() / raced, redo, interrupt)?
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
    publish(&store, index, manifest)?;
    say(&format!(
        "the full grid has {} trials; measuring the winners on {}",
        grouped(full as u64),
        held_out.fresh
    ));
    let text = winners_file(&plan, &winners, trials as u32, held_out.halved)?;
    measure(text, "tuned.toml", folder, redo, registry, interrupt).map(Some)
}

/// Measures the best cell of each solver of a finished sweep again, in `folder`/confirmation.
pub fn confirm(
    plan: &Plan,
    sweep: &Published,
    folder: &Path,
    redo: Redo,
    registry: &Registry,
    interrupt: &AtomicBool,
) -> Result<Published> {
    let leaders = sweep.analysis.problems.iter().flat_map(|problem| &problem.leaders);
    let best: Vec<&SolverCell> = group_by(leaders.map(|&cell| (cell, ())))
        .iter()
        .map(|entry| &plan.problems[0].solvers[entry.0])
        .collect();
    let text = winners_file(plan, &best, plan.repetitions, false)?;
    measure(text, "confirmed.toml", &folder.join("confirmation"), redo, registry, interrupt)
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

fn measure(
    text: String,
    name: &str,
    folder: &Path,
    redo: Redo,
    registry: &Registry,
    interrupt: &AtomicBool,
) -> Result<Published> {
    drop(Store::create(folder)?);
    atomic::write(&folder.join(name), &text)?;
    let plan = experiment::plan(
        Source { name: name.to_owned(), text },
        Inputs::relative_to(folder),
        registry,
    )?;
    super::run(&plan, folder, redo, None, interrupt)
}

/// The winner among `cells`, and the trials that the race used.
fn race(
    index: &mut Index<'_>,
    cells: &[usize],
    budget: usize,
    redo: Redo,
    interrupt: &AtomicBool,
) -> Result<Option<(usize, usize)>> {
    let plan = index.plan;
    let metric =
        plan.analysis.metrics.first().map_or(plan.problems[0].main_metric(), String::as_str);
    // Units take turns among the problems, then go through the instances, then repeat.
    let mut places: Vec<_> = plan
        .problems
        .iter()
        .flat_map(|problem| {
            problem
                .instances
                .iter()
                .enumerate()
                .map(move |(turn, instance)| (turn, problem, instance))
        })
        .collect();
    places.sort_by_key(|place| place.0);
    let by_rank = metric != "success" && places.len() > 1;
    let mut race = Race::new(cells, budget, places.len() * plan.repetitions as usize, by_rank);
    let mut spent = 0;
    while let Some(round) = race.next_round() {
        let slot = |cell: usize, unit: usize| {
            let (_, problem, instance) = places[unit % places.len()];
            index.slots_of(Series { problem, solver: &problem.solvers[cell], instance }).start
                + unit / places.len()
        };
        let slots: Vec<Vec<usize>> = race
            .survivors()
            .map(|cell| round.clone().map(|unit| slot(cell, unit)).collect())
            .collect();
        let mut wanted = vec![false; index.slots()];
        slots.iter().flatten().for_each(|&slot| wanted[slot] = redo.wants(index, slot));
        spent += slots.len() * round.len();
        runner::run(index, &wanted, interrupt)?;
        if interrupt.load(Ordering::Relaxed) {
            return Ok(None);
        }
        let mut reader = index.reader();
        let mut marks = |&slot: &usize| {
            let (problem, record) = (index.trial(slot).0.problem, reader.get(slot)?);
            Ok([metric, "evaluations", "cost"].map(|name| {
                match record.as_ref().map_or(f64::NAN, |record| {
                    Field::of(name, &problem.metrics).read(&record.outcome)
                }) {
                    missing if missing.is_nan() => f64::INFINITY,
                    value if name == "success" => -value,
                    value => {
                        let mut metrics = crate::analysis::metrics_of(problem, index.extras.iter());
                        crate::analysis::declare(&mut metrics, &plan.analysis);
                        metrics
                            .iter()
                            .find(|own| own.name == name)
                            .map_or(value, |own| own.direction.badness(value))
                    }
                }
            }))
        };
        race.judge(
            slots
                .iter()
                .map(|slots| slots.iter().map(&mut marks).collect())
                .collect::<Result<_>>()?,
        );
    }
    Ok(race.survivors().next().map(|winner| (winner, spent)))
}
