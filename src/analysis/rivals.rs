//! Chooses which pairs of a problem's cells are compared, and counts the pairs that the correction
//! for multiple comparisons must allow for. That depends on the number of cells, on whether the
//! user has named a baseline, and on whether the cells ran with several budgets.
//!
//! A *cell* is one configuration of a solver on one problem, and is given by its index in the
//! problem.

use super::budgets::{BudgetGroup, ByBudget, in_order};
use super::dataset::ProblemData;

/// Up to this many cells, every pair is compared. With more, only the best is compared with the
/// rest.
pub const ALL_PAIRS_CELLS: usize = 30;

/// Which pairs are compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Scheme {
    AllPairs,
    /// Each cell is compared with the cell of this index.
    Baseline(usize),
    /// The first cell of the ranking is compared with all others. It was picked from the data, so
    /// the correction is still that for all pairs.
    BestAgainstRest,
}

impl Scheme {
    pub fn new(cells: usize, baseline: Option<usize>) -> Self {
        match baseline {
            Some(baseline) => Self::Baseline(baseline),
            None if cells <= ALL_PAIRS_CELLS => Self::AllPairs,
            None => Self::BestAgainstRest,
        }
    }

    pub fn baseline(self) -> Option<usize> {
        if let Self::Baseline(baseline) = self { Some(baseline) } else { None }
    }

    /// The number of pairs that a correction must allow for.
    pub fn size(self, cells: usize) -> f64 {
        let others = cells as f64 - 1.0;
        if matches!(self, Self::Baseline(_)) { others } else { cells as f64 * others / 2.0 }
    }

    /// Returns the pairs to compare while the cell `best` is ranked first.
    pub fn pairs(self, cells: usize, best: usize) -> Vec<(usize, usize)> {
        let others = |chosen: usize| (0..cells).filter(move |&other| other != chosen);
        match self {
            Self::AllPairs => all_pairs(&(0..cells).collect::<Vec<_>>()),
            Self::Baseline(baseline) => others(baseline).map(|a| (a, baseline)).collect(),
            Self::BestAgainstRest => others(best).map(|b| (best, b)).collect(),
        }
    }
}

/// Which cells of a problem are compared with each other.
#[derive(Clone)]
pub struct Rivals {
    pub scheme: Scheme,
    /// The groups of cells within which a winner is sought: one for each budget, and then one of
    /// all cells, unless every cell has one of those budgets.
    pub groups: Vec<Vec<usize>>,
    /// The number of cells of the problem.
    cells: usize,
}

impl Rivals {
    pub fn new(
        problem: &ProblemData,
        baseline: Option<usize>,
        by_budget: Option<&ByBudget>,
    ) -> Self {
        let cells = problem.cells.len();
        let budgets = by_budget.into_iter().flat_map(|by_budget| &by_budget.budgets);
        let mut groups: Vec<Vec<usize>> = budgets.map(BudgetGroup::members).collect();
        if by_budget.is_none_or(|by_budget| by_budget.has_cells_without_budget(problem)) {
            groups.push((0..cells).collect());
        }
        let largest = groups.iter().map(Vec::len).max().unwrap_or(0);
        Self { scheme: Scheme::new(largest, baseline), groups, cells }
    }

    /// The number of pairs that a correction must allow for.
    pub fn pair_count(&self) -> f64 {
        // A group of all cells comes last. Without one, only pairs within a budget are compared.
        match self.groups.last() {
            Some(last) if last.len() < self.cells && self.scheme.baseline().is_none() => {
                self.groups.iter().map(|group| self.scheme.size(group.len())).sum()
            }
            _ => self.scheme.size(self.cells),
        }
    }

    /// The number of groups with more than one cell.
    pub fn groups_with_rivals(&self) -> usize {
        self.groups.iter().filter(|group| group.len() > 1).count()
    }

    /// Returns the pairs to compare while the cells are ranked in this `order`.
    pub fn pairs(&self, order: &[usize]) -> Vec<(usize, usize)> {
        let of_group = |group: &Vec<usize>| {
            if self.scheme == Scheme::AllPairs {
                return all_pairs(group);
            }
            let first = in_order(group, order)[0];
            group.iter().filter(|&&cell| cell != first).map(|&cell| (first, cell)).collect()
        };
        match self.scheme {
            Scheme::Baseline(baseline) => self.scheme.pairs(self.cells, baseline),
            _ => self.groups.iter().flat_map(of_group).collect(),
        }
    }
}

pub fn all_pairs(members: &[usize]) -> Vec<(usize, usize)> {
    let later = |(place, &a): (usize, &usize)| members[place + 1..].iter().map(move |&b| (a, b));
    members.iter().enumerate().flat_map(later).collect()
}
