//! Decides which points of a stored trace the analysis may use. A *trace* lists a trial's
//! evaluations and cost at each improvement. A *series* is the trials of one solver configuration
//! on one instance.
//!
//! A program's trace is stored as it was reported. A point of it is *backed* if the answer that
//! trialgrid has checked is at least as good, and only backed points count. This is judged on
//! reading, so that the same rules hold for trials that were stored before the rules existed.

use crate::experiment::Series;
use crate::model::metric::Direction;
use crate::model::{Outcome, Problem, Value, is_better_beyond_rounding};
use crate::problems::external::External;

/// A view of one trial's trace.
pub struct Traced<'a> {
    outcome: &'a Outcome,
    direction: Direction,
    /// Whether a program reported the trace, while trialgrid worked out the trial's cost itself.
    needs_backing: bool,
    /// False if the points have no counts of evaluations, and are only numbered.
    pub is_counted: bool,
}

/// Whether trialgrid works out the cost of a solution on the problem of `series`.
pub fn checks_solutions(series: Series<'_>) -> bool {
    series.problem.kind != External::KIND
}

impl<'a> Traced<'a> {
    pub fn of(series: Series<'_>, outcome: &'a Outcome) -> Self {
        let is_program = series.solver.traits.is_program();
        // The `o` lines of a DIMACS solver never have counts, though earlier releases stored no
        // sign of that.
        let speaks_dimacs = || series.solver.params.get("protocol") == Some(&Value::from("dimacs"));
        let is_numbered = is_program
            && !outcome.trace.is_empty()
            && (outcome.has_numbered_trace() || speaks_dimacs());
        // A score on random samples may well be worse than the cost that a search has seen.
        let is_exact = series.problem.samples.is_none();
        Self {
            outcome,
            direction: series.problem.direction,
            needs_backing: is_program && is_exact && checks_solutions(series),
            is_counted: !is_numbered,
        }
    }

    /// Whether the trial's answer is at least as good as `cost`, where that can be checked.
    fn is_backed(&self, cost: f64) -> bool {
        let reaches = |answer: f64| !is_better_beyond_rounding(self.direction, cost, answer);
        !self.needs_backing || self.outcome.cost.is_some_and(reaches)
    }

    pub fn has_unbacked_points(&self) -> bool {
        self.needs_backing && self.outcome.trace.iter().any(|point| !self.is_backed(point.1))
    }

    /// Lists the index in the stored trace and the cost of each backed point.
    pub fn costs(&self) -> impl Iterator<Item = (usize, f64)> {
        let costs = self.outcome.trace.iter().map(|point| point.1);
        costs.enumerate().filter(|&(_, cost)| self.is_backed(cost))
    }

    /// Returns the evaluations at the point with the index `index`, if they are known.
    pub fn evaluations_at(&self, index: usize) -> Option<u64> {
        self.is_counted.then(|| self.outcome.trace[index].0)
    }

    /// Lists the evaluations and the cost of each backed point. It is empty if the trace has no
    /// counts.
    pub fn by_evaluations(&self) -> impl Iterator<Item = (u64, f64)> {
        self.costs().filter_map(|(index, cost)| Some((self.evaluations_at(index)?, cost)))
    }

    /// The highest count of evaluations that the trial has given, in its answer or in its trace.
    pub fn evaluations(&self) -> Option<u64> {
        let last = self.outcome.trace.len().checked_sub(1);
        self.outcome.evaluations.max(last.and_then(|index| self.evaluations_at(index)))
    }
}
