//! Divides the budget of a tuning with a model between its searches and its confirmation.
//!
//! Each tuned solver has one search. The confirmation then measures a few *cells* (configurations)
//! on held-out instances: the winners, each default, and any solver that is not tuned. The budget
//! is a number of trials or a CPU time, a number of steps of a curve, or both.

use crate::error::{Error, Result};
use crate::experiment::{Confirmation, HeldOut, MOST_SEARCHED, TuningBudget};
use crate::search::LARGEST_FRONT;
use crate::text::{grouped, listed, plural};

/// The budget if the user gives none.
pub const DEFAULT_BUDGET: TuningBudget = TuningBudget::Trials(1000);
/// As a rule, the confirmation gets the budget divided by this.
const CONFIRMATION_DIVISOR: usize = 10;
/// Fewer trials than this for each cell seldom show anything. To reach it, the confirmation may
/// take as much as the budget divided by `SMALL_BUDGET_DIVISOR`.
const ENOUGH_PER_CELL: usize = 10;
const SMALL_BUDGET_DIVISOR: usize = 6;
/// With fewer trials of each cell, no test of ranks can give a verdict.
const LEAST_FOR_VERDICT: usize = 6;
/// A front has as many cells confirmed as the usual share of the budget pays for, from this many
/// to `LARGEST_FRONT`. Under a budget of CPU time it has `FRONT_BY_TIME`.
const SMALLEST_FRONT: usize = 3;
const FRONT_BY_TIME: usize = 10;
/// Under a budget of steps, this many trials are under way until one has shown its length.
const FIRST_TRIALS: usize = 4;

/// What is known of the effect of seeds on a solver's results.
#[derive(Clone, Copy, PartialEq)]
pub enum SeedKnowledge {
    MayMatter,
    /// The search has repeated trials, and got the same results.
    NoEffectSeen,
    /// The solver is declared deterministic.
    DeclaredDeterministic,
}

/// What some trials have used.
#[derive(Clone, Copy, Default)]
pub struct Spending {
    pub trials: usize,
    pub cpu_seconds: f64,
    pub steps: f64,
    /// The most steps of any trial that has run to its end.
    pub longest: f64,
}

impl Spending {
    pub fn add(&mut self, other: Self) {
        self.trials += other.trials;
        self.cpu_seconds += other.cpu_seconds;
        self.steps += other.steps;
        self.longest = self.longest.max(other.longest);
    }

    /// The mean CPU time of a trial.
    pub fn mean_seconds(self) -> f64 {
        self.cpu_seconds / self.trials as f64
    }
}

#[derive(Clone, Copy)]
pub struct BudgetSplit {
    pub budget: Option<TuningBudget>,
    pub steps: Option<f64>,
    pub held_out: HeldOut,
    pub searches: usize,
    /// The cells that are confirmed beside the winners: the defaults and the untuned solvers.
    pub other_cells: usize,
    /// Whether the searches have several goals, and so several winners each.
    pub has_front: bool,
}

/// How a cell's trials are spread in the confirmation.
struct TrialSpread {
    instances: usize,
    /// The repetitions on each instance.
    trials: usize,
}

impl BudgetSplit {
    /// Refuses a number of trials that is too small or too large.
    pub fn checked(self) -> Result<Self> {
        // Each search, its winner and each other confirmed cell need one trial.
        let least = 2 * self.searches + self.other_cells;
        match self.trials() {
            Some(count) if count < least => Err(Error::Input(format!(
                "searching and confirming take at least {least} trials; raise --budget"
            ))),
            Some(count) if count as u64 > MOST_SEARCHED => Err(Error::Input(format!(
                "a search has at most {} trials; lower --budget",
                grouped(MOST_SEARCHED)
            ))),
            _ => Ok(self),
        }
    }

    fn trials(&self) -> Option<usize> {
        if let Some(TuningBudget::Trials(count)) = self.budget { Some(count) } else { None }
    }

    /// Describes the whole budget, as in "1,000 trials".
    pub fn in_words(&self) -> String {
        let budget = self.budget.map(|budget| match budget {
            TuningBudget::Trials(count) => plural(count, "trial"),
            TuningBudget::CpuSeconds(seconds) => format!("{seconds} s of CPU time"),
        });
        let steps = self.steps.map(|steps| plural(steps as u64, "step"));
        listed(&Vec::from_iter(budget.into_iter().chain(steps)), "and")
    }

    /// The CPU time of all searches together, and that of the confirmation.
    fn shares_of_seconds(&self) -> Option<(f64, f64)> {
        let Some(TuningBudget::CpuSeconds(all)) = self.budget else { return None };
        let for_confirmation = all / CONFIRMATION_DIVISOR as f64;
        Some((all - for_confirmation, for_confirmation))
    }

    /// The CPU time that each search may spend.
    pub fn seconds_of_search(&self) -> Option<f64> {
        self.shares_of_seconds().map(|(for_searches, _)| for_searches / self.searches as f64)
    }

