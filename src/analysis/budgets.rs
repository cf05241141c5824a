//! Solvers that ran with several budgets. Who wins is then asked at each budget, since a solver
//! with more to spend is no rival of itself with less.

use super::dataset::{Cell, ProblemData};
use super::effects::{distinct, group_by};
use crate::model::Samples;
use crate::sorting::StableSort;
use crate::text::grouped;

/// With more values, a budget is a parameter like any other.
const MOST_BUDGETS: usize = 16;
const KEYS: [&str; 4] = ["evaluations", "seconds", "cpu_seconds", "budget"];
const PER_SIZE: &str = "*size";

/// The axis of a problem's cells that is a budget.
pub struct BudgetAxis {
    pub key: &'static str,
}

/// A problem's cells, by budget and by what is left of a cell without it.
pub struct ByBudget {
    pub axis: BudgetAxis,
    /// The smallest first.
    pub budgets: Vec<Budget>,
    /// For each entrant, a cell that shows its solver and its parameters.
    pub entrants: Vec<usize>,
}

pub struct Budget {
    pub amount: f64,
    /// The amount as people write it.
    pub text: String,
    /// One for each entrant that had this budget.
    pub cells: Vec<Option<usize>>,
}

fn amount(value: &str) -> Option<f64> {
    value.trim_end_matches(PER_SIZE).parse().ok().filter(|amount: &f64| amount.is_finite())
}

impl BudgetAxis {
    pub fn of(problem: &ProblemData) -> Option<Self> {
        let is_budget = |key: &&str| {
            let values = distinct(problem.cells.iter().filter_map(|cell| cell.axis(key)));
            (2..=MOST_BUDGETS).contains(&values.len())
                && values.iter().all(|own| amount(own).is_some())
        };
        let mut keys = problem.samples.map(Samples::noun).into_iter().chain(KEYS);
        keys.find(is_budget).map(|key| Self { key })
    }

    /// Such as `@10k`, to follow a name.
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

    /// Such as `1,000 and 2,000 evaluations`, if `amounts` are the words before the noun.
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
    /// `None` unless at least two budgets have had rivals.
    pub fn of(problem: &ProblemData) -> Option<Self> {
        let axis = BudgetAxis::of(problem)?;
        let mut values = distinct(problem.cells.iter().filter_map(|cell| cell.axis(axis.key)));
        let size = |value: &&str| amount(value).expect("that makes the axis a budget");
        values.stable_sort_by(|a, b| size(a).total_cmp(&size(b)));
        let placed = problem.cells.iter().enumerate().filter_map(|(place, cell)| {
            let others: Vec<_> = cell.axes.iter().filter(|(key, _)| key != axis.key).collect();
            Some(((&cell.solver, others), (cell.axis(axis.key)?, place)))
        });
        let entrants = group_by(placed);
        let budget = |value: &&str| {
            let cell = |(_, own): &(_, Vec<(&str, usize)>)| {
                own.iter().find(|(budget, _)| budget == value).map(|&(_, place)| place)
            };
            let text = value.parse().map_or_else(|_| (*value).to_owned(), grouped);
            Budget { amount: size(value), text, cells: entrants.iter().map(cell).collect() }
        };
        let budgets: Vec<Budget> = values.iter().map(budget).collect();
        let contested = budgets.iter().filter(|budget| budget.field().len() > 1).count();
        let entrants = entrants.iter().map(|(_, own)| own[0].1).collect();
        (contested > 1).then_some(Self { axis, budgets, entrants })
    }

    /// Whether some cells have no value on the axis, as a fixed strategy has none.
    pub fn has_outsiders(&self, problem: &ProblemData) -> bool {
        problem.cells.iter().any(|cell| cell.axis(self.axis.key).is_none())
    }
}

impl Budget {
    /// The cells that had this budget.
    pub fn field(&self) -> Vec<usize> {
        self.cells.iter().flatten().copied().collect()
    }
}

/// Some cells, as they stand in `order`, which has all.
pub fn in_order(cells: &[usize], order: &[usize]) -> Vec<usize> {
    let mut is_among = vec![false; order.len()];
    cells.iter().for_each(|&cell| is_among[cell] = true);
    order.iter().copied().filter(|&cell| is_among[cell]).collect()
}
