//! Works out, for runs imported from IOHprofiler, how soon they reach each *target*, a cost to
//! attain. This is the input of the anytime analysis.
//!
//! The pool, which collects the imported trials, calls [`TraceSettings::read`] for each problem
//! once all sources are merged. A *descent* is the evaluation count and the cost at each of a run's
//! improvements, and a *cell* holds the runs of one solver on the problem.

use std::collections::HashMap;

use super::bbob;
use crate::analysis::anytime::{self, AttainmentBuilder};
use crate::analysis::dataset::{PlotTrace, ProblemData};
use crate::analysis::gather::{TRACES_PER_CELL, coarse};
use crate::experiment::Targets;
use crate::import::ImportOptions;
use crate::import::pool::Descent;
use crate::math::{log10, pow};
use crate::model::Meter;
use crate::sorting::StableSort;

/// About this many targets are spread over the costs if none are given.
const SPREAD_TARGETS: f64 = 20.0;

/// What the files say about how to analyse the traces of one problem.
#[derive(Default)]
pub struct TraceSettings {
    pub targets: Option<Targets>,
    /// The evaluation counts at which the runs are compared.
    pub budgets: Vec<f64>,
    /// For each instance's number, the evaluation count at which its analysis ends. An instance
    /// without an entry ends with the longest run.
    pub horizons: HashMap<u32, Option<f64>>,
}

impl TraceSettings {
    /// Sets the problem's targets, and gives each cell what its runs attain and some traces to
    /// plot. `descents` has those of each cell's trials. Returns a warning if some runs have none.
    pub fn read(
        self,
        problem: &mut ProblemData,
        descents: Vec<Vec<Descent>>,
        options: &ImportOptions,
    ) -> Option<String> {
        if problem.cells.iter().zip(&descents).any(|(cell, runs)| runs.len() < cell.trials()) {
            return Some(format!(
                "Only some runs on {} have traces, so there are no targets there.",
                problem.label
            ));
        }
        let costs = || descents.iter().flatten().flatten().map(|point| point.1);
        // Negative costs are raw values of the function, and not distances from its optimum as in
        // the BBOB suite. The problem then counts as part of no suite, and does not get BBOB's
        // targets.
        problem.suite = problem.suite.filter(|_| costs().all(|cost| cost > -1e-8));
        // The first measure of a problem is always its cost.
        let (mut targets, direction) = (Targets::default(), problem.measures[0].direction);
        // The targets come from `--targets`, or else from the files, or else from the suite. Those
        // count as chosen, unlike targets that are spread over the costs at hand.
        (targets.costs, targets.are_chosen) = match self.targets {
            _ if !options.targets.is_empty() => (options.targets.clone(), true),
            Some(given) => {
                targets.gaps = given.gaps;
                (given.costs, given.are_chosen)
            }
            None if problem.suite.is_some() => (bbob::targets(), true),
            None => (spread_over(costs().filter(|cost| cost.is_finite())), false),
        };
        // The easiest target comes first. `badness` is the cost with the sign that makes lower
        // better.
        targets
            .costs
            .stable_sort_by(|a, b| direction.badness(*b).total_cmp(&direction.badness(*a)));
        targets.costs.dedup();
        let longest =
            problem.cells.iter().flat_map(|cell| &cell.evaluations).copied().reduce(f64::max);
        let horizon =
            |instance: usize| self.horizons.get(&(instance as u32)).copied().unwrap_or(longest);
        let horizons = (0..problem.known_instances.len()).map(horizon).collect();
        let mut tally =
            AttainmentBuilder::with_horizons(horizons, &self.budgets, &targets, Meter::Evaluations);
        for (index, descents) in descents.iter().enumerate() {
            let cell = &problem.cells[index];
            let attainment = tally.as_mut().map(|tally| {
                let mut attainment = tally.begin();
                for (trial, descent) in descents.iter().enumerate() {
                    let run = anytime::ImportedRun { problem, cell, trial, trace: descent };
                    tally.add_run(&mut attainment, &run, &targets);
                }
                // This adds the last of the runs to the sums.
                tally.close_unit(&mut attainment);
                attainment
            });
            // The plots get an evenly spaced selection of the runs.
            let shown = cell.instances.iter().zip(descents).filter(|run| !run.1.is_empty());
            let shown = shown.step_by(descents.len().div_ceil(TRACES_PER_CELL));
            let traces = shown
                .map(|(&instance, descent)| PlotTrace { instance, points: coarse(descent) })
                .collect();
            let cell = &mut problem.cells[index];
            (cell.traces, cell.attainments) = (traces, Vec::from_iter(attainment));
        }
        problem.targets = targets;
        None
    }
}

/// Returns round numbers between the lowest and the highest of `costs`. They are powers of ten if
/// the costs span more than four orders of magnitude.
fn spread_over(costs: impl Iterator<Item = f64>) -> Vec<f64> {
    let bounds = |(low, high): (f64, f64), cost: f64| (low.min(cost), high.max(cost));
    let (low, high) = costs.fold((f64::INFINITY, f64::NEG_INFINITY), bounds);
    // Parsing `3e-1` gives exactly the number 0.3, which 3 times 0.1 does not.
    let number = |digits: f64, power: f64| format!("{digits}e{power}").parse::<f64>().ok();
    // With one cost, that is the only target, and with no cost there is none.
    if !(high - low).is_normal() {
        return Vec::from_iter(low.is_finite().then_some(low));
    } else if low > 0.0 && high > 1e4 * low {
        let powers = log10(low).ceil() as i32..=log10(high).floor() as i32;
        return powers.filter_map(|power| number(1.0, power.into())).collect();
    }
    // The step between targets is `digit` times a power of ten: the smallest such round step that
    // covers the range in `SPREAD_TARGETS` steps.
    let power = log10((high - low) / SPREAD_TARGETS).floor();
    let unit = pow(10.0, power);
    let fits = |digit: &f64| digit * unit * SPREAD_TARGETS >= high - low;
    let digit = [1.0, 2.0, 5.0].into_iter().find(fits).unwrap_or(10.0);
    let first = (low / (digit * unit)).ceil();
    let targets = (0..=SPREAD_TARGETS as u32)
        .filter_map(|step| number((first + f64::from(step)) * digit, power));
    // Adding 0 turns a negative zero into zero.
    targets.filter(|&target| target <= high).map(|target| target + 0.0).collect()
}
