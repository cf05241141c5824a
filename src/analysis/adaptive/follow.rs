//! Applies the experiment's stopping rule, `[stop]`, to the stored trials. The sweep calls
//! [`Follower::advance`] to learn which trials to run next, and the analysis replays the rule to
//! learn which stored trials it used. Each problem has a [`Monitor`] that makes the decisions.
//!
//! A *cell* is one configuration of a solver on one problem. A *slot* is the position of a trial in
//! the plan. A *unit* is what a round adds to each cell: one repetition on all instances, or one
//! instance with all its repetitions.

use std::collections::BTreeSet;

use super::metric_reader::MetricReader;
use crate::analysis::budgets::ByBudget;
use crate::analysis::dataset::{Cell, ProblemData};
use crate::analysis::meaning;
use crate::analysis::monitor::{Monitor, MonitorSetup};
use crate::analysis::rivals::{Rivals, Scheme};
use crate::analysis::times::TrialTimes;
use crate::analysis::unit::SamplingUnit;
use crate::error::Result;
use crate::experiment::{AnalysisSettings, Plan, ProblemCell, Series, SolverCell, Stop};
use crate::model::metric::{Direction, OutcomeField};
use crate::model::metric_name::names_time;
use crate::model::{Metric, Outcome};
use crate::stats::mean::average;
use crate::store::Index;

/// Follows a stopping rule round by round, on all problems of a plan.
pub struct Follower<'a> {
    plan: &'a Plan,
    stop: &'a Stop,
    /// For each problem, what reads the metric from a trial. It is made in the first round.
    metric_readers: Vec<Option<MetricReader<'a>>>,
    /// One for each problem.
    pub monitors: Vec<Monitor>,
    /// For each problem and cell, the order in which the trials ended, if the rule follows a time.
    times: Vec<Vec<TrialTimes>>,
    /// For each slot, whether it belongs to a round that the rule has looked at.
    pub used: Vec<bool>,
}

impl<'a> Follower<'a> {
    /// Returns `None` for a plan without `[stop]`.
    pub fn new(index: &Index<'a>) -> Option<Self> {
        let (plan, stop): (&Plan, _) = (index.plan, index.plan.stop.as_ref()?);
        Some(Self {
            plan,
            stop,
            metric_readers: plan.problems.iter().map(|_| None).collect(),
            monitors: plan
                .problems
                .iter()
                .map(|problem| Monitor::new(setup(plan, stop, problem)))
                .collect(),
            times: plan
                .problems
                .iter()
                .map(|problem| problem.solvers.iter().map(|_| TrialTimes::default()).collect())
                .collect(),
            used: vec![false; index.slots()],
        })
    }

    /// Shows the monitors every round that is complete, and returns the slots of the rounds that
    /// are not. A round is complete if `is_ready` is true for all its slots.
    pub fn advance(
        &mut self,
        index: &Index<'_>,
        is_ready: impl Fn(usize) -> bool,
    ) -> Result<Vec<usize>> {
        let (mut reader, mut open_slots) = (index.reader(), Vec::new());
        // Times of cells that were not interleaved may differ through the drift of the machine's
        // speed. A margin of zero is how the user turns the allowance for that off.
        let allows_for_drift = names_time(&self.stop.metric)
            && self.plan.analysis.margin(&self.stop.metric) != Some(0.0);
        let followed = self.monitors.iter_mut().zip(&mut self.metric_readers).zip(&mut self.times);
        for (problem, ((monitor, metric_reader), times)) in self.plan.problems.iter().zip(followed)
        {
            while let Some(round) = monitor.next_round() {
                let unit_slots = |solver, unit: usize| -> Vec<usize> {
                    let series_slots =
                        |instance| index.slots_of(Series { problem, solver, instance });
                    match self.stop.adds_instances {
                        true => series_slots(&problem.instances[unit]).collect(),
                        false => problem
                            .instances
                            .iter()
                            .map(|instance| series_slots(instance).start + unit)
                            .collect(),
                    }
                };
                let of_cell = |(solver, &active)| {
                    round.clone().filter(|_| active).map(|unit| unit_slots(solver, unit)).collect()
                };
                // `slots[cell][unit]` lists the slots of one unit. A stopped cell has no units.
                let slots: Vec<Vec<Vec<usize>>> =
                    problem.solvers.iter().zip(&monitor.active).map(of_cell).collect();
                let round_slots = || slots.iter().flatten().flatten().copied();
                if !round_slots().all(&is_ready) {
                    open_slots.extend(round_slots());
                    break;
                }
                let (metric, settings) = (&self.stop.metric, &self.plan.analysis);
                let metric_reader = match metric_reader {
                    Some(metric_reader) => metric_reader,
                    None => {
                        let records = round_slots().filter_map(|slot| reader.get(slot).transpose());
                        let first_round: Vec<Outcome> =
                            records.map(|record| Ok(record?.outcome)).collect::<Result<_>>()?;
                        let mut names = first_round.iter().flat_map(Outcome::extra_names);
                        let new_reader = MetricReader::new(
                            metric,
                            problem,
                            settings,
                            names.any(|name| name == metric),
                        );
                        let declared = || direction(metric, problem, settings, &first_round);
                        monitor.direction = new_reader.direction().unwrap_or_else(declared);
                        metric_reader.insert(new_reader)
                    }
                };
                let mut unit_value = |slots: &Vec<usize>| {
                    let mut values = Vec::new();
                    for &slot in slots {
                        let Some(record) = reader.get(slot)? else { continue };
                        values.push(metric_reader.read(index.trial(slot).0, &record));
                    }
                    Ok(average(&values))
                };
                let values = slots.iter().map(|units| units.iter().map(&mut unit_value).collect());
                let values = values.collect::<Result<Vec<Vec<f64>>>>()?;
                for (TrialTimes { positions, .. }, units) in
                    times.iter_mut().zip(&slots).filter(|_| allows_for_drift)
                {
                    positions
                        .extend(units.iter().flatten().filter_map(|&slot| index.position(slot)));
                    positions.sort_unstable();
                }
                monitor
                    .look(&values, |a, b| allows_for_drift && !times[a].took_turns_with(&times[b]));
                round_slots().for_each(|slot| self.used[slot] = true);
            }
        }
        Ok(open_slots)
    }