    /// How many trials search number `number` can have in all, if those after the ones that it has
    /// `spent` are as long as the longest so far. Trials that do not divide evenly go to the first
    /// searches.
    pub fn trials_of_search(&self, number: usize, spent: Spending, seeds: SeedKnowledge) -> usize {
        let reserved = self.confirmation_trials(spent, seeds).unwrap_or(0);
        let by_trials = self.trials().map(|count| {
            let for_searches = count - reserved;
            for_searches / self.searches + usize::from(number < for_searches % self.searches)
        });
        let by_steps = self.steps.map(|all| {
            if spent.longest == 0.0 {
                return if spent.steps < all { spent.trials + FIRST_TRIALS } else { spent.trials };
            }
            let for_search = (all - reserved as f64 * spent.longest) / self.searches as f64;
            spent.trials.saturating_add(((for_search - spent.steps) / spent.longest) as usize)
        });
        by_trials.into_iter().chain(by_steps).fold(MOST_SEARCHED as usize, usize::min)
    }

    /// How many whole trials the budget pays for after those that are `spent`, which are `longest`
    /// steps each. It is `None` under a budget of CPU time alone.
    fn worth(&self, spent: Spending, longest: f64) -> Option<usize> {
        let by_trials = self.trials().map(|count| count.saturating_sub(spent.trials));
        let by_steps = self.steps.map(|all| ((all - spent.steps) / longest.max(1.0)) as usize);
        by_trials.into_iter().chain(by_steps).min()
    }

    /// The most winners of each search that are confirmed, after the searches have `spent` this.
    pub fn most_winners(&self, spent: Spending, seeds: SeedKnowledge) -> usize {
        if !self.has_front {
            return 1;
        }
        let Some(worth) = self.worth(Spending::default(), spent.longest) else {
            return FRONT_BY_TIME;
        };
        let per_cell = match seeds {
            SeedKnowledge::MayMatter => LEAST_FOR_VERDICT,
            _ => LEAST_FOR_VERDICT.min(self.held_out.instances),
        };
        let share = worth.saturating_sub(self.other_cells) / self.searches;
        let smallest = (share / SMALL_BUDGET_DIVISOR).clamp(1, SMALLEST_FRONT);
        (share / CONFIRMATION_DIVISOR / per_cell).clamp(smallest, LARGEST_FRONT)
    }

    /// The trials that are set aside to confirm all cells. It is `None` under a budget of CPU time
    /// alone.
    fn confirmation_trials(&self, spent: Spending, seeds: SeedKnowledge) -> Option<usize> {
        let worth = self.worth(Spending::default(), spent.longest)?;
        let cells = self.other_cells + self.searches * self.most_winners(spent, seeds);
        let enough = ENOUGH_PER_CELL.min(worth / SMALL_BUDGET_DIVISOR / cells);
        let usual = enough.max(worth / CONFIRMATION_DIVISOR / cells);
        // Results that do not vary are repeated only if that can show who is better.
        let can_decide = !self.has_front && cells > 1 && enough >= LEAST_FOR_VERDICT;
        let per_cell = match seeds {
            SeedKnowledge::MayMatter => usual,
            SeedKnowledge::NoEffectSeen if can_decide => {
                usual.min(enough.max(self.held_out.instances))
            }
            _ => usual.min(self.held_out.instances),
        };
        let TrialSpread { instances, trials } = self.spread(per_cell);
        Some(cells * instances * trials)
    }

    /// Spreads at most `per_cell` trials over the held-out instances, but always at least one.
    fn spread(&self, per_cell: usize) -> TrialSpread {
        let instances = self.held_out.instances.min(per_cell).max(1);
        TrialSpread { instances, trials: (per_cell / instances).max(1) }
    }

    /// The size of the confirmation, after the searches have `spent` this. `seconds` has the CPU
    /// time of a trial for each cell in it. There are fewer cells than planned if a default has
    /// won, and each then gets more trials.
    pub fn confirmation(
        &self,
        spent: Spending,
        seeds: SeedKnowledge,
        seconds: &[f64],
    ) -> Confirmation {
        let shares = [self.confirmation_trials(spent, seeds), self.worth(spent, spent.longest)];
        let by_trials = shares.into_iter().flatten().map(|trials| trials / seconds.len());
        let by_time = self
            .shares_of_seconds()
            .map(|(_, for_confirmation)| (for_confirmation / seconds.iter().sum::<f64>()) as usize);
        // Very quick trials get no more than the largest budget of trials would give them.
        let most = MOST_SEARCHED as usize / CONFIRMATION_DIVISOR;
        let TrialSpread { instances, trials } =
            self.spread(by_trials.chain(by_time).fold(most, usize::min));
        let needs_no_repetitions = seeds == SeedKnowledge::DeclaredDeterministic
            || seeds == SeedKnowledge::NoEffectSeen && self.has_front;
        Confirmation {
            trials: if needs_no_repetitions { 1 } else { trials as u32 },
            is_held_out: self.held_out.halved,
            instance_limit: (instances < self.held_out.instances).then_some(instances),
        }
    }
}
