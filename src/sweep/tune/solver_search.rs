//! Runs the search of one `[[solver]]` table to its end, tells the user how it has gone, and picks
//! the *cells* (configurations) that the confirmation measures: the winners and the default.

use super::budget_split::{SeedKnowledge, Spending};
use super::candidates::{CandidateCells, SolverCandidates, SolverSpace};
use super::controller;
use super::observer::SearchObserver;
use super::search_run::{SearchRun, SearchShare};
use crate::error::{Error, Result};
use crate::experiment::{DefaultCell, SolverCell};
use crate::report::duration;
use crate::rng::derive;
use crate::search::{ParameterSearch, SearchSetup, SearchStanding};
use crate::sorting::StableSort;
use crate::store::{SearchSummary, Store};
use crate::sweep::{MetricNameCheck, RunOptions};
use crate::text::{grouped, listed, plural, say};

/// One solver's table, before its search.
pub struct SolverToSearch {
    pub table: usize,
    pub default: Option<DefaultCell>,
    pub share: SearchShare,
    /// Whether a second trial on an instance is known to tell nothing.
    pub never_varies: bool,
}

/// What one solver's table sends to the confirmation.
pub struct Finalists {
    /// The best candidate, or with several goals those on the front.
    pub winners: Vec<SolverCell>,
    /// The default configuration, unless the solver has none, it has won, or it only crashes.
    pub default: Option<SolverCell>,
    /// The mean CPU time of a trial of each winner, and then of the default.
    pub seconds: Vec<f64>,
    pub spent: Spending,
    pub seeds: SeedKnowledge,
    pub summary: SearchSummary,
}

impl SolverToSearch {
    /// Returns `None` if the search was interrupted.
    pub fn search(
        self,
        all_cells: &mut CandidateCells<'_, '_>,
        store: &Store,
        name_check: &mut MetricNameCheck,
        options: &RunOptions<'_>,
    ) -> Result<Option<Finalists>> {
        let (plan, instances, split) =
            (all_cells.plan, all_cells.instances.len(), self.share.split);
        // A unit is one instance with one seed. Further seeds are useless if results never vary.
        let setup = SearchSetup {
            instances,
            units: if self.never_varies { instances } else { usize::MAX },
            least_round_size: plan.tuning.round.unwrap_or(1),
        };
        let mut candidates = SolverCandidates::new(self.table, all_cells);
        let mut search = ParameterSearch::new(&candidates.dimensions, setup, derive(plan.seed, 0));
        let has_default = self.default.is_some();
        if let Some(DefaultCell { candidate, cell, position }) = self.default {
            search.start_from(position, &candidates.dimensions);
            candidates.add(candidate, cell, all_cells);
        }
        let observer = SearchObserver::new(plan, &plan.problems[0].solvers[self.table], store)?;
        let mut run = SearchRun::new(search, candidates, observer, self.share);
        let ran = controller::run(&mut run, all_cells, store, options);
        // If no trial had a value of the metric, a misspelt name is the more helpful error.
        let has_no_goals = run.observer.goals.is_empty() && !run.observer.reported.is_empty();
        if has_no_goals && matches!(ran, Ok(_) | Err(Error::Input(_))) && !options.is_interrupted()
        {
            name_check.check_at_end(&run.observer.reported)?;
        }
        let ran = ran?;
        if options.is_interrupted() {
            return Ok(None);
        }
        let SearchStanding { order, winners } = run.search.standing();
        if order.is_empty() || run.observer.lacks_success() {
            return Err(run.observer.no_winner(run.spent.trials));
        }
        let winners = &order[..winners.min(split.most_winners(run.spent, run.seeds()))];
        let summary = summary(&mut run, (&order, winners.len()), all_cells);
        announce(&run, &summary, ran);
        // The default configuration was added first, so it is candidate 0.
        let default_has_won = has_default && winners.contains(&0);
        let default_only_crashes = has_default && only_crashes(&run, 0);
        match winners {
            [_] if default_has_won => {
                say("  The default configuration wins: the search has found no better one.");
            }
            [winner] => say(&format!("  {} wins.", run.candidates.all[*winner].cell.label)),
            _ => say(&format!("  {} on the front go on.", plural(winners.len(), "candidate"))),
        }
        if default_only_crashes {
            say("  The default configuration has only crashed, so nothing is compared with it.");
        }
        let default = (has_default && !default_has_won && !default_only_crashes).then_some(0);
        let cell = |number: usize| run.candidates.all[number].cell;
        let seconds = |number: usize| run.spent_on[number].mean_seconds();
        Ok(Some(Finalists {
            winners: winners.iter().map(|&winner| cell(winner).clone()).collect(),
            default: default.map(|number| cell(number).as_default()),
            seconds: winners.iter().copied().chain(default).map(seconds).collect(),
            spent: run.spent,
            seeds: run.seeds(),
            summary,
        }))
    }
}

fn only_crashes(run: &SearchRun<'_>, candidate: usize) -> bool {
    run.observer.history.counts().get(&candidate).is_some_and(|all| all.failed == all.trials)
}

/// `standing` has the candidates that can win, the best first, and how many of them have won.
fn summary<'a>(
    run: &mut SearchRun<'a>,
    standing: (&[usize], usize),
    all_cells: &mut CandidateCells<'a, '_>,
) -> SearchSummary {
    let SearchObserver { history, goals, curve, .. } = &run.observer;
    let mut summary = history.summary(goals, standing, |number| run.candidates.all[number].cell);
    summary.curve = curve.as_ref().map(|curve| (curve.name.clone(), run.spent.steps));
    let names = all_cells.spaces.dimension_names(run.candidates.table);
    let mut space = SolverSpace { all_cells, candidates: &mut run.candidates };
    for (number, goal) in summary.goals.iter_mut().enumerate() {
        let shares = run.search.importances(number, &mut space).unwrap_or_default();
        goal.importances = names.iter().cloned().zip(shares).collect();
        goal.importances.stable_sort_by(|a, b| b.1.total_cmp(&a.1));
    }
    summary
}

/// Tells the user what one search has spent. `ran` counts the trials that were not stored before.
fn announce(run: &SearchRun<'_>, summary: &SearchSummary, ran: u64) {
    let mut facts = vec![format!("{} of CPU time", duration(run.spent.cpu_seconds))];
    facts.extend(summary.curve.as_ref().map(|(_, steps)| plural(*steps as u64, "step")));
    let counts = [
        ((run.spent.trials as u64).saturating_sub(ran), "reused"),
        (summary.counts.pruned as u64, "pruned"),
        // These trials were stopped early, as they had become hopelessly slow.
        (run.observer.cut_short as u64, "cut short"),
        (summary.counts.failed as u64, "failed"),
    ];
    let present = counts.into_iter().filter(|&(count, _)| count > 0);
    facts.extend(present.map(|(count, what)| format!("{} {what}", grouped(count))));
    say(&format!(
        "{}: searched {} for {} in {} ({})",
        summary.solver,
        plural(summary.candidates, "candidate"),
        listed(&Vec::from_iter(summary.goals.iter().map(|goal| &goal.aim)), "and"),
        plural(run.spent.trials, "trial"),
        facts.join(", ")
    ));
    if run.has_run_out() {
        say("  The rest of the budget is left, as no further trial could tell anything new.");
    }
    if run.seeds() == SeedKnowledge::NoEffectSeen {
        say("  Other seeds gave the same results, so the search spent no more on repetitions.");
    }
}
