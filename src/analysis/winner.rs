//! Who wins among some cells on one metric. It takes a verdict against every rival.

use std::collections::HashMap;

use super::budgets::in_order;
use super::dataset::MetricId;
use super::problem::ProblemAnalysis;
use super::values::Values;
use super::verdict::Verdict;
use crate::stats::rounding::tied;

pub struct Winner {
    /// The cell that stands first.
    pub leader: usize,
    /// The others that it is not shown to beat, in their order.
    pub unbeaten: Vec<usize>,
    pub decision: Decision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Decision {
    /// There is no rival.
    Alone,
    /// Nobody has succeeded, or has a value at all.
    Hopeless,
    /// The leader beats every rival.
    Cell,
    /// It beats every cell of the other solvers, but not all of its own.
    Solver,
    /// The unbeaten have the leader's very result in every trial.
    Same,
    /// They are shown to lie within the margin of it.
    Equivalent,
    /// It was not compared with all of them, as with a baseline.
    Untested,
    Undecided,
}

impl ProblemAnalysis {
    /// `field` has at least one cell, and `metric` is compared.
    pub fn winner(&self, metric: MetricId, field: &[usize]) -> Winner {
        let standing = &self.result(metric).expect("the metric is compared").standing;
        let field = in_order(field, &standing.order);
        let (leader, rivals) = (field[0], &field[1..]);
        let verdicts = self.verdicts_of(metric, leader);
        let is_unbeaten = |rival: &usize| verdicts.get(rival) != Some(&Verdict::A);
        let unbeaten: Vec<usize> = rivals.iter().copied().filter(is_unbeaten).collect();
        let cells = &self.data.cells;
        let is_kin = |&rival: &usize| cells[rival].solver == cells[leader].solver;
        let is_equivalent = |rival: &usize| verdicts.get(rival) == Some(&Verdict::Equivalent);
        let decision = if rivals.is_empty() {
            Decision::Alone
        } else if self.is_hopeless(metric, &field) {
            Decision::Hopeless
        } else if unbeaten.is_empty() {
            Decision::Cell
        } else if unbeaten.iter().all(is_kin) && !rivals.iter().all(is_kin) {
            Decision::Solver
        } else if self.have_same_results(metric, leader, &unbeaten) {
            Decision::Same
        } else if unbeaten.iter().all(is_equivalent) {
            Decision::Equivalent
        } else if unbeaten.iter().all(|rival| !verdicts.contains_key(rival)) {
            Decision::Untested
        } else {
            Decision::Undecided
        };
        Winner { leader, unbeaten, decision }
    }

    /// The verdict on `subject` against each cell that it was compared with.
    pub fn verdicts_of(&self, metric: MetricId, subject: usize) -> HashMap<usize, Verdict> {
        let mut verdicts = HashMap::new();
        for comparison in self.comparisons(metric) {
            if comparison.a == subject {
                verdicts.insert(comparison.b, comparison.verdict);
            } else if comparison.b == subject {
                verdicts.insert(comparison.a, comparison.verdict.reversed());
            }
        }
        verdicts
    }

    fn is_hopeless(&self, metric: MetricId, field: &[usize]) -> bool {
        let is_anytime = self.data.measure(metric).is_some_and(|measure| measure.is_anytime());
        field.iter().all(|&place| {
            let (cell, value) =
                (&self.data.cells[place], self.summaries[place].estimate(metric).value);
            match (metric, self.time(metric)) {
                (MetricId::Success | MetricId::Effort, _) => cell.successes(0..cell.trials()) == 0,
                (_, Some(time)) => time.cells[place].solved == 0,
                _ => value.is_nan() || is_anytime && value == 0.0,
            }
        })
    }

    fn have_same_results(&self, metric: MetricId, leader: usize, others: &[usize]) -> bool {
        let cells = &self.data.cells;
        let own = Values::of(&self.data, &cells[leader], metric);
        let is_constant = |values: &[f64]| values.iter().all(|&value| tied(value, values[0]));
        // Equal counts of successes, say, are a matter of luck, and no tie.
        if !own.by_instance().all(|(_, values)| is_constant(values)) {
            return false;
        }
        others.iter().all(|&other| {
            let theirs = Values::of(&self.data, &cells[other], metric);
            cells[other].instances == cells[leader].instances
                && own.all().len() == theirs.all().len()
                && own.all().iter().zip(theirs.all()).all(|(&a, &b)| a == b || tied(a, b))
        })
    }
}
