//! Tells a search what to optimise: the primary metric of each trial, as a *badness*, which is
//! negated where higher is better. `tune` and the choice of the best trial use it. The primary
//! metric is settled as in the analysis, from a data set of one cell (solver configuration) that
//! holds the first few trials.

use std::collections::BTreeSet;

use super::metric_reader::MetricReader;
use crate::analysis::dataset::{Cell, MetricId, ProblemData};
use crate::analysis::meaning;
use crate::analysis::values::LOST;
use crate::error::Result;
use crate::experiment::{Plan, ScaleSetting, Series};
use crate::model::metric::{CompareBy, Direction, DirectionSource, OutcomeField};
use crate::model::{Clock, Metric, Outcome, Status};
use crate::search::{ComparisonBasis, TrialObservation};
use crate::store::Record;

/// The primary metric of an experiment, and how to read it from a trial.
pub struct Objective<'a> {
    pub name: String,
    /// Whether the search should go by ranks or by means.
    pub comparison_basis: ComparisonBasis,
    /// The clock, if the metric is a time.
    pub clock: Option<Clock>,
    plan: &'a Plan,
    /// The metric in the data set of the first trials, or `None` if it is not among theirs, like a
    /// time.
    metric: Option<MetricId>,
    has_direction: bool,
    /// The metric's direction, or `None` if it is that of each problem.
    direction: Option<Direction>,
    /// One for each problem.
    metric_readers: Vec<MetricReader<'a>>,
    /// The metric that breaks ties between trials that report no cost. It is the first other one
    /// that is compared and has a direction.
    next_metric: Option<Metric>,
}

impl<'a> Objective<'a> {
    /// Finds the primary metric, which can depend on what programs report in the first `records`.
    /// Returns `None` if none of them has a value of it.
    pub fn of(plan: &'a Plan, records: &[&Record]) -> Option<Self> {
        Self::named(plan.analysis.metrics.first(), plan, records)
    }

    /// Finds the goals of a search: the metrics of `front`, or else the primary one. There are none
    /// until `records` have a value of each. Fails if one has no direction.
    pub fn of_search(plan: &'a Plan, records: &[&Record]) -> Result<Vec<Self>> {
        let goals: Option<Vec<Self>> = match &plan.analysis.front[..] {
            [] => Self::of(plan, records).map(|only| vec![only]),
            names => names.iter().map(|name| Self::named(Some(name), plan, records)).collect(),
        };
        goals.into_iter().flatten().map(Self::with_direction).collect()
    }

    /// Finds the metric `named`, or the one that is primary by default.
    fn named(named: Option<&String>, plan: &'a Plan, records: &[&Record]) -> Option<Self> {
        let (first_problem, settings) = (&plan.problems[0], &plan.analysis);
        let reported: BTreeSet<&String> =
            records.iter().flat_map(|record| record.outcome.extra_names()).collect();
        let measures = meaning::metrics_of(first_problem, reported.iter().copied());
        let fields: Vec<OutcomeField> = measures
            .iter()
            .map(|measure| OutcomeField::of(&measure.name, &first_problem.metrics))
            .collect();
        let mut cell = Cell {
            success: settings.success,
            values: vec![Vec::new(); fields.len()],
            ..Cell::default()
        };
        records.iter().for_each(|record| cell.push(0, 0, &record.outcome, &fields));
        let has_success = first_problem.has_target() || cell.tells_success();
        let mut data =
            ProblemData { measures, has_success, cells: vec![cell], ..ProblemData::default() };
        meaning::settle_for_run(&mut data, settings);

        let metric = data.metrics(named.map_or(&[], std::slice::from_ref)).first().copied();
        let name = named.map(String::as_str).or(metric.map(|id| data.metric_name(id)))?;
        let is_reported = reported.iter().any(|extra| *extra == name);
        let metric_reader = |problem| MetricReader::new(name, problem, settings, is_reported);
        let metric_readers: Vec<MetricReader<'_>> =
            plan.problems.iter().map(metric_reader).collect();
        let measure = metric.and_then(|id| data.measure(id));
        let direction_source = measure.map(|measure| measure.direction_source);
        let direction = match (metric_readers[0].direction(), metric) {
            (Some(direction), _) => Some(direction),
            (None, None) => return None,
            // Measure 0 is the cost. Like a program's only metric, it follows the direction of each
            // problem.
            (None, Some(MetricId::Measure(0))) => None,
            (None, Some(_)) if direction_source == Some(DirectionSource::Sole) => None,
            (None, Some(metric)) => Some(data.direction(metric)),
        };
        let is_by_mean = settings.by_mean.iter().any(|listed| listed == name)
            || measure.is_some_and(|measure| measure.compare_by == CompareBy::Mean);
        let basis = match settings.scale {
            _ if name == "success" || metric.is_some_and(MetricId::is_rate) => {
                ComparisonBasis::Ranks
            }
            ScaleSetting::Absolute => ComparisonBasis::AbsoluteMeans,
            _ if is_by_mean => ComparisonBasis::Means,
            _ => ComparisonBasis::Ranks,
        };
        let others = data.metrics(&settings.metrics).into_iter().filter(|&id| Some(id) != metric);
        let next_metric =
            others.filter_map(|id| data.measure(id)).find(|measure| measure.has_direction());
        Some(Self {
            name: name.to_owned(),
            next_metric: next_metric.cloned(),
            comparison_basis: basis,
            clock: metric_readers[0].clock(),
            plan,
            metric,
            has_direction: measure.is_none_or(Metric::has_direction),
            direction,
            metric_readers,
        })
    }

