//! Summarises running times as solver competitions do: solved counts, unique solves, the virtual
//! best solver, and PAR2 and PAR10, the mean times in which a trial without success counts as 2 or
//! 10 times the limit. A *cell* is one configuration of a solver on one problem.

use std::ops::Range;

use super::{PAR2, PAR10};
use crate::analysis::dataset::{Cell, MetricId, ProblemData};
use crate::analysis::lists::finite;
use crate::model::Clock;
use crate::stats::mean::{average, skewed_interval};
use crate::stats::{Estimate, Interval};

/// The times of one problem's cells, by one clock.
pub struct TimeAnalysis {
    pub clock: Clock,
    /// The metric that this clock is, if it is compared.
    pub metric: Option<MetricId>,
    pub cells: Vec<TimeSummary>,
    /// The virtual best solver, which has on each instance the trials of the cell that does best
    /// there.
    pub virtual_best: TimeSummary,
    /// The times of the virtual best solver's successes, in no order. It is empty without a
    /// `metric`.
    pub virtual_best_times: Vec<f64>,
}

pub struct TimeSummary {
    /// The number of trials that have a time or are without success.
    pub trials: usize,
    pub solved: usize,
    /// The number of instances with a success.
    pub instances_solved: usize,
    /// The number of those instances on which no other cell has a success.
    pub unique: usize,
    /// Like `par10`, this is infinite if there is no limit and some trial is without success.
    pub par2: Estimate,
    pub par10: f64,
}

/// The trials of one cell on one instance.
#[derive(Clone)]
struct InstanceTrials<'a> {
    cell: &'a Cell,
    trials: Range<usize>,
}

impl TimeAnalysis {
    /// Returns one analysis for each time among `metrics`. Without any, it returns one for the CPU
    /// time, if that is known.
    pub fn all(problem: &ProblemData, metrics: &[MetricId], alpha: f64) -> Vec<Self> {
        let clock =
            |&metric: &MetricId| Some((problem.measure(metric)?.timing()?.clock, Some(metric)));
        let mut clocks: Vec<_> = metrics.iter().filter_map(clock).collect();
        if clocks.is_empty() && problem.has_times(Clock::Cpu) {
            clocks.push((Clock::Cpu, None));
        }
        let analyse = |(clock, metric)| ClockAnalyser { problem, clock, alpha }.analyse(metric);
        clocks.into_iter().map(analyse).collect()
    }

    /// Returns the times of a cell's successes, in no order.
    pub fn solved_times(&self, problem: &ProblemData, cell: &Cell) -> Vec<f64> {
        finite(&problem.penalised_times(cell, self.clock, f64::INFINITY))
    }
}

/// Summarises the times of one problem by one clock.
struct ClockAnalyser<'a> {
    problem: &'a ProblemData,
    clock: Clock,
    alpha: f64,
}

