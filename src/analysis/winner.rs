//! Decides who wins within a group of cells on one metric. A winner needs the verdict "better"
//! against every rival in the group. Every sentence of the report about a winner is made from this,
//! whether it stands in the conclusion or below a table, so that they cannot disagree.
//!
//! A *cell* is one configuration of a solver on one problem, and is given by its index in the
//! problem. The *leader* is the cell that is ranked first, which need not be a winner.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::comparison::Comparison;
use super::contrast::StatisticalTest;
use super::dataset::MetricId;
use super::problem::ProblemAnalysis;
use super::values::{LOST, badness, reports};
use super::verdict::Verdict;
use crate::stats::rounding::tied;

/// Whether the leader of a group wins, and which rivals are in its way.
pub struct WinnerResult {
    /// The cell that is ranked first.
    pub leader: usize,
    /// The rivals that the leader is not shown to beat, the best first.
    pub unbeaten: Vec<usize>,
    pub decision: WinnerDecision,
    /// The largest adjusted p-value of the leader's comparisons with the rivals that it beats.
    pub p_adjusted: f64,
}

/// How one cell fares against its rivals.
#[derive(Clone, Copy)]
pub struct CellProspect {
    /// Whether it beats every rival.
    pub wins: bool,
    /// Whether no rival beats it.
    pub could_be_best: bool,
}

/// Whether a group has a winner, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WinnerDecision {
    /// There is no rival.
    Alone,
    /// Nothing says which values of the metric are better.
    NoDirection,
    /// No cell has a success, or a value at all.
    Hopeless,
    /// The leader beats every rival.
    Cell,
    /// The leader beats every cell of the other solvers, but not all cells of its own solver.
    Solver,
    /// The unbeaten rivals have the leader's very result in every trial.
    Same,
    /// The unbeaten rivals are shown to lie within the margin of the leader.
    Equivalent,
    /// Against some unbeaten rival, ranks favour one side and means the other.
    Split,
    /// The leader was not tested against any unbeaten rival, as with a baseline, or where they lack
    /// the metric.
    Untested,
    /// The trials cannot tell the leader from some rival.
    Undecided,
}

impl ProblemAnalysis {
    /// Decides who wins in `group`, which has at least one cell. `metric` must be a compared one.
    pub fn winner(&self, metric: MetricId, group: &[usize]) -> WinnerResult {
        let group = self.in_order(metric, group);
        let (leader, rivals) = (group[0], &group[1..]);
        let verdicts = self.verdicts_of(metric, leader);
        let is_unbeaten = |rival: &usize| verdicts.get(rival) != Some(&Verdict::A);
        let unbeaten: Vec<usize> = rivals.iter().copied().filter(is_unbeaten).collect();
        let cells = &self.data.cells;
        let has_same_solver = |&rival: &usize| cells[rival].solver == cells[leader].solver;
        let is_equivalent = |rival: &usize| verdicts.get(rival) == Some(&Verdict::Equivalent);
        let decision = if rivals.is_empty() {
            WinnerDecision::Alone
        } else if !self.data.has_direction(metric) {
            WinnerDecision::NoDirection
        } else if self.is_hopeless(metric, &group) {
            WinnerDecision::Hopeless
        } else if unbeaten.is_empty() {
            WinnerDecision::Cell
        } else if unbeaten.iter().all(has_same_solver) && !rivals.iter().all(has_same_solver) {
            WinnerDecision::Solver
        } else if self.have_same_results(metric, leader, &unbeaten) {
            WinnerDecision::Same
        } else if unbeaten.iter().all(is_equivalent) {
            WinnerDecision::Equivalent
        } else if unbeaten.iter().any(|rival| verdicts.get(rival).is_some_and(|v| v.is_split())) {
            WinnerDecision::Split
        } else if unbeaten.iter().all(|rival| !verdicts.contains_key(rival)) {
            WinnerDecision::Untested
        } else {
            WinnerDecision::Undecided
        };
        let in_group: HashSet<&usize> = rivals.iter().collect();
        let is_victory = |comparison: &&Comparison| {
            let rival = comparison.rival_of(leader).filter(|rival| in_group.contains(rival));
            rival.is_some_and(|rival| verdicts.get(&rival) == Some(&Verdict::A))
        };
        let victories = self.comparisons(metric).filter(is_victory);
        let p_adjusted = victories.map(|comparison| comparison.p_adjusted).fold(0.0, f64::max);
        WinnerResult { leader, unbeaten, decision, p_adjusted }
    }

