//! Keeps the mean of each cell while a run goes on, for the view of its leaders. Nothing here is
//! tested, so nothing here is a verdict. A *cell* is one configuration of a solver on one problem,
//! and a *slot* is the number of a trial in the index of its results directory.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::adaptive::metric_reader::MetricReader;
use super::dataset::precedence;
use super::meaning;
use crate::experiment::{Plan, ProblemCell, Series};
use crate::model::metric::{Direction, OutcomeField, is_written_nan};
use crate::model::{Clock, Outcome, Status};
use crate::sorting::StableSort;
use crate::store::{CellSoFar, Index, LiveState, Record, Standing};

/// The most cells of a problem, and the most problems, that a view can have room for.
const MOST_SHOWN: usize = 8;
/// The slots are visited in steps of this prime, which is above their greatest number. So if time
/// runs out, all cells have had about the same share of their trials read.
const STRIDE: usize = 1_000_000_007;

#[derive(Default)]
pub struct Tally {
    /// What each slot has been counted as.
    counted: Vec<Counted>,
    next_slot: usize,
    /// By the label of the problem.
    problems: BTreeMap<String, ProblemTally>,
    /// The place in the journal of the last failed trial, and its description.
    last_failure: Option<(u64, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Counted {
    Nothing,
    Failure,
    Result,
}

#[derive(Default)]
struct ProblemTally {
    /// The primary metric and its direction, once a trial has shown what there is.
    metric: Option<(String, Option<Direction>)>,
    /// By the label of the solver.
    cells: BTreeMap<String, CellTally>,
}

#[derive(Default)]
struct CellTally {
    /// The sum and the number of the values on each instance, by its key.
    instances: BTreeMap<u64, (f64, u64)>,
    without_value: u64,
}

impl Tally {
    /// Counts further stored trials, for at most the given `time`.
    pub fn update(&mut self, index: &Index<'_>, time: Duration) {
        let (deadline, mut reader) = (Instant::now() + time, index.reader());
        self.counted.resize(index.slots(), Counted::Nothing);
        for step in 0..index.slots() {
            let slot = (self.next_slot + STRIDE) % index.slots();
            self.next_slot = slot;
            let now = if index.has_failed(slot) { Counted::Failure } else { Counted::Result };
            let is_new = index.has(slot) && index.is_planned(slot) && self.counted[slot] != now;
            if let Some(record) = is_new.then(|| reader.get(slot).ok().flatten()).flatten() {
                let was_failure =
                    std::mem::replace(&mut self.counted[slot], now) == Counted::Failure;
                self.add(index, slot, &record, was_failure);
            }
            if (is_new || step % 4096 == 0) && Instant::now() > deadline {
                break;
            }
        }
    }

    fn add(&mut self, index: &Index<'_>, slot: usize, record: &Record, replaces_failure: bool) {
        let (series @ Series { problem, solver, instance }, _) = index.trial(slot);
        let tally = self.problems.entry(problem.label.clone()).or_default();
        let outcome = &record.outcome;
        tally.metric = tally.metric.take().or_else(|| primary_metric(index.plan, problem, outcome));
        let value = tally.metric.as_ref().map_or(f64::NAN, |(name, _)| {
            let is_reported = outcome.extra_names().any(|extra| extra == name);
            MetricReader::new(name, problem, &index.plan.analysis, is_reported).read(series, record)
        });
        let label = solver.display.as_ref().unwrap_or(&solver.label);
        let cell = tally.cells.entry(label.clone()).or_default();
        cell.without_value -= u64::from(replaces_failure && cell.without_value > 0);
        if value.is_finite() {
            let (sum, count) = cell.instances.entry(instance.key).or_default();
            (*sum, *count) = (*sum + value, *count + 1);
        } else {
            cell.without_value += 1;
        }
        let position = index.position(slot).unwrap_or(0);
        let is_latest = self.last_failure.as_ref().is_none_or(|(last, _)| *last < position);
        if outcome.status == Status::Failed && is_latest {
            self.last_failure = Some((position, format!("{label}: {}", outcome.error_in_short())));
        }
    }

    /// Returns the leaders and the failures, without a count of trials or any that are running.
    pub fn state(&self, index: &Index<'_>) -> LiveState {
        let standing = |(label, tally): (&String, &ProblemTally)| {
            let (metric, direction) = tally.metric.clone()?;
            let mut cells = Vec::from_iter(tally.cells.iter().filter_map(CellTally::so_far));
            // Means over different instances cannot be compared, so cells that lack some come last.
            let badness =
                |cell: &CellSoFar| direction.unwrap_or(Direction::Higher).badness(cell.mean);
            cells
                .stable_sort_by(|a, b| b.0.cmp(&a.0).then(badness(&a.1).total_cmp(&badness(&b.1))));
            let cells = Vec::from_iter(cells.into_iter().take(MOST_SHOWN).map(|(_, cell)| cell));
            let has_direction = direction.is_some();
            (!cells.is_empty()).then(|| Standing {
                problem: label.clone(),
                metric,
                has_direction,
                cells,
            })
        };
        let has_failed = |&slot: &usize| index.has_failed(slot) && index.is_planned(slot);
        let failed = (0..index.slots()).filter(has_failed).count();
        LiveState {
            standings: self.problems.iter().filter_map(standing).take(MOST_SHOWN).collect(),
            failed,
            last_failure: self.last_failure.clone().filter(|_| failed > 0).map(|(_, text)| text),
            ..LiveState::default()
        }
    }
}

impl CellTally {
    /// Returns the number of instances with a value, and the mean in which each counts once.
    fn so_far((label, cell): (&String, &Self)) -> Option<(usize, CellSoFar)> {
        let instances = Some(cell.instances.len()).filter(|&count| count > 0)?;
        let sum: f64 = cell.instances.values().map(|&(sum, count)| sum / count as f64).sum();
        let trials = cell.instances.values().map(|(_, count)| count).sum();
        let (mean, without_value) = (sum / instances as f64, cell.without_value);
        Some((instances, CellSoFar { label: label.clone(), mean, trials, without_value }))
    }
}

/// Returns the metric by which the cells will be ranked if all trials report what `outcome` has,
/// and its direction if that is known. Returns `None` if the trial has no result.
fn primary_metric(
    plan: &Plan,
    problem: &ProblemCell,
    outcome: &Outcome,
) -> Option<(String, Option<Direction>)> {
    let mut metrics = meaning::metrics_of(problem, outcome.extras.iter().map(|(name, _)| name));
    let has_value = |name: &str| {
        let value = OutcomeField::of(name, &problem.metrics).read(outcome);
        !value.is_nan() || is_written_nan(value)
    };
    let is_reported = Vec::from_iter(metrics.iter().map(|metric| has_value(&metric.name)));
    meaning::declare(&mut metrics, &plan.analysis);
    meaning::orient_sole_metric(&mut metrics, |place| is_reported[place]);
    let chosen = plan.stop.as_ref().map(|stop| &stop.metric).or(plan.analysis.metrics.first());
    let reported = metrics.iter().filter(|metric| has_value(&metric.name));
    let name = match (chosen, outcome.status) {
        (_, Status::Failed | Status::Pruned) => return None,
        (Some(name), _) => name,
        _ if problem.has_target() || has_value(problem.main_metric()) => problem.main_metric(),
        (_, Status::Solved | Status::Exhausted | Status::Unsolvable) => "success",
        _ => match reported.min_by_key(|metric| precedence(metric)) {
            Some(metric) => &metric.name,
            None if outcome.status == Status::Finished => Clock::Wall.name(),
            None => return None,
        },
    };
    let direction = match metrics.iter().find(|metric| metric.name == name) {
        Some(metric) => metric.has_direction().then_some(metric.direction),
        None => MetricReader::new(name, problem, &plan.analysis, false).direction(),
    };
    Some((name.to_owned(), direction))
}
