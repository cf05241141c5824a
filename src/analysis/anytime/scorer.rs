//! Reads one trial's trace (its cost at each improvement), and works out when it first hit each
//! target, its cost at any budget, and its anytime score.
//!
//! A *meter* is what progress is measured in: evaluations or seconds. A *target* is a cost, or a
//! gap to the best known cost. The *horizon* is the budget at which the score ends. A *series* is
//! the trials of one *cell* (solver configuration) on one instance.

use crate::analysis::dataset::{Cell, ProblemData};
use crate::analysis::traced::Traced;
use crate::experiment::{Series, Targets};
use crate::math::ln;
use crate::model::metric::Direction;
use crate::model::{Clock, Meter, Status};
use crate::store::Record;

/// The hitting time of a target that was never hit.
pub const NEVER: f64 = f64::INFINITY;

/// A new best cost, and when on the meter it was reached.
#[derive(Clone, Copy)]
struct Improvement {
    at: f64,
    cost: f64,
}

/// A trial of imported results, by its index in `cell`.
pub struct ImportedRun<'a> {
    pub problem: &'a ProblemData,
    pub cell: &'a Cell,
    pub trial: usize,
    /// The evaluations and the cost at each improvement.
    pub trace: &'a [(u64, f64)],
}

/// Reads one trial after another on one meter.
pub struct Scorer {
    pub meter: Meter,
    improvements: Vec<Improvement>,
    /// False if the trial does not say when it reached its costs. They are then all placed at zero.
    pub is_measured: bool,
    /// What the trial spent in all, if it says.
    pub spent: Option<f64>,
    /// The hitting time of each target, the costs first and then the gaps. It is NaN for a gap on
    /// an instance without a best known value.
    pub hitting_times: Vec<f64>,
}

impl Scorer {
    pub fn new(meter: Meter) -> Self {
        let (improvements, hitting_times) = (Vec::new(), Vec::new());
        Self { meter, improvements, is_measured: true, spent: None, hitting_times }
    }

    /// Reads a stored trial.
    pub fn read(&mut self, series: Series<'_>, record: &Record, targets: &Targets) {
        self.read_improvements(series, record);
        let gap = |cost: f64| series.instance.gap(Some(cost)).unwrap_or(f64::NAN);
        self.find_hitting_times(
            targets,
            series.problem.direction,
            series.instance.best_known.map(|_| gap),
        );
    }

    /// Reads an imported trial.
    pub fn read_run(&mut self, run: &ImportedRun<'_>, targets: &Targets) {
        let ImportedRun { problem, cell, trial, trace: descent } = *run;
        let improvement = |&(at, cost): &(u64, f64)| Improvement { at: at as f64, cost };
        self.improvements = descent.iter().map(improvement).collect();
        let (instance, counted) = (cell.instances[trial], cell.evaluations[trial]);
        let budget = || cell.smaller_budget(instance).or(cell.budget);
        // A trial without a count is taken to have spent its budget, and in any case as much as its
        // trace shows.
        let spent = (!counted.is_nan()).then_some(counted).or_else(budget);
        self.spent =
            spent.into_iter().chain(descent.last().map(|last| last.0 as f64)).reduce(f64::max);
        let best_known = &problem.known_instances[instance as usize].best_known;
        let gap = best_known.as_ref().map(|_| |cost| problem.gap(instance, cost));
        self.find_hitting_times(targets, problem.measures[0].direction, gap);
    }

    /// Finds all hitting times. `gap` turns a cost into its gap, if the instance has a best known
    /// value.
    fn find_hitting_times(
        &mut self,
        targets: &Targets,
        direction: Direction,
        gap: Option<impl Fn(f64) -> f64>,
    ) {
        self.hitting_times.clear();
        self.push_hitting_times(&targets.costs, |cost, target| {
            direction.badness(cost) <= direction.badness(target)
        });
        match gap {
            Some(gap) => self.push_hitting_times(&targets.gaps, |cost, target| gap(cost) <= target),
            None => self.hitting_times.resize(targets.len(), f64::NAN),
        }
    }