    /// Returns the cells of `group` that no other cell of it beats, the best first.
    pub fn could_be_best(&self, metric: MetricId, group: &[usize]) -> Vec<usize> {
        let in_group: HashSet<&usize> = group.iter().collect();
        let is_inside =
            |pair: &&Comparison| in_group.contains(&pair.a) && in_group.contains(&pair.b);
        let loser = |pair: &Comparison| match pair.verdict {
            Verdict::A => Some(pair.b),
            Verdict::B => Some(pair.a),
            _ => None,
        };
        let beaten: HashSet<usize> =
            self.comparisons(metric).filter(is_inside).filter_map(loser).collect();
        // The first cell always counts, though it is beaten where verdicts form a cycle.
        let is_candidate = |&(place, cell): &(usize, usize)| place == 0 || !beaten.contains(&cell);
        self.in_order(metric, group)
            .into_iter()
            .enumerate()
            .filter(is_candidate)
            .map(|(_, cell)| cell)
            .collect()
    }

    /// Returns how each cell fares among the cells with its budget, or among all if it has none.
    pub fn prospects(&self, metric: MetricId) -> Vec<CellProspect> {
        let beaten_cell = CellProspect { wins: false, could_be_best: false };
        let mut prospects = vec![beaten_cell; self.data.cells.len()];
        // The group of all cells is the last. It goes first here, so that the groups of the budgets
        // overwrite it.
        for group in self.family.rivals.groups.iter().rev() {
            let WinnerResult { leader, decision, .. } = self.winner(metric, group);
            group.iter().for_each(|&cell| prospects[cell] = beaten_cell);
            for cell in self.could_be_best(metric, group) {
                let wins = cell == leader && decision == WinnerDecision::Cell;
                prospects[cell] = CellProspect { wins, could_be_best: true };
            }
        }
        prospects
    }

    /// Returns the verdict on `subject` against each cell that it was tested against.
    pub fn verdicts_of(&self, metric: MetricId, subject: usize) -> HashMap<usize, Verdict> {
        let mut verdicts = HashMap::new();
        for comparison in
            self.comparisons(metric).filter(|pair| pair.contrast.test != StatisticalTest::None)
        {
            if comparison.a == subject {
                verdicts.insert(comparison.b, comparison.verdict);
            } else if comparison.b == subject {
                verdicts.insert(comparison.a, comparison.verdict.reversed());
            }
        }
        verdicts
    }

    /// Whether no cell of `group` has a success or a value on `metric`.
    fn is_hopeless(&self, metric: MetricId, group: &[usize]) -> bool {
        let is_anytime = self.data.measure(metric).is_some_and(|measure| measure.is_anytime());
        group.iter().all(|&index| {
            let (cell, value) =
                (&self.data.cells[index], self.summaries[index].estimate(metric).value);
            match (metric, self.time(metric)) {
                (MetricId::Success | MetricId::Effort, _) => cell.successes(0..cell.trials()) == 0,
                (_, Some(time)) => time.cells[index].solved == 0,
                _ => value.is_nan() || is_anytime && value == 0.0,
            }
        })
    }

    /// Whether `leader` has one constant result on each instance, and all `others` have the same.
    fn have_same_results(&self, metric: MetricId, leader: usize, others: &[usize]) -> bool {
        let cells = &self.data.cells;
        // Results that vary can agree by luck, as equal counts of successes do, which is no tie.
        let Some(of_leader) = self.constant_results(metric, leader) else { return false };
        let agree = |(a, b): (&ConstantResult, &ConstantResult)| {
            a.trials == b.trials && tied(a.badness, b.badness)
        };
        others.iter().all(|&other| {
            cells[other].instances == cells[leader].instances
                && self
                    .constant_results(metric, other)
                    .is_some_and(|theirs| of_leader.iter().zip(&theirs).all(agree))
        })
    }

    /// Returns the result of a cell on each instance, or `None` if it varies on one of them.
    fn constant_results(&self, metric: MetricId, cell: usize) -> Option<Vec<ConstantResult>> {
        let cell = &self.data.cells[cell];
        let is_reported = reports(cell, metric);
        let on_instance = |(_, trials): (u32, Range<usize>)| {
            let (mut count, mut best, mut worst) = (0, LOST, -LOST);
            let values = trials.map(|trial| badness(&self.data, cell, metric, trial));
            for value in values.filter(|value| is_reported && !value.is_nan()) {
                (count, best, worst) = (count + 1, value.min(best), value.max(worst));
            }
            (count == 0 || tied(best, worst))
                .then_some(ConstantResult { trials: count, badness: best })
        };
        cell.by_instance().map(on_instance).collect()
    }
}

/// The one value that the trials of a cell have on an instance.
struct ConstantResult {
    /// The number of trials whose value is known.
    trials: usize,
    badness: f64,
}
