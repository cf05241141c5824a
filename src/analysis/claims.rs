//! What the trials of a cell claim beyond what trialgrid could check, and what it has corrected.

use std::collections::HashSet;

use super::dataset::{Cell, ProblemData};
use super::traced::{Traced, checks_solutions};
use crate::experiment::Series;
use crate::model::{OVER_BUDGET, Outcome, Status};

/// A gap that is less far below zero than this may come from rounding.
const LEAST_GAIN: f64 = 1e-9;

/// The default is for results from elsewhere, of which nothing is known to be checked.
#[derive(Clone, Default)]
pub struct Claims {
    /// The solver runs inside trialgrid, so its `unsolvable` is the end of a complete search.
    pub can_prove: bool,
    /// The solver is a program, and trialgrid works out the cost of its solutions.
    pub has_checked_solutions: bool,
    /// The trials that went over their budget, and were taken back to it.
    pub cut: u64,
    /// Those that an earlier release has stored with a count over their budget.
    pub over_budget: u64,
    /// The highest count of evaluations of a program that has no budget for them.
    pub most_without_budget: u64,
    /// The trials whose trace has a cost that no checked answer reaches.
    pub unbacked_traces: u64,
    /// The trials that are better than the best known value by a checked solution.
    pub checked_records: Records,
    /// Those that are so by a program's own word.
    pub claimed_records: Records,
    /// A worker's traces that stand at 1, 2, 3 and so on with no other count, and all its others.
    consecutive_traces: u64,
    other_traces: u64,
}

/// Trials that are better than the best known value.
#[derive(Clone, Default)]
pub struct Records {
    pub trials: u64,
    /// The largest share by which one is, and the name of its instance.
    pub gain: f64,
    pub instance: String,
}

impl Records {
    pub fn merge(&mut self, other: &Self) {
        self.trials += other.trials;
        if other.gain > self.gain {
            (self.gain, self.instance) = (other.gain, other.instance.clone());
        }
    }
}

impl Claims {
    pub fn add(&mut self, series: Series<'_>, outcome: &Outcome) {
        let is_program = series.solver.traits.is_external();
        self.can_prove = !is_program;
        self.has_checked_solutions = is_program && checks_solutions(series);
        // A trial that was cut to its budget may have a cost from its trace, and no solution.
        let is_checked = !is_program || self.has_checked_solutions && !outcome.solution.is_empty();
        self.add_record(series, outcome, is_checked);
        if !is_program {
            return;
        }
        let traced = Traced::of(series, outcome);
        self.unbacked_traces += u64::from(traced.has_unbacked_points());
        self.cut += u64::from(outcome.text(OVER_BUDGET).is_some());
        let spent = traced.evaluations().unwrap_or(0);
        match series.budget().evaluations {
            Some(budget) => self.over_budget += u64::from(spent > budget),
            None => self.most_without_budget = self.most_without_budget.max(spent),
        }
        if series.solver.traits.has_worker() && !outcome.trace.is_empty() {
            let is_consecutive = traced.is_counted
                && outcome.evaluations.is_none()
                && outcome.trace.iter().zip(1..).all(|(point, number)| point.0 == number);
            self.consecutive_traces += u64::from(is_consecutive);
            self.other_traces += u64::from(!is_consecutive);
        }
    }

    fn add_record(&mut self, series: Series<'_>, outcome: &Outcome, is_checked: bool) {
        let Some(best_known) = series.instance.best_known else { return };
        // An unchecked trace hits targets by itself, whatever the answer is.
        let traced = if checks_solutions(series) { &[][..] } else { &outcome.trace };
        let costs = outcome.cost.into_iter().chain(traced.iter().map(|point| point.1));
        let gaps = costs.filter_map(|cost| series.instance.problem.gap_of(cost, best_known));
        let gain = -gaps.fold(0.0, f64::min);
        if gain > LEAST_GAIN {
            let records =
                if is_checked { &mut self.checked_records } else { &mut self.claimed_records };
            records.merge(&Records { trials: 1, gain, instance: series.instance.name.clone() });
        }
    }

    /// Adds those of further trials of the same solver.
    pub fn merge(&mut self, other: &Self) {
        self.can_prove &= other.can_prove;
        self.has_checked_solutions &= other.has_checked_solutions;
        self.cut += other.cut;
        self.over_budget += other.over_budget;
        self.most_without_budget = self.most_without_budget.max(other.most_without_budget);
        self.unbacked_traces += other.unbacked_traces;
        self.checked_records.merge(&other.checked_records);
        self.claimed_records.merge(&other.claimed_records);
        self.consecutive_traces += other.consecutive_traces;
        self.other_traces += other.other_traces;
    }

    /// Whether the traces look as earlier releases stored reports without counts. A worker that
    /// reports every evaluation has the same traces, so they can be doubted but not corrected.
    pub fn may_have_numbered_reports(&self) -> bool {
        self.consecutive_traces > 0 && self.other_traces == 0
    }
}

/// For each cell, the trials that call an instance unsolvable which no solver inside trialgrid has
/// proved to be so.
pub fn unproved(problem: &ProblemData) -> Vec<u64> {
    fn refuted(cell: &Cell) -> impl Iterator<Item = u32> {
        let trials = cell.statuses.iter().zip(&cell.instances);
        trials.filter(|trial| *trial.0 == Status::Unsolvable).map(|trial| *trial.1)
    }
    let provers = problem.cells.iter().filter(|cell| cell.claims.can_prove);
    let proved: HashSet<u32> = provers.flat_map(refuted).collect();
    let count = |cell| refuted(cell).filter(|instance| !proved.contains(instance)).count() as u64;
    problem.cells.iter().map(count).collect()
}