    /// Sets `spent`, `improvements` and `is_measured` from a stored trial.
    fn read_improvements(&mut self, series: Series<'_>, record: &Record) {
        let Record { outcome, trace_seconds, .. } = record;
        let trace = Traced::of(series, outcome);
        self.spent = match self.meter {
            // The trace has no counts of evaluations, so only the trial's own total is used, and
            // not its budget.
            Meter::Evaluations if !trace.is_counted => {
                outcome.evaluations.map(|count| count as f64)
            }
            Meter::Evaluations => {
                // A program that does not count is taken to have spent its budget.
                let counted = outcome.evaluations.or(series.budget().evaluations);
                counted.max(trace.evaluations()).map(|count| count as f64)
            }
            // A crash would never have succeeded, so its early end must save it nothing.
            Meter::Seconds if outcome.status == Status::Failed => {
                let seconds = record.seconds(Clock::Wall);
                Some(self.meter.limit(series.budget()).unwrap_or(seconds))
            }
            Meter::Seconds => Some(record.seconds(Clock::Wall)),
        };
        let (end, meter) = (self.spent.unwrap_or(f64::NAN), self.meter);
        let is_at_end = |index: usize| {
            outcome.trace.last().is_some_and(|last| last.0 == outcome.trace[index].0)
        };
        let traced = trace.costs().filter_map(|(index, cost)| {
            let at = match (meter, trace_seconds.get(index)) {
                (Meter::Evaluations, _) => trace.evaluations_at(index)? as f64,
                // Only a point that came with the reply has no time of its own.
                (Meter::Seconds, Some(at)) if at.is_nan() && is_at_end(index) => end,
                (Meter::Seconds, at) => at.copied().unwrap_or(f64::NAN),
            };
            Some(Improvement { at, cost })
        });
        // A program's reply may improve on its last report. A built-in trace ends with the answer.
        let reply = outcome.cost.filter(|_| series.solver.traits.is_program());
        // `badness` negates a cost where higher is better, so that lower is always better.
        let badness = |point: &Improvement| series.problem.direction.badness(point.cost);
        self.improvements.clear();
        for point in traced.chain(reply.map(|cost| Improvement { at: end, cost })) {
            let best = self.improvements.last().map_or(f64::INFINITY, badness);
            self.improvements.extend((badness(&point) < best).then_some(point));
        }
        self.is_measured = self.improvements.iter().all(|point| !point.at.is_nan());
        if !self.is_measured {
            self.improvements.iter_mut().for_each(|point| point.at = 0.0);
        }
    }

    /// Appends the hitting times of `targets`, which go from the easiest to the hardest.
    fn push_hitting_times(&mut self, targets: &[f64], meets: impl Fn(f64, f64) -> bool) {
        let mut rest = &self.improvements[..];
        for &target in targets {
            let first = rest.iter().position(|point| meets(point.cost, target));
            rest = &rest[first.unwrap_or(rest.len())..];
            self.hitting_times.push(rest.first().map_or(NEVER, |point| point.at));
        }
    }

    /// Returns the best cost within `budget`, or NaN if there is none yet.
    pub fn cost_at(&self, budget: f64) -> f64 {
        let so_far = self.improvements.partition_point(|point| point.at <= budget);
        let best = self.improvements[..so_far].last().filter(|_| self.is_measured);
        best.map_or(f64::NAN, |point| point.cost)
    }

    /// Returns the anytime score, or NaN if there is no `horizon` or the trace is not measured.
    pub fn score(&self, horizon: Option<f64>) -> f64 {
        let horizon = horizon.filter(|_| self.is_measured);
        horizon.map_or(f64::NAN, |horizon| score(&self.hitting_times, horizon, self.meter))
    }
}

/// Returns the anytime score, from 0 to 1. It is the mean over the targets of the share of the
/// logarithmic axis up to `horizon` that lies after the target's hitting time.
pub fn score(hitting_times: &[f64], horizon: f64, meter: Meter) -> f64 {
    let position = |at: f64| ln((at * meter.steps_per_unit()).max(1.0));
    // With a horizon of one step, all that counts is to be in time.
    let length = position(horizon).max(f64::MIN_POSITIVE);
    let (mut area, mut targets) = (0.0, 0.0);
    for &at in hitting_times.iter().filter(|at| !at.is_nan()) {
        targets += 1.0;
        if at <= horizon {
            area += 1.0 - position(at) / length;
        }
    }
    area / targets
}
