//! Estimates, for each cell of a problem, the success rate and expected running time (ERT) of each
//! target, the distribution of hitting times (ECDF), and the costs at fixed budgets. The input is
//! each cell's [`Attainment`], which holds sums over its traces.
//!
//! A *cell* is one configuration of a solver on one problem. A *meter* is what progress is measured
//! in: evaluations or seconds. The *gap* is the relative distance of a cost from the best known
//! one.

use super::attainment::{Attainment, ecdf_budgets};
use crate::analysis::dataset::{Cell, ProblemData};
use crate::analysis::ratios::{self, Ratio};
use crate::analysis::summary::{Spread, spread};
use crate::analysis::values::CellValues;
use crate::experiment::AnalysisSettings;
use crate::model::Meter;
use crate::stats::ert::Sums;
use crate::stats::{Estimate, Interval};

/// The anytime results of one problem's cells, by one meter.
pub struct AnytimeAnalysis {
    pub meter: Meter,
    /// The budgets at which the ECDFs are given, up to the first that no trial went beyond.
    pub ecdf_budgets: Vec<f64>,
    pub fixed_budgets: Vec<f64>,
    pub cells: Vec<AnytimeSummary>,
}

/// The anytime results of one cell.
pub struct AnytimeSummary {
    /// One for each target: first the costs, and then the gaps.
    pub targets: Vec<TargetSummary>,
    /// False if some trial does not say when it reached its costs. Only successes are known then,
    /// and the two lists below are empty.
    pub is_measured: bool,
    /// The share of the pairs of a trial and a target that are hit within each budget.
    pub ecdf: Vec<f64>,
    /// One for each fixed budget.
    pub at_budgets: Vec<BudgetSummary>,
}

/// How often and how fast one cell hits one target.
pub struct TargetSummary {
    pub trials: u64,
    pub successes: u64,
    pub rate: Estimate,
    pub ert: Estimate,
}

/// The best costs of one cell's trials within one fixed budget.
pub struct BudgetSummary {
    pub cost: Spread,
    pub gap: Estimate,
    /// The ratio to the best cell within that budget, where there are several instances.
    pub ratio: Option<Ratio>,
}

impl AnytimeAnalysis {
    /// Returns one analysis for each meter. That by seconds is dropped if no cell's traces have
    /// times.
    pub fn all(problem: &ProblemData, settings: &AnalysisSettings) -> Vec<Self> {
        let count = problem.cells.first().map_or(0, |cell| cell.attainments.len());
        let mut all: Vec<Self> =
            (0..count).map(|meter_index| Self::of(problem, meter_index, settings)).collect();
        all.retain(|analysis| {
            analysis.meter == Meter::Evaluations || analysis.cells.iter().any(|c| c.is_measured)
        });
        all
    }

    fn of(problem: &ProblemData, meter_index: usize, settings: &AnalysisSettings) -> Self {
        let attainments = || problem.cells.iter().map(|cell| &cell.attainments[meter_index]);
        let first = &problem.cells[0].attainments[meter_index];
        let longest = attainments().map(|attainment| attainment.longest).fold(0.0, f64::max);
        let mut fixed_budgets: Vec<f64> = first.costs.iter().map(|entry| entry.0).collect();
        // Default budgets are cut off where the trials end. Those that the user has chosen all
        // stay.
        if settings.anytime.budgets(first.meter).is_empty() {
            fixed_budgets = up_to(fixed_budgets.into_iter(), longest);
        }
        let ecdf_budgets = match problem.targets.is_empty() {
            true => Vec::new(),
            false => up_to(ecdf_budgets(first.meter), longest),
        };
        let summarise = |attainment: &Attainment| AnytimeSummary {
            targets: targets(attainment, settings.alpha),
            is_measured: attainment.unmeasured == 0,
            ecdf: if attainment.unmeasured == 0 {
                ecdf(attainment, ecdf_budgets.len())
            } else {
                Vec::new()
            },
            at_budgets: Vec::new(),
        };
        let mut cells: Vec<AnytimeSummary> = attainments().map(summarise).collect();
        for budget in 0..fixed_budgets.len() {
            let costs = |cell: &'_ Cell| cell.attainments[meter_index].costs[budget].1.clone();
            let summaries = at_budget(problem, &costs, settings.alpha);
            for (cell, summary) in cells.iter_mut().zip(summaries).filter(|pair| pair.0.is_measured)
            {
                cell.at_budgets.push(summary);
            }
        }
        if problem.monitor.is_some() {
            cells.iter_mut().for_each(AnytimeSummary::forget_intervals);
        }
        Self { meter: first.meter, ecdf_budgets, fixed_budgets, cells }
    }
}