impl ClockAnalyser<'_> {
    fn analyse(&self, metric: Option<MetricId>) -> TimeAnalysis {
        let cells = &self.problem.cells;
        // A cell's trials are sorted by instance, and instances are numbered from zero.
        let last_instance = cells.iter().filter_map(|cell| cell.instances.last()).max();
        let count = last_instance.map_or(0, |&last| last as usize + 1);
        let largest_limit =
            cells.iter().map(|cell| cell.times.limit(self.clock)).fold(0.0, f64::max);
        // For each instance: how many cells solve it, and the best cell's merit and trials.
        let mut solver_counts = vec![0u32; count];
        let mut best: Vec<Option<([f64; 2], InstanceTrials<'_>)>> = vec![None; count];
        for on_instance in cells.iter().flat_map(by_instance) {
            let instance = on_instance.instance();
            solver_counts[instance] += u32::from(self.successes(&on_instance).next().is_some());
            let Some(merit) = self.merit(&on_instance, largest_limit) else { continue };
            if best[instance].as_ref().is_none_or(|(other, _)| merit < *other) {
                best[instance] = Some((merit, on_instance));
            }
        }
        let of_cell = |cell: &Cell| {
            let is_unique = |trials: &InstanceTrials<'_>| {
                solver_counts[trials.instance()] == 1 && self.successes(trials).next().is_some()
            };
            let all: Vec<InstanceTrials<'_>> = by_instance(cell).collect();
            let unique = all.iter().filter(|trials| is_unique(trials)).count();
            TimeSummary { unique, ..self.summary(&all, cell.times.limit(self.clock)) }
        };
        let best: Vec<InstanceTrials<'_>> =
            best.into_iter().flatten().map(|(_, on_instance)| on_instance).collect();
        let mut virtual_best = self.summary(&best, largest_limit);
        // The virtual best was picked from the very trials that it is measured on, so no interval
        // holds.
        virtual_best.par2.interval = Interval::UNKNOWN;
        let listed = best.iter().filter(|_| metric.is_some());
        TimeAnalysis {
            clock: self.clock,
            metric,
            cells: cells.iter().map(of_cell).collect(),
            virtual_best,
            virtual_best_times: listed
                .flat_map(|on_instance| self.successes(on_instance))
                .collect(),
        }
    }

    /// Lists the times of the trials, with infinity for one without success. Trials whose time is
    /// not known are left out.
    fn times<'s>(&'s self, on_instance: &'s InstanceTrials<'_>) -> impl Iterator<Item = f64> + 's {
        let seconds = |trial: usize| match self.problem.is_in_time(on_instance.cell, trial) {
            true => on_instance.cell.times.on(self.clock).get(trial).copied().unwrap_or(f64::NAN),
            false => f64::INFINITY,
        };
        on_instance.trials.clone().map(seconds).filter(|seconds| !seconds.is_nan())
    }

    fn successes<'s>(
        &'s self,
        on_instance: &'s InstanceTrials<'_>,
    ) -> impl Iterator<Item = f64> + 's {
        self.times(on_instance).filter(|seconds| seconds.is_finite())
    }

    /// Returns the key by which the best cell on an instance is chosen, the lowest being best:
    /// PAR2, or without a limit the share unsolved and then the mean time.
    fn merit(&self, on_instance: &InstanceTrials<'_>, limit: f64) -> Option<[f64; 2]> {
        let trials = self.times(on_instance).count() as f64;
        let mean = |sum: f64| sum / trials;
        (trials > 0.0).then(|| match limit.is_finite() {
            true => {
                [mean(self.times(on_instance).map(|seconds| seconds.min(PAR2 * limit)).sum()), 0.0]
            }
            false => [
                1.0 - mean(self.successes(on_instance).count() as f64),
                mean(self.successes(on_instance).sum()),
            ],
        })
    }

    fn summary(&self, by_instance: &[InstanceTrials<'_>], limit: f64) -> TimeSummary {
        // With several instances, each counts once.
        let units = |penalty: f64| -> Vec<f64> {
            let values = |on_instance| -> Vec<f64> {
                self.times(on_instance).map(|seconds| seconds.min(penalty)).collect()
            };
            match by_instance {
                [only] => values(only),
                _ => by_instance
                    .iter()
                    .map(|trials| average(&values(trials)))
                    .filter(|mean| !mean.is_nan())
                    .collect(),
            }
        };
        let par2_units = units(PAR2 * limit);
        let mut par2 = Estimate::exact(average(&par2_units));
        par2.interval = match par2.value.is_finite() && self.problem.monitor.is_none() {
            true => skewed_interval(&par2_units, self.alpha).clamped(0.0, PAR2 * limit),
            false => Interval::UNKNOWN,
        };
        let solved = || by_instance.iter().map(|on_instance| self.successes(on_instance).count());
        TimeSummary {
            trials: by_instance.iter().map(|on_instance| self.times(on_instance).count()).sum(),
            solved: solved().sum(),
            instances_solved: solved().filter(|&count| count > 0).count(),
            unique: 0,
            par2,
            par10: average(&units(PAR10 * limit)),
        }
    }
}

impl InstanceTrials<'_> {
    fn instance(&self) -> usize {
        self.cell.instances[self.trials.start] as usize
    }
}

fn by_instance(cell: &Cell) -> impl Iterator<Item = InstanceTrials<'_>> {
    cell.by_instance().map(move |(_, trials)| InstanceTrials { cell, trials })
}
