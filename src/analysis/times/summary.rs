//! Solved counts, PAR2 and PAR10, unique solves and the virtual best solver.

use std::ops::Range;

use super::{PAR2, PAR10};
use crate::analysis::dataset::{Cell, MetricId, ProblemData};
use crate::analysis::sample::finite;
use crate::model::Clock;
use crate::stats::mean::{average, skewed_interval};
use crate::stats::{Estimate, Interval};

/// The cells of one problem by one clock.
pub struct TimeAnalysis {
    pub clock: Clock,
    /// Its metric, if it is compared.
    pub metric: Option<MetricId>,
    pub cells: Vec<TimeSummary>,
    /// On each instance, the trials of the cell that does best there.
    pub virtual_best: TimeSummary,
    /// The times of its successes, in no order.
    pub virtual_best_times: Vec<f64>,
}

pub struct TimeSummary {
    /// Those with a time or without success.
    pub trials: usize,
    pub solved: usize,
    /// The instances with a success, and those of them on which no other cell has one.
    pub instances_solved: usize,
    pub unique: usize,
    /// Both are infinite if there is no limit and some trial is without success.
    pub par2: Estimate,
    pub par10: f64,
}

/// The trials of one cell on one instance.
#[derive(Clone)]
struct Stint<'a> {
    cell: &'a Cell,
    trials: Range<usize>,
}

impl TimeAnalysis {
    /// One for each time among `metrics`. Without any, one for the processor time, if it is known.
    pub fn all(problem: &ProblemData, metrics: &[MetricId], alpha: f64) -> Vec<Self> {
        let clock =
            |&metric: &MetricId| Some((problem.measure(metric)?.timing()?.clock, Some(metric)));
        let mut clocks: Vec<_> = metrics.iter().filter_map(clock).collect();
        if clocks.is_empty() && problem.has_times(Clock::Cpu) {
            clocks.push((Clock::Cpu, None));
        }
        let analyse = |(clock, metric)| Timer { problem, clock, alpha }.analyse(metric);
        clocks.into_iter().map(analyse).collect()
    }

    /// The times of a cell's successes, in no order.
    pub fn solved_times(&self, problem: &ProblemData, cell: &Cell) -> Vec<f64> {
        finite(&problem.penalised_times(cell, self.clock, f64::INFINITY))
    }
}

struct Timer<'a> {
    problem: &'a ProblemData,
    clock: Clock,
    alpha: f64,
}

impl Timer<'_> {
    fn analyse(&self, metric: Option<MetricId>) -> TimeAnalysis {
        let cells = &self.problem.cells;
        let count = cells.iter().filter_map(|cell| cell.instances.last()).max();
        let count = count.map_or(0, |&last| last as usize + 1);
        let largest_limit =
            cells.iter().map(|cell| cell.times.limit(self.clock)).fold(0.0, f64::max);
        let mut solvers = vec![0u32; count];
        let mut best: Vec<Option<([f64; 2], Stint<'_>)>> = vec![None; count];
        for stint in cells.iter().flat_map(stints) {
            let instance = stint.instance();
            solvers[instance] += u32::from(self.successes(&stint).next().is_some());
            let Some(merit) = self.merit(&stint, largest_limit) else { continue };
            if best[instance].as_ref().is_none_or(|(other, _)| merit < *other) {
                best[instance] = Some((merit, stint));
            }
        }
        let of_cell = |cell: &Cell| {
            let is_unique = |own: &Stint<'_>| {
                solvers[own.instance()] == 1 && self.successes(own).next().is_some()
            };
            let all: Vec<Stint<'_>> = stints(cell).collect();
            let unique = all.iter().filter(|own| is_unique(own)).count();
            TimeSummary { unique, ..self.summary(&all, cell.times.limit(self.clock)) }
        };
        let best: Vec<Stint<'_>> = best.into_iter().flatten().map(|(_, stint)| stint).collect();
        let mut virtual_best = self.summary(&best, largest_limit);
        // It was picked from the very trials that it is measured on.
        virtual_best.par2.interval = Interval::UNKNOWN;
        let shown = best.iter().filter(|_| metric.is_some());
        TimeAnalysis {
            clock: self.clock,
            metric,
            cells: cells.iter().map(of_cell).collect(),
            virtual_best,
            virtual_best_times: shown.flat_map(|stint| self.successes(stint)).collect(),
        }
    }

    /// Infinite for a trial without success. Trials whose time is not known are left out.
    fn times<'s>(&'s self, stint: &'s Stint<'_>) -> impl Iterator<Item = f64> + 's {
        let seconds = |trial: usize| match self.problem.is_in_time(stint.cell, trial) {
            true => stint.cell.times.on(self.clock).get(trial).copied().unwrap_or(f64::NAN),
            false => f64::INFINITY,
        };
        stint.trials.clone().map(seconds).filter(|seconds| !seconds.is_nan())
    }

    fn successes<'s>(&'s self, stint: &'s Stint<'_>) -> impl Iterator<Item = f64> + 's {
        self.times(stint).filter(|seconds| seconds.is_finite())
    }

    /// Lower is better: PAR2, or without a limit the share unsolved and then the mean time.
    fn merit(&self, stint: &Stint<'_>, limit: f64) -> Option<[f64; 2]> {
        let trials = self.times(stint).count() as f64;
        let mean = |sum: f64| sum / trials;
        (trials > 0.0).then(|| match limit.is_finite() {
            true => [mean(self.times(stint).map(|own| own.min(PAR2 * limit)).sum()), 0.0],
            false => [
                1.0 - mean(self.successes(stint).count() as f64),
                mean(self.successes(stint).sum()),
            ],
        })
    }

    fn summary(&self, stints: &[Stint<'_>], limit: f64) -> TimeSummary {
        // With several instances, each counts once.
        let units = |penalty: f64| -> Vec<f64> {
            let values =
                |stint| -> Vec<f64> { self.times(stint).map(|own| own.min(penalty)).collect() };
            match stints {
                [only] => values(only),
                _ => stints
                    .iter()
                    .map(|own| average(&values(own)))
                    .filter(|own| !own.is_nan())
                    .collect(),
            }
        };
        let par2_units = units(PAR2 * limit);
        let mut par2 = Estimate::exact(average(&par2_units));
        par2.interval = match par2.value.is_finite() && self.problem.monitor.is_none() {
            true => skewed_interval(&par2_units, self.alpha).clamped(0.0, PAR2 * limit),
            false => Interval::UNKNOWN,
        };
        let solved = || stints.iter().map(|stint| self.successes(stint).count());
        TimeSummary {
            trials: stints.iter().map(|stint| self.times(stint).count()).sum(),
            solved: solved().sum(),
            instances_solved: solved().filter(|&count| count > 0).count(),
            unique: 0,
            par2,
            par10: average(&units(PAR10 * limit)),
        }
    }
}

impl Stint<'_> {
    fn instance(&self) -> usize {
        self.cell.instances[self.trials.start] as usize
    }
}

fn stints(cell: &Cell) -> impl Iterator<Item = Stint<'_>> {
    cell.by_instance().map(move |(_, trials)| Stint { cell, trials })
}
