//! Tunes with a model: runs a search for each solver, and then confirms the winners.
//!
//! Each `[[solver]]` table that has a range or a list of values is searched in the directory
//! `race/`. The winning *cell* (configuration) of each is then measured on fresh seeds and held-out
//! instances, beside the solver's default configuration and the solvers that have nothing to tune.

use std::path::Path;

use super::budget_split::BudgetSplit;
use super::candidates::{Arenas, CandidateCells, SolverCandidates};
use super::search_run::SearchRun;
use super::{Tuned, WINNERS, WinnerAndDefault, check, controller, measure, open_race};
use crate::analysis::adaptive::Objective;
use crate::error::{Error, Result};
use crate::experiment::{DefaultCell, Plan, SolverCell, TuningBudget, TuningSpace};
use crate::model::Clock;
use crate::report::duration;
use crate::rng::derive;
use crate::runner::Capacity;
use crate::search::{ParameterSearch, SearchSetup};
use crate::store::{Intent, Manifest, Store};
use crate::sweep::prepare::reusable_trials;
use crate::sweep::{MetricNameCheck, RunOptions, publish};
use crate::text::{grouped, plural, say, warn};

/// The number of trials in a round of a search, unless `[tune]` sets `round`.
const USUAL_ROUND: usize = 8;

/// What one solver's table sends to the confirmation.
struct Finalists {
    winner: SolverCell,
    /// The default configuration, unless the solver has none or it is the winner.
    default: Option<SolverCell>,
    /// The mean CPU time of a trial of the winner, and then of the default.
    seconds: Vec<f64>,
}

/// Returns `None` if the tuning was interrupted.
pub fn tune(
    mut spaces: TuningSpace<'_>,
    folder: &Path,
    budget: TuningBudget,
    options: &RunOptions<'_>,
) -> Result<Option<Tuned>> {
    let (plan, arenas, held_out) = (spaces.plan.clone(), Arenas::default(), *spaces.held_out());
    check(&plan)?;
    let mut names = MetricNameCheck::of(&plan)?;
    let tables = 0..spaces.table_count();
    let is_tuned = |table: &usize| !spaces.dimensions(*table).is_empty();
    let tuned: Vec<usize> = tables.clone().filter(is_tuned).collect();
    if tuned.is_empty() {
        return Err(super::nothing_to_tune());
    }
    let defaults = tuned.iter().map(|&table| default_of(&mut spaces, table));
    let defaults: Vec<Option<DefaultCell>> = defaults.collect::<Result<_>>()?;
    let cells = tables.len() + defaults.iter().flatten().count();
    let split = BudgetSplit::new(budget, held_out, tuned.len(), cells)?;

    let Some(store) = open_race(folder, options)? else { return Ok(None) };
    // The last run's candidates are planned with today's file, so that their trials can be adopted
    // after a harmless edit, and the user hears of any other.
    let earlier =
        Manifest::read(&store.folder)?.and_then(|manifest| manifest.experiment.listing.searched);
    let earlier = spaces.plan_of(earlier.unwrap_or_default())?;
    store.begin(&reusable_trials(&store, &earlier, options)?, None, Intent::AddTrials)?;

    if let Capacity::Threads(threads) = options.backend.capacity()
        && plan.tuning.round.is_none()
        && threads > 2 * USUAL_ROUND
    {
        say(&format!(
            "to keep {threads} threads busy from the start, set `round = {threads}` in [tune]"
        ));
    }

    let mut all_cells = CandidateCells::new(spaces, &plan, &arenas);
    let search_each = || {
        let mut all = Vec::new();
        for (number, (&table, default)) in tuned.iter().zip(defaults).enumerate() {
            let solver = SolverToSearch { table, default, allowance: split.of_search(number) };
            match solver.search(&mut all_cells, &store, &mut names, options)? {
                Some(finalists) => all.push(finalists),
                None => return Ok(None),
            }
        }
        Ok(Some(all))
    };
    let searched: Result<Option<Vec<Finalists>>> = search_each();
    // Whatever has happened, the directory gets the trials that have run.
    let raced = all_cells.race_plan()?;
    let published = store.index(&raced).and_then(|index| {
        let manifest = store.amend(&index)?;
        publish(&store, index, manifest)
    });
    let Some(finalists) = searched? else { return Ok(None) };
    let published = published?;
    // A solver with one cell has not run yet, and may be the one that reports a metric.
    if tuned.len() == tables.len() {
        names.conclude(&published.reported)?;
    }
    all_cells.spaces.unused_keys().iter().for_each(|warning| warn(warning));

    let first_cells = &plan.problems[0].solvers;
    let fixed = tables.filter(|table| !tuned.contains(table)).map(|table| &first_cells[table]);
    let chosen = finalists.iter().flat_map(|pair| [&pair.winner].into_iter().chain(&pair.default));
    let cells: Vec<&SolverCell> = chosen.chain(fixed).collect();
    let mut seconds: Vec<f64> = finalists.iter().flat_map(|pair| pair.seconds.clone()).collect();
    seconds.resize(cells.len(), seconds[0]);
    let mut on = split.confirmation(&seconds);
    if cells.iter().all(|cell| never_varies(cell, &plan)) {
        on.trials = 1;
    }
    let each = on.trials as usize * on.instance_limit.unwrap_or(held_out.instances);
    say(&format!("confirming with {} each, on {}", plural(each, "trial"), held_out.fresh));
    let published = measure(&raced, &cells, on, WINNERS, folder, options)?;
    let against_default = |pair: &Finalists| {
        Some(WinnerAndDefault {
            winner: pair.winner.label.clone(),
            default: pair.default.as_ref()?.label.clone(),
        })
    };
    let against_defaults = finalists.iter().filter_map(against_default).collect();
    Ok(published.map(|published| Tuned { published, against_defaults }))
}

