//! Tuning with a model: a search for each solver, and then the confirmation.

use std::path::Path;
use std::sync::atomic::Ordering;

use super::field::{Arenas, Entrants, Field};
use super::shares::Shares;
use super::steering::Steering;
use super::{RACE, Rivalry, Tuned, WINNERS, check, driver, measure};
use crate::analysis::adaptive::Objective;
use crate::error::{Error, Result};
use crate::experiment::{Allowance, DefaultCell, Plan, SolverCell, Spaces};
use crate::model::Clock;
use crate::report::duration;
use crate::rng::derive;
use crate::search::{Course, Search};
use crate::store::{Intent, Manifest, Store};
use crate::sweep::{Names, Options, publish, slurm, take_stock};
use crate::text::{grouped, plural, say, warn};

const USUAL_ROUND: usize = 8;

/// What one solver's table sends to the confirmation.
struct Finalists {
    winner: SolverCell,
    /// Unless it has none, or that has won.
    default: Option<SolverCell>,
    /// The CPU time of a trial of each, where the search has seen one.
    seconds: Vec<f64>,
}

/// `None` if it was interrupted.
pub fn tune(
    mut spaces: Spaces<'_>,
    folder: &Path,
    budget: Allowance,
    options: Options<'_>,
) -> Result<Option<Tuned>> {
    let (plan, arenas, held_out) = (spaces.plan.clone(), Arenas::default(), *spaces.held_out());
    check(&plan)?;
    let mut names = Names::of(&plan)?;
    let tables = 0..spaces.table_count();
    let is_tuned = |table: &usize| !spaces.dimensions(*table).is_empty();
    let tuned: Vec<usize> = tables.clone().filter(is_tuned).collect();
    if tuned.is_empty() {
        return Err(super::nothing_to_tune());
    }
    let defaults = tuned.iter().map(|&table| default_of(&mut spaces, table));
    let defaults: Vec<Option<DefaultCell>> = defaults.collect::<Result<_>>()?;
    let cells = tables.len() + defaults.iter().flatten().count();
    let shares = Shares::new(budget, held_out, tuned.len(), cells)?;

    slurm::settle_job(&Store::create(folder)?, options)?;
    let store = Store::create(&folder.join(RACE))?;
    slurm::settle_job(&store, options)?;
    // The candidates of the last run, under the present file, show what an edit has changed.
    let earlier = Manifest::read(&store.folder)?.and_then(|own| own.experiment.listing.searched);
    let earlier = spaces.plan_of(earlier.unwrap_or_default())?;
    store.begin(&take_stock(&store, &earlier, options)?, None, Intent::AddTrials)?;

    let (threads, round) = (rayon::current_num_threads(), plan.tuning.round.unwrap_or(USUAL_ROUND));
    if options.cluster.is_none() && plan.tuning.round.is_none() && threads > 2 * round {
        say(&format!(
            "to keep {threads} threads busy from the start, set `round = {threads}` in [tune]"
        ));
    }

    let mut field = Field::new(spaces, &plan, &arenas);
    let search_each = || {
        let mut all = Vec::new();
        for (number, (&table, default)) in tuned.iter().zip(defaults).enumerate() {
            let entry = Entry { table, default, allowance: shares.of_search(number) };
            match entry.search(&mut field, &store, &mut names, options)? {
                Some(finalists) => all.push(finalists),
                None => return Ok(None),
            }
        }
        Ok(Some(all))
    };
    let searched: Result<Option<Vec<Finalists>>> = search_each();
    // Whatever has happened, the directory gets the trials that have run.
    let raced = field.race_plan()?;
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
    field.spaces.unused_keys().iter().for_each(|warning| warn(warning));

    let first_cells = &plan.problems[0].solvers;
    let fixed = tables.filter(|table| !tuned.contains(table)).map(|table| &first_cells[table]);
    let own = finalists.iter().flat_map(|own| [&own.winner].into_iter().chain(&own.default));
    let cells: Vec<&SolverCell> = own.chain(fixed).collect();
    let mut seconds: Vec<f64> = finalists.iter().flat_map(|own| own.seconds.clone()).collect();
    seconds.resize(cells.len(), seconds[0]);
    let mut on = shares.confirmation(&seconds);
    if cells.iter().all(|cell| never_varies(cell, &plan)) {
        on.trials = 1;
    }
    let each = on.trials as usize * on.instance_limit.unwrap_or(held_out.instances);
    say(&format!("confirming with {} each, on {}", plural(each, "trial"), held_out.fresh));
    let published = measure(&raced, &cells, on, WINNERS, folder, options)?;
    let rivalry = |own: &Finalists| {
        Some(Rivalry {
            winner: own.winner.label.clone(),
            default: own.default.as_ref()?.label.clone(),
        })
    };
    Ok(Some(Tuned { published, rivalries: finalists.iter().filter_map(rivalry).collect() }))
}

