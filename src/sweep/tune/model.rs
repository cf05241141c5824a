//! Tunes with `method = "model"`: runs a search for each solver, and then confirms the winners.
//!
//! The module `search` fits a statistical model (a Gaussian process) to the results so far, to
//! choose the next *candidates* (configurations). Each `[[solver]]` table that has a range or a
//! list of values gets one search. Its trials go to the directory `race/`, which both methods of
//! tuning use.
//!
//! In the *confirmation*, the winning *cell* (configured solver) of each search is then measured on
//! fresh seeds and on any held-out instances. The solvers' default configurations and the solvers
//! that have nothing to tune are measured beside them.

use std::path::Path;

use super::budget_split::BudgetSplit;
use super::candidates::{Arenas, CandidateCells, SolverCandidates};
use super::search_run::SearchRun;
use super::{
    Tuned, WINNERS_FILE, WinnerAndDefault, check_tunable, controller, open_race, run_confirmation,
};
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

/// The least number of trials in a round of a search, unless `[tune]` sets `round`.
const DEFAULT_ROUND_SIZE: usize = 8;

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
    check_tunable(&plan)?;
    let mut name_check = MetricNameCheck::of(&plan)?;
    let tables = 0..spaces.table_count();
    let is_tuned = |table: &usize| !spaces.dimensions(*table).is_empty();
    let tuned: Vec<usize> = tables.clone().filter(is_tuned).collect();
    if tuned.is_empty() {
        return Err(super::nothing_to_tune());
    }
    let defaults = tuned.iter().map(|&table| default_of(&mut spaces, table));
    let defaults: Vec<Option<DefaultCell>> = defaults.collect::<Result<_>>()?;
    let most_confirmed_cells = tables.len() + defaults.iter().flatten().count();
    let split = BudgetSplit::new(budget, held_out, tuned.len(), most_confirmed_cells)?;

    let Some(store) = open_race(folder, options)? else { return Ok(None) };
    // The last run's candidates are planned again from the experiment file as it is now. If an edit
    // cannot alter their results, their stored trials are then taken over. If it can, the user is
    // told why they are not.
    let earlier =
        Manifest::read(&store.folder)?.and_then(|manifest| manifest.experiment.listing.searched);
    let earlier = spaces.plan_of(earlier.unwrap_or_default())?;
    store.begin(&reusable_trials(&store, &earlier, options)?, None, Intent::AddTrials)?;

    if let Capacity::Threads(threads) = options.backend.capacity()
        && plan.tuning.round.is_none()
        && threads > 2 * DEFAULT_ROUND_SIZE
    {
        say(&format!(
            "to keep {threads} threads busy from the start, set `round = {threads}` in [tune]"
        ));
    }

    let mut all_cells = CandidateCells::new(spaces, &plan, &arenas);
    let search_each = || {
        let mut all = Vec::new();
        for (number, (&table, default)) in tuned.iter().zip(defaults).enumerate() {
            let solver = SolverToSearch { table, default, budget: split.of_search(number) };
            match solver.search(&mut all_cells, &store, &mut name_check, options)? {
                Some(finalists) => all.push(finalists),
                None => return Ok(None),
            }
        }
        Ok(Some(all))
    };
    let searched: Result<Option<Vec<Finalists>>> = search_each();
    // Whatever has happened, the directory gets the trials that have run.
    let race_plan = all_cells.race_plan()?;
    let published = store.index(&race_plan).and_then(|index| {
        let manifest = store.amend(&index)?;
        publish(&store, index, manifest)
    });
    let Some(finalists) = searched? else { return Ok(None) };
    let published = published?;
    // This fails if the file names a metric that no trial has reported. It has to wait if there is
    // an untuned solver, which has not run yet and may be the one that reports it.
    if tuned.len() == tables.len() {
        name_check.check_at_end(&published.reported)?;
    }
    all_cells.spaces.unused_keys().iter().for_each(|warning| warn(warning));

    // This plan has exactly one cell for each table, in the order of the tables.
    let cell_of_table = &plan.problems[0].solvers;
    let untuned = tables.filter(|table| !tuned.contains(table)).map(|table| &cell_of_table[table]);
    let chosen = finalists
        .iter()
        .flat_map(|of_solver| [&of_solver.winner].into_iter().chain(&of_solver.default));
    let cells: Vec<&SolverCell> = chosen.chain(untuned).collect();
    let mut seconds: Vec<f64> =
        finalists.iter().flat_map(|of_solver| of_solver.seconds.clone()).collect();
    // The untuned solvers have not been timed, so the time of the first winner stands in for
    // theirs.
    seconds.resize(cells.len(), seconds[0]);
    let mut confirmation = split.confirmation(&seconds);
    if cells.iter().all(|cell| never_varies(cell, &plan)) {
        confirmation.trials = 1;
    }
    let trials_per_cell =
        confirmation.trials as usize * confirmation.instance_limit.unwrap_or(held_out.instances);
    say(&format!(
        "confirming with {} each, on {}",
        plural(trials_per_cell, "trial"),
        held_out.fresh
    ));
    let published =
        run_confirmation(&race_plan, &cells, confirmation, WINNERS_FILE, folder, options)?;
    let against_default = |of_solver: &Finalists| {
        Some(WinnerAndDefault {
            winner: of_solver.winner.label.clone(),
            default: of_solver.default.as_ref()?.label.clone(),
        })
    };
    let against_defaults = finalists.iter().filter_map(against_default).collect();
    Ok(published.map(|published| Tuned { published, against_defaults }))
}