    /// Whether the first round of every problem has passed without any value of the metric.
    pub fn has_nothing_to_follow(&self) -> bool {
        let has_seen_no_value = |monitor: &Monitor| {
            monitor.has_looked() && monitor.cells.iter().all(|cell| cell.size() == 0)
        };
        self.monitors.iter().all(has_seen_no_value)
    }

    /// Hides the stored trials that the rule, if the plan has one, does not use. On a problem where
    /// the rule has not ended, it may yet use any trial, so none is hidden.
    pub fn restrict(index: &mut Index<'a>) -> Result<()> {
        if let Some(mut follower) = Self::new(index) {
            let open_slots = follower.advance(index, |slot| index.has(slot))?;
            let problems = follower.plan.problems.iter().zip(&follower.monitors);
            for (problem, _) in problems.filter(|(_, monitor)| monitor.next_round().is_some()) {
                let series = problem.solvers.iter().flat_map(|solver| problem.series(solver));
                series.for_each(|series| follower.used[index.slots_of(series)].fill(true));
            }
            index.keep_only(
                &follower.used,
                open_slots.iter().filter(|&&slot| !index.has(slot)).count(),
            );
        }
        Ok(())
    }
}

/// Describes the rule on `problem` for its monitor.
fn setup(plan: &Plan, stop: &Stop, problem: &ProblemCell) -> MonitorSetup {
    let (solvers, repetitions) = (&problem.solvers, plan.repetitions as usize);
    let is_baseline = |solver: &SolverCell| Some(&solver.label) == plan.analysis.baseline.as_ref();
    let baseline = solvers.iter().position(is_baseline);
    let seeks_winner = stop.rule.seeks_winner();
    // With a count of zero cells the scheme is all pairs, or each against the baseline. It is never
    // the best against the rest, as no best is known yet.
    let mut pairs = Scheme::new(0, baseline).pairs(solvers.len(), 0);
    if seeks_winner && baseline.is_none() {
        // A winner is sought at each budget, so only cells of one group are compared.
        let cell = |solver: &SolverCell| Cell {
            solver: solver.name.clone(),
            axes: solver.axes.clone(),
            ..Cell::default()
        };
        let cells = solvers.iter().map(cell).collect();
        let without_trials =
            ProblemData { cells, samples: problem.samples, ..ProblemData::default() };
        let groups =
            Rivals::new(&without_trials, None, ByBudget::of(&without_trials).as_ref()).groups;
        pairs.retain(|(a, b)| groups.iter().any(|group| group.contains(a) && group.contains(b)));
    }
    let (unit, trials_in_unit, ceiling) = match stop.adds_instances {
        true => (SamplingUnit::Instance, repetitions, problem.instances.len()),
        false => (SamplingUnit::Trial, problem.instances.len(), repetitions),
    };
    MonitorSetup {
        rule: stop.rule,
        alpha: plan.analysis.alpha,
        is_of_rates: stop.metric == "success",
        cells: solvers.len(),
        pairs,
        wants_all_pairs: !seeks_winner || baseline.is_some(),
        unit,
        trials_in_unit,
        first_look: stop.first_look(problem),
        ceiling,
    }
}

/// Returns the direction of the metric `name`, which can depend on what else is reported. Only the
/// first round has a say in that, so that no decision depends on which further trials happen to be
/// stored.
fn direction(
    name: &str,
    problem: &ProblemCell,
    settings: &AnalysisSettings,
    first_round: &[Outcome],
) -> Direction {
    let extras = first_round.iter().flat_map(|outcome| &outcome.extras);
    let reported: BTreeSet<&String> = extras.map(|extra| &extra.0).collect();
    let mut metrics = meaning::metrics_of(problem, reported.into_iter());
    let fields: Vec<OutcomeField> =
        metrics.iter().map(|m| OutcomeField::of(&m.name, &problem.metrics)).collect();
    meaning::declare(&mut metrics, settings);
    meaning::orient_sole_metric(&mut metrics, |index| {
        first_round.iter().any(|outcome| !fields[index].read(outcome).is_nan())
    });
    let followed = metrics.into_iter().find(|metric| metric.name == name);
    let unreported = || settings.direction(name).unwrap_or(Metric::undeclared(name).direction);
    followed.map_or_else(unreported, |metric| metric.direction)
}
