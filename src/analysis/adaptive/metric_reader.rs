//! Reads one named metric from single stored trials, for stopping rules and searches, which decide
//! before there is a data set. The metric may be success, a time, an anytime score or a reported
//! number. A *series* is the trials of one solver configuration on one instance.

use crate::analysis::anytime::Scorer;
use crate::analysis::times::{PAR2, penalised};
use crate::experiment::{AnalysisSettings, ProblemCell, Series, SolverCell, Targets};
use crate::model::metric::{Direction, OutcomeField};
use crate::model::{Clock, Meter, Status};
use crate::store::Record;

/// Reads one metric from the trials of one problem.
pub struct MetricReader<'a> {
    settings: &'a AnalysisSettings,
    source: MetricSource,
}

/// Where the value of the metric comes from.
enum MetricSource {
    Success,
    /// A number in the trial's outcome.
    Field(OutcomeField),
    /// A time. A trial without success counts as `penalty`, which is twice the largest limit of any
    /// solver (PAR2). Without a limit, such a trial has no value.
    Time {
        clock: Clock,
        penalty: f64,
    },
    /// The anytime score, which says how early the trial's improvements reached the `targets`.
    Anytime {
        scorer: Scorer,
        targets: Targets,
    },
}

impl<'a> MetricReader<'a> {
    /// Prepares to read the metric `name`. `is_reported` says that a program reports a number of
    /// this name, which then takes the place of a built-in time or score.
    pub fn new(
        name: &str,
        problem: &ProblemCell,
        settings: &'a AnalysisSettings,
        is_reported: bool,
    ) -> Self {
        let is_taken = is_reported || problem.metrics.iter().any(|metric| metric.name == name);
        let source = match (Clock::named(name), Meter::of_score(name)) {
            _ if name == "success" => MetricSource::Success,
            (Some(clock), _) if !is_taken => {
                let limit =
                    |solver: &SolverCell| clock.limit(solver.budget).unwrap_or(f64::INFINITY);
                let largest = problem.solvers.iter().map(limit).fold(0.0, f64::max);
                MetricSource::Time { clock, penalty: PAR2 * largest }
            }
            (_, Some(meter)) if !is_taken => {
                let targets = settings.anytime.targets(problem);
                MetricSource::Anytime { scorer: Scorer::new(meter), targets }
            }
            _ => MetricSource::Field(OutcomeField::of(name, &problem.metrics)),
        };
        Self { settings, source }
    }

    /// Returns the metric's direction, or `None` if that depends on what is declared and reported.
    pub fn direction(&self) -> Option<Direction> {
        match self.source {
            MetricSource::Success | MetricSource::Anytime { .. } => Some(Direction::Higher),
            MetricSource::Time { .. } => Some(Direction::Lower),
            MetricSource::Field(_) => None,
        }
    }

    /// Returns the clock, if the metric is a time.
    pub fn clock(&self) -> Option<Clock> {
        match self.source {
            MetricSource::Time { clock, .. } => Some(clock),
            _ => None,
        }
    }

    /// Returns the trial's value, or NaN if it has none.
    pub fn read(&mut self, series: Series<'_>, record: &Record) -> f64 {
        let status = record.outcome.status;
        let succeeds = self.settings.success.include(status);
        match &mut self.source {
            MetricSource::Success => f64::from(succeeds),
            MetricSource::Field(field) => field.read(&record.outcome),
            MetricSource::Time { clock, penalty } => {
                // `Finished` is the proper end of a trial that had no target to reach.
                let is_in_time = succeeds || status == Status::Finished;
                penalised(record.seconds(*clock), is_in_time, *penalty)
            }
            MetricSource::Anytime { scorer, targets } => {
                scorer.read(series, record, targets);
                let anytime = &self.settings.anytime;
                scorer.score(anytime.horizon(series.problem, series.instance, scorer.meter))
            }
        }
    }
}
