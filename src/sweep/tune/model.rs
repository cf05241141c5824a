//! Tunes with `method = "model"`: runs a search for each solver, and then confirms the winners.
//!
//! The module `search` fits a statistical model (a Gaussian process) to the results so far, to
//! choose the next *candidates* (configurations). Each `[[solver]]` table that has a range or a
//! list of values gets one search. Its trials go to the directory `race/`, which both methods of
//! tuning use.
//!
//! In the *confirmation*, the winning *cells* (configured solvers) of each search are then measured
//! on fresh seeds and on any held-out instances. The solvers' default configurations and the
//! solvers that have nothing to tune are measured beside them.

use std::path::Path;

use super::budget_split::{BudgetSplit, SeedKnowledge, Spending};
use super::candidates::{Arenas, CandidateCells};
use super::curve::TunedCurve;
use super::search_run::SearchShare;
use super::solver_search::{Finalists, SolverToSearch};
use super::{Tuned, WinnerAndDefault, check_tunable, confirm_winners, open_race, publish_search};
use crate::error::Result;
use crate::experiment::{DefaultCell, Plan, SolverCell, TuningBudget, TuningSpace};
use crate::model::Clock;
use crate::store::{Intent, Manifest, TuningStage, TuningSummary};
use crate::sweep::prepare::reusable_trials;
use crate::sweep::{MetricNameCheck, RunOptions};
use crate::text::{plural, say, warn};

/// A search starts with about this many trials under way, unless `[tune]` sets `round`.
const TRIALS_AT_FIRST: usize = 4;

/// `budget` may be `None` only if the experiment has one in steps. Returns `None` if the tuning was
/// interrupted.
pub fn tune(
    mut spaces: TuningSpace<'_>,
    folder: &Path,
    budget: Option<TuningBudget>,
    options: &RunOptions<'_>,
) -> Result<Option<Tuned>> {
    let (plan, arenas, held_out) = (spaces.plan.clone(), Arenas::default(), *spaces.held_out());
    check_tunable(&plan)?;
    // This refuses a curve that cannot serve, before any directory is made.
    TunedCurve::of(&plan)?;
    let mut name_check = MetricNameCheck::of(&plan)?;
    let tables = 0..spaces.table_count();
    let is_tuned = |table: &usize| !spaces.dimensions(*table).is_empty();
    let tuned: Vec<usize> = tables.clone().filter(is_tuned).collect();
    if tuned.is_empty() {
        return Err(super::nothing_to_tune());
    }
    let defaults = tuned.iter().map(|&table| default_of(&mut spaces, table));
    let defaults: Vec<Option<DefaultCell>> = defaults.collect::<Result<_>>()?;
    let split = BudgetSplit {
        budget,
        steps: plan.tuning.steps,
        held_out,
        searches: tuned.len(),
        other_cells: tables.len() - tuned.len() + defaults.iter().flatten().count(),
        has_front: !plan.analysis.front.is_empty(),
    }
    .checked()?;
    // This plan has exactly one cell for each table, in the order of the tables.
    let cell_of_table = &plan.problems[0].solvers;
    let seeds = match cell_of_table.iter().all(|cell| never_varies(cell, &plan)) {
        true => SeedKnowledge::DeclaredDeterministic,
        false => SeedKnowledge::MayMatter,
    };

    let Some(store) = open_race(folder, options)? else { return Ok(None) };
    // The last run's candidates are planned again from the experiment file as it is now. If an edit
    // cannot alter their results, their stored trials are then taken over. If it can, the user is
    // told why they are not.
    let earlier =
        Manifest::read(&store.folder)?.and_then(|manifest| manifest.experiment.listing.searched);
    let earlier = spaces.plan_of(earlier.unwrap_or_default());
    store.begin(&reusable_trials(&store, &earlier, options)?, None, Intent::AddTrials)?;

    let at_once = options.backend.capacity().trials_at_once();
    if plan.tuning.round.is_none() && at_once >= 2 * TRIALS_AT_FIRST {
        say(&format!(
            "the search starts with {TRIALS_AT_FIRST} trials at a time, to learn the most from \
             each; `round = {}` in [tune] would keep {at_once} running from the start",
            at_once / 2
        ));
    }

    let mut all_cells = CandidateCells::new(spaces, &plan, &arenas);
    let search_each = || {
        let mut all = Vec::new();
        for (number, (&table, default)) in tuned.iter().zip(defaults).enumerate() {
            let share = SearchShare { split, number, seeds, is_alone: tables.len() == 1 };
            let never_varies = never_varies(&cell_of_table[table], &plan);
            let solver = SolverToSearch { table, default, share, never_varies };
            match solver.search(&mut all_cells, &store, &mut name_check, options)? {
                Some(finalists) => all.push(finalists),
                None => return Ok(None),
            }
        }
        Ok(Some(all))
    };
    let searched: Result<Option<Vec<Finalists>>> = search_each();
    // Whatever has happened, the directory gets the trials that have run.
    let race_plan = all_cells.race_plan();
    let summary_of = |finalists: &Vec<Finalists>| TuningSummary {
        stage: TuningStage::Search,
        method: "Bayesian optimisation".to_owned(),
        budget: split.in_words(),
        training_instances: race_plan.listing.searched.as_ref().map_or(0, |all| all.instances),
        fresh: held_out.fresh.to_owned(),
        searches: finalists.iter().map(|of_solver| of_solver.summary.clone()).collect(),
    };
    let summary = searched.as_ref().ok().and_then(Option::as_ref).map(summary_of);
    let published = store.index(&race_plan).and_then(|index| {
        let manifest = store.amend(&index)?;
        publish_search(&store, index, manifest, summary.clone())
    });
    let Some((finalists, summary)) = searched?.zip(summary) else { return Ok(None) };
    let published = published?;
    // This fails if the file names a metric that no trial has reported. It has to wait if there is
    // an untuned solver, which has not run yet and may be the one that reports it.
    if tuned.len() == tables.len() {
        name_check.check_at_end(&published.reported)?;
    }
    all_cells.spaces.unused_keys().iter().for_each(|warning| warn(warning));

    let untuned = tables.filter(|table| !tuned.contains(table)).map(|table| &cell_of_table[table]);
    let chosen =
        finalists.iter().flat_map(|of_solver| of_solver.winners.iter().chain(&of_solver.default));
    let cells: Vec<&SolverCell> = chosen.chain(untuned).collect();
    let mut seconds: Vec<f64> =
        finalists.iter().flat_map(|of_solver| of_solver.seconds.clone()).collect();
    // The untuned solvers have not been timed, so the time of the first winner stands in for
    // theirs.
    seconds.resize(cells.len(), seconds[0]);
    let mut spent = Spending::default();
    finalists.iter().for_each(|of_solver| spent.add(of_solver.spent));
    if split.steps.is_some_and(|steps| spent.steps + spent.longest * cells.len() as f64 > steps) {
        warn(
            "the tuning goes over its `steps`, as trials have started before their length was known",
        );
    }
    let confirmation = split.confirmation(spent, finalists[0].seeds, &seconds);
    let trials_per_cell =
        confirmation.trials as usize * confirmation.instance_limit.unwrap_or(held_out.instances);
    say(&format!(
        "confirming with {} each, on {}",
        plural(trials_per_cell, "trial"),
        held_out.fresh
    ));
    let published = confirm_winners(&race_plan, &cells, confirmation, summary, folder, options)?;
    let against_default = |of_solver: &Finalists| {
        Some(WinnerAndDefault {
            winner: of_solver.winners[0].label.clone(),
            default: of_solver.default.as_ref().filter(|_| !split.has_front)?.label.clone(),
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
