//! Makes metrics of running times. A trial without success has no time of its own: it is censored,
//! and counts as twice the limit (PAR2, the penalised average runtime of the SAT competitions). A
//! *cell* is one configuration of a solver on one problem.
//!
//! `measured` holds the raw times of a cell, `drift` estimates how much the machine's speed varies,
//! and `summary` gives the solved counts and penalised averages.

mod drift;
mod measured;
mod summary;

pub use drift::{LEAST_DRIFT, drift_between};
pub use measured::TrialTimes;
pub use summary::{TimeAnalysis, TimeSummary};

use super::dataset::{Cell, ProblemData};
use crate::experiment::AnalysisSettings;
use crate::model::metric::{CompareBy, Timing};
use crate::model::{Clock, Metric, Status};

/// A trial without success counts as this many times the limit.
pub const PAR2: f64 = 2.0;
const PAR10: f64 = 10.0;

/// Returns the time of a trial that succeeded or ended properly (`is_in_time`), or else the
/// `penalty`. A time is capped at the penalty too: a trial that only the other clock limits may run
/// for longer, and must not count as worse than giving no answer. Without a limit the penalty is
/// infinite, and the result is NaN.
pub fn penalised(seconds: f64, is_in_time: bool, penalty: f64) -> f64 {
    match !is_in_time || seconds > penalty {
        true if penalty.is_infinite() => f64::NAN,
        true => penalty,
        false => seconds,
    }
}

impl ProblemData {
    /// Whether a trial's time is that of a success, or, where there is no notion of one, of a
    /// proper end.
    pub fn is_in_time(&self, cell: &Cell, trial: usize) -> bool {
        cell.succeeds(trial) || !self.has_success && cell.statuses[trial] == Status::Finished
    }

    /// Returns each trial's time, with `penalty` for one without success.
    fn penalised_times(&self, cell: &Cell, clock: Clock, penalty: f64) -> Vec<f64> {
        let seconds = |trial: usize| cell.times.on(clock).get(trial).copied().unwrap_or(f64::NAN);
        let value = |trial| penalised(seconds(trial), self.is_in_time(cell, trial), penalty);
        (0..cell.trials()).map(value).collect()
    }

    pub fn has_times(&self, clock: Clock) -> bool {
        self.cells.iter().any(|cell| cell.times.on(clock).iter().any(|seconds| !seconds.is_nan()))
    }

    /// What `clock` is called as a metric.
    pub fn clock_name(&self, clock: Clock) -> &str {
        self.time_column.as_deref().filter(|_| clock == Clock::Cpu).unwrap_or(clock.name())
    }
}

/// Makes a metric of each time that `settings` name. If a program reports a number under such a
/// name, that number is kept instead, as it was in the first release.
pub fn add_measures(problem: &mut ProblemData, settings: &AnalysisSettings) {
    for clock in Clock::ALL {
        let name = problem.clock_name(clock).to_owned();
        let is_taken = problem.measures.iter().any(|measure| measure.name == name);
        if is_taken || !settings.metrics.contains(&name) || !problem.has_times(clock) {
            continue;
        }
        // With a penalty from its own limit, a cell would gain by giving up early. So all get the
        // largest limit.
        let limit = problem.cells.iter().map(|cell| cell.times.limit(clock)).fold(0.0, f64::max);
        let mut measure = Metric::time(&name, Timing { clock, limit });
        if settings.by_mean.contains(&name) {
            measure.compare_by = CompareBy::Mean;
        }
        let columns =
            problem.cells.iter().map(|cell| problem.penalised_times(cell, clock, PAR2 * limit));
        let mut columns = columns.collect::<Vec<_>>().into_iter();
        problem.add_measure(measure, |_| columns.next().expect("there is one for each cell"));
    }
}

/// Returns a copy of `cell` in which the time in measure number `index` has the smaller `limit`.
pub fn censored(cell: &Cell, index: usize, limit: f64) -> Cell {
    let mut censored = cell.only(&Vec::from_iter(0..cell.trials()));
    for (trial, seconds) in censored.values[index].iter_mut().enumerate() {
        let has_given_up = seconds.is_nan() && !cell.has_answer(trial);
        if *seconds > limit || has_given_up {
            *seconds = PAR2 * limit;
        }
    }
    censored
}
