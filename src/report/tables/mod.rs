//! The tables of an analysis, whatever markup they go into.

mod across;
mod anytime;
mod by_budget;
mod effects;
mod instances;
mod parameters;
mod ranking;
mod times;

pub use across::{axis_effects, problems_by_solvers, suite_erts};
pub use anytime::{budgets, targets};
pub use by_budget::{by_budget, ranked_entrants};
pub use effects::{effects, note_on_losses};
pub use instances::instances;
pub use ranking::{comparisons, ranking};
pub use times::times;

use crate::analysis::ProblemAnalysis;

/// The most solvers that get columns of their own, or lines in a plot.
pub const MOST_SOLVERS: usize = 8;

/// For the note on intervals, where one is that of a cell which was chosen for its result.
const CHOSEN: &str = "The best figure was picked from several, and its interval allows for that.";

/// All cells while they are few, and else the best of each solver, in their order.
pub struct Selection {
    pub cells: Vec<usize>,
    /// A sentence to add, with a space before it, if those are not all.
    pub note: &'static str,
}

impl Selection {
    pub fn of(problem: &ProblemAnalysis, usable: impl Fn(usize) -> bool) -> Self {
        let among = |cells: &[usize]| -> Vec<usize> {
            cells.iter().copied().filter(|&cell| usable(cell)).take(MOST_SOLVERS + 1).collect()
        };
        let (all, mut leaders) = (among(&problem.order), among(&problem.leaders));
        if all.len() <= MOST_SOLVERS {
            return Self { cells: all, note: "" };
        }
        let note = match leaders.len() {
            ..=1 => {
                leaders = all;
                " Only the best cells are shown."
            }
            2..=MOST_SOLVERS => " Only the best cell of each solver is shown.",
            _ => " Only the best solvers are shown.",
        };
        leaders.truncate(MOST_SOLVERS);
        Self { cells: leaders, note }
    }
}
