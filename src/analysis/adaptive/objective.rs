//! What a search optimises: the primary metric of each trial, turned so that lower is better.

use std::collections::BTreeSet;

use super::gauge::Gauge;
use crate::analysis::dataset::{Cell, MetricId, ProblemData};
use crate::analysis::meaning;
use crate::analysis::values::LOST;
use crate::error::Result;
use crate::experiment::{Plan, ScaleSetting, Series};
use crate::model::metric::{Authority, Direction, Field, Method};
use crate::model::{Clock, Metric, Outcome, Status};
use crate::search::{Observation, Outlook};
use crate::store::Record;

pub struct Objective<'a> {
    pub name: String,
    pub outlook: Outlook,
    /// Where the metric is a time.
    pub clock: Option<Clock>,
    plan: &'a Plan,
    metric: Option<MetricId>,
    has_direction: bool,
    /// `None` where each problem has its own.
    direction: Option<Direction>,
    /// One for each problem.
    gauges: Vec<Gauge<'a>>,
    /// The metric that orders equal trials without a cost, as where none of them succeeds.
    next_metric: Option<Metric>,
}

impl<'a> Objective<'a> {
    /// Which metric is the primary one can depend on what programs report, as in these first
    /// `records`. `None` if none of them has a value of it.
    pub fn of(plan: &'a Plan, records: &[&Record]) -> Option<Self> {
        let (first, settings) = (&plan.problems[0], &plan.analysis);
        let reported: BTreeSet<&String> =
            records.iter().flat_map(|own| own.outcome.extra_names()).collect();
        let measures = meaning::metrics_of(first, reported.iter().copied());
        let fields: Vec<Field> =
            measures.iter().map(|own| Field::of(&own.name, &first.metrics)).collect();
        let mut cell = Cell {
            success: settings.success,
            values: vec![Vec::new(); fields.len()],
            ..Cell::default()
        };
        records.iter().for_each(|record| cell.push(0, 0, &record.outcome, &fields));
        let has_success = first.has_target() || cell.tells_success();
        let mut data =
            ProblemData { measures, has_success, cells: vec![cell], ..ProblemData::default() };
        meaning::settle_for_run(&mut data, settings);

        let named = settings.metrics.first();
        let metric = data.metrics(named.map_or(&[], std::slice::from_ref)).first().copied();
        let name = named.map(String::as_str).or(metric.map(|own| data.metric_name(own)))?;
        let is_reported = reported.iter().any(|own| *own == name);
        let gauge = |problem| Gauge::new(name, problem, settings, is_reported);
        let gauges: Vec<Gauge<'_>> = plan.problems.iter().map(gauge).collect();
        let measure = metric.and_then(|own| data.measure(own));
        let authority = measure.map(|own| own.authority);
        let direction = match (gauges[0].direction(), metric) {
            (Some(direction), _) => Some(direction),
            (None, None) => return None,
            (None, Some(MetricId::Measure(0))) => None,
            (None, Some(_)) if authority == Some(Authority::Sole) => None,
            (None, Some(metric)) => Some(data.direction(metric)),
        };
        let is_by_mean = settings.by_mean.iter().any(|own| own == name)
            || measure.is_some_and(|own| own.method == Method::Mean);
        let outlook = match settings.scale {
            _ if name == "success" || metric.is_some_and(MetricId::is_rate) => Outlook::Ranks,
            ScaleSetting::Absolute => Outlook::AbsoluteMeans,
            _ if is_by_mean => Outlook::Means,
            _ => Outlook::Ranks,
        };
        let others = data.metrics(&settings.metrics).into_iter().filter(|&own| Some(own) != metric);
        let next_metric =
            others.filter_map(|own| data.measure(own)).find(|own| own.has_direction());
        Some(Self {
            name: name.to_owned(),
            next_metric: next_metric.cloned(),
            outlook,
            clock: gauges[0].clock(),
            plan,
            metric,
            has_direction: measure.is_none_or(Metric::has_direction),
            direction,
            gauges,
        })
    }

    /// Fails if nothing says which values are better, as no best can then be chosen.
    pub fn with_direction(self) -> Result<Self> {
        match self.has_direction {
            true => Ok(self),
            false => Err(meaning::refuse_to_choose(self.plan, &self.name)),
        }
    }

    /// Such as "the lowest cost".
    pub fn in_words(&self) -> String {
        extreme(self.direction.unwrap_or(self.plan.problems[0].direction), &self.name)
    }

    /// What sets `best` apart from the other trials of the first problem.
    pub fn merit_in_words(&self, best: &Outcome) -> String {
        if self.metric != Some(MetricId::Success) {
            return self.in_words();
        }
        let next = match (best.cost, &self.next_metric) {
            (Some(_), _) => Some(extreme(self.plan.problems[0].direction, "cost")),
            (None, Some(metric)) => Some(extreme(metric.direction, &metric.name)),
            (None, None) => None,
        };
        match (self.plan.analysis.success.include(best.status), next) {
            (true, _) if best.evaluations.is_some() => "the quickest success".to_owned(),
            (true, Some(next)) => format!("the success with {next}"),
            (true, None) => "the first success".to_owned(),
            (false, Some(next)) => next,
            (false, None) => "the first result".to_owned(),
        }
    }

    /// `series` is on problem number `problem` of the plan.
    pub fn observe(&mut self, problem: usize, series: Series<'_>, record: &Record) -> Observation {
        let (outcome, own) = (&record.outcome, &self.plan.problems[problem]);
        let succeeds = self.plan.analysis.success.include(outcome.status);
        let has_crashed = outcome.status == Status::Failed;
        let value = match self.metric {
            Some(MetricId::Failed) => f64::from(has_crashed),
            Some(MetricId::Effort) if !succeeds => f64::NAN,
            Some(MetricId::Spent) if outcome.status == Status::Timeout => f64::NAN,
            _ => self.gauges[problem].read(Series { problem: own, ..series }, record),
        };
        let badness = self.direction.unwrap_or(own.direction).badness(value);
        // Among successes the quicker is better, and among the others the one that came closer.
        let effort = outcome.evaluations.filter(|_| succeeds).map(|count| count as f64);
        let cost = outcome.cost.map(|cost| own.direction.badness(cost));
        let tie_break = effort.or(cost).or_else(|| {
            let metric = self.next_metric.as_ref()?;
            Some(metric.direction.badness(Field::of(&metric.name, &own.metrics).read(outcome)))
        });
        Observation {
            badness: if badness.is_nan() || has_crashed { LOST } else { badness },
            tie_break: tie_break.filter(|own| !own.is_nan()).unwrap_or(LOST),
            has_crashed,
        }
    }
}

fn extreme(direction: Direction, metric: &str) -> String {
    match direction {
        Direction::Lower => format!("the lowest {metric}"),
        Direction::Higher => format!("the highest {metric}"),
    }
}
