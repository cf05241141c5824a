//! Groups the cells of a problem by budget, where solvers ran with several budgets. The winner is
//! then sought at each budget separately, since it says nothing that a solver beats itself with a
//! smaller budget.
//!
//! A *cell* is one configuration of a solver on one problem, and is given by its index in the
//! problem. An *axis* is a parameter to which the experiment gives several values.

use super::dataset::{Cell, ProblemData};
use super::lists::{distinct, group_by};
use crate::model::Samples;
use crate::sorting::StableSort;
use crate::text::grouped;

/// An axis with more values than this is treated as an ordinary parameter and not as a budget.
const MOST_BUDGETS: usize = 16;
/// The names of the axes that are budgets.
const KEYS: [&str; 4] = ["evaluations", "seconds", "cpu_seconds", "budget"];
/// The suffix of a budget that is multiplied by the size of the instance.
const PER_SIZE: &str = "*size";

/// The axis of a problem's cells that is a budget.
pub struct BudgetAxis {
    pub key: &'static str,
}

/// A problem's cells as a table, with a column for each budget and a row for each *configuration*:
/// a solver with its parameters apart from the budget.
pub struct ByBudget {
    pub axis: BudgetAxis,
    /// The budgets in ascending order.
    pub budgets: Vec<BudgetGroup>,
    /// For each configuration, one of its cells, from which the solver and parameters can be read.
    pub configurations: Vec<usize>,
}

/// The cells that ran with one budget.
pub struct BudgetGroup {
    pub amount: f64,
    /// The amount as people write it.
    pub text: String,
    /// For each configuration, its cell with this budget, if it has one.
    pub cells: Vec<Option<usize>>,
}

fn amount(value: &str) -> Option<f64> {
    value.trim_end_matches(PER_SIZE).parse().ok().filter(|amount: &f64| amount.is_finite())
}

impl BudgetAxis {
    /// Finds the budget axis: the first known name with 2 to `MOST_BUDGETS` values, all numbers.
    pub fn of(problem: &ProblemData) -> Option<Self> {
        let is_budget = |key: &&str| {
            let values = distinct(problem.cells.iter().filter_map(|cell| cell.axis(key)));
            (2..=MOST_BUDGETS).contains(&values.len())
                && values.iter().all(|value| amount(value).is_some())
        };
        // Where solutions are scored on random samples, the number of those is a budget too.
        let mut keys = problem.samples.map(Samples::noun).into_iter().chain(KEYS);
        keys.find(is_budget).map(|key| Self { key })
    }

    /// Returns the budget of `cell` as a suffix for its name, such as `@10k`.
    pub fn suffix(&self, cell: &Cell) -> Option<String> {
        let value = cell.axis(self.key)?;
        if self.key.ends_with("seconds") {
            return Some(format!("@{value}s"));
        }
        let prefixes = [("000000000", "G"), ("000000", "M"), ("000", "k")];
        let shortened = |(zeros, prefix)| {
            let rest: u64 = value.strip_suffix(zeros)?.parse().ok()?;
            Some(format!("@{rest}{prefix}"))
        };
        Some(prefixes.into_iter().find_map(shortened).unwrap_or_else(|| format!("@{value}")))
    }

    /// Adds the unit to `amounts`, so that `1,000 and 2,000` becomes `1,000 and 2,000 evaluations`.
    pub fn phrase(&self, amounts: &str) -> String {
        match self.key {
            "budget" => format!("a budget of {amounts}"),
            "cpu_seconds" => format!("{amounts} s of CPU time"),
            "seconds" => format!("{amounts} s"),
            noun => format!("{amounts} {noun}"),
        }
    }
}

impl ByBudget {
    /// Groups the cells by budget. Returns `None` unless at least two budgets have several cells.
    pub fn of(problem: &ProblemData) -> Option<Self> {
        let axis = BudgetAxis::of(problem)?;
        let mut values = distinct(problem.cells.iter().filter_map(|cell| cell.axis(axis.key)));
        let amount_of = |value: &&str| amount(value).expect("that makes the axis a budget");
        values.stable_sort_by(|a, b| amount_of(a).total_cmp(&amount_of(b)));
        let keyed_cells = problem.cells.iter().enumerate().filter_map(|(index, cell)| {
            let others: Vec<_> = cell.axes.iter().filter(|(key, _)| key != axis.key).collect();
            Some(((&cell.solver, others), (cell.axis(axis.key)?, index)))
        });
        let rows = group_by(keyed_cells);
        let budget = |value: &&str| {
            let cell = |(_, members): &(_, Vec<(&str, usize)>)| {
                members.iter().find(|(budget, _)| budget == value).map(|&(_, index)| index)
            };
            let text = value.parse().map_or_else(|_| (*value).to_owned(), grouped);
            BudgetGroup { amount: amount_of(value), text, cells: rows.iter().map(cell).collect() }
        };
        let budgets: Vec<BudgetGroup> = values.iter().map(budget).collect();
        let budgets_with_rivals =
            budgets.iter().filter(|budget| budget.members().len() > 1).count();
        let rows = rows.iter().map(|(_, members)| members[0].1).collect();
        (budgets_with_rivals > 1).then_some(Self { axis, budgets, configurations: rows })
    }

    /// Whether some cells have no value on the budget axis, like one that only scores a given
    /// solution.
    pub fn has_cells_without_budget(&self, problem: &ProblemData) -> bool {
        problem.cells.iter().any(|cell| cell.axis(self.axis.key).is_none())
    }
}

impl BudgetGroup {
    /// Returns the cells that ran with this budget.
    pub fn members(&self) -> Vec<usize> {
        self.cells.iter().flatten().copied().collect()
    }
}

/// Sorts `cells` as they come in `order`, which lists all cells of the problem.
pub fn in_order(cells: &[usize], order: &[usize]) -> Vec<usize> {
    let mut is_among = vec![false; order.len()];
    cells.iter().for_each(|&cell| is_among[cell] = true);
    order.iter().copied().filter(|&cell| is_among[cell]).collect()
}