/// Whether a second trial on an instance would tell nothing. That is known only of a user's
/// program, which is declared deterministic as a whole. For a built-in solver it depends on the
/// parameters, and `cell` may stand for all of its candidates. Times always vary.
fn never_varies(cell: &SolverCell, plan: &Plan) -> bool {
    let is_timed = plan.analysis.metrics.iter().any(|name| Clock::named(name).is_some());
    cell.traits.is_program() && cell.traits.deterministic && !is_timed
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
    budget: TuningBudget,
}

impl SolverToSearch {
    fn search(
        self,
        all_cells: &mut CandidateCells<'_, '_>,
        store: &Store,
        name_check: &mut MetricNameCheck,
        options: &RunOptions<'_>,
    ) -> Result<Option<Finalists>> {
        let (plan, instances) = (all_cells.plan, all_cells.instances.len());
        let is_deterministic = never_varies(&plan.problems[0].solvers[self.table], plan);
        // A unit is one instance with one seed. Further seeds are useless if results never vary.
        let setup = SearchSetup {
            instances,
            units: if is_deterministic { instances } else { usize::MAX },
            least_round_size: plan.tuning.round.unwrap_or(DEFAULT_ROUND_SIZE),
        };
        let mut candidates = SolverCandidates::new(self.table, all_cells);
        let mut search = ParameterSearch::new(&candidates.dimensions, setup, derive(plan.seed, 0));
        let has_default = self.default.is_some();
        if let Some(DefaultCell { candidate, cell, position }) = self.default {
            search.start_from(position, &candidates.dimensions);
            candidates.add(candidate, cell, all_cells);
        }
        let mut search_run = SearchRun::new(search, candidates, self.budget);
        let ran = controller::run(&mut search_run, all_cells, store, options);
        // If no trial had a value of the metric, a misspelt name is the more helpful error.
        if matches!(ran, Err(Error::Input(_))) && search_run.objective.is_none() {
            name_check.check_at_end(&search_run.reported)?;
        }
        let ran = ran?;
        if options.is_interrupted() {
            return Ok(None);
        }
        let winner = search_run.winner(all_cells)?;
        // The default configuration was added first, so it is candidate 0.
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
    // These trials were stopped early, as they had become hopelessly slow.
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
