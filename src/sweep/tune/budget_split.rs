//! Divides the budget of a tuning with a model between its searches and its confirmation.
//!
//! Each tuned solver has one search. The confirmation then measures a few *cells* (configurations)
//! on held-out instances: each winner, each default, and any solver that is not tuned. The budget
//! is either a number of trials or a CPU time.

use crate::error::{Error, Result};
use crate::experiment::{Confirmation, HeldOut, MOST_SEARCHED, TuningBudget};
use crate::text::grouped;

/// The budget if the user gives none.
pub const DEFAULT_BUDGET: TuningBudget = TuningBudget::Trials(1000);
/// As a rule, the confirmation gets the budget divided by this.
const CONFIRMATION_DIVISOR: usize = 10;
/// Fewer trials than this for each cell seldom show anything. To reach it, the confirmation may
/// take as much as the budget divided by `SMALL_BUDGET_DIVISOR`.
const ENOUGH_PER_CELL: usize = 10;
const SMALL_BUDGET_DIVISOR: usize = 3;

pub struct BudgetSplit {
    whole: TuningBudget,
    held_out: HeldOut,
    searches: usize,
    /// The cells that will be confirmed, at most.
    cells: usize,
}

/// How a cell's trials are spread in the confirmation.
struct TrialSpread {
    instances: usize,
    /// The repetitions on each instance.
    trials: usize,
}

impl BudgetSplit {
    pub fn new(
        whole: TuningBudget,
        held_out: HeldOut,
        searches: usize,
        cells: usize,
    ) -> Result<Self> {
        // Each search and each confirmed cell needs one trial.
        let least = searches + cells;
        match whole {
            TuningBudget::Trials(count) if count < least => Err(Error::Input(format!(
                "searching and confirming take at least {least} trials; raise --budget"
            ))),
            TuningBudget::Trials(count) if count as u64 > MOST_SEARCHED => Err(Error::Input(
                format!("a search has at most {} trials; lower --budget", grouped(MOST_SEARCHED)),
            )),
            _ => Ok(Self { whole, held_out, searches, cells }),
        }
    }

    /// What search number `number` may spend. Trials that do not divide evenly go to the first
    /// ones.
    pub fn of_search(&self, number: usize) -> TuningBudget {
        match self.whole {
            TuningBudget::Trials(count) => {
                let for_searches = count - self.confirmation_trials(count);
                TuningBudget::Trials(
                    for_searches / self.searches
                        + usize::from(number < for_searches % self.searches),
                )
            }
            TuningBudget::CpuSeconds(seconds) => {
                let for_searches = seconds - seconds / CONFIRMATION_DIVISOR as f64;
                TuningBudget::CpuSeconds(for_searches / self.searches as f64)
            }
        }
    }

    /// The part of a `budget` of trials that is set aside to confirm all cells.
    fn confirmation_trials(&self, budget: usize) -> usize {
        let enough = ENOUGH_PER_CELL.min(budget / SMALL_BUDGET_DIVISOR / self.cells);
        let TrialSpread { instances, trials } =
            self.spread(enough.max(budget / CONFIRMATION_DIVISOR / self.cells));
        self.cells * instances * trials
    }

    /// Spreads at most `per_cell` trials over the held-out instances, but always at least one.
    fn spread(&self, per_cell: usize) -> TrialSpread {
        let instances = self.held_out.instances.min(per_cell).max(1);
        TrialSpread { instances, trials: (per_cell / instances).max(1) }
    }

    /// The size of the confirmation. `seconds` has the CPU time of a trial for each cell in it.
    /// There are fewer cells than planned if a default has won, and each then gets more trials.
    pub fn confirmation(&self, seconds: &[f64]) -> Confirmation {
        let per_cell = match self.whole {
            TuningBudget::Trials(count) => self.confirmation_trials(count) / seconds.len(),
            TuningBudget::CpuSeconds(all) => {
                let per_cell = all / CONFIRMATION_DIVISOR as f64 / seconds.iter().sum::<f64>();
                // Very quick trials get no more than the largest budget of trials would give them.
                (per_cell as usize).min(MOST_SEARCHED as usize / CONFIRMATION_DIVISOR)
            }
        };
        let TrialSpread { instances, trials } = self.spread(per_cell);
        Confirmation {
            trials: trials as u32,
            is_held_out: self.held_out.halved,
            instance_limit: (instances < self.held_out.instances).then_some(instances),
        }
    }
}