/// Whether a second trial on an instance would tell nothing. A program is declared so as a whole,
/// while for a built-in solver it depends on the parameters.
fn never_varies(cell: &SolverCell, plan: &Plan) -> bool {
    let is_timed = plan.analysis.metrics.iter().any(|name| Clock::named(name).is_some());
    cell.traits.is_external() && cell.traits.deterministic && !is_timed
}

fn default_of(spaces: &mut Spaces<'_>, table: usize) -> Result<Option<DefaultCell>> {
    let default = spaces.default_cell(table)?;
    if let Err(why) = default {
        say(&format!(
            "{}: no default configuration takes part, as {why}; name one with `default = {{ ... }}`",
            spaces.name(table)
        ));
    }
    Ok(default.ok())
}

/// One solver's table, before its search.
struct Entry {
    table: usize,
    default: Option<DefaultCell>,
    allowance: Allowance,
}

impl Entry {
    fn search(
        self,
        field: &mut Field<'_, '_>,
        store: &Store,
        names: &mut Names,
        options: Options<'_>,
    ) -> Result<Option<Finalists>> {
        let (plan, instances) = (field.plan, field.stations.len());
        let is_deterministic = never_varies(&plan.problems[0].solvers[self.table], plan);
        let course = Course {
            instances,
            units: if is_deterministic { instances } else { usize::MAX },
            round: plan.tuning.round.unwrap_or(USUAL_ROUND),
        };
        let mut entrants = Entrants::new(self.table, field);
        let mut search = Search::new(&entrants.dimensions, course, derive(plan.seed, 0));
        let has_default = self.default.is_some();
        if let Some(DefaultCell { candidate, cell, position }) = self.default {
            search.start_from(position, &entrants.dimensions);
            entrants.add(candidate, cell, field);
        }
        let mut steering = Steering::new(search, entrants, self.allowance);
        let ran = driver::run(&mut steering, field, store, options);
        if matches!(ran, Err(Error::Input(_))) && steering.objective.is_none() {
            names.conclude(&steering.reported)?;
        }
        let ran = ran?;
        if options.interrupt.load(Ordering::Relaxed) {
            return Ok(None);
        }
        let winner = steering.winner(field)?;
        let default = (has_default && winner > 0).then_some(0);
        announce(&steering, winner, ran, has_default && winner == 0);
        let cell = |number: usize| steering.entrants.all[number].cell;
        let seconds = |number: usize| steering.spent_on[number].mean_seconds();
        Ok(Some(Finalists {
            winner: cell(winner).clone(),
            default: default.map(|number| cell(number).as_default()),
            seconds: [winner].into_iter().chain(default).map(seconds).collect(),
        }))
    }
}

fn announce(steering: &Steering<'_>, winner: usize, ran: u64, is_default: bool) {
    let (cell, spent) = (steering.entrants.all[winner].cell, steering.spent);
    let tried = steering.spent_on.iter().filter(|own| own.trials > 0).count();
    let reused = (spent.trials as u64).saturating_sub(ran);
    let mut facts = vec![format!("{} of CPU time", duration(spent.cpu_seconds))];
    facts.extend((reused > 0).then(|| format!("{} reused", grouped(reused))));
    let cut = steering.cut_short as u64;
    facts.extend((cut > 0).then(|| format!("{} cut short", grouped(cut))));
    say(&format!(
        "{}: searched {} for {} in {} ({})",
        cell.name,
        plural(tried, "candidate"),
        steering.objective.as_ref().map(Objective::in_words).unwrap_or_default(),
        plural(spent.trials, "trial"),
        facts.join(", ")
    ));
    if !steering.is_spent() {
        say("  The rest of the budget is left, as no further trial could tell anything new.");
    }
    match is_default {
        true => say("  The default configuration wins: the search has found no better one."),
        false => say(&format!("  {} wins.", cell.label)),
    }
}