impl AnytimeSummary {
    /// Removes the intervals, which do not hold where a stopping rule has chosen the sample size.
    fn forget_intervals(&mut self) {
        let of_targets =
            self.targets.iter_mut().flat_map(|target| [&mut target.rate, &mut target.ert]);
        let of_budgets =
            self.at_budgets.iter_mut().flat_map(|budget| [&mut budget.cost.mean, &mut budget.gap]);
        of_targets.chain(of_budgets).for_each(|estimate| estimate.interval = Interval::UNKNOWN);
    }
}

/// Returns the `budgets` up to the first that is at least `longest`.
fn up_to(budgets: impl Iterator<Item = f64>, longest: f64) -> Vec<f64> {
    let mut budgets: Vec<f64> = budgets.collect();
    budgets.truncate(budgets.partition_point(|&budget| budget < longest) + 1);
    budgets
}

fn targets(attainment: &Attainment, alpha: f64) -> Vec<TargetSummary> {
    let summary = |(sums, &trials): (&Sums, &u64)| TargetSummary {
        trials,
        successes: sums.successes(),
        rate: Estimate {
            value: sums.successes() as f64 / trials as f64,
            interval: sums.rate_interval(trials, alpha),
        },
        ert: match attainment.unmeasured {
            0 => Estimate { value: sums.ert(), interval: sums.interval(alpha) },
            _ => Estimate::NONE,
        },
    };
    attainment.sums.iter().zip(&attainment.trials).map(summary).collect()
}

fn ecdf(attainment: &Attainment, budgets: usize) -> Vec<f64> {
    let (trial_target_pairs, mut hits) = (attainment.trials.iter().sum::<u64>() as f64, 0);
    let share = |budget_index: usize| {
        hits += attainment.hits.get(budget_index).copied().unwrap_or(0);
        hits as f64 / trial_target_pairs
    };
    (0..budgets).map(share).collect()
}

/// Summarises each cell at one budget. `costs` gives the best cost of each of its trials there.
fn at_budget(
    problem: &ProblemData,
    costs: &dyn Fn(&Cell) -> Vec<f64>,
    alpha: f64,
) -> Vec<BudgetSummary> {
    let direction = problem.measures[0].direction;
    let (mut summaries, mut values, mut lowest_gap) = (Vec::new(), Vec::new(), f64::INFINITY);
    for cell in &problem.cells {
        let costs = costs(cell);
        let gap = problem.gap_metric().map_or(Estimate::NONE, |_| {
            let gap = |(&instance, &cost): (&u32, &f64)| problem.gap(instance, cost);
            let gaps: Vec<f64> = cell.instances.iter().zip(&costs).map(gap).collect();
            let gaps = spread(cell, None, &gaps, None, 0, alpha);
            lowest_gap = lowest_gap.min(gaps.quantiles[0]);
            gaps.mean
        });
        if problem.has_several_instances() {
            values.push(CellValues::from_trials(cell, |trial| direction.badness(costs[trial])));
        }
        summaries.push(BudgetSummary {
            cost: spread(cell, None, &costs, None, 0, alpha),
            gap,
            ratio: None,
        });
    }
    // Quantile 0 is the minimum. If no value is negative, no interval should reach below zero.
    let is_negative = summaries.iter().any(|summary| summary.cost.quantiles[0] < 0.0);
    let mut ratios = ratios::to_best(problem, &values, alpha).into_iter().flatten();
    for summary in &mut summaries {
        summary.ratio = ratios.next();
        if !is_negative {
            summary.cost.mean.confine(0.0, f64::INFINITY);
        }
        if lowest_gap >= 0.0 {
            summary.gap.confine(0.0, f64::INFINITY);
        }
    }
    summaries
}