    /// Fails if nothing says which values are better, as no best can then be chosen.
    pub fn with_direction(self) -> Result<Self> {
        match self.has_direction {
            true => Ok(self),
            false => Err(meaning::refuse_to_choose(self.plan, &self.name)),
        }
    }

    /// Describes the goal, as in "the lowest cost".
    pub fn in_words(&self) -> String {
        extreme(self.direction(), &self.name)
    }

    /// Returns the direction on the first problem.
    pub fn direction(&self) -> Direction {
        self.direction.unwrap_or(self.plan.problems[0].direction)
    }

    /// Says what sets `best` apart from the other trials of the first problem.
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

    /// Reads one trial of `series`, which is on the problem with the index `problem` in the plan. A
    /// trial that crashed, was pruned or has no value is infinitely bad.
    pub fn observe(
        &mut self,
        problem: usize,
        series: Series<'_>,
        record: &Record,
    ) -> TrialObservation {
        let (outcome, problem_of_plan) = (&record.outcome, &self.plan.problems[problem]);
        let succeeds = self.plan.analysis.success.include(outcome.status);
        let has_crashed = outcome.status == Status::Failed;
        let value = match self.metric {
            _ if outcome.status == Status::Pruned => f64::NAN,
            Some(MetricId::Failed) => f64::from(has_crashed),
            // `Effort` is the evaluations until success, and `Spent` those of a whole trial.
            // Neither is known for a trial that did not get that far.
            Some(MetricId::Effort) if !succeeds => f64::NAN,
            Some(MetricId::Spent) if outcome.status == Status::Timeout => f64::NAN,
            _ => self.metric_readers[problem]
                .read(Series { problem: problem_of_plan, ..series }, record),
        };
        let badness = self.direction.unwrap_or(problem_of_plan.direction).badness(value);
        // Among successes the quicker is better, and among the others the one that came closer.
        let effort = outcome.evaluations.filter(|_| succeeds).map(|count| count as f64);
        let cost = outcome.cost.map(|cost| problem_of_plan.direction.badness(cost));
        let tie_break =
            effort.or(cost).or_else(|| {
                let metric = self.next_metric.as_ref()?;
                Some(metric.direction.badness(
                    OutcomeField::of(&metric.name, &problem_of_plan.metrics).read(outcome),
                ))
            });
        TrialObservation {
            badness: if badness.is_nan() || has_crashed { LOST } else { badness },
            tie_break: tie_break.filter(|value| !value.is_nan()).unwrap_or(LOST),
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
