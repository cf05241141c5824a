//! How the budget of a search with a model is divided.

use crate::error::{Error, Result};
use crate::experiment::{Allowance, Confirmation, HeldOut, MOST_SEARCHED};
use crate::text::grouped;

pub const USUAL: Allowance = Allowance::Trials(1000);
/// The confirmation gets this part of the budget.
const CONFIRMATION_DIVISOR: usize = 10;
/// Fewer trials of a cell seldom show anything, so a small budget gives up to a third for these.
const ENOUGH_EACH: usize = 10;
const SMALL_DIVISOR: usize = 3;

pub struct Shares {
    whole: Allowance,
    held_out: HeldOut,
    searches: usize,
    /// The cells that will be confirmed, at most.
    cells: usize,
}

/// How a cell's trials are spread in the confirmation.
struct Layout {
    instances: usize,
    /// On each instance.
    trials: usize,
}

impl Shares {
    pub fn new(whole: Allowance, held_out: HeldOut, searches: usize, cells: usize) -> Result<Self> {
        let least = searches + cells;
        match whole {
            Allowance::Trials(count) if count < least => Err(Error::Input(format!(
                "searching and confirming take at least {least} trials; raise --budget"
            ))),
            Allowance::Trials(count) if count as u64 > MOST_SEARCHED => Err(Error::Input(format!(
                "a search has at most {} trials; lower --budget",
                grouped(MOST_SEARCHED)
            ))),
            _ => Ok(Self { whole, held_out, searches, cells }),
        }
    }

    /// What search number `number` may spend.
    pub fn of_search(&self, number: usize) -> Allowance {
        match self.whole {
            Allowance::Trials(count) => {
                let all = count - self.confirmation_trials(count);
                Allowance::Trials(all / self.searches + usize::from(number < all % self.searches))
            }
            Allowance::CpuSeconds(seconds) => {
                let all = seconds - seconds / CONFIRMATION_DIVISOR as f64;
                Allowance::CpuSeconds(all / self.searches as f64)
            }
        }
    }

    fn confirmation_trials(&self, budget: usize) -> usize {
        let enough = ENOUGH_EACH.min(budget / SMALL_DIVISOR / self.cells);
        let Layout { instances, trials } =
            self.layout(enough.max(budget / CONFIRMATION_DIVISOR / self.cells));
        self.cells * instances * trials
    }

    /// It comes to at most `each` trials, or else to one.
    fn layout(&self, each: usize) -> Layout {
        let instances = self.held_out.instances.min(each).max(1);
        Layout { instances, trials: (each / instances).max(1) }
    }

    /// `seconds` has the CPU time that a trial takes in each cell that is confirmed. A default that
    /// has won leaves its trials to the others.
    pub fn confirmation(&self, seconds: &[f64]) -> Confirmation {
        let each = match self.whole {
            Allowance::Trials(count) => self.confirmation_trials(count) / seconds.len(),
            Allowance::CpuSeconds(all) => {
                let each = all / CONFIRMATION_DIVISOR as f64 / seconds.iter().sum::<f64>();
                (each as usize).min(MOST_SEARCHED as usize / CONFIRMATION_DIVISOR)
            }
        };
        let Layout { instances, trials } = self.layout(each);
        Confirmation {
            trials: trials as u32,
            is_held_out: self.held_out.halved,
            instance_limit: (instances < self.held_out.instances).then_some(instances),
        }
    }
}
