//! Counts what the trials of a cell claim beyond what trialgrid could check, and what it has
//! corrected. The report turns the counts into caveats. `gather` calls [`Claims::add`] for each
//! trial.
//!
//! A *cell* is one configuration of a solver on one problem. A *series* is the trials of one cell
//! on one instance. A *trace* lists a trial's cost after each improvement, and a *record* here is a
//! cost better than the best known one.

mod unsolvable;

pub use unsolvable::unproved;

use super::traced::{Traced, checks_solutions};
use crate::experiment::Series;
use crate::model::{OVER_BUDGET, Outcome};

/// A cost must beat the best known one by more than this share, or rounding may be the cause.
const LEAST_GAIN: f64 = 1e-9;

/// The counts of one cell. The default suits imported results, of which nothing is known to be
/// checked.
#[derive(Clone, Default)]
pub struct Claims {
    /// Whether the solver runs inside trialgrid, so that its `unsolvable` is the end of a complete
    /// search.
    pub can_prove: bool,
    /// Whether the solver is an external program whose solutions trialgrid scores itself.
    pub has_checked_solutions: bool,
    /// The number of trials that went over their budget, and were cut back to it.
    pub cut: u64,
    /// The number of trials that an earlier release stored with more evaluations than their budget.
    pub over_budget: u64,
    /// The highest count of evaluations of a program that has no budget for them.
    pub most_without_budget: u64,
    /// The number of trials whose trace has a better cost than their checked answer.
    pub unbacked_traces: u64,
    /// The trials that beat the best known value with a checked solution.
    pub checked_records: Records,
    /// The trials that beat the best known value only by the program's own report.
    pub claimed_records: Records,
    /// The number of traces from a worker (a program that serves many trials) whose points are at
    /// evaluations 1, 2, 3 and so on, in trials that give no total of evaluations.
    consecutive_traces: u64,
    /// The number of all other traces from a worker.
    other_traces: u64,
}

/// Trials that are better than the best known value.
#[derive(Clone, Default)]
pub struct Records {
    pub trials: u64,
    /// The largest share by which a trial beats the best known value.
    pub gain: f64,
    /// The name of the instance on which that happened.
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
        let is_program = series.solver.traits.is_program();
        self.can_prove = !is_program;
        self.has_checked_solutions = is_program && checks_solutions(series);
        // A trial that was cut to its budget may have a cost from its trace, and no solution.
        let is_checked =
            !is_program || (self.has_checked_solutions && !outcome.solution.is_empty());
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

    /// Counts the trial as a record if one of its costs beats the best known value.
    fn add_record(&mut self, series: Series<'_>, outcome: &Outcome, is_checked: bool) {
        let Some(best_known) = series.instance.best_known else { return };
        // Where solutions are not checked, the points of a trace count as hitting targets whatever
        // the answer is, so they count here too.
        let traced = if checks_solutions(series) { &[][..] } else { &outcome.trace };
        let costs = outcome.cost.into_iter().chain(traced.iter().map(|point| point.1));
        let gaps = costs.filter_map(|cost| series.instance.problem.gap_of(cost, best_known));
        // A gap is the share by which a cost is worse than the best known one, so a record's is
        // negative.
        let gain = -gaps.fold(0.0, f64::min);
        if gain > LEAST_GAIN {
            let records =
                if is_checked { &mut self.checked_records } else { &mut self.claimed_records };
            records.merge(&Records { trials: 1, gain, instance: series.instance.name.clone() });
        }
    }

    /// Adds the counts of further trials of the same solver.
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

    /// Whether the traces may only be numbered reports, as earlier releases stored them when a
    /// worker gave no counts of evaluations. A worker that reports every evaluation has the same
    /// traces, so they can be doubted but not corrected.
    pub fn may_have_numbered_reports(&self) -> bool {
        self.consecutive_traces > 0 && self.other_traces == 0
    }
}
