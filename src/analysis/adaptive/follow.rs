//! A stopping rule, applied to the trials of a journal.

use std::collections::BTreeSet;

use super::gauge::Gauge;
use crate::analysis::meaning;
use crate::analysis::monitor::{Bounds, Monitor};
use crate::error::Result;
use crate::experiment::{Plan, ProblemCell, Series, Settings, Stop};
use crate::model::metric::{Direction, Field};
use crate::model::{Metric, Outcome};
use crate::stats::mean::average;
use crate::store::Index;

pub struct Follower<'a> {
    plan: &'a Plan,
    stop: &'a Stop,
    /// For each problem, from its first round on.
    gauges: Vec<Option<Gauge<'a>>>,
    /// One for each problem.
    pub monitors: Vec<Monitor>,
    /// The slots of all rounds that were looked at.
    pub used: Vec<bool>,
}

impl<'a> Follower<'a> {
    /// `None` for a plan without `[stop]`.
    pub fn new(index: &Index<'a>) -> Option<Self> {
        let (plan, stop): (&Plan, _) = (index.plan, index.plan.stop.as_ref()?);
        let monitor = |problem: &ProblemCell| {
            let baseline = problem
                .solvers
                .iter()
                .position(|solver| Some(&solver.label) == plan.analysis.baseline.as_ref());
            let ceiling = if stop.adds_instances {
                problem.instances.len()
            } else {
                plan.repetitions as usize
            };
            let bounds = if stop.metric == "success" { Bounds::ZeroToOne } else { Bounds::Unknown };
            Monitor::new(
                stop.rule,
                plan.analysis.alpha,
                bounds,
                problem.solvers.len(),
                baseline,
                ceiling,
            )
        };
        Some(Self {
            plan,
            stop,
            gauges: plan.problems.iter().map(|_| None).collect(),
            monitors: plan.problems.iter().map(monitor).collect(),
            used: vec![false; index.slots()],
        })
    }

    /// Looks at every round that is complete, and returns the slots of the rounds that are not.
    /// A round with a slot for which `ready` is false waits.
    pub fn advance(
        &mut self,
        index: &Index<'_>,
        ready: impl Fn(usize) -> bool,
    ) -> Result<Vec<usize>> {
        let (mut reader, mut waiting) = (index.reader(), Vec::new());
        let followed = self.monitors.iter_mut().zip(&mut self.gauges);
        for (problem, (monitor, gauge)) in self.plan.problems.iter().zip(followed) {
            while let Some(round) = monitor.next_round() {
                let unit_slots = |solver, unit: usize| -> Vec<usize> {
                    let first =
                        |instance| index.slots_of(Series { problem, solver, instance }).start;
                    match self.stop.adds_instances {
                        true => vec![first(&problem.instances[unit])],
                        false => problem
                            .instances
                            .iter()
                            .map(|instance| first(instance) + unit)
                            .collect(),
                    }
                };
                let of_cell = |(solver, &active)| {
                    round.clone().filter(|_| active).map(|unit| unit_slots(solver, unit)).collect()
                };
                let slots: Vec<Vec<Vec<usize>>> =
                    problem.solvers.iter().zip(&monitor.active).map(of_cell).collect();
                let all = || slots.iter().flatten().flatten().copied();
                if !all().all(&ready) {
                    waiting.extend(all());
                    break;
                }
                let (metric, settings) = (&self.stop.metric, &self.plan.analysis);
                let gauge = match gauge {
                    Some(gauge) => gauge,
                    None => {
                        let records = all().filter_map(|slot| reader.get(slot).transpose());
                        let first_round: Vec<Outcome> =
                            records.map(|own| Ok(own?.outcome)).collect::<Result<_>>()?;
                        let mut names = first_round.iter().flat_map(Outcome::extra_names);
                        let new =
                            Gauge::new(metric, problem, settings, names.any(|own| own == metric));
                        let declared = || direction(metric, problem, settings, &first_round);
                        monitor.direction = new.direction().unwrap_or_else(declared);
                        gauge.insert(new)
                    }
                };
                let mut unit_value = |slots: &Vec<usize>| {
                    let mut values = Vec::new();
                    for &slot in slots {
                        let Some(record) = reader.get(slot)? else { continue };
                        values.push(gauge.read(index.trial(slot).0, &record));
                    }
                    Ok(average(&values))
                };
                let values = slots.iter().map(|units| units.iter().map(&mut unit_value).collect());
                monitor.look(&values.collect::<Result<Vec<Vec<f64>>>>()?);
                all().for_each(|slot| self.used[slot] = true);
            }
        }
        Ok(waiting)
    }

    /// Whether the first round of every problem has passed without any value of the metric.
    pub fn has_nothing_to_follow(&self) -> bool {
        let is_blind = |monitor: &Monitor| {
            monitor.has_looked() && monitor.cells.iter().all(|cell| cell.size() == 0)
        };
        self.monitors.iter().all(is_blind)
    }

    /// Hides the stored trials that the rule, if the plan has one, does not use.
    pub fn restrict(index: &mut Index<'a>) -> Result<()> {
        if let Some(mut follower) = Self::new(index) {
            let waiting = follower.advance(index, |slot| index.has(slot))?;
            index.keep_only(&follower.used, waiting.len());
        }
        Ok(())
    }
}

/// A metric's direction can depend on what else is reported. Only the first round has a say in
/// that, so that no decision depends on which further trials happen to be stored.
fn direction(
    name: &str,
    problem: &ProblemCell,
    settings: &Settings,
    first_round: &[Outcome],
) -> Direction {
    let extras = first_round.iter().flat_map(|outcome| &outcome.extras);
    let reported: BTreeSet<&String> = extras.map(|extra| &extra.0).collect();
    let mut metrics = meaning::metrics_of(problem, reported.into_iter());
    let fields: Vec<Field> = metrics.iter().map(|m| Field::of(&m.name, &problem.metrics)).collect();
    meaning::declare(&mut metrics, settings);
    meaning::orient_sole_metric(&mut metrics, |index| {
        first_round.iter().any(|outcome| !fields[index].read(outcome).is_nan())
    });
    let own = metrics.into_iter().find(|metric| metric.name == name);
    let unreported = || settings.direction(name).unwrap_or(Metric::undeclared(name).direction);
    own.map_or_else(unreported, |metric| metric.direction)
}
