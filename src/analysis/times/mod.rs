//! Running times as metrics. A trial without success has no time of its own: it is censored, and
//! counts as twice the limit (PAR2, the penalised average runtime of the SAT competitions).

mod summary;

use std::ops::Range;

pub use summary::{TimeAnalysis, TimeSummary};

use super::dataset::{Cell, ProblemData};
use super::sample::finite;
use crate::experiment::Settings;
use crate::math::ln;
use crate::model::metric::{Method, Timing};
use crate::model::{Budget, Clock, Metric, PeakMemory, Status};
use crate::stats::mean::average;
use crate::store::Record;

/// What a trial without success counts as, in limits.
pub const PAR2: f64 = 2.0;
const PAR10: f64 = 10.0;
/// All times of one run share the state of its machine, which no test of its trials can see. Those
/// of different runs may differ by this share, or more, for that reason alone.
const DRIFT: f64 = 0.05;
/// Beyond this, a scatter of times says more about the solvers than about the machine.
const MOST_DRIFT: f64 = 0.5;

/// The share by which two runs may differ, judged from `pairs` of their times, which come sorted by
/// their instances. A machine whose speed varies from trial to trial varies about as much from run
/// to run.
pub fn drift_between(pairs: impl Iterator<Item = (u32, [f64; 2])>) -> f64 {
    let ratios = pairs.map(|(instance, [a, b])| (instance, ln(a / b)));
    let ratios: Vec<(u32, f64)> = ratios.filter(|(_, ratio)| ratio.is_finite()).collect();
    if ratios.len() < 2 {
        return DRIFT;
    }
    // A solver can be much slower on one instance alone, which says nothing about the machine. So
    // where instances come at least twice on average, only the scatter within each of them counts.
    let mut groups: Vec<&[(u32, f64)]> = ratios.chunk_by(|a, b| a.0 == b.0).collect();
    if 2 * groups.len() > ratios.len() {
        groups = vec![&ratios];
    }
    let squares = |group: &&[(u32, f64)]| {
        let mean = group.iter().map(|(_, ratio)| ratio).sum::<f64>() / group.len() as f64;
        group.iter().map(|(_, ratio)| (ratio - mean) * (ratio - mean)).sum::<f64>()
    };
    let variance = groups.iter().map(squares).sum::<f64>() / (ratios.len() - groups.len()) as f64;
    (2.0 * variance.sqrt()).clamp(DRIFT, MOST_DRIFT)
}

/// The seconds of each trial of a cell, as they were measured. A list is empty, or a value NaN,
/// where they are not known.
#[derive(Default)]
pub struct Times {
    pub cpu: Vec<f64>,
    pub wall: Vec<f64>,
    pub limits: Budget,
    /// The highest of any trial.
    pub peak_memory: Option<PeakMemory>,
    /// Where the trials lie in the journals of their results directory, ascending, and so in which
    /// order they ended. It is empty where that is not known.
    pub positions: Vec<u64>,
    /// Which of several directories that is.
    pub source: usize,
}

impl Times {
    pub fn under(limits: Budget) -> Self {
        Self { limits, ..Self::default() }
    }

    pub fn push(&mut self, record: &Record) {
        self.cpu.push(record.seconds(Clock::Cpu));
        self.wall.push(record.seconds(Clock::Wall));
        self.peak_memory = self.peak_memory.max(record.peak_memory);
    }

    /// Whether the trials of two cells are known to have run in turns, so that the state of the
    /// machine was alike for both. They have not if one ran much longer on its own than chance
    /// and several threads explain.
    pub fn took_turns_with(&self, other: &Self) -> bool {
        let (mut own, mut others) = (&self.positions[..], &other.positions[..]);
        let fewer = own.len().min(others.len());
        if fewer == 0 || self.source != other.source {
            return false;
        }
        let too_long = fewer.min(4 + fewer.ilog2() as usize);
        while !own.is_empty() || !others.is_empty() {
            let next_other = others.first().copied().unwrap_or(u64::MAX);
            let streak = own.partition_point(|&position| position <= next_other);
            if streak >= too_long {
                return false;
            }
            (own, others) = (others, &own[streak..]);
        }
        true
    }

    pub fn on(&self, clock: Clock) -> &[f64] {
        match clock {
            Clock::Cpu => &self.cpu,
            Clock::Wall => &self.wall,
        }
    }

    pub fn on_mut(&mut self, clock: Clock) -> &mut Vec<f64> {
        match clock {
            Clock::Cpu => &mut self.cpu,
            Clock::Wall => &mut self.wall,
        }
    }

    /// The mean over those of `trials` whose time is known; NaN if none's is.
    pub fn mean(&self, clock: Clock, trials: Range<usize>) -> f64 {
        average(&finite(self.on(clock).get(trials).unwrap_or_default()))
    }

    /// Infinite if there is none.
    pub fn limit(&self, clock: Clock) -> f64 {
        clock.limit(self.limits).unwrap_or(f64::INFINITY)
    }
}

/// The time of a trial that is in time, or else the `penalty`. The other clock's limit may have let
/// it run for longer than that, and it must still not count as worse than giving no answer. Without
/// a limit the penalty is infinite, and the trial has no value.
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

    /// Each trial's time, with `penalty` for one without success.
    fn penalised_times(&self, cell: &Cell, clock: Clock, penalty: f64) -> Vec<f64> {
        let seconds = |trial: usize| cell.times.on(clock).get(trial).copied().unwrap_or(f64::NAN);
        let value = |trial| penalised(seconds(trial), self.is_in_time(cell, trial), penalty);
        (0..cell.trials()).map(value).collect()
    }

    pub fn has_times(&self, clock: Clock) -> bool {
        self.cells.iter().any(|cell| cell.times.on(clock).iter().any(|own| !own.is_nan()))
    }

    /// What `clock` is called as a metric.
    pub fn clock_name(&self, clock: Clock) -> &str {
        self.time_column.as_deref().filter(|_| clock == Clock::Cpu).unwrap_or(clock.name())
    }
}

/// Makes a metric of each time that `settings` name. A number that a program reports under such a
/// name goes first, as it did in the first release.
pub fn add_measures(problem: &mut ProblemData, settings: &Settings) {
    for clock in Clock::ALL {
        let name = problem.clock_name(clock).to_owned();
        let is_taken = problem.measures.iter().any(|measure| measure.name == name);
        if is_taken || !settings.metrics.contains(&name) || !problem.has_times(clock) {
            continue;
        }
        // With a penalty from its own limit, a cell would gain by giving up early.
        let limit = problem.cells.iter().map(|cell| cell.times.limit(clock)).fold(0.0, f64::max);
        let mut measure = Metric::time(&name, Timing { clock, limit });
        if settings.by_mean.contains(&name) {
            measure.method = Method::Mean;
        }
        let columns =
            problem.cells.iter().map(|own| problem.penalised_times(own, clock, PAR2 * limit));
        let mut columns = columns.collect::<Vec<_>>().into_iter();
        problem.add_measure(measure, |_| columns.next().expect("there is one for each cell"));
    }
}

/// `cell` as if the time that is its measure number `index` had had this smaller `limit`.
pub fn censored(cell: &Cell, index: usize, limit: f64) -> Cell {
    let mut censored = cell.only(&Vec::from_iter(0..cell.trials()));
    for (trial, seconds) in censored.values[index].iter_mut().enumerate() {
        if *seconds > limit || seconds.is_nan() && !cell.has_answer(trial) {
            *seconds = PAR2 * limit;
        }
    }
    censored
}