/// Whether a second trial on an instance would tell nothing. Only a user's program counts, since it
/// is declared deterministic as a whole. For a built-in solver, that depends on the parameters.
fn never_varies(cell: &SolverCell, plan: &Plan) -> bool {
    let is_timed = plan.analysis.metrics.iter().any(|name| Clock::named(name).is_some());
    cell.traits.is_external() && cell.traits.deterministic && !is_timed
}

fn default_of(spaces: &mut TuningSpace<'_>, table: usize) -> Result<Option<DefaultCell>> {
    let default = spaces.default_cell(table)?;
    if let Err(why) = default {
        say(&format!(
            "{}: no default configuration takes part, as {why}; name one with \
             `default = {{ ... }}`",
            spaces.name(table)
        ));
    }
    Ok(default.ok())
}

/// One solver's table, before its search.
struct SolverToSearch {
    table: usize,
    default: Option<DefaultCell>,
    allowance: TuningBudget,
}

impl SolverToSearch {
    fn search(
        self,
        all_cells: &mut CandidateCells<'_, '_>,
        store: &Store,
        names: &mut MetricNameCheck,
        options: &RunOptions<'_>,
    ) -> Result<Option<Finalists>> {
        let (plan, instances) = (all_cells.plan, all_cells.instances.len());
        let is_deterministic = never_varies(&plan.problems[0].solvers[self.table], plan);
        let course = SearchSetup {
            instances,
            units: if is_deterministic { instances } else { usize::MAX },
            round: plan.tuning.round.unwrap_or(USUAL_ROUND),
        };
        let mut candidates = SolverCandidates::new(self.table, all_cells);
        let mut search = ParameterSearch::new(&candidates.dimensions, course, derive(plan.seed, 0));
        let has_default = self.default.is_some();
        if let Some(DefaultCell { candidate, cell, position }) = self.default {
            search.start_from(position, &candidates.dimensions);
            candidates.add(candidate, cell, all_cells);
        }
        let mut search_run = SearchRun::new(search, candidates, self.allowance);
        let ran = controller::run(&mut search_run, all_cells, store, options);
        if matches!(ran, Err(Error::Input(_))) && search_run.objective.is_none() {
            names.conclude(&search_run.reported)?;
        }
        let ran = ran?;
        if options.is_interrupted() {
            return Ok(None);
        }
        let winner = search_run.winner(all_cells)?;
        let default = (has_default && winner > 0).then_some(0);
        announce(&search_run, winner, ran, has_default && winner == 0);
        let cell = |number: usize| search_run.candidates.all[number].cell;
        let seconds = |number: usize| search_run.spent_on[number].mean_seconds();
        Ok(Some(Finalists {
            winner: cell(winner).clone(),
            default: default.map(|number| cell(number).as_default()),
            seconds: [winner].into_iter().chain(default).map(seconds).collect(),
        }))
    }
}

/// Tells the user how one search has gone. `ran` counts the trials that were not stored before.
fn announce(search_run: &SearchRun<'_>, winner: usize, ran: u64, is_default: bool) {
    let (cell, spent) = (search_run.candidates.all[winner].cell, search_run.spent);
    let tried = search_run.spent_on.iter().filter(|spending| spending.trials > 0).count();
    let reused = (spent.trials as u64).saturating_sub(ran);
    let mut facts = vec![format!("{} of CPU time", duration(spent.cpu_seconds))];
    facts.extend((reused > 0).then(|| format!("{} reused", grouped(reused))));
    let cut = search_run.cut_short as u64;
    facts.extend((cut > 0).then(|| format!("{} cut short", grouped(cut))));
    say(&format!(
        "{}: searched {} for {} in {} ({})",
        cell.name,
        plural(tried, "candidate"),
        search_run.objective.as_ref().map(Objective::in_words).unwrap_or_default(),
        plural(spent.trials, "trial"),
        facts.join(", ")
    ));
    if !search_run.is_spent() {
        say("  The rest of the budget is left, as no further trial could tell anything new.");
    }
    match is_default {
        true => say("  The default configuration wins: the search has found no better one."),
        false => say(&format!("  {} wins.", cell.label)),
    }
}
