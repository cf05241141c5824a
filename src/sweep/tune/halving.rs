//! Tunes a grid by successive halving.
//!
//! Each solver's *cells* (configurations) race against each other: all get a few trials, the worse
//! half drops out, and so on until one is left. This file divides the budget between the solvers'
//! races and the confirmation, in which the winners are measured on fresh seeds and on held-out
//! instances.

use std::path::Path;

use super::race::{self, RaceWinner};
use super::{Tuned, check_tunable, confirm_winners, open_race, publish_search};
use crate::analysis::group_by;
use crate::error::{Error, Result};
use crate::experiment::{Confirmation, HeldOut, Plan};
use crate::store::{Intent, TuningStage, TuningSummary};
use crate::sweep::prepare::reusable_trials;
use crate::sweep::{MetricNameCheck, RunOptions};
use crate::text::{grouped, plural, say};

/// The default budget is the number of trials of the full grid, divided by this.
const BUDGET_DIVISOR: usize = 10;
/// The confirmation gets the budget divided by this, rounded down to whole repetitions. It has at
/// least one, and at most as many as the experiment.
const CONFIRMATION_DIVISOR: usize = 7;
/// A small grid gets this many trials for each cell by default, or all of its trials if it has
/// fewer. A race with fewer for each cell gets a remark.
const LEAST_PER_CELL: usize = 20;

/// A grid, and how its budget is divided.
pub struct Halving {
    /// The experiment, with only its training instances.
    pub plan: Plan,
    held_out: HeldOut,
    /// The name and the cells of each solver.
    solvers: Vec<(String, Vec<usize>)>,
    /// How many trials the full grid has.
    full_grid: usize,
    /// How many cells belong to solvers that have more than one.
    raced_cells: usize,
    /// The trials of the races and of the confirmation.
    budget: usize,
    /// The budget of all races together, in trials.
    race_budget: usize,
    /// The trials of each winner on each held-out instance.
    confirmation_repetitions: usize,
}

impl Halving {
    /// `budget` counts the trials of the races and of the confirmation.
    pub fn new(mut plan: Plan, budget: Option<usize>) -> Result<Self> {
        check_tunable(&plan)?;
        let cells = plan.problems[0].solvers.clone();
        let full_grid = plan.series().count() * plan.repetitions as usize;
        let budget = budget.unwrap_or(
            (full_grid / BUDGET_DIVISOR).max(full_grid.min(LEAST_PER_CELL * cells.len())),
        );
        let solvers = group_by(cells.iter().enumerate().map(|(at, cell)| (cell.name.clone(), at)));
        let held_out = plan.hold_out_in_text()?;
        let trials_per_repetition = held_out.instances * solvers.len();
        let confirmation_repetitions = (budget / CONFIRMATION_DIVISOR / trials_per_repetition)
            .clamp(1, plan.repetitions as usize);
        let raced_cells =
            solvers.iter().map(|(_, its_cells)| its_cells.len()).filter(|&count| count > 1).sum();
        let race_budget = budget.saturating_sub(confirmation_repetitions * trials_per_repetition);
        Ok(Self {
            plan,
            held_out,
            solvers,
            full_grid,
            raced_cells,
            budget,
            race_budget,
            confirmation_repetitions,
        })
    }

    /// Whether the budget has a trial for each cell.
    pub fn is_affordable(&self) -> bool {
        self.race_budget >= self.raced_cells
    }

    /// Races the cells of each solver in `folder`/race, and confirms the winners in `folder`.
    /// `None` if the race was interrupted.
    pub fn tune(&self, folder: &Path, options: &RunOptions<'_>) -> Result<Option<Tuned>> {
        let &Self {
            ref plan,
            ref solvers,
            held_out,
            full_grid,
            raced_cells,
            budget,
            race_budget,
            confirmation_repetitions,
        } = self;
        let (mut name_check, cells) = (MetricNameCheck::of(plan)?, &plan.problems[0].solvers);
        if raced_cells == 0 {
            return Err(super::nothing_to_tune());
        } else if !self.is_affordable() {
            return Err(Error::Input(format!(
                "halving cannot race {raced_cells} cells and confirm the winners on this budget; \
                 raise --budget to {}, or use --method model",
                2 * (raced_cells + held_out.instances * solvers.len())
            )));
        }
        let Some(store) = open_race(folder, options)? else { return Ok(None) };
        let mut index = reusable_trials(&store, plan, options)?;
        let manifest = store.begin(&index, None, Intent::AddTrials)?;
        let (mut winners, mut searches, mut left) = (Vec::new(), Vec::new(), race_budget);
        for (name, its_cells) in solvers {
            let share = race_budget * its_cells.len() / raced_cells;
            let Some(RaceWinner { cell: winner, spent, summary }) =
                race::run(&store, &mut index, its_cells, share, &mut name_check, options)?
            else {
                return Ok(None);
            };
            if its_cells.len() > 1 {
                say(&format!(
                    "{name}: {} wins among {} after {}",
                    cells[winner].label,
                    plural(its_cells.len(), "cell"),
                    plural(spent, "trial")
                ));
            }
            left = left.saturating_sub(spent);
            searches.extend(summary);
            winners.push(&cells[winner]);
        }
        let summary = TuningSummary {
            stage: TuningStage::Search,
            method: "successive halving".to_owned(),
            budget: plural(budget, "trial"),
            training_instances: plan.problems.iter().map(|problem| problem.instances.len()).sum(),
            fresh: held_out.fresh.to_owned(),
            searches,
        };
        let published = publish_search(&store, index, manifest, Some(summary.clone()))?;
        // A solver with one cell has not run yet, and may be the one that reports a metric.
        if solvers.iter().all(|(_, its_cells)| its_cells.len() > 1) {
            name_check.check_at_end(&published.reported)?;
        }
        if race_budget / raced_cells < LEAST_PER_CELL {
            say("halving has dropped cells after very few trials; --method model does not");
        }
        if left > race_budget / 10 {
            let left = plural(left, "trial");
            say(&format!(
                "halving has left {left} of the budget, which --method model would spend"
            ));
        }
        say(&format!(
            "the full grid has {} trials; measuring the winners on {}",
            grouped(full_grid as u64),
            held_out.fresh
        ));
        let confirmation = Confirmation {
            trials: confirmation_repetitions as u32,
            is_held_out: held_out.halved,
            instance_limit: None,
        };
        let published = confirm_winners(plan, &winners, confirmation, summary, folder, options)?;
        Ok(published.map(|published| Tuned { published, against_defaults: Vec::new() }))
    }
}
