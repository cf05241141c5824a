//! Fills the tables of an analysis: it chooses their rows and columns, and rounds their numbers.
//! `table_layout` then renders them in any markup. A cell is a solver with one value for each of
//! its parameters, on one problem.
//!
//! - `ranking` has a problem's two main tables: its cells in order, and their comparisons.
//! - `by_budget`, `times`, `instances`, `anytime`, `effects` and `front` have further tables on one
//!   problem.
//! - `across` has the tables that span problems.
//! - `growth` has the curves that were fitted against the size of the instances.
//! - `leaderboard` has the best candidates of a tuning's search.
//! - `parameters` makes the columns that name a cell.

mod across;
mod anytime;
mod by_budget;
mod effects;
mod front;
mod growth;
mod instances;
mod leaderboard;
mod parameters;
mod ranking;
mod times;

pub use across::{axis_effects, problems_by_solvers, suite_erts};
pub use anytime::{budgets, targets};
pub use by_budget::{by_budget, ranked_configurations};
pub use effects::{effects, note_on_losses};
pub use front::front;
pub use growth::{growth, reason_for_no_fit};
pub use instances::instances;
pub use leaderboard::leaderboard;
pub use ranking::{comparisons, ranking};
pub use times::times;

use crate::analysis::ProblemAnalysis;

/// The most solvers that get separate columns in a table, or lines in a plot.
pub const MOST_SOLVERS: usize = 8;

/// An addition to the note on intervals, if a cell's interval was widened because it was picked as
/// the best.
const CHOSEN: &str = "The best figure was picked from several, and its interval allows for that.";

/// The cells that a table or plot has room for, the best first. These are all cells if they are
/// few, and otherwise the best cell of each of the best solvers, or the best cells of the only
/// solver.
pub struct ShownCells {
    pub cells: Vec<usize>,
    /// A sentence for the caption, after a space, if cells were left out. Otherwise it is empty.
    pub note: &'static str,
}

impl ShownCells {
    /// Chooses among the cells of `problem` whose indices `is_usable` accepts.
    pub fn of(problem: &ProblemAnalysis, is_usable: impl Fn(usize) -> bool) -> Self {
        // One cell beyond the limit is enough to tell that there are too many.
        let first_usable = |cells: &[usize]| -> Vec<usize> {
            cells.iter().copied().filter(|&cell| is_usable(cell)).take(MOST_SOLVERS + 1).collect()
        };
        let (all, mut leaders) = (first_usable(&problem.order), first_usable(&problem.leaders));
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
