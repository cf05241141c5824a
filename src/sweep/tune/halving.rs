//! Tuning a grid by successive halving.

use std::path::Path;

use super::race::{self, Winner};
use super::{RACE, Tuned, WINNERS, check, measure};
use crate::analysis::group_by;
use crate::error::{Error, Result};
use crate::experiment::{Confirmation, HeldOut, Plan};
use crate::store::{Intent, Store};
use crate::sweep::{Names, Options, publish, slurm, take_stock};
use crate::text::{grouped, plural, say};

/// The default budget is this part of the full grid, and the confirmation gets this part of it.
const BUDGET_DIVISOR: usize = 10;
const CONFIRMATION_DIVISOR: usize = 7;
/// A small grid gets this many trials for each cell by default, if it has them.
const LEAST_PER_CELL: usize = 20;

/// A grid, and how its budget is divided.
pub struct Halving {
    /// With the training instances.
    pub plan: Plan,
    held_out: HeldOut,
    /// The name and the cells of each solver.
    solvers: Vec<(String, Vec<usize>)>,
    /// The trials of the full grid.
    full: usize,
    /// The cells that have rivals, and the trials for all their races.
    raced: usize,
    racing: usize,
    /// The repetitions of the confirmation.
    trials: usize,
}

impl Halving {
    /// `budget` counts the trials of the races and of the confirmation.
    pub fn new(mut plan: Plan, budget: Option<usize>) -> Result<Self> {
        check(&plan)?;
        let cells = plan.problems[0].solvers.clone();
        let full = plan.series().count() * plan.repetitions as usize;
        let budget =
            budget.unwrap_or((full / BUDGET_DIVISOR).max(full.min(LEAST_PER_CELL * cells.len())));
        let solvers = group_by(cells.iter().enumerate().map(|(at, cell)| (cell.name.clone(), at)));
        let held_out = plan.hold_out_in_text()?;
        let instances = held_out.instances * solvers.len();
        let trials =
            (budget / CONFIRMATION_DIVISOR / instances).clamp(1, plan.repetitions as usize);
        let raced = solvers.iter().map(|solver| solver.1.len()).filter(|&count| count > 1).sum();
        let racing = budget.saturating_sub(trials * instances);
        Ok(Self { plan, held_out, solvers, full, raced, racing, trials })
    }

    /// Whether the budget has a trial for each cell.
    pub fn is_affordable(&self) -> bool {
        self.racing >= self.raced
    }

    /// Races the cells of each solver in `folder`/race, and confirms the winners in `folder`. `None`
    /// if the race was interrupted.
    pub fn tune(&self, folder: &Path, options: Options<'_>) -> Result<Option<Tuned>> {
        let &Self { ref plan, ref solvers, held_out, full, raced, racing, trials } = self;
        let (mut names, cells) = (Names::of(plan)?, &plan.problems[0].solvers);
        if raced == 0 {
            return Err(super::nothing_to_tune());
        } else if !self.is_affordable() {
            return Err(Error::Input(format!(
                "halving cannot race {raced} cells and confirm the winners on this budget; raise \
                 --budget to {}, or use --method model",
                2 * (raced + held_out.instances * solvers.len())
            )));
        }
        slurm::settle_job(&Store::create(folder)?, options)?;
        let store = Store::create(&folder.join(RACE))?;
        slurm::settle_job(&store, options)?;
        let mut index = take_stock(&store, plan, options)?;
        let manifest = store.begin(&index, None, Intent::AddTrials)?;
        let (mut winners, mut left) = (Vec::new(), racing);
        for (name, own) in solvers {
            let share = racing * own.len() / raced;
            let Some(Winner { cell: winner, spent }) =
                race::run(&store, &mut index, own, share, &mut names, options)?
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
            left = left.saturating_sub(spent);
            winners.push(&cells[winner]);
        }
        let published = publish(&store, index, manifest)?;
        // A solver with one cell has not run yet, and may be the one that reports a metric.
        if solvers.iter().all(|(_, own)| own.len() > 1) {
            names.conclude(&published.reported)?;
        }
        if racing / raced < LEAST_PER_CELL {
            say("halving has dropped cells after very few trials; --method model does not");
        }
        if left > racing / 10 {
            let left = plural(left, "trial");
            say(&format!(
                "halving has left {left} of the budget, which --method model would spend"
            ));
        }
        say(&format!(
            "the full grid has {} trials; measuring the winners on {}",
            grouped(full as u64),
            held_out.fresh
        ));
        let on = Confirmation {
            trials: trials as u32,
            is_held_out: held_out.halved,
            instance_limit: None,
        };
        let published = measure(plan, &winners, on, WINNERS, folder, options)?;
        Ok(Some(Tuned { published, rivalries: Vec::new() }))
    }
}
